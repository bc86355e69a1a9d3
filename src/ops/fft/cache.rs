//! The plan cache of transforms: a recipe for each request.

use super::planner;
use super::recipe::Recipe;
use super::spec::{Placement, Request, Spec};
use crate::base::{Result, settings};
use crate::layout::{Dtype, Layout};
use crate::runtime::plans::{self, Counters, Lookup, PlanCache};
use crate::runtime::{Device, Work};
use std::sync::Arc;

pub static RECIPES: PlanCache<Recipe> = PlanCache::new(&settings::FFT_CACHE_PLANS, &settings::FFT_CACHE_BYTES);

pub type Entry = plans::Entry<Recipe>;

/// A `Request` that owns its parts.
pub struct Key {
    spec: Spec,
    dtypes: [Dtype; 2],
    layouts: [Layout; 2],
    placement: Placement,
}

impl Lookup<Key> for Request<'_> {
    #[inline]
    fn matches(&self, Key { spec, dtypes, layouts, placement }: &Key) -> bool {
        *self == Request { spec, dtypes: *dtypes, layouts: layouts.each_ref(), placement: *placement }
    }

    fn to_key(&self) -> Key {
        let Request { spec, dtypes, layouts, placement } = *self;
        Key { spec: spec.clone(), dtypes, layouts: layouts.map(Layout::clone), placement }
    }
}

impl plans::Cacheable for Recipe {
    type Key = Key;

    fn bytes(&self) -> u64 {
        self.bytes
    }
}

#[inline]
pub fn find(work: &mut Work, request: &Request) -> Result<Arc<Entry>> {
    let device = work.device();
    RECIPES.find(work, request, || planner::plan(device, request))
}

/// Evicts what the settings no longer have room for.
pub fn apply_limits() {
    RECIPES.apply_limits();
}

/// Waits until the plans that nothing else holds are destroyed.
pub fn clear_cache() {
    RECIPES.clear();
}

/// Of one device, or summed over all.
pub fn stat(name: &str, device: Option<&Device>) -> Option<u64> {
    let read: fn(&Counters) -> u64 = match name {
        "fft.plans_created" => |counters| counters.created,
        "fft.plans_cached" => |counters| counters.cached,
        "fft.cache_hits" => |counters| counters.hits,
        "fft.cache_misses" => |counters| counters.misses,
        "fft.cache_evictions" => |counters| counters.evictions,
        "fft.cache_bytes" => |counters| counters.bytes,
        _ => return None,
    };
    Some(RECIPES.count(device, read))
}
