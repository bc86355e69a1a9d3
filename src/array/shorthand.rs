//! What keeps compositions short.

/// Calls one of the table's elementwise functions on arrays and numbers.
macro_rules! call {
    ($cx:expr, $function:ident($($operand:expr),+)) => {
        $crate::array::ufuncs::$function.call($cx, &[$($crate::array::Value::from($operand)),+])
    };
}

/// Arrays and numbers as the arguments of an operation.
macro_rules! arguments {
    ($($operand:expr),* $(,)?) => {
        &[$($crate::array::Value::from($operand).argument()),*]
    };
}

/// Runs an elementwise `Builtin` whose one output is new, and has this dtype and shape.
macro_rules! map {
    ($cx:expr, $builtin:ident($($operand:expr),* $(,)?), $dtype:expr, $shape:expr) => {
        $cx.map($builtin.definition()?, arguments![$($operand),*], $dtype, $shape)
    };
}
