//! From a file to a plugin: what is refused, what is noticed, and what is kept.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use kernjob_cache::Cache;
use kernjob_plugin::{Limits, Loader, Plugin, PluginError};
use kernjob_sandbox::Sandbox;

use crate::support::{HOSTILE, SANDBOX};

fn load(bytes: &[u8], limits: Limits) -> Result<Arc<dyn Plugin>, PluginError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    SANDBOX.load(file.path(), None, limits)
}

fn replace(bytes: &[u8], from: &str, to: &str) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    while let Some(at) = bytes.windows(from.len()).position(|window| window == from.as_bytes()) {
        bytes[at..at + to.len()].copy_from_slice(to.as_bytes());
    }
    bytes
}

#[test]
fn a_file_that_is_no_plugin_is_told_how_to_build_one() {
    let hostile = fs::read(&*HOSTILE).unwrap();
    let wasm = |text| wat::parse_str(text).unwrap();
    for (bytes, expected) in [
        (Vec::new(), "not a WebAssembly file"),
        (b"def generate(): pass".to_vec(), "not a WebAssembly file"),
        (wasm("(module)"), "a core WebAssembly module, not a component"),
        (wasm("(component)"), "does not export kernjob:plugin/guest"),
        (hostile[..hostile.len() / 2].to_vec(), "not a valid component"),
        (
            replace(&hostile, "@1.0.0", "@2.0.0"),
            "version 2.0.0 of the interface, and this kernjob has 1.0.0",
        ),
        (replace(&hostile, "wasi:cli/exit", "wasi:cli/exec"), "does not fit the interface"),
        (replace(&hostile, "scribble", "scri ble"), "\"scri ble\" is not a valid name in a job"),
        (replace(&hostile, "stall", "noise"), "more than one function named `noise`"),
    ] {
        match load(&bytes, Limits::default()).err() {
            Some(PluginError::Unusable { message, help }) => {
                assert!(message.contains(expected), "{message}");
                assert!(help.contains("kernjob plugin new"));
            }
            other => panic!("{expected}: {other:?}"),
        }
    }
    let problem =
        |path| SANDBOX.load(Path::new(path), None, Limits::default()).err().unwrap().to_string();
    assert!(problem("missing.wasm").starts_with("cannot read missing.wasm"));
    assert_eq!(problem("/dev/zero"), "cannot read /dev/zero: it is not a regular file");
}

/// The hostile plugin with one more core instance, of a module with these `fields`.
fn with_module(fields: &str) -> Vec<u8> {
    let mut component = fs::read(&*HOSTILE).unwrap();
    let (mut at, mut modules) = (8, 0);
    while let [id, size @ ..] = &component[at..] {
        let digits = &size[..=size.iter().position(|digit| digit & 0x80 == 0).unwrap()];
        modules += u8::from(*id == 1);
        at += 1
            + digits.len()
            + digits.iter().rev().fold(0, |size, digit| size << 7 | usize::from(digit & 0x7f));
    }
    component.extend(&wat::parse_str(format!("(component (core module {fields}))")).unwrap()[8..]);
    // A section of core instances: one, of the module just added, with no arguments.
    component.extend([2, 4, 1, 0, modules, 0]);
    component
}

#[test]
fn the_memory_limit_covers_all_memories_and_tables_together() {
    let problem = |fields: &str| {
        let limits = Limits { memory: 64 << 20, timeout: Duration::from_secs(2) };
        load(&with_module(fields), limits).err().map(|error| error.to_string())
    };
    let too_much = Some("the plugin needs more than its memory limit of 64.0 MiB".to_owned());
    assert_eq!(problem("(memory 600)"), None);
    assert_eq!(problem("(memory 600) (memory 600)"), too_much);
    assert_eq!(problem("(memory 600) (table 5000000 funcref)"), too_much);
    assert_eq!(problem("(memory i64 100000)"), too_much);
    let grow = "(memory 600) (memory 0) (start 0) (func (drop (memory.grow 1 (i32.const 600))))";
    assert_eq!(problem(grow), too_much);
    assert!(problem(&"(memory 0)".repeat(50)).unwrap().contains("memory count too high"));
    assert!(problem("(start 0) (func (loop (br 0)))").unwrap().contains("ran past its timeout"));
}

#[test]
fn a_file_is_loaded_once_until_it_changes() {
    let (file, hostile) = (tempfile::NamedTempFile::new().unwrap(), fs::read(&*HOSTILE).unwrap());
    let load = || SANDBOX.load(file.path(), None, Limits::default()).unwrap();
    let rename_first_function = |name| {
        let modified = file.as_file().metadata().unwrap().modified().unwrap();
        fs::write(&file, replace(&hostile, "misbehave", name)).unwrap();
        file.as_file().set_modified(modified).unwrap();
        assert_eq!(load().functions()[0].name, name);
    };
    rename_first_function("behave_01");
    rename_first_function("behave_02");
    // Only a file that has rested is known by its stamp.
    std::thread::sleep(Duration::from_millis(2100));
    assert!(Arc::ptr_eq(&load(), &load()));
    rename_first_function("behave_01");
}

#[test]
fn machine_code_is_kept_and_a_damaged_entry_is_replaced() {
    let root = tempfile::tempdir().unwrap();
    let cached = || {
        let plugin = Sandbox::new(Cache::open(Some(root.path())).unwrap()).standard().unwrap();
        assert_eq!(plugin.functions().len(), 17);
        let only_entry =
            |folder: &Path| fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
        let entry = only_entry(&only_entry(root.path()));
        let metadata = fs::metadata(&entry).unwrap();
        (entry, metadata.len(), metadata.modified().unwrap())
    };
    let (entry, len, written) = cached();
    assert_eq!(cached().2, written);
    fs::write(&entry, &fs::read(&entry).unwrap()[1..]).unwrap();
    assert_eq!(cached().1, len);
}
