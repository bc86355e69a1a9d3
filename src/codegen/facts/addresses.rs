//! Which parameters a text takes the address of. Those must be the elements in memory, as in CuPy, and not copies.

use super::reading::Reading;
use crate::codegen::Text;
use crate::codegen::tokens::{is_identifier, is_word};
use std::collections::BTreeSet;

/// These only store one value through each pointer, so a copy's address serves them.
const STORING_FUNCTIONS: [&str; 6] = ["sincos", "sincospi", "__sincos", "modf", "frexp", "remquo"];
/// No cast or operand is longer than this many tokens, which keeps the search linear.
const MAX_GROUP_TOKENS: usize = 64;

#[derive(Default)]
struct Ampersands<'a> {
    /// The names whose address is taken.
    operands: BTreeSet<&'a str>,
    /// The names that may stand for a parameter: references, and the arguments of macros.
    aliases: BTreeSet<&'a str>,
}

/// Bit `k` is set if the text may take the address of parameter `k`.
pub fn addressed_parameters(text: &Text, reading: &Reading) -> u64 {
    let is_variable = |token: &str| token == "i" || text.parameters.iter().any(|parameter| parameter.name == token);
    let mut found = Ampersands::default();
    for run in reading.runs() {
        let code = match run {
            ["define", name, rest @ ..] => {
                found.aliases.insert(name);
                if let ["(", parameters @ ..] = rest {
                    found.aliases.extend(parameters.iter().take_while(|token| **token != ")").chain(&["__VA_ARGS__"]));
                }
                rest
            }
            _ => run,
        };
        found.scan(code, &is_variable);
    }
    let may_be_any = !found.operands.is_disjoint(&found.aliases) || reading.mentions_any(&["__builtin_addressof"]);
    let mut bits = 0;
    for (position, parameter) in text.parameters.iter().enumerate() {
        if !parameter.raw && (may_be_any || found.operands.contains(&*parameter.name)) {
            bits |= 1 << position;
        }
    }
    bits
}

impl<'a> Ampersands<'a> {
    fn scan(&mut self, code: &[&'a str], is_variable: &dyn Fn(&str) -> bool) {
        // For each parenthesis that is open, the token in front of it.
        let mut callees = Vec::new();
        for (at, &token) in code.iter().enumerate() {
            let (before, after) = (&code[..at], &code[at + 1..]);
            match token {
                "(" => callees.push(before.last().copied().unwrap_or_default()),
                ")" => drop(callees.pop()),
                "&" if !is_unary(before, is_variable) => {
                    if let [name, "," | ")" | "=" | "{" | "(" | ":", ..] = after {
                        self.aliases.insert(name);
                    }
                }
                "&" if is_stored_through(callees.last().copied(), before, after) => {}
                "&" => self.operands.extend(operand_names(after)),
                _ => {}
            }
        }
    }
}

fn is_unary(before: &[&str], is_variable: &dyn Fn(&str) -> bool) -> bool {
    match before {
        [] | [.., "return" | "else"] | [.., "&", "&"] => true,
        [.., "&" | "]" | ">"] => false,
        [inside @ .., ")"] => may_be_a_cast(inside, is_variable),
        [.., last] => !last.starts_with(is_word),
    }
}

/// `inside` ends with what stands in a pair of parentheses.
fn may_be_a_cast(inside: &[&str], is_variable: &dyn Fn(&str) -> bool) -> bool {
    if matches!(inside.last(), Some(&("*" | ">"))) {
        return true;
    }
    let mut group = inside.iter().rev().take(MAX_GROUP_TOKENS).take_while(|token| **token != "(");
    group.all(|token| matches!(*token, ":" | "*" | ",") || (is_identifier(token) && !is_variable(token)))
}

fn is_stored_through(callee: Option<&str>, before: &[&str], after: &[&str]) -> bool {
    let is_known =
        |name: &str| STORING_FUNCTIONS.iter().any(|known| matches!(name.strip_prefix(known), Some("" | "f")));
    callee.is_some_and(is_known) && matches!(before, [.., ","]) && matches!(after, [_, "," | ")", ..])
}

/// The names that the operand of a unary `&` may be. What is subscripted is in memory already.
fn operand_names<'a>(after: &[&'a str]) -> Vec<&'a str> {
    let mut depth = 0;
    let mut names = Vec::new();
    for (at, &token) in after.iter().enumerate().take(MAX_GROUP_TOKENS) {
        depth += i32::from(token == "(") - i32::from(token == ")");
        if is_identifier(token) && after.get(at + 1) != Some(&"[") {
            names.push(token);
        }
        if depth <= 0 {
            break;
        }
    }
    names
}
