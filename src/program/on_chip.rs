//! A transform and its neighbours on a GPU as one kernel of spry's own, for short power-of-two lengths. Memory is then
//! read once and written once, where a library's real transform with callbacks takes two passes.

use super::pipeline::{End, Pipeline};
use crate::backend::{Entry, Function, Grid, Op};
use crate::base::Result;
use crate::codegen::{self, Routine};
use crate::kernel::{self, Ported, Value};
use crate::layout::{Axes, Class, View};
use crate::runtime::{Stream, Work, code};
use std::borrow::Cow;
use std::sync::Arc;

/// From one thread for a row to one block.
const POINTS: std::ops::RangeInclusive<i64> = 8..=2048;
const POINTS_IN_BLOCK: i64 = 2048;
/// A block works out its twiddles once, so it takes several rounds of rows when there are blocks to spare.
const BLOCKS_WANTED: i64 = 4096;
const MOST_ROUNDS: i64 = 8;

pub struct OnChip {
    function: Arc<dyn Function>,
    grid: Grid,
    sides: [Ported; 2],
}

/// The complex points in a row, if this method serves a transform of the last axis.
pub fn points(Pipeline { input, output, .. }: &Pipeline) -> Option<i64> {
    let length = *input.layout.shape().last()?;
    let points = if input.dtype.class() == Class::Complex { length } else { length / 2 };
    let options = |end: &End| {
        let text = end.kernel.as_ref().map(|(generated, _)| &generated.compiled.routine.steps[0].text);
        text.map(|text| (text.flags.clone(), text.fast_math)).unwrap_or_default()
    };
    ((length as u64).is_power_of_two() && POINTS.contains(&points) && options(input) == options(output))
        .then_some(points)
}

/// An end's values. Without a kernel of its own it has a copy, between its array and the port.
fn values_of<'a>(end: &End, loads: bool, values: &[Value<'a>]) -> Vec<Value<'a>> {
    match end.array(values).map(Value::Array) {
        Some(array) if loads => vec![array, Value::Size(0)],
        Some(array) => vec![Value::Size(0), array],
        None => values[end.operands.clone()].to_vec(),
    }
}

fn side(stream: &Stream, end: &End, loads: bool, values: &[Value]) -> Result<Ported> {
    let (routine, port): (Routine, _) = match &end.kernel {
        Some((generated, port)) => (generated.compiled.routine.clone(), *port),
        None => {
            let (copy, dense) = (kernel::copy_kernel()?, crate::layout::Layout::contiguous(end.layout.shape())?);
            let example = [Value::Array(View::new(0, end.dtype, &dense)); 2];
            (copy.bound(&kernel::bind(&copy.text, &example, Axes::NONE)?.slots).routine.clone(), usize::from(loads))
        }
    };
    Ported::new(stream.device().backend.dialect(), routine, port, end.layout.shape(), &values_of(end, loads, values))
}

impl OnChip {
    pub fn new(stream: &Stream, pipeline: &Pipeline, points: i64, values: &[Value]) -> Result<Self> {
        let (device, input) = (stream.device(), &pipeline.input);
        let sides = [side(stream, input, true, values)?, side(stream, &pipeline.output, false, values)?];
        let rows = input.layout.shape().iter().rev().skip(1).product::<i64>();
        let groups = (rows as u64).div_ceil((POINTS_IN_BLOCK / points) as u64);
        let rounds = (groups as i64 / BLOCKS_WANTED).clamp(1, MOST_ROUNDS);
        let Ok(blocks) = i32::try_from(groups.div_ceil(rounds as u64)) else {
            bail!(Unsupported, "{rows} rows are more than one launch can cover");
        };
        let transform =
            codegen::OnChip { points, rows, rounds, inverse: pipeline.spec.inverse, scale: pipeline.scale() };
        let [first, last] = sides.each_ref().map(|side| side.side().routine.symbol());
        let symbol = format!("{first}_fft{}", last.trim_start_matches("spry"));
        let unit =
            codegen::on_chip_source(device.backend.dialect(), &sides.each_ref().map(Ported::side), &transform, &symbol);
        let entry = Entry { symbol, generated: true };
        let function = code::load(device, &unit, &entry)?;
        kernel::bundle::remember_whole(&unit, &entry.symbol);
        Ok(Self {
            function,
            grid: Grid { blocks: [blocks as u32, 1, 1], threads: [256, 1, 1], ..Grid::default() },
            sides,
        })
    }

    pub fn submit(&mut self, work: &mut Work, pipeline: &Pipeline, values: &[Value]) -> Result<()> {
        let mut arguments = self.sides[0].addresses(&values_of(&pipeline.input, true, values))?.to_vec();
        arguments.extend(self.sides[1].addresses(&values_of(&pipeline.output, false, values))?);
        // SAFETY: each side visits exactly the elements of the views that it was laid out for.
        unsafe {
            work.submit(Op::Launch {
                function: Cow::Borrowed(&self.function),
                grid: self.grid,
                arguments: arguments.into(),
            })
        }
    }
}
