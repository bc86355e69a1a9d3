//! An elementwise launch that is bound and planned once, and then run with other addresses and scalars.
//! If its arrays are all contiguous and of one shape, the binding holds for any other shape too.

use super::launch::ALIGNMENT;
use super::plan::Change;
use super::{Compiled, Definition, HostArray, Plan, Problem, Value, bind, check_overlap, run_problem};
use crate::base::Result;
use crate::codegen::Role;
use crate::layout::{Axes, Dtype, Layout, Scalar, View};
use crate::runtime::{Buffer, Launch, Storage, Stream, Work};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

pub struct Prepared {
    compiled: Arc<Compiled>,
    plan: Plan,
    /// One for each argument.
    arrays: Vec<Option<Array>>,
    rivals: Vec<Rivals>,
    /// The host arrays that a GPU must be brought, and their places among the arguments.
    staged: Vec<HostArray>,
    staged_places: Vec<usize>,
    has_scalars: bool,
    /// Whether an array has moved since the last launch that succeeded.
    moved: bool,
    resizable: bool,
    /// Whether the plan is for another shape or alignment than the arrays now have.
    outdated: bool,
}

struct Array {
    /// As in `View`.
    at: u64,
    dtype: Dtype,
    layout: Layout,
    /// Its extent if it were at 0.
    reach: Range<u64>,
}

/// An output, and another array that it must keep clear of.
struct Rivals {
    places: [usize; 2],
    /// Whether the other is an input that can be updated in place.
    may_coincide: bool,
}

impl Array {
    fn of(view: &View) -> Self {
        Self { at: view.at, dtype: view.dtype, layout: view.layout.clone(), reach: View { at: 0, ..*view }.extent() }
    }

    #[inline]
    fn ends_before(&self, other: &Self) -> bool {
        self.at.wrapping_add(self.reach.end) <= other.at.wrapping_add(other.reach.start)
    }
}

impl Prepared {
    /// For arguments that have just been launched; `None` if they need more than a launch. Bit `k` of `on_host` says
    /// that argument `k` views the caller's memory.
    pub fn new(stream: &Stream, definition: &Definition, args: &[Value], on_host: u64) -> Option<Self> {
        let (mut values, mut staged, mut staged_places) = (args.to_vec(), Vec::new(), Vec::new());
        for (place, value) in values.iter_mut().enumerate().filter(|(place, _)| on_host >> place & 1 == 1) {
            if let (Value::Array(view), false) = (value, stream.device().is_host) {
                staged.push(HostArray::of_argument(definition, place, view));
                staged_places.push(place);
                view.at = Storage::made_up_address(view.bytes()) << 1;
            }
        }
        let binding = bind(&definition.text, args, Axes::NONE).ok()?;
        let (compiled, mut plan) = (definition.bound(&binding.slots), Plan::default());
        (check_overlap(&compiled.routine, args).ok()? == 0).then_some(())?;
        run_problem(&mut Work::rehearsal(stream), &compiled, &mut plan, &binding.problem(&values)).ok()?;

        let slots = binding.slots.iter().zip(args).enumerate();
        let each = slots.filter_map(|(place, (slot, arg))| match slot.role {
            Role::Elements { written } => Some((place, written, arg.array()?)),
            _ => None,
        });
        let mut rivals = Vec::new();
        for (output, _, view) in each.clone().filter(|&(_, written, _)| written) {
            rivals.extend(each.clone().filter(|&(place, ..)| place != output).map(|(place, written, other)| Rivals {
                places: [output, place],
                may_coincide: !written && view.coincides(&View { at: view.at, ..*other }),
            }));
        }
        let arrays = args.iter().map(|arg| arg.array().map(Array::of)).collect();
        let has_scalars = binding.slots.iter().any(|slot| slot.role == Role::Scalar);
        let resizable = on_host == 0 && Self::is_resizable(definition, args);
        let (moved, outdated) = (false, false);
        Some(Self { compiled, plan, arrays, rivals, staged, staged_places, has_scalars, moved, resizable, outdated })
    }

    /// For arguments that have been launched.
    #[inline]
    pub fn is_resizable(definition: &Definition, args: &[Value]) -> bool {
        let mut layouts = args.iter().filter_map(|arg| Some(arg.array()?.layout));
        let has_raw = || definition.text.parameters.iter().any(|parameter| parameter.raw);
        layouts.next().is_some_and(|first| first.is_contiguous() && layouts.all(|other| other == first)) && !has_raw()
    }

    /// Puts another array in an argument's place. False, with nothing changed, if the binding does not hold for it.
    #[inline]
    pub fn replace(&mut self, place: usize, view: View) -> bool {
        let Some(array) = self.arrays[place].as_mut().filter(|array| array.dtype == view.dtype) else { return false };
        if array.at % ALIGNMENT != view.at % ALIGNMENT || array.layout != *view.layout {
            if !(self.resizable
                && view.layout.is_contiguous()
                && array.layout.make_contiguous(view.layout.shape()).is_ok())
            {
                return false;
            }
            (array.reach, self.outdated) = (View { at: 0, ..view }.extent(), true);
        }
        (array.at, self.moved) = (view.at, true);
        true
    }

    /// As `replace`, for host data of the same type and length. No plan depends on its alignment.
    #[inline]
    pub fn replace_host_data(&mut self, place: usize, data: u64) -> bool {
        let Some(array) = &mut self.arrays[place] else { return false };
        let fits = data != 0 && Buffer::require_aligned(View::new(data, array.dtype, &array.layout), true).is_ok();
        if fits {
            (array.at, self.moved) = (data << 1, true);
        }
        fits
    }

    /// Whether it is certain that the shapes agree, and that no output overlaps what it must not.
    #[inline]
    pub fn is_clear(&self) -> bool {
        let clear = |&Rivals { places: [output, other], may_coincide }: &Rivals| {
            let (Some(output), Some(other)) = (&self.arrays[output], &self.arrays[other]) else { return false };
            output.ends_before(other) || other.ends_before(output) || (may_coincide && output.at == other.at)
        };
        !self.moved || (self.rivals.iter().all(clear) && (!self.outdated || self.shapes_agree()))
    }

    #[inline]
    fn shapes_agree(&self) -> bool {
        let mut shapes = self.arrays.iter().filter_map(|array| Some(array.as_ref()?.layout.shape()));
        shapes.next().is_some_and(|first| shapes.all(|other| other.iter().eq(first)))
    }

    /// The launch that `run` would submit, if it would do nothing more. For arrays of which `is_clear` holds.
    #[inline(always)]
    pub fn sole_launch(&mut self, scalar: impl Fn(usize) -> Scalar) -> Option<Launch<'_>> {
        if self.outdated || !self.staged.is_empty() {
            return None;
        }
        let change = changes(&self.arrays, self.moved, self.has_scalars, scalar);
        let launch = self.plan.sole_launch(&self.compiled, change)?;
        self.moved = false;
        Some(launch)
    }

    /// `scalar` gives the argument in a place that is not an array's. Waits if `waits`.
    ///
    /// # Safety
    /// `is_clear` holds. Each array is in a storage of `work`, which is live, or is valid host data and `waits` is set.
    #[inline(always)]
    pub unsafe fn run(&mut self, work: &mut Work, scalar: impl Fn(usize) -> Scalar, waits: bool) -> Result<()> {
        if !self.staged.is_empty() {
            // SAFETY: the caller's promise.
            return unsafe { self.run_staged(work, scalar) };
        }
        if self.outdated {
            self.plan_again(work, &scalar).map_err(|error| self.blame(error))?;
        }
        let change = changes(&self.arrays, self.moved, self.has_scalars, scalar);
        self.plan.submit_changed(work, &self.compiled, change, 0).map_err(|error| self.blame(error))?;
        self.moved = false;
        if waits { work.wait() } else { Ok(()) }
    }

    #[inline(never)]
    fn plan_again(&mut self, work: &mut Work, scalar: impl Fn(usize) -> Scalar) -> Result<()> {
        let (mut values, mut shape) = (SmallVec::<[Value; 8]>::new(), &[][..]);
        for (place, array) in self.arrays.iter().enumerate() {
            match array {
                Some(Array { at, dtype, layout, .. }) => {
                    values.push(Value::Array(View { at: *at, dtype: *dtype, layout }));
                    shape = layout.shape();
                }
                None => values.push(Value::Scalar(scalar(place))),
            }
        }
        self.plan.prepare(work, &self.compiled, &Problem { values: &values, shape, reduced: 0, band_of: None })?;
        self.outdated = false;
        Ok(())
    }

    /// # Safety
    /// As for `run`.
    #[inline(never)]
    unsafe fn run_staged(&mut self, work: &mut Work, scalar: impl Fn(usize) -> Scalar) -> Result<()> {
        for (host, &place) in self.staged.iter_mut().zip(&self.staged_places) {
            self.arrays[place].iter().for_each(|array| host.data = array.at >> 1);
        }
        // SAFETY: the caller's promise.
        let staging = unsafe { HostArray::stage(work, &self.staged)? };
        let (arrays, places) = (&self.arrays, &self.staged_places);
        let change = |place: usize| match (places.iter().position(|&staged| staged == place), &arrays[place]) {
            (Some(number), _) => Change::Address(staging.pointers[number] << 1),
            (None, Some(array)) => Change::Address(array.at),
            (None, None) => Change::Scalar(scalar(place)),
        };
        let submitted = self.plan.submit_changed(work, &self.compiled, Some(change), staging.flag.unwrap_or(0));
        let announced = submitted.map_err(|error| self.blame(error))?;
        self.moved = false;
        // SAFETY: as staged.
        unsafe { HostArray::collect(work, &self.staged, &staging, announced) }
    }

    #[cold]
    fn blame(&self, error: crate::base::Error) -> crate::base::Error {
        error.within(format_args!("kernel {}", self.compiled.routine.name()))
    }
}

/// What the argument block must be told, if anything.
#[inline(always)]
fn changes(
    arrays: &[Option<Array>],
    moved: bool,
    has_scalars: bool,
    scalar: impl Fn(usize) -> Scalar,
) -> Option<impl Fn(usize) -> Change> {
    (moved || has_scalars).then_some(move |place: usize| match &arrays[place] {
        Some(array) if moved => Change::Address(array.at),
        Some(_) => Change::None,
        None => Change::Scalar(scalar(place)),
    })
}
