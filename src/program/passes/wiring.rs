//! The routine that does what a run of nodes does. Arrays that are the same elements share a slot, and a slot touches
//! memory only as far as its values are needed there.

use crate::codegen::{Role, Routine, Slot, Step};
use crate::kernel::{Bound, Compiled};
use crate::program::flow::Flow;
use crate::program::graph::{Bindings, Graph, Node, Place, Source};
use std::mem::discriminant;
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
        wiring.add_slots(slots_of(node), &node.sources, bindings);
    }
    wiring.wires.len()
}

fn slots_of(node: &Node) -> &[Slot] {
    node.bound().map_or(&[], |bound| &bound.routine().slots)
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
            let node = &graph.nodes[position];
            wiring.add(graph, flow, (position, slots_of(node), &node.sources), &is_inside);
        }
        wiring
    }

    /// Adds the node at a position, with these in the place of its own slots and sources.
    pub fn add(
        &mut self,
        graph: &Graph,
        flow: &Flow,
        (position, slots, sources): (usize, &[Slot], &[Source]),
        is_inside: impl Fn(usize) -> bool,
    ) {
        let (node, known) = (&graph.nodes[position], self.wires.len());
        let numbers = self.add_slots(slots, sources, &graph.bindings);
        let has_several_outputs = flow.outputs(position).count() > 1;
        for (operand, (source, &number)) in sources.iter().zip(&numbers).enumerate() {
            let (Some(place), wire) = (source.place(), &mut self.wires[number]) else { continue };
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
        self.steps.extend(node.bound().into_iter().flat_map(|bound| &bound.routine().steps).map(rewired));
    }

    /// Gives the number of the wire that each of the node's slots becomes.
    fn add_slots(&mut self, slots: &[Slot], sources: &[Source], bindings: &Bindings) -> Vec<usize> {
        slots.iter().zip(sources).map(|(slot, source)| self.add_slot(*slot, source, bindings)).collect()
    }

    fn add_slot(&mut self, slot: Slot, source: &Source, bindings: &Bindings) -> usize {
        if let (Role::Elements { written } | Role::Row { written }, Source::Array(place)) = (slot.role, source)
            && let Some(number) = self.find_like(slot.role, place, bindings)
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
        self.find_like(Role::Elements { written: false }, place, bindings)
    }

    fn find_like(&self, role: Role, place: &Place, bindings: &Bindings) -> Option<usize> {
        self.wires.iter().position(|wire| {
            discriminant(&wire.slot.role) == discriminant(&role)
                && wire.source.place().is_some_and(|known| bindings.same_elements(known, place))
        })
    }

    /// The routine, traversed as `like` is, and the source of each of its slots.
    pub fn finish(mut self, like: &Bound) -> (Bound, Vec<Source>) {
        for wire in self.wires.iter_mut().filter(|wire| !wire.needs_store) {
            let (loaded, local) = match wire.slot.role {
                Role::Elements { written: true } => (Role::Elements { written: false }, Role::Local),
                Role::Row { written: true } => (Role::Row { written: false }, Role::RowLocal),
                _ => continue,
            };
            if wire.needs_load {
                wire.slot.role = loaded;
            } else {
                (wire.slot.role, wire.source) = (local, Source::Absent);
            }
        }
        let (slots, sources) = self.wires.into_iter().map(|wire| (wire.slot, wire.source)).unzip();
        let compiled = Compiled::fused(Routine { steps: self.steps, slots, checked: false });
        (Bound { compiled, ..like.clone() }, sources)
    }
}
