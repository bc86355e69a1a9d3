//! Traversals in bricks, which are tiles over any number of axes, for a device whose blocks are threads.
//!
//! They serve the layouts that whole vectors do not: short axes, and views of one array that are neighbours. As for
//! other reductions, nothing here depends on the card or on alignment.

mod dealing;
mod extents;
mod geometry;
mod staging;

use super::choice::{Choice, Pass, Traversal, parts, power_above};
use crate::codegen::BrickShape;
use crate::kernel::problem::Problem;
use crate::layout::Dims;
use dealing::Dealing;
use extents::{Growth, cover};
use staging::{Family, Staging};

/// Below this, the time goes into the launch whatever the layout.
const MIN_ELEMENTS: i64 = 1 << 18;
const MAX_RANK: usize = 8;
/// `Variant::reach` has a bit for each.
const MAX_TRACKS: usize = 64;
const ROOM_BYTES: i64 = 40 << 10;
const ROOM_BYTES_WITH_THIN_HALO: i64 = 18 << 10;
const ROOM_BYTES_IN_REDUCING: i64 = 26 << 10;
/// Summed over the axes.
const MAX_THIN_HALO: i64 = 4;
/// A warp stores elements this wide as fast as it would vectors, so they need no staging.
const DIRECT_BYTES: i64 = 8;
/// Views that share their loads gain more from the room.
const DIRECT_BYTES_BESIDE_NEIGHBOURS: i64 = 4;
/// A brick is smaller than its room allows if there would otherwise be fewer than these.
const BRICKS_WANTED: i64 = 512;
const MIN_VOLUME: i64 = 2048;
const MAX_VOLUME: i64 = 1 << 15;
/// Runs are first made this long, and the room then goes to the axes that have a halo or are reduced.
const RUN_BYTES: i64 = 1024;
const RUN_BYTES_IN_REDUCING: i64 = 512;
/// Each block leaves its partial results in memory, so there are fewer blocks if each has many.
const BLOCKS_WANTED_IN_REDUCING: [i64; 2] = [4096, 1024];
const FEW_RESULTS: i64 = 16;
/// A block adds up at most so many bricks, which keeps the rounding error low.
const MAX_BRICKS_IN_SPLIT: i64 = 256;

struct Brick<'a> {
    choice: &'a Choice<'a>,
    extents: Dims,
    stagings: Vec<Staging<'a>>,
}

pub fn may_serve(choice: &Choice) -> bool {
    let is_plain = choice.profile.kinds.len() <= MAX_TRACKS && choice.profile.kinds.iter().all(|kind| kind.bits != 4);
    choice.space.count() >= MIN_ELEMENTS && choice.space.axes.len() <= MAX_RANK && is_plain && !choice.is_general
}

/// The most views of one array that could share their loads, and the size of their elements.
pub fn largest_family(choice: &Choice) -> (usize, i64) {
    Family::all_of(choice).iter().map(|family| (family.members.len(), family.bytes)).max().unwrap_or_default()
}

fn growth<'a>(choice: &'a Choice, families: &'a [Family], room_bytes: i64) -> Growth<'a> {
    let (axes, max_volume) = (&choice.space.axes, (choice.space.count() / BRICKS_WANTED).clamp(MIN_VOLUME, MAX_VOLUME));
    Growth { axes, families, room_bytes, max_volume, extents: Dims::from_elem(1, axes.len()) }
}

pub fn elementwise(choice: &Choice, problem: &Problem) -> Option<Traversal> {
    let (axes, mut families) = (&choice.space.axes[..], Family::all_of(choice));
    let has_neighbours = families.iter().any(|family| family.members.len() > 1);
    let direct_bytes = if has_neighbours { DIRECT_BYTES_BESIDE_NEIGHBOURS } else { DIRECT_BYTES };
    families.retain(|family| !choice.kind(family.head()).written || family.bytes < direct_bytes);
    let (in_order, leader_bytes) = ((0..axes.len()).collect::<Vec<_>>(), (choice.kind(choice.leader).bits / 8).max(1));
    let size = |family: &&Family| family.order.iter().map(|&axis| axes[axis].length).product::<i64>() * family.bytes;
    let turned = families.iter().filter(|family| !family.order.is_sorted()).max_by_key(size);
    let with_halos: Vec<_> = (0..axes.len()).filter(|&axis| families.iter().any(|own| own.halo(axis) > 0)).collect();

    let lengthen_runs = |extents: &mut [i64], bytes: i64| {
        cover(axes, extents, &in_order, bytes / leader_bytes);
        turned.inspect(|family| cover(axes, extents, &family.order, bytes / family.bytes));
    };
    // A thin halo is a small part of a smaller brick too, and twice as many blocks then run at once.
    let halo_sum = |family: &Family| with_halos.iter().map(|&axis| family.halo(axis)).sum::<i64>();
    let has_thin_halo = (1..=MAX_THIN_HALO).contains(&families.iter().map(halo_sum).max().unwrap_or(0));
    let room_bytes = if has_thin_halo { ROOM_BYTES_WITH_THIN_HALO } else { ROOM_BYTES };
    let mut growth = growth(choice, &families, room_bytes);
    if with_halos.iter().any(|&axis| axis > 0) {
        growth.grow_up_to(RUN_BYTES / with_halos.len().max(2).pow(2) as i64 * 4, lengthen_runs);
        growth
            .grow(MAX_VOLUME, |extents, side| with_halos.iter().for_each(|&axis| cover(axes, extents, &[axis], side)));
    }
    if with_halos.iter().all(|&axis| axis == 0 || growth.extents[axis] == axes[axis].length) {
        growth.grow(MAX_VOLUME * leader_bytes, lengthen_runs);
    }
    let brick = Brick::new(choice, growth.finish(choice.leader, leader_bytes), &families)?;

    let mut orders = vec![brick.within(in_order.iter().copied())];
    if let Some(family) = turned {
        let others = in_order.iter().filter(|axis| !family.order.contains(axis));
        orders.push(brick.within(family.order.iter().chain(others).copied()));
    }
    let (dealing, grid) = (Dealing::for_elements(&brick, &orders)?, brick.grid(in_order.iter().copied()));
    let pass = Pass { blocks: brick.bricks_in(&grid), items: dealing.items(&brick), ..Pass::default() };
    let shape = BrickShape { room_bytes: room_bytes as u16, ..BrickShape::default() };
    brick.into_traversal(problem, &dealing, [&padded(&dealing.digits, 2), &padded(&grid, 2)], shape, (pass, None))
}

/// The first `reduced_rank` axes of the choice are the reduced ones.
pub fn reduction(choice: &Choice, problem: &Problem, reduced_rank: usize) -> Option<Traversal> {
    let (axes, families, threads) = (&choice.space.axes[..], Family::all_of(choice), choice.threads());
    let leader = families.iter().find(|family| family.head() == choice.leader)?;
    let others = (0..axes.len()).filter(|axis| !leader.order.contains(axis));
    let order: Vec<_> = leader.order.iter().copied().chain(others).collect();
    let (reduced, kept): (Vec<_>, Vec<_>) = order.iter().partition(|&&axis| axis < reduced_rank);

    let mut growth = growth(choice, &families, ROOM_BYTES_IN_REDUCING);
    let lengthen_runs = |extents: &mut [i64], count: i64| cover(axes, extents, &order, count);
    growth.grow_up_to((RUN_BYTES_IN_REDUCING / leader.bytes).min(threads), lengthen_runs);
    growth.grow_up_to(MAX_VOLUME, |extents, count| cover(axes, extents, &reduced, count));
    if reduced.iter().all(|&axis| growth.extents[axis] == axes[axis].length) {
        growth.grow(MAX_VOLUME, lengthen_runs);
    }
    let brick = Brick::new(choice, growth.finish(choice.leader, leader.bytes), &families)?;

    let [reduced_digits, kept_digits] = [&reduced, &kept].map(|group| brick.within(group.iter().copied()));
    let [reduced_grid, kept_grid] = [&reduced, &kept].map(|group| brick.grid(group.iter().copied()));
    let [length, groups] = [&reduced_grid, &kept_grid].map(|grid| brick.bricks_in(grid));
    let (dealing, workers) = Dealing::for_reduction(&brick, [&reduced_digits, &kept_digits], length > 1)?;
    let results: i64 = kept_digits.iter().map(|&axis| brick.extents[axis]).product();
    let wanted = BLOCKS_WANTED_IN_REDUCING[usize::from(results > FEW_RESULTS)];
    let splits = parts(length, parts(length, (wanted / groups).max(1)).min(MAX_BRICKS_IN_SPLIT));
    let (outputs, items) = (groups * results, dealing.items(&brick));
    let arranged = |blocks: i64, count: i64, apart: i64| Pass {
        blocks,
        pieces: [results, groups],
        length,
        items,
        edges: apart.ilog2().into(),
        share: count.ilog2().into(),
        outputs,
        splits,
        finishing: false,
    };
    // In finishing, what counts is how many loads a thread must wait for in turn.
    let finishers = power_above(splits / 4).min(threads);
    let finish =
        Pass { finishing: true, ..arranged(parts(outputs, threads / finishers), finishers, threads / finishers) };
    let passes =
        (arranged(groups * splits, workers.count, workers.apart), (splits > 1).then_some((finish, splits * outputs)));

    let digits = [padded(&reduced_digits, 1), padded(&kept_digits, 1)];
    let grid = [padded(&kept_grid, 1), padded(&reduced_grid, 1)];
    let (reduced_digits, kept_grid) = (digits[0].len() as u8, grid[0].len() as u8);
    let shape = BrickShape { reduced_digits, kept_grid, room_bytes: ROOM_BYTES_IN_REDUCING as u16, outer_rank: 0 };
    brick.into_traversal(problem, &dealing, [&digits.concat(), &grid.concat()], shape, passes)
}

/// Lists of a few lengths share a variant.
fn padded(axes: &[usize], fewest: usize) -> Vec<Option<usize>> {
    (0..axes.len().max(fewest)).map(|place| axes.get(place).copied()).collect()
}

impl<'a> Brick<'a> {
    fn new(choice: &'a Choice, extents: Dims, families: &'a [Family]) -> Option<Self> {
        let stagings = families.iter().filter_map(|family| family.staging(&choice.space.axes, &extents)).collect();
        let brick = Self { choice, extents, stagings };
        (brick.partial_axes().count() <= geometry::MAX_PARTIAL_AXES).then_some(brick)
    }

    fn staging_of(&self, track: usize) -> Option<&Staging<'a>> {
        self.stagings.iter().find(|staging| staging.family.members.iter().any(|&(member, _)| member == track))
    }

    /// A track's stride within the brick.
    fn stride(&self, axis: usize, track: usize) -> i64 {
        self.staging_of(track).map_or(self.choice.space.axes[axis].strides[track], |staging| staging.pitches[axis])
    }

    fn bricks_along(&self, axis: usize) -> i64 {
        parts(self.choice.space.axes[axis].length, self.extents[axis])
    }

    fn bricks_in(&self, grid: &[usize]) -> i64 {
        grid.iter().map(|&axis| self.bricks_along(axis)).product()
    }

    /// Those that a brick has a part of.
    fn partial_axes(&self) -> impl Iterator<Item = usize> {
        (0..self.extents.len()).filter(|&axis| self.extents[axis] > 1 && self.bricks_along(axis) > 1)
    }

    fn within(&self, axes: impl Iterator<Item = usize>) -> Vec<usize> {
        axes.filter(|&axis| self.extents[axis] > 1).collect()
    }

    /// Bricks that meet within a run come one after another, so that the cache joins their parts of a sector.
    fn grid(&self, axes: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut grid: Vec<_> = axes.filter(|&axis| self.bricks_along(axis) > 1).collect();
        grid.sort_by_key(|&axis| self.extents[axis] == 1);
        grid
    }
}
