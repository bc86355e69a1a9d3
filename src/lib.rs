//! spry: array kernels and FFTs behind a C ABI. The C API is the only public one; see `docs/architecture.md`.
//!
//! Imports run one way: `ffi`, `array`, `program`, `ops`, `kernel`, `codegen`, `runtime`, `backend`, `layout`, `base`.

#[macro_use]
mod base;

#[macro_use]
mod array;
mod backend;
mod codegen;
mod ffi;
mod kernel;
mod layout;
mod ops;
mod program;
mod runtime;

#[global_allocator]
static ALLOCATOR: base::headroom::AllocatorWithHeadroom = base::headroom::AllocatorWithHeadroom;
