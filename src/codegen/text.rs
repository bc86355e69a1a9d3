//! A kernel as its author wrote it.

use crate::layout::Dtype;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeName {
    Fixed(Dtype),
    Placeholder(char),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub name: String,
    pub type_name: TypeName,
    pub raw: bool,
    pub output: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Body {
    Elementwise { operation: String },
    Reduction { map: String, reduce: String, post_map: String, identity: String, accumulator: String },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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

impl Text {
    pub fn is_reduction(&self) -> bool {
        matches!(self.body, Body::Reduction { .. })
    }

    /// The texts that make up the body. The one that assigns the outputs comes first.
    pub fn body_texts(&self) -> Vec<&str> {
        match &self.body {
            Body::Elementwise { operation } => vec![operation],
            Body::Reduction { map, reduce, post_map, identity, accumulator } => {
                vec![post_map, map, reduce, identity, accumulator]
            }
        }
    }

    /// Two texts can share a translation unit only if their options are equal.
    pub fn compiler_options(&self) -> (&[String], bool) {
        (&self.flags, self.fast_math)
    }
}
