//! Padding, as one kernel that finds each element's source from its coordinates.

use super::assignment::copy;
use super::context::{Context, Value, choose_word};
use super::creation::full;
use crate::base::Result;
use crate::kernel::{Description, Options, define};
use crate::layout::{Dims, Scalar};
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
