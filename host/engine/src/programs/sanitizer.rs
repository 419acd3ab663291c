//! Turns what Oclgrind prints into failures. It only prints, and would let the case pass.

use std::path::Path;
use std::sync::LazyLock;

use kernjob_events::{Cause, Failure};
use kernjob_job::Excerpt;
use regex::Regex;

use super::{Programs, log, request};
use kernjob_devices::Loaded;

/// A title, then indented lines.
static FINDING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^(\S.*)\n((?:\t.*\n)+)").expect("the pattern is valid"));
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"At line ([0-9]+) \(column ([0-9]+)\) of (.*):").expect("the pattern is valid")
});

impl Programs<'_> {
    /// The findings in `output`, each once however many work-items met it, and the other output.
    pub(crate) fn findings(
        &self,
        loaded: &[(usize, Loaded)],
        output: &str,
    ) -> (Vec<Failure>, String) {
        let mut failures: Vec<Failure> = Vec::new();
        let rest = FINDING.replace_all(output, |finding: &regex::Captures<'_>| {
            let (title, body) = (&finding[1], &finding[2]);
            let kernel =
                body.lines().find_map(|line| line.trim().strip_prefix("Kernel:")).map(str::trim);
            if kernel.is_none()
                && !title.starts_with("OCLGRIND FATAL")
                && !title.starts_with("Invalid ")
            {
                return finding[0].to_owned();
            }
            if title.contains("ninitialized") && self.asks_image_sizes() {
                return String::new();
            }
            let failure = self.failure_for(title, body, kernel, loaded);
            let places = |failure: &Failure| {
                failure
                    .places
                    .iter()
                    .map(|(place, _)| (place.path.clone(), place.range.start))
                    .collect::<std::collections::BTreeSet<_>>()
            };
            if failures.iter().all(|known| {
                known.message() != failure.message() || places(known) != places(&failure)
            }) {
                failures.push(failure);
            }
            String::new()
        });
        for later in failures.iter_mut().skip(1) {
            if let Cause::Simulated { details, .. } = &mut later.cause {
                details
                    .push("this may follow from the first finding: mend that one first".to_owned());
            }
        }
        let is_noise = |line: &&str| line.is_empty() || line.starts_with("Oclgrind: ");
        let rest = if failures.is_empty() {
            rest.into_owned()
        } else {
            rest.lines().filter(|line| !is_noise(line)).flat_map(|line| [line, "\n"]).collect()
        };
        (failures, rest)
    }

    /// Oclgrind takes the size of an image for an unset value.
    fn asks_image_sizes(&self) -> bool {
        (0..self.all.len())
            .flat_map(|program| request::source_files(self.all, program))
            .any(|(_, file)| file.code.contains("get_image_"))
    }

    fn failure_for(
        &self,
        title: &str,
        body: &str,
        kernel: Option<&str>,
        loaded: &[(usize, Loaded)],
    ) -> Failure {
        // The address differs for each work-item, and means nothing to the author.
        let title = title.split(" address 0x").next().unwrap_or(title).replace(" at ", " in ");
        let (mut details, mut places) = (Vec::new(), Vec::new());
        let has_kernel = |(_, loaded): &&(usize, Loaded)| {
            loaded.built.kernels.iter().any(|known| Some(known.symbol.as_str()) == kernel)
        };
        let program = loaded.iter().find(has_kernel).map(|(program, _)| *program);
        let mut who = String::new();
        for line in body.lines().map(str::trim) {
            if let Some((_, item)) = line.split_once("Global(") {
                who = format!(
                    "work-item ({})",
                    item.split(')').next().unwrap_or_default().replace(',', ", ")
                );
            } else if line.starts_with("Only ") || kernel.is_none() && !line.is_empty() {
                details.push(line.to_owned());
            } else if let Some(place) = PLACE
                .captures(line)
                .zip(program)
                .and_then(|(place, program)| self.place(program, &place))
            {
                places.push((place, std::mem::take(&mut who)));
            }
        }
        let help = advice(&title);
        let title = kernel.map_or(title.clone(), |kernel| format!("{title}, in `{kernel}`"));
        Failure { places, ..Cause::Simulated { title, details, help }.into() }
    }

    fn place(&self, program: usize, place: &regex::Captures<'_>) -> Option<Excerpt> {
        let (line, column, files) = (
            place[1].parse().ok()?,
            place[2].parse().ok()?,
            request::source_files(self.all, program),
        );
        // A header is named through a descriptor of the worker's.
        let inside = kernjob_os::linux::without_descriptor(Path::new(&place[3]));
        let header = inside.and_then(|name| {
            self.all[program]
                .include
                .iter()
                .map(|folder| folder.join(&name))
                .find(|path| path.is_file())
        });
        let header = header.and_then(|path| std::path::absolute(path).ok());
        log::place(
            header.as_deref().and_then(Path::to_str).unwrap_or(&place[3]),
            line,
            column,
            &files,
        )
    }
}

fn advice(title: &str) -> Option<&'static str> {
    let advice = [
        ("data race", "put a `barrier` between the two accesses, or make them atomic"),
        ("divergence", "every work-item of a group must reach the same barriers"),
        (
            "ninitialized",
            "a variable, local memory or a buffer without `init` is read before it is written",
        ),
        ("Invalid", "check the index against the size"),
    ];
    advice.into_iter().find(|(sign, _)| title.contains(sign)).map(|(_, advice)| advice)
}
