//! Kernel text: any text has facts, and a comment before it changes none of them.
#![no_main]

use spry_fuzz::codegen::{Body, Facts, Text};
use spry_fuzz::signature::parse;

fn facts(preamble: String, operation: String) -> String {
    let text = Text {
        name: "fuzzed".to_owned(),
        parameters: parse("T x, raw T m", "T y").unwrap(),
        body: Body::Elementwise { operation },
        preamble,
        loop_prep: String::new(),
        after_loop: String::new(),
        defines: String::new(),
        flags: Vec::new(),
        fast_math: false,
        checked: false,
    };
    format!("{:?}", Facts::of(&text))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let (preamble, operation) = text.split_once('@').unwrap_or(("", &text));
    let commented = |code: &str| format!("/* y = i; #define */ {code}");
    assert_eq!(facts(preamble.to_owned(), operation.to_owned()), facts(commented(preamble), commented(operation)));
});
