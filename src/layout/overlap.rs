//! Exact overlap of strided views, as a bounded knapsack problem: is there a sum of steps that equals a distance?

use super::View;
use smallvec::SmallVec;

/// Past this many tries the answer is "they overlap", the safe one. Only contrived strides get near it.
const MOST_TRIES: u32 = 100_000;

/// A step that can be taken from 0 to `times` times.
#[derive(Clone, Copy)]
struct Term {
    step: i128,
    times: i128,
}

type Terms = SmallVec<[Term; 12]>;

fn terms(shape: &[i64], strides: &[i64], unit: u64) -> Terms {
    let moving = shape.iter().zip(strides).filter(|&(&length, _)| length > 1);
    let unit = i128::from(unit);
    moving
        .map(|(&length, &stride)| Term { step: i128::from(stride).abs() * unit, times: (length - 1).into() })
        .collect()
}

/// For views whose extents intersect.
#[inline(never)]
pub fn between(first: &View, second: &View) -> bool {
    if first.layout.is_contiguous() && second.layout.is_contiguous() {
        return true;
    }
    // Walk up from the bottom of one and down from the top of the other, half-byte by half-byte, until they meet.
    let mut all = Terms::new();
    for view in [first, second] {
        all.extend(terms(view.layout.shape(), view.layout.strides(), view.dtype.nibbles()));
        all.push(Term { step: 1, times: i128::from(view.dtype.nibbles()) - 1 });
    }
    reaches(all, i128::from(second.extent().end) - 1 - i128::from(first.extent().start), &mut 0)
}

/// Whether two indices of one non-empty layout name the same element.
pub fn within(shape: &[i64], strides: &[i64]) -> bool {
    let mut axes = terms(shape, strides, 1);
    axes.sort_unstable_by_key(|term| term.step);
    let mut tries = 0;
    // Some largest axis moves forward by one or more, and the smaller ones, moving either way, cancel it.
    (0..axes.len()).any(|largest| {
        let (smaller, axis) = (&axes[..largest], axes[largest]);
        let distance = smaller.iter().map(|term| term.step * term.times).sum::<i128>() - axis.step;
        distance >= 0 && {
            let mut all: Terms = smaller.iter().map(|term| Term { times: 2 * term.times, ..*term }).collect();
            all.push(Term { times: axis.times - 1, ..axis });
            reaches(all, distance, &mut tries)
        }
    })
}

fn reaches(mut all: Terms, distance: i128, tries: &mut u32) -> bool {
    all.retain(|term| term.step > 0 && term.times > 0);
    all.sort_unstable_by_key(|term| term.step);
    // A step that the one below it bridges without a gap only lengthens that one.
    let mut merged = Terms::new();
    for term in all {
        match merged.last_mut() {
            Some(below) if term.step % below.step == 0 && term.step / below.step <= below.times + 1 => {
                below.times += term.step / below.step * term.times;
            }
            _ => merged.push(term),
        }
    }
    search(&merged, distance, tries)
}

fn search(ascending: &[Term], distance: i128, tries: &mut u32) -> bool {
    let Some((largest, rest)) = ascending.split_last() else {
        return distance == 0;
    };
    if distance % ascending.iter().fold(0, |common, term| gcd(common, term.step)) != 0 {
        return false;
    }
    let beyond_rest = distance - rest.iter().map(|term| term.step * term.times).sum::<i128>();
    let fewest = (beyond_rest.max(0) + largest.step - 1) / largest.step;
    (fewest..=largest.times.min(distance / largest.step)).any(|times| {
        *tries += 1;
        *tries > MOST_TRIES || search(rest, distance - times * largest.step, tries)
    })
}

fn gcd(first: i128, second: i128) -> i128 {
    if second == 0 { first } else { gcd(second, first % second) }
}
