//! Running a graph's nodes one by one, with temporaries that belong to the run.

use super::graph::{Bindings, Graph, Node, Source};
use super::passes;
use crate::base::Result;
use crate::kernel::Revision;
use crate::layout::Address;
use crate::ops::KeptPlan;
use crate::runtime::{Storage, Work};
use smallvec::SmallVec;

/// Each temporary is aligned as a pool would align it, so that its plans hold.
const ALIGNMENT: u64 = 256;

/// All of a graph's temporaries as one block of memory.
pub struct Arena {
    pub bytes: u64,
    /// Each temporary's region, and its distance from the block's start.
    offsets: Vec<(usize, u64)>,
}

/// One user's bindings for a graph, and a plan for each of its nodes.
pub struct Direct {
    pub bindings: Bindings,
    plans: Vec<KeptPlan>,
}

impl Arena {
    pub fn of(graph: &Graph) -> Self {
        let (placement, mut starts, mut bytes) = (passes::place_temporaries(graph), Vec::new(), 0u64);
        for block in placement.block_bytes {
            starts.push(bytes);
            bytes = bytes.saturating_add(block.next_multiple_of(ALIGNMENT));
        }
        let placed = placement.block_of_region.into_iter().enumerate();
        Self { bytes, offsets: placed.filter_map(|(region, block)| Some((region, starts[block?]))).collect() }
    }

    /// Each temporary's region and base, in a block that starts at `pointer`.
    pub fn bases(&self, pointer: u64) -> impl Iterator<Item = (usize, Address)> {
        self.offsets.iter().map(move |&(region, offset)| (region, Address::of_pointer(pointer + offset)))
    }
}

impl Direct {
    pub fn new(graph: &Graph) -> Self {
        Self { bindings: graph.bindings.clone(), plans: graph.nodes.iter().map(|_| KeptPlan::default()).collect() }
    }

    #[inline]
    pub fn bind(&mut self, bases: impl Iterator<Item = (usize, Address)>) {
        for (region, base) in bases {
            self.bindings.regions[region].base = base;
        }
    }

    /// Puts the temporaries in memory that lasts as long as `work`.
    #[inline]
    pub fn borrow_arena(&mut self, work: &mut Work, arena: &Arena) -> Result<()> {
        if arena.bytes > 0 {
            self.bind(arena.bases(work.scratch(arena.bytes)?));
        }
        Ok(())
    }

    /// `nodes` are those of the graph that this was made for. All the regions lie in memory that `work` may touch.
    #[inline]
    pub fn submit(&mut self, work: &mut Work, nodes: &[Node]) -> Result<()> {
        let kept = work.scratch_count();
        for (node, plan) in nodes.iter().zip(&mut self.plans) {
            let operands = self.bindings.operands(&node.sources);
            plan.submit(work, &*node.operation, &operands).map_err(|error| node.blame(error))?;
            work.return_scratch_since(kept);
        }
        Ok(())
    }

    /// As `submit`, where the regions are aligned and overlap as they did at the last call of either.
    #[inline]
    pub fn submit_again(&mut self, work: &mut Work, nodes: &[Node]) -> Result<()> {
        let kept = work.scratch_count();
        for (node, plan) in nodes.iter().zip(&mut self.plans) {
            if let Some(outcome) = revise(work, node, &self.bindings, plan) {
                outcome.map_err(|error| node.blame(error))?;
                continue;
            }
            let operands = self.bindings.operands(&node.sources);
            plan.submit(work, &*node.operation, &operands).map_err(|error| node.blame(error))?;
            plan.make_ready(&operands);
            work.return_scratch_since(kept);
        }
        Ok(())
    }

    /// As `Plan::add_own_storage`.
    pub fn add_own_storage<'a>(&'a self, found: &mut SmallVec<[&'a Storage; 8]>) {
        self.plans.iter().for_each(|plan| plan.add_own_storage(found));
    }
}

/// Repeats a node's launch with the present addresses and marked scalars. `None` if nothing was done.
#[inline(always)]
fn revise(work: &mut Work, node: &Node, bindings: &Bindings, plan: &mut KeptPlan) -> Option<Result<()>> {
    if !plan.is_ready() {
        return None;
    }
    let mut revisions = SmallVec::<[(usize, Revision); 8]>::new();
    for (position, source) in node.sources.iter().enumerate() {
        match source {
            Source::Array(place) => revisions.push((position, Revision::Pointer(bindings.view(place).pointer()))),
            Source::Marked(mark) => revisions.push((position, Revision::Scalar(bindings.scalars[*mark]))),
            _ => {}
        }
    }
    // SAFETY: the plan is ready, and every array is revised to its place in the regions.
    unsafe { plan.submit_revised(work, &revisions) }
}
