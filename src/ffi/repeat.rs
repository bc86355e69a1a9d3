//! The short cut for a launch whose arguments are like those of the ones before it.
//!
//! Buffers never change, so all that was checked and planned for a handle still holds while it lives: it only has to
//! be pinned. Another handle, or other host data, takes its place if it has the same layout.

use super::arguments::writes;
use super::constants::{SPRY_ARG_BUFFER, SPRY_ARG_CONST_BUFFER, SPRY_ARG_HOST, SPRY_ARG_SCALAR};
use super::handles::Located;
use super::objects::BUFFERS;
use super::types::spry_arg;
use crate::base::{Result, settings};
use crate::kernel::{Definition, Prepared, Value};
use crate::layout::{Dtype, Scalar};
use crate::program::Argument;
use crate::runtime::{Access, Buffer, Stream};
use arrayvec::ArrayVec;
use std::sync::Arc;

const MOST_ARGUMENTS: usize = 16;
/// Preparing costs a few ordinary launches, so like arguments must come this often in a row first. If they still miss
/// the short cut, it is tried again each time that their number doubles.
const MISSES_BEFORE_PREPARING: u32 = 4;

#[derive(Default)]
pub struct Repeat {
    /// A digest of the last launch that went the whole way, and how many in a row have had it.
    likeness: u64,
    misses: u32,
    ready: Option<Ready>,
}

struct Ready {
    /// The device and the settings' epoch.
    place: (usize, u64),
    takes_host: bool,
    known: Vec<Known>,
    prepared: Prepared,
}

/// The argument that was last given in a place.
struct Known {
    arg: spry_arg,
    buffer: Option<Located<Buffer>>,
    written: bool,
    /// Of a scalar.
    dtype: Dtype,
}

/// Bit `k` is set if argument `k` is host data.
pub fn host_places(args: &[spry_arg]) -> u64 {
    args.iter().rfold(0, |bits, arg| bits << 1 | u64::from(arg.kind == SPRY_ARG_HOST))
}

impl Repeat {
    /// `None` if the launch must take the whole way, which also words any refusal. With `takes_host`, it waits.
    ///
    /// # Safety
    /// If `takes_host`, host data in `args` is as the header requires.
    #[inline(always)]
    pub unsafe fn launch(&mut self, stream: &Stream, args: &[spry_arg], takes_host: bool) -> Option<Result<()>> {
        let Ready { place, known, prepared, .. } =
            self.ready.as_mut().filter(|ready| takes_host || !ready.takes_host)?;
        if *place != (stream.device().index, settings::code_epoch()) || known.len() != args.len() {
            return None;
        }
        let mut pins = ArrayVec::<_, MOST_ARGUMENTS>::new();
        let mut accesses = ArrayVec::<_, MOST_ARGUMENTS>::new();
        for (index, (known, arg)) in known.iter_mut().zip(args).enumerate() {
            if (known.arg.kind, known.arg.dtype) != (arg.kind, arg.dtype) {
                return None;
            }
            if let Some(handle) = &mut known.buffer {
                let buffer = if known.arg.bits[0] == arg.bits[0] {
                    handle.pin()?
                } else {
                    let buffer = BUFFERS.try_get(arg.bits[0])?;
                    let usable = Argument::Buffer { buffer: &buffer, written: known.written }.check(stream.device());
                    (usable.is_ok() && buffer.storage.is_placed() && prepared.replace(index, buffer.view()))
                        .then_some(())?;
                    (*handle, known.arg.bits[0]) = (buffer.located(arg.bits[0]), arg.bits[0]);
                    buffer
                };
                // SAFETY: the storage lives as long as the pin, which outlasts `accesses`.
                accesses.push(Access { storage: unsafe { &*Arc::as_ptr(&buffer.storage) }, writes: known.written });
                pins.push(buffer);
            } else if arg.kind != SPRY_ARG_SCALAR && known.arg.bits != arg.bits {
                let moves = arg.kind == SPRY_ARG_HOST && known.arg.bits[1] == arg.bits[1];
                (moves && prepared.replace_host_data(index, arg.bits[0])).then_some(())?;
                known.arg.bits[0] = arg.bits[0];
            }
        }
        prepared.is_clear().then_some(())?;
        self.misses = 0;
        let scalar = |index: usize| Scalar::new(known[index].dtype, args[index].bits);
        // SAFETY: every buffer is among the accesses, and the caller vouches for host data.
        Some(unsafe { prepared.run(&mut stream.work(&accesses), scalar, takes_host) })
    }

    /// Takes note of a launch that went the whole way and succeeded.
    #[inline]
    pub fn observe(&mut self, stream: &Stream, definition: &Definition, args: &[spry_arg], values: &[Value]) {
        let likeness = values.iter().fold(stream.device().index as u64, |digest, value| {
            let word = match value {
                Value::Array(view) => view.layout.count() as u64 ^ view.dtype as u64,
                Value::Scalar(scalar) => scalar.dtype as u64,
                Value::Size(size) => *size as u64,
            };
            digest.wrapping_mul(31).wrapping_add(word)
        });
        self.misses = if likeness == self.likeness { self.misses.wrapping_add(1) } else { 1 };
        self.likeness = likeness;
        if self.misses >= MISSES_BEFORE_PREPARING && self.misses.is_power_of_two() && args.len() <= MOST_ARGUMENTS {
            self.ready = Ready::new(stream, definition, args, values);
        }
    }
}

impl Ready {
    #[cold]
    fn new(stream: &Stream, definition: &Definition, args: &[spry_arg], values: &[Value]) -> Option<Self> {
        let (place, on_host) = ((stream.device().index, settings::code_epoch()), host_places(args));
        let known = args.iter().enumerate().map(|(index, &arg)| Known {
            arg,
            buffer: BUFFERS.locate(arg.bits[0]).filter(|_| matches!(arg.kind, SPRY_ARG_BUFFER | SPRY_ARG_CONST_BUFFER)),
            written: writes(definition)(index),
            dtype: if let Value::Scalar(scalar) = values[index] { scalar.dtype } else { Dtype::Bool },
        });
        let prepared = Prepared::new(stream, definition, values, on_host)?;
        Some(Self { place, takes_host: on_host != 0, known: known.collect(), prepared })
    }
}
