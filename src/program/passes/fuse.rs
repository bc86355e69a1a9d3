//! Neighbouring elementwise kernels, and a reduction after them, become one kernel.

use super::obstacles::obstacle;
use super::pieces::makes_a_piece;
use super::target::Target;
use super::wiring::Wiring;
use crate::base::Result;
use crate::ops::{BoundRoutine, Fusion};
use crate::program::flow::Flow;
use crate::program::graph::{Graph, Node};
use std::ops::Range;
use std::sync::Arc;

pub fn fuse_kernels(graph: &mut Graph, target: &dyn Target) {
    let (flow, mut fused, mut start) = (Flow::of(graph), Vec::new(), 0);
    for end in 1..=graph.nodes.len() {
        let reason = graph.nodes.get(start..=end).and_then(|nodes| obstacle(nodes, &graph.bindings));
        let reason = reason.or_else(|| {
            serves_another_end(graph, &flow, start..end).then(|| "they make two inputs of a primitive".to_owned())
        });
        let reason = reason.or_else(|| {
            makes_a_piece(graph, &flow, end - 1).then(|| "it makes one piece of another kernel's input".to_owned())
        });
        if reason.is_some() || end == graph.nodes.len() {
            graph.nodes[end - 1].obstacle = reason;
            merge_what_compiles(graph, &flow, start..end, target, &mut fused);
            start = end;
        }
    }
    graph.nodes = fused;
}

/// Whether the group makes one input of a primitive that loads several, and the next step takes nothing from the group.
/// Apart, each of the two can become a side of the primitive.
fn serves_another_end(graph: &Graph, flow: &Flow, group: Range<usize>) -> bool {
    let loads_several = |node: usize| match &graph.nodes[node].fusion {
        Fusion::Ends(ends) => ends.iter().filter(|end| !end.stores).count() > 1,
        _ => false,
    };
    flow.consumers(group.end - 1).any(loads_several) && !flow.producers(group.end).any(|node| group.contains(&node))
}

/// A group that does not compile is halved, so that one odd step does not keep all the others apart. If a step is
/// itself at fault, it says so when it is compiled alone.
fn merge_what_compiles(graph: &Graph, flow: &Flow, group: Range<usize>, target: &dyn Target, fused: &mut Vec<Node>) {
    if group.len() == 1 {
        return fused.push(graph.nodes[group.start].clone());
    }
    let merged =
        merge(graph, flow, group.clone()).and_then(|node| target.compile(&node, &graph.bindings).map(|()| node));
    let message = match merged {
        Ok(node) => return fused.push(node),
        Err(error) => error.to_string(),
    };
    let cause = message.lines().find(|line| line.contains("error")).unwrap_or(&message);
    let middle = group.start + group.len() / 2;
    merge_what_compiles(graph, flow, group.start..middle, target, fused);
    if let Some(last) = fused.last_mut() {
        last.obstacle = Some(format!("they do not compile as one: {cause}"));
    }
    merge_what_compiles(graph, flow, middle..group.end, target, fused);
}

fn merge(graph: &Graph, flow: &Flow, group: Range<usize>) -> Result<Node> {
    let last = &graph.nodes[group.end - 1];
    let like = last.bound().ok_or_else(|| error!(Internal, "a step that is no kernel was grouped"))?;
    let (bound, sources) = Wiring::of(graph, flow, group.clone()).finish(like);
    let steps: Vec<_> = graph.nodes[group].iter().flat_map(|node| node.steps.iter().copied()).collect();
    let node = Node::new(Arc::new(BoundRoutine(bound)), sources, &steps, &graph.bindings)?;
    Ok(Node { obstacle: last.obstacle.clone(), ..node })
}
