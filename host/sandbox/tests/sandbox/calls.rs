//! What holds for every call: the same answer on any number of cores, and limits on each instance.

use std::time::Duration;

use kernjob_array::Scalar;
use kernjob_plugin::{Argument, Limits, Loader, Output, PluginError};

use crate::support::{HOSTILE, SANDBOX, array, bind, given, int, real, standard};

fn on_cores<T: Send>(cores: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(cores).build().unwrap().install(work)
}

fn failure<T>(result: Result<T, PluginError>) -> String {
    match result.err() {
        Some(PluginError::Failed(message)) => message,
        other => panic!("no failure: {other:?}"),
    }
}

#[test]
fn one_core_and_many_give_the_same_bytes_verdicts_and_errors() {
    let hostile = SANDBOX.load(&HOSTILE, None, Limits::default()).unwrap();
    let everything = || {
        let draw = |seed| {
            standard("normal", &[]).seeded(seed).produce(Scalar::Double, &[900, 700]).unwrap()
        };
        let (x, square) = (
            given(draw(1)),
            given(standard("uniform", &[]).produce(Scalar::Float, &[700, 90]).unwrap()),
        );
        let arrays = [
            standard("permutation", &[]).produce(Scalar::Uint, &[700_001]),
            standard("matmul", &[x.clone(), square]).produce(Scalar::Double, &[900, 90]),
            standard("fft", std::slice::from_ref(&x)).produce(Scalar::Double, &[900, 700, 2]),
            standard("normal", &[int(0), int(15_000)]).produce(Scalar::Half, &[2_000_000]),
            bind(&hostile, "noise", &[]).produce(Scalar::Ulong, &[10_000]),
        ];
        let verdicts = [
            standard("within", &[int(-4), int(4)]),
            standard("relative_error", &[x.clone(), real(0.1)]),
            standard("psnr", &[x, int(1)]),
        ];
        let arrays = arrays.map(|array| array.map(|array| array.bytes().to_vec()));
        (arrays, verdicts.map(|verifier| verifier.try_verify(&draw(2)).unwrap()))
    };
    let alone = on_cores(1, everything);
    assert_eq!(alone.0.each_ref().map(Result::is_ok), [true, true, true, false, true]);
    assert!(alone == on_cores(2, everything) && alone == on_cores(7, everything));
}

#[test]
fn every_element_is_written_and_only_inside_the_piece() {
    let hostile = SANDBOX.load(&HOSTILE, None, Limits::default()).unwrap();
    let scribble = |start, count, piece| {
        bind(&hostile, "scribble", &[int(start), int(count), int(piece)])
            .produce(Scalar::Int, &[130])
    };
    assert_eq!(scribble(0, 130, 0).unwrap().as_slice::<i32>(), [1; 130]);
    for (start, count, unwritten) in [(1, 129, 0), (0, 64, 64), (0, 129, 129), (0, 0, 0)] {
        let expected = format!("the plugin left element {unwritten} of its output unwritten");
        assert_eq!(failure(scribble(start, count, 0)), expected);
    }
    assert_eq!(
        failure(scribble(0, 131, 0)),
        "the plugin wrote elements 0..131, outside its output's 0..130"
    );
    assert_eq!(
        failure(scribble(0, 50, 50)),
        "the plugin wrote elements 0..50, outside its output's 50..100"
    );
    assert!(failure(scribble(u64::MAX.into(), 2, 0)).contains("outside its output's"));
}

#[test]
fn planning_is_timed_too() {
    let limits = Limits { timeout: Duration::from_millis(300), ..Limits::default() };
    let stall = bind(&SANDBOX.load(&HOSTILE, None, limits).unwrap(), "stall", &[]);
    assert_eq!(
        failure(stall.describe(&Output::default())),
        "the plugin ran past its timeout of 300ms"
    );
}

#[test]
fn deep_recursion_traps_on_a_thread_with_an_ordinary_stack() {
    let hostile = SANDBOX.load(&HOSTILE, None, Limits::default()).unwrap();
    let recurse = bind(&hostile, "misbehave", &[Argument::Text("recurse".to_owned())]);
    let thread = std::thread::spawn(move || recurse.try_verify(&array(&[1])));
    assert!(failure(thread.join().unwrap()).contains("its recursion is too deep"));
}
