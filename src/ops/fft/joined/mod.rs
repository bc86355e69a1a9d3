//! Transforms and their neighbouring kernels as one operation, so that the arrays between them never exist whole.

mod banded;
mod line_shape;
mod linked;
mod on_chip;
mod pipeline;

use super::spec::{Spec, is_real};
use crate::backend::Dialect;
use crate::base::{Result, settings};
use crate::kernel::Operand;
use crate::layout::View;
use crate::ops::operation::{ArrayType, Effect, Joined, Joining, Key, Obstacle, Operation, Outputs, Plan, Side};
use crate::ops::routine::effect_on;
use crate::runtime::{Stream, Work};
use banded::Banded;
use linked::Linked;
use on_chip::OnChip;
use pipeline::Pipeline;
use std::sync::Arc;

/// Its operands are those of each side in turn.
#[derive(Clone)]
struct JoinedTransform {
    pipeline: Arc<Pipeline>,
    method: Method,
}

#[derive(Clone)]
enum Method {
    Banded { rows: i64 },
    Linked(Arc<Linked>),
    OnChip(Arc<OnChip>),
}

pub fn join(stream: &Stream, specs: Vec<Spec>, sides: Vec<Side>, operands: &[Operand], how: Joining) -> Joined {
    let pipeline = Arc::new(Pipeline { specs, sides });
    let is_alone = pipeline.specs.len() == 1 && pipeline.kernels().next().is_none();
    // A GPU's library takes a pass of its own to scale, and another to keep a complex-to-real transform's input.
    let saves_a_pass = pipeline.scale(0) != 1.0 || is_real(pipeline.output().dtype);
    let is_cpu = stream.device().dialect == Dialect::Cpu;
    if pipeline.input().layout.count() == 0 || (is_alone && (is_cpu || !saves_a_pass)) {
        return Err("there is nothing to gain".to_owned());
    }
    let method = if is_cpu {
        Method::Banded { rows: banded::rows_per_band(&pipeline)? }
    } else {
        method_on_gpu(stream, &pipeline, operands, how)?
    };
    Ok(Arc::new(JoinedTransform { pipeline, method }))
}

fn method_on_gpu(
    stream: &Stream,
    pipeline: &Arc<Pipeline>,
    operands: &[Operand],
    how: Joining,
) -> std::result::Result<Method, Obstacle> {
    let mode = settings::PROGRAM_FFT_CALLBACKS.text();
    let mut texts = pipeline.kernels().flat_map(|bound| &bound.routine().steps).map(|step| &step.text);
    let obstacle = if mode == "off" {
        Some("program.fft_callbacks is off")
    } else if pipeline.specs.iter().any(|spec| spec.axes.len() != 1) {
        Some("on a GPU, a transform of several axes takes kernels only if spry's own serves each axis")
    } else if texts.any(|text| !text.loop_prep.is_empty() || !text.after_loop.is_empty()) {
        Some("a transform has no loop for loop_prep and after_loop")
    } else if pipeline.kernels().any(|bound| bound.routine().reports_faults()) {
        Some("a transform has nowhere to report an index that is out of range")
    } else {
        None
    };
    if let Some(reason) = obstacle {
        return Err(reason.to_owned());
    }
    // Callbacks would be linked anew for each shape.
    let method = if mode == "on" && !how.shapes_vary {
        linked::suits(pipeline, operands, how.in_place)?;
        Linked::new(stream, pipeline.clone(), operands).map(Arc::new).map(Method::Linked)
    } else {
        let (limits, shape) = (stream.device().backend.limits(), on_chip::suits(pipeline)?);
        OnChip::new(&limits, pipeline.clone(), shape, operands).map(Arc::new).map(Method::OnChip)
    };
    method.map_err(|error| format!("they cannot be built as one: {}", error.to_string().replace('\n', " ")))
}

/// A transform of several axes as one for each, if all of those can be on the chip. Each goes with the positions of its
/// input and its output. An inverse transform starts with the axis that a forward one ends with, so the two can join.
pub fn split(
    stream: &Stream,
    spec: &Spec,
    [input, output]: [View; 2],
    input_is_spare: bool,
) -> Option<Vec<(Spec, [usize; 2])>> {
    let is_wanted = stream.device().dialect != Dialect::Cpu && settings::PROGRAM_FFT_CALLBACKS.text() == "auto";
    let (halved, to_real) = (spec.halved_axis(input.dtype, output.dtype), is_real(output.dtype));
    let has_room = !to_real || (input_is_spare && !input.layout.overlaps_itself());
    if !is_wanted || spec.axes.len() < 2 || !has_room || (input.overlaps(&output) && !input.coincides(&output)) {
        return None;
    }
    let (signal, spectrum) = if spec.inverse { (output, input) } else { (input, output) };
    let mut axes = spec.axes.clone();
    axes.sort_by_key(|&axis| (halved == Some(axis.into()), axis));
    if !spec.inverse {
        axes.reverse();
    }
    let part = |(number, &axis): (usize, &u8)| {
        let is_halved = halved == Some(axis.into());
        let own = if is_halved { signal } else { spectrum };
        on_chip::line_shape([own.dtype, spectrum.dtype], own.layout.shape(), axis.into())?;
        let operands = if to_real { [0, usize::from(is_halved)] } else { [usize::from(number > 0), 1] };
        Some((spec.along(axis), operands))
    };
    axes.iter().enumerate().map(part).collect()
}

impl JoinedTransform {
    /// The side that an operand belongs to, and its position among that side's operands.
    fn locate(&self, position: usize) -> (&Side, usize) {
        let side = self.pipeline.sides.iter().find(|side| side.operands.contains(&position));
        let side = side.unwrap_or(self.pipeline.output());
        (side, position - side.operands.start)
    }
}

impl Operation for JoinedTransform {
    fn key(&self) -> Option<Key> {
        None
    }

    fn operand_name(&self, position: usize) -> String {
        let (side, slot) = self.locate(position);
        side.kernel
            .as_ref()
            .map_or(["in", "out"][position.min(1)].to_owned(), |(bound, _)| bound.routine().describe_slot(slot))
    }

    fn describe(&self) -> String {
        let Pipeline { specs, sides } = &*self.pipeline;
        let name = |side: &Side| side.kernel.as_ref().map(|(bound, _)| format!("kernel {}", bound.routine().name()));
        let in_turn = sides.iter().enumerate().flat_map(|(n, side)| [name(side), specs.get(n).map(Spec::to_string)]);
        let parts: Vec<_> = in_turn.flatten().collect();
        let method = match &self.method {
            Method::Banded { rows } => format!("in blocks of {rows} rows"),
            Method::OnChip(_) => "as one kernel".to_owned(),
            Method::Linked(_) => "through callbacks".to_owned(),
        };
        format!("{}, {method}", parts.join(" + "))
    }

    fn effect(&self, position: usize) -> Effect {
        let ((side, slot), bare) = (self.locate(position), self.pipeline.specs[0].effect(position.min(1)));
        side.kernel.as_ref().map_or(bare, |(bound, _)| effect_on(bound.routine(), slot))
    }

    fn is_pure(&self) -> bool {
        self.pipeline.kernels().flat_map(|bound| &bound.routine().steps).all(|step| step.facts.is_pure())
    }

    fn reports_faults(&self) -> bool {
        self.pipeline.kernels().any(|bound| bound.routine().reports_faults())
    }

    fn infer(&self, operands: &[Operand]) -> Result<Outputs> {
        let written = operands.iter().enumerate().filter(|&(position, _)| self.effect(position).writes);
        Ok(written.filter_map(|(_, operand)| operand.array()).map(ArrayType::of).collect())
    }

    fn retain(&self, _: &Stream, _: &[Operand]) -> Result<Arc<dyn Operation>> {
        Ok(Arc::new(self.clone()))
    }

    fn plan(&self, work: &mut Work, operands: &[Operand], spare: Option<Box<dyn Plan>>) -> Result<Box<dyn Plan>> {
        // No method depends on alignment, and only a program's own step plans this, so a spare plan is this step's.
        if let Some(spare) = spare {
            return Ok(spare);
        }
        Ok(match &self.method {
            Method::Banded { rows } => Box::new(Banded::new(work.stream, self.pipeline.clone(), *rows, operands)?),
            Method::OnChip(on_chip) => on_chip.plan(work.device())?,
            Method::Linked(linked) => linked.plan(),
        })
    }
}
