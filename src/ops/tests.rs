//! What operations infer, and when the launch cache plans again.

use super::fft::{Spec, Transform};
use super::operation::ArrayType;
use super::*;
use crate::base::Result;
use crate::kernel::Operand;
use crate::layout::{Axes, Dtype, Layout, View};
use crate::runtime::{Device, Stream, Work};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

fn inferred(operation: &impl Operation, dtype: Dtype, shape: &[i64]) -> Result<(Dtype, Vec<i64>)> {
    let layout = Layout::contiguous(shape)?;
    let outputs = operation.infer(&[Operand::Array(View::new(256, dtype, &layout)), Operand::Absent])?;
    let [ArrayType { dtype, shape }] = &outputs[..] else { panic!("{outputs:?} is not one output") };
    Ok((*dtype, shape.to_vec()))
}

#[test]
fn an_absent_output_gets_the_type_that_the_inputs_call_for() -> Result<()> {
    assert_eq!(inferred(&CopyElements, Dtype::Int8, &[2, 3])?, (Dtype::Int8, vec![2, 3]));

    let options = crate::kernel::Options::default();
    let code = &["x", "a + b", "y = a", "0"];
    let sum = crate::kernel::define(&crate::kernel::Description { inputs: "T x", outputs: "T y", code, options })?;
    let over_rows = Kernel { definition: &sum, axes: Axes::Listed(&[-2]) };
    assert_eq!(inferred(&over_rows, Dtype::Float16, &[2, 3, 4])?, (Dtype::Float16, vec![2, 4]));

    let forward = Spec::new(2, Axes::All, 0, 0, 0)?;
    assert_eq!(inferred(&Transform::new(&forward), Dtype::Float64, &[5, 8])?, (Dtype::Complex128, vec![5, 5]));
    assert!(inferred(&Transform::new(&forward), Dtype::Int32, &[5, 8]).is_err());
    Ok(())
}

/// An operation that only counts how often it is planned.
struct Counted<'a> {
    number: u64,
    plans: &'a AtomicUsize,
}

struct Idle;

impl Operation for Counted<'_> {
    fn key(&self) -> Option<Key> {
        Some(Key::new("counted", [self.number, 0, 0]))
    }

    fn operand_name(&self, position: usize) -> String {
        position.to_string()
    }

    fn describe(&self) -> String {
        "counted".to_owned()
    }

    fn effect(&self, _: usize) -> Effect {
        Effect::READ
    }

    fn infer(&self, _: &[Operand]) -> Result<Outputs> {
        Ok(Outputs::new())
    }

    fn retain(&self, _: &Stream, _: &[Operand]) -> Result<Arc<dyn Operation>> {
        bail!(Unsupported, "it cannot be recorded")
    }

    fn plan(&self, _: &mut Work, _: &[Operand], _: Option<Box<dyn Plan>>) -> Result<Box<dyn Plan>> {
        self.plans.fetch_add(1, Relaxed);
        Ok(Box::new(Idle))
    }
}

impl Plan for Idle {
    fn submit(&mut self, _: &mut Work, _: &[Operand]) -> Result<()> {
        Ok(())
    }
}

#[test]
fn each_operation_and_signature_is_planned_once() -> Result<()> {
    let (stream, plans) = (Stream::create(Device::named(Some("cpu"))?)?, AtomicUsize::new(0));
    let layouts = [Layout::contiguous(&[2, 2])?, Layout::new(&[2, 2], &[1, 2])?];
    for lap in 1..=3 {
        for number in 0..50 {
            for (dtype, layout) in [(Dtype::Float32, 0), (Dtype::Int32, 0), (Dtype::Float32, 1)] {
                let operands = [Operand::Array(View::new(256 * lap, dtype, &layouts[layout]))];
                dispatch::submit(&mut Work::dry_run(&stream), &Counted { number, plans: &plans }, &operands)?;
            }
        }
    }
    assert_eq!(plans.load(Relaxed), 150);
    Ok(())
}
