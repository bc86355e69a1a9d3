//! Where the layers above send operations: to a stream, to a program's tape, or nowhere.

use super::device::Device;
use super::memory::{Pool, Taken};
use super::order::{Point, Submission};
use super::storage::{Access, Storage};
use super::stream::Stream;
use crate::backend::{Function, Graph, Grid, MemoryKind, Op, Queue};
use crate::base::Result;
use smallvec::SmallVec;
use std::borrow::Cow;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Acquire};
use std::time::{Duration, Instant};

pub struct Work<'a> {
    pub stream: &'a Stream,
    sink: Sink<'a>,
    accesses: &'a [Access<'a>],
    /// It begins with the first operation, so that checking and compiling hold no lock.
    submission: Option<Submission>,
    scratch: SmallVec<[Scratch; 3]>,
    /// While `gather` runs, operations go here and not to the sink.
    gathered: Option<Vec<Op<'static>>>,
}

/// A block that only this work uses, and the last submission that may have.
struct Scratch {
    pool: &'static Pool,
    /// Its sequence number follows the submissions that use it.
    block: Taken,
}

enum Sink<'a> {
    Stream,
    Tape(&'a mut Tape),
    Nowhere,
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

impl Stream {
    /// What is submitted to the result is ordered against all other work on `accesses`, on any stream.
    #[inline]
    pub fn work<'a>(&'a self, accesses: &'a [Access<'a>]) -> Work<'a> {
        Work { stream: self, sink: Sink::Stream, accesses, submission: None, scratch: SmallVec::new(), gathered: None }
    }
}

impl<'a> Work<'a> {
    pub fn taped(stream: &'a Stream, tape: &'a mut Tape) -> Self {
        tape.taken = 0;
        Self {
            stream,
            sink: Sink::Tape(tape),
            accesses: &[],
            submission: None,
            scratch: SmallVec::new(),
            gathered: None,
        }
    }

    /// A dry run, which checks, compiles and plans, but runs and allocates nothing.
    pub fn dry_run(stream: &'a Stream) -> Self {
        Self { stream, sink: Sink::Nowhere, accesses: &[], submission: None, scratch: SmallVec::new(), gathered: None }
    }

    #[inline]
    pub fn device(&self) -> &'static Device {
        self.stream.device()
    }

    #[inline]
    pub fn is_live(&self) -> bool {
        matches!(self.sink, Sink::Stream) && self.gathered.is_none()
    }

    /// The operations that `body` submits, for the caller to submit here as part of another.
    pub fn gather(&mut self, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<Vec<Op<'static>>> {
        let outer = self.gathered.replace(Vec::new());
        let outcome = body(self);
        let gathered = std::mem::replace(&mut self.gathered, outer);
        outcome.map(|()| gathered.unwrap_or_default())
    }

    /// # Safety
    /// Every address in `op` lies in a storage named when this was made, in its scratch, or in memory that the caller
    /// keeps valid until the operation has run.
    #[inline]
    pub unsafe fn submit(&mut self, op: Op) -> Result<()> {
        if let Some(gathered) = &mut self.gathered {
            gathered.push(op.into_owned());
            return Ok(());
        }
        let launches = op.launches();
        match &mut self.sink {
            Sink::Stream => {
                // SAFETY: the caller's promise; a storage is not reused until the submissions that name it have run.
                unsafe { self.queue()?.submit(&op)? };
                self.stream.timeline().count_launches(launches);
                self.check_faults()?;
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
        self.stream.timeline().count_launches(1);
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
        self.stream.timeline().count_launches(ops.iter().map(Op::launches).sum());
        self.check_faults()
    }

    /// Where a kernel that is submitted here reports an index that is out of range.
    pub fn fault_record(&self) -> Result<u64> {
        match self.sink {
            Sink::Nowhere => Ok(0),
            _ => self.stream.timeline().faults.pointer(self.device().backend),
        }
    }

    /// A synchronous stream has no later wait, so its faults are raised as soon as their work has been submitted.
    #[inline]
    pub fn check_faults(&self) -> Result<()> {
        if self.is_live() && self.stream.is_synchronous() { self.stream.take_fault() } else { Ok(()) }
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

    /// Memory that the CPU and the device both address, free of pending work, which lasts as `scratch` does. The work
    /// must be live.
    pub fn staging(&mut self, bytes: u64) -> Result<u64> {
        self.borrow(MemoryKind::Shared, bytes)
    }

    fn borrow(&mut self, kind: MemoryKind, bytes: u64) -> Result<u64> {
        let pool = self.device().pool(kind);
        let Some(block) = pool.take(self.stream.timeline(), bytes) else {
            return self.borrow_uncached(pool, bytes);
        };
        self.scratch.push(Scratch { pool, block });
        Ok(block.pointer)
    }

    #[cold]
    fn borrow_uncached(&mut self, pool: &'static Pool, bytes: u64) -> Result<u64> {
        self.unlocked(|work| {
            let block = work.device().allocate_uncached(pool, work.stream.timeline(), bytes)?;
            work.scratch.push(Scratch { pool, block });
            Ok(block.pointer)
        })
    }

    /// Runs something that may wait for the device without the stream's lock. A caller that had taken the queue may
    /// rely on being ordered, so it has the queue again afterwards.
    pub(super) fn unlocked<T>(&mut self, slow: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let had_queue = self.submission.is_some();
        self.pause();
        let result = slow(self)?;
        if had_queue {
            self.queue()?;
        }
        Ok(result)
    }

    /// For `return_scratch_since`.
    #[inline]
    pub fn scratch_count(&self) -> usize {
        self.scratch.len()
    }

    /// Gives back the scratch memory that was taken since there were `kept` blocks. No later operation uses it.
    #[inline]
    pub fn return_scratch_since(&mut self, kept: usize) {
        if self.scratch.len() > kept && self.gathered.is_none() {
            self.return_scratch(kept);
        }
    }

    #[inline(never)]
    fn return_scratch(&mut self, kept: usize) {
        self.pause();
        let returned = self.scratch.drain(kept..);
        if self.stream.queue().is_captured() {
            // The application's graph points at the scratch from now on.
            return self.stream.captured_scratch.lock().extend(returned.map(|scratch| (scratch.pool, scratch.block)));
        }
        for Scratch { pool, block } in returned {
            pool.free_behind(block, Point { timeline: self.stream.timeline(), sequence: block.sequence });
        }
    }

    /// The stream's queue, behind all work that the accesses must wait for.
    #[inline]
    pub fn queue(&mut self) -> Result<&'a dyn Queue> {
        if self.submission.is_none() {
            self.begin()?;
        }
        Ok(self.stream.queue())
    }

    /// Lets other threads use the stream until the next operation. Call it before anything slow.
    #[inline]
    pub fn pause(&mut self) {
        let Some(submission) = self.submission.take() else { return };
        self.scratch.iter_mut().for_each(|scratch| scratch.block.sequence = submission.sequence());
        submission.issue();
    }

    /// Blocks the calling thread until all that was submitted has run.
    #[inline]
    pub fn wait(&mut self) -> Result<()> {
        self.pause();
        if self.is_live() && !self.stream.is_synchronous() { self.stream.sync() } else { Ok(()) }
    }

    /// As `wait`, when the last kernel ends by setting a flag: the CPU sees that sooner than the driver would tell it.
    pub fn wait_for_flag(&mut self, flag: &AtomicU32) -> Result<()> {
        let last = self.submission.as_ref().map_or(0, Submission::sequence);
        self.pause();
        let began = Instant::now();
        while flag.load(Acquire) == 0 {
            // A kernel that is slow, far back in the queue or faulting is the driver's to wait for.
            if began.elapsed() > Duration::from_micros(100) {
                return self.stream.sync();
            }
            std::hint::spin_loop();
        }
        self.stream.timeline().complete(last);
        self.stream.take_fault()
    }

    /// The submission in progress, which begins now if there is none.
    pub(super) fn submission(&mut self) -> Result<&mut Submission> {
        self.queue()?;
        self.submission.as_mut().ok_or_else(|| error!(Internal, "work that has the queue has no submission"))
    }

    #[inline]
    fn begin(&mut self) -> Result<()> {
        let uses = self.accesses.iter().map(Access::usage);
        let submission = self.submission.insert(Submission::begin(self.stream.timeline()));
        if self.stream.core.note_private(submission, uses.clone()) {
            return Ok(());
        }
        submission.note_shared(uses, self.stream.queue())
    }
}

impl Drop for Work<'_> {
    #[inline]
    fn drop(&mut self) {
        self.pause();
        if !self.scratch.is_empty() {
            self.return_scratch(0);
        }
    }
}
