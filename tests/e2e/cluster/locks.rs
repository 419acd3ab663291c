//! Device locks between processes.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::process::Command;

use super::{Running, eventually, files, hold, project, with_two_devices};
use crate::support::{Outcome, Project};

const EXCLUSIVE: &str = "devices.main.lock = 'exclusive'\n";

/// A job for each way to lock, and the lock files of a first run.
fn contended() -> Project {
    let project = project(&[
        ("shared", ""),
        ("exclusive", EXCLUSIVE),
        ("none", "devices.main.lock = 'none'"),
        ("endless", &format!("{EXCLUSIVE}let.fault = 'ENDLESS'")),
    ]);
    project.report("test shared.job.toml").passes();
    project
}

fn waiting(project: &Project, job: &str) -> Running {
    Running::kernjob(project, &format!("test {job} --trace /dev/null"))
}

/// When the one launch of a run began and ended, on the machine's clock.
fn launch(outcome: &Outcome) -> (f64, f64) {
    let case = &outcome.passes().cases()[0];
    let launch = case["timeline"].as_array().unwrap().iter().find(|part| part["name"] == "add");
    let [offset, time] = ["offset", "seconds"].map(|key| launch.unwrap()[key].as_f64().unwrap());
    let start = case["started"].as_f64().unwrap() + offset;
    (start, start + time)
}

#[test]
fn sixteen_processes_take_turns_on_an_exclusive_device() {
    let project = contended();
    let gate = hold(&project.path("locks"));
    let runs = [(); 16].map(|()| waiting(&project, "exclusive.job.toml --set spins=20000000"));
    let runs = runs.map(|run| run.once_it_says("WAIT"));
    drop(gate);
    let mut launches = runs.map(|run| launch(&run.finish()));
    launches.sort_by(|a, b| a.0.total_cmp(&b.0));
    assert!(launches.windows(2).all(|pair| pair[0].1 <= pair[1].0), "{launches:?}");
}

#[test]
fn shared_holders_run_together_but_do_not_pass_a_waiting_exclusive_one() {
    let project = contended();
    let reader = hold(&project.path("locks"));
    reader.lock_shared().unwrap();
    project.report("test shared.job.toml --lock-timeout 0").passes();

    let writer = waiting(&project, "exclusive.job.toml").once_it_says(", shared");
    let turnstile = File::open(&files(&project.path("locks"), ".turnstile")[0]).unwrap();
    let is_blocked = || turnstile.try_lock_shared().map(|()| turnstile.unlock()).err();
    eventually(|| "a blocked turnstile".into(), is_blocked);
    let latecomer = waiting(&project, "shared.job.toml").once_it_says("WAIT");
    drop(reader);
    assert!(launch(&writer.finish()).1 <= launch(&latecomer.finish()).0);
}

#[test]
fn jobs_that_want_a_then_b_and_b_then_a_do_not_deadlock() {
    let both = "devices = { first.lock = 'exclusive', second.lock = 'exclusive' }";
    let project = with_two_devices(project(&[("a", both)]));
    project.test().passes();
    let gate = hold(&project.path("locks"));
    let runs = ["-d 0 -d 1", "-d 1 -d 0"]
        .map(|order| Running::kernjob(&project, &format!("test {order}")).once_it_says("WAIT"));
    // Neither holds B while it waits for A.
    File::open(&files(&project.path("locks"), ".lock")[1]).unwrap().try_lock().unwrap();
    drop(gate);
    let [forward, backward] = runs.map(|run| run.finish().passes().cases()[0]["device_id"].clone());
    assert_eq!([forward, backward], [0, 1]);
}

#[test]
fn a_holder_is_named_and_its_death_releases_the_lock() {
    let project = contended();
    let mut holder = Running::kernjob(&project, "test endless.job.toml");
    let named =
        format!("(pid {}: kernjob test endless.job.toml --json -), exclusive", holder.child.id());
    let is_listed = || project.kernjob("devices").stdout.contains(&named).then_some(());
    eventually(|| named.clone(), is_listed);
    let user = project.tool(Command::new("id").arg("-un")).stdout;
    let users = &project.report("devices").json()["devices"][0]["in_use_by"];
    assert_eq!(users[0], format!("{} {named}", user.trim()));

    project.report("test none.job.toml").passes().never_says("WAIT");
    let late = project.report("test shared.job.toml --lock-timeout 50ms");
    late.exits(3).says("not free within 50ms").says(&named).says("--lock-timeout");
    assert!(late.cases().is_empty());

    let waiter = waiting(&project, "shared.job.toml").once_it_says(&named);
    holder.child.kill().unwrap();
    waiter.finish().passes();
    project.kernjob("devices").exits(0).never_says("pid");
}

#[test]
fn a_run_does_not_time_out_on_its_own_cases() {
    let project = project(&[("a", &format!("{EXCLUSIVE}matrix.i = [1, 2, 3, 4, 5, 6, 7, 8]"))]);
    project.report("test -j 4 --set spins=50000000 --lock-timeout 0").passes().never_says("WAIT");
}

#[test]
fn a_free_device_is_chosen_before_one_in_use() {
    let project = with_two_devices(project(&[("a", "")]));
    assert_eq!(project.test().passes().cases()[0]["device_id"], 0);
    let _gate = hold(&project.path("locks"));
    assert_eq!(project.report("test --lock-timeout 0").passes().cases()[0]["device_id"], 1);
}

#[test]
fn what_others_leave_in_the_folder_is_not_touched_and_the_lock_still_works() {
    let project = contended();
    let locks = project.path("locks");
    let first = files(&locks, ".lock").remove(0);
    let name =
        |number| locks.join(first.to_str().unwrap().replace(".0.lock", &format!(".{number}.lock")));
    fs::remove_file(&first).unwrap();
    project.write("precious", "kept");
    symlink(project.path("precious"), name(0)).unwrap();
    symlink(project.path("absent"), name(1)).unwrap();
    project.tool(Command::new("mkfifo").arg(name(2)));
    fs::hard_link(project.path("precious"), name(3)).unwrap();
    fs::create_dir(name(4)).unwrap();
    for (number, mode) in [(5, 0o600), (6, 0o644)] {
        fs::write(name(number), "theirs").unwrap();
        fs::set_permissions(name(number), Permissions::from_mode(mode)).unwrap();
        // Only root can give a file away.
        let _ = chown(name(number), Some(65534), None);
    }

    project.report("test exclusive.job.toml").passes();
    let readable = File::open(name(6)).unwrap();
    readable.lock().unwrap();
    project.report("test exclusive.job.toml --lock-timeout 0").exits(3).says("not free");
    assert_eq!(project.read("precious"), "kept");
    assert!(!project.path("absent").exists());
    assert_eq!([5, 6].map(|number| fs::read_to_string(name(number)).unwrap()), ["theirs"; 2]);
}

#[test]
fn other_users_can_lock_whatever_the_umask() {
    let project = project(&[("a", "")]);
    let private = r#"--remote "sh -c 'umask 077; exec \"$@\"' sh""#;
    project.report(&format!("test {private} -d remote")).passes();
    let locks = project.path("locks");
    let paths = [locks.clone()].into_iter().chain(files(&locks, ""));
    let modes = paths.map(|path| path.metadata().unwrap().permissions().mode() & 0o7777);
    assert_eq!(modes.collect::<Vec<_>>(), [0o1777, 0o444, 0o444]);
}

#[test]
fn an_unusable_folder_stops_only_exclusive_jobs() {
    let project = project(&[("shared", ""), ("exclusive", EXCLUSIVE)]);
    project.write("locks", "no folder");
    project.report("test shared.job.toml").passes().says("KERNJOB_LOCK_DIR");
    project.report("test exclusive.job.toml").exits(3).says("KERNJOB_LOCK_DIR");
}
