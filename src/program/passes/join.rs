//! Anchors, such as transforms, join each other and the kernels before, between and after them. The values that pass
//! then never exist whole.

use super::flanks::{Flank, Flanks, INPUT, OUTPUT, arrays_of};
use super::target::Target;
use crate::codegen::MAX_TRANSFORMS;
use crate::ops::{Obstacle, Side};
use crate::program::flow::Flow;
use crate::program::graph::{Bindings, Graph, Node, Place, Source};

/// What became of an anchor.
struct Outcome {
    node: Node,
    /// The positions of the nodes that it stands for, in order.
    members: Vec<usize>,
    /// Why the kernel before it stayed apart.
    obstacle_before: Option<Obstacle>,
}

pub fn join_anchors(graph: &mut Graph, target: &dyn Target) {
    // A checked program runs node by node.
    if graph.nodes.iter().any(Node::is_checked) || !graph.nodes.iter().any(|node| arrays_of(node).is_some()) {
        return;
    }
    split_anchors(graph, target);
    let flanks = Flanks { graph, flow: &Flow::of(graph), target };
    let mut nodes: Vec<_> = graph.nodes.iter().cloned().map(Some).collect();
    let mut is_taken = vec![false; nodes.len()];
    for position in 0..nodes.len() {
        let Some(arrays) = arrays_of(&graph.nodes[position]).filter(|_| !is_taken[position]) else { continue };
        let Outcome { node, members, obstacle_before } = join(&flanks, position, arrays, &is_taken);
        for member in members {
            (nodes[member], is_taken[member]) = (None, true);
        }
        if let Some(previous) = nodes[..position].last_mut().and_then(Option::as_mut).filter(|n| n.bound().is_some()) {
            previous.obstacle = obstacle_before;
        }
        nodes[position] = Some(node);
    }
    graph.nodes = nodes.into_iter().flatten().collect();
}

/// An anchor that takes kernels only in parts, as a transform of several axes does, is split if it has one beside it.
fn split_anchors(graph: &mut Graph, target: &dyn Target) {
    let (flanks, mut nodes) = (Flanks { graph, flow: &Flow::of(graph), target }, Vec::new());
    for (position, node) in graph.nodes.iter().enumerate() {
        nodes.extend(parts_of(&flanks, position).unwrap_or_else(|| vec![node.clone()]));
    }
    graph.nodes = nodes;
}

fn parts_of(flanks: &Flanks, position: usize) -> Option<Vec<Node>> {
    let (node, bindings) = (&flanks.graph.nodes[position], &flanks.graph.bindings);
    let [input, output] = arrays_of(node)?;
    let mut values = flanks.flow.links[position].reads[INPUT].iter().map(|&value| &flanks.flow.values[value]);
    let is_spare =
        bindings.is_temporary(input.region) && !values.any(|value| value.is_needed_outside(position..position + 1));
    let parts = flanks.target.split(node, &bindings.operands(&node.sources), is_spare)?;
    flanks.before(position, input, |_| true).or_else(|_| flanks.after(position, output)).ok()?;
    let part = |(operation, operands): (_, [usize; 2])| {
        Node::new(operation, operands.map(|operand| node.sources[operand].clone()).into(), &node.steps, bindings).ok()
    };
    parts.into_iter().map(part).collect()
}

/// The longest run of anchors from this one that can be joined, with as many of the two outer kernels as can be.
fn join<'a>(flanks: &Flanks<'a>, first: usize, arrays: [&'a Place; 2], is_taken: &[bool]) -> Outcome {
    let nodes = &flanks.graph.nodes;
    let (mut anchors, mut between) = (vec![(first, arrays[OUTPUT])], Vec::new());
    while anchors.len() < MAX_TRANSFORMS
        && let Some((next, flank)) = anchors.last().and_then(|&(last, output)| flanks.onward(last, output))
        && let Some([_, output]) = arrays_of(&nodes[next])
    {
        anchors.push((next, output));
        between.push(flank);
    }
    let before = flanks.before(first, arrays[INPUT], |position| !is_taken[position]);
    let mut why_not_longer = None;
    loop {
        let (last, output) = anchors[between.len()];
        let (ends, bare) = ([before.clone(), flanks.after(last, output)], [arrays[INPUT], output].map(Flank::bare));
        let (mut obstacles, mut refusal) = (ends.each_ref().map(|flank| flank.as_ref().err().cloned()), None);
        let positions: Vec<_> = anchors.iter().map(|&(position, _)| position).collect();
        for wanted in [[true, true], [true, false], [false, true], [false, false]] {
            let pick = |end: usize| if wanted[end] { ends[end].clone().ok() } else { Some(bare[end].clone()) };
            let (Some(start), Some(end)) = (pick(INPUT), pick(OUTPUT)) else { continue };
            match assemble(flanks, &positions, [&[start][..], &between, &[end]].concat()) {
                Ok((mut node, members)) => {
                    let [obstacle_before, after] =
                        [INPUT, OUTPUT].map(|end| obstacles[end].take().filter(|_| !wanted[end]));
                    node.obstacle = why_not_longer.or(after).or_else(|| nodes[last + 1].obstacle.clone());
                    return Outcome { node, members, obstacle_before };
                }
                Err(reason) => {
                    (0..2).filter(|&end| wanted[end]).for_each(|end| obstacles[end] = Some(reason.clone()));
                    refusal.get_or_insert(reason);
                }
            }
        }
        if between.pop().is_none() {
            let [obstacle_before, obstacle] = obstacles;
            return Outcome { node: Node { obstacle, ..nodes[first].clone() }, members: vec![first], obstacle_before };
        }
        anchors.pop();
        why_not_longer = refusal;
    }
}

/// The node that does it all, and the positions of those that it stands for.
fn assemble(
    Flanks { graph, target, .. }: &Flanks,
    anchors: &[usize],
    flanks: Vec<Flank>,
) -> Result<(Node, Vec<usize>), Obstacle> {
    let (bindings, in_place) = (&graph.bindings, is_in_place(&flanks, &graph.bindings)?);
    let mut members: Vec<_> = flanks.iter().flat_map(|flank| &flank.nodes).chain(anchors).copied().collect();
    members.sort_unstable();
    let mut steps: Vec<_> = members.iter().flat_map(|&member| graph.nodes[member].steps.clone()).collect();
    steps.dedup();
    let (mut sources, mut sides) = (Vec::new(), Vec::new());
    for Flank { array, span, kernel, sources: own, .. } in flanks {
        let operands = sources.len()..sources.len() + own.len();
        sources.extend(own);
        sides.push(Side { dtype: array.dtype, layout: array.layout.clone(), span, kernel, operands });
    }
    let anchors: Vec<_> = anchors.iter().map(|&anchor| &graph.nodes[anchor]).collect();
    let operation = target.join(&anchors, sides, &bindings.operands(&sources), in_place)?;
    let node = Node::new(operation, sources, &steps, bindings).map_err(|error| error.to_string())?;
    match target.compile(&node, bindings) {
        Ok(()) => Ok((node, members)),
        Err(error) => Err(format!("they cannot be built as one: {}", error.to_string().replace('\n', " "))),
    }
}

/// Whether two sides meet in memory that one of them writes. They may do so only element by element, since then each
/// line is finished with before it is written.
fn is_in_place(flanks: &[Flank], bindings: &Bindings) -> Result<bool, Obstacle> {
    let mut in_place = false;
    for (number, first) in flanks.iter().enumerate() {
        for second in &flanks[number + 1..] {
            let reduces = second.kernel.as_ref().is_some_and(|(bound, _)| bound.routine().is_reduction());
            let shape_of = |flank: &Flank<'_>| {
                flank.kernel.as_ref().map_or(flank.array.layout.shape().into(), |(bound, _)| bound.shape.clone())
            };
            let has_one_shape =
                first.array.dtype == second.array.dtype && shape_of(first) == shape_of(second) && !reduces;
            for ours in first.sources.iter().filter_map(Source::place) {
                for theirs in second.sources.iter().filter_map(Source::place) {
                    if !bindings.conflict(ours, theirs) {
                        continue;
                    }
                    let is_by_element = !ours.effect.scattered && !theirs.effect.scattered && !ours.dtype.is_packed();
                    if !(is_by_element && has_one_shape && bindings.same_elements(ours, theirs)) {
                        return Err("two sides of a transform overlap in memory that one writes".to_owned());
                    }
                    in_place = true;
                }
            }
        }
    }
    Ok(in_place)
}
