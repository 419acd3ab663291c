//! Results outlast an interrupt, another job, another pack and a link.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Stdio;

use super::{JOB, RECEIPT, RUN, contents, project, receipt};

#[test]
fn a_signal_while_files_take_their_names_lets_all_of_them_follow() {
    let project = project("matrix.m = 'range(150)'");
    for (signal, n) in [(libc::SIGINT, 8), (libc::SIGTERM, 12)] {
        project.kernjob(&format!("{RUN} --set n=4")).exits(0);
        let mut command = project.command(&format!("{RUN} --set n={n}"));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        // The old receipt goes just before the first file is replaced.
        while child.try_wait().unwrap().is_none() {
            if !project.path(RECEIPT).exists() {
                // SAFETY: the child has not been waited for, so the id is still its own.
                unsafe { libc::kill(child.id() as i32, signal) };
                child.wait().unwrap();
            }
        }
        assert_eq!(receipt(&project)["cases"][0]["repeatable"]["values"]["n"], n.to_string());
        let rows = |m| project.read(&format!("out/a/m={m}/k.csv")).lines().count();
        assert!((0..150).all(|m| rows(m) == n));
    }
}

#[test]
fn a_job_does_not_take_the_folder_of_another_of_its_name() {
    for verb in ["run", "build"] {
        let project = project("");
        project.write("other/a.job.toml", project.read(JOB).replace("seed = 7", "seed = 8"));
        project.kernjob(&format!("{verb} {JOB}")).exits(0);
        project.kernjob(&format!("{verb} other/../{JOB}")).exits(0);
        let before = contents(&project.path("out"));
        let other = format!("{verb} other/a.job.toml");
        project.kernjob(&other).exits(2).says("another job, jobs/a.job.toml");
        assert!(contents(&project.path("out")) == before);

        project.kernjob(&format!("{other} --out out/a")).exits(0);
        project.kernjob(&other).exits(0);
        project.kernjob(&format!("{verb} {JOB}")).exits(2);
        fs::remove_dir_all(project.path("out")).unwrap();
        project.kernjob(&format!("{verb} {JOB}")).exits(0);
    }
}

#[test]
fn only_newer_results_of_the_same_job_replace_a_pack_with_results() {
    let project = project("");
    project.write("other/a.job.toml", project.read(JOB));
    project.kernjob(RUN).exits(0);
    project.kernjob("run other/a.job.toml --out out/b").exits(0);
    for source in [JOB, JOB, RECEIPT, RECEIPT] {
        project.kernjob(&format!("pack {source}")).exits(0);
    }
    let before = fs::read(project.path("a.kernjob.zip")).unwrap();
    for source in [JOB, "a.kernjob.zip", "out/b/receipt.json"] {
        project.kernjob(&format!("pack {source}")).exits(2).says("holds results");
    }
    assert!(fs::read(project.path("a.kernjob.zip")).unwrap() == before);
}

#[test]
fn a_link_inside_the_folder_is_not_followed() {
    let project = project("matrix.m = [1, 2]");
    project.write("mine/k.csv", "mine").write("mine/main.bin", "mine").write("out/a/notes", "");
    symlink("../../mine", project.path("out/a/m=1")).unwrap();
    let before = contents(&project.path("mine"));
    for verb in ["run", "build"] {
        project.kernjob(&format!("{verb} {JOB}")).exits(2).says("out/a/m=1 is a link");
    }
    assert!(contents(&project.path("mine")) == before);
}
