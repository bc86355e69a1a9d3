//! What a primitive says of itself, and the launches that it asks for.

use crate::base::Result;
use crate::codegen::Template;
use crate::kernel::Bound;
use crate::layout::{Dtype, View};
use crate::ops::operation::{Effect, End, Key};
use smallvec::SmallVec;

pub use crate::kernel::{parts, power_above};

/// The threads in a block of most passes.
pub const THREADS: i64 = 256;

/// Its operands are those of its ends, and then any that its kernels reach directly.
pub trait Primitive: Clone + Send + Sync + 'static {
    fn key(&self) -> Key;

    fn describe(&self) -> String;

    fn ends(&self) -> SmallVec<[End; 3]>;

    /// What it does to one of the operands that follow its ends, counting from the first of them.
    fn direct_effect(&self, _number: usize) -> Effect {
        Effect { scattered: true, ..Effect::READ }
    }

    /// A reduction whose parts its kernels call. The scalars and raw arrays of that are the direct operands.
    fn text(&self) -> Option<&Bound> {
        None
    }

    fn schedule(&self, job: &Job) -> Result<Schedule>;
}

/// How closely a schedule's functions may fit the shapes.
#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    Tuned,
    /// They come from a few that serve all shapes, for a bundle that lacks the tuned ones.
    General,
    /// They are all of those few. Such a schedule is never run.
    Listing,
}

/// All that a schedule may depend on.
pub struct Job<'a> {
    pub has_threads: bool,
    pub fit: Fit,
    /// The operands that are arrays. Their addresses mean nothing.
    pub arrays: &'a [View<'a>],
    /// The size of the text's accumulator. It is 0 until the code is compiled, so it must not change the functions.
    pub accumulator_bytes: i64,
}

#[derive(Default)]
pub struct Schedule {
    pub scratch: Vec<Scratch>,
    pub passes: Vec<Pass>,
}

pub struct Scratch {
    pub bytes: i64,
    pub is_zeroed: bool,
}

/// One launch, of a function that takes the text if there is one, the sides of `ends`, and `arguments`.
pub struct Pass {
    pub template: &'static Template,
    pub function: String,
    pub ends: &'static [usize],
    pub size: Size,
    pub arguments: Vec<Given>,
}

pub enum Size {
    Blocks {
        blocks: i64,
        threads: i64,
    },
    /// The CPU deals ranges of items to its threads. `cost` is the whole work, in elements that a copy moves as fast.
    Items {
        items: i64,
        cost: i64,
    },
}

#[derive(Clone, Copy)]
pub enum Given {
    Number(i64),
    Null,
    Scratch(usize),
    /// The address of a direct operand, by its number, and so many elements on.
    Direct(usize, i64),
}

impl Job<'_> {
    pub fn is_tuned(&self) -> bool {
        self.fit == Fit::Tuned
    }
}

impl Schedule {
    pub fn of(pass: Pass) -> Self {
        Self { scratch: Vec::new(), passes: vec![pass] }
    }

    /// Memory with undefined contents, or `Given::Null` for no bytes.
    pub fn reserve(&mut self, bytes: i64) -> Given {
        self.add_scratch(Scratch { bytes, is_zeroed: false })
    }

    /// As `reserve`, for 64-bit words that are 0 when the first pass begins.
    pub fn reserve_zeroed_words(&mut self, words: i64) -> Given {
        self.add_scratch(Scratch { bytes: words.saturating_mul(8), is_zeroed: true })
    }

    fn add_scratch(&mut self, scratch: Scratch) -> Given {
        if scratch.bytes == 0 {
            return Given::Null;
        }
        self.scratch.push(scratch);
        Given::Scratch(self.scratch.len() - 1)
    }
}

impl Size {
    pub fn blocks(blocks: i64) -> Self {
        Self::Blocks { blocks, threads: THREADS }
    }
}

/// A pass's arguments, from numbers and pointers.
macro_rules! given {
    ($($argument:expr),+ $(,)?) => {
        vec![$($crate::ops::primitive::schedule::Given::from($argument)),+]
    };
}
pub(super) use given;

impl From<i64> for Given {
    fn from(number: i64) -> Self {
        Self::Number(number)
    }
}

impl From<bool> for Given {
    fn from(flag: bool) -> Self {
        Self::Number(flag.into())
    }
}

/// The greatest odd number that is no more than `count`, and at least 1. Threads whose runs in shared memory have an
/// odd length keep to different banks.
pub fn odd_below(count: i64) -> i64 {
    (count - 1).max(0) | 1
}

/// At least the size of a struct with a member of each dtype.
pub fn struct_bytes(dtypes: impl ExactSizeIterator<Item = Dtype>) -> i64 {
    (dtypes.len() as u64 * dtypes.map(Dtype::bytes).max().unwrap_or(1)) as i64
}
