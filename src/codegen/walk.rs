//! One routine under one variant, as a part of a translation unit. A unit may hold several, each under its own name.

use super::spelling::value_type;
use super::tokens::tokens;
use super::{Body, Path, Routine, Stages, Step, Stepping, Track, Variant};
use crate::backend::Dialect;
use crate::layout::Dtype;

/// The file in `skeleton/` that does a traversal, and the function in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Skeleton {
    CpuRows,
    CpuTile,
    CpuReduce,
    CpuResident,
    GpuDense,
    GpuRows,
    GpuTile,
    GpuReduce,
    GpuResident,
    GpuBroadcast,
    GpuBrick,
    GpuBrickReduce,
    Port,
    Side,
}

pub struct Walk<'a> {
    pub dialect: Dialect,
    pub routine: &'a Routine,
    pub variant: &'a Variant,
    /// The name of the variant's C++ type, in the namespace `spry`.
    pub name: &'static str,
    pub tracks: Vec<Track>,
    pub skeleton: Skeleton,
}

impl<'a> Walk<'a> {
    pub fn new(dialect: Dialect, routine: &'a Routine, variant: &'a Variant, name: &'static str) -> Self {
        let tracks = routine.tracks();
        let keeps_rows = routine.is_staged() && Stages::of(routine).keeps_rows(dialect.has_threads());
        let skeleton = match (dialect.has_threads(), variant.path) {
            (_, Path::Port) => Skeleton::Port,
            (_, Path::Side) => Skeleton::Side,
            (true, _) if keeps_rows => Skeleton::GpuResident,
            (false, _) if keeps_rows => Skeleton::CpuResident,
            (_, Path::Broadcast) => Skeleton::GpuBroadcast,
            (_, Path::Brick) if variant.reduces() => Skeleton::GpuBrickReduce,
            (_, Path::Brick) => Skeleton::GpuBrick,
            (true, Path::Tile) => Skeleton::GpuTile,
            (true, Path::Along | Path::Across) => Skeleton::GpuReduce,
            (true, _) if is_dense(routine, variant, &tracks) => Skeleton::GpuDense,
            (true, Path::Flat | Path::Rows | Path::Interleaved) => Skeleton::GpuRows,
            (false, Path::Tile) => Skeleton::CpuTile,
            (false, Path::Along | Path::Across) => Skeleton::CpuReduce,
            (false, Path::Flat | Path::Rows | Path::Interleaved) => Skeleton::CpuRows,
        };
        Self { dialect, routine, variant, name, tracks, skeleton }
    }

    /// The numbered tracks that go with each result, or those that go with each element.
    pub fn group(&self, results: bool) -> impl Iterator<Item = (usize, Track)> {
        let is_result = |track: Track| match track {
            Track::Slot(slot) => self.routine.slots[slot].is_per_row(),
            index => index == Track::Result,
        };
        self.tracks.iter().copied().enumerate().filter(move |&(_, track)| is_result(track) == results)
    }

    /// The C++ type that a reduction accumulates in.
    pub fn accumulator(&self, step: &'a Step) -> Option<&'a str> {
        let Body::Reduction { accumulator, .. } = &step.text.body else { return None };
        let first_output = self.routine.slots[step.outputs().next()?].dtype;
        let named = Dtype::ALL.iter().find(|dtype| dtype.c_name().to_bytes() == accumulator.as_bytes());
        Some(match (named, first_output) {
            (Some(&dtype), _) => value_type(dtype),
            (None, _) if !accumulator.is_empty() => accumulator,
            (None, Dtype::Float16 | Dtype::Bfloat16) => "float",
            (None, dtype) => value_type(dtype),
        })
    }

    /// Whether its steps share a program with others: those of a fused kernel, or of the other side of a transform or
    /// a primitive. A primitive's own text counts as alone.
    pub fn is_fused(&self) -> bool {
        self.routine.steps.len() > 1 || self.routine.has_port()
    }

    /// Whether each step after the first gets its values through `spry::sealed`, and so rounds as it would alone.
    pub fn is_sealed(&self) -> bool {
        self.routine.steps.len() > 1 && !self.routine.steps[0].text.fast_math
    }

    /// The namespace of a fused step.
    pub fn namespace(&self, step: usize) -> String {
        format!("spry_steps::spry_{}{step}", self.name)
    }

    /// What goes before the names of a step's declarations.
    pub fn scope(&self, step: usize) -> String {
        if self.is_fused() { self.namespace(step) + "::" } else { String::new() }
    }

    /// The identifiers that the prelude must provide for.
    pub fn identifiers(&self) -> impl Iterator<Item = &'a str> {
        let routine = self.routine;
        let written = routine.steps.iter().flat_map(|step| step.facts.identifiers.iter().map(String::as_str));
        let accumulators: Vec<_> = routine.steps.iter().filter_map(|step| self.accumulator(step)).collect();
        let types = routine.slots.iter().map(|slot| value_type(slot.dtype)).chain(accumulators);
        written.chain(types.flat_map(tokens))
    }
}

/// Whether `gpu_dense.hpp` can do the traversal: each track's vector is whole words that need no conversion.
fn is_dense(routine: &Routine, variant: &Variant, tracks: &[Track]) -> bool {
    let is_plain = |track: &Track| {
        let Track::Slot(slot) = *track else { return false };
        let dtype = routine.slots[slot].dtype;
        let fills_words = dtype.bits() >= 8 && dtype.bits() * u64::from(variant.vector) >= 32;
        fills_words && dtype != Dtype::Bool && !routine.is_addressed(slot)
    };
    (variant.path, variant.ragged, variant.batch) == (Path::Flat, false, 1)
        && variant.vector > 1
        && variant.steppings.iter().all(|&stepping| stepping == Stepping::Unit)
        && tracks.iter().all(is_plain)
}
