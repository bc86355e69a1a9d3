//! A transform and its neighbours on a GPU: the kernels are linked into the transform as its load and store.

use super::spectral::{End, Obstacle, Pipeline};
use crate::backend::{MemoryKind, Op, Transform};
use crate::base::{Result, settings};
use crate::codegen::{Role, Routine};
use crate::fft;
use crate::kernel::{self, CallbackPlan, Compiled, Value};
use crate::layout::{Class, View};
use crate::runtime::{Storage, Stream, Work, code};
use std::borrow::Cow;
use std::sync::Arc;

/// Longer transforms take several passes, over which callbacks save too little to pay for their planning.
const LONGEST_THAT_PAYS: i64 = 8192;

pub struct Linked {
    transform: Arc<dyn Transform>,
    work_bytes: u64,
    /// The load and the store.
    callbacks: [Option<Callback>; 2],
}

pub struct Callback {
    compiled: Compiled,
    plan: CallbackPlan,
    /// Where the callback finds its addresses and scalars, and what must be put there before the next run.
    pub block: Arc<Storage>,
    pub unsent: Option<Vec<u8>>,
}

impl Linked {
    pub fn new(stream: &Stream, pipeline: &Pipeline, values: &[Value]) -> std::result::Result<Self, Obstacle> {
        match obstacle(pipeline, values) {
            Some(reason) => Err(reason.to_owned()),
            None => Self::plan(stream, pipeline, values).map_err(|error| {
                format!("the transform's callbacks are not available: {}", error.to_string().replace('\n', " "))
            }),
        }
    }

    fn plan(stream: &Stream, pipeline: &Pipeline, values: &[Value]) -> Result<Self> {
        let Pipeline { spec, input, output } = pipeline;
        let scale = spec.scale(View::new(0, input.dtype, &input.layout), View::new(0, output.dtype, &output.layout));
        let load = Callback::new(stream, input, values, true, if output.kernel.is_some() { 1.0 } else { scale })?;
        let store = Callback::new(stream, output, values, false, scale)?;
        let link = |callback: &Option<Callback>, symbol| {
            let Some(callback) = callback else { return Ok(None) };
            let code = code::obtain(stream.device(), &callback.plan.unit, symbol, |code| Ok(code.to_vec()))?;
            Ok(Some(fft::Callback { code, symbol, data: callback.block.pointer() }))
        };
        let (loading, storing): (Result<_>, Result<_>) = (link(&load, "spry_load"), link(&store, "spry_store"));
        let length = input.layout.shape()[input.layout.rank() - 1];
        let batch = input.layout.count() / length;
        let (transform, work_bytes) = fft::plan_linked(
            stream.device(),
            input.dtype,
            output.dtype,
            length,
            batch,
            spec.inverse,
            loading?.as_ref(),
            storing?.as_ref(),
        )?;
        Ok(Self { transform, work_bytes, callbacks: [load, store] })
    }

    pub fn callbacks(&mut self) -> impl Iterator<Item = &mut Callback> {
        self.callbacks.iter_mut().flatten()
    }

    pub fn submit(&mut self, work: &mut Work, pipeline: &Pipeline, values: &[Value]) -> Result<()> {
        let (first, last) = (&pipeline.input, &pipeline.output);
        for (callback, end) in self.callbacks.iter_mut().zip([first, last]) {
            if let Some(Callback { compiled, plan, unsent, .. }) = callback {
                *unsent = Some(plan.addresses(compiled, &values[end.operands.clone()])?.to_vec());
            }
        }
        let bytes = |end: &End| end.dtype.bytes_for(end.layout.count());
        // Real data must be aligned as complex, which a replacement need not be.
        let input = match (first.array(values), &self.callbacks[0]) {
            (Some(view), _) if view.pointer().is_multiple_of(last.dtype.bytes()) => view.pointer(),
            (Some(view), _) => {
                let aligned = work.scratch(bytes(first))?;
                kernel::copy(work, view, View::new(aligned, view.dtype, view.layout))?;
                aligned
            }
            // It is only handed to the load callback, which ignores it.
            (None, load) => load.as_ref().map_or(0, |load| load.block.pointer()),
        };
        // Even with a store callback, the transform may keep intermediate values in its output.
        let output = last.array(values).map_or_else(|| work.scratch(bytes(last)), |view| Ok(view.pointer()))?;
        let work_area = if self.work_bytes > 0 { work.scratch(self.work_bytes)? } else { 0 };
        // SAFETY: the arrays are dense and as planned, and the callbacks' blocks are sent before the program runs.
        unsafe { work.submit(Op::Transform { transform: Cow::Borrowed(&self.transform), input, output, work_area }) }
    }
}

fn obstacle(Pipeline { spec, input, output }: &Pipeline, values: &[Value]) -> Option<&'static str> {
    let rank = input.layout.rank();
    let routines = || [input, output].into_iter().filter_map(|end| Some(&end.kernel.as_ref()?.0.compiled.routine));
    let writes_elsewhere = |(generated, port): &(super::command::Generated, usize)| {
        generated.compiled.routine.slots.iter().enumerate().any(|(number, slot)| number != *port && slot.is_written())
    };
    let mode = settings::PROGRAM_FFT_CALLBACKS.text();
    Some(match () {
        () if mode == "off" => "program.fft_callbacks is off",
        () if rank == 0 || *spec.axes != [rank as u8 - 1] => "callbacks serve transforms of the last axis alone",
        () if output.dtype.class() != Class::Complex => {
            "a complex-to-real transform needs a pass of its own over its input"
        }
        () if [input, output].iter().any(|end| end.array(values).is_some_and(|view| !view.layout.is_contiguous())) => {
            "callbacks serve contiguous arrays"
        }
        () if input.kernel.as_ref().is_some_and(writes_elsewhere) => {
            "a load callback may run twice, and this kernel writes other memory"
        }
        () if routines()
            .flat_map(|routine| &routine.steps)
            .any(|step| !step.text.loop_prep.is_empty() || !step.text.after_loop.is_empty()) =>
        {
            "a callback has no loop for loop_prep and after_loop"
        }
        () if mode == "auto" && input.layout.shape()[rank - 1] > LONGEST_THAT_PAYS => {
            "callbacks do not pay at this length"
        }
        () => return None,
    })
}

impl Callback {
    fn new(stream: &Stream, end: &End, values: &[Value], loads: bool, scale: f64) -> Result<Option<Self>> {
        let Some((generated, port)) = &end.kernel else { return Ok(None) };
        let mut routine: Routine = generated.compiled.routine.clone();
        routine.slots[*port].role = Role::Port;
        let (compiled, values) = (Compiled::new(routine), &values[end.operands.clone()]);
        let mut plan =
            CallbackPlan::new(stream.device().backend.dialect(), &compiled, &generated.problem(values), loads, scale)?;
        let bytes = plan.addresses(&compiled, values)?.len() as u64;
        let block = Arc::new(Storage::allocate(stream, MemoryKind::Own, bytes)?);
        Ok(Some(Self { compiled, plan, block, unsent: None }))
    }
}
