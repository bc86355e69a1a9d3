//! A reduction whose rows cannot stay at hand may store elements on the way, for a later pass. That pass computes them
//! again instead, if it then moves fewer bytes. So a softmax of any length reads its input three times, and writes once.

use super::target::Target;
use super::views::Producer;
use crate::codegen::{Role, Routine};
use crate::kernel::{Bound, Compiled};
use crate::ops::BoundRoutine;
use crate::program::flow::Flow;
use crate::program::graph::{Graph, Node, Place, Source};
use std::sync::Arc;

/// A smaller array stays in the cache.
const MIN_BYTES: u64 = 1 << 20;
/// On a GPU, so many calls of functions such as `exp` hide behind the memory. On a CPU none does.
const MAX_COSTLY_STEPS: usize = 2;

pub fn recompute_stored_elements(graph: &mut Graph, target: &dyn Target) {
    let stored = |node: &Node| -> Vec<usize> {
        let slots = node.bound().filter(|bound| bound.routine().is_reduction()).map(|bound| &bound.routine().slots);
        let is_stored = |&slot: &usize| slots.is_some_and(|slots| slots[slot].role == Role::Elements { written: true });
        (0..node.sources.len()).filter(is_stored).collect()
    };
    if graph.nodes.iter().all(|node| stored(node).is_empty()) {
        return;
    }
    let flow = Flow::of(graph);
    for position in 0..graph.nodes.len() {
        for slot in stored(&graph.nodes[position]) {
            for (changed, node) in without_store(graph, &flow, (position, slot), target).into_iter().flatten() {
                graph.nodes[changed] = node;
            }
        }
    }
}

/// The reduction and the readers of one of its slots, each with its position, as they are if that is not stored.
fn without_store(
    graph: &Graph,
    flow: &Flow,
    (position, slot): (usize, usize),
    target: &dyn Target,
) -> Option<Vec<(usize, Node)>> {
    let (reduction, readers) = (&graph.nodes[position], flow.defined_by(position, slot)?.readers.len() as u64);
    let maker = maker_of(graph, reduction, slot)?;
    let bytes = |place: &Place| {
        let span = place.layout.span();
        place.dtype.bytes_for(place.layout.count().min(span.end - span.start))
    };
    let loaded: u64 = maker.places().filter(|place| !place.effect.writes).map(bytes).sum();
    let (stored, steps) = (bytes(reduction.sources[slot].place()?), &maker.bound()?.routine().steps);
    let costly_steps = steps.iter().filter(|step| !step.facts.is_cheap).count();
    let is_quick = costly_steps <= if target.is_cpu() { 0 } else { MAX_COSTLY_STEPS };
    if stored < MIN_BYTES || readers * loaded >= (readers + 1) * stored || !is_quick {
        return None;
    }
    let mut changed = Producer::of(&maker, graph, flow, position)?.into_readers(graph, flow, position, target)?;
    let mut routine = reduction.bound()?.routine().clone();
    routine.slots[slot].role = Role::Local;
    let lean = with_routine(graph, reduction, routine, reduction.bound()?.reduced)?;
    target.compile(&lean, &graph.bindings).ok()?;
    changed.push((position, lean));
    Some(changed)
}

/// An elementwise node of the reduction's steps that make one slot. `None` if they use what the reduction changes.
fn maker_of(graph: &Graph, reduction: &Node, slot: usize) -> Option<Node> {
    let whole = reduction.bound()?.routine();
    let (mut routine, mut is_needed) = (Routine { steps: Vec::new(), ..whole.clone() }, vec![false; whole.slots.len()]);
    is_needed[slot] = true;
    for step in whole.steps.iter().rev() {
        if step.outputs().any(|output| is_needed[output]) {
            step.wires.iter().for_each(|&wire| is_needed[wire] = true);
            routine.steps.insert(0, step.clone());
        }
    }
    for (number, own) in routine.slots.iter_mut().enumerate() {
        if is_needed[number] && (own.is_per_row() || (own.is_written() && !whole.overwrites(number))) {
            return None;
        }
        if !is_needed[number] || (own.is_written() && number != slot) {
            own.role = Role::Local;
        }
    }
    with_routine(graph, reduction, routine, 0)
}

/// The node with another routine of as many slots.
fn with_routine(graph: &Graph, node: &Node, routine: Routine, reduced: u64) -> Option<Node> {
    let source = |(slot, source): (usize, &Source)| {
        if routine.slots[slot].role == Role::Local { Source::Absent } else { source.clone() }
    };
    let sources = node.sources.iter().enumerate().map(source).collect();
    let bound = Bound { compiled: Compiled::fused(routine), shape: node.bound()?.shape.clone(), reduced };
    let changed = Node::new(Arc::new(BoundRoutine(bound)), sources, &node.steps, &graph.bindings).ok()?;
    Some(Node { obstacle: node.obstacle.clone(), ..changed })
}
