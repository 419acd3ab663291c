//! Bounds what a report keeps of a run, however many cases it has.

use kernjob_events::Status;

use crate::model::{Case, Omitted, Place};

const MIB: usize = 1 << 20;

/// The room that is left. What does not fit is dropped and counted.
#[derive(Debug)]
pub(crate) struct ReportLimits {
    /// Apart from the next, so that talkative passes leave room for failures.
    failed_output: usize,
    other_output: usize,
    details: usize,
    pictures: usize,
    picture_bytes: usize,
    intervals: usize,
}

impl Default for ReportLimits {
    fn default() -> Self {
        Self {
            failed_output: 16 * MIB,
            other_output: 16 * MIB,
            details: 16 * MIB,
            pictures: 200,
            picture_bytes: 16 * MIB,
            intervals: 500_000,
        }
    }
}

fn take(room: &mut usize, amount: usize) -> bool {
    room.checked_sub(amount).map(|left| *room = left).is_some()
}

impl ReportLimits {
    /// Whether it is worth drawing another picture.
    pub fn has_room_for_picture(&self) -> bool {
        self.pictures > 0
    }

    /// Cuts `case` down to the room that is left.
    pub fn admit(&mut self, case: &mut Case, omitted: &mut Omitted) {
        let has_failed = case.status == Status::Failed;
        let room = if has_failed { &mut self.failed_output } else { &mut self.other_output };
        if !take(room, case.output.len()) {
            case.output = String::new();
            omitted.outputs += 1;
        }
        for failure in &mut case.failures {
            let sources: usize = failure.places.iter().map(Place::bytes).sum();
            let details: usize = failure.message.details.iter().map(|line| line.len() + 1).sum();
            if !take(&mut self.details, details + sources) {
                failure.message.details = Vec::new();
                failure.places.iter_mut().for_each(|place| place.source = None);
                omitted.details += 1;
            }
            if let Some(picture) = &failure.picture
                && !(take(&mut self.pictures, 1) && take(&mut self.picture_bytes, picture.bytes()))
            {
                failure.picture = None;
                omitted.pictures += 1;
            }
        }
        for place in case.warnings.iter_mut().flat_map(|warning| &mut warning.places) {
            if !take(&mut self.details, place.bytes()) {
                place.source = None;
            }
        }
        let kept = case.timeline.len().min(self.intervals);
        self.intervals -= kept;
        omitted.intervals += case.timeline.len() - kept;
        case.timeline.truncate(kept);
        case.timeline.shrink_to_fit();
    }
}
