//! A generated kernel whose types and shape are bound: a recorded kernel, or several that were fused.

use super::operation::{ArrayType, Effect, Fusion, Key, Operation, Outputs, Plan, recycled};
use crate::base::{Error, Result};
use crate::codegen::{Role, Routine};
use crate::kernel::{Aliasing, Bound, Launcher, Operand, Revision};
use crate::runtime::{Launch, Stream, Work};
use std::sync::Arc;

/// Its operands are the routine's slots.
#[derive(Clone)]
pub struct BoundRoutine(pub Bound);

pub struct RoutinePlan {
    launcher: Launcher,
    aliasing: Aliasing,
}

#[cold]
pub fn blame(name: &str, error: Error) -> Error {
    error.within(format_args!("kernel {name}"))
}

/// What a routine does to the operand in one of its slots.
pub fn effect_on(routine: &Routine, slot: usize) -> Effect {
    let scattered = routine.is_reached_freely(slot);
    Effect { reads: scattered || !routine.overwrites(slot), writes: routine.slots[slot].is_written(), scattered }
}

/// The type of each slot that is written. A reduction's absent result lacks the reduced axes.
pub fn outputs_of(bound: &Bound, operands: &[Operand]) -> Result<Outputs> {
    let routine = bound.routine();
    Aliasing::of(routine, operands).aliased_inputs(routine, operands)?;
    let output = |(slot, operand): (&crate::codegen::Slot, &Operand)| {
        let is_kept = |&(axis, _): &(usize, &i64)| slot.role != Role::Result || bound.reduced >> axis & 1 == 0;
        let shape = bound.shape.iter().enumerate().filter(is_kept).map(|(_, &length)| length).collect();
        operand.array().map_or(ArrayType { dtype: slot.dtype, shape }, ArrayType::of)
    };
    Ok(routine.slots.iter().zip(operands).filter(|(slot, _)| slot.is_written()).map(output).collect())
}

impl Operation for BoundRoutine {
    fn key(&self) -> Option<Key> {
        let Bound { compiled, shape, reduced } = &self.0;
        // The operands give the shape, unless a size was given instead or fusion left none with all its axes.
        let is_shaped = compiled.routine.steps.len() == 1;
        is_shaped.then(|| Key::new("routine", [compiled.serial, *reduced, shape.iter().product::<i64>() as u64]))
    }

    fn operand_name(&self, position: usize) -> String {
        self.0.routine().describe_slot(position)
    }

    fn describe(&self) -> String {
        let routine = self.0.routine();
        format!("{} {}", if routine.is_reduction() { "reduction" } else { "kernel" }, routine.name())
    }

    fn effect(&self, position: usize) -> Effect {
        effect_on(self.0.routine(), position)
    }

    fn is_pure(&self) -> bool {
        let routine = self.0.routine();
        !routine.checked && routine.steps.iter().all(|step| step.facts.is_pure())
    }

    fn reports_faults(&self) -> bool {
        self.0.routine().reports_faults()
    }

    fn infer(&self, operands: &[Operand]) -> Result<Outputs> {
        outputs_of(&self.0, operands)
    }

    fn retain(&self, _: &Stream, _: &[Operand]) -> Result<Arc<dyn Operation>> {
        Ok(Arc::new(self.clone()))
    }

    fn fusion(&self, _: &[Operand]) -> Result<Fusion> {
        Ok(Fusion::Steps { bound: self.0.clone(), is_precompiled: false })
    }

    fn plan(&self, work: &mut Work, operands: &[Operand], spare: Option<Box<dyn Plan>>) -> Result<Box<dyn Plan>> {
        Ok(RoutinePlan::new(work, &self.0, operands, spare)?)
    }
}

impl RoutinePlan {
    pub fn new(
        work: &mut Work,
        bound: &Bound,
        operands: &[Operand],
        spare: Option<Box<dyn Plan>>,
    ) -> Result<Box<Self>> {
        let fresh =
            || Box::new(Self { launcher: Launcher::new(bound.compiled.clone()), aliasing: Aliasing::default() });
        let mut plan = recycled(spare).unwrap_or_else(fresh);
        plan.aliasing.prepare(bound.routine(), operands);
        let prepared = plan.launcher.prepare(work, &bound.compiled, &bound.problem(operands));
        prepared.map(|()| plan).map_err(|error| blame(&bound.routine().name(), error))
    }

    #[cold]
    fn blame(&self, error: Error) -> Error {
        blame(&self.launcher.routine().name(), error)
    }
}

impl Plan for RoutinePlan {
    #[inline]
    fn aliased_inputs(&self, operands: &[Operand]) -> Result<u64> {
        self.aliasing.aliased_inputs(self.launcher.routine(), operands).map_err(|error| self.blame(error))
    }

    #[inline]
    fn submit(&mut self, work: &mut Work, operands: &[Operand]) -> Result<()> {
        self.launcher.submit(work, operands, None).map(drop).map_err(|error| self.blame(error))
    }

    fn submit_with_flag(&mut self, work: &mut Work, operands: &[Operand], flag: u64) -> Result<bool> {
        self.launcher.submit(work, operands, Some(flag)).map_err(|error| self.blame(error))
    }

    fn make_ready(&mut self, operands: &[Operand]) -> bool {
        matches!(self.aliasing.aliased_inputs(self.launcher.routine(), operands), Ok(0))
            && self.launcher.make_ready(operands)
    }

    fn ready_launch(&mut self, revisions: &[(usize, Revision)]) -> Option<Launch<'_>> {
        self.launcher.ready_launch(revisions)
    }
}
