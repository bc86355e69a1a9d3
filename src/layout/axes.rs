//! Lists of axes as callers give them.

use crate::base::Result;

#[derive(Clone, Copy, Debug)]
pub enum Axes<'a> {
    All,
    /// Negative ones count from the end.
    Listed(&'a [i32]),
}

impl Axes<'_> {
    pub const NONE: Self = Self::Listed(&[]);

    #[inline]
    pub fn one(axis: impl Into<i64>, rank: usize) -> Result<usize> {
        let (axis, rank) = (axis.into(), rank as i64);
        require!((-rank..rank).contains(&axis), "axis {axis} is out of range for rank {rank}");
        Ok(if axis < 0 { axis + rank } else { axis } as usize)
    }

    /// A word that tells this list from every other that names other axes at some rank. `None` for a list that no rank
    /// allows.
    #[inline(always)]
    pub fn code(self) -> Option<u64> {
        let Self::Listed(axes) = self else { return Some(u64::MAX) };
        axes.iter().try_fold(0u64, |code, &axis| {
            let bit = 1u64.checked_shl(axis.wrapping_add(32) as u32)?;
            (code & bit == 0).then_some(code | bit)
        })
    }

    /// Bit `k` is set if axis `k` is named. A repeated axis is refused.
    #[inline]
    pub fn mask(self, rank: usize) -> Result<u64> {
        let Self::Listed(axes) = self else {
            return Ok((1 << rank) - 1);
        };
        axes.iter().try_fold(0u64, |mask, &axis| {
            let bit = 1 << Self::one(axis, rank)?;
            require!(mask & bit == 0, "axis {axis} is repeated in axes {axes:?}");
            Ok(mask | bit)
        })
    }
}
