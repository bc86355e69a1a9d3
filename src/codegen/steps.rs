//! The declarations that hold users' texts.
//!
//! A step becomes a function that runs `loop_prep`, hands its operation to a continuation, and runs `after_loop`.

use super::idioms;
use super::prelude::constant_definition;
use super::spelling::{cell_type, fill, quoted, value_type};
use super::walk::{Skeleton, Walk};
use super::{Body, Role, Step, Track, TypeName};
use std::collections::BTreeMap;

/// The declarations of every step, and what tells the library the size of a reduction's accumulator.
pub fn declare_steps(walks: &[Walk]) -> String {
    let mut later = walks.iter().flat_map(|walk| &walk.routine.steps);
    let mut source = String::new();
    for walk in walks {
        for (number, step) in walk.routine.steps.iter().enumerate() {
            later.next();
            source += "#line 1 \"spry/step\"\n";
            if walk.is_fused() {
                source += &refuse_lost_macros(step, later.clone());
                source += &isolated(walk, number);
            } else {
                source += &declare(walk, step);
            }
            source += &restore_macros(step);
        }
        if walk.routine.is_reduction() && !walk.routine.is_staged() {
            source += &format!("SPRY_REPORT_ACCUMULATOR({}_type_reduce)\n", walk.scope(walk.routine.steps.len() - 1));
        }
    }
    source
}

/// A fused step gets a namespace, so that none of its names reaches the next.
fn isolated(walk: &Walk, number: usize) -> String {
    let (step, namespace) = (&walk.routine.steps[number], walk.namespace(number));
    // The overload that nothing can call makes the using-declaration valid where the library lacks the function.
    let share = |name| {
        format!(
            "#if !defined({name}) || defined(SPRY_RENAMED_{name})\n\
                 void {name}(spry::Unseen &);\nnamespace {namespace} {{ using ::{name}; }}\n#endif\n"
        )
    };
    let shared: String = step.facts.overloaded.iter().map(share).collect();
    format!("{shared}namespace {namespace} {{\n{}}}\n", declare(walk, step))
}

/// Removes a step's macros, and defines the library's constants among them again. NVRTC has no `push_macro`.
fn restore_macros(step: &Step) -> String {
    let restore = |name: &String| format!("#undef {name}\n{}", constant_definition(name).unwrap_or_default());
    step.facts.macros.iter().map(restore).collect()
}

/// A macro of the compiler's cannot be restored. If a later step names one that this step touches, the fused kernel
/// must fail to compile, which keeps the steps apart.
fn refuse_lost_macros<'a>(step: &Step, later: impl Iterator<Item = &'a Step> + Clone) -> String {
    let is_needed = |name: &String| later.clone().any(|other| other.facts.identifiers.contains(name));
    let at_risk = step.facts.macros.iter().filter(|name| is_needed(name) && constant_definition(name).is_none());
    at_risk.map(|name| format!("#ifdef {name}\n#error a step changes the macro {name}\n#endif\n")).collect()
}

/// The type of a raw argument, if the slot holds one.
pub fn raw_type(walk: &Walk, slot: usize) -> Option<String> {
    let (dtype, checked) = (walk.routine.slots[slot].dtype, walk.routine.checked);
    let Role::Raw { rank, contiguous, written } = walk.routine.slots[slot].role else { return None };
    let constant = if written { "" } else { "const " };
    Some(format!("spry::Raw<{constant}{}, {}, {rank}, {contiguous}, {checked}>", cell_type(dtype), dtype.bits()))
}

/// The type of `_ind`.
pub fn indexer_type(walk: &Walk) -> String {
    if walk.routine.indices().coordinates {
        format!("spry::Indexer<{}, spry::{}::Index>", walk.variant.index_rank, walk.name)
    } else {
        "spry::Size".to_owned()
    }
}

fn declare(walk: &Walk, step: &Step) -> String {
    let text = &*step.text;
    // A primitive counts the indices of its text itself, so they cost no track.
    let is_offered = |track: &Track| {
        (walk.tracks.contains(track) && !walk.routine.is_row_step(step)) || walk.skeleton == Skeleton::Side
    };
    let index_type = |track| if is_offered(&track) { "long long" } else { "const spry::Unseen &" }.to_owned();
    let [uniforms, inputs, outputs] = parameter_lists(walk, step);
    let mut fields = vec![("uniforms", uniforms), ("inputs", inputs), ("outputs", outputs)];
    let idiom = idioms::operator(walk, step).map(str::to_owned).or_else(|| idioms::operation(walk, step));
    let (template, mut texts) = match &text.body {
        Body::Elementwise { operation } => {
            fields.extend([("indexer", indexer_type(walk)), ("flat", index_type(Track::Flat))]);
            (include_str!("skeleton/elementwise_step.hpp"), vec![("operation", idiom.as_ref().unwrap_or(operation))])
        }
        Body::Reduction { map, reduce, post_map, identity, .. } => {
            let joint = if [Track::Kept, Track::Reduced].iter().all(is_offered) {
                "const long long _j = _J * _out_ind.size() + _i"
            } else {
                "const spry::Unseen &_j = (const spry::Unseen &)_out_ind"
            };
            fields.extend([
                (
                    "accumulator",
                    quoted("reduce_type", &format!("typedef {}", walk.accumulator(step).unwrap_or_default())),
                ),
                ("kept", index_type(Track::Kept)),
                ("reduced", index_type(Track::Reduced)),
                ("joint", joint.to_owned()),
            ]);
            let texts = vec![
                ("map", map),
                ("reduce", idiom.as_ref().unwrap_or(reduce)),
                ("post_map", post_map),
                ("identity", identity),
            ];
            (include_str!("skeleton/reduction_step.hpp"), texts)
        }
    };
    texts.extend([("loop_prep", &text.loop_prep), ("after_loop", &text.after_loop)]);
    fields.extend(texts.into_iter().map(|(name, text)| (name, quoted(name, text))));
    let fields: Vec<_> = fields.iter().map(|(name, text)| (*name, text.as_str())).collect();
    let (defines, preamble) = (quoted("compiler_flags", &text.defines), quoted("preamble", &text.preamble));
    // A preamble's last declaration may lack its semicolon.
    format!("{}{defines}{preamble};\n#line 1 \"parameters\"\n{}", typedefs(walk, step), fill(template, &fields))
}

fn typedefs(walk: &Walk, step: &Step) -> String {
    let mut placeholders = BTreeMap::new();
    for (parameter, &slot) in step.text.parameters.iter().zip(&step.wires) {
        if let TypeName::Placeholder(letter) = parameter.type_name {
            placeholders.insert(letter, value_type(walk.routine.slots[slot].dtype));
        }
    }
    placeholders.iter().map(|(letter, value)| format!("typedef {value} {letter};\n")).collect()
}

/// The parameters that are the same for all elements, then the other inputs, then the other outputs.
fn parameter_lists(walk: &Walk, step: &Step) -> [String; 3] {
    let [mut uniforms, mut inputs, mut outputs] = [const { String::new() }; 3];
    let slots = &walk.routine.slots;
    if step.facts.reports_faults {
        uniforms += "const spry::Faults spry_faults, ";
    }
    for (position, (parameter, &slot)) in step.text.parameters.iter().zip(&step.wires).enumerate() {
        let (name, value) = (&parameter.name, value_type(slots[slot].dtype));
        match raw_type(walk, slot) {
            // CuPy's functions take an output as a `CArray &`.
            Some(raw) if parameter.output => uniforms += &format!("{raw} {name}, "),
            Some(raw) => uniforms += &format!("const {raw} {name}, "),
            None if slots[slot].role == Role::Scalar => uniforms += &format!("const {value} {name}, "),
            None if parameter.output => outputs += &format!(", {value} &{name}"),
            None if step.takes_address(position, slots) => inputs += &format!(", const {value} &{name}"),
            None => inputs += &format!(", const {value} {name}"),
        }
    }
    [uniforms, inputs, outputs]
}
