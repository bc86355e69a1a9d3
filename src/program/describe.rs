//! What a program became, in words.

use super::graph::{Graph, Node};
use super::marks::Mark;
use crate::runtime::{Device, Storage};

pub fn describe(device: &Device, graph: &Graph, marks: &[Mark], temporaries: &[Storage]) -> String {
    let bytes: u64 = temporaries.iter().map(|storage| storage.bytes).sum();
    let mut text = format!("program on {}, with {bytes} bytes of temporaries\n", device.id());
    for (index, node) in graph.nodes.iter().enumerate() {
        let of_snapshot = if node.initialises { " of a snapshot" } else { "" };
        text += &format!("{}. {}{of_snapshot}{}\n", index + 1, node.operation.describe(), shape(graph, node));
        if let Some(reason) = node.obstacle.as_ref().filter(|_| index + 1 < graph.nodes.len()) {
            text += &format!("   not fused with the next: {reason}\n");
        }
    }
    for (number, _) in marks.iter().enumerate().filter(|(_, mark)| !mark.is_used) {
        text += &format!("mark {number} is unused: no step uses it\n");
    }
    text
}

/// The shape that a kernel traverses, or else that of the node's last output.
fn shape(graph: &Graph, node: &Node) -> String {
    let of_output = || Some(node.operation.infer(&graph.bindings.operands(&node.sources)).ok()?.pop()?.shape);
    let shape = node.bound().map(|bound| bound.shape.clone()).or_else(of_output);
    shape.map_or_else(String::new, |shape| format!(", shape {shape:?}"))
}
