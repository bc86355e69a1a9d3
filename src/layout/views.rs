//! The layouts of NumPy's views.

use super::{Axes, Dims, Dtype, Layout, broadcast_into};
use crate::base::Result;

impl Layout {
    fn parts(&self) -> (Dims, Dims) {
        (self.shape().into(), self.strides().into())
    }

    /// Python's slicing. Also gives the offset of the first element.
    pub fn slice(&self, axis: i32, start: i64, stop: i64, step: i64) -> Result<(Self, i64)> {
        let axis = Axes::one(axis, self.rank())?;
        require!(step != 0, "step is 0; expected a positive or negative step");
        let (mut shape, mut strides) = self.parts();
        let length = shape[axis];
        let (first, last) = if step > 0 { (0, length) } else { (-1, length - 1) };
        let place = |index: i64| if index < 0 { index + length } else { index }.clamp(first, last);
        let distance = (place(stop) - place(start)) * step.signum();
        shape[axis] = (distance.max(0) as u64).div_ceil(step.unsigned_abs()) as i64;
        let offset = if shape.contains(&0) { 0 } else { place(start) * strides[axis] };
        strides[axis] = strides[axis].saturating_mul(step);
        Ok((Self::new(&shape, &strides)?, offset))
    }

    pub fn permute(&self, axes: &[i32]) -> Result<Self> {
        let rank = self.rank();
        require!(axes.len() == rank, "axes {axes:?} do not fit rank {rank}; expected each axis once");
        Axes::Listed(axes).mask(rank)?;
        let pick =
            |from: &[i64]| -> Dims { axes.iter().map(|axis| from[axis.rem_euclid(rank as i32) as usize]).collect() };
        Self::new(&pick(self.shape()), &pick(self.strides()))
    }

    /// One length may be -1. Refused if the elements would have to move.
    pub fn reshape(&self, wanted: &[i64]) -> Result<Self> {
        let mut shape = Dims::from(wanted);
        if let Some(open) = wanted.iter().position(|&length| length == -1) {
            require!(!wanted[open + 1..].contains(&-1), "shape {wanted:?} has more than one -1");
            shape[open] = 1;
            shape[open] = self.count().checked_div(Self::contiguous(&shape)?.count()).unwrap_or(-1);
            require!(shape[open] >= 0, "the -1 in shape {wanted:?} is ambiguous beside a length of 0");
        }
        let dense = Self::contiguous(&shape)?;
        let (own, count) = (self.shape(), self.count());
        require!(dense.count() == count, "shape {wanted:?} does not hold the {count} elements of shape {own:?}");
        if self.is_contiguous() {
            return Ok(dense);
        }
        // From the inside out, each new axis is cut from a run of old axes that continue one another.
        let mut old = own.iter().zip(self.strides()).rev().filter(|&(&length, _)| length != 1);
        let mut strides = Dims::from_elem(0, shape.len());
        let (mut left, mut step) = (1, 1);
        for (stride, &length) in strides.iter_mut().zip(&shape).rev() {
            while left % length != 0 {
                match old.next() {
                    Some((&more, &next)) if left == 1 => (left, step) = (more, next),
                    Some((&more, &next)) if next == step * left => left *= more,
                    _ => bail!(
                        Argument,
                        "shape {own:?} with strides {:?} cannot be viewed as {wanted:?} without a copy",
                        self.strides()
                    ),
                }
            }
            *stride = step;
            (left, step) = (left / length, step * length);
        }
        Self::new(&shape, &strides)
    }

    pub fn broadcast(&self, shape: &[i64]) -> Result<Self> {
        let mut common = Dims::from(shape);
        let fits = broadcast_into(&mut common, self.shape()) && *common == *shape;
        require!(fits, "shape {:?} does not broadcast to {shape:?}", self.shape());
        let strides: Dims = (0..shape.len()).map(|axis| self.broadcast_stride(axis, shape.len())).collect();
        Self::new(shape, &strides)
    }

    /// `axis` counts the windows, and a new last axis runs along each.
    pub fn windows(&self, axis: i32, length: i64, step: i64) -> Result<Self> {
        let axis = Axes::one(axis, self.rank())?;
        let (mut shape, mut strides) = self.parts();
        require!(step > 0, "step is {step}; expected 1 or more");
        require!((0..=shape[axis]).contains(&length), "window length is {length}; expected 0 to {}", shape[axis]);
        shape.push(length);
        strides.push(strides[axis]);
        shape[axis] = (shape[axis] - length) / step + 1;
        strides[axis] = strides[axis].saturating_mul(step);
        Self::new(&shape, &strides)
    }

    /// The same bits as elements of another size: the last axis is rescaled.
    pub fn reinterpret(&self, from: Dtype, to: Dtype) -> Result<Self> {
        if from.bits() == to.bits() {
            return Ok(self.clone());
        }
        let (mut shape, mut strides) = self.parts();
        let Some(last) = self.rank().checked_sub(1) else {
            bail!(Argument, "a rank-0 {from} buffer cannot be viewed as {to}, which has another size");
        };
        require!(
            shape[last] <= 1 || strides[last] == 1 || self.count() == 0,
            "viewing {from} as {to} needs a contiguous last axis, but its stride is {}",
            strides[last]
        );
        let (old, new) = (from.nibbles() as i64, to.nibbles() as i64);
        require!(shape[last] * old % new == 0, "a last axis of {} {from} is not a whole number of {to}", shape[last]);
        for (stride, &length) in strides.iter_mut().zip(&shape).take(last) {
            require!(
                length <= 1 || *stride * old % new == 0,
                "a stride of {stride} {from} is not a whole number of {to}"
            );
            *stride = *stride * old / new;
        }
        (shape[last], strides[last]) = (shape[last] * old / new, 1);
        Self::new(&shape, &strides)
    }
}
