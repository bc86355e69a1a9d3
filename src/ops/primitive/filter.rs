//! Sliding sums of taps times elements, in one or two dimensions, with resampling along the last.

use super::schedule::{Given, Job, Pass, Primitive, Schedule, Size, THREADS, given, odd_below, parts, power_above};
use crate::base::Result;
use crate::codegen::{Template, value_type};
use crate::layout::Dtype;
use crate::ops::operation::{End, Key};
use smallvec::{SmallVec, smallvec};

static GPU: Template = Template { parts: &[part!("filter_edges"), part!("filter_gpu")], needs: &[] };
static CPU: Template = Template { parts: &[part!("filter_edges"), part!("filter_cpu")], needs: &[] };

/// The warps of `filter::along`, each of which may have this much shared memory.
const WARPS: i64 = 4;
const MAX_WARP_BYTES: i64 = 10 << 10;
const MAX_RUN: i64 = 15;
/// A GPU runs this many warps at once, so until then a thread is quickest with one output.
const MAX_WARPS_AT_ONCE: i64 = 1024;
/// These are as in `filter_cpu.hpp`.
const CPU_TILE_BYTES: i64 = 8192;
const MAX_CPU_DOWN: i64 = 16;

/// What lies beyond an array's edges, by the names of `scipy.ndimage` and in the order of `filter_edges.hpp`.
#[derive(Clone, Copy, PartialEq)]
pub enum Boundary {
    Constant,
    Nearest,
    Mirror,
    Reflect,
    Wrap,
}

/// `out[b, i, j]` is the sum of `taps[b, p, q] * x[b, i + p - top, (j * down + q - left) / up]`, over the terms in
/// which that division is exact. Its operands are `x`, `out`, and the taps, whose first axis may have length 1 or
/// stride 0.
#[derive(Clone, Copy)]
pub struct Filter {
    /// The rows and columns of `x` and of `out`. Their operands may have any shape with the same elements in C order.
    pub input: [i64; 2],
    pub output: [i64; 2],
    /// `top` and `left`.
    pub origin: [i64; 2],
    pub up: i64,
    pub down: i64,
    pub boundary: Boundary,
    pub constant: f64,
    /// The dtype that is summed in. The taps have it too, or else its real part.
    pub sum: Dtype,
}

impl Primitive for Filter {
    fn key(&self) -> Key {
        let Self { input, output, origin, up, down, boundary, constant, sum } = *self;
        let digest =
            crate::runtime::sealed::digest(&(input, output, origin, up, down, boundary as u8, constant, sum as u32));
        Key::new("filter", std::array::from_fn(|word| u64::from_le_bytes(digest.as_chunks().0[word])))
    }

    fn describe(&self) -> String {
        "filter".to_owned()
    }

    fn ends(&self) -> SmallVec<[End; 3]> {
        smallvec![End::RELOAD, End::STORE]
    }

    fn schedule(&self, job: &Job) -> Result<Schedule> {
        let (Self { input, output: [rows, columns], origin, up, down, .. }, taps) = (*self, job.arrays[2]);
        let &[_, tap_rows, tap_columns] = taps.layout.shape() else {
            bail!(Internal, "a filter's taps have not 3 axes")
        };
        let [batch_step, row_step, column_step] = [0, 1, 2].map(|axis| taps.layout.broadcast_stride(axis, 3));
        let (batch, bytes) = (job.arrays[1].layout.count() / (rows * columns), self.sum.bytes() as i64);
        let types = format!("{}, {}", value_type(self.sum), value_type(taps.dtype));
        let is_vertical = (tap_columns, batch_step, up, down, origin[1], input[1]) == (1, 0, 1, 1, 0, columns)
            && columns > 1
            && job.is_tuned();
        let terms = tap_rows * parts(tap_columns, up);
        let on_cpu =
            |items: i64| Size::Items { items, cost: (batch * rows * columns).saturating_mul(down.min(64) + terms / 8) };

        // The last numbers are the outputs in a tile, as the function counts them, and the tiles that they make.
        let (function, size, tile, tiles) = match job.has_threads {
            true if is_vertical => {
                let run = (64 / bytes).min(power_above(parts(rows, THREADS / 32)));
                let tiles = parts(rows, run * THREADS / 32);
                (
                    format!("across<{types}, {run}>"),
                    Size::blocks(parts(batch * columns, 32) * tiles),
                    batch * columns,
                    tiles,
                )
            }
            true if job.is_tuned() && up == 1 && down * 100 * bytes <= MAX_WARP_BYTES => {
                let fitting = odd_below((MAX_WARP_BYTES / (32 * bytes * down) - 3).min(MAX_RUN * 4 / bytes));
                let run = fitting.min(2 * power_above(parts(columns, 32)) - 1);
                let run = if batch * rows * parts(columns, 32) <= MAX_WARPS_AT_ONCE { 1 } else { run };
                let tiles = parts(columns, 32 * run);
                let size = Size::Blocks { blocks: parts(batch * rows * tiles, WARPS), threads: 32 * WARPS };
                (format!("along<{types}, {run}, {down}>"), size, batch * rows, tiles)
            }
            true => {
                let tiles = parts(columns, THREADS);
                (format!("resample<{types}>"), Size::blocks(batch * rows * tiles), THREADS, tiles)
            }
            false if is_vertical => {
                let width = columns.min(CPU_TILE_BYTES / 16 / bytes);
                let tiles = parts(rows, 2 * CPU_TILE_BYTES / bytes / width);
                (format!("across<{types}>"), on_cpu(batch * tiles * parts(columns, width)), width, tiles)
            }
            false => {
                let is_plain = job.is_tuned() && up == 1 && down <= MAX_CPU_DOWN;
                let tile = CPU_TILE_BYTES / bytes / if is_plain { power_above(down) } else { 1 };
                let function = if is_plain { format!("along<{types}, {down}>") } else { format!("resample<{types}>") };
                (function, on_cpu(batch * rows * parts(columns, tile)), tile, parts(columns, tile))
            }
        };
        let constant = self.constant.to_bits() as i64;
        let arguments = [
            given![input[0], input[1], rows, columns, tap_rows, tap_columns, origin[0], origin[1], up, down],
            given![self.boundary as i64, constant, batch_step, row_step, column_step, tile, tiles, Given::Direct(0, 0)],
        ];
        let (template, function) = (if job.has_threads { &GPU } else { &CPU }, format!("filter::{function}"));
        Ok(Schedule::of(Pass { template, function, ends: &[0, 1], size, arguments: arguments.concat() }))
    }
}
