//! What spry needs to know of a kernel's text, and how it reads that from the tokens.
//!
//! Tokens show less than a compiler sees. So each fact either errs on the side that is slower and still right, or is
//! checked by the compiler: an index that was not seen has a type that nothing can use (`skeleton/arguments.hpp`).

mod addresses;
mod flags;
mod isolation;
mod overwrites;
mod purity;
mod reading;
#[cfg(test)]
mod tests;

use super::Text;
use super::tokens::is_identifier;
use reading::{Reading, SplicedText};
use std::collections::BTreeSet;

/// Which of the traversal's indices a text asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Indices {
    /// `i`.
    pub flat: bool,
    /// The shape behind `_ind`.
    pub coordinates: bool,
    /// `_J`.
    pub reduced: bool,
    /// `_i`.
    pub kept: bool,
}

#[derive(Clone, Debug)]
pub struct Facts {
    pub indices: Indices,
    pub has_loop: bool,
    /// Whether it seems to do no more than add, multiply, compare and convert, with no statement that branches.
    pub is_cheap: bool,
    pub token_count: usize,
    /// Bit `k` is set if the text may take the address of parameter `k`, and so reach its neighbours.
    pub addressed: u64,
    /// Whether the text may turn an integer into a pointer.
    pub casts_pointers: bool,
    /// Whether the text names `spry_faults`, through which it reports an index that is out of range.
    pub reports_faults: bool,
    /// The names that the prelude must provide for.
    pub identifiers: BTreeSet<String>,
    /// The macros that the text defines or removes.
    pub macros: BTreeSet<String>,
    /// The library's functions that the preamble may overload.
    pub overloaded: BTreeSet<String>,
    overwritten: u64,
    pure: bool,
    traps: bool,
    obstacle: Option<&'static str>,
    /// Whether a macro that the settings bring could make the text unfit for a fused kernel.
    has_preamble_or_loop_prep: bool,
}

impl Indices {
    /// Every index that a text of this kind can ask for.
    pub fn all_of(text: &Text) -> Self {
        let reduces = text.is_reduction();
        Self { flat: !reduces, coordinates: !reduces, reduced: reduces, kept: reduces }
    }

    fn asked_by(text: &Text, reading: &Reading) -> Self {
        let all = Self::all_of(text);
        if reading.is_opaque() {
            return all;
        }
        // The preamble's code cannot reach the kernel's local names, but its macros can.
        let uses = |name: &str| reading.in_kernel_scope().any(|tokens| tokens.contains(&name));
        let asks_more_than_size = |tokens: &[&str]| {
            (0..tokens.len()).any(|at| tokens[at] == "_ind" && !tokens[at + 1..].starts_with(&[".", "size"]))
        };
        let coordinates = reading.in_kernel_scope().any(asks_more_than_size);
        Self {
            flat: all.flat && (uses("i") || coordinates),
            coordinates: all.coordinates && coordinates,
            reduced: all.reduced && (uses("_J") || uses("_j")),
            kept: all.kept && (uses("_i") || uses("_j")),
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            flat: self.flat | other.flat,
            coordinates: self.coordinates | other.coordinates,
            reduced: self.reduced | other.reduced,
            kept: self.kept | other.kept,
        }
    }
}

/// A name of one letter is taken for a type.
fn is_cheap(reading: &Reading) -> bool {
    const CHEAP_CALLS: [&str; 7] = ["bool", "abs", "fabs", "min", "max", "real", "imag"];
    let is_costly_call = |pair: &[&str]| {
        pair[1] == "(" && is_identifier(pair[0]) && pair[0].len() > 1 && !CHEAP_CALLS.contains(&pair[0])
    };
    !reading.mentions_any(&["/", "%"]) && !reading.runs().any(|run| run.windows(2).any(is_costly_call))
}

impl Facts {
    pub fn of(text: &Text) -> Self {
        let spliced = SplicedText::of(text);
        let reading = Reading::of(text, &spliced);
        let identifiers = super::prelude::identifiers_of(&reading.tokens().collect::<Vec<_>>());
        let overloaded = isolation::overloaded_functions(&reading);
        Self {
            indices: Indices::asked_by(text, &reading),
            has_loop: identifiers.contains("for") || identifiers.contains("while"),
            is_cheap: is_cheap(&reading),
            token_count: reading.tokens().count(),
            addressed: addresses::addressed_parameters(text, &reading),
            casts_pointers: purity::casts_pointers(&reading),
            reports_faults: identifiers.contains("spry_faults"),
            identifiers: identifiers.into_iter().map(str::to_owned).collect(),
            macros: reading.macro_names().map(str::to_owned).collect(),
            overwritten: overwrites::overwritten_outputs(text, &reading),
            pure: purity::is_pure(&reading),
            traps: reading.is_opaque() || reading.mentions_any(&["/", "%", "assert", "leave"]),
            obstacle: isolation::obstacle(&reading, &overloaded),
            overloaded,
            has_preamble_or_loop_prep: reading.has_preamble_or_loop_prep(),
        }
    }

    /// Bit `k` is set if parameter `k` is an output whose earlier value certainly never matters.
    #[inline]
    pub fn overwritten(&self) -> u64 {
        if flags::settings_may_hide_text() { 0 } else { self.overwritten }
    }

    /// Whether the outputs certainly depend on the arguments alone, and are all that the kernel changes.
    pub fn is_pure(&self) -> bool {
        self.pure && !flags::settings_may_hide_text()
    }

    /// Whether the text may divide integers or assert, either of which can end a CPU kernel early.
    pub fn may_trap(&self) -> bool {
        self.traps || flags::settings_may_hide_text()
    }

    /// Why the text might mean something else as one step of a fused kernel. The reason follows the kernel's name.
    pub fn fusion_obstacle(&self) -> Option<&'static str> {
        if self.obstacle.is_none() && self.has_preamble_or_loop_prep && flags::settings_may_hide_text() {
            return Some("may use macros from cpu.flags or cuda.flags");
        }
        self.obstacle
    }
}
