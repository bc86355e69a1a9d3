//! Recording and running programs.

use super::arguments::{host_data, scalar, with_arguments};
use super::boundary::{array, guard, produce, produce_as, produce_text};
use super::constants::*;
use super::error::spry_error;
use super::objects::{BUFFERS, PROGRAMS};
use super::target::{STREAMS, Target};
use super::types::{spry_arg, spry_program, spry_stream};
use crate::array::Context;
use crate::base::Result;
use crate::program::{Program, Recorder, Replacement, build};
use smallvec::SmallVec;
use std::ffi::c_char;
use std::sync::Arc;

const MAX_MARKS: usize = 1 << 20;

fn recorder(target: &Target) -> Result<&Recorder> {
    match target {
        Target::Recorder(recorder) => Ok(recorder),
        Target::Stream(_) => bail!(Argument, "recorder is an ordinary stream; expected one from spry_program_begin"),
        Target::Trace(_) => bail!(Argument, "recorder is a function's trace; expected one from spry_program_begin"),
    }
}

/// # Safety
/// As for `Program::run`.
unsafe fn run_or_record(target: &Target, program: &Program, replacements: Option<&[Replacement]>) -> Result<()> {
    match (target, target.context()) {
        (Target::Trace(_), Context::Recorder(recorder)) => program.record(recorder, replacements),
        // SAFETY: the caller's promise.
        _ => unsafe { program.run(target.live("a program's run")?, replacements) },
    }
}

/// # Safety
/// `args`, and with `takes_host` the host data in them, are as the header requires.
unsafe fn run(
    stream: spry_stream,
    program: spry_program,
    args: *const spry_arg,
    count: usize,
    takes_host: bool,
) -> Result<()> {
    let (target, program) = (Target::of(stream)?, PROGRAMS.get(program.id, "program")?);
    // SAFETY: the caller's promise.
    let args = unsafe { array(args, count, MAX_MARKS, "args")? };
    if takes_host {
        target.live("a program's run")?;
    }
    let at_fault = |index: usize| move |error: crate::base::Error| error.within(format_args!("args[{index}]"));
    let mut buffers = SmallVec::<[_; 8]>::new();
    for (index, arg) in args.iter().enumerate() {
        buffers.push(
            (arg.kind == SPRY_ARG_BUFFER)
                .then(|| BUFFERS.get(arg.bits[0], "buffer"))
                .transpose()
                .map_err(at_fault(index))?,
        );
    }
    let mut replacements = SmallVec::<[_; 8]>::new();
    for (index, (arg, buffer)) in args.iter().zip(&buffers).enumerate() {
        let replacement = match (arg.kind, buffer) {
            (_, Some(buffer)) => Ok(Replacement::Buffer(buffer)),
            (SPRY_ARG_NONE, _) => Ok(Replacement::Recorded),
            (SPRY_ARG_SCALAR, _) => scalar(arg).map(Replacement::Scalar),
            (SPRY_ARG_HOST, _) if takes_host => {
                host_data(arg).map(|(dtype, data, _)| Replacement::Host { dtype, data, count: arg.bits[1] })
            }
            (SPRY_ARG_HOST, _) => {
                Err(error!(Argument, "host data goes only to spry_launch_host and spry_program_run_host"))
            }
            (kind, _) => Err(error!(Argument, "kind {kind} is unknown here; expected a buffer, a scalar or none")),
        };
        replacements.push(replacement.map_err(at_fault(index))?);
    }
    // SAFETY: the caller's promise.
    unsafe { run_or_record(&target, &program, Some(&replacements))? };
    let has_waited = args.iter().any(|arg| arg.kind == SPRY_ARG_HOST);
    if takes_host && !has_waited { target.stream().sync() } else { Ok(()) }
}

/// Creates a recorder for the stream's device. Calls made on it, from any thread, are checked and recorded, not run;
/// those that wait or hand out memory are refused. Buffers made on it get memory at the end, and serve nowhere else
/// until then; if all their handles are freed by then, they are temporaries and may never exist. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_program_begin(stream: spry_stream, recorder: *mut spry_stream) -> *mut spry_error {
    let begin = || {
        let recorder = Recorder::new(Target::of(stream)?.live("another recorder")?.clone());
        STREAMS.insert(Target::Recorder(Arc::new(recorder))).map(|id| spry_stream { id })
    };
    // SAFETY: the pointer is as the header requires.
    unsafe { produce_as(recorder, "recorder", begin) }
}

/// Marks a scalar or a buffer as replaceable at each run. Marks are numbered from 0 in the order of these calls. Pass
/// `*out` to the recorded calls in the scalar's place. For a buffer `*out` is the buffer again, and `out` may be NULL;
/// every recorded view inside it follows a replacement. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_program_mark(
    recorder: spry_stream,
    value: spry_arg,
    out: *mut spry_arg,
) -> *mut spry_error {
    let mark = || {
        let target = STREAMS.get(recorder.id, "recorder")?;
        let recorder = self::recorder(&target)?;
        let number = with_arguments(&[value], |_| false, |value| recorder.mark(value[0]))
            .map_err(|error| error.within("value"))?;
        Ok(if value.kind == SPRY_ARG_SCALAR {
            spry_arg { kind: SPRY_ARG_MARK, bits: [number as u64, recorder.serial], ..value }
        } else {
            value
        })
    };
    let mut unwanted = spry_arg::default();
    // SAFETY: the pointer is as the header requires, or is to a local.
    unsafe { produce(if out.is_null() && value.kind != SPRY_ARG_SCALAR { &raw mut unwanted } else { out }, mark) }
}

/// Fuses, compiles and plans what was recorded. The recorder is consumed even when the call fails. The program owns all
/// that it refers to. May wait, as a first launch does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_program_end(recorder: spry_stream, out: *mut spry_program) -> *mut spry_error {
    let take = || {
        self::recorder(&*STREAMS.get(recorder.id, "recorder")?)
            .map(drop)
            .and_then(|()| STREAMS.take(recorder.id, "recorder"))
    };
    if out.is_null() {
        // SAFETY: the error is the guard's, and no one else sees it.
        unsafe { super::error::spry_error_free(guard(|| take().map(drop))) };
    }
    // SAFETY: the pointer is as the header requires.
    unsafe {
        produce(out, || PROGRAMS.insert(Box::new(build(self::recorder(&*take()?)?)?)).map(|id| spry_program { id }))
    }
}

/// Runs a program as it was recorded, on any stream of its device. Runs of one program take turns. In a function's
/// body, its steps become the function's. Does not wait, unless the program has a checked kernel.
#[unsafe(no_mangle)]
pub extern "C" fn spry_program_run(stream: spry_stream, program: spry_program) -> *mut spry_error {
    guard(|| {
        let (target, program) = (Target::of(stream)?, PROGRAMS.get(program.id, "program")?);
        // SAFETY: there is no host data.
        unsafe { run_or_record(&target, &program, None) }
    })
}

/// Runs a program as `spry_program_run` does, with one argument for each mark, for this run only; `spry_arg_none` keeps
/// what was recorded. A buffer needs the marked one's dtype, shape and strides. If it or another of the program's is
/// written, the two must not overlap. Waits only as `spry_program_run` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_program_run_with(
    stream: spry_stream,
    program: spry_program,
    args: *const spry_arg,
    count: usize,
) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    guard(|| unsafe { run(stream, program, args, count, false) })
}

/// Runs a program as `spry_program_run_with` does, but `spry_arg_host` may stand for a contiguous marked buffer: it is
/// uploaded if the program reads it, and downloaded if the program writes it. Waits for the stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_program_run_host(
    stream: spry_stream,
    program: spry_program,
    args: *const spry_arg,
    count: usize,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    guard(|| unsafe { run(stream, program, args, count, true) })
}

/// Describes a program for people, in a text for `spry_string_free`. The text has a numbered line for each step that
/// the program became, and says why a step was not fused with the next. It also names each mark that nothing uses.
/// Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_program_describe(program: spry_program, out: *mut *mut c_char) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    unsafe { produce_text(out, || Ok(PROGRAMS.get(program.id, "program")?.description.clone())) }
}

/// Frees a program. Its queued runs go on. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn spry_program_free(program: spry_program) -> *mut spry_error {
    guard(|| PROGRAMS.remove(program.id, "program"))
}
