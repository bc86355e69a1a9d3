//! Loops and branches: as conditional nodes of a graph where the driver has them, and otherwise driven by the host.

use super::context::Context;
use super::driver::Handle;
use super::graph::{Executable, capture_state, last_node};
use crate::backend::Condition;
use crate::base::{Result, settings};
use cudarc::driver::sys::{self, CUgraphConditionalNodeType::*, CUgraphNodeType, CUstreamCaptureMode};
use std::ffi::c_void;
use std::ptr::{null, null_mut};

/// The driver supplies the one function that this calls.
const SETTER: &str = concat!(include_str!("set_condition.ptx"), "\0");
/// The first driver, as it counts, whose conditional nodes take all that a capture can put in them.
const MIN_DRIVER_VERSION: i32 = 12040;
const SET_DEPENDENCIES: u32 = 1;

/// The driver's functions for conditional nodes, and the kernel that sets their condition from a flag.
pub struct Conditionals {
    create_handle: unsafe extern "C" fn(*mut u64, Handle, Handle, u32, u32) -> i32,
    add_node: unsafe extern "C" fn(*mut Handle, Handle, *const Handle, usize, *mut sys::CUgraphNodeParams) -> i32,
    follow: unsafe extern "C" fn(Handle, *mut Handle, usize, u32) -> i32,
    capture_into: unsafe extern "C" fn(Handle, Handle, *const Handle, *const c_void, usize, u32) -> i32,
    setter: Handle,
}

/// What the setter needs.
#[derive(Clone, Copy)]
struct Test {
    handle: u64,
    flag: u64,
    wanted: u32,
}

/// The setter's nodes for one conditional: before it, and for a loop at the end of its body too.
pub struct Setters {
    setter: Handle,
    test: Test,
    /// `None` for a node that the driver did not name.
    nodes: Vec<Option<Handle>>,
}

impl Test {
    fn arguments(&mut self) -> [*mut c_void; 3] {
        [(&raw mut self.handle).cast(), (&raw mut self.flag).cast(), (&raw mut self.wanted).cast()]
    }
}

impl Setters {
    /// Has later launches of the graph read another flag. False if that takes a new graph. The context is current.
    pub fn move_flag(&self, graph: &Executable, flag: u64) -> Result<bool> {
        let mut test = Test { flag, ..self.test };
        let mut arguments = test.arguments();
        // SAFETY: zeroes are valid parameters.
        let mut launch: sys::CUDA_KERNEL_NODE_PARAMS = unsafe { std::mem::zeroed() };
        (launch.func, launch.kernelParams) = (self.setter as _, arguments.as_mut_ptr());
        (launch.gridDimX, launch.gridDimY, launch.gridDimZ) = (1, 1, 1);
        (launch.blockDimX, launch.blockDimY, launch.blockDimZ) = (1, 1, 1);
        self.nodes.iter().flatten().try_for_each(|&node| graph.set_node(node, &launch))?;
        Ok(self.nodes.iter().all(Option::is_some))
    }
}

impl Conditionals {
    /// `None` if the driver lacks them, or the settings forbid them. The context is current.
    pub fn get(context: &Context) -> Option<Self> {
        if !settings::PROGRAM_CONDITIONAL_NODES.is_on() {
            return None;
        }
        let driver = context.driver;
        Some(Self {
            create_handle: driver.cuGraphConditionalHandleCreate?,
            add_node: driver.cuGraphAddNode?,
            follow: driver.cuStreamUpdateCaptureDependencies?,
            capture_into: driver.cuStreamBeginCaptureToGraph?,
            setter: (*context.condition_setter.get_or_init(|| load_setter(context)))?,
        })
    }

    /// Adds a conditional node to the capture of `stream`. `capture_body` submits the node's work to `inner`.
    ///
    /// # Safety
    /// The context is current, `stream` is being captured, and `inner` is an idle stream that is private to this call.
    pub unsafe fn capture<R>(
        &self,
        context: &Context,
        [stream, inner]: [Handle; 2],
        (condition, flag): (Condition, u64),
        capture_body: impl FnOnce() -> Result<R>,
    ) -> Result<(Setters, R)> {
        let mut test = Test { handle: 0, flag, wanted: (condition != Condition::Unless).into() };
        let (mut node, mut body_graph) = (0, 0);
        // SAFETY: the caller's promises. The pointers are to locals, or to the driver's arrays, which last until the
        // stream's next call or as long as the node. Zeroes are valid parameters, once they have a type.
        unsafe {
            let graph = capture_state(context, stream)?.0;
            context.check(
                (self.create_handle)(&mut test.handle, graph, context.handle()?, 0, 0),
                "cuGraphConditionalHandleCreate",
            )?;
            let mut nodes = vec![self.set(context, stream, test)?];

            let mut parameters: sys::CUgraphNodeParams = std::mem::zeroed();
            parameters.type_ = CUgraphNodeType::CU_GRAPH_NODE_TYPE_CONDITIONAL;
            let own = &mut parameters.__bindgen_anon_1.conditional;
            (own.handle, own.size, own.ctx) = (test.handle, 1, context.handle()? as _);
            own.type_ = if condition == Condition::While { CU_GRAPH_COND_TYPE_WHILE } else { CU_GRAPH_COND_TYPE_IF };
            let (_, last, count) = capture_state(context, stream)?;
            context.check((self.add_node)(&mut node, graph, last, count, &mut parameters), "cuGraphAddNode")?;
            context
                .check((self.follow)(stream, &mut node, 1, SET_DEPENDENCIES), "cuStreamUpdateCaptureDependencies")?;

            let body = *parameters.__bindgen_anon_1.conditional.phGraph_out as Handle;
            let mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED as u32;
            context.check((self.capture_into)(inner, body, null(), null(), 0, mode), "cuStreamBeginCaptureToGraph")?;
            let captured = capture_body().and_then(|result| {
                if condition == Condition::While {
                    nodes.push(self.set(context, inner, test)?);
                }
                Ok((Setters { setter: self.setter, test, nodes }, result))
            });
            let ended = cu!(context, cuStreamEndCapture(inner, &mut body_graph));
            captured.and_then(|captured| ended.map(|()| captured))
        }
    }

    /// Adds the setter, and gives its node.
    ///
    /// # Safety
    /// The context is current, and `stream` is being captured.
    unsafe fn set(&self, context: &Context, stream: Handle, mut test: Test) -> Result<Option<Handle>> {
        // SAFETY: zeroes are a valid configuration, and the driver copies it and the arguments.
        unsafe {
            let mut config: sys::CUlaunchConfig = std::mem::zeroed();
            (config.gridDimX, config.gridDimY, config.gridDimZ, config.hStream) = (1, 1, 1, stream as _);
            (config.blockDimX, config.blockDimY, config.blockDimZ) = (1, 1, 1);
            cu!(context, cuLaunchKernelEx(&config, self.setter, test.arguments().as_mut_ptr(), null_mut()))?;
            last_node(context, stream)
        }
    }
}

/// The module stays loaded, as the context does.
fn load_setter(context: &Context) -> Option<Handle> {
    let (_postponed, mut module, mut setter) = (super::exit::postpone().ok()?, 0, 0);
    if super::driver::version().ok()? < MIN_DRIVER_VERSION {
        return None;
    }
    // SAFETY: the text ends in NUL, and the pointers are to locals.
    let loaded = unsafe {
        cu!(context, cuModuleLoadData(&mut module, SETTER.as_ptr()))
            .and_then(|()| cu!(context, cuModuleGetFunction(&mut setter, module, c"spry_set_condition".as_ptr())))
    };
    loaded.inspect_err(|error| log!("conditions are read by the host: {error}")).ok().map(|()| setter)
}
