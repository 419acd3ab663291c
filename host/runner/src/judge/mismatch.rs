//! Describes a failed comparison so that the bug can be found.

use kernjob_array::compare::{Differences, Tally, Tolerance};
use kernjob_array::{Array, Region};

use super::element_name;
use crate::{Failure, FailureKind};

/// Two arrays that differ. They hold the elements of `region` of the array `label`.
pub(crate) struct Mismatch<'a> {
    pub label: &'a str,
    pub region: &'a Region,
    pub actual: &'a Array,
    pub expected: &'a Array,
    pub tolerance: &'a Tolerance,
}

impl Mismatch<'_> {
    pub(crate) fn failure(&self, tally: Tally) -> Failure {
        let found = Differences::between(self.actual, self.expected, self.tolerance);
        let verb = if tally.misses == 1 { "differs" } else { "differ" };
        let mut message = format!(
            "{} of {} elements of `{}` {verb} from the expected",
            tally.misses,
            self.actual.len(),
            self.label
        );
        if self.tolerance.outliers > 0 {
            message += &format!(", and {} finite ones may", self.tolerance.outliers);
        }
        let mut failure = Failure::new(FailureKind::Mismatch, message);
        let titles = ["first"].into_iter().chain(std::iter::repeat(""));
        failure
            .details
            .extend(titles.zip(&found.first).map(|(title, &position)| self.line(title, position)));
        failure.details.extend(
            found
                .last
                .filter(|last| !found.first.contains(last))
                .map(|last| self.line("last", last)),
        );
        failure.details.extend(
            found.worst.filter(|_| tally.misses > 1).map(|(worst, _)| self.line("worst", worst)),
        );
        failure.indices = found.first.iter().map(|&position| self.region.index(position)).collect();
        if tally.non_finite > 0 {
            failure.details.push(
                "no tolerance would pass: NaN matches only NaN, and an infinity only itself"
                    .to_owned(),
            );
        } else if !self.tolerance.bits {
            failure.details.push(format!(
                "the smallest tolerance that would pass: {}",
                choices(&found.needed, self.actual.scalar().is_float())
            ));
        }
        failure
    }

    fn line(&self, title: &str, position: usize) -> String {
        let show = |array: &Array| {
            let (scalar, value) = (array.scalar(), array.get(position));
            let bytes = array.bytes()[position * scalar.size()..][..scalar.size()].iter().rev();
            let bits = if self.tolerance.bits && scalar.is_float() {
                format!(" (0x{})", bytes.map(|byte| format!("{byte:02x}")).collect::<String>())
            } else {
                String::new()
            };
            value.show_as(scalar) + &bits
        };
        let name = element_name(self.label, &self.region.index(position));
        format!("{title:5}  {name} = {}, expected {}", show(self.actual), show(self.expected))
    }
}

/// The tolerances that would each pass, as they are written in a job.
fn choices(needed: &Tolerance, is_float: bool) -> String {
    let abs = needed.abs.is_finite().then(|| format!("abs = {}", rounded_up(needed.abs)));
    let rel = needed.rel.is_finite().then(|| format!("rel = {}", rounded_up(needed.rel)));
    let ulp = (is_float || abs.is_none()).then(|| format!("ulp = {}", needed.ulp));
    [abs, rel, ulp].into_iter().flatten().collect::<Vec<_>>().join(", or ")
}

/// Three digits that read back as no less than `value`.
fn rounded_up(value: f64) -> String {
    let read_back = |value: f64| format!("{value:.2e}").parse().unwrap_or(value);
    let rounded = [1.0, 1.003, 1.006, 1.01]
        .map(|factor| read_back(value * factor))
        .into_iter()
        .find(|rounded| *rounded >= value);
    format!("{:?}", rounded.filter(|rounded| rounded.is_finite()).unwrap_or(value))
}
