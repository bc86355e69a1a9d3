//! Host data in, an operation, host data out: one launch and one wait, with no copy by the device when the data is
//! small.

use super::cache::with_plan;
use super::dispatch::submit;
use super::operation::{Effect, Operation};
use crate::base::Result;
use crate::kernel::{Operand, Operands};
use crate::layout::View;
use crate::runtime::Work;
use smallvec::SmallVec;
use std::sync::atomic::AtomicU32;

/// Up to this much, a kernel reads and writes host memory itself sooner than the device could copy it.
pub const MAX_MAPPED_BYTES: u64 = 256 << 10;
/// Keeps the flag and each array on cache lines of their own.
const SPACING: u64 = 128;

/// A caller's contiguous array, and whether a call needs its contents, changes them, or both.
#[derive(Clone, Copy)]
pub struct HostArray {
    pub data: u64,
    pub bytes: u64,
    pub read: bool,
    pub written: bool,
    /// Whether a kernel may go to it at random, or with atomics, which is slow across the bus.
    pub scattered: bool,
}

/// Where a GPU finds host arrays for the length of one call.
pub struct Staged {
    pub pointers: SmallVec<[u64; 4]>,
    /// If they are in mapped memory: a zeroed word beside them.
    flag: Option<u64>,
}

impl HostArray {
    pub fn new(view: &View, effect: Effect) -> Self {
        Self {
            data: view.pointer(),
            bytes: view.bytes(),
            // The last byte of a packed array may hold something else too.
            read: effect.reads || !view.is_plain_bytes(),
            written: effect.writes,
            scattered: effect.scattered && effect.writes,
        }
    }

    /// # Safety
    /// The arrays are valid as described until `collect`, and `work` is live on a GPU.
    pub unsafe fn stage(work: &mut Work, arrays: &[Self]) -> Result<Staged> {
        let room = |array: &Self| array.bytes.next_multiple_of(SPACING);
        let total: u64 = arrays.iter().map(room).sum();
        let mapped = total <= MAX_MAPPED_BYTES && !arrays.iter().any(|array| array.scattered);
        let start = if mapped { work.staging(SPACING + total)? } else { work.scratch(SPACING + total)? };
        let mut staged = Staged { pointers: SmallVec::new(), flag: mapped.then_some(start) };
        let mut next = start + SPACING;
        for array in arrays {
            // SAFETY: the caller's promise, and `next` has room for the array.
            unsafe {
                match (array.read && array.bytes > 0, mapped) {
                    (true, true) => (next as *mut u8).copy_from_nonoverlapping(array.data as _, array.bytes as usize),
                    (true, false) => work.upload(array.data, next, array.bytes)?,
                    (false, _) => {}
                }
            }
            staged.pointers.push(next);
            next += room(array);
        }
        // SAFETY: the first word of the staging memory is the flag's.
        staged.flag.inspect(|&flag| unsafe { (flag as *mut u32).write(0) });
        Ok(staged)
    }

    /// Waits, and brings back what was written. `announced` says that the last kernel sets the flag.
    ///
    /// # Safety
    /// The arguments are those of `stage`, and its result.
    pub unsafe fn collect(work: &mut Work, arrays: &[Self], staged: &Staged, announced: bool) -> Result<()> {
        let mut written = arrays.iter().zip(&staged.pointers).filter(|(array, _)| array.written && array.bytes > 0);
        // SAFETY: the caller's promise; staging memory lasts as long as `work`, and is read only after the wait.
        unsafe {
            let Some(flag) = staged.flag else {
                written.try_for_each(|(array, &pointer)| work.download(pointer, array.data, array.bytes))?;
                return work.wait();
            };
            if announced {
                work.wait_for_flag(&*(flag as *const AtomicU32))?
            } else {
                work.wait()?
            }
            written.for_each(|(array, &pointer)| {
                (array.data as *mut u8).copy_from_nonoverlapping(pointer as _, array.bytes as usize)
            });
        }
        Ok(())
    }
}

/// Bit `k` of `on_host` says that operand `k` views the caller's memory. Waits.
///
/// # Safety
/// Those views are contiguous, valid, and writable if they are outputs. `work` is live.
pub unsafe fn run_on_host_data(
    work: &mut Work,
    operation: &impl Operation,
    operands: &[Operand],
    on_host: u64,
) -> Result<()> {
    if work.stream.core.takes_caller_memory() {
        return submit(work, operation, operands);
    }
    let given =
        operands.iter().enumerate().take(u64::BITS as usize).filter(|(position, _)| on_host >> position & 1 == 1);
    let views = given.filter_map(|(position, operand)| Some((position, operand.array()?)));
    let arrays: SmallVec<[_; 4]> =
        views.clone().map(|(position, view)| HostArray::new(view, operation.effect(position))).collect();
    if arrays.iter().filter(|array| array.written).count() > 1 {
        // Once they are staged apart, outputs that overlap would pass unnoticed.
        operation.infer(operands)?;
    }
    // SAFETY: the caller's promise.
    let staged = unsafe { HostArray::stage(work, &arrays)? };
    let mut operands = Operands::from(operands);
    for ((position, view), &pointer) in views.zip(&staged.pointers) {
        operands[position] = Operand::Array(View::new(pointer, view.dtype, view.layout));
    }
    let announced = with_plan(work, operation, &operands, |work, plan| match staged.flag {
        Some(flag) if plan.aliased_inputs(&operands)? == 0 => plan.submit_with_flag(work, &operands, flag).map(Some),
        _ => Ok(None),
    })?;
    if announced.is_none() {
        submit(work, operation, &operands)?;
    }
    // SAFETY: the arrays are as they were staged.
    unsafe { HostArray::collect(work, &arrays, &staged, announced == Some(true)) }
}
