//! What one generated kernel computes: one or more texts with their types bound, wired to shared slots.

use super::{Facts, Indices, Text};
use crate::layout::Dtype;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// An array with one element for each index. A step may change its value even if it is not written back.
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
    /// A value that a transform or a primitive takes from the routine, or gives to it.
    Port,
    /// In a routine that goes on after a reduction: an array with one element for each of the reduction's rows.
    Row {
        written: bool,
    },
    /// Such a value that never reaches memory.
    RowLocal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub role: Role,
    pub dtype: Dtype,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub text: Arc<Text>,
    pub facts: Arc<Facts>,
    /// The slot of each parameter.
    pub wires: Vec<usize>,
}

/// Only the last step may be a reduction, unless the routine has the stages of `stages.rs`. All steps have the same
/// compiler options.
#[derive(Clone, Debug)]
pub struct Routine {
    pub steps: Vec<Step>,
    pub slots: Vec<Slot>,
    pub checked: bool,
}

/// What a traversal steps through: an array in a slot, or an index that a step asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Track {
    Slot(usize),
    Flat,
    Reduced,
    Kept,
    /// The kept index again, beside the results.
    Result,
}

impl Slot {
    pub fn is_written(&self) -> bool {
        match self.role {
            Role::Elements { written } | Role::Row { written } | Role::Raw { written, .. } => written,
            role => role == Role::Result,
        }
    }

    pub fn is_traversed(&self) -> bool {
        matches!(self.role, Role::Elements { .. } | Role::Result | Role::Row { .. })
    }

    pub fn is_per_row(&self) -> bool {
        matches!(self.role, Role::Result | Role::Row { .. } | Role::RowLocal)
    }
}

impl Step {
    fn wired(&self, outputs: bool) -> impl Iterator<Item = usize> {
        let wires = self.text.parameters.iter().zip(&self.wires);
        wires.filter(move |(parameter, _)| parameter.output == outputs).map(|(_, &slot)| slot)
    }

    /// The slots of its inputs.
    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        self.wired(false)
    }

    pub fn outputs(&self) -> impl Iterator<Item = usize> {
        self.wired(true)
    }

    pub fn writes(&self, slot: usize) -> bool {
        self.outputs().any(|output| output == slot)
    }

    /// Whether the step gets the parameter's element in memory, and not a copy. Half a byte has no address.
    pub fn takes_address(&self, parameter: usize, slots: &[Slot]) -> bool {
        let slot = slots[self.wires[parameter]];
        self.facts.addressed >> parameter & 1 == 1 && slot.is_traversed() && !slot.dtype.is_packed()
    }
}

impl Routine {
    pub fn indices(&self) -> Indices {
        self.steps.iter().fold(Indices::default(), |all, step| all.union(step.facts.indices))
    }

    /// The same routine with every index offered, for text that names one where the lexer cannot see it. `None` if
    /// they are all offered already, or cannot be, as to steps that had shapes of their own.
    pub fn with_all_indices(&self) -> Option<Self> {
        let mut routine = self.clone();
        for step in &mut routine.steps {
            Arc::make_mut(&mut step.facts).indices = Indices::all_of(&step.text);
        }
        (routine.indices() != self.indices() && !self.is_staged()).then_some(routine)
    }

    /// The same routine for raw arrays of any strides.
    pub fn with_any_strides(&self) -> Self {
        let mut routine = self.clone();
        for slot in &mut routine.slots {
            if let Role::Raw { contiguous, .. } = &mut slot.role {
                *contiguous = false;
            }
        }
        routine
    }

    pub fn has_loop(&self) -> bool {
        self.steps.iter().any(|step| step.facts.has_loop)
    }

    pub fn is_reduction(&self) -> bool {
        self.steps.iter().any(|step| step.text.is_reduction())
    }

    /// Whether it goes on after a reduction.
    pub fn is_staged(&self) -> bool {
        self.slots.iter().any(|slot| matches!(slot.role, Role::Row { .. } | Role::RowLocal))
    }

    /// Whether an elementwise step is done once for each row.
    pub fn is_row_step(&self, step: &Step) -> bool {
        !step.text.is_reduction() && step.outputs().any(|slot| self.slots[slot].is_per_row())
    }

    pub fn has_raw(&self) -> bool {
        self.slots.iter().any(|slot| matches!(slot.role, Role::Raw { .. }))
    }

    pub fn has_port(&self) -> bool {
        self.slots.iter().any(|slot| slot.role == Role::Port)
    }

    pub fn reports_faults(&self) -> bool {
        self.steps.iter().any(|step| step.facts.reports_faults)
    }

    /// Whether a CPU kernel may end early. A raw array divides an index by its lengths, which may be 0.
    pub fn may_trap(&self) -> bool {
        self.has_raw() || self.steps.iter().any(|step| step.facts.may_trap())
    }

    /// Whether the slot's element is always assigned before it is read.
    pub fn overwrites(&self, slot: usize) -> bool {
        self.steps.iter().find(|step| step.wires.contains(&slot)).is_some_and(|first| {
            let mut parameters = (0..first.wires.len()).filter(|&parameter| first.wires[parameter] == slot);
            parameters.all(|parameter| first.facts.overwritten() >> parameter & 1 == 1)
        })
    }

    /// Whether any step gets this slot's element in memory.
    pub fn is_addressed(&self, slot: usize) -> bool {
        self.steps.iter().filter(|step| step.facts.addressed != 0).any(|step| {
            (0..step.wires.len())
                .any(|parameter| step.wires[parameter] == slot && step.takes_address(parameter, &self.slots))
        })
    }

    /// Whether a step can reach any of the slot's elements, and not only the one at its own index.
    pub fn is_reached_freely(&self, slot: usize) -> bool {
        matches!(self.slots[slot].role, Role::Raw { .. }) || self.is_addressed(slot)
    }

    pub fn compiler_options(&self) -> (&[String], bool) {
        self.steps[0].text.compiler_options()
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
        const TAKEN: [&str; 7] = ["step", "steps", "p", "variant", "setjmp", "longjmp", "on_bad_division"];
        let plain = |character: char| if character.is_ascii_alphanumeric() { character } else { '_' };
        let name: String = self.name().replace(" + ", "_").chars().map(plain).take(100).collect();
        // The generated code has a few names of its own with this prefix.
        let is_taken = name.starts_with('_') || TAKEN.contains(&&*name);
        format!("spry_{}{name}", if is_taken { "kernel_" } else { "" })
    }

    /// The tracks, in the order of the argument block. There is always at least one.
    pub fn tracks(&self) -> Vec<Track> {
        let arrays = (0..self.slots.len()).filter(|&slot| self.slots[slot].is_traversed());
        let (mut tracks, indices): (Vec<_>, _) = (arrays.map(Track::Slot).collect(), self.indices());
        // A transform names an element by its C-order index, so a routine with a port needs that order.
        if indices.flat || tracks.is_empty() || self.has_port() {
            tracks.push(Track::Flat);
        }
        if indices.reduced {
            tracks.push(Track::Reduced);
        }
        if indices.kept {
            tracks.extend([Track::Kept, Track::Result]);
        }
        tracks
    }
}
