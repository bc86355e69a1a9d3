//! Consecutive elementwise kernels, and a reduction after them, become one kernel.

use super::command::{Bindings, Command, Operand, Place};
use super::generated::Generated;
use super::temporaries::Temporaries;
use crate::base::settings;
use crate::codegen::{Role, Routine, Slot, Step};
use crate::kernel::{self, Compiled};
use crate::runtime::{Stream, Work};
use std::sync::Arc;

/// Past these, a kernel takes long to compile and runs out of registers.
const MOST_STEPS: usize = 32;
const MOST_SLOTS: usize = 64;

pub fn fuse(stream: &Stream, commands: Vec<Command>, bindings: &Bindings, temporaries: &Temporaries) -> Vec<Command> {
    let mut groups: Vec<Vec<Command>> = Vec::new();
    for command in commands {
        match groups.last_mut().map(|group| (obstacle(group, &command, bindings), group)) {
            Some((None, group)) => group.push(command),
            Some((reason, group)) => {
                group.last_mut().into_iter().for_each(|last| last.obstacle.clone_from(&reason));
                groups.push(vec![command]);
            }
            None => groups.push(vec![command]),
        }
    }
    groups.into_iter().flat_map(|group| merge_if_it_compiles(stream, group, bindings, temporaries)).collect()
}

/// Why a command could not be part of any fused kernel.
pub fn own_obstacle(command: &Command, bindings: &Bindings) -> Option<String> {
    let Some(generated) = &command.generated else {
        return Some("one of them is not an elementwise kernel".to_owned());
    };
    let routine = &generated.compiled.routine;
    let reason = if routine.checked {
        "is checked"
    } else if routine.steps.iter().any(|step| step.text.includes_headers()) {
        "includes a header"
    } else if routine.steps.iter().any(|step| step.text.redefines_the_prelude()) {
        "defines a macro of the prelude"
    } else if routine.steps.iter().any(|step| step.text.loop_prep.contains("return")) {
        "may return from loop_prep"
    } else if kernel::check_overlap(routine, &bindings.values(&command.operands)).ok() != Some(0) {
        "has an input and an output that overlap"
    } else {
        return None;
    };
    Some(format!("{} {reason}", routine.name()))
}

fn obstacle(group: &[Command], next: &Command, bindings: &Bindings) -> Option<String> {
    if !settings::PROGRAM_FUSE.is_on() {
        return Some("program.fuse is off".to_owned());
    }
    let last = group.last()?;
    if let Some(reason) = own_obstacle(last, bindings).or_else(|| own_obstacle(next, bindings)) {
        return Some(reason);
    }
    let (ours, theirs) = (last.generated.as_ref()?, next.generated.as_ref()?);
    let (routine, next_routine) = (&ours.compiled.routine, &theirs.compiled.routine);
    let options = |routine: &Routine| (routine.steps[0].text.flags.clone(), routine.steps[0].text.fast_math);
    if routine.is_reduction() {
        return Some("a reduction's result is complete only when it ends".to_owned());
    } else if ours.shape != theirs.shape {
        return Some(format!("the shapes differ, {:?} and {:?}", ours.shape, theirs.shape));
    } else if next_routine.is_reduction()
        && group.iter().any(|command| command.generated.as_ref().is_some_and(|one| one.compiled.routine.facts().loops))
    {
        return Some(
            "a kernel with a loop would lose more threads in a reduction than the saved pass is worth".to_owned(),
        );
    } else if options(routine) != options(next_routine) {
        return Some("their compiler flags or fast-math options differ".to_owned());
    } else if group.len() == MOST_STEPS || wire(group.iter().chain([next]), bindings).slots.len() > MOST_SLOTS {
        return Some(format!("a fused kernel has at most {MOST_STEPS} steps and {MOST_SLOTS} values"));
    }
    let later =
        next.operands.iter().zip(&next_routine.slots).filter_map(|(operand, slot)| Some((operand.place()?, slot.role)));
    let pairs = later.flat_map(|later| group.iter().flat_map(Command::places).map(move |earlier| (earlier, later)));
    let hazard = |(earlier, (later, role)): (&Place, (&Place, Role))| match () {
        () if !bindings.conflict(earlier, later) => None,
        () if earlier.raw || later.raw => Some("raw access to memory that the other writes or reads"),
        () if role == Role::Result || !bindings.same_elements(earlier, later) => {
            Some("their views overlap without being the same elements")
        }
        () => earlier.dtype.is_packed().then_some("a packed value is rounded as it passes through memory"),
    };
    pairs.into_iter().find_map(hazard).map(str::to_owned)
}

struct Wiring {
    steps: Vec<Step>,
    slots: Vec<Slot>,
    operands: Vec<Operand>,
    /// How many of the commands' operands each slot stands for.
    uses: Vec<usize>,
}

/// Arrays that are the same elements share a slot.
fn wire<'a>(group: impl Iterator<Item = &'a Command>, bindings: &Bindings) -> Wiring {
    let mut wiring = Wiring { steps: Vec::new(), slots: Vec::new(), operands: Vec::new(), uses: Vec::new() };
    for command in group {
        let Some(routine) = command.generated.as_ref().map(|generated| &generated.compiled.routine) else { continue };
        let wires = routine
            .slots
            .iter()
            .zip(&command.operands)
            .map(|(slot, operand)| wiring.slot_for(*slot, operand, bindings))
            .collect();
        wiring.steps.push(Step { text: routine.steps[0].text.clone(), wires });
    }
    wiring
}

impl Wiring {
    fn slot_for(&mut self, slot: Slot, operand: &Operand, bindings: &Bindings) -> usize {
        let is_elements = |slot: &Slot| matches!(slot.role, Role::Elements { .. });
        if let Some(place) = operand.place().filter(|_| is_elements(&slot)) {
            for (number, known) in
                self.operands.iter_mut().enumerate().filter(|(number, _)| is_elements(&self.slots[*number]))
            {
                if let Operand::Array(known) = known
                    && bindings.same_elements(known, place)
                {
                    known.written |= place.written;
                    self.slots[number].role = Role::Elements { written: known.written };
                    self.uses[number] += 1;
                    return number;
                }
            }
        }
        self.slots.push(slot);
        self.operands.push(operand.clone());
        self.uses.push(1);
        self.slots.len() - 1
    }
}

fn merge_if_it_compiles(
    stream: &Stream,
    mut group: Vec<Command>,
    bindings: &Bindings,
    temporaries: &Temporaries,
) -> Vec<Command> {
    let [_, .., Command { generated: Some(last), obstacle, .. }] = &group[..] else { return group };
    let Wiring { steps, mut slots, mut operands, uses } = wire(group.iter(), bindings);
    for ((slot, operand), uses) in slots.iter_mut().zip(&mut operands).zip(uses) {
        if matches!(slot.role, Role::Elements { .. })
            && operand.place().is_some_and(|place| temporaries.has_only(place.region, uses))
        {
            (slot.role, *operand) = (Role::Local, Operand::Size(0));
        }
    }
    let generated =
        Generated { compiled: Arc::new(Compiled::new(Routine { steps, slots, checked: false })), ..last.clone() };
    let merged = Command { generated: Some(generated), other: None, operands, obstacle: obstacle.clone() };
    // If a step is itself at fault, it says so when it is compiled alone.
    let Err(error) = merged.submit(&mut Work::rehearsal(stream), bindings) else { return vec![merged] };
    let message = error.to_string();
    let cause = message.lines().find(|line| line.contains("error")).unwrap_or(&message);
    let apart = group.len() - 1;
    group[..apart]
        .iter_mut()
        .for_each(|command| command.obstacle = Some(format!("they do not compile as one: {cause}")));
    group
}
