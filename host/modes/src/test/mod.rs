//! `test`: runs a case and judges it. The other modes that give a verdict build on this.

mod stale;

use kernjob_engine::{Judge, Observation, Result, Session, Stop, Verdict};
use kernjob_events::{FailureKind, Stage};
use kernjob_runner::{Demands, Mode, Outcome, Prepared, SnapshotFiles};

/// Whether the sanitizer checks the kernels' accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sanitize {
    /// It does not.
    Off,
    /// It does where it can, and says where it cannot.
    On,
    /// A case that it cannot check fails.
    Required,
}

/// Runs and judges each case, and proposes the snapshots that have changed.
pub struct Test(pub Sanitize);

impl Mode for Test {
    fn demands(&self) -> Demands {
        Demands { checks: true, verdict: true, ..Demands::default() }
    }

    fn looks_for(&self, kind: FailureKind) -> bool {
        match kind {
            FailureKind::Sanitizer => self.0 != Sanitize::Off,
            FailureKind::Nondeterministic | FailureKind::Slower => false,
            _ => true,
        }
    }

    fn run(&self, case: &Prepared<'_>, outcome: &mut Outcome) -> Result<()> {
        judge(case, self.0, outcome, |_, _, _| Ok(()))?;
        case.propose_snapshots(&mut outcome.verdict)
    }
}

/// Runs and judges `case`. `then` gets its session and first results, before those are judged.
pub(crate) fn judge(
    case: &Prepared<'_>,
    _sanitize: Sanitize,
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
