//! A routine with its table of loaded variants.

use super::traversal::Profile;
use super::{Operand, Problem, bundle};
use crate::backend::{Entry, Function, Limits};
use crate::base::once_cache::OnceCache;
use crate::base::{Result, settings};
use crate::codegen::{self, Path, Routine, Slot, Track, Variant};
use crate::layout::Dims;
use crate::runtime::{Work, code};
use parking_lot::RwLock;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, OnceLock};

const MAX_VARIANTS: usize = 256;

/// Each step's text, by its address, and its wires; and the slots. The routine that is kept with it holds the texts.
type Wiring = (Vec<(usize, Vec<usize>)>, Vec<Slot>);

static FUSED: LazyLock<OnceCache<Wiring, Arc<Compiled>>> = LazyLock::new(OnceCache::new);

pub(super) fn shrink_fused(capacity: usize) {
    FUSED.shrink(capacity);
}

pub struct Compiled {
    pub routine: Routine,
    /// No other routine ever has this number.
    pub serial: u64,
    pub(super) profile: Profile,
    variants: RwLock<VecDeque<Arc<Loaded>>>,
    /// The routine with all indices, once the compiler has shown that the text uses one that the lexer did not see.
    pub(super) with_all_indices: OnceLock<Arc<Compiled>>,
    /// A bit for each rank at which bundles know of it.
    remembered_ranks: AtomicU64,
}

/// A routine with the shape that it traverses.
#[derive(Clone)]
pub struct Bound {
    pub compiled: Arc<Compiled>,
    pub shape: Dims,
    /// Bit `k` is set if axis `k` is reduced.
    pub reduced: u64,
}

pub(super) struct Loaded {
    device: usize,
    epoch: u64,
    variant: Variant,
    pub function: Arc<dyn Function>,
    pub accumulator_bytes: u64,
}

impl Loaded {
    #[inline]
    pub fn serves(&self, work: &Work, variant: &Variant) -> bool {
        self.device == work.device().index && self.epoch == settings::code_epoch() && self.variant == *variant
    }
}

impl Bound {
    pub fn routine(&self) -> &Routine {
        &self.compiled.routine
    }

    pub fn problem<'a>(&'a self, operands: &'a [Operand<'a>]) -> Problem<'a> {
        Problem { operands, shape: &self.shape, reduced: self.reduced, band_of: None }
    }

    /// Has bundles keep a routine that may never run here, for its general variant. An empty example has no other.
    pub fn remember_in_general(&self) {
        let rank = if self.routine().indices().coordinates { self.shape.len() } else { 1 };
        if self.compiled.remembered_ranks.fetch_or(1 << rank, Relaxed) >> rank & 1 == 0 {
            let (operands, shape) = (vec![Operand::Absent; self.routine().slots.len()], vec![0; rank]);
            bundle::remember(
                self.routine(),
                &Problem { operands: &operands, shape: &shape, reduced: 0, band_of: None },
            );
        }
    }

    /// Whether a routine with stages can run on these operands, and is worth it. The error says why not.
    /// `joins_sweeps` says that its steps would otherwise go over the elements in several kernels.
    pub fn suits_rows(
        &self,
        limits: &Limits,
        operands: &[Operand],
        joins_sweeps: bool,
    ) -> std::result::Result<(), &str> {
        /// Up to this size, the launches that are saved count for more than a poor order.
        const MAX_DISORDERED_ELEMENTS: i64 = 1 << 16;
        let traversal = self.compiled.profile.choose(limits, &self.problem(operands));
        let traversal = traversal.ok_or("the rows do not suit a block's registers, or the CPU's cache")?;
        let mut strides = self.compiled.profile.tracks.iter().zip(&traversal.space.axes[0].strides);
        let is_disordered = strides.any(|(track, stride)| {
            matches!(*track, Track::Slot(slot) if !self.routine().slots[slot].is_per_row()) && stride.abs() > 4
        });
        let is_staged = traversal.variant.path == Path::Broadcast;
        if joins_sweeps && is_disordered && !is_staged && traversal.space.count() > MAX_DISORDERED_ELEMENTS {
            return Err("their arrays are stored in different orders");
        }
        Ok(())
    }
}

impl Compiled {
    pub fn new(routine: Routine) -> Arc<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        Arc::new(Self {
            profile: Profile::of(&routine),
            routine,
            serial: SERIAL.fetch_add(1, Relaxed),
            variants: RwLock::default(),
            with_all_indices: OnceLock::new(),
            remembered_ranks: AtomicU64::new(0),
        })
    }

    /// As `new`, for steps that a pass has fused. A trace for another shape fuses the same steps, and so finds their
    /// code without writing its source again.
    pub fn fused(routine: Routine) -> Arc<Self> {
        let steps = routine.steps.iter().map(|step| (Arc::as_ptr(&step.text).addr(), step.wires.clone())).collect();
        let capacity = settings::KERNEL_CACHE_ENTRIES.number() as usize;
        let build = || Ok(Self::new(routine.clone()));
        FUSED.get_or_build(&(steps, routine.slots.clone()), capacity, build).unwrap_or_else(|_| Self::new(routine))
    }

    /// Whether any variant has been loaded.
    pub fn has_code(&self) -> bool {
        !self.variants.read().is_empty()
    }

    pub(super) fn variant(&self, work: &mut Work, variant: &Variant, problem: &Problem) -> Result<Arc<Loaded>> {
        let known = self.variants.read().iter().find(|loaded| loaded.serves(work, variant)).cloned();
        known.map_or_else(|| self.load(work, variant, problem), Ok)
    }

    #[cold]
    fn load(&self, work: &mut Work, variant: &Variant, problem: &Problem) -> Result<Arc<Loaded>> {
        work.pause();
        let (device, epoch) = (work.device(), settings::code_epoch());
        let unit = codegen::source(device.backend.dialect(), &self.routine, variant);
        let function = code::load(device, &unit, &Entry::generated(self.routine.symbol()))?;
        let accumulator_bytes = if self.profile.reduces { function.accumulator_bytes()? } else { 0 };
        bundle::remember_variant(&self.routine, variant, problem);
        let loaded =
            Arc::new(Loaded { device: device.index, epoch, variant: variant.clone(), function, accumulator_bytes });
        let mut variants = self.variants.write();
        if variants.len() == MAX_VARIANTS {
            variants.pop_front();
        }
        variants.push_back(loaded.clone());
        Ok(loaded)
    }
}
