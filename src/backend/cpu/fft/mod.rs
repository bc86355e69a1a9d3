//! Transforms along one axis of any layout, on rustfft. Strided lines go through a buffer, a cache-sized tile at a time.

mod line;
mod scratch;
mod tile;

use super::Cpu;
use crate::backend::{Device, Dimension, FftProblem, PlannedFft, Queue, Transform};
use crate::base::{Result, parallel};
use line::{Line, Real};
use rustfft::num_complex::Complex;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Lines in a tile: enough that both cache lines of an adjacent pair are used up.
const TILE_LINES: usize = 16;
/// Short lines share a piece of work up to this size, which stays in the first-level cache.
const PIECE_BYTES: usize = 16 << 10;
const MOST_TILE_BYTES: usize = 16 << 20;
/// Less than this is done sooner than a thread wakes.
const POINTS_PER_THREAD: usize = 32 << 10;
const CACHE_LINE: usize = 64;

pub fn fits(problem: &FftProblem) -> bool {
    problem.axes.len() == 1
}

pub fn plan(problem: &FftProblem) -> Result<PlannedFft> {
    // A failed allocation inside rustfft would abort the host.
    let (tables, length) = (problem.estimated_plan_bytes(), problem.points());
    if tables > Cpu.memory_bytes() / 2 || Vec::<u8>::new().try_reserve_exact(tables as usize).is_err() {
        bail!(OutOfMemory, "out of memory on cpu: a transform of length {length} needs {tables} bytes of tables");
    }
    Ok(if problem.complex_bytes() == 8 { Pass::<f32>::plan(problem) } else { Pass::<f64>::plan(problem) })
}

/// How the input's or the output's lines lie.
#[derive(Clone, Copy)]
struct Side {
    real: bool,
    length: usize,
    /// Along a line, and from one line of a piece to the next, in elements.
    stride: isize,
    distance: isize,
    /// Whether its lines are transformed in the tile, rather than where they are.
    tiled: bool,
}

struct Pass<T> {
    line: Line<T>,
    sides: [Side; 2],
    /// Innermost first, and never empty. A piece is up to `width` neighbours along the first.
    batch: SmallVec<[Dimension; 3]>,
    width: usize,
    pieces: usize,
    most_threads: usize,
    /// From one line of the tile to the next, in complex elements, as the next two are.
    pitch: usize,
    tile_length: usize,
    scratch_length: usize,
    /// Whether scratch is too large for each thread to keep, so that each has its share of the work area.
    uses_work_area: bool,
}

impl<T: Real> Pass<T> {
    fn plan(problem: &FftProblem) -> PlannedFft {
        let (line, element) = (Line::<T>::new(problem), size_of::<Complex<T>>());
        let mut batch = problem.batch.clone();
        if batch.is_empty() {
            batch.push(Dimension { length: 1, strides: [0, 0] });
        }
        let along = problem.axes[0];
        // A tile pays when its lines are neighbours on the side where they are strided.
        if along.strides[0] != 1 && along.strides[1] == 1 {
            batch.sort_by_key(|dimension| dimension.strides[0].abs());
        }
        let mut sides = [0, 1].map(|side| Side {
            real: problem.real_side() == Some(side),
            length: problem.stored_length(0, side) as usize,
            stride: along.strides[side] as isize,
            distance: batch[0].strides[side] as isize,
            tiled: along.strides[side] != 1,
        });
        sides[0].tiled |= problem.in_place && problem.real_side().is_some();

        let stored = sides.iter().filter(|side| !side.real).map(|side| side.length).max().unwrap_or(1);
        let is_across = |side: &Side| side.distance.abs() < side.stride.abs();
        let fewest = if sides.iter().any(is_across) { TILE_LINES.min(MOST_TILE_BYTES / (stored * element)) } else { 1 };
        let width = (PIECE_BYTES / (stored * element)).max(fewest).clamp(1, batch[0].length as usize);
        // An odd number of cache lines keeps the lines of a tile out of each other's cache sets.
        let padded = ((stored * element).div_ceil(CACHE_LINE) | 1) * CACHE_LINE / element;
        let pitch = if stored * element < 8 * CACHE_LINE { stored } else { padded };
        let tile_length = (width * pitch).next_multiple_of(CACHE_LINE / element);
        let tiles = sides.iter().filter(|side| side.tiled).count();
        let scratch_length = (tiles * tile_length + line.scratch_length()).next_multiple_of(CACHE_LINE / element);

        let outer = batch[1..].iter().map(|dimension| dimension.length as usize).product::<usize>();
        let (lines, pieces) = (batch[0].length as usize * outer, (batch[0].length as usize).div_ceil(width) * outer);
        let mut most_threads = (lines * along.length as usize / POINTS_PER_THREAD).clamp(1, pieces);
        let uses_work_area = scratch_length * element > scratch::MOST_KEPT_BYTES;
        if uses_work_area {
            most_threads = most_threads.min(parallel::threads());
        }
        let work_bytes = if uses_work_area { most_threads * scratch_length * element } else { 0 };
        let pass = Self {
            line,
            sides,
            batch,
            width,
            pieces,
            most_threads,
            pitch,
            tile_length,
            scratch_length,
            uses_work_area,
        };
        PlannedFft { transform: Arc::new(pass), work_bytes: work_bytes as u64 }
    }

    /// # Safety
    /// The addresses fit what was planned, no other thread has these pieces, and `scratch` has `scratch_length`.
    unsafe fn run_pieces(&self, pieces: Range<usize>, addresses: [u64; 2], scratch: *mut Complex<T>) {
        let (lines, [input, output]) = (self.batch[0].length as usize, &self.sides);
        for piece in pieces {
            let (offsets, first) = self.locate(piece);
            let count = self.width.min(lines - first);
            // SAFETY: each pointer stays within this piece's lines or within the scratch.
            unsafe {
                let [from, to] = [0, 1].map(|k| (addresses[k] as *mut T).offset(offsets[k] * self.sides[k].scalars()));
                let second_tile = scratch.add(usize::from(input.tiled) * self.tile_length);
                let rest = second_tile.add(usize::from(output.tiled) * self.tile_length);
                let (tile_in, tile_out, pitch) =
                    (scratch.cast::<T>(), second_tile.cast::<T>(), 2 * self.pitch as isize);
                let source = if input.tiled { (tile_in, pitch) } else { (from, input.distance * input.scalars()) };
                let target = if output.tiled { (tile_out, pitch) } else { (to, output.distance * output.scalars()) };
                if input.tiled {
                    input.gather(from, tile_in, pitch, count);
                }
                self.line.run(source, target, count, rest, input.tiled);
                if output.tiled {
                    output.scatter(tile_out, pitch, to, count);
                }
            }
        }
    }

    /// The offset of a piece on each side, and the index of its first line.
    #[inline]
    fn locate(&self, piece: usize) -> ([isize; 2], usize) {
        if piece == 0 {
            return ([0, 0], 0);
        }
        let per_row = (self.batch[0].length as usize).div_ceil(self.width);
        let (first, mut rest) = (piece % per_row * self.width, (piece / per_row) as i64);
        let mut offsets = self.batch[0].strides.map(|stride| stride * first as i64);
        for dimension in &self.batch[1..] {
            offsets = [0, 1].map(|side| offsets[side] + rest % dimension.length * dimension.strides[side]);
            rest /= dimension.length;
        }
        (offsets.map(|offset| offset as isize), first)
    }
}

impl Side {
    /// Real numbers in an element.
    #[inline]
    fn scalars(&self) -> isize {
        if self.real { 1 } else { 2 }
    }

    /// # Safety
    /// `count` lines of this side start at `lines`, and as many, `pitch` real numbers apart, fit at `tile`.
    #[inline]
    unsafe fn gather<T: Real>(&self, lines: *const T, tile: *mut T, pitch: isize, count: usize) {
        let (ours, tiles) = ([self.stride, self.distance], [1, pitch / self.scalars()]);
        // SAFETY: the caller's promise.
        unsafe { tile::copy(lines, ours, tile, tiles, [self.length, count], self.real) }
    }

    /// # Safety
    /// As for `gather`.
    #[inline]
    unsafe fn scatter<T: Real>(&self, tile: *const T, pitch: isize, lines: *mut T, count: usize) {
        let (ours, tiles) = ([self.stride, self.distance], [1, pitch / self.scalars()]);
        // SAFETY: the caller's promise.
        unsafe { tile::copy(tile, tiles, lines, ours, [self.length, count], self.real) }
    }
}

impl<T: Real> Transform for Pass<T> {
    unsafe fn run(&self, _: &dyn Queue, input: u64, output: u64, work_area: u64) -> Result<()> {
        let bytes = self.scratch_length * size_of::<Complex<T>>();
        // SAFETY: the caller promises the addresses, pieces go to one thread each, and so does each scratch.
        let run = |pieces, scratch: u64| unsafe { self.run_pieces(pieces, [input, output], scratch as *mut _) };
        if self.uses_work_area {
            let next = AtomicUsize::new(0);
            parallel::for_each(self.most_threads, self.most_threads, |shares| {
                while let piece = next.fetch_add(1, Relaxed)
                    && piece < self.pieces
                {
                    run(piece..piece + 1, work_area + (shares.start * bytes) as u64);
                }
            });
        } else if self.most_threads == 1 {
            scratch::with(bytes, |scratch| run(0..self.pieces, scratch));
        } else {
            parallel::for_each(self.pieces, self.most_threads, |pieces| scratch::with(bytes, |at| run(pieces, at)));
        }
        Ok(())
    }
}
