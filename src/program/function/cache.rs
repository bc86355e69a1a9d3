//! A function's traces, the least recently used of which give way, and each stream's runners for them.
//!
//! A warm call finds its stream's runners through a note that its thread keeps, and so writes nothing that a call on
//! another stream reads.

use super::runner::{Call, Results, Runner};
use super::signature::Signature;
use super::trace::{Body, Reach, Trace};
use crate::base::fork::LeakedInChild;
use crate::base::lock::ShortLock;
use crate::base::{Result, counters, settings};
use crate::ops::Argument;
use crate::program::recorder::Recorder;
use crate::runtime::{Buffer, Stream};
use lru::DefaultHasher;
use parking_lot::Mutex;
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// A thread that finds another tracing its signature waits this long, and then traces too. The other's body may never
/// return, or may be waiting for this thread.
const PATIENCE: Duration = Duration::from_secs(10);
const NOTES_PER_THREAD: usize = 64;

thread_local! {
    static NOTES: LeakedInChild<RefCell<[Option<Arc<Runners>>; NOTES_PER_THREAD]>> =
        const { LeakedInChild::new(RefCell::new([const { None }; NOTES_PER_THREAD])) };
}

type SharedBody = dyn Fn(&Arc<Recorder>, &[Buffer]) -> Result<Vec<Buffer>> + Send + Sync;

pub struct Function {
    /// No other function ever has this number.
    pub serial: u64,
    body: Box<SharedBody>,
    clock: Arc<Clock>,
    state: Mutex<State>,
}

/// It advances whenever a call has another signature than the call before.
#[derive(Default)]
#[repr(align(128))]
struct Clock(AtomicU64);

#[derive(Default)]
struct State {
    entries: HashMap<Signature, Arc<Entry>>,
    /// A lock for each signature that is being traced.
    tracing: HashMap<Signature, Arc<Mutex<()>>>,
    /// By timeline.
    runners: HashMap<u64, Arc<Runners>>,
}

struct Entry {
    trace: Arc<Trace>,
    clock: Arc<Clock>,
    last_used: AtomicU64,
    is_evicted: AtomicBool,
}

/// One function's runners on one timeline. A runner is out of its place while it runs.
#[repr(align(128))]
struct Runners {
    serial: u64,
    timeline: u64,
    places: ShortLock<HashMap<Signature, Option<Box<Warm>>, DefaultHasher>>,
}

struct Warm {
    entry: Arc<Entry>,
    runner: Runner,
}

fn note_index(serial: u64, timeline: u64) -> usize {
    (serial.wrapping_add(timeline.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40)) as usize % NOTES_PER_THREAD
}

/// For a caller that has only a function's serial. False if nothing was done.
#[inline]
pub fn call_if_warm(serial: u64, call: &Call, results: &mut Results) -> Result<bool> {
    let timeline = call.stream.core.timeline_id();
    let noted = NOTES.try_with(|notes| notes.borrow()[note_index(serial, timeline)].clone()).ok().flatten();
    let Some(runners) = noted.filter(|runners| (runners.serial, runners.timeline) == (serial, timeline)) else {
        return Ok(false);
    };
    let signature = Signature::of(call.stream.device(), call.arguments);
    let Some(mut warm) = runners.take(&signature) else { return Ok(false) };
    let outcome = warm.runner.call(call, results);
    if !matches!(outcome, Ok(false)) {
        warm.entry.touch();
        counters::FUNCTION_HITS.increment(timeline);
    }
    runners.put(&signature, warm);
    outcome
}

/// Traces a body that takes no arguments, runs it and keeps nothing.
pub fn run_once(stream: &Arc<Stream>, body: &Body) -> Result<Vec<Buffer>> {
    let mut results = Results::new();
    call_once(body, &Call::plain(stream, &[]), &mut results)?;
    Ok(results.into_vec())
}

pub(super) fn call_once(body: &Body, call: &Call, results: &mut Results) -> Result<()> {
    let trace = Trace::new(call.stream, body, call.arguments, Reach::OneCall)?;
    Runner::new(Arc::new(trace)).call(call, results).map(drop)
}

impl Runners {
    #[inline]
    fn take(&self, signature: &Signature) -> Option<Box<Warm>> {
        self.places.lock().get_mut(signature)?.take()
    }

    #[inline]
    fn put(&self, signature: &Signature, warm: Box<Warm>) {
        let mut places = self.places.lock();
        let unwanted = match places.get_mut(signature) {
            _ if warm.entry.is_evicted.load(Relaxed) => Some(warm),
            Some(place) => place.replace(warm),
            None => places.insert(signature.clone(), Some(warm)).flatten(),
        };
        // Dropping a runner frees memory, which takes other locks.
        drop(places);
        drop(unwanted);
    }
}

impl Entry {
    #[inline]
    fn touch(&self) {
        if self.last_used.load(Relaxed) != self.clock.0.load(Relaxed) {
            self.last_used.store(self.clock.0.fetch_add(1, Relaxed) + 1, Relaxed);
        }
    }
}

impl Function {
    pub fn new(body: Box<SharedBody>) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        Self { serial: SERIAL.fetch_add(1, Relaxed), body, clock: Arc::default(), state: Mutex::default() }
    }

    pub fn call(&self, call: &Call, results: &mut Results) -> Result<()> {
        if self.with_runner(call.stream, call.arguments, |runner| runner.call(call, results))? {
            return Ok(());
        }
        counters::FUNCTION_TRACES.increment();
        call_once(&*self.body, call, results)
    }

    /// Makes the body's steps part of another trace or program.
    pub fn record(&self, recorder: &Arc<Recorder>, arguments: &[Argument]) -> Result<Vec<Buffer>> {
        let inputs = arguments.iter().map(|&argument| recorder.input_for(argument)).collect::<Result<Vec<_>>>()?;
        (self.body)(recorder, &inputs)
    }

    /// Traces, compiles and plans, and runs nothing.
    pub fn warm(&self, stream: &Arc<Stream>, arguments: &[Argument]) -> Result<()> {
        self.with_runner(stream, arguments, |runner| runner.warm(stream))
    }

    pub fn describe(&self, stream: &Arc<Stream>, arguments: &[Argument]) -> Result<String> {
        self.with_runner(stream, arguments, |runner| Ok(runner.trace.describe(stream)))
    }

    fn with_runner<R>(
        &self,
        stream: &Arc<Stream>,
        arguments: &[Argument],
        task: impl FnOnce(&mut Runner) -> Result<R>,
    ) -> Result<R> {
        let signature = Signature::of(stream.device(), arguments);
        let entry = self.entry(stream, arguments, &signature)?;
        let runners = self.runners_of(stream.core.timeline_id());
        let fresh = || Box::new(Warm { runner: Runner::new(entry.trace.clone()), entry });
        let mut warm = runners.take(&signature).unwrap_or_else(fresh);
        let outcome = task(&mut warm.runner);
        runners.put(&signature, warm);
        outcome
    }

    /// It also leaves this thread a note of them.
    fn runners_of(&self, timeline: u64) -> Arc<Runners> {
        let fresh = || Arc::new(Runners { serial: self.serial, timeline, places: ShortLock::default() });
        let runners = self.state.lock().runners.entry(timeline).or_insert_with(fresh).clone();
        let _ = NOTES.try_with(|notes| notes.borrow_mut()[note_index(self.serial, timeline)].replace(runners.clone()));
        runners
    }

    fn entry(&self, stream: &Arc<Stream>, arguments: &[Argument], signature: &Signature) -> Result<Arc<Entry>> {
        let find = || {
            let entry = self.state.lock().entries.get(signature).cloned()?;
            entry.touch();
            counters::FUNCTION_HITS.increment(stream.core.timeline_id());
            Some(entry)
        };
        if let Some(entry) = find() {
            return Ok(entry);
        }
        let turn = self.state.lock().tracing.entry(signature.clone()).or_default().clone();
        let _turn = turn.try_lock_for(PATIENCE);
        let outcome = find().map_or_else(|| self.add_entry(stream, arguments, signature), Ok);
        self.state.lock().tracing.remove(signature);
        outcome
    }

    fn add_entry(&self, stream: &Arc<Stream>, arguments: &[Argument], signature: &Signature) -> Result<Arc<Entry>> {
        counters::FUNCTION_TRACES.increment();
        let trace = Arc::new(Trace::new(stream, &*self.body, arguments, Reach::Signature)?);
        let last_used = AtomicU64::new(self.clock.0.fetch_add(1, Relaxed) + 1);
        let entry = Arc::new(Entry { trace, clock: self.clock.clone(), last_used, is_evicted: false.into() });
        let mut state = self.state.lock();
        let entry = state
            .entries
            .entry(signature.clone())
            .or_insert_with(|| {
                counters::FUNCTION_ENTRIES_ADDED.increment();
                entry
            })
            .clone();
        let evicted = state.shrink(settings::FUNCTION_CACHE_ENTRIES.number() as usize);
        counters::FUNCTION_EVICTIONS.add(evicted.len() as u64);
        drop(state);
        Ok(entry)
    }
}

/// An entry and its runners, which the caller drops once it holds no lock.
type Evicted = (Option<Arc<Entry>>, Vec<Box<Warm>>);

impl State {
    fn shrink(&mut self, capacity: usize) -> Vec<Evicted> {
        let excess = self.entries.len().saturating_sub(capacity);
        if excess == 0 {
            return Vec::new();
        }
        let mut by_age: Vec<_> =
            self.entries.iter().map(|(signature, entry)| (entry.last_used.load(Relaxed), signature)).collect();
        by_age.select_nth_unstable_by_key(excess - 1, |&(last_used, _)| last_used);
        let oldest: Vec<_> = by_age[..excess].iter().map(|&(_, signature)| signature.clone()).collect();
        counters::FUNCTION_ENTRIES_REMOVED.add(excess as u64);
        let evict = |signature: &Signature| {
            let entry = self.entries.remove(signature).inspect(|entry| entry.is_evicted.store(true, Relaxed));
            (entry, self.runners.values().filter_map(|runners| runners.places.lock().remove(signature)?).collect())
        };
        oldest.iter().map(evict).collect()
    }
}

impl Drop for Function {
    /// Threads' notes outlive the function, so what they lead to is emptied.
    fn drop(&mut self) {
        self.state.get_mut().shrink(0);
    }
}
