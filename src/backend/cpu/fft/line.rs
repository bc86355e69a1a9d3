//! Transforms of contiguous lines. An even real line is a complex one of half the length, and one pass to untangle it.

use super::lanes::Point;
use super::method::{Real, mirror_twiddle};
use super::vector::{Vector, has_vectors};
use crate::backend::FftProblem;
use rustfft::num_complex::Complex;
use rustfft::{Fft, FftDirection};
use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Complex,
    FromEvenReal,
    FromOddReal,
    ToEvenReal,
    ToOddReal,
}

/// The first of some lines, and how many real numbers lie from each to the next.
pub type Lines<T> = (*mut T, isize);

pub struct Line<T> {
    kind: Kind,
    fft: Arc<dyn Fft<T>>,
    /// Of `fft`.
    length: usize,
    fft_scratch: usize,
    factor: T,
    /// The real and the imaginary parts of the twiddles of bins 1, 2, ... of an even real line.
    twiddles: [Vec<T>; 2],
    is_vectorised: bool,
}

impl<T: Real> Line<T> {
    pub fn new(problem: &FftProblem) -> Self {
        let points = problem.points() as usize;
        let (kind, length, factor) = match (problem.real_side(), points % 2) {
            (None, _) => (Kind::Complex, points, problem.factor),
            (Some(0), 0) => (Kind::FromEvenReal, points / 2, problem.factor / 2.0),
            (Some(0), _) => (Kind::FromOddReal, points, problem.factor),
            (_, 0) => (Kind::ToEvenReal, points / 2, problem.factor),
            _ => (Kind::ToOddReal, points, problem.factor),
        };
        let direction = if problem.inverse { FftDirection::Inverse } else { FftDirection::Forward };
        let fft = T::plan(length, direction);
        let fft_scratch =
            fft.get_inplace_scratch_len().max(fft.get_outofplace_scratch_len()).max(fft.get_immutable_scratch_len());
        let bins = if length == points { 0 } else { length / 2 };
        let (real, imaginary) = (1..=bins).map(|bin| mirror_twiddle::<T>(problem, bin)).unzip();
        let is_vectorised = has_vectors();
        Self { kind, fft, length, fft_scratch, factor: T::narrow(factor), twiddles: [real, imaginary], is_vectorised }
    }

    /// In complex elements.
    pub fn scratch_length(&self) -> usize {
        self.spare_length() + self.fft_scratch
    }

    fn spare_length(&self) -> usize {
        if self.kind == Kind::Complex { 0 } else { (self.length + 1).next_multiple_of(8) }
    }

    /// # Safety
    /// Both hold `count` lines, and `scratch` has `scratch_length`. Nothing overlaps, except that complex lines may be
    /// their own target. The source is written only then, or if it is `expendable`.
    #[inline]
    pub unsafe fn run(
        &self,
        source: Lines<T>,
        target: Lines<T>,
        count: usize,
        scratch: *mut Complex<T>,
        expendable: bool,
    ) {
        // SAFETY: the caller's promises, and the CPU has the feature.
        unsafe {
            if self.is_vectorised {
                self.run_with_avx2(source, target, count, scratch, expendable)
            } else {
                self.run_lines(source, target, count, scratch, expendable)
            }
        }
    }

    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
    unsafe fn run_with_avx2(
        &self,
        source: Lines<T>,
        target: Lines<T>,
        count: usize,
        scratch: *mut Complex<T>,
        expendable: bool,
    ) {
        // SAFETY: as for `run`.
        unsafe { self.run_lines(source, target, count, scratch, expendable) }
    }

    #[inline(always)]
    unsafe fn run_lines(
        &self,
        source: Lines<T>,
        target: Lines<T>,
        count: usize,
        scratch: *mut Complex<T>,
        expendable: bool,
    ) {
        let (length, bins) = (self.length, self.length / 2 + 1);
        // rustfft takes lines that follow one another in one call, and does short ones several at a time.
        let joined = self.kind == Kind::Complex && [source.1, target.1] == [2 * length as isize; 2];
        let (calls, length) = if joined { (1, length * count) } else { (count, length) };
        // SAFETY: each slice is one of the caller's lines, or the scratch, and no two that are alive together overlap.
        unsafe {
            let (spare, scratch) = from_raw_parts_mut(scratch, self.scratch_length()).split_at_mut(self.spare_length());
            for call in 0..calls as isize {
                let (from, to) = (source.0.offset(call * source.1), target.0.offset(call * target.1));
                let reading = |length| from_raw_parts(from.cast::<Complex<T>>(), length);
                let writing = |at: *mut T, length| from_raw_parts_mut(at.cast::<Complex<T>>(), length);
                let transform = |output: &mut [Complex<T>], scratch: &mut [Complex<T>]| match expendable {
                    true => self.fft.process_outofplace_with_scratch(writing(from, length), output, scratch),
                    false => self.fft.process_immutable_with_scratch(reading(length), output, scratch),
                };
                match self.kind {
                    Kind::Complex => {
                        if from == to {
                            self.fft.process_with_scratch(writing(to, length), scratch);
                        } else {
                            transform(writing(to, length), scratch);
                        }
                        self.scale(from_raw_parts_mut(to, 2 * length));
                    }
                    Kind::FromEvenReal => {
                        transform(&mut spare[..length], scratch);
                        self.untangle(&spare[..length], writing(to, length + 1));
                    }
                    Kind::ToEvenReal => {
                        self.tangle(reading(length + 1), &mut spare[..length]);
                        self.fft.process_outofplace_with_scratch(&mut spare[..length], writing(to, length), scratch);
                    }
                    Kind::FromOddReal => self.odd_from_real(
                        from_raw_parts(from, length),
                        writing(to, bins),
                        &mut spare[..length],
                        scratch,
                    ),
                    Kind::ToOddReal => {
                        self.odd_to_real(reading(bins), from_raw_parts_mut(to, length), &mut spare[..length], scratch)
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn scale(&self, values: &mut [T]) {
        let factor = self.factor;
        if factor != T::one() {
            values.iter_mut().for_each(|value| *value = *value * factor);
        }
    }

    /// From the transform of the samples taken in pairs, to the spectrum.
    #[inline(always)]
    fn untangle(&self, paired: &[Complex<T>], spectrum: &mut [Complex<T>]) {
        let (first, factor) = (paired[0], self.factor + self.factor);
        spectrum[0] = ((first.re + first.im) * factor).into();
        spectrum[self.length] = ((first.re - first.im) * factor).into();
        self.mix_mirrored(&paired[1..], &mut spectrum[1..self.length]);
    }

    /// The reverse, which ignores the imaginary parts of the first and last bins.
    #[inline(always)]
    fn tangle(&self, spectrum: &[Complex<T>], paired: &mut [Complex<T>]) {
        let (first, last) = (spectrum[0].re, spectrum[self.length].re);
        paired[0] = Complex::new(first + last, first - last) * self.factor;
        self.mix_mirrored(&spectrum[1..self.length], &mut paired[1..]);
    }

    /// The butterfly between each bin and its mirror image.
    #[inline(always)]
    fn mix_mirrored(&self, from: &[Complex<T>], to: &mut [Complex<T>]) {
        let (count, [real, imaginary]) = (from.len(), &self.twiddles);
        assert!(to.len() == count && real.len() == count.div_ceil(2) && imaginary.len() == real.len());
        // SAFETY: the CPU has the features, and the lengths are as required.
        let done = if self.is_vectorised { unsafe { self.mix_in_vectors(from, to) } } else { 0 };
        for bin in done..real.len() {
            let (low, high) = (from[bin] * self.factor, from[count - 1 - bin].conj() * self.factor);
            let (sum, turned) = (low + high, (low - high) * Complex::new(real[bin], imaginary[bin]));
            (to[bin], to[count - 1 - bin]) = (sum + turned, (sum - turned).conj());
        }
    }

    /// Gives the number of pairs that it has done.
    ///
    /// # Safety
    /// `has_vectors` holds. Both slices have one length, and there are twiddles for half of it.
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
    unsafe fn mix_in_vectors(&self, from: &[Complex<T>], to: &mut [Complex<T>]) -> usize {
        let (count, lanes, factor) = (from.len(), T::Vector::LANES, self.factor);
        let done = count / 2 / lanes * lanes;
        for (low, high) in (0..done).step_by(lanes).map(|low| (low, count - lanes - low)) {
            // SAFETY: a vector's worth of elements from `low` and from `high` is within the slices.
            unsafe {
                let read = |bin| Point::from_pairs(from.as_ptr().add(bin).cast::<[T::Vector; 2]>().read_unaligned());
                let part = |parts: &[T]| parts.as_ptr().add(low).cast::<T::Vector>().read_unaligned();
                let twiddle = Point { re: part(&self.twiddles[0]), im: part(&self.twiddles[1]) };
                let (bins, mirrors) = read(low).mixed(read(high).reversed(), twiddle);
                for (bin, values) in [(low, bins), (high, mirrors.reversed())] {
                    to.as_mut_ptr().add(bin).cast::<[T::Vector; 2]>().write_unaligned(values.scaled(factor).pairs());
                }
            }
        }
        done
    }

    #[inline(always)]
    fn odd_from_real(
        &self,
        samples: &[T],
        spectrum: &mut [Complex<T>],
        line: &mut [Complex<T>],
        scratch: &mut [Complex<T>],
    ) {
        line.iter_mut().zip(samples).for_each(|(point, &sample)| *point = (sample * self.factor).into());
        self.fft.process_with_scratch(line, scratch);
        spectrum.copy_from_slice(&line[..spectrum.len()]);
        spectrum[0].im = T::zero();
    }

    #[inline(always)]
    fn odd_to_real(
        &self,
        spectrum: &[Complex<T>],
        samples: &mut [T],
        line: &mut [Complex<T>],
        scratch: &mut [Complex<T>],
    ) {
        let (low, high) = line.split_at_mut(spectrum.len());
        low.copy_from_slice(spectrum);
        low[0].im = T::zero();
        high.iter_mut().rev().zip(&spectrum[1..]).for_each(|(mirror, bin)| *mirror = bin.conj());
        self.fft.process_with_scratch(line, scratch);
        samples.iter_mut().zip(line).for_each(|(sample, point)| *sample = point.re * self.factor);
    }
}
