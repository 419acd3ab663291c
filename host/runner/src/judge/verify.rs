//! `verify`: a plugin's verdict.

use kernjob_job::{Frame, PluginCall};

use super::{Findings, Judge, Subject, element_name};
use crate::stop::Result;
use crate::{Failure, FailureKind, Figure};

/// How many offending elements are shown with their values.
const SHOWN: usize = 5;

impl Judge<'_> {
    pub(super) fn verify(
        &self,
        position: usize,
        subject: &Subject,
        call: &PluginCall,
        frame: &Frame<'_>,
        findings: &mut Findings,
    ) -> Result<()> {
        let (actual, label) = (subject.selected()?, &subject.label);
        let verdict = call.verify(&actual, frame)?;
        let check = self.plan.checks[position].name.as_ref().unwrap_or(label);
        findings.figures.extend(verdict.figures.into_iter().map(|(name, value)| Figure {
            check: check.clone(),
            name,
            value,
        }));
        if verdict.passed {
            return Ok(());
        }
        let mut failure = Failure::new(
            FailureKind::Mismatch,
            format!("`{label}` fails `{}`: {}", call.name, verdict.message),
        );
        let offenders: Vec<_> = verdict
            .indices
            .iter()
            .map(|&index| index as usize)
            .filter(|&index| index < actual.len())
            .collect();
        failure.indices =
            offenders.iter().map(|&position| subject.region.index(position)).collect();
        let line = |(&position, index): (&usize, &Vec<usize>)| {
            format!(
                "{} = {}",
                element_name(label, index),
                actual.get(position).show_as(actual.scalar())
            )
        };
        failure.details = offenders.iter().zip(&failure.indices).take(SHOWN).map(line).collect();
        if let more @ 1.. = verdict.offenders.saturating_sub(failure.details.len() as u64) {
            failure.details.push(format!("and {more} more"));
        }
        self.leave(position, subject, &[("actual", &actual)], &mut failure);
        findings.failures.push(failure.at(self.place(call.span), ""));
        Ok(())
    }
}
