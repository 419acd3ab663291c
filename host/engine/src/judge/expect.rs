//! `expect`: a comparison with a reference.

use std::time::Instant;

use kernjob_array::Array;
use kernjob_array::compare::{Tally, Tolerance};
use kernjob_events::{Against, Cause};
use kernjob_expr::{Evaluator, Scope, Span};
use kernjob_job::{Frame, Recipe};
use rayon::prelude::*;

use super::{Judge, Verdict};
use crate::part::Part;
use crate::stop::Result;

impl Judge<'_> {
    pub(super) fn expect(
        &self,
        position: usize,
        part: &Part,
        reference: &Recipe,
        span: Span,
        frame: &Frame<'_>,
        verdict: &mut Verdict,
    ) -> Result<()> {
        let leeway = &self.plan.checks[position].tolerance;
        let (actual, label) = (part.selected()?, &part.label);
        let shared = self.host.shared.map_or(Ok(None), |shared| {
            shared.reference(position, label, || reference.make(frame))
        })?;
        let formula = reference.formula().filter(|_| shared.is_none() && !leeway.varies());
        let (tolerances, tally, made) = match formula {
            Some(formula) => {
                let formula = formula.bind(frame, Instant::now() + frame.time_limit())?;
                (leeway.fixed.into(), in_pieces(&formula, &actual, &leeway.fixed)?, None)
            }
            None => {
                let expected = shared.map_or_else(|| reference.make(frame), Ok)?;
                let tolerances = leeway.over(&part.region, Some(&*expected), &self.plan.names)?;
                let tally = tolerances.tally(&actual, &expected);
                (tolerances, tally, Some(expected))
            }
        };
        let tolerance = &leeway.fixed;
        if tally.is_vacuous(tolerance) {
            verdict.warnings.push(self.too_wide(label, span));
        }
        if !tally.passes(tolerance) {
            let expected = made.map_or_else(|| reference.make(frame), Ok)?;
            let evidence = part.evidence([&actual, &expected], tolerances, tally);
            verdict
                .failures
                .push(Cause::Differs(Against::Reference, evidence).at(self.place(span), ""));
        }
        Ok(())
    }
}

/// Compares with a formula while each piece of it is in the cache. The whole is never stored.
fn in_pieces(formula: &Evaluator<'_>, actual: &Array, tolerance: &Tolerance) -> Result<Tally> {
    let (scalar, piece_len) = (actual.scalar(), formula.piece_len());
    let compare = |scratch: &mut Vec<u64>, (index, actual): (usize, &[u8])| {
        let expected = &mut bytemuck::cast_slice_mut(scratch)[..actual.len()];
        formula.fill(index * piece_len, expected)?;
        Ok(Tally::of(scalar, actual, expected, tolerance))
    };
    let pieces = actual.bytes().par_chunks(piece_len * scalar.size()).enumerate();
    let tally: kernjob_expr::Result<_> =
        pieces.map_init(|| vec![0; piece_len.min(actual.len())], compare).reduce(
            || Ok(Tally::default()),
            // The earliest error wins, so that the message is the same on any number of cores.
            |earlier, later| Ok(earlier?.merge(later?)),
        );
    Ok(tally?)
}
