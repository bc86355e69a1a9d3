//! Where the layers above send operations: to a stream, to a program's tape, or nowhere.

use super::heap::BlockId;
use super::lane::{Point, Submitter};
use super::pool::Pool;
use super::{Access, Device, Storage, Stream, usage};
use crate::backend::{Function, Graph, Grid, MemoryKind, Op, Queue};
use crate::base::lock::{self, FairGuard};
use crate::base::{Result, counters};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::*};
use std::time::{Duration, Instant};

pub struct Work<'a> {
    pub stream: &'a Stream,
    sink: Sink<'a>,
    accesses: &'a [Access<'a>],
    /// Begun at the first submission, so that checking and compiling hold no lock.
    turn: Option<Turn>,
    scratch: SmallVec<[Scratch; 3]>,
}

/// A block that only this work uses, and the last turn that may have.
struct Scratch {
    pool: &'static Pool,
    id: BlockId,
    turn: u64,
}

enum Sink<'a> {
    Stream,
    Tape(&'a mut Tape),
    Nowhere,
}

struct Turn {
    submitter: FairGuard<'static, Submitter>,
    number: u64,
    marked: bool,
}

/// The commonest operation, with nothing in it to drop.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub function: &'a Arc<dyn Function>,
    pub grid: Grid,
    pub arguments: &'a [u8],
}

impl<'a> Launch<'a> {
    #[inline]
    pub(super) fn op(self) -> Op<'a> {
        Op::Launch { function: Cow::Borrowed(self.function), grid: self.grid, arguments: self.arguments.into() }
    }
}

/// Operations kept for later, with the scratch memory that they use.
#[derive(Default)]
pub struct Tape {
    pub ops: Vec<Op<'static>>,
    pub scratch: Vec<Storage>,
    /// How much of `scratch` the call being recorded has taken. Calls run one after another, so they share it.
    taken: usize,
}

impl<'a> Work<'a> {
    #[inline]
    pub(super) fn live(stream: &'a Stream, accesses: &'a [Access<'a>]) -> Self {
        Self { stream, sink: Sink::Stream, accesses, turn: None, scratch: SmallVec::new() }
    }

    pub fn taped(stream: &'a Stream, tape: &'a mut Tape) -> Self {
        tape.taken = 0;
        Self { stream, sink: Sink::Tape(tape), accesses: &[], turn: None, scratch: SmallVec::new() }
    }

    /// Checks, compiles and plans, but runs and allocates nothing.
    pub fn rehearsal(stream: &'a Stream) -> Self {
        Self { stream, sink: Sink::Nowhere, accesses: &[], turn: None, scratch: SmallVec::new() }
    }

    #[inline]
    pub fn device(&self) -> &'static Device {
        self.stream.device()
    }

    #[inline]
    pub fn is_live(&self) -> bool {
        matches!(self.sink, Sink::Stream)
    }

    /// # Safety
    /// Every address in `op` lies in a storage named when this was made, in its scratch, or in memory that the caller
    /// keeps valid until the operation has run.
    #[inline]
    pub unsafe fn submit(&mut self, op: Op) -> Result<()> {
        let launches = op.launches();
        match &mut self.sink {
            Sink::Stream => {
                // SAFETY: the caller's promise; a storage is not reused until the turns that name it have run.
                unsafe { self.queue()?.submit(&op)? };
                self.stream.lane.count_launches(launches);
            }
            Sink::Tape(tape) => tape.ops.push(op.into_owned()),
            Sink::Nowhere => {}
        }
        Ok(())
    }

    /// # Safety
    /// As for `submit`.
    #[inline(always)]
    pub unsafe fn launch(&mut self, launch: Launch) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            if !self.is_live() {
                return self.submit(launch.op());
            }
            self.queue()?.submit(&ManuallyDrop::new(launch.op()))?;
        }
        self.stream.lane.count_launches(1);
        Ok(())
    }

    /// Submits a tape's operations, as `graph` if there is one.
    ///
    /// # Safety
    /// As for `submit`, and this is live.
    pub unsafe fn replay(&mut self, ops: &[Op], graph: Option<&dyn Graph>) -> Result<()> {
        let queue = self.queue()?;
        // SAFETY: the caller's promise.
        unsafe {
            match graph.filter(|_| !queue.is_captured()) {
                Some(graph) => graph.launch(queue)?,
                None => ops.iter().try_for_each(|op| queue.submit(op))?,
            }
        }
        self.stream.lane.count_launches(ops.iter().map(Op::launches).sum());
        Ok(())
    }

    /// Device memory that lasts as long as the operations submitted here.
    pub fn scratch(&mut self, bytes: u64) -> Result<u64> {
        match &mut self.sink {
            Sink::Stream => self.borrow(MemoryKind::Own, bytes),
            Sink::Tape(tape) => {
                let spare = (tape.taken..tape.scratch.len()).filter(|&index| tape.scratch[index].bytes >= bytes);
                let index = spare.min_by_key(|&index| tape.scratch[index].bytes).unwrap_or(tape.scratch.len());
                if index == tape.scratch.len() {
                    tape.scratch.push(Storage::allocate(self.stream, MemoryKind::Own, bytes)?);
                }
                tape.scratch.swap(tape.taken, index);
                tape.taken += 1;
                Ok(tape.scratch[tape.taken - 1].pointer())
            }
            Sink::Nowhere => Ok(Storage::made_up_address(bytes)),
        }
    }

    /// Memory that host and device both address, free of pending work, which lasts as `scratch` does. Live only.
    pub fn staging(&mut self, bytes: u64) -> Result<u64> {
        self.borrow(MemoryKind::Shared, bytes)
    }

    fn borrow(&mut self, kind: MemoryKind, bytes: u64) -> Result<u64> {
        let pool = self.device().pool(kind);
        let (id, block) = pool.allocate(self.stream.lane, bytes)?;
        self.scratch.push(Scratch { pool, id, turn: block.turn });
        Ok(block.pointer)
    }

    #[inline(never)]
    fn return_scratch(&self) {
        if self.stream.queue().is_captured() {
            // The host's graph points at it from now on.
            let kept = self.scratch.iter().map(|scratch| (scratch.pool, scratch.id));
            return self.stream.lane.captured_scratch.lock().extend(kept);
        }
        for &Scratch { pool, id, turn } in &self.scratch {
            pool.free_behind(id, Point { lane: self.stream.lane, turn });
        }
    }

    /// The stream's queue, behind all work that the accesses must wait for.
    #[inline]
    pub fn queue(&mut self) -> Result<&'a dyn Queue> {
        if self.turn.is_none() {
            self.begin()?;
        }
        Ok(self.stream.queue())
    }

    /// Lets other threads use the stream until the next submission. Call it before anything slow.
    #[inline]
    pub fn pause(&mut self) {
        let Some(turn) = self.turn.take() else { return };
        let lane = self.stream.lane;
        self.scratch.iter_mut().for_each(|scratch| scratch.turn = turn.number);
        lane.issue(turn.number);
        if turn.marked {
            lane.mark(turn.number);
        }
        lane.noted.store(false, Relaxed);
    }

    /// Blocks the host until all that was submitted has run.
    #[inline]
    pub fn wait(&mut self) -> Result<()> {
        self.pause();
        if self.is_live() && !self.device().is_host { self.stream.sync() } else { Ok(()) }
    }

    /// As `wait`, when the last kernel ends by setting a flag: the host sees that sooner than the driver would tell it.
    pub fn wait_for_flag(&mut self, flag: &AtomicU32) -> Result<()> {
        let last = self.turn.as_ref().map_or(0, |turn| turn.number);
        self.pause();
        let began = Instant::now();
        while flag.load(Acquire) == 0 {
            // A kernel that is slow, far back in the queue or faulting is the driver's to wait for.
            if began.elapsed() > Duration::from_micros(100) {
                return self.stream.sync();
            }
            std::hint::spin_loop();
        }
        self.stream.lane.complete(last);
        Ok(())
    }

    pub(super) fn submitter(&mut self) -> Option<&mut Submitter> {
        self.turn.as_mut().map(|turn| &mut *turn.submitter)
    }

    /// Lets the pool see that this turn has run, even if the stream is never idle.
    pub(super) fn mark_when_done(&mut self) {
        self.turn.iter_mut().for_each(|turn| turn.marked = true);
    }

    #[inline]
    fn begin(&mut self) -> Result<()> {
        let lane = self.stream.lane;
        let mut submitter = lane.submitter.lock();
        let now = Point { lane, turn: lane.issued() + 1 };
        usage::mark_before_reading(self.accesses.iter().copied(), &mut submitter, now);
        if usage::note_private(self.accesses.iter().copied(), now) {
            self.turn = Some(Turn { submitter, number: now.turn, marked: false });
            return Ok(());
        }
        self.begin_among_streams(submitter, now)
    }

    #[inline(never)]
    fn begin_among_streams(&mut self, submitter: FairGuard<'static, Submitter>, now: Point) -> Result<()> {
        let (waits, marked) = usage::note_shared(self.accesses, now);
        self.turn = Some(Turn { submitter, number: now.turn, marked });
        let wait = |point: &Point| match point.fence()? {
            Some(fence) => self.stream.queue().wait(&*fence).inspect(|()| counters::STREAM_WAITS.increment()),
            None => Ok(()),
        };
        // This turn now stands for the earlier ones in the histories, so it may not end before they do.
        waits.iter().try_for_each(wait).inspect_err(|_| {
            for point in &waits {
                lock::wait_until(|| point.lane.issued() >= point.turn);
                if point.lane.queue().is_none_or(|queue| !queue.is_captured()) {
                    let _ = point.lane.device.sync();
                }
            }
        })
    }
}

impl Drop for Work<'_> {
    #[inline]
    fn drop(&mut self) {
        self.pause();
        if !self.scratch.is_empty() {
            self.return_scratch();
        }
    }
}
