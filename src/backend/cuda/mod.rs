//! NVIDIA GPUs, through the driver API and NVRTC, both loaded at run time.

#[macro_use]
mod library;

mod conditional;
mod context;
mod cublas;
mod cusolver;
mod destroyer;
mod device;
mod driver;
mod event;
mod exit;
mod fft;
mod function;
mod graph;
mod nvrtc;
mod pending;
mod pointer;
mod queue;
mod replay;

pub use destroyer::finish as finish_destroying;
pub use device::open;
pub use nvrtc::{compiler, is_target};

use crate::base::Result;

pub const DLPACK_KIND: i32 = 2;
pub const DLPACK_PAGE_LOCKED_KIND: i32 = 3;
pub const DLPACK_MANAGED_KIND: i32 = 13;

pub fn dependencies() -> Vec<(&'static str, Result<String>)> {
    vec![
        ("CUDA driver", driver::version().map(|version| format!("{}.{}", version / 1000, version % 1000 / 10))),
        ("NVRTC", nvrtc::version().map(|(major, minor)| format!("{major}.{minor}"))),
        ("cuFFT", fft::version().map(|version| format!("{}.{}", version / 1000, version % 1000 / 100))),
    ]
}
