//! A temporary that only ever holds its snapshot is the snapshot, and needs no copy at each run.

use crate::program::graph::{Graph, Node, Source};

pub fn read_snapshots_in_place(graph: &mut Graph) {
    let mut snapshot_of = vec![None; graph.bindings.regions.len()];
    for node in &graph.nodes {
        match &node.sources[..] {
            [Source::Array(snapshot), Source::Array(buffer)] if node.initialises => {
                snapshot_of[buffer.region] = graph.bindings.is_temporary(buffer.region).then_some(snapshot.region);
            }
            _ => node.places().filter(|place| place.effect.writes).for_each(|place| snapshot_of[place.region] = None),
        }
    }
    graph.nodes.retain(|node| !node.initialises || node.places().all(|place| snapshot_of[place.region].is_none()));
    for place in graph.nodes.iter_mut().flat_map(Node::places_mut) {
        place.region = snapshot_of[place.region].unwrap_or(place.region);
    }
}
