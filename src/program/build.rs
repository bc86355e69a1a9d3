//! From a recording to a program: marks get regions of their own, the passes run, and memory is found.

use super::describe::describe;
use super::graph::Graph;
use super::inline::Recorded;
use super::marks::Replaceable;
use super::optimise::{Shapes, optimise};
use super::passes;
use super::recorder::Recorder;
use super::recording::Recording;
use super::run::Program;
use crate::backend::MemoryKind;
use crate::base::Result;
use crate::layout::Address;
use crate::runtime::{Storage, Stream};
use std::sync::Arc;

/// Ends the recording.
pub fn build(recorder: &Recorder) -> Result<Program> {
    let (stream, Recording { mut graph, storages, mut marks, .. }) = (&*recorder.stream, recorder.take()?);
    marks.split_off_regions(&mut graph)?;
    for (region, storage) in graph.bindings.regions.iter_mut().zip(&storages) {
        let is_temporary = !storage.is_placed() && Arc::strong_count(storage) == 1;
        region.temporary_bytes = is_temporary.then_some(storage.bytes);
    }
    let recorded = graph;
    let mut graph = optimise(stream, &recorded, Shapes::Fixed)?;

    // Storage that outlives the recording gets memory now, even if no node uses it.
    let mut kept: Vec<_> = storages.into_iter().enumerate().collect();
    kept.retain(|&(region, _)| !graph.bindings.is_temporary(region));
    for (region, storage) in &kept {
        if !storage.is_placed() {
            storage.place(Storage::allocate(stream, MemoryKind::Own, storage.bytes)?)?;
        }
        graph.bindings.regions[*region].base = Address::of_pointer(storage.pointer());
    }
    for mark in &marks.all {
        if let Replaceable::Buffer(marked) = &mark.replaceable {
            graph.bindings.regions[marked.region].base = marked.buffer.view().at;
        }
    }
    let temporaries = allocate_temporaries(stream, &mut graph)?;
    let mut description =
        describe("program", stream.device(), &graph, temporaries.iter().map(|block| block.bytes).sum());
    for (number, _) in marks.all.iter().enumerate().filter(|(_, mark)| !mark.is_used) {
        description += &format!("mark {number} is unused: no step uses it\n");
    }
    Program::new(stream, graph, marks.all, Recorded { graph: recorded, kept }, temporaries, description)
}

fn allocate_temporaries(stream: &Stream, graph: &mut Graph) -> Result<Vec<Storage>> {
    let placement = passes::place_temporaries(graph);
    let allocate = |&bytes: &u64| Storage::allocate(stream, MemoryKind::Own, bytes);
    let blocks = placement.block_bytes.iter().map(allocate).collect::<Result<Vec<_>>>()?;
    for (region, block) in graph.bindings.regions.iter_mut().zip(placement.block_of_region) {
        if let Some(block) = block {
            region.base = Address::of_pointer(blocks[block].pointer());
        }
    }
    Ok(blocks)
}
