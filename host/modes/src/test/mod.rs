//! `test`: runs a case and judges it. The other modes that give a verdict build on this.

mod stale;

use kernjob_engine::{Judge, Observation, Result, Session, Stop, Verdict};
use kernjob_events::Stage;
use kernjob_runner::{Demands, Mode, Outcome, Prepared, SnapshotFiles};

/// Runs and judges each case, and proposes the snapshots that have changed.
pub struct Test;

impl Mode for Test {
    fn demands(&self) -> Demands {
        Demands { checks: true, verdict: true, ..Demands::default() }
    }

    fn run(&self, case: &Prepared<'_>, outcome: &mut Outcome) -> Result<()> {
        judge(case, outcome, |_, _, _| Ok(()))?;
        case.propose_snapshots(&mut outcome.verdict)
    }
}

/// Runs and judges `case`. `then` gets its session and first results, before those are judged.
pub(crate) fn judge(
    case: &Prepared<'_>,
    Outcome { verdict, observation: judged, note, .. }: &mut Outcome,
    then: impl FnOnce(&mut Session<'_, '_>, &Observation, &mut Verdict) -> Result<()>,
) -> Result<()> {
    let plan = &case.plan;
    if plan.steps.is_empty() && plan.checks.is_empty() {
        *note = Some("only built, as it has no steps and no checks".to_owned());
        verdict.warnings.extend(plan.names.case.check_unread(&|_| false)?);
        verdict.warnings.extend(Session::build(case)?.warnings());
        return Ok(());
    }
    case.progress.enter(Stage::Waiting);
    let _memory = case.context.reserve_memory(case.id, case)?;
    verdict.warnings.extend(stale::plugins(plan));
    let (observation, unwritten) = case.making_inputs(|| {
        let mut session = Session::build(case)?;
        verdict.warnings.extend(session.warnings());
        session.lock(false, case.context.options.lock_timeout)?;
        let (observation, unwritten) = session.observe(verdict)?;
        // After the run, since a misspelt argument or kernel is the better explanation.
        verdict.warnings.extend(plan.names.case.check_unread(&|name| session.has_parameter(name))?);
        then(&mut session, &observation, verdict)?;
        Ok::<_, Stop>((observation, unwritten))
    })?;
    case.progress.enter(Stage::Checking);
    let snapshots = &SnapshotFiles(case);
    Judge { plan, host: case.host, observation: &observation, snapshots }
        .judge(&unwritten, verdict)?;
    *judged = Some(observation);
    Ok(())
}
