//! What a recorder has been given so far.

use super::command::{Bindings, Command};
use crate::base::Result;
use crate::layout::Scalar;
use crate::runtime::{Buffer, Storage};
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Default)]
pub struct Recording {
    pub commands: Vec<Command>,
    /// Region `k` is storage `k`, which this holds exactly once.
    pub storages: Vec<Arc<Storage>>,
    pub marks: Vec<Mark>,
    pub bindings: Bindings,
    regions: HashMap<usize, usize>,
}

pub enum Mark {
    Scalar(Scalar),
    Buffer(Buffer),
}

impl Recording {
    pub fn add_region(&mut self, storage: &Arc<Storage>) -> usize {
        self.regions.insert(Arc::as_ptr(storage) as usize, self.storages.len());
        self.storages.push(storage.clone());
        self.bindings.bases.push(storage.pointer() << 1);
        self.storages.len() - 1
    }

    /// Storage without memory must be this recorder's own.
    pub fn region(&mut self, storage: &Arc<Storage>) -> Result<usize> {
        match self.regions.get(&(Arc::as_ptr(storage) as usize)) {
            Some(&region) => Ok(region),
            None => storage.require_placed().map(|()| self.add_region(storage)),
        }
    }
}
