//! A library's result that is only copied elsewhere is written there at once.

use crate::kernel::VECTOR_HALF_BYTES;
use crate::ops::{CopyElements, Operation};
use crate::program::graph::{Bindings, Graph, Node, Place, Source};

pub fn forward_copied_results(graph: &mut Graph) {
    let mut uses = vec![0usize; graph.bindings.regions.len()];
    graph.nodes.iter().flat_map(Node::places).for_each(|place| uses[place.region] += 1);
    let mut kept: Vec<Node> = Vec::new();
    for node in std::mem::take(&mut graph.nodes) {
        if let Some(producer) = kept.last_mut()
            && let Some(result) = producer.operation.movable_result()
            && let Some(place) = forwarded(&graph.bindings, &uses, (producer, result), &node)
        {
            producer.sources[result] = Source::Array(place);
            producer.steps.extend(node.steps);
        } else {
            kept.push(node);
        }
    }
    graph.nodes = kept;
}

/// The place that the producer's result may have instead, if `next` does nothing but copy it there.
fn forwarded(bindings: &Bindings, uses: &[usize], (producer, result): (&Node, usize), next: &Node) -> Option<Place> {
    let [Source::Array(source), Source::Array(destination)] = &next.sources[..] else { return None };
    let result = producer.sources[result].place()?;
    let is_passed_on = next.operation.key() == CopyElements.key()
        && (source.region, source.offset) == (result.region, result.offset)
        && bindings.is_temporary(result.region)
        && uses[result.region] == 2;
    let is_like_result = |place: &Place| {
        place.layout.is_contiguous() && (place.dtype, place.layout.count()) == (result.dtype, result.layout.count())
    };
    // A library is much slower on memory that is not aligned.
    let is_aligned = bindings.view(destination).at.half_bytes().is_multiple_of(VECTOR_HALF_BYTES);
    let is_apart = producer.places().all(|place| !bindings.overlap(place, destination));
    (is_passed_on && [result, source, destination].into_iter().all(is_like_result) && is_aligned && is_apart)
        .then(|| Place { region: destination.region, offset: destination.offset, ..result.clone() })
}
