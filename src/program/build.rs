//! From a recording to a program: marks get regions of their own, commands are fused, and memory is found.

use super::command::{Command, Operand, Other};
use super::recording::{Mark, Recording};
use super::replay::{Parts, Program, Replaceable};
use super::temporaries::{self, Temporaries};
use super::{describe, fuse, join};
use crate::backend::MemoryKind;
use crate::base::Result;
use crate::runtime::{Buffer, Storage, Stream};
use std::sync::Arc;

pub fn build(stream: &Stream, mut recording: Recording) -> Result<Program> {
    let marks = std::mem::take(&mut recording.marks);
    let marks = marks.into_iter().enumerate().map(|(number, mark)| match mark {
        Mark::Scalar(scalar) => Ok(Replaceable::Scalar(scalar)),
        Mark::Buffer(buffer) => {
            split_off_region(&mut recording, buffer).map_err(|error| error.within(format_args!("mark {number}")))
        }
    });
    let marks = marks.collect::<Result<Vec<_>>>()?;
    let Recording { mut commands, storages, mut bindings, .. } = recording;

    let is_temporary = |storage: &Arc<Storage>| !storage.is_placed() && Arc::strong_count(storage) == 1;
    let mut temporaries =
        Temporaries::new(storages.iter().map(|storage| is_temporary(storage).then_some(storage.bytes)));
    temporaries::read_snapshots_in_place(&mut commands, &temporaries);
    temporaries.count_uses(&commands);
    let commands = fuse::fuse(stream, commands, &bindings, &temporaries);
    temporaries.count_uses(&commands);
    let commands = join::join(stream, commands, &bindings, &temporaries);

    // Storage that outlives the recording gets memory now, even if no command uses it.
    for (region, storage) in storages.iter().enumerate().filter(|&(region, _)| !temporaries.contains(region)) {
        if !storage.is_placed() {
            storage.place(Storage::allocate(stream, MemoryKind::Own, storage.bytes)?)?;
        }
        bindings.bases[region] = storage.pointer() << 1;
    }
    for mark in &marks {
        if let Replaceable::Buffer { buffer, region, .. } = mark {
            bindings.bases[*region] = buffer.view().at;
        }
    }
    let owned = temporaries.allocate(stream, &commands, &mut bindings)?;
    let description = describe::describe(stream.device(), &commands, &owned);
    let kept = storages.into_iter().enumerate().filter(|&(region, _)| !temporaries.contains(region)).collect();
    Program::new(stream, Parts { commands, bindings, marks, kept, owned, description })
}

/// Moves every place inside a marked buffer to a new region, whose base is the buffer's first element.
fn split_off_region(recording: &mut Recording, buffer: Buffer) -> Result<Replaceable> {
    let (old, region, marked) = (recording.region(&buffer.storage)?, recording.bindings.bases.len(), buffer.view());
    recording.bindings.bases.push(marked.at);
    let (mut written, mut needs_contents, mut scattered) = (false, None, false);
    let mut alignment = 1;
    // A buffer's first contents belong to it, and not to what replaces it.
    for Command { operands, .. } in
        recording.commands.iter_mut().filter(|command| !matches!(command.other, Some(Other::Upload)))
    {
        let (mut reads, mut covers) = (false, false);
        for operand in operands {
            let Operand::Array(place) = operand else { continue };
            let view = recording.bindings.view(place);
            if place.region != old || !view.overlaps(&marked) {
                continue;
            }
            let (inner, outer) = (view.extent(), marked.extent());
            let inside = outer.start <= inner.start && inner.end <= outer.end;
            require!(
                inside,
                "a recorded view lies partly outside the marked buffer, so it cannot follow a replacement"
            );
            let is_whole =
                place.layout.count() as u64 * place.dtype.bits() == buffer.layout.count() as u64 * buffer.dtype.bits();
            (reads, covers) = (reads || place.read || !is_whole, covers || is_whole);
            (written, scattered) = (written || place.written, scattered || (place.raw && place.written));
            alignment = alignment.max(if place.dtype == buffer.dtype { 1 } else { place.dtype.nibbles() });
            (place.region, place.offset) = (region, place.offset - buffer.offset as i64);
        }
        if reads || covers {
            needs_contents.get_or_insert(reads);
        }
    }
    let needs_contents = needs_contents.unwrap_or(false) || buffer.dtype.is_packed();
    Ok(Replaceable::Buffer { buffer, region, written, needs_contents, scattered, alignment })
}
