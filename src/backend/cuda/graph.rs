//! CUDA graphs: of one kernel for repeated launches, and of a program's operations.

use super::conditional::capture_state;
use super::context::Context;
use super::destroyer::{self, DuringCapture};
use super::driver::Handle;
use super::function::Module;
use crate::backend::{Function, Graph, Grid, Op, Queue};
use crate::base::Result;
use cudarc::driver::sys::{CUDA_KERNEL_NODE_PARAMS, CUstreamCaptureMode};
use std::ptr::null;
use std::sync::Arc;

/// A graph with its instance. Nodes are named by the graph, so it is kept too.
pub struct Executable {
    context: &'static Context,
    graph: Handle,
    instance: Handle,
}

impl Executable {
    fn empty(context: &'static Context) -> Self {
        Self { context, graph: 0, instance: 0 }
    }

    /// Also gives the node.
    pub fn of_one(context: &'static Context, launch: &CUDA_KERNEL_NODE_PARAMS) -> Result<(Self, Handle)> {
        let (_entered, mut made, mut node) = (context.enter_beside_capture()?, Self::empty(context), 0);
        // SAFETY: the pointers are to locals, and the driver copies `launch`.
        unsafe {
            cu!(context, cuGraphCreate(&mut made.graph, 0))?;
            cu!(context, cuGraphAddKernelNode_v2(&mut node, made.graph, null(), 0, launch))?;
            cu!(context, cuGraphInstantiateWithFlags(&mut made.instance, made.graph, 0))?;
        }
        Ok((made, node))
    }

    /// Launches already queued keep their arguments. The context must be current.
    #[inline]
    pub fn set_node(&self, node: Handle, module: &Module, grid: &Grid, arguments: &[u8]) -> Result<()> {
        module.allow_shared_memory(grid)?;
        // SAFETY: the node is of this graph, and the driver copies the description.
        module.as_node(grid, arguments, |launch| unsafe {
            cu!(self.context, cuGraphExecKernelNodeSetParams_v2(self.instance, node, launch))
        })
    }

    /// # Safety
    /// The context is current, `stream` is live, and all that the nodes refer to stays valid until they have run.
    #[inline]
    pub unsafe fn launch(&self, stream: Handle) -> Result<()> {
        // SAFETY: the caller's promises.
        unsafe { cu!(self.context, cuGraphLaunch(self.instance, stream)) }
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        let Ok(_entered) = self.context.enter_beside_capture() else { return };
        // SAFETY: both are ours alone, and the driver frees an instance only after its queued launches.
        unsafe {
            if self.instance != 0 {
                let _ = cu!(self.context, cuGraphExecDestroy(self.instance));
            }
            if self.graph != 0 {
                let _ = cu!(self.context, cuGraphDestroy(self.graph));
            }
        }
    }
}

/// Operations captured from a private stream, which is the only way to get cuFFT's kernels into a graph.
pub struct Captured {
    executable: Executable,
    /// For each operation that is a generated kernel, its node and its function.
    kernels: Vec<Option<(Handle, Arc<dyn Function>)>>,
    has_conditional: bool,
}

impl Captured {
    /// `stream` is private to this call.
    pub fn new(context: &'static Context, stream: &dyn Queue, ops: &[Op]) -> Result<Self> {
        let has_conditional = ops.iter().any(|op| matches!(op, Op::Conditional { .. }));
        if has_conditional {
            destroyer::make_room();
        }
        let (_entered, mut executable) = (context.enter_beside_capture()?, Executable::empty(context));
        let _alone = context.capture_lock.write();
        let handle = stream.native();
        // SAFETY: the stream is live and idle; while it is captured nothing runs, so no address is used.
        unsafe {
            cu!(context, cuStreamBeginCapture_v2(handle, CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED as u32))?;
            let capture = |op: &Op| match op {
                Op::Launch { function, grid, arguments } => {
                    let module = Module::of(function)?;
                    module.launch(handle, grid, arguments)?;
                    Ok(last_node(context, handle)?
                        .filter(|_| module.generated)
                        .map(|node| (node, Arc::clone(function))))
                }
                _ => stream.submit(op).map(|()| None),
            };
            let kernels: Result<Vec<_>> = ops.iter().map(capture).collect();
            let ended = cu!(context, cuStreamEndCapture(handle, &mut executable.graph));
            let kernels = kernels?;
            ended?;
            cu!(context, cuGraphInstantiateWithFlags(&mut executable.instance, executable.graph, 0))?;
            Ok(Self { executable, kernels, has_conditional })
        }
    }
}

impl Drop for Captured {
    /// The GPU itself launches a conditional's body, so such a graph is kept until its work has run.
    fn drop(&mut self) {
        if self.has_conditional {
            let context = self.executable.context;
            let executable = std::mem::replace(&mut self.executable, Executable::empty(context));
            destroyer::defer(context, DuringCapture::Destroy, move || drop(executable));
        }
    }
}

fn last_node(context: &Context, stream: Handle) -> Result<Option<Handle>> {
    // SAFETY: the stream is live, and the driver's array of `count` nodes lasts until the stream's next call.
    unsafe {
        let (_, nodes, count) = capture_state(context, stream)?;
        Ok((count == 1).then(|| *nodes))
    }
}

impl Graph for Captured {
    fn update(&mut self, index: usize, op: &Op) -> Result<bool> {
        match (op, &self.kernels[index]) {
            (Op::Launch { function, grid, arguments }, Some((node, captured))) if Arc::ptr_eq(function, captured) => {
                let _entered = self.executable.context.enter()?;
                self.executable.set_node(*node, Module::of(function)?, grid, arguments).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    unsafe fn launch(&self, queue: &dyn Queue) -> Result<()> {
        let _entered = self.executable.context.enter()?;
        // SAFETY: the context is current, the queue is live, and the caller promises valid addresses.
        unsafe { self.executable.launch(queue.native()) }
    }
}
