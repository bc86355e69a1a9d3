//! Running any operation: find its plan, copy the inputs that an output would overwrite too soon, and submit.

use super::argument::{Argument, Resolved};
use super::cache::with_plan;
use super::copy::{CopyElements, snapshot};
use super::operation::{Operation, Plan};
use super::signature::{Signature, phase_mask};
use crate::base::Result;
use crate::kernel::{Operand, Operands, Revision};
use crate::layout::View;
use crate::runtime::{Storage, Stream, Work};
use smallvec::SmallVec;

#[inline]
pub fn run(stream: &Stream, operation: &impl Operation, arguments: &[Argument]) -> Result<()> {
    let mut resolved = Resolved::default();
    resolved.fill(stream.device(), operation, arguments)?;
    submit(&mut stream.work(&resolved.accesses), operation, &resolved.operands)
}

/// Checks, compiles and plans, and runs nothing.
pub fn dry_run(stream: &Stream, operation: &impl Operation, arguments: &[Argument]) -> Result<()> {
    let mut resolved = Resolved::default();
    resolved.fill(stream.device(), operation, arguments)?;
    submit(&mut Work::dry_run(stream), operation, &resolved.operands)
}

/// The operands lie in memory that `work` may touch.
#[inline]
pub fn submit(work: &mut Work, operation: &impl Operation, operands: &[Operand]) -> Result<()> {
    with_plan(work, operation, operands, |work, plan| submit_planned(work, operation, plan, operands))
}

/// The source broadcasts, and is read as it was before the copy.
#[inline]
pub fn copy(work: &mut Work, source: View, destination: View) -> Result<()> {
    submit(work, &CopyElements, &[Operand::Array(source), Operand::Array(destination)])
}

#[inline]
fn submit_planned(work: &mut Work, operation: &dyn Operation, plan: &mut dyn Plan, operands: &[Operand]) -> Result<()> {
    match plan.aliased_inputs(operands)? {
        0 => plan.submit(work, operands),
        aliased => submit_on_copies(work, operation, operands, aliased),
    }
}

/// Bit `k` of `aliased` says that operand `k` is read from a copy.
#[inline(never)]
fn submit_on_copies(work: &mut Work, operation: &dyn Operation, operands: &[Operand], aliased: u64) -> Result<()> {
    let mut copies = Vec::new();
    for (position, operand) in operands.iter().enumerate().take(u64::BITS as usize) {
        if let Operand::Array(view) = operand
            && aliased >> position & 1 == 1
        {
            copies.push((position, view.dtype, snapshot(work, *view)?));
        }
    }
    let mut operands = Operands::from(operands);
    for (position, dtype, (pointer, layout)) in &copies {
        operands[*position] = Operand::Array(View::new(*pointer, *dtype, layout));
    }
    with_plan(work, operation, &operands, |work, plan| plan.submit(work, &operands))
}

/// The plan of one step of a program, which no cache can take away. It is made again only when a replacement is aligned
/// otherwise.
#[derive(Default)]
pub struct KeptPlan {
    signature: Signature,
    plan: Option<Box<dyn Plan>>,
    /// Whether the plan is one launch, which `submit_revised` can repeat.
    is_ready: bool,
}

impl KeptPlan {
    /// Every call has the same operation and device.
    pub fn submit(&mut self, work: &mut Work, operation: &dyn Operation, operands: &[Operand]) -> Result<()> {
        let phase_mask = phase_mask(work.device());
        self.is_ready = false;
        let plan = match self.plan.take() {
            Some(plan) if self.signature.matches(operands, phase_mask) => plan,
            spare => {
                self.signature.set(operands, phase_mask);
                operation.plan(work, operands, spare)?
            }
        };
        submit_planned(work, operation, &mut **self.plan.insert(plan), operands)
    }

    /// Prepares `submit_revised`, if the plan allows it. The operands are those that were last submitted.
    pub fn make_ready(&mut self, operands: &[Operand]) {
        let has_whole_bytes = operands.iter().filter_map(Operand::array).all(|view| view.dtype.bits() >= 8);
        self.is_ready = has_whole_bytes && self.plan.as_mut().is_some_and(|plan| plan.make_ready(operands));
    }

    #[inline]
    pub fn is_ready(&self) -> bool {
        self.is_ready
    }

    /// As `submit`, for operands that are aligned and overlap as the last did. `None` if nothing was done.
    ///
    /// # Safety
    /// The plan is ready, and the revisions put each of its arrays in memory that `work` may touch.
    #[inline]
    pub unsafe fn submit_revised(&mut self, work: &mut Work, revisions: &[(usize, Revision)]) -> Option<Result<()>> {
        let launch = self.plan.as_mut()?.ready_launch(revisions)?;
        // SAFETY: the caller's promise.
        Some(unsafe { work.launch(launch) })
    }

    /// As `Plan::add_own_storage`.
    pub fn add_own_storage<'a>(&'a self, found: &mut SmallVec<[&'a Storage; 8]>) {
        if let Some(plan) = &self.plan {
            plan.add_own_storage(found);
        }
    }
}
