//! The kinds of parameter that the table of operations names: how C passes each, and how an operation takes it.

use crate::array::keys::Entry;
use crate::array::views::Index;
use crate::array::{Context, Value};
use crate::base::Result;
use crate::ffi::boundary::{self, text};
use crate::ffi::constants::*;
use crate::ffi::handles::Pinned;
use crate::ffi::objects;
use crate::ffi::types::{spry_arg, spry_buffer, spry_dtype, spry_index};
use crate::ffi::values::HeldValue;
use crate::layout::{Axes, Dtype, MAX_RANK};
use crate::runtime::Buffer;
use std::ffi::c_char;

const MAX_ARRAYS: usize = 1 << 22;
/// A pad has two widths for each axis, and a key may have a new axis beside each old one.
const MAX_ENTRIES: usize = 2 * MAX_RANK + 1;
/// A message shows no more of a list.
const MAX_ARRAYS_SHOWN: usize = 8;

pub trait Kind {
    type Raw;
    /// What keeps the value alive for the length of the call.
    type Held;
    type Lent<'a>;

    /// # Safety
    /// Any pointer is as the header requires, for as long as the result lives.
    unsafe fn hold(raw: Self::Raw, name: &str) -> Result<Self::Held>;

    fn lend<'a>(cx: Context, held: &'a Self::Held) -> Self::Lent<'a>;

    /// The dtypes and shapes that a message about the call shows.
    fn show(_: Context, _: &Self::Held) -> Option<String> {
        None
    }
}

/// A kind that C passes as a pointer and a count.
pub trait List {
    type Element;
}

/// Defines a kind whose value is copied.
macro_rules! plain {
    ($kind:ident: |$raw:ident: $c:ty| -> $value:ty $convert:block) => {
        pub struct $kind;

        impl Kind for $kind {
            type Raw = $c;
            type Held = $value;
            type Lent<'a> = $value;

            unsafe fn hold($raw: $c, name: &str) -> Result<$value> {
                let converted: Result<$value> = $convert;
                converted.map_err(|error| error.within(name))
            }

            fn lend<'a>(_: Context, held: &'a Self::Held) -> Self::Lent<'a> {
                *held
            }
        }
    };
}

plain!(int: |raw: i64| -> i64 { Ok(raw) });
plain!(maybe_int: |raw: i64| -> Option<i64> { Ok(unless_unset(raw)) });
plain!(real: |raw: f64| -> f64 { Ok(raw) });
plain!(flag: |raw: bool| -> bool { Ok(raw) });
plain!(dtype: |raw: spry_dtype| -> Dtype { Dtype::from_code(raw) });
plain!(maybe_dtype: |raw: spry_dtype| -> Option<Dtype> { (raw != 0).then(|| Dtype::from_code(raw)).transpose() });

fn unless_unset(number: i64) -> Option<i64> {
    (number != i64::MIN).then_some(number)
}

pub struct array;

impl Kind for array {
    type Raw = spry_buffer;
    type Held = Pinned<Buffer>;
    type Lent<'a> = &'a Buffer;

    unsafe fn hold(raw: spry_buffer, name: &str) -> Result<Self::Held> {
        objects::buffer(raw, name)
    }

    fn lend<'a>(_: Context, held: &'a Self::Held) -> &'a Buffer {
        held
    }

    fn show(_: Context, held: &Self::Held) -> Option<String> {
        Some(Value::Array(held).to_string())
    }
}

/// A buffer, or the handle 0.
pub struct maybe_array;

impl Kind for maybe_array {
    type Raw = spry_buffer;
    type Held = Option<Pinned<Buffer>>;
    type Lent<'a> = Option<&'a Buffer>;

    unsafe fn hold(raw: spry_buffer, name: &str) -> Result<Self::Held> {
        (raw.id != 0).then(|| objects::buffer(raw, name)).transpose()
    }

    fn lend<'a>(_: Context, held: &'a Self::Held) -> Self::Lent<'a> {
        held.as_deref()
    }

    fn show(cx: Context, held: &Self::Held) -> Option<String> {
        array::show(cx, held.as_ref()?)
    }
}

/// A buffer or a scalar.
pub struct operand;

impl Kind for operand {
    type Raw = spry_arg;
    type Held = HeldValue;
    type Lent<'a> = Value<'a>;

    unsafe fn hold(raw: spry_arg, name: &str) -> Result<HeldValue> {
        HeldValue::new(&raw, name)
    }

    fn lend<'a>(cx: Context, held: &'a HeldValue) -> Value<'a> {
        held.value(cx)
    }

    fn show(cx: Context, held: &HeldValue) -> Option<String> {
        Some(held.value(cx).to_string())
    }
}

pub struct maybe_operand;

impl Kind for maybe_operand {
    type Raw = spry_arg;
    type Held = Option<HeldValue>;
    type Lent<'a> = Option<Value<'a>>;

    unsafe fn hold(raw: spry_arg, name: &str) -> Result<Self::Held> {
        (raw.kind != SPRY_ARG_NONE).then(|| HeldValue::new(&raw, name)).transpose()
    }

    fn lend<'a>(cx: Context, held: &'a Self::Held) -> Self::Lent<'a> {
        held.as_ref().map(|held| held.value(cx))
    }

    fn show(cx: Context, held: &Self::Held) -> Option<String> {
        operand::show(cx, held.as_ref()?)
    }
}

/// One of a few words, in any letter case.
pub struct word;

impl Kind for word {
    type Raw = *const c_char;
    type Held = String;
    type Lent<'a> = &'a str;

    unsafe fn hold(raw: *const c_char, name: &str) -> Result<String> {
        // SAFETY: the caller's promise.
        Ok(unsafe { text(raw, name)? }.trim().to_lowercase())
    }

    fn lend<'a>(_: Context, held: &'a String) -> &'a str {
        held
    }
}

/// Defines a kind that is a list of plain numbers.
macro_rules! numbers {
    ($kind:ident: $number:ty) => {
        pub struct $kind;

        impl List for $kind {
            type Element = $number;
        }

        impl Kind for $kind {
            type Raw = (*const $number, usize);
            type Held = &'static [$number];
            type Lent<'a> = &'a [$number];

            unsafe fn hold((first, count): Self::Raw, name: &str) -> Result<Self::Held> {
                // SAFETY: the caller's promise.
                unsafe { boundary::array(first, count, MAX_ENTRIES, name) }
            }

            fn lend<'a>(_: Context, held: &'a Self::Held) -> &'a [$number] {
                held
            }
        }
    };
}

numbers!(ints: i64);
numbers!(reals: f64);

pub struct axes;

impl List for axes {
    type Element = i32;
}

impl Kind for axes {
    type Raw = (*const i32, usize);
    type Held = Axes<'static>;
    type Lent<'a> = Axes<'a>;

    unsafe fn hold((first, count): Self::Raw, _: &str) -> Result<Self::Held> {
        // SAFETY: the caller's promise.
        unsafe { boundary::axes(first, count) }
    }

    fn lend<'a>(_: Context, held: &'a Self::Held) -> Axes<'a> {
        *held
    }
}

pub struct arrays;

impl List for arrays {
    type Element = spry_buffer;
}

impl Kind for arrays {
    type Raw = (*const spry_buffer, usize);
    type Held = Vec<Buffer>;
    type Lent<'a> = &'a [Buffer];

    unsafe fn hold((first, count): Self::Raw, name: &str) -> Result<Self::Held> {
        // SAFETY: the caller's promise.
        objects::buffers(unsafe { boundary::array(first, count, MAX_ARRAYS, name)? }, name)
    }

    fn lend<'a>(_: Context, held: &'a Self::Held) -> &'a [Buffer] {
        held
    }

    fn show(_: Context, held: &Self::Held) -> Option<String> {
        let mut shown: Vec<_> = held.iter().take(MAX_ARRAYS_SHOWN).map(|x| Value::Array(x).to_string()).collect();
        shown.extend((held.len() > MAX_ARRAYS_SHOWN).then(|| "...".to_owned()));
        Some(shown.join(", "))
    }
}

pub struct indices;

impl List for indices {
    type Element = spry_index;
}

impl Kind for indices {
    type Raw = (*const spry_index, usize);
    type Held = Vec<Entry>;
    type Lent<'a> = &'a [Entry];

    unsafe fn hold((first, count): Self::Raw, name: &str) -> Result<Self::Held> {
        let index = |entry: &spry_index| {
            Ok(Entry::Basic(match entry.kind {
                SPRY_INDEX_ARRAY => {
                    return Ok(Entry::Array(objects::buffer(spry_buffer { id: entry.start as u64 }, name)?.clone()));
                }
                SPRY_INDEX_AT => Index::At(entry.start),
                SPRY_INDEX_SLICE => Index::Slice(unless_unset(entry.start), unless_unset(entry.stop), entry.step),
                SPRY_INDEX_NEW_AXIS => Index::NewAxis,
                SPRY_INDEX_ELLIPSIS => Index::Ellipsis,
                kind => bail!(Argument, "{name}: kind {kind} is unknown; expected one of SPRY_INDEX_*"),
            }))
        };
        // SAFETY: the caller's promise.
        unsafe { boundary::array(first, count, MAX_ENTRIES, name)? }.iter().map(index).collect()
    }

    fn lend<'a>(_: Context, held: &'a Self::Held) -> &'a [Entry] {
        held
    }
}
