//! Transforms along one axis of any layout. The batch is cut into pieces of neighbouring lines, which threads share.

mod headroom;
mod lanes;
mod line;
mod method;
mod scratch;
mod tile;
mod tiled;
mod vector;

pub use scratch::release as release_scratch;

use crate::backend::{Callback, Dimension, FftFacts, FftLibrary, FftProblem, LibraryCall, PlannedCall, Queue};
use crate::base::{Result, parallel};
use method::{CACHE_LINE, Method, Real, Side};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Less than this is done sooner than a thread wakes.
const POINTS_PER_THREAD: usize = 32 << 10;

pub struct Library;

impl FftLibrary for Library {
    fn facts(&self) -> &'static FftFacts {
        &FftFacts {
            takes_factor: true,
            keeps_input: true,
            needs_hermitian_input: false,
            needs_complex_alignment: false,
            mixes_odd_real_rows: false,
            max_points_per_call: i64::MAX,
        }
    }

    fn fits(&self, problem: &FftProblem) -> bool {
        problem.axes.len() == 1
    }

    fn plan(&'static self, problem: &FftProblem, callbacks: [Option<&Callback>; 2]) -> Result<PlannedCall> {
        if callbacks.iter().any(Option::is_some) {
            bail!(Unsupported, "transforms on device \"cpu\" take no callbacks");
        }
        let _claim = headroom::claim(problem)?;
        Ok(if problem.complex_bytes() == 8 { Pass::<f32>::plan(problem) } else { Pass::<f64>::plan(problem) })
    }
}

struct Pass<T> {
    method: Box<dyn Method<T>>,
    /// Innermost first, and never empty; strides count real numbers. A piece is up to `width` lines along the first.
    batch: SmallVec<[Dimension; 3]>,
    width: usize,
    pieces: usize,
    max_threads: usize,
    /// For each thread. If that is too much for a thread to keep, it has a share of the work area.
    scratch_bytes: usize,
}

impl<T: Real> Pass<T> {
    fn plan(problem: &FftProblem) -> PlannedCall {
        let (along, mut batch) = (problem.axes[0], problem.batch.clone());
        if batch.is_empty() {
            batch.push(Dimension { length: 1, strides: [0, 0] });
        }
        // The lines of a piece should be neighbours on the side where they are strided.
        if along.strides[0] != 1 && along.strides[1] == 1 {
            batch.sort_by_key(|dimension| dimension.strides[0].abs());
        }
        let sides = [0, 1].map(|side| Side {
            real: problem.real_side() == Some(side),
            length: problem.stored_length(0, side) as usize,
            stride: along.strides[side] as isize,
            distance: batch[0].strides[side] as isize,
        });
        for dimension in &mut batch {
            dimension.strides = [0, 1].map(|side| dimension.strides[side] * sides[side].scalars() as i64);
        }
        let row = batch[0].length as usize;
        let method: Box<dyn Method<T>> = match lanes::Lanes::<T>::new(problem, sides, row) {
            Some(lanes) => Box::new(lanes),
            None => Box::new(tiled::Tiled::new(problem, sides, row)),
        };

        let (width, scratch_bytes) = (method.width(), method.scratch_bytes().next_multiple_of(CACHE_LINE));
        let rows = batch[1..].iter().map(|dimension| dimension.length as usize).product::<usize>();
        let pieces = row.div_ceil(width) * rows;
        let mut max_threads = (row * rows * along.length as usize / POINTS_PER_THREAD).clamp(1, pieces);
        let mut work_bytes = 0;
        if scratch_bytes > scratch::MAX_KEPT_BYTES {
            // The plan outlives a change of `cpu.threads`, and a share that no thread takes is never touched.
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            max_threads = max_threads.min(cores.max(parallel::threads()));
            work_bytes = (max_threads * scratch_bytes) as u64;
        }
        PlannedCall { call: Arc::new(Self { method, batch, width, pieces, max_threads, scratch_bytes }), work_bytes }
    }

    /// The offset of a piece on each side, and how many lines it has.
    #[inline]
    fn locate(&self, piece: usize) -> ([i64; 2], usize) {
        let row = self.batch[0].length as usize;
        let (column, mut rest) = match self.batch.len() {
            1 => (piece, 0),
            _ => (piece % row.div_ceil(self.width), (piece / row.div_ceil(self.width)) as i64),
        };
        let mut offsets = self.batch[0].strides.map(|stride| stride * (column * self.width) as i64);
        for dimension in &self.batch[1..] {
            offsets = [0, 1].map(|side| offsets[side] + rest % dimension.length * dimension.strides[side]);
            rest /= dimension.length;
        }
        (offsets, self.width.min(row - column * self.width))
    }
}

impl<T: Real> LibraryCall for Pass<T> {
    unsafe fn run(&self, _: &dyn Queue, addresses: &[u64]) -> Result<()> {
        let &[input, output, work_area] = addresses else { bail!(Internal, "a transform takes three addresses") };
        let bytes = self.scratch_bytes;
        let run = |pieces: Range<usize>, scratch: u64| {
            for ([from, to], count) in pieces.map(|piece| self.locate(piece)) {
                // SAFETY: the caller promises the addresses, and each piece and each scratch goes to one thread.
                unsafe {
                    let (from, to) =
                        ((input as *const T).offset(from as isize), (output as *mut T).offset(to as isize));
                    self.method.run(from, to, count, scratch);
                }
            }
        };
        if bytes > scratch::MAX_KEPT_BYTES {
            let next = AtomicUsize::new(0);
            parallel::for_each(self.max_threads, self.max_threads, |shares| {
                while let piece = next.fetch_add(1, Relaxed)
                    && piece < self.pieces
                {
                    run(piece..piece + 1, work_area + (shares.start * bytes) as u64);
                }
            });
        } else if self.max_threads == 1 {
            scratch::with(bytes, |scratch| run(0..self.pieces, scratch));
        } else {
            parallel::for_each(self.pieces, self.max_threads, |pieces| {
                scratch::with(bytes, |at| run(pieces.clone(), at))
            });
        }
        Ok(())
    }
}
