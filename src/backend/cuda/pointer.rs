//! What the driver knows about an address.

use super::context::Context;
use crate::base::Result;
use cudarc::driver::sys::{CUmemorytype, CUpointer_attribute::*};
use std::ffi::c_void;
use std::ops::Range;

pub struct Allocation {
    pub is_page_locked: bool,
    pub is_managed: bool,
    /// The GPU that it was allocated or registered for.
    pub ordinal: i32,
    pub range: Range<u64>,
}

/// `None` for memory that the driver does not know.
pub fn allocation_at(context: &Context, pointer: u64) -> Result<Option<Allocation>> {
    let _entered = context.enter()?;
    let (mut kind, mut managed, mut ordinal) = (0u32, 0u32, 0i32);
    let (mut start, mut bytes) = (0u64, 0u64);
    let queries: [(_, *mut c_void); _] = [
        (CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (&raw mut kind).cast()),
        (CU_POINTER_ATTRIBUTE_IS_MANAGED, (&raw mut managed).cast()),
        (CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, (&raw mut ordinal).cast()),
        (CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, (&raw mut start).cast()),
        (CU_POINTER_ATTRIBUTE_RANGE_SIZE, (&raw mut bytes).cast()),
    ];
    let (names, values) = (queries.map(|(name, _)| name as u32), queries.map(|(_, value)| value));
    // The call for a single attribute fails for unknown memory, and compute-sanitizer reports each such failure.
    // SAFETY: each attribute fits its local, and `pointer` is only looked up.
    unsafe { cu!(context, cuPointerGetAttributes(names.len() as u32, names.as_ptr(), values.as_ptr(), pointer))? };
    let is_page_locked = kind == CUmemorytype::CU_MEMORYTYPE_HOST as u32;
    Ok((kind != 0).then(|| Allocation {
        is_page_locked,
        is_managed: managed != 0,
        ordinal,
        range: start..start + bytes,
    }))
}
