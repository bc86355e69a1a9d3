//! Each device's recipes, least recently used first out. Planning holds up only the threads that want the same one.

use super::recipe::Recipe;
use super::spec::{Placement, Request, Spec};
use super::{planner, retirement};
use crate::base::lock::ShortLock;
use crate::base::{Result, settings};
use crate::layout::{Dtype, Layout};
use crate::runtime::{Device, Work, on_memory_pressure};
use lru::{DefaultHasher, LruCache};
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// A request, and its recipe once that is planned.
pub struct Entry {
    spec: Spec,
    dtypes: [Dtype; 2],
    layouts: [Layout; 2],
    placement: Placement,
    recipe: OnceLock<Result<Recipe>>,
    pub ticket: Ticket,
}

/// Finds an entry again without its request, for as long as it is cached. It keeps nothing alive.
#[derive(Clone, Copy)]
pub struct Ticket {
    hash: u64,
    /// Never given to another entry.
    serial: u64,
}

impl Entry {
    fn new(request: &Request, hash: u64) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let ticket = Ticket { hash, serial: SERIAL.fetch_add(1, Relaxed) };
        let Request { spec, dtypes, layouts, placement } = *request;
        Self {
            spec: spec.clone(),
            dtypes,
            layouts: layouts.map(Layout::clone),
            placement,
            recipe: OnceLock::new(),
            ticket,
        }
    }

    #[inline]
    fn answers(&self, request: &Request) -> bool {
        let Self { spec, dtypes, layouts, placement, .. } = self;
        *request == Request { spec, dtypes: *dtypes, layouts: layouts.each_ref(), placement: *placement }
    }

    /// Waits if another thread is planning it.
    #[inline]
    pub fn recipe(&self) -> Result<&Recipe> {
        self.recipe.get().unwrap_or_else(|| self.recipe.wait()).as_ref().map_err(Clone::clone)
    }

    fn bytes(&self) -> u64 {
        self.recipe().map_or(0, |recipe| recipe.bytes)
    }
}

/// One device's cache. They form a list, in the order of the devices' indices, that needs no lock to walk.
struct Cache {
    hasher: DefaultHasher,
    state: ShortLock<State>,
    next: OnceLock<Box<Cache>>,
}

struct State {
    /// By the hash of the request, so that a look-up copies nothing.
    planned: LruCache<u64, Arc<Entry>>,
    planning: Vec<Arc<Entry>>,
    bytes: u64,
    created: u64,
    hits: u64,
    misses: u64,
    evictions: u64,
}

static FIRST: OnceLock<Box<Cache>> = OnceLock::new();

impl Cache {
    #[inline]
    fn of(device: &Device) -> &'static Self {
        (0..device.index).fold(FIRST.get_or_init(Self::new), |cache, _| cache.next.get_or_init(Self::new))
    }

    fn all() -> impl Iterator<Item = &'static Self> {
        std::iter::successors(FIRST.get(), |cache| cache.next.get()).map(|cache| &**cache)
    }

    #[cold]
    fn new() -> Box<Self> {
        on_memory_pressure(clear_cache);
        let (planned, planning) = (LruCache::unbounded(), Vec::new());
        let state = State { planned, planning, bytes: 0, created: 0, hits: 0, misses: 0, evictions: 0 };
        Box::new(Self { hasher: DefaultHasher::default(), state: ShortLock::new(state), next: OnceLock::new() })
    }

    #[cold]
    fn plan(&self, device: &'static Device, hash: u64, request: &Request) -> Arc<Entry> {
        let entry = Arc::new(Entry::new(request, hash));
        let mut state = self.state.lock();
        let found = state.planned.get(&hash).filter(|entry| entry.answers(request)).cloned();
        if let Some(shared) = found.or_else(|| state.planning.iter().find(|entry| entry.answers(request)).cloned()) {
            state.hits += 1;
            return shared;
        }
        state.misses += 1;
        state.planning.push(entry.clone());
        drop(state);

        // Others may be waiting, so even a panic must leave an answer.
        let planning = std::panic::AssertUnwindSafe(|| planner::plan(device, request));
        let outcome =
            std::panic::catch_unwind(planning).unwrap_or_else(|_| bail!(Internal, "planning a transform panicked"));
        let succeeded = entry.recipe.get_or_init(|| outcome).is_ok();

        let mut state = self.state.lock();
        state.planning.retain(|other| !Arc::ptr_eq(other, &entry));
        state.created += u64::from(succeeded);
        let fits = settings::FFT_CACHE_PLANS.is_on() && entry.bytes() <= settings::FFT_CACHE_BYTES.number();
        let mut displaced = None;
        if succeeded && fits {
            displaced = state.planned.put(hash, entry.clone());
            state.bytes = state.bytes + entry.bytes() - displaced.as_deref().map_or(0, Entry::bytes);
        }
        let evicted = state.evict_to_limits();
        drop(state);
        drop((displaced, evicted));
        entry
    }
}

impl State {
    /// The caller drops the result after the lock.
    #[must_use]
    fn evict_to_limits(&mut self) -> Vec<Arc<Entry>> {
        let (plans, bytes) = (settings::FFT_CACHE_PLANS.number(), settings::FFT_CACHE_BYTES.number());
        let mut evicted = Vec::new();
        while (self.planned.len() as u64 > plans || self.bytes > bytes)
            && let Some((_, entry)) = self.planned.pop_lru()
        {
            self.bytes -= entry.bytes();
            self.evictions += 1;
            evicted.push(entry);
        }
        evicted
    }
}

#[inline]
pub fn find(work: &mut Work, request: &Request) -> Result<Arc<Entry>> {
    let cache = Cache::of(work.device());
    let hash = cache.hasher.hash_one(request);
    let mut state = cache.state.lock();
    if let Some(entry) = state.planned.get(&hash).filter(|entry| entry.answers(request)).cloned() {
        state.hits += 1;
        return Ok(entry);
    }
    drop(state);
    work.pause();
    let entry = cache.plan(work.device(), hash, request);
    entry.recipe()?;
    Ok(entry)
}

#[inline]
pub fn find_again(device: &Device, ticket: Ticket) -> Option<Arc<Entry>> {
    let mut state = Cache::of(device).state.lock();
    let entry = state.planned.get(&ticket.hash).filter(|entry| entry.ticket.serial == ticket.serial)?.clone();
    state.hits += 1;
    Some(entry)
}

/// For a plan that never enters the cache.
pub fn count_plan(device: &Device) {
    Cache::of(device).state.lock().created += 1;
}

/// Evicts what the settings no longer have room for.
pub fn apply_limits() {
    for cache in Cache::all() {
        let evicted = cache.state.lock().evict_to_limits();
        drop(evicted);
    }
}

/// Waits until the plans that nothing else holds are destroyed, which is after the work that was queued before.
pub fn clear_cache() {
    for cache in Cache::all() {
        let mut state = cache.state.lock();
        let cleared = std::mem::replace(&mut state.planned, LruCache::unbounded());
        state.bytes = 0;
        drop(state);
        drop(cleared);
    }
    retirement::finish();
}

/// Of one device, or summed over all.
pub fn stat(name: &str, device: Option<&Device>) -> Option<u64> {
    let read: fn(&State) -> u64 = match name {
        "fft.plans_created" => |state| state.created,
        "fft.plans_cached" => |state| state.planned.len() as u64,
        "fft.cache_hits" => |state| state.hits,
        "fft.cache_misses" => |state| state.misses,
        "fft.cache_evictions" => |state| state.evictions,
        "fft.cache_bytes" => |state| state.bytes,
        _ => return None,
    };
    let asked = Cache::all().enumerate().filter(|(index, _)| device.is_none_or(|device| device.index == *index));
    Some(asked.map(|(_, cache)| read(&cache.state.lock())).sum())
}
