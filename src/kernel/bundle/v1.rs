//! Version 1 of the bundle's contents, in postcard's encoding.
//!
//! These types are the format. Their fields and the order of their variants never change, whatever becomes of the types
//! that spry works with. `c-tests/bundle/saved_by_0.1.0.bundle` is a file of this version, which every release must
//! load.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Contents {
    pub recipes: Vec<Arc<Recipe>>,
    /// The binaries, by the digest of their source and flags, and by their target.
    pub code: BTreeMap<([u8; 32], String), Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
pub enum Recipe {
    /// A routine, with arguments like those that it was used on. `arrays` has an entry for each slot.
    Generated {
        routine: Routine,
        shape: Vec<i64>,
        reduced: u64,
        arrays: Vec<Option<Example>>,
    },
    Whole {
        unit: Unit,
        name: String,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Example {
    /// The address modulo 16 bytes, in half-bytes.
    pub phase: u8,
    pub shape: Vec<i64>,
    pub strides: Vec<i64>,
}

#[derive(Serialize, Deserialize)]
pub struct Routine {
    pub steps: Vec<Step>,
    pub slots: Vec<Slot>,
    pub checked: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Step {
    pub text: Text,
    pub wires: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct Slot {
    pub role: Role,
    /// The value of a constant such as `SPRY_FLOAT32`.
    pub dtype: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Role {
    Elements { written: bool },
    Result,
    Scalar,
    Raw { rank: u8, contiguous: bool, written: bool },
    Local,
    Port,
}

#[derive(Serialize, Deserialize)]
pub struct Text {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub body: Body,
    pub preamble: String,
    pub loop_prep: String,
    pub after_loop: String,
    pub defines: String,
    pub flags: Vec<String>,
    pub fast_math: bool,
    pub checked: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub type_name: TypeName,
    pub raw: bool,
    pub output: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum TypeName {
    Fixed(u32),
    Placeholder(char),
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Body {
    Elementwise { operation: String },
    Reduction { map: String, reduce: String, post_map: String, identity: String, accumulator: String },
}

#[derive(Serialize, Deserialize)]
pub struct Unit {
    pub source: String,
    pub flags: Vec<String>,
    pub fast_math: bool,
    pub product: Product,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Product {
    Kernel,
    WholeKernel,
    Callback,
    Assembly,
}
