//! Choosing how to walk a problem: the variant, and the numbers that its skeleton reads.

mod brick;
mod broadcast;
mod choice;
mod loops;
mod profile;
mod resident;
mod threads;
mod threads_reduce;

pub use choice::{Pass, Tie, Traversal, block_threads, parts, power_above};
pub use profile::Profile;

use super::problem::Problem;
use crate::backend::Limits;
use crate::codegen::{Path, Stepping, Track};
use crate::layout::{Axis, Space};
use choice::Choice;

/// A variant depends on an address only modulo the size of a vector.
pub const VECTOR_HALF_BYTES: u64 = threads::VECTOR_BITS as u64 / 4;

/// The most axes that a general variant keeps, and the most that it reduces, after neighbours have been joined.
const GENERAL_RANK: usize = 8;

fn with_general_rank(mut space: Space) -> Option<Space> {
    let single = Axis { length: 1, strides: space.origins.iter().map(|_| 0).collect() };
    (space.axes.len() <= GENERAL_RANK).then(|| space.axes.resize(GENERAL_RANK, single)).map(|()| space)
}

impl Profile {
    /// `None` if there is nothing to do, or if rows that must stay at hand cannot.
    pub fn choose(&self, limits: &Limits, problem: &Problem) -> Option<Traversal> {
        let leader = self.leader(problem);
        let kept = Space::new(self.axes(problem, false), self.tracks.len(), leader);
        if kept.count() == 0 {
            return None;
        }
        let threaded = block_threads(limits) > 1;
        if !self.reduces {
            let choice = Choice::new(self, limits, problem, kept, leader);
            if threaded
                && brick::may_serve(&choice)
                && threads::is_better_in_bricks(&choice)
                && let Some(bricks) = brick::elementwise(&choice, problem)
            {
                return Some(bricks);
            }
            return Some(if threaded { threads::elementwise(choice) } else { loops::elementwise(choice) });
        }
        let keeps_rows = self.keeps_rows[usize::from(threaded)];
        let reduced = Space::new(self.axes(problem, true), self.tracks.len(), leader);
        if threaded
            && !keeps_rows
            && let Some(tiled) = broadcast::in_tiles(self, limits, problem, [&kept, &reduced])
        {
            return Some(tiled);
        }
        if threaded && !keeps_rows && self.may_be_tiled {
            let choice = Choice::new(self, limits, problem, reduced.clone().followed_by(kept.clone()), leader);
            if brick::may_serve(&choice)
                && threads_reduce::is_better_in_bricks(&choice, reduced.axes.len())
                && let Some(bricks) = brick::reduction(&choice, problem, reduced.axes.len())
            {
                return Some(bricks);
            }
        }
        // The columns run along the axis in which the leader's elements lie closest.
        let pace = |space: &Space| match (space.axes[0].length, space.axes[0].strides[leader].abs()) {
            (..2, _) => i64::MAX,
            (_, 0) => i64::MAX - 1,
            (_, stride) => stride,
        };
        // A loop across a handful of columns would not vectorise.
        let too_narrow = !threaded && kept.axes[0].length < 8 && reduced.count() >= 64;
        let along = pace(&reduced) < pace(&kept) || too_narrow;
        let along = along && (threaded || keeps_rows || !loops::is_better_across(self, &kept, &reduced));
        let (columns, rest) = if along { (reduced, kept) } else { (kept, reduced) };
        let column_rank = columns.axes.len() as u8;
        let mut choice = Choice::new(self, limits, problem, columns.followed_by(rest), leader);
        (choice.variant.path, choice.variant.column_rank) =
            (if along { Path::Along } else { Path::Across }, column_rank);
        match (threaded, keeps_rows) {
            (true, true) => resident::in_registers(choice),
            (false, true) => resident::in_cache(choice),
            (true, false) => Some(threads_reduce::reduction(choice)),
            (false, false) => Some(loops::reduction(choice)),
        }
    }

    /// A traversal whose variant is the same for every shape and layout. `None` if there are too many axes, or if the
    /// routine keeps its rows at hand.
    pub fn general(&self, limits: &Limits, problem: &Problem) -> Option<Traversal> {
        let (leader, threaded) = (self.leader(problem), block_threads(limits) > 1);
        let padded =
            |reduced: bool| with_general_rank(Space::new(self.axes(problem, reduced), self.tracks.len(), leader));
        let kept = padded(false).filter(|_| !self.keeps_rows[usize::from(threaded)])?;
        let space = if self.reduces { padded(true)?.followed_by(kept) } else { kept };
        let mut choice = Choice::new(self, limits, problem, space, leader);
        (choice.is_general, choice.variant.wide) = (true, true);
        if !self.reduces {
            return Some(if threaded { threads::elementwise(choice) } else { loops::elementwise(choice) });
        }
        (choice.variant.path, choice.variant.column_rank) = (Path::Along, GENERAL_RANK as u8);
        Some(if threaded { threads_reduce::reduction(choice) } else { loops::reduction(choice) })
    }

    /// One element at a time, by its C-order index. A reduction's result is found by that of any of its elements.
    pub fn for_port(&self, limits: &Limits, problem: &Problem) -> Traversal {
        let mut choice = self.in_c_order(limits, problem, Path::Port);
        choice.set_steppings(Choice::flat_stepping);
        choice.finish(Pass::default(), None)
    }

    /// By C-order index too: on a GPU a batch of elements at a time, and on the CPU a run of them. `None` if it is to be
    /// general, and has too many axes.
    pub fn for_side(&self, limits: &Limits, problem: &Problem, is_general: bool) -> Option<Traversal> {
        let mut choice = self.in_c_order(limits, problem, Path::Side);
        if is_general {
            (choice.space, choice.is_general) = (with_general_rank(choice.space)?, true);
            (choice.variant.rank, choice.variant.column_rank) = (GENERAL_RANK as u8, GENERAL_RANK as u8);
            choice.variant.wide = true;
        }
        choice.set_steppings(if block_threads(limits) > 1 { Choice::flat_stepping } else { Choice::column_stepping });
        // A wide index cannot wrap, so the compiler can reach a whole batch from one address. Only dividing it is slow.
        choice.variant.wide |= !choice.variant.steppings.contains(&Stepping::Gather);
        let moving = choice.numbers().filter(|&number| choice.variant.steppings[number] != Stepping::Splat);
        let bits: i64 = moving.map(|number| choice.kind(number).bits).sum();
        choice.variant.batch = match bits {
            _ if is_general || self.has_loop || self.token_count > 400 => 2,
            ..=32 if self.token_count <= 60 => 16,
            ..=128 => 8,
            _ => 4,
        };
        Some(choice.finish(Pass::default(), None))
    }

    fn in_c_order<'a>(&'a self, limits: &'a Limits, problem: &Problem, path: Path) -> Choice<'a> {
        let leader = self.tracks.iter().position(|&track| track == Track::Flat).unwrap_or(0);
        let axes = (0..problem.shape.len()).map(|axis| self.axis(problem, axis));
        let space = Space::new(axes, self.tracks.len(), leader);
        let mut choice = Choice::new(self, limits, problem, space, leader);
        choice.variant.path = path;
        choice
    }
}
