//! The opt-in log of everything slow: compiles, loads, plans, allocations and waits.

use super::settings;
use std::io::Write;

macro_rules! log {
    ($($message:tt)+) => {
        if $crate::base::settings::LOG.is_on() {
            $crate::base::log::write(format_args!($($message)+));
        }
    };
}

#[cold]
pub fn write(message: std::fmt::Arguments) {
    // One write a line keeps the lines of threads and processes whole. A log that fails must not fail the call.
    let line = format!("spry: {message}\n");
    let _ = match settings::LOG.text().as_str() {
        "stderr" => std::io::stderr().write_all(line.as_bytes()),
        path => settings::open_log(path).and_then(|mut file| file.write_all(line.as_bytes())),
    };
}
