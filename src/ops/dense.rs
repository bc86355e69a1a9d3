//! The short way for an elementwise kernel whose arrays are all contiguous and of one shape, and whose output is new.
//!
//! Nothing can overlap such an output, and only the arrays' dtypes, length and alignment decide the launch. So those
//! name the arguments in the launch cache, and a call on other arrays of the same kind only writes in their addresses.

use super::argument::Argument;
use super::cache::{ArgumentName, with_cached_launch, with_ready_launch};
use super::dispatch::run;
use super::kernel::Kernel;
use super::operation::Operation;
use super::signature::phase_mask;
use crate::base::Result;
use crate::kernel::Revision;
use crate::runtime::{Access, Launch, Stream};
use arrayvec::ArrayVec;

const MAX_ARGUMENTS: usize = 4;

/// As `run`. The last argument is the one output, which nothing else views. The kernel has no raw parameter, uses no
/// coordinates, and has no handle, so that no launch names its arguments in another way.
#[inline(always)]
pub fn run_into_new(stream: &Stream, kernel: &Kernel, arguments: &[Argument]) -> Result<()> {
    run_if_dense(stream, kernel, arguments).unwrap_or_else(|| run_anyhow(stream, kernel, arguments))
}

#[inline(never)]
fn run_anyhow(stream: &Stream, kernel: &Kernel, arguments: &[Argument]) -> Result<()> {
    run(stream, kernel, arguments)
}

/// `None` if nothing was done.
#[inline(always)]
fn run_if_dense(stream: &Stream, kernel: &Kernel, arguments: &[Argument]) -> Option<Result<()>> {
    let (Argument::Buffer(output), device) = (arguments.last()?, stream.device()) else { return None };
    let mut names = ArrayVec::<ArgumentName, MAX_ARGUMENTS>::new();
    let mut revisions = ArrayVec::<(usize, Revision), MAX_ARGUMENTS>::new();
    let mut accesses = ArrayVec::<Access, MAX_ARGUMENTS>::new();
    for (position, argument) in arguments.iter().enumerate() {
        let (name, revision) = match argument {
            Argument::Buffer(buffer) => {
                // An input that broadcasts to the output and has as many elements has its shape too.
                let (view, count) = (buffer.view(), output.layout.count());
                let is_dense = view.layout.is_contiguous() && view.layout.count() == count && view.dtype.bits() >= 8;
                if !is_dense || !buffer.storage.device().is(device) || !buffer.storage.is_placed() {
                    return None;
                }
                accesses.push(Access { storage: &buffer.storage, writes: position + 1 == arguments.len() });
                let phase = view.at.half_bytes() & phase_mask(device);
                ([view.dtype as u64, count as u64, phase], Revision::Pointer(view.pointer()))
            }
            Argument::Scalar(scalar) => ([scalar.dtype as u64, 0, u64::MAX], Revision::Scalar(*scalar)),
            _ => return None,
        };
        names.push(name);
        revisions.push((position, revision));
    }

    let (key, mut work) = (kernel.key()?, stream.work(&accesses));
    // SAFETY: the launch was made for arrays like these, and has their addresses.
    let mut submit = |launch: Launch, _| unsafe { work.launch(launch) };
    with_ready_launch(key, device, &names, &revisions, &mut submit).or_else(|| {
        let operands: ArrayVec<_, MAX_ARGUMENTS> = arguments.iter().filter_map(|each| each.operand().ok()).collect();
        with_cached_launch(key, device, &operands, &names, &mut submit)
    })
}
