//! What stands for one mark in one run of a program.

use crate::base::Result;
use crate::layout::{Dtype, Scalar, View};
use crate::runtime::Buffer;

#[derive(Clone, Copy)]
pub enum Replacement<'a> {
    Recorded,
    Scalar(Scalar),
    Buffer(&'a Buffer),
    Host { dtype: Dtype, data: u64, count: u64 },
}

impl<'a> Replacement<'a> {
    pub fn scalar_for(self, recorded: Scalar) -> Result<Scalar> {
        match self {
            Self::Recorded => Ok(recorded),
            Self::Scalar(new) => new.convert(recorded.dtype),
            Self::Buffer(_) | Self::Host { .. } => bail!(Argument, "the mark is a scalar, but an array was given"),
        }
    }

    pub fn buffer_for(self, recorded: &'a Buffer) -> Result<&'a Buffer> {
        match self {
            Self::Recorded => Ok(recorded),
            Self::Buffer(buffer) => Ok(buffer),
            Self::Scalar(_) => bail!(Argument, "the mark is a buffer, but a scalar was given"),
            Self::Host { .. } => bail!(Argument, "the mark is a buffer, but host data was given"),
        }
    }
}

pub fn require_same_layout(recorded: &Buffer, buffer: &Buffer) -> Result<()> {
    let (recorded, shape, strides) = (recorded.view(), buffer.layout.shape(), buffer.layout.strides());
    require!(
        shape == recorded.layout.shape() && View { layout: &buffer.layout, ..recorded }.coincides(&recorded),
        "the buffer has shape {shape:?} and strides {strides:?}; expected {:?} and {:?}",
        recorded.layout.shape(),
        recorded.layout.strides()
    );
    require!(buffer.dtype == recorded.dtype, "dtype {} was given; expected {}", buffer.dtype, recorded.dtype);
    Ok(())
}
