//! The jobs in `jobs/` pass, and each one notices a small mistake in its kernels.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Project, repository};

/// A job's folder, one of its kernels, and the text in that kernel to replace.
type Mistake = (&'static str, &'static str, &'static str, &'static str);

/// None of these trips a check that is always on, so the job's own checks must notice it.
const MISTAKES: &[Mistake] = &[
    ("bfs", "advance", "e < row_start[v + 1]", "e + 1 < row_start[v + 1]"),
    ("blur", "blur", "dx <= radius", "dx < radius"),
    ("edit-distance", "fill_diagonal", "table[cell - 1])", "table[cell - 1] + 1)"),
    ("gemm", "gemm", "p = 0", "p = 1"),
    ("halo", "relax", "4.0f", "4.00001f"),
    ("heat", "diffuse", "4.0f", "4.00001f"),
    ("histogram", "histogram", "i < n", "i < n - 1"),
    ("kmeans", "assign", "c = 0", "c = 1"),
    ("matmul", "matmul", "start + x < k", "start + x < k - 1"),
    ("moving-average", "moving_average", "i - radius, 0", "i - radius, 1"),
    ("nbody", "move_bodies", "n - start", "n - start - 1"),
    ("radix-sort", "count_digits", "i < n", "i < n - 1"),
    ("radix-sort", "scatter", "UINT_MAX", "INT_MAX"),
    ("reduction", "reduce", "active > 0", "active > 1"),
    ("quantised", "multiply", "k < 16", "k < 15"),
    ("region", "blend", "+ 128", "+ 127"),
    ("saxpy", "saxpy", "a * x[i]", "a * 1.000001f * x[i]"),
    ("scan", "add_offsets", "i < n", "i < n - 1"),
    ("scan", "scan_blocks", "x[i] : 0", "x[i] : 1"),
    ("scan", "scan_in_place", "carry += total", "carry = total"),
    ("sha256", "sha256", "length + 8", "length + 9"),
    ("spmv", "spmv_by_item", "sum = 0.0f", "sum = 1e-5f"),
    ("spmv", "spmv_by_team", "active > 0", "active > 1"),
];

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// The names of the gallery's folders.
fn jobs() -> BTreeSet<String> {
    let folders = entries(&repository().join("jobs")).filter(|path| path.is_dir());
    let names = folders.map(|path| path.file_name().unwrap().display().to_string());
    names.filter(|name| name != "standard-streams").collect()
}

/// The name in the repository and the text of each of a job's OpenCL files.
fn sources(job: &str) -> impl Iterator<Item = (String, String)> {
    let files = entries(&repository().join("jobs").join(job));
    files.filter(|path| path.extension().is_some_and(|extension| extension == "cl")).map(|path| {
        let name = path.strip_prefix(repository()).unwrap().display().to_string();
        (name, fs::read_to_string(path).unwrap())
    })
}

/// PoCL gives two devices, which `halo` needs.
fn project() -> Project {
    Project::new().allowing_python().env("POCL_DEVICES", "pthread pthread")
}

/// Runs the whole gallery, which must not fail, and gives the verdicts other than a pass.
fn not_passed_on(device: &str) -> Vec<String> {
    let project = if device == "intel" { project().on_intel() } else { project().with_rusticl() };
    let folders: Vec<_> = jobs().iter().map(|job| format!("jobs/{job}")).collect();
    let outcome =
        project.copy("jobs").report(&format!("test {} --device {device}", folders.join(" ")));
    let mut verdicts = outcome.exits(0).verdicts();
    verdicts.retain(|verdict| !verdict.ends_with(": passed"));
    verdicts.sort();
    verdicts
}

#[test]
fn every_job_passes_on_pocl() {
    assert_eq!(not_passed_on("pocl"), [""; 0]);
}

#[test]
fn every_job_passes_on_intels_runtime() {
    // `halo` finds only one device there.
    assert_eq!(not_passed_on("intel"), ["default: skipped"]);
}

#[test]
fn every_job_passes_on_rusticl_where_it_has_the_features() {
    // `halo`, whose one case is the default, finds only one device there.
    let skipped = ["a million letters: skipped", "default: skipped", "double: skipped"];
    assert_eq!(not_passed_on("rusticl"), skipped);
}

#[test]
fn a_small_mistake_in_any_kernel_fails_its_job() {
    for &(job, kernel, from, to) in MISTAKES {
        println!("{kernel}: `{from}` becomes `{to}`");
        let head = format!("kernel void {kernel}(");
        let (file, source) = sources(job).find(|(_, source)| source.contains(&head)).unwrap();
        let (before, rest) = source.split_at(source.find(&head).unwrap());
        let (body, _) = rest.split_once("\n}").unwrap();
        assert!(body.contains(from), "{kernel} has no `{from}`");

        let project = project();
        project.copy("jobs").write(&file, before.to_owned() + &rest.replacen(from, to, 1));
        project.report(&format!("test --no-sanitize jobs/{job} --device pocl")).fails("mismatch");
    }
}

#[test]
fn every_kernel_has_a_mistake_and_every_job_a_row_in_the_readme() {
    let readme = fs::read_to_string(repository().join("jobs/README.md")).unwrap();
    for job in jobs() {
        let text: String = sources(&job).map(|(_, source)| source).collect();
        let heads = text.split("kernel void ").skip(1);
        let kernels: BTreeSet<_> = heads.map(|head| head.split_once('(').unwrap().0).collect();
        let broken = MISTAKES.iter().filter(|mistake| mistake.0 == job).map(|mistake| mistake.1);
        assert!(!kernels.is_empty(), "jobs/{job} has no kernel in a .cl file");
        assert_eq!(kernels, broken.collect(), "the kernels of jobs/{job}, and those in MISTAKES");
        assert!(readme.contains(&format!("| [{job}]({job}) |")), "jobs/README.md lacks {job}");
    }
}
