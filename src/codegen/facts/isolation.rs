//! Whether a text means the same as one step of a fused kernel, where its preamble stands in a namespace.

use super::reading::Reading;
use crate::codegen::prelude::may_be_global_function;
use crate::codegen::tokens::is_identifier;
use std::collections::BTreeSet;

/// These pragmas end with the next statement, or change no code.
const LOCAL_PRAGMAS: [&str; 6] = ["unroll", "nounroll", "once", "message", "nv_diag_suppress", "diag_suppress"];
const LIBRARY_NAMESPACES: [&str; 6] = ["spry", "thrust", "std", "cuda", "cupy", "cub"];

/// In a namespace, a preamble's own `log2` would hide the library's, where at global scope it would join them. So
/// every library function that the preamble or a macro names is brought into the namespace.
pub fn overloaded_functions(reading: &Reading) -> BTreeSet<String> {
    if reading.preamble.is_empty() {
        return BTreeSet::new();
    }
    let named: BTreeSet<_> = reading.preamble.iter().chain(reading.directives.iter().flatten()).copied().collect();
    named.into_iter().filter(|name| is_identifier(name) && may_be_global_function(name)).map(str::to_owned).collect()
}

pub fn obstacle(reading: &Reading, overloaded: &BTreeSet<String>) -> Option<&'static str> {
    if reading.includes_headers() {
        Some("includes a header")
    } else if reading.is_opaque() && reading.has_preamble_or_loop_prep() {
        Some("pastes tokens, or takes macros from its compiler flags")
    } else if has_lasting_pragma(reading) {
        Some("has a pragma that may outlast it")
    } else if may_return_from_loop_prep(reading) {
        Some("may return from loop_prep")
    } else if reading.runs().any(|run| bypasses_its_namespace(run, overloaded)) {
        Some("names the global scope, or opens one of the library's namespaces")
    } else {
        None
    }
}

fn has_lasting_pragma(reading: &Reading) -> bool {
    let is_lasting = |directive: &Vec<&str>| match directive[..] {
        ["pragma", name, ..] => !LOCAL_PRAGMAS.contains(&name),
        _ => false,
    };
    reading.directives.iter().any(is_lasting) || reading.mentions_any(&["_Pragma"])
}

/// Such a return would skip the other steps too.
fn may_return_from_loop_prep(reading: &Reading) -> bool {
    let mut reachable = reading.loop_prep.iter().chain(reading.directives.iter().flatten());
    !reading.loop_prep.is_empty() && reachable.any(|token| matches!(*token, "return" | "goto"))
}

/// `::log2` would miss the preamble's overload, and a namespace that is opened again would be a new one.
fn bypasses_its_namespace(run: &[&str], overloaded: &BTreeSet<String>) -> bool {
    (0..run.len()).any(|at| match run[at..] {
        ["namespace", name, "{" | ":", ..] => LIBRARY_NAMESPACES.contains(&name),
        [":", ":", name, ..] => overloaded.contains(name) && !LIBRARY_NAMESPACES.contains(&run[at.saturating_sub(1)]),
        _ => false,
    })
}
