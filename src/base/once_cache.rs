//! A bounded cache in which threads that miss together build once, and building holds up no other key.

use super::Result;
use lru::LruCache;
use parking_lot::Mutex;
use std::hash::Hash;
use std::sync::Arc;

type Slot<V> = Arc<Mutex<Option<V>>>;

pub struct OnceCache<K: Hash + Eq, V> {
    slots: Mutex<LruCache<K, Slot<V>>>,
}

impl<K: Hash + Eq + Clone, V: Clone> OnceCache<K, V> {
    pub fn new() -> Self {
        Self { slots: Mutex::new(LruCache::unbounded()) }
    }

    pub fn get_or_build(&self, key: &K, capacity: usize, build: impl FnOnce() -> Result<V>) -> Result<V> {
        let slot = self.slots.lock().get_or_insert_ref(key, Slot::default).clone();
        let mut value = slot.lock();
        if let Some(value) = &*value {
            return Ok(value.clone());
        }
        let built = build();
        *value = built.as_ref().ok().cloned();
        drop(value);
        if built.is_err() {
            self.slots.lock().pop(key);
        }
        self.shrink(capacity);
        built
    }

    pub fn shrink(&self, capacity: usize) {
        let mut slots = self.slots.lock();
        let evicted: Vec<_> = (capacity..slots.len()).filter_map(|_| slots.pop_lru()).collect();
        // Destroying a value may wait for a device.
        drop(slots);
        drop(evicted);
    }

    pub fn len(&self) -> usize {
        self.slots.lock().len()
    }
}
