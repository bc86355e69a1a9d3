//! Simple texts that CUDA can run in fewer instructions, with the same bits.

use super::tokens::{is_identifier, tokens};
use super::walk::Walk;
use super::{Body, Role, Step};
use crate::backend::Dialect;
use crate::layout::{Class, Dtype};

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

/// What the assembler can do with a step's arithmetic, once it shares a kernel with others.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// A conversion to another dtype, a sum, a difference, a quotient or a reduction's plain operator.
    Closed,
    /// A product, whose work another step might share.
    Product,
    /// It hands on a value as it is, which may be a product that nothing has rounded.
    Copy,
    General,
}

/// The right-hand side of a text that only converts its inputs and then assigns to its one output, all of them real.
fn last_expression<'a>(walk: &Walk, step: &'a Step) -> Option<Vec<&'a str>> {
    let Body::Elementwise { operation } = &step.text.body else { return None };
    let is_bare = !operation.contains(['"', '\'', '\\']) && !operation.contains("//") && !operation.contains("/*");
    let is_real = |&slot: &usize| walk.routine.slots[slot].dtype.class() != Class::Complex;
    if !is_bare || !walk.is_sealed() || !is_plain(walk, step) || !step.wires.iter().all(is_real) {
        return None;
    }
    let all: Vec<_> = tokens(operation.trim_end().trim_end_matches(';')).collect();
    let (earlier, last) = all.split_at(all.iter().rposition(|&token| token == ";").map_or(0, |end| end + 1));
    let [output, "=", expression @ ..] = last else { return None };
    let mut outputs = step.text.parameters.iter().filter(|parameter| parameter.output).map(|own| &own.name);
    let is_output = outputs.next().is_some_and(|name| name == output) && outputs.next().is_none();
    (is_output && only_converts(earlier) && step.text.loop_prep.is_empty()).then(|| expression.to_vec())
}

/// A name of one letter is taken for a type, since a plain text can define no function.
fn only_converts(tokens: &[&str]) -> bool {
    tokens.iter().all(|token| is_identifier(token) || ["=", "(", ")", ";"].contains(token))
        && tokens.windows(2).all(|pair| pair[1] != "(" || pair[0].len() == 1)
}

/// The operands and the sign of a text that is one operation.
fn arithmetic<'a>(walk: &Walk, step: &'a Step) -> Option<[&'a str; 3]> {
    let [left, sign @ ("+" | "-" | "*" | "/"), right] = last_expression(walk, step)?[..] else { return None };
    (is_identifier(left) && is_identifier(right)).then_some([left, sign, right])
}

/// The text of a fused step that is one operation, with the call of `operators.hpp` that rounds it alone.
pub fn operation(walk: &Walk, step: &Step) -> Option<String> {
    let ([left, sign, right], slots) = (arithmetic(walk, step)?, &walk.routine.slots);
    let is_uniform = |slot: usize| slots[slot].is_per_row() || slots[slot].role == Role::Scalar;
    let function = match sign {
        "+" => "rounded_sum",
        "-" => "rounded_difference",
        "*" => "rounded_product",
        _ if step.inputs().last().is_some_and(is_uniform) && !walk.routine.is_row_step(step) => "quotient_by_uniform",
        _ => return None,
    };
    let (start, _) = step.text.body_texts()[0].rsplit_once('=')?;
    Some(format!("{start}= spry::{function}({left}, {right})"))
}

/// Whether a unit needs `operators.hpp` for this step.
pub fn is_rewritten(walk: &Walk, step: &Step) -> bool {
    operator(walk, step).is_some() || operation(walk, step).is_some()
}

fn form(walk: &Walk, step: &Step) -> Form {
    if let Some([_, sign, _]) = arithmetic(walk, step) {
        return if sign == "*" { Form::Product } else { Form::Closed };
    }
    if operator(walk, step).is_some() && accumulated_slot(walk, step).is_some() {
        return Form::Closed;
    }
    let is_conversion = last_expression(walk, step).is_some_and(|expression| only_converts(&expression));
    match step.wires[..] {
        [from, to] if is_conversion && walk.routine.slots[from].dtype == walk.routine.slots[to].dtype => Form::Copy,
        [_, _] if is_conversion => Form::Closed,
        _ => Form::General,
    }
}

/// Whether a step may take a value from an earlier one with a pin alone. Past the pins, all that the assembler does
/// across steps is to contract a product with a sum, and to share a product, which changes where it contracts.
pub fn needs_no_seal(walk: &Walk, number: usize, slot: usize) -> bool {
    let (step, earlier) = (&walk.routine.steps[number], &walk.routine.steps[..number]);
    let mut users = earlier.iter().filter(|other| other.wires.contains(&slot));
    match form(walk, step) {
        Form::Closed => true,
        Form::Product | Form::Copy => {
            users.all(|other| !other.inputs().any(|input| input == slot) || form(walk, other) != Form::General)
        }
        Form::General => {
            let is_rounded = |other: &Step| match form(walk, other) {
                Form::Closed => true,
                Form::Product => !other.inputs().any(|input| input == slot),
                Form::Copy | Form::General => false,
            };
            step.wires.iter().filter(|&&wire| wire == slot).count() == 1 && users.all(is_rounded)
        }
    }
}
