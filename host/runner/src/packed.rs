//! Jobs that come out of packs. Their events name the pack, since its folder does not outlast the run.

use std::path::Path;
use std::sync::Arc;

use kernjob_events::{Event, Failure, Proposal};
use kernjob_job::{Excerpt, Job, Problem};
use kernjob_record::Pack;

use crate::options::Options;

/// Reads the job at `path`, which may be a pack.
pub(crate) fn load(
    path: &Path,
    options: &Options,
) -> (Result<Job, Vec<Problem>>, Option<Arc<Pack>>) {
    if !Pack::is_archive(path) {
        return (Job::load(path, &options.settings), None);
    }
    match Pack::open(path, options.max_memory as u64) {
        Ok(pack) => (Job::load(&pack.job, &options.settings), Some(Arc::new(pack))),
        Err(problem) => (Err(vec![problem]), None),
    }
}

/// `event`, with each unpacked file called `PACK/ENTRY`.
pub(crate) fn renamed(packs: &[Arc<Pack>], mut event: Event) -> Event {
    for pack in packs {
        match &mut event {
            Event::Invalid(found) | Event::Unavailable(found) | Event::Warning(found) => {
                problem(pack, found)
            }
            Event::Finished(case) => {
                case.warnings.iter_mut().for_each(|warning| problem(pack, warning));
                case.failures.iter_mut().for_each(|found| failure(pack, found));
            }
            _ => {}
        }
    }
    event
}

fn text(pack: &Pack, text: &mut String) {
    *text = pack.rename_in(text);
}

fn excerpt(pack: &Pack, excerpt: &mut Excerpt) {
    excerpt.path = pack.rename_in(&excerpt.path.to_string_lossy()).into();
}

fn problem(pack: &Pack, problem: &mut Problem) {
    problem.help.iter_mut().chain([&mut problem.message]).for_each(|line| text(pack, line));
    problem.excerpt.iter_mut().for_each(|place| excerpt(pack, place));
}

fn failure(pack: &Pack, failure: &mut Failure) {
    failure.cause.quotes_mut().into_iter().for_each(|quote| text(pack, quote));
    for (place, label) in &mut failure.places {
        excerpt(pack, place);
        text(pack, label);
    }
    // A pending snapshot goes with the folder.
    if failure.files.extract_if(.., |file| file.starts_with(pack.folder())).count() > 0 {
        failure.proposal = Some(Proposal::InPack(pack.path.clone()));
    }
}
