//! A piece of memory that buffers view.

use super::device::Device;
use super::memory::release::{self, Release};
use super::memory::{Pool, Taken};
use super::order::Usage;
use super::stream::{Stream, StreamCore};
use crate::backend::MemoryKind;
use crate::base::Result;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// Storage with no memory yet has a made-up address from here on, so that overlap and alignment can be judged.
const UNPLACED: u64 = 1 << 61;

/// Every launch writes the usage, so a storage shares no cache line with what other threads use.
#[repr(align(64))]
pub struct Storage {
    pointer: AtomicU64,
    pub bytes: u64,
    /// Whether the CPU can address the memory.
    pub host_visible: bool,
    pub read_only: bool,
    device: &'static Device,
    origin: Origin,
    pub(super) usage: Usage,
}

enum Origin {
    Pool(&'static Pool, Taken),
    /// There is nothing to give back.
    None,
    Foreign(Option<Release>),
    /// The storage was made on a recorder, and gets memory only if it outlives the recording.
    Promised(OnceLock<Box<Storage>>),
}

/// Memory that its owner lends.
pub struct Foreign {
    pub pointer: u64,
    pub bytes: u64,
    pub read_only: bool,
    pub release: Option<Release>,
}

/// One storage that a call reads, or reads and writes.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub storage: &'a Storage,
    pub writes: bool,
}

impl<'a> Access<'a> {
    #[inline]
    pub(super) fn usage(&self) -> (&'a Usage, bool) {
        (&self.storage.usage, self.writes)
    }
}

impl Storage {
    /// It may wait for the device if memory has run out, so the caller holds no stream's lock.
    #[inline(always)]
    pub fn allocate(stream: &Stream, kind: MemoryKind, bytes: u64) -> Result<Self> {
        let StreamCore { device, timeline } = stream.core;
        let pool = device.pool(kind);
        let block = device.allocate(pool, timeline, bytes)?;
        Ok(Self {
            pointer: block.pointer.into(),
            bytes,
            host_visible: pool.is_cpu_addressable(),
            read_only: false,
            device,
            origin: Origin::Pool(pool, block),
            usage: Usage::new(timeline, block.sequence),
        })
    }

    /// Gives a pool's block back. False for any other memory.
    #[inline]
    pub(super) fn empty(&mut self) -> bool {
        let Origin::Pool(pool, block) = self.origin else { return false };
        std::mem::forget(std::mem::replace(&mut self.origin, Origin::None));
        pool.free(block, &mut self.usage);
        self.usage.forget_history();
        true
    }

    /// Gives new memory to a storage that was emptied, and so has no origin or history to drop.
    #[inline]
    pub(super) fn refill(&mut self, stream: StreamCore, bytes: u64) -> Result<()> {
        let StreamCore { device, timeline } = stream;
        let pool = device.pool(MemoryKind::Own);
        let block = device.allocate(pool, timeline, bytes)?;
        *self.pointer.get_mut() = block.pointer;
        self.bytes = bytes;
        self.host_visible = pool.is_cpu_addressable();
        self.device = device;
        std::mem::forget(std::mem::replace(&mut self.origin, Origin::Pool(pool, block)));
        self.usage.restart(timeline, block.sequence);
        Ok(())
    }

    /// The release is left out, so that a refusal after this does not call it; `adopt` adds it.
    pub(super) fn import(stream: &Stream, memory: &Foreign) -> Result<Self> {
        let Foreign { pointer, bytes, read_only, .. } = *memory;
        require!(pointer != 0 || bytes == 0, "data is NULL; expected {bytes} bytes");
        require!(
            pointer.saturating_add(bytes) < UNPLACED,
            "data at {pointer:#x} with {bytes} bytes overflows the address space"
        );
        if bytes > 0 {
            stream.device().backend.check_import(pointer, bytes)?;
        }
        let mut storage = Self::without_block(stream, pointer, bytes, Origin::None);
        storage.read_only = read_only;
        Ok(storage)
    }

    pub(super) fn adopt(&mut self, release: Option<Release>) {
        self.origin = Origin::Foreign(release);
    }

    /// A storage with no memory, which only orders the work that names it.
    pub fn token(stream: &Stream) -> Self {
        Self::without_block(stream, 0, 0, Origin::None)
    }

    pub fn promise(stream: &Stream, bytes: u64) -> Self {
        Self::without_block(stream, Self::made_up_address(bytes), bytes, Origin::Promised(OnceLock::new()))
    }

    fn without_block(stream: &Stream, pointer: u64, bytes: u64, origin: Origin) -> Self {
        Self {
            pointer: pointer.into(),
            bytes,
            host_visible: stream.device().is_cpu_addressable,
            read_only: false,
            device: stream.device(),
            origin,
            usage: Usage::new(stream.timeline(), 0),
        }
    }

    /// An address that is aligned as a pool would align it, and apart from every other address.
    pub fn made_up_address(bytes: u64) -> u64 {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        UNPLACED + NEXT.fetch_add((bytes + 1).next_multiple_of(256), Ordering::Relaxed) % UNPLACED
    }

    /// Keeps a promise with `memory`, which is new and as large.
    pub fn place(&self, memory: Storage) -> Result<()> {
        if let Origin::Promised(place) = &self.origin {
            // The block's earlier work is not in this storage's record, so it must be over.
            memory.wait(true)?;
            self.pointer.store(place.get_or_init(|| Box::new(memory)).pointer(), Ordering::Release);
        }
        Ok(())
    }

    #[inline]
    pub fn pointer(&self) -> u64 {
        self.pointer.load(Ordering::Acquire)
    }

    /// For a pool's memory, the `timeline_id` of the stream that it was made on. For any other memory, 0.
    #[inline]
    pub fn pooled_home(&self) -> u64 {
        if matches!(self.origin, Origin::Pool(..)) { self.usage.home.id() } else { 0 }
    }

    #[inline]
    pub fn is_placed(&self) -> bool {
        self.pointer() < UNPLACED
    }

    #[inline]
    pub fn device(&self) -> &'static Device {
        self.device
    }

    #[inline]
    pub fn require_placed(&self) -> Result<()> {
        require!(
            self.is_placed(),
            "the buffer was made on a recorder, and has no memory until its program has ended, or ever if that was a \
             function's trace or a loop's body"
        );
        Ok(())
    }

    /// Whether kernels on `device` can address the memory.
    #[inline]
    pub fn reaches(&self, device: &Device) -> bool {
        self.device().is(device) || (self.host_visible && device.is_cpu_addressable)
    }

    #[inline]
    pub fn require_on(&self, device: &Device) -> Result<()> {
        let (own, asked) = (self.device(), device);
        require!(self.reaches(device), "the buffer is on device {}, but the stream is on {}", own.id(), asked.id());
        Ok(())
    }

    /// Blocks the calling thread until it may read, or write, the memory itself.
    pub fn wait(&self, writes: bool) -> Result<()> {
        self.usage.pending(writes).iter().try_for_each(|point| point.wait())
    }

    #[inline]
    pub fn reading(&self) -> Access<'_> {
        Access { storage: self, writes: false }
    }

    #[inline]
    pub fn writing(&self) -> Access<'_> {
        Access { storage: self, writes: true }
    }
}

impl Drop for Storage {
    #[inline]
    fn drop(&mut self) {
        match &mut self.origin {
            Origin::None => {}
            Origin::Pool(pool, block) => pool.free(*block, &mut self.usage),
            Origin::Foreign(release) => {
                if let Some(release) = release.take() {
                    release::after(self.usage.pending(true), release);
                }
            }
            // The block must be freed by this storage's record of use.
            Origin::Promised(place) => {
                if let Some(memory) = place.get_mut() {
                    std::mem::swap(&mut memory.usage, &mut self.usage);
                }
            }
        }
    }
}
