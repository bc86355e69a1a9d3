//! Where a stream's kernels report an index that is out of range. They go on, so the device is not lost.

use crate::backend::{self, MemoryKind};
use crate::base::Result;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::*};

/// `Faults::Report` of `skeleton/faults.hpp`.
#[repr(C)]
struct Report {
    index: AtomicI64,
    length_plus_one: AtomicI64,
}

/// Its memory is made at first use, and is never freed, since graphs of the application's may refer to it.
#[derive(Default)]
pub struct FaultRecord {
    pointer: AtomicU64,
    allocating: Mutex<()>,
}

impl FaultRecord {
    pub fn pointer(&self, device: &dyn backend::Device) -> Result<u64> {
        let _alone = self.allocating.lock();
        if self.pointer.load(Relaxed) == 0 {
            let pointer = device.allocate(MemoryKind::Shared, size_of::<Report>() as u64)?;
            // SAFETY: the host can address this new memory, which is aligned and large enough.
            unsafe { (pointer as *mut Report).write_bytes(0, 1) };
            self.pointer.store(pointer, Release);
        }
        Ok(self.pointer.load(Relaxed))
    }

    /// Gives the fault that was reported since the last call, if there is one.
    #[inline]
    pub fn take(&self) -> Result<()> {
        // SAFETY: a pointer that is not null is to a report that is never freed.
        match unsafe { (self.pointer.load(Acquire) as *const Report).as_ref() } {
            Some(report) if report.length_plus_one.load(Relaxed) != 0 => report.take(),
            _ => Ok(()),
        }
    }
}

impl Report {
    #[cold]
    fn take(&self) -> Result<()> {
        let (index, length) = (self.index.load(Relaxed), self.length_plus_one.swap(0, Relaxed) - 1);
        if length < 0 {
            return Ok(());
        }
        bail!(KernelFault, "an array of indices holds {index}, which is out of range for an axis of length {length}")
    }
}
