//! A transform and its neighbours on the host: a band of the batch at a time, so that what passes between them stays
//! in cache.

use super::pipeline::{End, Obstacle, Pipeline};
use crate::backend::Op;
use crate::base::{Result, parallel};
use crate::codegen::Role;
use crate::fft;
use crate::kernel::{self, Plan, Problem, Value};
use crate::layout::{Dims, Layout, View};
use crate::runtime::{Tape, Work};

/// A band's input and output together, well inside a second-level cache.
const BAND_BYTES: u64 = 128 << 10;
const LEAST_BANDS_PER_THREAD: usize = 4;

pub struct Banded {
    pub rows: i64,
    /// One for each thread, with that thread's memory.
    strands: Vec<Tape>,
}

impl Banded {
    pub fn new(pipeline: &Pipeline) -> std::result::Result<Self, Obstacle> {
        if pipeline.input.layout.rank() == 0 || pipeline.spec.axes.contains(&0) {
            return Err("the first axis is transformed, so there is no batch to take in blocks".to_owned());
        }
        let batch = pipeline.input.layout.shape()[0];
        let bytes = |end: &End| end.dtype.bytes_for(end.layout.count() / batch);
        let rows = (BAND_BYTES / (bytes(&pipeline.input) + bytes(&pipeline.output)).max(1)) as i64;
        // The transform takes eight rows at a time, one in each lane of a vector.
        let rows = if rows > 8 { (rows + 4) & !7 } else { rows };
        Ok(Self { rows: rows.clamp(1, batch), strands: Vec::new() })
    }

    pub fn submit(&mut self, work: &mut Work, pipeline: &Pipeline, values: &[Value]) -> Result<()> {
        let batch = pipeline.input.layout.shape()[0];
        let firsts: Vec<i64> = (0..batch).step_by(self.rows as usize).collect();
        // Raw outputs may be shared between rows, as a histogram's are, and threads may then meet as they do unfused.
        let threads = parallel::threads().min(firsts.len() / LEAST_BANDS_PER_THREAD).max(1);
        self.strands.resize_with(threads, Tape::default);
        let mut strands = Vec::new();
        for (tape, firsts) in self.strands.iter_mut().zip(firsts.chunks(firsts.len().div_ceil(threads))) {
            tape.ops.clear();
            for &first in firsts {
                let band = Band { first, rows: self.rows.min(batch - first) };
                band.submit(&mut Work::taped(work.stream, tape), pipeline, values)?;
            }
            strands.push(std::mem::take(&mut tape.ops));
        }
        // SAFETY: the operations use the command's arrays and the strands' own memory, which the program keeps.
        unsafe { work.submit(Op::Strands(strands)) }
    }
}

struct Band {
    first: i64,
    rows: i64,
}

impl Band {
    fn submit(&self, work: &mut Work, pipeline: &Pipeline, values: &[Value]) -> Result<()> {
        let (input, output) = (self.array(work, &pipeline.input, values)?, self.array(work, &pipeline.output, values)?);
        let input = View { at: input.0, dtype: pipeline.input.dtype, layout: &input.1 };
        let output = View { at: output.0, dtype: pipeline.output.dtype, layout: &output.1 };
        self.run_kernel(work, &pipeline.input, values, input)?;
        let mut spec = pipeline.spec.clone();
        spec.overwrite_input |= pipeline.input.kernel.is_some();
        fft::run(work, &spec, input, output)?;
        self.run_kernel(work, &pipeline.output, values, output)
    }

    fn shape(&self, whole: &[i64]) -> Dims {
        [self.rows].into_iter().chain(whole[1..].iter().copied()).collect()
    }

    /// The address and layout of this band of a view that broadcasts to `whole`.
    fn of(&self, view: &View, whole: &[i64]) -> Result<(u64, Layout)> {
        let broadcast = view.layout.broadcast(whole)?;
        Ok((view.offset(self.first * broadcast.strides()[0]), Layout::new(&self.shape(whole), broadcast.strides())?))
    }

    fn array(&self, work: &mut Work, end: &End, values: &[Value]) -> Result<(u64, Layout)> {
        if let Some(view) = end.array(values) {
            return self.of(&view, end.layout.shape());
        }
        let dense = Layout::contiguous(&self.shape(end.layout.shape()))?;
        Ok((work.scratch(end.dtype.bytes_for(dense.count()))? << 1, dense))
    }

    fn run_kernel(&self, work: &mut Work, end: &End, values: &[Value], between: View) -> Result<()> {
        let Some((generated, port)) = &end.kernel else { return Ok(()) };
        let (whole, values) = (end.layout.shape(), &values[end.operands.clone()]);
        let cut = |(value, slot): (&Value, &crate::codegen::Slot)| {
            value
                .array()
                .filter(|_| matches!(slot.role, Role::Elements { .. }))
                .map(|view| self.of(view, whole))
                .transpose()
        };
        let slots = &generated.compiled.routine.slots;
        let bands = values.iter().zip(slots).map(cut).collect::<Result<Vec<_>>>()?;
        let mut values = values.to_vec();
        for (slot, (at, layout)) in bands.iter().enumerate().filter_map(|(slot, band)| Some((slot, band.as_ref()?))) {
            values[slot] = Value::Array(View { at: *at, dtype: slots[slot].dtype, layout });
        }
        values[*port] = Value::Array(between);
        let band_of = Some((whole, self.first * (end.layout.count() / whole[0])));
        let problem = Problem { values: &values, shape: between.layout.shape(), reduced: 0, band_of };
        kernel::run_problem(work, &generated.compiled, &mut Plan::default(), &problem)
    }
}
