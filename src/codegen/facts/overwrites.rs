//! Which outputs are assigned whatever the data is, so that what they held before need not be uploaded or computed.

use super::reading::Reading;
use crate::codegen::Text;

/// With one of these anywhere, a thread may end before it assigns.
const ASSEMBLY: [&str; 3] = ["asm", "__asm", "__asm__"];
const JUMPS: [&str; 4] = ["return", "continue", "break", "goto"];
/// After one of these, `} y = ` may declare a variable that hides the output.
const TYPE_KEYWORDS: [&str; 4] = ["struct", "class", "union", "enum"];

/// Bit `k` is set if parameter `k` is such an output.
pub fn overwritten_outputs(text: &Text, reading: &Reading) -> u64 {
    let may_skip_elements = reading.loop_prep.iter().any(|token| JUMPS.contains(token));
    if may_skip_elements || !reading.directives.is_empty() || reading.is_opaque() || reading.mentions_any(&ASSEMBLY) {
        return 0;
    }
    let mut bits = 0;
    for (position, parameter) in text.parameters.iter().enumerate() {
        if parameter.output && !parameter.raw && is_assigned_first(&reading.body[0], &parameter.name) {
            bits |= 1 << position;
        }
    }
    bits
}

/// Whether the name's first mention is a plain assignment that every element reaches.
fn is_assigned_first(code: &[&str], name: &str) -> bool {
    let Some(first) = code.iter().position(|token| *token == name) else { return false };
    let (before, after) = (&code[..first], &code[first + 1..]);
    let count = |brackets: [&str; 2]| before.iter().filter(|token| brackets.contains(token)).count();
    let mut value = after.iter().take_while(|token| **token != ";");
    matches!(before.last(), None | Some(&(";" | "}")))
        && count(["{", "("]) == count(["}", ")"])
        && !before.iter().any(|token| JUMPS.contains(token) || TYPE_KEYWORDS.contains(token))
        && matches!(after, ["=", next, ..] if *next != "=")
        && !value.any(|token| *token == name || *token == "{")
}
