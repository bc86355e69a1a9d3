//! Runs the checks that `build.rs` has ctest2 write, on the library's own types and constants.
#![allow(warnings, clippy::all, reason = "nearly all of this crate is generated")]

#[path = "../../../src/ffi/constants.rs"]
mod constants;
#[path = "../../../src/ffi/types.rs"]
mod types;

use constants::*;
use error::spry_error;
use std::ffi::{c_char, c_void};
use types::*;

// C sees these only through pointers.
mod error {
    pub enum spry_error {}
}
pub enum DLManagedTensorVersioned {}

include!(concat!(env!("OUT_DIR"), "/functions.rs"));
include!(concat!(env!("OUT_DIR"), "/checks.rs"));
