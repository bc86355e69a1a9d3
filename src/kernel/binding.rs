//! Matching arguments to parameters: types, the common shape, and overlap.

use crate::base::Result;
use crate::codegen::{Parameter, Role, Routine, Slot, Text, TypeName};
use crate::layout::{Axes, Dims, Dtype, Scalar, View, broadcast_into};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    Array(View<'a>),
    Scalar(Scalar),
    /// The number of elements. It also stands in for a slot that takes no argument.
    Size(i64),
}

/// All that a routine is run on.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    /// One for each slot, and perhaps a size.
    pub values: &'a [Value<'a>],
    pub shape: &'a [i64],
    /// Bit `k` is set if axis `k` is reduced.
    pub reduced: u64,
    /// For a band of a larger array's first axis: the whole shape, and the band's first `i`.
    pub band_of: Option<(&'a [i64], i64)>,
}

pub struct Binding {
    pub slots: SmallVec<[Slot; 8]>,
    pub shape: Dims,
    pub reduced: u64,
}

impl<'a> Value<'a> {
    #[inline]
    pub fn array(&self) -> Option<&View<'a>> {
        if let Self::Array(view) = self { Some(view) } else { None }
    }

    fn dtype(&self) -> Option<Dtype> {
        match self {
            Self::Array(view) => Some(view.dtype),
            Self::Scalar(scalar) => Some(scalar.dtype),
            Self::Size(_) => None,
        }
    }
}

impl Binding {
    pub fn problem<'a>(&'a self, values: &'a [Value<'a>]) -> Problem<'a> {
        Problem { values, shape: &self.shape, reduced: self.reduced, band_of: None }
    }
}

fn about(parameters: &[Parameter], index: usize) -> String {
    format!("args[{index}] ({})", parameters[index].name)
}

pub fn bind(text: &Text, args: &[Value], axes: Axes) -> Result<Binding> {
    let parameters = &text.parameters[..];
    let (args, size) = match args {
        [rest @ .., Value::Size(size)] => (rest, Some(*size)),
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
            (Role::Scalar, Value::Scalar(scalar)) => drop(scalar.convert(slot.dtype).map_err(at_fault)?),
            (Role::Elements { written: true } | Role::Result, Value::Array(view)) => {
                check_output(view, &shape, reduced).map_err(at_fault)?;
            }
            _ => {}
        }
    }
    Ok(Binding { slots, shape, reduced })
}

fn bind_types(text: &Text, args: &[Value]) -> Result<SmallVec<[Slot; 8]>> {
    let parameters = &text.parameters[..];
    // Outputs bind a placeholder first, then input buffers, then scalars.
    let binder = |type_name: TypeName| {
        let sharing = (0..args.len()).filter(|&index| parameters[index].type_name == type_name);
        sharing.min_by_key(|&index| (args[index].array().is_none(), !parameters[index].output)).unwrap_or(0)
    };
    let mut slots = SmallVec::new();
    for (index, (parameter, arg)) in parameters.iter().zip(args).enumerate() {
        let about = || about(parameters, index);
        let dtype = match parameter.type_name {
            TypeName::Fixed(dtype) => Some(dtype),
            placeholder => args[binder(placeholder)].dtype(),
        };
        let (Some(dtype), Some(given)) = (dtype, arg.dtype()) else {
            bail!(Argument, "{} is a size; a size comes only after the last parameter", about());
        };
        let written = parameter.output;
        let role = match arg.array() {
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

fn common_shape(parameters: &[Parameter], slots: &[Slot], args: &[Value], size: Option<i64>) -> Result<Dims> {
    let (mut shape, mut shaped) = (Dims::new(), false);
    for (index, (slot, arg)) in slots.iter().zip(args).enumerate() {
        if let (Role::Elements { .. }, Value::Array(View { layout, .. })) = (slot.role, arg) {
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
        bail!(Argument, "the output has shape {own:?}; expected {dropped:?} or {kept:?}, from reducing {shape:?}");
    }
    let strides = view.layout.strides();
    require!(!view.layout.overlaps_itself(), "the output overlaps itself: shape {own:?}, strides {strides:?}");
    Ok(())
}

/// Refuses outputs that overlap. Gives a bit for each input that an output would overwrite before it is read.
#[inline]
pub fn check_overlap(routine: &Routine, values: &[Value]) -> Result<u64> {
    let arrays = || {
        let each = routine.slots.iter().zip(values).enumerate();
        each.filter(|(_, (slot, _))| matches!(slot.role, Role::Elements { .. } | Role::Result))
            .filter_map(|(index, (slot, value))| Some((index, slot, value.array()?)))
    };
    let mut endangered = 0;
    for (index, slot, output) in arrays().filter(|(_, slot, _)| slot.is_written()) {
        for (other, other_slot, view) in arrays().filter(|&(other, _, view)| other != index && view.overlaps(output)) {
            if other_slot.is_written() {
                return Err(overlapping_outputs(routine, index, other));
            }
            if slot.role == Role::Result || !view.coincides(output) {
                endangered |= 1 << other;
            }
        }
    }
    Ok(endangered)
}

#[cold]
fn overlapping_outputs(routine: &Routine, first: usize, second: usize) -> crate::base::Error {
    let parameters = &routine.steps[0].text.parameters;
    error!(Argument, "outputs {} and {} overlap", about(parameters, first), about(parameters, second))
}
