//! Between the types that spry works with and those of the file.

use super::v1;
use crate::backend::{Product, Unit};
use crate::base::Result;
use crate::codegen::{Body, Facts, Parameter, Role, Routine, Slot, Step, Text, TypeName};
use crate::layout::Dtype;
use std::sync::Arc;

pub fn store_routine(routine: &Routine) -> v1::Routine {
    let step = |step: &Step| v1::Step { text: store_text(&step.text), wires: step.wires.clone() };
    let slot = |slot: &Slot| v1::Slot { role: store_role(slot.role), dtype: slot.dtype.into() };
    let (steps, slots) = (routine.steps.iter().map(step).collect(), routine.slots.iter().map(slot).collect());
    v1::Routine { steps, slots, checked: routine.checked }
}

pub fn restore_routine(stored: &v1::Routine) -> Result<Routine> {
    let step = |step: &v1::Step| {
        let is_wired =
            step.wires.len() == step.text.parameters.len() && step.wires.iter().all(|&slot| slot < stored.slots.len());
        require!(is_wired, "a kernel's parameters do not match its slots");
        let text = restore_text(&step.text)?;
        Ok(Step { facts: Arc::new(Facts::of(&text)), text: Arc::new(text), wires: step.wires.clone() })
    };
    let slot = |slot: &v1::Slot| Ok(Slot { role: restore_role(slot.role), dtype: Dtype::from_code(slot.dtype)? });
    require!(!stored.steps.is_empty(), "a kernel has no steps");
    let steps = stored.steps.iter().map(step).collect::<Result<_>>()?;
    Ok(Routine { steps, slots: stored.slots.iter().map(slot).collect::<Result<_>>()?, checked: stored.checked })
}

fn store_role(role: Role) -> v1::Role {
    match role {
        Role::Elements { written } => v1::Role::Elements { written },
        // A routine with stages is kept as its source, so these two never reach a file.
        Role::Row { .. } | Role::RowLocal => v1::Role::Local,
        Role::Result => v1::Role::Result,
        Role::Scalar => v1::Role::Scalar,
        Role::Raw { rank, contiguous, written } => v1::Role::Raw { rank, contiguous, written },
        Role::Local => v1::Role::Local,
        Role::Port => v1::Role::Port,
    }
}

fn restore_role(role: v1::Role) -> Role {
    match role {
        v1::Role::Elements { written } => Role::Elements { written },
        v1::Role::Result => Role::Result,
        v1::Role::Scalar => Role::Scalar,
        v1::Role::Raw { rank, contiguous, written } => Role::Raw { rank, contiguous, written },
        v1::Role::Local => Role::Local,
        v1::Role::Port => Role::Port,
    }
}

fn store_text(text: &Text) -> v1::Text {
    let Text { name, parameters, body, preamble, loop_prep, after_loop, defines, flags, fast_math, checked } =
        text.clone();
    let parameter = |Parameter { name, type_name, raw, output }| {
        let type_name = match type_name {
            TypeName::Fixed(dtype) => v1::TypeName::Fixed(dtype.into()),
            TypeName::Placeholder(letter) => v1::TypeName::Placeholder(letter),
        };
        v1::Parameter { name, type_name, raw, output }
    };
    let parameters = parameters.into_iter().map(parameter).collect();
    let body = match body {
        Body::Elementwise { operation } => v1::Body::Elementwise { operation },
        Body::Reduction { map, reduce, post_map, identity, accumulator } => {
            v1::Body::Reduction { map, reduce, post_map, identity, accumulator }
        }
    };
    v1::Text { name, parameters, body, preamble, loop_prep, after_loop, defines, flags, fast_math, checked }
}

fn restore_text(stored: &v1::Text) -> Result<Text> {
    let parameter = |stored: &v1::Parameter| {
        let type_name = match stored.type_name {
            v1::TypeName::Fixed(code) => TypeName::Fixed(Dtype::from_code(code)?),
            v1::TypeName::Placeholder(letter) => TypeName::Placeholder(letter),
        };
        Ok(Parameter { name: stored.name.clone(), type_name, raw: stored.raw, output: stored.output })
    };
    require!(stored.parameters.len() <= u64::BITS as usize, "a kernel has too many parameters");
    let body = match stored.body.clone() {
        v1::Body::Elementwise { operation } => Body::Elementwise { operation },
        v1::Body::Reduction { map, reduce, post_map, identity, accumulator } => {
            Body::Reduction { map, reduce, post_map, identity, accumulator }
        }
    };
    Ok(Text {
        name: stored.name.clone(),
        parameters: stored.parameters.iter().map(parameter).collect::<Result<_>>()?,
        body,
        preamble: stored.preamble.clone(),
        loop_prep: stored.loop_prep.clone(),
        after_loop: stored.after_loop.clone(),
        defines: stored.defines.clone(),
        flags: stored.flags.clone(),
        fast_math: stored.fast_math,
        checked: stored.checked,
    })
}

pub fn store_unit(unit: &Unit) -> v1::Unit {
    let product = match unit.product {
        Product::Kernel => v1::Product::Kernel,
        Product::WholeKernel => v1::Product::WholeKernel,
        Product::Callback => v1::Product::Callback,
        Product::Assembly => v1::Product::Assembly,
    };
    v1::Unit { source: unit.source.clone(), flags: unit.flags.clone(), fast_math: unit.fast_math, product }
}

pub fn restore_unit(stored: &v1::Unit) -> Unit {
    let product = match stored.product {
        v1::Product::Kernel => Product::Kernel,
        v1::Product::WholeKernel => Product::WholeKernel,
        v1::Product::Callback => Product::Callback,
        v1::Product::Assembly => Product::Assembly,
    };
    Unit { source: stored.source.clone(), flags: stored.flags.clone(), fast_math: stored.fast_math, product }
}
