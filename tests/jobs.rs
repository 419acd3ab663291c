//! The gallery, through the entry point that other Rust projects use.

fn main() -> std::process::ExitCode {
    kernjob::test_jobs(["jobs"])
}
