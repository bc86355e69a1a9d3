//! A device in use: its back end, its pools and its lanes. Devices live as long as the process.

use super::lane::Lane;
use super::pool::Pool;
use super::{Figures, release};
use crate::backend::{self, MemoryKind, Queue};
use crate::base::{Code, Result};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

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
    /// Its place among the devices in use.
    pub index: usize,
    pub is_host: bool,
    own: Pool,
    shared: Pool,
    lanes: Mutex<Vec<&'static Lane>>,
    pub(super) live_streams: AtomicUsize,
}

impl Device {
    /// No name means `$SPRY_DEVICE`, else the first GPU, else the CPU.
    pub fn named(name: Option<&str>) -> Result<&'static Self> {
        let open = |name: &str| backend::open(&name.trim().to_lowercase());
        let backend = match (name, std::env::var("SPRY_DEVICE")) {
            (Some(name), _) => open(name)?,
            (None, Ok(name)) if !name.trim().is_empty() => open(&name).map_err(|error| error.within("SPRY_DEVICE"))?,
            (None, _) => backend::devices().next().unwrap_or_else(backend::host),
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
            is_host: backend.is_host(),
            own: Pool::new(backend, MemoryKind::Own),
            shared: Pool::new(backend, MemoryKind::Shared),
            lanes: Mutex::default(),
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
        if kind == MemoryKind::Own || self.is_host { &self.own } else { &self.shared }
    }

    pub fn own_memory(&self) -> Figures {
        self.own.figures()
    }

    pub fn page_locked_memory(&self) -> Figures {
        self.shared.figures()
    }

    pub fn launches(&self) -> u64 {
        self.lanes().iter().map(|lane| lane.launches.load(Relaxed)).sum()
    }

    pub(super) fn lanes(&self) -> Vec<&'static Lane> {
        self.lanes.lock().clone()
    }

    /// A lane whose last stream is freed and whose work is done, or else a new one.
    pub(super) fn open_lane(&'static self, imported: Option<Arc<dyn Queue>>) -> Result<&'static Lane> {
        let lane = self.lanes().into_iter().find(|lane| lane.claim()).unwrap_or_else(|| {
            let mut lanes = self.lanes.lock();
            let lane = &*Box::leak(Box::new(Lane::new(self, lanes.len())));
            lanes.push(lane);
            lane
        });
        self.live_streams.fetch_add(1, Relaxed);
        lane.open(imported).inspect_err(|_| lane.close())?;
        Ok(lane)
    }

    /// Waits for all work on the device.
    pub(super) fn sync(&self) -> Result<()> {
        let issued: Vec<_> = self.lanes().into_iter().map(|lane| (lane, lane.issued())).collect();
        if !self.is_host {
            log!("wait for all work on {}", self.id());
        }
        if self.backend.sync()? {
            issued.into_iter().for_each(|(lane, turn)| lane.complete(turn));
        }
        Ok(())
    }

    /// Gives up idle plans and unused memory.
    pub(super) fn relieve(&self) -> Result<()> {
        log!("out of memory on {}: releasing caches", self.id());
        let hooks = PRESSURE_HOOKS.lock().clone();
        hooks.into_iter().for_each(|hook| hook());
        self.sync()?;
        [&self.own, &self.shared].iter().for_each(|pool| pool.release_unused(self));
        Ok(())
    }

    /// For a driver call that allocates behind the pools' back: if memory runs out, it is tried again after relief.
    pub fn making_room<T>(&self, call: impl Fn() -> Result<T>) -> Result<T> {
        call().or_else(|error| {
            if error.code() == Code::OutOfMemory { self.relieve().and_then(|()| call()) } else { Err(error) }
        })
    }

    /// Gives all unused memory back, and starts the peaks afresh.
    pub fn trim(&self) -> Result<()> {
        // A device that never had a stream holds nothing, and must not be started for this.
        if !self.lanes.lock().is_empty() {
            // A lost device has no work left to wait for.
            self.sync().or_else(|error| if error.code() == Code::DeviceLost { Ok(()) } else { Err(error) })?;
            release::run_those_due();
            for pool in [&self.own, &self.shared] {
                pool.release_unused(self);
                pool.reset_peaks();
            }
        }
        Ok(())
    }
}
