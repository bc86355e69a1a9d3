//! Listing devices.

use super::boundary::{fixed_text, produce, produce_struct};
use super::error::spry_error;
use super::types::spry_device_info;
use crate::backend::{self, Device};

pub fn info(device: &dyn Device) -> spry_device_info {
    let (id, name) = (fixed_text(device.id()), fixed_text(&device.name()));
    spry_device_info { struct_size: 0, id, name, memory_bytes: device.memory_bytes() }
}

/// Counts the devices: the GPUs, and the CPU, which comes last. Starts no GPU, and does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_device_count(out: *mut usize) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    unsafe { produce(out, || Ok(backend::devices().count())) }
}

/// Describes device `index`, counting from 0. Starts no GPU, and does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_device_describe(index: usize, out: *mut spry_device_info) -> *mut spry_error {
    let unknown = || {
        error!(Argument, "index is {index}; expected less than {}, the number of devices", backend::devices().count())
    };
    // SAFETY: the pointer is as the header requires.
    unsafe { produce_struct(out, || backend::devices().nth(index).map(info).ok_or_else(unknown)) }
}
