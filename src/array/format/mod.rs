//! An array as NumPy's `print` shows it.

mod numbers;

use super::context::Context;
use crate::base::Result;
use crate::layout::{Dims, Layout, Scalar};
use crate::runtime::Buffer;

/// An array with more elements than this shows only those at its edges.
const MAX_ELEMENTS_IN_FULL: i64 = 1000;
const EDGE: i64 = 3;
const LINE_WIDTH: usize = 75;
/// Only an array of many short axes has this many at its edges.
const MAX_ELEMENTS_SHOWN: i64 = 1 << 20;

/// One axis as it is shown.
#[derive(Clone, Copy)]
struct Shown {
    length: usize,
    has_gap: bool,
}

/// It waits.
pub fn format(cx: Context, x: &Buffer) -> Result<String> {
    if x.layout.count() == 0 {
        return Ok("[]".to_owned());
    }
    let (mut axes, mut shape, mut strides) = (Vec::new(), Dims::new(), Dims::new());
    for (&length, &stride) in x.layout.shape().iter().zip(x.layout.strides()) {
        let has_gap = x.layout.count() > MAX_ELEMENTS_IN_FULL && length > 2 * EDGE;
        if has_gap {
            shape.extend([2, EDGE]);
            strides.extend([(length - EDGE) * stride, stride]);
        } else if length > 1 {
            shape.push(length);
            strides.push(stride);
        }
        axes.push(Shown { length: if has_gap { 2 * EDGE } else { length } as usize, has_gap });
    }
    let edges = x.relaid(Layout::new(&shape, &strides)?, 0)?;
    let count = edges.layout.count();
    require!(count <= MAX_ELEMENTS_SHOWN, "its text would have {count} numbers; expected at most {MAX_ELEMENTS_SHOWN}");
    let values = read(cx, &edges)?;
    if axes.is_empty() {
        return Ok(numbers::alone(values[0]));
    }
    Ok(nest(&numbers::aligned(&values), &axes, 1, LINE_WIDTH))
}

fn read(cx: Context, x: &Buffer) -> Result<Vec<Scalar>> {
    let (bytes, size) = (cx.download(x, "printing")?, x.dtype.bytes() as usize);
    let value = |position: usize| {
        let mut word = [0; 16];
        if x.dtype.is_packed() {
            word[0] = bytes[position / 2] >> (4 * (position % 2));
        } else {
            word[..size].copy_from_slice(&bytes[position * size..][..size]);
        }
        let bits = u128::from_le_bytes(word);
        Scalar::new(x.dtype, [bits as u64, (bits >> 64) as u64])
    };
    Ok((0..x.layout.count() as usize).map(value).collect())
}

/// `indent` is the column in which this block's contents start, and `width` the column by which its bracket closes.
fn nest(words: &[String], axes: &[Shown], indent: usize, width: usize) -> String {
    let (Shown { length, has_gap }, margin) = (axes[0], " ".repeat(indent));
    let mut parts: Vec<_> = match &axes[1..] {
        [] => words.to_vec(),
        inner => words.chunks(words.len() / length).map(|block| nest(block, inner, indent + 1, width - 1)).collect(),
    };
    if has_gap {
        parts.insert(EDGE as usize, "...".to_owned());
    }
    if axes.len() > 1 {
        return format!("[{}]", parts.join(&format!("{}{margin}", "\n".repeat(axes.len() - 1))));
    }
    let (mut text, mut line) = (String::new(), margin.clone());
    for part in parts {
        if line.len() > indent {
            line.push(' ');
            if line.len() + part.len() >= width {
                text += line.trim_end();
                text.push('\n');
                line = margin.clone();
            }
        }
        line += &part;
    }
    format!("[{}]", &(text + &line)[indent..])
}
