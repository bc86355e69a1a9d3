//! Small launches that keep repeating go through a one-node graph, which the driver submits in half the time.

use super::context::Context;
use super::driver::Handle;
use super::{function::Module, graph::Executable};
use crate::backend::{Function, Grid};
use crate::base::{Result, counters};
use lru::DefaultHasher;
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

/// Making a graph costs about as much as it saves over this many launches.
const REPEATS_BEFORE_GRAPH: u32 = 32;
/// A larger launch hides the host's cost behind its own run time.
const MAX_BLOCKS: u32 = 1024;
const MAX_ENTRIES: usize = 512;
/// Room for this many is made at once, so that a few kernels allocate nothing as their sizes change.
const FIRST_ENTRIES: usize = 64;
/// Each graph takes the driver's memory, so a stream makes one past its own few only while the process has not many.
const OWN_GRAPHS: usize = 16;
const MAX_GRAPHS_IN_PROCESS: usize = 512;

static GRAPHS_IN_PROCESS: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
pub struct Replays {
    entries: Vec<Repeated>,
    positions: HashMap<Key, usize, DefaultHasher>,
    /// The entry to give up next.
    hand: usize,
    /// How many of the entries have a graph.
    graphs: usize,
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
        let Some(position) = self.find(function, &grid) else {
            return Ok(false);
        };
        if self.entries[position].launches == REPEATS_BEFORE_GRAPH {
            self.make_graph(position, arguments, || {
                module.as_node(&grid, arguments, |node| Executable::of_one(context, node))
            });
        }
        let entry = &mut self.entries[position];
        let Some((graph, node)) = &entry.graph else {
            return Ok(false);
        };
        if entry.arguments != arguments {
            module.as_node(&grid, arguments, |launch| graph.set_node(*node, launch))?;
            entry.arguments.copy_from_slice(arguments);
        }
        // SAFETY: the caller's promises.
        unsafe { graph.launch(stream)? };
        counters::REPLAYS.increment();
        Ok(true)
    }

    /// Counts a launch, and gives its entry's position if it had one. A newcomer needs a free place or a stale one.
    #[inline]
    fn find(&mut self, function: &Arc<dyn Function>, grid: &Grid) -> Option<usize> {
        let key = (Arc::as_ptr(function).addr(), *grid);
        if let Some(&position) = self.positions.get(&key) {
            let entry = &mut self.entries[position];
            (entry.recently_used, entry.launches) = (true, entry.launches.saturating_add(1));
            return Some(position);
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
        } else if self.reaches_stale_entry() {
            self.positions.remove(&std::mem::replace(&mut self.entries[self.hand], new).key);
            self.positions.insert(key, self.hand);
        }
        None
    }

    /// Moves the hand on. An entry that has not been used since the hand last passed it is stale, and loses its graph.
    fn reaches_stale_entry(&mut self) -> bool {
        self.hand = (self.hand + 1) % self.entries.len();
        let entry = &mut self.entries[self.hand];
        if std::mem::take(&mut entry.recently_used) {
            return false;
        }
        entry.launches = 0;
        if entry.graph.take().is_some() {
            self.graphs -= 1;
            GRAPHS_IN_PROCESS.fetch_sub(1, Relaxed);
        }
        true
    }

    /// Without a graph the launch still works. If there is no room for one, the entry asks again after as many repeats.
    #[cold]
    fn make_graph(&mut self, position: usize, arguments: &[u8], make: impl FnOnce() -> Result<(Executable, Handle)>) {
        if self.graphs >= OWN_GRAPHS && GRAPHS_IN_PROCESS.load(Relaxed) >= MAX_GRAPHS_IN_PROCESS {
            self.entries[position].launches = 0;
            self.reaches_stale_entry();
        } else if let Ok(graph) = make() {
            (self.entries[position].graph, self.entries[position].arguments) = (Some(graph), arguments.to_vec());
            self.graphs += 1;
            GRAPHS_IN_PROCESS.fetch_add(1, Relaxed);
        }
    }
}

impl Drop for Replays {
    fn drop(&mut self) {
        GRAPHS_IN_PROCESS.fetch_sub(self.graphs, Relaxed);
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
