//! Transforms through cuFFT.

use super::context::Context;
use super::destroyer::{self, DuringCapture};
use super::driver::{DEFAULT_STREAM, Handle};
use super::exit;
use super::pending;
use super::queue::library_failure;
use super::toolkit::Component;
use crate::backend::{Callback, Dimension, FftFacts, FftLibrary, FftProblem, LibraryCall, PlannedCall, Queue};
use crate::base::{Code, Result};
use crate::layout::Dtype;
use cudarc::cufft::sys::cufftType;
use parking_lot::{Mutex, RwLockReadGuard};
use std::ffi::{CStr, CString, c_char};
use std::ptr::{null, null_mut};
use std::sync::{Arc, Once};

const MAX_AXES: usize = 3;
/// The first cuFFT of CUDA 13. Before it, `cufftXtSetJITCallback` is a function that takes no symbol name.
const NAMED_CALLBACKS: i32 = 12000;
/// Indexed by `cufftResult`.
const STATUS_NAMES: [&str; 20] = [
    "SUCCESS",
    "INVALID_PLAN",
    "ALLOC_FAILED",
    "INVALID_TYPE",
    "INVALID_VALUE",
    "INTERNAL_ERROR",
    "EXEC_FAILED",
    "SETUP_FAILED",
    "INVALID_SIZE",
    "UNALIGNED_DATA",
    "INCOMPLETE_PARAMETER_LIST",
    "INVALID_DEVICE",
    "PARSE_ERROR",
    "NO_WORKSPACE",
    "NOT_IMPLEMENTED",
    "LICENSE_ERROR",
    "NOT_SUPPORTED",
    "MISSING_DEPENDENCY",
    "NVRTC_FAILURE",
    "NVJITLINK_FAILURE",
];

static COMPONENT: Component =
    Component { name: "cufft", lag: 1, wheel: "nvidia-cufft", setting: &crate::base::settings::CUDA_CUFFT };

function_table! {
    Cufft from COMPONENT.open(), "the cuFFT library libcufft.so";
    required {
        fn cufftGetVersion(*mut i32);
        fn cufftCreate(*mut i32);
        fn cufftDestroy(i32);
        fn cufftSetAutoAllocation(i32, i32);
        fn cufftMakePlanMany64(i32, i32, *mut i64, *mut i64, i64, i64, *mut i64, i64, i64, u32, i64, *mut usize);
        fn cufftSetStream(i32, Handle);
        fn cufftSetWorkArea(i32, u64);
        fn cufftExecC2C(i32, u64, u64, i32);
        fn cufftExecZ2Z(i32, u64, u64, i32);
        fn cufftExecR2C(i32, u64, u64);
        fn cufftExecD2Z(i32, u64, u64);
        fn cufftExecC2R(i32, u64, u64);
        fn cufftExecZ2D(i32, u64, u64);
    }
    optional {
        fn cufftXtSetJITCallback(i32, *const c_char, *const u8, usize, u32, *mut u64);
        fn __cufftXtSetJITCallback_12_7(i32, *const c_char, *const u8, usize, u32, *mut u64);
    }
}

/// Calls a cuFFT function on a plan, and turns its status into a `Result` that names it.
macro_rules! cufft {
    ($plan:expr, $name:ident($($argument:expr),*)) => {
        check($plan.context, ($plan.library.$name)($plan.handle, $($argument),*), stringify!($name))
    };
}

/// As cuFFT counts: 12000 is 12.0.
pub fn version() -> Result<i32> {
    let mut version = 0;
    // SAFETY: the pointer is to a local.
    unsafe { (Cufft::get()?.cufftGetVersion)(&mut version) };
    Ok(version)
}

/// One side of a problem in cuFFT's "advanced data layout".
struct Embedding {
    /// The lengths of the array that a transform's data is a corner of.
    lengths: [i64; MAX_AXES],
    stride: i64,
    distance: i64,
    /// Whether one transform's elements are in C order with no gaps, and the next one's follow them.
    plain: bool,
    /// Whether the batch fills the memory that it spans.
    dense: bool,
}

impl Embedding {
    fn of(problem: &FftProblem, side: usize) -> Option<Self> {
        let (rank, mut lengths) = (problem.axes.len(), [0; MAX_AXES]);
        let stride_of = |axis: &Dimension| if axis.length == 1 { 1 } else { axis.strides[side] };
        if rank > MAX_AXES || problem.batch.len() > 1 || problem.axes.iter().any(|axis| stride_of(axis) <= 0) {
            return None;
        }
        let (mut count, mut span) = (1, 1);
        for (index, axis) in problem.axes.iter().enumerate() {
            let (stored, stride) = (problem.stored_length(index, side), stride_of(axis));
            let outer = index.checked_sub(1).map_or(stored * stride, |outer| stride_of(&problem.axes[outer]));
            if outer % stride != 0 || outer / stride < stored {
                return None;
            }
            (lengths[index], count, span) = (outer / stride, count * stored, span + (stored - 1) * stride);
        }
        let stride = stride_of(&problem.axes[rank - 1]);
        let (batch, distance) = match problem.batch.first() {
            Some(batch) => (batch.length, batch.strides[side]),
            None => (1, lengths[0] * stride_of(&problem.axes[0])),
        };
        let (plain, dense) = (span == count && distance == count, span + (batch - 1) * distance == batch * count);
        (distance > 0).then_some(Self { lengths, stride, distance, plain, dense })
    }

    fn both(problem: &FftProblem) -> Option<[Self; 2]> {
        let mut sides = [Self::of(problem, 0)?, Self::of(problem, 1)?];
        if let Some(real) = problem.real_side().filter(|_| problem.in_place) {
            // cuFFT checks for the padding even where there is no second row to need it.
            sides[real].distance = 2 * sides[1 - real].distance;
            sides[real].lengths[problem.axes.len() - 1] = 2 * sides[1 - real].lengths[problem.axes.len() - 1];
            sides[real].plain = false;
        }
        Some(sides)
    }
}

impl FftLibrary for Context {
    fn facts(&self) -> &'static FftFacts {
        &FftFacts {
            takes_factor: false,
            keeps_input: false,
            needs_hermitian_input: true,
            needs_complex_alignment: true,
            // Most odd lengths are paired, and which ones depends on the layout. No even length is.
            mixes_odd_real_rows: true,
            // Past 2^31 elements cuFFT refuses some lengths, and its work area grows with the batch.
            max_points_per_call: 1 << 30,
        }
    }

    fn fits(&self, problem: &FftProblem) -> bool {
        fits(problem)
    }

    fn plan(&'static self, problem: &FftProblem, callbacks: [Option<&Callback>; 2]) -> Result<PlannedCall> {
        static EXIT_HANDLERS: exit::Handlers = exit::Handlers::new();
        destroyer::make_room();
        EXIT_HANDLERS.before(|| plan(self, problem, callbacks))
    }
}

fn fits(problem: &FftProblem) -> bool {
    let Some(sides) = Embedding::both(problem) else { return false };
    // Complex data that cuFFT may use as a work area must have no gaps, which belong to someone else.
    let spares_gaps = match problem.real_side() {
        Some(real) if problem.in_place => sides[1 - real].plain,
        Some(1) => sides[0].dense,
        _ => true,
    };
    spares_gaps && (problem.axes.len() == 1 || problem.axes.iter().all(|axis| axis.length > 1))
}

struct Plan {
    context: &'static Context,
    library: &'static Cufft,
    handle: i32,
    kind: cufftType,
    direction: i32,
    /// False until planning has succeeded.
    is_made: bool,
    /// Held from setting the stream to the enqueue.
    binding: Mutex<Binding>,
}

/// What the plan was last told.
#[derive(Default)]
struct Binding {
    stream: Handle,
    work_area: u64,
    /// A graph of the application's has the plan's kernels and tables, for nobody knows how long.
    captured_by_host: bool,
}

/// The driver compiles cuFFT's PTX whenever its own cache first lacks some, and the compiler then registers exit handlers
/// that would run before ours. This brings that moment into the first plan. The text fails to link, so it is never cached.
fn start_ptx_compiler(context: &Context) {
    const UNRESOLVED: &CStr =
        c".version 8.0\n.target sm_60\n.address_size 64\n.extern .func absent();\n.entry start() { call absent; }\n";
    static STARTED: Once = Once::new();
    if let Some(load) = context.driver.cuModuleLoadDataEx {
        // SAFETY: the text is a C string, the pointer is to a local, and there are no options.
        STARTED.call_once(|| _ = unsafe { load(&mut 0, UNRESOLVED.as_ptr(), 0, null(), null()) });
    }
}

/// `callbacks` are the load and the store.
fn plan(context: &'static Context, problem: &FftProblem, callbacks: [Option<&Callback>; 2]) -> Result<PlannedCall> {
    let Some([mut input, mut output]) = Embedding::both(problem).filter(|_| problem.factor == 1.0) else {
        bail!(Internal, "cuFFT cannot do {problem:?}");
    };
    let kind = match problem.dtypes {
        [Dtype::Float32, _] => cufftType::CUFFT_R2C,
        [Dtype::Float64, _] => cufftType::CUFFT_D2Z,
        [_, Dtype::Float32] => cufftType::CUFFT_C2R,
        [_, Dtype::Float64] => cufftType::CUFFT_Z2D,
        [Dtype::Complex64, _] => cufftType::CUFFT_C2C,
        _ => cufftType::CUFFT_Z2Z,
    };
    let library = Cufft::get()?;
    let _entered = context.enter_beside_capture()?;
    let _no_capture = exclude_captures(context, problem)?;
    start_ptx_compiler(context);
    let mut handle = 0;
    // SAFETY: the pointer is to a local.
    check(context, unsafe { (library.cufftCreate)(&mut handle) }, "cufftCreate")?;
    let direction = if problem.inverse { 1 } else { -1 };
    let mut plan = Plan { context, library, handle, kind, direction, is_made: false, binding: Mutex::default() };

    let symbols = callbacks.map(|callback| CString::new(callback?.symbol).ok());
    let mut data = callbacks.map(|callback| callback.map_or(0, |callback| callback.data));
    for (side, data) in data.iter_mut().enumerate() {
        if let (Some(callback), Some(symbol)) = (callbacks[side], &symbols[side]) {
            plan.link(&callback.code, symbol, callback_kind(problem.dtypes[side], side), data)?;
        }
    }

    let mut lengths: Vec<_> = problem.axes.iter().map(|axis| axis.length).collect();
    let (batch, mut work_bytes) = (problem.batch.first().map_or(1, |batch| batch.length), 0);
    // Without embeddings cuFFT takes the data as plain, and has more kernels to choose from.
    let plain = input.plain && output.plain;
    let [within_input, within_output] =
        [&mut input, &mut output].map(|side| if plain { null_mut() } else { side.lengths.as_mut_ptr() });
    // SAFETY: the context is current, the plan is new, and each array has as many elements as there are axes.
    unsafe {
        cufft!(plan, cufftSetAutoAllocation(0))?;
        cufft!(
            plan,
            cufftMakePlanMany64(
                lengths.len() as i32,
                lengths.as_mut_ptr(),
                within_input,
                input.stride,
                input.distance,
                within_output,
                output.stride,
                output.distance,
                kind as u32,
                batch,
                &mut work_bytes
            )
        )
        .map_err(|error| error.within(format_args!("planning {batch} transforms of {lengths:?}")))?;
    }
    // Planning returns while the plan's tables are still on their way through the default stream, which ours do not
    // wait for. A transform that overtook them would fault.
    // SAFETY: the context is current, and has that stream.
    unsafe { cu!(context, cuStreamSynchronize(DEFAULT_STREAM))? };
    plan.is_made = true;
    Ok(PlannedCall { call: Arc::new(plan), work_bytes: work_bytes as u64 })
}

/// cuFFT always plans through the default stream, which spoils a capture of any blocking stream. For a convolution it
/// also waits for the whole context, which spoils any capture at all.
fn exclude_captures<'a>(context: &'a Context, problem: &FftProblem) -> Result<Option<RwLockReadGuard<'a, ()>>> {
    const ADVICE: &str = "plan it first, by running it once or with spry_fft_plan_create";
    if pending::is_captured(context, DEFAULT_STREAM) {
        bail!(
            Unsupported,
            "the application is capturing a blocking stream, which planning a transform would spoil; {ADVICE}"
        );
    }
    let Some(Dimension { length, .. }) = problem.axes.iter().find(|axis| axis.needs_convolution()) else {
        return Ok(None);
    };
    if pending::any_is_captured(context) {
        bail!(
            Unsupported,
            "the application is capturing a stream, which planning the length {length} would spoil; {ADVICE}"
        );
    }
    Ok(Some(context.capture_lock.read()))
}

/// A `cufftXtCallbackType`.
fn callback_kind(dtype: Dtype, side: usize) -> u32 {
    let of_load = match dtype {
        Dtype::Complex64 => 0,
        Dtype::Complex128 => 1,
        Dtype::Float32 => 2,
        _ => 3,
    };
    of_load + 4 * side as u32
}

impl Plan {
    /// The arguments must last until the plan is made.
    fn link(&self, code: &[u8], symbol: &CString, kind: u32, data: &mut u64) -> Result<()> {
        let library = self.library;
        let set = if version()? < NAMED_CALLBACKS {
            library.__cufftXtSetJITCallback_12_7
        } else {
            library.cufftXtSetJITCallback
        };
        let Some(set) = set else {
            bail!(Unsupported, "this cuFFT has no link-time callbacks; they came with CUDA 12.6 update 2");
        };
        // SAFETY: the plan is not made yet, and the pointers are to data that outlasts its making.
        let status = unsafe { set(self.handle, symbol.as_ptr(), code.as_ptr(), code.len(), kind, data) };
        check(self.context, status, "cufftXtSetJITCallback")
    }
}

impl LibraryCall for Plan {
    unsafe fn run(&self, queue: &dyn Queue, addresses: &[u64]) -> Result<()> {
        let &[input, output, work_area] = addresses else { bail!(Internal, "a transform takes three addresses") };
        let _postponed = exit::postpone()?;
        let (stream, captured) = (queue.native(), queue.is_captured());
        let mut binding = self.binding.lock();
        binding.captured_by_host |= captured;
        // SAFETY: the queue has entered the context, the lock makes the plan ours, and the caller promises the rest.
        unsafe {
            if binding.stream != stream {
                cufft!(self, cufftSetStream(stream))?;
                binding.stream = stream;
            }
            if binding.work_area != work_area && work_area != 0 {
                cufft!(self, cufftSetWorkArea(work_area))?;
                binding.work_area = work_area;
            }
            match self.kind {
                cufftType::CUFFT_C2C => cufft!(self, cufftExecC2C(input, output, self.direction)),
                cufftType::CUFFT_Z2Z => cufft!(self, cufftExecZ2Z(input, output, self.direction)),
                cufftType::CUFFT_R2C => cufft!(self, cufftExecR2C(input, output)),
                cufftType::CUFFT_D2Z => cufft!(self, cufftExecD2Z(input, output)),
                cufftType::CUFFT_C2R => cufft!(self, cufftExecC2R(input, output)),
                cufftType::CUFFT_Z2D => cufft!(self, cufftExecZ2D(input, output)),
            }
        }
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        let (library, handle) = (self.library, self.handle);
        if !self.is_made {
            // SAFETY: the plan never ran, and `plan`, which drops it, has entered the context.
            unsafe { (library.cufftDestroy)(handle) };
        } else if !self.binding.get_mut().captured_by_host {
            destroyer::defer(self.context, DuringCapture::Destroy, move || {
                // SAFETY: nothing else holds the plan, and its queued work has ended by now.
                unsafe { (library.cufftDestroy)(handle) };
            });
        }
    }
}

#[inline]
fn check(context: &'static Context, status: i32, call: &str) -> Result<()> {
    if status == 0 { Ok(()) } else { failure(context, status, call) }
}

#[cold]
fn failure(context: &'static Context, status: i32, call: &str) -> Result<()> {
    let name = STATUS_NAMES.get(status as usize).unwrap_or(&"UNKNOWN");
    let (code, advice) = match *name {
        "ALLOC_FAILED" => (Code::OutOfMemory, ""),
        "INVALID_SIZE" | "NOT_IMPLEMENTED" | "NOT_SUPPORTED" => (Code::Unsupported, ""),
        "MISSING_DEPENDENCY" => (Code::Unavailable, ": it needs NVRTC and nvJitLink (see LD_LIBRARY_PATH)"),
        _ => (Code::Device, ""),
    };
    Err(library_failure(context, code, format_args!("{call} failed with CUFFT_{name} ({status}){advice}")))
}
