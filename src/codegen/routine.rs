//! What one generated kernel computes: one or more texts with their types bound, wired to shared slots.

use super::{Facts, Text};
use crate::layout::Dtype;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// An array with one element for each index.
    Elements {
        written: bool,
    },
    /// A reduction's output.
    Result,
    Scalar,
    Raw {
        rank: u8,
        contiguous: bool,
        written: bool,
    },
    /// A value that passes between steps and never reaches memory.
    Local,
    /// The value that a transform's callback takes or gives.
    Port,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Slot {
    pub role: Role,
    pub dtype: Dtype,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub text: Arc<Text>,
    /// The slot of each parameter.
    pub wires: Vec<usize>,
}

/// Only the last step may be a reduction. All steps have the same compiler options.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Routine {
    pub steps: Vec<Step>,
    pub slots: Vec<Slot>,
    pub checked: bool,
}

/// What the traversal steps through: an array in a slot, or an index that a step asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Slot(usize),
    Flat,
    Reduced,
    Kept,
    /// The kept index again, beside the results.
    Result,
}

impl Slot {
    pub fn is_written(&self) -> bool {
        matches!(self.role, Role::Elements { written: true } | Role::Result | Role::Raw { written: true, .. })
    }

    /// Its share of the argument block's extra words.
    pub fn words(&self) -> usize {
        match self.role {
            Role::Scalar => self.dtype.bytes().div_ceil(8) as usize,
            Role::Raw { rank, .. } => 2 + 2 * usize::from(rank),
            _ => 0,
        }
    }
}

impl Routine {
    pub fn facts(&self) -> Facts {
        self.steps.iter().fold(Facts::default(), |all, step| all | step.text.facts())
    }

    pub fn is_reduction(&self) -> bool {
        self.steps.iter().any(|step| step.text.is_reduction())
    }

    pub fn has_raw(&self) -> bool {
        self.slots.iter().any(|slot| matches!(slot.role, Role::Raw { .. }))
    }

    pub fn name(&self) -> String {
        self.steps.iter().map(|step| &*step.text.name).collect::<Vec<_>>().join(" + ")
    }

    /// A slot by the first parameter that is wired to it.
    pub fn describe_slot(&self, slot: usize) -> String {
        let describe = |step: &Step| {
            let index = step.wires.iter().position(|&wire| wire == slot)?;
            Some(format!("args[{index}] ({}) of {}", step.text.parameters[index].name, step.text.name))
        };
        self.steps.iter().find_map(describe).unwrap_or_default()
    }

    /// The name that profilers show.
    pub fn symbol(&self) -> String {
        let plain = |character: char| if character.is_ascii_alphanumeric() { character } else { '_' };
        let name: String = self.name().replace(" + ", "_").chars().map(plain).take(100).collect();
        // A few names after the prefix are taken by the generated code.
        let taken = name.starts_with('_') || ["step", "p", "setjmp", "longjmp", "on_bad_division"].contains(&&*name);
        format!("spry_{}{name}", if taken { "kernel_" } else { "" })
    }

    /// The operands, in the order of the argument block. Never empty.
    pub fn operands(&self, facts: &Facts) -> Vec<Operand> {
        let arrays =
            (0..self.slots.len()).filter(|&slot| matches!(self.slots[slot].role, Role::Elements { .. } | Role::Result));
        let mut operands: Vec<_> = arrays.map(Operand::Slot).collect();
        // A callback is handed a C-order index, so that order must lead.
        let flat = facts.flat_index || operands.is_empty() || self.slots.iter().any(|slot| slot.role == Role::Port);
        let wanted = [flat, facts.reduced_index, facts.kept_index, facts.kept_index];
        let indices = [Operand::Flat, Operand::Reduced, Operand::Kept, Operand::Result];
        operands.extend(indices.into_iter().zip(wanted).filter_map(|(index, wanted)| wanted.then_some(index)));
        operands
    }

    /// Where a slot's extra words start. Word 0 is the traversal's. After the last slot come the fault record's
    /// address if checked, the number of results if a reduction, the number of elements, and the shape if asked for.
    pub fn first_word(&self, slot: usize) -> usize {
        1 + self.slots[..slot].iter().map(Slot::words).sum::<usize>()
    }

    pub fn size_word(&self) -> usize {
        self.first_word(self.slots.len()) + usize::from(self.checked) + usize::from(self.is_reduction())
    }
}
