//! Simple texts that CUDA can run in fewer instructions, with the same bits.

use super::tokens::{is_identifier, tokens};
use super::walk::Walk;
use super::{Body, Step};
use crate::backend::Dialect;
use crate::layout::Dtype;

fn is_plain(walk: &Walk, step: &Step) -> bool {
    let text = &step.text;
    walk.dialect == Dialect::Cuda && text.preamble.is_empty() && text.flags.is_empty() && step.facts.macros.is_empty()
}

/// The slot that a reduction accumulates just as it is, if that holds real floats.
fn accumulated_slot(walk: &Walk, step: &Step) -> Option<usize> {
    let Body::Reduction { map, .. } = &step.text.body else { return None };
    let slot = step.wires[step.text.parameters.iter().position(|parameter| parameter.name == *map)?];
    let pair = (walk.routine.slots[slot].dtype, walk.accumulator(step)?);
    matches!(pair, (Dtype::Float32, "float") | (Dtype::Float64, "double")).then_some(slot)
}

/// The call of `operators.hpp` that takes the place of a reduction's operator.
pub fn operator(walk: &Walk, step: &Step) -> Option<&'static str> {
    let Body::Reduction { reduce, .. } = &step.text.body else { return None };
    match reduce.as_str() {
        _ if !is_plain(walk, step) => None,
        "b <= a || b != b ? b : a" => Some("spry::least_or_nan(a, b)"),
        "b >= a || b != b ? b : a" => Some("spry::greatest_or_nan(a, b)"),
        "a + b" if walk.is_sealed() && accumulated_slot(walk, step).is_some() => Some("spry::rounded_sum(a, b)"),
        _ => None,
    }
}

/// Whether a step may take a value from an earlier one with a pin alone. Past the pins, all that the assembler does
/// across steps is to contract a product with a sum.
pub fn needs_no_seal(walk: &Walk, number: usize, slot: usize) -> bool {
    let steps = &walk.routine.steps;
    if operator(walk, &steps[number]).is_some() && accumulated_slot(walk, &steps[number]) == Some(slot) {
        return true;
    }
    let mut users = steps[..number].iter().filter(|step| step.wires.contains(&slot));
    let (Some(producer), None) = (users.next(), users.next()) else { return false };
    let is_used_once = steps[number].wires.iter().filter(|&&wire| wire == slot).count() == 1;
    is_used_once && is_plain(walk, producer) && is_one_sum(walk, producer, slot)
}

/// Whether a step only converts its inputs, and ends by setting a slot of floats to the sum or the difference of two.
fn is_one_sum(walk: &Walk, step: &Step, slot: usize) -> bool {
    let Body::Elementwise { operation } = &step.text.body else { return false };
    let all: Vec<_> = tokens(operation).collect();
    let [ref earlier @ .., output, "=", left, "+" | "-", right] = all[..] else { return false };
    let only_converts = earlier.iter().all(|token| is_identifier(token) || ["=", "(", ")", ";"].contains(token))
        && matches!(earlier, [] | [.., ";"])
        && step.facts.is_cheap;
    let is_output = step.text.parameters.iter().zip(&step.wires).any(|(own, &wire)| own.name == output && wire == slot);
    let held = walk.routine.slots[slot];
    let has_floats = matches!(held.dtype, Dtype::Float32 | Dtype::Float64) && !held.is_per_row();
    only_converts && is_output && has_floats && is_identifier(left) && is_identifier(right)
}
