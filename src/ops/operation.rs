//! What every operation says of itself. Streams, batches and programs know operations only through these two traits.

use crate::base::Result;
use crate::kernel::{Bound, Operand, Revision};
use crate::layout::{Dims, Dtype, Layout, View};
use crate::runtime::{Launch, Storage, Stream, Work};
use smallvec::SmallVec;
use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

/// An operation may borrow what defines it, so that a call on a stream allocates nothing. Its operands are its inputs
/// and then its outputs.
pub trait Operation: Send + Sync {
    /// Operations with equal keys do the same to equal operands. `None` if this one is to be planned at every call.
    fn key(&self) -> Option<Key>;

    /// What a message calls the operand at this position.
    fn operand_name(&self, position: usize) -> String;

    /// One line of `spry_program_describe`, without the shape.
    fn describe(&self) -> String;

    fn effect(&self, position: usize) -> Effect;

    /// Whether the outputs depend on the operands alone, and are all that the operation changes.
    fn is_pure(&self) -> bool {
        true
    }

    /// Whether the host must wait for it as it runs, so that it cannot go on a tape.
    fn waits(&self) -> bool {
        false
    }

    /// Whether it reports indices that are out of range to its stream, so that its ops serve that stream alone.
    fn reports_faults(&self) -> bool {
        false
    }

    /// Whether the operand at this position may be a scalar as well as an array.
    fn takes_scalar(&self, _position: usize) -> bool {
        false
    }

    /// The position of a dense result that it only overwrites, and that may lie in any memory but its other operands'.
    fn movable_result(&self) -> Option<usize> {
        None
    }

    /// Refuses operands that do not fit, and gives the type of each output. An output that is `Operand::Absent` gets
    /// the type that the other operands call for.
    fn infer(&self, operands: &[Operand]) -> Result<Outputs>;

    /// The operation as a program keeps it, for operands of these types on the stream's device.
    fn retain(&self, stream: &Stream, operands: &[Operand]) -> Result<Arc<dyn Operation>>;

    /// Has bundles keep the code that serves it at any shape, unless it is steps of a generated kernel.
    fn remember_in_general(&self, _operands: &[Operand]) {}

    fn fusion(&self, _operands: &[Operand]) -> Result<Fusion> {
        Ok(Fusion::Barrier)
    }

    /// For a `Fusion::Anchor`: a run of anchors that starts with itself, and the sides before, between and after them,
    /// as one operation on `operands`.
    fn join(
        &self,
        _stream: &Stream,
        _run: &[&Fusion],
        _sides: Vec<Side>,
        _operands: &[Operand],
        _how: Joining,
    ) -> Joined {
        Err("it takes no kernels at its sides".to_owned())
    }

    /// For a `Fusion::Anchor` that cannot be joined as it is: anchors that can, and that do the same in turn.
    /// `input_is_spare` lets them overwrite the input.
    fn split(&self, _stream: &Stream, _operands: &[Operand], _input_is_spare: bool) -> Option<Parts> {
        None
    }

    /// For a `Fusion::Ends`: itself with these routines at its ends, where `None` leaves an end as it is. A routine's
    /// last slots are its ports, and its others replace the end's operands. `operands` are the present ones.
    fn with_sides(&self, _sides: Vec<Option<Bound>>, _operands: &[Operand]) -> Joined {
        Err("it takes no kernels at its ends".to_owned())
    }

    /// Does all that depends only on the operands' dtypes, layouts and alignment, and refuses what `infer` would refuse
    /// of those. `spare` is a plan of any operation that is no longer needed, whose memory may be used again.
    fn plan(&self, work: &mut Work, operands: &[Operand], spare: Option<Box<dyn Plan>>) -> Result<Box<dyn Plan>>;
}

/// An operation made ready for operands that differ from those it was planned for only in addresses and scalar values.
pub trait Plan: Any + Send {
    /// Refuses outputs that overlap, and gives a bit for each input that an output would overwrite too soon. The caller
    /// then runs the operation on copies of those.
    fn aliased_inputs(&self, _operands: &[Operand]) -> Result<u64> {
        Ok(0)
    }

    /// No input is aliased.
    fn submit(&mut self, work: &mut Work, operands: &[Operand]) -> Result<()>;

    /// As `submit`. The result says whether the device will set the word at `flag` once the work is done.
    fn submit_with_flag(&mut self, work: &mut Work, operands: &[Operand], _flag: u64) -> Result<bool> {
        self.submit(work, operands).map(|()| false)
    }

    /// If no input is aliased, and `submit` would submit one launch and nothing more, prepares that launch.
    fn make_ready(&mut self, _operands: &[Operand]) -> bool {
        false
    }

    /// The launch that `make_ready` prepared, which holds until the plan is next changed, with new values for the
    /// operands at some positions. No array that moves may overlap another.
    fn ready_launch(&mut self, _revisions: &[(usize, Revision)]) -> Option<Launch<'_>> {
        None
    }

    /// Adds the memory of its own that what it has submitted to a tape uses.
    fn add_own_storage<'a>(&'a self, _found: &mut SmallVec<[&'a Storage; 8]>) {}
}

/// What tells an operation from all others: a name for its kind, and words of the kind's own choosing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(pub [u64; 4]);

/// What an operation does to one operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Effect {
    /// Whether the result may depend on what the elements held before.
    pub reads: bool,
    pub writes: bool,
    /// Whether a kernel indexes the operand freely, and not by one element for each of its own.
    pub scattered: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ArrayType {
    pub dtype: Dtype,
    pub shape: Dims,
}

pub type Outputs = SmallVec<[ArrayType; 2]>;

#[derive(Clone)]
pub enum Fusion {
    /// It can be steps of a generated kernel, whose slots are its operands.
    Steps {
        bound: Bound,
        /// Whether the CPU needs no compiler to run it alone.
        is_precompiled: bool,
    },
    /// A kernel can make its first operand for it, and another can take its second: see `Operation::join`. It holds
    /// what an anchor of the same kind needs to know of it.
    Anchor(Arc<dyn Any + Send + Sync>),
    /// A kernel can make or take each of these groups of operands: see `Operation::with_sides`.
    Ends(SmallVec<[End; 3]>),
    Barrier,
}

/// Operands of one shape that a primitive loads together, or stores together. Its ends come first among its operands.
#[derive(Clone, Copy)]
pub struct End {
    pub operands: usize,
    pub stores: bool,
    /// Whether the primitive goes to each element just once. Otherwise a kernel there may do nothing but make them.
    pub is_visited_once: bool,
}

/// A range along one axis of an array.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub axis: usize,
    pub start: i64,
    pub length: i64,
}

/// One side of an anchor that is being joined, or what lies between two. There a kernel updates the array in place.
pub struct Side {
    pub dtype: Dtype,
    pub layout: Layout,
    /// If the kernel has only a part of the array: the rest of an input is zero, and that of an output is not needed.
    pub span: Option<Span>,
    /// The kernel that makes or takes the array, and its slot for that. Without one, the array is this side's operand.
    pub kernel: Option<(Bound, usize)>,
    /// This side's share of the joined operation's operands.
    pub operands: Range<usize>,
}

#[derive(Clone, Copy)]
pub struct Joining {
    /// Whether one side writes elements that another reads or writes at the same index.
    pub in_place: bool,
    /// Whether the same steps will be joined for other shapes too, so that no code may be built for this one alone.
    pub shapes_vary: bool,
}

/// Why two steps stay apart.
pub type Obstacle = String;
/// Operations, each with the positions of its input and its output among the operands of the whole.
pub type Parts = Vec<(Arc<dyn Operation>, [usize; 2])>;
pub type Joined = std::result::Result<Arc<dyn Operation>, Obstacle>;

impl Key {
    /// `kind` is the name of the operation's file, or another that no other kind has, in at most 8 bytes.
    #[inline(always)]
    pub const fn new(kind: &str, [first, second, third]: [u64; 3]) -> Self {
        let mut name = [0; 8];
        name.split_at_mut(kind.len()).0.copy_from_slice(kind.as_bytes());
        Self([u64::from_le_bytes(name), first, second, third])
    }
}

impl Effect {
    pub const READ: Self = Self { reads: true, writes: false, scattered: false };
    pub const OVERWRITE: Self = Self { reads: false, writes: true, scattered: false };
    pub const UPDATE: Self = Self { reads: true, writes: true, scattered: false };
}

impl End {
    pub const LOAD: Self = Self { operands: 1, stores: false, is_visited_once: true };
    pub const RELOAD: Self = Self { is_visited_once: false, ..Self::LOAD };
    pub const STORE: Self = Self { stores: true, ..Self::LOAD };

    pub const fn times(self, operands: usize) -> Self {
        Self { operands, ..self }
    }
}

impl ArrayType {
    pub fn of(view: &View) -> Self {
        Self { dtype: view.dtype, shape: view.layout.shape().into() }
    }
}

impl Side {
    /// The array itself, at a side with no kernel.
    pub fn array<'a>(&self, operands: &[Operand<'a>]) -> Option<View<'a>> {
        operands[self.operands.clone()].first().filter(|_| self.kernel.is_none())?.array().copied()
    }

    /// Whether it is an array that goes from one anchor to the next as it is.
    pub fn is_passed_on(&self) -> bool {
        self.operands.is_empty()
    }
}

/// The spare plan, if it is of this type.
#[inline]
pub fn recycled<P: Plan>(spare: Option<Box<dyn Plan>>) -> Option<Box<P>> {
    (spare? as Box<dyn Any>).downcast().ok()
}

/// The operands of an operation that takes only arrays.
#[inline]
pub fn arrays<'a, const N: usize>(operands: &[Operand<'a>]) -> Result<[View<'a>; N]> {
    let views: arrayvec::ArrayVec<_, N> = operands.iter().take(N).filter_map(Operand::array).copied().collect();
    views.into_inner().map_err(|_| error!(Internal, "an operation was not given the {N} arrays that it takes"))
}
