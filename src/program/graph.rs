//! A program as its passes see it: nodes that apply operations to places in regions of memory. `flow.rs` finds the
//! values that pass between the nodes.

use crate::base::{Error, Result};
use crate::kernel::{Bound, Operand, Operands};
use crate::layout::{Address, Dtype, Layout, Scalar, View};
use crate::ops::{Effect, Fusion, Obstacle, Operation};
use smallvec::SmallVec;
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Graph {
    /// In an order in which they may run.
    pub nodes: Vec<Node>,
    pub bindings: Bindings,
}

/// What a run may change without changing the nodes.
#[derive(Clone, Default)]
pub struct Bindings {
    pub regions: Vec<Region>,
    /// The value of each marked scalar, by its mark's number.
    pub scalars: Vec<Scalar>,
}

/// A storage, or a marked buffer, whose address may change as a whole.
#[derive(Clone, Copy)]
pub struct Region {
    pub base: Address,
    /// Its size, if it is a temporary, which nothing outside the program can see.
    pub temporary_bytes: Option<u64>,
}

#[derive(Clone)]
pub struct Node {
    pub operation: Arc<dyn Operation>,
    pub fusion: Fusion,
    /// One for each of the operation's operands.
    pub sources: Vec<Source>,
    /// The recorded steps that it stands for, counting from 1.
    pub steps: SmallVec<[usize; 2]>,
    /// Whether it is the copy that gives a buffer from `spry_buffer_from_host` its contents.
    pub initialises: bool,
    /// Why it was not fused with the node after it.
    pub obstacle: Option<Obstacle>,
}

/// Where an operand comes from.
#[derive(Clone)]
pub enum Source {
    Array(Place),
    Scalar(Scalar),
    /// The scalar with this mark's number.
    Marked(usize),
    Size(i64),
    Absent,
}

/// A view of a region, and what its node does to that.
#[derive(Clone)]
pub struct Place {
    pub region: usize,
    /// From the region's base to the first element, in half-bytes.
    pub offset: i64,
    pub dtype: Dtype,
    pub layout: Layout,
    pub effect: Effect,
}

/// What tells one view from another, wherever their regions go.
pub type PlaceKey<'a> = (usize, i64, Dtype, &'a Layout);

impl Graph {
    /// For each region, whether the nodes write it, or `None` if they do not use it.
    pub fn region_uses(&self) -> Vec<Option<bool>> {
        let mut uses = vec![None; self.bindings.regions.len()];
        for place in self.nodes.iter().flat_map(Node::places) {
            *uses[place.region].get_or_insert(false) |= place.effect.writes;
        }
        uses
    }
}

impl Source {
    pub fn place(&self) -> Option<&Place> {
        if let Self::Array(place) = self { Some(place) } else { None }
    }
}

impl Place {
    pub fn key(&self) -> PlaceKey<'_> {
        (self.region, self.offset, self.dtype, &self.layout)
    }
}

impl Bindings {
    pub fn view<'a>(&self, place: &'a Place) -> View<'a> {
        View { at: self.regions[place.region].base.offset(place.offset), dtype: place.dtype, layout: &place.layout }
    }

    pub fn operands<'a>(&self, sources: &'a [Source]) -> Operands<'a> {
        let operand = |source: &'a Source| match source {
            Source::Array(place) => Operand::Array(self.view(place)),
            Source::Scalar(scalar) => Operand::Scalar(*scalar),
            Source::Marked(mark) => Operand::Scalar(self.scalars[*mark]),
            Source::Size(size) => Operand::Size(*size),
            Source::Absent => Operand::Absent,
        };
        sources.iter().map(operand).collect()
    }

    pub fn is_temporary(&self, region: usize) -> bool {
        self.regions[region].temporary_bytes.is_some()
    }

    pub fn overlap(&self, first: &Place, second: &Place) -> bool {
        self.view(first).overlaps(&self.view(second))
    }

    /// Whether one of the two writes memory that the other uses.
    pub fn conflict(&self, first: &Place, second: &Place) -> bool {
        (first.effect.writes || second.effect.writes) && self.overlap(first, second)
    }

    /// Whether the two are the same elements at every index, wherever their region goes.
    pub fn same_elements(&self, first: &Place, second: &Place) -> bool {
        (first.region, first.dtype) == (second.region, second.dtype) && self.view(first).coincides(&self.view(second))
    }
}

impl Node {
    /// The places' effects are taken from the operation.
    pub fn new(
        operation: Arc<dyn Operation>,
        mut sources: Vec<Source>,
        steps: &[usize],
        bindings: &Bindings,
    ) -> Result<Self> {
        let fusion = operation.fusion(&bindings.operands(&sources))?;
        for (position, source) in sources.iter_mut().enumerate() {
            if let Source::Array(place) = source {
                place.effect = operation.effect(position);
            }
        }
        Ok(Self { operation, fusion, sources, steps: steps.into(), initialises: false, obstacle: None })
    }

    pub fn places(&self) -> impl Iterator<Item = &Place> + Clone {
        self.sources.iter().filter_map(Source::place)
    }

    pub fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        self.sources.iter_mut().filter_map(|source| if let Source::Array(place) = source { Some(place) } else { None })
    }

    /// The node as steps of a generated kernel, if it can be that.
    pub fn bound(&self) -> Option<&Bound> {
        if let Fusion::Steps { bound, .. } = &self.fusion { Some(bound) } else { None }
    }

    pub fn remember_in_general(&self, bindings: &Bindings) {
        match self.bound() {
            Some(bound) => bound.remember_in_general(),
            None => self.operation.remember_in_general(&bindings.operands(&self.sources)),
        }
    }

    /// Whether kernels can join it at its sides.
    pub fn is_anchor(&self) -> bool {
        matches!(self.fusion, Fusion::Anchor(_) | Fusion::Ends(_))
    }

    /// A checked kernel waits for its verdict, and so cannot be put on a tape.
    pub fn is_checked(&self) -> bool {
        self.bound().is_some_and(|bound| bound.routine().checked) || self.operation.waits()
    }

    /// Says which of the recorded steps an error is about.
    #[cold]
    pub fn blame(&self, error: Error) -> Error {
        let numbers: Vec<_> = self.steps.iter().map(usize::to_string).collect();
        error.within(format_args!("{} {}", if numbers.len() == 1 { "step" } else { "steps" }, numbers.join(", ")))
    }
}
