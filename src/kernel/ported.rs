//! A routine as a transform's load or store, through one slot that becomes its port.

use super::block::Block;
use super::{Bound, Compiled, Operand};
use crate::backend::Limits;
use crate::base::Result;
use crate::codegen::{Role, Side, Variant};
use std::sync::Arc;

pub struct Ported {
    compiled: Arc<Compiled>,
    variant: Variant,
    block: Block,
}

impl Ported {
    pub fn new(limits: &Limits, bound: &Bound, port: usize, operands: &[Operand]) -> Self {
        let mut routine = bound.routine().clone();
        routine.slots[port].role = Role::Port;
        let (compiled, problem) = (Compiled::new(routine), bound.problem(operands));
        let (traversal, mut block) = (compiled.profile.for_port(limits, &problem), Block::default());
        block.lay_out(&compiled, &problem, &traversal);
        Self { compiled, variant: traversal.variant, block }
    }

    pub fn side(&self) -> Side<'_> {
        let geometry = &self.block.bytes[self.block.geometry..];
        Side { routine: &self.compiled.routine, variant: &self.variant, geometry }
    }

    /// The part of the argument block that is not compiled in.
    pub fn addresses(&self, operands: &[Operand]) -> Result<Vec<u8>> {
        let mut block = self.block.clone();
        block.patch(&self.compiled.routine, operands)?;
        block.bytes.truncate(block.geometry);
        Ok(block.bytes)
    }
}
