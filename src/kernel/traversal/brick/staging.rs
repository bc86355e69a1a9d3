//! Which tracks pass through shared memory, and how they lie there.

use super::super::choice::{Choice, parts};
use crate::layout::{Axis, Dims};

pub const GRANULE_BYTES: i64 = 16;
/// How far two views may lie apart along an axis and still share a copy.
const MAX_SHIFT_ALONG_RUNS: i64 = 32;
const MAX_SHIFT: i64 = 8;

/// A track, and those that are views of the same array a few elements away.
pub struct Family {
    /// Each track, and its distance from the first along each axis.
    pub members: Vec<(usize, Dims)>,
    pub bytes: i64,
    /// The axes that it moves along, from the shortest stride.
    pub order: Vec<usize>,
}

/// A family's part of a brick, in shared memory. All numbers count its elements.
pub struct Staging<'a> {
    pub family: &'a Family,
    /// The brick's extents with the halo.
    pub sides: Dims,
    pub pitches: Dims,
    /// The first axes of the family's order make runs, of which the last is `run_axis`. The others are `outer`.
    pub run: i64,
    pub run_axis: usize,
    pub outer: Vec<usize>,
    pub size: i64,
}

impl Family {
    /// One for each track that has neighbouring elements to copy, and is no other's neighbour.
    pub fn all_of(choice: &Choice) -> Vec<Self> {
        let (axes, mut families) = (&choice.space.axes[..], Vec::<Self>::new());
        for number in choice.numbers().filter(|&number| choice.kind(number).bits >= 8 && !choice.kind(number).result) {
            let mut order: Vec<_> = (0..axes.len()).filter(|&axis| axes[axis].strides[number] != 0).collect();
            order.sort_by_key(|&axis| axes[axis].strides[number].abs());
            if order.first().is_none_or(|&axis| axes[axis].strides[number] != 1) {
                continue;
            }
            match families.iter_mut().find_map(|family| Some((family.shift_of(choice, number)?, family))) {
                Some((shift, family)) => family.members.push((number, shift)),
                None => {
                    let members = vec![(number, Dims::from_elem(0, axes.len()))];
                    families.push(Self { members, bytes: choice.kind(number).bits / 8, order });
                }
            }
        }
        families
    }

    pub fn head(&self) -> usize {
        self.members[0].0
    }

    pub fn granule(&self) -> i64 {
        GRANULE_BYTES / self.bytes
    }

    /// `None` unless the track is a neighbour of this family's head. The two then overlap, and so lie in one array.
    fn shift_of(&self, choice: &Choice, number: usize) -> Option<Dims> {
        let (axes, head) = (&choice.space.axes, self.head());
        let [ours, theirs] = [head, number].map(|track| choice.kind(track));
        let is_alike = axes.iter().all(|axis| axis.strides[number] == axis.strides[head] && axis.strides[head] >= 0);
        if !is_alike || ours.bits != theirs.bits || ours.written || theirs.written {
            return None;
        }
        let (mut shift, mut rest) = (Dims::from_elem(0, axes.len()), choice.phases[number] - choice.phases[head]);
        for &axis in self.order.iter().rev() {
            let stride = axes[axis].strides[head];
            let most = if axis == self.order[0] { MAX_SHIFT_ALONG_RUNS } else { MAX_SHIFT };
            shift[axis] = (rest + stride / 2).div_euclid(stride);
            rest -= shift[axis] * stride;
            if shift[axis].abs() > most.min(axes[axis].length - 1) {
                return None;
            }
        }
        Some(shift)
    }

    /// The least and the greatest shift along an axis.
    pub fn shifts(&self, axis: usize) -> [i64; 2] {
        self.members.iter().fold([0, 0], |[low, high], (_, shift)| [low.min(shift[axis]), high.max(shift[axis])])
    }

    pub fn halo(&self, axis: usize) -> i64 {
        let [low, high] = self.shifts(axis);
        high - low
    }

    /// `None` if its runs would be shorter than a granule.
    pub fn staging(&self, axes: &[Axis], extents: &[i64]) -> Option<Staging<'_>> {
        let (granule, zeros) = (self.granule(), Dims::from_elem(0, axes.len()));
        let (mut sides, mut pitches, mut outer) = (zeros.clone(), zeros, Vec::new());
        let (mut run, mut run_axis, mut is_open, mut span) = (1, self.order[0], true, 1);
        for &axis in &self.order {
            let stride = axes[axis].strides[self.head()];
            sides[axis] = extents[axis] + self.halo(axis);
            if sides[axis] == 1 {
                continue;
            }
            if is_open && stride == run {
                (pitches[axis], run, run_axis) = (run, run * sides[axis], axis);
                is_open = extents[axis] == axes[axis].length;
            } else {
                // No two runs share a granule, and an odd number of granules spreads the runs over the banks.
                let least = span + granule - 1;
                let pitch = least + (stride - least).rem_euclid(granule);
                pitches[axis] = if pitch % (2 * granule) == 0 { pitch + granule } else { pitch };
                is_open = false;
                outer.push(axis);
            }
            span += (sides[axis] - 1) * pitches[axis];
        }
        let size = parts(span + granule - 1, granule) * granule;
        (run >= granule).then_some(Staging { family: self, sides, pitches, run, run_axis, outer, size })
    }
}
