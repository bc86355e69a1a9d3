//! Setting a variable of a whole CUDA kernel, such as its `__constant__` memory.

use super::operation::{Effect, Key, Operation, Outputs, Plan, arrays};
use crate::backend::{Function, Op};
use crate::base::Result;
use crate::kernel::{Operand, WholeKernel};
use crate::runtime::{Stream, Work};
use std::sync::Arc;

/// Its one operand is the value.
#[derive(Clone)]
pub struct SetVariable {
    pub kernel: Arc<WholeKernel>,
    pub name: String,
}

struct SetVariablePlan {
    /// The variable lasts as long as this code.
    _function: Arc<dyn Function>,
    destination: u64,
}

impl Operation for SetVariable {
    fn key(&self) -> Option<Key> {
        None
    }

    fn operand_name(&self, _: usize) -> String {
        "value".to_owned()
    }

    fn describe(&self) -> String {
        format!("copy to {} of CUDA kernel {}", self.name, self.kernel.name())
    }

    fn effect(&self, _: usize) -> Effect {
        Effect::READ
    }

    fn is_pure(&self) -> bool {
        false
    }

    fn infer(&self, _: &[Operand]) -> Result<Outputs> {
        Ok(Outputs::new())
    }

    fn retain(&self, stream: &Stream, operands: &[Operand]) -> Result<Arc<dyn Operation>> {
        // Only the loaded code can tell whether the value fits.
        self.plan(&mut Work::dry_run(stream), operands, None)?;
        Ok(Arc::new(self.clone()))
    }

    fn plan(&self, work: &mut Work, operands: &[Operand], _: Option<Box<dyn Plan>>) -> Result<Box<dyn Plan>> {
        let ([value], function) = (arrays(operands)?, self.kernel.load(work)?);
        let ([destination, room], bytes) = (function.variable(&self.name)?, value.bytes());
        require!(value.is_plain_bytes(), "value is not contiguous; expected whole bytes in C order");
        require!(bytes <= room, "value has {bytes} bytes, but {} has {room}", self.name);
        Ok(Box::new(SetVariablePlan { _function: function, destination }))
    }
}

impl Plan for SetVariablePlan {
    fn submit(&mut self, work: &mut Work, operands: &[Operand]) -> Result<()> {
        let [value] = arrays(operands)?;
        if value.bytes() == 0 {
            return Ok(());
        }
        // SAFETY: the value is of the work's storages and fits the variable, whose code outlasts its work.
        unsafe {
            work.submit(Op::Copy { source: value.pointer(), destination: self.destination, bytes: value.bytes() })
        }
    }
}
