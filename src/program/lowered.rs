//! A program's commands as a device's operations, kept up to date with its marks, and as a graph where that helps.

use super::command::{Bindings, Command, Operand, Other};
use super::linked::Callback;
use super::spectral::Method;
use crate::backend::{Graph, Op};
use crate::base::{Code, Result};
use crate::layout::Scalar;
use crate::runtime::{Access, Storage, Stream, Tape, Work};
use smallvec::SmallVec;
use std::sync::Arc;

/// A graph that a replacement has outdated is made anew only after this many runs without such a change.
const CALM_RUNS_BEFORE_GRAPH: u32 = 8;

pub struct Lowered {
    commands: Vec<Command>,
    bindings: Bindings,
    /// A checked kernel waits for its verdict, so a program with one runs call by call and has no operations.
    checked: bool,
    /// All operations, and how many of them each command has.
    ops: Vec<Op<'static>>,
    op_counts: Vec<usize>,
    tape: Tape,
    outdated: Vec<bool>,
    any_outdated: bool,
    callback_blocks: Vec<Arc<Storage>>,
    has_unsent_blocks: bool,
    graph: Option<Box<dyn Graph>>,
    /// Runs left until a graph is made, if one is due.
    graph_due: Option<u32>,
}

impl Lowered {
    pub fn new(stream: &Stream, commands: Vec<Command>, bindings: Bindings) -> Result<Self> {
        let mut callback_blocks = Vec::new();
        for_each_callback(&commands, |callback| {
            callback_blocks.push(callback.block.clone());
            Ok(())
        })?;
        let mut lowered = Self {
            checked: commands.iter().any(Command::is_checked),
            op_counts: vec![0; commands.len()],
            outdated: vec![true; commands.len()],
            commands,
            bindings,
            ops: Vec::new(),
            tape: Tape::default(),
            any_outdated: true,
            callback_blocks,
            has_unsent_blocks: false,
            graph: None,
            graph_due: None,
        };
        lowered.refresh(stream)?;
        lowered.build_graph(stream)?;
        Ok(lowered)
    }

    pub fn rebind(
        &mut self,
        stream: &Stream,
        bases: impl Iterator<Item = (usize, u64)>,
        scalars: &[(usize, Scalar)],
    ) -> Result<()> {
        for (region, at) in bases {
            if std::mem::replace(&mut self.bindings.bases[region], at) != at {
                self.outdate(|operand| operand.place().is_some_and(|place| place.region == region));
            }
        }
        for &(mark, scalar) in scalars {
            if std::mem::replace(&mut self.bindings.scalars[mark], scalar) != scalar {
                self.outdate(|operand| matches!(operand, Operand::Marked(own) if *own == mark));
            }
        }
        if self.any_outdated { self.refresh(stream) } else { Ok(()) }
    }

    fn outdate(&mut self, depends: impl Fn(&Operand) -> bool) {
        for (command, outdated) in self.commands.iter().zip(&mut self.outdated) {
            *outdated |= command.operands.iter().any(&depends);
        }
        self.any_outdated = true;
    }

    /// A command that fails stays outdated, so that the next run tries it again with its own values.
    fn refresh(&mut self, stream: &Stream) -> Result<()> {
        let mut start = 0;
        for index in 0..self.commands.len() {
            if self.outdated[index] {
                self.tape.ops.clear();
                let mut work = if self.checked { Work::rehearsal(stream) } else { Work::taped(stream, &mut self.tape) };
                self.commands[index].submit(&mut work, &self.bindings)?;
                drop(work);
                self.replace_ops(start, index);
                self.outdated[index] = false;
                self.has_unsent_blocks = !self.callback_blocks.is_empty();
            }
            start += self.op_counts[index];
        }
        self.any_outdated = false;
        Ok(())
    }

    /// Puts the tape's operations in the place of command `index`'s, which start at `start`.
    fn replace_ops(&mut self, start: usize, index: usize) {
        let count = std::mem::replace(&mut self.op_counts[index], self.tape.ops.len());
        let mut changed = self
            .tape
            .ops
            .iter()
            .zip(&self.ops[start..start + count])
            .enumerate()
            .filter(|(_, (new, old))| !old.repeats(new));
        let mut patches = |(offset, (new, _)): (usize, (&Op, &Op))| match &mut self.graph {
            Some(graph) => graph.update(start + offset, new).unwrap_or(false),
            None => matches!(new, Op::Launch { .. }),
        };
        if count != self.tape.ops.len() || !changed.all(&mut patches) {
            (self.graph, self.graph_due) = (None, Some(CALM_RUNS_BEFORE_GRAPH));
        }
        self.ops.splice(start..start + count, self.tape.ops.drain(..));
    }

    /// One launch gains nothing from a graph of its own, and without a graph the operations still run.
    fn build_graph(&mut self, stream: &Stream) -> Result<()> {
        self.graph_due = None;
        if !matches!(self.ops[..], [] | [Op::Launch { .. } | Op::Copy { .. }]) {
            match stream.device().backend.build_graph(&self.ops) {
                Ok(graph) => self.graph = graph,
                Err(error) if error.code() == Code::DeviceLost => return Err(error),
                Err(error) => log!("a program runs without a graph: {error}"),
            }
        }
        Ok(())
    }

    /// `accesses` covers every region.
    pub fn run<'a>(&'a mut self, stream: &Stream, accesses: impl Iterator<Item = Access<'a>>) -> Result<()> {
        match &mut self.graph_due {
            Some(0) => self.build_graph(stream)?,
            Some(runs) => *runs -= 1,
            None => {}
        }
        let own = self.tape.scratch.iter().chain(self.callback_blocks.iter().map(|block| &**block));
        let accesses: SmallVec<[Access; 16]> = accesses.chain(own.map(Storage::writing)).collect();
        let mut work = stream.work(&accesses);
        if self.checked {
            return self.commands.iter().try_for_each(|command| command.submit(&mut work, &self.bindings));
        }
        if self.has_unsent_blocks {
            for_each_callback(&self.commands, |Callback { block, unsent, .. }| {
                if let Some(bytes) = unsent {
                    // SAFETY: the block was made for these bytes, and is among the accesses.
                    unsafe { work.upload(bytes.as_ptr() as u64, block.pointer(), bytes.len() as u64)? };
                }
                *unsent = None;
                Ok(())
            })?;
            self.has_unsent_blocks = false;
        }
        // SAFETY: the operations were made from the current bindings, whose storages are all among the accesses.
        unsafe { work.replay(&self.ops, self.graph.as_deref()) }
    }
}

fn for_each_callback(commands: &[Command], mut visit: impl FnMut(&mut Callback) -> Result<()>) -> Result<()> {
    for command in commands {
        if let Some(Other::Spectral(spectral)) = &command.other
            && let Method::Linked(linked) = &mut spectral.lock().method
        {
            linked.callbacks().try_for_each(&mut visit)?;
        }
    }
    Ok(())
}
