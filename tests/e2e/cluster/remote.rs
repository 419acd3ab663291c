//! `--remote`.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::servers::Ssh;
use super::{GALLERY, RELAY, Running, carried, eventually, files, hold, project, signal};

#[test]
fn remote_devices_appear_beside_local_ones_for_every_command() {
    let (project, ssh) = (project(&[("a", "buffers.z.save = 'z.csv'")]), Ssh::start());
    let remote = ssh.remote("");
    let listed = project.report(&format!("devices {remote} {remote}")).exits(0).json();
    let devices = listed["devices"].as_array().unwrap().iter();
    let are_remote: Vec<_> = devices.map(|device| device["remote"].is_string()).collect();
    assert_eq!(are_remote, [false, true, true]);
    for command in ["run a.job.toml", "explain a.job.toml", "build a.job.toml"] {
        project.kernjob(&format!("{command} {remote} -d remote")).exits(0).says(" at ");
    }
    assert!(project.read("out/a/z.csv").contains("8\n9\n10\n"));
    assert_eq!(project.report(&format!("test --compare {remote}")).passes().cases().len(), 2);
}

#[test]
fn gallery_jobs_give_the_local_verdicts() {
    let (project, ssh) = (project(&[]), Ssh::start());
    project.copy("jobs").edit("jobs/heat/heat.cl", "4.0f", "4.1f");
    let local = project.report(&format!("test {GALLERY}"));
    let remote = project.report(&format!("test {GALLERY} {} -d remote", ssh.remote("")));
    assert_eq!(remote.fails("mismatch").verdicts(), local.verdicts());
}

#[test]
fn output_crashes_and_timeouts_belong_to_their_cases() {
    let cases = r#"cases = [
        { name = "printing", let.fault = "PRINT" },
        { name = "mismatch: wrong", let.fault = "WRONG" },
        { name = "crash: wild write", let.fault = "WILD" },
        { name = "after a crash" },
        { name = "timeout: endless", let.fault = "ENDLESS", timeout = "500ms" },
        { name = "many pieces", params.n = 2_000_000 },
        { name = "build: typo", programs.main.source = "typo.cl" },
    ]"#;
    let (project, ssh) = (project(&[("a", cases)]), Ssh::start());
    project
        .write("typo.cl", "#include \"headers/typo.h\"\n")
        .write("headers/typo.h", "\nmissing x;");
    let outcome = project.report(&format!("test --no-sanitize {} -d remote", ssh.remote("")));
    assert_eq!(outcome.ends_as_named().cases().len(), 7);
    outcome.case_says("typo", &[r#""file":"headers/typo.h""#, r#""line":2"#]);
    assert_eq!(outcome.case("printing")["output"], "x starts with 7\n");
    outcome.never_says("Authorised users only");
    // The endless kernel's worker has gone, and its lock with it.
    let lock = File::open(&files(&ssh.locks(), ".lock")[0]).unwrap();
    eventually(|| "a free lock".into(), || lock.try_lock().ok());
}

#[test]
fn headers_travel_over_the_link() {
    let project = project(&[("a", "")]).with_own_cache();
    let test = format!("test {RELAY} -d remote");
    project.report(&test).passes();
    let sent = fs::read(project.path("up")).unwrap();
    assert!(String::from_utf8_lossy(&sent).contains("#define INCREMENT 1"));
    project.edit("headers/increment.h", "1", "2").report(&test).fails("mismatch");
}

#[test]
fn a_result_of_more_pieces_than_are_asked_for_at_once_arrives() {
    let project = project(&[("a", "params.n = 67_108_928")]);
    Running::kernjob(&project, "test --remote env -d remote").finish().passes();
}

#[test]
fn a_loop_of_launches_waits_for_no_replies() {
    let job = "params.rounds = 1
        steps = [{ for.t = 'range(rounds)', steps = [{ kernel = 'add', global = 64, local = 64 }] }]";
    let project = project(&[("a", job)]);
    let [_, few, many] = [10, 10, 10_000].map(|rounds| {
        project
            .report(&format!("test --no-sanitize --set rounds={rounds} {RELAY} -d remote"))
            .passes();
        carried(&project)
    });
    assert!(many[0] > few[0] + 10_000 && many[1] < few[1] + 100, "{few:?} {many:?}");
}

#[test]
fn the_lock_is_taken_on_the_far_side() {
    let (project, ssh) = (project(&[("a", "")]), Ssh::start());
    let test = format!("test {} -d remote", ssh.remote(""));
    project.report(&test).passes();
    assert!(!project.path("locks").exists());
    let gate = hold(&ssh.locks());
    project.kernjob(&format!("devices {} -d remote", ssh.remote(""))).says(", exclusive");
    project.report(&format!("{test} --lock-timeout 50ms")).exits(3).says("not free");
    let waiter = Running::kernjob(&project, &test).once_it_says("WAIT");
    drop(gate);
    waiter.finish().passes();
}

#[test]
fn a_link_that_gives_no_worker_says_why_and_nothing_runs_locally() {
    let (project, ssh) = (project(&[("a", "")]), Ssh::start());
    let old =
        project.write("old/kernjob", "#!/bin/sh\necho kernjob worker 0.0.1\ncat\n").path("old");
    fs::set_permissions(old.join("kernjob"), Permissions::from_mode(0o755)).unwrap();
    for (remote, why) in [
        (ssh.remote(&format!("env PATH={}:/bin", old.display())), "it runs kernjob 0.0.1"),
        (ssh.remote("echo Welcome ';'"), "Welcome\" where the worker's greeting belongs"),
        (ssh.remote("env PATH=/nowhere"), "No such file"),
        (ssh.remote("-l nobody-at-all"), "Permission denied"),
        (ssh.remote("env OCL_ICD_VENDORS=/nowhere"), "no OpenCL driver there"),
        ("--remote no-such-program".to_owned(), "could not start"),
    ] {
        let outcome = project.report(&format!("test {remote}"));
        assert!(outcome.exits(3).says(why).cases().is_empty());
    }
    project.kernjob("test --remote ''").exits(2).says("is no command");
}

#[test]
fn a_dropped_link_ends_its_case_and_the_far_worker() {
    let cases = "cases = [{ name = 'crash: cut off', let.fault = 'ENDLESS' }, { name = 'after' }]";
    let (project, ssh) = (project(&[("a", cases)]), Ssh::start());
    let remote =
        ssh.remote("").replace("ssh -F", r#"sh -c 'echo $$ > pid; exec \"$@\"' sh ssh -F"#);
    let run = Running::kernjob(&project, &format!("test --no-sanitize -j 1 {remote} -d remote"));
    let lock =
        eventually(|| "a lock".into(), || File::open(files(&ssh.locks(), ".lock").first()?).ok());
    let is_held =
        || project.kernjob(&format!("devices {}", ssh.remote(""))).stdout.contains(", shared");
    eventually(|| "a holder".into(), || is_held().then_some(()));
    signal("KILL", project.read("pid").trim());
    run.finish().ends_as_named().case_says("cut off", &["the link dropped"]);
    eventually(|| "a free lock".into(), || lock.try_lock().ok());
}
