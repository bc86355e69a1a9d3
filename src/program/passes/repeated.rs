//! A step that computes again what an earlier one has, into temporaries, is removed. Its readers read the earlier
//! values.

use crate::layout::{Dtype, Layout};
use crate::ops::Key;
use crate::program::flow::Flow;
use crate::program::graph::{Graph, Node, Place, Source};
use smallvec::SmallVec;
use std::collections::HashMap;

/// One operand, as far as it decides what a step computes.
#[derive(PartialEq, Eq, Hash)]
enum Term {
    Input { region: usize, offset: i64, dtype: Dtype, layout: Layout, values: SmallVec<[usize; 2]> },
    Output { dtype: Dtype, layout: Layout },
    Scalar(Dtype, [u64; 2]),
    Marked(usize),
    Size(i64),
    Absent,
}

/// How the whole program uses one region.
#[derive(Clone, Copy, Default)]
struct RegionUse {
    writes: usize,
    dtype: Option<Dtype>,
    has_several_dtypes: bool,
}

pub fn merge_repeated_steps(graph: &mut Graph) {
    let (flow, uses) = (Flow::of(graph), region_uses(graph));
    // Where a region's contents are to be found instead: another region, and how many half-bytes further on.
    let mut moved: Vec<Option<(usize, i64)>> = vec![None; uses.len()];
    let mut first_of_value: Vec<usize> = (0..flow.values.len()).collect();
    let mut computed: HashMap<(Key, Vec<Term>), (usize, usize)> = HashMap::new();
    let mut kept: Vec<Node> = Vec::new();
    for (position, mut node) in std::mem::take(&mut graph.nodes).into_iter().enumerate() {
        for place in node.places_mut() {
            if let Some((region, further)) = moved[place.region] {
                (place.region, place.offset) = (region, place.offset + further);
            }
        }
        if !node.operation.is_pure() {
            // The node may change any memory, so that a later step no longer repeats an earlier one.
            computed = HashMap::new();
        } else if let Some(computation) = computation(&node, &flow.links[position].reads, &first_of_value, &uses) {
            let &mut (first, index) = computed.entry(computation).or_insert((position, kept.len()));
            if first != position && outputs(&node).all(|place| can_be_dropped(graph, place, &uses)) {
                for (ours, theirs) in outputs(&node).zip(outputs(&kept[index])) {
                    moved[ours.region] = Some((theirs.region, theirs.offset - ours.offset));
                }
                let [ours, theirs] = [position, first].map(|node| flow.links[node].defines.iter().flatten());
                ours.zip(theirs).for_each(|(&ours, &theirs)| first_of_value[ours] = theirs);
                continue;
            }
        }
        kept.push(node);
    }
    graph.nodes = kept;
}

fn region_uses(graph: &Graph) -> Vec<RegionUse> {
    let mut uses = vec![RegionUse::default(); graph.bindings.regions.len()];
    for place in graph.nodes.iter().flat_map(Node::places) {
        let region = &mut uses[place.region];
        region.writes += usize::from(place.effect.writes);
        region.has_several_dtypes |= *region.dtype.get_or_insert(place.dtype) != place.dtype;
    }
    uses
}

fn outputs(node: &Node) -> impl Iterator<Item = &Place> {
    node.places().filter(|place| place.effect.writes)
}

/// `None` unless the node is all that ever writes its outputs' regions, and its result does not depend on them.
fn computation(
    node: &Node,
    reads: &[SmallVec<[usize; 2]>],
    first_of_value: &[usize],
    uses: &[RegionUse],
) -> Option<(Key, Vec<Term>)> {
    let term = |(source, reads): (&Source, &SmallVec<[usize; 2]>)| {
        Some(match source.clone() {
            Source::Array(Place { region, dtype, layout, effect, .. }) if effect.writes => {
                if effect.reads || uses[region].writes > 1 {
                    return None;
                }
                Term::Output { dtype, layout }
            }
            Source::Array(Place { region, offset, dtype, layout, .. }) => {
                let values = reads.iter().map(|&value| first_of_value[value]).collect();
                Term::Input { region, offset, dtype, layout, values }
            }
            Source::Scalar(scalar) => Term::Scalar(scalar.dtype, scalar.bits),
            Source::Marked(mark) => Term::Marked(mark),
            Source::Size(size) => Term::Size(size),
            Source::Absent => Term::Absent,
        })
    };
    Some((node.operation.key()?, node.sources.iter().zip(reads).map(term).collect::<Option<_>>()?))
}

/// Whether an output is all of a temporary, so that every view of that can follow it to another place.
fn can_be_dropped(graph: &Graph, output: &Place, uses: &[RegionUse]) -> bool {
    let bytes = output.dtype.bytes_for(output.layout.count());
    graph.bindings.regions[output.region].temporary_bytes == Some(bytes) && !uses[output.region].has_several_dtypes
}
