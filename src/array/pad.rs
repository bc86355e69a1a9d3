//! Padding: of a large array as copies of its parts, which later kernels can read through, and otherwise as one kernel
//! that finds each element's source from its coordinates.

use super::assignment::{assign, copy};
use super::context::{Context, Value, choose_word};
use super::creation::full;
use super::rehearsal::rehearse;
use super::views::{flip, span};
use crate::base::Result;
use crate::kernel::{Description, Options, define};
use crate::layout::{Axes, Dims, Scalar};
use crate::ops::Argument;
use crate::runtime::Buffer;

/// Each mode's statements move a coordinate `c` that lies outside an axis of length `n` into it.
const MODES: [(&str, &str); 5] = [
    ("constant", "is_inside = false;"),
    ("edge", "c = c < 0 ? 0 : n - 1;"),
    ("reflect", "c = n == 1 ? 0 : (c < 0 ? -c : c) % (2 * n - 2); if (c >= n) c = 2 * n - 2 - c;"),
    ("symmetric", "c = (c < 0 ? -1 - c : c) % (2 * n); if (c >= n) c = 2 * n - 1 - c;"),
    ("wrap", "c = (c % n + n) % n;"),
];

/// A copy is worth its launch for so many elements.
const ELEMENTS_PER_COPY: i64 = 4096;

pub fn pad(cx: Context, x: &Buffer, pad_width: &[i64], mode: &str, constant_values: Option<Value>) -> Result<Buffer> {
    let (own, rank) = (x.layout.shape(), x.layout.rank());
    let outside = choose_word("mode", mode, MODES)?;
    let given = pad_width.len();
    require!([1, 2, 2 * rank].contains(&given), "pad_width has {given} entries; expected 1, 2 or {}", 2 * rank);
    require!(pad_width.iter().all(|&width| width >= 0), "pad_width is {pad_width:?}; expected 0 or more each");
    require!(mode == "constant" || constant_values.is_none(), "constant_values goes only with the mode \"constant\"");
    let constant = constant_values.unwrap_or(Value::Scalar(Scalar::of_bool(false)));
    require!(constant.shape().is_empty(), "constant_values has shape {:?}; expected one value", constant.shape());

    let widths = |axis: usize| [2 * axis, 2 * axis + 1].map(|entry| pad_width[entry % given]);
    let shape: Dims = (0..rank).map(|axis| widths(axis).into_iter().fold(own[axis], i64::saturating_add)).collect();
    if *shape == *own {
        return copy(cx, x);
    }
    if x.layout.count() == 0 {
        let extends_nothing = (0..rank).any(|axis| own[axis] == 0 && shape[axis] > 0);
        require!(mode == "constant" || !extends_nothing, "an empty axis can only be padded with a constant");
        return full(cx, &shape, constant, Some(x.dtype));
    }

    // A constant that no scalar conversion serves is converted as `astype` would.
    let converted;
    let constant = match constant {
        Value::Scalar(scalar) if scalar.convert(x.dtype).is_ok() => constant,
        _ => {
            converted = full(cx, &[], constant, Some(x.dtype))?;
            Value::Array(&converted)
        }
    };
    let padded: Vec<_> = (0..rank).map(|axis| (axis, widths(axis))).filter(|(_, widths)| *widths != [0, 0]).collect();
    let is_narrow = padded.iter().all(|&(axis, widths)| mode == "constant" || widths[0].max(widths[1]) < own[axis]);
    let axes: Vec<_> = padded.iter().map(|&(axis, _)| axis).collect();
    rehearse(cx, ("pad", x.dtype, rank, mode, axes), &[2, 1 << 20], |cx, &first| {
        let example: Dims = (0..rank).map(|axis| if axis == 0 { first } else { 2 }).collect();
        let widths: Vec<_> = (0..2 * rank).map(|entry| i64::from(widths(entry / 2) != [0, 0])).collect();
        pad(cx, &cx.empty(x.dtype, &example)?, &widths, mode, None).map(drop)
    });
    if is_narrow && padded.len() <= 3 && x.layout.count() >= ELEMENTS_PER_COPY * 3_i64.pow(padded.len() as u32) {
        let (result, mode) = (cx.empty(x.dtype, &shape)?, choose_word("mode", mode, MODES.map(|(it, _)| (it, it)))?);
        return copy_padded(cx, x, &result, &padded, (mode, constant)).map(|()| result);
    }
    let mut inputs = vec![Argument::Buffer(x), constant.argument()];
    let mut parameters = "raw T x, T constant".to_owned();
    let mut text = format!("ptrdiff_t at[{rank}]; bool is_inside = true;\n");
    for axis in 0..rank {
        if shape[axis] == own[axis] {
            text += &format!("at[{axis}] = _ind.get()[{axis}];\n");
            continue;
        }
        inputs.push(Argument::Scalar(Scalar::of_integer(widths(axis)[0])));
        parameters += &format!(", int64 before{axis}");
        text += &format!(
            "{{ ptrdiff_t c = _ind.get()[{axis}] - before{axis}, n = x.shape()[{axis}];\n\
             if (c < 0 || c >= n) {{ {outside} }}\nat[{axis}] = c; }}\n"
        );
    }
    text += "y = is_inside ? T(x[at]) : constant";
    let options = Options { name: "pad", ..Options::default() };
    let kernel = define(&Description { inputs: &parameters, outputs: "T y", code: &[&text], options })?;
    cx.map(&kernel, &inputs, x.dtype, &shape)
}

/// Each of `padded` is an axis and its two widths, which are less than its length unless the mode is "constant".
fn copy_padded(
    cx: Context,
    x: &Buffer,
    result: &Buffer,
    padded: &[(usize, [i64; 2])],
    how: (&str, Value),
) -> Result<()> {
    let &[(axis, [before, after]), ref rest @ ..] = padded else { return assign(cx, result, Value::Array(x)) };
    let (length, (mode, constant)) = (x.layout.shape()[axis], how);
    copy_padded(cx, x, &span(result, axis, before, before + length)?, rest, how)?;
    for (is_end, start, width) in [(false, 0, before), (true, before + length, after)] {
        let margin = span(result, axis, start, start + width)?;
        let outermost = |is_end: bool, skipped: i64, count: i64| match is_end {
            true => span(x, axis, length - skipped - count, length - skipped),
            false => span(x, axis, skipped, skipped + count),
        };
        let source = match mode {
            _ if width == 0 => continue,
            "constant" => {
                assign(cx, &margin, constant)?;
                continue;
            }
            "edge" => outermost(is_end, 0, 1)?,
            "wrap" => outermost(!is_end, 0, width)?,
            _ => flip(cx, &outermost(is_end, i64::from(mode == "reflect"), width)?, Axes::Listed(&[axis as i32]))?,
        };
        copy_padded(cx, &source, &margin, rest, how)?;
    }
    Ok(())
}
