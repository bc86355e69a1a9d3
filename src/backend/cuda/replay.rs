//! Small launches that keep repeating go through a one-node graph, which the driver submits in half the time.

use super::context::Context;
use super::driver::Handle;
use super::{function::Module, graph::Executable};
use crate::backend::{Function, Grid};
use crate::base::{Result, counters};
use lru::DefaultHasher;
use std::collections::HashMap;
use std::sync::{Arc, Weak};

/// Making a graph costs about as much as it saves over this many launches.
const REPEATS_BEFORE_GRAPH: u32 = 32;
/// A larger launch hides the host's cost behind its own run time.
const MAX_BLOCKS: u32 = 1024;
const MAX_ENTRIES: usize = 512;
/// Room for this many is made at once, so that a few kernels allocate nothing as their sizes change.
const FIRST_ENTRIES: usize = 64;

#[derive(Default)]
pub struct Replays {
    entries: Vec<Repeated>,
    positions: HashMap<Key, usize, DefaultHasher>,
    /// The entry to give up next.
    hand: usize,
    behind_large: bool,
}

/// A function's address, and a grid.
type Key = (usize, Grid);

struct Repeated {
    key: Key,
    /// This keeps the key's address from being reused. It is weak, so that a stream keeps no code loaded.
    _function: Weak<dyn Function>,
    launches: u32,
    recently_used: bool,
    graph: Option<(Executable, Handle)>,
    arguments: Vec<u8>,
}

impl Replays {
    /// False if the launch is left to the caller.
    ///
    /// # Safety
    /// As for `Module::launch`.
    #[inline]
    pub unsafe fn launch(
        &mut self,
        context: &'static Context,
        stream: Handle,
        function: &Arc<dyn Function>,
        grid: &Grid,
        arguments: &[u8],
    ) -> Result<bool> {
        // Behind a large launch the host has time to spare, and only a plain launch can overlap that one's end.
        let is_large = grid.blocks[0] > MAX_BLOCKS;
        if std::mem::replace(&mut self.behind_large, is_large) || is_large {
            return Ok(false);
        }
        let (grid, module) = (rounded(grid), Module::of(function)?);
        let Some(entry) = self.find(function, &grid) else {
            return Ok(false);
        };
        entry.launches = entry.launches.saturating_add(1);
        if entry.launches == REPEATS_BEFORE_GRAPH {
            // Without a graph the launch still works.
            entry.graph = module.as_node(&grid, arguments, |node| Executable::of_one(context, node)).ok();
            entry.arguments = arguments.to_vec();
        }
        let Some((graph, node)) = &entry.graph else {
            return Ok(false);
        };
        if entry.arguments != arguments {
            graph.set_node(*node, module, &grid, arguments)?;
            entry.arguments.copy_from_slice(arguments);
        }
        // SAFETY: the caller's promises.
        unsafe { graph.launch(stream)? };
        counters::REPLAYS.increment();
        Ok(true)
    }

    /// A newcomer gets the place of an entry only if that has not been used since the hand last passed it.
    #[inline]
    fn find(&mut self, function: &Arc<dyn Function>, grid: &Grid) -> Option<&mut Repeated> {
        let key = (Arc::as_ptr(function).addr(), *grid);
        if let Some(&position) = self.positions.get(&key) {
            self.entries[position].recently_used = true;
            return Some(&mut self.entries[position]);
        }
        let _function = Arc::downgrade(function);
        let new = Repeated { key, _function, launches: 1, recently_used: true, graph: None, arguments: Vec::new() };
        if self.entries.is_empty() {
            self.entries.reserve(FIRST_ENTRIES);
            self.positions.reserve(FIRST_ENTRIES);
        }
        if self.entries.len() < MAX_ENTRIES {
            self.positions.insert(key, self.entries.len());
            self.entries.push(new);
        } else {
            self.hand = (self.hand + 1) % MAX_ENTRIES;
            if !std::mem::take(&mut self.entries[self.hand].recently_used) {
                self.positions.remove(&std::mem::replace(&mut self.entries[self.hand], new).key);
                self.positions.insert(key, self.hand);
            }
        }
        None
    }
}

/// A graph is cheap only while its grid stays the same, so similar sizes share one, with some idle blocks.
#[inline]
fn rounded(grid: &Grid) -> Grid {
    let mut grid = *grid;
    if grid.elastic {
        grid.blocks[0] = [1, 16, 64, 256].into_iter().find(|&step| step >= grid.blocks[0]).unwrap_or(MAX_BLOCKS);
    }
    grid
}
