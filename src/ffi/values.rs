//! Arguments as array operations take them.

use super::arguments::scalar;
use super::constants::*;
use super::handles::Pinned;
use super::objects::BUFFERS;
use super::types::spry_arg;
use crate::array::{Context, Value};
use crate::base::{Error, Result};
use crate::layout::{Dtype, Scalar};
use crate::runtime::Buffer;

/// What a value borrows from for the length of a call.
pub enum HeldValue {
    Buffer(Pinned<Buffer>),
    Plain(Value<'static>),
}

impl HeldValue {
    /// It fills a place until the place gets its value.
    pub const NONE: Self = Self::Plain(Value::Scalar(Scalar { dtype: Dtype::Bool, bits: [0; 2] }));

    #[inline(always)]
    pub fn new(arg: &spry_arg, name: &str) -> Result<Self> {
        let plain = match arg.kind {
            SPRY_ARG_BUFFER | SPRY_ARG_CONST_BUFFER => return BUFFERS.get(arg.bits[0], name).map(Self::Buffer),
            SPRY_ARG_SCALAR => scalar(arg).map(Value::Scalar),
            SPRY_ARG_MARK => {
                Dtype::from_code(arg.dtype).map(|dtype| Value::Mark(dtype, arg.bits[1], arg.bits[0] as usize))
            }
            kind => Err(error!(Argument, "kind {kind} was given; expected a buffer or a scalar")),
        };
        plain.map(Self::Plain).map_err(|error| error.within(name))
    }

    pub fn all(args: &[spry_arg], name: &str) -> Result<Vec<Self>> {
        args.iter().enumerate().map(|(index, arg)| Self::new(arg, &format!("{name}[{index}]"))).collect()
    }

    #[inline]
    pub fn value(&self, cx: Context) -> Value<'_> {
        match self {
            Self::Buffer(buffer) => cx.value(buffer),
            Self::Plain(value) => *value,
        }
    }
}

/// Names the operation, and the dtypes and shapes that it was given.
#[cold]
pub fn blame(error: Error, operation: &str, given: impl IntoIterator<Item = String>) -> Error {
    let given: Vec<_> = given.into_iter().collect();
    if given.is_empty() {
        error.within(operation)
    } else {
        error.within(format_args!("{operation}({})", given.join(", ")))
    }
}
