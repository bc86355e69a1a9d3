//! The method for batches of short lines whose lengths have no prime factor above 5: each lane of a vector has its own
//! line, so the arithmetic needs no shuffles, and lines that lie across memory need no transposing.

mod butterfly;
mod traffic;

pub use butterfly::Point;

use super::method::{Method, Real, Side, mirror_twiddle};
use super::vector::{Vector, has_vectors};
use crate::backend::FftProblem;
use butterfly::butterfly;
use traffic::Traffic;

const LONGEST: usize = 4096;
/// Lines that lie across memory are moved this many groups of lanes at a time, to use each page that is touched.
const GROUPS_ACROSS: usize = 4;
/// A block of this many points gets all its remaining stages while it is in the first-level cache.
const POINTS_IN_CACHE: usize = 400;

/// One step of decimation in frequency, in place.
struct Stage<T> {
    radix: usize,
    /// Between the points of one butterfly.
    gap: usize,
    /// For each butterfly of a block, those of its outputs but the first.
    twiddles: Vec<(T, T)>,
}

pub struct Lanes<T> {
    sides: [Traffic; 2],
    real_side: Option<usize>,
    /// Of the complex transform, which for real lines is half theirs.
    length: usize,
    stages: Vec<Stage<T>>,
    /// Where the stages leave each point of the output. An inverse transform is a forward one read backwards.
    places: Vec<u16>,
    /// For real lines, those of bins 1, 2, ...
    mirror_twiddles: Vec<(T, T)>,
    factor: T,
    groups: usize,
}

impl<T: Real> Lanes<T> {
    /// `None` where rustfft is needed or faster. A row has this many `lines`.
    pub fn new(problem: &FftProblem, sides: [Side; 2], lines: usize) -> Option<Self> {
        let (points, real_side) = (problem.points() as usize, problem.real_side());
        let length = if real_side.is_some() { points / 2 } else { points };
        let sides = sides.each_ref().map(Traffic::new);
        let (across, lanes) = (sides.iter().any(Traffic::is_across), T::Vector::LANES);
        let possible = has_vectors() && (2..=LONGEST).contains(&length) && (real_side.is_none() || points % 2 == 0);
        // rustfft is at its best on contiguous complex lines whose factors are 2 and 3, unless they are long and many.
        let long_and_many = length > 1024 && lines >= 256;
        let beats_rustfft = across || real_side.is_some() || length % 5 == 0 || long_and_many;
        if !(possible && beats_rustfft && 3 * lines.next_multiple_of(lanes) <= 4 * lines) {
            return None;
        }
        let stages = stages(length)?;
        let place = |bin: usize| {
            let rest = if problem.inverse { (length - bin) % length } else { bin };
            stages
                .iter()
                .fold((0, rest), |(place, rest), stage| (place + rest % stage.radix * stage.gap, rest / stage.radix))
                .0
        };
        let places = (0..length).map(place).chain([length]).take(sides[1].points).map(|place| place as u16).collect();
        let mirrored = if real_side.is_some() { length / 2 } else { 0 };
        let mirror_twiddles = (1..=mirrored).map(|bin| mirror_twiddle(problem, bin)).collect();
        let factor = T::narrow(if real_side == Some(0) { problem.factor / 2.0 } else { problem.factor });
        let groups = if across { GROUPS_ACROSS } else { 1 };
        Some(Self { sides, real_side, length, stages, places, mirror_twiddles, factor, groups })
    }

    /// From one group of lanes to the next: room for a real line's last bin, and odd, to spread them over the cache.
    fn pitch(&self) -> usize {
        (self.length + 1) | 1
    }

    /// # Safety
    /// `has_vectors` holds, and `group` has `pitch` points.
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
    unsafe fn transform(&self, group: *mut Point<T::Vector>) {
        let length = self.length;
        // SAFETY: every place is at most `length`.
        unsafe {
            if self.real_side == Some(1) {
                let (first, last) = ((*group).re, (*group.add(length)).re);
                *group = Point { re: first + last, im: first - last };
                self.mix_mirrored(|bin| group.add(bin));
            }
            run_stages(&self.stages, group, length);
            if self.real_side == Some(0) {
                let (Point { re, im }, zero) = (*group + *group, T::Vector::splat(T::zero()));
                (*group, *group.add(length)) = (Point { re: re + im, im: zero }, Point { re: re - im, im: zero });
                self.mix_mirrored(|bin| group.add(self.places[bin].into()));
            }
        }
    }

    /// The butterfly between each bin of a real line and its mirror image.
    #[inline(always)]
    unsafe fn mix_mirrored(&self, at: impl Fn(usize) -> *mut Point<T::Vector>) {
        for (index, &twiddle) in self.mirror_twiddles.iter().enumerate() {
            let (low, high) = (at(index + 1), at(self.length - 1 - index));
            // SAFETY: the caller gives valid points.
            unsafe { (*low, *high) = (*low).mixed(*high, (*low).broadcast(twiddle)) };
        }
    }
}

impl<T: Real> Method<T> for Lanes<T> {
    fn width(&self) -> usize {
        self.groups * T::Vector::LANES
    }

    fn scratch_bytes(&self) -> usize {
        self.groups * self.pitch() * size_of::<Point<T::Vector>>()
    }

    unsafe fn run(&self, from: *const T, to: *mut T, count: usize, scratch: u64) {
        let ([input, output], lanes, pitch) = (self.sides, T::Vector::LANES, self.pitch());
        let (first, groups) = (scratch as *mut Point<T::Vector>, count.div_ceil(lanes));
        let [loaded, stored] = self.sides.map(|side| if side.is_across() { count / lanes } else { 0 });
        let start = |side: Traffic, group: usize| (group * lanes) as isize * side.to_next_line;
        // SAFETY: `new` found the features, and each group has its part of the caller's lines and of the scratch. In
        // place, a line is loaded before anything is stored over it.
        unsafe {
            if loaded > 0 {
                input.load_across(from, first, loaded, pitch);
            }
            for group in 0..groups {
                let (points, lines) = (first.add(group * pitch), lanes.min(count - group * lanes));
                if group >= loaded {
                    input.load(from.offset(start(input, group)), lines, points);
                }
                self.transform(points);
                if group >= stored {
                    output.store(points, &self.places, self.factor, to.offset(start(output, group)), lines);
                }
            }
            if stored > 0 {
                output.store_across(first, stored, pitch, &self.places, self.factor, to);
            }
        }
    }
}

/// `None` if a factor has no butterfly.
fn stages<T: Real>(length: usize) -> Option<Vec<Stage<T>>> {
    let (mut stages, mut block) = (Vec::new(), length);
    while block > 1 {
        // The last stage has no twiddles, and so the registers for the largest butterfly.
        let twos = block.trailing_zeros();
        let radix = match [5, 3].into_iter().find(|&radix| block.is_multiple_of(radix)) {
            Some(odd) => odd,
            None if twos == 0 => return None,
            None if twos == 1 => 2,
            None if twos == 3 || twos == 6 => 8,
            None => 4,
        };
        let twiddle = |turns: usize| {
            let (sine, cosine) = (std::f64::consts::TAU * turns as f64 / block as f64).sin_cos();
            (T::narrow(cosine), T::narrow(-sine))
        };
        let gap = block / radix;
        let twiddles = (0..gap).flat_map(|index| (1..radix).map(move |output| index * output)).map(twiddle).collect();
        stages.push(Stage { radix, gap, twiddles });
        block = gap;
    }
    Some(stages)
}

/// # Safety
/// `has_vectors` holds, and `points` are the `length` of one block of the first stage.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
unsafe fn run_stages<T: Real>(stages: &[Stage<T>], points: *mut Point<T::Vector>, length: usize) {
    // SAFETY: each stage's blocks fill those of the one before.
    unsafe {
        for stage in if length > POINTS_IN_CACHE { &stages[..1] } else { stages } {
            match stage.radix {
                2 => stage.run::<2>(points, length),
                3 => stage.run::<3>(points, length),
                4 => stage.run::<4>(points, length),
                5 => stage.run::<5>(points, length),
                _ => stage.run::<8>(points, length),
            }
        }
        if length > POINTS_IN_CACHE {
            for start in (0..length).step_by(stages[0].gap) {
                run_stages(&stages[1..], points.add(start), stages[0].gap);
            }
        }
    }
}

impl<T: Real> Stage<T> {
    /// # Safety
    /// As for `run_stages`, with any number of whole blocks.
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
    #[inline(never)]
    unsafe fn run<const RADIX: usize>(&self, points: *mut Point<T::Vector>, length: usize) {
        let gap = self.gap;
        // SAFETY: a butterfly's points are within its block.
        let run_one = |first: *mut Point<T::Vector>, twiddles: Option<&[(T, T)]>| unsafe {
            let mut values = [*first; RADIX];
            for (k, value) in values.iter_mut().enumerate() {
                *value = *first.add(k * gap);
            }
            butterfly(&mut values);
            *first = values[0];
            for k in 1..RADIX {
                *first.add(k * gap) = if let Some(twiddles) = twiddles {
                    values[k].times(values[k].broadcast(twiddles[k - 1]))
                } else {
                    values[k]
                };
            }
        };
        let (mut block, end) = (points, points.wrapping_add(length));
        while block < end {
            run_one(block, None);
            for (index, twiddles) in self.twiddles.chunks_exact(RADIX - 1).enumerate().skip(1) {
                run_one(block.wrapping_add(index), Some(twiddles));
            }
            block = block.wrapping_add(RADIX * gap);
        }
    }
}
