//! Whole CUDA kernels, from source or PTX, and their loaded code.

use super::definition::clean;
use super::{Options, bundle};
use crate::backend::{Dialect, Entry, Function, Product, Unit};
use crate::base::{Code, Result, settings};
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
    /// The ways to find the entry, to be tried in turn: by its plain name, and as the compiler mangles it.
    units: Vec<Unit>,
    entry: Entry,
    loaded: RwLock<Vec<(Setup, Arc<dyn Function>)>>,
}

impl WholeKernel {
    pub fn new(code: &str, is_assembly: bool, entry: &str, options: &Options) -> Result<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        let entry = entry.trim();
        let starts_as_a_name = entry.starts_with(|first: char| first.is_alphabetic() || "_:".contains(first));
        let is_valid = is_identifier(entry) || (starts_as_a_name && !is_assembly);
        require!(is_valid, "entry \"{entry}\" is not the name of a __global__ function");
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
        let may_be_plain = is_assembly || entry.starts_with("_Z") || unit.source.contains("extern");
        let mangled = (!is_assembly).then(|| unit.with_entry(entry));
        Ok(Self {
            serial: SERIAL.fetch_add(1, Relaxed),
            units: (is_identifier(entry) && may_be_plain).then_some(unit).into_iter().chain(mangled).collect(),
            entry: Entry { symbol: entry.to_owned(), generated: false, cooperative: options.cooperative },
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
        let load = |unit| code::load(device, unit, &self.entry).inspect(|_| bundle::remember_whole(unit, self.name()));
        let outcome = match (load(&self.units[0]), self.units.get(1)) {
            (Err(error), Some(other)) if matches!(error.code(), Code::Load | Code::Unavailable) => load(other),
            (outcome, _) => outcome,
        };
        let function = outcome.map_err(|error| error.within(format_args!("kernel {}", self.name())))?;
        let mut loaded = self.loaded.write();
        loaded.retain(|((known_device, _), _)| *known_device != device.index);
        loaded.push((setup, function.clone()));
        Ok(function)
    }
}
