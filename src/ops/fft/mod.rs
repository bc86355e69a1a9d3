//! Fourier transforms of any layout: a `Spec` says what, a `Recipe` says how, and a cache keeps the recipes.

mod cache;
mod held;
mod joined;
mod kernels;
mod planner;
mod recipe;
mod spec;
mod transform;

pub use cache::{apply_limits, clear_cache, stat};
pub use held::HeldPlan;
pub use spec::Spec;
pub use transform::Transform;
