//! spry's own compositions of operations, which a plain call runs as a function so that their steps fuse.

use super::cache::call_once;
use super::runner::{Call, Results, Runner};
use super::signature::Signature;
use super::trace::{Body, Reach, Trace};
use crate::base::{Result, settings};
use crate::ops::Argument;
use crate::runtime::{Buffer, Stream};
use lru::LruCache;
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::sync::{Arc, LazyLock};

/// A composition's name, the numbers that its steps depend on, and its arguments' signature.
type Key = (&'static str, SmallVec<[i64; 8]>, Signature);

/// A trace, and those of its runners that no call has now.
type Entry = (Arc<Trace>, Vec<Runner>);

static COMPOSITIONS: LazyLock<Mutex<LruCache<Key, Entry>>> = LazyLock::new(|| Mutex::new(LruCache::unbounded()));

/// `body` records the same steps whenever the name, the constants and the arguments' signature are the same. It uses no
/// array but those that it is given, so what is kept holds no device memory.
pub fn run_composition(
    stream: &Arc<Stream>,
    (name, constants): (&'static str, &[i64]),
    arguments: &[Argument],
    body: &Body,
) -> Result<Vec<Buffer>> {
    let key = (name, constants.into(), Signature::of(stream.device(), arguments));
    let known = COMPOSITIONS.lock().get_mut(&key).map(|(trace, idle)| idle.pop().ok_or_else(|| trace.clone()));
    let mut runner = match known {
        Some(Ok(runner)) => runner,
        Some(Err(trace)) => Runner::without_graph(trace),
        None => Runner::without_graph(Arc::new(Trace::new(stream, body, arguments, Reach::Signature)?)),
    };
    let (call, mut results) = (Call::plain(stream, arguments), Results::new());
    let has_run = runner.call(&call, &mut results);
    COMPOSITIONS.lock().get_or_insert_mut(key, || (runner.trace.clone(), Vec::new())).1.push(runner);
    shrink_compositions(settings::FUNCTION_CACHE_ENTRIES.number() as usize);
    if !has_run? {
        call_once(body, &call, &mut results)?;
    }
    Ok(results.into_vec())
}

pub fn shrink_compositions(capacity: usize) {
    let mut compositions = COMPOSITIONS.lock();
    let evicted: Vec<_> = (capacity..compositions.len()).filter_map(|_| compositions.pop_lru()).collect();
    // Dropping a plan may unload code, which takes other locks.
    drop(compositions);
    drop(evicted);
}
