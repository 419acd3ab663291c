//! One static page, with its styles, script and pictures inside it.

mod matrix;
mod timing;

use std::collections::BTreeMap;
use std::io::{self, Write};

use kernjob_events::Status;
use minijinja::{Environment, Error, Value, context};

use crate::model::{Case, Depth, Real, Report, counted};
use matrix::Matrix;

/// How many failed cases, and how many others, get a card. The matrix has them all.
const MOST_CARDS: usize = 500;

/// Those that end in `.html` escape every value.
const TEMPLATES: [(&str, &str); 7] = [
    ("page.html", include_str!("page.html")),
    ("matrix.html", include_str!("matrix.html")),
    ("card.html", include_str!("card.html")),
    ("picture.html", include_str!("picture.html")),
    ("timing.html", include_str!("timing.html")),
    ("page.css", include_str!("page.css")),
    ("page.js", include_str!("page.js")),
];

pub(crate) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    render(report, out).map_err(|error| {
        let cause =
            std::error::Error::source(&error).and_then(|cause| cause.downcast_ref::<io::Error>());
        io::Error::new(cause.map_or(io::ErrorKind::Other, io::Error::kind), format!("{error:#}"))
    })
}

fn render(report: &Report, out: &mut dyn Write) -> Result<(), Error> {
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.add_filter("time", time);
    environment.add_filter("grouped", grouped);
    environment.add_filter("counted", |count: usize, noun: &str| counted(count, noun));
    environment.add_filter("real", |value: Value| {
        f64::try_from(value.clone())
            .map_or_else(|_| value.to_string(), |value| Real(value).to_string())
    });
    TEMPLATES.iter().try_for_each(|(name, source)| environment.add_template(name, source))?;

    let (failed, more_failed) = cards(report, |case| case.status == Status::Failed);
    let (noted, more_noted) =
        cards(report, |case| case.status != Status::Failed && has_notes(case));
    environment.add_global("plots", timing::plots(failed.iter().chain(&noted).copied()));
    let counts: BTreeMap<_, _> = [Status::Failed, Status::Xfailed, Status::Skipped, Status::Passed]
        .map(|status| (status, report.count(status)))
        .into();
    let page = context! {
        headline => headline(report),
        is_success => report.exit_code == 0,
        exit_code => report.exit_code,
        shortfall => report.shortfall(),
        omitted => report.omitted.note(),
        shard => report.shard,
        started => date(report.started),
        seconds => report.seconds,
        not_run => report.not_run,
        not_checked => report.cases.iter().filter(|case| case.not_checked.is_some()).count(),
        total => report.cases.len(),
        counts => counts.into_iter().collect::<Vec<_>>(),
        errors => report.errors,
        warnings => report.warnings,
        matrix => Matrix::new(report, &failed.iter().chain(&noted).map(|case| case.index).collect()),
        failed, more_failed, noted, more_noted,
    };
    environment.get_template("page.html")?.render_captured_to(page, out).map(drop)
}

fn has_notes(case: &Case) -> bool {
    !(case.failures.is_empty()
        && case.output.is_empty()
        && case.figures.is_empty()
        && case.timings.is_empty()
        && case.not_checked.is_none()
        && case.tuning.is_none()
        && case.warnings.is_empty()
        && case.saved.is_empty())
}

/// The first `wanted` cases and all that have a picture, with the number of the rest.
fn cards(report: &Report, wanted: impl Fn(&Case) -> bool) -> (Vec<&Case>, usize) {
    let cases = || report.cases.iter().filter(|case| wanted(case));
    let has_picture = |case: &Case| case.failures.iter().any(|failure| failure.picture.is_some());
    let shown =
        cases().enumerate().filter(|(position, case)| *position < MOST_CARDS || has_picture(case));
    let shown: Vec<_> = shown.map(|(_, case)| case).collect();
    let rest = cases().count() - shown.len();
    (shown, rest)
}

fn headline(report: &Report) -> String {
    let of_all =
        |count, word| format!("{} of {} {word}", grouped(count), grouped(report.cases.len()));
    let unchecked =
        report.cases.iter().filter(|case| case.unchecked && case.status == Status::Passed).count();
    let passed = report.count(Status::Passed) - unchecked;
    match (report.count(Status::Failed), report.errors.len()) {
        _ if report.incomplete => "Interrupted".to_owned(),
        (failed @ 1.., _) => of_all(failed, "failed"),
        (_, errors @ 1..) => counted(errors, "error"),
        _ if report.exit_code != 0 && report.cases.is_empty() => "Nothing ran".to_owned(),
        _ if report.exit_code != 0 => of_all(report.count(Status::Skipped), "skipped"),
        _ => match report.goal {
            Depth::Check => of_all(passed, "valid"),
            Depth::Build => of_all(passed, "built"),
            Depth::Test if passed == 0 && unchecked > 0 => of_all(unchecked, "ran unchecked"),
            Depth::Test => of_all(passed, "passed"),
        },
    }
}

fn time(seconds: f64) -> String {
    match seconds {
        ..0.01 => format!("{:.1} ms", seconds * 1e3),
        ..1.0 => format!("{:.0} ms", seconds * 1e3),
        _ => format!("{seconds:.2} s"),
    }
}

/// `1,000,000`
fn grouped(count: usize) -> String {
    indicatif::HumanCount(count as u64).to_string()
}

fn date(unix_seconds: f64) -> String {
    // humantime writes no year past 9999.
    let time = std::time::UNIX_EPOCH + crate::model::duration(unix_seconds.min(2e11));
    humantime::format_rfc3339_seconds(time).to_string().replace('T', " ").replace('Z', " UTC")
}
