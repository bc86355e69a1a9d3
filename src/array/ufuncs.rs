//! The table's elementwise functions, each a static under its own name.
#![allow(non_upper_case_globals)]

use super::ufunc::Ufunc;

macro_rules! define {
    (elementwise { $($(#[$doc:meta])* $name:ident($($operand:ident),+) -> $rule:ident $texts:tt)+ } $($others:tt)*) => {
        $($(#[$doc])* pub static $name: Ufunc = ufunc!(stringify!($name), $rule $texts);)+
    };
}

with_operations!(define);
