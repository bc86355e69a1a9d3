//! A finished program: checking what replaces its marks, and running it.

use super::command::{Bindings, Command, Place};
use super::lowered::Lowered;
use crate::base::Result;
use crate::kernel::HostArray;
use crate::layout::{Dtype, Scalar, View};
use crate::runtime::{Access, Buffer, Device, Storage, Stream};
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::sync::Arc;

pub enum Replaceable {
    Scalar(Scalar),
    Buffer {
        buffer: Buffer,
        region: usize,
        written: bool,
        /// Whether a run may depend on what the buffer held before.
        needs_contents: bool,
        scattered: bool,
        /// In half-bytes, for views of it in other dtypes.
        alignment: u64,
    },
}

/// What stands for one mark in one run.
#[derive(Clone, Copy)]
pub enum Replacement<'a> {
    Recorded,
    Scalar(Scalar),
    Buffer(&'a Buffer),
    Host { dtype: Dtype, data: u64, count: u64 },
}

pub struct Parts {
    pub commands: Vec<Command>,
    pub bindings: Bindings,
    pub marks: Vec<Replaceable>,
    /// Storage that others can reach, by region.
    pub kept: Vec<(usize, Arc<Storage>)>,
    pub owned: Vec<Storage>,
    pub description: String,
}

pub struct Program {
    device: &'static Device,
    pub description: String,
    marks: Vec<Replaceable>,
    /// The storage that runs use, and whether they write it.
    shared: Vec<(Arc<Storage>, bool)>,
    /// Every use of that storage, which a replacement must keep clear of.
    fixed: Vec<(u64, Place)>,
    /// Written by every run, so that runs on different streams take turns.
    owned: Vec<Storage>,
    lowered: Mutex<Lowered>,
}

impl Program {
    pub fn new(stream: &Stream, parts: Parts) -> Result<Self> {
        let Parts { commands, bindings, marks, kept, mut owned, description } = parts;
        let mut uses: Vec<Option<bool>> = vec![None; bindings.bases.len()];
        commands
            .iter()
            .flat_map(Command::places)
            .for_each(|place| *uses[place.region].get_or_insert(false) |= place.written);
        let mut fixed: Vec<(u64, Place)> = Vec::new();
        let is_kept = |place: &&Place| kept.binary_search_by_key(&place.region, |&(region, _)| region).is_ok();
        for place in commands.iter().flat_map(Command::places).filter(is_kept).filter(|_| !marks.is_empty()) {
            match fixed
                .iter_mut()
                .find(|(_, known)| bindings.same_elements(known, place) && known.layout == place.layout)
            {
                Some((_, known)) => known.written |= place.written,
                None => fixed.push((bindings.view(place).at, place.clone())),
            }
        }
        let shared = kept.into_iter().filter_map(|(region, storage)| Some((storage, uses[region]?))).collect();
        owned.push(Storage::token(stream));
        let lowered = Mutex::new(Lowered::new(stream, commands, bindings)?);
        Ok(Self { device: stream.device(), description, marks, shared, fixed, owned, lowered })
    }

    /// No replacements means those that were recorded. Waits if any is host data.
    ///
    /// # Safety
    /// Host data is valid for its count, and writable if the program writes its mark.
    pub unsafe fn run(&self, stream: &Stream, replacements: Option<&[Replacement]>) -> Result<()> {
        let (own, asked) = (self.device.id(), stream.device().id());
        require!(self.device.is(stream.device()), "the program is for device {own}, but the stream is on {asked}");
        let (marks, given) = (self.marks.len(), replacements.map_or(self.marks.len(), <[_]>::len));
        require!(given == marks, "args: {given} arguments were given, but the program has {marks} marks");

        let mut run = Run::default();
        for (number, mark) in self.marks.iter().enumerate() {
            let replacement = replacements.map_or(Replacement::Recorded, |all| all[number]);
            self.take(&mut run, number, mark, replacement)
                .map_err(|error| error.within(format_args!("args[{number}]")))?;
        }
        // The host's kernels use the caller's memory as it is, unless arrays overlap: then they are staged as for a GPU.
        let is_host = |number: usize| run.host.iter().any(|&(index, _)| run.arrays[index].number == number);
        let clash = self.find_clash(&run.arrays, |_| false);
        let staged = !run.host.is_empty() && (!self.device.is_host || clash.is_some());
        let clash = if staged { self.find_clash(&run.arrays, is_host) } else { clash };
        if let Some(number) = clash {
            bail!(
                Argument,
                "args[{number}] overlaps another buffer of the program, and one of them is written; record it that way"
            );
        }
        if !staged {
            return self.submit(stream, &run);
        }
        let host: SmallVec<[HostArray; 4]> = run.host.iter().map(|&(_, array)| array).collect();
        let mut staging = stream.work(&[]);
        // SAFETY: the caller's promise.
        let places = unsafe { HostArray::stage(&mut staging, &host)? };
        staging.pause();
        for (&(index, _), pointer) in run.host.iter().zip(&places.pointers) {
            run.arrays[index].view.at = pointer << 1;
        }
        // The staged memory must outlast whatever part of the run was submitted.
        self.submit(stream, &run).inspect_err(|_| drop(staging.wait()))?;
        // SAFETY: as staged.
        unsafe { HostArray::collect(&mut staging, &host, &places, false) }
    }

    fn take<'a>(
        &'a self,
        run: &mut Run<'a>,
        number: usize,
        mark: &'a Replaceable,
        replacement: Replacement<'a>,
    ) -> Result<()> {
        let (marked, region, written, read, scattered, alignment) = match (mark, replacement) {
            (Replaceable::Scalar(scalar), Replacement::Recorded) => {
                run.scalars.push((number, *scalar));
                return Ok(());
            }
            (Replaceable::Scalar(own), Replacement::Scalar(new)) => {
                run.scalars.push((number, new.convert(own.dtype)?));
                return Ok(());
            }
            (Replaceable::Scalar(_), _) => bail!(Argument, "the mark is a scalar, but an array was given"),
            (&Replaceable::Buffer { ref buffer, region, written, needs_contents, scattered, alignment }, _) => {
                (buffer, region, written, needs_contents, scattered, alignment)
            }
        };
        let (recorded, layout) = (marked.view(), &marked.layout);
        let view = match replacement {
            Replacement::Scalar(_) => bail!(Argument, "the mark is a buffer, but a scalar was given"),
            Replacement::Host { dtype, data, count } => {
                require!(layout.is_contiguous(), "host data can stand only for a contiguous buffer");
                require!(count == layout.count() as u64, "{count} elements were given; expected {}", layout.count());
                run.host
                    .push((run.arrays.len(), HostArray { data, bytes: recorded.bytes(), read, written, scattered }));
                View::new(data, dtype, layout)
            }
            Replacement::Recorded | Replacement::Buffer(_) => {
                let buffer = if let Replacement::Buffer(buffer) = replacement { buffer } else { marked };
                super::Argument::Buffer { buffer, written }.check(self.device)?;
                buffer.storage.require_placed()?;
                let (shape, strides) = (buffer.layout.shape(), buffer.layout.strides());
                let alike = shape == layout.shape() && View { layout: &buffer.layout, ..recorded }.coincides(&recorded);
                require!(
                    alike,
                    "the buffer has shape {shape:?} and strides {strides:?}; expected {:?} and {:?}",
                    layout.shape(),
                    layout.strides()
                );
                run.accesses.push(Access { storage: &buffer.storage, writes: written });
                buffer.view()
            }
        };
        require!(view.dtype == marked.dtype, "dtype {} was given; expected {}", view.dtype, marked.dtype);
        let aligned = view.at.wrapping_sub(recorded.at).is_multiple_of(alignment);
        require!(aligned, "the program also views it as a wider dtype, so it must be aligned as the marked buffer is");
        run.arrays.push(Array { number, region, view, written, moved: view.at != recorded.at });
        Ok(())
    }

    /// Fusion took the recorded overlaps for all there are, so a replacement may bring no new one.
    fn find_clash(&self, arrays: &[Array], is_staged: impl Fn(usize) -> bool) -> Option<usize> {
        let clashes = |array: &&Array| {
            let others = arrays.iter().filter(|other| other.number != array.number);
            // Staging parts an input from everything, but two outputs would still land on each other.
            let others = others.filter(|other| {
                !(is_staged(array.number) || is_staged(other.number)) || (array.written && other.written)
            });
            let fixed = self
                .fixed
                .iter()
                .map(|(at, place)| (View { at: *at, dtype: place.dtype, layout: &place.layout }, place.written));
            let mut all = others.map(|other| (other.view, other.written)).chain(fixed);
            array.moved && all.any(|(view, written)| (written || array.written) && view.overlaps(&array.view))
        };
        arrays.iter().find(clashes).map(|array| array.number)
    }

    fn submit(&self, stream: &Stream, run: &Run) -> Result<()> {
        let mut lowered = self.lowered.lock();
        lowered.rebind(stream, run.arrays.iter().map(|array| (array.region, array.view.at)), &run.scalars)?;
        let shared = self.shared.iter().map(|(storage, writes)| Access { storage, writes: *writes });
        lowered.run(stream, shared.chain(self.owned.iter().map(Storage::writing)).chain(run.accesses.iter().copied()))
    }
}

/// What the marks stand for in one run.
#[derive(Default)]
struct Run<'a> {
    scalars: SmallVec<[(usize, Scalar); 4]>,
    arrays: SmallVec<[Array<'a>; 4]>,
    accesses: SmallVec<[Access<'a>; 4]>,
    /// Those of `arrays` that are the caller's memory.
    host: SmallVec<[(usize, HostArray); 4]>,
}

struct Array<'a> {
    number: usize,
    region: usize,
    view: View<'a>,
    written: bool,
    moved: bool,
}
