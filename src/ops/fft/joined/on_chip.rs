//! A transform and its neighbours on a GPU as one kernel of spry's own, for short power-of-two lengths. Memory is then
//! read once and written once, where a library's real transform with callbacks takes two passes.

use super::pipeline::Pipeline;
use crate::backend::{Entry, Function, Grid};
use crate::base::Result;
use crate::codegen;
use crate::kernel::{Known, Operand, Ported, block_threads, bundle};
use crate::layout::{Class, Layout, View};
use crate::ops::copy::copy_kernel;
use crate::ops::kernel::Kernel;
use crate::ops::operation::{Plan, Side};
use crate::runtime::{Device, Launch, Stream, Work, code};
use std::sync::{Arc, OnceLock};

const POINTS_PER_THREAD: i64 = 8;
/// A row takes from one thread to one block.
const POINTS: std::ops::RangeInclusive<i64> = POINTS_PER_THREAD..=2048;
/// A block works out its twiddles once, so it takes several rounds of rows when there are blocks to spare.
const BLOCKS_WANTED: i64 = 4096;
const MAX_ROUNDS: i64 = 8;

pub struct OnChip {
    pipeline: Arc<Pipeline>,
    points: i64,
    /// The rows in all, and how many times each block takes new ones.
    batch: [i64; 2],
    grid: Grid,
    sides: [Ported; 2],
    function: OnceLock<Arc<dyn Function>>,
}

struct OnChipPlan {
    on_chip: Arc<OnChip>,
    function: Arc<dyn Function>,
}

/// The complex points in a row, if this method serves a transform of the last axis.
pub fn points(Pipeline { input, output, .. }: &Pipeline) -> Option<i64> {
    let length = *input.layout.shape().last()?;
    let points = if input.dtype.class() == Class::Complex { length } else { length / 2 };
    let [first, last] = [input, output]
        .map(|side| side.kernel.as_ref().map(|(bound, _)| bound.routine().compiler_options()).unwrap_or_default());
    ((length as u64).is_power_of_two() && POINTS.contains(&points) && first == last).then_some(points)
}

/// A side without a kernel of its own has a copy, between its array and the port.
fn operands_of<'a>(side: &Side, loads: bool, operands: &[Operand<'a>]) -> Vec<Operand<'a>> {
    match side.array(operands).map(Operand::Array) {
        Some(array) if loads => vec![array, Operand::Absent],
        Some(array) => vec![Operand::Absent, array],
        None => operands[side.operands.clone()].to_vec(),
    }
}

fn ported(stream: &Stream, side: &Side, loads: bool, operands: &[Operand]) -> Result<Ported> {
    let (bound, port) = match &side.kernel {
        Some(kernel) => kernel.clone(),
        None => {
            let dense = Layout::contiguous(side.layout.shape())?;
            let example = [Operand::Array(View::new(0, side.dtype, &dense)); 2];
            (Kernel::elementwise(copy_kernel()?).bind(&example)?, usize::from(loads))
        }
    };
    Ok(Ported::new(&stream.device().backend.limits(), &bound, port, &operands_of(side, loads, operands), Known::Row))
}

impl OnChip {
    pub fn new(stream: &Stream, pipeline: Arc<Pipeline>, points: i64, operands: &[Operand]) -> Result<Self> {
        let (device, input) = (stream.device(), &pipeline.input);
        let sides = [ported(stream, input, true, operands)?, ported(stream, &pipeline.output, false, operands)?];
        let threads = block_threads(&device.backend.limits());
        let rows = input.layout.shape().iter().rev().skip(1).product::<i64>();
        let groups = (rows as u64).div_ceil((i64::from(threads) * POINTS_PER_THREAD / points) as u64);
        let rounds = (groups as i64 / BLOCKS_WANTED).clamp(1, MAX_ROUNDS);
        let Ok(blocks) = i32::try_from(groups.div_ceil(rounds as u64)) else {
            bail!(Unsupported, "{rows} rows are more than one launch can cover");
        };
        let grid = Grid { blocks: [blocks as u32, 1, 1], threads: [threads.into(), 1, 1], ..Grid::default() };
        Ok(Self { pipeline, points, batch: [rows, rounds], grid, sides, function: OnceLock::new() })
    }

    pub fn plan(self: &Arc<Self>, device: &Device) -> Result<Box<dyn Plan>> {
        let function = self.function.get().cloned().map_or_else(|| self.load(device), Ok)?;
        Ok(Box::new(OnChipPlan { on_chip: self.clone(), function: self.function.get_or_init(|| function).clone() }))
    }

    fn load(&self, device: &Device) -> Result<Arc<dyn Function>> {
        let (pipeline, sides) = (&self.pipeline, self.sides.each_ref().map(Ported::side));
        let transform =
            codegen::OnChip { points: self.points, inverse: pipeline.spec.inverse, scale: pipeline.scale() };
        let [first, last] = sides.each_ref().map(|side| side.routine.symbol());
        let symbol = format!("{first}_fft{}", last.trim_start_matches("spry"));
        let unit = codegen::on_chip_source(device.backend.dialect(), &sides, &transform, &symbol);
        let entry = Entry { symbol, generated: true };
        let function = code::load(device, &unit, &entry)?;
        bundle::remember_whole(&unit, &entry.symbol);
        Ok(function)
    }
}

impl Plan for OnChipPlan {
    fn submit(&mut self, work: &mut Work, operands: &[Operand]) -> Result<()> {
        let OnChip { pipeline, batch, grid, sides, .. } = &*self.on_chip;
        let mut arguments = sides[0].arguments(&operands_of(&pipeline.input, true, operands))?;
        arguments.extend(sides[1].arguments(&operands_of(&pipeline.output, false, operands))?);
        arguments.extend(batch.iter().flat_map(|count| count.to_le_bytes()));
        // SAFETY: each side visits exactly the elements of the views that it was laid out for.
        unsafe { work.launch(Launch { function: &self.function, grid: *grid, arguments: &arguments }) }
    }
}
