//! A finished program: checking what replaces its marks, and running it.

use super::clashes::{FixedViews, RunArray};
use super::graph::{Graph, Node};
use super::inline::Recorded;
use super::instance::Instance;
use super::marks::{Mark, MarkedBuffer, Replaceable};
use super::recorder::Recorder;
use super::replacement::{Replacement, require_same_layout};
use crate::base::Result;
use crate::layout::{Address, Scalar, View};
use crate::ops::{Argument, HostArray};
use crate::runtime::{Access, Buffer, Device, Storage, Stream};
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::sync::Arc;

pub struct Program {
    device: &'static Device,
    pub description: String,
    marks: Vec<Mark>,
    /// The storage that runs use and others can reach, and whether runs write it.
    shared: Vec<(Arc<Storage>, bool)>,
    fixed: FixedViews,
    /// Every run writes these, so that runs on different streams follow one another.
    owned: Vec<Storage>,
    instance: Mutex<Instance>,
    recorded: Recorded,
}

/// What the marks stand for in one run.
#[derive(Default)]
struct Run<'a> {
    scalars: SmallVec<[(usize, Scalar); 4]>,
    arrays: SmallVec<[RunArray<'a>; 4]>,
    accesses: SmallVec<[Access<'a>; 4]>,
    /// Those of the arrays that are the caller's memory, in the same order.
    host: SmallVec<[HostArray; 4]>,
}

impl Program {
    pub(super) fn new(
        stream: &Stream,
        graph: Graph,
        marks: Vec<Mark>,
        recorded: Recorded,
        mut owned: Vec<Storage>,
        description: String,
    ) -> Result<Self> {
        let places = || graph.nodes.iter().flat_map(Node::places);
        let (kept, is_written) = (&recorded.kept, graph.region_uses());
        let is_kept = |region: usize| kept.binary_search_by_key(&region, |&(region, _)| region).is_ok();
        let fixed =
            FixedViews::new(places().filter(|place| !marks.is_empty() && is_kept(place.region)), &graph.bindings);
        let shared =
            kept.iter().filter_map(|(region, storage)| Some((storage.clone(), is_written[*region]?))).collect();
        owned.push(Storage::token(stream));
        let instance = Mutex::new(Instance::new(stream, graph)?);
        Ok(Self { device: stream.device(), description, marks, shared, fixed, owned, instance, recorded })
    }

    fn check_call(&self, stream: &Stream, replacements: Option<&[Replacement]>) -> Result<()> {
        let (own, asked) = (self.device.id(), stream.device().id());
        require!(self.device.is(stream.device()), "the program is for device {own}, but the stream is on {asked}");
        let (marks, given) = (self.marks.len(), replacements.map_or(self.marks.len(), <[_]>::len));
        require!(given == marks, "args: {given} arguments were given, but the program has {marks} marks");
        Ok(())
    }

    /// Makes the program's steps part of a function's trace. No replacements means those that were recorded.
    pub fn record(&self, recorder: &Recorder, replacements: Option<&[Replacement]>) -> Result<()> {
        self.check_call(&recorder.stream, replacements)?;
        let recorded = vec![Replacement::Recorded; self.marks.len()];
        self.recorded.record_on(recorder, &self.marks, replacements.unwrap_or(&recorded))
    }

    /// No replacements means those that were recorded. It waits if any is host data.
    ///
    /// # Safety
    /// Host data is valid for its count, and writable if the program writes its mark.
    pub unsafe fn run(&self, stream: &Stream, replacements: Option<&[Replacement]>) -> Result<()> {
        self.check_call(stream, replacements)?;
        let mut run = Run::default();
        for (number, mark) in self.marks.iter().enumerate() {
            let replacement = replacements.map_or(Replacement::Recorded, |all| all[number]);
            let taken = match &mark.replaceable {
                Replaceable::Scalar(recorded) => {
                    replacement.scalar_for(*recorded).map(|scalar| run.scalars.push((number, scalar)))
                }
                Replaceable::Buffer(marked) => run.take_array(self.device, number, marked, replacement),
            };
            taken.map_err(|error| error.within(format_args!("args[{number}]")))?;
        }
        // CPU kernels use the caller's memory where it is, unless arrays overlap: then it is staged as for a GPU.
        let mut is_staged = !run.host.is_empty() && !stream.core.takes_caller_memory();
        let mut clash = self.fixed.find_clash(&run.arrays, is_staged);
        if clash.is_some() && !run.host.is_empty() && !is_staged {
            (is_staged, clash) = (true, self.fixed.find_clash(&run.arrays, true));
        }
        if let Some(number) = clash {
            bail!(
                Argument,
                "args[{number}] overlaps another buffer of the program, and one of them is written; record it that way"
            );
        }
        // SAFETY: the caller's promise.
        if is_staged { unsafe { self.submit_staged(stream, &mut run) } } else { self.submit(stream, &run) }
    }

    /// # Safety
    /// The run's host arrays are valid as they are described.
    unsafe fn submit_staged(&self, stream: &Stream, run: &mut Run) -> Result<()> {
        let mut staging = stream.work(&[]);
        // SAFETY: the caller's promise.
        let staged = unsafe { HostArray::stage(&mut staging, &run.host)? };
        staging.pause();
        for (array, &pointer) in run.arrays.iter_mut().filter(|array| array.is_host_data).zip(&staged.pointers) {
            array.view.at = Address::of_pointer(pointer);
        }
        // The staged memory must outlast whatever part of the run was submitted.
        self.submit(stream, run).inspect_err(|_| drop(staging.wait()))?;
        // SAFETY: the arrays are as they were staged.
        unsafe { HostArray::collect(&mut staging, &run.host, &staged, false) }
    }

    fn submit(&self, stream: &Stream, run: &Run) -> Result<()> {
        let mut instance = self.instance.lock();
        instance.rebind(stream, run.arrays.iter().map(|array| (array.region, array.view.at)), &run.scalars)?;
        let shared = self.shared.iter().map(|(storage, writes)| Access { storage, writes: *writes });
        instance.run(stream, shared.chain(self.owned.iter().map(Storage::writing)).chain(run.accesses.iter().copied()))
    }
}

impl<'a> Run<'a> {
    fn take_array(
        &mut self,
        device: &Device,
        mark: usize,
        marked: &'a MarkedBuffer,
        replacement: Replacement<'a>,
    ) -> Result<()> {
        let (recorded, layout) = (marked.buffer.view(), &marked.buffer.layout);
        let view = match replacement {
            Replacement::Host { dtype, data, count } => {
                require!(layout.is_contiguous(), "host data can stand only for a contiguous buffer");
                require!(count == layout.count() as u64, "{count} elements were given; expected {}", layout.count());
                require!(dtype == recorded.dtype, "dtype {dtype} was given; expected {}", recorded.dtype);
                let view = View::new(data, dtype, layout);
                self.host.push(HostArray::new(&view, marked.effect));
                view
            }
            _ => self.take_buffer(device, marked, replacement.buffer_for(&marked.buffer)?)?,
        };
        let is_aligned = view.at.distance_from(recorded.at).unsigned_abs().is_multiple_of(marked.alignment);
        require!(
            is_aligned,
            "the program also views it as a wider dtype, so it must be aligned as the marked buffer is"
        );
        let (is_moved, is_host_data) = (view.at != recorded.at, matches!(replacement, Replacement::Host { .. }));
        self.arrays.push(RunArray {
            mark,
            region: marked.region,
            view,
            is_written: marked.effect.writes,
            is_moved,
            is_host_data,
        });
        Ok(())
    }

    fn take_buffer(&mut self, device: &Device, marked: &MarkedBuffer, buffer: &'a Buffer) -> Result<View<'a>> {
        Argument::Buffer(buffer).check_now(device, marked.effect.writes)?;
        require_same_layout(&marked.buffer, buffer)?;
        self.accesses.push(Access { storage: &buffer.storage, writes: marked.effect.writes });
        Ok(buffer.view())
    }
}
