//! Builds a program as the sanitizer rewrites it.

use std::sync::Arc;

use kernjob_cache::Key;
use kernjob_clc::{Clang, Dialect, Macro, Source, tested_macros};
use kernjob_devices::{Lease, Loaded};
use kernjob_job::{Excerpt, Problem};
use kernjob_os::linux::INSTALL_CLANG;
use kernjob_protocol::{Code, Unit};
use kernjob_sanitizer::{Instrumented, Site, instrument};

use super::probe::first_complaint;
use super::{Order, Programs, log, request};
use crate::stop::{Result, Stop};

/// A rewritten program in a worker.
#[derive(Clone)]
pub(crate) struct Checked {
    pub instrumented: Arc<Instrumented>,
    pub loaded: Loaded,
}

impl Programs<'_> {
    /// Builds the program at `index` with a cell of shadow for every `1 << local_shift` bytes of
    /// local memory. The inner error says why it cannot be checked.
    pub(crate) fn build_checked(
        &self,
        index: usize,
        plain: &Loaded,
        local_shift: u32,
        lease: &mut Lease<'_>,
    ) -> Result<Result<Checked, String>> {
        let name = &self.all[index].name;
        let instrumented = match self.instrumented(index, plain.key, lease)? {
            Ok(instrumented) => instrumented,
            Err(why) => return Ok(Err(format!("the program `{name}` {why}"))),
        };
        let key =
            plain.key.map(|key| Key::new("checked", &(key, Instrumented::VERSION, local_shift)));
        if let Some(loaded) = key.and_then(|key| lease.programs.take(key)) {
            return Ok(Ok(Checked { instrumented, loaded }));
        }
        let mut order =
            Order { key, headers: Vec::new(), ..Order::new(self.all, index, self.device) };
        if let Code::Source(units) = &mut order.code {
            for (unit, text) in units
                .iter_mut()
                .zip(instrumented.sources(local_shift, self.device.info.kind() == "cpu"))
            {
                // Macros have done their work, and must not touch the runtime.
                let is_kept = |option: &&str| {
                    !["-D", "-U", "-Werror"].iter().any(|start| option.starts_with(start))
                };
                let (added, own) =
                    (["-w", self.device.info.quirks().fitting_option], joined(&unit.options));
                let options = Vec::from_iter(
                    added.into_iter().chain(own.iter().map(|option| &**option).filter(is_kept)),
                )
                .join(" ");
                *unit = Unit { text, options, include: Vec::new(), headers: None };
            }
        }
        Ok(match self.build_order(order, index, lease) {
            Ok(loaded) => Ok(Checked { instrumented, loaded }),
            Err(stop) => {
                let log = match &stop {
                    Stop::Failed(failure) => failure.details().0.join("\n"),
                    _ => String::new(),
                };
                Err(format!("with the checks added, {}: {}", stop.summary(), first_complaint(&log)))
            }
        })
    }

    /// The error goes on from "the program".
    fn instrumented(
        &self,
        index: usize,
        plain: Option<Key>,
        lease: &mut Lease<'_>,
    ) -> Result<Result<Arc<Instrumented>, String>> {
        let key = plain.map(|key| Key::new("instrumented", &(key, Instrumented::VERSION)));
        if let Some(known) = key.and_then(|key| lease.programs.rewritten.get(&key)) {
            return Ok(known.clone());
        }
        let (instrumented, key) = match key.and_then(|key| self.cache.load(key)) {
            Some(cached) => (Ok(cached), key),
            None => {
                let new = self.rewrite(index, lease)?;
                let key = key.filter(|_| plain.is_some_and(|plain| self.is_current(index, plain)));
                // A refusal is not saved, since a newer Clang may take the program.
                key.zip(new.as_ref().ok()).inspect(|(key, new)| self.cache.save(*key, new));
                (new, key)
            }
        };
        let instrumented = instrumented.map(Arc::new);
        lease.programs.rewritten.extend(key.map(|key| (key, instrumented.clone())));
        Ok(instrumented)
    }

    fn rewrite(&self, index: usize, lease: &mut Lease<'_>) -> Result<Result<Instrumented, String>> {
        let Order { code: Code::Source(units), headers, standard, .. } =
            Order::new(self.all, index, self.device)
        else {
            return Ok(Err("has no source".to_owned()));
        };
        let clang = Clang::find().map_err(|_| {
            Stop::from(
                Problem::new("the sanitizer needs Clang, which is not installed")
                    .help(format!("install it, or run with `--no-sanitize`\n{INSTALL_CLANG}")),
            )
        })?;
        let headers: Vec<_> = headers.iter().map(|bytes| String::from_utf8_lossy(bytes)).collect();
        let steering = self.device.info.variables.iter().flat_map(|(_, value)| joined(value));
        let steering: Vec<_> = steering.collect();
        let mut parsed = Vec::new();
        for Unit { text, options, include, .. } in &units {
            let names = tested_macros(headers.iter().map(|header| &**header).chain([&**text]));
            let macros = match self.macros(index, names, options, lease)? {
                Ok(macros) => macros,
                Err(why) => {
                    return Ok(Err(format!("tests a macro that the driver does not tell: {why}")));
                }
            };
            let own = joined(options);
            let options: Vec<_> = own.iter().chain(&steering).map(|option| &**option).collect();
            let (source, dialect) =
                (Source { text, include, options: &options }, self.dialect(&standard, macros));
            // Without `-cl-std`, some drivers take all of OpenCL C 3.0.
            let newest = Dialect { standard: "CL3.0".to_owned(), ..dialect.clone() };
            match clang
                .parse(source, &dialect)
                .or_else(|error| clang.parse(source, &newest).or(Err(error)))
            {
                Ok(unit) => parsed.push(unit),
                Err(error) => return Ok(Err(format!("cannot be read. {error}"))),
            }
        }
        Ok(instrument(&parsed).map_err(|why| format!("cannot be rewritten: {why}")))
    }

    fn dialect(&self, standard: &str, macros: Vec<Macro>) -> Dialect {
        let device = &self.device.info.device;
        let listed =
            ["extensions", "opencl_c_features"].into_iter().flat_map(|list| device.list(list));
        // A feature is listed with its version.
        let extensions = listed
            .filter_map(|item| Some(item.to_string().split(' ').next()?.to_owned()))
            .collect();
        Dialect {
            standard: standard.to_owned(),
            extensions,
            is_64_bit: device.number("address_bits") != Some(32),
            macros,
        }
    }

    /// Where a `site` of the program at `index` is in the user's files.
    pub(crate) fn place(&self, index: usize, site: &Site) -> Excerpt {
        let files = request::source_files(self.all, index);
        let Some(mut place) = log::place(&site.file, site.line, 1, &files) else {
            return self.files.excerpt(self.all[index].span);
        };
        let line = place.text[place.range.start..].lines().next().unwrap_or_default();
        // Where a macro has made the text, the whole line stands for it.
        let text = Some(&*site.text).filter(|text| line.contains(text)).unwrap_or(line.trim());
        let start = place.range.start + line.find(text).unwrap_or(0);
        place.range = start..start + text.len();
        place
    }
}

/// Each of `options`, with `-D NAME` as one.
fn joined(options: &str) -> Vec<String> {
    let mut joined: Vec<String> = Vec::new();
    for word in options.split_whitespace() {
        match joined.last_mut() {
            Some(last) if matches!(&**last, "-D" | "-U") => *last += word,
            _ => joined.push(word.to_owned()),
        }
    }
    joined
}
