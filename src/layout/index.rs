//! Finding the views that may overlap a given one, among thousands, without looking at each.
//!
//! Rows of a matrix lie apart in memory, and its columns lie apart modulo the pitch of its rows. So views are grouped
//! by their pitch and indexed both ways, and a query stops as soon as either way has listed all its candidates.

use super::View;
use std::collections::BTreeSet;
use std::ops::Range;

/// Every query visits every group, so views with further pitches are indexed by their extent alone.
const MAX_GROUPS: usize = 16;

#[derive(Default)]
pub struct ViewIndex {
    groups: Vec<Group>,
}

struct Group {
    /// In half-bytes. It is 1 for views without gaps.
    pitch: u64,
    by_extent: Intervals,
    by_residue: Intervals,
}

/// Intervals are classed by the logarithm of their length, so that a long one does not widen the search for short ones.
#[derive(Default)]
struct Intervals {
    /// The class, the start, the end and the owner's number.
    entries: BTreeSet<(u32, u64, u64, usize)>,
    classes: u64,
}

impl ViewIndex {
    pub fn insert(&mut self, view: View, number: usize) {
        if view.layout.count() == 0 {
            return;
        }
        let mut pitch = pitch_of(view);
        if self.groups.len() >= MAX_GROUPS && self.groups.iter().all(|group| group.pitch != pitch) {
            pitch = 1;
        }
        let position = self.groups.iter().position(|group| group.pitch == pitch).unwrap_or(self.groups.len());
        if position == self.groups.len() {
            self.groups.push(Group { pitch, by_extent: Intervals::default(), by_residue: Intervals::default() });
        }
        let group = &mut self.groups[position];
        group.by_extent.insert(extent(view), number);
        if pitch > 1 {
            residues(view, pitch).for_each(|range| group.by_residue.insert(range, number));
        }
    }

    /// The numbers of all views that overlap `view`, and perhaps of others, in ascending order.
    pub fn candidates(&self, view: View) -> Vec<usize> {
        let mut found = Vec::new();
        if view.layout.count() > 0 {
            self.groups.iter().for_each(|group| group.add_candidates(view, &mut found));
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

impl Group {
    fn add_candidates(&self, view: View, found: &mut Vec<usize>) {
        let by_extent = || self.by_extent.meeting(extent(view));
        let by_residue = || residues(view, self.pitch).flat_map(|range| self.by_residue.meeting(range));
        let (mut first, mut second) = (by_extent(), by_residue());
        while self.pitch > 1 && first.next().is_some() {
            if second.next().is_none() {
                return found.extend(by_residue());
            }
        }
        found.extend(by_extent());
    }
}

impl Intervals {
    fn insert(&mut self, range: Range<u64>, number: usize) {
        let class = (range.end - range.start).ilog2();
        self.classes |= 1 << class;
        self.entries.insert((class, range.start, range.end, number));
    }

    fn meeting(&self, range: Range<u64>) -> impl Iterator<Item = usize> {
        let classes = (0..u64::BITS - self.classes.leading_zeros()).filter(|class| self.classes >> class & 1 == 1);
        let near = classes.flat_map(move |class| {
            let earliest = range.start.saturating_sub(u64::MAX >> (63 - class));
            self.entries.range((class, earliest, 0, 0)..(class, range.end, 0, 0))
        });
        near.filter(move |&&(_, _, end, _)| end > range.start).map(|&(.., number)| number)
    }
}

fn extent(view: View) -> Range<u64> {
    view.extent().start.half_bytes()..view.extent().end.half_bytes()
}

/// Each axis that the view moves along, as its step in half-bytes and how often that is taken.
fn moves(view: View) -> impl Iterator<Item = (u64, u64)> {
    let axes = view.layout.shape().iter().zip(view.layout.strides()).filter(|&(&length, _)| length > 1);
    axes.map(move |(&length, &stride)| (stride.unsigned_abs() * view.dtype.nibbles(), length as u64 - 1))
}

/// The step modulo which the view covers the smallest share of the residues, or 1 if it covers them all.
fn pitch_of(view: View) -> u64 {
    let with_gaps = moves(view).map(|(step, _)| (step, width(view, step))).filter(|&(step, width)| width < step);
    with_gaps.max_by_key(|&(step, width)| (step / width, step)).map_or(1, |(step, _)| step)
}

/// How far the view reaches once the steps that are multiples of `pitch` are left out.
fn width(view: View, pitch: u64) -> u64 {
    let inner = moves(view).filter(|(step, _)| !step.is_multiple_of(pitch));
    inner.map(|(step, times)| step * times).sum::<u64>() + view.dtype.nibbles()
}

/// The one or two ranges that hold the view's addresses modulo `pitch`.
fn residues(view: View, pitch: u64) -> impl Iterator<Item = Range<u64>> {
    let start = extent(view).start % pitch;
    let end = start + width(view, pitch).min(pitch);
    [start..end.min(pitch), 0..end.saturating_sub(pitch)].into_iter().filter(|range| !range.is_empty())
}
