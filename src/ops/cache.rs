//! The launch cache. Each thread keeps the plans of the calls that it has made, by operation, device, settings and
//! signature, so that a call like an earlier one only fills in addresses and scalars. No thread shares it, and no
//! caller can see it.
//!
//! A plan can also be found by the names of the arguments that it last ran on. Its launch is then ready as it is, but
//! for scalars and host data, which change at every call and are written in as revisions.

use super::operation::{Key, Operation, Plan};
use super::signature::{Signature, phase_mask};
use crate::base::fork::LeakedInChild;
use crate::base::{Result, settings};
use crate::kernel::{Operand, Revision};
use crate::runtime::{Device, Launch, Work};
use smallvec::SmallVec;
use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A plan may be in any of the ways of the one set that its hash picks.
const WAYS: usize = 8;
/// A plan keeps its code loaded, so a thread has fewer sets when `kernel.cache_entries` is low.
const MIN_SETS: u64 = 8;
const MAX_SETS: u64 = 128;
/// Several for each plan, so that few calls share one.
const HINTS_PER_SET: usize = 8 * WAYS;

/// When this changes, each thread empties its cache at its next miss.
static GENERATION: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static CACHE: LeakedInChild<RefCell<Cache>> =
        const { LeakedInChild::new(RefCell::new(Cache::EMPTY)) };
}

/// What a caller calls an argument. Equal names must stand for equal operands, addresses and values included, but for
/// those that every call revises.
pub type ArgumentName = [u64; 3];

struct Cache {
    /// Their number is 0 or a power of two.
    sets: Vec<Set>,
    /// By the hash of a key and argument names: where the plan was that last ran on those, counting ways across sets.
    hints: Vec<u16>,
    /// The last hint that was followed. It is tried first, since a loop of one call need not wait for a hash.
    last_hint: u16,
    generation: u64,
    evictions: usize,
}

#[derive(Default)]
struct Set {
    /// A part of each entry's hash.
    tags: [u32; WAYS],
    entries: [Option<Box<Entry>>; WAYS],
}

struct Entry {
    setup: Setup,
    /// The arguments that the plan's launch is ready for, if there are any.
    ready_for: SmallVec<[ArgumentName; 4]>,
    signature: Signature,
    /// Bit `k` is set if the operation writes operand `k`, of the first 64.
    written: u64,
    plan: Box<dyn Plan>,
}

#[derive(Clone, Copy, PartialEq)]
struct Setup {
    key: Key,
    device: usize,
    epoch: u64,
}

/// A call, as the cache looks for it.
struct Query<'a> {
    setup: Setup,
    operands: &'a [Operand<'a>],
    phase_mask: u64,
    hash: u64,
}

#[inline(always)]
fn mix(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Setup {
    #[inline(always)]
    fn new(key: Key, device: &Device) -> Self {
        Self { key, device: device.index, epoch: settings::code_epoch() }
    }

    #[inline(always)]
    fn hash(&self) -> u64 {
        let Key([kind, first, second, third]) = self.key;
        mix(mix(kind ^ self.device as u64, first), second ^ third.rotate_left(32))
    }
}

impl<'a> Query<'a> {
    #[inline(always)]
    fn new(key: Key, device: &Device, operands: &'a [Operand<'a>]) -> Self {
        let (setup, phase_mask) = (Setup::new(key, device), phase_mask(device));
        let mut hash = setup.hash();
        for operand in operands {
            hash = mix(hash, Signature::summary(operand, phase_mask));
        }
        Self { setup, operands, phase_mask, hash }
    }

    #[inline(always)]
    fn tag(&self) -> u32 {
        (self.hash >> 24) as u32
    }
}

impl Entry {
    #[inline(always)]
    fn is_ready_for(&self, setup: &Setup, names: &[ArgumentName]) -> bool {
        if self.setup != *setup || self.ready_for.len() != names.len() || names.is_empty() {
            return false;
        }
        // The names are a few words long, so a call to memcmp would cost more than the loop.
        let mut differences = 0;
        for (ours, theirs) in self.ready_for.iter().zip(names) {
            differences |= (ours[0] ^ theirs[0]) | (ours[1] ^ theirs[1]) | (ours[2] ^ theirs[2]);
        }
        differences == 0
    }
}

impl Cache {
    const EMPTY: Self = Self { sets: Vec::new(), hints: Vec::new(), last_hint: 0, generation: 0, evictions: 0 };

    #[inline(always)]
    fn set_index(&self, query: &Query) -> usize {
        (query.hash >> 56) as usize & self.sets.len().wrapping_sub(1)
    }

    #[inline(always)]
    fn set_of(&mut self, query: &Query) -> Option<&mut Set> {
        let index = self.set_index(query);
        self.sets.get_mut(index)
    }

    #[inline(always)]
    fn hint(&mut self, setup: &Setup, names: &[ArgumentName]) -> Option<&mut u16> {
        let digest = names.iter().fold(0u64, |digest, name| digest.rotate_left(11).wrapping_add(name[1]));
        let index = (mix(setup.key.0[1], digest) >> 48) as usize & self.hints.len().wrapping_sub(1);
        self.hints.get_mut(index)
    }

    /// `position` counts ways across sets.
    #[inline(always)]
    fn at(&mut self, position: usize) -> Option<&mut Option<Box<Entry>>> {
        Some(&mut self.sets.get_mut(position / WAYS)?.entries[position % WAYS])
    }

    /// The position of the query's plan, as `at` takes it.
    #[inline(always)]
    fn find(&self, query: &Query) -> Option<usize> {
        let index = self.set_index(query);
        let set = self.sets.get(index)?;
        let answers =
            |entry: &Entry| entry.setup == query.setup && entry.signature.matches(query.operands, query.phase_mask);
        // All tags are compared at once, which spares a branch that no processor could foresee.
        let mut ways = (0..WAYS).fold(0u32, |ways, way| ways | u32::from(set.tags[way] == query.tag()) << way);
        while ways != 0 {
            let way = ways.trailing_zeros() as usize % WAYS;
            if set.entries[way].as_deref().is_some_and(answers) {
                return Some(index * WAYS + way);
            }
            ways &= ways - 1;
        }
        None
    }

    /// Frees a way for the query's plan, and gives what was there. Entries leave in an order that has nothing to do
    /// with their use, so that a loop over too many for a set still finds most.
    #[inline(never)]
    fn make_room(&mut self, query: &Query) -> Option<Box<Entry>> {
        let generation = GENERATION.load(Relaxed);
        if self.sets.is_empty() || self.generation != generation {
            let wanted = settings::KERNEL_CACHE_ENTRIES.number() / (2 * WAYS as u64);
            self.sets.clear();
            self.sets.resize_with(wanted.clamp(MIN_SETS, MAX_SETS).next_power_of_two() as usize, Set::default);
            self.hints.resize(self.sets.len() * HINTS_PER_SET, 0);
            self.generation = generation;
        }
        let victim = (self.evictions ^ query.tag() as usize) % WAYS;
        let set = self.set_of(query)?;
        let evicted = if set.entries.iter().all(Option::is_some) { set.entries[victim].take() } else { None };
        self.evictions = self.evictions.wrapping_add(evicted.is_some().into());
        evicted
    }

    /// If nested calls have filled the set meanwhile, the entry is given back.
    #[inline]
    fn put(&mut self, query: &Query, entry: Box<Entry>) -> Option<Box<Entry>> {
        let Some(set) = self.set_of(query) else { return Some(entry) };
        let Some(way) = set.entries.iter().position(Option::is_none) else { return Some(entry) };
        set.tags[way] = query.tag();
        set.entries[way].replace(entry)
    }
}

/// `None` on a thread that is exiting, which keeps nothing.
#[inline(always)]
fn with_cache<R>(body: impl FnOnce(&mut Cache) -> Option<R>) -> Option<R> {
    // The body runs outside `try_with`, which the compiler would not inline with it.
    let cache = CACHE.try_with(|cache| std::ptr::from_ref::<RefCell<Cache>>(cache)).ok()?;
    // SAFETY: the thread's cache is alive now, and is destroyed only by this thread, after this call has returned.
    body(&mut *unsafe { &*cache }.try_borrow_mut().ok()?)
}

/// Calls `body` with the plan of `operation` for these operands. The plan is out of the cache meanwhile, so that it may
/// run other operations.
#[inline]
pub fn with_plan<R>(
    work: &mut Work,
    operation: &(impl Operation + ?Sized),
    operands: &[Operand],
    body: impl FnOnce(&mut Work, &mut dyn Plan) -> Result<R>,
) -> Result<R> {
    let Some(key) = operation.key() else {
        let mut plan = operation.plan(work, operands, None)?;
        return body(work, &mut *plan);
    };
    let query = Query::new(key, work.device(), operands);
    let mut entry = match with_cache(|cache| cache.at(cache.find(&query)?)?.take()) {
        Some(entry) => entry,
        None => plan_anew(work, operation, &query)?,
    };
    entry.ready_for.clear();
    let outcome = body(work, &mut *entry.plan);
    drop(with_cache(|cache| cache.put(&query, entry)));
    outcome
}

#[inline(never)]
fn plan_anew(work: &mut Work, operation: &(impl Operation + ?Sized), query: &Query) -> Result<Box<Entry>> {
    let (spare, mut signature) = match with_cache(|cache| cache.make_room(query)) {
        Some(evicted) => (Some(evicted.plan), evicted.signature),
        None => (None, Signature::default()),
    };
    let plan = operation.plan(work, query.operands, spare)?;
    signature.set(query.operands, query.phase_mask);
    let positions = 0..query.operands.len().min(u64::BITS as usize);
    let written = positions.fold(0, |bits, position| bits | u64::from(operation.effect(position).writes) << position);
    Ok(Box::new(Entry { setup: query.setup, ready_for: SmallVec::new(), signature, written, plan }))
}

/// For a caller that has only an operation's key: if this thread has its plan and that is a sole launch, hands `body`
/// the launch and a bit for each operand that it writes. It never waits or drops a buffer.
#[inline(always)]
pub fn with_cached_launch<R>(
    key: Key,
    device: &Device,
    operands: &[Operand],
    names: &[ArgumentName],
    body: impl FnOnce(Launch, u64) -> R,
) -> Option<R> {
    let query = Query::new(key, device, operands);
    with_cache(|cache| {
        let position = cache.find(&query)?;
        *cache.hint(&query.setup, names)? = position as u16;
        let entry = cache.at(position)?.as_mut()?;
        entry.ready_for.clear();
        if !entry.plan.make_ready(operands) {
            return None;
        }
        entry.ready_for.extend_from_slice(names);
        Some(body(entry.plan.ready_launch(&[])?, entry.written))
    })
}

/// As `with_cached_launch`, if that last used the plan, and for arguments of these names.
#[inline(always)]
pub fn with_ready_launch<R>(
    key: Key,
    device: &Device,
    names: &[ArgumentName],
    revisions: &[(usize, Revision)],
    body: impl FnOnce(Launch, u64) -> R,
) -> Option<R> {
    let setup = Setup::new(key, device);
    with_cache(|cache| {
        let last = cache.at(cache.last_hint.into())?;
        let entry = if last.as_ref().is_some_and(|entry| entry.is_ready_for(&setup, names)) {
            cache.at(cache.last_hint.into())?.as_mut()?
        } else {
            cache.last_hint = *cache.hint(&setup, names)?;
            cache.at(cache.last_hint.into())?.as_mut().filter(|entry| entry.is_ready_for(&setup, names))?
        };
        Some(body(entry.plan.ready_launch(revisions)?, entry.written))
    })
}

/// Empties this thread's cache now, and each other thread's when it next plans.
pub fn forget_plans() {
    GENERATION.fetch_add(1, Relaxed);
    drop(with_cache(|cache| Some(std::mem::replace(cache, Cache::EMPTY))));
}
