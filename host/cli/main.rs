//! The `kernjob` executable.

fn main() -> std::process::ExitCode {
    kernjob::main()
}
