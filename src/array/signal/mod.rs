//! What spry has of `scipy.signal`, `scipy.ndimage` and `scipy.fft`.

mod convolve;
mod cosine;
mod design;
mod overlap_save;
mod recursive;
mod smooth;
mod spectral;

pub use convolve::{convolve, correlate, resample_poly, upfirdn};
pub use cosine::{dct, idct};
pub use design::{firwin, get_window};
pub use recursive::{lfilter, lfilter_with_state, sosfilt, sosfilt_with_state};
pub use smooth::{gaussian_filter, uniform_filter};
pub use spectral::{hilbert, istft, stft, welch};
