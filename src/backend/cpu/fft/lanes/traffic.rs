//! Moving lines between an array and the lanes of points.

use super::butterfly::Point;
use crate::backend::cpu::fft::method::{Real, Side};
use crate::backend::cpu::fft::tile::prefetch;
use crate::backend::cpu::fft::vector::Vector;

/// Rows far apart defeat the hardware's prefetcher, so they are asked for this many ahead.
const ROWS_AHEAD: isize = 12;

/// One side's lines as complex points; two neighbours in a real line make one. Steps count real numbers.
#[derive(Clone, Copy)]
pub struct Traffic {
    pub points: usize,
    to_imaginary: isize,
    to_next_point: isize,
    pub to_next_line: isize,
}

impl Traffic {
    pub fn new(side: &Side) -> Self {
        let (points, to_imaginary) = if side.real { (side.length / 2, side.stride) } else { (side.length, 1) };
        Self { points, to_imaginary, to_next_point: 2 * side.stride, to_next_line: side.distance * side.scalars() }
    }

    /// Whether a point of all lines together is two vectors.
    pub fn is_across(&self) -> bool {
        !self.is_along() && (self.to_next_line == 1 || (self.to_imaginary, self.to_next_line) == (1, 2))
    }

    fn is_along(&self) -> bool {
        (self.to_imaginary, self.to_next_point) == (1, 2)
    }

    /// Where each lane's line starts. Spare lanes repeat the last line, and so get and store its results again.
    #[inline(always)]
    fn starts(&self, count: usize) -> [isize; 8] {
        std::array::from_fn(|lane| lane.min(count - 1) as isize * self.to_next_line)
    }

    /// Fills one group of lanes with `count` lines.
    ///
    /// # Safety
    /// `has_vectors` holds, the lines start at `from`, and `group` has room for their points.
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
    pub unsafe fn load<T: Real>(self, from: *const T, count: usize, group: *mut Point<T::Vector>) {
        let (lanes, starts) = (T::Vector::LANES, self.starts(count));
        let whole = if self.is_along() { self.points - self.points % (lanes / 2) } else { 0 };
        // SAFETY: every access is to a point of the lines or of the group.
        unsafe {
            for point in (0..whole).step_by(lanes / 2) {
                let mut rows = [T::Vector::splat(T::zero()); 8];
                for lane in 0..lanes {
                    rows[lane] = from.offset(starts[lane]).add(2 * point).cast::<T::Vector>().read_unaligned();
                }
                let columns = T::Vector::transpose(rows);
                for k in 0..lanes / 2 {
                    *group.add(point + k) = Point { re: columns[2 * k], im: columns[2 * k + 1] };
                }
            }
            for point in whole..self.points {
                let (from, to) = (from.offset(point as isize * self.to_next_point), group.add(point).cast::<T>());
                for (lane, &start) in starts[..lanes].iter().enumerate() {
                    (*to.add(lane), *to.add(lanes + lane)) =
                        (*from.offset(start), *from.offset(start + self.to_imaginary));
                }
            }
        }
    }

    /// The reverse, which takes each point from its place in the group, times `factor`.
    ///
    /// # Safety
    /// As for `load`, and the places are in the group.
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
    pub unsafe fn store<T: Real>(
        self,
        group: *const Point<T::Vector>,
        places: &[u16],
        factor: T,
        to: *mut T,
        count: usize,
    ) {
        let (lanes, starts) = (T::Vector::LANES, self.starts(count));
        let whole = if self.is_along() { self.points - self.points % (lanes / 2) } else { 0 };
        // SAFETY: every access is to a point of the lines or of the group.
        unsafe {
            for (index, places) in places[..whole].chunks_exact(lanes / 2).enumerate() {
                let mut columns = [T::Vector::splat(T::zero()); 8];
                for k in 0..lanes / 2 {
                    Point { re: columns[2 * k], im: columns[2 * k + 1] } =
                        (*group.add(places[k].into())).scaled(factor);
                }
                let rows = T::Vector::transpose(columns);
                for lane in 0..lanes {
                    to.offset(starts[lane]).add(index * lanes).cast::<T::Vector>().write_unaligned(rows[lane]);
                }
            }
            for (point, &place) in places.iter().enumerate().skip(whole) {
                let (from, to) = (group.add(place.into()).cast::<T>(), to.offset(point as isize * self.to_next_point));
                for (lane, &start) in starts[..lanes].iter().enumerate() {
                    *to.offset(start) = *from.add(lane) * factor;
                    *to.offset(start + self.to_imaginary) = *from.add(lanes + lane) * factor;
                }
            }
        }
    }

    /// Fills several whole groups, `pitch` points apart, a row at a time.
    ///
    /// # Safety
    /// As for `load`, for each group, and `is_across`.
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
    pub unsafe fn load_across<T: Real>(
        self,
        from: *const T,
        first: *mut Point<T::Vector>,
        groups: usize,
        pitch: usize,
    ) {
        let step = T::Vector::LANES * self.to_next_line as usize;
        for point in 0..self.points {
            let row = from.wrapping_offset(point as isize * self.to_next_point);
            prefetch(row.wrapping_offset(ROWS_AHEAD * self.to_next_point), groups * step);
            for group in 0..groups {
                // SAFETY: every access is to a point of the lines or of the groups.
                unsafe {
                    let at = row.add(group * step);
                    *first.add(group * pitch + point) = if self.to_next_line == 1 {
                        let [re, im] = [at.cast::<T::Vector>(), at.offset(self.to_imaginary).cast()];
                        Point { re: re.read_unaligned(), im: im.read_unaligned() }
                    } else {
                        Point::from_pairs(at.cast::<[T::Vector; 2]>().read_unaligned())
                    };
                }
            }
        }
    }

    /// # Safety
    /// As for `store`, for each group, and `is_across`.
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
    pub unsafe fn store_across<T: Real>(
        self,
        first: *const Point<T::Vector>,
        groups: usize,
        pitch: usize,
        places: &[u16],
        factor: T,
        to: *mut T,
    ) {
        let step = T::Vector::LANES * self.to_next_line as usize;
        for (point, &place) in places.iter().enumerate() {
            let row = to.wrapping_offset(point as isize * self.to_next_point);
            prefetch(row.wrapping_offset(ROWS_AHEAD * self.to_next_point), groups * step);
            for group in 0..groups {
                // SAFETY: every access is to a point of the lines or of the groups.
                unsafe {
                    let (at, Point { re, im }) =
                        (row.add(group * step), (*first.add(group * pitch + place as usize)).scaled(factor));
                    if self.to_next_line == 1 {
                        at.cast::<T::Vector>().write_unaligned(re);
                        at.offset(self.to_imaginary).cast::<T::Vector>().write_unaligned(im);
                    } else {
                        at.cast::<[T::Vector; 2]>().write_unaligned(Point { re, im }.pairs());
                    }
                }
            }
        }
    }
}
