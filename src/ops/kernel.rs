//! An elementwise kernel or a reduction, from its text.

use super::operation::{Effect, Key, Operation, Outputs, Plan};
use super::routine::{BoundRoutine, RoutinePlan, blame, outputs_of};
use crate::base::Result;
use crate::kernel::{Bound, Definition, Operand, bundle};
use crate::layout::Axes;
use crate::runtime::{Stream, Work};
use std::sync::Arc;

/// Its operands are the definition's parameters, and perhaps a size.
#[derive(Clone, Copy)]
pub struct Kernel<'a> {
    pub definition: &'a Definition,
    /// They matter only to a reduction.
    pub axes: Axes<'a>,
}

impl<'a> Kernel<'a> {
    pub fn elementwise(definition: &'a Definition) -> Self {
        Self { definition, axes: Axes::NONE }
    }

    /// The key of the kernel whose definition has this serial.
    #[inline(always)]
    pub fn key_of(serial: u64, axes: Axes) -> Option<Key> {
        axes.code().map(|axes| Key::new("kernel", [serial, axes, 0]))
    }

    /// Compiles and loads what a launch on such operands would need, whether or not they overlap.
    pub fn warm(&self, work: &mut Work, operands: &[Operand]) -> Result<()> {
        let bound = self.bind(operands)?;
        RoutinePlan::new(work, &bound, operands, None)?;
        // Operands that share a variant here may need their own on the device that a bundle is built for.
        bundle::remember(bound.routine(), &bound.problem(operands));
        Ok(())
    }

    pub(super) fn bind(&self, operands: &[Operand]) -> Result<Bound> {
        self.definition.bind(operands, self.axes).map_err(|error| blame(&self.definition.text.name, error))
    }
}

impl Operation for Kernel<'_> {
    #[inline]
    fn key(&self) -> Option<Key> {
        Self::key_of(self.definition.serial, self.axes)
    }

    fn operand_name(&self, position: usize) -> String {
        match self.definition.text.parameters.get(position) {
            Some(parameter) => format!("args[{position}] ({})", parameter.name),
            None => format!("args[{position}]"),
        }
    }

    fn describe(&self) -> String {
        format!("kernel {}", self.definition.text.name)
    }

    #[inline]
    fn effect(&self, position: usize) -> Effect {
        let Definition { text, facts, .. } = self.definition;
        let Some(parameter) = text.parameters.get(position) else { return Effect::READ };
        let scattered = parameter.raw || facts.addressed >> position & 1 == 1;
        Effect { reads: scattered || facts.overwritten() >> position & 1 == 0, writes: parameter.output, scattered }
    }

    fn is_pure(&self) -> bool {
        self.definition.facts.is_pure()
    }

    fn takes_scalar(&self, position: usize) -> bool {
        self.definition.text.parameters.get(position).is_some_and(|parameter| !parameter.output)
    }

    fn infer(&self, operands: &[Operand]) -> Result<Outputs> {
        outputs_of(&self.bind(operands)?, operands).map_err(|error| blame(&self.definition.text.name, error))
    }

    fn retain(&self, _: &Stream, operands: &[Operand]) -> Result<Arc<dyn Operation>> {
        Ok(Arc::new(BoundRoutine(self.bind(operands)?)))
    }

    fn plan(&self, work: &mut Work, operands: &[Operand], spare: Option<Box<dyn Plan>>) -> Result<Box<dyn Plan>> {
        Ok(RoutinePlan::new(work, &self.bind(operands)?, operands, spare)?)
    }
}
