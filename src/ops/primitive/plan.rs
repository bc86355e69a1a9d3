//! A primitive's schedule with its code loaded and its sides laid out.

use super::schedule::{Fit, Given, Job, Pass, Primitive, Schedule, Size};
use crate::backend::{Dialect, Function, Grid, Limits};
use crate::base::once_cache::OnceCache;
use crate::base::{Code, Result, settings};
use crate::codegen::{Instantiation, Role, Routine, Slot};
use crate::kernel::{Bound, Compiled, Operand, Operands, Visitor, bundle, load_pass};
use crate::layout::{Dtype, Layout, Scalar, View};
use crate::ops::copy::{Fill, copy_kernel};
use crate::ops::dispatch::submit;
use crate::ops::operation::Plan;
use crate::runtime::{Launch, Work};
use std::ops::Range;
use std::sync::{Arc, LazyLock};

/// The CPU gets a block for this much work, and never more blocks than this.
const BLOCK_COST: i64 = 16_384;
const MAX_CPU_BLOCKS: i64 = 4096;

/// A primitive's functions, its operands' dtypes and its text's serial.
type GeneralKey = (Vec<String>, Vec<Option<Dtype>>, u64);

/// The primitives whose general code bundles know of.
static REMEMBERED: LazyLock<OnceCache<GeneralKey, ()>> = LazyLock::new(OnceCache::new);

/// One end of a primitive, as its operation has it.
pub struct Share<'a> {
    pub stores: bool,
    /// How many values pass there at each index.
    pub ports: usize,
    pub side: Option<&'a Bound>,
    pub operands: Range<usize>,
}

/// What a plan is made from.
pub struct Request<'a, P> {
    pub primitive: &'a P,
    pub shares: Vec<Share<'a>>,
    /// The arrays as the primitive knows them, whatever kernels have joined it.
    pub arrays: Vec<View<'a>>,
    pub operands: &'a [Operand<'a>],
}

pub struct PrimitivePlan {
    sides: Sides,
    schedule: Schedule,
    /// One for each pass.
    launches: Vec<(Arc<dyn Function>, Grid)>,
    arguments: Vec<u8>,
}

struct Sides {
    /// One for each end, with its share of the operands.
    ends: Vec<(Visitor, Range<usize>)>,
    text: Option<Visitor>,
    first_direct: usize,
}

/// The routine of an end that no kernel has joined: a copy between each array and its port.
fn copying(share: &Share, operands: &[Operand]) -> Result<Bound> {
    let (arrays, count): (Vec<_>, _) = (operands.iter().filter_map(Operand::array).collect(), operands.len());
    let slots_in = |role: Role| arrays.iter().map(move |view| Slot { role, dtype: view.dtype });
    let slots = slots_in(Role::Elements { written: share.stores }).chain(slots_in(Role::Port)).collect();
    let copy = copy_kernel()?;
    let step = |k: usize| copy.step(if share.stores { vec![count + k, k] } else { vec![k, count + k] });
    let compiled = Compiled::fused(Routine { steps: (0..count).map(step).collect(), slots, checked: false });
    Ok(Bound { compiled, shape: arrays[0].layout.shape().into(), reduced: 0 })
}

/// One for each slot of a primitive's text, whose scalars and raw arrays are the direct operands.
fn text_operands<'a>(text: &Routine, direct: &[Operand<'a>]) -> Operands<'a> {
    let mut direct = direct.iter().copied();
    let operand = |slot: &Slot| if slot.is_traversed() { None } else { direct.next() }.unwrap_or(Operand::Absent);
    text.slots.iter().map(operand).collect()
}

impl Sides {
    fn new<P: Primitive>(limits: &Limits, request: &Request<P>, fit: Fit) -> Result<Self> {
        let (mut ends, operands, is_general) = (Vec::new(), request.operands, fit != Fit::Tuned);
        let first_direct = request.shares.last().map_or(0, |share| share.operands.end);
        for share in &request.shares {
            let mut own = Operands::from(&operands[share.operands.clone()]);
            let bound = share.side.cloned().map_or_else(|| copying(share, &own), Ok)?;
            own.resize(bound.routine().slots.len(), Operand::Absent);
            ends.push((Visitor::new(limits, &bound, &own, is_general)?, share.operands.clone()));
        }
        let visitor = |text: &Bound| {
            Visitor::new(limits, text, &text_operands(text.routine(), &operands[first_direct..]), is_general)
        };
        Ok(Self { ends, text: request.primitive.text().map(visitor).transpose()?, first_direct })
    }

    /// In the order of the pass's argument block.
    fn of(&self, pass: &Pass) -> impl Iterator<Item = &Visitor> {
        pass.ends.iter().map(|&end| &self.ends[end].0).chain(&self.text)
    }

    fn instantiation<'a>(&'a self, pass: &'a Pass) -> Instantiation<'a> {
        Instantiation {
            template: pass.template,
            function: &pass.function,
            threads: if let Size::Blocks { threads, .. } = pass.size { threads as u32 } else { 1 },
            text: self.text.as_ref().map(Visitor::code),
            sides: pass.ends.iter().map(|&end| self.ends[end].0.code()).collect(),
            is_pointer: pass.arguments.iter().map(|given| !matches!(given, Given::Number(_))).collect(),
        }
    }
}

/// Lets a bundle hold the operation for the CPU and for GPUs, whichever it ran on.
fn remember<P: Primitive>(request: &Request<P>, fit: Fit) -> Result<()> {
    for dialect in [Dialect::Cpu, Dialect::Cuda] {
        let sides = Sides::new(&dialect.limits(), request, fit)?;
        let job = Job { has_threads: dialect.has_threads(), fit, arrays: &request.arrays, accumulator_bytes: 0 };
        for pass in request.primitive.schedule(&job)?.passes {
            let instantiation = sides.instantiation(&pass);
            let keep = if fit == Fit::Tuned { bundle::remember_whole } else { bundle::remember_general };
            keep(&instantiation.source(dialect), &instantiation.symbol());
        }
    }
    Ok(())
}

/// A primitive with kernels at its sides has no general code: a program then runs them apart.
pub fn remember_in_general<P: Primitive>(request: &Request<P>) {
    let job = Job { has_threads: true, fit: Fit::Listing, arrays: &request.arrays, accumulator_bytes: 0 };
    let is_bare = request.shares.iter().all(|share| share.side.is_none());
    let Some(schedule) = request.primitive.schedule(&job).ok().filter(|_| is_bare) else { return };
    let functions = schedule.passes.into_iter().map(|pass| pass.function).collect();
    let text = request.primitive.text().map_or(0, |text| text.compiled.serial);
    let key = (functions, request.operands.iter().map(Operand::dtype).collect(), text);
    let capacity = settings::KERNEL_CACHE_ENTRIES.number() as usize;
    drop(REMEMBERED.get_or_build(&key, capacity, || remember(request, Fit::Listing)));
}

fn grid_of(size: &Size) -> Result<Grid> {
    let (blocks, threads) = match *size {
        Size::Blocks { blocks, threads } => (blocks, threads),
        Size::Items { items: 1, .. } => (1, 1),
        Size::Items { cost, .. } => ((cost / BLOCK_COST).clamp(1, MAX_CPU_BLOCKS), 1),
    };
    let Ok(blocks) = i32::try_from(blocks) else {
        bail!(Unsupported, "{blocks} blocks are more than one launch can have");
    };
    Ok(Grid { blocks: [blocks as u32, 1, 1], threads: [threads as u32, 1, 1], ..Grid::default() })
}

impl PrimitivePlan {
    pub fn new<P: Primitive>(work: &mut Work, request: &Request<P>) -> Result<Self> {
        Self::fitting(work, request, Fit::Tuned).or_else(|error| match error.code() {
            Code::Unavailable => Self::fitting(work, request, Fit::General).map_err(|_| error),
            _ => Err(error),
        })
    }

    fn fitting<P: Primitive>(work: &mut Work, request: &Request<P>, fit: Fit) -> Result<Self> {
        let device = work.device();
        let sides = Sides::new(&device.backend.limits(), request, fit)?;
        let on_miss = || {
            drop(remember(request, Fit::Tuned));
            remember_in_general(request);
        };
        let job = Job { has_threads: device.dialect.has_threads(), fit, arrays: &request.arrays, accumulator_bytes: 0 };
        let load = |work: &mut Work, schedule: &Schedule| {
            let load_one = |pass: &Pass| {
                let visitors: Vec<_> = sides.of(pass).collect();
                let function = load_pass(work, &sides.instantiation(pass), &visitors, on_miss)?;
                Ok((function, grid_of(&pass.size)?))
            };
            schedule.passes.iter().map(load_one).collect::<Result<Vec<_>>>()
        };
        let mut schedule = request.primitive.schedule(&job)?;
        let mut launches = load(work, &schedule)?;
        if sides.text.is_some() {
            let accumulator_bytes = launches[0].0.accumulator_bytes()? as i64;
            schedule = request.primitive.schedule(&Job { accumulator_bytes, ..job })?;
            launches = load(work, &schedule)?;
        }
        Ok(Self { sides, schedule, launches, arguments: Vec::new() })
    }

    /// All of it is reserved before anything runs, so that a call that lacks memory can be repeated.
    fn take_scratch(&self, work: &mut Work) -> Result<Vec<u64>> {
        let pointers = self.schedule.scratch.iter().map(|scratch| work.scratch(scratch.bytes as u64));
        let pointers = pointers.collect::<Result<Vec<_>>>()?;
        for (scratch, &pointer) in self.schedule.scratch.iter().zip(&pointers).filter(|(scratch, _)| scratch.is_zeroed)
        {
            let words = Layout::contiguous(&[scratch.bytes / 8])?;
            let zero = Operand::Scalar(Scalar::new(Dtype::Uint64, [0; 2]));
            submit(work, &Fill, &[zero, Operand::Array(View::new(pointer, Dtype::Uint64, &words))])?;
        }
        Ok(pointers)
    }
}

impl Plan for PrimitivePlan {
    fn submit(&mut self, work: &mut Work, operands: &[Operand]) -> Result<()> {
        let direct = &operands[self.sides.first_direct..];
        for (visitor, share) in &mut self.sides.ends {
            visitor.patch(work, &operands[share.clone()])?;
        }
        if let Some(text) = &mut self.sides.text {
            text.patch(work, &text_operands(text.code().0, direct))?;
        }
        let scratch = self.take_scratch(work)?;
        for (pass, (function, grid)) in self.schedule.passes.iter().zip(&self.launches) {
            let word = |given: &Given| match *given {
                Given::Number(number) => number as u64,
                Given::Null => 0,
                Given::Scratch(number) => scratch[number],
                Given::Direct(number, offset) => direct[number].array().map_or(0, |view| view.offset(offset).pointer()),
            };
            self.arguments.clear();
            self.sides.of(pass).for_each(|visitor| self.arguments.extend_from_slice(visitor.arguments()));
            self.arguments.extend(pass.arguments.iter().map(word).flat_map(u64::to_le_bytes));
            if let Size::Items { items, .. } = pass.size {
                self.arguments.extend([items, grid.blocks[0].into()].into_iter().flat_map(i64::to_le_bytes));
            }
            // SAFETY: a pass keeps to the indices of its ends, its direct operands and the scratch that it asked for.
            unsafe { work.launch(Launch { function, grid: *grid, arguments: &self.arguments })? };
        }
        self.sides.text.iter_mut().try_for_each(|text| text.verdict(work))?;
        work.check_faults()
    }
}
