//! The standard's `linalg` part. Every matrix of a batch has a result of its own, which is all NaN if it has none.

mod factors;
mod norms;
mod spectra;
mod stack;
mod structure;

pub use factors::{cholesky, det, inv, matrix_power, qr, slogdet, solve};
pub use norms::{matrix_norm, vector_norm};
pub use spectra::{eigh, eigvalsh, matrix_rank, pinv, svd, svdvals};
pub use structure::{cross, diagonal, trace};
