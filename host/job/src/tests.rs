//! Whatever a job's text, reading and planning it ends in a plan or in errors, never in a panic.

use std::path::Path;
use std::sync::Arc;

use kernjob_plugin::{Limits, Loader, Plugin, PluginError};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::{Host, Job, Plan};

const JOB: &str = r#"
format = 1
seed = 7
timeout = "5s"
params = { n = 6 , real = "float" , list = [ 1 , 2 ] }
let = { half_n = "ceil_div( n , 2 )" , bytes = "sizeof( Body ) * len( x )" }
matrix = { tile = [ 1 , 2 ] , pair = [ { p = 1 , q = 2 } ] , where = "tile <= n" }
cases = [ { name = "one" , params = { n = 4 } } ]
devices.main = { type = "cpu" , extensions = [ "cl_khr_fp64" ] }
types.Body = { fields = [ "float3 pos" , "uint id[ 2 ]" ] , packed = false }
programs.main = { code = "kernel" , defines = { TILE = "{ tile }" } , link = [ "other" ] }
programs.other = { code = "" , options = "-cl-mad-enable" }
buffers.x = { type = "{ real }" , shape = [ 2 , "n" ] , init = "[ r , c ] => sum( k in range( c ) , r * k )" }
buffers.y = { type = "int" , init = [ [ 1 , 2 ] , [ 3 , "n" ] ] , access = "read-only" }
buffers.z = { type = "float" , shape = [ "y[ 0 , 1 ]" , "n" ] , save = "z.npy" }
buffers.b = { type = "Body" , shape = 2 , init = { fields = { id = { cycle = [ 1 ] } } } }
buffers.i = { type = "uchar4" , shape = [ 2 , 2 ] , init = { hex = "0c60" } , image = { order = "rgba" , channel = "unorm_int8" } }
steps = [
    { name = "first" , kernel = "k" , global = [ "n" , 2 ] , local = [ 1 , 1 ] , args = [ "b" , { buffer = "z" , offset = 1 } , { local = "bytes" } ] } ,
    { for = { t = "range( 0 , 4 , 2 )" } , until = "result( z )[ 0 , 0 ] > t" , steps = [ { swap = [ "x" , "z" ] } , { set = "z" , value = "t" } ] } ,
    { copy = { from = "x" , to = "z" , from_offset = [ 0 , 1 ] , to_offset = [ 1 , 0 ] , shape = [ 1 , 2 ] } , when = "n > 1" } ,
]
checks = [ { buffer = "z" , after = "first" , slice = [ "1 : 2" , ": -1" ] , tolerance = { abs = 0.1 , ulp = 2 } , expect = { iterate = 2 , from = "x" , next = "prev * 2" } } ]
allow = [ { finding = "race" , kernel = "k" , reason = "meant" } ]
xfail = [ { kind = "mismatch" , reason = "known" , where = "n == 5" } ]
"#;

/// Pieces that are valid in many places, so that a changed job often gets past the TOML parser.
const PIECES: &str = r#"0 -1 1 3 0.5 nan inf 9223372036854775807 -9223372036854775808 true [] [[]] {} "" "é" "x" "z" "b" "b.pos" "Body" "float3" "n" "{" "result(z)" "device.name" "list" x z n t é ( ) , : \u0000"#;

pub(crate) struct NoPlugins;

impl Loader for NoPlugins {
    fn standard(&self) -> Result<Arc<dyn Plugin>, PluginError> {
        Err(PluginError::Failed("no plugins here".to_owned()))
    }

    fn load(&self, _: &Path, _: Option<&str>, _: Limits) -> Result<Arc<dyn Plugin>, PluginError> {
        self.standard()
    }
}

/// Whether the job is valid.
fn plan(text: String) -> bool {
    let Ok(job) = Job::parse(Path::new("a.job.toml"), text, &[]) else { return false };
    let host = Host {
        plugins: &NoPlugins,
        types: &(),
        log: Default::default(),
        max_bytes: 1 << 20,
        shared: None,
    };
    (0..job.case_count().min(2)).all(|index| {
        let case = job.case(index);
        let planned = Plan::new(&case, None, &host);
        // Finding an error's line and column must not panic either.
        let problems = planned.as_ref().err().map(|problems| job.files.problems(problems));
        for excerpt in problems.iter().flatten().filter_map(|problem| problem.excerpt.as_ref()) {
            excerpt.position();
        }
        planned.is_ok()
    })
}

#[test]
fn the_unchanged_job_is_valid() {
    assert!(plan(JOB.to_owned()));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_changed_value_never_panics(
        changes in prop::collection::vec(
            (any::<Index>(), select(PIECES.split(' ').collect::<Vec<_>>())),
            1..3,
        ),
    ) {
        let mut words: Vec<_> = JOB.split(' ').collect();
        let is_value = |&at: &usize| words[at].contains(char::is_alphanumeric) && words.get(at + 1) != Some(&"=");
        let values: Vec<_> = (0..words.len()).filter(is_value).collect();
        for (place, piece) in changes {
            words[*place.get(&values)] = piece;
        }
        plan(words.join(" "));
    }

    #[test]
    fn a_replaced_stretch_of_text_never_panics(start: Index, len in 0..30_usize, text in "\\PC{0,3}") {
        let (mut job, start) = (JOB.to_owned(), start.index(JOB.len()));
        job.replace_range(start..JOB.len().min(start + len), &text);
        plan(job);
    }
}
