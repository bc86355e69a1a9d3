//! Parameter lists: `[raw] type name`, separated by commas.

use crate::base::Result;
use crate::codegen::{Parameter, TypeName, is_identifier};
use crate::layout::Dtype;

pub const MAX_PARAMETERS: usize = 64;

/// NumPy reads the first two as 64-bit types and C++ as 32-bit ones, so none of C's names is guessed at.
const C_NAMES: [(&str, &str); 10] = [
    ("float", "float32"),
    ("int", "int32"),
    ("double", "float64"),
    ("half", "float16"),
    ("long", "int64"),
    ("short", "int16"),
    ("char", "int8"),
    ("unsigned", "uint32"),
    ("size_t", "uint64"),
    ("complex", "complex64"),
];

/// Inputs, then outputs.
pub fn parse(inputs: &str, outputs: &str) -> Result<Vec<Parameter>> {
    let mut parameters: Vec<Parameter> = Vec::new();
    for (list, label, output) in [(inputs, "inputs", false), (outputs, "outputs", true)] {
        // A trailing comma and a byte-order mark are slips of the editor, and mean nothing.
        let list = list.trim_start_matches('\u{feff}').trim();
        for entry in list.split_terminator(',') {
            require!(
                parameters.len() < MAX_PARAMETERS,
                "{label}: too many parameters; expected at most {MAX_PARAMETERS}"
            );
            let parameter = parse_one(entry, output)
                .map_err(|error| error.within(format_args!("{label}: \"{}\"", entry.trim())))?;
            let name = &parameter.name;
            require!(parameters.iter().all(|other| other.name != *name), "{label}: the name {name} is used twice");
            parameters.push(parameter);
        }
    }
    for parameter in &parameters {
        if let TypeName::Placeholder(letter) = parameter.type_name {
            let clashes = parameters.iter().any(|other| other.name.chars().eq([letter]));
            require!(!clashes, "{letter} is both a placeholder and a parameter's name");
        }
    }
    Ok(parameters)
}

fn parse_one(entry: &str, output: bool) -> Result<Parameter> {
    let (raw, type_name, name) = match entry.split_whitespace().take(4).collect::<Vec<_>>()[..] {
        [raw, type_name, name] if raw.eq_ignore_ascii_case("raw") => (true, type_name, name),
        [type_name, name] if !type_name.eq_ignore_ascii_case("raw") => (false, type_name, name),
        _ => bail!(Argument, "expected a parameter of the form \"[raw] type name\""),
    };
    require!(is_identifier(name), "the name {name} is not a C++ identifier");
    require!(name != "i" && name != "_ind", "the name {name} is reserved for the element's index");
    require!(!name.starts_with("spry_"), "names that start with spry_ are reserved");
    Ok(Parameter { name: name.to_owned(), type_name: parse_type(type_name)?, raw, output })
}

fn parse_type(word: &str) -> Result<TypeName> {
    if let &[letter] = word.as_bytes()
        && letter.is_ascii_alphabetic()
    {
        require!(letter != b'i', "i is reserved for the element's index, and cannot be a placeholder");
        return Ok(TypeName::Placeholder(letter.into()));
    }
    if let Some(dtype) = Dtype::from_name(word).or((word == "bool_").then_some(Dtype::Bool)) {
        return Ok(TypeName::Fixed(dtype));
    }
    match C_NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)) {
        Some((_, meant)) => bail!(Argument, "{word} is not a dtype name; write {meant}"),
        None => bail!(Argument, "the type {word} is unknown; expected a dtype name such as float32, or one letter"),
    }
}
