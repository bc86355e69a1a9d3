//! Keys that may hold arrays of integers and masks, by NumPy's rules.

use super::arithmetic::choose;
use super::assignment::assign;
use super::context::{Context, Value, choose_word};
use super::creation::full;
use super::gather::{Mode, Picked};
use super::select::{extract, nonzero};
use super::views::{self, Index, expand_dims, flatten};
use crate::base::Result;
use crate::layout::{Axes, Dtype};
use crate::ops::primitive::Scatter;
use crate::runtime::Buffer;

/// One entry of a key.
#[derive(Clone)]
pub enum Entry {
    Basic(Index),
    Array(Buffer),
}

/// A key's basic entries, applied. Each array is left with the first of the view's axes that it indexes.
struct Split<'a> {
    view: Buffer,
    arrays: Vec<(usize, &'a Buffer)>,
    /// Whether nothing but integers stands between the arrays, so that their axes keep their place.
    is_together: bool,
}

fn is_mask(array: &Buffer) -> bool {
    array.dtype == Dtype::Bool
}

fn split<'a>(cx: Context, x: &Buffer, key: &'a [Entry]) -> Result<Split<'a>> {
    let axes_named = |entry: &Entry| match entry {
        Entry::Array(array) if is_mask(array) => array.layout.rank(),
        Entry::Basic(Index::NewAxis | Index::Ellipsis) => 0,
        _ => 1,
    };
    let skipped = x.layout.rank().saturating_sub(key.iter().map(axes_named).sum());
    let (mut basic, mut arrays, mut axis) = (Vec::new(), Vec::new(), 0);
    for entry in key {
        match entry {
            Entry::Basic(index) => {
                basic.push(*index);
                axis += if *index == Index::Ellipsis { skipped } else { usize::from(!matches!(index, Index::At(_))) };
            }
            Entry::Array(array) => {
                arrays.push((axis, array));
                // A mask of rank 0 indexes a new axis.
                let whole = if axes_named(entry) == 0 { Index::NewAxis } else { Index::Slice(None, None, 1) };
                basic.extend(std::iter::repeat_n(whole, axes_named(entry).max(1)));
                axis += axes_named(entry).max(1);
            }
        }
    }
    let view = views::index(cx, x, &basic)?;
    for &(axis, mask) in arrays.iter().filter(|(_, array)| is_mask(array)) {
        let (given, expected) = (mask.layout.shape(), &view.layout.shape()[axis..axis + mask.layout.rank()]);
        require!(
            given == expected,
            "a mask has shape {given:?}; expected {expected:?}, that of the axes that it indexes"
        );
    }
    let picks = |entry: &&Entry| matches!(entry, Entry::Array(_) | Entry::Basic(Index::At(_)));
    let is_together = !key.iter().skip_while(|entry| !picks(entry)).skip_while(picks).any(|entry| picks(&entry));
    Ok(Split { view, arrays, is_together })
}

impl Split<'_> {
    /// It waits for each mask's count.
    fn picked(self, cx: Context) -> Result<Picked> {
        let (mut axes, mut indices) = (Vec::new(), Vec::new());
        for &(axis, array) in &self.arrays {
            let own = match array.layout.rank() {
                _ if !is_mask(array) => vec![array.clone()],
                0 => nonzero(cx, &flatten(cx, array)?)?,
                _ => nonzero(cx, array)?,
            };
            axes.extend(axis..axis + own.len());
            indices.extend(own);
        }
        Ok(Picked { place: if self.is_together { axes[0] } else { 0 }, view: self.view, axes, indices })
    }
}

pub fn index(cx: Context, x: &Buffer, key: &[Entry]) -> Result<Buffer> {
    let split = split(cx, x, key)?;
    match split.arrays[..] {
        [] => Ok(split.view),
        [(_, mask)] if is_mask(mask) && mask.layout.rank() == split.view.layout.rank() => {
            extract(cx, mask, &split.view)
        }
        _ => split.picked(cx)?.read(cx, Mode::Raise),
    }
}

pub fn scatter(cx: Context, x: &Buffer, key: &[Entry], value: Value, operation: &str, mode: &str) -> Result<()> {
    let rules = [
        ("assign", Scatter::Assign),
        ("add", Scatter::Add),
        ("minimum", Scatter::Minimum),
        ("maximum", Scatter::Maximum),
    ];
    let (rule, mode, split) = (choose_word("operation", operation, rules)?, Mode::named(mode)?, split(cx, x, key)?);
    let view = &split.view;
    let combined = |value: Value| match rule {
        Scatter::Assign => full(cx, value.shape(), value, Some(view.dtype)),
        _ => {
            let result = super::assignment::copy(cx, view)?;
            super::arithmetic::update(cx, &result, operation, value).map(|()| result)
        }
    };
    match split.arrays[..] {
        [] if rule == Scatter::Assign => assign(cx, view, value),
        [] => super::arithmetic::update(cx, view, operation, value),
        // A value that does not vary along the mask needs no count, and so no wait.
        [(axis, mask)]
            if is_mask(mask)
                && split.is_together
                && axis + mask.layout.rank().max(1) + value.shape().len() <= view.layout.rank() =>
        {
            let trailing: Vec<_> = (mask.layout.rank()..view.layout.rank() - axis).map(|axis| axis as i32).collect();
            let mask = &expand_dims(cx, mask, Axes::Listed(&trailing))?;
            assign(cx, view, (&choose(cx, mask.into(), (&combined(value)?).into(), view.into())?).into())
        }
        _ => split.picked(cx)?.write(cx, value, rule, mode),
    }
}
