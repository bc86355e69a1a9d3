//! A brick as the axes and the numbers that `skeleton/gpu_brick.hpp` reads.

use super::super::choice::{Pass, Tie, Traversal, parts};
use super::Brick;
use super::dealing::Dealing;
use super::staging::Staging;
use crate::codegen::{BrickShape, GeometryField, Path, Stepping, Track, Variant};
use crate::kernel::problem::Problem;
use crate::layout::{Axis, Space, division_magic};

/// The cuts of up to three axes have 16 bits each of one word, whose last 16 stay 0.
pub const MAX_PARTIAL_AXES: usize = 3;
const CUT_BITS: i64 = 16;
const NO_CUT: i64 = 48;

impl Brick<'_> {
    fn cut_bit(&self, axis: usize) -> i64 {
        self.partial_axes().position(|partial| partial == axis).map_or(NO_CUT, |place| place as i64 * CUT_BITS)
    }

    fn divisor(&self, length: i64) -> [i64; 2] {
        let bits = 8 * GeometryField::index_bytes(&self.choice.variant) as u32;
        [length, division_magic(length as u64, bits) as i64]
    }

    /// The loop, the digits and the grid, each with its cut and the place of that. `None` in a list is padding.
    fn axes(&self, dealing: &Dealing, digits: &[Option<usize>], grid: &[Option<usize>]) -> Vec<(Axis, [i64; 2])> {
        let (given, tracks) = (&self.choice.space.axes, || self.choice.numbers());
        let still = |length: i64| (Axis { length, strides: tracks().map(|_| 0).collect() }, [0, NO_CUT]);
        let within = |axis: usize| {
            let strides = tracks().map(|track| self.stride(axis, track)).collect();
            (Axis { length: self.extents[axis], strides }, [0, self.cut_bit(axis)])
        };
        let between = |axis: usize| {
            let (extent, length) = (self.extents[axis], self.bricks_along(axis));
            let strides = given[axis].strides.iter().map(|stride| stride * extent).collect();
            (Axis { length, strides }, [length * extent - given[axis].length, self.cut_bit(axis)])
        };
        let digit = |axis: usize| if axis == dealing.loop_axis { still(dealing.phases) } else { within(axis) };
        let mut axes = vec![within(dealing.loop_axis)];
        axes.extend(digits.iter().map(|axis| axis.map_or_else(|| still(1), digit)));
        axes.extend(grid.iter().map(|axis| axis.map_or_else(|| still(1), between)));
        axes
    }

    /// How far a member's first element lies after the lowest of its family's copy, in global and in shared memory.
    fn lead(&self, staging: &Staging, shift: &[i64]) -> [i64; 2] {
        let (family, mut lead) = (staging.family, [0, 0]);
        for (axis, given) in self.choice.space.axes.iter().enumerate() {
            let distance = shift[axis] - family.shifts(axis)[0];
            lead = [lead[0] + distance * given.strides[family.head()], lead[1] + distance * staging.pitches[axis]];
        }
        lead
    }

    /// The words of a `BrickCopy`.
    fn copy(&self, staging: &Staging, outer_rank: usize) -> Vec<i64> {
        let (family, axes, phases) = (staging.family, &self.choice.space.axes, &self.choice.phases);
        let (head, granule) = (family.head(), family.granule());
        let distances = || family.members.iter().map(|&(track, _)| phases[track] - phases[head]);
        let lowest = distances().min().unwrap_or(0) - (granule - 1);
        let backward = axes.iter().map(|axis| (axis.length - 1) * axis.strides[head].min(0)).sum::<i64>();
        let reach = distances().max().unwrap_or(0) - lowest + self.choice.space.reach(head);

        let mut words = self.divisor(parts(staging.run + granule - 1, granule)).to_vec();
        words.extend([staging.outer.iter().map(|&axis| staging.sides[axis]).product(), staging.run]);
        words.extend([self.cut_bit(staging.run_axis), staging.pitches[staging.run_axis]]);
        words.extend([self.lead(staging, &family.members[0].1)[1], lowest + backward, reach]);
        for &axis in &staging.outer {
            words.extend(self.divisor(staging.sides[axis]));
            words.extend([self.cut_bit(axis), axes[axis].strides[head], staging.pitches[axis]]);
        }
        for _ in staging.outer.len()..outer_rank {
            words.extend(self.divisor(1).into_iter().chain([NO_CUT, 0, 0]));
        }
        words
    }

    /// `None` if its arguments would take too much room. `shape` lacks only its outer rank.
    pub(super) fn into_traversal(
        self,
        problem: &Problem,
        dealing: &Dealing,
        [digits, grid]: [&[Option<usize>]; 2],
        shape: BrickShape,
        (pass, finish): (Pass, Option<(Pass, i64)>),
    ) -> Option<Traversal> {
        let (choice, axes) = (self.choice, self.axes(dealing, digits, grid));
        let outer_rank = self.stagings.iter().map(|staging| staging.outer.len()).max()?.max(1);
        let mut variant = Variant {
            path: Path::Brick,
            rank: axes.len() as u8,
            column_rank: 1 + digits.len() as u8,
            vector: 1,
            batch: if choice.profile.is_light() { 4 } else { 1 },
            brick: BrickShape { outer_rank: outer_rank as u8, ..shape },
            steppings: choice.numbers().map(|_| Stepping::Strided).collect(),
            ..choice.variant.clone()
        };
        let slot_of = |track: usize| if let Track::Slot(slot) = choice.profile.tracks[track] { slot } else { 0 };
        let (mut starts, mut leads) = (vec![0; choice.numbers().len()], vec![0; choice.numbers().len()]);
        let (mut used_bytes, mut ties) = (0, Vec::new());
        for staging in &self.stagings {
            let (family, head) = (staging.family, staging.family.head());
            for (track, shift) in &family.members {
                let [global, shared] = self.lead(staging, shift);
                (starts[*track], leads[*track]) = (used_bytes / family.bytes + shared, global);
                variant.steppings[*track] = if *track == head { Stepping::Tiled } else { Stepping::Neighbour };
                if *track != head {
                    ties.push(Tie::between([head, *track].map(slot_of), problem.operands)?);
                }
            }
            variant.reach |= u64::from(choice.kind(head).read) << head;
            used_bytes += staging.size * family.bytes;
        }

        let phase_digit = 1 + digits.iter().position(|&axis| axis == Some(dealing.loop_axis))?;
        let mut brick: Vec<_> = (0..2).flat_map(|part| axes.iter().map(move |(_, cut)| cut[part])).collect();
        brick.extend([dealing.phases, phase_digit as i64].into_iter().chain(starts).chain(leads));
        brick.extend(self.stagings.iter().flat_map(|staging| self.copy(staging, outer_rank)));
        let bytes: usize = GeometryField::all_of(&variant).iter().map(|field| field.bytes(&variant)).sum();
        let fits = used_bytes <= shape.room_bytes.into() && bytes <= choice.limits.max_argument_bytes as usize / 2;
        let space =
            Space { axes: axes.into_iter().map(|(axis, _)| axis).collect(), origins: choice.space.origins.clone() };
        fits.then_some(Traversal { variant, space, pass, finish, brick, ties })
    }
}
