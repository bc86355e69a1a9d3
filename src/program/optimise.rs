//! Running the passes for a device, and compiling what they leave, in parallel.

use super::graph::{Bindings, Graph, Node};
use super::passes::{self, Target};
use crate::backend::{Dialect, Limits};
use crate::base::{Result, parallel, settings};
use crate::kernel::{Operand, bundle};
use crate::ops::{Joined, Joining, Parts, Side};
use crate::runtime::{Stream, Work, code};
use std::collections::HashSet;

/// Whether a graph is one of many that differ in their shapes.
#[derive(Clone, Copy, PartialEq)]
pub enum Shapes {
    Fixed,
    Varying,
}

struct Builder<'a> {
    stream: &'a Stream,
    shapes: Shapes,
    /// Whether the passes may take it that whatever they fuse will compile.
    is_hopeful: bool,
}

/// Steps nearly always compile as one, so the passes first run on that hope, which leaves all compiling to the end.
/// Only if something fails do they run again, and compile each group as they form it.
pub fn optimise(stream: &Stream, recorded: &Graph, shapes: Shapes) -> Result<Graph> {
    let attempt = |is_hopeful: bool| {
        let mut graph = recorded.clone();
        let (builder, optimises) = (Builder { stream, shapes, is_hopeful }, settings::PROGRAM_FUSE.is_on());
        passes::run_all(&mut graph, &builder, optimises);
        // A program's addresses seldom change, and its copies need no compiler.
        if optimises && shapes == Shapes::Varying {
            passes::run_small_copies_as_kernels(&mut graph, &builder);
        }
        load_code(stream, &graph).map(|()| graph)
    };
    let graph = attempt(true).or_else(|_| attempt(false))?;
    // Other shapes fuse in other ways, so where a bundle is loaded any step may have to run alone.
    let live: HashSet<_> = graph.nodes.iter().flat_map(|node| &node.steps).collect();
    let alone = recorded.nodes.iter().filter(|node| node.steps.iter().any(|step| live.contains(step)));
    alone.for_each(|node| node.remember_in_general(&recorded.bindings));
    Ok(graph)
}

fn load_code(stream: &Stream, graph: &Graph) -> Result<()> {
    let load = |node: &&Node| plan(stream, node, &graph.bindings).map_err(|error| node.blame(error));
    let missing: Vec<_> = code::without_obtaining(|| graph.nodes.iter().filter(|node| load(node).is_err()).collect());
    parallel::try_each_on_own_threads(&missing, load)
}

fn plan(stream: &Stream, node: &Node, bindings: &Bindings) -> Result<()> {
    node.operation.plan(&mut Work::dry_run(stream), &bindings.operands(&node.sources), None).map(drop)
}

impl Target for Builder<'_> {
    fn is_cpu(&self) -> bool {
        self.stream.device().dialect == Dialect::Cpu
    }

    fn limits(&self) -> Limits {
        self.stream.device().backend.limits()
    }

    fn compile(&self, node: &Node, bindings: &Bindings) -> Result<()> {
        if self.is_hopeful { Ok(()) } else { plan(self.stream, node, bindings) }
    }

    fn join(&self, anchors: &[&Node], sides: Vec<Side>, operands: &[Operand], in_place: bool) -> Joined {
        let joining = Joining { in_place, shapes_vary: self.shapes == Shapes::Varying };
        let run: Vec<_> = anchors.iter().map(|anchor| &anchor.fusion).collect();
        anchors[0].operation.join(self.stream, &run, sides, operands, joining)
    }

    fn split(&self, anchor: &Node, operands: &[Operand], input_is_spare: bool) -> Option<Parts> {
        anchor.operation.split(self.stream, operands, input_is_spare)
    }

    fn remember(&self, node: &Node, bindings: &Bindings) {
        if let Some(bound) = node.bound() {
            bundle::remember(bound.routine(), &bound.problem(&bindings.operands(&node.sources)));
        }
    }
}
