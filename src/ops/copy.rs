//! Moving bits unchanged: a copy between any layouts, and a fill.

use super::cache::with_plan;
use super::kernel::Kernel;
use super::operation::{ArrayType, Effect, Fusion, Key, Operation, Outputs, Plan, arrays};
use super::routine::RoutinePlan;
use crate::backend::{Dialect, Op};
use crate::base::Result;
use crate::codegen::{Step, Text};
use crate::kernel::{Bound, Builtin, Definition, Operand};
use crate::layout::{Address, Axis, Dims, Dtype, Layout, Scalar, Space, View, broadcast_into};
use crate::runtime::{Device, Stream, Work};
use smallvec::smallvec;
use std::sync::Arc;

static COPY: Builtin = Builtin::new("copy", "T source", "T destination", &["destination = source"]);

/// Its operands are a source and a destination. The source broadcasts, and is read as it was before the copy.
pub struct CopyElements;

/// Its operands are a scalar and a destination.
pub struct Fill;

/// The plan of both operations.
enum Assignment {
    Nothing,
    /// Both arrays are this many plain bytes.
    Bytes(u64),
    /// The CPU's own loop, which needs no compiler. The destination is the first of the space's two operands.
    Loop(Box<Space>),
    Kernel(Box<RoutinePlan>),
}

pub fn copy_kernel() -> Result<&'static Arc<Definition>> {
    COPY.definition()
}

/// A copy from one slot to another, as a step of a routine that has the compiler options of `like`.
pub fn copy_step(like: &Text, wires: [usize; 2]) -> Result<Step> {
    let mut step = copy_kernel()?.step(wires.into());
    if step.text.compiler_options() != like.compiler_options() {
        step.text = Arc::new(Text { flags: like.flags.clone(), fast_math: like.fast_math, ..Text::clone(&step.text) });
    }
    Ok(step)
}

pub fn require_distinct_elements(destination: View) -> Result<()> {
    let (shape, strides) = (destination.layout.shape(), destination.layout.strides());
    require!(
        !destination.layout.overlaps_itself(),
        "the destination overlaps itself: shape {shape:?}, strides {strides:?}"
    );
    Ok(())
}

pub fn check_copy(source: View, destination: View) -> Result<()> {
    let (from, to) = (source.dtype, destination.dtype);
    require!(
        from == to,
        "the source has dtype {from} and the destination {to}; a copy needs one dtype, spry_cast converts"
    );
    let (from, to) = (source.layout.shape(), destination.layout.shape());
    let mut common = Dims::from(to);
    let fits = broadcast_into(&mut common, from) && *common == *to;
    require!(fits, "the source has shape {from:?}, which does not broadcast to the destination's {to:?}");
    require_distinct_elements(destination)
}

/// A copy in scratch memory, with its layout. Axes that only repeat are not stored.
pub fn snapshot(work: &mut Work, source: View) -> Result<(u64, Layout)> {
    let (shape, strides) = (source.layout.shape(), source.layout.strides());
    let distinct: Dims =
        shape.iter().zip(strides).map(|(&length, &stride)| if stride == 0 { length.min(1) } else { length }).collect();
    let (once, dense) = (Layout::new(&distinct, strides)?, Layout::contiguous(&distinct)?);
    let pointer = work.scratch(source.dtype.bytes_for(dense.count()))?;
    let operands = [source.with(&once, 0), View::new(pointer, source.dtype, &dense)].map(Operand::Array);
    with_plan(work, &CopyElements, &operands, |work, plan| plan.submit(work, &operands))?;
    Ok((pointer, dense.broadcast(shape)?))
}

fn effect_at(position: usize) -> Effect {
    if position == 0 { Effect::READ } else { Effect::OVERWRITE }
}

fn as_steps(operands: &[Operand]) -> Result<Fusion> {
    Ok(Fusion::Steps { bound: Kernel::elementwise(copy_kernel()?).bind(operands)?, is_precompiled: true })
}

impl Operation for CopyElements {
    fn key(&self) -> Option<Key> {
        Some(Key::new("copy", [0; 3]))
    }

    fn operand_name(&self, position: usize) -> String {
        ["source", "destination"][position].to_owned()
    }

    fn describe(&self) -> String {
        "copy".to_owned()
    }

    fn effect(&self, position: usize) -> Effect {
        effect_at(position)
    }

    fn infer(&self, operands: &[Operand]) -> Result<Outputs> {
        if let [Operand::Array(source), Operand::Absent] = operands {
            return Ok(smallvec![ArrayType::of(source)]);
        }
        let [source, destination] = arrays(operands)?;
        check_copy(source, destination).map(|()| smallvec![ArrayType::of(&destination)])
    }

    fn retain(&self, stream: &Stream, operands: &[Operand]) -> Result<Arc<dyn Operation>> {
        let [destination] = arrays(&operands[1..])?;
        remember_copy(stream.device(), operands[0], destination)?;
        Ok(Arc::new(Self))
    }

    fn fusion(&self, operands: &[Operand]) -> Result<Fusion> {
        as_steps(operands)
    }

    fn plan(&self, work: &mut Work, operands: &[Operand], _: Option<Box<dyn Plan>>) -> Result<Box<dyn Plan>> {
        let [source, destination] = arrays(operands)?;
        check_copy(source, destination)?;
        remember_copy(work.device(), operands[0], destination)?;
        let has_as_many = source.layout.count() == destination.layout.count();
        if has_as_many && source.bytes() > 0 && source.is_plain_bytes() && destination.is_plain_bytes() {
            return Ok(Box::new(Assignment::Bytes(source.bytes())));
        }
        Assignment::by_element(work, operands[0], destination)
    }
}

impl Operation for Fill {
    fn key(&self) -> Option<Key> {
        Some(Key::new("fill", [0; 3]))
    }

    fn operand_name(&self, position: usize) -> String {
        ["scalar", "buffer"][position].to_owned()
    }

    fn describe(&self) -> String {
        "fill".to_owned()
    }

    fn effect(&self, position: usize) -> Effect {
        effect_at(position)
    }

    fn infer(&self, operands: &[Operand]) -> Result<Outputs> {
        let [Operand::Scalar(scalar), Operand::Array(destination)] = operands else {
            bail!(Argument, "a fill needs a scalar and a buffer to fill");
        };
        scalar.convert(destination.dtype)?;
        require_distinct_elements(*destination).map(|()| smallvec![ArrayType::of(destination)])
    }

    fn retain(&self, stream: &Stream, operands: &[Operand]) -> Result<Arc<dyn Operation>> {
        let [destination] = arrays(&operands[1..])?;
        remember_copy(stream.device(), operands[0], destination)?;
        Ok(Arc::new(Self))
    }

    fn fusion(&self, operands: &[Operand]) -> Result<Fusion> {
        as_steps(operands)
    }

    fn plan(&self, work: &mut Work, operands: &[Operand], _: Option<Box<dyn Plan>>) -> Result<Box<dyn Plan>> {
        self.infer(operands)?;
        let [destination] = arrays(&operands[1..])?;
        Assignment::by_element(work, operands[0], destination)
    }
}

/// Only bits move, so the types of one size share a kernel.
fn as_bits(source: Operand, dtype: Dtype) -> Result<Operand> {
    Ok(match source {
        Operand::Array(view) => Operand::Array(View { dtype: dtype.carrier(), ..view }),
        Operand::Scalar(scalar) => Operand::Scalar(Scalar::new(dtype.carrier(), scalar.convert(dtype)?.bits)),
        other => other,
    })
}

/// The kernel that copies the elements' bits, and its operands.
fn bind_copy<'a>(source: Operand<'a>, destination: View<'a>) -> Result<(Bound, [Operand<'a>; 2])> {
    let operands = [as_bits(source, destination.dtype)?, as_bits(Operand::Array(destination), destination.dtype)?];
    Ok((Kernel::elementwise(copy_kernel()?).bind(&operands)?, operands))
}

/// A GPU needs a kernel for any copy but that of plain bytes, so a bundle needs one whichever were made.
pub fn remember_copy(device: &Device, source: Operand, destination: View) -> Result<()> {
    if device.dialect != Dialect::Cpu {
        bind_copy(source, destination)?.0.remember_in_general();
    }
    Ok(())
}

impl Assignment {
    fn by_element(work: &mut Work, source: Operand, destination: View) -> Result<Box<dyn Plan>> {
        let (layout, rank) = (destination.layout, destination.layout.rank());
        if layout.count() == 0 {
            return Ok(Box::new(Self::Nothing));
        }
        if work.device().dialect == Dialect::Cpu {
            let axes = (0..rank).map(|axis| {
                let from = source.array().map_or(0, |view| view.layout.broadcast_stride(axis, rank));
                Axis { length: layout.shape()[axis], strides: smallvec![layout.strides()[axis], from] }
            });
            return Ok(Box::new(Self::Loop(Box::new(Space::new(axes, 2, 0)))));
        }
        let (bound, operands) = bind_copy(source, destination)?;
        Ok(Box::new(Self::Kernel(RoutinePlan::new(work, &bound, &operands, None)?)))
    }
}

impl Plan for Assignment {
    fn aliased_inputs(&self, operands: &[Operand]) -> Result<u64> {
        let [Operand::Array(source), Operand::Array(destination)] = operands else { return Ok(0) };
        Ok(u64::from(source.overlaps(destination) && !source.coincides(destination)))
    }

    fn submit(&mut self, work: &mut Work, operands: &[Operand]) -> Result<()> {
        let [destination] = arrays(&operands[1..])?;
        let (source, dtype) = (as_bits(operands[0], destination.dtype)?, destination.dtype.carrier());
        let from = source.array().map_or(Address::default(), |view| view.at);
        if from == destination.at && source.array().is_some_and(|view| view.coincides(&destination)) {
            return Ok(());
        }
        match self {
            Self::Nothing => Ok(()),
            // SAFETY: both are views of what `work` may touch, of this size, and apart.
            Self::Bytes(bytes) => unsafe { work.copy_bytes(from.pointer(), destination.pointer(), *bytes) },
            Self::Loop(space) => {
                let constant = if let Operand::Scalar(scalar) = source { Some(scalar.bits) } else { None };
                let space = space.clone();
                // SAFETY: the space is that of two views of what `work` may touch, which do not overlap.
                unsafe { work.submit(Op::Move { space, dtype, to: destination.at, from, constant }) }
            }
            Self::Kernel(plan) => plan.submit(work, &[source, Operand::Array(destination)]),
        }
    }
}
