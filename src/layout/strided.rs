//! A shape with strides, and the facts about it that launches need, worked out once.

use super::overlap;
use crate::base::Result;
use smallvec::SmallVec;

pub const MAX_RANK: usize = 32;

/// No count or span is larger, so sizes in half-bytes and sums of a few of them fit 64 bits.
const MAX_ELEMENTS: i64 = 1 << 56;

pub type Dims = SmallVec<[i64; 4]>;

/// Strides count elements, and may be negative or zero.
#[derive(Clone, Debug)]
pub struct Layout {
    shape: Dims,
    strides: Dims,
    count: i64,
    lowest: i64,
    highest: i64,
    contiguous: bool,
    overlaps_itself: bool,
}

impl Layout {
    /// C order.
    #[inline]
    pub fn contiguous(shape: &[i64]) -> Result<Self> {
        let count = checked_count(shape)?;
        let (mut lengths, mut strides) = (Dims::new(), Dims::new());
        for &length in shape {
            lengths.push(length);
            strides.push(0);
        }
        let mut step = 1;
        for (stride, &length) in strides.iter_mut().zip(shape).rev() {
            *stride = step;
            step *= length.max(1);
        }
        let highest = count - 1;
        Ok(Self { shape: lengths, strides, count, lowest: 0, highest, contiguous: true, overlaps_itself: false })
    }

    /// As `contiguous`, in place.
    #[inline]
    pub fn make_contiguous(&mut self, shape: &[i64]) -> Result<()> {
        if self.rank() != shape.len() {
            return self.change_rank(shape);
        }
        let (count, mut step) = (checked_count(shape)?, 1);
        for ((own, stride), &length) in self.shape.iter_mut().zip(&mut self.strides).zip(shape).rev() {
            (*own, *stride) = (length, step);
            step *= length.max(1);
        }
        (self.count, self.lowest, self.highest) = (count, 0, count - 1);
        (self.contiguous, self.overlaps_itself) = (true, false);
        Ok(())
    }

    #[inline(never)]
    fn change_rank(&mut self, shape: &[i64]) -> Result<()> {
        *self = Self::contiguous(shape)?;
        Ok(())
    }

    pub fn new(shape: &[i64], strides: &[i64]) -> Result<Self> {
        let mut layout = Self::contiguous(shape)?;
        let moving = || shape.iter().zip(strides).filter(|&(&length, _)| length > 1);
        if layout.count > 0 {
            let reach = moving().map(|(&length, &stride)| i128::from(length - 1) * i128::from(stride).abs());
            require!(
                reach.sum::<i128>() < i128::from(MAX_ELEMENTS),
                "strides {strides:?} on shape {shape:?} overflow: a view spans less than 2^56 elements"
            );
            let ends = || moving().map(|(&length, &stride)| (length - 1) * stride);
            layout.lowest = ends().filter(|&end| end < 0).sum();
            layout.highest = ends().filter(|&end| end > 0).sum();
            layout.contiguous = (0..shape.len()).all(|axis| shape[axis] == 1 || strides[axis] == layout.strides[axis]);
            layout.overlaps_itself = !layout.contiguous && overlap::within(shape, strides);
        }
        // A stride that is never stepped along may be anything; it must not overflow what is derived from it.
        layout.strides = strides.iter().map(|&stride| stride.clamp(-MAX_ELEMENTS, MAX_ELEMENTS)).collect();
        Ok(layout)
    }

    #[inline]
    pub fn shape(&self) -> &[i64] {
        &self.shape
    }

    #[inline]
    pub fn strides(&self) -> &[i64] {
        &self.strides
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    #[inline]
    pub fn count(&self) -> i64 {
        self.count
    }

    /// The offsets from the first element that the elements lie between; empty if there are none.
    #[inline]
    pub fn span(&self) -> std::ops::Range<i64> {
        self.lowest..self.highest + 1
    }

    #[inline]
    pub fn is_contiguous(&self) -> bool {
        self.contiguous
    }

    #[inline]
    pub fn overlaps_itself(&self) -> bool {
        self.overlaps_itself
    }

    /// The stride along `axis` once this layout is broadcast to `rank` axes.
    #[inline]
    pub fn broadcast_stride(&self, axis: usize, rank: usize) -> i64 {
        match (axis + self.rank()).checked_sub(rank) {
            Some(own) if self.shape[own] != 1 => self.strides[own],
            _ => 0,
        }
    }
}

impl PartialEq for Layout {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        // These loops are a few words long; a call to memcmp would cost more.
        let same = |ours: &[i64], theirs: &[i64]| ours.iter().zip(theirs).all(|(ours, theirs)| ours == theirs);
        self.rank() == other.rank() && same(&self.shape, &other.shape) && same(&self.strides, &other.strides)
    }
}

impl Eq for Layout {}

impl std::hash::Hash for Layout {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (&self.shape, &self.strides).hash(state);
    }
}

#[inline]
pub fn checked_count(shape: &[i64]) -> Result<i64> {
    require!(shape.len() <= MAX_RANK, "rank {} is too high; expected at most {MAX_RANK}", shape.len());
    let (mut room, mut empty) = (1i64, false);
    for &length in shape {
        require!(length >= 0, "shape {shape:?} has a negative length");
        empty |= length == 0;
        room = room.saturating_mul(length.max(1));
    }
    require!(room < MAX_ELEMENTS, "the size of shape {shape:?} overflows; expected fewer than 2^56 elements");
    Ok(if empty { 0 } else { room })
}

/// Widens `common` by NumPy's rules to take in `shape`. False, with `common` unchanged, if they do not broadcast.
#[inline]
pub fn broadcast_into(common: &mut Dims, shape: &[i64]) -> bool {
    if !common.iter().rev().zip(shape.iter().rev()).all(|(&ours, &theirs)| ours == theirs || ours == 1 || theirs == 1) {
        return false;
    }
    if common.is_empty() {
        shape.iter().for_each(|&length| common.push(length));
        return true;
    }
    while common.len() < shape.len() {
        common.insert(0, 1);
    }
    for (ours, &theirs) in common.iter_mut().rev().zip(shape.iter().rev()) {
        if *ours == 1 {
            *ours = theirs;
        }
    }
    true
}
