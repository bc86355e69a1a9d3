//! Whole CUDA kernels, from source or PTX, launched with the caller's grid.

use super::definition::clean;
use super::{Options, Value, bundle};
use crate::backend::{Dialect, Entry, Function, Grid, Op, Product, Unit};
use crate::base::{Result, settings};
use crate::codegen::{is_identifier, whole_kernel_source};
use crate::runtime::{Work, code};
use parking_lot::RwLock;
use smallvec::SmallVec;
use std::borrow::Cow;
use std::sync::Arc;

/// The device and the settings' epoch.
type Place = (usize, u64);

pub struct WholeKernel {
    unit: Unit,
    entry: Entry,
    loaded: RwLock<Vec<(Place, Arc<dyn Function>)>>,
}

impl WholeKernel {
    pub fn new(code: &str, is_assembly: bool, entry: &str, options: &Options) -> Result<Self> {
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
        Ok(Self { unit, entry: Entry { symbol: entry.to_owned(), generated: false }, loaded: RwLock::default() })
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
        let place = (device.index, settings::code_epoch());
        if let Some((_, function)) = self.loaded.read().iter().find(|(known, _)| *known == place) {
            return Ok(function.clone());
        }
        work.pause();
        let function = code::load(device, &self.unit, &self.entry)
            .map_err(|error| error.within(format_args!("kernel {}", self.name())))?;
        bundle::remember_whole(&self.unit, self.name());
        let mut loaded = self.loaded.write();
        let outdated: Vec<_> = loaded.extract_if(.., |(known, _)| known.0 == device.index).collect();
        loaded.push((place, function.clone()));
        drop((loaded, outdated));
        Ok(function)
    }

    pub fn launch(&self, work: &mut Work, grid: Grid, args: &[Value]) -> Result<()> {
        let function = self.load(work)?;
        let expected = function.parameter_bytes();
        if let Some(count) = expected.map(<[_]>::len) {
            require!(
                args.len() == count,
                "args: {} arguments were given, but {} has {count} parameters",
                args.len(),
                self.name()
            );
        }
        let mut packed: SmallVec<[u8; 256]> = SmallVec::new();
        for (index, arg) in args.iter().enumerate() {
            let (bits, bytes) = match arg {
                Value::Array(view) => ([view.pointer(), 0], 8),
                Value::Scalar(scalar) => (scalar.bits, scalar.dtype.bytes() as usize),
                Value::Size(size) => ([*size as u64, 0], 8),
            };
            let own = expected.map_or(bytes, |sizes| sizes[index] as usize);
            require!(bytes == own, "args[{index}] has {bytes} bytes, but that parameter of {} has {own}", self.name());
            packed.resize(packed.len().next_multiple_of(bytes), 0);
            packed.extend(bits.iter().flat_map(|word| word.to_le_bytes()).take(bytes));
        }
        if grid.blocks.contains(&0) {
            return Ok(());
        }
        // SAFETY: the pointers are to storages of `work`, and what the kernel does with them is its author's business.
        unsafe { work.submit(Op::Launch { function: Cow::Borrowed(&function), grid, arguments: packed[..].into() }) }
    }
}
