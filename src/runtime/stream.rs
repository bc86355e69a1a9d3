//! A stream: a timeline that is open for as long as this lives.

use super::device::Device;
use super::memory::{Pool, Taken, release};
use super::order::{Point, Submission, Timeline, Usage};
use crate::backend::Queue;
use crate::base::Result;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub struct Stream {
    pub core: StreamCore,
    queue: Arc<dyn Queue>,
    /// False for a stream that only serves another as its companion.
    is_counted: bool,
    /// Scratch memory of work that the application captured, kept until the stream is freed.
    pub(super) captured_scratch: Mutex<Vec<(&'static Pool, Taken)>>,
    companions: Mutex<Vec<Arc<Stream>>>,
}

/// The parts of a stream that stay valid after it is freed.
#[derive(Clone, Copy)]
pub struct StreamCore {
    pub device: &'static Device,
    pub(super) timeline: &'static Timeline,
}

impl StreamCore {
    /// No other live stream has this number, and it is never 0.
    #[inline]
    pub fn timeline_id(self) -> u64 {
        self.timeline.id()
    }

    /// Whether work can use a caller's memory where it is: the device addresses it, and is done with it on return.
    #[inline]
    pub fn takes_caller_memory(self) -> bool {
        self.device.is_cpu_addressable && self.timeline.is_synchronous()
    }

    /// As `Submission::note_private`, after a speculative checkpoint if another stream could gain from one.
    #[inline(always)]
    pub(super) fn note_private<'a>(
        self,
        submission: &mut Submission,
        uses: impl Iterator<Item = (&'a Usage, bool)> + Clone,
    ) -> bool {
        if !self.timeline.is_synchronous() && self.device.live_streams.load(Relaxed) > 1 {
            submission.checkpoint_before_reads(uses.clone());
        }
        submission.note_private(uses)
    }
}

impl Stream {
    pub fn create(device: &'static Device) -> Result<Self> {
        Self::open(device, None, true)
    }

    pub fn import(device: &'static Device, native: usize) -> Result<Self> {
        Self::open(device, Some(device.backend.import_queue(native)?), true)
    }

    fn open(device: &'static Device, imported: Option<Arc<dyn Queue>>, is_counted: bool) -> Result<Self> {
        let (timeline, queue) = device.timelines.open(|kept| match imported.or(kept) {
            // A queue that is handed on must still work.
            Some(queue) => queue.is_idle().map(|_| queue),
            None => device.backend.create_queue(),
        })?;
        // A fault that the last stream never waited for is not this one's.
        let _ = timeline.faults.take();
        device.live_streams.fetch_add(is_counted.into(), Relaxed);
        let core = StreamCore { device, timeline };
        Ok(Self { core, queue, is_counted, captured_scratch: Mutex::default(), companions: Mutex::default() })
    }

    /// The stream on another device that does that device's share of this stream's copies. It is made at first use.
    pub fn companion(&self, device: &'static Device) -> Result<Arc<Self>> {
        let mut companions = self.companions.lock();
        if let Some(companion) = companions.iter().find(|companion| companion.device().is(device)) {
            return Ok(companion.clone());
        }
        let companion = Arc::new(Self::open(device, None, false)?);
        companions.push(companion.clone());
        Ok(companion)
    }

    #[inline]
    pub fn device(&self) -> &'static Device {
        self.core.device
    }

    #[inline]
    pub(super) fn timeline(&self) -> &'static Timeline {
        self.core.timeline
    }

    #[inline]
    pub(super) fn queue(&self) -> &dyn Queue {
        &*self.queue
    }

    /// Whether work has run by the time that its submission returns.
    #[inline]
    pub fn is_synchronous(&self) -> bool {
        self.timeline().is_synchronous()
    }

    /// Whether the application is capturing the stream into a graph of its own.
    pub fn is_captured(&self) -> bool {
        self.queue.is_captured()
    }

    /// As `Queue::notify`, behind any submission in progress.
    pub fn notify(&self, reached: Box<dyn FnOnce() + Send>) -> Result<()> {
        self.timeline().issued_between_submissions();
        self.queue.notify(reached)
    }

    pub fn export(&self) -> Result<usize> {
        self.queue.export()
    }

    pub fn sync(&self) -> Result<()> {
        let issued = self.timeline().issued_between_submissions();
        if !self.is_synchronous() {
            log!("wait for a stream on {}", self.device().id());
            self.queue.sync()?;
            self.timeline().complete(issued);
        }
        release::request_check();
        self.take_fault()
    }

    /// Fails if work that has run since the last call met an index that is out of range.
    #[inline]
    pub(super) fn take_fault(&self) -> Result<()> {
        self.timeline().faults.take()
    }

    pub fn is_idle(&self) -> Result<bool> {
        let issued = self.timeline().issued();
        let idle = !self.timeline().is_submitting() && self.queue.is_idle()?;
        if idle {
            self.timeline().complete(issued);
            release::request_check();
        }
        Ok(idle)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let StreamCore { device, timeline } = self.core;
        let captured = self.captured_scratch.get_mut();
        if !captured.is_empty() {
            // The application's graphs may be queued behind the last submission, so one more stands for them.
            Submission::begin(timeline).issue();
            let last = Point { timeline, sequence: timeline.issued() };
            captured.drain(..).for_each(|(pool, block)| pool.free_behind(block, last));
        }
        device.timelines.close(timeline);
        device.live_streams.fetch_sub(self.is_counted.into(), Relaxed);
    }
}
