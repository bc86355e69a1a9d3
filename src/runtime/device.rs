//! A device in use: its back end, its pools and its timelines. Devices live as long as the process.

use super::memory::{Figures, Pool, Sizing, Taken, release};
use super::order::{Timeline, Timelines};
use crate::backend::{self, Dialect, MemoryKind};
use crate::base::{Code, Result};
use parking_lot::Mutex;
use std::sync::atomic::AtomicUsize;

static IN_USE: Mutex<Vec<&'static Device>> = Mutex::new(Vec::new());

static PRESSURE_HOOKS: Mutex<Vec<fn()>> = Mutex::new(Vec::new());

/// Adds a hook that gives up a cache when memory runs out. A hook that was added before is not added again.
pub fn on_memory_pressure(hook: fn()) {
    let mut hooks = PRESSURE_HOOKS.lock();
    if !hooks.iter().any(|&known| std::ptr::fn_addr_eq(known, hook)) {
        hooks.push(hook);
    }
}

pub struct Device {
    pub backend: &'static dyn backend::Device,
    /// The device's place among the devices in use.
    pub index: usize,
    /// These two are copies of what the back end says, since every launch asks for them.
    pub dialect: Dialect,
    pub is_cpu_addressable: bool,
    own: Pool,
    shared: Pool,
    pub(super) timelines: Timelines,
    /// How many streams the application has on the device.
    pub(super) live_streams: AtomicUsize,
}

impl Device {
    /// No name means `$SPRY_DEVICE`, else the first GPU, else the CPU.
    pub fn named(name: Option<&str>) -> Result<&'static Self> {
        let open = |name: &str| backend::open(&name.trim().to_lowercase());
        let backend = match (name, std::env::var("SPRY_DEVICE")) {
            (Some(name), _) => open(name)?,
            (None, Ok(name)) if !name.trim().is_empty() => open(&name).map_err(|error| error.within("SPRY_DEVICE"))?,
            (None, _) => backend::devices().next().unwrap_or_else(backend::cpu_device),
        };
        Ok(Self::of(backend))
    }

    pub fn of(backend: &'static dyn backend::Device) -> &'static Self {
        let mut in_use = IN_USE.lock();
        if let Some(device) = in_use.iter().find(|device| device.id() == backend.id()) {
            return device;
        }
        let device = Box::leak(Box::new(Self {
            backend,
            index: in_use.len(),
            dialect: backend.dialect(),
            is_cpu_addressable: backend.is_cpu_addressable(),
            own: Pool::new(backend, MemoryKind::Own),
            shared: Pool::new(backend, MemoryKind::Shared),
            timelines: Timelines::new(backend.id()),
            live_streams: AtomicUsize::new(0),
        }));
        in_use.push(device);
        device
    }

    pub fn in_use() -> Vec<&'static Self> {
        IN_USE.lock().clone()
    }

    pub fn id(&self) -> &str {
        self.backend.id()
    }

    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    #[inline]
    pub(super) fn pool(&self, kind: MemoryKind) -> &Pool {
        if kind == MemoryKind::Own || self.is_cpu_addressable { &self.own } else { &self.shared }
    }

    /// It may wait for the device, so the caller holds no stream's lock.
    #[inline(always)]
    pub(super) fn allocate(&self, pool: &Pool, timeline: &Timeline, bytes: u64) -> Result<Taken> {
        match pool.take(timeline, bytes) {
            Some(block) => Ok(block),
            None => self.allocate_uncached(pool, timeline, bytes),
        }
    }

    /// Serves a request that `Pool::take` could not.
    #[cold]
    pub(super) fn allocate_uncached(&self, pool: &Pool, timeline: &Timeline, bytes: u64) -> Result<Taken> {
        match pool.take_or_grow(&self.timelines, timeline, bytes, Sizing::Roomy) {
            Err(error) if error.code() == Code::OutOfMemory => self.relieve()?,
            outcome => return outcome,
        }
        match pool.take_or_grow(&self.timelines, timeline, bytes, Sizing::Tight) {
            Err(error) if error.code() == Code::OutOfMemory => Err(error.within(pool.describe_exhaustion(bytes))),
            outcome => outcome,
        }
    }

    pub fn own_memory(&self) -> Figures {
        self.own.figures()
    }

    pub fn page_locked_memory(&self) -> Figures {
        self.shared.figures()
    }

    pub fn launches(&self) -> u64 {
        self.timelines.all().into_iter().map(Timeline::launches).sum()
    }

    /// Waits for all work on the device.
    pub(super) fn sync(&self) -> Result<()> {
        let issued: Vec<_> = self.timelines.all().into_iter().map(|timeline| (timeline, timeline.issued())).collect();
        if issued.iter().any(|(timeline, _)| !timeline.is_synchronous()) {
            log!("wait for all work on {}", self.id());
        }
        if self.backend.sync()? {
            issued.into_iter().for_each(|(timeline, sequence)| timeline.complete(sequence));
        }
        self.timelines.recycle_drained(usize::MAX);
        Ok(())
    }

    /// Gives up idle plans and unused memory.
    pub(super) fn relieve(&self) -> Result<()> {
        log!("out of memory on {}: releasing caches", self.id());
        let hooks = PRESSURE_HOOKS.lock().clone();
        hooks.into_iter().for_each(|hook| hook());
        self.sync()?;
        [&self.own, &self.shared].iter().for_each(|pool| pool.release_unused(&self.timelines));
        Ok(())
    }

    /// For a driver call that allocates behind the pools' back: if memory runs out, it is tried again after relief.
    pub fn making_room<T>(&self, call: impl Fn() -> Result<T>) -> Result<T> {
        call().or_else(|error| {
            if error.code() == Code::OutOfMemory { self.relieve().and_then(|()| call()) } else { Err(error) }
        })
    }

    /// Gives all unused memory back, and starts the peaks afresh.
    /// It runs release callbacks, so the caller holds no lock.
    pub fn trim(&self) -> Result<()> {
        // A device that never had a stream holds nothing, and must not be started for this.
        if !self.timelines.is_empty() {
            // A lost device has no work left to wait for.
            self.sync().or_else(|error| if error.code() == Code::DeviceLost { Ok(()) } else { Err(error) })?;
            // A callback may free a buffer, whose memory this trim should give back too.
            release::request_check();
            release::run_requested_releases();
            for pool in [&self.own, &self.shared] {
                pool.release_unused(&self.timelines);
                pool.reset_peaks();
            }
        }
        Ok(())
    }
}
