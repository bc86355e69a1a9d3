//! The elements of a printed array, with as few digits as tell them apart and their points in line.

use crate::array::promotion::real_part;
use crate::layout::{Class, Dtype, Number, Scalar};

const MAX_FRACTION_DIGITS: usize = 8;

/// The digits of one finite float, less its sign.
struct Digits {
    whole: String,
    fraction: String,
    exponent: i32,
}

/// The one element of an array of rank 0, which NumPy shows as Python would.
pub fn alone(value: Scalar) -> String {
    let part = real_part(value.dtype);
    match value.number() {
        Number::Integer(_) => aligned(&[value])[0].trim_start().to_owned(),
        Number::Real(real) => shortest(real, part, ".0"),
        Number::Complex(real, imaginary) if real.to_bits() == 0 => format!("{}j", shortest(imaginary, part, "")),
        Number::Complex(real, imaginary) => {
            let plus = if is_negative(imaginary) { "" } else { "+" };
            format!("({}{plus}{}j)", shortest(real, part, ""), shortest(imaginary, part, ""))
        }
    }
}

/// Each element, padded to one width. There is at least one.
pub fn aligned(values: &[Scalar]) -> Vec<String> {
    let dtype = values[0].dtype;
    let (mut integers, mut reals, mut imaginaries) = (Vec::new(), Vec::new(), Vec::new());
    for value in values {
        match value.number() {
            Number::Integer(integer) => integers.push(integer),
            Number::Real(real) => reals.push(real),
            Number::Complex(real, imaginary) => {
                reals.push(real);
                imaginaries.push(imaginary);
            }
        }
    }
    match dtype.class() {
        Class::Bool => integers.iter().map(|&truth| if truth == 1 { " True" } else { "False" }.to_owned()).collect(),
        Class::Signed | Class::Unsigned => {
            let width = integers.iter().map(|integer| integer.to_string().len()).max().unwrap_or(0);
            integers.iter().map(|integer| format!("{integer:width$}")).collect()
        }
        Class::Float => aligned_floats(&reals, dtype, ""),
        Class::Complex => {
            let parts = aligned_floats(&reals, real_part(dtype), "").into_iter();
            let join = |(real, imaginary): (String, String)| {
                let (digits, padding) = imaginary.split_at(imaginary.trim_end().len());
                format!("{real}{digits}j{padding}")
            };
            parts.zip(aligned_floats(&imaginaries, real_part(dtype), "+")).map(join).collect()
        }
    }
}

fn is_negative(value: f64) -> bool {
    value.is_sign_negative() && !value.is_nan()
}

fn special_name(value: f64) -> &'static str {
    if value.is_nan() { "nan" } else { "inf" }
}

/// A float as the dtype holds it.
fn rounded(value: f64, dtype: Dtype) -> f64 {
    Scalar::of_float(value).convert(dtype).and_then(Scalar::to_real).unwrap_or(value)
}

/// From this magnitude on, a dtype is shown with an exponent. `of_double` is the bound for float64.
fn exponent_bound(dtype: Dtype, of_double: f64) -> f64 {
    match dtype.bits() {
        16 => 1e3,
        32 => 1e6,
        _ => of_double,
    }
}

/// The fewest digits that name the value in its dtype, or else the value rounded to `most` digits after the point.
fn digits(value: f64, dtype: Dtype, has_exponent: bool, most: usize) -> Digits {
    let size = value.abs();
    let with = |places: usize| if has_exponent { format!("{size:.places$e}") } else { format!("{size:.places$}") };
    let names_it = |text: &String| text.parse().is_ok_and(|read| rounded(read, dtype) == size);
    let mut found = split(&(0..most).map(with).find(names_it).unwrap_or_else(|| with(most)));
    found.fraction.truncate(found.fraction.trim_end_matches('0').len());
    found
}

fn split(text: &str) -> Digits {
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    Digits { whole: whole.to_owned(), fraction: fraction.to_owned(), exponent: exponent.parse().unwrap_or(0) }
}

/// `whole_ending` follows a number that has neither a fraction nor an exponent.
fn shortest(value: f64, dtype: Dtype, whole_ending: &str) -> String {
    let sign = if is_negative(value) { "-" } else { "" };
    if !value.is_finite() {
        return format!("{sign}{}", special_name(value));
    }
    let has_exponent = value != 0.0 && !(1e-4..exponent_bound(dtype, 1e16)).contains(&value.abs());
    let Digits { whole, fraction, exponent } = digits(value, dtype, has_exponent, 21);
    match (has_exponent, fraction.is_empty()) {
        (true, true) => format!("{sign}{whole}e{exponent:+03}"),
        (true, false) => format!("{sign}{whole}.{fraction}e{exponent:+03}"),
        (false, true) => format!("{sign}{whole}{whole_ending}"),
        (false, false) => format!("{sign}{whole}.{fraction}"),
    }
}

/// `plus` stands before a value that is not negative.
fn aligned_floats(values: &[f64], dtype: Dtype, plus: &str) -> Vec<String> {
    let finite = || values.iter().copied().filter(|value| value.is_finite());
    let sizes = || finite().map(f64::abs).filter(|&size| size > 0.0);
    let (least, greatest) = (sizes().fold(f64::INFINITY, f64::min), sizes().fold(0.0, f64::max));
    let has_exponent = greatest >= exponent_bound(dtype, 1e8)
        || least < rounded(1e-4, dtype)
        || rounded(greatest / least, dtype) > 1e3;

    let fewest = |value: f64| digits(value, dtype, has_exponent, MAX_FRACTION_DIGITS);
    let sign = |value: f64| if is_negative(value) { "-" } else { plus };
    let places = finite().map(|value| fewest(value).fraction.len()).max().unwrap_or(0);
    let exponent_width = finite().map(|value| format!("{:+03}", fewest(value).exponent).len()).max().unwrap_or(0);
    let word = |&value: &f64| {
        if !value.is_finite() {
            return format!("{}{}", sign(value), special_name(value));
        }
        if !has_exponent {
            let Digits { whole, fraction, .. } = fewest(value);
            return format!("{}{whole}.{fraction:places$}", sign(value));
        }
        let exact = || split(&format!("{:.places$e}", value.abs()));
        let Digits { whole, fraction, exponent } =
            Some(fewest(value)).filter(|own| own.fraction.len() == places).unwrap_or_else(exact);
        format!("{}{whole}.{fraction}e{exponent:+0exponent_width$}", sign(value))
    };
    let words: Vec<_> = values.iter().map(word).collect();
    let width = words.iter().map(String::len).max().unwrap_or(0);
    words.iter().map(|word| format!("{word:>width$}")).collect()
}
