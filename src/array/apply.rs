//! A user's kernel or reduction as an operation that makes its own outputs.

use super::context::{Context, Value};
use super::reduce::reduced_shape;
use crate::base::Result;
use crate::codegen::TypeName;
use crate::kernel::{Bound, Definition, Operand, Operands};
use crate::layout::{Axes, Scalar};
use crate::ops::{Argument, Kernel};
use crate::runtime::Buffer;

/// Binds a kernel whose outputs are yet to be made.
pub fn bind_inputs<'a>(definition: &Definition, inputs: &[Value<'a>], size: Option<i64>, axes: Axes) -> Result<Bound> {
    let parameters = &definition.text.parameters;
    let (given, expected) = (inputs.len(), parameters.iter().filter(|parameter| !parameter.output).count());
    require!(given == expected, "{given} inputs were given; expected {expected}");
    for output in &parameters[expected..] {
        let is_bound = matches!(output.type_name, TypeName::Fixed(_))
            || parameters[..expected].iter().any(|input| input.type_name == output.type_name);
        require!(!output.raw, "the output {} is raw, so its shape is unknown; use spry_launch", output.name);
        require!(is_bound, "no input binds the type of the output {}; name its dtype", output.name);
    }

    let example = |value: &Value<'a>| match *value {
        Value::Array(x) => Operand::Array(x.view()),
        Value::Scalar(scalar) => Operand::Scalar(scalar),
        Value::Mark(dtype, ..) => Operand::Scalar(Scalar::new(dtype, [0; 2])),
    };
    let mut operands: Operands = inputs.iter().map(example).collect();
    operands.resize(parameters.len(), Operand::Absent);
    operands.extend(size.map(Operand::Size));
    definition.bind(&operands, axes)
}

/// `size` is the number of elements, for a kernel whose inputs give no shape. `axes` and `keepdims` matter only to a
/// reduction.
pub fn apply(
    cx: Context,
    definition: &Definition,
    inputs: &[Value],
    size: Option<i64>,
    axes: Axes,
    keepdims: bool,
) -> Result<Vec<Buffer>> {
    let bound = bind_inputs(definition, inputs, size, axes)?;
    let shape = reduced_shape(&bound.shape, if definition.text.is_reduction() { axes } else { Axes::NONE }, keepdims)?;
    let mut outputs = Vec::new();
    for (position, slot) in bound.routine().slots.iter().enumerate().skip(inputs.len()) {
        // An output that the text reads, or may leave unassigned, starts as zeros.
        let output = match definition.facts.overwritten() >> position & 1 {
            1 => cx.empty(slot.dtype, &shape)?,
            _ => super::creation::zeros(cx, &shape, Some(slot.dtype))?,
        };
        outputs.push(output);
    }
    let arguments: Vec<_> =
        inputs.iter().map(|value| value.argument()).chain(outputs.iter().map(Argument::Buffer)).collect();
    cx.perform(&Kernel { definition, axes }, &arguments)?;
    Ok(outputs)
}
