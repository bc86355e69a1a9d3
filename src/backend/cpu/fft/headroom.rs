//! A failed allocation inside rustfft would abort the application, so planning first checks that its peak would fit.

use super::vector::has_vectors;
use crate::backend::FftProblem;
use crate::base::{Result, headroom};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The peaks of the plans that are being made, which must all fit together.
static CLAIMED_BYTES: AtomicU64 = AtomicU64::new(0);

/// Counts a plan's peak while the plan is being made.
pub struct Claim(u64);

pub fn claim(problem: &FftProblem) -> Result<Claim> {
    let (peak, length, machine_bytes) = (peak_bytes(problem), problem.points(), headroom::machine_bytes());
    if peak <= machine_bytes && problem.estimated_plan_bytes() <= machine_bytes / 2 {
        let claim = Claim(peak);
        let total = CLAIMED_BYTES.fetch_add(peak, Relaxed) + peak;
        let mut probe = Vec::<u8>::new();
        if probe.try_reserve_exact(total as usize).is_ok() {
            // The compiler would drop an allocation that nothing looks at.
            std::hint::black_box(&mut probe);
            return Ok(claim);
        }
    }
    bail!(OutOfMemory, "out of memory on cpu: planning a transform of length {length} needs {peak} bytes of tables")
}

impl Drop for Claim {
    fn drop(&mut self) {
        CLAIMED_BYTES.fetch_sub(self.0, Relaxed);
    }
}

/// rustfft makes twiddles for the factors up to 11. For what remains it sets up a convolution, which takes up to 11
/// times that length.
fn peak_bytes(problem: &FftProblem) -> u64 {
    const FIXED_BYTES: u64 = 64 << 10;
    let length = problem.points() as u64;
    let twiddles = if has_vectors() { length + length / 8 } else { 3 * length };
    let convolution = problem.axes[0].without_factors_up_to(11).saturating_mul(12);
    twiddles.saturating_add(convolution).saturating_mul(problem.complex_bytes()).saturating_add(FIXED_BYTES)
}
