//! All that a trace depends on: the device, the settings that shape code, and the arguments' dtypes and layouts.

use crate::base::settings;
use crate::ops::Argument;
use crate::runtime::Device;
use smallvec::SmallVec;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Signature(SmallVec<[i64; 32]>);

impl Signature {
    /// The arguments are buffers and scalars.
    #[inline]
    pub fn of(device: &Device, arguments: &[Argument]) -> Self {
        let mut words = SmallVec::new();
        words
            .push(((settings::code_epoch() << 1 | settings::PROGRAM_FUSE.number()) << 16) as i64 | device.index as i64);
        for argument in arguments {
            match argument {
                Argument::Buffer(buffer) => {
                    words.push(
                        (buffer.dtype as i64) << 16 | (buffer.layout.rank() as i64) << 1 | i64::from(buffer.is_weak),
                    );
                    for (&length, &stride) in buffer.layout.shape().iter().zip(buffer.layout.strides()) {
                        words.push(length);
                        words.push(if length > 1 { stride } else { 0 });
                    }
                }
                Argument::Scalar(scalar) => words.push(-(scalar.dtype as i64)),
                Argument::Host(_) | Argument::Size(_) | Argument::Mark(..) => words.push(0),
            }
        }
        Self(words)
    }
}
