//! Each barrier and each bounds test in `jobs/` is needed, and the sanitizer notices when it is gone.

use std::fs;

use crate::support::{Project, repository};

/// A text in a kernel, and what takes its place when the protection is removed.
type Removal = (&'static str, &'static str);

const BARRIER: Removal = ("barrier(CLK_LOCAL_MEM_FENCE)", "");
const IN_RANGE: Removal = ("i < n", "true");

/// A file in `jobs/`, the arguments for a small case that runs it, and its bounds tests.
/// A loop's own condition is not listed: without it the loop would never end.
const FILES: &[(&str, &str, &[Removal])] = &[
    ("bfs/bfs.cl", "bfs --set n=70", &[("v >= n", "false")]),
    ("blur/blur.cl", "blur", &[("pixel.x >= width", "false"), ("pixel.y >= height", "false")]),
    (
        "edit-distance/edit_distance.cl",
        "edit-distance --set m=5 --set n=7",
        &[("row > m", "false"), ("col < 0", "false"), ("col > n", "false")],
    ),
    (
        "gemm/gemm.cl",
        "gemm --filter float --set m=5 --set n=7 --set k=19",
        &[("row < rows", "true"), ("col < cols", "true"), ("row < m", "true"), ("col < n", "true")],
    ),
    ("halo/halo.cl", "halo --set rounds=1", &[("x >= width - 1", "false")]),
    (
        "heat/heat.cl",
        "heat --set rounds=1",
        &[("x >= width - 1", "false"), ("y >= height - 1", "false")],
    ),
    ("histogram/histogram.cl", "histogram --filter random --set n=300 --set groups=2", &[]),
    ("kmeans/kmeans.cl", "kmeans --set n=70", &[("i >= n", "false")]),
    (
        "matmul/matmul.cl",
        "matmul --set m=5 --set n=7 --set k=19",
        &[
            ("row < m", "true"),
            ("col < n", "true"),
            ("start + x < k", "true"),
            ("start + y < k", "true"),
        ],
    ),
    (
        "moving-average/moving_average.cl",
        "moving-average",
        &[
            ("i >= n", "false"),
            ("max(i - radius, 0)", "i - radius"),
            ("min(i + radius, n - 1)", "i + radius"),
        ],
    ),
    (
        "nbody/nbody.cl",
        "nbody --set n=70",
        &[
            IN_RANGE,
            ("min(i, n - 1)", "i"),
            ("min(tile_size, n - start)", "tile_size"),
            ("item < count", "true"),
        ],
    ),
    ("radix-sort/radix_sort.cl", SORT, &[IN_RANGE, ("item == 0 ||", "")]),
    ("reduction/reduce.cl", "reduction --filter sum --set n=129", &[("item < active", "true")]),
    ("quantised/quantised.cl", "quantised", &[]),
    ("region/region.cl", "region", &[("y >= rows", "false")]),
    ("saxpy/saxpy.cl", "saxpy --set n=70", &[IN_RANGE]),
    ("scan/group_scan.h", SORT, &[("item >= reach", "true")]),
    ("scan/scan.cl", "scan --set n=300", &[IN_RANGE]),
    (
        "sha256/sha256.cl",
        "sha256 --filter 'one block'",
        &[("message >= count", "false"), ("i < length", "true")],
    ),
    (
        "spmv/spmv.cl",
        "spmv --set n=70",
        &[("row >= n", "false"), ("row < n", "true"), ("member < active", "true")],
    ),
    ("standard-streams/digest.cl", "standard-streams", &[]),
];

/// Its counts fill more than one work-group, so the scan uses its scratch memory again.
const SORT: &str = "radix-sort --filter random --set n=37 --set group=16";

/// Makes each removal at each of its places in turn. Gives the places where nothing was found.
fn unnoticed(file: &str, arguments: &str, removals: &[Removal]) -> Vec<String> {
    // PoCL gives two devices, which `halo` needs.
    let project = Project::new().allowing_python().env("POCL_DEVICES", "pthread pthread");
    let path = format!("jobs/{file}");
    let source = project.copy("jobs").read(&path);
    let test = || project.report(&format!("test jobs/{arguments} --device pocl"));
    test().passes();

    let mut unnoticed = Vec::new();
    for (from, to) in removals {
        assert!(source.contains(from), "{file} has no `{from}`");
        for (at, _) in source.match_indices(from) {
            let (before, rest) = source.split_at(at);
            project.write(&path, before.to_owned() + &rest.replacen(from, to, 1));
            let verdicts = test().verdicts();
            if !verdicts.iter().any(|verdict| verdict.contains("sanitizer")) {
                unnoticed
                    .push(format!("{file}:{}: `{from}`: {verdicts:?}", before.lines().count()));
            }
        }
    }
    unnoticed
}

/// The name in `jobs/` and the text of each file with a kernel or a barrier.
fn sources() -> impl Iterator<Item = (String, String)> {
    let jobs = repository().join("jobs");
    let entries = |folder| fs::read_dir(folder).into_iter().flatten().map(|it| it.unwrap().path());
    entries(jobs.clone()).flat_map(entries).filter_map(move |path| {
        let text = fs::read_to_string(&path).ok()?;
        let is_wanted = path.extension()? == "cl" || text.contains("barrier(");
        is_wanted.then(|| (path.strip_prefix(&jobs).unwrap().display().to_string(), text))
    })
}

#[test]
fn removing_any_barrier_is_noticed() {
    let mut missed = Vec::new();
    for (file, text) in sources() {
        let listed = FILES.iter().find(|entry| entry.0 == file);
        let (_, arguments, _) = listed.unwrap_or_else(|| panic!("add {file} to FILES"));
        assert_eq!(text.matches("barrier(").count(), text.matches(BARRIER.0).count(), "{file}");
        if text.contains(BARRIER.0) {
            missed.extend(unnoticed(&file, arguments, &[BARRIER]));
        }
    }
    assert_eq!(missed, [""; 0]);
}

#[test]
fn removing_any_bounds_test_is_noticed() {
    let files = FILES.iter().filter(|(_, _, tests)| !tests.is_empty());
    let missed = files.flat_map(|(file, arguments, tests)| unnoticed(file, arguments, tests));
    assert_eq!(missed.collect::<Vec<_>>(), [""; 0]);
}
