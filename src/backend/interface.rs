//! The traits of a back end.

use super::{FftLibrary, Limits, MatrixLibrary, Op};
use crate::base::Result;
use serde::{Deserialize, Serialize};
use std::any::Any;
use std::sync::Arc;

/// The flavour of C++ that a device's compiler takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    Cpu,
    Cuda,
    Hip,
}

impl Dialect {
    pub fn named(name: &str) -> Result<Self> {
        match &*name.trim().to_lowercase() {
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda),
            "hip" => Ok(Self::Hip),
            _ => bail!(Argument, "dialect \"{name}\" is unknown; expected \"cpu\", \"cuda\" or \"hip\""),
        }
    }

    /// Whether a block is many threads in lockstep, rather than one thread's loop.
    pub fn has_threads(self) -> bool {
        self != Self::Cpu
    }

    /// What every device of this dialect allows, for code that is generated without a device.
    pub const fn limits(self) -> Limits {
        match self {
            // The CPU could take more arguments, but what runs there should run on a GPU too.
            Self::Cpu => Limits {
                max_threads_per_block: 1,
                warp_size: 1,
                max_static_shared_bytes: 0,
                max_shared_bytes: 0,
                max_argument_bytes: Self::Cuda.limits().max_argument_bytes,
            },
            Self::Cuda => Limits {
                max_threads_per_block: 1024,
                warp_size: 32,
                max_static_shared_bytes: 48 << 10,
                max_shared_bytes: 48 << 10,
                max_argument_bytes: 32_764,
            },
            // A wavefront has 32 or 64 threads, so groups of 32 are in lockstep on every card.
            Self::Hip => Limits {
                max_threads_per_block: 1024,
                warp_size: 32,
                max_static_shared_bytes: 64 << 10,
                max_shared_bytes: 64 << 10,
                max_argument_bytes: 4096,
            },
        }
    }
}

pub trait Device: Send + Sync {
    /// "cpu" or "cuda:N".
    fn id(&self) -> &str;
    fn name(&self) -> String;
    fn memory_bytes(&self) -> u64;
    /// DLPack's device type and ordinal.
    fn dlpack(&self) -> [i32; 2];
    /// Whether its memory is the process's ordinary memory: the CPU can address the device's, and the device the CPU's.
    fn is_cpu_addressable(&self) -> bool;

    fn dialect(&self) -> Dialect;
    /// At least those of its dialect, but that a card before Volta takes fewer arguments.
    fn limits(&self) -> Limits;
    /// What to compile for.
    fn target(&self) -> &str;
    /// Whether code compiled for `target` runs here.
    fn runs(&self, target: &str) -> bool;
    fn load(&'static self, binary: &[u8], entry: &Entry) -> Result<Arc<dyn Function>>;

    /// At least 256-byte aligned.
    fn allocate(&self, kind: MemoryKind, bytes: u64) -> Result<u64>;
    /// # Safety
    /// The arguments are those of one `allocate`, and no work that uses the memory is pending.
    unsafe fn free(&self, kind: MemoryKind, pointer: u64, bytes: u64);
    /// Gives the system the memory that the back end keeps for speed, outside `allocate`.
    fn release_caches(&self) {}
    /// Whether the device can copy to and from this host memory without staging.
    fn is_page_locked(&self, pointer: u64, bytes: u64) -> bool;
    /// Refuses foreign memory that this device cannot address.
    fn check_import(&self, pointer: u64, bytes: u64) -> Result<()>;

    fn create_queue(&'static self) -> Result<Arc<dyn Queue>>;
    fn import_queue(&'static self, native: usize) -> Result<Arc<dyn Queue>>;
    /// Waits for all queues. False if one could not be waited for, because the application is capturing it.
    fn sync(&'static self) -> Result<bool>;
    /// Prepares operations for cheap repetition, on devices where that is cheaper than submitting each.
    fn build_graph(&'static self, ops: &[Op<'static>]) -> Result<Option<Box<dyn Graph>>>;

    fn fft(&'static self) -> Option<&'static dyn FftLibrary>;
    fn matrices(&'static self) -> &'static dyn MatrixLibrary;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    Own,
    /// Host memory that the device addresses too.
    Shared,
}

/// Work on one queue runs in order. One thread submits at a time; any may wait or record.
pub trait Queue: Send + Sync {
    /// # Safety
    /// Every address in `op` is valid for what the operation does to it, until it has run.
    unsafe fn submit(&self, op: &Op) -> Result<()>;
    /// A fence behind all that has been submitted.
    fn record(&self, timed: bool) -> Result<Arc<dyn Fence>>;
    /// Makes later work wait, without blocking the host if the device can do that.
    fn wait(&self, fence: &dyn Fence) -> Result<()>;
    /// Calls `reached` once the work so far has run or failed, on any thread. It must not call the device.
    fn notify(&self, reached: Box<dyn FnOnce() + Send>) -> Result<()>;
    fn sync(&self) -> Result<()>;
    fn is_idle(&self) -> Result<bool>;
    /// Whether an operation has run by the time that `submit` returns.
    fn is_synchronous(&self) -> bool;
    /// Whether the application is capturing this queue into a graph of its own, so that nothing runs yet.
    fn is_captured(&self) -> bool;
    /// The driver's handle, for a library call.
    fn native(&self) -> usize;
    /// The driver's handle, for the application, which may then add work of its own.
    fn export(&self) -> Result<usize>;
    /// Whether the application has the driver's handle.
    fn is_exposed(&self) -> bool;
}

pub trait Fence: Any + Send + Sync {
    fn is_reached(&self) -> Result<bool>;
    fn sync(&self) -> Result<()>;
    /// For two timed fences of one device, both reached.
    fn seconds_since(&self, earlier: &dyn Fence) -> Result<f64>;
}

/// Loaded code. Dropping the last reference unloads it after any work that uses it, and does not wait.
pub trait Function: Any + Send + Sync {
    /// The size of a reduction's accumulator, which only the compiler knows.
    fn accumulator_bytes(&self) -> Result<u64>;
    /// The sizes of a whole kernel's parameters, if the driver can tell.
    fn parameter_bytes(&self) -> Option<&[u64]>;
    /// The address and the size of a variable in a whole kernel's code.
    fn variable(&self, name: &str) -> Result<[u64; 2]> {
        bail!(Unsupported, "this code has no variable \"{name}\" that can be set")
    }
}

/// A planned call of a library, such as an FFT. Dropping it destroys the plan after any work that uses it.
pub trait LibraryCall: Send + Sync {
    /// The library that planned the call says what each of the `addresses` is.
    ///
    /// # Safety
    /// `queue` is of the device that the call was planned for, and the addresses fit the plan until it has run.
    unsafe fn run(&self, queue: &dyn Queue, addresses: &[u64]) -> Result<()>;
}

pub struct PlannedCall {
    pub call: Arc<dyn LibraryCall>,
    pub work_bytes: u64,
}

/// A fixed list of operations that one call submits.
pub trait Graph: Send {
    /// Replaces operation `index`, which is `old`. False if that takes a new graph, and this one is then spoilt.
    fn update(&mut self, index: usize, old: &Op, new: &Op) -> Result<bool>;
    /// # Safety
    /// As for `Queue::submit`, for each operation.
    unsafe fn launch(&self, queue: &dyn Queue) -> Result<()>;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    pub symbol: String,
    /// Generated by spry, so that it takes one argument block and waits for its predecessor by itself.
    pub generated: bool,
    /// Whether all its blocks must run at once, so that they can wait for each other.
    pub cooperative: bool,
}

impl Entry {
    pub fn generated(symbol: String) -> Self {
        Self { symbol, generated: true, cooperative: false }
    }
}

/// One translation unit to compile.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Unit {
    pub source: String,
    pub flags: Vec<String>,
    pub fast_math: bool,
    pub product: Product,
}

impl Unit {
    const ENTRY_LINE: &str = "\n// spry entry: ";

    /// The same whole kernel with an entry that only the compiler can name, such as `scale<float>`. The expression
    /// goes into the source, where caches and bundles keep it.
    pub fn with_entry(&self, expression: &str) -> Self {
        Self { source: [&self.source, Self::ENTRY_LINE, &expression.replace('\n', " ")].concat(), ..self.clone() }
    }

    pub fn entry_expression(&self) -> Option<&str> {
        self.source.rsplit_once(Self::ENTRY_LINE).map(|(_, expression)| expression).filter(|it| !it.contains('\n'))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Product {
    /// A generated kernel.
    Kernel,
    /// A user's whole kernel, which may include the toolkit's headers.
    WholeKernel,
    /// Code for a transform to link in.
    Callback,
    /// Text that the device loads as it is.
    Assembly,
}

pub trait Compiler {
    /// Everything besides the unit that decides the result: version, target, flags from the settings.
    fn identity(&self) -> String;
    fn compile(&self, unit: &Unit) -> Result<Vec<u8>>;
}
