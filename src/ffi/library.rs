//! The library as a whole: version, counters, settings, caches and the report.

use super::boundary::{guard, optional_text, produce_as, produce_text, text};
use super::constants::SPRY_VERSION;
use super::error::spry_error;
use super::objects::*;
use super::target::STREAMS;
use super::types::spry_dtype;
use crate::base::{Result, counters, settings};
use crate::layout::Dtype;
use crate::ops::{self, fft};
use crate::runtime::{Device, Figures, code};
use crate::{backend, kernel};
use std::ffi::{CStr, c_char};

enum Source {
    Process(fn() -> u64),
    /// Summed over pools, unless a suffix names one.
    Memory(fn(&Figures) -> u64),
    Transforms,
}

const COUNTERS: [(&CStr, Source); 34] = [
    (c"cpu.parallel_runs", Source::Process(|| counters::PARALLEL_RUNS.get())),
    (c"device.context_switches", Source::Process(|| counters::CONTEXT_SWITCHES.get())),
    (c"fft.cache_bytes", Source::Transforms),
    (c"fft.cache_evictions", Source::Transforms),
    (c"fft.cache_hits", Source::Transforms),
    (c"fft.cache_misses", Source::Transforms),
    (c"fft.plans_cached", Source::Transforms),
    (c"fft.plans_created", Source::Transforms),
    (c"function.cache_evictions", Source::Process(|| counters::FUNCTION_EVICTIONS.get())),
    (c"function.cache_hits", Source::Process(|| counters::FUNCTION_HITS.get())),
    (c"function.cached", Source::Process(cached_traces)),
    (c"function.traces", Source::Process(|| counters::FUNCTION_TRACES.get())),
    (c"handles.buffers", Source::Process(|| BUFFERS.live())),
    (c"handles.events", Source::Process(|| EVENTS.live())),
    (c"handles.fft_plans", Source::Process(|| FFT_PLANS.live())),
    (c"handles.functions", Source::Process(|| FUNCTIONS.live())),
    (c"handles.kernels", Source::Process(|| KERNELS.live())),
    (c"handles.live", Source::Process(live_handles)),
    (c"handles.programs", Source::Process(|| PROGRAMS.live())),
    (c"handles.streams", Source::Process(|| STREAMS.live())),
    (c"kernel.bundle_hits", Source::Process(|| counters::BUNDLE_HITS.get())),
    (c"kernel.cached", Source::Process(|| code::loaded_count() as u64)),
    (c"kernel.compiles", Source::Process(|| counters::COMPILES.get())),
    (c"kernel.disk_hits", Source::Process(|| counters::DISK_HITS.get())),
    (c"kernel.launches", Source::Process(|| Device::in_use().iter().map(|device| device.launches()).sum())),
    (c"kernel.loads", Source::Process(|| counters::LOADS.get())),
    (c"kernel.replays", Source::Process(|| counters::REPLAYS.get())),
    (c"memory.backend_allocations", Source::Memory(|pool| pool.backend_allocations)),
    (c"memory.backend_frees", Source::Memory(|pool| pool.backend_frees)),
    (c"memory.bytes_in_use", Source::Memory(|pool| pool.in_use)),
    (c"memory.bytes_peak", Source::Memory(|pool| pool.peak)),
    (c"memory.bytes_reserved", Source::Memory(|pool| pool.reserved)),
    (c"memory.bytes_reserved_peak", Source::Memory(|pool| pool.reserved_peak)),
    (c"stream.waits", Source::Process(|| counters::STREAM_WAITS.get())),
];

fn live_handles() -> u64 {
    STREAMS.live()
        + BUFFERS.live()
        + KERNELS.live()
        + EVENTS.live()
        + FFT_PLANS.live()
        + PROGRAMS.live()
        + FUNCTIONS.live()
}

fn cached_traces() -> u64 {
    let removed = counters::FUNCTION_ENTRIES_REMOVED.get();
    counters::FUNCTION_ENTRIES_ADDED.get().saturating_sub(removed)
}

fn stat(full_name: &str) -> Result<u64> {
    let full_name = full_name.to_lowercase();
    let (name, place) =
        full_name.split_once('@').map_or((&*full_name, None), |(name, place)| (name, Some(place.trim())));
    let Some((_, source)) = COUNTERS.iter().find(|(known, _)| known.to_bytes() == name.trim().as_bytes()) else {
        bail!(Argument, "name: there is no counter \"{name}\"; spry_stat_name lists them");
    };
    let all = |pools: fn(&Device) -> Figures, read: fn(&Figures) -> u64| {
        Device::in_use().iter().map(|device| read(&pools(device))).sum::<u64>()
    };
    let device = || place.map(|place| Device::named(Some(place))).transpose();
    Ok(match (source, place) {
        (Source::Process(read), None) => read(),
        (Source::Process(_), Some(_)) => {
            bail!(Argument, "name: \"{full_name}\" has a device, but {name} is for the whole process")
        }
        (&Source::Memory(read), None) => all(Device::own_memory, read) + all(Device::page_locked_memory, read),
        (&Source::Memory(read), Some("pinned")) => all(Device::page_locked_memory, read),
        (Source::Memory(read), Some(_)) => read(&Device::named(place)?.own_memory()),
        (Source::Transforms, _) => fft::stat(name.trim(), device()?).unwrap_or(0),
    })
}

fn report() -> Result<String> {
    let mut lines = vec![format!("spry {}", env!("CARGO_PKG_VERSION")), "devices:".to_owned()];
    lines.extend(backend::devices().map(|device| {
        format!(
            "  {}: {}, {} MiB, code for {}",
            device.id(),
            device.name(),
            device.memory_bytes() >> 20,
            device.target()
        )
    }));
    lines.push("libraries:".to_owned());
    lines.extend(backend::dependencies().into_iter().map(|(name, found)| match found {
        Ok(version) => format!("  {name}: found, {version}"),
        Err(error) => format!("  {name}: {error}"),
    }));
    lines.push("caches:".to_owned());
    lines.push(format!("  kernels in memory: {}", code::loaded_count()));
    lines.push(format!("  kernels on disk: {}", code::describe_disk_cache()));
    lines.push(format!("  kernels that a bundle would hold: {}", kernel::bundle::recipe_count()));
    lines.push("settings:".to_owned());
    lines.extend(
        settings::ALL.iter().map(|setting| format!("  {} = {}", setting.name.to_string_lossy(), setting.text())),
    );
    lines.extend(settings::read_environment().err().map(|error| format!("  refused: {error}")));
    lines.push("counters:".to_owned());
    for name in COUNTERS.iter().map(|(name, _)| name.to_string_lossy()) {
        lines.push(format!("  {name} = {}", stat(&name)?));
    }
    Ok(lines.join("\n") + "\n")
}

fn trim(devices: &[&Device]) -> Result<()> {
    crate::program::shrink_compositions(0);
    crate::runtime::plans::clear_all();
    devices.iter().for_each(|device| device.backend.release_caches());
    devices.iter().try_for_each(|device| device.trim())
}

/// Returns the library's `SPRY_VERSION`. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn spry_version() -> u32 {
    SPRY_VERSION
}

/// Returns NumPy's name for a dtype as a static string, or NULL if the dtype is unknown. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn spry_dtype_name(dtype: spry_dtype) -> *const c_char {
    Dtype::from_code(dtype).map_or(std::ptr::null(), |dtype| dtype.c_name().as_ptr())
}

/// Reads a counter. Those of `memory.` and `fft.` take a device, as in "memory.bytes_in_use@cuda:0"; for memory,
/// "@pinned" is page-locked memory. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_stat(name: *const c_char, value: *mut u64) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe { produce_as(value, "value", || stat(&text(name, "name")?)) }
}

/// Returns the name of counter `index` as a static string, or NULL past the last. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn spry_stat_name(index: usize) -> *const c_char {
    COUNTERS.get(index).map_or(std::ptr::null(), |(name, _)| name.as_ptr())
}

/// Changes a setting; a NULL value restores its default. Each setting is also read once from the environment,
/// "cache.dir" from `SPRY_CACHE_DIR`. Waits only if a lower "memory.limit_bytes" makes it release memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_configure(name: *const c_char, value: *const c_char) -> *mut spry_error {
    guard(|| {
        // SAFETY: the pointers are as the header requires.
        let (setting, value) = unsafe { (settings::find(&text(name, "name")?)?, optional_text(value)) };
        setting
            .set(value.as_deref())
            .map_err(|error| error.within(format_args!("value for {}", setting.name.to_string_lossy())))?;
        match setting.name.to_bytes() {
            b"kernel.cache_entries" => {
                ops::forget_plans();
                crate::program::shrink_compositions(0);
                kernel::shrink_caches(setting.number() as usize);
            }
            b"fft.cache_plans" | b"fft.cache_bytes" => fft::apply_limits(),
            b"memory.limit_bytes" if setting.is_on() => {
                let over = |device: &&Device| {
                    device.own_memory().reserved.max(device.page_locked_memory().reserved) > setting.number()
                };
                Device::in_use().into_iter().filter(over).try_for_each(Device::trim)?;
            }
            _ => {}
        }
        Ok(())
    })
}

/// Gives a setting's value, for `spry_string_free`. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_setting(name: *const c_char, out: *mut *mut c_char) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe { produce_text(out, || Ok(settings::find(&text(name, "name")?)?.text())) }
}

/// Returns the name of setting `index` as a static string, or NULL past the last. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn spry_setting_name(index: usize) -> *const c_char {
    settings::ALL.get(index).map_or(std::ptr::null(), |setting| setting.name.as_ptr())
}

/// Gives a report for people, for `spry_string_free`: devices, libraries found or missing, caches, settings and
/// counters. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_report(out: *mut *mut c_char) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    unsafe { produce_text(out, report) }
}

/// Drops idle FFT plans, gives a device's unused memory back, and resets its peaks. NULL means all devices. Waits for
/// the device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_memory_trim(device: *const c_char) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    guard(|| match unsafe { optional_text(device) } {
        Some(name) => trim(&[Device::named(Some(&name))?]),
        None => trim(&Device::in_use()),
    })
}

/// Empties the kernel cache in memory. Live handles and programs keep their code. Waits until the dropped GPU code is
/// unloaded, which is after the work that is already queued.
#[unsafe(no_mangle)]
pub extern "C" fn spry_kernel_cache_clear() -> *mut spry_error {
    guard(|| {
        ops::forget_plans();
        crate::program::shrink_compositions(0);
        kernel::shrink_caches(0);
        crate::backend::finish_destroying();
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::super::constants::*;

    #[test]
    fn the_header_has_the_version_of_the_crate() {
        assert_eq!(
            format!("{SPRY_VERSION_MAJOR}.{SPRY_VERSION_MINOR}.{SPRY_VERSION_PATCH}"),
            env!("CARGO_PKG_VERSION")
        );
        assert_eq!(SPRY_VERSION, SPRY_VERSION_MAJOR * 10_000 + SPRY_VERSION_MINOR * 100 + SPRY_VERSION_PATCH);
    }
}
