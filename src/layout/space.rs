//! An index space shared by several operands, reordered and coalesced into as few axes as memory allows.

use smallvec::SmallVec;

#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub length: i64,
    /// One for each operand, in elements.
    pub strides: SmallVec<[i64; 8]>,
}

#[derive(Clone, Debug)]
pub struct Space {
    /// Innermost first; never empty.
    pub axes: SmallVec<[Axis; 4]>,
    /// How many elements each operand's start has moved, through flipped axes.
    pub origins: SmallVec<[i64; 8]>,
}

impl Space {
    /// `axes` come outermost first. They are ordered and flipped to suit operand `leader`, then the others in turn.
    #[inline(always)]
    pub fn new(axes: impl DoubleEndedIterator<Item = Axis>, operands: usize, leader: usize) -> Self {
        let mut space = Self { axes: SmallVec::new(), origins: SmallVec::from_elem(0, operands) };
        axes.rev().for_each(|mut axis| {
            if axis.length == 1 {
                return;
            }
            if axis.length > 0 && axis.strides.get(leader).is_some_and(|&stride| stride < 0) {
                for (origin, stride) in space.origins.iter_mut().zip(&mut axis.strides) {
                    *origin += (axis.length - 1) * *stride;
                    *stride = -*stride;
                }
            }
            let place = space.axes.iter().rposition(|inner| !runs_inside(&axis, inner, leader));
            match place.map_or(0, |inner| inner + 1) {
                last if last == space.axes.len() => space.axes.push(axis),
                place => space.axes.insert(place, axis),
            }
        });
        match space.axes.len() {
            0 => space.axes.push(Axis { length: 1, strides: SmallVec::from_elem(1, operands) }),
            1 => {}
            _ => space.coalesce(),
        }
        space
    }

    /// This space with the axes of another outside its own.
    pub fn followed_by(mut self, outer: Self) -> Self {
        self.axes.extend(outer.axes);
        self.origins.iter_mut().zip(outer.origins).for_each(|(origin, more)| *origin += more);
        self
    }

    fn coalesce(&mut self) {
        self.axes.dedup_by(|outer, inner| {
            let continues = |(&outer, &stride): (&i64, &i64)| stride.checked_mul(inner.length) == Some(outer);
            let joined = outer.strides.iter().zip(&inner.strides).all(continues);
            if joined {
                inner.length *= outer.length;
            }
            joined
        });
    }

    #[inline]
    pub fn count(&self) -> i64 {
        self.axes.iter().map(|axis| axis.length).product()
    }

    /// How many elements lie between an operand's two ends.
    pub fn reach(&self, operand: usize) -> i64 {
        self.axes.iter().map(|axis| (axis.length - 1).max(0) * axis.strides[operand].abs()).sum()
    }

    /// Makes `axis` the second innermost.
    pub fn promote(&mut self, axis: usize) {
        self.axes[1..=axis].rotate_right(1);
    }
}

/// The first operand that moves along both axes, at different rates, decides.
fn runs_inside(axis: &Axis, other: &Axis, leader: usize) -> bool {
    let operands = axis.strides.len();
    let mut pairs =
        (leader..operands).chain(0..leader.min(operands)).map(|k| (axis.strides[k].abs(), other.strides[k].abs()));
    pairs.find(|&(ours, theirs)| ours != 0 && theirs != 0 && ours != theirs).is_some_and(|(ours, theirs)| ours < theirs)
}
