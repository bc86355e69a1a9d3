//! Products and factorisations that a device's library does. The array layer lays their operands out as it takes them.

use super::dispatch::submit;
use super::kernel::Kernel;
use super::operation::{ArrayType, Effect, Key, Operation, Outputs, Plan, arrays};
use crate::backend::{Decomposition, Dialect, Factorisation, MatrixProduct, Op, PlannedCall};
use crate::base::{Result, settings};
use crate::kernel::{Builtin, Operand};
use crate::layout::{Dtype, Layout, Scalar, View};
use crate::runtime::{Device, Stream, Work};
use std::borrow::Cow;
use std::sync::Arc;

static ADDRESSES: Builtin =
    Builtin::new("addresses", "uint64 first, uint64 step", "uint64 y", &["y = first + i * step"]);

/// Its operands are two stacks of matrices and their products, each of rank 3, as `MatrixProduct` has them.
pub struct LibraryProduct;

/// Its operands are those of the decomposition, but for the tables of addresses.
#[derive(Clone)]
pub struct Factorise {
    problem: Factorisation,
    /// A GPU's library may wait for the device, and so cannot be captured.
    may_wait: bool,
}

struct CallPlan {
    planned: PlannedCall,
    /// The operands that need a table of their matrices' addresses, and how many matrices each has.
    addressed: (&'static [usize], i64),
}

fn written_types(operation: &impl Operation, operands: &[Operand]) -> Outputs {
    let written = operands.iter().enumerate().filter(|&(position, _)| operation.effect(position).writes);
    written.filter_map(|(_, operand)| operand.array()).map(ArrayType::of).collect()
}

impl Operation for LibraryProduct {
    fn key(&self) -> Option<Key> {
        Some(Key::new("matmul", [0; 3]))
    }

    fn operand_name(&self, position: usize) -> String {
        ["x1", "x2", "the product"][position].to_owned()
    }

    fn describe(&self) -> String {
        "matmul, by a library".to_owned()
    }

    fn effect(&self, position: usize) -> Effect {
        if position < 2 { Effect::READ } else { Effect::OVERWRITE }
    }

    fn movable_result(&self) -> Option<usize> {
        Some(2)
    }

    fn infer(&self, operands: &[Operand]) -> Result<Outputs> {
        Ok(written_types(self, operands))
    }

    fn retain(&self, _: &Stream, _: &[Operand]) -> Result<Arc<dyn Operation>> {
        Ok(Arc::new(Self))
    }

    fn plan(&self, work: &mut Work, operands: &[Operand], _: Option<Box<dyn Plan>>) -> Result<Box<dyn Plan>> {
        let [left, right, products] = arrays(operands)?;
        let (&[batch, rows, columns], &[_, _, depth]) = (products.layout.shape(), left.layout.shape()) else {
            bail!(Internal, "a product's operands have not 3 axes");
        };
        // An axis of length 1 may have any stride, so it gets one that a library takes.
        let strides = [left, right].map(|factor| match (factor.layout.shape(), factor.layout.strides()) {
            (&[_, 1, length], &[step, _, 1]) | (&[_, 1, length @ 1], &[step, _, _]) => [step, length, 1],
            (&[_, 1, _], &[step, _, across]) => [step, 1, across],
            (&[_, _, 1], &[step, down, _]) => [step, down, 1],
            (_, strides) => [strides[0], strides[1], strides[2]],
        });
        let allows_tf32 = settings::MATMUL_TF32.is_on();
        let product = MatrixProduct { dtype: products.dtype, batch, rows, columns, depth, strides, allows_tf32 };
        work.pause();
        let device = work.device();
        let planned = device.making_room(|| device.backend.matrices().plan_product(&product))?;
        Ok(Box::new(CallPlan { planned, addressed: (&[], 0) }))
    }
}

impl Factorise {
    pub fn new(stream: &Stream, problem: Factorisation) -> Self {
        Self { problem, may_wait: stream.device().dialect != Dialect::Cpu }
    }

    fn addressed_operands(&self, device: &Device) -> &'static [usize] {
        if device.is_cpu_addressable { &[] } else { self.problem.decomposition.addressed_operands() }
    }
}

impl Operation for Factorise {
    fn key(&self) -> Option<Key> {
        let words = match self.problem.decomposition {
            Decomposition::Lu { .. } => [0, 0, 0],
            Decomposition::Cholesky => [1, 0, 0],
            Decomposition::Qr { .. } => [2, 0, 0],
            Decomposition::Eigh { vectors } => [3, vectors.into(), 0],
            Decomposition::Svd { .. } => [4, 0, 0],
        };
        Some(Key::new("factors", words))
    }

    fn operand_name(&self, position: usize) -> String {
        format!("operand {position} of {}", self.describe())
    }

    fn describe(&self) -> String {
        let name = format!("{:?}", self.problem.decomposition).to_lowercase();
        format!("{}, by a library", name.split(' ').next().unwrap_or_default())
    }

    fn effect(&self, position: usize) -> Effect {
        let holds_sides = position == 2 && matches!(self.problem.decomposition, Decomposition::Lu { .. });
        if position == 0 || holds_sides { Effect::UPDATE } else { Effect::OVERWRITE }
    }

    fn waits(&self) -> bool {
        self.may_wait
    }

    fn infer(&self, operands: &[Operand]) -> Result<Outputs> {
        Ok(written_types(self, operands))
    }

    fn retain(&self, stream: &Stream, _: &[Operand]) -> Result<Arc<dyn Operation>> {
        // A rehearsal never plans, and a bundle needs this kernel all the same.
        if !self.addressed_operands(stream.device()).is_empty() {
            let layout = Layout::contiguous(&[1])?;
            let operands = table_operands(View::new(0, Dtype::Uint64, &layout), [0; 2]);
            Kernel::elementwise(ADDRESSES.definition()?).bind(&operands)?.remember_in_general();
        }
        Ok(Arc::new(self.clone()))
    }

    fn plan(&self, work: &mut Work, _: &[Operand], _: Option<Box<dyn Plan>>) -> Result<Box<dyn Plan>> {
        work.pause();
        let device = work.device();
        let planned = device.making_room(|| device.backend.matrices().plan_factorisation(&self.problem))?;
        Ok(Box::new(CallPlan { planned, addressed: (self.addressed_operands(device), self.problem.batch) }))
    }
}

/// The operands of `ADDRESSES`.
fn table_operands(table: View, first_and_step: [u64; 2]) -> [Operand; 3] {
    let [first, step] = first_and_step.map(|word| Operand::Scalar(Scalar::new(Dtype::Uint64, [word, 0])));
    [first, step, Operand::Array(table)]
}

impl Plan for CallPlan {
    fn submit(&mut self, work: &mut Work, operands: &[Operand]) -> Result<()> {
        let views: Vec<_> = operands.iter().filter_map(Operand::array).collect();
        let mut addresses: Vec<_> = views.iter().map(|view| view.pointer()).collect();
        let (addressed, count) = self.addressed;
        for view in addressed.iter().map(|&operand| views[operand]) {
            let (table, layout) = (work.scratch(8 * count as u64)?, Layout::contiguous(&[count])?);
            let operands =
                table_operands(View::new(table, Dtype::Uint64, &layout), [view.pointer(), view.bytes() / count as u64]);
            submit(work, &Kernel::elementwise(ADDRESSES.definition()?), &operands)?;
            addresses.push(table);
        }
        addresses.push(if self.planned.work_bytes > 0 { work.scratch(self.planned.work_bytes)? } else { 0 });
        // SAFETY: the call was planned for arrays like these, and has the work area that it asked for.
        unsafe { work.submit(Op::Call { call: Cow::Borrowed(&self.planned.call), addresses: addresses.into() }) }
    }
}
