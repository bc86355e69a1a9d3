//! A long convolution as transforms of overlapping blocks. A block stays on the chip, or in the cache, from its load to
//! its result, so memory is read and written about once.

use crate::array::assignment::{assign, astype};
use crate::array::context::{Context, Value};
use crate::array::creation::arange;
use crate::array::fft::{fft, ifft, irfft, rfft};
use crate::array::promotion::{fractional, working};
use crate::array::views::{expand_dims, reshape, span, with_length};
use crate::base::Result;
use crate::kernel::{Builtin, parts};
use crate::layout::{Axes, Class, Dtype};
use crate::runtime::Buffer;

/// These are the powers of two that a GPU transforms on the chip.
const MIN_POINTS: i64 = 1024;
const MAX_BLOCK_BYTES: i64 = 64 << 10;

/// Zeros lie beyond a line's ends. The kernel never names `whole`, which tells a program what it reads.
static BLOCKS: Builtin = Builtin::new(
    "blocks",
    "raw S whole, S first, int64 start, int64 mask, int64 length, int64 step",
    "T y",
    &["const long long at = start + (i & mask); y = at >= 0 && at < length ? T((&first)[at * step]) : T(0)"],
);

/// The outputs of a full convolution along the last axis from `start` on, in blocks of `points`.
#[derive(Clone, Copy)]
pub struct OverlapSave {
    pub points: i64,
    start: i64,
    /// The outputs of each block.
    hop: i64,
}

impl OverlapSave {
    /// `None` unless blocks are better than one transform of `whole_points`.
    pub fn new(dtype: Dtype, taps: i64, [start, size]: [i64; 2], whole_points: i64) -> Option<Self> {
        let most = MAX_BLOCK_BYTES / working(fractional(dtype)).bytes().max(8) as i64;
        let lengths = (MIN_POINTS.ilog2()..=most.ilog2()).map(|power| 1 << power).filter(|&points| points >= 2 * taps);
        let blocks = |points: i64| parts(size, points - taps + 1);
        // A longer block also has fewer others beside it on a multiprocessor.
        let points =
            lengths.min_by_key(|&points| blocks(points).saturating_mul(points * i64::from(points.ilog2().pow(2))))?;
        (whole_points > most).then(|| Self { points, start, hop: parts(size, blocks(points)) })
    }

    /// Fills `result`, to whose batch those of `x` and `taps` broadcast.
    pub fn run(self, cx: Context, x: &Buffer, taps: &Buffer, result: &Buffer) -> Result<()> {
        let Self { points, start, hop } = self;
        let steps =
            |cx: Context, arrays: &[Buffer]| self.steps(cx, &arrays[0], &arrays[1], &arrays[2]).map(|()| vec![]);
        cx.fused(("overlap_save", &[points, start, hop]), &[x, taps, result].map(Value::Array), steps).map(drop)
    }

    fn steps(self, cx: Context, x: &Buffer, taps: &Buffer, result: &Buffer) -> Result<()> {
        let (dtype, last) = (working(fractional(result.dtype)), result.layout.rank() - 1);
        let (forward, inverse): (fn(_, &_, _, _, &_) -> _, fn(_, &_, _, _, &_) -> _) =
            if dtype.class() == Class::Complex { (fft, ifft) } else { (rfft, irfft) };
        let as_blocks = |x: &Buffer| expand_dims(cx, x, Axes::Listed(&[-2]));
        let response = forward(cx, &as_blocks(&astype(cx, taps, dtype, false)?)?, Some(self.points), -1, "backward")?;
        let (axis, batch) = (x.layout.rank() - 1, &result.layout.shape()[..last]);
        let (length, step, first) =
            (x.layout.shape()[axis], x.layout.strides()[axis], as_blocks(&span(x, axis, 0, 1)?)?);
        let (size, spoilt) = (result.layout.shape()[last], taps.layout.shape()[taps.layout.rank() - 1] - 1);

        // The whole blocks, and then the one that the end cuts short.
        let whole = size / self.hop * self.hop;
        for (from, to, hop) in [(0, whole, self.hop), (whole, size, size - whole)].into_iter().filter(|run| run.2 > 0) {
            let [lowest, end] = [from, to].map(|output| Value::from(self.start + output - spoilt));
            let starts = reshape(cx, &arange(cx, lowest, Some(end), Some(hop.into()), None)?, &[-1, 1], None)?;
            let shape = [batch, &[(to - from) / hop, self.points]].concat();
            let blocks = map!(cx, BLOCKS(x, &first, &starts, self.points - 1, length, step), dtype, &shape)?;
            let product = call!(cx, multiply(&forward(cx, &blocks, None, -1, "backward")?, &response))?;
            let filtered = inverse(cx, &product, Some(self.points), -1, "backward")?;
            let outputs = reshape(cx, &span(result, last, from, to)?, &with_length(&shape, last + 1, hop), Some(0))?;
            assign(cx, &outputs, Value::Array(&span(&filtered, last + 1, spoilt, spoilt + hop)?))?;
        }
        Ok(())
    }
}
