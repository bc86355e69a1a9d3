//! A reduction's running values along one axis. The order in which they are combined depends on the shape alone.

use super::schedule::{
    Given, Job, Pass, Primitive, Schedule, Size, THREADS, given, odd_below, parts, power_above, struct_bytes,
};
use crate::base::{Result, parallel};
use crate::codegen::{Role, Template};
use crate::kernel::Bound;
use crate::ops::operation::{End, Key};
use smallvec::{SmallVec, smallvec};

static GPU: Template = Template { parts: &[part!("look_back"), part!("scan_gpu")], needs: &[] };
static CPU: Template = Template { parts: &[part!("scan_cpu")], needs: &[] };

/// What a GPU thread keeps of its elements: in shared memory along rows, and in registers across them.
const STAGED_BYTES_PER_THREAD: i64 = 124;
const HELD_BYTES_PER_THREAD: i64 = 128;
/// A narrower strip takes too little of each page of device memory, and a wider one leaves a line too few workers.
const MAX_STRIP_LINES: i64 = 64;
/// As in `look_back.hpp`.
const MAX_SHARED_ACCUMULATOR_BYTES: i64 = 64;
/// The CPU cuts a line into splits of about this many elements, counting all the lines that it takes together.
const SPLIT_ELEMENTS: i64 = 16_384;
/// As in `scan_cpu.hpp`.
const CPU_BUFFER_BYTES: i64 = 8192;

/// Its operands are the text's inputs that have elements, all of one shape; its outputs; and its other inputs.
#[derive(Clone)]
pub struct Scan {
    /// The reduction, bound to that shape and to the one axis.
    pub text: Bound,
}

/// An array as lines of `length` elements, which lie `inner` apart.
#[derive(Clone, Copy)]
struct Lines {
    outer: i64,
    length: i64,
    inner: i64,
    /// The size of one element's inputs or of its outputs, whichever is greater.
    element_bytes: i64,
}

impl Scan {
    fn count(&self, role: Role) -> usize {
        self.text.routine().slots.iter().filter(|slot| slot.role == role).count()
    }
}

impl Primitive for Scan {
    fn key(&self) -> Key {
        Key::new("scan", [self.text.compiled.serial, self.text.reduced, 0])
    }

    fn describe(&self) -> String {
        format!("scan {}", self.text.routine().name())
    }

    fn ends(&self) -> SmallVec<[End; 3]> {
        smallvec![
            End::RELOAD.times(self.count(Role::Elements { written: false })),
            End::STORE.times(self.count(Role::Result))
        ]
    }

    fn text(&self) -> Option<&Bound> {
        Some(&self.text)
    }

    fn schedule(&self, job: &Job) -> Result<Schedule> {
        let (shape, axis, ends) = (&self.text.shape, self.text.reduced.trailing_zeros() as usize, self.ends());
        let (inputs, outputs) = job.arrays[..ends[0].operands + ends[1].operands].split_at(ends[0].operands);
        let [input_bytes, output_bytes] = [inputs, outputs].map(|end| struct_bytes(end.iter().map(|view| view.dtype)));
        let (outer, inner) = (shape[..axis].iter().product(), shape[axis + 1..].iter().product());
        let lines = Lines { outer, length: shape[axis], inner, element_bytes: input_bytes.max(output_bytes) };
        Ok(match (job.has_threads, inner) {
            (true, 1) if job.is_tuned() => along_on_gpu(&lines, job.accumulator_bytes),
            (true, _) => across_on_gpu(&lines, job.accumulator_bytes),
            (false, _) => on_cpu(&lines, job),
        })
    }
}

/// The two pointers of `look_back.hpp`, for `chains` side by side of `tiles` each, which `blocks` work on.
pub fn reserve_look_back(schedule: &mut Schedule, [chains, tiles, blocks]: [i64; 3], sum_bytes: i64) -> [Given; 2] {
    // Each level has at most a quarter of the entries of the one below, rounded up.
    let entries = if tiles > 1 { tiles + tiles / 3 + tiles.ilog2() as i64 + 1 } else { 0 };
    let room = if sum_bytes > MAX_SHARED_ACCUMULATOR_BYTES { blocks * THREADS * sum_bytes } else { 0 };
    [schedule.reserve_zeroed_words(entries * chains * parts(sum_bytes, 4)), schedule.reserve(room)]
}

fn along_on_gpu(lines: &Lines, sum_bytes: i64) -> Schedule {
    let (mut schedule, count) = (Schedule::default(), lines.outer * lines.length);
    let run = odd_below(STAGED_BYTES_PER_THREAD / lines.element_bytes.max(4));
    let tiles = parts(count, THREADS * run);
    let [entries, room] = reserve_look_back(&mut schedule, [1, tiles, tiles], sum_bytes);
    schedule.passes.push(Pass {
        template: &GPU,
        function: format!("scan::along<{run}>"),
        ends: &[0, 1],
        size: Size::blocks(tiles),
        arguments: given![count, lines.length, entries, room],
    });
    schedule
}

fn across_on_gpu(lines: &Lines, sum_bytes: i64) -> Schedule {
    let (mut schedule, count) = (Schedule::default(), lines.outer * lines.inner);
    let run = (HELD_BYTES_PER_THREAD / lines.element_bytes.max(4)).max(1);
    let workers = power_above(parts(lines.length, run)).min(THREADS / power_above(lines.inner).min(MAX_STRIP_LINES));
    let (strips, tiles) = (parts(count, THREADS / workers), parts(lines.length, workers * run));
    let [entries, room] = reserve_look_back(&mut schedule, [count, tiles, strips * tiles], sum_bytes);
    schedule.passes.push(Pass {
        template: &GPU,
        function: format!("scan::across<{run}>"),
        ends: &[0, 1],
        size: Size::blocks(strips * tiles),
        arguments: given![count, lines.length, lines.inner, i64::from(workers.ilog2()), strips, tiles, entries, room],
    });
    schedule
}

fn on_cpu(lines: &Lines, job: &Job) -> Schedule {
    let sum_bytes = job.accumulator_bytes;
    let (Lines { outer, length, inner, .. }, mut schedule) = (*lines, Schedule::default());
    let width = (CPU_BUFFER_BYTES / lines.element_bytes.max(sum_bytes)).clamp(1, inner);
    let span = (SPLIT_ELEMENTS / inner).max(256);
    let (strips, splits, cost) = (outer * parts(inner, width), parts(length, span), outer * length * inner);
    // Threads can share a line once they know its splits' totals, which gives the same bits as one thread does.
    let shares_lines = splits >= 8 && strips < parallel::threads() as i64;
    let totals = schedule.reserve(if shares_lines { outer * splits * inner * sum_bytes.max(1) } else { 0 });
    let items = if shares_lines { strips * splits } else { strips };
    for finds_totals in [true, false].into_iter().skip(usize::from(!shares_lines)) {
        schedule.passes.push(Pass {
            template: &CPU,
            function: format!("scan::lines<{}>", inner == 1 && job.is_tuned()),
            ends: &[0, 1],
            size: Size::Items { items, cost },
            arguments: given![length, inner, width, span, finds_totals, totals],
        });
    }
    schedule
}
