//! All that a plan depends on in its operands: their dtypes, layouts and alignment.

use crate::backend::Dialect;
use crate::kernel::{Operand, VECTOR_HALF_BYTES};
use crate::runtime::Device;

/// For each operand a header, which an array's shape and strides or a size's value follow.
#[derive(Default)]
pub struct Signature(Vec<i64>);

/// The bits of an address that plans on this device depend on. A CPU's only care which half of a byte it is.
#[inline(always)]
pub fn phase_mask(device: &Device) -> u64 {
    if device.dialect == Dialect::Cpu { 1 } else { VECTOR_HALF_BYTES - 1 }
}

#[inline(always)]
fn header(operand: &Operand, phase_mask: u64) -> i64 {
    let (kind, details) = match operand {
        Operand::Array(view) => {
            (0, (view.dtype as u64) << 16 | (view.at.half_bytes() & phase_mask) << 8 | view.layout.rank() as u64)
        }
        Operand::Scalar(scalar) => (1, scalar.dtype as u64),
        Operand::Size(_) => (2, 0),
        Operand::Absent => (3, 0),
    };
    (details << 2 | kind) as i64
}

impl Signature {
    pub fn set(&mut self, operands: &[Operand], phase_mask: u64) {
        self.0.clear();
        for operand in operands {
            self.0.push(header(operand, phase_mask));
            match operand {
                Operand::Array(view) => self.0.extend(view.layout.shape().iter().chain(view.layout.strides())),
                Operand::Size(size) => self.0.push(*size),
                Operand::Scalar(_) | Operand::Absent => {}
            }
        }
    }

    #[inline(always)]
    pub fn matches(&self, operands: &[Operand], phase_mask: u64) -> bool {
        let mut words = self.0.iter();
        // These runs are a few words long, so a call to memcmp would cost more than the loop.
        let mut continues_with = |expected: &[i64]| expected.iter().all(|word| words.next() == Some(word));
        for operand in operands {
            let is_same = continues_with(&[header(operand, phase_mask)])
                && match operand {
                    Operand::Array(view) => {
                        continues_with(view.layout.shape()) && continues_with(view.layout.strides())
                    }
                    Operand::Size(size) => continues_with(&[*size]),
                    Operand::Scalar(_) | Operand::Absent => true,
                };
            if !is_same {
                return false;
            }
        }
        words.len() == 0
    }

    /// A word for each operand that tells most signatures apart, for a hash.
    #[inline(always)]
    pub fn summary(operand: &Operand, phase_mask: u64) -> u64 {
        let extent = match operand {
            Operand::Array(view) => {
                let outermost = view.layout.strides().first().copied().unwrap_or(0);
                view.layout.count().wrapping_add(outermost.wrapping_shl(20))
            }
            Operand::Size(size) => *size,
            Operand::Scalar(_) | Operand::Absent => 0,
        };
        (header(operand, phase_mask) as u64).rotate_left(28) ^ extent as u64
    }
}
