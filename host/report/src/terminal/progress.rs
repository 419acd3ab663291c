//! A bar for runs that take long enough to wonder about.

use std::collections::BTreeMap;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use kernjob_events::{Event, Stage};

use super::names::label;

/// A run that is over by then never shows a bar.
const PATIENCE: Duration = Duration::from_millis(300);
/// The bar's steps for one case, so that a long loop moves it.
const STEPS: u64 = 1000;

pub(super) struct Progress {
    pub bar: ProgressBar,
    cases: usize,
    done: usize,
    /// What each running case is doing, and how many steps of the bar it has earned.
    running: BTreeMap<usize, (String, u64)>,
}

impl Progress {
    /// Nothing unless standard error is a terminal.
    pub(super) fn new() -> Option<Self> {
        if ProgressDrawTarget::stderr().is_hidden() {
            return None;
        }
        let style = ProgressStyle::with_template(
            "{spinner:.cyan} {elapsed:>3} {bar:24.cyan/blue} {prefix} {wide_msg:.dim}",
        );
        let bar = ProgressBar::hidden()
            .with_style(style.expect("the template is valid").progress_chars("━╸─"));
        let shown = bar.downgrade();
        std::thread::spawn(move || {
            std::thread::sleep(PATIENCE);
            if let Some(bar) = shown.upgrade().filter(|bar| !bar.is_finished()) {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                bar.enable_steady_tick(Duration::from_millis(100));
            }
        });
        Some(Self { bar, cases: 0, done: 0, running: BTreeMap::new() })
    }

    pub(super) fn record(&mut self, event: &Event) {
        match event {
            Event::Started { cases } => self.cases = *cases,
            Event::Progress(id, stage) => {
                let (doing, steps) = match *stage {
                    Stage::Waiting => ("waiting".to_owned(), 0),
                    Stage::Building => ("building".to_owned(), 0),
                    Stage::Running => ("running".to_owned(), 0),
                    Stage::Looping(round, rounds) => (
                        format!("round {round} of {rounds}"),
                        (round as f64 / rounds as f64 * STEPS as f64) as u64,
                    ),
                    Stage::Checking => ("checking".to_owned(), STEPS * 9 / 10),
                    Stage::Timing => ("timing".to_owned(), STEPS / 2),
                    Stage::Tuning(tried, of) => (
                        format!("{tried} of {of} candidates"),
                        (tried as f64 / of as f64 * STEPS as f64) as u64,
                    ),
                    Stage::Saving(0) => ("saving".to_owned(), STEPS),
                    Stage::Saving(bytes) => (format!("saving, {} MiB", bytes >> 20), STEPS),
                };
                self.running.insert(
                    id.index,
                    (format!("{}: {doing}", label(id.job.display(), &id.name)), steps),
                );
            }
            Event::Finished(case) => self.finish(case.id.index),
            Event::Abandoned(id) => self.finish(id.index),
            _ => return,
        }
        self.bar.set_length(self.cases as u64 * STEPS);
        self.bar.set_position(
            self.done as u64 * STEPS + self.running.values().map(|(_, steps)| steps).sum::<u64>(),
        );
        self.bar.set_prefix(format!("{}/{}", self.done, self.cases));
        self.bar.set_message(
            self.running.values().map(|(doing, _)| doing.as_str()).collect::<Vec<_>>().join(", "),
        );
    }

    fn finish(&mut self, index: usize) {
        self.running.remove(&index);
        self.done += 1;
    }
}
