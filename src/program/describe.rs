//! What a program became, in words.

use super::graph::{Graph, Node};
use crate::runtime::Device;

/// `noun` says what the graph is of.
pub fn describe(noun: &str, device: &Device, graph: &Graph, temporary_bytes: u64) -> String {
    format!("{noun} on {}, with {temporary_bytes} bytes of temporaries\n{}", device.id(), describe_nodes(graph))
}

pub fn describe_nodes(graph: &Graph) -> String {
    let mut text = String::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        let of_snapshot = if node.initialises { " of a snapshot" } else { "" };
        text += &format!("{}. {}{of_snapshot}{}\n", index + 1, node.operation.describe(), shape(graph, node));
        if let Some(reason) = node.obstacle.as_ref().filter(|_| index + 1 < graph.nodes.len()) {
            text += &format!("   not fused with the next: {reason}\n");
        }
    }
    text
}

/// The shape that a kernel traverses, or else that of the node's last output.
fn shape(graph: &Graph, node: &Node) -> String {
    let of_output = || Some(node.operation.infer(&graph.bindings.operands(&node.sources)).ok()?.pop()?.shape);
    let shape = node.bound().map(|bound| bound.shape.clone()).or_else(of_output);
    shape.map_or_else(String::new, |shape| format!(", shape {shape:?}"))
}
