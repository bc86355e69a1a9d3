//! The translation unit: prelude, the variant's constants, its skeleton, the steps and the entry point.

use super::glue::{Glue, cell_type, fill, value_type};
use super::prelude::prelude;
use super::tokens::{is_identifier, tokens};
use super::{Access, Operand, Path, Role, Routine, Variant};
use crate::backend::{Dialect, Product, Unit};
use crate::layout::Dtype;
use std::collections::BTreeSet;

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

pub fn source(dialect: Dialect, routine: &Routine, variant: &Variant) -> Unit {
    let glue = Glue::new(routine, variant);
    let (skeleton, entry, range) = match (dialect.has_threads(), variant.path) {
        (true, Path::Tile) => (part!("gpu_block", "gpu_edges", "gpu_tile"), part!("gpu_entry"), ""),
        (true, Path::Along | Path::Across) => (part!("gpu_reduce"), part!("gpu_entry"), ""),
        (true, _) if is_dense(dialect, &glue) => (part!("gpu_block", "gpu_dense"), part!("gpu_entry"), ""),
        (true, _) => (part!("gpu_block", "gpu_edges", "gpu_rows"), part!("gpu_entry"), ""),
        (false, Path::Tile) => (part!("cpu_walk", "cpu_tile"), part!("cpu_entry"), "spry_range, "),
        (false, Path::Along | Path::Across) => (part!("cpu_walk", "cpu_reduce"), part!("cpu_entry"), "spry_range, "),
        (false, _) => (part!("cpu_walk", "cpu_rows"), part!("cpu_entry"), "spry_range, "),
    };
    let entry = fill(entry, &[("symbol", &routine.symbol()), ("body", &glue.body(range))]);
    unit(routine, Product::Kernel, [&head(dialect, &glue), skeleton, &glue.steps(), &entry].concat())
}

/// Whether `gpu_dense.hpp` can do the traversal: each operand's vector is whole words that need no conversion.
fn is_dense(dialect: Dialect, glue: &Glue) -> bool {
    let variant = glue.variant;
    let is_plain = |dtype: Dtype| {
        dtype != Dtype::Bool && dtype.bits() >= 8 && dtype.bits() as usize * usize::from(variant.vector) >= 32
    };
    let holds_plain =
        |operand: &Operand| matches!(*operand, Operand::Slot(slot) if is_plain(glue.routine.slots[slot].dtype));
    dialect.has_threads()
        && (variant.path, variant.ragged, variant.batch) == (Path::Flat, false, 1)
        && variant.vector > 1
        && variant.access.iter().all(|&access| access == Access::Unit)
        && glue.operands.iter().all(holds_plain)
}

/// A whole kernel defines its own names freely, so it gets the prelude only in place of a header.
pub fn whole_kernel_source(dialect: Dialect, code: &str) -> String {
    let own = without_covered_includes(code);
    let names = tokens(code).filter(|token| is_identifier(token)).collect();
    let prelude = if own == code { String::new() } else { prelude(dialect, &names) };
    format!("{prelude}#line 1 \"code\"\n{own}\n")
}

pub(super) fn unit(routine: &Routine, product: Product, source: String) -> Unit {
    let options = &routine.steps[0].text;
    Unit { source, flags: options.flags.clone(), fast_math: options.fast_math, product }
}

/// The identifiers that the prelude must provide for.
pub(super) fn names<'a>(glue: &Glue<'a>) -> BTreeSet<&'a str> {
    let routine = glue.routine;
    let mut names: BTreeSet<&str> = routine.steps.iter().flat_map(|step| step.text.identifiers()).collect();
    names.extend(routine.slots.iter().flat_map(|slot| tokens(value_type(slot.dtype))));
    names.extend(glue.accumulator().into_iter().flat_map(tokens));
    names.extend(routine.checked.then_some("atomicCAS"));
    names.extend((glue.variant.path == Path::Callback).then_some("float2"));
    names
}

pub(super) fn threads(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Cpu => part!("cpu_threads"),
        Dialect::Cuda => part!("cuda_threads"),
        Dialect::Hip => part!("hip_threads"),
    }
}

/// The variant's constants, the dialect's part, and what its traversal builds on.
pub(super) fn before_traversal(dialect: Dialect, glue: &Glue, threads: &str) -> String {
    let (general, has_raw) = (!is_dense(dialect, glue), glue.routine.has_raw());
    let parts = [
        (part!("arguments", "indexer"), true),
        (part!("cells"), general || has_raw),
        (part!("lanes"), general),
        (part!("raw"), has_raw),
    ];
    let parts: String = parts.iter().filter_map(|&(part, needed)| needed.then_some(part)).collect();
    format!("#line 1 \"spry/variant\"\n{}{threads}{parts}", constants(glue))
}

pub(super) fn head(dialect: Dialect, glue: &Glue) -> String {
    let shared = before_traversal(dialect, glue, threads(dialect));
    format!("// {}\n{}{shared}", glue.variant, prelude(dialect, &names(glue)))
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
