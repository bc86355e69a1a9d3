//! A transform and its neighbouring kernels as one operation, so that the arrays between them never exist whole.

mod banded;
mod linked;
mod on_chip;
mod pipeline;

use super::spec::Spec;
use crate::backend::Dialect;
use crate::base::{Result, settings};
use crate::kernel::Operand;
use crate::layout::Class;
use crate::ops::operation::{ArrayType, Effect, Joined, Joining, Key, Obstacle, Operation, Outputs, Plan, Side};
use crate::ops::routine::effect_on;
use crate::runtime::{Stream, Work};
use banded::Banded;
use linked::Linked;
use on_chip::OnChip;
use pipeline::Pipeline;
use std::sync::Arc;

/// Its operands are those of the input's side, and then those of the output's.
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

pub fn join(stream: &Stream, spec: &Spec, [input, output]: [Side; 2], operands: &[Operand], how: Joining) -> Joined {
    let pipeline = Arc::new(Pipeline { spec: spec.clone(), input, output });
    let method = if stream.device().dialect == Dialect::Cpu {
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
    let (mode, rank) = (settings::PROGRAM_FFT_CALLBACKS.text(), pipeline.input.layout.rank());
    let mut texts = pipeline.kernels().flat_map(|bound| &bound.routine().steps).map(|step| &step.text);
    let points = on_chip::points(pipeline).filter(|_| mode == "auto" || how.shapes_vary);
    let obstacle = if mode == "off" {
        Some("program.fft_callbacks is off")
    } else if rank == 0 || *pipeline.spec.axes != [rank as u8 - 1] {
        Some("on a GPU, kernels join transforms of the last axis alone")
    } else if pipeline.output.dtype.class() != Class::Complex {
        Some("a complex-to-real transform needs a pass of its own over its input")
    } else if texts.any(|text| !text.loop_prep.is_empty() || !text.after_loop.is_empty()) {
        Some("a transform has no loop for loop_prep and after_loop")
    } else if pipeline.kernels().any(|bound| bound.routine().reports_faults()) {
        Some("a transform has nowhere to report an index that is out of range")
    } else if points.is_some() {
        None
    } else if how.shapes_vary {
        Some("callbacks would be linked anew for each shape")
    } else if how.in_place {
        Some("the two sides overlap in memory that one writes, and a load callback may run after a store")
    } else {
        linked::obstacle(pipeline, operands, mode == "on")
    };
    if let Some(reason) = obstacle {
        return Err(reason.to_owned());
    }
    let method = match points {
        Some(points) => OnChip::new(stream, pipeline.clone(), points, operands).map(Arc::new).map(Method::OnChip),
        None => Linked::new(stream, pipeline.clone(), operands).map(Arc::new).map(Method::Linked),
    };
    method.map_err(|error| format!("they cannot be built as one: {}", error.to_string().replace('\n', " ")))
}

impl JoinedTransform {
    /// The side that an operand belongs to, 0 or 1, and its position among that side's operands.
    fn locate(&self, position: usize) -> (usize, &Side, usize) {
        let Pipeline { input, output, .. } = &*self.pipeline;
        if input.operands.contains(&position) {
            (0, input, position)
        } else {
            (1, output, position - output.operands.start)
        }
    }
}

impl Operation for JoinedTransform {
    fn key(&self) -> Option<Key> {
        None
    }

    fn operand_name(&self, position: usize) -> String {
        let (end, side, slot) = self.locate(position);
        side.kernel.as_ref().map_or(["in", "out"][end].to_owned(), |(bound, _)| bound.routine().describe_slot(slot))
    }

    fn describe(&self) -> String {
        let Pipeline { spec, input, output } = &*self.pipeline;
        let name = |side: &Side| side.kernel.as_ref().map(|(bound, _)| format!("kernel {}", bound.routine().name()));
        let parts: Vec<_> = [name(input), Some(spec.to_string()), name(output)].into_iter().flatten().collect();
        let method = match &self.method {
            Method::Banded { rows } => format!("in blocks of {rows} rows"),
            Method::OnChip(_) => "as one kernel".to_owned(),
            Method::Linked(_) => "through callbacks".to_owned(),
        };
        format!("{}, {method}", parts.join(" + "))
    }

    fn effect(&self, position: usize) -> Effect {
        let (end, side, slot) = self.locate(position);
        side.kernel.as_ref().map_or(self.pipeline.spec.effect(end), |(bound, _)| effect_on(bound.routine(), slot))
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
