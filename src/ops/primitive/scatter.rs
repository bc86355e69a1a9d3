//! Combining values into an array at offsets that are data. An offset outside the array is skipped.

use super::schedule::{Given, Job, Pass, Primitive, Schedule, Size, THREADS, given, parts};
use crate::base::Result;
use crate::codegen::{Template, value_type};
use crate::layout::{Class, Dtype};
use crate::ops::operation::{Effect, End, Key};
use smallvec::{SmallVec, smallvec};

static GPU: Template = Template { parts: &[part!("scatter_rules"), part!("scatter_gpu")], needs: &["atomicAdd"] };
static CPU: Template = Template { parts: &[part!("scatter_rules"), part!("scatter_cpu")], needs: &[] };

/// The sizes of a block's own table. The smaller leaves room for more blocks.
const TABLE_BYTES: [i64; 2] = [16 << 10, 48 << 10];
const MAX_TABLE_BLOCKS: i64 = 2048;
/// A table is worth clearing and merging for this many values to an entry.
const VALUES_PER_ENTRY: i64 = 8;
const MAX_CPU_TABLES: i64 = 64;
const MIN_CPU_SPLIT: i64 = 1 << 16;

/// Its operands are the offsets, the values unless it counts, and the array. Offsets count elements from the array's
/// lowest address.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scatter {
    /// No two different values may have the same offset.
    Assign,
    Add,
    Count,
    Minimum,
    Maximum,
}

impl Scatter {
    /// What a table of partial results holds for an array of this dtype, if one can serve.
    fn table_dtype(self, dtype: Dtype) -> Option<Dtype> {
        match (self, dtype.class()) {
            (Self::Count, _) => Some(Dtype::Uint32),
            (Self::Add, Class::Float) if dtype.bits() == 16 => Some(Dtype::Float32),
            (Self::Add, Class::Signed | Class::Unsigned) => {
                Some(if dtype.bits() > 32 { Dtype::Uint64 } else { Dtype::Uint32 })
            }
            (Self::Add, Class::Float | Class::Complex) => Some(dtype),
            _ => None,
        }
    }
}

impl Primitive for Scatter {
    fn key(&self) -> Key {
        Key::new("scatter", [*self as u64, 0, 0])
    }

    fn describe(&self) -> String {
        format!("scatter {self:?}").to_lowercase()
    }

    fn ends(&self) -> SmallVec<[End; 3]> {
        smallvec![End::LOAD.times(if *self == Self::Count { 1 } else { 2 })]
    }

    fn direct_effect(&self, _: usize) -> Effect {
        Effect { scattered: true, ..Effect::UPDATE }
    }

    fn schedule(&self, job: &Job) -> Result<Schedule> {
        let (count, target) = (job.arrays[0].layout.count(), job.arrays[job.arrays.len() - 1]);
        let span = target.layout.span();
        let (entries, start) = (span.end - span.start, Given::Direct(0, span.start));
        let types = format!("spry::scatter::{self:?}, {}", value_type(target.dtype));
        let table = self.table_dtype(target.dtype).filter(|_| job.is_tuned() && count >= VALUES_PER_ENTRY * entries);
        let pass = |function: String, size: Size, arguments: Vec<Given>| Pass {
            template: if job.has_threads { &GPU } else { &CPU },
            function,
            ends: &[0],
            size,
            arguments: [given![count, entries, start], arguments].concat(),
        };

        let mut schedule = Schedule::default();
        let fits = |dtype: Dtype| {
            TABLE_BYTES.into_iter().map(|bytes| bytes / dtype.bytes() as i64).find(|&room| room >= entries)
        };
        let splits = (count / (VALUES_PER_ENTRY * entries).max(MIN_CPU_SPLIT)).min(MAX_CPU_TABLES).max(count >> 31);
        match (job.has_threads, table) {
            (true, Some(dtype)) if let Some(room) = fits(dtype) => {
                let blocks = (count / (VALUES_PER_ENTRY * entries).max(16 * THREADS)).clamp(1, MAX_TABLE_BLOCKS);
                let share = parts(parts(count, blocks), 16 * THREADS).min(1 << 18) * 16 * THREADS;
                // Lanes that use different copies of the table never wait for each other.
                let copy_bits = (room / entries).min(share / (VALUES_PER_ENTRY * entries)).clamp(1, 32).ilog2();
                let function = format!("scatter::through_table<{types}, {}, {room}>", value_type(dtype));
                schedule.passes.push(pass(
                    function,
                    Size::blocks(parts(count, share)),
                    given![share, i64::from(copy_bits)],
                ));
            }
            (true, _) => schedule.passes.push(pass(
                format!("scatter::directly<{types}>"),
                Size::blocks(parts(count, 4 * THREADS)),
                vec![],
            )),
            (false, Some(dtype)) if splits > 1 => {
                let tables = schedule.reserve(splits * entries * dtype.bytes() as i64);
                let function = format!("scatter::through_tables<{types}, {}>", value_type(dtype));
                for (merges, items, cost) in [(false, splits, 2 * count), (true, entries, splits * entries)] {
                    schedule.passes.push(pass(
                        function.clone(),
                        Size::Items { items, cost },
                        given![splits, merges, tables],
                    ));
                }
            }
            (false, _) => {
                let items = if *self == Self::Assign { count } else { 1 };
                schedule.passes.push(pass(
                    format!("scatter::directly<{types}>"),
                    Size::Items { items, cost: count },
                    vec![],
                ));
            }
        }
        Ok(schedule)
    }
}
