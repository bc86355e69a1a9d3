//! A problem made ready to launch: its variant, its grid and its argument block, with the places of what may change.

use super::compiled::Loaded;
use super::traversal::{Pass, Traversal};
use super::{Compiled, Problem, Value, checked};
use crate::backend::{Dialect, Grid};
use crate::base::Result;
use crate::codegen::{Operand, Path, Role, Routine, Side, Variant};
use crate::layout::{Dtype, Scalar, division_magic};
use crate::runtime::{Launch, Work};
use std::sync::Arc;

/// What CUDA 12.1 takes.
const MOST_ARGUMENT_BYTES: usize = 32_764;

/// Planning again reuses the vectors, so it allocates nothing once they have grown.
#[derive(Default)]
pub struct Plan {
    loaded: Option<Arc<Loaded>>,
    block: Block,
    /// `None` if there is nothing to do.
    grid: Option<Grid>,
    /// For a split reduction: the finishing launch's grid, and the size of the partial results.
    finish: Option<(Grid, u64)>,
    finish_arguments: Vec<u8>,
}

/// `Params` of `skeleton/arguments.hpp`.
#[derive(Default)]
struct Block {
    bytes: Vec<u8>,
    patches: Vec<Patch>,
    /// Where the extra words start, and where the geometry does.
    extra: usize,
    geometry: usize,
}

/// A place in the block that follows a slot's value.
struct Patch {
    slot: usize,
    at: usize,
    dtype: Dtype,
    /// In elements, from the array's first to where the traversal starts.
    origin: i64,
}

/// A slot's new value.
pub(super) enum Change {
    None,
    Scalar(Scalar),
    /// Of the first element, in half-bytes.
    Address(u64),
}

impl Change {
    #[inline]
    fn to(value: &Value) -> Self {
        match value {
            Value::Array(view) => Self::Address(view.at),
            Value::Scalar(scalar) => Self::Scalar(*scalar),
            Value::Size(_) => Self::None,
        }
    }
}

impl Plan {
    pub fn prepare(&mut self, work: &mut Work, compiled: &Compiled, problem: &Problem) -> Result<()> {
        self.grid = None;
        self.block.patches.clear();
        let dialect = work.device().backend.dialect();
        let Some(traversal) = compiled.traits.choose(dialect, problem) else { return Ok(()) };
        let grid = grid_of(dialect, &traversal, &traversal.pass)?;
        self.block.lay_out(dialect, compiled, problem, &traversal)?;
        if !self.loaded.as_ref().is_some_and(|loaded| loaded.serves(work, &traversal.variant)) {
            self.loaded = Some(compiled.variant(work, &traversal.variant, problem)?);
        }
        self.finish = None;
        if let (Some((pass, partials)), Some(loaded)) = (&traversal.finish, &self.loaded) {
            self.finish_arguments.resize(self.block.geometry, 0);
            write_geometry(&mut self.finish_arguments, dialect, &traversal, pass);
            let bytes = (*partials as u64).saturating_mul(loaded.accumulator_bytes).min(1 << 60);
            self.finish = Some((grid_of(dialect, &traversal, pass)?, bytes));
        }
        self.grid = Some(grid);
        Ok(())
    }

    /// Before this plan is prepared for another routine.
    pub fn forget_variant(&mut self) {
        self.loaded = None;
    }

    /// `values` have the layouts and alignment that were planned for. If `flag` is not 0 and the launch can, it sets
    /// the word there when it ends; the result says whether it will.
    #[inline]
    pub fn submit(&mut self, work: &mut Work, compiled: &Compiled, values: &[Value], flag: u64) -> Result<bool> {
        self.submit_changed(work, compiled, Some(|slot| Change::to(&values[slot])), flag)
    }

    /// As `submit`, given only what differs from the last submission. `change` is `None` if nothing does.
    #[inline(always)]
    pub(super) fn submit_changed(
        &mut self,
        work: &mut Work,
        compiled: &Compiled,
        change: Option<impl Fn(usize) -> Change>,
        flag: u64,
    ) -> Result<bool> {
        if let Some(change) = change {
            self.block.patch(compiled, change)?;
        }
        let Some(grid) = self.grid else { return Ok(false) };
        if self.finish.is_some() || compiled.routine.checked {
            return self.submit_with_more(work, compiled, grid).map(|()| false);
        }
        let announces = flag != 0 && grid.blocks[0] == 1 && !compiled.traits.reduces;
        self.block.set_word(0, if announces { flag } else { 0 });
        self.launch(work, grid, &self.block.bytes).map(|()| announces)
    }

    /// What `submit_changed` would submit, if that is one launch and nothing more. It was last given no flag.
    #[inline(always)]
    pub(super) fn sole_launch(
        &mut self,
        compiled: &Compiled,
        change: Option<impl Fn(usize) -> Change>,
    ) -> Option<Launch<'_>> {
        if self.finish.is_some() || compiled.routine.checked {
            return None;
        }
        if let Some(change) = change {
            self.block.patch(compiled, change).ok()?;
        }
        Some(Launch { function: &self.loaded.as_ref()?.function, grid: self.grid?, arguments: &self.block.bytes })
    }

    #[inline(never)]
    fn submit_with_more(&mut self, work: &mut Work, compiled: &Compiled, grid: Grid) -> Result<()> {
        let routine = &compiled.routine;
        let record = if routine.checked { checked::Record::new(work)? } else { None };
        if let Some(record) = &record {
            self.block.set_word(routine.first_word(routine.slots.len()), record.pointer);
        }
        let partials = self.finish.map(|(_, bytes)| work.scratch(bytes)).transpose()?;
        self.block.set_word(0, partials.unwrap_or(0));
        let launched = self.launch(work, grid, &self.block.bytes).and_then(|()| {
            let Some((grid, _)) = self.finish else { return Ok(()) };
            let addresses = ..self.block.geometry;
            self.finish_arguments[addresses].copy_from_slice(&self.block.bytes[addresses]);
            self.launch(work, grid, &self.finish_arguments)
        });
        record.map_or(Ok(()), |record| record.verdict(work, routine)).and(launched)
    }

    #[inline(always)]
    fn launch(&self, work: &mut Work, grid: Grid, arguments: &[u8]) -> Result<()> {
        let Some(loaded) = &self.loaded else { return Ok(()) };
        // SAFETY: the traversal stays within the views that it was planned for, which callers take from the storages
        // of `work`; raw indices are the kernel's author's business.
        unsafe { work.launch(Launch { function: &loaded.function, grid, arguments }) }
    }
}

/// A routine as a transform's load or store, through one slot that becomes its port.
pub struct Ported {
    compiled: Compiled,
    variant: Variant,
    block: Block,
}

impl Ported {
    pub fn new(dialect: Dialect, mut routine: Routine, port: usize, shape: &[i64], values: &[Value]) -> Result<Self> {
        routine.slots[port].role = Role::Port;
        let (compiled, problem) = (Compiled::new(routine), Problem { values, shape, reduced: 0, band_of: None });
        let (traversal, mut block) = (compiled.traits.for_callback(&problem), Block::default());
        block.lay_out(dialect, &compiled, &problem, &traversal)?;
        Ok(Self { compiled, variant: traversal.variant, block })
    }

    pub fn side(&self) -> Side<'_> {
        Side {
            routine: &self.compiled.routine,
            variant: &self.variant,
            geometry: &self.block.bytes[self.block.geometry..],
        }
    }

    /// The part of the argument block that is not compiled in.
    pub fn addresses(&mut self, values: &[Value]) -> Result<&[u8]> {
        self.block.patch(&self.compiled, |slot| Change::to(&values[slot]))?;
        Ok(&self.block.bytes[..self.block.geometry])
    }
}

fn grid_of(dialect: Dialect, traversal: &Traversal, pass: &Pass) -> Result<Grid> {
    let Ok(blocks) = i32::try_from(pass.blocks) else {
        bail!(Unsupported, "{} elements are more than one launch can cover", traversal.space.count());
    };
    let elastic = matches!(traversal.variant.path, Path::Flat | Path::Rows | Path::Interleaved);
    let threads = if dialect.has_threads() { 256 } else { 1 };
    Ok(Grid { blocks: [blocks as u32, 1, 1], threads: [threads, 1, 1], shared_bytes: 0, elastic })
}

impl Block {
    fn lay_out(
        &mut self,
        dialect: Dialect,
        compiled: &Compiled,
        problem: &Problem,
        traversal: &Traversal,
    ) -> Result<()> {
        let routine = &compiled.routine;
        let (whole_shape, first_index) = problem.band_of.unwrap_or((problem.shape, 0));
        self.bytes.clear();
        self.patches.clear();
        for (operand, &origin) in compiled.traits.operands.iter().zip(&traversal.space.origins) {
            match *operand {
                Operand::Slot(slot) => self.push_patch(slot, routine.slots[slot].dtype, origin, 1),
                Operand::Flat => self.push(origin + first_index),
                _ => self.push(origin),
            }
        }
        self.extra = self.bytes.len();
        self.push(0);
        for (number, slot) in routine.slots.iter().enumerate() {
            match (slot.role, &problem.values[number]) {
                (Role::Scalar, _) => self.push_patch(number, slot.dtype, 0, slot.words()),
                (Role::Raw { .. }, Value::Array(view)) => {
                    self.push_patch(number, slot.dtype, 0, 1);
                    self.push(view.layout.count());
                    view.layout.shape().iter().chain(view.layout.strides()).for_each(|&word| self.push(word));
                }
                _ => {}
            }
        }
        if routine.checked {
            self.push(0);
        }
        if compiled.traits.reduces {
            let kept = whole_shape.iter().enumerate().filter(|&(axis, _)| problem.reduced >> axis & 1 == 0);
            self.push(kept.map(|(_, length)| length).product());
        }
        self.push(whole_shape.iter().product());
        whole_shape[..traversal.variant.index_rank.into()].iter().for_each(|&length| self.push(length));
        self.geometry = self.bytes.len();
        write_geometry(&mut self.bytes, dialect, traversal, &traversal.pass);
        if dialect.has_threads() && self.bytes.len() > MOST_ARGUMENT_BYTES {
            bail!(
                Unsupported,
                "these ranks need {} bytes of kernel arguments; a GPU takes {MOST_ARGUMENT_BYTES}",
                self.bytes.len()
            );
        }
        Ok(())
    }

    #[inline]
    fn push(&mut self, word: i64) {
        self.bytes.extend_from_slice(&word.to_le_bytes());
    }

    #[inline(always)]
    fn push_patch(&mut self, slot: usize, dtype: Dtype, origin: i64, words: usize) {
        self.patches.push(Patch { slot, at: self.bytes.len(), dtype, origin });
        (0..words).for_each(|_| self.push(0));
    }

    #[inline(always)]
    fn set_word(&mut self, extra_word: usize, word: u64) {
        self.bytes[self.extra + 8 * extra_word..][..8].copy_from_slice(&word.to_le_bytes());
    }

    #[inline]
    fn patch(&mut self, compiled: &Compiled, change: impl Fn(usize) -> Change) -> Result<()> {
        for &Patch { slot, at, dtype, origin } in &self.patches {
            let word = match change(slot) {
                Change::Address(first) => {
                    first.wrapping_add_signed(origin * dtype.nibbles() as i64) >> u32::from(!dtype.is_packed())
                }
                Change::Scalar(scalar) => {
                    let name = |error: crate::base::Error| error.within(compiled.routine.describe_slot(slot));
                    let [low, high] = scalar.convert(dtype).map_err(name)?.bits;
                    if dtype == Dtype::Complex128 {
                        self.bytes[at + 8..][..8].copy_from_slice(&high.to_le_bytes());
                    }
                    // A kernel sees int4 as a whole signed byte.
                    if dtype == Dtype::Int4 { (low ^ 8).wrapping_sub(8) } else { low }
                }
                Change::None => continue,
            };
            self.bytes[at..][..8].copy_from_slice(&word.to_le_bytes());
        }
        Ok(())
    }
}

fn write_geometry(bytes: &mut Vec<u8>, dialect: Dialect, traversal: &Traversal, pass: &Pass) {
    let (axes, variant) = (&traversal.space.axes, &traversal.variant);
    // Room is made first, so that each number costs a store and no call.
    let width = if variant.wide { 8 } else { 4 };
    let most = axes.len() * (2 + traversal.space.origins.len()) + 2 * pass.pieces.len() + 7;
    let mut end = bytes.len();
    bytes.resize(end + width * most + 8, 0);
    let room = &mut bytes[..];
    let mut push = |number: i64| {
        room[end..][..8].copy_from_slice(&number.to_le_bytes());
        end += width;
    };
    // Loops divide directly, and a single row never divides.
    let multiplies = dialect.has_threads() && axes.len() > 1;
    for length in axes.iter().map(|axis| &axis.length).chain(&pass.pieces).map(|&length| length.max(1)) {
        push(length);
        push(if multiplies { division_magic(length as u64, if variant.wide { 64 } else { 32 }) as i64 } else { 0 });
    }
    axes.iter().for_each(|axis| axis.strides.iter().for_each(|&stride| push(stride)));
    [pass.length, pass.items, pass.edges, pass.share].into_iter().for_each(&mut push);
    if matches!(variant.path, Path::Along | Path::Across) {
        [pass.outputs, pass.splits, pass.finishing.into()].into_iter().for_each(&mut push);
    }
    bytes.truncate(end);
    // A callback compiles the geometry in as it is; a launch's block ends on a whole word.
    if variant.path != Path::Callback && !bytes.len().is_multiple_of(8) {
        bytes.extend_from_slice(&[0; 4]);
    }
}
