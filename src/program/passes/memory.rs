//! Temporaries get memory only where a node still uses them, and share it where their lives do not overlap.

use crate::program::graph::Graph;
use std::collections::BTreeSet;

pub struct Placement {
    pub block_bytes: Vec<u64>,
    /// `None` for a region that needs no block.
    pub block_of_region: Vec<Option<usize>>,
}

pub fn place_temporaries(graph: &Graph) -> Placement {
    let regions = &graph.bindings.regions;
    let mut last_use = vec![0; regions.len()];
    for (position, node) in graph.nodes.iter().enumerate() {
        node.places().for_each(|place| last_use[place.region] = position);
    }
    let mut placement = Placement { block_bytes: Vec::new(), block_of_region: vec![None; regions.len()] };
    let mut free_by_size = BTreeSet::new();
    for (position, node) in graph.nodes.iter().enumerate() {
        for place in node.places() {
            let (Some(bytes), None) = (regions[place.region].temporary_bytes, placement.block_of_region[place.region])
            else {
                continue;
            };
            let best_fit = free_by_size.range((bytes, 0)..).next().copied();
            let block = best_fit.map_or(placement.block_bytes.len(), |(_, block)| block);
            match best_fit {
                Some(entry) => drop(free_by_size.remove(&entry)),
                None => placement.block_bytes.push(bytes),
            }
            placement.block_of_region[place.region] = Some(block);
        }
        let ended = node.places().filter(|place| last_use[place.region] == position);
        let freed = ended.filter_map(|place| placement.block_of_region[place.region]);
        free_by_size.extend(freed.map(|block| (placement.block_bytes[block], block)));
    }
    placement
}
