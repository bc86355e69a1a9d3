//! A whole CUDA kernel, launched with the caller's grid.

use super::operation::{ArrayType, Effect, Key, Operation, Outputs, Plan};
use crate::backend::{Function, Grid};
use crate::base::Result;
use crate::kernel::{Operand, WholeKernel};
use crate::runtime::{Launch, Stream, Work};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::sync::Arc;

pub struct Whole<'a> {
    pub kernel: Cow<'a, Arc<WholeKernel>>,
    pub grid: Grid,
    /// For each operand, whether the kernel may write it.
    pub written: SmallVec<[bool; 16]>,
}

struct WholePlan {
    function: Arc<dyn Function>,
    grid: Grid,
    arguments: Vec<u8>,
}

/// An operand as the kernel takes it, and its size.
fn bits_of(operand: &Operand) -> ([u64; 2], usize) {
    match operand {
        Operand::Array(view) => ([view.pointer(), 0], 8),
        Operand::Scalar(scalar) => (scalar.bits, scalar.dtype.bytes() as usize),
        Operand::Size(size) => ([*size as u64, 0], 8),
        Operand::Absent => ([0, 0], 8),
    }
}

impl Operation for Whole<'_> {
    fn key(&self) -> Option<Key> {
        // The C boundary has bounded each of the numbers to fit its share of a word.
        let [x, y, z] = self.grid.blocks.map(u64::from);
        let threads = self.grid.threads.iter().fold(0, |word, &side| word << 12 | u64::from(side));
        Some(Key::new(
            "whole",
            [self.kernel.serial, x << 32 | y << 16 | z, threads << 24 | u64::from(self.grid.shared_bytes)],
        ))
    }

    fn operand_name(&self, position: usize) -> String {
        format!("args[{position}]")
    }

    fn describe(&self) -> String {
        format!("CUDA kernel {}, blocks {:?}", self.kernel.name(), self.grid.blocks)
    }

    fn effect(&self, position: usize) -> Effect {
        Effect { reads: true, writes: self.written[position], scattered: true }
    }

    fn is_pure(&self) -> bool {
        false
    }

    fn takes_scalar(&self, _: usize) -> bool {
        true
    }

    fn infer(&self, operands: &[Operand]) -> Result<Outputs> {
        let is_absent = |operand: &Operand| matches!(operand, Operand::Absent);
        require!(!operands.iter().any(is_absent), "a whole kernel cannot make its outputs; they must be given");
        let written = operands.iter().zip(&self.written).filter(|(_, written)| **written);
        Ok(written.filter_map(|(operand, _)| operand.array()).map(ArrayType::of).collect())
    }

    fn retain(&self, stream: &Stream, operands: &[Operand]) -> Result<Arc<dyn Operation>> {
        // Only the loaded code can tell whether the operands fit its parameters.
        self.plan(&mut Work::dry_run(stream), operands, None)?;
        let kernel = Cow::Owned(Arc::clone(&self.kernel));
        Ok(Arc::new(Whole { kernel, grid: self.grid, written: self.written.clone() }))
    }

    fn plan(&self, work: &mut Work, operands: &[Operand], _: Option<Box<dyn Plan>>) -> Result<Box<dyn Plan>> {
        let (function, name) = (self.kernel.load(work)?, self.kernel.name());
        if let Some(sizes) = function.parameter_bytes() {
            let (given, count) = (operands.len(), sizes.len());
            require!(given == count, "args: {given} arguments were given, but {name} has {count} parameters");
            for (position, (operand, &own)) in operands.iter().zip(sizes).enumerate() {
                let bytes = bits_of(operand).1 as u64;
                require!(bytes == own, "args[{position}] has {bytes} bytes, but that parameter of {name} has {own}");
            }
        }
        Ok(Box::new(WholePlan { function, grid: self.grid, arguments: Vec::new() }))
    }
}

impl Plan for WholePlan {
    fn submit(&mut self, work: &mut Work, operands: &[Operand]) -> Result<()> {
        if self.grid.blocks.contains(&0) {
            return Ok(());
        }
        self.arguments.clear();
        for (bits, bytes) in operands.iter().map(bits_of) {
            self.arguments.resize(self.arguments.len().next_multiple_of(bytes), 0);
            self.arguments.extend(bits.iter().flat_map(|word| word.to_le_bytes()).take(bytes));
        }
        // SAFETY: the pointers are to storages of `work`, and what the kernel does with them is its author's business.
        unsafe { work.launch(Launch { function: &self.function, grid: self.grid, arguments: &self.arguments }) }
    }
}
