//! The passes. Each rewrites a graph, and none needs a device but through `Target`.

mod copies;
mod dead;
mod ends;
mod flanks;
mod forward;
mod fuse;
mod join;
mod memory;
mod obstacles;
mod pieces;
mod recompute;
mod reorder;
mod repeated;
mod rows;
mod snapshots;
mod target;
#[cfg(test)]
mod tests;
mod views;
mod wiring;

pub use copies::run_small_copies_as_kernels;
pub use memory::place_temporaries;
pub use target::Target;

use super::graph::Graph;

pub fn run_all(graph: &mut Graph, target: &dyn Target, optimises: bool) {
    snapshots::read_snapshots_in_place(graph);
    if !optimises {
        for node in &mut graph.nodes {
            node.obstacle = Some("program.fuse is off".to_owned());
        }
        return;
    }
    dead::remove_dead_steps(graph);
    repeated::merge_repeated_steps(graph);
    forward::forward_copied_results(graph);
    reorder::bring_fusible_steps_together(graph);
    fuse::fuse_kernels(graph, target);
    ends::join_ends(graph, target);
    join::join_anchors(graph, target);
    rows::fuse_along_rows(graph, target);
    recompute::recompute_stored_elements(graph, target);
    views::compute_through_views(graph, target);
    pieces::compute_through_pieces(graph, target);
}
