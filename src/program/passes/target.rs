//! What the passes ask of the device that a program is for.

use crate::backend::Limits;
use crate::base::Result;
use crate::kernel::Operand;
use crate::ops::{Joined, Parts, Side};
use crate::program::graph::{Bindings, Node};

pub trait Target {
    fn is_cpu(&self) -> bool;
    fn limits(&self) -> Limits;
    fn compile(&self, node: &Node, bindings: &Bindings) -> Result<()>;
    /// As `Operation::join`.
    fn join(&self, anchors: &[&Node], sides: Vec<Side>, operands: &[Operand], in_place: bool) -> Joined;
    /// As `Operation::split`.
    fn split(&self, anchor: &Node, operands: &[Operand], input_is_spare: bool) -> Option<Parts>;
    /// Keeps a node that is about to be joined for bundles, since it may have to run alone where one is loaded.
    fn remember(&self, node: &Node, bindings: &Bindings);
}
