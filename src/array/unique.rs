//! The distinct elements of an array, from the least. As the standard says, every NaN is distinct.

use super::assignment::{assign, copy};
use super::context::Context;
use super::gather::take;
use super::reduce::count_nonzero;
use super::scan::{diff, running_sum};
use super::select::{Room, pack};
use super::sort::{argsort, sort};
use super::views::{flatten, reshape, span};
use crate::base::Result;
use crate::layout::{Axes, Dtype};
use crate::ops::primitive::Scatter;
use crate::runtime::Buffer;

/// An array's sorted elements, as runs of equal ones.
struct Runs<'a> {
    cx: Context<'a>,
    sorted: Buffer,
    /// Whether each element begins a run.
    begins: Buffer,
    count: Buffer,
    room: Room,
}

impl<'a> Runs<'a> {
    fn of_sorted(cx: Context<'a>, sorted: Buffer, capacity: Option<i64>) -> Result<Self> {
        let length = sorted.layout.count();
        let begins = cx.empty(Dtype::Bool, &[length])?;
        assign(cx, &span(&begins, 0, 0, 1)?, true.into())?;
        let differs = call!(cx, not_equal(&span(&sorted, 0, 1, length)?, &span(&sorted, 0, 0, -1)?))?;
        assign(cx, &span(&begins, 0, 1, length)?, (&differs).into())?;
        let count = count_nonzero(cx, &begins, Axes::All, false)?;
        Ok(Self { room: Room::for_count(cx, &count, capacity, "unique_padded")?, cx, sorted, begins, count })
    }

    fn of(cx: Context<'a>, x: &Buffer) -> Result<Self> {
        Self::of_sorted(cx, sort(cx, &flatten(cx, x)?, 0, false, true)?, None)
    }

    /// It also gives the position in `x` of each sorted element.
    fn with_positions(cx: Context<'a>, x: &Buffer, capacity: Option<i64>) -> Result<(Self, Buffer)> {
        let flat = flatten(cx, x)?;
        let positions = argsort(cx, &flat, 0, false, true)?;
        Ok((Self::of_sorted(cx, take(cx, &flat, &positions, None, "clip")?, capacity)?, positions))
    }

    /// Those of a vector's elements that go with the first of each run.
    fn firsts(&self, of: &Buffer) -> Result<Buffer> {
        pack(self.cx, &self.begins, Some(of), self.room)
    }

    fn lengths(&self) -> Result<Buffer> {
        // Each run ends where the next begins, and all places after the last hold the end of the array.
        let (Room::Exact(runs) | Room::Padded(runs, _)) = self.room;
        let starts =
            pack(self.cx, &self.begins, None, Room::Padded(runs.saturating_add(1), self.sorted.layout.count()))?;
        diff(self.cx, &starts, 0, 1, None, None)
    }

    /// The number of each element's run.
    fn inverse(&self, positions: &Buffer, shape: &[i64]) -> Result<Buffer> {
        let cx = self.cx;
        let numbers = call!(cx, subtract(&running_sum(cx, &self.begins, Dtype::Int64)?, 1))?;
        if numbers.layout.count() == 0 {
            return copy(cx, &reshape(cx, &numbers, shape, None)?);
        }
        let inverse = cx.empty(Dtype::Int64, shape)?;
        cx.primitive(Scatter::Assign, arguments![positions, &numbers, &inverse]).map(|()| inverse)
    }
}

pub fn unique_values(cx: Context, x: &Buffer) -> Result<Buffer> {
    let runs = Runs::of(cx, x)?;
    runs.firsts(&runs.sorted)
}

pub fn unique_counts(cx: Context, x: &Buffer) -> Result<[Buffer; 2]> {
    let runs = Runs::of(cx, x)?;
    Ok([runs.firsts(&runs.sorted)?, runs.lengths()?])
}

pub fn unique_inverse(cx: Context, x: &Buffer) -> Result<[Buffer; 2]> {
    let (runs, positions) = Runs::with_positions(cx, x, None)?;
    Ok([runs.firsts(&runs.sorted)?, runs.inverse(&positions, x.layout.shape())?])
}

fn everything(cx: Context, x: &Buffer, capacity: Option<i64>) -> Result<[Buffer; 5]> {
    let (runs, positions) = Runs::with_positions(cx, x, capacity)?;
    let inverse = runs.inverse(&positions, x.layout.shape())?;
    Ok([runs.firsts(&runs.sorted)?, runs.firsts(&positions)?, inverse, runs.lengths()?, runs.count])
}

pub fn unique_all(cx: Context, x: &Buffer) -> Result<[Buffer; 4]> {
    everything(cx, x, None).map(|[values, indices, inverse, counts, _]| [values, indices, inverse, counts])
}

pub fn unique_padded(cx: Context, x: &Buffer, capacity: i64) -> Result<[Buffer; 5]> {
    everything(cx, x, Some(capacity))
}
