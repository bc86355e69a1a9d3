//! Operations captured from a private stream, which is the only way to get cuFFT's kernels into a graph.

use super::conditional::{Conditionals, Setters};
use super::context::Context;
use super::destroyer::{self, DuringCapture};
use super::driver::Handle;
use super::function::Module;
use super::graph::{Executable, last_node};
use crate::backend::{Graph, Op, Queue};
use crate::base::Result;
use std::sync::Arc;

/// Makes a stream that is idle, and private to its caller.
pub type NewStream<S> = fn(&'static Context) -> Result<S>;

pub struct Captured {
    executable: Executable,
    /// One for each operation.
    nodes: Vec<Node>,
}

/// What an operation became in a graph.
pub enum Node {
    /// A generated kernel, whose grid and arguments can change.
    Kernel(Handle),
    Conditional(Setters, Vec<Node>),
    Fixed,
}

impl Captured {
    pub fn new<S: Queue>(context: &'static Context, new_stream: NewStream<S>, ops: &[Op]) -> Result<Self> {
        if ops.iter().any(|op| matches!(op, Op::Conditional { .. })) {
            destroyer::make_room();
        }
        let stream = new_stream(context)?;
        // SAFETY: the stream is private; while it is captured nothing runs, so no address is used.
        let (executable, nodes) =
            unsafe { Executable::of_capture(context, stream.native(), || capture(context, &stream, new_stream, ops))? };
        Ok(Self { executable, nodes })
    }

    /// As `Graph::update`. The context is current.
    fn patch(&self, node: &Node, old: &Op, new: &Op) -> Result<bool> {
        match (node, old, new) {
            (Node::Kernel(node), Op::Launch { function: captured, .. }, Op::Launch { function, grid, arguments })
                if Arc::ptr_eq(function, captured) =>
            {
                let module = Module::of(function)?;
                module.allow_shared_memory(grid)?;
                module.as_node(grid, arguments, |launch| self.executable.set_node(*node, launch)).map(|()| true)
            }
            (
                Node::Conditional(setters, nodes),
                Op::Conditional { condition: old_condition, body: old_body, .. },
                Op::Conditional { condition, flag, body },
            ) if (condition, body.len()) == (old_condition, old_body.len()) => {
                for ((node, old), new) in nodes.iter().zip(old_body).zip(body) {
                    if !old.repeats(new) && !self.patch(node, old, new)? {
                        return Ok(false);
                    }
                }
                setters.move_flag(&self.executable, *flag)
            }
            _ => Ok(false),
        }
    }
}

/// Adds operations to the capture of `stream`.
///
/// # Safety
/// The context is current, and `stream` is being captured. The addresses are valid whenever the graph runs.
pub unsafe fn capture<S: Queue>(
    context: &'static Context,
    stream: &S,
    new_stream: NewStream<S>,
    ops: &[Op],
) -> Result<Vec<Node>> {
    // SAFETY: the caller's promises, and a new stream is idle and private.
    let capture_one = |op: &Op| unsafe {
        match op {
            Op::Launch { function, grid, arguments } => {
                let module = Module::of(function)?;
                module.launch(stream.native(), grid, arguments)?;
                Ok(last_node(context, stream.native())?.filter(|_| module.generated).map_or(Node::Fixed, Node::Kernel))
            }
            Op::Conditional { condition, flag, body } => {
                let Some(conditionals) = Conditionals::get(context) else {
                    bail!(Unsupported, "a capture cannot hold a loop or a branch without conditional nodes");
                };
                let inner = new_stream(context)?;
                let capture_body = || capture(context, &inner, new_stream, body);
                let (setters, nodes) = conditionals.capture(
                    context,
                    [stream.native(), inner.native()],
                    (*condition, *flag),
                    capture_body,
                )?;
                Ok(Node::Conditional(setters, nodes))
            }
            _ => stream.submit(op).map(|()| Node::Fixed),
        }
    };
    ops.iter().map(capture_one).collect()
}

impl Graph for Captured {
    fn update(&mut self, index: usize, old: &Op, new: &Op) -> Result<bool> {
        let _entered = self.executable.context.enter()?;
        self.patch(&self.nodes[index], old, new)
    }

    unsafe fn launch(&self, queue: &dyn Queue) -> Result<()> {
        let _entered = self.executable.context.enter()?;
        // SAFETY: the context is current, the queue is live, and the caller promises valid addresses.
        unsafe { self.executable.launch(queue.native()) }
    }
}

impl Drop for Captured {
    /// The GPU itself launches a conditional's body, so such a graph is kept until its work has run.
    fn drop(&mut self) {
        if self.nodes.iter().any(|node| matches!(node, Node::Conditional(..))) {
            let context = self.executable.context;
            let executable = std::mem::replace(&mut self.executable, Executable::empty(context));
            destroyer::defer(context, DuringCapture::Destroy, move || drop(executable));
        }
    }
}
