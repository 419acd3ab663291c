//! What a piglit test asks of the device and of the compiler.

use std::path::Path;

use kernjob_expr::Result;

use super::sections::{Entry, Section, is_set};
use crate::kernels::Settings;
use crate::program::locate;
use crate::write::{Keys, escape_braces, list, plain, string};

/// The keys of the job's device.
pub(super) fn device(config: &Section<'_>) -> Result<Keys> {
    let mut conditions = Vec::new();
    if let Some(least) = version(config, "clc_version_min")?.filter(|&least| least > 1.0) {
        conditions.push(format!("device.opencl_c_version >= {least:?}"));
    }
    if is_set(config.get("need_image_support"))? {
        conditions.push("device.image_support".to_owned());
    }
    for owner in ["platform", "device"] {
        if let Some(entry) = config.get(&format!("{owner}_regex")) {
            conditions.push(format!("matches({owner}.name, '{}')", pattern(entry)?));
        }
    }
    let of_platform = extensions(config, "require_platform_extensions");
    conditions.extend(
        of_platform
            .iter()
            .map(|name| format!("has(platform.extensions, '{}')", name.replace('\'', ""))),
    );

    let mut keys = Vec::new();
    if config.get("require_device_extensions").is_some() {
        keys.push((
            "extensions",
            list(extensions(config, "require_device_extensions").iter().map(|name| plain(name))),
        ));
    }
    if !conditions.is_empty() {
        keys.push(("where", string(&conditions.join(" && "))));
    }
    Ok(keys)
}

/// The program's `options`, and what they tell the preprocessor.
pub(super) fn build(config: &Section<'_>, input: &Path) -> Result<(Keys, Settings)> {
    let mut settings = Settings {
        defines: extensions(config, "require_device_extensions"),
        ..Settings::default()
    };
    let mut options = Vec::new();
    if let Some(entry) = config.get("build_options") {
        let (folders, words) = kernjob_job::split_options(&entry.text(), entry.key.span())?;
        settings.folders.extend(folders.iter().flat_map(|folder| locate(input, folder)));
        for word in words {
            settings.defines.extend(word.strip_prefix("-D").map(str::to_owned));
            options.push(escape_braces(&quoted(word)));
        }
    }
    // piglit compiles for the device's own version of OpenCL C, unless the test lowers it.
    match version(config, "clc_version_max")? {
        _ if options.iter().any(|option| option.starts_with("-cl-std")) => {}
        Some(..=1.0) => {}
        Some(most) => options.push(format!("-cl-std=CL{{min(device.opencl_c_version, {most:?})}}")),
        None => options.push("-cl-std=CL{device.opencl_c_version}".to_owned()),
    }
    let keys =
        if options.is_empty() { vec![] } else { vec![("options", string(&options.join(" ")))] };
    Ok((keys, settings))
}

/// One word of a shell, in quotes only where it would not stay one.
fn quoted(word: String) -> String {
    if shlex::split(&word).is_some_and(|words| words == [word.as_str()]) {
        return word;
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// A version that is written in tenths, where 0 means none.
fn version(config: &Section<'_>, key: &str) -> Result<Option<f64>> {
    let tenths = config.get(key).map(|entry| entry.word()?.size()).transpose()?;
    Ok(tenths.filter(|&tenths| tenths > 0).map(|tenths| tenths as f64 / 10.0))
}

fn extensions(config: &Section<'_>, key: &str) -> Vec<String> {
    config
        .get(key)
        .map(Entry::text)
        .unwrap_or_default()
        .split_whitespace()
        .map(str::to_owned)
        .collect()
}

/// A POSIX regular expression in the syntax of `matches`. They differ inside brackets, where POSIX
/// has no escapes, nesting or set operations.
fn pattern(entry: &Entry<'_>) -> Result<String> {
    let parts =
        regex::Regex::new(r"\\.|\[(\^?)(\]?(?:\[:\w+:\]|[^\]])*)\]").expect("the pattern is valid");
    let special = regex::Regex::new(r"(\[:\w+:\])|[\\\[\]&~]").expect("the pattern is valid");
    let escape = |found: &regex::Captures<'_>| {
        format!("{}{}", if found.get(1).is_some() { "" } else { "\\" }, &found[0])
    };
    let text = entry.text();
    let pattern = parts.replace_all(&text, |found: &regex::Captures<'_>| match found.get(2) {
        Some(members) => {
            format!("[{}{}]", &found[1], special.replace_all(members.as_str(), escape))
        }
        None => found[0].to_owned(),
    });
    let pattern = pattern.replace('\'', r"\x27");
    regex::Regex::new(&pattern).map_err(|error| {
        entry.key.error("this is not a regular expression").help(error.to_string())
    })?;
    Ok(pattern)
}
