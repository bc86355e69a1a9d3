//! Independent steps change places, so that those which can be fused or joined become neighbours.
//!
//! The steps are scheduled once from the first and once from the last. Each time, the next step is one that can extend
//! the group before it if there is any, and otherwise the next in the present order. So steps move only for a reason.

use crate::layout::Dims;
use crate::program::flow::Flow;
use crate::program::graph::{Graph, Node};
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    /// Consumers move up to their producers.
    Forward,
    /// Producers move down to their consumers.
    Backward,
}

/// Steps go by their rank, which is their position counted in the direction of the schedule.
struct Scheduler<'a> {
    graph: &'a Graph,
    flow: &'a Flow,
    direction: Direction,
    /// How many steps each one still waits for.
    waits: Vec<usize>,
    /// The steps that wait for each one.
    followers: Vec<Vec<usize>>,
    ready: BTreeSet<usize>,
    /// The ready steps that can extend a group of each shape, and have no anchor that they would be taken from.
    ready_by_shape: HashMap<&'a Dims, BTreeSet<usize>>,
    /// The shape of the group of kernels that the schedule ends with, if that can be extended.
    open_shape: Option<&'a Dims>,
    /// The steps that exchange values with the last group or anchor.
    partners: BTreeSet<usize>,
}

pub fn bring_fusible_steps_together(graph: &mut Graph) {
    for direction in [Direction::Forward, Direction::Backward] {
        let order = Scheduler::new(graph, &Flow::of(graph), direction).order();
        let mut nodes: Vec<_> = std::mem::take(&mut graph.nodes).into_iter().map(Some).collect();
        graph.nodes = order.into_iter().filter_map(|position| nodes[position].take()).collect();
    }
}

impl<'a> Scheduler<'a> {
    /// A step with more partners than this would make the search among them quadratic.
    const MAX_PARTNERS: usize = 64;

    fn new(graph: &'a Graph, flow: &'a Flow, direction: Direction) -> Self {
        let count = graph.nodes.len();
        let (ready, ready_by_shape, partners) = Default::default();
        let (waits, followers) = (vec![0; count], vec![Vec::new(); count]);
        let mut scheduler =
            Self { graph, flow, direction, waits, followers, ready, ready_by_shape, open_shape: None, partners };
        for (position, links) in flow.links.iter().enumerate() {
            for &predecessor in &links.predecessors {
                let [one, other] = [position, predecessor].map(|end| scheduler.flip(end));
                scheduler.followers[one.min(other)].push(one.max(other));
                scheduler.waits[one.max(other)] += 1;
            }
        }
        for rank in 0..count {
            if scheduler.waits[rank] == 0 {
                scheduler.make_ready(rank);
            }
        }
        scheduler
    }

    /// From a position to a rank, or back.
    fn flip(&self, number: usize) -> usize {
        if self.direction == Direction::Forward { number } else { self.graph.nodes.len() - 1 - number }
    }

    fn node(&self, rank: usize) -> &'a Node {
        &self.graph.nodes[self.flip(rank)]
    }

    /// The positions of the steps, in their new order.
    fn order(mut self) -> Vec<usize> {
        let (mut order, mut after_anchor) = (Vec::new(), false);
        while let Some(rank) = self.choose(after_anchor) {
            self.schedule(rank);
            order.push(self.flip(rank));
            after_anchor = self.node(rank).is_anchor();
        }
        if self.direction == Direction::Backward {
            order.reverse();
        }
        order
    }

    fn choose(&self, after_anchor: bool) -> Option<usize> {
        let ready_partners = || self.partners.iter().copied().filter(|&rank| self.waits[rank] == 0);
        let wanted = match self.open_shape {
            Some(shape) => ready_partners()
                .find(|&rank| self.extends(rank) == Some(shape))
                .or_else(|| ready_partners().find(|&rank| self.node(rank).is_anchor()))
                .or_else(|| self.ready_by_shape.get(shape)?.first().copied()),
            // The largest has the most to gain. The others make such things as a filter's coefficients.
            None if after_anchor => ready_partners()
                .filter_map(|rank| Some((Reverse(self.node(rank).bound()?.shape.iter().product::<i64>()), rank)))
                .min()
                .map(|(_, rank)| rank),
            None => None,
        };
        wanted.or_else(|| self.ready.first().copied())
    }

    /// The shape of the groups that this step can extend. A reduction can only come last in one.
    fn extends(&self, rank: usize) -> Option<&'a Dims> {
        let bound = self.node(rank).bound()?;
        (self.direction == Direction::Forward || !bound.routine().is_reduction()).then_some(&bound.shape)
    }

    /// The steps still to be scheduled that exchange values with this one.
    fn partners_of(&self, rank: usize) -> Vec<usize> {
        let position = self.flip(rank);
        match self.direction {
            Direction::Forward => self.flow.consumers(position).take(Self::MAX_PARTNERS).collect(),
            Direction::Backward => {
                self.flow.producers(position).take(Self::MAX_PARTNERS).map(|other| self.flip(other)).collect()
            }
        }
    }

    fn make_ready(&mut self, rank: usize) {
        self.ready.insert(rank);
        let position = self.flip(rank);
        let mut neighbours = self.flow.producers(position).chain(self.flow.consumers(position));
        if let Some(shape) = self.extends(rank).filter(|_| !neighbours.any(|other| self.graph.nodes[other].is_anchor()))
        {
            self.ready_by_shape.entry(shape).or_default().insert(rank);
        }
    }

    fn schedule(&mut self, rank: usize) {
        self.ready.remove(&rank);
        self.partners.remove(&rank);
        let extended = self.extends(rank);
        if let Some(ready) = extended.and_then(|shape| self.ready_by_shape.get_mut(shape)) {
            ready.remove(&rank);
        }
        if extended.is_none() || extended != self.open_shape || self.partners.len() > Self::MAX_PARTNERS {
            self.partners.clear();
        }
        self.partners.extend(self.partners_of(rank));
        let ends_group =
            |bound: &&crate::kernel::Bound| self.direction == Direction::Forward && bound.routine().is_reduction();
        self.open_shape = self.node(rank).bound().filter(|bound| !ends_group(bound)).map(|bound| &bound.shape);
        for follower in std::mem::take(&mut self.followers[rank]) {
            self.waits[follower] -= 1;
            if self.waits[follower] == 0 {
                self.make_ready(follower);
            }
        }
    }
}
