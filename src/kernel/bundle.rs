//! Compiling ahead: the kernels that a process has used, saved with their code for stated targets.
//!
//! A bundle holds recipes, not generated source, so a later spry or another kind of device can build them anew. The
//! types that a recipe reaches are the file format: changing one takes a new version and a migration.

use super::launch::ALIGNMENT;
use super::traversal::Traits;
use super::{Problem, Value};
use crate::backend::{self, Dialect, Product, Unit};
use crate::base::{Result, parallel};
use crate::codegen::{self, Routine, Variant};
use crate::layout::{Dims, Layout, View};
use crate::runtime::sealed::{self, Digest};
use crate::runtime::{Device, code};
use lru::LruCache;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::num::NonZeroUsize;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::{Arc, LazyLock};

const MAGIC: &[u8; 8] = b"SPRYBNDL";
const VERSION: u32 = 1;
const MOST_RECIPES: NonZeroUsize = NonZeroUsize::new(16_384).unwrap();
const MOST_FILE_BYTES: u64 = 4 << 30;

static RECIPES: LazyLock<Mutex<LruCache<Digest, Arc<Recipe>>>> = LazyLock::new(|| {
    let mut recipes = LruCache::unbounded();
    recipes.resize(MOST_RECIPES);
    Mutex::new(recipes)
});

#[derive(Serialize, Deserialize)]
enum Recipe {
    /// With arguments like those that it was used on.
    Generated {
        routine: Routine,
        shape: Dims,
        reduced: u64,
        arrays: Vec<Option<Example>>,
    },
    Whole {
        unit: Unit,
        name: String,
    },
}

#[derive(Serialize, Deserialize)]
struct Example {
    /// The address modulo 16 bytes, in half-bytes.
    phase: u8,
    shape: Dims,
    strides: Dims,
}

#[derive(Serialize, Deserialize)]
struct Contents {
    recipes: Vec<Arc<Recipe>>,
    /// By the unit's key and the target.
    code: BTreeMap<(Digest, String), Vec<u8>>,
}

fn keep(recipe: Arc<Recipe>) {
    let key = sealed::digest(&recipe);
    RECIPES.lock().put(key, recipe);
}

/// One example for each variant is enough, however many shapes load it again.
#[cold]
pub(super) fn remember_variant(routine: &Routine, variant: &Variant, problem: &Problem) {
    RECIPES.lock().put(sealed::digest(&(routine, format!("{variant:?}"))), recipe_of(routine, problem));
}

#[cold]
pub fn remember(routine: &Routine, problem: &Problem) {
    keep(recipe_of(routine, problem));
}

fn recipe_of(routine: &Routine, problem: &Problem) -> Arc<Recipe> {
    let example = |view: &View| Example {
        phase: (view.at % ALIGNMENT) as u8,
        shape: view.layout.shape().into(),
        strides: view.layout.strides().into(),
    };
    let arrays = problem.values.iter().map(|value| value.array().map(example)).collect();
    Arc::new(Recipe::Generated {
        routine: routine.clone(),
        shape: problem.shape.into(),
        reduced: problem.reduced,
        arrays,
    })
}

pub fn remember_whole(unit: &Unit, name: &str) {
    keep(Arc::new(Recipe::Whole { unit: unit.clone(), name: name.to_owned() }));
}

impl Recipe {
    /// What there is to compile for this dialect, and its name.
    fn unit(&self, dialect: Dialect) -> Result<Option<(Unit, String)>> {
        match self {
            Self::Whole { unit, name } => {
                Ok((dialect == Dialect::Cuda && unit.product != Product::Assembly)
                    .then(|| (unit.clone(), name.clone())))
            }
            Self::Generated { routine, shape, reduced, arrays } => {
                let place =
                    |example: &Example| Ok((example.phase.into(), Layout::new(&example.shape, &example.strides)?));
                let placed =
                    arrays.iter().map(|array| array.as_ref().map(place).transpose()).collect::<Result<Vec<_>>>()?;
                let values = placed.iter().zip(&routine.slots).map(|(placed, slot)| match placed {
                    Some((at, layout)) => Value::Array(View { at: *at, dtype: slot.dtype, layout }),
                    None => Value::Size(0),
                });
                let problem = Problem { values: &values.collect::<Vec<_>>(), shape, reduced: *reduced, band_of: None };
                let traversal = Traits::of(routine).choose(dialect, &problem);
                Ok(traversal.map(|traversal| (codegen::source(dialect, routine, &traversal.variant), routine.symbol())))
            }
        }
    }
}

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
    let recipes: Vec<_> = RECIPES.lock().iter().rev().map(|(_, recipe)| recipe.clone()).collect();
    let mut jobs = BTreeMap::new();
    for target in targets {
        let dialect = backend::dialect_of(&target).map_err(|error| error.within("targets"))?;
        for recipe in &recipes {
            jobs.extend(recipe.unit(dialect)?.map(|job| ((code::bundle_key(&job.0), target.clone()), job)));
        }
    }
    let (jobs, built): (Vec<_>, _) = (jobs.into_iter().collect(), Mutex::new(Vec::new()));
    parallel::for_each(jobs.len(), jobs.len(), |range| {
        for (key, (unit, name)) in &jobs[range] {
            let binary =
                code::build(&key.1, unit, name).map_err(|error| error.within(format_args!("{name} for {}", key.1)));
            built.lock().push(binary.map(|binary| (key.clone(), binary)));
        }
    });
    let contents = Contents { recipes, code: built.into_inner().into_iter().collect::<Result<_>>()? };
    let bytes = postcard::to_stdvec(&contents).map_err(|cause| error!(Internal, "{cause}"))?;
    write_whole(path, &sealed::seal(MAGIC, VERSION, &bytes))
        .map_err(|cause| error!(Argument, "path {} cannot be written: {cause}", path.display()))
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
    let host = backend::host();
    let mut host_targets = contents
        .code
        .keys()
        .map(|(_, target)| target)
        .filter(|target| backend::dialect_of(target).ok() == Some(host.dialect()));
    if let Some(built) = host_targets.clone().next().filter(|_| !host_targets.any(|target| host.runs(target)))
        && backend::compiler(host.target()).is_err()
    {
        let own = host.target();
        return Err(at_fault(error!(
            Unsupported,
            "its CPU code needs {built}, this CPU is {own}, and there is no compiler to rebuild it"
        )));
    }
    contents.recipes.into_iter().for_each(keep);
    contents.code.into_iter().for_each(|((key, target), binary)| code::add_bundled(key, target, binary));
    Ok(())
}

/// Stops after the magic if that is wrong, so that a huge or endless file of another kind is refused at once.
fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let (file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
    (&file).take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
    if bytes == MAGIC {
        file.take(MOST_FILE_BYTES).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

pub fn recipe_count() -> usize {
    RECIPES.lock().len()
}
