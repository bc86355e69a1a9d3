//! The translation unit: prelude, the variant's constants, its skeleton, the steps and the entry point.

use super::glue::{Glue, cell_type, fill, value_type};
use super::prelude::prelude;
use super::tokens::{is_identifier, tokens};
use super::{Operand, Path, Role, Routine, Variant};
use crate::backend::{Dialect, Product, Unit};
use crate::layout::{Class, Dtype};
use std::collections::BTreeSet;

/// A file of `skeleton/`, under its own name in compiler messages.
macro_rules! part {
    ($($file:literal),+) => {
        concat!($("#line 1 \"spry/", $file, ".hpp\"\n", include_str!(concat!("skeleton/", $file, ".hpp"))),+)
    };
}

/// Headers whose contents the prelude has. CuPy's own are `cupy/...`.
const COVERED_HEADERS: [&str; 10] = [
    "cuda_fp16.h",
    "cuda_bf16.h",
    "math_constants.h",
    "stdint.h",
    "cstdint",
    "float.h",
    "cfloat",
    "math.h",
    "cmath",
    "thrust/complex.h",
];

/// The line of a text that includes such a header, emptied; other lines as they are.
pub fn without_covered_includes(text: &str) -> String {
    let covered = |line: &str| {
        let header = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?.trim_start();
        let header = header.get(1..)?.split(['>', '"']).next()?;
        (header.starts_with("cupy/") || COVERED_HEADERS.contains(&header)).then_some(())
    };
    text.split('\n').map(|line| covered(line).map_or(line, |()| "")).collect::<Vec<_>>().join("\n")
}

/// What a callback is to a transform.
pub struct Link<'a> {
    pub loads: bool,
    /// What the transform's value is multiplied by on its way.
    pub scale: f64,
    /// The argument block's geometry, which is compiled in.
    pub geometry: &'a [u8],
}

pub fn source(dialect: Dialect, routine: &Routine, variant: &Variant) -> Unit {
    let (skeleton, entry, range) = match (dialect.has_threads(), variant.path) {
        (true, Path::Tile) => (part!("gpu_edges", "gpu_tile"), part!("gpu_entry"), ""),
        (true, Path::Along | Path::Across) => (part!("gpu_reduce"), part!("gpu_entry"), ""),
        (true, _) => (part!("gpu_edges", "gpu_rows"), part!("gpu_entry"), ""),
        (false, Path::Tile) => (part!("cpu_walk", "cpu_tile"), part!("cpu_entry"), "spry_range, "),
        (false, Path::Along | Path::Across) => (part!("cpu_walk", "cpu_reduce"), part!("cpu_entry"), "spry_range, "),
        (false, _) => (part!("cpu_walk", "cpu_rows"), part!("cpu_entry"), "spry_range, "),
    };
    let glue = Glue::new(routine, variant);
    let entry = fill(entry, &[("symbol", &routine.symbol()), ("body", &glue.body(range))]);
    unit(routine, Product::Kernel, [&head(dialect, &glue), skeleton, &glue.steps(), &entry].concat())
}

pub fn callback_source(dialect: Dialect, routine: &Routine, variant: &Variant, link: &Link) -> Unit {
    let port = routine.slots.iter().find(|slot| slot.role == Role::Port).map_or(Dtype::Float32, |slot| slot.dtype);
    let real = if matches!(port, Dtype::Float32 | Dtype::Complex64) { "float" } else { "double" };
    let wire = if port.class() == Class::Complex { format!("{real}2") } else { real.to_owned() };
    let words: Vec<_> =
        link.geometry.as_chunks().0.iter().map(|&word| format!("{}u", u32::from_le_bytes(word))).collect();
    let constants = format!(
        "#define SPRY_LOADS {}\n#define SPRY_SCALE {real}({:e})\n#define SPRY_GEOMETRY {}\n",
        u8::from(link.loads),
        link.scale,
        words.join(", ")
    );
    let glue = Glue::new(routine, variant);
    let fields = [("wire_type", &*wire), ("port_type", value_type(port)), ("body", &glue.body("spry_index, "))];
    let entry = fill(part!("callback_entry"), &fields);
    // The load and the store are linked together, and the linker would take functions of one name for the same.
    let own_names = if link.loads { "#define spry spry_loading\n#define spry_steps spry_loading_steps\n" } else { "" };
    unit(
        routine,
        Product::Callback,
        [own_names, &head(dialect, &glue), &*constants, part!("callback"), &glue.steps(), &entry].concat(),
    )
}

/// A whole kernel defines its own names freely, so it gets the prelude only in place of a header.
pub fn whole_kernel_source(dialect: Dialect, code: &str) -> String {
    let own = without_covered_includes(code);
    let names = tokens(code).filter(|token| is_identifier(token)).collect();
    let prelude = if own == code { String::new() } else { prelude(dialect, &names) };
    format!("{prelude}#line 1 \"code\"\n{own}\n")
}

fn unit(routine: &Routine, product: Product, source: String) -> Unit {
    let options = &routine.steps[0].text;
    Unit { source, flags: options.flags.clone(), fast_math: options.fast_math, product }
}

/// All that precedes the traversal.
fn head(dialect: Dialect, glue: &Glue) -> String {
    let (routine, variant) = (glue.routine, glue.variant);
    let mut names: BTreeSet<&str> = routine.steps.iter().flat_map(|step| step.text.identifiers()).collect();
    names.extend(routine.slots.iter().flat_map(|slot| tokens(value_type(slot.dtype))));
    names.extend(glue.accumulator().into_iter().flat_map(tokens));
    names.extend(routine.checked.then_some("atomicCAS"));
    names.extend((variant.path == Path::Callback).then_some("float2"));
    let threads = match dialect {
        Dialect::Cpu => part!("cpu_threads"),
        Dialect::Cuda => part!("cuda_threads"),
        Dialect::Hip => part!("hip_threads"),
    };
    let common = part!("arguments", "cells", "lanes", "indexer");
    let raw = if routine.has_raw() { part!("raw") } else { "" };
    format!(
        "// {variant}\n{}#line 1 \"spry/variant\"\n{}{threads}{common}{raw}",
        prelude(dialect, &names),
        constants(glue)
    )
}

fn constants(glue: &Glue) -> String {
    let (routine, variant) = (glue.routine, glue.variant);
    let writes_raw = routine.slots.iter().any(|slot| matches!(slot.role, Role::Raw { written: true, .. }));
    let numbers: [(&str, i64); 16] = [
        ("OPERAND_COUNT", glue.operands.len() as i64),
        ("EXTRA_WORDS", (routine.size_word() + 1) as i64 + i64::from(variant.index_rank)),
        ("WIDE", variant.wide.into()),
        ("RAGGED", variant.ragged.into()),
        ("RANK", variant.rank.into()),
        ("COLUMN_RANK", variant.column_rank.into()),
        ("VECTOR", variant.vector.into()),
        ("BATCH", variant.batch.into()),
        ("TILE_WIDTH", variant.tile[0].into()),
        ("TILE_HEIGHT", variant.tile[1].into()),
        ("ANCHOR", variant.anchor.map_or(-1, i64::from)),
        ("FLAT", (variant.path == Path::Flat).into()),
        ("INTERLEAVED", (variant.path == Path::Interleaved).into()),
        ("ALONG", (variant.path == Path::Along).into()),
        ("CHECKED", routine.checked.into()),
        ("WRITES_RAW", writes_raw.into()),
    ];
    let list = |results: bool| -> String {
        let entry = |(number, operand)| {
            let (cell, written) = match operand {
                Operand::Slot(slot) => (cell_type(routine.slots[slot].dtype), routine.slots[slot].is_written()),
                _ => ("spry::Position", false),
            };
            format!(" X({number}, {cell}, {}, {written})", variant.access[number as usize].name())
        };
        glue.group(results).map(|(number, operand)| entry((number as u32, operand))).collect()
    };
    let mut text: String = numbers.iter().map(|(name, value)| format!("#define SPRY_{name} {value}\n")).collect();
    text += &format!("#define SPRY_OPERANDS(X){}\n", list(false));
    if routine.is_reduction() {
        text += &format!("#define SPRY_RESULTS(X){}\n", list(true));
    }
    text
}
