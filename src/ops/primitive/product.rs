//! Matrix products that no library serves well: batches of small ones, and those of integers.

use super::schedule::{Job, Pass, Primitive, Schedule, Size, THREADS, given, parts, power_above};
use crate::base::Result;
use crate::codegen::{Template, value_type};
use crate::layout::Dtype;
use crate::ops::operation::{End, Key};
use smallvec::{SmallVec, smallvec};

static GPU: Template = Template { parts: &[part!("product_gpu")], needs: &[] };
static CPU: Template = Template { parts: &[part!("product_cpu")], needs: &[] };

const MAX_SHARED_BYTES: i64 = 40 << 10;
/// As in `product_cpu.hpp`.
const CPU_TILE_ROWS: i64 = 32;

/// Its operands are two stacks of matrices and their products, all with the same batch axes.
#[derive(Clone)]
pub struct SmallProduct {
    /// The dtype that products are formed and summed in.
    pub sum: Dtype,
}

impl Primitive for SmallProduct {
    fn key(&self) -> Key {
        Key::new("product", [self.sum as u64, 0, 0])
    }

    fn describe(&self) -> String {
        "matmul".to_owned()
    }

    fn ends(&self) -> SmallVec<[End; 3]> {
        smallvec![End::RELOAD, End::RELOAD, End::STORE]
    }

    fn schedule(&self, job: &Job) -> Result<Schedule> {
        let (&[.., rows, depth], &[.., columns]) = (job.arrays[0].layout.shape(), job.arrays[1].layout.shape()) else {
            bail!(Internal, "a product's operands are not matrices");
        };
        let (batch, sum, bytes) =
            (job.arrays[2].layout.count() / (rows * columns), value_type(self.sum), self.sum.bytes() as i64);
        let class = |length: i64, most: i64| if job.is_tuned() { power_above(length).clamp(4, most) } else { 16 };
        let (template, function, size, tiles) = if job.has_threads {
            let (height, width) = (class(rows, 64), class(columns, 64));
            let run = if height >= 16 && height * width >= 1024 { 16 } else { 4 };
            let teams = THREADS * run / (height * width);
            let step =
                class(depth, 16).min(1 << (MAX_SHARED_BYTES / (teams * (height + 4 + width) * bytes)).max(1).ilog2());
            let tiles = [parts(rows, height), parts(columns, width)];
            let function = format!("product::tiles<{sum}, {height}, {width}, {step}, {run}>");
            (&GPU, function, Size::blocks(parts(batch * tiles[0] * tiles[1], teams)), tiles)
        } else {
            let width = class(columns, 256 / bytes.max(4));
            let tiles = [parts(rows, CPU_TILE_ROWS), parts(columns, width)];
            let cost = (batch * rows * columns).saturating_mul(1 + depth / 4);
            (
                &CPU,
                format!("product::tiles<{sum}, {width}>"),
                Size::Items { items: batch * tiles[0] * tiles[1], cost },
                tiles,
            )
        };
        let arguments = given![batch, rows, columns, depth, tiles[0], tiles[1]];
        Ok(Schedule::of(Pass { template, function, ends: &[0, 1, 2], size, arguments }))
    }
}
