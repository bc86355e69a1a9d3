//! What a recorder has been given so far.

use super::graph::{Graph, Region};
use super::marks::Marks;
use crate::base::Result;
use crate::layout::Address;
use crate::ops::Argument;
use crate::runtime::Storage;
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Default)]
pub struct Recording {
    pub graph: Graph,
    /// Region `k` is storage `k`, which this holds exactly once.
    pub storages: Vec<Arc<Storage>>,
    pub marks: Marks,
    /// The scalar that each of a function's scalar inputs stands for, by the input's region.
    pub scalar_inputs: HashMap<usize, Argument<'static>>,
    /// For each conditional that is being recorded, outermost first: the regions that were made in it.
    pub scopes: Vec<Vec<usize>>,
    /// By the address of the `Storage` itself.
    regions: HashMap<usize, usize>,
}

impl Recording {
    pub fn add_region(&mut self, storage: &Arc<Storage>) -> usize {
        self.regions.insert(Arc::as_ptr(storage) as usize, self.storages.len());
        self.storages.push(storage.clone());
        self.graph
            .bindings
            .regions
            .push(Region { base: Address::of_pointer(storage.pointer()), temporary_bytes: None });
        self.storages.len() - 1
    }

    pub fn known_region(&self, storage: &Arc<Storage>) -> Option<usize> {
        self.regions.get(&(Arc::as_ptr(storage) as usize)).copied()
    }

    /// No later call can use the region's storage, which has no memory.
    pub fn close_region(&mut self, region: usize) {
        self.regions.remove(&(Arc::as_ptr(&self.storages[region]) as usize));
    }

    /// Storage without memory must be this recorder's own.
    pub fn region(&mut self, storage: &Arc<Storage>) -> Result<usize> {
        match self.known_region(storage) {
            Some(region) => Ok(region),
            None => storage.require_placed().map(|()| self.add_region(storage)),
        }
    }
}
