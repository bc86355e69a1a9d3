//! The elements that a mask keeps, side by side and in order.

use super::scan::reserve_look_back;
use super::schedule::{Given, Job, Pass, Primitive, Schedule, Size, THREADS, given, parts};
use crate::base::Result;
use crate::codegen::{Template, value_type};
use crate::ops::operation::{Effect, End, Key};
use smallvec::{SmallVec, smallvec};

static GPU: Template = Template { parts: &[part!("look_back"), part!("compact_gpu")], needs: &[] };
static CPU: Template = Template { parts: &[part!("compact_cpu")], needs: &[] };

const STAGED_BYTES_PER_THREAD: i64 = 128;
const MIN_CPU_PIECE: i64 = 16_384;
const MAX_CPU_PIECES: i64 = 4096;

/// Its operands are a mask of bools, as many values, and a contiguous vector, which takes as many of those as fit.
#[derive(Clone)]
pub struct Compact;

impl Primitive for Compact {
    fn key(&self) -> Key {
        Key::new("compact", [0; 3])
    }

    fn describe(&self) -> String {
        "select".to_owned()
    }

    fn ends(&self) -> SmallVec<[End; 3]> {
        smallvec![End::RELOAD.times(2)]
    }

    fn direct_effect(&self, _: usize) -> Effect {
        Effect { scattered: true, ..Effect::UPDATE }
    }

    fn schedule(&self, job: &Job) -> Result<Schedule> {
        let (count, packed, mut schedule) = (job.arrays[0].layout.count(), job.arrays[2], Schedule::default());
        let (shared, element) = (given![count, packed.layout.count(), Given::Direct(0, 0)], value_type(packed.dtype));
        if job.has_threads {
            let run = STAGED_BYTES_PER_THREAD / (packed.dtype.bytes() as i64).max(4);
            let tiles = parts(count, THREADS * run);
            let [entries, _] = reserve_look_back(&mut schedule, [1, tiles, tiles], 8);
            let function = format!("compact::pack<{element}, {run}>");
            let arguments = [shared, given![entries]].concat();
            schedule.passes.push(Pass { template: &GPU, function, ends: &[0], size: Size::blocks(tiles), arguments });
            return Ok(schedule);
        }
        let piece = MIN_CPU_PIECE.max(parts(count, MAX_CPU_PIECES));
        let pieces = parts(count, piece);
        let counts = schedule.reserve(8 * (pieces - 1));
        for (is_counting, items, cost) in [(true, pieces - 1, count / 4), (false, pieces, 2 * count)] {
            schedule.passes.extend((items > 0).then(|| Pass {
                template: &CPU,
                function: format!("compact::pack<{element}>"),
                ends: &[0],
                size: Size::Items { items, cost },
                arguments: [shared.clone(), given![piece, is_counting, counts]].concat(),
            }));
        }
        Ok(schedule)
    }
}
