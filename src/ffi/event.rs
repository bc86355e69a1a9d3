//! Events. Work on buffers is ordered without them; they are for timing, and for work that spry does not see.

use super::boundary::{guard, produce, produce_as};
use super::error::spry_error;
use super::objects::EVENTS;
use super::target::Target;
use super::types::{spry_event, spry_stream};
use crate::runtime::Event;

/// Creates an event behind all that has been given to the stream. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_event_record(stream: spry_stream, out: *mut spry_event) -> *mut spry_error {
    let record = || EVENTS.insert(Event::record(Target::of(stream)?.live("an event")?)?).map(|id| spry_event { id });
    // SAFETY: the pointer is as the header requires.
    unsafe { produce(out, record) }
}

/// Holds the stream's later work back until an event of any device. Waits only if the stream is the CPU's.
#[unsafe(no_mangle)]
pub extern "C" fn spry_stream_wait(stream: spry_stream, event: spry_event) -> *mut spry_error {
    guard(|| {
        let target = Target::of(stream)?;
        EVENTS.get(event.id, "event")?.hold_back(target.live("an event")?)
    })
}

/// Tells whether the work before an event has run. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_event_query(event: spry_event, done: *mut bool) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    unsafe { produce_as(done, "done", || EVENTS.get(event.id, "event")?.is_reached()) }
}

/// Waits until the work before an event has run.
#[unsafe(no_mangle)]
pub extern "C" fn spry_event_sync(event: spry_event) -> *mut spry_error {
    guard(|| EVENTS.get(event.id, "event")?.sync())
}

/// Measures the time between two events of one device. Waits for both.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_event_elapsed(start: spry_event, end: spry_event, seconds: *mut f64) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    unsafe {
        produce_as(seconds, "seconds", || EVENTS.get(end.id, "end")?.seconds_since(&*EVENTS.get(start.id, "start")?))
    }
}

/// Frees an event. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn spry_event_free(event: spry_event) -> *mut spry_error {
    guard(|| EVENTS.remove(event.id, "event"))
}
