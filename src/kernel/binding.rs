//! Matching arguments to parameters: their types and their common shape.

use super::problem::Operand;
use crate::base::Result;
use crate::codegen::{Parameter, Role, Slot, Text, TypeName};
use crate::layout::{Axes, Dims, View, broadcast_into};
use smallvec::SmallVec;

pub struct Binding {
    pub slots: SmallVec<[Slot; 8]>,
    pub shape: Dims,
    pub reduced: u64,
}

fn about(parameters: &[Parameter], index: usize) -> String {
    format!("args[{index}] ({})", parameters[index].name)
}

/// An output may be absent. It then gets the dtype that the other arguments bind, and plays no part in the shape.
pub fn bind(text: &Text, args: &[Operand], axes: Axes) -> Result<Binding> {
    let parameters = &text.parameters[..];
    let (args, size) = match args {
        [rest @ .., Operand::Size(size)] => (rest, Some(*size)),
        _ => (args, None),
    };
    let (expected, given) = (parameters.len(), args.len());
    require!(given == expected, "args: {given} arguments were given, but the kernel has {expected} parameters");
    let slots = bind_types(text, args)?;
    let shape = common_shape(parameters, &slots, args, size)?;
    let reduced = axes.mask(shape.len())?;
    for (index, (slot, arg)) in slots.iter().zip(args).enumerate() {
        let at_fault = |error: crate::base::Error| error.within(about(parameters, index));
        match (slot.role, arg) {
            (Role::Scalar, Operand::Scalar(scalar)) => drop(scalar.convert(slot.dtype).map_err(at_fault)?),
            (Role::Elements { written: true } | Role::Result, Operand::Array(view)) => {
                check_output(view, &shape, reduced).map_err(at_fault)?;
            }
            _ => {}
        }
    }
    Ok(Binding { slots, shape, reduced })
}

fn bind_types(text: &Text, args: &[Operand]) -> Result<SmallVec<[Slot; 8]>> {
    let parameters = &text.parameters[..];
    // Outputs bind a placeholder first, then input buffers, then scalars.
    let binder = |type_name: TypeName| {
        let sharing = (0..args.len()).filter(|&index| parameters[index].type_name == type_name);
        let order =
            |&index: &usize| (args[index].dtype().is_none(), args[index].array().is_none(), !parameters[index].output);
        sharing.min_by_key(order).unwrap_or(0)
    };
    let mut slots = SmallVec::new();
    for (index, (parameter, arg)) in parameters.iter().zip(args).enumerate() {
        let about = || about(parameters, index);
        let dtype = match parameter.type_name {
            TypeName::Fixed(dtype) => Some(dtype),
            placeholder => args[binder(placeholder)].dtype(),
        };
        let (written, is_absent) = (parameter.output, matches!(arg, Operand::Absent));
        require!(
            is_absent || arg.dtype().is_some(),
            "{} is a size; a size comes only after the last parameter",
            about()
        );
        require!(
            !is_absent || (written && !parameter.raw),
            "{} must be given; only a plain output can be made",
            about()
        );
        let Some(dtype) = dtype else {
            bail!(Argument, "{} must be given, since no other argument binds its type", about())
        };
        let given = arg.dtype().unwrap_or(dtype);
        let role = match arg.array() {
            None if is_absent && text.is_reduction() => Role::Result,
            None if is_absent => Role::Elements { written },
            None if written => bail!(Argument, "{} is an output, and must be a buffer; a scalar was given", about()),
            None => Role::Scalar,
            Some(_) if given != dtype => match parameter.type_name {
                TypeName::Fixed(_) => bail!(Argument, "{} has dtype {given}; expected {dtype}", about()),
                TypeName::Placeholder(letter) => {
                    let binder = &parameters[binder(parameter.type_name)].name;
                    bail!(Argument, "{} has dtype {given}; expected {dtype}, to which {binder} binds {letter}", about())
                }
            },
            Some(View { layout, .. }) if parameter.raw => {
                Role::Raw { rank: layout.rank() as u8, contiguous: layout.is_contiguous(), written }
            }
            Some(_) if written && text.is_reduction() => Role::Result,
            Some(_) => Role::Elements { written },
        };
        slots.push(Slot { role, dtype });
    }
    Ok(slots)
}

fn common_shape(parameters: &[Parameter], slots: &[Slot], args: &[Operand], size: Option<i64>) -> Result<Dims> {
    let (mut shape, mut shaped) = (Dims::new(), false);
    for (index, (slot, arg)) in slots.iter().zip(args).enumerate() {
        if let (Role::Elements { .. }, Operand::Array(View { layout, .. })) = (slot.role, arg) {
            shaped = true;
            require!(
                broadcast_into(&mut shape, layout.shape()),
                "{} has shape {:?}, which does not broadcast with {shape:?}",
                about(parameters, index),
                layout.shape()
            );
        }
    }
    match size {
        Some(size) if shaped => {
            bail!(Argument, "args: a size of {size} was given, but the buffers give shape {shape:?}")
        }
        Some(size) => shape.push(size),
        None => require!(shaped, "args: no buffer gives the shape, so a size must follow the last argument"),
    }
    crate::layout::checked_count(&shape)?;
    Ok(shape)
}

fn check_output(view: &View, shape: &[i64], reduced: u64) -> Result<()> {
    let own = view.layout.shape();
    let lengths = || shape.iter().enumerate().map(|(axis, &length)| (reduced >> axis & 1 == 0).then_some(length));
    let (dropped, kept) = (|| lengths().flatten(), || lengths().map(|length| length.unwrap_or(1)));
    if !own.iter().copied().eq(dropped()) && !own.iter().copied().eq(kept()) {
        require!(
            reduced != 0,
            "the output has shape {own:?}, and never stretches; expected the broadcast shape {shape:?}"
        );
        let (dropped, kept): (Dims, Dims) = (dropped().collect(), kept().collect());
        let hint = if dropped.len() == shape.len() {
            " over no axis; to reduce all, give SPRY_ALL_AXES, or AllAxes in Go"
        } else {
            ""
        };
        bail!(
            Argument,
            "the output has shape {own:?}; expected {dropped:?} or {kept:?}, from reducing {shape:?}{hint}"
        );
    }
    let strides = view.layout.strides();
    require!(!view.layout.overlaps_itself(), "the output overlaps itself: shape {own:?}, strides {strides:?}");
    Ok(())
}
