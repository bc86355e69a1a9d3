//! From source text to loaded code, through memory, bundles and the disk before any compiler.

use super::sealed::{Digest, digest};
use super::{Device, disk_cache, headers};
use crate::backend::{self, Compiler, Entry, Function, Product, Unit};
use crate::base::once_cache::OnceCache;
use crate::base::{Code, Result, counters, settings};
use parking_lot::Mutex;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

pub use disk_cache::describe as describe_disk_cache;

type Loaded = OnceCache<(usize, u64, Digest), Arc<dyn Function>>;
/// By the unit's key, then by target.
type Bundled = BTreeMap<Digest, BTreeMap<String, Arc<[u8]>>>;

static LOADED: LazyLock<Loaded> = LazyLock::new(OnceCache::new);
static BUNDLED: Mutex<Bundled> = Mutex::new(BTreeMap::new());

thread_local!(static MAY_OBTAIN: Cell<bool> = const { Cell::new(true) });

/// While `probe` runs, `load` refuses code that is not loaded yet.
pub fn without_obtaining<R>(probe: impl FnOnce() -> R) -> R {
    struct Restored(bool);
    impl Drop for Restored {
        fn drop(&mut self) {
            MAY_OBTAIN.set(self.0);
        }
    }
    let _restored = Restored(MAY_OBTAIN.replace(false));
    probe()
}

pub fn load(device: &Device, unit: &Unit, entry: &Entry) -> Result<Arc<dyn Function>> {
    let key = (device.index, settings::code_epoch(), digest(&(unit, entry)));
    LOADED.get_or_build(&key, settings::KERNEL_CACHE_ENTRIES.number() as usize, || {
        if !MAY_OBTAIN.get() {
            bail!(Unsupported, "{} is not loaded", entry.symbol);
        }
        obtain(device, unit, &entry.symbol, |binary| {
            let function = device.making_room(|| device.backend.load(binary, entry))?;
            log!("load {} on {}", entry.symbol, device.id());
            counters::LOADS.increment();
            Ok(function)
        })
    })
}

/// Hands `accept` the unit's code for `device`. Stored code that it refuses is compiled again and replaced.
pub fn obtain<T>(device: &Device, unit: &Unit, name: &str, accept: impl Fn(&[u8]) -> Result<T>) -> Result<T> {
    if unit.product == Product::Assembly {
        return accept(&[unit.source.as_bytes(), &[0]].concat());
    }
    let stored = |binary: &[u8], hits: &counters::Counter| match accept(binary) {
        Err(error) if matches!(error.code(), Code::Load | Code::Device) => None,
        outcome => Some(outcome.inspect(|_| hits.increment())),
    };
    let bundled = bundled(unit, |target| device.backend.runs(target));
    if let Some(outcome) = bundled.and_then(|binary| stored(&binary, &counters::BUNDLE_HITS)) {
        return outcome;
    }
    let compiler = backend::compiler(device.backend.target()).map_err(|error| {
        error!(
            Unavailable,
            "{error}; and no loaded bundle holds this variant for {}. To add it, run it or call spry_kernel_warm with \
             such arguments where there is a compiler, then spry_bundle_save",
            device.backend.target()
        )
    })?;
    let key = disk_key(&*compiler, unit);
    let from_disk = key.as_ref().and_then(disk_cache::read).and_then(|binary| stored(&binary, &counters::DISK_HITS));
    from_disk.unwrap_or_else(|| accept(&compile(&*compiler, key, unit, name)?))
}

/// The unit's code for a target that need not be present.
pub fn build(target: &str, unit: &Unit, name: &str) -> Result<Vec<u8>> {
    if let Some(binary) = bundled(unit, |built| built == target) {
        return Ok(binary.to_vec());
    }
    let compiler = backend::compiler(target)?;
    let key = disk_key(&*compiler, unit);
    key.as_ref().and_then(disk_cache::read).map_or_else(|| compile(&*compiler, key, unit, name), Ok)
}

/// `None` for a unit whose headers cannot be found out, which therefore never goes to the disk.
fn disk_key(compiler: &dyn Compiler, unit: &Unit) -> Option<Digest> {
    Some(digest(&(compiler.identity(), unit, headers::fingerprint(unit)?)))
}

fn compile(compiler: &dyn Compiler, key: Option<Digest>, unit: &Unit, name: &str) -> Result<Vec<u8>> {
    keep_source(unit, name);
    let began = Instant::now();
    let binary = compiler.compile(unit)?;
    counters::COMPILES.increment();
    log!("compile {name} in {} ms with {}", began.elapsed().as_millis(), compiler.identity());
    // A header that was edited meanwhile may have been read in either state.
    if let Some(key) = key.filter(|&key| disk_key(compiler, unit) == Some(key)) {
        disk_cache::write(&key, &binary);
    }
    Ok(binary)
}

fn keep_source(unit: &Unit, name: &str) {
    let folder = settings::KERNEL_SOURCE_DIR.text();
    if !folder.is_empty() {
        let name: String = name.chars().filter(|it| it.is_ascii_alphanumeric() || *it == '_').take(100).collect();
        let path =
            Path::new(&folder).join(format!("{name}-{}.cpp", &blake3::hash(unit.source.as_bytes()).to_hex()[..16]));
        if let Err(cause) = std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&path, &unit.source)) {
            log!("cannot write {}: {cause}", path.display());
        }
    }
}

/// Names a unit without naming a compiler, which the machine that loads a bundle may lack.
pub fn bundle_key(unit: &Unit) -> Digest {
    digest(&(unit, settings::CPU_FLAGS.words(), settings::CUDA_FLAGS.words()))
}

/// Of the targets that fit, later names are the more capable.
fn bundled(unit: &Unit, fits: impl Fn(&str) -> bool) -> Option<Arc<[u8]>> {
    let key = bundle_key(unit);
    BUNDLED.lock().get(&key)?.iter().rfind(|(target, _)| fits(target)).map(|(_, binary)| binary.clone())
}

pub fn add_bundled(key: Digest, target: String, binary: Vec<u8>) {
    BUNDLED.lock().entry(key).or_default().insert(target, binary.into());
}

pub fn loaded_count() -> usize {
    LOADED.len()
}

pub fn shrink_loaded(capacity: usize) {
    LOADED.shrink(capacity);
}
