//! NumPy's operations, which make their own results. Each is a line of kernel text or a short composition, so it runs
//! on every back end and fuses. `table.rs` lists them all.

#[macro_use]
mod table;
#[macro_use]
pub mod ufunc;
#[macro_use]
mod shorthand;

pub mod apply;
pub mod arithmetic;
pub mod assignment;
mod context;
pub mod control;
pub mod creation;
pub mod fft;
pub mod format;
pub mod gather;
pub mod histogram;
pub mod joining;
pub mod keys;
pub mod linalg;
pub mod pad;
pub mod product;
pub mod promotion;
pub mod quantile;
pub mod random;
pub mod reduce;
mod rehearsal;
pub mod scan;
pub mod search;
pub mod select;
pub mod signal;
pub mod softmax;
pub mod sort;
pub mod ufuncs;
pub mod unique;
pub mod views;

pub use context::{Context, Value};
