//! Makes `m[row, column]` on a raw argument a compile error. C++ reads it as `m[column]`.
//!
//! No overload can see a comma between two integers, so the tokens are searched for one. They cannot tell what `m` is,
//! nor whether the line is compiled at all. So the subscript only gains a call that does nothing,
//! `m[spry_one_index(m), row, column]`, and the compiler refuses that call if `m` is a raw argument.

use super::tokens::{is_identifier, tokens};
use super::{Body, Text};

/// After one of these, a bracket opens a lambda's captures or a structured binding.
const KEYWORDS: [&str; 6] = ["auto", "const", "volatile", "return", "else", "do"];

pub fn add_subscript_checks(text: &mut Text) {
    if !text.parameters.iter().any(|parameter| parameter.raw) {
        return;
    }
    let mut codes = match &mut text.body {
        Body::Elementwise { operation } => vec![operation],
        Body::Reduction { map, reduce, post_map, identity, .. } => vec![map, reduce, post_map, identity],
    };
    codes.extend([&mut text.preamble, &mut text.loop_prep, &mut text.after_loop, &mut text.defines]);
    for code in codes {
        *code = with_checks(code);
    }
}

/// What has been seen directly inside a bracket of any kind that is still open.
#[derive(Default)]
struct Bracket {
    /// Its position among the tokens.
    opening: usize,
    has_comma: bool,
    open_angles: usize,
    /// A comma after a `<`, which separates template arguments if a `>` closes them.
    has_comma_in_angles: bool,
}

fn with_checks(code: &str) -> String {
    let all: Vec<_> = tokens(code).collect();
    let (mut checked, mut copied) = (String::new(), 0);
    for opening in subscripts_with_commas(&all) {
        let Some(name) = subscripted_name(&all[..opening]) else { continue };
        let inside = all[opening].as_ptr().addr() - code.as_ptr().addr() + 1;
        checked.extend([&code[copied..inside], "spry_one_index(", name, "), "]);
        copied = inside;
    }
    checked + &code[copied..]
}

/// The position of each `[` with a comma operator directly inside, in order.
fn subscripts_with_commas(all: &[&str]) -> Vec<usize> {
    let (mut open, mut found) = (Vec::<Bracket>::new(), Vec::new());
    for (position, &token) in all.iter().enumerate() {
        let after = &all[position + 1..];
        match (token, open.last_mut()) {
            ("(" | "[" | "{", _) => open.push(Bracket { opening: position, ..Bracket::default() }),
            (")" | "]" | "}", Some(bracket)) => {
                let is_lambda = matches!(after.first(), Some(&("(" | "{")));
                if all[bracket.opening] == "[" && (bracket.has_comma || bracket.has_comma_in_angles) && !is_lambda {
                    found.push(bracket.opening);
                }
                open.pop();
            }
            (",", Some(bracket)) if bracket.open_angles == 0 => bracket.has_comma = true,
            (",", Some(bracket)) => bracket.has_comma_in_angles = true,
            ("<", Some(bracket)) => bracket.open_angles += 1,
            (">", Some(bracket)) if may_close_template(after) => {
                bracket.open_angles = bracket.open_angles.saturating_sub(1);
                bracket.has_comma_in_angles = false;
            }
            _ => {}
        }
    }
    found.sort_unstable();
    found
}

/// A name or a number after `>`, `>>` or `>=` shows that it is an operator.
fn may_close_template(after: &[&str]) -> bool {
    let ([">" | "=", next, ..] | [next, ..]) = after else { return true };
    !next.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
}

/// The variable that `before` ends with, bare or in the parentheses that a macro gives it.
fn subscripted_name<'a>(before: &[&'a str]) -> Option<&'a str> {
    let (name, earlier) = match before {
        [.., "define", _, "(", _, ")"] => return None,
        [earlier @ .., "(", name, ")"] | [earlier @ .., name] => (*name, earlier),
        [] => return None,
    };
    let is_other_name = matches!(earlier, [.., "." | "#" | "define" | "new"] | [.., "-", ">"] | [.., ":", ":"]);
    (is_identifier(name) && !KEYWORDS.contains(&name) && !is_other_name).then_some(name)
}
