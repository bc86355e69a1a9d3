//! The library's private modules that read untrusted input, compiled a second time so that the fuzzer can call them.
#![allow(dead_code, unused_imports, unused_macros)]

#[macro_use]
#[path = "../../../src/base/mod.rs"]
pub mod base;
#[path = "../../../src/runtime/disk_cache.rs"]
pub mod disk_cache;
#[path = "../../../src/layout/mod.rs"]
pub mod layout;
#[path = "../../../src/runtime/sealed.rs"]
pub mod sealed;
