//! The C boundary, a file for each noun: check pointers, look up handles, call down, catch panics.
//!
//! The comments on the exported items are the header's, and `outline.h` puts them in order. Its opening is their
//! safety contract.
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod arguments;
mod array;
mod array_tools;
mod batch;
mod body;
mod boundary;
mod buffer;
mod builtin;
mod bundle;
mod constants;
mod device;
mod dlpack;
mod error;
mod event;
mod fft;
mod free_list;
mod function;
mod handles;
mod kernel;
mod launch;
mod library;
mod objects;
mod program;
mod results;
mod sharing;
mod stream;
mod target;
mod types;
mod unpinned;
mod values;
mod view;
