//! A graph's nodes as a device's ops, kept up to date with its marks, and as a device graph where that helps.

use super::graph::{Graph, Node, Source};
use crate::backend::{self, Op};
use crate::base::{Code, Result};
use crate::layout::{Address, Scalar};
use crate::ops::KeptPlan;
use crate::runtime::{Access, Storage, Stream, Tape, Work};
use smallvec::SmallVec;
use std::ops::Range;

/// A device graph that a replacement has outdated is made anew only after this many runs without such a change.
const CALM_RUNS_BEFORE_GRAPH: u32 = 8;

pub struct Instance {
    graph: Graph,
    /// One for each node.
    lowered: Vec<Lowered>,
    /// The nodes that use each region, and those that use each marked scalar.
    region_users: Vec<Vec<usize>>,
    scalar_users: Vec<Vec<usize>>,
    /// The nodes that report faults, and the timeline that their ops report to.
    fault_reporters: Vec<usize>,
    timeline: u64,
    /// The nodes whose ops are not those of the current bindings.
    outdated: Vec<usize>,
    /// The nodes whose plans have memory of their own.
    with_storage: Vec<usize>,
    /// A checked kernel waits for its verdict, so a program with one runs node by node and has no ops.
    is_checked: bool,
    ops: Vec<Op<'static>>,
    tape: Tape,
    device_graph: Option<Box<dyn backend::Graph>>,
    /// The runs that are left until a device graph is made, if one is due.
    graph_due: Option<u32>,
}

#[derive(Default)]
struct Lowered {
    plan: KeptPlan,
    /// Its share of the ops.
    ops: Range<usize>,
    is_outdated: bool,
}

impl Instance {
    pub fn new(stream: &Stream, graph: Graph) -> Result<Self> {
        let mut region_users = vec![Vec::new(); graph.bindings.regions.len()];
        let mut scalar_users = vec![Vec::new(); graph.bindings.scalars.len()];
        for (position, node) in graph.nodes.iter().enumerate() {
            for source in &node.sources {
                match source {
                    Source::Array(place) => region_users[place.region].push(position),
                    Source::Marked(mark) => scalar_users[*mark].push(position),
                    Source::Scalar(_) | Source::Size(_) | Source::Absent => {}
                }
            }
        }
        let mut instance = Self {
            lowered: Vec::with_capacity(graph.nodes.len()),
            region_users,
            scalar_users,
            fault_reporters: (0..graph.nodes.len())
                .filter(|&node| graph.nodes[node].operation.reports_faults())
                .collect(),
            timeline: stream.core.timeline_id(),
            outdated: Vec::new(),
            with_storage: Vec::new(),
            is_checked: graph.nodes.iter().any(Node::is_checked),
            graph,
            ops: Vec::new(),
            tape: Tape::default(),
            device_graph: None,
            graph_due: None,
        };
        for position in 0..instance.graph.nodes.len() {
            instance.add_node(stream, position)?;
        }
        instance.build_device_graph(stream)?;
        Ok(instance)
    }

    fn add_node(&mut self, stream: &Stream, position: usize) -> Result<()> {
        self.lowered.push(Lowered::default());
        self.put_on_tape(stream, position)?;
        let (start, mut own) = (self.ops.len(), SmallVec::new());
        self.ops.append(&mut self.tape.ops);
        self.lowered[position].ops = start..self.ops.len();
        self.lowered[position].plan.add_own_storage(&mut own);
        if !own.is_empty() {
            self.with_storage.push(position);
        }
        Ok(())
    }

    fn put_on_tape(&mut self, stream: &Stream, position: usize) -> Result<()> {
        self.tape.ops.clear();
        let mut work = if self.is_checked { Work::dry_run(stream) } else { Work::taped(stream, &mut self.tape) };
        submit(&mut work, &self.graph, position, &mut self.lowered[position].plan)
    }

    /// `bases` are by region, and `scalars` by mark.
    pub fn rebind(
        &mut self,
        stream: &Stream,
        bases: impl Iterator<Item = (usize, Address)>,
        scalars: &[(usize, Scalar)],
    ) -> Result<()> {
        let mut outdate = |users: &[usize]| {
            for &position in users {
                if !std::mem::replace(&mut self.lowered[position].is_outdated, true) {
                    self.outdated.push(position);
                }
            }
        };
        if std::mem::replace(&mut self.timeline, stream.core.timeline_id()) != self.timeline {
            outdate(&self.fault_reporters);
        }
        for (region, base) in bases {
            if std::mem::replace(&mut self.graph.bindings.regions[region].base, base) != base {
                outdate(&self.region_users[region]);
            }
        }
        for &(mark, scalar) in scalars {
            if std::mem::replace(&mut self.graph.bindings.scalars[mark], scalar) != scalar {
                outdate(&self.scalar_users[mark]);
            }
        }
        // A node that fails stays outdated, so that the next run tries it again with that run's values.
        while let Some(&position) = self.outdated.last() {
            self.put_on_tape(stream, position)?;
            self.replace_ops(position);
            self.lowered[position].is_outdated = false;
            self.outdated.pop();
        }
        Ok(())
    }

    /// Puts the tape's ops in the place of a node's.
    fn replace_ops(&mut self, position: usize) {
        let (old, new_count) = (self.lowered[position].ops.clone(), self.tape.ops.len());
        let mut changed = old.clone().zip(&self.tape.ops).filter(|&(index, new)| !self.ops[index].repeats(new));
        let patch = |(index, new): (usize, &Op)| match &mut self.device_graph {
            Some(graph) => graph.update(index, &self.ops[index], new).unwrap_or(false),
            None => matches!(new, Op::Launch { .. }),
        };
        if old.len() != new_count || !changed.all(patch) {
            (self.device_graph, self.graph_due) = (None, Some(CALM_RUNS_BEFORE_GRAPH));
        }
        self.ops.splice(old.clone(), self.tape.ops.drain(..));
        if old.len() != new_count {
            self.lowered[position].ops = old.start..old.start + new_count;
            for Lowered { ops, .. } in &mut self.lowered[position + 1..] {
                *ops = ops.start + new_count - old.len()..ops.end + new_count - old.len();
            }
        }
    }

    /// One launch gains nothing from a graph of its own, and without a graph the ops still run.
    fn build_device_graph(&mut self, stream: &Stream) -> Result<()> {
        self.graph_due = None;
        if !matches!(self.ops[..], [] | [Op::Launch { .. } | Op::Copy { .. }]) {
            match stream.device().backend.build_graph(&self.ops) {
                Ok(graph) => self.device_graph = graph,
                Err(error) if error.code() == Code::DeviceLost => return Err(error),
                Err(error) => log!("a program runs without a graph: {error}"),
            }
        }
        Ok(())
    }

    /// The size of the scratch memory that the ops keep.
    pub fn scratch_bytes(&self) -> u64 {
        self.tape.scratch.iter().map(|storage| storage.bytes).sum()
    }

    /// `accesses` covers every region.
    pub fn run<'a>(&'a mut self, stream: &Stream, accesses: impl Iterator<Item = Access<'a>>) -> Result<()> {
        if self.is_checked {
            let accesses: Vec<_> = accesses.collect();
            let mut work = stream.work(&accesses);
            let mut nodes = self.lowered.iter_mut().enumerate();
            return nodes
                .try_for_each(|(position, lowered)| submit(&mut work, &self.graph, position, &mut lowered.plan));
        }
        match &mut self.graph_due {
            Some(0) => self.build_device_graph(stream)?,
            Some(runs) => *runs -= 1,
            None => {}
        }
        let mut own: SmallVec<[&Storage; 8]> = self.tape.scratch.iter().collect();
        for &position in &self.with_storage {
            self.lowered[position].plan.add_own_storage(&mut own);
        }
        let accesses: SmallVec<[Access; 16]> = accesses.chain(own.iter().map(|storage| storage.writing())).collect();
        // SAFETY: the ops were made from the current bindings, whose storages are all among the accesses.
        unsafe { stream.work(&accesses).replay(&self.ops, self.device_graph.as_deref()) }
    }
}

fn submit(work: &mut Work, graph: &Graph, position: usize, plan: &mut KeptPlan) -> Result<()> {
    let node = &graph.nodes[position];
    plan.submit(work, &*node.operation, &graph.bindings.operands(&node.sources)).map_err(|error| node.blame(error))
}
