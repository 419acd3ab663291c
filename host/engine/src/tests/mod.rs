//! Binding, running and judging, with no driver and no process.

mod fake;

use std::path::Path;
use std::sync::Arc;

use kernjob_cache::Cache;
use kernjob_devices::Device;
use kernjob_events::{Against, Cause};
use kernjob_job::{Check, Host, Job};
use kernjob_plugin::{Limits, Loader, Plugin, PluginError};
use kernjob_protocol::DeviceInfo;
use kernjob_snapshot::Contents;

use crate::{Judge, Observer, Result, Session, Setup, Snapshots, Verdict};
use fake::{Body, Fake};

/// No plugins, no snapshots and nobody watching.
struct Nothing;

impl Observer for Nothing {}

impl Snapshots for Nothing {
    fn accepted(&self, _: &Check<'_>) -> Result<Option<Contents>, String> {
        Ok(None)
    }
}

impl Loader for Nothing {
    fn standard(&self) -> Result<Arc<dyn Plugin>, PluginError> {
        unreachable!("these jobs call no plugin")
    }

    fn load(&self, _: &Path, _: Option<&str>, _: Limits) -> Result<Arc<dyn Plugin>, PluginError> {
        self.standard()
    }
}

const JOB: &str = r#"
params.n = 8
programs.main.code = ""
buffers.x = { type = "int", shape = 8, init = "[i] => i" }
buffers.z = { type = "int", shape = 8 }
steps = [{ kernel = "k", global = 10 }]
checks = [{ buffer = "z", expect = "2 * x" }]"#;

const RIGHT: Body = |id, n, x| (id < n as isize).then(|| (id, 2 * x));

/// Why `job` fails, and how many arguments and launches it took.
fn test(job: &str, body: Body) -> Result<(Vec<Cause>, (usize, usize))> {
    let fake = Fake { body, counts: Arc::default() };
    let device = Device::new(DeviceInfo::default(), Arc::new(fake.clone()));
    let job = Job::parse(Path::new("a.job.toml"), job.to_owned(), &[]).unwrap();
    let host = &Host {
        plugins: &Nothing,
        types: &(),
        log: Default::default(),
        max_bytes: 1 << 20,
        shared: None,
    };
    let (case, cache, mut verdict) = (job.case(0), Cache::default(), Verdict::default());
    let setup = Setup::new(&case, host, &[&device], &cache, &Nothing)?;
    let (observation, unwritten) = &Session::build(&setup)?.observe(false, &mut verdict)?;
    Judge { plan: &setup.plan, host, observation, snapshots: &Nothing }
        .judge(unwritten, &mut verdict)?;
    let counts = *fake.counts.lock().unwrap();
    Ok((verdict.failures.into_iter().map(|failure| failure.cause).collect(), counts))
}

fn causes(job: &str, body: Body) -> Vec<Cause> {
    test(job, body).unwrap().0
}

#[test]
fn a_right_kernel_passes_and_a_wrong_element_does_not() {
    assert!(causes(JOB, RIGHT).is_empty());
    let wrong = causes(JOB, |id, n, x| RIGHT(id, n, if id == 3 { 0 } else { x }));
    assert!(
        matches!(&wrong[..], [Cause::Differs(Against::Reference, both)] if both.tally.misses == 1)
    );
}

#[test]
fn stray_and_missing_writes_are_told_apart() {
    let stray = causes(JOB, |id, _, x| Some((id, x.wrapping_mul(2))));
    assert!(matches!(stray[..], [Cause::StrayWrite { count: 2, first: 8, last: 9, .. }]));
    let missing = causes(JOB, |id, n, x| RIGHT(id, n - 3, x));
    assert!(matches!(missing[..], [Cause::Unwritten { count: 3, are_adjacent: true, .. }]));
}

#[test]
fn a_result_that_equals_the_poison_passes_on_a_second_run() {
    let job = JOB.replace("\"2 * x\"", "-1515870811");
    let (causes, (_, launches)) =
        test(&job, |id, _, _| (id < 8).then_some((id, -1515870811))).unwrap();
    assert!(causes.is_empty() && launches == 2);
}

#[test]
fn a_loop_sends_only_the_arguments_that_change() {
    let job = JOB.replace(
        r#"{ kernel = "k", global = 10 }"#,
        r#"{ for = { t = "range(4, 9)" }, steps = [{ kernel = "k", global = 8, args.n = "t" }] }"#,
    );
    let (causes, counts) = test(&job, RIGHT).unwrap();
    assert_eq!((causes.len(), counts), (0, (2 + 5, 5)));
}

#[test]
fn an_argument_that_does_not_fit_is_refused() {
    for (from, to, said) in [
        ("n = 8", "n = 2.5", "`k` takes `int n`"),
        ("params.n = 8", "", "nothing is given for the parameter `int n`"),
        ("z = { type = \"int\"", "z = { type = \"float\"", "is given `z`, a buffer of float"),
    ] {
        let summary = test(&JOB.replace(from, to), RIGHT).unwrap_err().summary();
        assert!(summary.contains(said), "{summary}");
    }
}

#[test]
fn a_missing_snapshot_fails() {
    let job = JOB.replace("expect = \"2 * x\"", "snapshot = true");
    assert!(matches!(causes(&job, RIGHT)[..], [Cause::NoSnapshot { .. }]));
}
