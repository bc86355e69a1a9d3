//! Loops and branches whose conditions stay on the device.

use super::assignment::{assign, astype, copy};
use super::context::{Context, Value};
use super::views::reshape;
use crate::backend::Condition;
use crate::base::Result;
use crate::layout::Dtype;
use crate::program::{Body, run_once};
use crate::runtime::Buffer;
use std::sync::Arc;

/// Replaces `state` with what `body` makes of it, for as long as `condition` gives true for it.
pub fn while_loop(cx: Context, condition: &Body, body: &Body, state: &[Buffer]) -> Result<Vec<Buffer>> {
    recorded(cx, &|recorder, _| {
        let cx = Context::Recorder(recorder);
        let state = state.iter().map(|value| copy(cx, value)).collect::<Result<Vec<_>>>()?;
        let goes_on = cx.empty(Dtype::Bool, &[])?;
        let test = || match &condition(recorder, &state)?[..] {
            [verdict] => assign(cx, &goes_on, Value::Array(&one_element(cx, verdict, "the condition's result")?)),
            results => bail!(Argument, "the condition gave {} results; expected one", results.len()),
        };
        test()?;
        recorder.record_conditional(&goes_on, Condition::While, || {
            store(cx, body(recorder, &state)?, &state, ["the body", "the state"])?;
            test()
        })?;
        Ok(state)
    })
}

/// The results of the first branch if the predicate is true, and otherwise those of the second.
pub fn cond(cx: Context, predicate: &Buffer, branches: [&Body; 2], operands: &[Buffer]) -> Result<Vec<Buffer>> {
    recorded(cx, &|recorder, _| {
        let cx = Context::Recorder(recorder);
        // The first branch may change the predicate, so both read a copy.
        let is_true = astype(cx, &one_element(cx, predicate, "the predicate")?, Dtype::Bool, true)?;
        let mut results = Vec::new();
        recorder.record_conditional(&is_true, Condition::If, || {
            let first = branches[0](recorder, operands)?;
            for value in &first {
                results.push(recorder.create_outer_buffer(value.dtype, value.layout.shape())?);
            }
            store(cx, first, &results, ["the first branch", "itself"])
        })?;
        recorder.record_conditional(&is_true, Condition::Unless, || {
            store(cx, branches[1](recorder, operands)?, &results, ["the second branch", "the first"])
        })?;
        Ok(results)
    })
}

/// A stream runs what `steps` record, once.
fn recorded(cx: Context, steps: &Body) -> Result<Vec<Buffer>> {
    match cx {
        Context::Recorder(recorder) => steps(recorder, &[]),
        Context::Stream(stream) => run_once(stream, steps),
    }
}

fn one_element(cx: Context, x: &Buffer, name: &str) -> Result<Buffer> {
    require!(x.layout.count() == 1, "{name} has shape {:?}; expected one element", x.layout.shape());
    reshape(cx, x, &[], None)
}

/// Assigns all the values at once. The names are those of what gave the values, and of what they must be like.
fn store(cx: Context, mut values: Vec<Buffer>, destinations: &[Buffer], [giver, model]: [&str; 2]) -> Result<()> {
    let (given, expected) = (values.len(), destinations.len());
    require!(given == expected, "{giver} gave {given} results; expected {expected}, as in {model}");
    for (position, (value, destination)) in values.iter_mut().zip(destinations).enumerate() {
        let fits = value.layout.shape() == destination.layout.shape() && value.dtype == destination.dtype;
        let [given, expected] = [&*value, destination].map(|x| format!("{} {:?}", x.dtype, x.layout.shape()));
        require!(fits, "result {position} of {giver} is {given}; expected {expected}, as in {model}");
        let is_overwritten_first = |earlier: &Buffer| Arc::ptr_eq(&earlier.storage, &value.storage);
        if destinations[..position].iter().any(is_overwritten_first) {
            *value = copy(cx, value)?;
        }
    }
    for (value, destination) in values.iter().zip(destinations) {
        if !value.view().coincides(&destination.view()) {
            assign(cx, destination, cx.value(value))?;
        }
    }
    Ok(())
}
