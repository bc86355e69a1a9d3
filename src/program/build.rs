//! From a recording to a program: marks get regions of their own, the passes run, and memory is found.

use super::describe::describe;
use super::graph::{Bindings, Graph, Node};
use super::marks::Replaceable;
use super::passes::{self, Target};
use super::recording::Recording;
use super::run::Program;
use crate::backend::Dialect;
use crate::backend::MemoryKind;
use crate::base::{Result, settings};
use crate::kernel::{Operand, bundle};
use crate::layout::Address;
use crate::ops::{Joined, Side};
use crate::runtime::{Storage, Stream, Work};
use std::sync::Arc;

pub fn build(stream: &Stream, recording: Recording) -> Result<Program> {
    let Recording { mut graph, storages, mut marks, .. } = recording;
    marks.split_off_regions(&mut graph)?;
    for (region, storage) in graph.bindings.regions.iter_mut().zip(&storages) {
        let is_temporary = !storage.is_placed() && Arc::strong_count(storage) == 1;
        region.temporary_bytes = is_temporary.then_some(storage.bytes);
    }
    passes::run_all(&mut graph, stream, settings::PROGRAM_FUSE.is_on());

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
    let description = describe(stream.device(), &graph, &marks.all, &temporaries);
    Program::new(stream, graph, marks.all, kept, temporaries, description)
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

impl Target for Stream {
    fn is_cpu(&self) -> bool {
        self.device().dialect == Dialect::Cpu
    }

    fn compile(&self, node: &Node, bindings: &Bindings) -> Result<()> {
        node.operation.plan(&mut Work::dry_run(self), &bindings.operands(&node.sources), None).map(drop)
    }

    fn join(&self, anchor: &Node, sides: [Side; 2], operands: &[Operand], in_place: bool) -> Joined {
        anchor.operation.join(self, sides, operands, in_place)
    }

    fn remember(&self, node: &Node, bindings: &Bindings) {
        if let Some(bound) = node.bound() {
            bundle::remember(bound.routine(), &bound.problem(&bindings.operands(&node.sources)));
        }
    }
}
