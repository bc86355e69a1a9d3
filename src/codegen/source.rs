//! The translation unit: the prelude, the skeletons, each variant with its steps, and the entry point.

use super::calls::traversal;
use super::idioms;
use super::prelude::{identifiers_of, is_of_cudas_half, prelude};
use super::spelling::fill;
use super::staged_calls::{staged_traversal, sums_type};
use super::steps::declare_steps;
use super::tokens::tokens;
use super::variant_type::variant_type;
use super::walk::{Skeleton, Walk};
use super::{Routine, Variant};
use crate::backend::{Dialect, Product, Unit};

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

/// The toolkit's headers that include its own 16-bit floats, or work with them.
const HEADERS_WITH_HALF: [&str; 6] = ["cub/", "cuda/", "thrust/", "mma.h", "cooperative_groups", "cuda_fp8.h"];

fn included_header(line: &str) -> Option<&str> {
    let header = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?.trim_start();
    header.get(1..)?.split(['>', '"']).next()
}

/// The line of a text that includes such a header, emptied; other lines as they are.
pub fn without_covered_includes(text: &str) -> String {
    without_includes(text, |header| COVERED_HEADERS.contains(&header))
}

fn without_includes(text: &str, is_covered: impl Fn(&str) -> bool) -> String {
    let has_own_traits = text.lines().filter_map(included_header).any(|it| ["type_traits", "limits"].contains(&it));
    let replaced = |line| match included_header(line) {
        // The name calls for the prelude's part.
        Some("cupy/cuda_workaround.h") if !has_own_traits => "struct spry_std_traits;",
        Some(header) if header.starts_with("cupy/") || is_covered(header) => "",
        _ => line,
    };
    text.split('\n').map(replaced).collect::<Vec<_>>().join("\n")
}

/// A kernel with one traversal. The first line of its source describes the variant.
pub fn source(dialect: Dialect, routine: &Routine, variant: &Variant) -> Unit {
    let walk = Walk::new(dialect, routine, variant, "variant");
    let entry = if dialect.has_threads() { part!("gpu_entry") } else { part!("cpu_entry") };
    let run = if routine.may_trap() { "guarded" } else { "unguarded" };
    let body = if routine.is_staged() { staged_traversal(&walk) } else { traversal(&walk) };
    let entry = fill(entry, &[("symbol", &routine.symbol()), ("run", run), ("body", &body)]);
    let mut declarations = declarations(dialect, std::slice::from_ref(&walk), &[], "");
    if routine.is_staged() {
        declarations += &sums_type(&walk);
    }
    unit(routine, Product::Kernel, format!("// {variant}\n{declarations}{entry}"))
}

/// A whole kernel defines its own names freely, so it gets the prelude only in place of a header.
pub fn whole_kernel_source(dialect: Dialect, code: &str) -> String {
    let mut others = code.lines().filter_map(included_header).filter(|header| !COVERED_HEADERS.contains(header));
    let has_toolkits_half = others.any(|header| HEADERS_WITH_HALF.iter().any(|start| header.starts_with(start)));
    let is_half = |header: &str| has_toolkits_half && header.ends_with("16.h");
    let own = without_includes(code, |header| COVERED_HEADERS.contains(&header) && !is_half(header));
    let mut names = identifiers_of(&tokens(&own).collect::<Vec<_>>());
    // A header's name, such as cupy/complex.cuh, calls for its part too.
    names.extend(code.lines().filter_map(included_header).flat_map(tokens).filter(|&token| token != "cupy"));
    names.retain(|name| !(has_toolkits_half && is_of_cudas_half(name)));
    let prelude = if own == code { String::new() } else { prelude(dialect, &names) };
    format!("{prelude}#line 1 \"code\"\n{own}\n")
}

/// The dialect of a unit that spry generated or a user wrote whole.
pub fn dialect_of(unit: &Unit) -> Dialect {
    let is_for_cpu = unit.product == Product::Kernel
        && unit.source.contains(part!("cpu_threads").lines().next().unwrap_or_default());
    if is_for_cpu { Dialect::Cpu } else { Dialect::Cuda }
}

pub(super) fn unit(routine: &Routine, product: Product, source: String) -> Unit {
    let (flags, fast_math) = routine.compiler_options();
    Unit { source, flags: flags.to_vec(), fast_math, product }
}

/// All that an entry point needs to do these traversals. `library` is further C++ of spry's own, which goes ahead of
/// every user's text, and `needs` are the prelude's names that it or the entry point uses.
pub(super) fn declarations(dialect: Dialect, walks: &[Walk], needs: &[&str], library: &str) -> String {
    let identifiers = walks.iter().flat_map(|walk| walk.identifiers()).chain(needs.iter().copied()).collect();
    let mut source = prelude(dialect, &identifiers);
    source.extend(skeleton_parts(dialect, walks));
    source += library;
    source.extend(walks.iter().map(variant_type));
    source += &declare_steps(walks);
    source
}

/// Compile time goes with the amount of text, so a unit gets only the files that it needs.
fn skeleton_parts(dialect: Dialect, walks: &[Walk]) -> impl Iterator<Item = &'static str> {
    use Skeleton::*;
    let uses = |skeletons: &[Skeleton]| walks.iter().any(|walk| skeletons.contains(&walk.skeleton));
    let has_raw = walks.iter().any(|walk| walk.routine.has_raw());
    let is_general = walks.is_empty() || walks.iter().any(|walk| walk.skeleton != GpuDense);
    // A pass with no side is a primitive's too.
    let has_teams =
        dialect.has_threads() && (walks.is_empty() || uses(&[GpuResident, GpuBroadcast, GpuBrickReduce, Side]));
    let has_bricks = uses(&[GpuBrick, GpuBrickReduce]);
    let threads = match dialect {
        Dialect::Cpu => part!("cpu_threads"),
        Dialect::Cuda => part!("cuda_threads"),
        Dialect::Hip => part!("hip_threads"),
    };
    let parts = [
        (threads, true),
        (part!("arguments"), true),
        (part!("indexer"), walks.iter().any(|walk| walk.routine.indices().coordinates)),
        (part!("seal"), walks.iter().any(Walk::is_sealed)),
        (part!("faults"), walks.iter().any(|walk| walk.routine.reports_faults())),
        (
            part!("operators"),
            walks.iter().any(|walk| walk.routine.steps.iter().any(|step| idioms::is_rewritten(walk, step))),
        ),
        (part!("cells"), is_general || has_raw),
        (part!("lanes"), is_general),
        (part!("raw"), has_raw),
        (part!("cpu_walk"), uses(&[CpuRows, CpuTile, CpuReduce, CpuResident])),
        (part!("cpu_rows"), uses(&[CpuRows])),
        (part!("cpu_tile"), uses(&[CpuTile])),
        (part!("cpu_reduce"), uses(&[CpuReduce])),
        (part!("gpu_block"), uses(&[GpuDense, GpuRows, GpuTile, GpuReduce, GpuResident, GpuBroadcast]) || has_bricks),
        (part!("gpu_dense"), uses(&[GpuDense])),
        (part!("gpu_edges"), uses(&[GpuRows, GpuTile])),
        (part!("gpu_rows"), uses(&[GpuRows])),
        (part!("gpu_tile"), uses(&[GpuTile])),
        (part!("gpu_locate"), uses(&[GpuReduce, GpuResident])),
        (part!("gpu_reduce"), uses(&[GpuReduce])),
        (if dialect == Dialect::Hip { part!("hip_warp") } else { part!("cuda_warp") }, has_teams),
        (part!("gpu_exchange"), has_teams),
        (part!("gpu_memory"), uses(&[GpuResident]) || has_bricks),
        (part!("brick_geometry"), has_bricks),
        (part!("gpu_brick"), has_bricks),
        (part!("gpu_brick_reduce"), uses(&[GpuBrickReduce])),
        (part!("gpu_resident"), uses(&[GpuResident])),
        (part!("gpu_broadcast"), uses(&[GpuBroadcast])),
        (part!("cpu_resident"), uses(&[CpuResident])),
        (part!("port"), uses(&[Port])),
    ];
    parts.into_iter().filter_map(|(part, is_needed)| is_needed.then_some(part))
}
