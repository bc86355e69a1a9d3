//! The ordering protocol on queues that run nothing, and only record what each operation is known to follow.

use super::registry::MAX_IDLE_QUEUES;
use super::*;
use crate::backend::{Fence, Op, Queue};
use crate::base::Result;
use parking_lot::Mutex;
use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

const MAX_STREAMS: usize = 4;

/// For each stream, how many of its operations are certain to have run first.
type Clock = [u64; MAX_STREAMS];

/// What all the queues of one test share.
#[derive(Default)]
struct Driver {
    has_finished: AtomicBool,
    queries: AtomicUsize,
    fences: AtomicUsize,
}

struct ClockQueue(Mutex<Clock>, Arc<Driver>);
struct ClockFence(Clock, Arc<Driver>);

impl Driver {
    fn query(&self) -> Result<bool> {
        self.queries.fetch_add(1, SeqCst);
        Ok(self.has_finished.load(SeqCst))
    }
}

impl Fence for ClockFence {
    fn is_reached(&self) -> Result<bool> {
        self.1.query()
    }
    fn sync(&self) -> Result<()> {
        panic!("ordering made the calling thread wait")
    }
    fn seconds_since(&self, _: &dyn Fence) -> Result<f64> {
        unreachable!()
    }
}

impl Queue for ClockQueue {
    fn notify(&self, _: Box<dyn FnOnce() + Send>) -> Result<()> {
        unreachable!("ordering asks for no notification")
    }

    unsafe fn submit(&self, _: &Op) -> Result<()> {
        unreachable!()
    }
    fn record(&self, _: bool) -> Result<Arc<dyn Fence>> {
        self.1.fences.fetch_add(1, SeqCst);
        Ok(Arc::new(ClockFence(*self.0.lock(), self.1.clone())))
    }
    fn wait(&self, fence: &dyn Fence) -> Result<()> {
        let ClockFence(theirs, _) = (fence as &dyn Any).downcast_ref().unwrap();
        self.0.lock().iter_mut().zip(theirs).for_each(|(own, &theirs)| *own = theirs.max(*own));
        Ok(())
    }
    fn sync(&self) -> Result<()> {
        panic!("ordering made the calling thread wait")
    }
    fn is_idle(&self) -> Result<bool> {
        self.1.query()
    }
    fn is_synchronous(&self) -> bool {
        false
    }
    fn is_captured(&self) -> bool {
        false
    }
    fn native(&self) -> usize {
        0
    }
    fn export(&self) -> Result<usize> {
        unreachable!()
    }
    fn is_exposed(&self) -> bool {
        false
    }
}

struct TestStream {
    timeline: &'static Timeline,
    queue: Arc<ClockQueue>,
}

fn open(timelines: &Timelines, driver: &Arc<Driver>) -> TestStream {
    let queue = Arc::new(ClockQueue(Mutex::default(), driver.clone()));
    let (timeline, _) = timelines.open(|_| Ok(queue.clone())).unwrap();
    TestStream { timeline, queue }
}

fn streams() -> ([TestStream; MAX_STREAMS], Arc<Driver>) {
    let (timelines, driver) = (Timelines::new("test"), Arc::default());
    (std::array::from_fn(|_| open(&timelines, &driver)), driver)
}

impl TestStream {
    fn begin(&self, uses: &[(&Usage, bool)]) -> Submission {
        let mut submission = Submission::begin(self.timeline);
        if !submission.note_private(uses.iter().copied()) {
            submission.note_shared(uses.iter().copied(), &*self.queue).unwrap();
        }
        submission
    }

    /// Queues one operation, and gives its clock.
    fn run(&self, uses: &[(&Usage, bool)]) -> Clock {
        let submission = self.begin(uses);
        self.queue.0.lock()[self.timeline.index] += 1;
        let clock = *self.queue.0.lock();
        submission.issue();
        clock
    }
}

fn follows(later: &Clock, earlier: &Clock) -> bool {
    later.iter().zip(earlier).all(|(later, earlier)| later >= earlier)
}

#[test]
fn one_stream_records_no_fence() {
    let ([stream, ..], driver) = streams();
    let x = Usage::new(stream.timeline, 0);
    for writes in [true, false, true] {
        stream.run(&[(&x, writes)]);
    }
    assert_eq!(driver.fences.load(SeqCst), 0);
    assert_eq!(x.pending(true)[0].sequence, 3);
}

#[test]
fn readers_follow_the_writer_but_not_each_other() {
    let ([first, second, third, fourth], _) = streams();
    let x = Usage::new(first.timeline, 0);
    let write = first.run(&[(&x, true)]);
    let reads = [second.run(&[(&x, false)]), third.run(&[(&x, false)])];
    assert!(follows(&reads[0], &write) && follows(&reads[1], &write));
    assert!(!follows(&reads[1], &reads[0]));
    let overwrite = fourth.run(&[(&x, false), (&x, true)]);
    assert!(follows(&overwrite, &reads[0]) && follows(&overwrite, &reads[1]));
}

#[test]
fn conflicting_operations_of_racing_threads_are_always_ordered() {
    const STORAGES: usize = 3;
    // Each round has new storages, because the step from private to shared is the delicate one.
    for round in 0..100 {
        let (streams, _) = streams();
        let usages: [Usage; STORAGES] = std::array::from_fn(|index| Usage::new(streams[index].timeline, 0));
        let (log, start) = (Mutex::new(Vec::new()), std::sync::Barrier::new(MAX_STREAMS));
        std::thread::scope(|scope| {
            for thread in 0..MAX_STREAMS {
                let (streams, usages, log, start) = (&streams, &usages, &log, &start);
                scope.spawn(move || {
                    let mut random = fastrand::Rng::with_seed((round * MAX_STREAMS + thread) as u64);
                    let mut own_log = Vec::new();
                    start.wait();
                    for _ in 0..20 {
                        let stream = &streams[if random.u8(..4) == 0 { random.usize(..MAX_STREAMS) } else { thread }];
                        let uses = [0; 2].map(|_| (random.usize(..STORAGES), random.bool()));
                        let clock = stream.run(&uses.map(|(storage, writes)| (&usages[storage], writes)));
                        own_log.extend(uses.map(|(storage, writes)| (storage, writes, clock)));
                    }
                    log.lock().append(&mut own_log);
                });
            }
        });
        let log = log.into_inner();
        for (storage, _, write) in log.iter().filter(|(_, writes, _)| *writes) {
            for (_, _, other) in log.iter().filter(|other| other.0 == *storage) {
                assert!(follows(write, other) || follows(other, write), "round {round}: {write:?} and {other:?}");
            }
        }
    }
}

#[test]
fn a_freeing_thread_waits_for_the_notes_but_not_for_the_submission() {
    let ([stream, ..], _) = streams();
    let x = Usage::new(stream.timeline, 0);
    let submission = Submission::begin(stream.timeline);
    std::thread::scope(|scope| {
        let freeing = scope.spawn(|| {
            stream.timeline.wait_for_notes();
            x.pending(true).len()
        });
        std::thread::sleep(std::time::Duration::from_millis(20));
        assert!(submission.note_private([(&x, true)].into_iter()));
        assert_eq!(freeing.join().unwrap(), 1);
    });
    submission.issue();
}

#[test]
fn watching_ones_own_open_submission_does_not_wait() {
    let ([stream, ..], driver) = streams();
    let x = Usage::new(stream.timeline, 0);
    let submission = stream.begin(&[(&x, true)]);
    let point = x.pending(true)[0];
    point.watch();
    assert_eq!(driver.fences.load(SeqCst), 0);
    submission.issue();
    point.watch();
    assert_eq!(driver.fences.load(SeqCst), 1);
}

#[test]
fn busy_timelines_are_not_reused_cost_few_polls_and_give_their_queues_back() {
    const COUNT: usize = 1000;
    let (timelines, driver) = (Timelines::new("test"), Arc::default());
    for index in 0..COUNT {
        let stream = open(&timelines, &driver);
        assert_eq!(stream.timeline.index, index);
        stream.begin(&[]).issue();
        timelines.close(stream.timeline);
    }
    assert!(driver.queries.load(SeqCst) <= 4 * COUNT);

    driver.has_finished.store(true, SeqCst);
    for _ in 0..COUNT {
        timelines.close(open(&timelines, &driver).timeline);
    }
    let all = timelines.all();
    assert_eq!(all.len(), COUNT);
    assert_eq!(all.iter().filter(|timeline| timeline.queue().is_some()).count(), MAX_IDLE_QUEUES);
}
