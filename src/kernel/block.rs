//! The bytes of an argument block, in the order that `codegen/block.rs` describes.

use super::traversal::{Pass, Traversal};
use super::{Compiled, Operand, Problem};
use crate::base::Result;
use crate::codegen::{AddressField, GeometryField, Routine, Track};
use crate::layout::{Dtype, Scalar, division_magic};

/// Laying a block out again reuses its vectors, so it allocates nothing once they have grown.
#[derive(Clone, Default)]
pub struct Block {
    pub bytes: Vec<u8>,
    /// Where the geometry starts.
    pub geometry: usize,
    patches: Vec<Patch>,
    mailbox: usize,
    fault_record: usize,
    index_faults: usize,
}

/// A new value for a scalar, or a new start for an array whose elements are whole bytes.
#[derive(Clone, Copy)]
pub enum Revision {
    Scalar(Scalar),
    Pointer(u64),
}

/// A place in the block that follows a slot's operand.
#[derive(Clone)]
struct Patch {
    slot: u32,
    at: u32,
    dtype: Dtype,
    /// The half-bytes from the array's first element to where the traversal starts.
    origin: i64,
}

impl Block {
    /// Writes all but the operands' addresses and values, which `patch` adds.
    pub fn lay_out(&mut self, compiled: &Compiled, problem: &Problem, traversal: &Traversal) {
        self.bytes.clear();
        self.patches.clear();
        for &field in &compiled.profile.address_fields {
            let end = self.bytes.len() + 8 * field.words(&compiled.routine, &traversal.variant);
            self.write_address_field(field, compiled, problem, traversal);
            debug_assert!(self.bytes.len() <= end, "{field:?} is larger than its description");
            self.bytes.resize(end, 0);
        }
        self.geometry = self.bytes.len();
        write_geometry(&mut self.bytes, traversal, &traversal.pass);
    }

    /// Words that are left out at the end of the field are zero.
    #[inline]
    fn write_address_field(
        &mut self,
        field: AddressField,
        compiled: &Compiled,
        problem: &Problem,
        traversal: &Traversal,
    ) {
        let slots = &compiled.routine.slots;
        let (whole_shape, first_index) = problem.band_of.unwrap_or((problem.shape, 0));
        match field {
            AddressField::Bases => {
                for (track, &origin) in compiled.profile.tracks.iter().zip(&traversal.space.origins) {
                    match *track {
                        Track::Slot(slot) => self.push_patch(slot, slots[slot].dtype, origin),
                        Track::Flat => self.push(origin + first_index),
                        Track::Reduced | Track::Kept | Track::Result => self.push(origin),
                    }
                }
            }
            AddressField::Mailbox => self.mailbox = self.bytes.len(),
            AddressField::Scalar(slot) => self.push_patch(slot, slots[slot].dtype, 0),
            AddressField::Raw(slot) => {
                self.push_patch(slot, slots[slot].dtype, 0);
                if let Operand::Array(view) = &problem.operands[slot] {
                    self.push(view.layout.count());
                    view.layout.shape().iter().chain(view.layout.strides()).for_each(|&word| self.push(word));
                }
            }
            AddressField::Fault => self.fault_record = self.bytes.len(),
            AddressField::IndexFaults => self.index_faults = self.bytes.len(),
            AddressField::ResultCount => {
                let kept = whole_shape.iter().enumerate().filter(|&(axis, _)| problem.reduced >> axis & 1 == 0);
                self.push(kept.map(|(_, length)| length).product());
            }
            AddressField::ElementCount => self.push(whole_shape.iter().product()),
            AddressField::Shape => whole_shape.iter().for_each(|&length| self.push(length)),
        }
    }

    #[inline]
    fn push(&mut self, word: i64) {
        self.bytes.extend_from_slice(&word.to_le_bytes());
    }

    #[inline]
    fn push_patch(&mut self, slot: usize, dtype: Dtype, origin: i64) {
        let origin = origin * dtype.nibbles() as i64;
        self.patches.push(Patch { slot: slot as u32, at: self.bytes.len() as u32, dtype, origin });
        self.push(0);
    }

    #[inline]
    pub fn set_mailbox(&mut self, pointer: u64) {
        set_word(&mut self.bytes, self.mailbox, pointer);
    }

    pub fn set_fault_record(&mut self, pointer: u64) {
        set_word(&mut self.bytes, self.fault_record, pointer);
    }

    pub fn set_index_faults(&mut self, pointer: u64) {
        set_word(&mut self.bytes, self.index_faults, pointer);
    }

    /// The operands have the layouts and alignment that the block was laid out for.
    #[inline(always)]
    pub fn patch(&mut self, routine: &Routine, operands: &[Operand]) -> Result<()> {
        for &Patch { slot, at, dtype, origin } in &self.patches {
            match &operands[slot as usize] {
                Operand::Array(view) => {
                    let start = view.at.offset(origin);
                    let word = if dtype.is_packed() { start.half_bytes() } else { start.pointer() };
                    set_word(&mut self.bytes, at as usize, word);
                }
                Operand::Scalar(scalar) => {
                    let converted =
                        scalar.convert(dtype).map_err(|error| error.within(routine.describe_slot(slot as usize)))?;
                    set_scalar(&mut self.bytes, at as usize, converted);
                }
                Operand::Size(_) | Operand::Absent => {}
            }
        }
        Ok(())
    }

    /// Changes one slot of a block that has been patched. False if the slot cannot take the value.
    #[inline(always)]
    pub fn revise(&mut self, revised: usize, revision: Revision) -> bool {
        let Some(&Patch { at, dtype, origin, .. }) = self.patches.iter().find(|patch| patch.slot as usize == revised)
        else {
            return false;
        };
        match revision {
            Revision::Pointer(pointer) => {
                set_word(&mut self.bytes, at as usize, pointer.wrapping_add_signed(origin / 2))
            }
            Revision::Scalar(scalar) => match scalar.convert(dtype) {
                Ok(converted) => set_scalar(&mut self.bytes, at as usize, converted),
                Err(_) => return false,
            },
        }
        true
    }
}

#[inline(always)]
fn set_word(bytes: &mut [u8], at: usize, word: u64) {
    bytes[at..at + 8].copy_from_slice(&word.to_le_bytes());
}

#[inline(always)]
fn set_scalar(bytes: &mut [u8], at: usize, Scalar { dtype, bits: [low, high] }: Scalar) {
    if dtype == Dtype::Complex128 {
        set_word(bytes, at + 8, high);
    }
    // A kernel sees an int4 as a whole signed byte.
    set_word(bytes, at, if dtype == Dtype::Int4 { (low ^ 8).wrapping_sub(8) } else { low });
}

/// Appends the geometry of one pass.
pub fn write_geometry(bytes: &mut Vec<u8>, traversal: &Traversal, pass: &Pass) {
    let (axes, variant) = (&traversal.space.axes, &traversal.variant);
    let (fields, width) = (GeometryField::all_of(variant), GeometryField::index_bytes(variant));
    let mut at = bytes.len();
    let end = at + fields.iter().map(|field| field.bytes(variant)).sum::<usize>();
    // Room is made first, so that each number costs a store and no call. A narrow number is stored as a whole word too.
    bytes.resize(end + 8, 0);
    let mut push = |number: i64| {
        set_word(bytes, at, number as u64);
        at += width;
    };
    // A CPU's loops divide directly, and a single row never divides.
    let multiplies = variant.threads > 1 && axes.len() > 1;
    let divisor = |length: i64| {
        let length = length.max(1);
        [length, if multiplies { division_magic(length as u64, 8 * width as u32) as i64 } else { 0 }]
    };
    for field in fields {
        match field {
            GeometryField::Axes => axes.iter().flat_map(|axis| divisor(axis.length)).for_each(&mut push),
            GeometryField::Pieces => pass.pieces.into_iter().flat_map(divisor).for_each(&mut push),
            GeometryField::Strides => axes.iter().flat_map(|axis| &axis.strides).copied().for_each(&mut push),
            GeometryField::Length => push(pass.length),
            GeometryField::Items => push(pass.items),
            GeometryField::Edges => push(pass.edges),
            GeometryField::Share => push(pass.share),
            GeometryField::Outputs => push(pass.outputs),
            GeometryField::Splits => push(pass.splits),
            GeometryField::Finishing => push(pass.finishing.into()),
            GeometryField::Brick => traversal.brick.iter().copied().for_each(&mut push),
        }
    }
    debug_assert_eq!(at, end, "the geometry is not as large as its description");
    bytes.truncate(end);
    bytes.resize(end.next_multiple_of(8), 0);
}
