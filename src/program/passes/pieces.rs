//! A kernel that reads an array which was put together from pieces, as by `concat`, `roll` or `pad`, is cut where the
//! pieces meet. Each part then computes its own piece, and the array never exists.

use super::obstacles::own_obstacle;
use super::target::Target;
use super::views::{compute_through_views, is_placeless};
use crate::kernel::Bound;
use crate::layout::{Dims, Layout};
use crate::ops::BoundRoutine;
use crate::program::flow::Flow;
use crate::program::graph::{Graph, Node, Place, Source};
use std::collections::BTreeSet;
use std::sync::Arc;

/// Two cuts along each of three axes.
const MAX_PARTS: usize = 27;
/// A launch takes about as long as storing and loading so many elements, on a GPU and on the CPU.
const ELEMENTS_PER_LAUNCH: [i64; 2] = [1 << 16, 1 << 8];

pub fn compute_through_pieces(graph: &mut Graph, target: &dyn Target) {
    if graph.nodes.iter().filter(|node| node.bound().is_some()).count() < 3 {
        return;
    }
    let (flow, mut nodes) = (Flow::of(graph), Vec::new());
    for (position, node) in graph.nodes.iter().enumerate() {
        nodes.extend(cut(graph, &flow, position, target).unwrap_or_else(|| vec![node.clone()]));
    }
    if nodes.len() > graph.nodes.len() {
        let mut attempt = Graph { nodes, bindings: graph.bindings.clone() };
        compute_through_views(&mut attempt, target);
        if cost(&attempt, target) < cost(graph, target) {
            *graph = attempt;
        }
    }
}

/// Whether a node makes one piece of what a later kernel reads. It must then be a kernel's only result.
pub fn makes_a_piece(graph: &Graph, flow: &Flow, position: usize) -> bool {
    let is_piece_for = |value: usize, reader: usize| {
        can_be_cut(&graph.nodes[reader])
            && flow.links[reader].reads.iter().any(|values| values.len() > 1 && values.contains(&value))
    };
    flow.links[position].defines.iter().flatten().any(|&number| {
        let value = &flow.values[number];
        !value.escapes && !value.readers.is_empty() && value.readers.iter().all(|&reader| is_piece_for(number, reader))
    })
}

fn can_be_cut(node: &Node) -> bool {
    node.bound().is_some_and(|bound| is_placeless(bound.routine())) && node.operation.is_pure()
}

fn cost(graph: &Graph, target: &dyn Target) -> i64 {
    let stored = graph.nodes.iter().flat_map(Node::places).filter(|place| place.effect.writes);
    let launches = graph.nodes.len() as i64 * ELEMENTS_PER_LAUNCH[usize::from(target.is_cpu())];
    stored.fold(launches, |sum, place| sum.saturating_add(place.layout.count()))
}

/// The parts of the kernel at a position, each of which reads one piece of each array.
fn cut(graph: &Graph, flow: &Flow, position: usize, target: &dyn Target) -> Option<Vec<Node>> {
    let (node, bindings, reads) = (&graph.nodes[position], &graph.bindings, &flow.links[position].reads);
    let bound = node.bound().filter(|_| reads.iter().any(|values| values.len() > 1) && can_be_cut(node))?;
    if own_obstacle(node, bindings).is_some()
        || node.places().any(|place| place.effect.scattered && place.effect.writes)
    {
        return None;
    }
    let piece = |&value: &usize| {
        let producer = flow.values[value].producer;
        let operand = flow.links[producer].defines.iter().position(|&defined| defined == Some(value))?;
        graph.nodes[producer].sources[operand].place().filter(|piece| bindings.is_temporary(piece.region))
    };
    let (mut cuts, mut pieced): (Vec<_>, _) =
        (bound.shape.iter().map(|&end| BTreeSet::from([0, end])).collect(), vec![]);
    for slot in (0..reads.len()).filter(|&slot| reads[slot].len() > 1 && bound.routine().slots[slot].is_traversed()) {
        let (view, pieces) = (node.sources[slot].place()?, reads[slot].iter().map(piece).collect::<Option<Vec<_>>>()?);
        pieces.iter().for_each(|piece| add_cuts(&mut cuts, &bound.shape, view, piece));
        pieced.push((slot, pieces));
    }
    let mut boxes = vec![(Dims::new(), Dims::new())];
    for edges in cuts.into_iter().map(Vec::from_iter) {
        let extend = |(starts, shape): &(Dims, Dims), pair: &[i64]| {
            (
                starts.iter().copied().chain([pair[0]]).collect(),
                shape.iter().copied().chain([pair[1] - pair[0]]).collect(),
            )
        };
        boxes = boxes.iter().flat_map(|known| edges.windows(2).map(move |pair| extend(known, pair))).collect();
        if !(1..=MAX_PARTS).contains(&boxes.len()) {
            return None;
        }
    }
    let parts = boxes.into_iter().map(|(starts, shape)| {
        let part = part_of(graph, node, bound, &starts, shape)?;
        let reads_one_piece = |(slot, pieces): &(usize, Vec<&Place>)| {
            part.sources[*slot]
                .place()
                .is_some_and(|own| pieces.iter().filter(|it| bindings.overlap(own, it)).count() == 1)
        };
        (pieced.iter().all(reads_one_piece) && target.compile(&part, bindings).is_ok()).then_some(part)
    });
    parts.collect()
}

/// Adds the indices at which a view enters a piece and leaves it, if both lie in one dense array. Any cut keeps the
/// results, so a wrong guess about that array only fails to help.
fn add_cuts(cuts: &mut [BTreeSet<i64>], shape: &[i64], view: &Place, piece: &Place) {
    let strides = piece.layout.strides();
    for (axis, cuts) in cuts.iter_mut().enumerate() {
        let own = view.layout.broadcast_stride(axis, shape.len());
        let fitting = strides.iter().zip(piece.layout.shape()).filter(|&(&it, _)| own != 0 && it > 0 && own % it == 0);
        let Some((&stride, &length)) = fitting.max() else { continue };
        let outer = strides.iter().copied().filter(|&outer| outer > stride).min().unwrap_or(i64::MAX);
        let [first, start] = [view, piece].map(|place| place.offset / piece.dtype.nibbles() as i64 % outer / stride);
        let step = own / stride;
        let index_at = |edge: i64| match step {
            1.. => (edge - first + step - 1).div_euclid(step),
            _ => (first - edge).div_euclid(-step) + 1,
        };
        cuts.extend([start, start + length].map(index_at).into_iter().filter(|index| (1..shape[axis]).contains(index)));
    }
}

/// The kernel on a box of its elements.
fn part_of(graph: &Graph, node: &Node, bound: &Bound, starts: &[i64], shape: Dims) -> Option<Node> {
    let mut sources = node.sources.clone();
    for (source, slot) in sources.iter_mut().zip(&bound.routine().slots) {
        if let (Source::Array(place), true) = (source, slot.is_traversed()) {
            let strides: Dims = (0..shape.len()).map(|axis| place.layout.broadcast_stride(axis, shape.len())).collect();
            let first: i64 = starts.iter().zip(&strides).map(|(start, stride)| start * stride).sum();
            place.offset += first * place.dtype.nibbles() as i64;
            place.layout = Layout::new(&shape, &strides).ok()?;
        }
    }
    let operation = Arc::new(BoundRoutine(Bound { shape, ..bound.clone() }));
    let part = Node::new(operation, sources, &node.steps, &graph.bindings).ok()?;
    Some(Node { obstacle: Some("they are parts of a kernel that reads an array in pieces".to_owned()), ..part })
}
