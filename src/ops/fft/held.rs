//! A transform planned ahead, which keeps its recipes whatever the cache does.

use super::cache::{self, Entry};
use super::spec::{self, Placement, Request, Spec};
use crate::backend::FftFacts;
use crate::base::Result;
use crate::layout::{Dtype, Layout, View};
use crate::runtime::{Device, Work};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

pub struct HeldPlan {
    /// No other plan ever has this number.
    pub serial: u64,
    device: &'static Device,
    facts: &'static FftFacts,
    spec: Spec,
    /// The input and the output.
    arrays: [(Dtype, Layout); 2],
    /// Buffers that are aligned or overlap otherwise than the first pair need another recipe.
    entries: [OnceLock<Arc<Entry>>; Placement::COUNT],
}

impl HeldPlan {
    /// Runs nothing.
    pub fn new(work: &mut Work, spec: Spec, input: View, output: View) -> Result<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        spec.check(input, output)?;
        let arrays = [input, output].map(|view| (view.dtype, view.layout.clone()));
        let facts = spec::library(work.device())?.facts();
        let plan = Self {
            serial: SERIAL.fetch_add(1, Relaxed),
            device: work.device(),
            facts,
            spec,
            arrays,
            entries: Default::default(),
        };
        // A dry run also compiles the kernels around the library's calls.
        plan.run(&mut Work::dry_run(work.stream), input, output)?;
        Ok(plan)
    }

    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    pub fn require_on(&self, device: &Device) -> Result<()> {
        require!(
            device.is(self.device),
            "the plan is for device {}, but the stream is on {}",
            self.device.id(),
            device.id()
        );
        Ok(())
    }

    pub fn check(&self, input: View, output: View) -> Result<()> {
        for ((name, view), (dtype, layout)) in [("in", input), ("out", output)].into_iter().zip(&self.arrays) {
            let (shape, strides) = (layout.shape(), layout.strides());
            let same_stride = |axis: usize| shape[axis] <= 1 || view.layout.strides()[axis] == strides[axis];
            require!(
                view.dtype == *dtype
                    && (view.layout == layout || (view.layout.shape() == shape && (0..shape.len()).all(same_stride))),
                "{name} is {} of shape {:?} and strides {:?}; expected the plan's {dtype} of shape {shape:?} and \
                 strides {strides:?}",
                view.dtype,
                view.layout.shape(),
                view.layout.strides()
            );
        }
        Ok(())
    }

    /// For views that have passed `check`.
    #[inline]
    pub fn run(&self, work: &mut Work, input: View, output: View) -> Result<()> {
        let (input, output) = (input.with(&self.arrays[0].1, 0), output.with(&self.arrays[1].1, 0));
        if output.layout.count() == 0 {
            return Ok(());
        }
        let placement = Placement::of(self.facts, &self.spec, input, output);
        let kept = &self.entries[placement.index()];
        let entry = match kept.get() {
            Some(entry) => entry,
            None => {
                let entry = cache::find(work, &Request::new(&self.spec, input, output, placement))?;
                kept.get_or_init(|| entry)
            }
        };
        entry.plan()?.run(work, input, output)
    }
}
