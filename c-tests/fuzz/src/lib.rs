//! The library's private modules, compiled a second time so that the fuzzer can call those that read untrusted input.
#![allow(dead_code, unused_imports, unused_macros, private_interfaces)]

#[macro_use]
#[path = "../../../src/base/mod.rs"]
pub mod base;
#[path = "../../../src/backend/mod.rs"]
mod backend;
#[path = "../../../src/codegen/mod.rs"]
pub mod codegen;
#[path = "../../../src/runtime/disk_cache.rs"]
pub mod disk_cache;
#[path = "../../../src/kernel/mod.rs"]
mod kernel;
#[path = "../../../src/layout/mod.rs"]
pub mod layout;
#[path = "../../../src/runtime/mod.rs"]
mod runtime;
#[path = "../../../src/kernel/signature.rs"]
pub mod signature;

pub use kernel::bundle;
pub use runtime::sealed;
