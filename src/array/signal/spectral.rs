//! Transforms of overlapping segments, and the analytic signal.
#![allow(clippy::too_many_arguments)]

use super::design;
use crate::array::assignment::astype;
use crate::array::context::{Context, choose_word};
use crate::array::fft::{fft, fftfreq, ifft, irfft, rfft, rfftfreq};
use crate::array::pad::pad;
use crate::array::product::vecdot;
use crate::array::promotion::{fractional, real_part, working};
use crate::array::quantile::median;
use crate::array::reduce::mean;
use crate::array::views::{axis_to_last, expand_dims, last_to_axis, windows, with_axes, with_length};
use crate::base::Result;
use crate::kernel::Builtin;
use crate::layout::{Axes, Class, Dims, Dtype};
use crate::runtime::Buffer;

static TIMES: Builtin =
    Builtin::new("times", "float64 first, int64 hop, float64 fs", "float64 y", &["y = (first + i * hop) / fs"]);
static POWER: Builtin = Builtin::new("power", "S bin", "T y", &["y = norm(bin)"]);
/// A bin of a real signal also stands for its mirror image, unless it is its own.
static FOLDING: Builtin = Builtin::new(
    "fold",
    "int64 n, float64 own, float64 others",
    "T y",
    &["y = i == 0 || 2 * i == n ? own : 2 * i < n ? others : 0"],
);
/// Each sample is the sum of the windowed segments that cover it, over that of the squared window there.
static OVERLAP_ADD: Builtin = Builtin::new(
    "overlap_add",
    "raw T frames, raw R window, int64 count, int64 pitch, int64 hop, int64 samples, int64 skipped, R scale",
    "T y",
    &["const long long line = i / samples, time = i - line * samples + skipped;
       T sum = T(0);
       R weight = 0;
       for (long long frame = min(time / hop, count - 1), at = time - frame * hop;
            frame >= 0 && at < window.size(); frame--, at += hop) {
         sum += frames[(line * count + frame) * pitch + at] * window[at];
         weight += window[at] * window[at];
       }
       y = sum * (scale / (weight > R(1e-10) ? weight : R(1)))"],
);

/// How a signal is cut into segments.
struct Segments {
    window: Vec<f64>,
    length: i64,
    hop: i64,
    points: i64,
}

impl Segments {
    fn new(window: &str, nperseg: i64, noverlap: Option<i64>, nfft: Option<i64>) -> Result<Self> {
        let (overlap, points) = (noverlap.unwrap_or(nperseg / 2), nfft.unwrap_or(nperseg));
        require!(nperseg > 0, "a segment has {nperseg} samples; expected 1 or more");
        require!(
            (0..nperseg).contains(&overlap),
            "noverlap is {overlap}; expected 0 to {}, below nperseg",
            nperseg - 1
        );
        require!(points >= nperseg, "nfft is {points}; expected at least nperseg, {nperseg}");
        Ok(Self { window: design::window(window, nperseg, true)?, length: nperseg, hop: nperseg - overlap, points })
    }

    /// What a transform is multiplied by, so that its square is a density or else a power.
    fn scale(&self, is_density: bool, fs: f64) -> f64 {
        let sum_of = |power: i32| self.window.iter().map(|weight| weight.powi(power)).sum::<f64>();
        if is_density { (fs * sum_of(2)).sqrt().recip() } else { sum_of(1).recip() }
    }

    fn scaled_window(&self, cx: Context, is_density: bool, fs: f64, dtype: Dtype) -> Result<Buffer> {
        let scale = self.scale(is_density, fs);
        cx.constants(&self.window.iter().map(|weight| weight * scale).collect::<Vec<_>>(), real_part(dtype))
    }

    fn transform(&self, cx: Context, frames: &Buffer, window: &Buffer, is_one_sided: bool) -> Result<Buffer> {
        (if is_one_sided { rfft } else { fft })(
            cx,
            &call!(cx, multiply(frames, window))?,
            Some(self.points),
            -1,
            "backward",
        )
    }

    fn frequencies(&self, cx: Context, is_one_sided: bool, fs: f64) -> Result<Buffer> {
        (if is_one_sided { rfftfreq } else { fftfreq })(cx, self.points, fs.recip(), None)
    }
}

/// The signal in an inexact dtype with its axis last, that axis's place, and its length.
fn lines(cx: Context, x: &Buffer, axis: i64, fs: f64) -> Result<(Buffer, usize, i64)> {
    require!(fs.is_finite() && fs > 0.0, "fs is {fs}; expected a positive rate");
    let axis = Axes::one(axis, x.layout.rank())?;
    Ok((axis_to_last(&astype(cx, x, working(fractional(x.dtype)), false)?, axis)?, axis, x.layout.shape()[axis]))
}

fn pad_last(cx: Context, x: &Buffer, widths: [i64; 2], mode: &str) -> Result<Buffer> {
    if widths == [0, 0] {
        return Ok(x.clone());
    }
    pad(cx, x, &[&vec![0; 2 * x.layout.rank() - 2][..], &widths].concat(), mode, None)
}

pub fn stft(
    cx: Context,
    x: &Buffer,
    fs: f64,
    window: &str,
    nperseg: i64,
    noverlap: Option<i64>,
    nfft: Option<i64>,
    return_onesided: bool,
    boundary: &str,
    padded: bool,
    axis: i64,
    scaling: &str,
) -> Result<[Buffer; 3]> {
    let (x, axis, length) = lines(cx, x, axis, fs)?;
    let segments = Segments::new(window, nperseg.min(length), noverlap, nfft)?;
    let is_density = choose_word("scaling", scaling, [("spectrum", false), ("psd", true)])?;
    let mode = choose_word(
        "boundary",
        boundary,
        [("zeros", Some("constant")), ("even", Some("reflect")), ("constant", Some("edge")), ("none", None)],
    )?;
    let margin = if mode.is_some() { segments.length / 2 } else { 0 };
    let tail = if padded { (segments.length - length - 2 * margin).rem_euclid(segments.hop) } else { 0 };
    let is_one_sided = return_onesided && x.dtype.class() != Class::Complex;

    let steps = |cx: Context, inputs: &[Buffer]| {
        let extended = match mode {
            None | Some("constant") => pad_last(cx, &inputs[0], [margin, margin + tail], "constant")?,
            Some(mode) => pad_last(cx, &pad_last(cx, &inputs[0], [margin; 2], mode)?, [0, tail], "constant")?,
        };
        Ok(vec![segments.transform(
            cx,
            &windows(cx, &extended, segments.length, segments.hop, -1)?,
            &inputs[1],
            is_one_sided,
        )?])
    };
    let constants = [
        segments.hop,
        segments.points,
        margin,
        tail,
        mode.map_or(0, |mode| mode.as_bytes()[0].into()),
        is_one_sided.into(),
    ];
    let window = segments.scaled_window(cx, is_density, fs, x.dtype)?;
    let [spectra] = cx.fused_results(("stft", &constants), &[(&x).into(), (&window).into()], steps)?;
    let (count, first) =
        (spectra.layout.shape()[x.layout.rank() - 1], if mode.is_some() { 0.0 } else { segments.length as f64 / 2.0 });
    Ok([
        segments.frequencies(cx, is_one_sided, fs)?,
        map!(cx, TIMES(first, segments.hop, fs), Dtype::Float64, &[count])?,
        last_to_axis(&spectra, axis)?,
    ])
}

pub fn istft(
    cx: Context,
    zxx: &Buffer,
    fs: f64,
    window: &str,
    nperseg: Option<i64>,
    noverlap: Option<i64>,
    nfft: Option<i64>,
    input_onesided: bool,
    trims: bool,
    time_axis: i64,
    freq_axis: i64,
    scaling: &str,
) -> Result<[Buffer; 2]> {
    let rank = zxx.layout.rank();
    let (time, frequency) = (Axes::one(time_axis, rank)?, Axes::one(freq_axis, rank)?);
    require!(time != frequency, "time_axis and freq_axis are both axis {time}; expected two axes");
    let (count, bins) = (zxx.layout.shape()[time], zxx.layout.shape()[frequency]);
    require!(count > 0 && fs > 0.0, "there are {count} segments, and fs is {fs}; expected both above 0");
    let natural = if input_onesided { 2 * (bins - 1) } else { bins };
    let length = nperseg.unwrap_or(natural);
    let segments = Segments::new(
        window,
        length,
        noverlap,
        nfft.or(Some(if input_onesided && length == natural + 1 { length } else { natural })),
    )?;
    let scale = segments.scale(choose_word("scaling", scaling, [("spectrum", false), ("psd", true)])?, fs).recip();

    let order: Vec<_> = (0..rank).filter(|axis| ![time, frequency].contains(axis)).chain([time, frequency]).collect();
    let frames = (if input_onesided { irfft } else { ifft })(
        cx,
        &with_axes(zxx, &order)?,
        Some(segments.points),
        -1,
        "backward",
    )?;
    let (skipped, real) = (if trims { length / 2 } else { 0 }, real_part(frames.dtype));
    let samples = (count - 1).saturating_mul(segments.hop).saturating_add(length - 2 * skipped);
    let (window, shape) =
        (cx.constants(&segments.window, real)?, with_length(&frames.layout.shape()[..rank - 1], rank - 2, samples));
    let signal = map!(
        cx,
        OVERLAP_ADD(&frames, &window, count, segments.points, segments.hop, samples, skipped, scale),
        frames.dtype,
        &shape
    )?;
    Ok([
        map!(cx, TIMES(0.0, 1, fs), Dtype::Float64, &[samples])?,
        last_to_axis(&signal, time - usize::from(frequency < time))?,
    ])
}

/// Each segment less its mean, and if there is a `ramp` of length 1 that sums to 0, less its part along that too.
fn detrended(cx: Context, frames: &Buffer, ramp: Option<&Buffer>) -> Result<Buffer> {
    let centred = call!(cx, subtract(frames, &mean(cx, frames, Axes::Listed(&[-1]), true)?))?;
    let Some(ramp) = ramp else { return Ok(centred) };
    let slopes = expand_dims(cx, &vecdot(cx, ramp, &centred, -1)?, Axes::Listed(&[-1]))?;
    call!(cx, subtract(&centred, &call!(cx, multiply(&slopes, ramp))?))
}

pub fn welch(
    cx: Context,
    x: &Buffer,
    fs: f64,
    window: &str,
    nperseg: i64,
    noverlap: Option<i64>,
    nfft: Option<i64>,
    detrend: &str,
    return_onesided: bool,
    scaling: &str,
    axis: i64,
    average: &str,
) -> Result<[Buffer; 2]> {
    let (x, axis, length) = lines(cx, x, axis, fs)?;
    let segments = Segments::new(window, nperseg.min(length), noverlap, nfft)?;
    let is_density = choose_word("scaling", scaling, [("density", true), ("spectrum", false)])?;
    let degree = choose_word("detrend", detrend, [("constant", 0), ("linear", 1), ("none", -1)])?;
    let takes_median = choose_word("average", average, [("mean", false), ("median", true)])?;
    let (is_one_sided, real) = (return_onesided && x.dtype.class() != Class::Complex, real_part(x.dtype));

    let mut inputs = vec![x.clone(), segments.scaled_window(cx, is_density, fs, real)?];
    if degree == 1 {
        let n = segments.length as f64;
        let norm = (n * (n * n - 1.0) / 12.0).sqrt().max(f64::MIN_POSITIVE);
        inputs.push(
            cx.constants(&(0..segments.length).map(|k| (k as f64 - (n - 1.0) / 2.0) / norm).collect::<Vec<_>>(), real)?,
        );
    }
    let steps = |cx: Context, inputs: &[Buffer]| {
        let frames = windows(cx, &inputs[0], segments.length, segments.hop, -1)?;
        let frames = if degree < 0 { frames } else { detrended(cx, &frames, inputs.get(2))? };
        let spectra = segments.transform(cx, &frames, &inputs[1], is_one_sided)?;
        let (&[.., count, bins], across) = (spectra.layout.shape(), Axes::Listed(&[-2])) else {
            bail!(Internal, "there are no segments")
        };
        let power = map!(cx, POWER(&spectra), real, spectra.layout.shape())?;
        let averaged = if takes_median { median(cx, &power, across, false)? } else { mean(cx, &power, across, false)? };
        // The median of so many exponentially distributed powers is this part of their mean.
        let pairs = if takes_median { (count - 1) / 2 } else { 0 };
        let bias = 1.0 + (1..=pairs).map(|k| 1.0 / (2 * k + 1) as f64 - 1.0 / (2 * k) as f64).sum::<f64>();
        let (points, others) = if is_one_sided { (segments.points, 2.0 / bias) } else { (2 * bins, 1.0 / bias) };
        Ok(vec![call!(cx, multiply(&averaged, &map!(cx, FOLDING(points, 1.0 / bias, others), real, &[bins])?))?])
    };
    let constants = [segments.hop, segments.points, degree, takes_median.into(), is_one_sided.into()];
    let [density] =
        cx.fused_results(("welch", &constants), &inputs.iter().map(Into::into).collect::<Vec<_>>(), steps)?;
    Ok([segments.frequencies(cx, is_one_sided, fs)?, last_to_axis(&density, axis)?])
}

pub fn hilbert(cx: Context, x: &Buffer, n: Option<i64>, axis: i64) -> Result<Buffer> {
    require!(x.dtype.class() != Class::Complex, "x is complex; expected real data");
    let (spectrum, place) = (fft(cx, x, n, axis, "backward")?, Axes::one(axis, x.layout.rank())?);
    let points = spectrum.layout.shape()[place];
    let shape = with_length(&Dims::from_elem(1, x.layout.rank()), place, points);
    let gains = map!(cx, FOLDING(points, 1.0, 2.0), real_part(spectrum.dtype), &shape)?;
    ifft(cx, &call!(cx, multiply(&spectrum, &gains))?, None, axis, "backward")
}
