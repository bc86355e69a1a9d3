//! Reductions on threads whose inputs are each used many times, and so are worth keeping in shared memory.
//!
//! As for other reductions, nothing here depends on the card, and alignment changes only how results are stored.

use super::choice::{Choice, Pass, Traversal, parts};
use super::profile::Profile;
use crate::backend::Limits;
use crate::codegen::{Path, Stepping};
use crate::kernel::problem::Problem;
use crate::layout::{Axis, Space};

/// As `Reach` in `gpu_broadcast.hpp`.
const WITH_X: u64 = 1;
const WITH_Y: u64 = 2;
const WITH_TERM: u64 = 4;
const SLIDING: u64 = 7;
const ALONG_TERMS: u64 = 8;
/// `Variant::reach` has four bits for each.
const MAX_TRACKS: usize = 16;

/// Below these, the time goes into the launch, or into storing the results.
const MIN_ELEMENTS: i64 = 1 << 20;
const MIN_TERMS: i64 = 16;
/// Below these, most of a tile would be idle.
const MIN_SIDE: i64 = 32;
const MIN_LINE: i64 = 256;
const THREADS_IN_LINE: u16 = 128;
/// Enough threads to fill the largest cards.
const THREADS_WANTED: i64 = 1 << 17;
/// A sum of more terms is split to keep its rounding error low, as far as there is room for the partial results.
const MAX_TERMS_IN_SPLIT: i64 = 4096;
const MIN_TERMS_IN_SPLIT: i64 = 128;
const MAX_PARTIALS: i64 = 1 << 26;
const MAX_SHARED_BYTES: i64 = 40 << 10;

/// The tile's axes, by their places among the kept ones, and what each track changes with.
struct Tile {
    x: usize,
    y: Option<usize>,
    reaches: Vec<u64>,
}

/// `None` if the ordinary traversal is as good.
pub fn in_tiles(
    profile: &Profile,
    limits: &Limits,
    problem: &Problem,
    [kept, reduced]: [&Space; 2],
) -> Option<Traversal> {
    let is_large = kept.count().saturating_mul(reduced.count()) >= MIN_ELEMENTS && reduced.count() >= MIN_TERMS;
    if !is_large || !profile.may_be_tiled || profile.kinds.len() > MAX_TRACKS {
        return None;
    }
    let term = (0..reduced.axes.len()).rev().max_by_key(|&axis| reduced.axes[axis].length)?;
    let tile = find_tile(profile, kept, &reduced.axes[term])?;

    let single = Axis { length: 1, strides: profile.kinds.iter().map(|_| 0).collect() };
    let mut space = kept.clone();
    space.axes.clear();
    space
        .axes
        .extend([&kept.axes[tile.x], &reduced.axes[term], tile.y.map_or(&single, |y| &kept.axes[y])].map(Axis::clone));
    space.axes.extend((0..reduced.axes.len()).filter(|&axis| axis != term).map(|axis| reduced.axes[axis].clone()));
    let (column_rank, is_other) = (space.axes.len() as u8, |&axis: &usize| axis != tile.x && Some(axis) != tile.y);
    space.axes.extend((0..kept.axes.len()).filter(is_other).map(|axis| kept.axes[axis].clone()));
    space.origins.iter_mut().zip(&reduced.origins).for_each(|(origin, more)| *origin += more);
    let mut choice = Choice::new(profile, limits, problem, space, 0);
    (choice.variant.path, choice.variant.column_rank) = (Path::Broadcast, column_rank);
    choice.variant.reach = tile.reaches.iter().rev().fold(0, |all, reach| all << 4 | reach);
    arrange(choice, &tile)
}

/// Its x is the axis along which the results lie closest, of those that serve.
fn find_tile(profile: &Profile, kept: &Space, term: &Axis) -> Option<Tile> {
    let result = profile.kinds.iter().position(|kind| kind.result && kind.written)?;
    let mut axes: Vec<_> = (0..kept.axes.len()).filter(|&axis| kept.axes[axis].length >= MIN_SIDE).collect();
    axes.sort_by_key(|&axis| kept.axes[axis].strides[result].abs());
    let lines = axes.iter().filter(|&&x| kept.axes[x].length >= MIN_LINE).map(|&x| (x, None));
    let planes = axes.iter().flat_map(|&x| axes.iter().filter(move |&&y| y != x).map(move |&y| (x, Some(y))));
    lines.chain(planes).find_map(|(x, y)| {
        let reach = |number: usize| {
            let [across, along] = [&kept.axes[x], term].map(|axis| axis.strides[number]);
            let (down, kind) = (y.map_or(0, |y| kept.axes[y].strides[number]), profile.kinds[number]);
            let sides = WITH_X * u64::from(across != 0) + WITH_Y * u64::from(down != 0);
            match (sides, y) {
                _ if kind.result || kind.bits == 0 => Some(0),
                _ if along == 0 => Some(sides),
                (0, _) => Some(WITH_TERM),
                (WITH_X, None) if across == along => Some(SLIDING),
                (WITH_X | WITH_Y, Some(_)) => {
                    Some(sides | WITH_TERM | if along.abs() < (across + down).abs() { ALONG_TERMS } else { 0 })
                }
                _ => None,
            }
        };
        Some(Tile { x, y, reaches: (0..profile.kinds.len()).map(reach).collect::<Option<_>>()? })
    })
}

fn arrange(mut choice: Choice, tile: &Tile) -> Option<Traversal> {
    let [columns, terms, rows] = [0, 1, 2].map(|axis| choice.space.axes[axis].length);
    let column_rank = usize::from(choice.variant.column_rank);
    let (lines, others) = (choice.count_of(3..column_rank), choice.count_of(column_rank..));
    let results = columns * rows * others;
    let result_bits = || choice.profile.kinds.iter().filter(|kind| kind.result).map(|kind| kind.bits);
    let is_slim = choice.profile.is_light()
        && choice.profile.plain_accumulator
        && choice.widest().max(result_bits().sum()) <= 32
        && !tile.reaches.contains(&(WITH_X | WITH_Y));
    let vector = (128 / result_bits().max()?.max(32)).max(1);

    let (width, threads, down) = match tile.y {
        None => {
            let is_long = columns >= 4 * MIN_LINE && results >= 4 * THREADS_WANTED;
            (if is_slim && is_long { 8 } else { 4 }, i64::from(THREADS_IN_LINE), 1)
        }
        Some(_) => {
            let is_large = columns.min(rows) >= 128 && results >= 16 * THREADS_WANTED;
            (if is_slim && is_large { 8 } else { 4 }, choice.threads(), 16)
        }
    };
    let height = if down > 1 { width } else { 1 };
    let sides = [threads / down * width, down * height];
    let shared_bytes = |chunk: i64| {
        let bytes = |(number, &reach): (usize, &u64)| {
            choice.kind(number).bits / 8
                * match reach & SLIDING {
                    SLIDING => sides[0] + chunk,
                    WITH_TERM => chunk,
                    ..WITH_TERM => 0,
                    _ => (sides[0] + 4) * chunk,
                }
        };
        tile.reaches.iter().enumerate().map(bytes).sum::<i64>()
    };
    let longest = if down > 1 { 16 } else { 128 };
    let chunk = [128, 16, 8].into_iter().find(|&chunk| chunk <= longest && shared_bytes(chunk) <= MAX_SHARED_BYTES)?;

    choice.set_steppings(Choice::column_stepping);
    choice.variant.vector = vector as u16;
    let is_whole = |number: usize| {
        let stepping = choice.variant.steppings[number];
        !choice.kind(number).result || (stepping != Stepping::Reversed && choice.is_aligned(number))
    };
    if columns % vector != 0 || !choice.numbers().all(is_whole) {
        choice.variant.vector = 1;
    }
    (choice.variant.threads, choice.variant.batch) = (threads as u16, chunk as u8);
    choice.variant.tile = [width as u16, height as u16];

    let pieces = [parts(columns, sides[0]), parts(rows, sides[1])];
    let (tiles, length) = (pieces[0] * pieces[1] * others, parts(terms, chunk));
    let (items, in_split) = (length * lines, tiles * sides[0] * sides[1]);
    let for_threads = (THREADS_WANTED / (tiles * threads)).min(terms * lines / MIN_TERMS_IN_SPLIT);
    let for_rounding = (terms * lines / MAX_TERMS_IN_SPLIT).min(MAX_PARTIALS / in_split);
    let share = parts(items, for_threads.max(for_rounding).max(1));
    let splits = parts(items, share);
    let pass = Pass { blocks: tiles * splits, pieces, outputs: tiles, length, items, share, splits, ..Pass::default() };
    let finish = Pass { blocks: tiles, edges: splits, splits: 1, finishing: true, ..pass };
    Some(choice.finish(pass, (splits > 1).then_some((finish, splits * in_split))))
}
