//! Several devices in one job, and one suite over several devices.

use std::collections::BTreeSet;

use super::servers::Ssh;
use super::{RELAY, carried, launches, project, with_two_devices};

#[test]
fn the_halo_stencil_gives_the_single_device_result_across_vendors() {
    let project = project(&[]).with_rusticl();
    project.copy("jobs/halo");
    for order in ["-d pocl -d rusticl", "-d rusticl -d pocl"] {
        project.report(&format!("test {order}")).passes().says("llvmpipe").says("pthread");
    }
}

#[test]
fn the_halo_stencil_gives_the_single_device_result_across_machines() {
    let (project, ssh) = (project(&[]), Ssh::start());
    let across = format!("test {}", ssh.remote(""));
    project.copy("jobs/halo").test().exits(4).says("needs 2 different devices");
    project.report(&across).passes().case_says("", &[" + ", " at "]);

    let (job, halo) = ("jobs/halo/halo.job.toml", r#"from_offset = ["cut - 1", 0]"#);
    project.edit(job, halo, r#"from_offset = ["cut - 2", 0]"#);
    project.report(&across).fails("mismatch").says("the same as on one device");
}

#[test]
fn independent_steps_overlap_in_the_trace() {
    let job = r#"
        devices = { a = {}, b = {} }
        buffers.y = { type = "uint", shape = "n" }
        checks = [{ buffer = "y", expect = "x + 1" }]
        [[steps]]
        for = { t = "range(4)" }
        steps = [
            { kernel = "add", global = "n", local = 64, device = "a" },
            { kernel = "add", global = "n", local = 64, device = "b", args.z = "y" },
        ]"#;
    let project = with_two_devices(project(&[("a", job)]));
    project.report("test --no-sanitize --set spins=100000000 --trace trace.json").passes();
    let launches = launches(&project.read("trace.json"));
    assert_eq!(launches.len(), 8);
    let overlaps = |&(device, start, end): &(u64, f64, f64)| {
        launches.iter().any(|other| other.0 != device && other.1 < end && start < other.2)
    };
    assert!(launches.iter().any(overlaps), "{launches:?}");
}

#[test]
fn buffers_move_when_a_step_needs_them_and_not_otherwise() {
    const BYTES: u64 = 1 << 20;
    let add = |device, x, z| {
        format!(
            "{{ kernel = 'add', global = 'n', local = 64, device = '{device}', args = {{ x = '{x}', z = '{z}' }} }}"
        )
    };
    let row = "{ copy = { from = 'y', to = 'z', shape = 64 } }".to_owned();
    // The steps of a round, what `z` ends as, and how many buffers three rounds move up and down.
    for (steps, z, expected) in [
        (vec![add("near", "x", "z")], "x + 1", [0, 0]),
        (vec![add("far", "x", "z"), add("near", "x", "y")], "x + 1", [1, 1]),
        (vec![add("far", "x", "y"), add("far", "y", "z")], "x + 2", [1, 1]),
        (vec![add("far", "x", "y"), add("near", "x", "z"), row], "x + 1", [1, 0]),
        (vec![add("near", "x", "y"), add("far", "y", "z")], "x + 2", [3, 1]),
        (vec![add("far", "x", "y"), add("near", "y", "z")], "x + 2", [1, 3]),
    ] {
        let job = format!(
            "devices = {{ near = {{}}, far = {{}} }}\nbuffers.y = {{ type = 'uint', shape = 'n' }}
             steps = [{{ for = {{ t = 'range(3)' }}, steps = [{}] }}]",
            steps.join(", ")
        );
        let project = project(&[("a", &job)]);
        project.edit("base.toml", "x + 1", z);
        project
            .report(&format!("test --no-sanitize --set n={} {RELAY} -d local -d remote", BYTES / 4))
            .passes();
        let moved = carried(&project).map(|bytes| (bytes + BYTES / 2) / BYTES);
        assert_eq!(moved, expected, "{steps:#?}");
    }
}

#[test]
fn a_suite_spreads_over_identical_devices() {
    let project = with_two_devices(project(&[("a", "matrix.i = [1, 2, 3, 4, 5, 6, 7, 8]")]));
    let used = |flags| {
        let cases =
            project.report(&format!("test -j 2 --set spins=20000000 {flags}")).passes().cases();
        assert_eq!(cases.len(), 8);
        cases.iter().map(|case| case["device_id"].as_u64().unwrap()).collect::<BTreeSet<_>>()
    };
    assert_eq!(used(""), [0, 1].into());
    assert_eq!(used("-d 1"), [1].into());
}
