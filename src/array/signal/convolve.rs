//! Convolution, directly or by transforms, and resampling.

use super::design;
use super::overlap_save::OverlapSave;
use crate::array::assignment::{astype, copy};
use crate::array::context::{Context, choose_word};
use crate::array::fft;
use crate::array::promotion::{fractional, is_inexact, promote, real_part, unpacked, working};
use crate::array::rehearsal::rehearse;
use crate::array::views::{axis_to_last, broadcast_to, flip, reshape, span, with_length};
use crate::base::Result;
use crate::layout::{Axes, Class, Dims, Dtype, broadcast_into, checked_count};
use crate::ops::primitive::{Boundary, Filter};
use crate::runtime::Buffer;

/// Three transforms of `n` points take as long as so many times `n * log2(n)` direct terms.
const TERMS_PER_BUTTERFLY: f64 = 40.0;
/// A GPU takes as long over fewer outputs as over this many.
const MIN_PARALLEL_OUTPUTS: f64 = 32_768.0;
const MAX_RATE: i64 = 1 << 20;

/// A filter along one axis, whose output `j` has its first tap on the input `(j * down - left) / up`.
pub struct Sliding {
    pub axis: usize,
    pub outputs: i64,
    pub left: i64,
    pub rates: [i64; 2],
    pub boundary: Boundary,
    pub constant: f64,
}

/// The dtype that a filter's result is summed in, and its taps as the primitive takes them.
fn summed(cx: Context, taps: &Buffer, dtype: Dtype) -> Result<(Dtype, Buffer)> {
    let sum = if !is_inexact(dtype) && dtype.bits() < 32 { Dtype::Int32 } else { working(dtype) };
    Ok((sum, astype(cx, taps, if taps.dtype.class() == Class::Complex { sum } else { real_part(sum) }, false)?))
}

impl Sliding {
    /// Zeros lie beyond the edges, and the rate stays.
    pub fn plain(axis: usize, outputs: i64, left: i64) -> Self {
        Self { axis, outputs, left, rates: [1, 1], boundary: Boundary::Constant, constant: 0.0 }
    }

    /// The taps are a vector, in the order of the inputs that they meet.
    pub fn run(&self, cx: Context, x: &Buffer, taps: &Buffer, dtype: Dtype) -> Result<Buffer> {
        let Self { axis, outputs, left, rates: [up, down], boundary, constant } = *self;
        let (shape, count) = (x.layout.shape(), taps.layout.count());
        let result = cx.empty(dtype, &with_length(shape, axis, outputs))?;
        if result.layout.count() == 0 {
            return Ok(result);
        }
        let ((sum, taps), inner) = (summed(cx, taps, dtype)?, shape[axis + 1..].iter().product::<i64>());
        let filter = Filter {
            input: [1, shape[axis]],
            output: [1, outputs],
            origin: [0, left],
            up,
            down,
            boundary,
            constant,
            sum,
        };
        if inner > 1 && (up, down) == (1, 1) {
            let vertical =
                Filter { input: [shape[axis], inner], output: [outputs, inner], origin: [left, 0], ..filter };
            cx.primitive(vertical, arguments![x, &result, &reshape(cx, &taps, &[1, count, 1], None)?])?;
        } else {
            cx.primitive(
                filter,
                arguments![
                    &axis_to_last(x, axis)?,
                    &axis_to_last(&result, axis)?,
                    &reshape(cx, &taps, &[1, 1, count], None)?
                ],
            )?;
        }
        Ok(result)
    }
}

/// The part of a full convolution that is wanted. One dimension counts as two, with a single row.
struct Convolution {
    batch: Dims,
    dims: usize,
    /// The lengths of each operand.
    lengths: [[i64; 2]; 2],
    start: [i64; 2],
    size: [i64; 2],
    dtype: Dtype,
}

/// The least even length from `least` on whose prime factors are 2, 3 and 5.
fn fast_length(least: i64) -> i64 {
    let powers = |first: i64, factor: i64| {
        std::iter::successors(Some(first), move |&power| (power < least).then(|| power * factor))
    };
    powers(2, 5).flat_map(|fives| powers(fives, 3)).filter_map(|odd| powers(odd, 2).last()).min().unwrap_or(least)
}

impl Convolution {
    fn new(operands: [&Buffer; 2], mode: &str, dims: Option<i64>) -> Result<Self> {
        let shapes = operands.map(|x| x.layout.shape());
        let (dims, most) = (dims.unwrap_or(shapes[1].len() as i64), shapes[0].len().min(shapes[1].len()).min(2));
        require!(
            (1..=most as i64).contains(&dims),
            "there are {dims} axes to convolve; expected 1 or 2, which both operands have"
        );
        let [(first_batch, first), (second_batch, second)] =
            shapes.map(|shape| shape.split_at(shape.len() - dims as usize));
        let mut batch = Dims::from(first_batch);
        require!(
            broadcast_into(&mut batch, second_batch),
            "the batches {first_batch:?} and {second_batch:?} do not broadcast"
        );
        require!(
            !first.contains(&0) && !second.contains(&0),
            "an axis that is convolved is empty; expected at least one element"
        );
        let [n, k] = [first, second].map(|own| [if dims == 2 { own[0] } else { 1 }, own[own.len() - 1]]);
        require!(
            mode != "valid" || (n[0] - k[0]).signum() * (n[1] - k[1]).signum() >= 0,
            "for \"valid\", expected one operand to be no smaller along both axes"
        );
        let part = |axis: usize| {
            let (n, k) = (n[axis], k[axis]);
            choose_word(
                "mode",
                mode,
                [("full", (0, n + k - 1)), ("same", ((k - 1) / 2, n)), ("valid", (n.min(k) - 1, (n - k).abs() + 1))],
            )
        };
        let (start, size): (Vec<_>, Vec<_>) = [part(0)?, part(1)?].into_iter().unzip();
        let dtype = unpacked(promote(operands[0].dtype, operands[1].dtype));
        Ok(Self {
            batch,
            dims: dims as usize,
            lengths: [n, k],
            start: [start[0], start[1]],
            size: [size[0], size[1]],
            dtype,
        })
    }

    fn shape(&self, sides: [i64; 2]) -> Dims {
        self.batch.iter().chain(&sides[2 - self.dims..]).copied().collect()
    }

    fn axes(&self) -> Axes<'static> {
        Axes::Listed(&[-2, -1][2 - self.dims..])
    }

    fn transform_lengths(&self) -> [i64; 2] {
        // What wraps round may fall on all that is not wanted.
        let least = |axis: usize| {
            let (n, k) = (self.lengths[0][axis], self.lengths[1][axis]);
            (n + k - 1 - self.start[axis]).max(self.start[axis] + self.size[axis]).max(n.max(k))
        };
        [0, 1].map(|axis| if least(axis) == 1 { 1 } else { fast_length(least(axis)) })
    }

    /// The number of the larger operand. A convolution commutes, so the other one gives the taps.
    fn larger(&self) -> usize {
        usize::from(self.lengths[0][0] * self.lengths[0][1] < self.lengths[1][0] * self.lengths[1][1])
    }

    fn in_blocks(&self) -> Option<OverlapSave> {
        let (taps, outputs) = (self.lengths[1 - self.larger()][1], [self.start[1], self.size[1]]);
        OverlapSave::new(self.dtype, taps, outputs, self.transform_lengths()[1])
            .filter(|_| self.dims == 1 && is_inexact(self.dtype))
    }

    fn is_quicker_by_transform(&self, has_threads: bool) -> bool {
        let (area, count) =
            (|sides: [i64; 2]| sides[0] as f64 * sides[1] as f64, self.batch.iter().product::<i64>() as f64);
        let outputs = (count * area(self.size)).max(if has_threads { MIN_PARALLEL_OUTPUTS } else { 0.0 });
        let terms = outputs
            * area(self.lengths[0]).min(area(self.lengths[1]))
            * if self.dtype.class() == Class::Complex { 2.0 } else { 1.0 };
        let points = area(self.transform_lengths());
        let passes = self.in_blocks().map_or(points, |blocks| blocks.points as f64).log2().max(1.0);
        is_inexact(self.dtype) && terms > TERMS_PER_BUTTERFLY * (count * points).max(MIN_PARALLEL_OUTPUTS) * passes
    }

    fn directly(&self, cx: Context, operands: [&Buffer; 2]) -> Result<Buffer> {
        let larger = self.larger();
        let (input, [tap_rows, tap_columns]) = (self.lengths[larger], self.lengths[1 - larger]);
        let (sum, taps) = summed(cx, operands[1 - larger], self.dtype)?;
        let taps = broadcast_to(cx, &flip(cx, &taps, self.axes())?, &self.shape([tap_rows, tap_columns]))?;
        let taps = reshape(cx, &taps, &[-1, tap_rows, tap_columns], None)?;
        let origin = [tap_rows - 1 - self.start[0], tap_columns - 1 - self.start[1]];
        let filter = Filter {
            input,
            output: self.size,
            origin,
            up: 1,
            down: 1,
            boundary: Boundary::Constant,
            constant: 0.0,
            sum,
        };
        let result = cx.empty(self.dtype, &self.shape(self.size))?;
        cx.primitive(filter, arguments![&broadcast_to(cx, operands[larger], &self.shape(input))?, &result, &taps])
            .map(|()| result)
    }

    fn by_transform(&self, cx: Context, operands: [&Buffer; 2]) -> Result<Buffer> {
        if let Some(blocks) = self.in_blocks() {
            let (result, larger) = (cx.empty(self.dtype, &self.shape(self.size))?, self.larger());
            return blocks.run(cx, operands[larger], operands[1 - larger], &result).map(|()| result);
        }
        let lengths = &self.transform_lengths()[2 - self.dims..];
        let (forward, inverse): (fn(_, &_, &_, _, &_) -> _, fn(_, &_, &_, _, &_) -> _) =
            if self.dtype.class() == Class::Complex { (fft::fftn, fft::ifftn) } else { (fft::rfftn, fft::irfftn) };
        let spectrum = |x: &Buffer| {
            forward(cx, &astype(cx, x, working(fractional(self.dtype)), false)?, lengths, self.axes(), "backward")
        };
        let mut result = inverse(
            cx,
            &call!(cx, multiply(&spectrum(operands[0])?, &spectrum(operands[1])?))?,
            lengths,
            self.axes(),
            "backward",
        )?;
        for axis in 2 - self.dims..2 {
            result = span(
                &result,
                self.batch.len() + axis + self.dims - 2,
                self.start[axis],
                self.start[axis] + self.size[axis],
            )?;
        }
        astype(cx, &if is_inexact(self.dtype) { result } else { call!(cx, round(&result))? }, self.dtype, true)
    }
}

pub fn convolve(
    cx: Context,
    in1: &Buffer,
    in2: &Buffer,
    mode: &str,
    method: &str,
    dims: Option<i64>,
) -> Result<Buffer> {
    let convolution = Convolution::new([in1, in2], mode, dims)?;
    let key = ("convolve", [in1, in2].map(|x| (x.dtype, x.layout.rank())), convolution.dims);
    let sizes = [[9, 3], [3, 9], [1 << 14, 3], [3, 1 << 14]];
    rehearse(
        cx,
        key,
        &["direct", "fft"].map(|method| sizes.map(|each| (method, each))).concat(),
        |cx, &(method, lengths)| {
            let example = |x: &Buffer, length: i64| {
                let shape = (0..x.layout.rank()).rev().map(|axis| if axis < convolution.dims { length } else { 1 });
                cx.empty(x.dtype, &shape.collect::<Dims>())
            };
            convolve(cx, &example(in1, lengths[0])?, &example(in2, lengths[1])?, "full", method, dims).map(drop)
        },
    );
    let automatic = convolution.is_quicker_by_transform(cx.stream().device().dialect.has_threads());
    let (transforms, shape) = (
        choose_word("method", method, [("auto", automatic), ("direct", false), ("fft", true)])?,
        convolution.shape(convolution.size),
    );
    match transforms {
        _ if checked_count(&shape)? == 0 => cx.empty(convolution.dtype, &shape),
        true => convolution.by_transform(cx, [in1, in2]),
        false => convolution.directly(cx, [in1, in2]),
    }
}

pub fn correlate(
    cx: Context,
    in1: &Buffer,
    in2: &Buffer,
    mode: &str,
    method: &str,
    dims: Option<i64>,
) -> Result<Buffer> {
    let flipped = flip(cx, in2, Convolution::new([in1, in2], mode, dims)?.axes())?;
    let second = if in2.dtype.class() == Class::Complex { call!(cx, conj(&flipped))? } else { flipped };
    convolve(cx, in1, &second, mode, method, dims)
}

fn require_rates(up: i64, down: i64) -> Result<()> {
    require!(
        [up, down].iter().all(|rate| (1..=MAX_RATE).contains(rate)),
        "up is {up} and down {down}; expected 1 to {MAX_RATE} each"
    );
    Ok(())
}

pub fn upfirdn(cx: Context, h: &Buffer, x: &Buffer, up: i64, down: i64, axis: i64) -> Result<Buffer> {
    require_rates(up, down)?;
    let (axis, count) = (Axes::one(axis, x.layout.rank())?, h.layout.count());
    require!(
        h.layout.rank() == 1 && count > 0,
        "h has shape {:?}; expected a vector of at least one tap",
        h.layout.shape()
    );
    let length = x.layout.shape()[axis];
    let outputs = if length == 0 { 0 } else { (length - 1).saturating_mul(up).saturating_add(count - 1) / down + 1 };
    let dtype = promote(promote(h.dtype, x.dtype), Dtype::Float32);
    Sliding { rates: [up, down], ..Sliding::plain(axis, outputs, count - 1) }.run(
        cx,
        x,
        &flip(cx, h, Axes::All)?,
        dtype,
    )
}

pub fn resample_poly(cx: Context, x: &Buffer, up: i64, down: i64, axis: i64, window: &str) -> Result<Buffer> {
    /// SciPy's filter has this many zero crossings at each side.
    const CROSSINGS: i64 = 10;
    let (mut common, mut rest) = (up.max(1), down.max(1));
    while rest > 0 {
        (common, rest) = (rest, common % rest);
    }
    let (up, down, axis) = (up / common, down / common, Axes::one(axis, x.layout.rank())?);
    require_rates(up, down)?;
    if up == down {
        return copy(cx, x);
    }
    let (rate, dtype) = (up.max(down), working(fractional(x.dtype)));
    let taps = design::taps(2 * CROSSINGS * rate + 1, &[1.0 / rate as f64], window, true, true)?;
    let taps = cx.constants(&taps.iter().map(|tap| tap * up as f64).collect::<Vec<_>>(), real_part(dtype))?;
    let outputs = x.layout.shape()[axis].saturating_mul(up).saturating_add(down - 1) / down;
    Sliding { rates: [up, down], ..Sliding::plain(axis, outputs, CROSSINGS * rate) }.run(cx, x, &taps, dtype)
}
