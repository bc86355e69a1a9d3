//! The statement that joins a routine's steps to its traversal.
//!
//! It nests the steps' functions, and traverses in the innermost continuation. Its local names all start with `spry_`,
//! so the macros of a preamble cannot disturb them.

use super::idioms;
use super::spelling::value_type;
use super::steps::{indexer_type, raw_type};
use super::walk::{Skeleton, Walk};
use super::{Role, Step, Track};
use crate::backend::Dialect;
use crate::layout::Class;

const UNSEEN: &str = "(const spry::Unseen &)spry_p";
const REDUCTION_SIZES: &str =
    "spry::Size{(long long)spry_p.element_count}, spry::Size{(long long)spry_p.result_count}, ";

/// The argument block is `spry_p`. A CPU traversal also finds its items in `spry_range`, and a port its index in
/// `spry_index` and its value in `spry_port`. A side hands its operation to `spry_walk`, and a port its reduction to
/// `spry_use`.
pub fn traversal(walk: &Walk) -> String {
    let (count, mut element, mut reduction) = (walk.routine.steps.len(), locals(walk, Role::Local), String::new());
    for (number, step) in walk.routine.steps.iter().enumerate() {
        if step.text.is_reduction() {
            element += &format!("return {};\n", mapped(walk, number));
            let (declarations, post) = (declarations(walk, true), post_call(walk, number, "spry_sum"));
            reduction = format!(
                ", spry_identity{number}, spry_combine{number}, \
                 [&](auto spry_sum{declarations}) SPRY_LAMBDA {{ {post}}}"
            );
        } else {
            element += &element_call(walk, number);
        }
    }
    let openings: String = (0..count).map(|number| opening(walk, number)).collect();
    let first = if walk.skeleton == Skeleton::Side { "Values &spry_port" } else { "int" };
    let (call, others) = (skeleton_call(walk), declarations(walk, false));
    format!("{openings}{call}[&]({first}{others}) SPRY_LAMBDA {{\n{element}}}{reduction});\n{}", "});".repeat(count))
}

/// The call of a step's function, as far as the body of its continuation.
pub fn opening(walk: &Walk, number: usize) -> String {
    let step = &walk.routine.steps[number];
    let rest = if step.text.is_reduction() {
        let parts = ["map", "identity", "combine", "post"].map(|part| format!("auto spry_{part}{number}"));
        format!("{REDUCTION_SIZES}[&]({})", parts.join(", "))
    } else {
        format!("{}, [&](auto spry_op{number})", indexer(walk, step))
    };
    format!("{}spry_step({}{rest} SPRY_LAMBDA {{\n", walk.scope(number), uniforms(walk, step))
}

/// The statements that do an elementwise step once.
pub fn element_call(walk: &Walk, number: usize) -> String {
    let step = &walk.routine.steps[number];
    let (indexer, flat) = (indexer(walk, step), flat_index(walk, number));
    let placed = if step.facts.indices.coordinates { format!("{indexer}.at({flat})") } else { indexer };
    let call = format!("spry_op{number}({flat}, {placed}{});\n", elements_of(walk, number, false));
    output_seals(walk, number) + &call + &output_pins(walk, number)
}

/// The expression for what a reduction makes of one element.
pub fn mapped(walk: &Walk, number: usize) -> String {
    let [kept, reduced] = [Track::Kept, Track::Reduced].map(|index| value(walk, index));
    format!("spry_map{number}({kept}, {reduced}{})", elements_of(walk, number, false))
}

/// The statements that make a reduction's results from its total.
pub fn post_call(walk: &Walk, number: usize, total: &str) -> String {
    let (index, results) = (value(walk, Track::Result), elements_of(walk, number, true));
    format!("{}spry_post{number}({total}, {index}{results});\n", output_seals(walk, number))
}

/// The statement that hands the parts of a reduction, which is the routine's one step, to `spry_use`.
pub fn text_call(walk: &Walk) -> String {
    format!("spry_step({}{REDUCTION_SIZES}spry_use);", uniforms(walk, &walk.routine.steps[0]))
}

/// The skeleton's function with its first arguments.
pub fn skeleton_call(walk: &Walk) -> String {
    let tracks = format!("spry::{}::Elements{{}}", walk.name);
    let call = match walk.skeleton {
        Skeleton::Side => return "spry_walk(spry_p, ".to_owned(),
        Skeleton::Port if walk.routine.is_reduction() => return "spry_use(spry_p, ".to_owned(),
        Skeleton::CpuRows => "traverse_rows(spry_p, spry_range, ".to_owned(),
        Skeleton::CpuTile => format!("traverse_tiles(spry_p, {tracks}, spry_range, "),
        Skeleton::CpuReduce => "reduce(spry_p, spry_range, ".to_owned(),
        Skeleton::CpuResident => "visit_rows(spry_p, spry_range, ".to_owned(),
        Skeleton::GpuResident => "visit_rows(spry_p, ".to_owned(),
        Skeleton::GpuBroadcast => format!("reduce_in_tiles(spry_p, {tracks}, "),
        Skeleton::GpuBrick => format!("traverse_bricks(spry_p, {tracks}, "),
        Skeleton::GpuBrickReduce => format!("reduce_in_bricks(spry_p, {tracks}, "),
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
    if pin(walk, number, parameter).is_some() && idioms::needs_no_seal(walk, number, slot) {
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
    // In a sweep a row's value is like a scalar, so that what a step computes from it alone is computed once.
    let is_element = match walk.routine.slots[slot].role {
        Role::Elements { .. } | Role::Local | Role::Port => true,
        Role::Row { .. } | Role::RowLocal => walk.routine.is_row_step(step),
        Role::Result | Role::Scalar | Role::Raw { .. } => false,
    };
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
    if walk.routine.is_row_step(&steps[number]) {
        UNSEEN.to_owned()
    } else if walk.is_sealed() && uses_it(&steps[number]) && steps[..number].iter().any(uses_it) {
        format!("{index} + (long long)({})", opaque_zero(number, step_wires))
    } else {
        index
    }
}

fn indexer(walk: &Walk, step: &Step) -> String {
    let count = if walk.routine.is_row_step(step) { "result_count" } else { "element_count" };
    let mut members = format!("(long long)spry_p.{count}");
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
        let is_uniform = matches!(walk.routine.slots[slot].role, Role::Scalar | Role::Raw { .. });
        let is_input = !step.text.parameters[parameter].output;
        if !is_uniform && results == (step.text.is_reduction() && !is_input) {
            let plain = value(walk, Track::Slot(slot));
            text += &format!(", {}", if is_input { prepared(walk, number, parameter).unwrap_or(plain) } else { plain });
        }
    }
    text
}

pub fn value(walk: &Walk, track: Track) -> String {
    match track {
        Track::Slot(slot) if walk.routine.slots[slot].role == Role::Port => {
            let number = walk.routine.slots[..slot].iter().filter(|earlier| earlier.role == Role::Port).count();
            if walk.skeleton == Skeleton::Side { format!("spry_port.v{number}") } else { "spry_port".to_owned() }
        }
        Track::Slot(slot) if walk.routine.is_addressed(slot) => format!("*spry_v{slot}"),
        Track::Slot(slot) => format!("spry_v{slot}"),
        index if walk.tracks.contains(&index) => format!("spry_{index:?}").to_lowercase(),
        _ => UNSEEN.to_owned(),
    }
}

/// The parameters through which the skeleton hands over each track's value.
pub fn declarations(walk: &Walk, results: bool) -> String {
    walk.group(results).map(|(_, track)| declaration(walk, track)).collect()
}

pub fn declaration(walk: &Walk, track: Track) -> String {
    let Track::Slot(slot) = track else { return format!(", long long {}", value(walk, track)) };
    let kind = if walk.routine.is_addressed(slot) { "" } else { "&" };
    format!(", {} {kind}{}", value_type(walk.routine.slots[slot].dtype), value(walk, track))
}

/// The variables of the slots that have this role.
pub fn locals(walk: &Walk, role: Role) -> String {
    let locals = walk.routine.slots.iter().enumerate().filter(|(_, slot)| slot.role == role);
    locals.map(|(number, slot)| format!("{} spry_v{number}{{}};\n", value_type(slot.dtype))).collect()
}
