//! A transform and its neighbours on a GPU: the kernels are linked into the transform as its load and store.

use super::generated::Generated;
use super::pipeline::{End, Pipeline};
use crate::backend::{LibraryCall, MemoryKind, Op};
use crate::base::Result;
use crate::codegen;
use crate::fft;
use crate::kernel::{self, Ported, Value};
use crate::layout::View;
use crate::runtime::{Device, Storage, Stream, Work, code};
use std::borrow::Cow;
use std::sync::Arc;

/// Longer transforms take several passes, over which callbacks save too little to pay for their planning.
const LONGEST_THAT_PAYS: i64 = 8192;

pub struct Linked {
    transform: Arc<dyn LibraryCall>,
    work_bytes: u64,
    /// The load and the store.
    callbacks: [Option<Callback>; 2],
}

pub struct Callback {
    ported: Ported,
    /// Where the callback finds its addresses and scalars, and what must be put there before the next run.
    pub block: Arc<Storage>,
    pub unsent: Option<Vec<u8>>,
}

impl Linked {
    pub fn new(stream: &Stream, pipeline: &Pipeline, values: &[Value]) -> Result<Self> {
        let Pipeline { spec, input, output } = pipeline;
        let (load, store) = (Callback::new(stream, input, values)?, Callback::new(stream, output, values)?);
        let (device, scale) = (stream.device(), pipeline.scale());
        let loading = load
            .as_ref()
            .map(|load| load.compile(device, true, if store.is_some() { 1.0 } else { scale }))
            .transpose()?;
        let storing = store.as_ref().map(|store| store.compile(device, false, scale)).transpose()?;
        let length = input.layout.shape()[input.layout.rank() - 1];
        let batch = input.layout.count() / length;
        let (transform, work_bytes) = fft::plan_linked(
            stream.device(),
            input.dtype,
            output.dtype,
            length,
            batch,
            spec.inverse,
            loading.as_ref(),
            storing.as_ref(),
        )?;
        Ok(Self { transform, work_bytes, callbacks: [load, store] })
    }

    pub fn callbacks(&mut self) -> impl Iterator<Item = &mut Callback> {
        self.callbacks.iter_mut().flatten()
    }

    pub fn submit(&mut self, work: &mut Work, pipeline: &Pipeline, values: &[Value]) -> Result<()> {
        let (first, last) = (&pipeline.input, &pipeline.output);
        for (callback, end) in self.callbacks.iter_mut().zip([first, last]) {
            if let Some(Callback { ported, unsent, .. }) = callback {
                *unsent = Some(ported.addresses(&values[end.operands.clone()])?.to_vec());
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
        unsafe {
            work.submit(Op::Call {
                call: Cow::Borrowed(&self.transform),
                addresses: Cow::Borrowed(&[input, output, work_area]),
            })
        }
    }
}

/// Why callbacks do not serve a transform of the last axis.
pub fn obstacle(Pipeline { input, output, .. }: &Pipeline, values: &[Value], forced: bool) -> Option<&'static str> {
    let is_strided = |end: &&End| end.array(values).is_some_and(|view| !view.layout.is_contiguous());
    let writes_elsewhere = |(generated, port): &(Generated, usize)| {
        generated.compiled.routine.slots.iter().enumerate().any(|(number, slot)| number != *port && slot.is_written())
    };
    if [input, output].iter().any(is_strided) {
        Some("callbacks serve contiguous arrays")
    } else if input.kernel.as_ref().is_some_and(writes_elsewhere) {
        Some("a load callback may run twice, and this kernel writes other memory")
    } else {
        (!forced && input.layout.shape().last() > Some(&LONGEST_THAT_PAYS))
            .then_some("callbacks do not pay at this length")
    }
}

impl Callback {
    fn new(stream: &Stream, end: &End, values: &[Value]) -> Result<Option<Self>> {
        let Some((generated, port)) = &end.kernel else { return Ok(None) };
        let (dialect, values) = (stream.device().backend.dialect(), &values[end.operands.clone()]);
        let mut ported = Ported::new(dialect, generated.compiled.routine.clone(), *port, &generated.shape, values)?;
        let block = Arc::new(Storage::allocate(stream, MemoryKind::Own, ported.addresses(values)?.len() as u64)?);
        Ok(Some(Self { ported, block, unsent: None }))
    }

    fn compile(&self, device: &Device, loads: bool, scale: f64) -> Result<fft::Callback> {
        let unit = codegen::callback_source(device.backend.dialect(), &self.ported.side(), loads, scale);
        let symbol = if loads { "spry_load" } else { "spry_store" };
        let code = code::obtain(device, &unit, symbol, |code| Ok(code.to_vec()))?;
        Ok(fft::Callback { code, symbol, data: self.block.pointer() })
    }
}
