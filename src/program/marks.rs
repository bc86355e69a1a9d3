//! The scalars and buffers that a run may replace.

use super::graph::{Graph, Place, Region, Source};
use crate::base::Result;
use crate::layout::{Scalar, View, ViewIndex};
use crate::ops::Effect;
use crate::runtime::Buffer;
use std::collections::HashMap;

#[derive(Default)]
pub struct Marks {
    pub all: Vec<Mark>,
    /// The marked buffers of each region, by their marks' numbers.
    by_region: HashMap<usize, ViewIndex>,
}

pub struct Mark {
    pub replaceable: Replaceable,
    pub is_used: bool,
}

pub enum Replaceable {
    Scalar(Scalar),
    Buffer(MarkedBuffer),
}

pub struct MarkedBuffer {
    pub buffer: Buffer,
    /// That of its storage while it is being recorded, and then one of its own.
    pub region: usize,
    /// What a run does to the buffer as a whole.
    pub effect: Effect,
    /// In half-bytes, for views of it in other dtypes.
    pub alignment: u64,
    /// Whether a node has written all of it, so that what later nodes read is not what it held before.
    is_overwritten: bool,
}

impl Marks {
    pub fn add_scalar(&mut self, scalar: Scalar) {
        self.all.push(Mark { replaceable: Replaceable::Scalar(scalar), is_used: false });
    }

    pub fn add_buffer(&mut self, buffer: &Buffer, region: usize) -> Result<()> {
        if let Some(earlier) = self.overlapping(region, buffer.view()) {
            bail!(Argument, "the buffer overlaps the one that is already marked as number {earlier}");
        }
        self.by_region.entry(region).or_default().insert(buffer.view(), self.all.len());
        let effect = Effect { reads: buffer.dtype.is_packed(), writes: false, scattered: false };
        let marked = MarkedBuffer { buffer: buffer.clone(), region, effect, alignment: 1, is_overwritten: false };
        self.all.push(Mark { replaceable: Replaceable::Buffer(marked), is_used: false });
        Ok(())
    }

    pub fn is_scalar(&self, number: usize) -> bool {
        matches!(self.all.get(number), Some(Mark { replaceable: Replaceable::Scalar(_), .. }))
    }

    /// The first mark that shares memory with a view of this region.
    fn overlapping(&self, region: usize, view: View) -> Option<usize> {
        let overlaps = |&number: &usize| match &self.all[number].replaceable {
            Replaceable::Buffer(marked) => marked.buffer.view().overlaps(&view),
            Replaceable::Scalar(_) => false,
        };
        self.by_region.get(&region)?.candidates(view).into_iter().find(overlaps)
    }

    /// Gives each marked buffer a region whose base is its first element, and moves every place inside it there.
    pub fn split_off_regions(&mut self, graph: &mut Graph) -> Result<()> {
        for mark in &mut self.all {
            if let Replaceable::Buffer(marked) = &mut mark.replaceable {
                marked.region = graph.bindings.regions.len();
                graph.bindings.regions.push(Region { base: marked.buffer.view().at, temporary_bytes: None });
            }
        }
        // A buffer's first contents belong to it, and not to what replaces it.
        for node in graph.nodes.iter_mut().filter(|node| !node.initialises) {
            let mut overwritten = Vec::new();
            for source in &mut node.sources {
                let number = match source {
                    Source::Marked(number) => Some(*number),
                    Source::Array(place) => self.overlapping(place.region, graph.bindings.view(place)),
                    Source::Scalar(_) | Source::Size(_) | Source::Absent => None,
                };
                let Some(number) = number else { continue };
                self.all[number].is_used = true;
                if let (Source::Array(place), Replaceable::Buffer(marked)) = (source, &mut self.all[number].replaceable)
                {
                    require!(
                        marked.buffer.view().contains(&graph.bindings.view(place)),
                        "mark {number}: a view in step {} lies partly outside the marked buffer, so it cannot follow a \
                         replacement",
                        node.steps[0]
                    );
                    overwritten.extend(marked.take_in(place).then_some(number));
                }
            }
            // A node reads all its operands before it writes any.
            for number in overwritten {
                if let Replaceable::Buffer(marked) = &mut self.all[number].replaceable {
                    marked.is_overwritten = true;
                }
            }
        }
        Ok(())
    }
}

impl MarkedBuffer {
    /// Moves a place inside the buffer to the buffer's region. The result says whether the place overwrites all of it.
    fn take_in(&mut self, place: &mut Place) -> bool {
        let bits = |dtype: crate::layout::Dtype, count: i64| u128::from(dtype.bits()) * count as u128;
        let is_whole = bits(place.dtype, place.layout.count()) == bits(self.buffer.dtype, self.buffer.layout.count());
        let overwrites = is_whole && !place.effect.reads;
        self.effect.reads |= !overwrites && !self.is_overwritten;
        self.effect.writes |= place.effect.writes;
        self.effect.scattered |= place.effect.scattered && place.effect.writes;
        if place.dtype != self.buffer.dtype {
            self.alignment = self.alignment.max(place.dtype.nibbles());
        }
        (place.region, place.offset) = (self.region, place.offset - self.buffer.offset as i64);
        overwrites
    }
}
