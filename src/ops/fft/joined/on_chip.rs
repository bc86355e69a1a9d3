//! Transforms along one axis and their kernels, on a GPU, as one kernel of spry's own. Memory is then read once and
//! written once.

use super::line_shape;
use super::pipeline::Pipeline;
use crate::backend::{Entry, Function, Grid, Limits};
use crate::base::Result;
use crate::codegen::{self, LineShape};
use crate::kernel::{Known, Operand, Ported, bundle, parts};
use crate::layout::{Dtype, Layout, View};
use crate::ops::copy::copy_kernel;
use crate::ops::fft::spec::is_real;
use crate::ops::kernel::Kernel;
use crate::ops::operation::{Plan, Side};
use crate::runtime::{Device, Launch, Work, code};
use std::sync::{Arc, OnceLock};

/// A block works out its twiddles once, so it takes several rounds of lines when there are blocks to spare. Across
/// memory, neighbouring lines are better taken by blocks that run together.
const BLOCKS_WANTED: i64 = 2048;
const MAX_ROUNDS: i64 = 4;
/// In a reduction over lines, each team also leaves its sums in memory, so fewer take more rounds.
const BLOCKS_WANTED_IN_REDUCING: i64 = 512;
const MAX_ROUNDS_IN_REDUCING: i64 = 256;
/// As in `skeleton/gpu_fft_reduce.hpp`.
const RESULTS_PER_FINISHING_BLOCK: i64 = 4;

pub struct OnChip {
    pipeline: Arc<Pipeline>,
    shape: LineShape,
    batch: Batch,
    sides: Vec<Option<Ported>>,
    code: OnceLock<Code>,
}

/// The numbers that `Batch` of `skeleton/gpu_fft.hpp` describes.
struct Batch {
    lines: i64,
    rounds: i64,
    pitch: i64,
    /// Both are 0 unless the lines are reduced.
    reduced_lines: i64,
    splits: i64,
    blocks: i64,
}

#[derive(Clone)]
struct Code {
    function: Arc<dyn Function>,
    accumulator_bytes: u64,
}

struct OnChipPlan {
    on_chip: Arc<OnChip>,
    code: Code,
}

/// `None` if the lines cannot stay on the chip. `shape` is that of the real side, if there is one.
pub fn line_shape(dtypes: [Dtype; 2], shape: &[i64], axis: usize) -> Option<LineShape> {
    let point_bytes = dtypes[0].bytes().max(dtypes[1].bytes()) as i64;
    let is_across = shape[axis + 1..].iter().any(|&length| length > 1);
    line_shape::choose(shape[axis], dtypes.into_iter().any(is_real), point_bytes, is_across)
}

/// How the lines are shared out, or why this method does not serve. Each transform is along one axis.
pub fn suits(pipeline: &Pipeline) -> std::result::Result<LineShape, &'static str> {
    let (specs, sides) = (&pipeline.specs, &pipeline.sides);
    let axis = usize::from(specs[0].axes[0]);
    let shape_of = |pair: &[Side]| {
        let signal = &pair[usize::from(!is_real(pair[0].dtype))];
        line_shape([pair[0].dtype, pair[1].dtype], signal.layout.shape(), axis)
    };
    let Some(shape) = shape_of(sides) else {
        return Err("spry's own transform takes 8 to 8,192 points with no factor above 7, and fewer across memory");
    };
    let options = |side: &'_ Side| {
        let options = side.kernel.as_ref().map(|(bound, _)| bound.routine().compiler_options()).unwrap_or_default();
        (options.0.to_vec(), options.1)
    };
    if specs.iter().any(|spec| spec.axes != specs[0].axes)
        || sides.windows(2).any(|pair| shape_of(pair).as_ref() != Some(&shape))
    {
        Err("transforms share a kernel only if they have the same lines")
    } else if sides.iter().any(|side| side.span.is_some_and(|span| span.axis != axis)) {
        Err("the array is padded or cut along another axis than the transform's")
    } else if sides.iter().filter(|side| !side.is_passed_on()).any(|side| options(side) != options(&sides[0])) {
        Err("their compiler flags or fast-math options differ")
    } else if pipeline.reduction().is_some() && (shape.is_across || reduced_lines(pipeline).is_none()) {
        Err("a reduction joins a transform of the last axis, if it is along that or over the axes just before it")
    } else {
        // Twiddles are worth their registers only if a second transform uses them too.
        Ok(LineShape { keeps_twiddles: shape.keeps_twiddles && specs.len() > 1, ..shape })
    }
}

/// How many lines go into one result, or 0 if each line is reduced by itself.
fn reduced_lines(pipeline: &Pipeline) -> Option<i64> {
    let (bound, axis) = (pipeline.reduction()?, usize::from(pipeline.specs[0].axes[0]));
    let is_reduced = |axis: usize| bound.reduced >> axis & 1 == 1;
    let first = (0..axis).rfind(|&outer| !is_reduced(outer) && bound.shape[outer] > 1).map_or(0, |kept| kept + 1);
    let lines: i64 = bound.shape[first..axis].iter().product();
    if (0..first).any(|outer| is_reduced(outer) && bound.shape[outer] > 1) {
        None
    } else if is_reduced(axis) {
        (lines == 1).then_some(0)
    } else {
        Some(lines)
    }
}

/// A side without a kernel of its own has a copy, between its array and the port.
fn operands_of<'a>(side: &Side, loads: bool, operands: &[Operand<'a>]) -> Vec<Operand<'a>> {
    match side.array(operands).map(Operand::Array) {
        Some(array) if loads => vec![array, Operand::Absent],
        Some(array) => vec![Operand::Absent, array],
        None => operands[side.operands.clone()].to_vec(),
    }
}

fn ported(limits: &Limits, side: &Side, loads: bool, operands: &[Operand], known: Known) -> Result<Ported> {
    let (bound, port) = match &side.kernel {
        Some(kernel) => kernel.clone(),
        None => {
            let dense = Layout::contiguous(side.layout.shape())?;
            let example = [Operand::Array(View::new(0, side.dtype, &dense)); 2];
            (Kernel::elementwise(copy_kernel()?).bind(&example)?, usize::from(loads))
        }
    };
    Ok(Ported::new(limits, &bound, port, &operands_of(side, loads, operands), known))
}

impl Batch {
    fn of(pipeline: &Pipeline, shape: &LineShape) -> Self {
        let (layout, axis) = (&pipeline.input().layout, usize::from(pipeline.specs[0].axes[0]));
        let (lines, pitch) = (layout.count() / layout.shape()[axis], layout.shape()[axis + 1..].iter().product());
        let groups = parts(lines, shape.lines);
        let reduced_lines = reduced_lines(pipeline).unwrap_or(0);
        if reduced_lines == 0 {
            let rounds = (groups / BLOCKS_WANTED).clamp(1, if shape.is_across { 1 } else { MAX_ROUNDS });
            return Self { lines, rounds, pitch, reduced_lines, splits: 0, blocks: parts(groups, rounds) };
        }
        let rounds = parts(groups, BLOCKS_WANTED_IN_REDUCING).min(MAX_ROUNDS_IN_REDUCING).min(reduced_lines);
        let splits = parts(reduced_lines, rounds);
        Self { lines, rounds, pitch, reduced_lines, splits, blocks: parts(lines / reduced_lines * splits, shape.lines) }
    }
}

impl OnChip {
    pub fn new(limits: &Limits, pipeline: Arc<Pipeline>, shape: LineShape, operands: &[Operand]) -> Result<Self> {
        let mut sides = Vec::new();
        for (number, side) in pipeline.sides.iter().enumerate() {
            let known = if shape.is_across || side.span.is_some() { Known::Steps } else { Known::Row };
            let has_routine = !side.is_passed_on();
            sides.push(has_routine.then(|| ported(limits, side, number == 0, operands, known)).transpose()?);
        }
        let on_chip = Self { batch: Batch::of(&pipeline, &shape), pipeline, shape, sides, code: OnceLock::new() };
        let (bytes, limit) = (on_chip.arguments(operands, 0, false)?.len(), limits.max_argument_bytes as usize);
        if bytes > limit {
            bail!(Unsupported, "they need {bytes} bytes of kernel arguments; a GPU takes {limit}");
        }
        on_chip.grid(on_chip.batch.blocks.max(on_chip.finishing_blocks())).map(|_| on_chip)
    }

    pub fn plan(self: &Arc<Self>, device: &Device) -> Result<Box<dyn Plan>> {
        let code = self.code.get().cloned().map_or_else(|| self.load(device), Ok)?;
        Ok(Box::new(OnChipPlan { on_chip: self.clone(), code: self.code.get_or_init(|| code).clone() }))
    }

    fn load(&self, device: &Device) -> Result<Code> {
        let pipeline = &*self.pipeline;
        let transforms = codegen::OnChip {
            shape: &self.shape,
            transforms: pipeline.specs.iter().enumerate().map(|(n, spec)| (spec.inverse, pipeline.scale(n))).collect(),
            sides: self.sides.iter().map(|side| side.as_ref().map(Ported::side)).collect(),
            has_spans: [pipeline.input(), pipeline.output()].map(|side| side.span.is_some()),
            reduces_over_lines: self.batch.splits > 0,
        };
        let (unit, entry) = (transforms.source(device.dialect), Entry::generated(transforms.symbol()));
        let function = code::load(device, &unit, &entry)?;
        bundle::remember_whole(&unit, &entry.symbol);
        let accumulator_bytes = if self.batch.splits > 0 { function.accumulator_bytes()? } else { 0 };
        Ok(Code { function, accumulator_bytes })
    }

    /// Those of a reduction over lines.
    fn results(&self) -> i64 {
        let reduction = self.pipeline.reduction().filter(|_| self.batch.splits > 0);
        reduction.map_or(0, |bound| bound.shape.iter().product::<i64>() / self.batch.reduced_lines)
    }

    fn finishing_blocks(&self) -> i64 {
        parts(self.results(), RESULTS_PER_FINISHING_BLOCK)
    }

    fn grid(&self, blocks: i64) -> Result<Grid> {
        let Ok(blocks) = i32::try_from(blocks) else {
            bail!(Unsupported, "{} lines are more than one launch can cover", self.batch.lines);
        };
        let threads = (self.shape.team * self.shape.lines) as u32;
        Ok(Grid { blocks: [blocks as u32, 1, 1], threads: [threads, 1, 1], ..Grid::default() })
    }

    fn arguments(&self, operands: &[Operand], partials: u64, is_finishing: bool) -> Result<Vec<u8>> {
        let (pipeline, mut arguments) = (&*self.pipeline, Vec::new());
        for (number, (side, ported)) in pipeline.sides.iter().zip(&self.sides).enumerate() {
            if let Some(ported) = ported {
                arguments.extend(ported.arguments(&operands_of(side, number == 0, operands))?);
            }
        }
        let Batch { lines, rounds, pitch, reduced_lines, splits, .. } = self.batch;
        let [first, last] = [pipeline.input(), pipeline.output()].map(|side| side.span.unwrap_or_default());
        let words = [lines, rounds, pitch, first.start, first.length, last.start, last.length, reduced_lines, splits];
        arguments.extend(words.into_iter().chain([partials as i64, is_finishing.into()]).flat_map(i64::to_le_bytes));
        Ok(arguments)
    }
}

impl Plan for OnChipPlan {
    fn submit(&mut self, work: &mut Work, operands: &[Operand]) -> Result<()> {
        let (on_chip, function) = (&*self.on_chip, &self.code.function);
        let partial_bytes = (on_chip.results() * on_chip.batch.splits) as u64 * self.code.accumulator_bytes;
        let partials = if partial_bytes > 0 { work.scratch(partial_bytes)? } else { 0 };
        for (blocks, is_finishing) in [(on_chip.batch.blocks, false), (on_chip.finishing_blocks(), true)] {
            if blocks > 0 {
                let (grid, arguments) = (on_chip.grid(blocks)?, &on_chip.arguments(operands, partials, is_finishing)?);
                // SAFETY: each side visits exactly the elements of the views that it was laid out for, and the scratch
                // has a sum for each split of each result.
                unsafe { work.launch(Launch { function, grid, arguments })? };
            }
        }
        Ok(())
    }
}
