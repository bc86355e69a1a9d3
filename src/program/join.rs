//! Elementwise work before and after a transform joins it, so that the arrays between them never exist whole.

use super::command::{Bindings, Command, Operand, Other, Place};
use super::fuse::own_obstacle;
use super::pipeline::{End, Obstacle, Pipeline};
use super::spectral::Spectral;
use super::temporaries::Temporaries;
use crate::base::settings;
use crate::codegen::Role;
use crate::fft;
use crate::kernel::bundle;
use crate::runtime::Stream;
use parking_lot::Mutex;
use std::sync::Arc;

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
        let port = |found: &Option<Result<usize, Obstacle>>| found.as_ref()?.as_ref().ok().copied();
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
    fn port(&self, neighbour: &Command, array: &Place, transform: &Command, makes: bool) -> Result<usize, Obstacle> {
        let obstacle = own_obstacle(neighbour, self.bindings);
        let (None, Some(generated)) = (&obstacle, &neighbour.generated) else {
            return Err(obstacle.unwrap_or_default());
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
            _ if neighbour.other.is_some() && self.stream.device().is_host => {
                "a copy or a fill alone needs no compiler"
            }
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
    ) -> Result<Command, Obstacle> {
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
        let spectral = Spectral::new(self.stream, pipeline, &values)?;
        drop(values);
        let other = Some(Other::Spectral(Arc::new(Mutex::new(spectral))));
        Ok(Command { generated: None, other, operands, obstacle: None })
    }
}
