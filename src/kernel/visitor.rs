//! A routine as a primitive's load or store, and the loaded code of a primitive's passes.

use super::block::Block;
use super::{Bound, Compiled, Operand, checked};
use crate::backend::{Entry, Function, Limits};
use crate::base::once_cache::OnceCache;
use crate::base::{Result, settings};
use crate::codegen::{Instantiation, Routine, Variant};
use crate::runtime::{Work, code};
use std::sync::{Arc, LazyLock};

/// The device, the settings' epoch, the function, the threads, and each routine's serial and variant.
type PassKey = (usize, u64, String, u32, Vec<(u64, Variant)>);

static PASSES: LazyLock<OnceCache<PassKey, Arc<dyn Function>>> = LazyLock::new(OnceCache::new);

pub(super) fn shrink_passes(capacity: usize) {
    PASSES.shrink(capacity);
}

/// A routine that a primitive's kernel runs on elements of its choice, with its argument block.
pub struct Visitor {
    compiled: Arc<Compiled>,
    variant: Variant,
    block: Block,
    /// A checked routine has one from `patch` until `verdict`.
    record: Option<checked::Record>,
}

impl Visitor {
    /// There is one operand for each slot. A general visitor has the same code for every layout.
    pub fn new(limits: &Limits, bound: &Bound, operands: &[Operand], is_general: bool) -> Result<Self> {
        let (compiled, problem, mut block) = (bound.compiled.clone(), bound.problem(operands), Block::default());
        let Some(traversal) = compiled.profile.for_side(limits, &problem, is_general) else {
            bail!(Unsupported, "the arrays have too many axes for a general variant");
        };
        block.lay_out(&compiled, &problem, &traversal);
        Ok(Self { compiled, variant: traversal.variant, block, record: None })
    }

    pub fn code(&self) -> (&Routine, &Variant) {
        (&self.compiled.routine, &self.variant)
    }

    /// The operands are laid out as those that this was made for, but those of its ports may be left out at the end.
    pub fn patch(&mut self, work: &mut Work, operands: &[Operand]) -> Result<()> {
        if self.compiled.profile.reports_faults {
            self.block.set_index_faults(work.fault_record()?);
        }
        self.record = if self.compiled.routine.checked { checked::Record::new(work)? } else { None };
        if let Some(record) = &self.record {
            self.block.set_fault_record(record.pointer);
        }
        self.block.patch(&self.compiled.routine, operands)
    }

    /// If the routine is checked, waits for the kernels that ran it and says what they met.
    pub fn verdict(&mut self, work: &mut Work) -> Result<()> {
        self.record.take().map_or(Ok(()), |record| record.verdict(work, &self.compiled.routine))
    }

    pub fn arguments(&self) -> &[u8] {
        &self.block.bytes
    }
}

/// Finds a pass's code without writing its source again. `visitors` are those of the instantiation, and `on_miss` is
/// called once the code has been obtained for the first time.
pub fn load_pass(
    work: &mut Work,
    instantiation: &Instantiation,
    visitors: &[&Visitor],
    on_miss: impl Fn(),
) -> Result<Arc<dyn Function>> {
    let device = work.device();
    let routines = visitors.iter().map(|visitor| (visitor.compiled.serial, visitor.variant.clone())).collect();
    let key =
        (device.index, settings::code_epoch(), instantiation.function.to_owned(), instantiation.threads, routines);
    work.pause();
    PASSES.get_or_build(&key, settings::KERNEL_CACHE_ENTRIES.number() as usize, || {
        let entry = Entry::generated(instantiation.symbol());
        code::load(device, &instantiation.source(device.dialect), &entry).inspect(|_| on_miss())
    })
}
