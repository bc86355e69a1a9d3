//! A routine with its table of loaded variants.

use super::traversal::Traits;
use super::{Problem, bundle};
use crate::backend::{Entry, Function};
use crate::base::{Result, settings};
use crate::codegen::{self, Routine, Variant};
use crate::runtime::{Work, code};
use parking_lot::RwLock;
use std::sync::Arc;

const MOST_VARIANTS: usize = 256;

pub struct Compiled {
    pub routine: Routine,
    pub(super) traits: Traits,
    variants: RwLock<Vec<Arc<Loaded>>>,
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

impl Compiled {
    pub fn new(routine: Routine) -> Self {
        Self { traits: Traits::of(&routine), routine, variants: RwLock::default() }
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
        let function = code::load(device, &unit, &Entry { symbol: self.routine.symbol(), generated: true })?;
        let accumulator_bytes = if self.traits.reduces { function.accumulator_bytes()? } else { 0 };
        bundle::remember_variant(&self.routine, variant, problem);
        let loaded =
            Arc::new(Loaded { device: device.index, epoch, variant: variant.clone(), function, accumulator_bytes });
        let mut variants = self.variants.write();
        let evicted = (variants.len() == MOST_VARIANTS).then(|| variants.remove(0));
        variants.push(loaded.clone());
        drop((variants, evicted));
        Ok(loaded)
    }
}
