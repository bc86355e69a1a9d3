//! The timelines of one device, and their reuse by later streams.

use super::timeline::Timeline;
use crate::backend::Queue;
use crate::base::Result;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;

/// Opening a timeline polls at most this many closed ones, so that its cost does not grow with their number.
const MAX_POLLS_PER_OPEN: usize = 4;
/// Closed timelines past this number give their queues back to the driver.
pub(super) const MAX_IDLE_QUEUES: usize = 32;

pub struct Timelines {
    device: &'static str,
    lists: Mutex<Lists>,
}

/// Each list has room for every timeline, so that closing one allocates nothing.
#[derive(Default)]
struct Lists {
    /// By index.
    all: Vec<&'static Timeline>,
    /// Closed timelines whose work may not have run, the one polled longest ago first.
    draining: VecDeque<&'static Timeline>,
    /// Closed timelines whose work has run, with their queues and without.
    with_queue: Vec<&'static Timeline>,
    without_queue: Vec<&'static Timeline>,
}

impl Timelines {
    pub fn new(device: &'static str) -> Self {
        Self { device, lists: Mutex::default() }
    }

    pub fn all(&self) -> Vec<&'static Timeline> {
        self.lists.lock().all.clone()
    }

    pub fn at(&self, index: usize) -> &'static Timeline {
        self.lists.lock().all[index]
    }

    pub fn is_empty(&self) -> bool {
        self.lists.lock().all.is_empty()
    }

    /// Whether no timeline has work queued, so that a driver call which waits for the device would not wait for spry's.
    pub fn are_idle(&self) -> bool {
        self.all().into_iter().all(Timeline::is_idle)
    }

    /// A timeline that has no stream and no pending work. `choose_queue` is given the queue that it has kept, if any.
    pub fn open(
        &self,
        choose_queue: impl FnOnce(Option<Arc<dyn Queue>>) -> Result<Arc<dyn Queue>>,
    ) -> Result<(&'static Timeline, Arc<dyn Queue>)> {
        self.recycle_drained(MAX_POLLS_PER_OPEN);
        let timeline = self.reuse_or_add()?;
        let queue = choose_queue(timeline.queue()).inspect_err(|_| self.recycle(timeline))?;
        timeline.set_queue(Some(queue.clone()));
        Ok((timeline, queue))
    }

    pub fn close(&self, timeline: &'static Timeline) {
        timeline.close();
        if timeline.completed() == timeline.issued() {
            self.recycle(timeline);
        } else {
            self.lists.lock().draining.push_back(timeline);
        }
    }

    /// Polls up to `max_polls` of the closed timelines that had work, and recycles those that have none left.
    pub fn recycle_drained(&self, max_polls: usize) {
        let polls = self.lists.lock().draining.len().min(max_polls);
        for _ in 0..polls {
            let Some(timeline) = self.lists.lock().draining.pop_front() else { return };
            if timeline.poll() == timeline.issued() {
                self.recycle(timeline);
            } else {
                self.lists.lock().draining.push_back(timeline);
            }
        }
    }

    fn recycle(&self, timeline: &'static Timeline) {
        if timeline.queue().is_some() {
            let mut lists = self.lists.lock();
            if lists.with_queue.len() < MAX_IDLE_QUEUES {
                return lists.with_queue.push(timeline);
            }
        }
        timeline.set_queue(None);
        self.lists.lock().without_queue.push(timeline);
    }

    fn reuse_or_add(&self) -> Result<&'static Timeline> {
        let mut lists = self.lists.lock();
        let Lists { all, draining, with_queue, without_queue } = &mut *lists;
        if let Some(timeline) = with_queue.pop().or_else(|| without_queue.pop()) {
            return Ok(timeline);
        }
        all.try_reserve(1)?;
        without_queue.try_reserve(all.len() + 1)?;
        draining.try_reserve(all.len() + 1 - draining.len())?;
        let timeline = Box::leak(Box::new(Timeline::new(self.device, all.len())));
        all.push(timeline);
        Ok(timeline)
    }
}
