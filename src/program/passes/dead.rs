//! A pure step whose values nothing reads, and nobody can see, is removed.

use crate::program::flow::{Flow, Value};
use crate::program::graph::Graph;

pub fn remove_dead_steps(graph: &mut Graph) {
    let flow = Flow::of(graph);
    let mut is_live = vec![false; graph.nodes.len()];
    // Readers come after what they read, so one sweep from the end finds whole chains.
    for (position, node) in graph.nodes.iter().enumerate().rev() {
        let is_needed = |value: &Value| value.escapes || value.readers.iter().any(|&reader| is_live[reader]);
        is_live[position] = !node.operation.is_pure() || flow.outputs(position).any(is_needed);
    }
    let mut is_live = is_live.into_iter();
    graph.nodes.retain(|_| is_live.next() == Some(true));
}
