//! A transform and its neighbours on the CPU: a band of the batch at a time, so that what passes between them stays in
//! cache.

use super::pipeline::Pipeline;
use crate::backend::Op;
use crate::base::{Result, parallel};
use crate::kernel::{Launcher, Operand, Problem};
use crate::layout::{Address, Dims, Layout, View};
use crate::ops::fft::cache;
use crate::ops::fft::spec::{self, Placement, Request};
use crate::ops::operation::{Obstacle, Plan, Side};
use crate::ops::routine::blame;
use crate::runtime::{Storage, Stream, Tape, Work};
use smallvec::SmallVec;
use std::sync::Arc;

/// A band's input and output together, well inside a second-level cache.
const BAND_BYTES: u64 = 128 << 10;
const MIN_BANDS_PER_THREAD: usize = 4;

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
    if pipeline.input.layout.rank() == 0 || pipeline.spec.axes.contains(&0) {
        return Err("the first axis is transformed, so there is no batch to take in blocks".to_owned());
    }
    let batch = pipeline.input.layout.shape()[0];
    let bytes = |side: &Side| side.dtype.bytes_for(side.layout.count() / batch);
    let rows = (BAND_BYTES / (bytes(&pipeline.input) + bytes(&pipeline.output)).max(1)) as i64;
    // The transform takes eight rows at a time, one in each lane of a vector.
    let rows = if rows > 8 { (rows + 4) & !7 } else { rows };
    Ok(rows.clamp(1, batch))
}

impl Banded {
    /// It compiles the kernels of the first band, which are mostly those of all.
    pub fn new(stream: &Stream, pipeline: Arc<Pipeline>, rows: i64, operands: &[Operand]) -> Result<Self> {
        let (band, work) = (Band { pipeline: &pipeline, operands, first: 0, rows }, &mut Work::dry_run(stream));
        for side in [&pipeline.input, &pipeline.output] {
            let (at, layout) = band.array(work, side)?;
            band.run_kernel(work, side, View { at, dtype: side.dtype, layout: &layout })?;
        }
        Ok(Self { pipeline, rows, tapes: Vec::new() })
    }
}

impl Plan for Banded {
    fn submit(&mut self, work: &mut Work, operands: &[Operand]) -> Result<()> {
        let (pipeline, batch) = (&*self.pipeline, self.pipeline.input.layout.shape()[0]);
        let mut firsts: Vec<i64> = (0..batch).step_by(self.rows as usize).collect();
        // A band of one row would need variants of its own, so a last row that is left over joins the band before it.
        if batch > 1 && self.rows > 1 && batch % self.rows == 1 {
            firsts.pop();
        }
        let last = firsts.last().copied();
        // Raw outputs may be shared between rows, as a histogram's are, and threads may then meet as they do unfused.
        let threads = parallel::threads().min(firsts.len() / MIN_BANDS_PER_THREAD).max(1);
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
        let Pipeline { spec, input: first, output: last } = self.pipeline;
        let (input, output) = (self.array(work, first)?, self.array(work, last)?);
        let input = View { at: input.0, dtype: first.dtype, layout: &input.1 };
        let output = View { at: output.0, dtype: last.dtype, layout: &output.1 };
        self.run_kernel(work, first, input)?;
        let mut spec = spec.clone();
        // Where the whole input overlaps itself, later bands read what this one would overwrite.
        spec.overwrite_input = first.kernel.is_some() || (spec.overwrite_input && !first.layout.overlaps_itself());
        let placement = Placement::of(spec::library(work.device())?.facts(), &spec, input, output);
        cache::find(work, &Request::new(&spec, input, output, placement))?.plan()?.run(work, input, output)?;
        self.run_kernel(work, last, output)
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
        let (whole, slots) = (side.layout.shape(), &bound.routine().slots);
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
        let band_of = Some((whole, self.first * (side.layout.count() / whole[0])));
        let problem = Problem { operands: &operands, shape: between.layout.shape(), reduced: 0, band_of };
        let mut launcher = Launcher::new(bound.compiled.clone());
        let launched =
            launcher.prepare(work, &bound.compiled, &problem).and_then(|()| launcher.submit(work, &operands, None));
        launched.map(drop).map_err(|error| blame(&bound.routine().name(), error))
    }
}
