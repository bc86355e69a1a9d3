//! The declarations and calls that join users' texts to a traversal.
//!
//! A step becomes a function that runs `loop_prep`, hands its operation to a continuation, and runs `after_loop`.
//! The entry point nests the steps and traverses in the innermost continuation. Only names that start with `spry_`
//! follow a preamble, so its macros cannot disturb them.

use super::tokens::tokens;
use super::{Body, Operand, Path, Role, Routine, Step, TypeName, Variant};
use crate::layout::Dtype;
use std::collections::{BTreeMap, BTreeSet};

pub fn value_type(dtype: Dtype) -> &'static str {
    match dtype {
        Dtype::Bool => "bool",
        Dtype::Int4 | Dtype::Int8 => "signed char",
        Dtype::Int16 => "short",
        Dtype::Int32 => "int",
        Dtype::Int64 => "long long",
        Dtype::Uint4 | Dtype::Uint8 => "unsigned char",
        Dtype::Uint16 => "unsigned short",
        Dtype::Uint32 => "unsigned int",
        Dtype::Uint64 => "unsigned long long",
        Dtype::Float16 => "float16",
        Dtype::Bfloat16 => "bfloat16",
        Dtype::Float32 => "float",
        Dtype::Float64 => "double",
        Dtype::Complex64 => "complex<float>",
        Dtype::Complex128 => "complex<double>",
    }
}

pub fn cell_type(dtype: Dtype) -> &'static str {
    match dtype {
        Dtype::Int4 => "spry::Packed<signed char>",
        Dtype::Uint4 => "spry::Packed<unsigned char>",
        _ => value_type(dtype),
    }
}

/// Replaces each `$name` of a template in one pass, so that a `$` in what is filled in stays as it is.
pub fn fill(template: &str, fields: &[(&str, &str)]) -> String {
    let mut pieces = template.split('$');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_at(tokens(piece).next().map_or(0, str::len));
        text.extend(fields.iter().filter(|field| field.0 == name).map(|field| field.1).chain([rest]));
    }
    text
}

/// A user's text, under its own name and line numbers in compiler messages. What follows it stays in that file, one
/// line on, since that is where a compiler notices what the text left open.
fn quoted(name: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("\n#line 1 \"{name}\"\n{text}\n") }
}

/// An indexer whose size, and then shape, start at that word of the argument block.
fn indexer(first: usize, rank: u8) -> String {
    let word = |index: usize| format!("(long long)spry_p.extra[{index}]");
    let lengths: Vec<_> = (1..=usize::from(rank)).map(|axis| word(first + axis)).collect();
    format!("spry::Indexer<{rank}>{{{}, {{{}}}, {{}}}}", word(first), lengths.join(", "))
}

pub struct Glue<'a> {
    pub routine: &'a Routine,
    pub variant: &'a Variant,
    pub operands: Vec<Operand>,
}

impl<'a> Glue<'a> {
    pub fn new(routine: &'a Routine, variant: &'a Variant) -> Self {
        Self { routine, variant, operands: routine.operands(&routine.facts()) }
    }

    /// The numbered operands that go with each result, or those that go with each element.
    pub fn group(&self, results: bool) -> impl Iterator<Item = (usize, Operand)> {
        let is_result = |operand: Operand| match operand {
            Operand::Slot(slot) => self.routine.slots[slot].role == Role::Result,
            index => index == Operand::Result,
        };
        self.operands.iter().copied().enumerate().filter(move |&(_, operand)| is_result(operand) == results)
    }

    /// The C++ type that a reduction accumulates in.
    pub fn accumulator(&self) -> Option<&'a str> {
        let step = self.routine.steps.last()?;
        let Body::Reduction { accumulator, .. } = &step.text.body else { return None };
        let first_output = self.routine.slots.iter().find(|slot| slot.role == Role::Result)?.dtype;
        let named = Dtype::ALL.iter().find(|dtype| dtype.c_name().to_bytes() == accumulator.as_bytes());
        Some(match (named, first_output) {
            (Some(&dtype), _) => value_type(dtype),
            (None, _) if !accumulator.is_empty() => accumulator,
            (None, Dtype::Float16 | Dtype::Bfloat16) => "float",
            (None, dtype) => value_type(dtype),
        })
    }

    fn is_uniform(&self, slot: usize) -> bool {
        matches!(self.routine.slots[slot].role, Role::Scalar | Role::Raw { .. })
    }

    fn raw_type(&self, slot: usize) -> Option<String> {
        let dtype = self.routine.slots[slot].dtype;
        let Role::Raw { rank, contiguous, written } = self.routine.slots[slot].role else { return None };
        let constant = if written { "" } else { "const " };
        Some(format!("spry::Raw<{constant}{}, {}, {rank}, {contiguous}>", cell_type(dtype), dtype.bits()))
    }

    /// Whether its steps share a program with others: those of a fused kernel, or of another callback.
    fn is_fused(&self) -> bool {
        self.routine.steps.len() > 1 || self.variant.path == Path::Callback
    }

    /// What goes before the names of a step's declarations.
    fn scope(&self, number: usize) -> String {
        if self.is_fused() { format!("spry_steps::spry_k{number}::") } else { String::new() }
    }

    /// Fused steps each get a namespace, and have their macros taken back, so that nothing of theirs collides.
    pub fn steps(&self) -> String {
        let enclose = |(number, step): (usize, &Step)| {
            let undone: String = step.text.macros().iter().map(|name| format!("#undef {name}\n")).collect();
            let (open, close) = if self.is_fused() {
                (format!("namespace spry_steps::spry_k{number} {{\n"), "}\n")
            } else {
                Default::default()
            };
            format!("#line 1 \"spry/step\"\n{open}{}{}{close}{undone}", self.overloads(step), self.step(step))
        };
        let last = self.scope(self.routine.steps.len() - 1);
        let report = self.accumulator().map(|_| format!("SPRY_REPORT_ACCUMULATOR({last}_type_reduce)\n"));
        self.routine.steps.iter().enumerate().map(enclose).chain(report).collect()
    }

    /// In a namespace, a preamble's own `max` would hide the prelude's, where at global scope it would join them.
    fn overloads(&self, step: &Step) -> String {
        const OFTEN_OVERLOADED: [&str; 12] =
            ["abs", "min", "max", "sqrt", "pow", "exp", "log", "sin", "cos", "floor", "ceil", "round"];
        let named: BTreeSet<_> = tokens(&step.text.preamble).filter(|token| OFTEN_OVERLOADED.contains(token)).collect();
        named.iter().filter(|_| self.is_fused()).map(|name| format!("using ::{name};\n")).collect()
    }

    fn step(&self, step: &Step) -> String {
        let text = &*step.text;
        let (mut placeholders, [mut uniforms, mut inputs, mut outputs]) =
            (BTreeMap::new(), [const { String::new() }; 3]);
        for (parameter, &slot) in text.parameters.iter().zip(&step.wires) {
            let (name, value) = (&parameter.name, value_type(self.routine.slots[slot].dtype));
            if let TypeName::Placeholder(letter) = parameter.type_name {
                placeholders.insert(letter, value);
            }
            match self.raw_type(slot) {
                Some(raw) => uniforms += &format!("const {raw} {name}, "),
                None if self.is_uniform(slot) => uniforms += &format!("const {value} {name}, "),
                None if parameter.output => outputs += &format!(", {value} &{name}"),
                None => inputs += &format!(", const {value} {name}"),
            }
        }
        let indexer = format!("spry::Indexer<{}>", self.variant.index_rank);
        let mut fields = vec![("uniforms", uniforms), ("inputs", inputs), ("outputs", outputs), ("indexer", indexer)];
        let (template, mut texts) = match &text.body {
            Body::Elementwise { operation } => {
                (include_str!("skeleton/elementwise_step.hpp"), vec![("operation", operation)])
            }
            Body::Reduction { map, reduce, post_map, identity, .. } => {
                let accumulator = self.accumulator().unwrap_or_default();
                fields.push(("accumulator", quoted("reduce_type", &format!("typedef {accumulator}"))));
                let texts = vec![("map", map), ("reduce", reduce), ("post_map", post_map), ("identity", identity)];
                (include_str!("skeleton/reduction_step.hpp"), texts)
            }
        };
        texts.extend([("loop_prep", &text.loop_prep), ("after_loop", &text.after_loop)]);
        fields.extend(texts.into_iter().map(|(name, text)| (name, quoted(name, text))));
        let fields: Vec<_> = fields.iter().map(|(name, text)| (*name, text.as_str())).collect();
        let typedefs: String =
            placeholders.iter().map(|(letter, value)| format!("typedef {value} {letter};\n")).collect();
        // A preamble's last declaration may lack its semicolon too.
        let (defines, preamble) = (quoted("compiler_flags", &text.defines), quoted("preamble", &text.preamble));
        format!("{typedefs}{defines}{preamble};\n#line 1 \"parameters\"\n{}", fill(template, &fields))
    }

    /// The entry point's statement. `range` is what its traversal takes after the argument block.
    pub fn body(&self, range: &str) -> String {
        let routine = self.routine;
        let (size, rank) = (routine.size_word(), self.variant.index_rank);
        let mut element = self.locals();
        let (mut opening, mut closing, mut rest) = (String::new(), String::new(), String::new());
        for (number, step) in routine.steps.iter().enumerate() {
            let scope = self.scope(number);
            let uniforms: String = step.wires.iter().filter_map(|&slot| self.uniform(slot)).collect();
            let values = |keep: &dyn Fn(Role) -> bool| -> String {
                let slots = step.wires.iter().filter(|&&slot| !self.is_uniform(slot) && keep(routine.slots[slot].role));
                slots.map(|&slot| format!(", {}", self.value(Operand::Slot(slot)))).collect()
            };
            opening += &format!("{scope}spry_step({uniforms}");
            if step.text.is_reduction() {
                let [kept, reduced, result] =
                    [Operand::Kept, Operand::Reduced, Operand::Result].map(|index| self.value(index));
                opening += &format!("{}, {}, ", indexer(size, 0), indexer(size - 1, 0));
                opening += "[&](auto spry_map, auto spry_identity, auto spry_combine, auto spry_post) SPRY_LAMBDA {\n";
                element += &format!("return spry_map({kept}, {reduced}{});\n", values(&|role| role != Role::Result));
                rest = format!(
                    ", spry_identity, spry_combine, [&](auto spry_sum{}) SPRY_LAMBDA {{ spry_post(spry_sum, {result}{}); }}",
                    self.declarations(true),
                    values(&|role| role == Role::Result)
                );
            } else {
                let (indexer, flat) = (indexer(size, rank), self.value(Operand::Flat));
                opening += &format!("{indexer}, [&](auto spry_op{number}) SPRY_LAMBDA {{\n");
                let placed = if rank == 0 { indexer } else { format!("{indexer}.at({flat})") };
                element += &format!("spry_op{number}({flat}, {placed}{});\n", values(&|_| true));
            }
            closing += "});";
        }
        format!(
            "{opening}spry::traverse(spry_p, {range}[&](int{}) SPRY_LAMBDA {{\n{element}}}{rest});\n{closing}",
            self.declarations(false)
        )
    }

    fn uniform(&self, slot: usize) -> Option<String> {
        let (routine, first) = (self.routine, self.routine.first_word(slot));
        let word = |index: usize| format!("spry_p.extra[{index}]");
        if let Some(raw) = self.raw_type(slot) {
            let fault = if routine.checked { word(routine.first_word(routine.slots.len())) } else { "0".to_owned() };
            return Some(format!("{raw}(spry_p.extra + {first}, {fault}, {slot}), "));
        }
        let words: Vec<_> = (first..first + routine.slots[slot].words()).map(word).collect();
        self.is_uniform(slot)
            .then(|| format!("spry::scalar<{}>({}), ", value_type(routine.slots[slot].dtype), words.join(", ")))
    }

    /// An index that no step asks for is not traversed, and is passed as 0.
    fn value(&self, operand: Operand) -> String {
        match operand {
            Operand::Slot(slot) if self.routine.slots[slot].role == Role::Port => "spry_port".to_owned(),
            Operand::Slot(slot) => format!("spry_v{slot}"),
            index if self.operands.contains(&index) => format!("spry_{index:?}").to_lowercase(),
            _ => "0".to_owned(),
        }
    }

    fn declarations(&self, results: bool) -> String {
        let declare = |(_, operand)| match operand {
            Operand::Slot(slot) => format!(", {} &{}", value_type(self.routine.slots[slot].dtype), self.value(operand)),
            index => format!(", long long {}", self.value(index)),
        };
        self.group(results).map(declare).collect()
    }

    fn locals(&self) -> String {
        let locals = self.routine.slots.iter().enumerate().filter(|(_, slot)| slot.role == Role::Local);
        locals.map(|(number, slot)| format!("{} spry_v{number}{{}};\n", value_type(slot.dtype))).collect()
    }
}
