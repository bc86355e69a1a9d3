//! Handing a caller several new buffers.

use super::boundary::guard;
use super::error::spry_error;
use super::objects::BUFFERS;
use super::target::Target;
use super::types::{spry_buffer, spry_stream};
use crate::base::Result;
use crate::runtime::Buffer;

/// Room for `capacity` handles. `count` gets their number; if it is NULL, there must be just that many.
#[derive(Clone, Copy)]
pub struct ResultList {
    pub out: *mut spry_buffer,
    pub capacity: usize,
    pub count: *mut usize,
}

impl ResultList {
    /// Refuses a number of results that does not fit, and tells the caller that number in any case.
    ///
    /// # Safety
    /// `count` is NULL or writable.
    #[inline]
    pub unsafe fn announce(self, results: usize) -> Result<()> {
        let capacity = self.capacity;
        if self.count.is_null() {
            require!(results == capacity, "there are {results} results; expected {capacity}");
        } else {
            // SAFETY: the caller's promise.
            unsafe { self.count.write(results) };
            require!(results <= capacity, "there are {results} results, and room for {capacity}");
        }
        require!(results == 0 || !self.out.is_null(), "out is NULL; expected somewhere to put the results");
        Ok(())
    }
}

/// As `boundary::produce`, for a call on arrays that has several results.
///
/// # Safety
/// The list's pointers are NULL or writable, `out` for its capacity.
#[inline(always)]
pub unsafe fn deliver<R: AsRef<[Buffer]> + IntoIterator<Item = Buffer>>(
    list: ResultList,
    stream: spry_stream,
    body: impl FnOnce(&Target, ResultList) -> Result<R>,
) -> *mut spry_error {
    // SAFETY: the caller's promise, and `announce` has checked that the handles fit.
    guard(|| unsafe {
        if !list.count.is_null() {
            list.count.write(0);
        }
        let target = Target::for_arrays(stream)?;
        let results = body(&target, list)?;
        list.announce(results.as_ref().len())?;
        for (position, result) in results.into_iter().enumerate() {
            let handle = target.new_buffer(result).inspect_err(|_| {
                for earlier in 0..position {
                    let _ = BUFFERS.remove(list.out.add(earlier).replace(spry_buffer::default()).id, "out");
                }
            })?;
            list.out.add(position).write(handle);
        }
        Ok(())
    })
}

/// As `deliver`, for results that each have a pointer of their own. One whose pointer is NULL is dropped.
///
/// # Safety
/// The pointers are NULL or writable.
pub unsafe fn deliver_each<const N: usize>(
    pointers: [*mut spry_buffer; N],
    stream: spry_stream,
    body: impl FnOnce(&Target) -> Result<[Buffer; N]>,
) -> *mut spry_error {
    let mut handles = [spry_buffer::default(); N];
    let wanted = pointers.iter().filter(|pointer| !pointer.is_null());
    let list = ResultList { out: handles.as_mut_ptr(), capacity: wanted.clone().count(), count: std::ptr::null_mut() };
    let kept = |results: [Buffer; N]| {
        results.into_iter().zip(pointers).filter(|(_, pointer)| !pointer.is_null()).map(|(result, _)| result)
    };
    // SAFETY: the list has room for every result, and the caller promises the other pointers.
    unsafe {
        let error = deliver(list, stream, |target, _| Ok(kept(body(target)?).collect::<Vec<_>>()));
        wanted.zip(handles).for_each(|(pointer, handle)| pointer.write(handle));
        error
    }
}
