//! The order of work in a routine that goes on after a reduction.
//!
//! The elements that go into one result are a row. A stage is one sweep over a row's elements, and then the work that
//! is done once for the row: its reductions' post-maps, and the steps on their results.

use super::{Role, Routine, Step};
use crate::layout::Dtype;

#[derive(Default)]
pub struct Stage {
    /// Steps, by their numbers. A reduction is in both lists.
    pub sweep: Vec<usize>,
    pub after: Vec<usize>,
}

pub struct Stages {
    pub all: Vec<Stage>,
    /// Whether a sweep uses a value of its row, so that the row must stay at hand until that is known.
    needs_rows: bool,
    reductions: usize,
}

/// Where a row's elements stay from one sweep to a later one.
pub struct Holds {
    pub dtypes: Vec<Dtype>,
    /// The number of each slot's hold, if it has one.
    pub of_slot: Vec<Option<usize>>,
}

impl Stages {
    pub fn of(routine: &Routine) -> Self {
        let (mut all, mut stage, mut needs_rows) = (Vec::new(), Stage::default(), false);
        for (number, step) in routine.steps.iter().enumerate() {
            if !routine.is_row_step(step) {
                let is_pending = |slot: usize| stage.after.iter().any(|&earlier| routine.steps[earlier].writes(slot));
                if step.inputs().any(is_pending) {
                    all.push(std::mem::take(&mut stage));
                }
                needs_rows |= step.inputs().any(|slot| routine.slots[slot].is_per_row());
                stage.sweep.push(number);
            }
            if routine.is_row_step(step) || step.text.is_reduction() {
                stage.after.push(number);
            }
        }
        all.push(stage);
        Self { all, needs_rows, reductions: routine.steps.iter().filter(|step| step.text.is_reduction()).count() }
    }

    /// Whether it takes a resident skeleton. The ordinary one has several accumulators as a struct, which a CPU's
    /// compiler does not vectorise.
    pub fn keeps_rows(&self, has_threads: bool) -> bool {
        self.needs_rows || (!has_threads && self.reductions > 1)
    }

    /// The numbers of the stages whose sweeps have a step of which this is true.
    pub fn with(&self, routine: &Routine, test: impl Fn(&Step) -> bool) -> Vec<usize> {
        let has_one = |&stage: &usize| self.all[stage].sweep.iter().any(|&number| test(&routine.steps[number]));
        (0..self.all.len()).filter(has_one).collect()
    }

    /// Threads hold all that they use again in registers. A CPU finds in its cache whatever memory has.
    pub fn holds(&self, routine: &Routine, has_threads: bool) -> Holds {
        let mut holds = Holds { dtypes: Vec::new(), of_slot: vec![None; routine.slots.len()] };
        let mut last_uses = Vec::new();
        for (number, slot) in routine.slots.iter().enumerate() {
            let needs_one = match slot.role {
                Role::Local => true,
                Role::Elements { written } => {
                    has_threads || (!written && routine.steps.iter().any(|step| step.writes(number)))
                }
                _ => false,
            };
            let uses = if needs_one { self.with(routine, |step| step.wires.contains(&number)) } else { Vec::new() };
            let [first, .., last] = uses[..] else { continue };
            let free = (0..last_uses.len()).find(|&hold| holds.dtypes[hold] == slot.dtype && last_uses[hold] <= first);
            let hold = free.unwrap_or(last_uses.len());
            if free.is_none() {
                holds.dtypes.push(slot.dtype);
                last_uses.push(last);
            }
            (holds.of_slot[number], last_uses[hold]) = (Some(hold), last);
        }
        holds
    }
}
