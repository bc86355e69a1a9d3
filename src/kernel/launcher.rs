//! A problem made ready to launch: its loaded variant, its grid and its argument block.

use super::block::{Block, Revision, write_geometry};
use super::compiled::Loaded;
use super::traversal::{Pass, Profile, Tie, Traversal};
use super::{Compiled, Operand, Problem, checked};
use crate::backend::{Grid, Limits};
use crate::base::{Code, Error, Result};
use crate::codegen::{Path, Routine};
use crate::layout::Dims;
use crate::runtime::{Launch, Work};
use std::sync::Arc;

/// Preparing again reuses the vectors, so it allocates nothing once they have grown.
pub struct Launcher {
    compiled: Arc<Compiled>,
    loaded: Option<Arc<Loaded>>,
    block: Block,
    /// `None` if there is nothing to do.
    grid: Option<Grid>,
    /// Whether running it is one launch, with no scratch memory, no wait and nothing of its stream's.
    is_simple: bool,
    /// For a split reduction: the finishing launch's grid, and the size of the partial results.
    finish: Option<(Grid, u64)>,
    finish_arguments: Vec<u8>,
    tied: Option<Tied>,
}

/// What a traversal assumes of its operands' addresses, and what it takes to choose another.
struct Tied {
    ties: Vec<Tie>,
    shape: Dims,
    reduced: u64,
}

impl Launcher {
    /// It does nothing until it is prepared.
    pub fn new(compiled: Arc<Compiled>) -> Self {
        let (block, finish_arguments) = Default::default();
        Self { compiled, loaded: None, block, grid: None, is_simple: false, finish: None, finish_arguments, tied: None }
    }

    #[inline]
    pub fn routine(&self) -> &Routine {
        &self.compiled.routine
    }

    pub fn prepare(&mut self, work: &mut Work, compiled: &Arc<Compiled>, problem: &Problem) -> Result<()> {
        let compiled = compiled.with_all_indices.get().unwrap_or(compiled);
        self.prepare_as_it_is(work, compiled, problem, Profile::choose)
            .or_else(|error| self.prepare_with_all_indices(work, compiled, problem, error))
            .or_else(|error| self.prepare_in_general(work, compiled, problem, error))
    }

    /// With no compiler at hand, a bundle's general variant stands in for one that it lacks.
    #[cold]
    fn prepare_in_general(
        &mut self,
        work: &mut Work,
        compiled: &Compiled,
        problem: &Problem,
        first_error: Error,
    ) -> Result<()> {
        if first_error.code() == Code::Unavailable {
            let routine = compiled.routine.with_any_strides();
            for general in [Some(routine.clone()), routine.with_all_indices()].into_iter().flatten().map(Compiled::new)
            {
                if self.prepare_as_it_is(work, &general, problem, Profile::general).is_ok() && self.grid.is_some() {
                    return Ok(());
                }
            }
        }
        Err(first_error)
    }

    /// Text that uses an index which the lexer did not see fails to compile, and is in no bundle as the lexer saw it.
    #[cold]
    fn prepare_with_all_indices(
        &mut self,
        work: &mut Work,
        compiled: &Compiled,
        problem: &Problem,
        first_error: Error,
    ) -> Result<()> {
        let may_lack_an_index = matches!(first_error.code(), Code::Compile | Code::Unavailable);
        let Some(routine) = compiled.routine.with_all_indices().filter(|_| may_lack_an_index) else {
            return Err(first_error);
        };
        let complete = Compiled::new(routine);
        self.prepare_as_it_is(work, &complete, problem, Profile::choose)?;
        compiled.with_all_indices.get_or_init(|| complete);
        Ok(())
    }

    fn prepare_as_it_is(
        &mut self,
        work: &mut Work,
        compiled: &Arc<Compiled>,
        problem: &Problem,
        choose: impl Fn(&Profile, &Limits, &Problem) -> Option<Traversal>,
    ) -> Result<()> {
        if !Arc::ptr_eq(&self.compiled, compiled) {
            (self.compiled, self.loaded) = (compiled.clone(), None);
        }
        (self.grid, self.finish, self.is_simple, self.tied) = (None, None, false, None);
        let limits = work.device().backend.limits();
        let Some(traversal) = choose(&compiled.profile, &limits, problem) else { return Ok(()) };
        let grid = grid_of(&traversal, &traversal.pass)?;
        self.block.lay_out(compiled, problem, &traversal);
        let (bytes, limit) = (self.block.bytes.len(), limits.max_argument_bytes as usize);
        if traversal.variant.threads > 1 && bytes > limit {
            bail!(Unsupported, "these ranks need {bytes} bytes of kernel arguments; a GPU takes {limit}");
        }
        if !self.loaded.as_ref().is_some_and(|loaded| loaded.serves(work, &traversal.variant)) {
            self.loaded = Some(compiled.variant(work, &traversal.variant, problem)?);
        }
        if let (Some((pass, partials)), Some(loaded)) = (&traversal.finish, &self.loaded) {
            self.finish_arguments.resize(self.block.geometry, 0);
            write_geometry(&mut self.finish_arguments, &traversal, pass);
            let bytes = (*partials as u64).saturating_mul(loaded.accumulator_bytes).min(1 << 60);
            self.finish = Some((grid_of(&traversal, pass)?, bytes));
        }
        self.grid = Some(grid);
        self.is_simple = self.finish.is_none() && !compiled.routine.checked && !compiled.profile.reports_faults;
        if !traversal.ties.is_empty() {
            self.tied = Some(Tied { ties: traversal.ties, shape: problem.shape.into(), reduced: problem.reduced });
            self.is_simple = false;
        }
        Ok(())
    }

    /// The operands have the layouts and alignment that were prepared for. If there is a `flag` and the launch can, it
    /// sets the word there as it ends; the result says whether it will.
    #[inline]
    pub fn submit(&mut self, work: &mut Work, operands: &[Operand], flag: Option<u64>) -> Result<bool> {
        let Some(grid) = self.grid else { return Ok(false) };
        self.block.patch(&self.compiled.routine, operands)?;
        if !self.is_simple {
            return self.submit_with_more(work, operands, grid).map(|()| false);
        }
        let flag = flag.filter(|_| grid.blocks[0] == 1 && !self.compiled.profile.reduces);
        self.block.set_mailbox(flag.unwrap_or(0));
        self.launch(work, grid, &self.block.bytes).map(|()| flag.is_some())
    }

    /// Prepares what `submit` would submit with no flag, if that is one launch and nothing more.
    #[inline(always)]
    pub fn make_ready(&mut self, operands: &[Operand]) -> bool {
        if !self.is_simple || self.block.patch(&self.compiled.routine, operands).is_err() {
            return false;
        }
        self.block.set_mailbox(0);
        true
    }

    #[inline(always)]
    pub fn ready_launch(&mut self, revisions: &[(usize, Revision)]) -> Option<Launch<'_>> {
        if !revisions.iter().all(|&(slot, revision)| self.block.revise(slot, revision)) {
            return None;
        }
        Some(Launch { function: &self.loaded.as_ref()?.function, grid: self.grid?, arguments: &self.block.bytes })
    }

    #[inline(never)]
    fn submit_with_more(&mut self, work: &mut Work, operands: &[Operand], grid: Grid) -> Result<()> {
        if let Some(tied) = self.tied.as_ref().filter(|tied| !tied.ties.iter().all(|tie| tie.holds(operands))) {
            let (compiled, shape, reduced) = (self.compiled.clone(), tied.shape.clone(), tied.reduced);
            // A failure must leave the plan as it was, since its owner may submit it again.
            let mut other = Self::new(compiled.clone());
            other.prepare(work, &compiled, &Problem { operands, shape: &shape, reduced, band_of: None })?;
            *self = other;
            return self.submit(work, operands, None).map(drop);
        }
        let record = if self.routine().checked { checked::Record::new(work)? } else { None };
        if let Some(record) = &record {
            self.block.set_fault_record(record.pointer);
        }
        if self.compiled.profile.reports_faults {
            self.block.set_index_faults(work.fault_record()?);
        }
        let partials = self.finish.map(|(_, bytes)| work.scratch(bytes)).transpose()?;
        self.block.set_mailbox(partials.unwrap_or(0));
        let launched = self.launch(work, grid, &self.block.bytes).and_then(|()| {
            let Some((grid, _)) = self.finish else { return Ok(()) };
            let addresses = ..self.block.geometry;
            self.finish_arguments[addresses].copy_from_slice(&self.block.bytes[addresses]);
            self.launch(work, grid, &self.finish_arguments)
        });
        record
            .map_or(Ok(()), |record| record.verdict(work, self.routine()))
            .and(launched)
            .and_then(|()| work.check_faults())
    }

    #[inline(always)]
    fn launch(&self, work: &mut Work, grid: Grid, arguments: &[u8]) -> Result<()> {
        let Some(loaded) = &self.loaded else { return Ok(()) };
        // SAFETY: the traversal stays within the views that it was prepared for, which callers take from the storages
        // of `work`; raw indices are the business of the kernel's author.
        unsafe { work.launch(Launch { function: &loaded.function, grid, arguments }) }
    }
}

fn grid_of(traversal: &Traversal, pass: &Pass) -> Result<Grid> {
    let Ok(blocks) = i32::try_from(pass.blocks) else {
        bail!(Unsupported, "{} elements are more than one launch can cover", traversal.space.count());
    };
    let variant = &traversal.variant;
    let elastic = matches!(variant.path, Path::Flat | Path::Rows | Path::Interleaved);
    Ok(Grid { blocks: [blocks as u32, 1, 1], threads: [variant.threads.into(), 1, 1], shared_bytes: 0, elastic })
}
