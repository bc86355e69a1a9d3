//! Elementwise functions that promote and broadcast their operands.
//!
//! A function's text sees its operands as `x1`, `x2` and `x3`, of the type `T`, and assigns `y`. `T` is the promoted
//! type, or `float` for a 16-bit float, which `D` then names; `in1` and its kin are the operands as they were loaded.
//! `U` is an unsigned type that holds an integer `T`, in which arithmetic wraps.

use super::context::{Context, Value};
use super::promotion::{common_dtype, fractional, inexact, is_inexact, real_part, result_type, unpacked, working};
use crate::base::Result;
use crate::codegen::value_type;
use crate::kernel::{Definition, Description, Options};
use crate::layout::{Class, Dims, Dtype, broadcast_into};
use crate::ops::{self, Argument, Kernel};
use crate::runtime::Buffer;
use arrayvec::ArrayVec;
use std::sync::OnceLock;

const MAX_OPERANDS: usize = 3;

/// Defines a `Ufunc` from its name, its rule, and its text for each class of dtype that it takes.
macro_rules! ufunc {
    ($name:expr, $rule:ident { $($($class:ident)|+ => $text:expr),+ $(,)? }) => {
        $crate::array::ufunc::Ufunc::new(
            $name,
            $crate::array::ufunc::Rule::$rule,
            &[$((&[$($crate::layout::Class::$class),+], $text)),+],
        )
    };
}

/// How a function finds the dtype that it computes in, and that of its result.
#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    /// Both are the promoted dtype.
    Promoted,
    /// Both are the narrowest inexact dtype that holds the operands.
    Inexact,
    /// Both are the promoted dtype, or float64 if that is not inexact.
    Fractional,
    /// As `Promoted`, with a real result.
    Real,
    /// As `Inexact`, with a real result.
    InexactReal,
    /// It computes in the promoted dtype, and gives bool. Integers compare exactly.
    Predicate,
    /// Both are bool.
    Logical,
    /// The first operand is a condition, and the others are promoted.
    Choice,
}

pub struct Ufunc {
    pub name: &'static str,
    rule: Rule,
    texts: &'static [(&'static [Class], &'static str)],
    /// A list that only grows, so that a call finds its kernel without a lock.
    kernels: OnceLock<Box<Specialised>>,
}

/// The dtypes of one kernel.
#[derive(Clone, Copy, PartialEq)]
struct Typing {
    /// Those past the function's operands are bool.
    inputs: [Dtype; MAX_OPERANDS],
    computed: Dtype,
}

struct Specialised {
    typing: Typing,
    definition: Definition,
    next: OnceLock<Box<Specialised>>,
}

/// A call whose operands have been checked.
pub struct Call<'a> {
    pub definition: &'a Definition,
    pub dtype: Dtype,
    pub shape: Dims,
}

impl Ufunc {
    pub const fn new(name: &'static str, rule: Rule, texts: &'static [(&'static [Class], &'static str)]) -> Self {
        Self { name, rule, texts, kernels: OnceLock::new() }
    }

    pub fn call(&self, cx: Context, values: &[Value]) -> Result<Buffer> {
        let call = self.prepare(values)?;
        let mut result = cx.empty(call.dtype, &call.shape)?;
        call.fill(cx, values, &mut result)?;
        Ok(result)
    }

    #[inline(always)]
    pub fn prepare(&self, values: &[Value]) -> Result<Call<'_>> {
        let typing = self.typing(values);
        let (definition, mut shape) = (self.definition(typing, values.len())?, Dims::new());
        for value in values {
            require!(
                broadcast_into(&mut shape, value.shape()),
                "the shapes do not broadcast; expected each axis, counted from the last, to have equal lengths or 1"
            );
        }
        Ok(Call { definition, dtype: self.result_dtype(typing.computed), shape })
    }

    #[inline(always)]
    fn typing(&self, values: &[Value]) -> Typing {
        let computed = match self.rule {
            Rule::Promoted | Rule::Real => unpacked(common_dtype(values)),
            Rule::Inexact | Rule::InexactReal => {
                let widened =
                    values.iter().map(|x| if x.is_weak() { (x.dtype(), true) } else { (inexact(x.dtype()), false) });
                let common = common_dtype(values);
                let has_only_bool_arrays = values.iter().all(|x| x.is_weak() || x.dtype() == Dtype::Bool);
                if self.rule == Rule::InexactReal && common == Dtype::Bool {
                    // NumPy's `angle` sets a Python integer beside its operand.
                    Dtype::Float64
                } else if is_inexact(common) || has_only_bool_arrays {
                    inexact(common)
                } else {
                    result_type(widened)
                }
            }
            Rule::Fractional => fractional(common_dtype(values)),
            Rule::Predicate if needs_wider_integers(values) => {
                let strong = values.iter().map(|value| (unpacked(value.dtype()), false));
                return Typing { inputs: input_dtypes(values, |_, given| given), computed: result_type(strong) };
            }
            Rule::Predicate => unpacked(common_dtype(values)),
            Rule::Logical => return Typing { inputs: input_dtypes(values, |_, given| given), computed: Dtype::Bool },
            Rule::Choice => unpacked(common_dtype(&values[1..])),
        };
        let is_condition = |position: usize| self.rule == Rule::Choice && position == 0;
        let inputs = input_dtypes(values, |position, given| if is_condition(position) { given } else { computed });
        Typing { inputs, computed }
    }

    #[inline]
    fn result_dtype(&self, computed: Dtype) -> Dtype {
        match self.rule {
            Rule::Real | Rule::InexactReal => real_part(computed),
            Rule::Predicate => Dtype::Bool,
            _ => computed,
        }
    }

    #[inline]
    fn definition(&self, typing: Typing, count: usize) -> Result<&Definition> {
        let mut link = &self.kernels;
        loop {
            match link.get() {
                Some(known) if known.typing == typing => return Ok(&known.definition),
                Some(other) => link = &other.next,
                // If another thread has taken this place meanwhile, the search goes on from there.
                None => drop(link.set(Box::new(self.specialise(typing, count)?))),
            }
        }
    }

    #[cold]
    fn specialise(&self, typing: Typing, count: usize) -> Result<Specialised> {
        let Typing { computed, inputs } = typing;
        let Some((_, text)) = self.texts.iter().find(|(classes, _)| classes.contains(&computed.class())) else {
            let taken = self.texts.iter().flat_map(|(classes, _)| *classes).map(|&class| class_name(class));
            bail!(Argument, "it is not defined for {computed}; expected {}", taken.collect::<Vec<_>>().join(", "));
        };
        let parameters: Vec<_> = (0..count).map(|k| format!("{} in{}", inputs[k], k + 1)).collect();
        let description = Description {
            inputs: &parameters.join(", "),
            outputs: &format!("{} y", self.result_dtype(computed)),
            code: &[&format!("{}\n{text}", self.declarations(&inputs[..count], computed))],
            options: Options { name: self.name, ..Options::default() },
        };
        Ok(Specialised { typing, definition: Definition::new(&description)?, next: OnceLock::new() })
    }

    /// The types and operands that the text sees.
    fn declarations(&self, inputs: &[Dtype], computed: Dtype) -> String {
        let unsigned = if computed.bits() == 64 { "unsigned long long" } else { "unsigned" };
        let (stored, worked) = (value_type(computed), value_type(working(computed)));
        let mut text = format!("typedef {stored} D; typedef {worked} T; typedef {unsigned} U;\n");
        // No type holds both uint64 and a signed integer, so the sign of their difference is compared with 0.
        if self.rule == Rule::Predicate && is_inexact(computed) && !inputs.iter().copied().any(is_inexact) {
            return text + include_str!("text/compare_mixed_signs.hpp");
        }
        for number in 1..=inputs.len() {
            text += &if self.rule == Rule::Choice && number == 1 {
                "const bool x1 = bool(in1);\n".to_owned()
            } else {
                format!("const T x{number} = D(in{number});\n")
            };
        }
        text
    }
}

impl Call<'_> {
    /// `result` has the call's dtype and shape.
    pub fn perform(&self, cx: Context, values: &[Value], result: &Buffer) -> Result<()> {
        cx.perform(&Kernel::elementwise(self.definition), &arguments(values, result))
    }

    /// As `perform`, for a result that has just been made.
    #[inline(always)]
    pub fn fill(&self, cx: Context, values: &[Value], result: &mut Buffer) -> Result<()> {
        result.is_weak = values.iter().all(|value| value.is_weak());
        let Context::Stream(stream) = cx else { return self.perform(cx, values, result) };
        ops::run_into_new(stream, &Kernel::elementwise(self.definition), &arguments(values, result))
    }
}

#[inline(always)]
fn arguments<'a>(values: &[Value<'a>], result: &'a Buffer) -> ArrayVec<Argument<'a>, { MAX_OPERANDS + 1 }> {
    let mut arguments = ArrayVec::new();
    for value in values {
        arguments.push(value.argument());
    }
    arguments.push(Argument::Buffer(result));
    arguments
}

/// An array keeps its dtype. `of_scalar` takes a scalar's position and dtype, and gives the one to convert it to.
#[inline]
fn input_dtypes(values: &[Value], of_scalar: impl Fn(usize, Dtype) -> Dtype) -> [Dtype; MAX_OPERANDS] {
    std::array::from_fn(|position| match values.get(position) {
        Some(Value::Array(array)) => array.dtype,
        Some(scalar) => of_scalar(position, scalar.dtype()),
        None => Dtype::Bool,
    })
}

/// Whether integers are compared, and a weak one may lie outside the range of the others' dtype.
fn needs_wider_integers(values: &[Value]) -> bool {
    let common = common_dtype(values);
    let may_not_fit = |value: &Value| match value {
        Value::Scalar(scalar) => scalar.convert(common).is_err(),
        other => other.is_weak(),
    };
    !is_inexact(common) && values.iter().any(may_not_fit)
}

fn class_name(class: Class) -> &'static str {
    match class {
        Class::Bool => "bool",
        Class::Signed => "signed integers",
        Class::Unsigned => "unsigned integers",
        Class::Float => "real floats",
        Class::Complex => "complex numbers",
    }
}
