//! JUnit XML: a suite for each job, and a test for each case on each device.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::time::Duration;

use kernjob_events::Status;
use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestSuite};

use crate::model::{Case, ErrorKind, Report, duration};
use crate::text;

const NAME: &str = "kernjob";

pub(crate) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut jobs = BTreeMap::<_, Vec<_>>::new();
    report.cases.iter().for_each(|case| jobs.entry(&case.job).or_default().push(case));
    let names_devices = report.has_several_devices();
    let mut xml = quick_junit::Report::new(NAME);
    xml.set_time(duration(report.seconds));
    xml.add_test_suites(jobs.into_iter().map(|(job, cases)| suite(job, &cases, names_devices)));
    xml.add_test_suites(run_itself(report));
    xml.serialize(out).map_err(io::Error::other)
}

/// XML cannot hold these even as references. One ESC would make quick-junit drop the text after it.
fn legal(text: &str) -> String {
    let is_illegal =
        |c: char| c.is_control() && !"\t\n\r".contains(c) || "\u{fffe}\u{ffff}".contains(c);
    text.replace(is_illegal, "\u{fffd}").replace('\t', "    ")
}

fn suite(job: &str, cases: &[&Case], names_devices: bool) -> TestSuite {
    let mut suite = TestSuite::new(legal(job));
    suite.set_time(
        cases
            .iter()
            .map(|case| duration(case.seconds))
            .fold(Duration::ZERO, Duration::saturating_add),
    );
    // Readers take tests of one name for retries, and may let a pass hide a failure.
    let mut uses = HashMap::<_, usize>::new();
    for case in cases {
        let name = match &case.device {
            Some(device) if names_devices => format!("{} on {device}", case.name),
            _ => case.name.clone(),
        };
        let count = uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        suite.add_test_case(test(
            &if *count == 1 { name } else { format!("{name} ({count})") },
            case,
        ));
    }
    suite
}

fn test(name: &str, case: &Case) -> TestCase {
    let reason = case.reason.as_deref().unwrap_or_default();
    let (mut status, message) = match case.status {
        Status::Passed => (TestCaseStatus::success(), String::new()),
        Status::Skipped => (TestCaseStatus::skipped(), reason.to_owned()),
        Status::Xfailed => (TestCaseStatus::skipped(), format!("expected to fail: {reason}")),
        Status::Failed => (
            TestCaseStatus::non_success(NonSuccessKind::Failure),
            case.failures.first().map_or("", |failure| failure.headline()).to_owned(),
        ),
    };
    status.set_message(legal(&message));
    if let Some(first) = case.failures.first() {
        status.set_type(first.kind.word());
        status.set_description(legal(&text::failures(case, &case.failures)));
    }
    let mut test = TestCase::new(legal(name), status);
    test.set_classname(legal(&case.job)).set_time(duration(case.seconds));
    test.add_properties(case.device.iter().map(|device| Property::new("device", legal(device))));
    test.add_properties(case.tags.iter().map(|tag| Property::new("tag", legal(tag))));
    test.add_properties(
        case.not_checked.iter().map(|why| Property::new("not_checked", legal(why))),
    );
    test.add_properties(case.figures.iter().map(|figure| {
        Property::new(
            legal(&format!("{}: {}", figure.check, figure.name)),
            figure.value.to_string(),
        )
    }));
    if !case.output.is_empty() {
        test.set_system_out(legal(&case.output));
    }
    let notes: Vec<_> =
        case.warnings.iter().map(text::problem).chain(case.not_checked_note()).collect();
    if !notes.is_empty() {
        test.set_system_err(legal(&notes.join("\n")));
    }
    test
}

/// What belongs to no case, so that a run which is no success never reads as one.
fn run_itself(report: &Report) -> Option<TestSuite> {
    let error = |name: &str, kind: &str, text: &str| {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status
            .set_type(kind)
            .set_message(legal(text.lines().next().unwrap_or_default()))
            .set_description(legal(text));
        let mut test = TestCase::new(name, status);
        test.set_classname(NAME);
        test
    };
    let mut suite = TestSuite::new(NAME);
    for (number, found) in (1..).zip(&report.errors) {
        let kind = match found.kind {
            ErrorKind::Invalid => "invalid",
            ErrorKind::Unavailable => "unavailable",
        };
        suite.add_test_case(error(
            &format!("error {number}"),
            kind,
            &text::problem(&found.problem),
        ));
    }
    let kind = if report.incomplete { "incomplete" } else { "run" };
    suite.add_test_cases(report.shortfall().map(|why| error(kind, kind, &why)));
    let notes: Vec<_> =
        report.warnings.iter().map(text::problem).chain(report.omitted.note()).collect();
    if !notes.is_empty() {
        suite.set_system_err(legal(&notes.join("\n")));
    }
    (suite.tests > 0 || !notes.is_empty()).then_some(suite)
}
