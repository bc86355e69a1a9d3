//! The short cut for a launch that names the same handles as the ones before it.
//!
//! Buffers never change, so all that was checked and planned for their handles still holds while the handles live.
//! What is left is to pin them, and to write the scalars and the addresses of host data.

use super::constants::{SPRY_ARG_BUFFER, SPRY_ARG_CONST_BUFFER, SPRY_ARG_HOST, SPRY_ARG_SCALAR};
use super::objects::BUFFERS;
use super::types::spry_arg;
use crate::base::{Result, settings};
use crate::kernel::{Change, Definition, Prepared, Value};
use crate::layout::{Dtype, Scalar};
use crate::runtime::{Access, Stream};
use arrayvec::ArrayVec;

const MOST_ARGUMENTS: usize = 16;
/// Preparing costs a few ordinary launches, so arguments must come this often in a row first.
const REPEATS_BEFORE_PREPARING: u32 = 4;

#[derive(Default)]
pub struct Repeat {
    /// The device and the settings' epoch.
    place: (usize, u64),
    known: ArrayVec<Known, MOST_ARGUMENTS>,
    repeats: u32,
    prepared: Option<Prepared>,
}

struct Known {
    identity: (u32, u32, u64),
    dtype: Dtype,
    written: bool,
    /// Of an array, in bytes. Host data brings its own start each time.
    start: u64,
    length: u64,
}

/// What may not change if the preparation is to hold.
#[inline]
fn identity(arg: &spry_arg) -> (u32, u32, u64) {
    match arg.kind {
        SPRY_ARG_SCALAR => (arg.kind, arg.dtype, 0),
        SPRY_ARG_HOST => (arg.kind, arg.dtype, arg.bits[1]),
        _ => (arg.kind, arg.dtype, arg.bits[0]),
    }
}

impl Repeat {
    #[inline]
    fn matches(&self, stream: &Stream, args: &[spry_arg]) -> bool {
        self.place == (stream.device().index, settings::code_epoch())
            && self.known.len() == args.len()
            && self.known.iter().zip(args).all(|(known, arg)| known.identity == identity(arg))
    }

    /// `None` if the launch must take the whole way, which also words any refusal.
    ///
    /// # Safety
    /// If `takes_host`, host data in `args` is as the header requires.
    #[inline]
    pub unsafe fn launch(&mut self, stream: &Stream, args: &[spry_arg], takes_host: bool) -> Option<Result<()>> {
        if self.prepared.is_none() || !self.matches(stream, args) {
            return None;
        }
        let mut pins = ArrayVec::<_, MOST_ARGUMENTS>::new();
        for (index, (known, arg)) in self.known.iter().zip(args).enumerate() {
            match arg.kind {
                SPRY_ARG_BUFFER | SPRY_ARG_CONST_BUFFER => pins.push((BUFFERS.try_get(arg.bits[0])?, known.written)),
                SPRY_ARG_HOST if !(takes_host && self.is_plain_host_data(args, index)) => return None,
                _ => {}
            }
        }
        let mut accesses = ArrayVec::<_, MOST_ARGUMENTS>::new();
        for (buffer, writes) in &pins {
            accesses.push(Access { storage: &buffer.storage, writes: *writes });
        }
        let change = |index: usize| match args[index].kind {
            SPRY_ARG_SCALAR => Change::Scalar(Scalar::new(self.known[index].dtype, args[index].bits)),
            SPRY_ARG_HOST => Change::Address(args[index].bits[0] << 1),
            _ => Change::None,
        };
        Some(self.prepared.as_mut()?.submit(&mut stream.work(&accesses), change))
    }

    /// Whether it is aligned, and clear of every other array where either is written.
    #[inline]
    fn is_plain_host_data(&self, args: &[spry_arg], index: usize) -> bool {
        let (own, start) = (&self.known[index], args[index].bits[0]);
        let clear_of = |(other, (known, arg)): (usize, (&Known, &spry_arg))| {
            let theirs = if arg.kind == SPRY_ARG_HOST { arg.bits[0] } else { known.start };
            let apart = start.saturating_add(own.length) <= theirs || theirs.saturating_add(known.length) <= start;
            apart || other == index || !(own.written || known.written)
        };
        start != 0
            && start & (own.dtype.bytes().min(8) - 1) == 0
            && self.known.iter().zip(args).enumerate().all(clear_of)
    }

    /// Takes note of a launch that went the whole way and succeeded.
    #[inline]
    pub fn observe(&mut self, stream: &Stream, definition: &Definition, args: &[spry_arg], values: &[Value]) {
        if self.matches(stream, args) {
            self.repeats = self.repeats.saturating_add(1);
            // A GPU gets host data through staging, which the short cut knows nothing of.
            let is_direct = || stream.device().is_host || args.iter().all(|arg| arg.kind != SPRY_ARG_HOST);
            if self.repeats == REPEATS_BEFORE_PREPARING && is_direct() {
                self.prepare(stream, definition, values);
            }
            return;
        }
        (self.place, self.repeats, self.prepared) = ((stream.device().index, settings::code_epoch()), 1, None);
        self.known.clear();
        for arg in args.iter().take(MOST_ARGUMENTS) {
            self.known.push(Known { identity: identity(arg), dtype: Dtype::Bool, written: false, start: 0, length: 0 });
        }
        if args.len() > MOST_ARGUMENTS {
            self.place.1 = u64::MAX;
        }
    }

    #[cold]
    fn prepare(&mut self, stream: &Stream, definition: &Definition, values: &[Value]) {
        for ((known, value), parameter) in self.known.iter_mut().zip(values).zip(&definition.text.parameters) {
            known.written = parameter.output;
            match value {
                Value::Array(view) => {
                    let extent = view.extent();
                    (known.dtype, known.start) = (view.dtype, extent.start / 2);
                    known.length = extent.end.div_ceil(2) - known.start;
                }
                Value::Scalar(scalar) => known.dtype = scalar.dtype,
                Value::Size(_) => {}
            }
        }
        self.prepared = Prepared::new(stream, definition, values);
    }
}
