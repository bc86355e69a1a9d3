//! The kernels that this process has used, each as a recipe from which any target's source can be generated.

use super::convert::{restore_routine, restore_unit, store_routine, store_unit};
use super::v1::{Example, Recipe};
use crate::backend::{Dialect, Product, Unit};
use crate::base::{Result, settings};
use crate::codegen::{self, Routine, Stepping, Variant};
use crate::kernel::problem::{Operand, Problem};
use crate::kernel::traversal::{Profile, VECTOR_HALF_BYTES};
use crate::layout::{Address, Layout, View};
use crate::runtime::sealed::{self, Digest};
use lru::LruCache;
use parking_lot::Mutex;
use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock};

const MAX_RECIPES: NonZeroUsize = NonZeroUsize::new(16_384).unwrap();
const GENERAL_PREFIX: &str = "general ";

static RECIPES: LazyLock<Mutex<LruCache<Digest, Arc<Recipe>>>> = LazyLock::new(|| {
    let mut recipes = LruCache::unbounded();
    recipes.resize(MAX_RECIPES);
    Mutex::new(recipes)
});

/// What there is to compile of one recipe for one dialect.
pub struct Job {
    pub name: String,
    pub unit: Unit,
    /// The unit with all indices, which is compiled if the first turns out to lack one.
    pub fallback: Option<Unit>,
}

pub fn keep(recipe: Arc<Recipe>) {
    let key = sealed::digest(&recipe);
    RECIPES.lock().put(key, recipe);
}

/// From the least recently used.
pub fn all() -> Vec<Arc<Recipe>> {
    RECIPES.lock().iter().rev().map(|(_, recipe)| recipe.clone()).collect()
}

pub fn recipe_count() -> usize {
    RECIPES.lock().len()
}

/// One example for each variant is enough, however many shapes load it again.
#[cold]
pub fn remember_variant(routine: &Routine, variant: &Variant, problem: &Problem) {
    if routine.is_staged() {
        return remember_sources(routine, problem);
    }
    if variant.steppings.contains(&Stepping::Neighbour) {
        remember_sources(routine, problem);
    }
    let key = sealed::digest(&(store_routine(routine), format!("{variant:?}")));
    RECIPES.lock().put(key, recipe_of(routine, problem));
}

#[cold]
pub fn remember(routine: &Routine, problem: &Problem) {
    keep(recipe_of(routine, problem));
}

pub fn remember_whole(unit: &Unit, name: &str) {
    keep(Arc::new(Recipe::Whole { unit: store_unit(unit), name: name.to_owned() }));
}

/// As `remember_whole`, for code that is compiled only if the settings ask for general variants.
pub fn remember_general(unit: &Unit, name: &str) {
    remember_whole(unit, &format!("{GENERAL_PREFIX}{name}"));
}

/// The format has no place for a routine with stages, or for the distances between views.
fn remember_sources(routine: &Routine, problem: &Problem) {
    for dialect in [Dialect::Cpu, Dialect::Cuda] {
        if let Some(traversal) = Profile::of(routine).choose(&dialect.limits(), problem) {
            remember_whole(&codegen::source(dialect, routine, &traversal.variant), &routine.symbol());
        }
    }
}

fn recipe_of(routine: &Routine, problem: &Problem) -> Arc<Recipe> {
    let example = |view: &View| Example {
        phase: (view.at.half_bytes() % VECTOR_HALF_BYTES) as u8,
        shape: view.layout.shape().into(),
        strides: view.layout.strides().into(),
    };
    let arrays = problem.operands.iter().map(|operand| operand.array().map(example)).collect();
    let (routine, shape, reduced) = (store_routine(routine), problem.shape.into(), problem.reduced);
    Arc::new(Recipe::Generated { routine, shape, reduced, arrays })
}

/// The recipe's own variant, if the dialect has one, and its general variant if the settings ask for that.
pub fn jobs(recipe: &Recipe, dialect: Dialect) -> Result<Vec<Job>> {
    let (routine, shape, reduced, arrays) = match recipe {
        Recipe::Generated { routine, shape, reduced, arrays } => (restore_routine(routine)?, shape, *reduced, arrays),
        Recipe::Whole { unit, name } => {
            let unit = restore_unit(unit);
            let is_wanted = settings::BUNDLE_GENERAL.is_on() || !name.starts_with(GENERAL_PREFIX);
            let is_compiled = is_wanted && dialect == codegen::dialect_of(&unit) && unit.product != Product::Assembly;
            return Ok(is_compiled.then(|| Job { name: name.clone(), unit, fallback: None }).into_iter().collect());
        }
    };
    // The examples lie far apart, so that none is taken for a neighbour of another.
    let place = |slot: i64, example: &Example| {
        let at = Address::default().offset((slot << 52) + i64::from(example.phase));
        Ok((at, Layout::new(&example.shape, &example.strides)?))
    };
    let placed = (0..).zip(arrays).map(|(slot, array)| array.as_ref().map(|example| place(slot, example)).transpose());
    let placed = placed.collect::<Result<Vec<_>>>()?;
    let operands = placed.iter().zip(&routine.slots).map(|(placed, slot)| match placed {
        Some((at, layout)) => Operand::Array(View { at: *at, dtype: slot.dtype, layout }),
        None => Operand::Absent,
    });
    let problem = Problem { operands: &operands.collect::<Vec<_>>(), shape, reduced, band_of: None };
    // A general variant depends on nothing in the example but its rank.
    let (absent, ones) = (vec![Operand::Absent; routine.slots.len()], vec![1; shape.len()]);
    let least = Problem { operands: &absent, shape: &ones, ..problem };
    let job = |routine: &Routine, is_general: bool| {
        let unit_of = |routine: &Routine| {
            let (profile, limits) = (Profile::of(routine), dialect.limits());
            let traversal =
                if is_general { profile.general(&limits, &least) } else { profile.choose(&limits, &problem) };
            Some(codegen::source(dialect, routine, &traversal?.variant))
        };
        let fallback = routine.with_all_indices().as_ref().and_then(unit_of);
        Some(Job { name: routine.symbol(), unit: unit_of(routine)?, fallback })
    };
    let general = settings::BUNDLE_GENERAL.is_on().then(|| job(&routine.with_any_strides(), true)).flatten();
    Ok(job(&routine, false).into_iter().chain(general).collect())
}
