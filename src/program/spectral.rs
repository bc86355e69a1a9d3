//! Elementwise work before and after a transform joins it, so that the arrays between them never exist whole.

use super::banded::Banded;
use super::command::{Bindings, Command, Generated, Operand, Other, Place};
use super::fuse::own_obstacle;
use super::linked::{self, Linked};
use super::on_chip::{self, OnChip};
use super::temporaries::Temporaries;
use crate::base::{Result, settings};
use crate::codegen::Role;
use crate::fft;
use crate::kernel::{Value, bundle};
use crate::layout::{Class, Dtype, Layout, View};
use crate::runtime::{Stream, Work};
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Arc;

/// One end of the transform.
pub struct End {
    pub dtype: Dtype,
    pub layout: Layout,
    /// The kernel that makes or takes the array, and its slot for it. Without one, the array is this end's operand.
    pub kernel: Option<(Generated, usize)>,
    /// Its share of the command's operands.
    pub operands: Range<usize>,
}

pub struct Pipeline {
    pub spec: fft::Spec,
    pub input: End,
    pub output: End,
}

pub struct Spectral {
    pub pipeline: Pipeline,
    pub method: Method,
}

pub enum Method {
    Banded(Banded),
    Linked(Box<Linked>),
    OnChip(Box<OnChip>),
}

/// Why something was not fused.
pub type Obstacle = String;

impl End {
    /// The array itself, at an end with no kernel.
    pub fn array<'a>(&self, values: &[Value<'a>]) -> Option<View<'a>> {
        values[self.operands.start].array().copied().filter(|_| self.kernel.is_none())
    }
}

impl Pipeline {
    pub fn scale(&self) -> f64 {
        let [input, output] = [&self.input, &self.output].map(|end| View::new(0, end.dtype, &end.layout));
        self.spec.scale(input, output)
    }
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
    pub fn submit(&mut self, work: &mut Work, values: &[Value]) -> Result<()> {
        match &mut self.method {
            Method::Banded(banded) => banded.submit(work, &self.pipeline, values),
            Method::OnChip(on_chip) => on_chip.submit(work, &self.pipeline, values),
            Method::Linked(linked) => linked.submit(work, &self.pipeline, values),
        }
    }
}

pub fn join(stream: &Stream, commands: Vec<Command>, bindings: &Bindings, temporaries: &Temporaries) -> Vec<Command> {
    // A checked program runs call by call.
    if !settings::PROGRAM_FUSE.is_on() || commands.iter().any(Command::is_checked) {
        return commands;
    }
    let context = Context { stream, bindings, temporaries };
    let (mut done, mut rest) = (Vec::<Command>::new(), commands.into_iter().peekable());
    while let Some(mut command) = rest.next() {
        let (Some(spec), [Operand::Array(input), Operand::Array(output)]) =
            (command.transform().cloned(), &command.operands[..])
        else {
            done.push(command);
            continue;
        };
        let mut before = done.last().map(|neighbour| context.port(neighbour, input, &command, true));
        let mut after = rest.peek().map(|neighbour| context.port(neighbour, output, &command, false));
        if let (Some(Ok(_)), Some(Ok(_)), Some(first), Some(last)) = (&before, &after, done.last(), rest.peek())
            && first.places().any(|earlier| last.places().any(|later| bindings.conflict(earlier, later)))
        {
            after =
                Some(Err("the kernels before and after the transform overlap in memory that one writes".to_owned()));
        }
        let port = |found: &Option<std::result::Result<usize, Obstacle>>| found.as_ref()?.as_ref().ok().copied();
        let sides = [done.last().zip(port(&before)), rest.peek().zip(port(&after))];
        // Where a bundle is loaded, the transform may have to run apart from its neighbours.
        for (neighbour, _) in sides.iter().flatten() {
            if let Some(generated) = &neighbour.generated {
                bundle::remember(
                    &generated.compiled.routine,
                    &generated.problem(&bindings.values(&neighbour.operands)),
                );
            }
        }
        let joined = sides.iter().any(Option::is_some).then(|| context.assemble(spec, [input, output], sides));
        match joined {
            Some(Ok(joined)) => command = joined,
            Some(Err(reason)) => [&mut before, &mut after]
                .into_iter()
                .flatten()
                .filter(|side| side.is_ok())
                .for_each(|side| *side = Err(reason.clone())),
            None => {}
        }
        match (before, done.last_mut()) {
            (Some(Ok(_)), _) => drop(done.pop()),
            (Some(Err(reason)), Some(last)) if last.generated.is_some() => last.obstacle = Some(reason),
            _ => {}
        }
        command.obstacle = match after {
            Some(Ok(_)) => rest.next().and_then(|taken| taken.obstacle),
            other => other.and_then(|side| side.err()),
        };
        done.push(command);
    }
    done
}

struct Context<'a> {
    stream: &'a Stream,
    bindings: &'a Bindings,
    temporaries: &'a Temporaries,
}

impl Context<'_> {
    /// The slot through which `neighbour` makes, or takes, the transform's `array`.
    fn port(
        &self,
        neighbour: &Command,
        array: &Place,
        transform: &Command,
        makes: bool,
    ) -> std::result::Result<usize, Obstacle> {
        let (None, Some(generated)) = (own_obstacle(neighbour, self.bindings), &neighbour.generated) else {
            return Err(own_obstacle(neighbour, self.bindings).unwrap_or_default());
        };
        let routine = &generated.compiled.routine;
        let is_port = |slot: &usize| {
            let role = routine.slots[*slot].role;
            (role == Role::Elements { written: true } || (!makes && role == Role::Elements { written: false }))
                && neighbour.operands[*slot].place().is_some_and(|place| self.bindings.same_elements(place, array))
        };
        let port = (0..routine.slots.len()).find(is_port).filter(|_| *generated.shape == *array.layout.shape());
        let others = || neighbour.places().filter(|place| place.region != array.region);
        let reason = match port {
            _ if routine.is_reduction() => "a reduction does not join a transform",
            None => "the kernel does not pass the transform's array element by element",
            _ if !self.temporaries.has_only(array.region, 2) => {
                "the array between them is not a temporary, or a third step uses it too"
            }
            _ if array.layout.overlaps_itself() || array.layout.count() == 0 => {
                "the array between them is empty or overlaps itself"
            }
            _ if others().any(|ours| transform.places().any(|theirs| self.bindings.conflict(ours, theirs))) => {
                "the kernel and the transform overlap in other memory that one writes"
            }
            Some(port) => return Ok(port),
        };
        Err(reason.to_owned())
    }

    fn assemble(
        &self,
        spec: fft::Spec,
        arrays: [&Place; 2],
        sides: [Option<(&Command, usize)>; 2],
    ) -> std::result::Result<Command, Obstacle> {
        let mut operands = Vec::new();
        let [input, output] = [0, 1].map(|end| {
            let (array, start) = (arrays[end], operands.len());
            let kernel = sides[end].and_then(|(command, port)| {
                operands.extend(command.operands.iter().cloned());
                operands[start + port] = Operand::Size(0);
                Some((command.generated.clone()?, port))
            });
            if kernel.is_none() {
                operands.push(Operand::Array(array.clone()));
            }
            End { dtype: array.dtype, layout: array.layout.clone(), kernel, operands: start..operands.len() }
        });
        let (pipeline, values) = (Pipeline { spec, input, output }, self.bindings.values(&operands));
        let method = match self.stream.device().is_host {
            true => Method::Banded(Banded::new(&pipeline)?),
            false => method_on_gpu(self.stream, &pipeline, &values)?,
        };
        drop(values);
        let other = Some(Other::Spectral(Arc::new(Mutex::new(Spectral { pipeline, method }))));
        Ok(Command { generated: None, other, operands, obstacle: None })
    }
}
