//! Transforms and their neighbours on the CPU: a band of the batch at a time, so that what passes between them stays in
//! cache.

use super::pipeline::Pipeline;
use crate::backend::Op;
use crate::base::{Result, parallel};
use crate::kernel::{Launcher, Operand, Problem};
use crate::layout::{Address, Dims, Layout, Scalar, View};
use crate::ops::copy::Fill;
use crate::ops::dispatch;
use crate::ops::fft::cache;
use crate::ops::fft::spec::{self, Placement, Request};
use crate::ops::operation::{Obstacle, Plan, Side, Span};
use crate::ops::routine::blame;
use crate::runtime::{Storage, Stream, Tape, Work};
use smallvec::SmallVec;
use std::sync::Arc;

/// A band's input and output together, well inside a second-level cache.
const BAND_BYTES: u64 = 128 << 10;
/// Less than this is done sooner than a thread wakes.
const BYTES_PER_THREAD: u64 = 512 << 10;

pub struct Banded {
    pipeline: Arc<Pipeline>,
    rows: i64,
    /// One for each thread, with that thread's memory.
    tapes: Vec<Tape>,
}

struct Band<'a> {
    pipeline: &'a Pipeline,
    operands: &'a [Operand<'a>],
    first: i64,
    rows: i64,
}

pub fn rows_per_band(pipeline: &Pipeline) -> std::result::Result<i64, Obstacle> {
    let is_cut = |side: &Side| side.span.is_some_and(|span| span.axis == 0);
    if pipeline.input().layout.rank() == 0 || pipeline.specs.iter().any(|spec| spec.axes.contains(&0)) {
        return Err("the first axis is transformed, so there is no batch to take in blocks".to_owned());
    } else if pipeline.reduction().is_some() {
        return Err("on the CPU, a reduction does not join a transform".to_owned());
    } else if pipeline.sides.iter().any(is_cut) {
        return Err("the batch is padded or cut".to_owned());
    }
    let (batch, rows) = (pipeline.input().layout.shape()[0], (BAND_BYTES / row_bytes(pipeline)) as i64);
    // The transform takes eight rows at a time, one in each lane of a vector.
    let rows = if rows > 8 { (rows + 4) & !7 } else { rows };
    Ok(rows.clamp(1, batch))
}

/// What a transform reads and writes of one row of the batch.
fn row_bytes(pipeline: &Pipeline) -> u64 {
    let bytes = |side: &Side| side.dtype.bytes_for(side.layout.count() / side.layout.shape()[0]);
    pipeline.sides[..2].iter().map(bytes).sum::<u64>().max(1)
}

impl Banded {
    /// It compiles the kernels of the first band, which are mostly those of all.
    pub fn new(stream: &Stream, pipeline: Arc<Pipeline>, rows: i64, operands: &[Operand]) -> Result<Self> {
        let (band, work) = (Band { pipeline: &pipeline, operands, first: 0, rows }, &mut Work::dry_run(stream));
        for side in &pipeline.sides {
            let (at, layout) = band.array(work, side)?;
            band.run_kernel(work, side, View { at, dtype: side.dtype, layout: &layout })?;
        }
        Ok(Self { pipeline, rows, tapes: Vec::new() })
    }
}

impl Plan for Banded {
    fn submit(&mut self, work: &mut Work, operands: &[Operand]) -> Result<()> {
        let (pipeline, batch) = (&*self.pipeline, self.pipeline.input().layout.shape()[0]);
        let mut firsts: Vec<i64> = (0..batch).step_by(self.rows as usize).collect();
        // A band of one row would need variants of its own, so a last row that is left over joins the band before it.
        if batch > 1 && self.rows > 1 && batch % self.rows == 1 {
            firsts.pop();
        }
        let last = firsts.last().copied();
        // Raw outputs may be shared between rows, as a histogram's are, and threads may then meet as they do unfused.
        let threads_for =
            |rows: i64| parallel::threads().min((rows as u64 * row_bytes(pipeline) / BYTES_PER_THREAD) as usize);
        let threads = threads_for(batch).min(firsts.len());
        // A few large bands go one after another, so that all threads can share each.
        let threads = if threads > threads_for(self.rows) / 2 { threads } else { 1 };
        self.tapes.resize_with(threads, Tape::default);
        let mut per_thread = Vec::new();
        for (tape, firsts) in self.tapes.iter_mut().zip(firsts.chunks(firsts.len().div_ceil(threads))) {
            tape.ops.clear();
            for &first in firsts {
                let rows = if Some(first) == last { batch - first } else { self.rows };
                let band = Band { pipeline, operands, first, rows };
                band.submit(&mut Work::taped(work.stream, tape))?;
            }
            per_thread.push(std::mem::take(&mut tape.ops));
        }
        // SAFETY: the operations use the operands and the tapes' memory, which `add_own_storage` puts among the
        // accesses of every run.
        unsafe { work.submit(Op::Strands(per_thread)) }
    }

    fn add_own_storage<'a>(&'a self, found: &mut SmallVec<[&'a Storage; 8]>) {
        found.extend(self.tapes.iter().flat_map(|tape| &tape.scratch));
    }
}

impl Band<'_> {
    fn submit(&self, work: &mut Work) -> Result<()> {
        let Pipeline { specs, sides } = self.pipeline;
        let arrays = sides.iter().map(|side| self.array(work, side)).collect::<Result<SmallVec<[_; 3]>>>()?;
        let view = |side: usize| View { at: arrays[side].0, dtype: sides[side].dtype, layout: &arrays[side].1 };
        if let Some(span) = sides[0].span {
            pad(work, view(0), span)?;
        }
        self.run_kernel(work, &sides[0], view(0))?;
        for (number, (spec, side)) in specs.iter().zip(sides).enumerate() {
            let (mut spec, input, output) = (spec.clone(), view(number), view(number + 1));
            // Where the whole input overlaps itself, later bands read what this one would overwrite.
            spec.overwrite_input =
                side.array(self.operands).is_none() || (spec.overwrite_input && !side.layout.overlaps_itself());
            let placement = Placement::of(spec::library(work.device())?.facts(), &spec, input, output);
            cache::find(work, &Request::new(&spec, input, output, placement))?.plan()?.run(work, input, output)?;
            self.run_kernel(work, &sides[number + 1], output)?;
        }
        Ok(())
    }

    fn shape(&self, whole: &[i64]) -> Dims {
        [self.rows].into_iter().chain(whole[1..].iter().copied()).collect()
    }

    /// The address and layout of this band of a view that broadcasts to `whole`.
    fn of(&self, view: &View, whole: &[i64]) -> Result<(Address, Layout)> {
        let broadcast = view.layout.broadcast(whole)?;
        Ok((view.offset(self.first * broadcast.strides()[0]), Layout::new(&self.shape(whole), broadcast.strides())?))
    }

    fn array(&self, work: &mut Work, side: &Side) -> Result<(Address, Layout)> {
        if let Some(view) = side.array(self.operands) {
            return self.of(&view, side.layout.shape());
        }
        let dense = Layout::contiguous(&self.shape(side.layout.shape()))?;
        Ok((Address::of_pointer(work.scratch(side.dtype.bytes_for(dense.count()))?), dense))
    }

    fn run_kernel(&self, work: &mut Work, side: &Side, between: View) -> Result<()> {
        let Some((bound, port)) = &side.kernel else { return Ok(()) };
        let (whole, slots) = (&bound.shape[..], &bound.routine().slots);
        let (at, layout) = side.span.map_or(Ok((between.at, between.layout.clone())), |span| part(between, span))?;
        let between = View { at, layout: &layout, ..between };
        let mut operands = self.operands[side.operands.clone()].to_vec();
        let mut bands = Vec::new();
        for (slot, operand) in operands.iter().enumerate() {
            if let Operand::Array(view) = operand
                && slots[slot].is_traversed()
            {
                bands.push((slot, self.of(view, whole)?));
            }
        }
        for (slot, (at, layout)) in &bands {
            operands[*slot] = Operand::Array(View { at: *at, dtype: slots[*slot].dtype, layout });
        }
        operands[*port] = Operand::Array(between);
        let band_of = Some((whole, self.first * whole[1..].iter().product::<i64>()));
        let problem = Problem { operands: &operands, shape: between.layout.shape(), reduced: 0, band_of };
        let mut launcher = Launcher::new(bound.compiled.clone());
        let launched =
            launcher.prepare(work, &bound.compiled, &problem).and_then(|()| launcher.submit(work, &operands, None));
        launched.map(drop).map_err(|error| blame(&bound.routine().name(), error))
    }
}

/// The address and layout of a span of an array.
fn part(array: View, Span { axis, start, length }: Span) -> Result<(Address, Layout)> {
    let (mut shape, strides) = (Dims::from(array.layout.shape()), array.layout.strides());
    shape[axis] = length;
    Ok((array.offset(start * strides[axis]), Layout::new(&shape, strides)?))
}

/// Fills what lies outside a span with zeros.
fn pad(work: &mut Work, array: View, span: Span) -> Result<()> {
    for (start, end) in [(0, span.start), (span.start + span.length, array.layout.shape()[span.axis])] {
        if start < end {
            let (at, layout) = part(array, Span { start, length: end - start, ..span })?;
            let padding = Operand::Array(View { at, layout: &layout, ..array });
            dispatch::submit(work, &Fill, &[Operand::Scalar(Scalar::of_bool(false)), padding])?;
        }
    }
    Ok(())
}
