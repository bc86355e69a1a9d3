//! On a GPU, a small copy between other steps runs as a kernel.
//!
//! The driver's own copy overlaps with neither of its neighbours, and a graph cannot change its addresses.

use super::obstacles::own_obstacle;
use super::target::Target;
use crate::ops::{BoundRoutine, CopyElements, Operation};
use crate::program::graph::{Bindings, Graph, Node};
use std::sync::Arc;

/// A larger copy takes long enough to hide both costs.
const MAX_BYTES: u64 = 16 << 20;

/// It changes the dtypes of places, so no other pass follows it.
pub fn run_small_copies_as_kernels(graph: &mut Graph, target: &dyn Target) {
    if target.is_cpu() || graph.nodes.len() < 2 {
        return;
    }
    for node in &mut graph.nodes {
        if let Some(kernel) = as_kernel(node, &graph.bindings).filter(|it| target.compile(it, &graph.bindings).is_ok())
        {
            *node = kernel;
        }
    }
}

fn as_kernel(node: &Node, bindings: &Bindings) -> Option<Node> {
    let is_small_and_plain = |place| {
        let view = bindings.view(place);
        view.is_plain_bytes() && (1..=MAX_BYTES).contains(&view.bytes())
    };
    let is_drivers = node.operation.key() == CopyElements.key() && node.places().all(is_small_and_plain);
    if !is_drivers || own_obstacle(node, bindings).is_some() {
        return None;
    }
    // Only bits move, so the types of one size share a kernel, which every bundle with a copy has.
    let mut bits = node.clone();
    bits.places_mut().for_each(|place| place.dtype = place.dtype.carrier());
    let bound = Node::new(bits.operation, bits.sources.clone(), &[], bindings).ok()?.bound()?.clone();
    let kernel = Node::new(Arc::new(BoundRoutine(bound)), bits.sources, &node.steps, bindings).ok()?;
    Some(Node { initialises: node.initialises, obstacle: bits.obstacle, ..kernel })
}
