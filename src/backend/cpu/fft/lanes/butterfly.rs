//! Forward transforms of 2, 3, 4, 5 and 8 points, on every lane at once.

use crate::backend::cpu::fft::method::Real;
use crate::backend::cpu::fft::vector::Vector;
use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::{Add, Sub};

/// One complex number of each line: a cache line.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Point<V> {
    pub re: V,
    pub im: V,
}

impl<V: Vector> Add for Point<V> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<V: Vector> Sub for Point<V> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

impl<V: Vector<Real: Real>> Point<V> {
    #[inline(always)]
    fn constant(self, value: V::Real) -> V {
        // SAFETY: there is a vector, so the CPU has the instruction.
        unsafe { V::splat(value) }
    }

    #[inline(always)]
    pub fn scaled(self, factor: V::Real) -> Self {
        let factor = self.constant(factor);
        Self { re: self.re * factor, im: self.im * factor }
    }

    #[inline(always)]
    pub fn broadcast(self, (re, im): (V::Real, V::Real)) -> Self {
        Self { re: self.constant(re), im: self.constant(im) }
    }

    #[inline(always)]
    pub fn times(self, Self { re, im }: Self) -> Self {
        Self { re: self.im.mul_sub_from(im, self.re * re), im: self.im.mul_add(re, self.re * im) }
    }

    /// The butterfly between a bin of a real line and its mirror image.
    #[inline(always)]
    pub fn mixed(self, mirror: Self, twiddle: Self) -> (Self, Self) {
        let sum = Self { re: self.re + mirror.re, im: self.im - mirror.im };
        let turned = Self { re: self.re - mirror.re, im: self.im + mirror.im }.times(twiddle);
        (sum + turned, Self { re: sum.re - turned.re, im: turned.im - sum.im })
    }

    /// From as many complex numbers as there are lanes.
    #[inline(always)]
    pub fn from_pairs(pairs: [V; 2]) -> Self {
        let [re, im] = V::separate(pairs);
        Self { re: re.swap_middle_quarters(), im: im.swap_middle_quarters() }
    }

    #[inline(always)]
    pub fn pairs(self) -> [V; 2] {
        V::interleave([self.re.swap_middle_quarters(), self.im.swap_middle_quarters()])
    }

    #[inline(always)]
    pub fn reversed(self) -> Self {
        Self { re: self.re.reversed(), im: self.im.reversed() }
    }

    /// `self + other * factor`.
    #[inline(always)]
    fn plus(self, other: Self, factor: f64) -> Self {
        let factor = self.constant(V::Real::narrow(factor));
        Self { re: other.re.mul_add(factor, self.re), im: other.im.mul_add(factor, self.im) }
    }

    /// `self - i * other` and `self + i * other`.
    #[inline(always)]
    fn turned(self, other: Self) -> (Self, Self) {
        (
            Self { re: self.re + other.im, im: self.im - other.re },
            Self { re: self.re - other.im, im: self.im + other.re },
        )
    }

    /// The same for `other * factor`.
    #[inline(always)]
    fn turned_by(self, other: Self, factor: f64) -> (Self, Self) {
        let factor = self.constant(V::Real::narrow(factor));
        let less = Self { re: other.im.mul_add(factor, self.re), im: other.re.mul_sub_from(factor, self.im) };
        (less, Self { re: other.im.mul_sub_from(factor, self.re), im: other.re.mul_add(factor, self.im) })
    }
}

#[inline(always)]
pub fn butterfly<V: Vector<Real: Real>>(points: &mut [Point<V>]) {
    const SINE_OF_THIRD: f64 = 0.866_025_403_784_438_6;
    /// Of one and of two fifths of a turn.
    const COSINES: [f64; 2] = [0.309_016_994_374_947_45, -0.809_016_994_374_947_5];
    const SINES: [f64; 2] = [0.951_056_516_295_153_5, 0.587_785_252_292_473_1];
    match *points {
        [a, b] => points.copy_from_slice(&[a + b, a - b]),
        [a, b, c] => {
            let (first, second) = a.plus(b + c, -0.5).turned_by(b - c, SINE_OF_THIRD);
            points.copy_from_slice(&[a + (b + c), first, second]);
        }
        [a, b, c, d] => points.copy_from_slice(&of_four(a, b, c, d)),
        [a, b, c, d, e] => {
            let (outer, inner, outer_less, inner_less, ratio) = (b + e, c + d, b - e, c - d, SINES[1] / SINES[0]);
            let (near, far) = (a.plus(outer, COSINES[0]), a.plus(outer, COSINES[1]));
            let (first, fourth) = near.plus(inner, COSINES[1]).turned_by(outer_less.plus(inner_less, ratio), SINES[0]);
            let (third, second) = far.plus(inner, COSINES[0]).turned_by(inner_less.plus(outer_less, -ratio), SINES[0]);
            points.copy_from_slice(&[a + (outer + inner), first, second, third, fourth]);
        }
        [a, b, c, d, e, f, g, h] => {
            let (even, odd) = (of_four(a, c, e, g), of_four(b, d, f, h));
            // Times 1 - i, which is an eighth of a turn but for its length.
            let (one, three) = (odd[1].turned(odd[1]).0, odd[3].turned(odd[3]).0);
            (points[0], points[4]) = (even[0] + odd[0], even[0] - odd[0]);
            (points[1], points[5]) = (even[1].plus(one, FRAC_1_SQRT_2), even[1].plus(one, -FRAC_1_SQRT_2));
            (points[2], points[6]) = even[2].turned(odd[2]);
            (points[3], points[7]) = even[3].turned_by(three, FRAC_1_SQRT_2);
        }
        _ => unreachable!("there is no butterfly of {} points", points.len()),
    }
}

#[inline(always)]
fn of_four<V: Vector<Real: Real>>(a: Point<V>, b: Point<V>, c: Point<V>, d: Point<V>) -> [Point<V>; 4] {
    let (first, third) = (a - c).turned(b - d);
    [(a + c) + (b + d), first, (a + c) - (b + d), third]
}
