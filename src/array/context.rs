//! Where an array operation goes, and the values that it takes.

use crate::backend::MemoryKind;
use crate::base::Result;
use crate::kernel::Definition;
use crate::layout::{Dtype, Number, Scalar};
use crate::ops::primitive::{Primitive, Sided};
use crate::ops::{self, Argument, CopyElements, Kernel, Operation};
use crate::program::{Recorder, run_composition};
use crate::runtime::{Buffer, Stream};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub enum Context<'a> {
    Stream(&'a Arc<Stream>),
    Recorder(&'a Arc<Recorder>),
}

/// An array, or a number that takes an array's dtype where its kind allows.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    Array(&'a Buffer),
    Scalar(Scalar),
    /// A scalar that is known only when its program runs: its dtype, its recorder's serial and its mark's number.
    Mark(Dtype, u64, usize),
}

impl<'a> Context<'a> {
    /// The stream itself, or the one that the recorder was begun on.
    #[inline]
    pub fn stream(self) -> &'a Arc<Stream> {
        match self {
            Self::Stream(stream) => stream,
            Self::Recorder(recorder) => &recorder.stream,
        }
    }

    /// Runs the operation, or records it.
    #[inline]
    pub fn perform(self, operation: &impl Operation, arguments: &[Argument]) -> Result<()> {
        match self {
            Self::Stream(stream) => ops::run(stream, operation, arguments),
            Self::Recorder(recorder) => recorder.record(operation, arguments),
        }
    }

    pub fn primitive(self, primitive: impl Primitive, arguments: &[Argument]) -> Result<()> {
        self.perform(&Sided::bare(primitive), arguments)
    }

    /// Runs or records `steps` so that they fuse, even in a plain call. They get an array for each input, and are the
    /// same whenever the name, the constants and the inputs' dtypes and layouts are. They use no other array.
    pub fn fused(
        self,
        name_and_constants: (&'static str, &[i64]),
        inputs: &[Value],
        steps: impl Fn(Context, &[Buffer]) -> Result<Vec<Buffer>>,
    ) -> Result<Vec<Buffer>> {
        let arguments: Vec<_> = inputs.iter().map(|input| input.argument()).collect();
        match self {
            Self::Stream(stream) => run_composition(stream, name_and_constants, &arguments, &|recorder, inputs| {
                steps(Context::Recorder(recorder), inputs)
            }),
            Self::Recorder(recorder) => steps(
                self,
                &arguments.into_iter().map(|argument| recorder.input_for(argument)).collect::<Result<Vec<_>>>()?,
            ),
        }
    }

    /// As `fused`, for steps that have so many results.
    pub fn fused_results<const N: usize>(
        self,
        name_and_constants: (&'static str, &[i64]),
        inputs: &[Value],
        steps: impl Fn(Context, &[Buffer]) -> Result<Vec<Buffer>>,
    ) -> Result<[Buffer; N]> {
        self.fused(name_and_constants, inputs, steps)?
            .try_into()
            .map_err(|_| error!(Internal, "steps gave not {N} results"))
    }

    /// An array in C order, with undefined contents.
    #[inline]
    pub fn empty(self, dtype: Dtype, shape: &[i64]) -> Result<Buffer> {
        match self {
            Self::Stream(stream) => Buffer::allocate(stream, MemoryKind::Own, dtype, shape),
            Self::Recorder(recorder) => recorder.create_buffer(dtype, shape),
        }
    }

    /// An array with a copy of `data`. A recorder takes a snapshot.
    ///
    /// # Safety
    /// `data` holds the elements of the shape, in C order.
    pub unsafe fn upload(self, dtype: Dtype, shape: &[i64], data: u64) -> Result<Buffer> {
        // SAFETY: the caller's promise.
        let uploaded = unsafe { Buffer::uploaded(self.stream(), dtype, shape, data)? };
        let Self::Recorder(recorder) = self else { return Ok(uploaded) };
        let buffer = recorder.create_buffer(dtype, shape)?;
        recorder.record_initial_copy(&CopyElements, &[&uploaded, &buffer].map(Argument::Buffer))?;
        Ok(buffer)
    }

    /// A vector of numbers that the host has worked out, in a real float dtype.
    pub fn constants(self, numbers: &[f64], dtype: Dtype) -> Result<Buffer> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(dtype.bytes_for(numbers.len() as i64) as usize)?;
        for &number in numbers {
            bytes.extend_from_slice(
                &Scalar::of_float(number).convert(dtype)?.bits[0].to_le_bytes()[..dtype.bytes() as usize],
            );
        }
        // SAFETY: the bytes are those of as many elements.
        unsafe { self.upload(dtype, &[numbers.len() as i64], bytes.as_ptr() as u64) }
    }

    /// The one element of an array of integers. It waits, as `download` does.
    pub fn read_integer(self, x: &Buffer, purpose: &str) -> Result<i64> {
        let mut word = [0; 8];
        word.iter_mut().zip(self.download(x, purpose)?).for_each(|(to, from)| *to = from);
        match Scalar::new(x.dtype, [u64::from_le_bytes(word), 0]).number() {
            Number::Integer(integer) => Ok(integer.min(i64::MAX.into()) as i64),
            _ => bail!(Internal, "a count is {}", x.dtype),
        }
    }

    /// The elements in C order, as bytes. It waits. `purpose` says why they are needed, in case this is a recorder.
    pub fn download(self, x: &Buffer, purpose: &str) -> Result<Vec<u8>> {
        let Self::Stream(stream) = self else {
            bail!(Unsupported, "{purpose} needs the array's values, which a function or a program does not have yet");
        };
        Argument::Buffer(x).check_now(stream.device(), false)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(x.view().bytes() as usize)?;
        bytes.resize(x.view().bytes() as usize, 0);
        // SAFETY: the vector has room for the elements.
        unsafe { ops::read_view(&mut stream.work(&[x.storage.reading()]), x.view(), bytes.as_mut_ptr() as u64)? };
        Ok(bytes)
    }

    /// Runs an elementwise kernel whose one output is new.
    pub fn map(self, kernel: &Definition, inputs: &[Argument], dtype: Dtype, shape: &[i64]) -> Result<Buffer> {
        let result = self.empty(dtype, shape)?;
        self.perform(&Kernel::elementwise(kernel), &[inputs, &[Argument::Buffer(&result)]].concat())?;
        Ok(result)
    }

    /// A buffer as a value. One that stands for a function's scalar argument is that scalar.
    #[inline]
    pub fn value<'b>(self, buffer: &'b Buffer) -> Value<'b> {
        match self {
            Self::Recorder(recorder) if buffer.is_weak => match recorder.scalar_behind(buffer) {
                Some(Argument::Scalar(scalar)) => Value::Scalar(scalar),
                Some(Argument::Mark(serial, number)) => Value::Mark(buffer.dtype, serial, number),
                _ => Value::Array(buffer),
            },
            _ => Value::Array(buffer),
        }
    }
}

impl<'a> Value<'a> {
    #[inline]
    pub fn dtype(self) -> Dtype {
        match self {
            Self::Array(array) => array.dtype,
            Self::Scalar(Scalar { dtype, .. }) | Self::Mark(dtype, ..) => dtype,
        }
    }

    #[inline]
    pub fn shape(self) -> &'a [i64] {
        if let Self::Array(array) = self { array.layout.shape() } else { &[] }
    }

    /// Whether only its kind counts in promotion, as that of a Python number does in NumPy.
    #[inline]
    pub fn is_weak(self) -> bool {
        if let Self::Array(array) = self { array.is_weak } else { true }
    }

    #[inline]
    pub fn argument(self) -> Argument<'a> {
        match self {
            Self::Array(array) => Argument::Buffer(array),
            Self::Scalar(scalar) => Argument::Scalar(scalar),
            Self::Mark(_, serial, number) => Argument::Mark(serial, number),
        }
    }

    /// For a parameter that decides a shape, or is computed with on the host.
    pub fn known_scalar(self, name: &str) -> Result<Scalar> {
        let Self::Scalar(scalar) = self else {
            bail!(Argument, "{name} is an array or a function's argument; expected a plain number");
        };
        Ok(scalar)
    }
}

impl<'a> From<&'a Buffer> for Value<'a> {
    fn from(array: &'a Buffer) -> Self {
        Self::Array(array)
    }
}

impl From<f64> for Value<'_> {
    fn from(number: f64) -> Self {
        Self::Scalar(Scalar::of_float(number))
    }
}

impl From<i64> for Value<'_> {
    fn from(number: i64) -> Self {
        Self::Scalar(Scalar::of_integer(number))
    }
}

impl From<bool> for Value<'_> {
    fn from(flag: bool) -> Self {
        Self::Scalar(Scalar::of_bool(flag))
    }
}

/// What goes with the word that a parameter was given.
pub fn choose_word<T: Copy, const N: usize>(parameter: &str, word: &str, choices: [(&str, T); N]) -> Result<T> {
    let found = choices.iter().find(|(known, _)| *known == word).map(|&(_, choice)| choice);
    found.ok_or_else(|| {
        error!(Argument, "{parameter} is \"{word}\"; expected one of {}", choices.map(|(known, _)| known).join(", "))
    })
}

impl std::fmt::Display for Value<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Array(array) if !array.is_weak => write!(out, "{} {:?}", array.dtype, array.layout.shape()),
            scalar => write!(out, "{} scalar", scalar.dtype()),
        }
    }
}
