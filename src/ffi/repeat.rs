//! The short cut for a launch whose arguments are like those of the ones before it.
//!
//! Buffers never change, so all that was checked and planned for a handle still holds while it lives: it only has to
//! be pinned. Another handle, or other host data, takes its place if it has the same layout. If the stream and the
//! buffers are the very same as the last time, even the pins are left out.

use super::arguments::writes;
use super::constants::{SPRY_ARG_BUFFER, SPRY_ARG_CONST_BUFFER, SPRY_ARG_HOST, SPRY_ARG_SCALAR};
use super::handles::Located;
use super::objects::{BUFFERS, STREAMS, Target};
use super::types::{spry_arg, spry_stream};
use crate::base::{Result, settings};
use crate::kernel::{Definition, Prepared, Value};
use crate::layout::{Dtype, Scalar};
use crate::program::Argument;
use crate::runtime::{Access, Buffer, Device, Stream, Unpinned};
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
    device: &'static Device,
    /// Of the settings.
    epoch: u64,
    takes_host: bool,
    known: Vec<Known>,
    prepared: Prepared,
    /// The stream of the last launch, if `unpinned` is aimed at that and at the known buffers.
    stream: Option<(u64, Located<Target>)>,
    unpinned: Unpinned,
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

impl Known {
    #[inline]
    fn is_like(&self, arg: &spry_arg) -> bool {
        (self.arg.kind, self.arg.dtype) == (arg.kind, arg.dtype)
    }

    /// For a like argument that is not a buffer. False if the preparation does not hold for it.
    #[inline]
    fn follow(&mut self, index: usize, arg: &spry_arg, prepared: &mut Prepared) -> bool {
        if arg.kind == SPRY_ARG_SCALAR || self.arg.bits == arg.bits {
            return true;
        }
        let [data, count] = arg.bits;
        let moves = arg.kind == SPRY_ARG_HOST && self.arg.bits[1] == count && prepared.replace_host_data(index, data);
        if moves {
            self.arg.bits[0] = data;
        }
        moves
    }
}

impl Repeat {
    #[inline(always)]
    fn ready_for(ready: &mut Option<Ready>, count: usize, takes_host: bool) -> Option<&mut Ready> {
        let suits = |ready: &Ready| ready.known.len() == count && (takes_host || !ready.takes_host);
        ready.as_mut().filter(|ready| suits(ready) && ready.epoch == settings::code_epoch())
    }

    /// As `launch`, for the stream and buffers of the last launch.
    ///
    /// # Safety
    /// As for `launch`.
    #[inline(always)]
    pub unsafe fn launch_again(&mut self, on: spry_stream, args: &[spry_arg], takes_host: bool) -> Option<Result<()>> {
        let ready = Self::ready_for(&mut self.ready, args.len(), takes_host)?;
        let Ready { device, known, prepared, stream, unpinned, .. } = ready;
        // Only a host's launch needs no wait.
        let (_, stream) = stream.as_ref().filter(|(id, _)| *id == on.id && (!takes_host || device.is_host))?;
        for (index, (known, arg)) in known.iter_mut().zip(args).enumerate() {
            let same_buffer = known.arg.bits[0] == arg.bits[0];
            let holds = known.is_like(arg)
                && if known.buffer.is_some() { same_buffer } else { known.follow(index, arg, prepared) };
            holds.then_some(())?;
        }
        prepared.is_clear().then_some(())?;
        self.misses = 0;
        let launch = prepared.sole_launch(|index| Scalar::new(known[index].dtype, args[index].bits))?;
        let all_live = || {
            stream.is_live() && known.iter().all(|known| known.buffer.as_ref().is_none_or(|buffer| buffer.is_live()))
        };
        // SAFETY: it is aimed at these handles' objects, each of which is dropped or emptied only after its handle has
        // ended. The caller vouches for host data.
        unsafe { unpinned.launch(all_live, launch) }
    }

    /// `None` if the launch must take the whole way, which also words any refusal. With `takes_host`, it waits.
    /// `handle` is the stream's.
    ///
    /// # Safety
    /// If `takes_host`, host data in `args` is as the header requires.
    #[inline(always)]
    pub unsafe fn launch(
        &mut self,
        handle: spry_stream,
        stream: &Stream,
        args: &[spry_arg],
        takes_host: bool,
    ) -> Option<Result<()>> {
        let ready = Self::ready_for(&mut self.ready, args.len(), takes_host)?;
        ready.stream = None;
        let Ready { device, known, prepared, unpinned, .. } = ready;
        device.is(stream.device()).then_some(())?;
        let mut pins = ArrayVec::<_, MOST_ARGUMENTS>::new();
        let mut accesses = ArrayVec::<_, MOST_ARGUMENTS>::new();
        let mut same_buffers = true;
        for (index, (known, arg)) in known.iter_mut().zip(args).enumerate() {
            known.is_like(arg).then_some(())?;
            let Some(located) = &mut known.buffer else {
                known.follow(index, arg, prepared).then_some(())?;
                continue;
            };
            let id = arg.bits[0];
            let buffer = if known.arg.bits[0] == id {
                located.pin()?
            } else {
                let buffer = BUFFERS.try_get(id)?;
                Argument::Buffer { buffer: &buffer, written: known.written }.check_now(device).ok()?;
                prepared.replace(index, buffer.view()).then_some(())?;
                (*located, known.arg.bits[0], same_buffers) = (buffer.located(id), id, false);
                buffer
            };
            // SAFETY: the storage lives as long as the pin, which outlasts `accesses`.
            accesses.push(Access { storage: unsafe { &*Arc::as_ptr(&buffer.storage) }, writes: known.written });
            pins.push(buffer);
        }
        prepared.is_clear().then_some(())?;
        self.misses = 0;
        if same_buffers && unpinned.aim(stream, &accesses) {
            ready.stream = STREAMS.locate(handle.id).map(|located| (handle.id, located));
        }
        let scalar = |index: usize| Scalar::new(known[index].dtype, args[index].bits);
        // SAFETY: every buffer is among the accesses, and the caller vouches for host data.
        Some(unsafe { prepared.run(&mut stream.work(&accesses), scalar, takes_host) })
    }

    /// Takes note of a launch that went the whole way and succeeded.
    #[inline]
    pub fn observe(&mut self, stream: &Stream, definition: &Definition, args: &[spry_arg], values: &[Value]) {
        let any_size = host_places(args) == 0 && Prepared::is_resizable(definition, values);
        let likeness = values.iter().fold(stream.device().index as u64, |digest, value| {
            let word = match value {
                Value::Array(view) if any_size => view.dtype as u64,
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
        let (epoch, on_host) = (settings::code_epoch(), host_places(args));
        let known = args.iter().enumerate().map(|(index, &arg)| Known {
            arg,
            buffer: BUFFERS.locate(arg.bits[0]).filter(|_| matches!(arg.kind, SPRY_ARG_BUFFER | SPRY_ARG_CONST_BUFFER)),
            written: writes(definition)(index),
            dtype: if let Value::Scalar(scalar) = values[index] { scalar.dtype } else { Dtype::Bool },
        });
        let prepared = Prepared::new(stream, definition, values, on_host)?;
        Some(Self {
            device: stream.device(),
            epoch,
            takes_host: on_host != 0,
            known: known.collect(),
            prepared,
            stream: None,
            unpinned: Unpinned::new(stream, args.len()),
        })
    }
}
