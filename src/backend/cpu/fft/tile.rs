//! Moving lines between an array and a tile.

use super::method::Real;

/// The side of the squares that are turned over in registers.
const SQUARE: usize = 4;
/// Rows far apart defeat the hardware's prefetcher, so they are asked for this many ahead.
const ROWS_AHEAD: usize = 16;

/// Copies `lines` lines of `length` real or complex elements. Strides are along a line, then between lines.
///
/// # Safety
/// Both sides are valid for those strides, and do not overlap.
#[inline]
pub unsafe fn copy<T: Real>(
    from: *const T,
    from_strides: [isize; 2],
    to: *mut T,
    to_strides: [isize; 2],
    shape: [usize; 2],
    real: bool,
) {
    // SAFETY: the caller's promise. Elements move as integers, which need not be aligned here.
    unsafe {
        match size_of::<T>() * if real { 1 } else { 2 } {
            4 => copy_as::<u32>(from.cast(), from_strides, to.cast(), to_strides, shape),
            8 => copy_as::<u64>(from.cast(), from_strides, to.cast(), to_strides, shape),
            _ => copy_as::<[u64; 2]>(from.cast(), from_strides, to.cast(), to_strides, shape),
        }
    }
}

unsafe fn copy_as<E: Copy>(
    from: *const E,
    from_strides: [isize; 2],
    to: *mut E,
    to_strides: [isize; 2],
    [length, lines]: [usize; 2],
) {
    let offset =
        |strides: [isize; 2], index: usize, line: usize| index as isize * strides[0] + line as isize * strides[1];
    let source = |index, line| from.wrapping_offset(offset(from_strides, index, line));
    let target = |index, line| to.wrapping_offset(offset(to_strides, index, line));
    // SAFETY: every index and line below is within the shape.
    let one = |index, line| unsafe { target(index, line).write_unaligned(source(index, line).read_unaligned()) };

    let (gathers, scatters) = (from_strides[1] == 1 && to_strides[0] == 1, from_strides[0] == 1 && to_strides[1] == 1);
    if lines >= SQUARE && (gathers || scatters) {
        let (whole_length, whole_lines) = (length - length % SQUARE, lines - lines % SQUARE);
        let (from_step, to_step) = (from_strides[usize::from(!gathers)], to_strides[usize::from(gathers)]);
        for index in (0..whole_length).step_by(SQUARE) {
            for ahead in index + ROWS_AHEAD..index + ROWS_AHEAD + SQUARE {
                prefetch(if gathers { source(ahead, 0) } else { target(ahead, 0) }, lines);
            }
            for line in (0..whole_lines).step_by(SQUARE) {
                // SAFETY: the square is within the shape.
                unsafe { turn_square(source(index, line), from_step, target(index, line), to_step) };
            }
            (index..index + SQUARE).for_each(|index| (whole_lines..lines).for_each(|line| one(index, line)));
        }
        (whole_length..length).for_each(|index| (0..lines).for_each(|line| one(index, line)));
    } else if lines > 1 && [from_strides, to_strides].iter().any(|strides| strides[1].abs() < strides[0].abs()) {
        (0..length).for_each(|index| (0..lines).for_each(|line| one(index, line)));
    } else {
        (0..lines).for_each(|line| (0..length).for_each(|index| one(index, line)));
    }
}

#[inline(always)]
unsafe fn turn_square<E: Copy>(from: *const E, from_step: isize, to: *mut E, to_step: isize) {
    // SAFETY: the caller's square has `SQUARE` contiguous elements in each row, on both sides.
    unsafe {
        let rows: [[E; SQUARE]; SQUARE] =
            std::array::from_fn(|row| from.offset(row as isize * from_step).cast::<[E; SQUARE]>().read_unaligned());
        for column in 0..SQUARE {
            to.offset(column as isize * to_step).cast::<[E; SQUARE]>().write_unaligned(rows.map(|row| row[column]));
        }
    }
}

#[inline(always)]
pub fn prefetch<E>(row: *const E, elements: usize) {
    for byte in (0..elements * size_of::<E>()).step_by(super::method::CACHE_LINE) {
        super::vector::prefetch_line(row.cast::<u8>().wrapping_add(byte));
    }
}
