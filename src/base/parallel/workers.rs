//! The worker threads, and the board on which callers post jobs for them.

use super::job::{Body, Job};
use super::leave_signals_to_the_host;
use crate::base::lock::ShortLock;
use crate::base::{counters, settings};
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A worker watches the board for so long after a job, since waking it for the next would take about as long.
pub const LINGER: Duration = Duration::from_micros(100);
/// A watching worker yields this often, in case the application's own threads need its core.
const SPINS_PER_YIELD: usize = 128;

#[derive(Default)]
struct Postings {
    /// The oldest first, each with how many more workers it can use.
    jobs: VecDeque<(Arc<Job>, usize)>,
    /// How many workers watch the board, or wait in the thread pool to do so. Bounding them keeps short jobs from
    /// piling up tasks while a long job has every worker.
    watchers: usize,
}

#[derive(Default)]
struct Board {
    postings: ShortLock<Postings>,
    /// Watchers read this, and so leave the lock alone.
    has_jobs: AtomicBool,
}

impl Board {
    fn change<T>(&self, change: impl FnOnce(&mut Postings) -> T) -> T {
        let mut postings = self.postings.lock();
        let result = change(&mut postings);
        if self.has_jobs.load(Relaxed) == postings.jobs.is_empty() {
            self.has_jobs.store(!postings.jobs.is_empty(), Relaxed);
        }
        result
    }

    /// A watcher's wait for a job. It is a watcher no longer when this returns.
    fn watch(&self) -> Option<Arc<Job>> {
        let since = Instant::now();
        loop {
            let is_late = since.elapsed() > LINGER;
            if !is_late && !(0..SPINS_PER_YIELD).any(|_| self.glance()) {
                std::thread::yield_now();
                continue;
            }
            let job = self.change(|postings| {
                let job = postings.join_job();
                postings.watchers -= usize::from(job.is_some() || is_late);
                job
            });
            if job.is_some() || is_late {
                return job;
            }
        }
    }

    fn glance(&self) -> bool {
        std::hint::spin_loop();
        self.has_jobs.load(Relaxed)
    }

    /// A worker's task: it joins one job after another, until none comes.
    fn serve(&self) {
        let thread = rayon::current_thread_index().map_or(0, |index| index + 1);
        while let Some(job) = self.watch() {
            job.float_mode.apply_to_this_thread();
            job.help(thread);
            self.change(|postings| postings.watchers += 1);
        }
    }
}

impl Postings {
    fn join_job(&mut self) -> Option<Arc<Job>> {
        let (job, vacancies) = self.jobs.front_mut()?;
        *vacancies -= 1;
        if *vacancies > 0 {
            return Some(job.clone());
        }
        self.jobs.pop_front().map(|(job, _)| job)
    }
}

pub struct Workers {
    pool: ThreadPool,
    board: Arc<Board>,
}

impl Workers {
    /// `None` if the system has no threads to give: the caller then does the work alone.
    pub fn current() -> Option<Arc<Self>> {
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

    pub fn run(&self, count: usize, threads: usize, body: &Body) {
        counters::PARALLEL_RUNS.increment();
        // SAFETY: nothing between here and the wait unwinds, since the job catches the body's panics.
        let job = Arc::new(unsafe { Job::new(count, threads, body) });
        self.post(&job, threads - 1);
        job.help(0);
        if self.board.has_jobs.load(Relaxed) {
            self.board.change(|postings| postings.jobs.retain(|(posted, _)| !Arc::ptr_eq(posted, &job)));
        }
        job.wait();
    }

    fn post(&self, job: &Arc<Job>, helpers: usize) {
        let to_wake = self.board.change(|postings| {
            postings.jobs.push_back((job.clone(), helpers));
            let vacancies: usize = postings.jobs.iter().map(|&(_, vacancies)| vacancies).sum();
            let to_wake = vacancies.min(self.pool.current_num_threads()).saturating_sub(postings.watchers);
            postings.watchers += to_wake;
            to_wake
        });
        for _ in 0..to_wake {
            let board = self.board.clone();
            self.pool.spawn(move || board.serve());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use std::sync::Barrier;
    use std::sync::atomic::AtomicUsize;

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
            let watchers = workers.board.postings.lock().watchers;
            released.wait();
            assert_eq!((covered.into_inner(), watchers), (5000, 2));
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
