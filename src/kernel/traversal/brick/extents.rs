//! The size of a brick along each axis.

use super::super::choice::parts;
use super::staging::Family;
use crate::layout::{Axis, Dims};

/// Runs that are whole cache lines, or at least whole sectors, are the quickest to store.
const ROUND_BYTES: [i64; 2] = [128, 32];

/// A brick that grows as long as it fits.
pub struct Growth<'a> {
    pub axes: &'a [Axis],
    pub families: &'a [Family],
    pub room_bytes: i64,
    pub max_volume: i64,
    pub extents: Dims,
}

/// Makes the first axes of `order` hold up to `count` elements.
pub fn cover(axes: &[Axis], extents: &mut [i64], order: &[usize], mut count: i64) {
    for &axis in order {
        extents[axis] = extents[axis].max(count.min(axes[axis].length));
        count /= axes[axis].length;
    }
}

impl Growth<'_> {
    fn fits(&self, extents: &[i64]) -> bool {
        let stagings = self.families.iter().filter_map(|family| family.staging(self.axes, extents));
        extents.iter().fold(1_i64, |volume, &extent| volume.saturating_mul(extent)) <= self.max_volume
            && stagings.map(|staging| staging.size * staging.family.bytes).sum::<i64>() <= self.room_bytes
    }

    /// Applies `enlarge` with the largest number up to `most` that fits.
    pub fn grow(&mut self, most: i64, enlarge: impl Fn(&mut [i64], i64)) {
        let (start, mut low, mut high) = (self.extents.clone(), 0, most);
        while high - low > low / 32 {
            let (middle, mut extents) = ((low + high + 1) / 2, start.clone());
            enlarge(&mut extents, middle);
            if self.fits(&extents) {
                (low, self.extents) = (middle, extents);
            } else {
                high = middle - 1;
            }
        }
    }

    /// Grows as far as `enlarge` goes with `most`, if that fits. The search of `grow` may stop just short of it.
    pub fn grow_up_to(&mut self, most: i64, enlarge: impl Fn(&mut [i64], i64)) {
        let mut extents = self.extents.clone();
        enlarge(&mut extents, most);
        if self.fits(&extents) { self.extents = extents } else { self.grow(most, enlarge) }
    }

    /// The extents, evened out so that the last brick along an axis is nearly as large as the others.
    pub fn finish(mut self, leader: usize, leader_bytes: i64) -> Dims {
        for (extent, axis) in self.extents.iter_mut().zip(self.axes).filter(|(extent, axis)| **extent < axis.length) {
            let power = 1 << (axis.strides[leader] * leader_bytes).trailing_zeros().min(7);
            let multiples = ROUND_BYTES.into_iter().map(|bytes| (bytes / power).max(1));
            let multiple = multiples.into_iter().find(|&multiple| *extent >= 4 * multiple).unwrap_or(1);
            let count = parts(axis.length, *extent / multiple * multiple);
            *extent = parts(parts(axis.length, count), multiple) * multiple;
        }
        self.extents
    }
}
