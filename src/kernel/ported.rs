//! A routine as a transform's load or store, through one slot that becomes its port.

use super::block::Block;
use super::{Bound, Compiled, Operand};
use crate::backend::Limits;
use crate::base::Result;
use crate::codegen::{GeometryField, Role, Side, Variant};
use std::sync::Arc;

pub struct Ported {
    compiled: Arc<Compiled>,
    variant: Variant,
    block: Block,
    /// Each 32-bit word of the block's geometry, if it is compiled in.
    known: Vec<Option<u32>>,
}

/// How much of a port's geometry is compiled in.
#[derive(Clone, Copy, PartialEq)]
pub enum Known {
    All,
    /// Only what the transform's length decides, so that one kernel serves every batch.
    Row,
    /// Only whether each array moves along the last axis, where the transform does not decide its length.
    Steps,
}

impl Ported {
    pub fn new(limits: &Limits, bound: &Bound, port: usize, operands: &[Operand], known: Known) -> Self {
        let mut routine = bound.routine().clone();
        routine.slots[port].role = Role::Port;
        let (compiled, problem) = (Compiled::new(routine), bound.problem(operands));
        let (traversal, mut block) = (compiled.profile.for_port(limits, &problem), Block::default());
        block.lay_out(&compiled, &problem, &traversal);

        let (variant, columns) = (traversal.variant, &traversal.space.axes[0]);
        let has_rows = known == Known::Row && variant.rank > 1 && Some(&columns.length) == bound.shape.last();
        let (index_words, mut is_known) = (GeometryField::index_bytes(&variant) / 4, Vec::new());
        for field in GeometryField::all_of(&variant) {
            let is_of_row = |index: usize| match field {
                GeometryField::Axes => index < 2 && has_rows,
                GeometryField::Strides => columns.strides.get(index).is_some_and(|stride| stride.abs() <= 1),
                _ => false,
            };
            is_known.extend(
                (0..field.bytes(&variant) / 4).map(|word| known == Known::All || is_of_row(word / index_words)),
            );
        }
        let words = block.bytes[block.geometry..].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let known = words.zip(is_known).map(|(word, is_known)| is_known.then_some(word)).collect();
        Self { compiled, variant, block, known }
    }

    pub fn side(&self) -> Side<'_> {
        Side { routine: &self.compiled.routine, variant: &self.variant, geometry: &self.known }
    }

    pub fn arguments(&self, operands: &[Operand]) -> Result<Vec<u8>> {
        let mut block = self.block.clone();
        block.patch(&self.compiled.routine, operands)?;
        Ok(block.bytes)
    }
}
