//! NVIDIA GPUs, through the driver API and NVRTC, both loaded at run time.

#[macro_use]
mod library;

mod captured;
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
mod includes;
mod nvrtc;
mod pending;
mod pointer;
mod queue;
mod replay;
mod toolkit;

pub use destroyer::finish as finish_destroying;
pub use device::{count, open};
pub use nvrtc::{compiler, is_target};

use crate::base::Result;

pub const DLPACK_KIND: i32 = 2;
pub const DLPACK_PAGE_LOCKED_KIND: i32 = 3;
pub const DLPACK_MANAGED_KIND: i32 = 13;

pub fn dependencies() -> Vec<(&'static str, Result<String>)> {
    let mut all = vec![
        ("CUDA driver", driver::version().map(driver::version_text)),
        ("NVRTC", nvrtc::version().map(|(major, minor)| format!("{major}.{minor}"))),
        ("cuFFT", fft::version().map(|version| format!("{}.{}", version / 1000, version % 1000 / 100))),
    ];
    all.extend((0..count()).filter_map(|ordinal| open(ordinal).err()).map(|error| ("GPU", Err(error))));
    all
}
