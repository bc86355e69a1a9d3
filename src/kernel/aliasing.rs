//! Which of a routine's arrays must keep clear of each other.

use super::Operand;
use crate::base::{Error, Result};
use crate::codegen::Routine;
use crate::layout::View;

/// What depends only on the layouts is worked out once, so that each launch compares little more than addresses.
#[derive(Default)]
pub struct Aliasing {
    pairs: Vec<Pair>,
}

/// An output, and another array.
struct Pair {
    output: u8,
    other: u8,
    /// Whether the other is an input that is updated in place if it starts at the same address.
    may_coincide: bool,
}

impl Aliasing {
    pub fn of(routine: &Routine, operands: &[Operand]) -> Self {
        let mut aliasing = Self::default();
        aliasing.prepare(routine, operands);
        aliasing
    }

    pub fn prepare(&mut self, routine: &Routine, operands: &[Operand]) {
        self.pairs.clear();
        let slots = routine.slots.iter().zip(operands).enumerate().filter(|(_, (slot, _))| slot.is_traversed());
        let arrays = slots.filter_map(|(number, (slot, operand))| Some((number, slot, operand.array()?)));
        for (output, written, view) in arrays.clone().filter(|(_, slot, _)| slot.is_written()) {
            for (other, slot, other_view) in arrays.clone().filter(|&(other, ..)| other != output) {
                // An element that is reached through its address is not loaded ahead of the store, nor stored late.
                let is_copied = !routine.is_addressed(output) && !routine.is_addressed(other);
                let is_elementwise = !written.is_per_row() && !slot.is_written() && is_copied;
                let may_coincide = is_elementwise && view.coincides(&View { at: view.at, ..*other_view });
                self.pairs.push(Pair { output: output as u8, other: other as u8, may_coincide });
            }
        }
    }

    /// Refuses outputs that overlap. Gives a bit for each input that an output would overwrite before it is read.
    /// The operands have the layouts that were prepared for.
    #[inline]
    pub fn aliased_inputs(&self, routine: &Routine, operands: &[Operand]) -> Result<u64> {
        let mut aliased = 0;
        for pair in &self.pairs {
            let [output, other] = [pair.output, pair.other].map(usize::from);
            let (Operand::Array(ours), Operand::Array(theirs)) = (&operands[output], &operands[other]) else {
                continue;
            };
            if (pair.may_coincide && ours.at == theirs.at) || !ours.overlaps(theirs) {
                continue;
            }
            if routine.slots[other].is_written() {
                return Err(overlapping_outputs(routine, output, other));
            }
            aliased |= 1 << other;
        }
        Ok(aliased)
    }
}

#[cold]
fn overlapping_outputs(routine: &Routine, first: usize, second: usize) -> Error {
    error!(Argument, "outputs {} and {} overlap", routine.describe_slot(first), routine.describe_slot(second))
}
