//! What the layers above need from a kind of device. `cpu` and `cuda` implement it; nothing above names either.

mod cpu;
mod cuda;
mod fft;
mod interface;
mod limits;
mod matrices;
mod op;

pub use fft::{Callback, Dimension, FftFacts, FftLibrary, FftProblem};
pub use interface::*;
pub use limits::Limits;
pub use matrices::{Decomposition, Factorisation, MatrixLibrary, MatrixProduct};
pub use op::{Condition, Grid, Op};

use crate::base::Result;

/// Finds a device by a name that is trimmed and in lower case.
pub fn open(name: &str) -> Result<&'static dyn Device> {
    let ordinal = match name.split_once(':') {
        None if name == "cpu" => return Ok(cpu_device()),
        None if name == "cuda" => Some(0),
        Some((kind, ordinal)) if kind.trim() == "cuda" => ordinal.trim().parse().ok(),
        _ => None,
    };
    match ordinal {
        Some(ordinal) => cuda::open(ordinal),
        None => bail!(Argument, "device \"{name}\" is unknown; expected \"cpu\", \"cuda\" or \"cuda:N\""),
    }
}

pub fn cpu_device() -> &'static dyn Device {
    &cpu::Cpu
}

/// The GPUs that can be used, and last the CPU. Listing them starts none.
pub fn devices() -> impl Iterator<Item = &'static dyn Device> {
    (0..cuda::count()).filter_map(|ordinal| cuda::open(ordinal).ok()).chain([cpu_device()])
}

/// The device that DLPack's type and ordinal name, if its memory is one that spry can use. Managed memory always has
/// the ordinal 0 and serves every GPU, so it belongs to `user` if that is one.
pub fn from_dlpack([kind, ordinal]: [i32; 2], user: &'static dyn Device) -> Result<&'static dyn Device> {
    match kind {
        cpu::DLPACK_KIND | cuda::DLPACK_PAGE_LOCKED_KIND => Ok(cpu_device()),
        cuda::DLPACK_MANAGED_KIND if user.dlpack()[0] == cuda::DLPACK_KIND => Ok(user),
        cuda::DLPACK_KIND | cuda::DLPACK_MANAGED_KIND => cuda::open(ordinal as usize),
        _ => bail!(Unsupported, "the tensor is on DLPack device type {kind}; expected CPU or CUDA memory"),
    }
}

pub fn dialect_of(target: &str) -> Result<Dialect> {
    if cpu::is_target(target) {
        Ok(Dialect::Cpu)
    } else if cuda::is_target(target) {
        Ok(Dialect::Cuda)
    } else {
        bail!(
            Argument,
            "target \"{target}\" is unknown; expected x86-64, x86-64-v2, -v3 or -v4, aarch64, or one like sm_90"
        )
    }
}

/// A compiler needs no device, so code can be built for another machine.
pub fn compiler(target: &str) -> Result<Box<dyn Compiler>> {
    match dialect_of(target)? {
        Dialect::Cpu => cpu::compiler(target),
        Dialect::Cuda => cuda::compiler(target),
        Dialect::Hip => bail!(Unsupported, "spry has no compiler for the HIP target \"{target}\""),
    }
}

/// Waits until the code and the plans that have been dropped are destroyed, which is after the work queued before.
pub fn finish_destroying() {
    cuda::finish_destroying();
}

/// Each library or program that spry looks for, with its version or the reason that it is missing.
pub fn dependencies() -> Vec<(&'static str, Result<String>)> {
    let mut all = cuda::dependencies();
    all.push(("C++ compiler", cpu::compiler(cpu_device().target()).map(|compiler| compiler.identity())));
    all
}
