//! A Fourier transform as an operation: with its recipe from the plan cache, or from a plan that the caller holds.

use super::cache::{self, RECIPES};
use super::held::HeldPlan;
use super::spec::{self, Placement, Request, Spec};
use super::{joined, kernels};
use crate::backend::FftFacts;
use crate::base::Result;
use crate::kernel::Operand;
use crate::ops::operation::{
    ArrayType, Effect, Fusion, Joined, Joining, Key, Operation, Outputs, Parts, Plan, Side, arrays,
};
use crate::runtime::plans::Ticket;
use crate::runtime::{Stream, Work};
use smallvec::smallvec;
use std::borrow::Cow;
use std::sync::{Arc, Weak};

/// Its operands are an input and an output.
pub struct Transform<'a> {
    spec: Cow<'a, Spec>,
    held: Option<Cow<'a, Arc<HeldPlan>>>,
}

/// It keeps no recipe alive, so that the plan cache's limits hold.
struct CachedRecipes {
    spec: Spec,
    facts: &'static FftFacts,
    /// One for each placement of the two arrays.
    tickets: [Option<Ticket>; Placement::COUNT],
}

/// The operation that this is the plan of keeps the held plan alive.
struct HeldRecipes(Weak<HeldPlan>);

impl<'a> Transform<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        Self { spec: Cow::Borrowed(spec), held: None }
    }

    pub fn with_plan(held: &'a Arc<HeldPlan>) -> Self {
        Self { spec: Cow::Borrowed(held.spec()), held: Some(Cow::Borrowed(held)) }
    }

    fn check(&self, operands: &[Operand]) -> Result<()> {
        let [input, output] = arrays(operands)?;
        match &self.held {
            Some(held) => held.check(input, output),
            None => self.spec.check(input, output),
        }
    }
}

impl Operation for Transform<'_> {
    #[inline]
    fn key(&self) -> Option<Key> {
        Some(match &self.held {
            Some(held) => Key::new("fft plan", [held.serial, 0, 0]),
            None => Key::new("fft", self.spec.key_words()),
        })
    }

    fn operand_name(&self, position: usize) -> String {
        ["in", "out"][position].to_owned()
    }

    fn describe(&self) -> String {
        self.spec.to_string()
    }

    #[inline]
    fn effect(&self, position: usize) -> Effect {
        self.spec.effect(position)
    }

    fn infer(&self, operands: &[Operand]) -> Result<Outputs> {
        if let [Operand::Array(input), Operand::Absent] = operands {
            return Ok(smallvec![self.spec.default_output(*input)?]);
        }
        self.check(operands)?;
        Ok(operands[1..].iter().filter_map(Operand::array).map(ArrayType::of).collect())
    }

    fn retain(&self, stream: &Stream, operands: &[Operand]) -> Result<Arc<dyn Operation>> {
        let [input, output] = arrays(operands)?;
        kernels::remember_all(stream.device(), input, output)?;
        self.held.iter().try_for_each(|held| held.require_on(stream.device()))?;
        let held = self.held.as_ref().map(|held| Cow::Owned(Arc::clone(held)));
        Ok(Arc::new(Transform { spec: Cow::Owned(Spec::clone(&self.spec)), held }))
    }

    fn fusion(&self, _: &[Operand]) -> Result<Fusion> {
        Ok(Fusion::Anchor(Arc::new(Spec::clone(&self.spec))))
    }

    fn join(&self, stream: &Stream, run: &[&Fusion], sides: Vec<Side>, operands: &[Operand], how: Joining) -> Joined {
        let spec_of = |fusion: &&Fusion| match fusion {
            Fusion::Anchor(anchor) => anchor.downcast_ref::<Spec>().cloned(),
            _ => None,
        };
        let specs = run.iter().map(spec_of).collect::<Option<_>>().ok_or("one of them is not a transform")?;
        joined::join(stream, specs, sides, operands, how)
    }

    fn split(&self, stream: &Stream, operands: &[Operand], input_is_spare: bool) -> Option<Parts> {
        let part = |(spec, operands)| (Arc::new(Transform { spec: Cow::Owned(spec), held: None }) as _, operands);
        Some(joined::split(stream, &self.spec, arrays(operands).ok()?, input_is_spare)?.into_iter().map(part).collect())
    }

    fn plan(&self, work: &mut Work, operands: &[Operand], _: Option<Box<dyn Plan>>) -> Result<Box<dyn Plan>> {
        self.held.iter().try_for_each(|held| held.require_on(work.device()))?;
        self.check(operands)?;
        let [input, output] = arrays(operands)?;
        kernels::remember_all(work.device(), input, output)?;
        if let Some(held) = &self.held {
            return Ok(Box::new(HeldRecipes(Arc::downgrade(held))));
        }
        let facts = spec::library(work.device())?.facts();
        Ok(Box::new(CachedRecipes { spec: Spec::clone(&self.spec), facts, tickets: Default::default() }))
    }
}

impl Plan for CachedRecipes {
    fn submit(&mut self, work: &mut Work, operands: &[Operand]) -> Result<()> {
        let [input, output] = arrays(operands)?;
        if output.layout.count() == 0 {
            return Ok(());
        }
        let placement = Placement::of(self.facts, &self.spec, input, output);
        let ticket = &mut self.tickets[placement.index()];
        let entry = match ticket.and_then(|ticket| RECIPES.find_again(work.device(), ticket)) {
            Some(entry) => entry,
            None => cache::find(work, &Request::new(&self.spec, input, output, placement))?,
        };
        *ticket = Some(entry.ticket);
        entry.plan()?.run(work, input, output)
    }
}

impl Plan for HeldRecipes {
    fn submit(&mut self, work: &mut Work, operands: &[Operand]) -> Result<()> {
        let [input, output] = arrays(operands)?;
        self.0.upgrade().ok_or_else(|| error!(Internal, "a transform outlived its plan"))?.run(work, input, output)
    }
}
