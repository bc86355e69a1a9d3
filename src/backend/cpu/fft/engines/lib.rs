//! rustfft for the two real types. Its code is generic, and half of spry's; in a crate of its own it is compiled once
//! and not at every change.

use rustfft::{Fft, FftDirection, FftPlanner};
use std::sync::Arc;

pub trait Engine: Sized {
    fn plan(length: usize, direction: FftDirection) -> Arc<dyn Fft<Self>>;
}

impl Engine for f32 {
    #[inline(never)]
    fn plan(length: usize, direction: FftDirection) -> Arc<dyn Fft<Self>> {
        FftPlanner::new().plan_fft(length, direction)
    }
}

impl Engine for f64 {
    #[inline(never)]
    fn plan(length: usize, direction: FftDirection) -> Arc<dyn Fft<Self>> {
        FftPlanner::new().plan_fft(length, direction)
    }
}
