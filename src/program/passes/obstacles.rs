//! Why steps cannot share a kernel.

use super::wiring::slot_count;
use crate::codegen::{Role, Routine};
use crate::kernel::Aliasing;
use crate::layout::{Class, Dtype};
use crate::ops::Obstacle;
use crate::program::graph::{Bindings, Node, Place};

/// Past these, a kernel takes long to compile and runs out of registers.
pub const MAX_STEPS: usize = 32;
pub const MAX_SLOTS: usize = 64;

/// Why a node could not be part of any fused kernel.
pub fn own_obstacle(node: &Node, bindings: &Bindings) -> Option<Obstacle> {
    let Some(routine) = node.bound().map(|bound| bound.routine()) else {
        return Some("one of them is not an elementwise kernel".to_owned());
    };
    let operands = bindings.operands(&node.sources);
    let reason = if routine.checked {
        "is checked"
    } else if let Some(reason) = routine.steps.iter().find_map(|step| step.facts.fusion_obstacle()) {
        reason
    } else if may_follow_a_pointer(routine) {
        "may reach memory through an address in an integer"
    } else if Aliasing::of(routine, &operands).aliased_inputs(routine, &operands).ok() != Some(0) {
        "has an input and an output that overlap"
    } else {
        return None;
    };
    Some(format!("{} {reason}", routine.name()))
}

/// No pass can see what such a kernel reads or writes.
fn may_follow_a_pointer(routine: &Routine) -> bool {
    let holds_pointers = |dtype: Dtype| dtype.bits() == 64 && matches!(dtype.class(), Class::Signed | Class::Unsigned);
    routine.steps.iter().any(|step| {
        let mut inputs = step.text.parameters.iter().zip(&step.wires).filter(|(parameter, _)| !parameter.output);
        step.facts.casts_pointers && inputs.any(|(_, &slot)| holds_pointers(routine.slots[slot].dtype))
    })
}

/// Why the last of these nodes cannot be fused with those before it, which can be with each other.
pub fn obstacle(nodes: &[Node], bindings: &Bindings) -> Option<Obstacle> {
    let [.., last, next] = nodes else { return None };
    if let Some(reason) = own_obstacle(last, bindings).or_else(|| own_obstacle(next, bindings)) {
        return Some(reason);
    }
    let (group, ours, theirs) = (&nodes[..nodes.len() - 1], last.bound()?, next.bound()?);
    let has_loop = |node: &Node| node.bound().is_some_and(|bound| bound.routine().has_loop());
    let reason = if ours.routine().is_reduction() {
        "a reduction's result is complete only when it ends"
    } else if ours.shape != theirs.shape {
        return Some(format!("the shapes differ, {:?} and {:?}", ours.shape, theirs.shape));
    } else if theirs.routine().is_reduction() && group.iter().any(has_loop) {
        "a kernel with a loop would lose more threads in a reduction than the saved pass is worth"
    } else if ours.routine().compiler_options() != theirs.routine().compiler_options() {
        "their compiler flags or fast-math options differ"
    } else if nodes.len() > MAX_STEPS || slot_count(nodes, bindings) > MAX_SLOTS {
        return Some(format!("a fused kernel has at most {MAX_STEPS} steps and {MAX_SLOTS} values"));
    } else {
        let slots = next.sources.iter().zip(&theirs.routine().slots);
        let mut later = slots.filter_map(|(source, slot)| Some((source.place()?, slot.role)));
        later.find_map(|(later, role)| {
            group.iter().flat_map(Node::places).find_map(|earlier| hazard(earlier, later, role, bindings))
        })?
    };
    Some(reason.to_owned())
}

/// `role` is that of the later place's slot.
fn hazard(earlier: &Place, later: &Place, role: Role, bindings: &Bindings) -> Option<&'static str> {
    if !bindings.conflict(earlier, later) {
        None
    } else if earlier.effect.scattered || later.effect.scattered {
        Some("raw access to memory that the other writes or reads")
    } else if role == Role::Result || !bindings.same_elements(earlier, later) {
        Some("their views overlap without being the same elements")
    } else if earlier.dtype.is_packed() {
        Some("a packed value is rounded as it passes through memory")
    } else {
        None
    }
}
