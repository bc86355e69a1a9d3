//! A kernel whose result is read only through views, such as slices, transposes and broadcasts, is computed inside
//! each reader, at the elements that the view names.

use super::obstacles::{MAX_SLOTS, MAX_STEPS, own_obstacle};
use super::target::Target;
use crate::codegen::{Role, Routine, Step};
use crate::kernel::{Bound, Compiled};
use crate::layout::{Axis, Dims, Layout, Space};
use crate::ops::BoundRoutine;
use crate::program::flow::Flow;
use crate::program::graph::{Graph, Node, Place, Source};
use std::collections::HashSet;
use std::sync::Arc;

/// So many times an element's cheap steps cost less than storing and loading it.
const MAX_REPEATS: i64 = 9;
/// A reader of up to this size takes no longer than the launch that is saved, whatever it repeats.
const MAX_SMALL_ELEMENTS: i64 = 1 << 14;
/// Each node between a kernel and its readers has to be checked.
const MAX_DISTANCE: usize = 64;
const MAX_CHEAP_TOKENS: usize = 200;

/// An elementwise kernel that fills one temporary, or one piece of it.
pub struct Producer<'a> {
    node: &'a Node,
    routine: &'a Routine,
    /// The number of the slot that it fills, and that slot's place.
    output: (usize, &'a Place),
    /// The output's axes, joined as far as every slot's strides allow.
    space: Space,
}

pub fn compute_through_views(graph: &mut Graph, target: &dyn Target) {
    if graph.nodes.iter().filter(|node| node.bound().is_some()).count() < 2 {
        return;
    }
    let (flow, mut is_kept) = (Flow::of(graph), Vec::new());
    for position in 0..graph.nodes.len() {
        let readers = Producer::of(&graph.nodes[position], graph, &flow, position)
            .and_then(|made| made.into_readers(graph, &flow, position, target));
        is_kept.push(readers.is_none());
        for (reader, node) in readers.into_iter().flatten() {
            graph.nodes[reader] = node;
        }
    }
    let mut is_kept = is_kept.into_iter();
    graph.nodes.retain(|_| is_kept.next().unwrap_or(true));
}

/// Whether an elementwise routine does the same to an element at any index, in a launch of any size.
pub fn is_placeless(routine: &Routine) -> bool {
    let is_placeless = |step: &Step| {
        let has_state = !step.text.loop_prep.is_empty() || !step.text.after_loop.is_empty();
        !has_state && step.facts.addressed == 0 && !step.facts.identifiers.contains("_ind")
    };
    !routine.is_reduction()
        && !routine.indices().flat
        && !routine.has_loop()
        && !routine.reports_faults()
        && routine.steps.iter().all(is_placeless)
}

impl<'a> Producer<'a> {
    /// The node is that at `position`, or some of its steps.
    pub fn of(node: &'a Node, graph: &Graph, flow: &Flow, position: usize) -> Option<Self> {
        let Bound { shape, compiled, .. } = node.bound()?;
        let routine = &compiled.routine;
        let mut written = (0..routine.slots.len()).filter(|&slot| routine.slots[slot].is_written());
        let (Some(slot), None) = (written.next(), written.next()) else { return None };
        let (place, value) = (node.sources[slot].place()?, flow.defined_by(position, slot)?);
        let is_whole = routine.slots[slot].role == (Role::Elements { written: true })
            && flow.links[position].reads[slot].is_empty()
            && graph.bindings.is_temporary(place.region)
            && place.layout.strides().iter().all(|&stride| stride >= 0)
            && !place.layout.overlaps_itself()
            && place.layout.count() > 0
            && !place.dtype.is_packed();
        let is_movable = is_placeless(routine) && node.operation.is_pure();
        if !is_whole || !is_movable || value.escapes || own_obstacle(node, &graph.bindings).is_some() {
            return None;
        }
        let axis = |axis: usize| {
            let stride = |slot: usize| match node.sources[slot].place() {
                Some(place) if routine.slots[slot].is_traversed() => place.layout.broadcast_stride(axis, shape.len()),
                _ => 0,
            };
            Axis { length: shape[axis], strides: (0..routine.slots.len()).map(stride).collect() }
        };
        let space = Space::new((0..shape.len()).map(axis), routine.slots.len(), slot);
        Some(Self { node, routine, output: (slot, place), space })
    }

    /// Each reader's position, and the reader with this kernel inside. `None` unless all can have it, and gain.
    pub fn into_readers(
        self,
        graph: &Graph,
        flow: &Flow,
        position: usize,
        target: &dyn Target,
    ) -> Option<Vec<(usize, Node)>> {
        let (bindings, number) = (&graph.bindings, flow.links[position].defines[self.output.0]?);
        let readers = &flow.values[number].readers;
        let between = graph.nodes.get(position + 1..=*readers.last()?).filter(|nodes| nodes.len() <= MAX_DISTANCE)?;
        let changes_an_input = |node: &Node| {
            let inputs = self.node.places().filter(|ours| !ours.effect.writes);
            !node.operation.is_pure()
                || inputs.into_iter().any(|ours| node.places().any(|theirs| bindings.conflict(ours, theirs)))
        };
        if between.iter().any(changes_an_input) {
            return None;
        }

        let (mut computed, mut slots_of) = (0_i64, Vec::new());
        for &reader in readers {
            let (node, reads) = (&graph.nodes[reader], &flow.links[reader].reads);
            let bound = node.bound().filter(|_| own_obstacle(node, bindings).is_none())?;
            let slots: Vec<_> = (0..reads.len()).filter(|&slot| reads[slot].contains(&number)).collect();
            let is_plain = |&slot: &usize| {
                let routine = bound.routine();
                let is_read = routine.slots[slot].role == Role::Elements { written: false };
                reads[slot].len() == 1 && is_read && !routine.is_addressed(slot)
            };
            if !slots.iter().all(is_plain) || bound.routine().has_loop() {
                return None;
            }
            computed = computed.saturating_add(bound.shape.iter().product::<i64>().saturating_mul(slots.len() as i64));
            slots_of.push((reader, slots));
        }
        let tokens: usize = self.routine.steps.iter().map(|step| step.facts.token_count).sum();
        let loaded = self.node.places().filter(|place| !place.effect.writes && place.layout.count() > 1);
        let loads = loaded.map(Place::key).collect::<HashSet<_>>().len();
        let is_cheap = tokens <= MAX_CHEAP_TOKENS && self.routine.steps.iter().all(|step| step.facts.is_cheap);
        let repeats = if is_cheap { MAX_REPEATS / loads.max(1) as i64 } else { 1 };
        if computed > (repeats.max(1) * self.output.1.layout.count()).max(if is_cheap { MAX_SMALL_ELEMENTS } else { 0 })
        {
            return None;
        }
        let merge = |(reader, slots): &(usize, Vec<usize>)| {
            Some((*reader, self.inside(graph, &graph.nodes[*reader], slots, target)?))
        };
        slots_of.iter().map(merge).collect()
    }

    /// The reader, with a copy of this kernel's steps for each of these slots. Its own slots keep their numbers.
    fn inside(&self, graph: &Graph, reader: &Node, slots: &[usize], target: &dyn Target) -> Option<Node> {
        let bound =
            reader.bound().filter(|bound| bound.routine().compiler_options() == self.routine.compiler_options())?;
        let (mut routine, mut sources, mut steps) = (bound.routine().clone(), reader.sources.clone(), Vec::new());
        for &slot in slots {
            let view = std::mem::replace(&mut sources[slot], Source::Absent);
            let (mut numbers, seen) = (Vec::new(), self.sources_at(view.place()?, &bound.shape)?);
            routine.slots[slot].role = Role::Local;
            for (own, source) in seen.into_iter().enumerate() {
                numbers.push(if own == self.output.0 { slot } else { sources.len() });
                if own != self.output.0 {
                    routine.slots.push(self.routine.slots[own]);
                    sources.push(source);
                }
            }
            let rewired =
                |step: &Step| Step { wires: step.wires.iter().map(|&own| numbers[own]).collect(), ..step.clone() };
            steps.extend(self.routine.steps.iter().map(rewired));
        }
        routine.steps.splice(..0, steps);
        if routine.steps.len() > MAX_STEPS || routine.slots.len() > MAX_SLOTS {
            return None;
        }
        let (bound, bindings) = (Bound { compiled: Compiled::fused(routine), ..bound.clone() }, &graph.bindings);
        if bound.routine().is_reduction() {
            bound.suits_rows(&target.limits(), &bindings.operands(&sources), true).ok()?;
        }
        let steps: Vec<_> = self.node.steps.iter().chain(&reader.steps).copied().collect();
        let node = Node::new(Arc::new(BoundRoutine(bound)), sources, &steps, bindings).ok()?;
        target.compile(&node, bindings).ok()?;
        Some(Node { obstacle: reader.obstacle.clone(), ..node })
    }

    /// This kernel's sources, as they are seen from the indices of a view of its output. `None` if one of the view's
    /// axes runs along more than one of the output's.
    fn sources_at(&self, view: &Place, shape: &[i64]) -> Option<Vec<Source>> {
        let ((output, place), axes) = (self.output, &self.space.axes);
        let (distance, unit) = (view.offset - place.offset, place.dtype.nibbles() as i64);
        let is_aligned = (view.region, view.dtype) == (place.region, place.dtype) && distance % unit == 0;
        let (mut start, mut rest) = (Dims::from_elem(0, axes.len()), distance / unit);
        for (index, axis) in start.iter_mut().zip(axes).rev() {
            (*index, rest) = (rest / axis.strides[output], rest % axis.strides[output]);
        }
        if !is_aligned || rest != 0 || shape.contains(&0) {
            return None;
        }
        let (mut lowest, mut highest, mut moves) = (start.clone(), start.clone(), Vec::new());
        for (number, &length) in shape.iter().enumerate() {
            let stride = if length > 1 { view.layout.broadcast_stride(number, shape.len()) } else { 0 };
            let axis = axes.iter().rposition(|axis| stride % axis.strides[output] == 0)?;
            let step = stride / axes[axis].strides[output];
            lowest[axis] += (step * (length - 1)).min(0);
            highest[axis] += (step * (length - 1)).max(0);
            moves.push((axis, step));
        }
        if (0..axes.len()).any(|axis| lowest[axis] < 0 || highest[axis] >= axes[axis].length) {
            return None;
        }
        let seen = |(slot, source): (usize, &Source)| {
            let Some(own) = source.place().filter(|_| self.routine.slots[slot].is_traversed()) else {
                return Some(source.clone());
            };
            let first: i64 = start.iter().zip(axes).map(|(index, axis)| index * axis.strides[slot]).sum();
            let strides: Dims = moves.iter().map(|&(axis, step)| step * axes[axis].strides[slot]).collect();
            let (offset, layout) =
                (own.offset + first * own.dtype.nibbles() as i64, Layout::new(shape, &strides).ok()?);
            Some(Source::Array(Place { offset, layout, ..own.clone() }))
        };
        self.node.sources.iter().enumerate().map(seen).collect()
    }
}
