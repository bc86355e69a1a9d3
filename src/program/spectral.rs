//! A pipeline, and the method by which its device runs it as one step.

use super::banded::Banded;
use super::linked::{self, Linked};
use super::on_chip::{self, OnChip};
use super::pipeline::{Obstacle, Pipeline};
use crate::base::{Result, settings};
use crate::kernel::Value;
use crate::layout::Class;
use crate::runtime::{Stream, Work};

pub struct Spectral {
    pub pipeline: Pipeline,
    pub method: Method,
}

pub enum Method {
    Banded(Banded),
    Linked(Box<Linked>),
    OnChip(Box<OnChip>),
}

fn method_on_gpu(stream: &Stream, pipeline: &Pipeline, values: &[Value]) -> std::result::Result<Method, Obstacle> {
    let (mode, rank) = (settings::PROGRAM_FFT_CALLBACKS.text(), pipeline.input.layout.rank());
    let kernels = [&pipeline.input, &pipeline.output].map(|end| end.kernel.as_ref());
    let mut texts =
        kernels.iter().flatten().flat_map(|(generated, _)| &generated.compiled.routine.steps).map(|step| &step.text);
    let points = on_chip::points(pipeline).filter(|_| mode == "auto");
    let obstacle = if mode == "off" {
        Some("program.fft_callbacks is off")
    } else if rank == 0 || *pipeline.spec.axes != [rank as u8 - 1] {
        Some("on a GPU, kernels join transforms of the last axis alone")
    } else if pipeline.output.dtype.class() != Class::Complex {
        Some("a complex-to-real transform needs a pass of its own over its input")
    } else if texts.any(|text| !text.loop_prep.is_empty() || !text.after_loop.is_empty()) {
        Some("a transform has no loop for loop_prep and after_loop")
    } else {
        linked::obstacle(pipeline, values, mode == "on").filter(|_| points.is_none())
    };
    if let Some(reason) = obstacle {
        return Err(reason.to_owned());
    }
    let method = match points {
        Some(points) => OnChip::new(stream, pipeline, points, values).map(|made| Method::OnChip(Box::new(made))),
        None => Linked::new(stream, pipeline, values).map(|made| Method::Linked(Box::new(made))),
    };
    method.map_err(|error| format!("they cannot be built as one: {}", error.to_string().replace('\n', " ")))
}

impl Spectral {
    pub fn new(stream: &Stream, pipeline: Pipeline, values: &[Value]) -> std::result::Result<Self, Obstacle> {
        let method = match stream.device().is_host {
            true => Method::Banded(Banded::new(&pipeline)?),
            false => method_on_gpu(stream, &pipeline, values)?,
        };
        Ok(Self { pipeline, method })
    }

    pub fn submit(&mut self, work: &mut Work, values: &[Value]) -> Result<()> {
        match &mut self.method {
            Method::Banded(banded) => banded.submit(work, &self.pipeline, values),
            Method::OnChip(on_chip) => on_chip.submit(work, &self.pipeline, values),
            Method::Linked(linked) => linked.submit(work, &self.pipeline, values),
        }
    }
}
