//! The launch path. Each thread remembers the last plan of the kernels that it uses, so a launch with the layouts of
//! the one before only patches addresses and scalars. That memory is invisible to callers, and shared with no one.

use super::{Compiled, Definition, Plan, Problem, Value, bind, binding::Binding, bundle, check_overlap, copy};
use crate::backend::Dialect;
use crate::base::fork::LeakedInChild;
use crate::base::{Result, settings};
use crate::codegen;
use crate::layout::{Axes, Dims, Dtype, Layout, View};
use crate::runtime::Work;
use smallvec::SmallVec;
use std::cell::Cell;
use std::sync::Arc;

const REMEMBERED_KERNELS: usize = 64;
/// Variants depend on addresses only up to this alignment, in half-bytes.
pub(super) const ALIGNMENT: u64 = 32;

thread_local! {
    static RECENT: LeakedInChild<[Cell<Option<Box<Recent>>>; REMEMBERED_KERNELS]> =
        const { LeakedInChild::new([const { Cell::new(None) }; REMEMBERED_KERNELS]) };
}

#[derive(Default)]
struct Recent {
    /// The definition's serial, the device and the settings' epoch; all 0 while the rest is not valid.
    key: (u64, usize, u64),
    seen: Vec<Seen>,
    shape: Dims,
    reduced: u64,
    compiled: Option<Arc<Compiled>>,
    plan: Plan,
}

/// All that a plan depends on in an argument.
enum Seen {
    Array(Dtype, u64, Layout),
    Scalar(Dtype),
    Size(i64),
}

impl Seen {
    fn of(value: &Value) -> Self {
        match value {
            Value::Array(view) => Self::Array(view.dtype, view.at % ALIGNMENT, view.layout.clone()),
            Value::Scalar(scalar) => Self::Scalar(scalar.dtype),
            Value::Size(size) => Self::Size(*size),
        }
    }

    #[inline]
    fn is(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Array(dtype, phase, layout), Value::Array(view)) => {
                (*dtype, *phase) == (view.dtype, view.at % ALIGNMENT) && layout == view.layout
            }
            (Self::Scalar(dtype), Value::Scalar(scalar)) => *dtype == scalar.dtype,
            (Self::Size(seen), Value::Size(size)) => seen == size,
            _ => false,
        }
    }
}

/// `axes` are `Axes::NONE` for an elementwise kernel.
#[inline]
pub fn run(work: &mut Work, definition: &Definition, args: &[Value], axes: Axes) -> Result<()> {
    run_announcing(work, definition, args, axes, 0).map(drop)
}

/// See `Plan::submit` for `flag` and the result.
pub(super) fn run_announcing(
    work: &mut Work,
    definition: &Definition,
    args: &[Value],
    axes: Axes,
    flag: u64,
) -> Result<bool> {
    // Taken out, so that a nested launch finds its place empty. A thread that is exiting remembers nothing.
    let place = definition.serial as usize % REMEMBERED_KERNELS;
    let mut recent = RECENT.try_with(|recent| recent[place].take()).ok().flatten().unwrap_or_default();
    let outcome = recent.run(work, definition, args, axes, flag);
    let _ = RECENT.try_with(|places| places[place].set(Some(recent)));
    outcome.map_err(|error| error.within(format_args!("kernel {}", definition.text.name)))
}

pub(super) fn forget_plans() {
    let _ = RECENT.try_with(|places| places.iter().for_each(|place| place.set(None)));
}

impl Recent {
    #[inline]
    fn run(&mut self, work: &mut Work, definition: &Definition, args: &[Value], axes: Axes, flag: u64) -> Result<bool> {
        let key = (definition.serial, work.device().index, settings::code_epoch());
        let repeats = self.key == key
            && self.seen.len() == args.len()
            && self.seen.iter().zip(args).all(|(seen, arg)| seen.is(arg))
            && axes.mask(self.shape.len())? == self.reduced;
        if !repeats {
            self.plan_anew(work, definition, args, axes, key)?;
        }
        let Some(compiled) = &self.compiled else { return Ok(false) };
        match check_overlap(&compiled.routine, args)? {
            0 => self.plan.submit(work, compiled, args, flag),
            _ => {
                let problem = Problem { values: args, shape: &self.shape, reduced: self.reduced, band_of: None };
                run_problem(work, compiled, &mut Plan::default(), &problem).map(|()| false)
            }
        }
    }

    #[inline(never)]
    fn plan_anew(
        &mut self,
        work: &mut Work,
        definition: &Definition,
        args: &[Value],
        axes: Axes,
        key: (u64, usize, u64),
    ) -> Result<()> {
        let same_kernel = std::mem::take(&mut self.key) == key;
        let binding = bind(&definition.text, args, axes)?;
        let known = self.compiled.take().filter(|compiled| same_kernel && *compiled.routine.slots == *binding.slots);
        let compiled = self.compiled.insert(known.unwrap_or_else(|| {
            self.plan.forget_variant();
            definition.bound(&binding.slots)
        }));
        self.plan.prepare(work, compiled, &binding.problem(args))?;
        self.seen.clear();
        self.seen.extend(args.iter().map(Seen::of));
        (self.key, self.shape, self.reduced) = (key, binding.shape, binding.reduced);
        Ok(())
    }
}

/// Plans and submits a bound problem. An input that an output would overwrite too soon is read from a copy.
pub fn run_problem(work: &mut Work, compiled: &Compiled, plan: &mut Plan, problem: &Problem) -> Result<()> {
    let endangered = check_overlap(&compiled.routine, problem.values)?;
    let mut copies: SmallVec<[_; 1]> = SmallVec::new();
    for (slot, value) in problem.values.iter().enumerate().take(64).filter(|(slot, _)| endangered >> slot & 1 == 1) {
        copies.extend(value.array().map(|view| copy::snapshot(work, *view)).transpose()?.map(|copy| (slot, copy)));
    }
    let mut values: SmallVec<[Value; 8]> = problem.values.into();
    for (slot, (pointer, layout)) in &copies {
        values[*slot] = Value::Array(View::new(*pointer, compiled.routine.slots[*slot].dtype, layout));
    }
    plan.prepare(work, compiled, &Problem { values: &values, ..*problem })?;
    plan.submit(work, compiled, &values, 0).map(drop)
}

/// For calls that take a kernel of either sort, and axes that only a reduction has a use for.
fn bind_either(definition: &Definition, args: &[Value], axes: Axes) -> Result<Binding> {
    bind(&definition.text, args, if definition.text.is_reduction() { axes } else { Axes::NONE })
}

/// Loads what these arguments need. `work` is a rehearsal.
pub fn warm(work: &mut Work, definition: &Definition, args: &[Value], axes: Axes) -> Result<()> {
    let binding = bind_either(definition, args, axes)?;
    let (compiled, problem) = (definition.bound(&binding.slots), binding.problem(args));
    run_problem(work, &compiled, &mut Plan::default(), &problem)?;
    // Arguments that share a variant here may need their own on the device that a bundle is built for.
    bundle::remember(&compiled.routine, &problem);
    Ok(())
}

/// The source of the variant that these arguments would get.
pub fn source(dialect: Dialect, definition: &Definition, args: &[Value], axes: Axes) -> Result<String> {
    let binding = bind_either(definition, args, axes)?;
    let compiled = definition.bound(&binding.slots);
    match compiled.traits.choose(dialect, &binding.problem(args)) {
        Some(traversal) => Ok(codegen::source(dialect, &compiled.routine, &traversal.variant).source),
        None => bail!(Argument, "args: shape {:?} has no elements, so no code is generated for it", binding.shape),
    }
}
