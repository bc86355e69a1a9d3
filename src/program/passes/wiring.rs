//! The routine that does what a run of nodes does. Arrays that are the same elements share a slot, and a slot touches
//! memory only as far as its values are needed there.

use crate::codegen::{Role, Routine, Slot, Step};
use crate::kernel::{Bound, Compiled};
use crate::program::flow::Flow;
use crate::program::graph::{Bindings, Graph, Node, Place, Source};
use std::ops::Range;

#[derive(Default)]
pub struct Wiring {
    pub steps: Vec<Step>,
    pub wires: Vec<Wire>,
}

pub struct Wire {
    pub slot: Slot,
    pub source: Source,
    /// Whether the steps may read what the memory held before.
    pub needs_load: bool,
    /// Whether what the steps leave here must reach the memory.
    pub needs_store: bool,
}

/// How many slots the nodes would have as one routine.
pub fn slot_count(nodes: &[Node], bindings: &Bindings) -> usize {
    let mut wiring = Wiring::default();
    for node in nodes {
        wiring.add_slots(node, bindings);
    }
    wiring.wires.len()
}

impl Wiring {
    /// The nodes at these positions are kernels that can be fused.
    pub fn of(graph: &Graph, flow: &Flow, positions: Range<usize>) -> Self {
        Self::serving(graph, flow, positions.clone(), |reader| positions.contains(&reader))
    }

    /// As `of`. `is_inside` tells the nodes that get the values without their passing through memory.
    pub fn serving(graph: &Graph, flow: &Flow, positions: Range<usize>, is_inside: impl Fn(usize) -> bool) -> Self {
        let mut wiring = Self::default();
        for position in positions {
            let (node, known) = (&graph.nodes[position], wiring.wires.len());
            let numbers = wiring.add_slots(node, &graph.bindings);
            let has_several_outputs = flow.outputs(position).count() > 1;
            for (operand, (source, &number)) in node.sources.iter().zip(&numbers).enumerate() {
                let (Some(place), wire) = (source.place(), &mut wiring.wires[number]) else { continue };
                // A temporary holds nothing until a value is written to it.
                let holds_something =
                    !graph.bindings.is_temporary(place.region) || !flow.links[position].reads[operand].is_empty();
                wire.needs_load |= number >= known && place.effect.reads && holds_something;
                if let Some(value) = flow.defined_by(position, operand) {
                    // A compiler may round a step's other outputs differently once one of them is not stored.
                    let shapes_rounding = has_several_outputs && value.readers.is_empty();
                    let is_needed = value.escapes || !value.readers.iter().all(|&reader| is_inside(reader));
                    wire.needs_store |= is_needed || shapes_rounding || place.effect.scattered;
                }
            }
            let rewired =
                |step: &Step| Step { wires: step.wires.iter().map(|&slot| numbers[slot]).collect(), ..step.clone() };
            wiring.steps.extend(node.bound().into_iter().flat_map(|bound| &bound.routine().steps).map(rewired));
        }
        wiring
    }

    /// Gives the number of the wire that each of the node's slots becomes.
    fn add_slots(&mut self, node: &Node, bindings: &Bindings) -> Vec<usize> {
        let slots = node.bound().into_iter().flat_map(|bound| &bound.routine().slots);
        slots.zip(&node.sources).map(|(slot, source)| self.add_slot(*slot, source, bindings)).collect()
    }

    fn add_slot(&mut self, slot: Slot, source: &Source, bindings: &Bindings) -> usize {
        if let (Role::Elements { written }, Source::Array(place)) = (slot.role, source)
            && let Some(number) = self.find(place, bindings)
        {
            if written {
                self.wires[number].slot.role = slot.role;
            }
            return number;
        }
        self.wires.push(Wire { slot, source: source.clone(), needs_load: false, needs_store: false });
        self.wires.len() - 1
    }

    /// The wire that has these elements, one at each index.
    pub fn find(&self, place: &Place, bindings: &Bindings) -> Option<usize> {
        self.wires.iter().position(|wire| {
            matches!(wire.slot.role, Role::Elements { .. })
                && wire.source.place().is_some_and(|known| bindings.same_elements(known, place))
        })
    }

    /// The routine, traversed as `like` is, and the source of each of its slots.
    pub fn finish(mut self, like: &Bound) -> (Bound, Vec<Source>) {
        for wire in self.wires.iter_mut().filter(|wire| wire.slot.role == Role::Elements { written: true }) {
            match (wire.needs_load, wire.needs_store) {
                (_, true) => {}
                (true, false) => wire.slot.role = Role::Elements { written: false },
                (false, false) => (wire.slot.role, wire.source) = (Role::Local, Source::Absent),
            }
        }
        let (slots, sources) = self.wires.into_iter().map(|wire| (wire.slot, wire.source)).unzip();
        let compiled = Compiled::fused(Routine { steps: self.steps, slots, checked: false });
        (Bound { compiled, ..like.clone() }, sources)
    }
}
