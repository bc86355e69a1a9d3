//! A reduction fuses with what follows it: steps on its results, reductions of the same rows, and elementwise work.

use super::obstacles::{MAX_SLOTS, MAX_STEPS, own_obstacle};
use super::target::Target;
use super::wiring::Wiring;
use crate::codegen::{Role, Slot};
use crate::kernel::Bound;
use crate::layout::{Dims, Layout};
use crate::ops::{BoundRoutine, Obstacle};
use crate::program::flow::Flow;
use crate::program::graph::{Graph, Node, Place, Source};
use std::sync::Arc;

/// A node with its arrays laid out along the axes of the chain.
struct Link {
    /// Whether it is done once for each row, and not for each element.
    is_per_row: bool,
    slots: Vec<Slot>,
    sources: Vec<Source>,
}

/// Neighbouring nodes that work on the rows of the first, which is a reduction.
struct Chain<'a> {
    graph: &'a Graph,
    flow: &'a Flow,
    start: usize,
    first: &'a Bound,
    /// The shape of the results, with 1 for each reduced axis.
    row_shape: Dims,
    links: Vec<Link>,
    steps: usize,
}

pub fn fuse_along_rows(graph: &mut Graph, target: &dyn Target) {
    let is_reduction = |node: &Node| node.bound().is_some_and(|bound| bound.routine().is_reduction());
    if !graph.nodes.iter().rev().skip(1).any(is_reduction) {
        return;
    }
    let (flow, mut fused, mut start) = (Flow::of(graph), Vec::new(), 0);
    while let Some(node) = graph.nodes.get(start) {
        let (node, count) = match node.bound().filter(|_| is_reduction(node)) {
            Some(first) => Chain::new(graph, &flow, start, first).fuse(target),
            None => (node.clone(), 1),
        };
        fused.push(node);
        start += count;
    }
    graph.nodes = fused;
}

impl Link {
    fn places(&self) -> impl Iterator<Item = (Slot, &Place)> {
        self.slots.iter().zip(&self.sources).filter_map(|(slot, source)| Some((*slot, source.place()?)))
    }
}

impl<'a> Chain<'a> {
    fn new(graph: &'a Graph, flow: &'a Flow, start: usize, first: &'a Bound) -> Self {
        let kept = |(axis, &length): (usize, &i64)| if first.reduced >> axis & 1 == 1 { 1 } else { length };
        let row_shape = first.shape.iter().enumerate().map(kept).collect();
        Self { graph, flow, start, first, row_shape, links: Vec::new(), steps: 0 }
    }

    /// The longest chain that can be built, and how many nodes it stands for.
    fn fuse(mut self, target: &dyn Target) -> (Node, usize) {
        let nodes = &self.graph.nodes[self.start..];
        let mut obstacle = nodes.iter().find_map(|node| self.extend(node).err());
        while self.links.len() > 1 {
            match self.merge(target) {
                Ok(node) => return (Node { obstacle, ..node }, self.links.len()),
                Err(reason) => obstacle = Some(reason),
            }
            // What is left may still share one pass, which serves rows of any length, or else be steps on the results.
            let later = || 1..self.links.len();
            let one_pass = later().find(|&link| self.needs_results(link));
            let one_sweep = later().find(|&link| !self.links[link].is_per_row);
            self.links.truncate(one_pass.or(one_sweep).unwrap_or(1));
        }
        (Node { obstacle, ..nodes[0].clone() }, 1)
    }

    /// Whether a link's elements use what the chain computes for their row.
    fn needs_results(&self, link: usize) -> bool {
        let link = &self.links[link];
        !link.is_per_row && link.places().any(|(slot, place)| !slot.is_written() && self.is_row_result(place))
    }

    fn is_row_result(&self, place: &Place) -> bool {
        let mut places = self.links.iter().flat_map(Link::places);
        places.any(|(slot, own)| {
            slot.role == Role::Row { written: true } && self.graph.bindings.same_elements(own, place)
        })
    }

    fn extend(&mut self, node: &Node) -> Result<(), Obstacle> {
        let bindings = &self.graph.bindings;
        let (None, Some(bound)) = (own_obstacle(node, bindings), node.bound()) else {
            return Err(own_obstacle(node, bindings).unwrap_or_default());
        };
        let (link, routine) = (self.link(node, bound)?, bound.routine());
        let earlier = || self.links.iter().flat_map(Link::places).map(|(_, place)| place);
        let meets = |place: &Place| earlier().any(|other| bindings.same_elements(other, place));
        let clashes = |place: &Place| {
            let is_by_element = |other: &Place| {
                bindings.same_elements(other, place) && !other.effect.scattered && !place.effect.scattered
            };
            earlier().any(|other| bindings.conflict(other, place) && !is_by_element(other))
        };
        let slots = link.slots.len() + self.links.iter().map(|link| link.slots.len()).sum::<usize>();
        // Steps on a row's results are quick to compile, and would otherwise be a launch of their own.
        let is_long = self.steps + routine.steps.len() > MAX_STEPS && !link.is_per_row;
        if routine.compiler_options() != self.first.routine().compiler_options() {
            return Err("their compiler flags or fast-math options differ".to_owned());
        } else if link.places().any(|(_, place)| clashes(place)) {
            return Err("their views overlap without being the same elements of one row".to_owned());
        } else if !self.links.is_empty() && !link.places().any(|(_, place)| meets(place)) {
            return Err("they share no array".to_owned());
        } else if !self.links.is_empty() && (is_long || slots > 2 * MAX_SLOTS) {
            return Err("the fused kernel would take too long to compile".to_owned());
        }
        self.steps += routine.steps.len();
        self.links.push(link);
        Ok(())
    }

    fn link(&self, node: &Node, bound: &Bound) -> Result<Link, Obstacle> {
        let (routine, count) = (bound.routine(), |shape: &[i64]| shape.iter().product::<i64>());
        let is_free = |slot: usize| {
            let is_scattered = routine.is_reached_freely(slot) && routine.slots[slot].is_written();
            is_scattered || routine.is_addressed(slot) || routine.slots[slot].dtype.is_packed()
        };
        let is_per_row = !routine.is_reduction() && count(&bound.shape) == count(&self.row_shape);
        let indices = routine.indices();
        if !node.operation.is_pure() || routine.has_loop() || (0..routine.slots.len()).any(is_free) {
            return Err("only plain, pure steps without a loop follow a reduction in its kernel".to_owned());
        } else if indices.coordinates || (is_per_row && indices.flat) {
            return Err("a step asks for indices that a row's kernel does not have".to_owned());
        } else if count(&self.first.shape) <= count(&self.row_shape) {
            return Err("the rows have fewer than two elements".to_owned());
        }

        let other_rows = || format!("the rows differ, in {:?} and {:?}", self.first.shape, bound.shape);
        if routine.is_reduction() && (&bound.shape, bound.reduced) != (&self.first.shape, self.first.reduced) {
            return Err(other_rows());
        }
        let mut link = Link { is_per_row, slots: routine.slots.clone(), sources: node.sources.clone() };
        for (slot, source) in link.slots.iter_mut().zip(&mut link.sources) {
            if let (true, Source::Array(place)) = (slot.is_traversed(), source) {
                let whole = if slot.role == Role::Result { place.layout.shape() } else { &bound.shape };
                let shape = if is_per_row || slot.role == Role::Result { &self.row_shape } else { &self.first.shape };
                let layout = place.layout.broadcast(whole).and_then(|layout| layout.reshape(shape));
                place.layout = layout.map_err(|_| other_rows())?;
            }
            slot.role = match slot.role {
                Role::Result => Role::Row { written: true },
                Role::Elements { written } if is_per_row => Role::Row { written },
                Role::Local if is_per_row => Role::RowLocal,
                role => role,
            };
        }
        Ok(link)
    }

    fn merge(&self, target: &dyn Target) -> Result<Node, Obstacle> {
        let (positions, bindings) = (self.start..self.start + self.links.len(), &self.graph.bindings);
        let mut wiring = Wiring::default();
        for (position, link) in positions.clone().zip(&self.links) {
            let (mut slots, mut sources) = (link.slots.clone(), link.sources.clone());
            for (slot, source) in slots.iter_mut().zip(&mut sources) {
                if let (Role::Elements { .. }, Source::Array(place)) = (slot.role, source)
                    && self.is_row_result(place)
                {
                    slot.role = Role::Row { written: false };
                    place.layout = Layout::new(&self.row_shape, place.layout.strides()).map_err(|e| e.to_string())?;
                }
            }
            wiring.add(self.graph, self.flow, (position, &slots, &sources), |reader| positions.contains(&reader));
        }
        if wiring.wires.len() > MAX_SLOTS {
            return Err(format!("a fused kernel has at most {MAX_SLOTS} values"));
        }
        let (bound, sources) = wiring.finish(self.first);
        let sweeps = self.links.iter().filter(|link| !link.is_per_row).count();
        bound.suits_rows(&target.limits(), &bindings.operands(&sources), sweeps > 1)?;

        let nodes = &self.graph.nodes[positions];
        if !bound.compiled.has_code() {
            nodes.iter().for_each(|node| target.remember(node, bindings));
        }
        let steps: Vec<_> = nodes.iter().flat_map(|node| node.steps.iter().copied()).collect();
        let node = Node::new(Arc::new(BoundRoutine(bound)), sources, &steps, bindings);
        let built = node.and_then(|node| target.compile(&node, bindings).map(|()| node));
        built.map_err(|error| {
            let message = error.to_string();
            let cause = message.lines().find(|line| line.contains("error")).unwrap_or(&message);
            format!("they do not compile as one: {cause}")
        })
    }
}
