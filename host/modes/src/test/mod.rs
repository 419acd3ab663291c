//! `test`: runs a case and judges it. The other modes that give a verdict build on this.

mod stale;

use std::time::Instant;

use kernjob_engine::{Judge, Observation, Result, Sanitized, Session, Stop, Unwritten, Verdict};
use kernjob_events::{Cause, Failure, FailureKind, FindingClass, Stage};
use kernjob_runner::{Demands, Mode, Outcome, Prepared, SnapshotFiles};

/// How many times as long as the plain run a checked one may take, beyond the timeout.
pub(crate) const MOST_SLOWDOWN: u32 = 100;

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

impl Sanitize {
    /// The failure of a case that had to be checked, and was not.
    pub(crate) fn unmet(self, sanitized: &Sanitized) -> Option<Failure> {
        let why = sanitized.not_checked.clone().filter(|_| self == Self::Required);
        why.map(|why| Cause::NotChecked(why).into())
    }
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
    sanitize: Sanitize,
    Outcome { verdict, observation: judged, note, not_checked, .. }: &mut Outcome,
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
    let ran = case.making_inputs(|| {
        let mut session = Session::build(case)?;
        verdict.warnings.extend(session.warnings());
        session.lock(false, case.context.options.lock_timeout)?;
        let ran = run(&mut session, case, sanitize, verdict)?;
        // After the run, since a misspelt argument or kernel is the better explanation.
        verdict.warnings.extend(plan.names.case.check_unread(&|name| session.has_parameter(name))?);
        ran.as_ref()
            .map_or(Ok(()), |(observation, ..)| then(&mut session, observation, verdict))?;
        Ok::<_, Stop>(ran)
    })?;
    let Some((observation, unwritten, mut sanitized)) = ran else { return Ok(()) };
    case.progress.enter(Stage::Checking);
    let judge =
        Judge { plan, host: case.host, observation: &observation, snapshots: &SnapshotFiles(case) };
    judge.judge(&unwritten, verdict)?;
    if verdict.failures.iter().any(|failure| failure.finding() == Some(FindingClass::Unset)) {
        // Poison that a kernel has copied looks as if nothing wrote there.
        verdict.failures.retain(|failure| failure.kind() != FailureKind::Unwritten);
    }
    if verdict.failures.is_empty() {
        sanitized.hold_against(&judge)?;
    }
    verdict.failures.extend(sanitize.unmet(&sanitized));
    *not_checked = sanitized.not_checked;
    *judged = Some(observation);
    Ok(())
}

/// Runs the steps with checks, and then as written unless that could harm the device.
fn run<'s>(
    session: &mut Session<'s, '_>,
    case: &Prepared<'_>,
    sanitize: Sanitize,
    verdict: &mut Verdict,
) -> Result<Option<(Observation, Unwritten<'s>, Sanitized)>> {
    let (is_wanted, timeout) = (sanitize != Sanitize::Off && case.plan.sanitize, case.plan.timeout);
    let mut sanitized = if is_wanted { session.sanitize(timeout)? } else { Sanitized::default() };
    verdict.failures.append(&mut sanitized.failures);
    if sanitized.is_unsafe {
        return Ok(None);
    }
    let started = Instant::now();
    let (observation, unwritten) =
        session.observe(is_wanted && sanitized.not_checked.is_none(), verdict)?;
    if sanitized.has_timed_out && verdict.failures.is_empty() {
        // The kernels do end, so the checks get the time that they need.
        sanitized = session.sanitize(timeout + MOST_SLOWDOWN * started.elapsed())?;
        verdict.failures.append(&mut sanitized.failures);
    }
    Ok(Some((observation, unwritten, sanitized)))
}
