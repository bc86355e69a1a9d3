//! What the passes ask of the device that a program is for.

use crate::backend::Limits;
use crate::base::Result;
use crate::kernel::Operand;
use crate::ops::{Joined, Side};
use crate::program::graph::{Bindings, Node};

pub trait Target {
    fn is_cpu(&self) -> bool;
    fn limits(&self) -> Limits;
    fn compile(&self, node: &Node, bindings: &Bindings) -> Result<()>;
    /// As `Operation::join`.
    fn join(&self, anchor: &Node, sides: [Side; 2], operands: &[Operand], in_place: bool) -> Joined;
    /// Keeps a node that is about to be joined for bundles, since it may have to run alone where one is loaded.
    fn remember(&self, node: &Node, bindings: &Bindings);
}
