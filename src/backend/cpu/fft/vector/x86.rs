//! Vectors in AVX2 registers.

use super::Vector;
use std::arch::x86_64::*;
use std::ops::{Add, Mul, Sub};

pub fn has_vectors() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

#[inline(always)]
pub fn prefetch_line(address: *const u8) {
    // SAFETY: a prefetch is a hint, and never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) };
}

macro_rules! operator {
    ($vector:ident, $operator:ident, $method:ident, $intrinsic:ident) => {
        impl $operator for $vector {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // SAFETY: there is a vector, so the CPU has the instruction.
                Self(unsafe { $intrinsic(self.0, other.0) })
            }
        }
    };
}

macro_rules! arithmetic {
    ($splat:ident, $mul_add:ident, $mul_sub_from:ident, $low:ident, $high:ident) => {
        #[inline(always)]
        unsafe fn splat(value: Self::Real) -> Self {
            // SAFETY: the caller's promise.
            Self(unsafe { $splat(value) })
        }

        #[inline(always)]
        fn mul_add(self, factor: Self, rest: Self) -> Self {
            // SAFETY: there is a vector, so the CPU has the instruction.
            Self(unsafe { $mul_add(self.0, factor.0, rest.0) })
        }

        #[inline(always)]
        fn mul_sub_from(self, factor: Self, rest: Self) -> Self {
            // SAFETY: there is a vector, so the CPU has the instruction.
            Self(unsafe { $mul_sub_from(self.0, factor.0, rest.0) })
        }

        #[inline(always)]
        fn interleave([real, imaginary]: [Self; 2]) -> [Self; 2] {
            // SAFETY: there is a vector, so the CPU has the instructions.
            unsafe { [Self($low(real.0, imaginary.0)), Self($high(real.0, imaginary.0))] }
        }
    };
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Floats(__m256);

operator!(Floats, Add, add, _mm256_add_ps);
operator!(Floats, Sub, sub, _mm256_sub_ps);
operator!(Floats, Mul, mul, _mm256_mul_ps);

impl Vector for Floats {
    type Real = f32;
    const LANES: usize = 8;

    arithmetic!(_mm256_set1_ps, _mm256_fmadd_ps, _mm256_fnmadd_ps, _mm256_unpacklo_ps, _mm256_unpackhi_ps);

    #[inline(always)]
    fn transpose(rows: [Self; 8]) -> [Self; 8] {
        let mut halves = rows;
        for k in 0..4 {
            // SAFETY: there is a vector, so the CPU has the instructions.
            unsafe {
                halves[k] = Self(_mm256_permute2f128_ps::<0x20>(rows[k].0, rows[k + 4].0));
                halves[k + 4] = Self(_mm256_permute2f128_ps::<0x31>(rows[k].0, rows[k + 4].0));
            }
        }
        let mut columns = rows;
        for k in [0, 4] {
            let [even_low, even_high] = Self::interleave([halves[k], halves[k + 2]]);
            let [odd_low, odd_high] = Self::interleave([halves[k + 1], halves[k + 3]]);
            [columns[k], columns[k + 1]] = Self::interleave([even_low, odd_low]);
            [columns[k + 2], columns[k + 3]] = Self::interleave([even_high, odd_high]);
        }
        columns
    }

    #[inline(always)]
    fn separate([Self(low), Self(high)]: [Self; 2]) -> [Self; 2] {
        // SAFETY: there is a vector, so the CPU has the instructions.
        unsafe { [Self(_mm256_shuffle_ps::<0x88>(low, high)), Self(_mm256_shuffle_ps::<0xdd>(low, high))] }
    }

    #[inline(always)]
    fn swap_middle_quarters(self) -> Self {
        // SAFETY: there is a vector, so the CPU has the instruction.
        Self(unsafe { _mm256_castpd_ps(_mm256_permute4x64_pd::<0xd8>(_mm256_castps_pd(self.0))) })
    }

    #[inline(always)]
    fn reversed(self) -> Self {
        // SAFETY: there is a vector, so the CPU has the instruction.
        Self(unsafe { _mm256_permutevar8x32_ps(self.0, _mm256_set_epi32(0, 1, 2, 3, 4, 5, 6, 7)) })
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Doubles(__m256d);

operator!(Doubles, Add, add, _mm256_add_pd);
operator!(Doubles, Sub, sub, _mm256_sub_pd);
operator!(Doubles, Mul, mul, _mm256_mul_pd);

impl Vector for Doubles {
    type Real = f64;
    const LANES: usize = 4;

    arithmetic!(_mm256_set1_pd, _mm256_fmadd_pd, _mm256_fnmadd_pd, _mm256_unpacklo_pd, _mm256_unpackhi_pd);

    #[inline(always)]
    fn transpose(rows: [Self; 8]) -> [Self; 8] {
        let ([a, b], [c, d]) = (Self::interleave([rows[0], rows[1]]), Self::interleave([rows[2], rows[3]]));
        let mut columns = rows;
        for (k, (upper, lower)) in [(a, c), (b, d)].into_iter().enumerate() {
            // SAFETY: there is a vector, so the CPU has the instructions.
            unsafe {
                columns[k] = Self(_mm256_permute2f128_pd::<0x20>(upper.0, lower.0));
                columns[k + 2] = Self(_mm256_permute2f128_pd::<0x31>(upper.0, lower.0));
            }
        }
        columns
    }

    #[inline(always)]
    fn separate(pairs: [Self; 2]) -> [Self; 2] {
        Self::interleave(pairs)
    }

    #[inline(always)]
    fn swap_middle_quarters(self) -> Self {
        // SAFETY: there is a vector, so the CPU has the instruction.
        Self(unsafe { _mm256_permute4x64_pd::<0xd8>(self.0) })
    }

    #[inline(always)]
    fn reversed(self) -> Self {
        // SAFETY: there is a vector, so the CPU has the instruction.
        Self(unsafe { _mm256_permute4x64_pd::<0x1b>(self.0) })
    }
}
