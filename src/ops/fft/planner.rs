//! Splits a transform into calls that the device's library takes, and copies only what it cannot reach in place.

use super::recipe::{Array, Call, Place, Recipe, Step};
use super::spec::{self, Request, Sharing, is_real};
use crate::backend::{Callback, Dialect, Dimension, FftFacts, FftLibrary, FftProblem, PlannedCall};
use crate::base::Result;
use crate::layout::{Axis, Dims, Layout, Space};
use crate::runtime::Device;
use std::cmp::Reverse;

/// No library takes more in one call.
const MAX_AXES: usize = 3;
/// A call for each index of a batch axis beats two copies if there are this few, or if each has this much to do.
const FEW_REPEATS: i64 = 3;
const BYTES_WORTH_A_CALL: u64 = 2 << 20;

pub fn plan(device: &'static Device, request: &Request) -> Result<Recipe> {
    let [input, output] = [(Place::Input, 0), (Place::Output, 1)].map(|(place, side)| Array {
        place,
        dtype: request.dtypes[side],
        layout: request.layouts[side].clone(),
    });
    let (spec, shape) = (request.spec, request.layouts[usize::from(!is_real(input.dtype))].shape());
    let halved = spec.halved_axis(input.dtype, output.dtype);
    // Complex transforms commute, so they go in the order of memory; and one of length 1 does nothing.
    let mut axes: Vec<_> = spec.axes.iter().map(|&axis| axis as usize).collect();
    axes.retain(|&axis| shape[axis] > 1 || halved == Some(axis));
    axes.sort_by_key(|&axis| (halved == Some(axis), Reverse(output.layout.strides()[axis].abs())));

    let library = spec::library(device)?;
    let mut planner = Planner {
        device,
        library,
        facts: library.facts(),
        request,
        shape,
        factor: spec.scale_for(shape),
        recipe: Recipe::default(),
    };
    let transforms = (0..shape.len()).filter(|axis| !axes.contains(axis)).map(|axis| shape[axis]).product();
    if halved.is_some_and(|halved| planner.facts.mixes_real_rows(shape[halved], transforms)) {
        planner.real_as_complex(&input, &output, &axes)?;
    } else if is_real(output.dtype) {
        planner.passes_to_real(&input, &output, &axes)?;
    } else {
        planner.passes(&input, &output, &axes)?;
    }
    Ok(planner.finish(output))
}

pub fn plan_call(
    device: &'static Device,
    problem: &FftProblem,
    callbacks: [Option<&Callback>; 2],
) -> Result<PlannedCall> {
    log!("plan a transform on {}: {problem:?}", device.id());
    let library = spec::library(device)?;
    device.making_room(|| library.plan(problem, callbacks))
}

struct Planner<'a> {
    device: &'static Device,
    library: &'static dyn FftLibrary,
    facts: &'static FftFacts,
    request: &'a Request<'a>,
    /// Of the real side, if there is one.
    shape: &'a [i64],
    /// The normalisation, until a step has taken it.
    factor: f64,
    recipe: Recipe,
}

/// How the library transforms some axes from one array to another, either of which may be a stand-in in scratch.
struct Route {
    from: Array,
    to: Array,
    problem: FftProblem,
    /// In elements, as are the strides of `repeats`.
    offsets: [i64; 2],
    repeats: Vec<Dimension>,
}

impl Planner<'_> {
    /// Transforms `axes`, the last first: from `from` to `to`, and then in place there.
    fn passes(&mut self, from: &Array, to: &Array, mut axes: &[usize]) -> Result<()> {
        let mut from = from;
        while !axes.is_empty() {
            let route = self.route(from, to, axes, false)?;
            axes = &axes[..axes.len() - route.problem.axes.len()];
            self.copy(from, &route.from);
            self.follow(route, to)?;
            from = to;
        }
        self.copy(from, to);
        Ok(())
    }

    /// The halved axis goes last here, so the passes before it need complex memory that may be overwritten.
    fn passes_to_real(&mut self, input: &Array, output: &Array, axes: &[usize]) -> Result<()> {
        let allowed = self.request.spec.overwrite_input || self.request.placement.sharing == Sharing::InPlace;
        let expendable = allowed && !input.layout.overlaps_itself();
        let only_read = self.facts.keeps_input && axes.len() == 1;
        let route = self.route(input, output, axes, !expendable && !only_read)?;
        let (earlier, last) = axes.split_at(axes.len() - route.problem.axes.len());
        self.passes(input, &route.from, earlier)?;
        if self.facts.needs_hermitian_input {
            self.make_hermitian(&route.from, last)?;
        }
        self.follow(route, output)
    }

    /// Transforms the halved axis, which is odd and the last of `axes`, as whole complex rows in scratch.
    fn real_as_complex(&mut self, input: &Array, output: &Array, axes: &[usize]) -> Result<()> {
        let (others, halved) = axes.split_at(axes.len() - 1);
        let (real, spectrum) = if is_real(input.dtype) { (input, output) } else { (output, input) };
        let whole =
            stand_in(&Array { dtype: spectrum.dtype, ..real.clone() }, Place::FirstScratch, &real.layout, halved)?;
        if is_real(input.dtype) {
            self.widen(input, &whole)?;
            self.passes(&whole, &whole, halved)?;
            let stored = Array { layout: Layout::new(spectrum.layout.shape(), whole.layout.strides())?, ..whole };
            // The first bin of a real row has no imaginary part, not even a rounding error.
            self.make_hermitian(&stored, halved)?;
            return self.passes(&stored, output, others);
        }
        let mut stored = input.clone();
        if !others.is_empty() {
            stored = stand_in(input, Place::SecondScratch, &real.layout, halved)?;
            self.reserve_array(&stored);
            self.passes(input, &stored, others)?;
        }
        self.widen(&stored, &whole)?;
        self.passes(&whole, &whole, halved)?;
        let strides: Dims = whole.layout.strides().iter().map(|stride| 2 * stride).collect();
        self.copy(&Array { dtype: real.dtype, layout: Layout::new(self.shape, &strides)?, ..whole }, output);
        Ok(())
    }

    /// `to` is dense. The kernel gets both arrays with their axes in the order of its memory, so the halved one last.
    fn widen(&mut self, from: &Array, to: &Array) -> Result<()> {
        let halved = self.request.spec.halved_axis(self.request.dtypes[0], self.request.dtypes[1]);
        let mut order: Vec<_> = (0..self.shape.len()).collect();
        order.sort_by_key(|&axis| (halved == Some(axis), Reverse(to.layout.strides()[axis])));
        let factor = std::mem::replace(&mut self.factor, 1.0);
        self.recipe.steps.push(Step::Widen { from: from.permuted(&order)?, to: to.permuted(&order)?, factor });
        Ok(())
    }

    /// The route with the fewest copies, and of those, with the most of the last `axes`.
    fn route(&self, from: &Array, to: &Array, axes: &[usize], copy_input: bool) -> Result<Route> {
        let free = |taken: [Place; 2]| {
            if taken.contains(&Place::FirstScratch) { Place::SecondScratch } else { Place::FirstScratch }
        };
        let choices = [[false, false], [true, false], [false, true], [true, true]];
        for copies in choices.into_iter().filter(|copies| copies[0] || !copy_input) {
            for axes in (1..=axes.len().min(MAX_AXES)).rev().map(|count| &axes[axes.len() - count..]) {
                // A stand-in is laid out like the other side if that works, or else with the batch outermost.
                for inner in [&[], axes] {
                    let source = match copies[0] {
                        true => stand_in(from, free([from.place, to.place]), &to.layout, inner)?,
                        false => from.clone(),
                    };
                    let target = match copies {
                        [_, false] => to.clone(),
                        [true, true] if from.dtype == to.dtype => source.clone(),
                        _ => stand_in(to, free([source.place, to.place]), &source.layout, inner)?,
                    };
                    if let Some(route) = self.direct(source, target, axes) {
                        return Ok(route);
                    }
                }
            }
        }
        bail!(Internal, "no call of the library transforms axes {axes:?} of shape {:?}", self.shape)
    }

    fn direct(&self, from: Array, to: Array, axes: &[usize]) -> Option<Route> {
        let (placement, dtypes) = (self.request.placement, [from.dtype, to.dtype]);
        let in_place = match (from.place, to.place, placement.sharing) {
            (Place::Input, Place::Output, Sharing::Overlapping) => return None,
            (Place::Input, Place::Output, sharing) => sharing == Sharing::InPlace,
            (source, target, _) => source == target,
        };
        let strides = |axis: usize| [&from, &to].map(|array| array.layout.strides()[axis]);
        let others = (0..self.shape.len()).filter(|axis| !axes.contains(axis));
        let batch = others.map(|axis| Axis { length: to.layout.shape()[axis], strides: strides(axis)[..].into() });
        let space = Space::new(batch, 2, 1);
        let batch = space.axes.iter().filter(|axis| axis.length > 1);
        let problem = FftProblem {
            dtypes,
            inverse: self.request.spec.inverse,
            axes: axes.iter().map(|&axis| Dimension { length: self.shape[axis], strides: strides(axis) }).collect(),
            batch: batch
                .map(|axis| Dimension { length: axis.length, strides: [axis.strides[0], axis.strides[1]] })
                .collect(),
            in_place,
            factor: 1.0,
        };

        let alignment = self.facts.alignment(dtypes) as i64;
        let keeps_alignment = |steps: [i64; 2]| (0..2).all(|k| steps[k] * dtypes[k].bytes() as i64 % alignment == 0);
        let offsets = [space.origins[0], space.origins[1]];
        let misplaced = |array: &Array| placement.aligned.get(array.place as usize) == Some(&false);
        if misplaced(&from) || misplaced(&to) || !keeps_alignment(offsets) {
            return None;
        }
        let (problem, repeats) = batchings(&problem).find(|(problem, repeats)| {
            let calls: i64 = repeats.iter().map(|repeat| repeat.length).product();
            (calls <= FEW_REPEATS || to.dtype.bytes_for(to.layout.count() / calls) >= BYTES_WORTH_A_CALL)
                && repeats.iter().all(|repeat| keeps_alignment(repeat.strides))
                && self.library.fits(problem)
        })?;
        Some(Route { from, to, problem, offsets, repeats })
    }

    /// Plans a route's calls, and the copy of their result to `to`.
    fn follow(&mut self, mut route: Route, to: &Array) -> Result<()> {
        let most = ((self.facts.max_points_per_call / route.problem.points()) & !1).max(2);
        if self.facts.takes_factor {
            route.problem.factor = std::mem::replace(&mut self.factor, 1.0);
        }
        if let Some(&whole) = route.problem.batch.first().filter(|batch| batch.length > most) {
            // Even parts keep real data aligned.
            let (parts, rest) = (whole.length / most, whole.length % most);
            route.problem.batch[0].length = most;
            route.repeats.push(Dimension { length: parts, strides: whole.strides.map(|stride| stride * most) });
            if rest > 0 {
                self.call(&route)?;
                route.repeats.pop();
                route.problem.batch[0].length = rest;
                route.offsets = [0, 1].map(|side| route.offsets[side] + parts * most * whole.strides[side]);
            }
        }
        self.call(&route)?;
        self.copy(&route.to, to);
        Ok(())
    }

    fn call(&mut self, route: &Route) -> Result<()> {
        let planned = plan_call(self.device, &route.problem, [None, None])?;
        let in_bytes =
            |elements: [i64; 2]| [0, 1].map(|side| elements[side] * route.problem.dtypes[side].bytes() as i64);
        self.reserve_array(&route.from);
        self.reserve_array(&route.to);
        self.reserve(2, planned.work_bytes);
        self.recipe.bytes += route.problem.estimated_plan_bytes();
        self.recipe.steps.push(Step::Call(Call {
            transform: planned.call,
            places: [route.from.place, route.to.place],
            offsets: in_bytes(route.offsets),
            repeats: route.repeats.iter().map(|&each| Dimension { strides: in_bytes(each.strides), ..each }).collect(),
        }));
        Ok(())
    }

    fn reserve_array(&mut self, array: &Array) {
        if let Some(scratch) = (array.place as usize).checked_sub(Place::FirstScratch as usize) {
            self.reserve(scratch, array.dtype.bytes_for(array.layout.count()));
        }
    }

    fn reserve(&mut self, scratch: usize, bytes: u64) {
        self.recipe.scratch_bytes[scratch] = self.recipe.scratch_bytes[scratch].max(bytes);
    }

    /// Unless the library can normalise, the first copy takes that along, which saves a pass.
    fn copy(&mut self, from: &Array, to: &Array) {
        if from != to {
            let factor = if self.facts.takes_factor { 1.0 } else { std::mem::replace(&mut self.factor, 1.0) };
            self.recipe.steps.push(Step::Copy { from: from.clone(), to: to.clone(), factor });
        }
    }

    /// Mends the planes of the first and last bins, which are their own mirror images. `axes` end with the halved one.
    fn make_hermitian(&mut self, spectrum: &Array, axes: &[usize]) -> Result<()> {
        let (others, halved) = (&axes[..axes.len() - 1], axes[axes.len() - 1]);
        let (mut shape, mut strides) = (Dims::from(spectrum.layout.shape()), Dims::from(spectrum.layout.strides()));
        strides[halved] *= shape[halved] - 1;
        shape[halved] = if self.shape[halved] % 2 == 0 { 2 } else { 1 };
        let order: Vec<_> =
            (0..shape.len()).filter(|axis| !others.contains(axis)).chain(others.iter().copied()).collect();
        let planes = Array { layout: Layout::new(&shape, &strides)?, ..*spectrum }.permuted(&order)?;
        let sides = [2, 1].map(|back| others.len().checked_sub(back).map_or(1, |index| shape[others[index]]));
        self.recipe.steps.push(Step::MakeHermitian { planes, sides });
        Ok(())
    }

    fn finish(mut self, output: Array) -> Recipe {
        if self.factor != 1.0 {
            self.recipe.steps.push(Step::Scale { array: output, factor: self.factor });
        }
        // The CPU's only steps besides calls are plain copies, which need no kernel.
        let is_kernel = |step: &Step| !matches!(step, Step::Call(_));
        self.recipe.compiles_midway =
            self.device.dialect != Dialect::Cpu && self.recipe.steps.iter().skip(1).any(is_kernel);
        self.recipe
    }
}

/// The ways to share a batch between the library and a loop: all to it, then each dimension, longest first, then none.
fn batchings(whole: &FftProblem) -> impl Iterator<Item = (FftProblem, Vec<Dimension>)> {
    let mut longest: Vec<_> = (0..whole.batch.len()).collect();
    longest.sort_by_key(|&index| Reverse(whole.batch[index].length));
    let split = longest.into_iter().map(Some).chain([None]).map(|kept| {
        let mut repeats = whole.batch.to_vec();
        let batch = kept.map(|index| repeats.remove(index)).into_iter().collect();
        (FftProblem { batch, ..whole.clone() }, repeats)
    });
    std::iter::once((whole.clone(), Vec::new())).chain(split)
}

/// A dense array like `array`, whose innermost axes are `inner` and whose others lie in the order of `model`'s.
fn stand_in(array: &Array, place: Place, model: &Layout, inner: &[usize]) -> Result<Array> {
    let shape = array.layout.shape();
    let mut order: Vec<_> = (0..shape.len()).filter(|axis| !inner.contains(axis)).collect();
    order.sort_by_key(|&axis| Reverse(model.strides()[axis].abs()));
    let (mut strides, mut step) = (Dims::from_elem(0, shape.len()), 1);
    for &axis in order.iter().chain(inner).rev() {
        strides[axis] = step;
        step *= shape[axis];
    }
    Ok(Array { place, dtype: array.dtype, layout: Layout::new(shape, &strides)? })
}
