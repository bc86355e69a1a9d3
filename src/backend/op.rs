//! The operations that a queue takes. Everything that spry does on a device is a sequence of these.

use super::{Function, LibraryCall};
use crate::base::Result;
use crate::layout::{Address, Dtype, Space};
use std::borrow::Cow;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Grid {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    pub shared_bytes: u32,
    /// Whether further blocks would do nothing.
    pub elastic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    If,
    Unless,
    While,
}

impl Condition {
    /// Does on the host what `Op::Conditional` means. Both calls take `state`.
    pub fn drive<S>(
        self,
        state: &mut S,
        read_flag: impl Fn(&mut S) -> Result<u8>,
        mut run_body: impl FnMut(&mut S) -> Result<()>,
    ) -> Result<()> {
        while (read_flag(state)? != 0) == (self != Self::Unless) {
            run_body(state)?;
            if self != Self::While {
                break;
            }
        }
        Ok(())
    }
}

/// Borrowed on its way to a queue, owned in a program.
#[derive(Clone)]
pub enum Op<'a> {
    Launch {
        function: Cow<'a, Arc<dyn Function>>,
        grid: Grid,
        arguments: Cow<'a, [u8]>,
    },
    /// Between any two memories that the device can reach. The ranges do not overlap.
    Copy {
        source: u64,
        destination: u64,
        bytes: u64,
    },
    Call {
        call: Cow<'a, Arc<dyn LibraryCall>>,
        addresses: Cow<'a, [u64]>,
    },
    /// For the CPU only, which needs no compiler for it. Operand 0 of the space is the destination, which is at
    /// `to`; operand 1 is at `from`, or is `constant` if there is one.
    Move {
        space: Box<Space>,
        dtype: Dtype,
        to: Address,
        from: Address,
        constant: Option<[u64; 2]>,
    },
    /// The body runs as the condition says of the byte at `flag`, which is read when the work before has run.
    Conditional {
        condition: Condition,
        flag: u64,
        body: Vec<Op<'static>>,
    },
    /// For the CPU only: independent sequences, each for one thread.
    Strands(Vec<Vec<Op<'static>>>),
}

impl Op<'_> {
    pub fn into_owned(self) -> Op<'static> {
        match self {
            Op::Launch { function, grid, arguments } => Op::Launch {
                function: Cow::Owned(function.into_owned()),
                grid,
                arguments: arguments.into_owned().into(),
            },
            Op::Copy { source, destination, bytes } => Op::Copy { source, destination, bytes },
            Op::Call { call, addresses } => {
                Op::Call { call: Cow::Owned(call.into_owned()), addresses: addresses.into_owned().into() }
            }
            Op::Move { space, dtype, to, from, constant } => Op::Move { space, dtype, to, from, constant },
            Op::Conditional { condition, flag, body } => Op::Conditional { condition, flag, body },
            Op::Strands(strands) => Op::Strands(strands),
        }
    }

    /// How many compiled kernels this runs. Those of a conditional count once, however often it runs them.
    #[inline]
    pub fn launches(&self) -> u64 {
        match self {
            Op::Launch { .. } => 1,
            Op::Conditional { body, .. } => body.iter().map(Op::launches).sum(),
            Op::Strands(strands) => strands.iter().flatten().map(Op::launches).sum(),
            _ => 0,
        }
    }

    /// Whether a graph that holds `self` already does `other`.
    pub fn repeats(&self, other: &Op) -> bool {
        match (self, other) {
            (Op::Launch { function, grid, arguments }, Op::Launch { function: f, grid: g, arguments: a }) => {
                Arc::ptr_eq(function, f) && (grid, arguments) == (g, a)
            }
            (Op::Copy { source, destination, bytes }, Op::Copy { source: s, destination: d, bytes: b }) => {
                (source, destination, bytes) == (s, d, b)
            }
            (Op::Call { call, addresses }, Op::Call { call: c, addresses: a }) => {
                Arc::ptr_eq(call, c) && addresses == a
            }
            (Op::Conditional { condition, flag, body }, Op::Conditional { condition: c, flag: f, body: b }) => {
                (condition, flag, body.len()) == (c, f, b.len())
                    && body.iter().zip(b).all(|(op, other)| op.repeats(other))
            }
            _ => false,
        }
    }
}
