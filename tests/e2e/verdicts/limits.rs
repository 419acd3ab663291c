//! Past a limit, the answer is an error that names it.

use super::checked;
use crate::support::{Outcome, Project, python};

/// Runs `kernjob ARGUMENTS` in 2 GB of address space and 20 s of processor time.
pub(super) fn capped(project: &Project, arguments: &str) -> Outcome {
    // Each thread and each arena of the allocator reserves addresses.
    let threads = "RAYON_NUM_THREADS=2 POCL_MAX_PTHREAD_COUNT=2 MALLOC_ARENA_MAX=2";
    project.shell(&format!("ulimit -v 2000000 -t 20; {threads} kernjob {arguments} -j 2"))
}

#[track_caller]
pub(super) fn refused(keys: &str, limit: &str) {
    capped(&checked(keys), "test").exits(2).says(limit);
}

#[test]
fn the_size_of_a_job_and_of_an_expression() {
    refused(&format!("# {}", "x".repeat(16 << 20)), "16 MiB");
    refused(&format!("let.long = '1{}'", " ".repeat(64 << 10)), "64 KiB");
    refused(&format!("let.deep = '{}1{}'", "(".repeat(129), ")".repeat(129)), "128");
    refused(&format!("let.deep = '{}1'", "-~".repeat(10_000)), "128");
}

#[test]
fn sixteen_levels_are_allowed_and_seventeen_are_not() {
    let loops = |depth| {
        let wrap = |inner, level| format!("[{{ for = {{ t{level} = [0] }}, steps = {inner} }}]");
        let launch = "[{ kernel = 'twice', global = 128, local = 64 }]".to_owned();
        format!("steps = {}", (0..depth).fold(launch, wrap))
    };
    let structs = |depth| {
        let level = |n| format!("types.S{n}.fields = ['S{} inner']\n", n - 1);
        let outer: String = (2..=depth).map(level).collect();
        format!(
            "types.S1.fields = ['int a']\n{outer}buffers.s = {{ type = 'S{depth}', shape = 1 }}"
        )
    };
    let rank = |rank| format!("buffers.s = {{ type = 'int', shape = {:?} }}", vec![1; rank]);
    let nestings: [fn(usize) -> String; 3] = [loops, structs, rank];
    for nesting in nestings {
        checked(&nesting(16)).kernjob("check").exits(0);
        refused(&nesting(17), "16");
    }
}

#[test]
fn extends_neither_nests_deep_nor_circles() {
    let project = checked("");
    for level in 0..20 {
        project.write(&format!("{level}.toml"), format!("extends = ['{}.toml']", level + 1));
    }
    project.write("20.toml", "").edit("a.job.toml", "'base.toml'", "'base.toml', '0.toml'");
    capped(&project, "check").exits(2).says("16");
    project.write("1.toml", "extends = ['0.toml']").kernjob("check").exits(2).says("0.toml");
}

#[test]
fn combinations_and_cases_are_counted_before_they_are_made() {
    let axes = "matrix = { a = 'range(1000)', b = 'range(1000)'";
    refused(&format!("{axes}, c = 'range(1000)', where = 'a < 0' }}"), "10 million");
    refused("matrix.a = 'range(1 << 50)'", "10 million");
    refused(&format!("{axes} }}"), "100,000");
    let params: String = (0..100).map(|index| format!("params.p{index} = 0\n")).collect();
    let cases: String = (0..100_001).map(|index| format!("{{ name = '{index}' }},")).collect();
    refused(&format!("{params}cases = [{cases}]"), "100,000");
}

#[test]
fn mistakes_past_the_first_few_are_not_looked_for() {
    let lets: String = (0..20_000).map(|index| format!("let.a{index} = 'u{index}'\n")).collect();
    refused(&lets, "unknown name `u0`");
}

#[test]
fn arrays_stay_within_the_memory_limit() {
    let project = checked("params.n = 1_000_000");
    let outcome = capped(&project, "test --max-memory 1MiB");
    assert!(matches!(outcome.says("--max-memory").code, Some(2 | 3)), "{outcome:?}");
    let huge = "buffers.y = { type = 'float', shape = '1 << 42', init = 0 }";
    let outcome = capped(&checked(&format!("{huge}\nbuffers.x.init = '[i] => y[i]'")), "test");
    assert!(matches!(outcome.says("--max-memory").code, Some(2 | 3)), "{outcome:?}");
}

#[test]
fn a_file_that_would_unpack_past_the_memory_limit_is_not_unpacked() {
    let project = checked("buffers.x.init.file = 'x.npz'\nparams.n = 4_000_000");
    project.tool(
        python().args([
            "-c",
            "import numpy; numpy.savez_compressed('x', numpy.zeros(4_000_000, 'f4'))",
        ]),
    );
    capped(&project, "check --max-memory 1MiB").exits(2).says("memory limit");
}

#[test]
fn plugins_run_where_addresses_are_scarce() {
    let project = checked("buffers.x.init = 'uniform(0, 1)'");
    capped(&project, "test --json -").passes();
    capped(&project, "test --json - --set fault=1").fails("mismatch");
}

#[test]
fn a_flood_of_output_is_cut() {
    capped(&checked("let.fault = 'FLOOD'"), "test --json -").passes().says("output cut at 1 MiB");
}
