//! The passes took the recorded overlaps for all that there are, so a replacement may bring no new one.

use super::graph::{Bindings, Place};
use crate::layout::{Address, Dtype, Layout, View, ViewIndex};
use std::collections::HashMap;

/// Up to this many views, comparing every pair is quicker than an index, and allocates nothing.
const MAX_UNINDEXED: usize = 16;

/// A marked buffer, or what replaces it, in one run.
pub struct RunArray<'a> {
    pub mark: usize,
    pub region: usize,
    pub view: View<'a>,
    pub is_written: bool,
    pub is_moved: bool,
    pub is_host_data: bool,
}

/// The views of a program that no mark can move.
#[derive(Default)]
pub struct FixedViews {
    views: Vec<FixedView>,
    all: ViewIndex,
    written: ViewIndex,
}

struct FixedView {
    at: Address,
    dtype: Dtype,
    layout: Layout,
    is_written: bool,
}

impl FixedView {
    fn view(&self) -> View<'_> {
        View { at: self.at, dtype: self.dtype, layout: &self.layout }
    }
}

impl FixedViews {
    pub fn new<'a>(places: impl Iterator<Item = &'a Place>, bindings: &Bindings) -> Self {
        let (mut fixed, mut known) = (Self::default(), HashMap::new());
        for place in places {
            let number = *known.entry(place.key()).or_insert(fixed.views.len());
            if number == fixed.views.len() {
                let (at, layout) = (bindings.view(place).at, place.layout.clone());
                fixed.views.push(FixedView { at, dtype: place.dtype, layout, is_written: false });
            }
            fixed.views[number].is_written |= place.effect.writes;
        }
        for (number, view) in fixed.views.iter().enumerate() {
            fixed.all.insert(view.view(), number);
            if view.is_written {
                fixed.written.insert(view.view(), number);
            }
        }
        fixed
    }

    /// The first mark whose replacement overlaps another of the program's arrays while one of the two is written.
    /// `stages_host_data` says that the caller's memory is copied in and out, and not used where it is.
    pub fn find_clash(&self, arrays: &[RunArray], stages_host_data: bool) -> Option<usize> {
        if !arrays.iter().any(|array| array.is_moved) {
            return None;
        }
        let with_fixed = arrays.iter().find(|array| array.is_moved && self.clashes_with(array)).map(|array| array.mark);
        with_fixed.into_iter().chain(clash_among(arrays, stages_host_data)).min()
    }

    fn clashes_with(&self, array: &RunArray) -> bool {
        let clashes = |fixed: &FixedView| (fixed.is_written || array.is_written) && fixed.view().overlaps(&array.view);
        if self.views.len() <= MAX_UNINDEXED {
            return self.views.iter().any(clashes);
        }
        let index = if array.is_written { &self.all } else { &self.written };
        index.candidates(array.view).into_iter().any(|number| clashes(&self.views[number]))
    }
}

fn clash_among(arrays: &[RunArray], stages_host_data: bool) -> Option<usize> {
    // The array to blame for a clash with one that is written.
    let culprit = |array: &RunArray, written: &RunArray| {
        // Staging parts an input from everything, but two outputs would still land on each other.
        let is_parted = stages_host_data && (array.is_host_data || written.is_host_data) && !array.is_written;
        let clashes = array.mark != written.mark && !is_parted && array.view.overlaps(&written.view);
        [array, written].into_iter().filter(|one| clashes && one.is_moved).map(|one| one.mark).min()
    };
    let written = || arrays.iter().enumerate().filter(|(_, array)| array.is_written);
    if arrays.len() <= MAX_UNINDEXED {
        return arrays.iter().find_map(|array| written().find_map(|(_, other)| culprit(array, other)));
    }
    let mut index = ViewIndex::default();
    written().for_each(|(number, array)| index.insert(array.view, number));
    arrays
        .iter()
        .find_map(|array| index.candidates(array.view).into_iter().find_map(|other| culprit(array, &arrays[other])))
}
