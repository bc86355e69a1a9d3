//! Elementwise functions that are more than one line of the table, and arithmetic in place.

use super::assignment::{assign, copy};
use super::context::{Context, Value};
use super::promotion::{common_dtype, is_inexact, is_same_kind};
use super::ufunc::Ufunc;
use super::ufuncs;
use crate::base::Result;
use crate::layout::{Class, Number};
use crate::runtime::Buffer;

static POWER: Ufunc = ufunc!("pow", Promoted {
    Signed | Unsigned => include_str!("text/integer_power.hpp"),
    Float | Complex => "y = pow(x1, x2)",
});
static CLIP: Ufunc = ufunc!("clip", Promoted {
    Bool | Signed | Unsigned | Float => "const T raised = x1 > x2 || x1 != x1 ? x1 : x2;
                                         y = raised < x3 || raised != raised ? raised : x3",
});
static WHERE: Ufunc = ufunc!("where", Choice { Bool | Signed | Unsigned | Float | Complex => "y = x1 ? x2 : x3" });

/// The function that raises to a power, and how many of the two operands it takes.
fn power([base, exponent]: [Value; 2]) -> Result<(&'static Ufunc, usize)> {
    let Value::Scalar(scalar) = exponent else { return Ok((&POWER, 2)) };
    let dtype = common_dtype(&[base, exponent]);
    match scalar.number() {
        Number::Integer(..0) if !is_inexact(dtype) => {
            bail!(Argument, "the power is negative; expected 0 or more for integers, or else a float")
        }
        // A product is exact, and many times faster.
        Number::Integer(2) | Number::Real(2.0) if dtype == base.dtype() => Ok((&ufuncs::square, 1)),
        _ => Ok((&POWER, 2)),
    }
}

pub fn pow(cx: Context, x1: Value, x2: Value) -> Result<Buffer> {
    let (function, count) = power([x1, x2])?;
    function.call(cx, &[x1, x2][..count])
}

pub fn clip(cx: Context, x: Value, min: Option<Value>, max: Option<Value>) -> Result<Buffer> {
    // As in NumPy, a bound that lies beyond its own end of an integer dtype limits nothing.
    let limits = |bound: &Value, is_lower: bool| match (bound, x.dtype().class()) {
        (Value::Scalar(scalar), Class::Signed | Class::Unsigned) if let Number::Integer(value) = scalar.number() => {
            scalar.convert(x.dtype()).is_ok() || (value < 0) != is_lower
        }
        _ => true,
    };
    match (min.filter(|bound| limits(bound, true)), max.filter(|bound| limits(bound, false)), x) {
        (Some(min), Some(max), _) => CLIP.call(cx, &[x, min, max]),
        (Some(min), None, _) => ufuncs::maximum.call(cx, &[x, min]),
        (None, Some(max), _) => ufuncs::minimum.call(cx, &[x, max]),
        (None, None, Value::Array(array)) => copy(cx, array),
        (None, None, _) => ufuncs::positive.call(cx, &[x]),
    }
}

pub fn choose(cx: Context, condition: Value, x1: Value, x2: Value) -> Result<Buffer> {
    WHERE.call(cx, &[condition, x1, x2])
}

pub fn update(cx: Context, x: &Buffer, operation: &str, value: Value) -> Result<()> {
    let values = [Value::Array(x), value];
    let (function, count) = match operation {
        "add" => (&ufuncs::add, 2),
        "subtract" => (&ufuncs::subtract, 2),
        "multiply" => (&ufuncs::multiply, 2),
        "divide" => (&ufuncs::divide, 2),
        "floor_divide" => (&ufuncs::floor_divide, 2),
        "remainder" => (&ufuncs::remainder, 2),
        "minimum" => (&ufuncs::minimum, 2),
        "maximum" => (&ufuncs::maximum, 2),
        "pow" => power(values)?,
        "bitwise_and" => (&ufuncs::bitwise_and, 2),
        "bitwise_or" => (&ufuncs::bitwise_or, 2),
        "bitwise_xor" => (&ufuncs::bitwise_xor, 2),
        "bitwise_left_shift" => (&ufuncs::bitwise_left_shift, 2),
        "bitwise_right_shift" => (&ufuncs::bitwise_right_shift, 2),
        _ => bail!(Argument, "operation is \"{operation}\"; expected the name of an operator, such as \"add\""),
    };
    let (values, shape) = (&values[..count], x.layout.shape());
    let call = function.prepare(values)?;
    require!(*call.shape == *shape, "the result has shape {:?}; expected {shape:?}, to fit in place", call.shape);
    require!(is_same_kind(call.dtype, x.dtype), "the result is {}; expected a kind that fits {}", call.dtype, x.dtype);
    if call.dtype == x.dtype {
        return call.perform(cx, values, x);
    }
    assign(cx, x, Value::Array(&function.call(cx, values)?))
}
