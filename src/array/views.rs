//! New layouts over an array's storage. Only `reshape` may copy.

use super::assignment::copy;
use super::context::Context;
use crate::base::Result;
use crate::layout::{Axes, Dims, Layout, MAX_RANK, broadcast_into};
use crate::runtime::Buffer;

/// One entry of a key.
#[derive(Clone, Copy, PartialEq)]
pub enum Index {
    At(i64),
    /// Python's `start:stop:step`, with `None` for an open end.
    Slice(Option<i64>, Option<i64>, i64),
    NewAxis,
    Ellipsis,
}

/// The axes in the order given. A repeated one is refused.
pub fn distinct_axes(axes: Axes, rank: usize) -> Result<Vec<usize>> {
    axes.mask(rank)?;
    match axes {
        Axes::All => Ok((0..rank).collect()),
        Axes::Listed(axes) => axes.iter().map(|&axis| Axes::one(axis, rank)).collect(),
    }
}

/// The positions from `start` up to `stop` along one axis.
pub fn span(x: &Buffer, axis: usize, start: i64, stop: i64) -> Result<Buffer> {
    let (layout, offset) = x.layout.slice(axis as i32, start, stop, 1)?;
    x.relaid(layout, offset)
}

/// A view whose axis `k` is axis `order[k]` of `x`. Any that is left out has length 1.
pub fn with_axes(x: &Buffer, order: &[usize]) -> Result<Buffer> {
    let pick = |numbers: &[i64]| order.iter().map(|&axis| numbers[axis]).collect::<Dims>();
    x.relaid(Layout::new(&pick(x.layout.shape()), &pick(x.layout.strides()))?, 0)
}

/// A view with one axis moved to the end.
pub fn axis_to_last(x: &Buffer, axis: usize) -> Result<Buffer> {
    with_axes(x, &(0..x.layout.rank()).filter(|&other| other != axis).chain([axis]).collect::<Vec<_>>())
}

/// Inverts `axis_to_last`.
pub fn last_to_axis(x: &Buffer, axis: usize) -> Result<Buffer> {
    let last = x.layout.rank() - 1;
    with_axes(x, &(0..axis).chain([last]).chain(axis..last).collect::<Vec<_>>())
}

/// A shape with another length for one axis.
pub fn with_length(shape: &[i64], axis: usize, length: i64) -> Dims {
    let mut changed = Dims::from(shape);
    changed[axis] = length;
    changed
}

/// The elements in C order as a vector, which is a view if it can be.
pub fn flatten(cx: Context, x: &Buffer) -> Result<Buffer> {
    reshape(cx, x, &[x.layout.count()], None)
}

pub fn index(_: Context, x: &Buffer, key: &[Index]) -> Result<Buffer> {
    let rank = x.layout.rank();
    let named = key.iter().filter(|entry| matches!(entry, Index::At(_) | Index::Slice(..))).count();
    let ellipses = key.iter().filter(|entry| **entry == Index::Ellipsis).count();
    require!(named <= rank, "the key indexes {named} axes; expected at most {rank}");
    require!(ellipses <= 1, "the key has {ellipses} ellipses; expected at most one");

    let (mut shape, mut strides, mut offset, mut axis) = (Dims::new(), Dims::new(), 0, 0);
    for entry in key.iter().chain((ellipses == 0).then_some(&Index::Ellipsis)) {
        match *entry {
            Index::At(position) => {
                let length = x.layout.shape()[axis];
                require!(
                    (-length..length).contains(&position),
                    "index {position} is out of range for axis {axis}, whose length is {length}"
                );
                offset += position.rem_euclid(length).wrapping_mul(x.layout.strides()[axis]);
                axis += 1;
            }
            Index::Slice(start, stop, step) => {
                let (first, last) = if step > 0 { (i64::MIN, i64::MAX) } else { (i64::MAX, i64::MIN) };
                let (sliced, moved) =
                    x.layout.slice(axis as i32, start.unwrap_or(first), stop.unwrap_or(last), step)?;
                shape.push(sliced.shape()[axis]);
                strides.push(sliced.strides()[axis]);
                offset += moved;
                axis += 1;
            }
            Index::NewAxis => {
                shape.push(1);
                strides.push(0);
            }
            Index::Ellipsis => {
                let skipped = axis..axis + rank - named;
                shape.extend_from_slice(&x.layout.shape()[skipped.clone()]);
                strides.extend_from_slice(&x.layout.strides()[skipped.clone()]);
                axis = skipped.end;
            }
        }
    }
    let mut view = x.relaid(Layout::new(&shape, &strides)?, offset)?;
    // An empty key gives another handle for the same value, which is how a binding hands a body's results over.
    view.is_weak = x.is_weak && key.is_empty();
    Ok(view)
}

pub fn reshape(cx: Context, x: &Buffer, shape: &[i64], copies: Option<i64>) -> Result<Buffer> {
    let dense = Layout::contiguous(x.layout.shape())?.reshape(shape)?;
    match (copies, x.layout.reshape(shape)) {
        (None | Some(0), Ok(viewed)) => x.relaid(viewed, 0),
        (Some(0), Err(error)) => Err(error),
        _ => copy(cx, x)?.relaid(dense, 0),
    }
}

pub fn permute_dims(_: Context, x: &Buffer, axes: Axes) -> Result<Buffer> {
    let Axes::Listed(axes) = axes else { bail!(Argument, "no axes were given; expected each axis once") };
    x.relaid(x.layout.permute(axes)?, 0)
}

pub fn matrix_transpose(_: Context, x: &Buffer) -> Result<Buffer> {
    let rank = x.layout.rank();
    require!(rank >= 2, "x has rank {rank}; expected a matrix or a stack of them");
    with_axes(x, &(0..rank - 2).chain([rank - 1, rank - 2]).collect::<Vec<_>>())
}

pub fn moveaxis(_: Context, x: &Buffer, source: Axes, destination: Axes) -> Result<Buffer> {
    let rank = x.layout.rank();
    let (source, destination) = (distinct_axes(source, rank)?, distinct_axes(destination, rank)?);
    let (moved, places) = (source.len(), destination.len());
    require!(moved == places, "source has {moved} axes and destination {places}; expected as many in each");
    let mut order: Vec<_> = (0..rank).filter(|axis| !source.contains(axis)).collect();
    let mut moves: Vec<_> = destination.into_iter().zip(source).collect();
    moves.sort_unstable();
    for (place, axis) in moves {
        order.insert(place, axis);
    }
    with_axes(x, &order)
}

pub fn expand_dims(_: Context, x: &Buffer, axis: Axes) -> Result<Buffer> {
    let Axes::Listed(listed) = axis else { bail!(Argument, "no axis was given; expected the new axes' places") };
    let rank = x.layout.rank() + listed.len();
    require!(rank <= MAX_RANK, "rank {rank} is too high; expected at most {MAX_RANK}");
    let (added, mut shape, mut strides) =
        (axis.mask(rank)?, Dims::from(x.layout.shape()), Dims::from(x.layout.strides()));
    for place in (0..rank).filter(|place| added >> place & 1 == 1) {
        shape.insert(place, 1);
        strides.insert(place, 0);
    }
    x.relaid(Layout::new(&shape, &strides)?, 0)
}

pub fn squeeze(_: Context, x: &Buffer, axis: Axes) -> Result<Buffer> {
    let (shape, named) = (x.layout.shape(), distinct_axes(axis, x.layout.rank())?);
    if let (Axes::Listed(_), Some(&long)) = (axis, named.iter().find(|&&axis| shape[axis] != 1)) {
        bail!(Argument, "axis {long} has length {}; expected 1", shape[long]);
    }
    with_axes(x, &(0..shape.len()).filter(|axis| shape[*axis] != 1 || !named.contains(axis)).collect::<Vec<_>>())
}

pub fn flip(cx: Context, x: &Buffer, axis: Axes) -> Result<Buffer> {
    let flipped = axis.mask(x.layout.rank())?;
    let whole = |axis: usize| Index::Slice(None, None, if flipped >> axis & 1 == 1 { -1 } else { 1 });
    index(cx, x, &(0..x.layout.rank()).map(whole).collect::<Vec<_>>())
}

pub fn broadcast_to(_: Context, x: &Buffer, shape: &[i64]) -> Result<Buffer> {
    x.relaid(x.layout.broadcast(shape)?, 0)
}

pub fn broadcast_arrays(cx: Context, arrays: &[Buffer]) -> Result<Vec<Buffer>> {
    let mut shape = Dims::new();
    for array in arrays {
        let own = array.layout.shape();
        require!(broadcast_into(&mut shape, own), "shape {own:?} does not broadcast with {shape:?}");
    }
    arrays.iter().map(|array| broadcast_to(cx, array, &shape)).collect()
}

pub fn unstack(cx: Context, x: &Buffer, axis: i64) -> Result<Vec<Buffer>> {
    /// Each part takes a handle, and a broadcast axis may be longer than any memory.
    const MAX_PARTS: i64 = 1 << 22;
    let axis = Axes::one(axis, x.layout.rank())?;
    let length = x.layout.shape()[axis];
    require!(length <= MAX_PARTS, "axis {axis} has length {length}; expected at most {MAX_PARTS}");
    let mut key = vec![Index::Slice(None, None, 1); axis + 1];
    let part = |position: i64| {
        key[axis] = Index::At(position);
        index(cx, x, &key)
    };
    (0..length).map(part).collect()
}

pub fn windows(_: Context, x: &Buffer, length: i64, hop: i64, axis: i64) -> Result<Buffer> {
    x.relaid(x.layout.windows(Axes::one(axis, x.layout.rank())? as i32, length, hop)?, 0)
}
