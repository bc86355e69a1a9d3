//! One hold of a stream's lock. All that is queued during it shares one sequence number.

use super::timeline::{Point, Submitter, Timeline};
use super::usage::{self, Usage};
use crate::backend::Queue;
use crate::base::lock::FairGuard;
use crate::base::{Result, counters};

/// Checkpoints that are recorded only in case another stream needs them come at most this often, after a first few.
const SUBMISSIONS_PER_SPECULATIVE_CHECKPOINT: u64 = 16;
const FIRST_SPECULATIVE_CHECKPOINTS: u64 = 8;

/// A submission that has noted a use must be issued. One that is only dropped gives its sequence number back.
pub struct Submission {
    pub submitter: FairGuard<'static, Submitter>,
    point: Point,
    wants_checkpoint: bool,
}

impl Submission {
    /// Takes the stream's lock, with a sequentially consistent operation.
    #[inline(always)]
    pub fn begin(timeline: &'static Timeline) -> Self {
        let submitter = timeline.submitter.lock();
        Self { submitter, point: Point { timeline, sequence: timeline.issued() + 1 }, wants_checkpoint: false }
    }

    #[inline]
    pub fn sequence(&self) -> u64 {
        self.point.sequence
    }

    /// Puts a checkpoint between an earlier write and this submission's reads, so that a reader on another stream need
    /// not wait for this one. Call it before the notes, if the device has another stream.
    #[inline]
    pub fn checkpoint_before_reads<'a>(&mut self, uses: impl Iterator<Item = (&'a Usage, bool)>) {
        let Point { timeline, sequence } = self.point;
        let next = &mut self.submitter.next_speculative_checkpoint;
        if timeline.completed() + 1 == sequence {
            *next = 0;
        }
        let writes = uses.filter(|&(_, writes)| !writes).filter_map(|(usage, _)| usage.private_write(timeline));
        if sequence >= *next && writes.max().is_some_and(|write| !timeline.has_checkpoint(write)) {
            let allowance = FIRST_SPECULATIVE_CHECKPOINTS * SUBMISSIONS_PER_SPECULATIVE_CHECKPOINT;
            *next = sequence.saturating_sub(allowance).max(*next) + SUBMISSIONS_PER_SPECULATIVE_CHECKPOINT;
            timeline.checkpoint(sequence - 1);
        }
    }

    /// Notes the use of these storages, each with whether it is written, with a few stores. If one is not private to
    /// the timeline, it notes none and returns false. Either way a thread that waits for the notes may then go on.
    #[inline(always)]
    pub fn note_private<'a>(&self, uses: impl Iterator<Item = (&'a Usage, bool)> + Clone) -> bool {
        let Point { timeline, sequence } = self.point;
        let all_private = uses.clone().all(|(usage, _)| usage.is_private_to(timeline));
        if all_private {
            uses.for_each(|(usage, writes)| usage.note_private(sequence, writes));
        }
        timeline.announce_notes();
        all_private
    }

    /// Follows a `note_private` that returned false: notes the uses in their histories, and puts `queue` behind the
    /// other timelines' work that they conflict with. The submission must be issued even if this fails.
    #[inline(never)]
    pub fn note_shared<'a>(&mut self, uses: impl Iterator<Item = (&'a Usage, bool)>, queue: &dyn Queue) -> Result<()> {
        let dependencies = usage::note_shared(uses, self.point);
        self.wants_checkpoint |= dependencies.wants_checkpoint;
        let outcome = dependencies.waits.iter().try_for_each(|point| {
            if let Some(fence) = point.fence()? {
                queue.wait(&*fence)?;
                counters::STREAM_WAITS.increment();
            }
            Ok(())
        });
        if outcome.is_err() {
            // This submission now stands for the earlier ones in the histories, so it may not end before they do.
            for point in &dependencies.waits {
                let _ = point.wait_for_queue();
            }
        }
        outcome
    }

    /// Lets a poll see that this submission has run, even if the stream is never idle.
    pub fn checkpoint_when_issued(&mut self) {
        self.wants_checkpoint = true;
    }

    #[inline(always)]
    pub fn issue(self) {
        let Point { timeline, sequence } = self.point;
        timeline.issue(sequence);
        if self.wants_checkpoint {
            timeline.checkpoint(sequence);
        }
    }
}

impl Drop for Submission {
    #[inline(always)]
    fn drop(&mut self) {
        self.point.timeline.clear_notes();
    }
}
