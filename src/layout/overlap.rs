//! Exact overlap and containment of strided views, as a bounded knapsack problem: is there a sum of steps that equals
//! a distance?

use smallvec::SmallVec;

/// Past this many tries a search gives up, and its caller takes the safe answer. Only contrived strides get near it.
const MAX_TRIES: u32 = 100_000;

/// A step that can be taken from 0 to `times` times.
#[derive(Clone, Copy, PartialEq)]
pub struct Term {
    step: i128,
    times: i128,
}

pub type Terms = SmallVec<[Term; 12]>;

fn terms(shape: &[i64], strides: &[i64], unit: u64) -> Terms {
    let moving = shape.iter().zip(strides).filter(|&(&length, _)| length > 1);
    let unit = i128::from(unit);
    moving
        .map(|(&length, &stride)| Term { step: i128::from(stride).abs() * unit, times: (length - 1).into() })
        .collect()
}

/// The steps that lead from the lowest half-byte of a view to each of the others.
pub fn half_byte_terms(shape: &[i64], strides: &[i64], element_half_bytes: u64) -> Terms {
    let mut all = terms(shape, strides, element_half_bytes);
    all.push(Term { step: 1, times: i128::from(element_half_bytes) - 1 });
    all
}

/// Whether two views share any memory. `distance` leads from the first's lowest half-byte to the second's highest.
pub fn between(mut first: Terms, second: Terms, distance: i64) -> bool {
    // The search walks up from the bottom of one view and down from the top of the other, until the two meet.
    first.extend(second);
    reaches(&merged(first), distance.into(), &mut 0).unwrap_or(true)
}

/// Whether two indices of one non-empty layout name the same element.
pub fn within(shape: &[i64], strides: &[i64]) -> bool {
    let mut axes = terms(shape, strides, 1);
    axes.sort_unstable_by_key(|term| term.step);
    let mut tries = 0;
    // Some largest axis moves forward by one or more, and the smaller ones, moving either way, cancel it.
    (0..axes.len()).any(|largest| {
        let (smaller, axis) = (&axes[..largest], axes[largest]);
        let distance = span(smaller) - axis.step;
        if distance < 0 {
            return false;
        }
        let mut all: Terms = smaller.iter().map(|term| Term { times: 2 * term.times, ..*term }).collect();
        all.push(Term { times: axis.times - 1, ..axis });
        reaches(&merged(all), distance, &mut tries).unwrap_or(true)
    })
}

/// Whether all the memory of `inner`, which begins `start` half-bytes into the extent of `outer`, belongs to `outer`.
pub fn contains(outer: Terms, inner: Terms, start: i64) -> bool {
    let [outer, inner] = [outer, inner].map(merged);
    (start == 0 && outer == inner) || covers(&outer, start.into(), &inner)
}

/// Whether `outer` reaches every place that `inner` reaches from `start`. What cannot be shown at once is halved.
fn covers(outer: &[Term], start: i128, inner: &[Term]) -> bool {
    if reaches(outer, start, &mut 0) != Some(true) {
        return false;
    }
    let Some((&largest, rest)) = inner.split_last() else { return true };
    if is_box_within(outer, start, inner) {
        return true;
    }
    let half = largest.times / 2;
    let halves = [(start, half), (start + (half + 1) * largest.step, largest.times - half - 1)];
    halves.into_iter().all(|(start, times)| {
        let mut part = Terms::from_slice(rest);
        if times > 0 {
            part.push(Term { times, ..largest });
        }
        covers(outer, start, &part)
    })
}

/// Whether each step of `inner` is a fixed move in the coordinates of `outer`, and all such moves stay in bounds.
fn is_box_within(outer: &[Term], start: i128, inner: &[Term]) -> bool {
    let Some(origin) = coordinates(outer, start) else { return false };
    let (mut lowest, mut highest) = (origin.clone(), origin.clone());
    for term in inner {
        let Some(next) = coordinates(outer, start + term.step) else { return false };
        for axis in 0..outer.len() {
            let moved = (next[axis] - origin[axis]) * term.times;
            lowest[axis] += moved.min(0);
            highest[axis] += moved.max(0);
        }
    }
    (0..outer.len()).all(|axis| lowest[axis] >= 0 && highest[axis] <= outer[axis].times)
}

/// How often each step is taken on the way to `distance`, if taking the largest steps first gets there.
fn coordinates(ascending: &[Term], mut distance: i128) -> Option<SmallVec<[i128; 12]>> {
    let mut found = SmallVec::from_elem(0, ascending.len());
    for (axis, term) in ascending.iter().enumerate().rev() {
        found[axis] = term.times.min(distance / term.step);
        distance -= found[axis] * term.step;
    }
    (distance == 0).then_some(found)
}

/// The same sums from fewer terms, in ascending order.
fn merged(mut all: Terms) -> Terms {
    all.retain(|term| term.step > 0 && term.times > 0);
    all.sort_unstable_by_key(|term| term.step);
    let mut merged = Terms::new();
    for term in all {
        match merged.last_mut() {
            // A step that the one below it bridges without a gap only lengthens that one.
            Some(below) if term.step % below.step == 0 && term.step / below.step <= below.times + 1 => {
                below.times += term.step / below.step * term.times;
            }
            _ => merged.push(term),
        }
    }
    merged
}

fn span(terms: &[Term]) -> i128 {
    terms.iter().map(|term| term.step * term.times).sum()
}

fn common_step(terms: &[Term]) -> i128 {
    terms.iter().fold(0, |common, term| bezout(common, term.step).0)
}

/// `None` if the search gave up.
fn reaches(ascending: &[Term], distance: i128, tries: &mut u32) -> Option<bool> {
    if distance <= 0 || distance > span(ascending) {
        return Some(distance == 0);
    }
    if distance % common_step(ascending) != 0 {
        return Some(false);
    }
    match *ascending {
        [_] => return Some(true),
        [small, large] => return Some(pair_reaches(small, large, distance)),
        _ => {}
    }
    // The small steps must supply what the large ones leave over. The split that leaves the fewest choices is taken.
    let choices = |split: usize| {
        let (small, large) = ascending.split_at(split);
        let (grain, floor) = (common_step(large), (distance - span(large)).max(0));
        let first = floor + (distance - floor) % grain;
        ((span(small).min(distance) - first).div_euclid(grain) + 1, first, grain, split)
    };
    let (count, first, grain, split) = (1..ascending.len()).map(choices).min()?;
    let (small, large) = ascending.split_at(split);
    for share in (0..count).map(|choice| first + choice * grain) {
        *tries += 1;
        if *tries > MAX_TRIES {
            return None;
        }
        if reaches(small, share, tries)? && reaches(large, distance - share, tries)? {
            return Some(true);
        }
    }
    Some(false)
}

/// Solves the linear Diophantine equation of two terms, whose common step divides `distance`.
fn pair_reaches(small: Term, large: Term, distance: i128) -> bool {
    let (common, inverse) = bezout(large.step, small.step);
    let period = small.step / common;
    let solution = inverse * (distance / common % period);
    let fewest = ((distance - small.step * small.times).max(0) + large.step - 1) / large.step;
    fewest + (solution - fewest).rem_euclid(period) <= large.times.min(distance / large.step)
}

/// The greatest common divisor, and a factor that makes `first` congruent to it modulo `second`.
fn bezout(first: i128, second: i128) -> (i128, i128) {
    let (mut current, mut next) = ((first, 1), (second, 0));
    while next.0 != 0 {
        let quotient = current.0 / next.0;
        (current, next) = (next, (current.0 - quotient * next.0, current.1 - quotient * next.1));
    }
    current
}
