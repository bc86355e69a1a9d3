//! Host data in, a kernel, host data out: one launch and one wait, with no copy by the device when the data is small.

use super::launch::run_announcing;
use super::{Definition, Value, bind, check_overlap, run};
use crate::base::Result;
use crate::layout::{Axes, View};
use crate::runtime::Work;
use smallvec::SmallVec;
use std::sync::atomic::AtomicU32;

/// Up to this much, a kernel reads and writes host memory itself sooner than the device could copy it.
const MOST_MAPPED_BYTES: u64 = 256 << 10;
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
    pub(super) flag: Option<u64>,
}

impl HostArray {
    pub(super) fn of_argument(definition: &Definition, index: usize, view: &View) -> Self {
        let parameter = &definition.text.parameters[index];
        Self {
            data: view.pointer(),
            bytes: view.bytes(),
            read: definition.overwritten >> index & 1 == 0 || !view.is_plain_bytes(),
            written: parameter.output,
            scattered: parameter.raw && parameter.output,
        }
    }

    /// # Safety
    /// The arrays are valid as described until `collect`, and `work` is live on a GPU.
    pub unsafe fn stage(work: &mut Work, arrays: &[Self]) -> Result<Staged> {
        let room = |array: &Self| array.bytes.next_multiple_of(SPACING);
        let total: u64 = arrays.iter().map(room).sum();
        let mapped = total <= MOST_MAPPED_BYTES && !arrays.iter().any(|array| array.scattered);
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

/// Bit `k` of `on_host` says that argument `k` views the caller's memory. Waits.
///
/// # Safety
/// Those views are contiguous, valid, and writable if they are outputs. `work` is live.
pub unsafe fn launch_on_host_data(
    work: &mut Work,
    definition: &Definition,
    args: &[Value],
    on_host: u64,
) -> Result<()> {
    if work.device().is_host {
        return run(work, definition, args, Axes::NONE);
    }
    let parameters = &definition.text.parameters;
    let views = || args.iter().zip(parameters).enumerate().filter(|(index, _)| on_host >> index & 1 == 1);
    let views = || views().filter_map(|(index, (arg, parameter))| Some((index, arg.array()?, parameter)));
    if views().filter(|(.., parameter)| parameter.output).count() > 1 {
        // Staged apart, outputs that overlap would pass unnoticed.
        check_overlap(&definition.bound(&bind(&definition.text, args, Axes::NONE)?.slots).routine, args)?;
    }
    let arrays: SmallVec<[_; 4]> =
        views().map(|(index, view, _)| HostArray::of_argument(definition, index, view)).collect();
    // SAFETY: the caller's promise.
    let staged = unsafe { HostArray::stage(work, &arrays)? };
    let mut values: SmallVec<[Value; 8]> = args.into();
    for ((index, view, _), &pointer) in views().zip(&staged.pointers) {
        values[index] = Value::Array(View::new(pointer, view.dtype, view.layout));
    }
    let announced = run_announcing(work, definition, &values, Axes::NONE, staged.flag.unwrap_or(0))?;
    // SAFETY: as staged.
    unsafe { HostArray::collect(work, &arrays, &staged, announced) }
}
