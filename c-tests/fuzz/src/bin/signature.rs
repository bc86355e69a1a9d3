//! Parameter lists: any text is parsed or refused, and what is parsed is safe to put in C++ and reads back the same.
#![no_main]

use spry_fuzz::base::Code;
use spry_fuzz::codegen::{Parameter, TypeName};
use spry_fuzz::signature::{MAX_PARAMETERS, parse};
use std::collections::BTreeSet;

fn written(parameters: &[Parameter], outputs: bool) -> String {
    let write = |parameter: &Parameter| {
        let type_name = match parameter.type_name {
            TypeName::Fixed(dtype) => dtype.to_string(),
            TypeName::Placeholder(letter) => letter.to_string(),
        };
        format!("{}\t{type_name}  {}\r\n", if parameter.raw { "raw" } else { "" }, parameter.name)
    };
    parameters.iter().filter(|parameter| parameter.output == outputs).map(write).collect::<Vec<_>>().join(",")
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let (inputs, outputs) = text.split_once('|').unwrap_or((&text, ""));
    let parameters = match parse(inputs, outputs) {
        Ok(parameters) => parameters,
        Err(error) => return assert_eq!(error.code(), Code::Argument),
    };
    let names: BTreeSet<_> = parameters.iter().map(|parameter| parameter.name.as_str()).collect();
    assert!(names.len() == parameters.len() && names.len() <= MAX_PARAMETERS && !names.contains("i"));
    for name in names {
        assert!(name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'));
        assert!(!name.as_bytes()[0].is_ascii_digit());
    }
    assert_eq!(parse(&written(&parameters, false), &written(&parameters, true)).unwrap(), parameters);
});
