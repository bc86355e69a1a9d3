//! The passes of a transform on the chip, and the threads that share them.

use crate::codegen::LineShape;
use crate::kernel::parts;

/// A line is at most the shared memory of any card, in two halves.
const MAX_LINE_BYTES: i64 = 64 << 10;
const MIN_POINTS: i64 = 8;
const SMALL_BLOCK_THREADS: [i64; 2] = [56, 192];
const MIN_PERCENT_FILLED: i64 = 90;
const MAX_THREADS: i64 = 512;
/// Those of a multiprocessor, on every card.
const REGISTERS: i64 = 65_536;
const MAX_RESIDENT_BLOCKS: i64 = 16;
/// Lines that lie across memory go side by side in a block, so that it uses whole cache lines, or at least sectors.
const BYTES_WANTED_ACROSS: i64 = 128;
const MIN_BYTES_ACROSS: i64 = 64;
const RADICES: [i64; 13] = [16, 15, 14, 12, 10, 9, 8, 7, 6, 5, 4, 3, 2];
/// How many points a thread may hold. Up to `FEW_POINTS`, half the registers are enough.
const POINTS_HELD: [i64; 6] = [8, 10, 12, 16, 18, 21];
const FEW_POINTS: i64 = 10;

/// `None` if the lines cannot stay on the chip. `length` is that of the real side, if there is one.
pub fn choose(length: i64, is_real: bool, point_bytes: i64, is_across: bool) -> Option<LineShape> {
    let points = if is_real && length % 2 == 0 { length / 2 } else { length };
    let [fewest_lines, wanted_lines] =
        if is_across { [MIN_BYTES_ACROSS, BYTES_WANTED_ACROSS].map(|bytes| bytes / point_bytes) } else { [1, 1] };
    let most_lines = MAX_LINE_BYTES / point_bytes / points;
    if points < MIN_POINTS || most_lines < fewest_lines {
        return None;
    }
    let mut best: Option<(i64, LineShape)> = None;
    for radices in factorisations(points, RADICES[0]) {
        for held in POINTS_HELD.into_iter().filter(|&held| held >= radices[0]) {
            let team = radices.iter().map(|radix| parts(points / radix, held / radix)).max().unwrap_or(1);
            let lines = lines_in_block(team, wanted_lines).min(MAX_THREADS / team).min(most_lines);
            if lines < fewest_lines {
                continue;
            }
            // Each pass costs about the same for each register, whether that holds a point or not.
            let registers = radices.iter().map(|radix| team * radix * parts(points / radix, team)).sum::<i64>();
            // Fewer threads run at once if they are large, and they then wait for memory together.
            let cost = registers * if held > FEW_POINTS { 9 + held / 5 } else { 10 };
            if best.as_ref().is_none_or(|&(least, _)| cost < least) {
                let registers_each = if held > FEW_POINTS { 128 } else { 64 } * point_bytes / 8;
                let resident_blocks =
                    (REGISTERS / registers_each / (parts(team * lines, 32) * 32)).clamp(1, MAX_RESIDENT_BLOCKS);
                let (radices, keeps_twiddles) = (radices.clone(), held > FEW_POINTS && !is_across);
                best = Some((
                    cost,
                    LineShape { length, is_real, is_across, radices, team, lines, keeps_twiddles, resident_blocks },
                ));
            }
        }
    }
    best.map(|(_, shape)| shape)
}

/// All of a block's lines wait at each barrier, so it has as few as nearly fill their warps.
fn lines_in_block(team: i64, wanted_lines: i64) -> i64 {
    let fewest = wanted_lines.max(parts(SMALL_BLOCK_THREADS[0], team));
    let fills_warps = |threads: i64| threads * 100 >= parts(threads, 32) * 32 * MIN_PERCENT_FILLED;
    (fewest..=SMALL_BLOCK_THREADS[1] / team).find(|lines| fills_warps(team * lines)).unwrap_or(fewest)
}

/// Every way to write `points` as a product of descending radices, of which none is above `largest`.
fn factorisations(points: i64, largest: i64) -> Vec<Vec<i64>> {
    if points == 1 {
        return vec![Vec::new()];
    }
    let mut all = Vec::new();
    for radix in RADICES.into_iter().filter(|&radix| radix <= largest && points % radix == 0) {
        all.extend(factorisations(points / radix, radix).into_iter().map(|rest| [vec![radix], rest].concat()));
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_with_small_factors_has_passes_that_fit_a_block() {
        for length in MIN_POINTS..=8192 {
            let rest = [2, 3, 5, 7].into_iter().fold(length, |mut rest, prime| {
                while rest % prime == 0 {
                    rest /= prime;
                }
                rest
            });
            let shape = choose(length, false, 8, false);
            assert_eq!(shape.is_some(), rest == 1, "{length}");
            if let Some(LineShape { radices, team, lines, .. }) = shape {
                assert_eq!(radices.iter().product::<i64>(), length);
                assert!((16..=MAX_THREADS).contains(&(team * lines)), "{length}");
            }
        }
    }
}
