//! Reading and writing the elements that arrays of integers pick. The integers are data, and are not trusted.

use super::assignment::{assign, astype};
use super::context::{Context, Value, choose_word};
use super::creation::full;
use super::promotion::{common_dtype, is_same_kind, unpacked};
use super::views::{broadcast_to, span, with_length};
use crate::base::Result;
use crate::kernel::{Builtin, Description, Options, define};
use crate::layout::{Axes, Class, Dims, Dtype, Layout, broadcast_into, checked_count};
use crate::ops::primitive::Scatter;
use crate::ops::{Argument, require_distinct_elements};
use crate::runtime::Buffer;

static DISTANCE: Builtin =
    Builtin::new("offset", "raw T whole, T element", "int64 y", &["y = &element - whole.data()"]);
static SHIFTED: Builtin = Builtin::new("offset", "int64 at, int64 inner", "int64 y", &["y = at < 0 ? -1 : at + inner"]);
static NUMBERED: Builtin = Builtin::new("arange", "int64 step", "int64 y", &["y = i * step"]);
static UNLESS_OVERWRITTEN: Builtin = Builtin::new(
    "last_wins",
    "raw int64 winners, int64 place, int64 number, int64 at",
    "int64 y",
    &["y = place >= 0 && winners[place] == number ? at : -1"],
);

/// What becomes of an index that is out of range.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Raise,
    Clip,
    Wrap,
}

/// `view[indices]`, where the arrays index some axes of the view together.
#[derive(Clone)]
pub struct Picked {
    pub view: Buffer,
    pub axes: Vec<usize>,
    pub indices: Vec<Buffer>,
    /// How many of the view's other axes come before those of the indices in the result.
    pub place: usize,
}

/// An array of indices, laid out to broadcast to the result, with the length and the stride of the axis that it
/// indexes.
type Indexer = (Buffer, i64, i64);

impl Mode {
    pub fn named(word: &str) -> Result<Self> {
        choose_word("mode", word, [("raise", Self::Raise), ("clip", Self::Clip), ("wrap", Self::Wrap)])
    }

    /// Statements that set `k` from an `index` and the axis's length `n`.
    fn text(self) -> &'static str {
        match self {
            Self::Raise => {
                "k = index < 0 ? index + n : index; if (U(k) >= U(n)) is_valid = false, spry_faults.add(index, n);"
            }
            Self::Clip => "k = index < 0 ? 0 : U(index) < U(n) ? U(index) : U(n - 1);",
            Self::Wrap => "k = index < 0 ? U(n - 1 - (-1 - index) % n) : U(index) % U(n);",
        }
    }
}

/// Runs a kernel that sums each index times its stride into `at`, and ends with `last`. It takes `head` first.
fn locate(
    cx: Context,
    indexers: &[Indexer],
    mode: Mode,
    (head, last): (&str, &str),
    given: &[Argument],
    dtype: Dtype,
    shape: &[i64],
) -> Result<Buffer> {
    let (mut parameters, mut inputs) = (head.to_owned(), given.to_vec());
    let mut text = "typedef unsigned long long U; long long at = 0; bool is_valid = true;\n".to_owned();
    for (number, (indices, length, stride)) in indexers.iter().enumerate() {
        let dtype = indices.dtype;
        require!(
            matches!(dtype.class(), Class::Signed | Class::Unsigned),
            "the indices are {dtype}; expected integers"
        );
        require!(*length > 0, "an axis that is indexed has length 0, so every index is out of range");
        parameters += &format!(", {dtype} index{number}, int64 n{number}, int64 stride{number}");
        text += &format!(
            "{{ const auto index = index{number}; long long k, n = n{number}; {} at += k * stride{number}; }}\n",
            mode.text()
        );
        inputs.extend(arguments![indices, *length, *stride]);
    }
    let options = Options { name: "index", ..Options::default() };
    let kernel = define(&Description { inputs: &parameters, outputs: "T y", code: &[&(text + last)], options })?;
    cx.map(&kernel, &inputs, dtype, shape)
}

/// The element that lies the indices' offset from each of `first`, which is a view of `whole`.
fn gather(
    cx: Context,
    [whole, first]: [&Buffer; 2],
    indexers: &[Indexer],
    mode: Mode,
    shape: &[i64],
) -> Result<Buffer> {
    // The kernel never names `whole`, which tells a program all that it may read.
    let text = ("raw T whole, T first", "y = is_valid ? (&first)[at] : T(0)");
    locate(cx, indexers, mode, text, arguments![whole, first], whole.dtype, shape)
}

/// Each offset from `origin` on, or -1 for an index that is out of range.
fn offsets(cx: Context, indexers: &[Indexer], mode: Mode, origin: i64, shape: &[i64]) -> Result<Buffer> {
    locate(
        cx,
        indexers,
        mode,
        ("int64 origin", "y = is_valid ? origin + at : -1"),
        arguments![origin],
        Dtype::Int64,
        shape,
    )
}

/// Half a byte has no address, so such an array is indexed in a copy.
fn on_whole_bytes(cx: Context, x: &Buffer, pick: impl FnOnce(&Buffer) -> Result<Buffer>) -> Result<Buffer> {
    astype(cx, &pick(&astype(cx, x, unpacked(x.dtype), false)?)?, x.dtype, false)
}

impl Picked {
    /// The indices' common shape, among lengths of 1 for the view's other axes.
    fn index_shape(&self) -> Result<Dims> {
        let mut shape = Dims::new();
        for own in self.indices.iter().map(|indices| indices.layout.shape()) {
            require!(
                broadcast_into(&mut shape, own),
                "indices of shape {own:?} do not broadcast with those of {shape:?}"
            );
        }
        shape.insert_many(0, std::iter::repeat_n(1, self.place));
        shape.extend(std::iter::repeat_n(1, self.view.layout.rank() - self.axes.len() - self.place));
        Ok(shape)
    }

    /// Numbers for the view's other axes, with `filler` for each of the indices' axes in between.
    fn around_indices(&self, numbers: &[i64], filler: &[i64]) -> Dims {
        let mut others: Dims =
            (0..numbers.len()).filter(|axis| !self.axes.contains(axis)).map(|axis| numbers[axis]).collect();
        others.insert_from_slice(self.place, filler);
        others
    }

    pub fn shape(&self) -> Result<Dims> {
        let padded = self.index_shape()?;
        let own = padded.len() + self.axes.len() - self.view.layout.rank();
        Ok(self.around_indices(self.view.layout.shape(), &padded[self.place..self.place + own]))
    }

    /// The view with 0 for every index, and the indexers, all laid out to broadcast to a result of this rank.
    fn spread(&self, rank: usize) -> Result<(Buffer, Vec<Indexer>)> {
        let (shape, strides) = (self.view.layout.shape(), self.view.layout.strides());
        let own = rank + self.axes.len() - shape.len();
        let mut indexers = Vec::new();
        for (indices, &axis) in self.indices.iter().zip(&self.axes) {
            require!(shape[axis] > 0, "axis {axis} has length 0, so every index is out of range");
            let padded = |numbers: &[i64], filler| {
                numbers.iter().copied().chain(std::iter::repeat_n(filler, rank - self.place - own)).collect::<Dims>()
            };
            let layout = Layout::new(&padded(indices.layout.shape(), 1), &padded(indices.layout.strides(), 0))?;
            indexers.push((indices.relaid(layout, 0)?, shape[axis], strides[axis]));
        }
        let first =
            Layout::new(&self.around_indices(shape, &vec![1; own]), &self.around_indices(strides, &vec![0; own]))?;
        Ok((self.view.relaid(first, 0)?, indexers))
    }

    pub fn read(&self, cx: Context, mode: Mode) -> Result<Buffer> {
        let shape = self.shape()?;
        if checked_count(&shape)? == 0 {
            return cx.empty(self.view.dtype, &shape);
        }
        on_whole_bytes(cx, &self.view, |view| {
            let (first, indexers) = Self { view: view.clone(), ..self.clone() }.spread(shape.len())?;
            gather(cx, [view, &first], &indexers, mode, &shape)
        })
    }

    pub fn write(&self, cx: Context, value: Value, rule: Scatter, mode: Mode) -> Result<()> {
        let (view, shape) = (&self.view, self.shape()?);
        require_distinct_elements(view.view())?;
        let (given, dtype) = (common_dtype(&[view.into(), value]), view.dtype);
        require!(
            rule == Scatter::Assign || is_same_kind(given, dtype),
            "the result is {given}; expected a kind that fits {dtype}"
        );
        let has_order = dtype.class() != Class::Complex || matches!(rule, Scatter::Assign | Scatter::Add);
        require!(has_order, "complex numbers have no order; expected a real dtype");
        let spare = value
            .shape()
            .iter()
            .take_while(|&&length| length == 1)
            .count()
            .min(value.shape().len().saturating_sub(shape.len()));
        let value_shape = &value.shape()[spare..];
        Layout::contiguous(value_shape)?.broadcast(&shape).map_err(|error| error.within("value"))?;
        if checked_count(&shape)? == 0 {
            return Ok(());
        }
        if dtype.is_packed() {
            let widened = Self { view: astype(cx, view, unpacked(dtype), false)?, ..self.clone() };
            widened.write(cx, value, rule, mode)?;
            return assign(cx, view, (&widened.view).into());
        }

        let inputs: Vec<_> = [view.into(), value].into_iter().chain(self.indices.iter().map(Value::from)).collect();
        let constants: Dims =
            [rule as usize, mode as usize, self.place].iter().chain(&self.axes).map(|&number| number as i64).collect();
        let steps = |cx: Context, inputs: &[Buffer]| {
            let picked = Self { view: inputs[0].clone(), indices: inputs[2..].to_vec(), ..self.clone() };
            let values = match &inputs[1] {
                given if spare == 0 && given.dtype == dtype && !given.view().overlaps(&picked.view.view()) => {
                    given.clone()
                }
                given => full(cx, value_shape, cx.value(given), Some(dtype))?,
            };
            picked.combine(cx, &broadcast_to(cx, &values, &shape)?, rule, mode).map(|()| Vec::new())
        };
        cx.fused(("scatter", &constants), &inputs, steps).map(drop)
    }

    /// The values have the result's shape and the view's dtype.
    fn combine(&self, cx: Context, values: &Buffer, rule: Scatter, mode: Mode) -> Result<()> {
        let (shape, index_shape) = (values.layout.shape(), self.index_shape()?);
        let (first, indexers) = self.spread(shape.len())?;
        let inner = (first.layout.count() > 1)
            .then(|| map!(cx, DISTANCE(&self.view, &first), Dtype::Int64, first.layout.shape()))
            .transpose()?;
        let mut at = offsets(cx, &indexers, mode, -self.view.layout.span().start, &index_shape)?;
        let values_differ = (0..shape.len()).any(|axis| index_shape[axis] > 1 && values.layout.strides()[axis] != 0);
        if rule == Scatter::Assign && values_differ {
            at = keep_last(cx, &indexers, mode, &at)?;
        }
        if let Some(inner) = inner {
            at = map!(cx, SHIFTED(&at, &inner), Dtype::Int64, shape)?;
        }
        cx.primitive(rule, arguments![&at, values, &self.view])
    }
}

/// Of the offsets that the same indices gave, all but the last become -1. So the last value wins, as in NumPy.
fn keep_last(cx: Context, indexers: &[Indexer], mode: Mode, at: &Buffer) -> Result<Buffer> {
    let (shape, lengths): (_, Dims) = (at.layout.shape(), indexers.iter().map(|&(_, length, _)| length).collect());
    let winners = cx.empty(Dtype::Int64, &lengths)?;
    let dense = indexers
        .iter()
        .zip(winners.layout.strides())
        .map(|((indices, length, _), &stride)| (indices.clone(), *length, stride));
    let places = offsets(cx, &dense.collect::<Vec<_>>(), mode, 0, shape)?;
    let numbers = map!(cx, NUMBERED(1), Dtype::Int64, shape)?;
    // Only the places that are named are cleared, so the time goes with the indices and not with the array.
    cx.primitive(
        Scatter::Assign,
        arguments![&places, &broadcast_to(cx, &full(cx, &[], 0.into(), None)?, shape)?, &winners],
    )?;
    cx.primitive(Scatter::Maximum, arguments![&places, &numbers, &winners])?;
    map!(cx, UNLESS_OVERWRITTEN(&winners, &places, &numbers, at), Dtype::Int64, shape)
}

pub fn take(cx: Context, x: &Buffer, indices: &Buffer, axis: Option<i64>, mode: &str) -> Result<Buffer> {
    let view = if axis.is_none() { super::views::flatten(cx, x)? } else { x.clone() };
    let axis = Axes::one(axis.unwrap_or(0), view.layout.rank())?;
    Picked { view, axes: vec![axis], indices: vec![indices.clone()], place: axis }.read(cx, Mode::named(mode)?)
}

pub fn take_along_axis(cx: Context, x: &Buffer, indices: &Buffer, axis: i64, mode: &str) -> Result<Buffer> {
    let (own, given, mode) = (x.layout.shape(), indices.layout.shape(), Mode::named(mode)?);
    let axis = Axes::one(axis, own.len())?;
    let mut shape = with_length(own, axis, 1);
    let fits = given.len() == own.len() && broadcast_into(&mut shape, given);
    require!(
        fits,
        "the indices have shape {given:?}; expected the rank of x, and lengths that broadcast with its others"
    );
    if checked_count(&shape)? == 0 {
        return cx.empty(x.dtype, &shape);
    }
    on_whole_bytes(cx, x, |x| {
        gather(cx, [x, &span(x, axis, 0, 1)?], &[(indices.clone(), own[axis], x.layout.strides()[axis])], mode, &shape)
    })
}
