//! The statement that joins a routine's steps to its traversal.
//!
//! It nests the steps' functions, and traverses in the innermost continuation. Its local names all start with `spry_`,
//! so the macros of a preamble cannot disturb them.

use super::spelling::value_type;
use super::steps::{indexer_type, raw_type};
use super::walk::{Skeleton, Walk};
use super::{Role, Step, Track};
use crate::backend::Dialect;
use crate::layout::Class;

const REDUCTION_SIZES: &str =
    "spry::Size{(long long)spry_p.element_count}, spry::Size{(long long)spry_p.result_count}, ";

/// The argument block is `spry_p`. A CPU traversal also finds its items in `spry_range`, and a port its index in
/// `spry_index` and its value in `spry_port`. A side hands its operation to `spry_walk`.
pub fn traversal(walk: &Walk) -> String {
    let (mut opening, mut element, mut reduction) = (String::new(), locals(walk), String::new());
    for (number, step) in walk.routine.steps.iter().enumerate() {
        opening += &format!("{}spry_step({}", walk.scope(number), uniforms(walk, step));
        element += &output_seals(walk, number);
        let inputs_and_outputs = elements_of(walk, number, false);
        if step.text.is_reduction() {
            let [kept, reduced, result] = [Track::Kept, Track::Reduced, Track::Result].map(|index| value(walk, index));
            opening += REDUCTION_SIZES;
            opening += "[&](auto spry_map, auto spry_identity, auto spry_combine, auto spry_post) SPRY_LAMBDA {\n";
            element += &format!("return spry_map({kept}, {reduced}{inputs_and_outputs});\n");
            let (declarations, results) = (declarations(walk, true), elements_of(walk, number, true));
            reduction = format!(
                ", spry_identity, spry_combine, \
                 [&](auto spry_sum{declarations}) SPRY_LAMBDA {{ spry_post(spry_sum, {result}{results}); }}"
            );
        } else {
            let (indexer, flat) = (indexer(walk), flat_index(walk, number));
            opening += &format!("{indexer}, [&](auto spry_op{number}) SPRY_LAMBDA {{\n");
            let placed = if step.facts.indices.coordinates { format!("{indexer}.at({flat})") } else { indexer };
            element += &format!("spry_op{number}({flat}, {placed}{inputs_and_outputs});\n");
            element += &output_pins(walk, number);
        }
    }
    let (call, closing) = (skeleton_call(walk), "});".repeat(walk.routine.steps.len()));
    let first = if walk.skeleton == Skeleton::Side { "Values &spry_port" } else { "int" };
    let others = declarations(walk, false);
    format!("{opening}{call}[&]({first}{others}) SPRY_LAMBDA {{\n{element}}}{reduction});\n{closing}")
}

/// The statement that hands the parts of a reduction, which is the routine's one step, to `spry_use`.
pub fn text_call(walk: &Walk) -> String {
    format!("spry_step({}{REDUCTION_SIZES}spry_use);", uniforms(walk, &walk.routine.steps[0]))
}

/// The skeleton's function with its first arguments.
fn skeleton_call(walk: &Walk) -> String {
    let tracks = format!("spry::{}::Elements{{}}", walk.name);
    let call = match walk.skeleton {
        Skeleton::Side => return "spry_walk(spry_p, ".to_owned(),
        Skeleton::CpuRows => "traverse_rows(spry_p, spry_range, ".to_owned(),
        Skeleton::CpuTile => format!("traverse_tiles(spry_p, {tracks}, spry_range, "),
        Skeleton::CpuReduce => "reduce(spry_p, spry_range, ".to_owned(),
        Skeleton::GpuDense => format!("traverse_dense(spry_p, {tracks}, "),
        Skeleton::GpuRows => "traverse_rows(spry_p, ".to_owned(),
        Skeleton::GpuTile => format!("traverse_tiles(spry_p, {tracks}, "),
        Skeleton::GpuReduce => "reduce(spry_p, ".to_owned(),
        Skeleton::Port => "visit_index(spry_p, spry_index, ".to_owned(),
    };
    format!("spry::{call}")
}

/// A zero of which the compiler knows no bit, and which it cannot know to equal that of another step or parameter.
fn opaque_zero(step: usize, parameter: usize) -> String {
    let odd = 2 * (step << 8 | parameter) as u64 + 1;
    format!("(spry_p.element_count >> 60) * {}ull", odd.wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// The value of a step's parameter with its origin hidden from the compiler, if an earlier step or parameter has
/// touched it. The compiler then cannot contract a product of one step with a sum of the next, fold a constant across
/// them, share their work, or see that two parameters are equal.
fn sealed(walk: &Walk, number: usize, parameter: usize) -> Option<String> {
    let (steps, slot) = (&walk.routine.steps, walk.routine.steps[number].wires[parameter]);
    let is_touched = steps[number].wires[..parameter].contains(&slot)
        || steps[..number].iter().any(|step| step.wires.contains(&slot));
    if !walk.is_sealed() || !is_touched || walk.routine.is_addressed(slot) {
        return None;
    }
    let seal = if walk.routine.slots[slot].dtype.class() == Class::Complex { "sealed_complex" } else { "sealed" };
    Some(format!("spry::{seal}({}, {})", value(walk, Track::Slot(slot)), opaque_zero(number, parameter)))
}

/// The function that pins a step's parameter, if it needs one. A pin costs no instruction, and no work moves past it.
///
/// Of the two products in `a * a + b * b`, NVRTC contracts the one that it ranks first by the history of its operands,
/// so a pin gives every operand the same history. It contracts `a * b - c` only if no branch comes between the two, so
/// a pin on the result keeps other steps and elements out.
fn pin(walk: &Walk, number: usize, parameter: usize) -> Option<&'static str> {
    let step = &walk.routine.steps[number];
    let slot = step.wires[parameter];
    let is_element = matches!(walk.routine.slots[slot].role, Role::Elements { .. } | Role::Local | Role::Port);
    if walk.dialect != Dialect::Cuda || step.text.fast_math || !is_element || walk.routine.is_addressed(slot) {
        return None;
    }
    match walk.routine.slots[slot].dtype.class() {
        Class::Complex => Some("spry::pinned_complex"),
        Class::Float => Some("spry::pinned"),
        Class::Bool | Class::Signed | Class::Unsigned => None,
    }
}

/// The value of a step's parameter, sealed and pinned, if it needs either.
fn prepared(walk: &Walk, number: usize, parameter: usize) -> Option<String> {
    let (step, sealed) = (&walk.routine.steps[number], sealed(walk, number, parameter));
    let is_read = step.facts.overwritten() >> parameter & 1 == 0;
    let Some(pin) = pin(walk, number, parameter).filter(|_| is_read) else { return sealed };
    Some(format!("{pin}({})", sealed.unwrap_or_else(|| value(walk, Track::Slot(step.wires[parameter])))))
}

fn output_pins(walk: &Walk, number: usize) -> String {
    let (step, mut text) = (&walk.routine.steps[number], String::new());
    for (parameter, &slot) in step.wires.iter().enumerate() {
        if let Some(pin) = pin(walk, number, parameter).filter(|_| step.text.parameters[parameter].output) {
            text += &format!("{0} = {pin}({0});\n", value(walk, Track::Slot(slot)));
        }
    }
    text
}

/// An output is passed by reference, so it is sealed and pinned in place.
fn output_seals(walk: &Walk, number: usize) -> String {
    let (step, mut text) = (&walk.routine.steps[number], String::new());
    for (parameter, &slot) in step.wires.iter().enumerate() {
        if step.text.parameters[parameter].output
            && let Some(prepared) = prepared(walk, number, parameter)
        {
            text += &format!("{} = {prepared};\n", value(walk, Track::Slot(slot)));
        }
    }
    text
}

/// What a step gets for `i`. Adding a zero seals it, and still lets a loop over it be vectorised.
fn flat_index(walk: &Walk, number: usize) -> String {
    let (steps, index) = (&walk.routine.steps, value(walk, Track::Flat));
    let step_wires = steps[number].wires.len();
    let uses_it = |step: &Step| step.facts.indices.flat;
    if walk.is_sealed() && uses_it(&steps[number]) && steps[..number].iter().any(uses_it) {
        format!("{index} + (long long)({})", opaque_zero(number, step_wires))
    } else {
        index
    }
}

fn indexer(walk: &Walk) -> String {
    let mut members = "(long long)spry_p.element_count".to_owned();
    if walk.routine.indices().coordinates {
        let lengths: Vec<_> =
            (0..walk.variant.index_rank).map(|axis| format!("(long long)spry_p.index_shape[{axis}]")).collect();
        members += &format!(", {{{}}}, {{}}", lengths.join(", "));
    }
    format!("{}{{{members}}}", indexer_type(walk))
}

/// The arguments of a step that are the same for all elements.
fn uniforms(walk: &Walk, step: &Step) -> String {
    let faults = step.facts.reports_faults.then(|| "{(spry::Faults::Report *)spry_p.index_faults}, ".to_owned());
    faults.into_iter().chain(step.wires.iter().filter_map(|&slot| uniform(walk, slot))).collect()
}

/// The argument for a slot that is the same for all elements.
fn uniform(walk: &Walk, slot: usize) -> Option<String> {
    if let Some(raw) = raw_type(walk, slot) {
        let fault_record = if walk.routine.checked { "spry_p.fault_record" } else { "0" };
        return Some(format!("{raw}(spry_p.slot{slot}, {fault_record}, {slot}), "));
    }
    let held = walk.routine.slots[slot];
    let words: Vec<_> = (0..held.dtype.bytes().div_ceil(8)).map(|word| format!("spry_p.slot{slot}[{word}]")).collect();
    (held.role == Role::Scalar).then(|| format!("spry::scalar<{}>({}), ", value_type(held.dtype), words.join(", ")))
}

/// The arguments for a step's results, or for its other parameters that have an element at each index.
fn elements_of(walk: &Walk, number: usize, results: bool) -> String {
    let (step, mut text) = (&walk.routine.steps[number], String::new());
    for (parameter, &slot) in step.wires.iter().enumerate() {
        let is_wanted = match walk.routine.slots[slot].role {
            Role::Scalar | Role::Raw { .. } => false,
            Role::Result => results,
            Role::Elements { .. } | Role::Local | Role::Port => !results,
        };
        if is_wanted {
            let plain = value(walk, Track::Slot(slot));
            let is_input = !step.text.parameters[parameter].output;
            text += &format!(", {}", if is_input { prepared(walk, number, parameter).unwrap_or(plain) } else { plain });
        }
    }
    text
}

fn value(walk: &Walk, track: Track) -> String {
    match track {
        Track::Slot(slot) if walk.routine.slots[slot].role == Role::Port => {
            let number = walk.routine.slots[..slot].iter().filter(|earlier| earlier.role == Role::Port).count();
            if walk.skeleton == Skeleton::Side { format!("spry_port.v{number}") } else { "spry_port".to_owned() }
        }
        Track::Slot(slot) if walk.routine.is_addressed(slot) => format!("*spry_v{slot}"),
        Track::Slot(slot) => format!("spry_v{slot}"),
        index if walk.tracks.contains(&index) => format!("spry_{index:?}").to_lowercase(),
        _ => "(const spry::Unseen &)spry_p".to_owned(),
    }
}

/// The parameters through which the skeleton hands over each track's value.
fn declarations(walk: &Walk, results: bool) -> String {
    let declare = |(_, track)| match track {
        Track::Slot(slot) => {
            let kind = if walk.routine.is_addressed(slot) { "" } else { "&" };
            format!(", {} {kind}{}", value_type(walk.routine.slots[slot].dtype), value(walk, track))
        }
        index => format!(", long long {}", value(walk, index)),
    };
    walk.group(results).map(declare).collect()
}

fn locals(walk: &Walk) -> String {
    let locals = walk.routine.slots.iter().enumerate().filter(|(_, slot)| slot.role == Role::Local);
    locals.map(|(number, slot)| format!("{} spry_v{number}{{}};\n", value_type(slot.dtype))).collect()
}
