//! Compiling ahead: the kernels that a process has used, saved with their code for stated targets.
//!
//! A bundle holds recipes as well as binaries, so a later spry or another kind of device can build them anew.

mod convert;
mod recipes;
mod v1;

pub use recipes::{recipe_count, remember, remember_general, remember_variant, remember_whole};

use crate::backend::{self, Unit};
use crate::base::{Code, Result, parallel};
use crate::runtime::sealed::{self, Digest};
use crate::runtime::{Device, code};
use parking_lot::Mutex;
use recipes::Job;
use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use v1::{Contents, VERSION};

const MAGIC: &[u8; 8] = b"SPRYBNDL";
const MAX_FILE_BYTES: u64 = 4 << 30;

/// No targets means those of the devices in use.
pub fn save(path: &Path, targets: Option<&str>) -> Result<()> {
    let mut targets: Vec<_> = match targets {
        Some(list) => {
            list.split(',').map(|target| target.trim().to_lowercase()).filter(|target| !target.is_empty()).collect()
        }
        None => Device::in_use().iter().map(|device| device.backend.target().to_owned()).collect(),
    };
    if targets.is_empty() {
        targets.push(Device::named(None)?.backend.target().to_owned());
    }
    let (recipes, mut jobs) = (recipes::all(), BTreeMap::new());
    for target in targets {
        let dialect = backend::dialect_of(&target).map_err(|error| error.within("targets"))?;
        for recipe in &recipes {
            jobs.extend(
                recipes::jobs(recipe, dialect)?
                    .into_iter()
                    .map(|job| ((code::bundle_key(&job.unit), target.clone()), job)),
            );
        }
    }
    let (jobs, built): (Vec<_>, _) = (jobs.into_iter().collect(), Mutex::new(Vec::new()));
    parallel::for_each(jobs.len(), jobs.len(), |range| {
        for ((_, target), job) in &jobs[range] {
            let outcome = build(job, target).map_err(|error| error.within(format_args!("{} for {target}", job.name)));
            built.lock().push(outcome.map(|(key, binary)| ((key, target.clone()), binary)));
        }
    });
    let contents = Contents { recipes, code: built.into_inner().into_iter().collect::<Result<_>>()? };
    let bytes = postcard::to_stdvec(&contents).map_err(|cause| error!(Internal, "{cause}"))?;
    write_whole(path, &sealed::seal(MAGIC, VERSION, &bytes))
        .map_err(|cause| error!(Argument, "path {} cannot be written: {cause}", path.display()))
}

/// The binary, and the key of the unit that it was built from.
fn build(job: &Job, target: &str) -> Result<(Digest, Vec<u8>)> {
    let build_unit = |unit: &Unit| Ok((code::bundle_key(unit), code::build(target, unit, &job.name)?));
    build_unit(&job.unit).or_else(|error: crate::base::Error| match &job.fallback {
        Some(unit) if matches!(error.code(), Code::Compile | Code::Unavailable) => build_unit(unit),
        _ => Err(error),
    })
}

/// An earlier file at `path` is lost only once the new one is complete.
fn write_whole(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o644)).tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

pub fn load(path: &Path) -> Result<()> {
    let at_fault = |error: crate::base::Error| error.within(format_args!("bundle {}", path.display()));
    let bytes = read(path).map_err(|cause| at_fault(error!(Argument, "the file cannot be read: {cause}")))?;
    let contents: Contents = postcard::from_bytes(sealed::open(MAGIC, VERSION, &bytes).map_err(at_fault)?)
        .map_err(|cause| at_fault(error!(Argument, "the file is damaged: {cause}")))?;
    let cpu = backend::cpu_device();
    let mut cpu_targets = contents
        .code
        .keys()
        .map(|(_, target)| target)
        .filter(|target| backend::dialect_of(target).ok() == Some(cpu.dialect()));
    if let Some(built) = cpu_targets.clone().next().filter(|_| !cpu_targets.any(|target| cpu.runs(target)))
        && backend::compiler(cpu.target()).is_err()
    {
        let own = cpu.target();
        return Err(at_fault(error!(
            Unsupported,
            "its CPU code needs {built}, this CPU is {own}, and there is no compiler to rebuild it"
        )));
    }
    contents.recipes.into_iter().for_each(recipes::keep);
    contents.code.into_iter().for_each(|((key, target), binary)| code::add_bundled(key, target, binary));
    Ok(())
}

/// Stops after the magic if that is wrong, so that a huge or endless file of another kind is refused at once.
fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let (file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
    (&file).take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
    if bytes == MAGIC {
        file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
