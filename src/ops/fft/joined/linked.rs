//! A transform and its neighbours on a GPU: the kernels are linked into the library's transform as its load and store.

use super::pipeline::Pipeline;
use crate::backend::{self, Dimension, FftProblem, MemoryKind, Op, PlannedCall};
use crate::base::Result;
use crate::codegen;
use crate::kernel::{Bound, Known, Operand, Ported};
use crate::layout::View;
use crate::ops::dispatch::copy;
use crate::ops::fft::cache::RECIPES;
use crate::ops::fft::{planner, spec};
use crate::ops::operation::{Plan, Side};
use crate::runtime::{Device, Storage, Stream, Work, code};
use smallvec::{SmallVec, smallvec};
use std::borrow::Cow;
use std::sync::Arc;

pub struct Linked {
    pipeline: Arc<Pipeline>,
    planned: PlannedCall,
    /// The load and the store.
    callbacks: [Option<Callback>; 2],
}

struct Callback {
    ported: Ported,
    /// Where the callback finds its addresses and scalars.
    block: Storage,
}

struct LinkedPlan {
    linked: Arc<Linked>,
    /// What each callback's block holds.
    sent: [Vec<u8>; 2],
}

/// The error says why callbacks do not serve.
pub fn suits(pipeline: &Pipeline, operands: &[Operand], in_place: bool) -> std::result::Result<(), &'static str> {
    let ([spec], [input, output]) = (&pipeline.specs[..], &pipeline.sides[..]) else {
        return Err("callbacks serve one transform");
    };
    let is_strided = |side: &Side| side.array(operands).is_some_and(|view| !view.layout.is_contiguous());
    let writes_elsewhere = |(bound, port): &(Bound, usize)| {
        bound.routine().slots.iter().enumerate().any(|(number, slot)| number != *port && slot.is_written())
    };
    if pipeline.kernels().next().is_none() || pipeline.reduction().is_some() {
        Err("a callback is an elementwise kernel")
    } else if usize::from(spec.axes[0]) + 1 != input.layout.rank() {
        Err("callbacks serve transforms of the last axis")
    } else if spec::is_real(output.dtype) {
        Err("a complex-to-real transform needs a pass of its own over its input")
    } else if in_place {
        Err("the two sides overlap in memory that one writes, and a load callback may run after a store")
    } else if pipeline.sides.iter().any(|side| is_strided(side) || side.span.is_some()) {
        Err("callbacks serve whole, contiguous arrays")
    } else if input.kernel.as_ref().is_some_and(writes_elsewhere) {
        Err("a load callback may run twice, and this kernel writes other memory")
    } else {
        Ok(())
    }
}

impl Linked {
    pub fn new(stream: &Stream, pipeline: Arc<Pipeline>, operands: &[Operand]) -> Result<Self> {
        let (device, scale, problem) = (stream.device(), pipeline.scale(0), problem_of(stream.device(), &pipeline)?);
        let load = Callback::new(stream, pipeline.input(), operands)?;
        let store = Callback::new(stream, pipeline.output(), operands)?;
        let load_scale = if store.is_some() { 1.0 } else { scale };
        let loading = load.as_ref().map(|load| load.compile(device, true, load_scale)).transpose()?;
        let storing = store.as_ref().map(|store| store.compile(device, false, scale)).transpose()?;
        let planned = planner::plan_call(device, &problem, [loading.as_ref(), storing.as_ref()])?;
        RECIPES.count_created(device);
        Ok(Self { pipeline, planned, callbacks: [load, store] })
    }

    pub fn plan(self: &Arc<Self>) -> Box<dyn Plan> {
        Box::new(LinkedPlan { linked: self.clone(), sent: Default::default() })
    }
}

/// The unscaled transform of a dense batch.
fn problem_of(device: &Device, pipeline: &Pipeline) -> Result<FftProblem> {
    let (spec, input, output) = (&pipeline.specs[0], pipeline.input(), pipeline.output());
    let length = input.layout.shape()[input.layout.rank() - 1];
    let batch = input.layout.count() / length;
    if input.dtype != output.dtype && spec::library(device)?.facts().mixes_real_rows(length, batch) {
        bail!(Unsupported, "the library would mix real rows of the odd length {length}");
    }
    let mut problem = FftProblem {
        dtypes: [input.dtype, output.dtype],
        inverse: spec.inverse,
        axes: smallvec![Dimension { length, strides: [1, 1] }],
        batch: SmallVec::new(),
        in_place: false,
        factor: 1.0,
    };
    problem.batch.push(Dimension { length: batch, strides: [0, 1].map(|side| problem.stored_length(0, side)) });
    Ok(problem)
}

impl LinkedPlan {
    /// A tape cannot hold an upload, so a block that has changed is sent at once. Every run has the block among its
    /// accesses, which orders the upload behind earlier runs and ahead of the next.
    fn send_blocks(&mut self, stream: &Stream, operands: &[Operand]) -> Result<()> {
        let sides = &self.linked.pipeline.sides;
        for ((callback, side), sent) in self.linked.callbacks.iter().zip(sides).zip(&mut self.sent) {
            let Some(Callback { ported, block }) = callback else { continue };
            let bytes = ported.arguments(&operands[side.operands.clone()])?;
            if bytes != *sent {
                // SAFETY: the block was made for this many bytes, and is the work's one access.
                unsafe {
                    stream.work(&[block.writing()]).upload(
                        bytes.as_ptr() as u64,
                        block.pointer(),
                        bytes.len() as u64,
                    )?
                };
                *sent = bytes;
            }
        }
        Ok(())
    }
}

impl Plan for LinkedPlan {
    fn submit(&mut self, work: &mut Work, operands: &[Operand]) -> Result<()> {
        self.send_blocks(work.stream, operands)?;
        let Linked { pipeline, planned, callbacks } = &*self.linked;
        let (first, last) = (pipeline.input(), pipeline.output());
        let bytes = |side: &Side| side.dtype.bytes_for(side.layout.count());
        // Real data must be aligned as complex, which a replacement need not be.
        let input = match (first.array(operands), &callbacks[0]) {
            (Some(view), _) if view.pointer().is_multiple_of(last.dtype.bytes()) => view.pointer(),
            (Some(view), _) => {
                let aligned = work.scratch(bytes(first))?;
                copy(work, view, View::new(aligned, view.dtype, view.layout))?;
                aligned
            }
            // The input is only handed to the load callback, which ignores it.
            (None, load) => load.as_ref().map_or(0, |load| load.block.pointer()),
        };
        // Even with a store callback, the transform may keep intermediate values in its output.
        let output = last.array(operands).map_or_else(|| work.scratch(bytes(last)), |view| Ok(view.pointer()))?;
        let work_area = if planned.work_bytes > 0 { work.scratch(planned.work_bytes)? } else { 0 };
        let addresses = [input, output, work_area];
        // SAFETY: the arrays are dense and as planned, and the callbacks' blocks have been sent.
        unsafe { work.submit(Op::Call { call: Cow::Borrowed(&planned.call), addresses: Cow::Borrowed(&addresses) }) }
    }

    fn add_own_storage<'a>(&'a self, found: &mut SmallVec<[&'a Storage; 8]>) {
        found.extend(self.linked.callbacks.iter().flatten().map(|callback| &callback.block));
    }
}

impl Callback {
    fn new(stream: &Stream, side: &Side, operands: &[Operand]) -> Result<Option<Self>> {
        let Some((bound, port)) = &side.kernel else { return Ok(None) };
        let operands = &operands[side.operands.clone()];
        let ported = Ported::new(&stream.device().backend.limits(), bound, *port, operands, Known::All);
        let block = Storage::allocate(stream, MemoryKind::Own, ported.arguments(operands)?.len() as u64)?;
        Ok(Some(Self { ported, block }))
    }

    fn compile(&self, device: &Device, loads: bool, scale: f64) -> Result<backend::Callback> {
        let unit = codegen::callback_source(device.backend.dialect(), &self.ported.side(), loads, scale);
        let symbol = if loads { "spry_load" } else { "spry_store" };
        let code = code::obtain(device, &unit, symbol, |code| Ok(code.to_vec()))?;
        Ok(backend::Callback { code, symbol, data: self.block.pointer() })
    }
}
