//! Which of NVIDIA's libraries to load: the newest that the driver and the cards can run.

use super::driver::{self, Driver};
use crate::base::Result;
use crate::base::settings::Setting;
use cudarc::driver::sys::CUdevice_attribute::{
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR as MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR as MINOR,
};
use libloading::Library;
use std::ops::RangeInclusive;

/// The oldest card, as a compute capability, and the oldest driver, as that counts its versions.
const OLDEST_CARD: u32 = 60;
const OLDEST_DRIVER: i32 = 12_010;
/// The major versions of CUDA that spry has been built against.
const KNOWN: RangeInclusive<i32> = 12..=13;
const OLDEST_CARD_OF_CUDA_13: u32 = 75;

/// One of the toolkit's libraries.
pub struct Component {
    /// As in `libNAME.so`.
    pub name: &'static str,
    /// What its own major version is behind CUDA's.
    pub lag: i32,
    /// Its package for pip, without the CUDA version.
    pub wheel: &'static str,
    /// It names a file outright.
    pub setting: &'static Setting,
}

/// 90 for compute capability 9.0. The error is the driver's status.
pub fn capability(driver: &Driver, device: i32) -> std::result::Result<u32, i32> {
    let attribute = |attribute| {
        let mut value = 0;
        // SAFETY: the pointer is to a local.
        let status = unsafe { (driver.cuDeviceGetAttribute)(&mut value, attribute as u32, device) };
        if status == 0 { Ok(value as u32) } else { Err(status) }
    };
    Ok(attribute(MAJOR)? * 10 + attribute(MINOR)?)
}

/// Refuses a card that spry cannot use with this driver.
pub fn require_usable(name: &str, capability: u32, driver_version: i32) -> Result<()> {
    if capability < OLDEST_CARD {
        let own = format!("{}.{}", capability / 10, capability % 10);
        bail!(Unavailable, "the {name} has compute capability {own}; spry needs a card of 6.0 (Pascal) or later");
    }
    if driver_version < OLDEST_DRIVER {
        let own = driver::version_text(driver_version);
        bail!(Unavailable, "the driver of the {name} is for CUDA {own}; install one for 12.1 or later (530 or later)");
    }
    Ok(())
}

/// The oldest of the cards that spry can use.
fn oldest_card() -> Option<u32> {
    let (driver, mut count) = (Driver::get().ok()?, 0);
    // SAFETY: the pointer is to a local.
    unsafe { ((driver.cuInit)(0) == 0 && (driver.cuDeviceGetCount)(&mut count) == 0).then_some(())? };
    let capability_of = |ordinal| {
        let mut device = 0;
        // SAFETY: the pointer is to a local.
        (unsafe { (driver.cuDeviceGet)(&mut device, ordinal) } == 0).then(|| capability(driver, device).ok())?
    };
    (0..count).filter_map(capability_of).filter(|&capability| capability >= OLDEST_CARD).min()
}

/// The newest major version of CUDA that runs here, and why no newer one does.
fn newest_usable() -> (i32, String) {
    let of_driver = driver::version().map_or(*KNOWN.end(), |version| version / 1000);
    if of_driver < *KNOWN.end() {
        return (*KNOWN.start(), format!(" The driver is for CUDA {of_driver}, and runs no later one."));
    }
    match oldest_card().filter(|&card| card < OLDEST_CARD_OF_CUDA_13) {
        Some(card) => (12, format!(" CUDA 13 does not support the card, which is sm_{card}.")),
        None => (*KNOWN.end(), String::new()),
    }
}

impl Component {
    /// # Safety
    /// Loading runs the library's constructors. A file that a setting names is trusted like the program itself.
    pub unsafe fn open(&self) -> Result<Library> {
        let (Self { name, lag, wheel, .. }, named, setting) = (self, self.setting.text(), self.setting.name);
        if !named.is_empty() {
            // SAFETY: the caller's promise.
            return unsafe { Library::new(&named) }.map_err(|cause| {
                error!(Unavailable, "{}: \"{named}\" cannot be loaded: {cause:?}", setting.to_string_lossy())
            });
        }
        let (newest, reason) = newest_usable();
        let files: Vec<_> =
            (*KNOWN.start()..=newest).rev().map(|major| format!("lib{name}.so.{}", major - lag)).collect();
        // SAFETY: the caller's promise.
        files.iter().find_map(|file| unsafe { Library::new(file) }.ok()).ok_or_else(|| {
            let wheel = if newest == 12 { format!("{wheel}-cu12") } else { wheel.to_string() };
            error!(
                Unavailable,
                "{} is missing: the loader cannot find it.{reason} Install the CUDA {newest} toolkit or pip's {wheel}, \
                 and add its folder to LD_LIBRARY_PATH or name the file in the setting {}",
                files.join(" or "),
                setting.to_string_lossy()
            )
        })
    }
}
