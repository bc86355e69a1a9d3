//! The values of a graph, and the order that they impose.
//!
//! Each write of a place defines a value, which lasts until other writes have covered it. So a buffer that is updated
//! in place holds a chain of values, and passes reason about those and never about buffers. Where views overlap in
//! part, a value gets more readers than it really has, which only ever keeps a pass from acting.

use super::graph::{Graph, Node, Place};
use crate::layout::{View, ViewIndex};
use smallvec::SmallVec;
use std::collections::HashMap;
use std::ops::Range;

pub struct Flow {
    pub values: Vec<Value>,
    /// One for each node.
    pub links: Vec<Links>,
}

pub struct Value {
    pub producer: usize,
    /// In ascending order, each once.
    pub readers: SmallVec<[usize; 2]>,
    /// Whether something other than its readers may see it: the caller after the run, or a node that is not pure.
    pub escapes: bool,
}

#[derive(Default)]
pub struct Links {
    /// For each operand, the values that it may read. What the memory held before the run is not a value.
    pub reads: Vec<SmallVec<[usize; 2]>>,
    /// For each operand, the value that it defines.
    pub defines: Vec<Option<usize>>,
    /// The nodes that must run before this one, each once.
    pub predecessors: Vec<usize>,
}

/// One view of one region, however many nodes use it.
struct Location<'a> {
    view: View<'a>,
    region: usize,
    is_ever_written: bool,
    /// The locations that it overlaps, itself included, where either is ever written. With each goes whether a write
    /// here covers that location.
    neighbours: SmallVec<[(usize, bool); 2]>,
    /// The value last written here, unless it has been covered since.
    current: Option<usize>,
    last_writer: Option<usize>,
    readers: Vec<usize>,
}

struct Sweep<'a> {
    graph: &'a Graph,
    locations: Vec<Location<'a>>,
    values: Vec<Value>,
    last_impure: Option<usize>,
}

impl Value {
    /// Whether anything but these nodes may read it.
    pub fn is_needed_outside(&self, nodes: Range<usize>) -> bool {
        self.escapes || self.readers.iter().any(|reader| !nodes.contains(reader))
    }
}

impl Flow {
    pub fn of(graph: &Graph) -> Self {
        let (locations, numbers) = locate(graph);
        let mut sweep = Sweep { graph, locations, values: Vec::new(), last_impure: None };
        let mut numbers = numbers.into_iter();
        let mut links = Vec::with_capacity(graph.nodes.len());
        for (position, node) in graph.nodes.iter().enumerate() {
            let located: SmallVec<[_; 8]> = node
                .sources
                .iter()
                .map(|source| source.place().and_then(|place| Some((place, numbers.next()?))))
                .collect();
            links.push(sweep.link(position, node, &located));
        }
        for location in sweep.locations.iter().filter(|location| !graph.bindings.is_temporary(location.region)) {
            if let Some(value) = location.current {
                sweep.values[value].escapes = true;
            }
        }
        Self { values: sweep.values, links }
    }

    pub fn defined_by(&self, node: usize, operand: usize) -> Option<&Value> {
        self.links[node].defines[operand].map(|value| &self.values[value])
    }

    pub fn outputs(&self, node: usize) -> impl Iterator<Item = &Value> {
        self.links[node].defines.iter().flatten().map(|&value| &self.values[value])
    }

    /// The nodes whose values this one may read.
    pub fn producers(&self, node: usize) -> impl Iterator<Item = usize> {
        self.links[node].reads.iter().flatten().map(|&value| self.values[value].producer)
    }

    /// The nodes that may read this one's values.
    pub fn consumers(&self, node: usize) -> impl Iterator<Item = usize> {
        self.outputs(node).flat_map(|value| value.readers.iter().copied())
    }
}

/// The distinct locations with their neighbours, and the location of each place of each node in turn.
fn locate(graph: &Graph) -> (Vec<Location<'_>>, Vec<usize>) {
    let (mut locations, mut numbers, mut known) = (Vec::new(), Vec::new(), HashMap::new());
    for place in graph.nodes.iter().flat_map(Node::places) {
        let number = *known.entry(place.key()).or_insert(locations.len());
        if number == locations.len() {
            locations.push(Location {
                view: graph.bindings.view(place),
                region: place.region,
                is_ever_written: false,
                neighbours: SmallVec::new(),
                current: None,
                last_writer: None,
                readers: Vec::new(),
            });
        }
        locations[number].is_ever_written |= place.effect.writes;
        numbers.push(number);
    }

    let mut written = ViewIndex::default();
    for (number, location) in locations.iter().enumerate().filter(|(_, location)| location.is_ever_written) {
        written.insert(location.view, number);
    }
    for number in 0..locations.len() {
        let Location { view, region, is_ever_written, .. } = locations[number];
        for other in written.candidates(view) {
            if !view.overlaps(&locations[other].view) {
                continue;
            }
            // Two regions that overlap as recorded may part when one of them is replaced.
            let covers = is_ever_written && region == locations[other].region && view.contains(&locations[other].view);
            locations[number].neighbours.push((other, covers));
            if !is_ever_written {
                locations[other].neighbours.push((number, false));
            }
        }
    }
    (locations, numbers)
}

impl Sweep<'_> {
    /// `located` has each operand's place and location, if it is an array.
    fn link(&mut self, position: usize, node: &Node, located: &[Option<(&Place, usize)>]) -> Links {
        let mut links = Links::default();
        // A node that is not pure may reach any memory, so nothing moves past it.
        links.predecessors.extend(self.last_impure);
        if !node.operation.is_pure() {
            links.predecessors.extend(self.last_impure.unwrap_or(0)..position);
            self.last_impure = Some(position);
        }
        for operand in located {
            let read = operand.filter(|(place, _)| place.effect.reads);
            links.reads.push(read.map_or_else(SmallVec::new, |(_, location)| self.read(position, location)));
        }
        links.predecessors.extend(links.reads.iter().flatten().map(|&value| self.values[value].producer));
        for operand in located {
            let written = operand.filter(|(place, _)| place.effect.writes);
            links.defines.push(written.map(|(_, location)| self.write(position, location, &mut links.predecessors)));
        }
        links.predecessors.retain(|&other| other != position);
        links.predecessors.sort_unstable();
        links.predecessors.dedup();
        links
    }

    fn read(&mut self, position: usize, location: usize) -> SmallVec<[usize; 2]> {
        self.locations[location].readers.push(position);
        let neighbours = self.locations[location].neighbours.iter();
        let reached: SmallVec<[usize; 2]> =
            neighbours.filter_map(|&(other, _)| self.locations[other].current).collect();
        for &value in &reached {
            let readers = &mut self.values[value].readers;
            if readers.last() != Some(&position) {
                readers.push(position);
            }
        }
        reached
    }

    fn write(&mut self, position: usize, location: usize, predecessors: &mut Vec<usize>) -> usize {
        // Whatever came before the last write here is ordered through that write already.
        let since = self.locations[location].last_writer.unwrap_or(0);
        let neighbours = std::mem::take(&mut self.locations[location].neighbours);
        for &(other, is_covered) in &neighbours {
            let other = &mut self.locations[other];
            predecessors.extend(other.last_writer.filter(|&writer| writer >= since));
            predecessors.extend(other.readers.iter().rev().take_while(|&&reader| reader >= since));
            if is_covered && let Some(value) = other.current.take() {
                let value = &mut self.values[value];
                let is_visible = !self.graph.bindings.is_temporary(other.region);
                value.escapes |= is_visible && self.last_impure > Some(value.producer);
            }
        }
        let written = &mut self.locations[location];
        (written.neighbours, written.current, written.last_writer) =
            (neighbours, Some(self.values.len()), Some(position));
        self.values.push(Value { producer: position, readers: SmallVec::new(), escapes: false });
        self.values.len() - 1
    }
}
