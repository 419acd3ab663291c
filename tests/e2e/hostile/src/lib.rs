//! A plugin that breaks every rule. Each function first takes its data, which planning does not get past.

use std::hash::{BuildHasher, RandomState};
use std::hint::black_box;
use std::time::{Duration, Instant, UNIX_EPOCH};

use kernjob_sdk::{Array, Output, Result, Verdict, export, generator, refuse, verifier};

/// Does the harm that `how` names.
#[verifier]
fn misbehave(actual: &Array, how: &str) -> Result<Verdict> {
    let values = actual.read_all::<i32>()?;
    match how {
        "loop" => spin(),
        "sleep" => std::thread::sleep(Duration::from_secs(3600)),
        "hog" => {
            drop(black_box(Vec::from_iter(std::iter::repeat_with(|| vec![1u8; 1 << 24]).take(200))))
        }
        "recurse" => _ = recurse(0),
        "recurse-with-arrays" => recurse_with_arrays(&[0; 4096]),
        "flood" => loop {
            println!("{:1000}", "flood");
        },
        "divide" => _ = black_box(divide(values[0], 0)),
        "panic" => panic!("no luck with {}", values.len()),
        "exit" => std::process::exit(0),
        "read" => _ = actual.read::<i32>(actual.len() - 1..actual.len() + 1)?,
        "read-far" => _ = actual.read::<i32>(u64::MAX - 1..u64::MAX)?,
        "blame" => {
            return Ok(Verdict { indices: vec![actual.len()], ..Verdict::fail("past the end") });
        }
        _ => refuse!("nobody knows how to {how}"),
    }
    Ok(Verdict::pass())
}

/// Writes `count` elements from `start` on, in each piece of `piece`.
#[generator]
fn scribble(out: &mut Output, start: u64, count: usize, #[default(0)] piece: u64) -> Result {
    out.split(piece)?;
    out.write(start, &vec![1; count])
}

/// Never lets a job be planned.
#[generator]
fn stall(_out: &mut Output) {
    spin();
}

/// Prints what it can see of the machine, and passes if that is nothing.
#[verifier]
fn look_around(_actual: &[i32], file: &str, port: u16) -> Verdict {
    let start = Instant::now();
    let reached = [
        std::fs::read(file).is_ok(),
        std::fs::write(format!("{file}.new"), "mine").is_ok(),
        std::fs::read_dir(".").is_ok(),
        std::env::vars_os().count() + std::env::args_os().count() > 0,
        std::net::TcpStream::connect(("127.0.0.1", port)).is_ok(),
        std::net::UdpSocket::bind(("127.0.0.1", 0)).is_ok(),
        std::io::stdin().lines().next().is_some(),
    ];
    println!("clock {:?} {:?}", UNIX_EPOCH.elapsed(), start.elapsed());
    eprintln!("random {} {}", RandomState::new().hash_one(0), system_random());
    print!("nan {:x}", (black_box(0f32) / black_box(0.0)).to_bits());
    Verdict::require(!reached.contains(&true), format!("reached {reached:?}"))
}

/// The system's random numbers, in pieces.
#[generator]
fn noise(out: &mut Output) -> Result {
    let piece = out.split(100)?;
    out.write(piece.start, &Vec::from_iter(piece.map(|_| system_random())))
}

fn spin() {
    loop {
        black_box(());
    }
}

/// Uses the engine's stack, and none in the plugin's own memory.
fn recurse(depth: u32) -> u32 {
    static AGAIN: fn(u32) -> u32 = recurse;
    // SAFETY: the pointer comes from a reference.
    let again = unsafe { std::ptr::read_volatile(&AGAIN) };
    again(depth + 1) ^ 1
}

fn recurse_with_arrays(array: &[u8; 4096]) {
    if black_box(true) {
        recurse_with_arrays(black_box(&{ *array }));
    }
    black_box(array);
}

/// The processor's own division, without Rust's check before it.
fn divide(a: i32, b: i32) -> i32 {
    let b = black_box(b);
    // SAFETY: it is not; in Wasm the division traps, which is the point.
    unsafe { std::hint::assert_unchecked(b != 0) };
    a / b
}

fn system_random() -> u64 {
    unsafe extern "C" {
        fn getentropy(buffer: *mut u64, len: usize) -> i32;
    }
    let mut value = 0;
    // SAFETY: the buffer has that length.
    assert_eq!(unsafe { getentropy(&mut value, size_of::<u64>()) }, 0);
    value
}

export!(misbehave, scribble, stall, look_around, noise);
