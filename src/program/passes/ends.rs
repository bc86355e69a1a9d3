//! The kernels before and after a primitive become its sides, so that the values between them never reach memory.

use super::obstacles::own_obstacle;
use super::target::Target;
use super::wiring::{Wire, Wiring};
use crate::codegen::{Role, Slot};
use crate::kernel::Bound;
use crate::ops::{End, Fusion, Obstacle, copy_step};
use crate::program::flow::Flow;
use crate::program::graph::{Graph, Node, Place, Source};
use std::ops::Range;

/// A neighbour as the routine of one end, with the sources of all its slots but the ports.
struct Side {
    position: usize,
    bound: Bound,
    sources: Vec<Source>,
}

struct Joiner<'a> {
    graph: &'a Graph,
    flow: &'a Flow,
    /// The primitive's position.
    primitive: usize,
    /// Each end, with its share of the primitive's operands.
    ends: Vec<(End, Range<usize>)>,
    sides: Vec<Option<Side>>,
}

pub fn join_ends(graph: &mut Graph, target: &dyn Target) {
    if !graph.nodes.iter().any(|node| matches!(node.fusion, Fusion::Ends(_))) {
        return;
    }
    // The nodes from `first_free` on are part of no primitive yet.
    let (flow, mut done, mut first_free, mut position) = (Flow::of(graph), Vec::<Node>::new(), 0, 0);
    while let Some(node) = graph.nodes.get(position) {
        let Fusion::Ends(ends) = &node.fusion else {
            done.push(node.clone());
            position += 1;
            continue;
        };
        let mut joiner = Joiner::new(graph, &flow, position, ends);
        let (before, mut obstacle_before) = joiner.take_neighbours((first_free..position).rev(), false);
        let (after, mut obstacle_after) = joiner.take_neighbours(position + 1..graph.nodes.len(), true);
        let (mut joined, taken) = match joiner.assemble(position - before..position + 1 + after, target) {
            Ok(joined) => (joined, [before, after]),
            Err(reason) => {
                obstacle_before = obstacle_before.filter(|_| before == 0).or_else(|| Some(reason.clone()));
                obstacle_after = obstacle_after.filter(|_| after == 0).or(Some(reason));
                (node.clone(), [0, 0])
            }
        };
        done.truncate(done.len() - taken[0]);
        if let Some(last) = done.last_mut().filter(|_| obstacle_before.is_some()) {
            last.obstacle = obstacle_before;
        }
        position += 1 + taken[1];
        joined.obstacle = obstacle_after.or_else(|| graph.nodes[position - 1].obstacle.clone());
        done.push(joined);
        first_free = position;
    }
    graph.nodes = done;
}

impl<'a> Joiner<'a> {
    fn new(graph: &'a Graph, flow: &'a Flow, primitive: usize, ends: &[End]) -> Self {
        let (mut shares, mut start) = (Vec::new(), 0);
        for &end in ends {
            shares.push((end, start..start + end.operands));
            start += end.operands;
        }
        Self { graph, flow, primitive, ends: shares, sides: ends.iter().map(|_| None).collect() }
    }

    /// Gives how many of the nodes became sides, and why the next did not if it was tried.
    fn take_neighbours(&mut self, positions: impl Iterator<Item = usize>, stores: bool) -> (usize, Option<Obstacle>) {
        let mut taken = 0;
        'neighbours: for position in positions {
            let mut obstacle = None;
            for number in 0..self.ends.len() {
                if self.ends[number].0.stores != stores || self.sides[number].is_some() {
                    continue;
                }
                match self.side(number, position) {
                    Ok(side) => {
                        (self.sides[number], taken) = (Some(side), taken + 1);
                        continue 'neighbours;
                    }
                    Err(reason) => obstacle = Some(reason),
                }
            }
            return (taken, obstacle.filter(|_| taken == 0));
        }
        (taken, None)
    }

    fn side(&self, number: usize, position: usize) -> Result<Side, Obstacle> {
        let (nodes, bindings) = (&self.graph.nodes, &self.graph.bindings);
        let ((end, share), neighbour) = (&self.ends[number], &nodes[position]);
        let (None, Some(bound)) = (own_obstacle(neighbour, bindings), neighbour.bound()) else {
            return Err(own_obstacle(neighbour, bindings).unwrap_or_default());
        };
        if bound.routine().is_reduction() || !neighbour.operation.is_pure() {
            return Err("only a pure elementwise kernel joins a primitive".to_owned());
        }
        // A side names its elements by their C-order index, so the kernel may see the arrays in another shape.
        let reshaped = |source: &Source| {
            let place = source.place()?;
            Some(Place { layout: place.layout.reshape(&bound.shape).ok()?, ..place.clone() })
        };
        let arrays: Option<Vec<_>> = nodes[self.primitive].sources[share.clone()].iter().map(reshaped).collect();
        let arrays = arrays.filter(|arrays| self.meets_only_in(neighbour, arrays, share));
        let Some(arrays) = arrays else {
            return Err("the kernel does not pass the primitive's arrays element by element".to_owned());
        };
        let others = self.sides.iter().flatten().flat_map(|side| nodes[side.position].places());
        if others.into_iter().any(|theirs| neighbour.places().any(|ours| bindings.conflict(ours, theirs))) {
            return Err("the primitive's sides would overlap in memory that one writes".to_owned());
        }

        let (bound, mut sources) = self.wire(position, &arrays, share, end.stores)?.finish(bound);
        if !end.is_visited_once && bound.routine().slots.iter().any(Slot::is_written) {
            return Err("the primitive loads an element more than once, and the kernel has to store".to_owned());
        }
        sources.truncate(sources.len() - arrays.len());
        Ok(Side { position, bound, sources })
    }

    /// Whether the kernel and the primitive share memory that one writes, and only as the same elements of `arrays`,
    /// which stand for the operands in `share`.
    fn meets_only_in(&self, kernel: &Node, arrays: &[Place], share: &Range<usize>) -> bool {
        let (bindings, mut meets) = (&self.graph.bindings, false);
        for (operand, source) in self.graph.nodes[self.primitive].sources.iter().enumerate() {
            let Some(theirs) = source.place() else { continue };
            for ours in kernel.places().filter(|ours| bindings.conflict(ours, theirs)) {
                let is_by_element = share.contains(&operand) && !ours.effect.scattered && !ours.dtype.is_packed();
                if !is_by_element || !bindings.same_elements(ours, &arrays[operand - share.start]) {
                    return false;
                }
                meets = true;
            }
        }
        meets
    }

    /// The kernel's steps, with a copy between each of the arrays and a port.
    fn wire(&self, position: usize, arrays: &[Place], share: &Range<usize>, stores: bool) -> Result<Wiring, Obstacle> {
        let mut wiring = Wiring::serving(self.graph, self.flow, position..position + 1, |node| node == self.primitive);
        let mut wires = Vec::new();
        for (array, operand) in arrays.iter().zip(share.clone()) {
            let number = wiring.find(array, &self.graph.bindings).unwrap_or_else(|| {
                let slot = Slot { role: Role::Elements { written: false }, dtype: array.dtype };
                wiring.wires.push(Wire {
                    slot,
                    source: Source::Array(array.clone()),
                    needs_load: true,
                    needs_store: false,
                });
                wiring.wires.len() - 1
            });
            if let Some(value) = self.flow.defined_by(self.primitive, operand) {
                let wire = &mut wiring.wires[number];
                (wire.slot.role, wire.needs_load) = (Role::Elements { written: true }, false);
                wire.needs_store |= value.is_needed_outside(position..position + 1);
            }
            wires.push(number);
        }
        for (array, wire) in arrays.iter().zip(wires) {
            let (port, slot) = (wiring.wires.len(), Slot { role: Role::Port, dtype: array.dtype });
            wiring.wires.push(Wire { slot, source: Source::Absent, needs_load: false, needs_store: false });
            let (place, wires) = if stores { (0, [port, wire]) } else { (wiring.steps.len(), [wire, port]) };
            let copy = copy_step(&wiring.steps[0].text, wires).map_err(|error| error.to_string())?;
            wiring.steps.insert(place, copy);
        }
        Ok(wiring)
    }

    /// `positions` are those of the primitive and its sides.
    fn assemble(self, positions: Range<usize>, target: &dyn Target) -> Result<Node, Obstacle> {
        let (primitive, bindings) = (&self.graph.nodes[self.primitive], &self.graph.bindings);
        if positions.len() == 1 {
            return Ok(primitive.clone());
        }
        let (mut sources, mut bounds) = (Vec::new(), Vec::new());
        for ((_, share), side) in self.ends.iter().zip(self.sides) {
            sources.extend_from_slice(side.as_ref().map_or(&primitive.sources[share.clone()], |side| &side.sources));
            bounds.push(side.map(|side| side.bound));
        }
        sources.extend_from_slice(&primitive.sources[self.ends.last().map_or(0, |(_, share)| share.end)..]);
        let operation = primitive.operation.with_sides(bounds, &bindings.operands(&primitive.sources))?;
        let steps: Vec<_> = self.graph.nodes[positions].iter().flat_map(|node| node.steps.clone()).collect();
        let node = Node::new(operation, sources, &steps, bindings);
        let built = node.and_then(|node| target.compile(&node, bindings).map(|()| node));
        built.map_err(|error| format!("they cannot be built as one: {}", error.to_string().replace('\n', " ")))
    }
}
