//! A kernel as its author wrote it, and what can be told from the text alone.

use super::prelude::prelude;
use super::tokens::{directives, is_identifier, tokens};
use crate::backend::Dialect;
use crate::layout::Dtype;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TypeName {
    Fixed(Dtype),
    Placeholder(char),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub type_name: TypeName,
    pub raw: bool,
    pub output: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Body {
    Elementwise { operation: String },
    Reduction { map: String, reduce: String, post_map: String, identity: String, accumulator: String },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Text {
    pub name: String,
    /// Inputs, then outputs.
    pub parameters: Vec<Parameter>,
    pub body: Body,
    pub preamble: String,
    pub loop_prep: String,
    pub after_loop: String,
    /// The `-D` flags as directives, which follow spry's own C++ and so cannot disturb it.
    pub defines: String,
    pub flags: Vec<String>,
    pub fast_math: bool,
    pub checked: bool,
}

/// Each errs on the side that is slower and still right.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// Needs `i`.
    pub flat_index: bool,
    /// Needs the shape behind `_ind`.
    pub coordinates: bool,
    pub reduced_index: bool,
    pub kept_index: bool,
    pub loops: bool,
    pub tokens: usize,
}

impl Text {
    pub fn is_reduction(&self) -> bool {
        matches!(self.body, Body::Reduction { .. })
    }

    /// Everything that is pasted into the kernel's function.
    fn statements(&self) -> Vec<&str> {
        let mut all: Vec<&str> = match &self.body {
            Body::Elementwise { operation } => vec![operation],
            Body::Reduction { map, reduce, post_map, identity, accumulator } => {
                vec![map, reduce, post_map, identity, accumulator]
            }
        };
        all.extend([&*self.loop_prep, &*self.after_loop]);
        all
    }

    fn all_tokens(&self) -> impl Iterator<Item = &str> {
        self.statements().into_iter().chain([&*self.preamble, &*self.defines]).flat_map(tokens)
    }

    pub fn identifiers(&self) -> BTreeSet<&str> {
        self.all_tokens().filter(|token| is_identifier(token)).collect()
    }

    /// The macros that the text defines or removes.
    pub fn macros(&self) -> BTreeSet<String> {
        let name = |directive: String| match tokens(&directive).take(2).collect::<Vec<_>>()[..] {
            ["define" | "undef", name] if is_identifier(name) => Some(name.to_owned()),
            _ => None,
        };
        self.statements()
            .into_iter()
            .chain([&*self.preamble, &*self.defines])
            .flat_map(directives)
            .filter_map(name)
            .collect()
    }

    /// Whether the preamble brings in text that cannot be seen here, or put in a namespace.
    pub fn includes_headers(&self) -> bool {
        directives(&self.preamble).iter().any(|directive| tokens(directive).next() == Some("include"))
    }

    /// Whether it changes a macro of the prelude, which a later step of a fused kernel would then miss.
    pub fn redefines_the_prelude(&self) -> bool {
        self.macros()
            .iter()
            .any(|name| prelude(Dialect::Cpu, &[name.as_str()].into()).contains(&format!("#define {name} ")))
    }

    pub fn facts(&self) -> Facts {
        // Of the preamble, only macros can reach the kernel's local names.
        let macros = [directives(&self.preamble), directives(&self.defines)].concat();
        let visible: Vec<_> =
            self.statements().into_iter().chain(macros.iter().map(String::as_str)).flat_map(tokens).collect();
        let opaque = self.includes_headers() || visible.windows(2).any(|pair| pair == ["#", "#"]);
        let uses = |name: &str| opaque || visible.contains(&name);
        let only_its_size = |at: usize| visible[at + 1..].starts_with(&[".", "size"]);
        let coordinates = opaque || (0..visible.len()).any(|at| visible[at] == "_ind" && !only_its_size(at));
        let elementwise = !self.is_reduction();
        Facts {
            flat_index: elementwise && (uses("i") || coordinates),
            coordinates: elementwise && coordinates,
            reduced_index: !elementwise && (uses("_J") || uses("_j")),
            kept_index: !elementwise && (uses("_i") || uses("_j")),
            loops: self.all_tokens().any(|token| matches!(token, "for" | "while")),
            tokens: self.all_tokens().count(),
        }
    }

    /// Whether an output's earlier value certainly never matters: its first mention is a plain assignment that every
    /// element reaches.
    pub fn overwrites(&self, parameter: &Parameter) -> bool {
        let (Body::Elementwise { operation: code } | Body::Reduction { post_map: code, .. }) = &self.body;
        if parameter.raw || !directives(&self.preamble).is_empty() || !self.defines.is_empty() {
            return false;
        }
        let all: Vec<_> = tokens(code).collect();
        let Some(first) = all.iter().position(|token| *token == parameter.name) else {
            return false;
        };
        let (before, after) = (&all[..first], &all[first + 1..]);
        let count = |marks: [&str; 2]| before.iter().filter(|token| marks.contains(token)).count();
        let mut value = after.iter().take_while(|token| **token != ";");
        matches!(before.last(), None | Some(&(";" | "}")))
            && count(["{", "("]) == count(["}", ")"])
            && !before.iter().any(|token| matches!(*token, "return" | "continue" | "break" | "goto" | "#"))
            && matches!(after, ["=", next, ..] if *next != "=")
            && !value.any(|token| *token == parameter.name || matches!(*token, "{" | "#"))
    }
}

impl std::ops::BitOr for Facts {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            flat_index: self.flat_index | other.flat_index,
            coordinates: self.coordinates | other.coordinates,
            reduced_index: self.reduced_index | other.reduced_index,
            kept_index: self.kept_index | other.kept_index,
            loops: self.loops | other.loops,
            tokens: self.tokens + other.tokens,
        }
    }
}
