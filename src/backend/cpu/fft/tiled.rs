//! The method for any length: rustfft, one line at a time. Strided lines go through a cache-sized tile.

use super::line::Line;
use super::method::{CACHE_LINE, Method, Real, Side};
use super::tile;
use crate::backend::FftProblem;
use rustfft::num_complex::Complex;

/// Lines in a tile that lie across memory: enough to use up both cache lines of an adjacent pair.
const TILE_LINES: usize = 16;
/// Short lines share a piece up to this size, which stays in the first-level cache.
const PIECE_BYTES: usize = 16 << 10;
const MAX_TILE_BYTES: usize = 16 << 20;

pub struct Tiled<T> {
    line: Line<T>,
    sides: [Side; 2],
    width: usize,
    /// From one line of a tile to the next, in real numbers.
    pitch: isize,
    /// Of the input's and of the output's tile, in complex elements; 0 where the lines are used as they lie.
    tile_lengths: [usize; 2],
}

impl<T: Real> Tiled<T> {
    /// A row has this many `lines`.
    pub fn new(problem: &FftProblem, sides: [Side; 2], lines: usize) -> Self {
        let element = size_of::<Complex<T>>();
        let bytes = sides[usize::from(sides[0].real)].length * element;
        let fewest = if sides.iter().any(Side::is_across) { TILE_LINES.min(MAX_TILE_BYTES / bytes) } else { 1 };
        let width = (PIECE_BYTES / bytes).max(fewest).clamp(1, lines);
        // An odd number of cache lines keeps the lines of a tile out of each other's cache sets.
        let pitch = if bytes < 8 * CACHE_LINE { bytes } else { (bytes.div_ceil(CACHE_LINE) | 1) * CACHE_LINE };
        let tiled = [sides[0].stride != 1 || (problem.in_place && problem.real_side().is_some()), sides[1].stride != 1];
        let tile_lengths =
            tiled.map(|tiled| usize::from(tiled) * (width * pitch).next_multiple_of(CACHE_LINE) / element);
        Self { line: Line::new(problem), sides, width, pitch: (pitch / size_of::<T>()) as isize, tile_lengths }
    }
}

impl<T: Real> Method<T> for Tiled<T> {
    fn width(&self) -> usize {
        self.width
    }

    fn scratch_bytes(&self) -> usize {
        (self.tile_lengths[0] + self.tile_lengths[1] + self.line.scratch_length()) * size_of::<Complex<T>>()
    }

    unsafe fn run(&self, from: *const T, to: *mut T, count: usize, scratch: u64) {
        let ([input, output], [gathers, scatters]) = (&self.sides, self.tile_lengths.map(|length| length > 0));
        let (own, in_tile) =
            (|side: &Side| [side.stride, side.distance], |side: &Side| [1, self.pitch / side.scalars()]);
        // SAFETY: each pointer stays within the caller's lines or within the scratch.
        unsafe {
            let first_tile = scratch as *mut Complex<T>;
            let second_tile = first_tile.add(self.tile_lengths[0]);
            let mut source = (from.cast_mut(), input.distance * input.scalars());
            if gathers {
                source = (first_tile.cast(), self.pitch);
                tile::copy(from, own(input), source.0, in_tile(input), [input.length, count], input.real);
            }
            let target =
                if scatters { (second_tile.cast(), self.pitch) } else { (to, output.distance * output.scalars()) };
            self.line.run(source, target, count, second_tile.add(self.tile_lengths[1]), gathers);
            if scatters {
                tile::copy(target.0, in_tile(output), to, own(output), [output.length, count], output.real);
            }
        }
    }
}
