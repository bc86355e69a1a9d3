//! Storage that was made on the recorder and has no handle left: it gets memory only where fusion leaves a use of it.

use super::command::{Bindings, Command, Operand, Other};
use crate::backend::MemoryKind;
use crate::base::Result;
use crate::runtime::{Storage, Stream};

pub struct Temporaries {
    /// By region: its size, if it is a temporary.
    bytes: Vec<Option<u64>>,
    uses: Vec<usize>,
}

impl Temporaries {
    pub fn new(bytes: impl Iterator<Item = Option<u64>>) -> Self {
        Self { bytes: bytes.collect(), uses: Vec::new() }
    }

    pub fn contains(&self, region: usize) -> bool {
        self.bytes.get(region).is_some_and(Option::is_some)
    }

    pub fn count_uses(&mut self, commands: &[Command]) {
        self.uses = vec![0; self.bytes.len()];
        for place in commands.iter().flat_map(Command::places).filter(|place| place.region < self.bytes.len()) {
            self.uses[place.region] += 1;
        }
    }

    /// Whether the region is a temporary that the whole program uses only that many times.
    pub fn has_only(&self, region: usize, uses: usize) -> bool {
        self.contains(region) && self.uses[region] == uses
    }

    /// Temporaries whose lives do not overlap share memory.
    pub fn allocate(&self, stream: &Stream, commands: &[Command], bindings: &mut Bindings) -> Result<Vec<Storage>> {
        let uses = || {
            commands
                .iter()
                .enumerate()
                .flat_map(|(step, command)| command.places().map(move |place| (step, place.region)))
        };
        let mut last_use = vec![None; self.bytes.len()];
        uses().filter(|&(_, region)| self.contains(region)).for_each(|(step, region)| last_use[region] = Some(step));
        let (mut blocks, mut busy_until): (Vec<Storage>, Vec<usize>) = Default::default();
        for (step, region) in uses().filter(|&(_, region)| self.contains(region)) {
            let (Some(last), Some(bytes)) = (last_use[region].take(), self.bytes[region]) else { continue };
            let free = (0..blocks.len()).filter(|&block| busy_until[block] < step && blocks[block].bytes >= bytes);
            let block = free.min_by_key(|&block| blocks[block].bytes).unwrap_or(blocks.len());
            if block == blocks.len() {
                blocks.push(Storage::allocate(stream, MemoryKind::Own, bytes)?);
                busy_until.push(0);
            }
            busy_until[block] = last;
            bindings.bases[region] = blocks[block].pointer() << 1;
        }
        Ok(blocks)
    }
}

/// A temporary that only ever holds its snapshot is the snapshot, and needs no copy at each run.
pub fn read_snapshots_in_place(commands: &mut Vec<Command>, temporaries: &Temporaries) {
    let mut stand_ins = vec![None; temporaries.bytes.len()];
    commands.iter().for_each(|command| match (&command.other, &command.operands[..]) {
        (Some(Other::Upload), [Operand::Array(snapshot), Operand::Array(buffer)])
            if temporaries.contains(buffer.region) =>
        {
            stand_ins[buffer.region] = Some(snapshot.region);
        }
        _ => {
            for place in command.places().filter(|place| place.written && temporaries.contains(place.region)) {
                stand_ins[place.region] = None;
            }
        }
    });
    let stand_in = |region: usize| stand_ins.get(region).copied().flatten();
    commands.retain(|command| {
        !matches!(command.other, Some(Other::Upload)) || command.places().all(|place| stand_in(place.region).is_none())
    });
    for operand in commands.iter_mut().flat_map(|command| &mut command.operands) {
        if let Operand::Array(place) = operand {
            place.region = stand_in(place.region).unwrap_or(place.region);
        }
    }
}
