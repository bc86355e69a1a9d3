//! Whether a text does nothing but compute its outputs, so that a program may drop, merge or move it.

use super::reading::Reading;

/// Each of these can show, keep or reach something beyond the kernel's arguments.
const IMPURE_WORDS: [&str; 18] = [
    "printf",
    "assert",
    "asm",
    "__asm",
    "__asm__",
    "extern",
    "volatile",
    "thread_local",
    "__shared__",
    "namespace",
    "clock",
    "clock64",
    "malloc",
    "free",
    "new",
    "delete",
    "__trap",
    "__builtin_trap",
];
/// Each of these can make a pointer from an integer without a `*` in a cast.
const PUNNING_WORDS: [&str; 6] =
    ["reinterpret_cast", "union", "memcpy", "__builtin_memcpy", "__builtin_bit_cast", "decltype"];
/// A declaration at global scope that has one of these makes nothing that a kernel could change.
const STATELESS_WORDS: [&str; 6] = ["typedef", "using", "const", "constexpr", "__constant__", "static_assert"];

pub fn is_pure(reading: &Reading) -> bool {
    let macro_may_declare = reading.macro_names().any(|name| is_at_global_scope(&reading.preamble, name));
    !(reading.is_opaque()
        || reading.mentions_any(&IMPURE_WORDS)
        || casts_pointers(reading)
        || macro_may_declare
        || has_static_variable(reading)
        || may_declare_a_variable(&reading.preamble))
}

/// A pointer type that no name follows is in a cast, or gets a name of its own that a cast can use.
pub fn casts_pointers(reading: &Reading) -> bool {
    let ends_with_pointer_type = |run: &[&str]| run.last() == Some(&"*");
    let spells_pointer_type = |run: &[&str]| {
        let mut in_typedef = false;
        run.windows(2).any(|pair| {
            in_typedef = pair[0] == "typedef" || (in_typedef && pair[0] != ";");
            pair[0] == "*" && (in_typedef || matches!(pair[1], ")" | ">" | ";" | "," | "const"))
        })
    };
    reading.mentions_any(&PUNNING_WORDS)
        || reading.runs().any(|run| spells_pointer_type(run) || ends_with_pointer_type(run))
}

/// Inside a function or a class, `static` may keep a value from one launch to the next.
fn has_static_variable(reading: &Reading) -> bool {
    let is_mutable = |pair: &[&str]| pair[0] == "static" && !matches!(pair[1], "const" | "constexpr");
    let count = |run: &[&str]| run.windows(2).filter(|pair| is_mutable(pair)).count();
    reading.runs().map(count).sum::<usize>() > count(&outermost(&reading.preamble).collect::<Vec<_>>())
}

/// The preamble's tokens that stand in no braces or parentheses, with those brackets themselves.
fn outermost<'a>(preamble: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let mut depth = 0;
    preamble.iter().copied().filter(move |token| {
        depth -= i32::from(matches!(*token, "}" | ")"));
        let is_outermost = depth == 0;
        depth += i32::from(matches!(*token, "{" | "("));
        is_outermost
    })
}

fn is_at_global_scope(preamble: &[&str], name: &str) -> bool {
    outermost(preamble).any(|token| token == name)
}

fn may_declare_a_variable(preamble: &[&str]) -> bool {
    let tokens: Vec<_> = outermost(preamble).collect();
    tokens.split_inclusive(|token| matches!(*token, ";" | "}")).any(|declaration| {
        let has_any = |words: &[&str]| declaration.iter().any(|token| words.contains(token));
        let defines_function_or_type = has_any(&["(", "struct", "class", "enum"]) && !has_any(&["="]);
        match declaration {
            [";"] => false,
            _ if has_any(&STATELESS_WORDS) => has_any(&["*"]),
            [.., "}"] => !defines_function_or_type,
            _ => true,
        }
    })
}
