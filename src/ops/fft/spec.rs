//! What a caller asks for, checked.

use crate::backend::{FftFacts, FftLibrary};
use crate::base::Result;
use crate::layout::{Axes, Class, Dims, Dtype, Layout, MAX_RANK, View};
use crate::ops::operation::{ArrayType, Effect};
use crate::runtime::Device;
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};

const OVERWRITE_INPUT: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Norm {
    Backward,
    Ortho,
    Forward,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spec {
    /// In the order listed. A real transform halves the last.
    pub axes: SmallVec<[u8; MAX_RANK]>,
    pub inverse: bool,
    pub overwrite_input: bool,
    norm: Norm,
}

impl Spec {
    /// `rank` is the input's.
    #[inline]
    pub fn new(rank: usize, axes: Axes, direction: u32, norm: u32, flags: u32) -> Result<Self> {
        require!(direction <= 1, "direction is {direction}; expected SPRY_FFT_FORWARD (0) or SPRY_FFT_INVERSE (1)");
        require!(flags & !OVERWRITE_INPUT == 0, "flags is {flags:#x}; expected 0 or SPRY_FFT_OVERWRITE_INPUT");
        let norm = match norm {
            0 => Norm::Backward,
            1 => Norm::Ortho,
            2 => Norm::Forward,
            _ => bail!(Argument, "norm is {norm}; expected SPRY_NORM_BACKWARD (0), _ORTHO (1) or _FORWARD (2)"),
        };
        axes.mask(rank).map_err(|error| error.within("axes"))?;
        let mut spec = Self { axes: SmallVec::new(), inverse: direction == 1, overwrite_input: flags != 0, norm };
        match axes {
            Axes::All => spec.axes.extend(0..rank as u8),
            Axes::Listed(axes) => {
                axes.iter().for_each(|&axis| spec.axes.push(if axis < 0 { axis + rank as i32 } else { axis } as u8))
            }
        }
        Ok(spec)
    }

    pub(super) fn check(&self, input: View, output: View) -> Result<()> {
        self.check_dtypes(input, output)?;
        self.check_shapes(input, output)?;
        let (shape, strides) = (output.layout.shape(), output.layout.strides());
        require!(
            !output.layout.overlaps_itself(),
            "out overlaps itself, with strides {strides:?} on shape {shape:?}; expected distinct elements"
        );
        Ok(())
    }

    /// The part of the transform that is along one of its axes.
    pub(super) fn along(&self, axis: u8) -> Self {
        Self { axes: SmallVec::from_slice(&[axis]), overwrite_input: false, ..*self }
    }

    /// Of the order of the axes, only which is the last decides anything.
    #[inline]
    pub(super) fn key_words(&self) -> [u64; 3] {
        let (mask, last) = (self.axes.iter().fold(0, |mask, axis| mask | 1 << axis), self.axes.last().copied());
        let choices = [self.inverse.into(), self.overwrite_input.into(), self.norm as u8, last.unwrap_or(0)];
        [mask, u32::from_le_bytes(choices).into(), 0]
    }

    /// On the input at position 0, or on the output.
    #[inline]
    pub(super) fn effect(&self, position: usize) -> Effect {
        match position {
            0 if self.overwrite_input => Effect::UPDATE,
            0 => Effect::READ,
            _ => Effect::OVERWRITE,
        }
    }

    /// The complex output that the input gets when none is given.
    pub(super) fn default_output(&self, input: View) -> Result<ArrayType> {
        let single = matches!(input.dtype, Dtype::Float32 | Dtype::Complex64);
        let mut output =
            ArrayType { dtype: if single { Dtype::Complex64 } else { Dtype::Complex128 }, ..ArrayType::of(&input) };
        if let Some(halved) = self.halved_axis(input.dtype, output.dtype) {
            output.shape[halved] = output.shape[halved] / 2 + 1;
        }
        self.check(input, View::new(0, output.dtype, &Layout::contiguous(&output.shape)?)).map(|()| output)
    }

    /// What the unnormalised transform is multiplied by.
    pub fn scale(&self, input: View, output: View) -> f64 {
        self.scale_for(if is_real(input.dtype) { input.layout } else { output.layout }.shape())
    }

    /// `shape` is that of the real side, if there is one.
    pub(super) fn scale_for(&self, shape: &[i64]) -> f64 {
        let points: f64 = self.axes.iter().map(|&axis| shape[axis as usize] as f64).product();
        match (self.norm, self.inverse) {
            (Norm::Ortho, _) => points.sqrt().recip(),
            (Norm::Backward, true) | (Norm::Forward, false) => points.recip(),
            _ => 1.0,
        }
    }

    #[inline]
    fn check_dtypes(&self, input: View, output: View) -> Result<()> {
        use Dtype::{Complex64, Complex128, Float32, Float64};
        let (given, result) = (input.dtype, output.dtype);
        let real = match (given, result) {
            (Complex64, Complex64) | (Complex128, Complex128) => return Ok(()),
            (Float32, Complex64) | (Float64, Complex128) => {
                require!(!self.inverse, "direction is inverse, but {given} to {result} is a forward transform");
                given
            }
            (Complex64, Float32) | (Complex128, Float64) => {
                require!(self.inverse, "direction is forward, but {given} to {result} is an inverse transform");
                result
            }
            (Float32 | Float64 | Complex64 | Complex128, _) => {
                let (expected, shape) = (self.expected_output(input, None), output.layout.shape());
                bail!(Argument, "out is {result} of shape {shape:?}; expected {expected}")
            }
            _ => bail!(Argument, "in is {given}; expected float32, float64, complex64 or complex128"),
        };
        require!(!self.axes.is_empty(), "axes is empty; expected at least one, since {real} data has an axis to halve");
        Ok(())
    }

    #[inline]
    fn check_shapes(&self, input: View, output: View) -> Result<()> {
        let (given, result) = (input.layout.shape(), output.layout.shape());
        if let Some(axis) = self.axes.iter().find(|&&axis| given[axis as usize] == 0) {
            bail!(
                Argument,
                "in has shape {given:?}; expected a length of at least 1 on axis {axis}, which is transformed"
            );
        }
        let halved = self.halved_axis(input.dtype, output.dtype);
        let agrees = |axis: usize| match halved {
            Some(halved) if halved == axis && self.inverse => result[axis] > 0 && given[axis] == result[axis] / 2 + 1,
            Some(halved) if halved == axis => result[axis] == given[axis] / 2 + 1,
            _ => given[axis] == result[axis],
        };
        require!(
            given.len() == result.len() && (0..given.len()).all(agrees),
            "out is {} of shape {result:?}; expected {}",
            output.dtype,
            self.expected_output(input, Some(output.dtype))
        );
        Ok(())
    }

    #[inline]
    pub(super) fn halved_axis(&self, input: Dtype, output: Dtype) -> Option<usize> {
        self.axes.last().filter(|_| input != output).map(|&axis| axis as usize)
    }

    /// Every output that would do, or those of one dtype.
    #[cold]
    fn expected_output(&self, input: View, only: Option<Dtype>) -> String {
        let given = input.layout.shape();
        let single = matches!(input.dtype, Dtype::Float32 | Dtype::Complex64);
        let (real, complex) =
            if single { (Dtype::Float32, Dtype::Complex64) } else { (Dtype::Float64, Dtype::Complex128) };
        let last = self.axes.last().map(|&axis| axis as usize);
        let with_last = |length: &dyn Fn(i64) -> i64| -> Dims {
            (0..given.len()).map(|axis| if Some(axis) == last { length(given[axis]) } else { given[axis] }).collect()
        };
        let mut options = Vec::new();
        if only != Some(real) {
            let shape = with_last(&|length| if input.dtype == real { length / 2 + 1 } else { length });
            options.push(format!("{complex} of shape {shape:?}"));
        }
        if let Some(last) = last.filter(|_| input.dtype == complex && self.inverse && only != Some(complex)) {
            let (even, odd) = (with_last(&|bins| 2 * bins - 2), with_last(&|bins| 2 * bins - 1));
            let even = if even[last] > 0 { format!("{even:?} or ") } else { String::new() };
            options.push(format!("{real} of shape {even}{odd:?}"));
        }
        format!(
            "{}, as in is {} of shape {given:?} and the axes are {:?}",
            options.join(", or "),
            input.dtype,
            self.axes
        )
    }
}

impl std::fmt::Display for Spec {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}fft over axes {:?}", if self.inverse { "inverse " } else { "" }, &self.axes[..])
    }
}

#[inline]
pub fn is_real(dtype: Dtype) -> bool {
    dtype.class() == Class::Float
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Apart,
    /// Each line of the output starts where that of the input does, and touches no other.
    InPlace,
    Overlapping,
}

/// What a recipe assumes of the two addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    pub sharing: Sharing,
    /// Whether the library can take the input, and the output, where it is.
    pub aligned: [bool; 2],
}

impl Placement {
    pub const COUNT: usize = 12;

    #[inline(always)]
    pub fn of(facts: &FftFacts, spec: &Spec, input: View, output: View) -> Self {
        let alignment = facts.alignment([input.dtype, output.dtype]);
        let sharing = if input.at == output.at && lines_coincide(spec, input, output) {
            Sharing::InPlace
        } else if input.overlaps(&output) {
            Sharing::Overlapping
        } else {
            Sharing::Apart
        };
        Self { sharing, aligned: [input, output].map(|view| view.pointer() & (alignment - 1) == 0) }
    }

    #[inline]
    pub fn index(self) -> usize {
        self.sharing as usize * 4 + usize::from(self.aligned[0]) * 2 + usize::from(self.aligned[1])
    }
}

#[inline]
pub fn library(device: &Device) -> Result<&'static dyn FftLibrary> {
    device.backend.fft().ok_or_else(|| error!(Unsupported, "device {} has no Fourier transforms", device.id()))
}

fn lines_coincide(spec: &Spec, input: View, output: View) -> bool {
    let halved = spec.halved_axis(input.dtype, output.dtype);
    let coincide = |axis: usize| {
        let [from, to] = [input, output].map(|view| view.layout.strides()[axis]);
        match halved == Some(axis) {
            true => from == 1 && to == 1,
            false => {
                input.layout.shape()[axis] == 1 || from * input.dtype.bytes() as i64 == to * output.dtype.bytes() as i64
            }
        }
    };
    !input.layout.overlaps_itself() && (0..input.layout.rank()).all(coincide)
}

/// Everything that decides a recipe on a device. Pairs are of the input and the output.
#[derive(PartialEq, Eq)]
pub struct Request<'a> {
    pub spec: &'a Spec,
    pub dtypes: [Dtype; 2],
    pub layouts: [&'a Layout; 2],
    pub placement: Placement,
}

impl<'a> Request<'a> {
    #[inline]
    pub fn new(spec: &'a Spec, input: View<'a>, output: View<'a>, placement: Placement) -> Self {
        Self { spec, dtypes: [input.dtype, output.dtype], layouts: [input.layout, output.layout], placement }
    }
}

/// In as few words as tell requests apart, since every transform pays for it.
impl Hash for Request<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self { spec, dtypes, layouts, placement } = self;
        let choices = [spec.inverse.into(), spec.overwrite_input.into(), spec.norm as u8, placement.index() as u8];
        state.write_u32(u32::from_le_bytes(choices));
        dtypes.iter().for_each(|&dtype| state.write_u32(dtype as u32));
        spec.axes.iter().for_each(|&axis| state.write_u8(axis));
        for layout in layouts {
            for (&length, &stride) in layout.shape().iter().zip(layout.strides()) {
                state.write_i128((i128::from(length) << 64) ^ i128::from(stride));
            }
        }
    }
}
