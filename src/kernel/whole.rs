//! Whole CUDA kernels, from source or PTX, and their loaded code.

use super::definition::clean;
use super::{Options, bundle};
use crate::backend::{Dialect, Entry, Function, Product, Unit};
use crate::base::{Result, settings};
use crate::codegen::{is_identifier, whole_kernel_source};
use crate::runtime::{Work, code};
use parking_lot::RwLock;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The device and the settings' epoch.
type Setup = (usize, u64);

pub struct WholeKernel {
    /// No other whole kernel ever has this number.
    pub serial: u64,
    unit: Unit,
    entry: Entry,
    loaded: RwLock<Vec<(Setup, Arc<dyn Function>)>>,
}

impl WholeKernel {
    pub fn new(code: &str, is_assembly: bool, entry: &str, options: &Options) -> Result<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        let entry = entry.trim();
        require!(is_identifier(entry), "entry \"{entry}\" is not the name of an extern \"C\" function");
        let preamble = if options.preamble.is_empty() {
            String::new()
        } else {
            format!("{}\n#line 1 \"code\"\n", clean(options.preamble))
        };
        let (source, product) = match is_assembly {
            true => (clean(code) + "\n", Product::Assembly),
            false => (whole_kernel_source(Dialect::Cuda, &(preamble + &clean(code))), Product::WholeKernel),
        };
        let (flags, fast_math) = options.compiler_options()?;
        let unit = Unit { source, flags, fast_math, product };
        Ok(Self {
            serial: SERIAL.fetch_add(1, Relaxed),
            unit,
            entry: Entry { symbol: entry.to_owned(), generated: false },
            loaded: RwLock::default(),
        })
    }

    pub fn name(&self) -> &str {
        &self.entry.symbol
    }

    pub fn load(&self, work: &mut Work) -> Result<Arc<dyn Function>> {
        let device = work.device();
        if device.backend.dialect() != Dialect::Cuda {
            bail!(
                Unsupported,
                "kernel {} is a whole CUDA kernel, and cannot run on device {}",
                self.name(),
                device.id()
            );
        }
        let setup = (device.index, settings::code_epoch());
        if let Some((_, function)) = self.loaded.read().iter().find(|(known, _)| *known == setup) {
            return Ok(function.clone());
        }
        work.pause();
        let function = code::load(device, &self.unit, &self.entry)
            .map_err(|error| error.within(format_args!("kernel {}", self.name())))?;
        bundle::remember_whole(&self.unit, self.name());
        let mut loaded = self.loaded.write();
        loaded.retain(|((known_device, _), _)| *known_device != device.index);
        loaded.push((setup, function.clone()));
        Ok(function)
    }
}
