//! Whatever happens to a run, the outputs are whole and agree with their receipt.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use super::{RECEIPT, REPLAY, RUN, contents, project, receipt};
use crate::support::{Outcome, Project};

fn start(project: &Project, arguments: &str) -> Child {
    project.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Runs kernjob under a limit of `prlimit`.
fn limited(project: &Project, limit: &str, arguments: &str) -> Outcome {
    let kernjob = project.command(arguments);
    let mut command = Command::new("prlimit");
    command
        .arg(limit)
        .arg(kernjob.get_program())
        .args(kernjob.get_args())
        .current_dir(project.path(""));
    command.envs(kernjob.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.output().unwrap().into()
}

/// Set `KILLS` for more of them.
#[test]
fn killed_runs_leave_whole_files_that_agree_with_their_receipt() {
    let kills = std::env::var("KILLS").map_or(12, |kills| kills.parse().unwrap());
    let project = project("").with_own_cache();
    let sizes = ["200000", "200004"];
    let run = |size: &str| format!("{RUN} --set n={size}");
    let outputs =
        || ["z.npy", "k.csv"].map(|name| fs::read(project.path("out/a").join(name)).unwrap());
    let versions = sizes.map(|size| {
        project.kernjob(&run(size)).exits(0);
        outputs()
    });
    let clock = Instant::now();
    project.kernjob(&run(sizes[0])).exits(0);
    let whole = clock.elapsed();
    for kill in 0..kills {
        // Every third run is cold, so that it may be killed while it fills the cache.
        if kill % 3 == 0 {
            let _ = fs::remove_dir_all(project.path(".cache"));
        }
        let mut child = start(&project, &run(sizes[kill % 2]));
        std::thread::sleep(whole.mul_f64((kill as f64 * 0.618).fract() * 1.5));
        child.kill().unwrap();
        child.wait_with_output().unwrap();
        let found = outputs();
        assert!((0..2).all(|file| versions.iter().any(|version| version[file] == found[file])));
        if project.path(RECEIPT).exists() {
            let size = receipt(&project)["cases"][0]["repeatable"]["values"]["n"].take();
            assert!(found == versions[usize::from(size == sizes[1])], "the receipt disagrees");
        }
        for (_, bytes) in contents(&project.path("out")) {
            let is_receipt = serde_json::from_slice::<serde_json::Value>(&bytes).is_ok();
            assert!(is_receipt || versions.iter().flatten().any(|whole| *whole == bytes));
        }
        if kill % 3 == 0 {
            project.kernjob(&run(sizes[kill % 2])).exits(0);
        }
    }
    project.kernjob(RUN).exits(0);
    project.kernjob(REPLAY).exits(0);
}

#[test]
fn eight_cold_runs_share_a_cache_and_a_folder_and_cut_entries_are_rebuilt() {
    let project = project("matrix.m = [1, 2]").with_own_cache();
    let runs: Vec<_> =
        (1..=8).map(|run| start(&project, &format!("{RUN} -j 1 --set n={}", 4 * run))).collect();
    runs.into_iter().for_each(|run| _ = Outcome::from(run.wait_with_output().unwrap()).exits(0));
    assert_eq!(project.read("out/a/m=1/k.csv"), project.read("out/a/m=2/k.csv"));

    let entries = contents(&project.path(".cache"));
    assert!(!entries.is_empty());
    entries.iter().for_each(|(path, bytes)| fs::write(path, &bytes[..bytes.len() / 2]).unwrap());
    project.kernjob(REPLAY).exits(0).says("identical to the bit");
    assert!(entries.iter().any(|(path, bytes)| fs::read(path).unwrap().len() > bytes.len() / 2));
}

#[test]
fn a_run_that_fails_or_lacks_disk_or_memory_leaves_the_old_outputs() {
    let project = project("");
    project.kernjob(RUN).exits(0);
    let before = contents(&project.path("out"));
    // The first output fits in the limit, and the second does not.
    let large = format!("{RUN} --set n=3000000");
    limited(&project, "--fsize=20000000", &large).exits(3).says("cannot write out/a/k.csv");
    project.kernjob(&format!("{large} --max-memory 1MiB")).exits(3).says("memory limit");
    project.edit("common/include/gain.h", "GAIN 2", "GAIN 3").kernjob(RUN).exits(1);
    assert!(contents(&project.path("out")) == before);
}

#[test]
fn more_outputs_than_open_files_are_saved() {
    let project = project(&format!("matrix.m = {:?}", Vec::from_iter(0..60)));
    limited(&project, "--nofile=100", &format!("{RUN} -j 1")).exits(0);
    assert_eq!(contents(&project.path("out")).len(), 121);
}
