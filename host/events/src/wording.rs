//! Failures in words: what is wrong, the evidence, and what to try.

use kernjob_array::compare::Differences;
use kernjob_array::{Array, unravel};
use kernjob_protocol::WorkerError;

use crate::{Against, Candidate, Cause, Evidence, Failure, Parting, Proposal};

/// How many of a verifier's offending elements are shown with their values.
const SHOWN: usize = 5;

impl Failure {
    /// One line that says what is wrong.
    pub fn message(&self) -> String {
        let mut message = self.cause.message();
        if let Some(check) = &self.check {
            let name = check.name.iter().map(|name| format!("check `{name}`"));
            let context: Vec<_> =
                name.chain(check.after.iter().map(|step| format!("after `{step}`"))).collect();
            message.extend((!context.is_empty()).then(|| format!(" ({})", context.join(", "))));
        }
        match self.repeat {
            Some((run, runs)) => format!("run {run} of {runs} differs from the first: {message}"),
            None => message,
        }
    }

    /// Further lines of evidence, and the indices of the first offending elements.
    pub fn details(&self) -> (Vec<String>, Vec<Vec<usize>>) {
        let (mut lines, indices) = match &self.cause {
            Cause::Differs(against, evidence) => evidence.details(against),
            Cause::Rejected { label, actual, offenders, count, .. } => {
                let line = |(position, index): &(usize, Vec<usize>)| {
                    format!("{label}{index:?} = {}", actual.get(*position).show_as(actual.scalar()))
                };
                let mut lines: Vec<_> = offenders.iter().take(SHOWN).map(line).collect();
                if let more @ 1.. = count.saturating_sub(lines.len() as u64) {
                    lines.push(format!("and {more} more"));
                }
                (lines, offenders.iter().map(|(_, index)| index.clone()).collect())
            }
            Cause::Unwritten { ends: [index, _], .. } | Cause::ReadUnwritten { index, .. } => {
                (vec![], vec![index.clone()])
            }
            Cause::Build { log: lines, .. } | Cause::BuildLost { output: lines, .. } => {
                (lines.clone(), vec![])
            }
            Cause::Finding(finding) => (finding.details(), vec![]),
            Cause::NotAsRecorded { worst, .. } => (Vec::from_iter(worst.clone()), vec![]),
            Cause::NoCandidate { first, .. } => {
                (first.iter().map(Candidate::line).collect(), vec![])
            }
            _ => (vec![], vec![]),
        };
        if let Cause::Differs(against, _) | Cause::OtherPart { against, .. } = &self.cause
            && let Against::Device { parting: Some(Parting { number, step, round, label }), .. } =
                against
        {
            let round = if round.is_empty() { String::new() } else { format!(", with {round}") };
            lines.push(format!(
                "they first differ after step {number} of the run, {step}{round}, in `{label}`"
            ));
        }
        let unwritten = self.unwritten_files.iter();
        lines.extend(
            unwritten.map(|(path, why)| format!("could not write {}: {why}", path.display())),
        );
        (lines, indices)
    }

    /// What to try.
    pub fn help(&self) -> Option<String> {
        if self.repeat.is_some() {
            return Some("look for a race, or a read of unset memory. If the order of a sum may vary, give the check a `tolerance`".to_owned());
        }
        let Some(proposal) = &self.proposal else { return self.cause.help() };
        Some(match proposal {
            Proposal::Pending => "if the result is right, take it with `kernjob review` or `kernjob accept`".to_owned(),
            Proposal::Untrusted => "no new snapshot is proposed, because the case also fails in another way, or has `[[xfail]]`".to_owned(),
            Proposal::OtherValues => "no new snapshot is proposed, because `--set` has changed the case. Put the snapshot's check in a case of its own, and leave that case out with `--filter`".to_owned(),
            Proposal::InPack(pack) => format!("to change its snapshots, unzip {} and test the job in it", pack.display()),
        })
    }
}

fn either(kernels: &[String]) -> String {
    if kernels.is_empty() {
        "the steps".to_owned()
    } else {
        format!("`{}`", kernels.join("` or `"))
    }
}

impl Cause {
    fn message(&self) -> String {
        match self {
            Self::Build { program, first_error, .. } => {
                let error = first_error.iter().map(|error| format!(": {error}"));
                format!("the program `{program}` did not build{}", String::from_iter(error))
            }
            Self::BuildLost { program, error: WorkerError::TimedOut, .. } => {
                format!("building `{program}` took more than 10 minutes")
            }
            Self::BuildLost { program, error, .. } => {
                format!("the driver crashed while building `{program}`: {error}")
            }
            Self::WorkerLost(error) => format!("the driver failed: {error}"),
            Self::BufferRefused { buffer: Some(buffer), fault } => {
                format!("the driver refused to make `{buffer}`: {fault}")
            }
            Self::BufferRefused { buffer: None, fault } => {
                format!("the driver refused to make a sub-buffer or a sampler: {fault}")
            }
            Self::LaunchRefused { kernel, fault, .. } => {
                format!("the driver refused to launch `{kernel}`: {fault}")
            }
            Self::Crash { kernels, error } => {
                format!("the driver crashed in {}: {error}", either(kernels))
            }
            Self::Timeout { kernels, limit } => {
                let limit = humantime::format_duration(*limit);
                format!("{} did not finish within the timeout of {limit}", either(kernels))
            }
            Self::OutOfRounds => "the loop ran out of rounds before its `until` held".to_owned(),
            Self::SlowFormula => "a formula ran past its time limit".to_owned(),
            Self::GapWritten { buffer, count, first, after } => {
                let place = after.as_ref().map_or("before its offset".to_owned(), |index| {
                    format!("after {buffer}{index:?}")
                });
                let elements = if *count == 1 { "element" } else { "elements" };
                format!(
                    "a kernel wrote {count} {elements} in the gaps of `{buffer}`: the first is at {first} in its memory, {place}"
                )
            }
            Self::StrayWrite { buffer, count, first, last, .. } => {
                let side = if *first < 0 { "before the start" } else { "past the end" };
                match count {
                    1 => {
                        format!("a kernel wrote 1 element {side} of `{buffer}`: {buffer}[{first}]")
                    }
                    _ => format!(
                        "a kernel wrote {count} elements {side} of `{buffer}`: {buffer}[{first}] to {buffer}[{last}]"
                    ),
                }
            }
            Self::Unwritten { label, count, total, ends: [first, last], are_adjacent, .. } => {
                let which = match (count, are_adjacent) {
                    (1, _) => format!("{label}{first:?}"),
                    (_, true) => format!("{label}{first:?} to {label}{last:?}"),
                    _ => format!("the first is {label}{first:?} and the last {label}{last:?}"),
                };
                format!("nothing wrote {count} of {total} elements of `{label}`: {which}")
            }
            Self::ReadUnwritten { label, index } => {
                format!("nothing wrote {label}{index:?}, which the reference reads")
            }
            Self::FromUnwritten { label, count } => {
                format!(
                    "`{label}` depends on memory that nothing wrote, in {count} of its elements"
                )
            }
            Self::Differs(against, evidence) => {
                against.frame(&evidence.label, evidence.message(against))
            }
            Self::OtherPart { against, label, now, before } => against
                .frame(label, format!("the checked part of `{label}` is {now}, not {before}")),
            Self::Rejected { label, verifier, reason, .. } => {
                format!("`{label}` fails `{verifier}`: {reason}")
            }
            Self::NoSnapshot { label } => format!("`{label}` has no accepted snapshot yet"),
            Self::SnapshotLayout { label, now, accepted } => {
                format!("`{label}` is {now}, but its snapshot is {accepted}")
            }
            Self::PassesLater => "it passes its checks, which the first fails".to_owned(),
            Self::Slower { step, ratio, .. } => {
                let [median, low, high] =
                    [ratio.median, ratio.low, ratio.high].map(|ratio| 100.0 * (ratio - 1.0));
                format!("`{step}` is slower: {median:+.1}% ({low:+.1}% to {high:+.1}%)")
            }
            Self::NoCandidate { tried: 0, .. } => {
                "`where` allows no candidate of `[tune]` on this device".to_owned()
            }
            Self::NoCandidate { tried, .. } => {
                format!("none of {tried} candidates passed its checks")
            }
            Self::UnexpectedPass { kind, reason } => {
                let kind = kind.word();
                format!(
                    "the case passed, but `[[xfail]]` expects a failure of kind `{kind}`: {reason}"
                )
            }
            Self::Finding(finding) => finding.message(),
            Self::NotChecked(why) => format!("accesses not checked: {why}"),
            Self::Plugin(text)
            | Self::BadSnapshot(text)
            | Self::BadSlice { message: text, .. }
            | Self::NotAsRecorded { difference: text, .. } => text.clone(),
        }
    }

    fn help(&self) -> Option<String> {
        let help = match self {
            Self::LaunchRefused { is_uneven: true, .. } => {
                "write `round_up(n, local)`, and have the kernel check `if (i < n)`"
            }
            Self::Crash { .. } => {
                "the usual cause is a read or a write far outside a buffer: check the kernel's indices and pointers"
            }
            Self::Timeout { .. } => {
                "look for a loop that never ends, or a barrier that not every work-item reaches; or raise `timeout`"
            }
            Self::OutOfRounds => "if the kernel is right, give `for` more rounds",
            Self::SlowFormula => "each formula may take as long as the job's `timeout`",
            Self::GapWritten { .. } => {
                "check the index against the size and not the stride, and add the offset"
            }
            Self::StrayWrite { first: ..0, .. } => "an index is negative: check the lower bounds",
            Self::StrayWrite { buffer, len, .. } => &format!(
                "check the index against the size, as in `if (i < n)`: the length of `{buffer}` is {len}"
            ),
            Self::Unwritten { is_checked: false, .. } => {
                "`global` may be too small, or the kernel returns early; if that is meant, give the buffer an `init`"
            }
            Self::Unwritten { .. } | Self::ReadUnwritten { .. } => {
                "`global` may be too small, or the kernel returns early; if that is meant, give the buffer an `init`, or check a `slice`"
            }
            Self::FromUnwritten { .. } => {
                "a kernel reads a buffer before it writes it, as `z[i] += x` does: give that buffer an `init`. The sanitizer gives the line"
            }
            Self::Differs(Against::Device { .. }, _) => {
                "if this much is rounding, give the check a `tolerance`"
            }
            Self::BadSlice { help, .. } => help.as_ref()?,
            Self::Finding(finding) => finding.help(),
            Self::NotChecked(_) => {
                "`--sanitize` requires the check. To run this case without it, give the case `sanitize = false`"
            }
            Self::Slower { baseline: Some(name), .. } => {
                &format!("if that is intended, take the new times with `--save-baseline {name}`")
            }
            Self::Slower { threshold, .. } => {
                &format!("the threshold is {}%, which `--threshold` sets", 100.0 * threshold)
            }
            Self::NoCandidate { tried: 1.., .. } => "run one with `kernjob test --set` to see more",
            Self::UnexpectedPass { .. } => "remove the `[[xfail]]`, or narrow its `where`",
            _ => return None,
        };
        Some(help.to_owned())
    }
}

impl Against {
    /// `message`, after the names of the two devices if it is about two.
    fn frame(&self, label: &str, message: String) -> String {
        match self {
            Self::Device { names: [here, there], .. } => {
                format!("`{label}` differs between {here} and {there}: {message}")
            }
            _ => message,
        }
    }
}

impl Evidence {
    fn message(&self, against: &Against) -> String {
        let (label, misses, total) = (&self.label, self.tally.misses, self.actual.len());
        let other = match against {
            Against::Reference => " from the expected",
            Against::Snapshot => " from the accepted",
            Against::FirstRun => " from before",
            Against::Device { .. } => "",
            Against::Initial => {
                return format!(
                    "`{label}` is read-only, but a kernel changed {misses} of its elements"
                );
            }
        };
        let verb = if misses == 1 { "differs" } else { "differ" };
        let allowed = match self.tolerance.fixed.outliers {
            0 => String::new(),
            outliers => format!(", and `outliers` allows {outliers}"),
        };
        format!("{misses} of {total} elements of `{label}` {verb}{other}{allowed}")
    }

    fn details(&self, against: &Against) -> (Vec<String>, Vec<Vec<usize>>) {
        let Self { label, actual, expected, tolerance, .. } = self;
        let found = Differences::between(actual, expected, tolerance);
        let other = match against {
            Against::Reference => "expected",
            Against::Snapshot => "accepted",
            Against::Initial | Against::FirstRun => "before",
            Against::Device { .. } => "there",
        };
        let line = |(title, position)| {
            let [actual, expected] = [actual, expected].map(|array| self.value(array, position));
            let own =
                tolerance.vary().then(|| format!(" (tolerance {})", tolerance.show_at(position)));
            let (index, own) = (self.index(position), own.unwrap_or_default());
            format!("{title:5}  {label}{index:?} = {actual}, {other} {expected}{own}")
        };
        let mut lines: Vec<_> = found.examples().map(line).collect();
        if self.tally.non_finite > 0 {
            lines.push(
                "no tolerance would pass: NaN matches only NaN, and an infinity only itself"
                    .to_owned(),
            );
        } else if !tolerance.fixed.bits {
            let outliers = if tolerance.fixed.outliers > 0 { " with no outliers" } else { "" };
            let choices = found.choices(actual.scalar().is_float());
            lines.push(format!("the smallest tolerance that would pass{outliers}: {choices}"));
        }
        (lines, found.first.iter().map(|&position| self.index(position)).collect())
    }

    /// The index in the buffer of the checked element at `position`.
    fn index(&self, position: usize) -> Vec<usize> {
        unravel(position, &self.shape)
            .iter()
            .zip(&self.origin)
            .map(|(at, start)| start + at)
            .collect()
    }

    fn value(&self, array: &Array, position: usize) -> String {
        let (scalar, value) = (array.scalar(), array.get(position).show_as(array.scalar()));
        if !(self.tolerance.fixed.bits && scalar.is_float()) {
            return value;
        }
        let bytes = array.bytes()[position * scalar.size()..][..scalar.size()].iter().rev();
        format!("{value} (0x{})", bytes.map(|byte| format!("{byte:02x}")).collect::<String>())
    }
}

impl Candidate {
    fn line(&self) -> String {
        let values = serde_json::Value::from(self.values.clone());
        format!("{values}: {}", self.message.as_deref().unwrap_or_default())
    }
}
