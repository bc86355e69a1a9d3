//! The kernel at one side of an anchor, or between two, with a port in the place of the array that passes.

use super::obstacles::own_obstacle;
use super::target::Target;
use super::wiring::{Wire, Wiring};
use crate::codegen::{Role, Slot};
use crate::kernel::Bound;
use crate::layout::Layout;
use crate::ops::{Fusion, Obstacle, Span, copy_step, effect_on};
use crate::program::flow::Flow;
use crate::program::graph::{Graph, Node, Place, Source};

/// An anchor's operands.
pub const INPUT: usize = 0;
pub const OUTPUT: usize = 1;

const NO_NEIGHBOUR: &str = "it has no neighbour";
const IS_NEEDED: &str = "the array between them is not a temporary, or a third step uses it too";
const NOT_BY_ELEMENT: &str = "the kernel does not pass the transform's array element by element";

/// One side of an anchor: a kernel with its port, or else the anchor's own array.
#[derive(Clone)]
pub struct Flank<'a> {
    pub array: &'a Place,
    pub span: Option<Span>,
    pub kernel: Option<(Bound, usize)>,
    pub sources: Vec<Source>,
    /// The positions of the nodes that it stands for.
    pub nodes: Vec<usize>,
}

pub struct Flanks<'a> {
    pub graph: &'a Graph,
    pub flow: &'a Flow,
    pub target: &'a dyn Target,
}

/// An anchor's input and output.
pub fn arrays_of(node: &Node) -> Option<[&Place; 2]> {
    match (&node.fusion, &node.sources[..]) {
        (Fusion::Anchor(_), [Source::Array(input), Source::Array(output)]) => Some([input, output]),
        _ => None,
    }
}

fn fills_with_zeros(node: &Node) -> bool {
    matches!(node.fusion, Fusion::Steps { is_precompiled: true, .. })
        && matches!(node.sources[0], Source::Scalar(scalar) if scalar.bits == [0, 0])
}

impl<'a> Flank<'a> {
    pub fn bare(array: &'a Place) -> Self {
        Self { array, span: None, kernel: None, sources: vec![Source::Array(array.clone())], nodes: Vec::new() }
    }
}

impl<'a> Flanks<'a> {
    /// The kernel that makes an anchor's input, or the part of it that is not padding. `is_free` tells the nodes that
    /// no other anchor has taken.
    pub fn before(
        &self,
        anchor: usize,
        array: &'a Place,
        is_free: impl Fn(usize) -> bool,
    ) -> Result<Flank<'a>, Obstacle> {
        let (nodes, bindings) = (&self.graph.nodes, &self.graph.bindings);
        let values = || self.flow.links[anchor].reads[INPUT].iter().map(|&value| &self.flow.values[value]);
        let is_padding = |position: usize| fills_with_zeros(&nodes[position]) && is_free(position);
        let padding: Vec<_> = values().map(|value| value.producer).filter(|&producer| is_padding(producer)).collect();
        let position = (0..anchor).rfind(|position| !padding.contains(position)).filter(|&position| is_free(position));
        let position = position.ok_or(NO_NEIGHBOUR)?;
        let (bound, mut wiring, port, span) = self.port(position, array)?;
        let part = wiring.wires[port].source.place().ok_or(NOT_BY_ELEMENT)?.clone();
        let passes = |producer: usize| producer == position || (span.is_some() && padding.contains(&producer));
        let is_overwritten =
            |&fill: &usize| fill > position && nodes[fill].places().any(|place| bindings.overlap(place, &part));
        if bound.routine().is_reduction() || !wiring.wires[port].slot.is_written() || padding.iter().any(is_overwritten)
        {
            return Err(NOT_BY_ELEMENT.to_owned());
        }
        // A kernel that makes the whole array may have read it, and what it then covered is no value of the anchor's.
        if !values().all(|value| passes(value.producer) && !value.is_needed_outside(anchor..anchor + 1))
            || (span.is_some() && !bindings.is_temporary(array.region))
        {
            return Err(IS_NEEDED.to_owned());
        }
        if wiring.wires[port].needs_load {
            copy_through(&mut wiring, port, &part, INPUT)?;
        }
        Ok(self.finish([vec![position], padding].concat(), array, (bound, wiring, port, span)))
    }

    /// The kernel that takes an anchor's output, or a part of it.
    pub fn after(&self, anchor: usize, array: &'a Place) -> Result<Flank<'a>, Obstacle> {
        let (bound, mut wiring, port, span) = self.port(anchor + 1, array)?;
        if !self.is_only_for(anchor, OUTPUT, anchor + 1) {
            return Err(IS_NEEDED.to_owned());
        }
        if wiring.wires[port].needs_store {
            let part = wiring.wires[port].source.place().ok_or(NOT_BY_ELEMENT)?.clone();
            copy_through(&mut wiring, port, &part, OUTPUT)?;
        }
        Ok(self.finish(vec![anchor + 1], array, (bound, wiring, port, span)))
    }

    /// The position of the next anchor, if that takes this one's output as it is or as one kernel changes it. Such a
    /// kernel updates its port in place.
    pub fn onward(&self, anchor: usize, array: &'a Place) -> Option<(usize, Flank<'a>)> {
        let (nodes, bindings) = (&self.graph.nodes, &self.graph.bindings);
        let (next, [input, _]) =
            (anchor + 1..anchor + 3).find_map(|next| Some((next, arrays_of(nodes.get(next)?)?)))?;
        let &[value] = &self.flow.links[next].reads[INPUT][..] else { return None };
        let value = &self.flow.values[value];
        let passes = value.producer == next - 1 && !value.is_needed_outside(next..next + 1);
        if !passes || (input.dtype, input.layout.shape()) != (array.dtype, array.layout.shape()) {
            return None;
        }
        if next == anchor + 1 {
            let is_whole = bindings.same_elements(input, array) && array.layout.count() > 0;
            return is_whole.then(|| (next, Flank { sources: Vec::new(), ..Flank::bare(array) }));
        }
        let (bound, mut wiring, port, span) = self.port(anchor + 1, array).ok()?;
        let (_, _, result, result_span) = self.port(anchor + 1, input).ok()?;
        let is_plain = !bound.routine().is_reduction() && span.is_none() && result_span.is_none();
        if !is_plain || !wiring.wires[result].slot.is_written() || !self.is_only_for(anchor, OUTPUT, anchor + 1) {
            return None;
        }
        if result != port {
            if wiring.wires[port].needs_store {
                return None;
            }
            wiring.wires[result].needs_store = false;
            wiring.steps.push(copy_step(&wiring.steps[0].text, [result, port]).ok()?);
            wiring.wires[port].slot.role = Role::Elements { written: true };
        }
        Some((next, self.finish(vec![anchor + 1], array, (bound, wiring, port, None))))
    }

    fn is_only_for(&self, producer: usize, operand: usize, reader: usize) -> bool {
        self.flow.defined_by(producer, operand).is_none_or(|value| !value.is_needed_outside(reader..reader + 1))
    }

    /// The kernel at a position, its wiring, and the one wire through which it meets an array or a span of that.
    fn port(&self, position: usize, array: &Place) -> Result<(&'a Bound, Wiring, usize, Option<Span>), Obstacle> {
        let (node, bindings) = (self.graph.nodes.get(position).ok_or(NO_NEIGHBOUR)?, &self.graph.bindings);
        let (None, Fusion::Steps { bound, is_precompiled }) = (own_obstacle(node, bindings), &node.fusion) else {
            return Err(own_obstacle(node, bindings).unwrap_or_default());
        };
        let wiring = Wiring::of(self.graph, self.flow, position..position + 1);
        let mut touching = node.places().filter(|place| bindings.overlap(place, array));
        let part = touching.clone().next().ok_or(NOT_BY_ELEMENT)?;
        let span = self.span_of(part, array);
        let is_part = span.is_some() || bindings.same_elements(part, array);
        let shape = if span.is_some() { part.layout.shape() } else { array.layout.shape() };
        let reason = match wiring.find(part, bindings).filter(|_| is_part && *bound.shape == *shape) {
            _ if *is_precompiled && self.target.is_cpu() => "a copy or a fill alone needs no compiler",
            None => NOT_BY_ELEMENT,
            _ if touching.any(|place| !bindings.same_elements(place, part) || place.effect.scattered) => {
                "the kernel and the transform overlap in other memory that one writes"
            }
            _ if array.layout.overlaps_itself() => "the array between them overlaps itself",
            Some(port) => return Ok((bound, wiring, port, span)),
        };
        Err(reason.to_owned())
    }

    /// Where `part` lies, if it is `whole` cut short along one axis.
    fn span_of(&self, part: &Place, whole: &Place) -> Option<Span> {
        let (own, all) = (part.layout.shape(), whole.layout.shape());
        let mut differing = (0..all.len()).filter(|&axis| own.len() == all.len() && own[axis] != all[axis]);
        let (Some(axis), None) = (differing.next(), differing.next()) else { return None };
        let step = whole.layout.strides()[axis] * whole.dtype.nibbles() as i64;
        let start = (part.offset - whole.offset).checked_div(step)?;
        let layout = Layout::new(own, whole.layout.strides()).ok()?;
        let cut = Place { offset: whole.offset + start * step, layout, ..whole.clone() };
        let is_cut = start >= 0 && start + own[axis] <= all[axis] && self.graph.bindings.same_elements(&cut, part);
        is_cut.then_some(Span { axis, start, length: own[axis] })
    }

    /// The first of `nodes` is the kernel.
    fn finish(
        &self,
        nodes: Vec<usize>,
        array: &'a Place,
        (like, mut wiring, port, span): (&Bound, Wiring, usize, Option<Span>),
    ) -> Flank<'a> {
        nodes.iter().for_each(|&node| self.target.remember(&self.graph.nodes[node], &self.graph.bindings));
        wiring.wires[port].needs_store = true;
        let (bound, mut sources) = wiring.finish(like);
        sources[port] = Source::Absent;
        for (slot, source) in sources.iter_mut().enumerate() {
            if let Source::Array(place) = source {
                place.effect = effect_on(bound.routine(), slot);
            }
        }
        Flank { array, span, kernel: Some((bound, port)), sources, nodes }
    }
}

/// For a kernel that updates the array in place: a copy between the port and the array does what the slot's own load
/// or store would have done.
fn copy_through(wiring: &mut Wiring, port: usize, array: &Place, side: usize) -> Result<(), Obstacle> {
    let (memory, reduces) = (wiring.wires.len(), wiring.steps.iter().any(|step| step.text.is_reduction()));
    let last = wiring.steps.len() - usize::from(reduces);
    let (position, wires) = if side == INPUT { (0, [memory, port]) } else { (last, [port, memory]) };
    let copy = copy_step(&wiring.steps[0].text, wires).map_err(|error| error.to_string())?;
    wiring.steps.insert(position, copy);
    let slot = Slot { role: Role::Elements { written: side == OUTPUT }, dtype: array.dtype };
    wiring.wires.push(Wire { slot, source: Source::Array(array.clone()), needs_load: true, needs_store: true });
    Ok(())
}
