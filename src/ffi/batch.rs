//! Several calls in one array.

use super::arguments::{with_arguments, writes};
use super::boundary::{array, guard};
use super::constants::*;
use super::error::spry_error;
use super::objects::{self, Kernel};
use super::target::{Mode, Target};
use super::types::{spry_arg, spry_buffer, spry_kernel, spry_stream};
use super::{builtin, fft};
use crate::base::Result;
use crate::layout::Axes;
use crate::ops;
use smallvec::SmallVec;

const MAX_ENTRIES: usize = 1 << 24;
const COMMAND_NAMES: [&str; 4] = ["launch", "reduce", "fft", "copy"];

fn command_name(entry: &spry_arg) -> Option<&'static str> {
    COMMAND_NAMES.get(entry.kind.checked_sub(SPRY_COMMAND_LAUNCH)? as usize).copied()
}

fn run_command(target: &Target, command: &spry_arg, entries: &[spry_arg], mode: Mode) -> Result<()> {
    let is_axis = |entry: &&spry_arg| matches!(entry.kind, SPRY_ARG_AXIS | SPRY_ARG_ALL_AXES);
    let (args, axis_entries) = entries.split_at(entries.len() - entries.iter().rev().take_while(is_axis).count());
    let takes_axes = matches!(command.kind, SPRY_COMMAND_REDUCE | SPRY_COMMAND_FFT);
    require!(takes_axes || axis_entries.is_empty(), "an axis was given, but this command takes none");
    let listed: SmallVec<[i32; 8]> = axis_entries
        .iter()
        .map(|entry| (entry.bits[0] as i64).clamp(i32::MIN.into(), i32::MAX.into()) as i32)
        .collect();
    let axes = match axis_entries.iter().any(|entry| entry.kind == SPRY_ARG_ALL_AXES) {
        true if listed.len() > 1 => bail!(Argument, "all axes were given together with other axes"),
        true => Axes::All,
        false => Axes::Listed(&listed),
    };
    if matches!(command.kind, SPRY_COMMAND_LAUNCH | SPRY_COMMAND_REDUCE) {
        let kernel = Kernel::of(spry_kernel { id: command.bits[0] })?;
        let kernel = ops::Kernel { definition: kernel.definition(Some(takes_axes))?, axes };
        return with_arguments(args, writes(&kernel), |arguments| target.issue(mode, &kernel, arguments));
    }
    let [
        first @ spry_arg { kind: SPRY_ARG_BUFFER | SPRY_ARG_CONST_BUFFER, .. },
        second @ spry_arg { kind: SPRY_ARG_BUFFER, .. },
    ] = args
    else {
        bail!(Argument, "{} entries follow it; expected two buffers", args.len());
    };
    let [first, second] = [first, second].map(|arg| spry_buffer { id: arg.bits[0] });
    if command.kind == SPRY_COMMAND_COPY {
        return builtin::copy(
            target,
            &*objects::buffer(first, "source")?,
            &*objects::buffer(second, "destination")?,
            mode,
        );
    }
    let [direction, norm] = command.bits.map(|value| value.min(u32::MAX.into()) as u32);
    fft::transform(target, mode, [first, second], axes, [direction, norm, 0])
}

/// Runs commands in order, or records them. Each `spry_command_*` entry is followed by its own entries: a launch by its
/// arguments, a reduction by its arguments and axes, a transform by in, out and axes, and a copy by source and
/// destination. All are checked before any runs, and an error starts like "command 2 (launch): ", counting from 0.
/// Waits only if a command does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_batch(stream: spry_stream, entries: *const spry_arg, count: usize) -> *mut spry_error {
    guard(|| {
        // SAFETY: the pointer is as the header requires.
        let (target, entries) = (Target::of(stream)?, unsafe { array(entries, count, MAX_ENTRIES, "entries")? });
        let commands = || entries.chunk_by(|_, next| command_name(next).is_none()).enumerate();
        // The first command refuses itself before anything has run, so it needs no check of its own on a stream.
        for (mode, skipped) in [(Mode::DryRun, 1), (Mode::Perform, 0)] {
            for (number, command) in commands().skip(skipped) {
                let name = command_name(&entries[0]).and(command_name(&command[0]));
                let name = name
                    .ok_or_else(|| error!(Argument, "entries[0] has kind {}; expected a command", entries[0].kind))?;
                let outcome = run_command(&target, &command[0], &command[1..], mode);
                outcome.map_err(|error| error.within(format_args!("command {number} ({name})")))?;
            }
        }
        Ok(())
    })
}
