//! The declarations that hold users' texts.
//!
//! A step becomes a function that runs `loop_prep`, hands its operation to a continuation, and runs `after_loop`.

use super::spelling::{cell_type, fill, quoted, value_type};
use super::walk::Walk;
use super::{Body, Role, Step, Track, TypeName};
use std::collections::BTreeMap;

/// Every step's declarations, and what tells the library the size of a reduction's accumulator.
pub fn declare_steps(walk: &Walk) -> String {
    let mut source = String::new();
    for (number, step) in walk.routine.steps.iter().enumerate() {
        let undefine: String = step.facts.macros.iter().map(|name| format!("#undef {name}\n")).collect();
        source += "#line 1 \"spry/step\"\n";
        source += &if walk.is_fused() { isolated(walk, number, &undefine) } else { declare(walk, step) + &undefine };
    }
    if walk.accumulator().is_some() {
        source += &format!("SPRY_REPORT_ACCUMULATOR({}_type_reduce)\n", walk.scope(walk.routine.steps.len() - 1));
    }
    source
}

/// A fused step gets a namespace, and every macro that it touches is put back as it was, so that nothing of the step
/// reaches the next.
fn isolated(walk: &Walk, number: usize, undefine: &str) -> String {
    let (step, namespace) = (&walk.routine.steps[number], walk.namespace(number));
    let for_macros = |pragma: &str| {
        step.facts.macros.iter().map(|name| format!("#pragma {pragma}(\"{name}\")\n")).collect::<String>()
    };
    // The overload that nothing can call makes the using-declaration valid where the library lacks the function.
    let share = |name| {
        format!("#ifndef {name}\nvoid {name}(spry::Unseen &);\nnamespace {namespace} {{ using ::{name}; }}\n#endif\n")
    };
    let shared: String = step.facts.overloaded.iter().map(share).collect();
    let (save, restore) = (for_macros("push_macro"), for_macros("pop_macro"));
    format!("{shared}{save}namespace {namespace} {{\n{}}}\n{undefine}{restore}", declare(walk, step))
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
    let index_type = |track| if walk.tracks.contains(&track) { "long long" } else { "const spry::Unseen &" }.to_owned();
    let [uniforms, inputs, outputs] = parameter_lists(walk, step);
    let mut fields = vec![("uniforms", uniforms), ("inputs", inputs), ("outputs", outputs)];
    let (template, mut texts) = match &text.body {
        Body::Elementwise { operation } => {
            fields.extend([("indexer", indexer_type(walk)), ("flat", index_type(Track::Flat))]);
            (include_str!("skeleton/elementwise_step.hpp"), vec![("operation", operation)])
        }
        Body::Reduction { map, reduce, post_map, identity, .. } => {
            let joint = if [Track::Kept, Track::Reduced].iter().all(|track| walk.tracks.contains(track)) {
                "const long long _j = _J * _out_ind.size() + _i"
            } else {
                "const spry::Unseen &_j = (const spry::Unseen &)_out_ind"
            };
            fields.extend([
                ("accumulator", quoted("reduce_type", &format!("typedef {}", walk.accumulator().unwrap_or_default()))),
                ("kept", index_type(Track::Kept)),
                ("reduced", index_type(Track::Reduced)),
                ("joint", joint.to_owned()),
            ]);
            let texts = vec![("map", map), ("reduce", reduce), ("post_map", post_map), ("identity", identity)];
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
    for (position, (parameter, &slot)) in step.text.parameters.iter().zip(&step.wires).enumerate() {
        let (name, value) = (&parameter.name, value_type(slots[slot].dtype));
        match raw_type(walk, slot) {
            Some(raw) => uniforms += &format!("const {raw} {name}, "),
            None if slots[slot].role == Role::Scalar => uniforms += &format!("const {value} {name}, "),
            None if parameter.output => outputs += &format!(", {value} &{name}"),
            None if step.takes_address(position, slots) => inputs += &format!(", const {value} &{name}"),
            None => inputs += &format!(", const {value} {name}"),
        }
    }
    [uniforms, inputs, outputs]
}
