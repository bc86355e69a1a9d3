//! Copies and fills between any layouts, with no compiler.

use crate::base::parallel;
use crate::layout::{Address, Axis, Dtype, Space};
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// Elements in one piece of work: a tile this large stays in the first-level cache.
const PIECE: i64 = 4096;
const PIECES_PER_THREAD: usize = 32;
/// The side of a tile, when source and destination run along different axes.
const TILE: i64 = 64;
/// Cache lines that lie a multiple of so many bytes apart share so few sets that a tile's evict each other.
const CROWDED_PITCH: i64 = 1024;

/// Copies `count` elements; steps are in half-bytes.
type Run = unsafe fn(to: Address, to_step: i64, from: Address, from_step: i64, count: i64);

/// # Safety
/// `to` and `from` are the addresses of operands 0 and 1 of `space`, valid and not overlapping.
pub unsafe fn copy(space: &Space, dtype: Dtype, to: Address, from: Address) {
    let run: Run = match dtype.bits() {
        4 => run_of_nibbles,
        8 => run_of::<u8>,
        16 => run_of::<u16>,
        32 => run_of::<u32>,
        64 => run_of::<u64>,
        _ => run_of::<[u64; 2]>,
    };
    let mut space = space.clone();
    if space.axes.len() == 1 {
        space.axes.push(Axis { length: 1, strides: [0, 0].into_iter().collect() });
    }
    let source_pace = |axis: &Axis| axis.strides[1].abs();
    let across = (1..space.axes.len()).find(|&k| source_pace(&space.axes[k]) == 1 && source_pace(&space.axes[0]) > 1);
    across.inspect(|&axis| space.promote(axis));

    let (inner, rows) = (&space.axes[0], &space.axes[1]);
    let width = inner.length.min(if across.is_some() { TILE } else { PIECE });
    let height = PIECE / width;
    let [columns, bands] = [(inner.length, width), (rows.length, height)].map(|(all, each)| (all + each - 1) / each);
    let pieces = (columns * bands * space.axes[2..].iter().map(|axis| axis.length).product::<i64>()) as usize;
    let unit = dtype.nibbles() as i64;
    let is_staged = across.is_some() && unit > 1 && width >= 16 && inner.strides[1] * unit % (2 * CROWDED_PITCH) == 0;

    parallel::for_each(pieces, space.count() as usize / (PIECE as usize * PIECES_PER_THREAD), |range| {
        for piece in range.start as i64..range.end as i64 {
            let (column, row) = (piece % columns * width, piece / columns % bands * height);
            let mut rest = piece / columns / bands;
            let mut corner = [0, 1].map(|k| space.origins[k] + column * inner.strides[k] + row * rows.strides[k]);
            for axis in &space.axes[2..] {
                corner = [0, 1].map(|k| corner[k] + rest % axis.length * axis.strides[k]);
                rest /= axis.length;
            }
            let corners = [to.offset(corner[0] * unit), from.offset(corner[1] * unit)];
            let [along, down] = [inner, rows].map(|axis| [0, 1].map(|k| axis.strides[k] * unit));
            let (count, lines) = (width.min(inner.length - column), height.min(rows.length - row));
            let piece = Piece { run, corners, along, down, count, lines };
            // SAFETY: these elements are within the space, and no other piece writes them.
            unsafe { if is_staged { piece.copy_through_buffer(unit) } else { piece.copy() } }
        }
    });
}

/// So many lines of `count` elements. Each pair is the destination's and the source's, and steps are in half-bytes.
struct Piece {
    run: Run,
    corners: [Address; 2],
    along: [i64; 2],
    down: [i64; 2],
    count: i64,
    lines: i64,
}

impl Piece {
    /// # Safety
    /// All the elements are valid, and nothing else uses those of the destination.
    #[inline]
    unsafe fn copy(&self) {
        for line in 0..self.lines {
            let [to, from] = [0, 1].map(|k| self.corners[k].offset(line * self.down[k]));
            // SAFETY: the caller's promise.
            unsafe { (self.run)(to, self.along[0], from, self.along[1], self.count) };
        }
    }

    /// Reads the source a column at a time, so that each of its cache lines is needed only once.
    ///
    /// # Safety
    /// As for `copy`, and there are at most `PIECE` elements of `unit` half-bytes each.
    #[inline(never)]
    unsafe fn copy_through_buffer(&self, unit: i64) {
        let mut room = MaybeUninit::<[u128; PIECE as usize]>::uninit();
        let (buffer, pitch) = (Address::of_pointer(room.as_mut_ptr() as u64), self.lines * unit);
        let Self { run, corners: [to, from], along, down, count, lines } = *self;
        let (corners, by_columns) = ([buffer, from], [pitch, along[1]]);
        // SAFETY: the caller's promise, and the buffer has room for the piece.
        unsafe {
            Self { run, corners, along: [unit, down[1]], down: by_columns, count: lines, lines: count }.copy();
            Self { corners: [to, buffer], along: [along[0], pitch], down: [down[0], unit], ..*self }.copy();
        }
    }
}

unsafe fn run_of<T: Copy>(to: Address, to_step: i64, from: Address, from_step: i64, count: i64) {
    let (to, from) = (to.pointer() as *mut T, from.pointer() as *const T);
    let unit = 2 * size_of::<T>() as i64;
    // SAFETY: the caller's addresses are valid for `count` steps. Host data may be unaligned, so nothing assumes it.
    unsafe {
        match (to_step / unit, from_step / unit) {
            (1, 1) => to.cast::<u8>().copy_from_nonoverlapping(from.cast(), count as usize * size_of::<T>()),
            (1, 0) => {
                let value = from.read_unaligned();
                (0..count as usize).for_each(|k| to.add(k).write_unaligned(value));
            }
            (to_step, from_step) => (0..count).for_each(|k| {
                let value = from.offset((k * from_step) as isize).read_unaligned();
                to.offset((k * to_step) as isize).write_unaligned(value);
            }),
        }
    }
}

unsafe fn run_of_nibbles(to: Address, to_step: i64, from: Address, from_step: i64, count: i64) {
    for k in 0..count {
        let [to, from] = [(to, to_step), (from, from_step)].map(|(start, step)| start.offset(k * step));
        // SAFETY: both bytes are valid, and atomic access lets another thread write their other halves.
        let [destination, source] = [to, from].map(|at| unsafe { &*(at.pointer() as *const AtomicU8) });
        let (value, shift) = (source.load(Relaxed) >> (from.half_bytes() % 2 * 4) & 0xf, to.half_bytes() % 2 * 4);
        destination.fetch_xor((destination.load(Relaxed) ^ value << shift) & 0xf << shift, Relaxed);
    }
}
