//! The worker threads that CPU kernels, CPU transforms and staged transfers share.
//!
//! A caller posts a job and works on it itself, and workers that are free join in. The caller waits only for chunks of
//! its own job that a worker has begun, so it never waits for another caller's work.

use super::float_mode::FloatMode;
use super::lock::ShortLock;
use super::signal::Signal;
use super::{counters, settings};
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::any::Any;
use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::*};

const CHUNKS_PER_THREAD: usize = 8;

thread_local!(static IN_JOB: Cell<bool> = const { Cell::new(false) });

/// How many threads `for_each` would use here, the caller included.
pub fn threads() -> usize {
    if IN_JOB.get() { 1 } else { settings::CPU_THREADS.number() as usize }
}

/// Runs `body` over disjoint ranges that cover `0..count`, on up to `max_threads` threads, all in the calling thread's
/// floating-point mode. A call from inside `body` stays on its thread.
pub fn for_each(count: usize, max_threads: usize, body: impl Fn(Range<usize>) + Sync) {
    let threads = threads().min(max_threads).min(count);
    match (threads > 1).then(Workers::current).flatten() {
        Some(workers) => workers.run(count, threads, &body),
        None => body(0..count),
    }
}

/// Runs a slow task that is not a kernel, such as a compile, for each item, on as many threads as there are cores. The
/// threads are new, so that the task holds up no kernel. The error is that of the earliest item to fail.
pub fn try_each_on_own_threads<T: Sync>(
    items: &[T],
    task: impl Fn(&T) -> super::Result<()> + Sync,
) -> super::Result<()> {
    /// A compiler recurses deeply.
    const STACK_BYTES: usize = 16 << 20;
    if items.len() < 2 {
        return items.iter().try_for_each(task);
    }
    let (next, failures) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let work = || {
        while let position = next.fetch_add(1, Relaxed)
            && position < items.len()
        {
            if let Err(error) = task(&items[position]) {
                next.store(items.len(), Relaxed);
                failures.lock().push((position, error));
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..items.len().min(std::thread::available_parallelism().map_or(1, usize::from)) {
            // Without a thread, the caller does its share.
            let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
                leave_signals_to_the_host();
                work();
            });
        }
        work();
    });
    failures.into_inner().into_iter().min_by_key(|&(position, _)| position).map_or(Ok(()), |(_, error)| Err(error))
}

type Body<'a> = dyn Fn(Range<usize>) + Sync + 'a;

struct Job {
    /// Valid until `finished` reaches `count`. A worker that comes too late for a chunk never follows it.
    body: *const Body<'static>,
    count: usize,
    chunk: usize,
    float_mode: FloatMode,
    next: AtomicUsize,
    finished: AtomicUsize,
    all_finished: Signal,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

// SAFETY: the only field that is not `Send` is a pointer to a body that is `Sync`.
unsafe impl Send for Job {}
// SAFETY: as for `Send`.
unsafe impl Sync for Job {}

impl Job {
    fn run_chunks(&self) {
        let mut finished = 0;
        IN_JOB.set(true);
        while let start = self.next.fetch_add(self.chunk, Relaxed)
            && start < self.count
        {
            let range = start..self.count.min(start + self.chunk);
            finished += range.len();
            // SAFETY: this chunk is not yet counted as finished, so the job's caller still keeps the body alive.
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| unsafe { (*self.body)(range) })) {
                *self.panic.lock() = Some(panic);
            }
        }
        IN_JOB.set(false);
        if self.finished.fetch_add(finished, AcqRel) + finished == self.count {
            self.all_finished.notify();
        }
    }
}

#[derive(Default)]
struct Board {
    /// The oldest first, each with how many more workers it can use.
    jobs: VecDeque<(Arc<Job>, usize)>,
    /// How many tasks wait in the thread pool to look at the board. Bounding them keeps short jobs from piling up
    /// tasks while a long job has every worker.
    queued_tasks: usize,
}

impl Board {
    fn join_job(&mut self) -> Option<Arc<Job>> {
        let (job, vacancies) = self.jobs.front_mut()?;
        *vacancies -= 1;
        if *vacancies > 0 {
            return Some(job.clone());
        }
        self.jobs.pop_front().map(|(job, _)| job)
    }
}

struct Workers {
    pool: ThreadPool,
    board: Arc<ShortLock<Board>>,
}

impl Workers {
    /// `None` if the system has no threads to give: the caller then does the work alone.
    fn current() -> Option<Arc<Self>> {
        static CURRENT: Mutex<Option<Arc<Workers>>> = Mutex::new(None);
        let count = (settings::CPU_THREADS.number() as usize - 1).max(1);
        let mut current = CURRENT.lock();
        if current.as_ref().is_none_or(|workers| workers.pool.current_num_threads() != count) {
            let builder = ThreadPoolBuilder::new().num_threads(count).thread_name(|index| format!("spry-{index}"));
            let pool = builder.start_handler(|_| leave_signals_to_the_host()).build().ok();
            *current = pool.map(|pool| Arc::new(Self { pool, board: Arc::default() }));
        }
        current.clone()
    }

    fn run(&self, count: usize, threads: usize, body: &Body) {
        counters::PARALLEL_RUNS.increment();
        let job = Arc::new(Job {
            // SAFETY: only the lifetime changes, and this function does not return before every chunk has finished.
            body: unsafe { std::mem::transmute::<*const Body, *const Body<'static>>(body) },
            count,
            chunk: (count / (threads * CHUNKS_PER_THREAD)).max(1),
            float_mode: FloatMode::of_this_thread(),
            next: AtomicUsize::new(0),
            finished: AtomicUsize::new(0),
            all_finished: Signal::new(),
            panic: Mutex::new(None),
        });
        self.post(&job, threads - 1);
        job.run_chunks();
        self.board.lock().jobs.retain(|(posted, _)| !Arc::ptr_eq(posted, &job));
        job.all_finished.wait_until(|| job.finished.load(Acquire) == count);
        if let Some(panic) = job.panic.lock().take() {
            resume_unwind(panic);
        }
    }

    fn post(&self, job: &Arc<Job>, helpers: usize) {
        let mut board = self.board.lock();
        board.jobs.push_back((job.clone(), helpers));
        let tasks = helpers.min(self.pool.current_num_threads() - board.queued_tasks);
        board.queued_tasks += tasks;
        drop(board);
        for _ in 0..tasks {
            let board = self.board.clone();
            self.pool.spawn(move || help(&board));
        }
    }
}

/// A worker's task: it joins one job after another, until none wants help.
fn help(board: &ShortLock<Board>) {
    let mut locked = board.lock();
    locked.queued_tasks -= 1;
    while let Some(job) = locked.join_job() {
        drop(locked);
        job.float_mode.apply_to_this_thread();
        job.run_chunks();
        locked = board.lock();
    }
}

pub fn leave_signals_to_the_host() {
    // SAFETY: the set is a plain value that these calls initialise, and only this thread's mask changes.
    unsafe {
        let mut blocked = std::mem::zeroed();
        libc::sigfillset(&mut blocked);
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGPROF] {
            libc::sigdelset(&mut blocked, fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, std::ptr::null_mut());
    }
}

/// A `memcpy` that uses several threads when it is large.
///
/// # Safety
/// Both ranges are valid for `bytes` and do not overlap.
pub unsafe fn copy_bytes(source: u64, destination: u64, bytes: usize) {
    const PART: usize = 256 << 10;
    let copy = |start: usize, end: usize| {
        // SAFETY: `start..end` lies within the caller's ranges.
        unsafe {
            (destination as *mut u8).add(start).copy_from_nonoverlapping((source as *const u8).add(start), end - start)
        }
    };
    if bytes < 8 * PART {
        return copy(0, bytes);
    }
    for_each(bytes.div_ceil(PART), bytes / (2 * PART), |parts| copy(parts.start * PART, bytes.min(parts.end * PART)));
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Barrier;

    fn two_workers() -> Workers {
        Workers { pool: ThreadPoolBuilder::new().num_threads(2).build().unwrap(), board: Arc::default() }
    }

    #[test]
    fn short_jobs_neither_wait_nor_pile_up_while_a_long_one_has_every_worker() {
        let (workers, begun, released) = (two_workers(), Barrier::new(4), Barrier::new(4));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                workers.run(3, 3, &|_| {
                    begun.wait();
                    released.wait();
                })
            });
            begun.wait();
            let covered = AtomicUsize::new(0);
            for _ in 0..100 {
                workers.run(50, 3, &|range| _ = covered.fetch_add(range.len(), Relaxed));
            }
            let queued_tasks = workers.board.lock().queued_tasks;
            released.wait();
            assert_eq!((covered.into_inner(), queued_tasks), (5000, 2));
        });
    }

    #[test]
    fn a_workers_panic_reaches_the_caller() {
        let (workers, together, caller) = (two_workers(), Barrier::new(2), std::thread::current().id());
        let body = |_| {
            together.wait();
            assert_eq!(std::thread::current().id(), caller);
        };
        assert!(catch_unwind(AssertUnwindSafe(|| workers.run(2, 2, &body))).is_err());
    }
}
