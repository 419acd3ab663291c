//! `verify`: a plugin's verdict.

use kernjob_events::{Cause, Figure};
use kernjob_job::{Frame, PluginCall};

use super::{Judge, Verdict};
use crate::part::Part;
use crate::stop::Result;

impl Judge<'_> {
    pub(super) fn verify(
        &self,
        position: usize,
        part: &Part,
        call: &PluginCall,
        frame: &Frame<'_>,
        verdict: &mut Verdict,
    ) -> Result<()> {
        let (actual, label) = (part.selected()?, &part.label);
        let answer = call.verify(&actual, frame)?;
        let check = self.plan.checks[position].name.as_ref().unwrap_or(label);
        verdict.figures.extend(answer.figures.into_iter().map(|(name, value)| Figure {
            check: check.clone(),
            name,
            value,
        }));
        if answer.passed {
            return Ok(());
        }
        let positions = answer.indices.iter().map(|&index| index as usize);
        let offenders = positions.filter(|&position| position < actual.len());
        let cause = Cause::Rejected {
            label: label.clone(),
            verifier: call.name.clone(),
            reason: answer.message,
            shape: part.region.extent(),
            offenders: offenders.map(|position| (position, part.region.index(position))).collect(),
            count: answer.offenders,
            actual,
        };
        verdict.failures.push(cause.at(self.place(call.span), ""));
        Ok(())
    }
}
