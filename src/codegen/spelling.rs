//! How types and templates are spelt in generated C++.

use crate::layout::Dtype;

/// The type that a kernel computes with.
pub fn value_type(dtype: Dtype) -> &'static str {
    match dtype {
        Dtype::Bool => "bool",
        Dtype::Int4 | Dtype::Int8 => "signed char",
        Dtype::Int16 => "short",
        Dtype::Int32 => "int",
        Dtype::Int64 => "long long",
        Dtype::Uint4 | Dtype::Uint8 => "unsigned char",
        Dtype::Uint16 => "unsigned short",
        Dtype::Uint32 => "unsigned int",
        Dtype::Uint64 => "unsigned long long",
        Dtype::Float16 => "float16",
        Dtype::Bfloat16 => "bfloat16",
        Dtype::Float32 => "float",
        Dtype::Float64 => "double",
        Dtype::Complex64 => "complex<float>",
        Dtype::Complex128 => "complex<double>",
    }
}

/// The type that says how an element lies in memory.
pub fn cell_type(dtype: Dtype) -> &'static str {
    match dtype {
        Dtype::Int4 => "spry::Packed<signed char>",
        Dtype::Uint4 => "spry::Packed<unsigned char>",
        _ => value_type(dtype),
    }
}

/// Replaces each `$name` of a template in one pass, so that a `$` in what is filled in stays as it is.
pub fn fill(template: &str, fields: &[(&str, &str)]) -> String {
    let mut pieces = template.split('$');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let length = piece.find(|next: char| !next.is_ascii_lowercase() && next != '_').unwrap_or(piece.len());
        let (name, rest) = piece.split_at(length);
        text.extend(fields.iter().filter(|field| field.0 == name).map(|field| field.1).chain([rest]));
    }
    text
}

/// A user's text, under its own name and line numbers in compiler messages. What follows it stays in that file, one
/// line on, since that is where a compiler notices what the text left open.
pub fn quoted(name: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("\n#line 1 \"{name}\"\n{text}\n") }
}
