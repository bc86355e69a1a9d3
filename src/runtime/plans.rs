//! A cache of a library's plans for each device, least recently used first out.
//!
//! Threads that miss together build once, and building holds up only the threads that want the same plan. Every cache
//! is emptied when memory runs out and by `clear_all`.

use super::{Device, Work, on_memory_pressure};
use crate::backend;
use crate::base::Result;
use crate::base::lock::ShortLock;
use crate::base::settings::Setting;
use lru::{DefaultHasher, LruCache};
use parking_lot::Mutex;
use std::hash::{BuildHasher, Hash};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Once, OnceLock};

pub trait Cacheable: Send + Sync + 'static {
    /// Everything that decides the plan on a device.
    type Key: Send + Sync;

    /// An estimate of what the plan holds while idle, which is its weight in the cache.
    fn bytes(&self) -> u64;
}

/// A borrowed form of a key, so that a look-up copies nothing.
pub trait Lookup<Key>: Hash {
    fn matches(&self, key: &Key) -> bool;
    fn to_key(&self) -> Key;
}

/// A key, and its plan once that is built. Whoever holds an entry keeps its plan, whatever the cache does.
pub struct Entry<P: Cacheable> {
    key: P::Key,
    plan: OnceLock<Result<P>>,
    pub ticket: Ticket,
}

/// Finds an entry again without its key, for as long as it is cached. It keeps nothing alive.
#[derive(Clone, Copy)]
pub struct Ticket {
    hash: u64,
    /// Never given to another entry.
    serial: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Counters {
    pub created: u64,
    pub cached: u64,
    pub bytes: u64,
    pub hits: u64,
    pub misses: u64,
    pub evictions: u64,
}

/// Declare it as a static. Its limits hold for each device.
pub struct PlanCache<P: Cacheable> {
    max_plans: &'static Setting,
    max_bytes: &'static Setting,
    first: OnceLock<Box<DeviceCache<P>>>,
    registered: Once,
}

/// These form a list, in the order of the devices' indices, that needs no lock to walk.
struct DeviceCache<P: Cacheable> {
    hasher: DefaultHasher,
    state: ShortLock<State<P>>,
    next: OnceLock<Box<Self>>,
}

struct State<P: Cacheable> {
    /// By the hash of the key.
    built: LruCache<u64, Arc<Entry<P>>>,
    building: Vec<Arc<Entry<P>>>,
    counters: Counters,
}

/// For each cache in use, a function that empties it.
static CLEARERS: Mutex<Vec<&'static (dyn Fn() + Sync)>> = Mutex::new(Vec::new());

/// Empties every cache, and waits as `PlanCache::clear` does.
pub fn clear_all() {
    let clearers = CLEARERS.lock().clone();
    clearers.iter().for_each(|clear| clear());
    backend::finish_destroying();
}

impl<P: Cacheable> Entry<P> {
    /// Waits if another thread is building it.
    #[inline]
    pub fn plan(&self) -> Result<&P> {
        self.plan.get().unwrap_or_else(|| self.plan.wait()).as_ref().map_err(Clone::clone)
    }

    fn bytes(&self) -> u64 {
        self.plan().map_or(0, P::bytes)
    }
}

impl<P: Cacheable> PlanCache<P> {
    pub const fn new(max_plans: &'static Setting, max_bytes: &'static Setting) -> Self {
        Self { max_plans, max_bytes, first: OnceLock::new(), registered: Once::new() }
    }

    /// The entry for the work's device, whose plan is built. A miss pauses the work, and a failure is not kept.
    #[inline]
    pub fn find(
        &'static self,
        work: &mut Work,
        key: &impl Lookup<P::Key>,
        build: impl FnOnce() -> Result<P>,
    ) -> Result<Arc<Entry<P>>> {
        let cache = self.of(work.device());
        let hash = cache.hasher.hash_one(key);
        if let Some(entry) = cache.state.lock().hit(hash, |entry| key.matches(&entry.key)) {
            return Ok(entry);
        }
        work.pause();
        let entry = self.build(cache, hash, key, build);
        entry.plan()?;
        Ok(entry)
    }

    #[inline]
    pub fn find_again(&self, device: &Device, ticket: Ticket) -> Option<Arc<Entry<P>>> {
        self.of(device).state.lock().hit(ticket.hash, |entry| entry.ticket.serial == ticket.serial)
    }

    /// For a plan that never enters the cache.
    pub fn count_created(&self, device: &Device) {
        self.of(device).state.lock().counters.created += 1;
    }

    /// Evicts what the settings no longer have room for.
    pub fn apply_limits(&self) {
        self.all().for_each(|cache| self.evict_to_limits(cache));
    }

    /// Waits until the plans that nothing else holds are destroyed, which is after the work that was queued before.
    pub fn clear(&self) {
        self.drop_entries();
        backend::finish_destroying();
    }

    /// One counter of one device, or its sum over all.
    pub fn count(&self, device: Option<&Device>, read: fn(&Counters) -> u64) -> u64 {
        let asked = self.all().enumerate().filter(|(index, _)| device.is_none_or(|device| device.index == *index));
        asked.map(|(_, cache)| read(&cache.state.lock().counters)).sum()
    }

    #[inline]
    fn of(&self, device: &Device) -> &DeviceCache<P> {
        let first = self.first.get_or_init(DeviceCache::new);
        (0..device.index).fold(first, |cache, _| cache.next.get_or_init(DeviceCache::new))
    }

    fn all(&self) -> impl Iterator<Item = &DeviceCache<P>> {
        std::iter::successors(self.first.get(), |cache| cache.next.get()).map(|cache| &**cache)
    }

    #[cold]
    fn build(
        &'static self,
        cache: &DeviceCache<P>,
        hash: u64,
        key: &impl Lookup<P::Key>,
        build: impl FnOnce() -> Result<P>,
    ) -> Arc<Entry<P>> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        self.registered.call_once(|| {
            CLEARERS.lock().push(Box::leak(Box::new(|| self.drop_entries())));
            on_memory_pressure(clear_all);
        });
        let ticket = Ticket { hash, serial: SERIAL.fetch_add(1, Relaxed) };
        let entry = Arc::new(Entry { key: key.to_key(), plan: OnceLock::new(), ticket });

        let mut state = cache.state.lock();
        if let Some(built) = state.hit(hash, |other| key.matches(&other.key)) {
            return built;
        }
        if let Some(building) = state.building.iter().find(|other| key.matches(&other.key)).cloned() {
            state.counters.hits += 1;
            return building;
        }
        state.counters.misses += 1;
        state.building.push(entry.clone());
        drop(state);

        // Other threads may be waiting, so even a panic must leave an answer.
        let outcome = catch_unwind(AssertUnwindSafe(build)).unwrap_or_else(|_| bail!(Internal, "planning panicked"));
        let succeeded = entry.plan.get_or_init(|| outcome).is_ok();
        let fits = self.max_plans.number() > 0 && entry.bytes() <= self.max_bytes.number();

        let mut state = cache.state.lock();
        state.building.retain(|other| !Arc::ptr_eq(other, &entry));
        state.counters.created += u64::from(succeeded);
        let displaced = if succeeded && fits { state.insert(entry.clone()) } else { None };
        let evicted = state.shrink(self.max_plans.number(), self.max_bytes.number());
        drop(state);
        drop((displaced, evicted));
        entry
    }

    fn evict_to_limits(&self, cache: &DeviceCache<P>) {
        let evicted = cache.state.lock().shrink(self.max_plans.number(), self.max_bytes.number());
        drop(evicted);
    }

    fn drop_entries(&self) {
        for cache in self.all() {
            let mut state = cache.state.lock();
            let cleared = std::mem::replace(&mut state.built, LruCache::unbounded());
            (state.counters.cached, state.counters.bytes) = (0, 0);
            drop(state);
            drop(cleared);
        }
    }
}

impl<P: Cacheable> DeviceCache<P> {
    #[cold]
    fn new() -> Box<Self> {
        let state = State { built: LruCache::unbounded(), building: Vec::new(), counters: Counters::default() };
        Box::new(Self { hasher: DefaultHasher::default(), state: ShortLock::new(state), next: OnceLock::new() })
    }
}

/// Dropping a plan may call the driver, so the caller drops what these methods remove after it has let go of the lock.
impl<P: Cacheable> State<P> {
    #[inline]
    fn hit(&mut self, hash: u64, is_wanted: impl FnOnce(&Entry<P>) -> bool) -> Option<Arc<Entry<P>>> {
        let entry = self.built.get(&hash).filter(|entry| is_wanted(entry))?.clone();
        self.counters.hits += 1;
        Some(entry)
    }

    /// Gives the entry of another key with the same hash, if there was one.
    #[must_use]
    fn insert(&mut self, entry: Arc<Entry<P>>) -> Option<Arc<Entry<P>>> {
        self.counters.bytes += entry.bytes();
        let displaced = self.built.put(entry.ticket.hash, entry);
        self.counters.bytes -= displaced.as_deref().map_or(0, Entry::bytes);
        self.counters.cached = self.built.len() as u64;
        displaced
    }

    #[must_use]
    fn shrink(&mut self, max_plans: u64, max_bytes: u64) -> Vec<Arc<Entry<P>>> {
        let mut evicted = Vec::new();
        while (self.counters.cached > max_plans || self.counters.bytes > max_bytes)
            && let Some((_, entry)) = self.built.pop_lru()
        {
            self.counters.cached -= 1;
            self.counters.bytes -= entry.bytes();
            self.counters.evictions += 1;
            evicted.push(entry);
        }
        evicted
    }
}
