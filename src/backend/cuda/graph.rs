//! A CUDA graph that is ready to launch.

use super::context::Context;
use super::driver::Handle;
use crate::base::Result;
use cudarc::driver::sys::{CUDA_KERNEL_NODE_PARAMS, CUstreamCaptureMode};
use std::ptr::{null, null_mut};

/// A graph with its instance. Nodes are named by the graph, so it is kept too.
pub struct Executable {
    pub context: &'static Context,
    graph: Handle,
    instance: Handle,
}

impl Executable {
    pub fn empty(context: &'static Context) -> Self {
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

    /// The graph of what `submit` puts on `stream`, with its result. Nothing runs.
    ///
    /// # Safety
    /// `stream` is live, idle and private to this call.
    pub unsafe fn of_capture<R>(
        context: &'static Context,
        stream: Handle,
        submit: impl FnOnce() -> Result<R>,
    ) -> Result<(Self, R)> {
        let (_entered, mut made) = (context.enter_beside_capture()?, Self::empty(context));
        let _alone = context.capture_lock.write();
        // SAFETY: the caller's promise, and the pointers are to locals.
        unsafe {
            cu!(context, cuStreamBeginCapture_v2(stream, CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED as u32))?;
            let submitted = submit();
            let ended = cu!(context, cuStreamEndCapture(stream, &mut made.graph));
            let result = submitted?;
            ended?;
            cu!(context, cuGraphInstantiateWithFlags(&mut made.instance, made.graph, 0))?;
            Ok((made, result))
        }
    }

    /// Launches already queued keep their arguments. The context must be current.
    #[inline]
    pub fn set_node(&self, node: Handle, launch: &CUDA_KERNEL_NODE_PARAMS) -> Result<()> {
        // SAFETY: the node is of this graph, and the driver copies the description.
        unsafe { cu!(self.context, cuGraphExecKernelNodeSetParams_v2(self.instance, node, launch)) }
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

/// The graph that a stream is being captured into, and the nodes that its next will follow.
///
/// # Safety
/// The context is current, and `stream` is live. The array lasts until the stream's next call.
pub unsafe fn capture_state(context: &Context, stream: Handle) -> Result<(Handle, *const Handle, usize)> {
    let (mut status, mut graph, mut nodes, mut count) = (0, 0, null(), 0);
    // SAFETY: the caller's promises, and the pointers are to locals.
    unsafe {
        cu!(context, cuStreamGetCaptureInfo_v2(stream, &mut status, null_mut(), &mut graph, &mut nodes, &mut count))?
    };
    Ok((graph, nodes, count))
}

/// The node that a capture ends with, if that is just one.
///
/// # Safety
/// The context is current, and `stream` is live.
pub unsafe fn last_node(context: &Context, stream: Handle) -> Result<Option<Handle>> {
    // SAFETY: the caller's promises, and the driver's array has `count` nodes.
    unsafe {
        let (_, nodes, count) = capture_state(context, stream)?;
        Ok((count == 1).then(|| *nodes))
    }
}
