//! Any primitive as an operation.

use super::plan::{PrimitivePlan, Request, Share, remember_in_general};
use super::schedule::Primitive;
use crate::base::Result;
use crate::kernel::{Bound, Operand};
use crate::layout::{Dtype, Layout, View};
use crate::ops::operation::{ArrayType, Effect, Fusion, Joined, Key, Operation, Outputs, Plan};
use crate::ops::routine::effect_on;
use crate::runtime::{Stream, Work};
use std::sync::Arc;

/// A primitive with the kernels that a program has joined to it.
#[derive(Clone)]
pub struct Sided<P> {
    primitive: P,
    joined: Option<Arc<Joint>>,
}

struct Joint {
    /// One for each end.
    sides: Vec<Option<Bound>>,
    /// The arrays that the primitive had before.
    arrays: Vec<(Dtype, Layout)>,
}

impl<P: Primitive> Sided<P> {
    pub fn bare(primitive: P) -> Self {
        Self { primitive, joined: None }
    }

    fn shares(&self) -> impl Iterator<Item = Share<'_>> {
        let mut start = 0;
        self.primitive.ends().into_iter().enumerate().map(move |(number, end)| {
            let side = self.joined.as_ref().and_then(|joint| joint.sides[number].as_ref());
            let count = side.map_or(end.operands, |bound| bound.routine().slots.len() - end.operands);
            start += count;
            Share { stores: end.stores, ports: end.operands, side, operands: start - count..start }
        })
    }

    /// The position of the first direct operand.
    fn first_direct(&self) -> usize {
        self.shares().last().map_or(0, |share| share.operands.end)
    }

    fn request<'a>(&'a self, operands: &'a [Operand<'a>]) -> Request<'a, P> {
        Request { primitive: &self.primitive, shares: self.shares().collect(), arrays: self.arrays(operands), operands }
    }

    /// The arrays as the primitive knows them.
    fn arrays<'a>(&'a self, operands: &[Operand<'a>]) -> Vec<View<'a>> {
        match &self.joined {
            Some(joint) => joint.arrays.iter().map(|(dtype, layout)| View::new(0, *dtype, layout)).collect(),
            None => operands.iter().filter_map(Operand::array).copied().collect(),
        }
    }
}

impl<P: Primitive> Operation for Sided<P> {
    fn key(&self) -> Option<Key> {
        self.joined.is_none().then(|| self.primitive.key())
    }

    fn operand_name(&self, position: usize) -> String {
        format!("operand {position} of {}", self.primitive.describe())
    }

    fn describe(&self) -> String {
        let kernels = |stores: bool| {
            let sides = self.shares().filter(move |share| share.stores == stores);
            sides.filter_map(|share| {
                let steps = &share.side?.routine().steps;
                // The copies to and from the ports are no steps of the user's.
                let own = if share.stores { &steps[share.ports..] } else { &steps[..steps.len() - share.ports] };
                Some(format!("kernel {}", own.iter().map(|step| &*step.text.name).collect::<Vec<_>>().join(" + ")))
            })
        };
        kernels(false).chain([self.primitive.describe()]).chain(kernels(true)).collect::<Vec<_>>().join(" + ")
    }

    fn effect(&self, position: usize) -> Effect {
        match self.shares().find(|share| share.operands.contains(&position)) {
            Some(Share { side: Some(bound), operands, .. }) => effect_on(bound.routine(), position - operands.start),
            Some(Share { stores: true, .. }) => Effect::OVERWRITE,
            Some(_) => Effect::READ,
            None => self.primitive.direct_effect(position - self.first_direct()),
        }
    }

    fn is_pure(&self) -> bool {
        self.primitive.text().is_none_or(|text| text.routine().steps[0].facts.is_pure())
    }

    fn waits(&self) -> bool {
        self.primitive.text().is_some_and(|text| text.routine().checked)
    }

    fn reports_faults(&self) -> bool {
        self.shares()
            .filter_map(|share| share.side)
            .chain(self.primitive.text())
            .any(|bound| bound.routine().reports_faults())
    }

    fn infer(&self, operands: &[Operand]) -> Result<Outputs> {
        let written = operands.iter().enumerate().filter(|&(position, _)| self.effect(position).writes);
        Ok(written.filter_map(|(_, operand)| operand.array()).map(ArrayType::of).collect())
    }

    fn retain(&self, _: &Stream, _: &[Operand]) -> Result<Arc<dyn Operation>> {
        Ok(Arc::new(self.clone()))
    }

    fn remember_in_general(&self, operands: &[Operand]) {
        remember_in_general(&self.request(operands));
    }

    fn fusion(&self, _: &[Operand]) -> Result<Fusion> {
        Ok(if self.joined.is_some() { Fusion::Barrier } else { Fusion::Ends(self.primitive.ends()) })
    }

    fn with_sides(&self, sides: Vec<Option<Bound>>, operands: &[Operand]) -> Joined {
        let options = self.primitive.text().map(|text| text.routine().compiler_options()).unwrap_or_default();
        if sides.iter().flatten().any(|side| side.routine().compiler_options() != options) {
            return Err("their compiler flags or fast-math options differ".to_owned());
        }
        let arrays = self.arrays(operands).iter().map(|view| (view.dtype, view.layout.clone())).collect();
        Ok(Arc::new(Self { primitive: self.primitive.clone(), joined: Some(Arc::new(Joint { sides, arrays })) }))
    }

    fn plan(&self, work: &mut Work, operands: &[Operand], _: Option<Box<dyn Plan>>) -> Result<Box<dyn Plan>> {
        Ok(Box::new(PrimitivePlan::new(work, &self.request(operands))?))
    }
}
