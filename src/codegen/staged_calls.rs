//! The statement that joins the steps of a routine with stages to its traversal. `calls.rs` has the parts.

use super::calls::{declaration, declarations, element_call, locals, mapped, opening, post_call, skeleton_call, value};
use super::spelling::value_type;
use super::stages::{Holds, Stage, Stages};
use super::variant_type::track_type;
use super::walk::Walk;
use super::{Role, Track};
use std::collections::BTreeSet;

pub fn staged_traversal(walk: &Walk) -> String {
    let (stages, steps) = (Stages::of(walk.routine), 0..walk.routine.steps.len());
    if stages.keeps_rows(walk.dialect.has_threads()) {
        within(walk, steps.filter(|&number| spans_rows(walk, number)), &on_resident_rows(walk, &stages))
    } else {
        within(walk, steps, &in_one_pass(walk, &stages.all[0]))
    }
}

/// Puts statements in the scope of these steps. Compile time grows with the square of their number.
fn within(walk: &Walk, steps: impl Iterator<Item = usize>, statements: &str) -> String {
    let openings: Vec<_> = steps.map(|number| opening(walk, number)).collect();
    format!("{}{statements}{}\n", openings.concat(), "});".repeat(openings.len()))
}

/// Whether a step has statements that go before a thread's first element or after its last.
fn spans_rows(walk: &Walk, number: usize) -> bool {
    let text = &walk.routine.steps[number].text;
    !text.loop_prep.is_empty() || !text.after_loop.is_empty()
}

/// The accumulators of all the reductions, as one.
pub fn sums_type(walk: &Walk) -> String {
    let member = |number: usize| format!("{}_type_reduce of{number}; ", walk.scope(number));
    let members: String = reductions(walk, 0..walk.routine.steps.len()).map(member).collect();
    format!("struct spry_sums {{ {members}}};\nSPRY_REPORT_ACCUMULATOR(spry_sums)\n")
}

fn reductions(walk: &Walk, steps: impl IntoIterator<Item = usize>) -> impl Iterator<Item = usize> {
    steps.into_iter().filter(|&number| walk.routine.steps[number].text.is_reduction())
}

/// The work on one element. `take` makes a statement of a reduction's number and its mapped value.
fn sweep_calls(walk: &Walk, stage: &Stage, take: impl Fn(usize, String) -> String) -> String {
    let call = |&number: &usize| match walk.routine.steps[number].text.is_reduction() {
        true => take(number, mapped(walk, number)),
        false => element_call(walk, number),
    };
    stage.sweep.iter().map(call).collect()
}

/// The work on one row. A reduction's total is `total` and its number.
fn row_calls(walk: &Walk, stage: &Stage, total: &str) -> String {
    let call = |&number: &usize| match walk.routine.steps[number].text.is_reduction() {
        true => post_call(walk, number, &format!("{total}{number}")),
        false => element_call(walk, number),
    };
    stage.after.iter().map(call).collect()
}

/// The ordinary skeleton of a reduction takes all the accumulators as one.
fn in_one_pass(walk: &Walk, stage: &Stage) -> String {
    let sums = |part: &dyn Fn(usize) -> String| {
        let parts: Vec<_> = reductions(walk, stage.sweep.iter().copied()).map(part).collect();
        format!("spry_sums{{{}}}", parts.join(", "))
    };
    let map = sweep_calls(walk, stage, |number, mapped| format!("const auto spry_mapped{number} = {mapped};\n"));
    format!(
        "{}[&](int{}) SPRY_LAMBDA {{\n{}{map}return {};\n}}, {},\n\
         [&](spry_sums spry_a, spry_sums spry_b) SPRY_LAMBDA {{ return {}; }},\n\
         [&](spry_sums spry_sum{}) SPRY_LAMBDA {{\n{}{}}});\n",
        skeleton_call(walk),
        declarations(walk, false),
        locals(walk, Role::Local),
        sums(&|number| format!("spry_mapped{number}")),
        sums(&|number| format!("spry_identity{number}")),
        sums(&|number| format!("spry_combine{number}(spry_a.of{number}, spry_b.of{number})")),
        declarations(walk, true),
        locals(walk, Role::RowLocal),
        row_calls(walk, stage, "spry_sum.of"),
    )
}

fn on_resident_rows(walk: &Walk, stages: &Stages) -> String {
    let holds = stages.holds(walk.routine, walk.dialect.has_threads());
    let mut text = String::new();
    for (hold, &dtype) in holds.dtypes.iter().enumerate() {
        text += &format!("SPRY_HOLD(spry_hold{hold}, {});\n", value_type(dtype));
    }
    text += &format!("{}[&](auto &spry_row{}) SPRY_LAMBDA {{\n", skeleton_call(walk), declarations(walk, true));
    text += &locals(walk, Role::RowLocal);
    for (position, stage) in stages.all.iter().enumerate() {
        let (mut starts, mut totals) = (String::new(), String::new());
        for n in reductions(walk, stage.sweep.iter().copied()) {
            starts += &format!("auto spry_sum{n} = spry_row.start(spry_identity{n});\n");
            totals += &format!("const auto spry_total{n} = spry_row.total(spry_sum{n}, spry_combine{n});\n");
        }
        let (sweep, after) = (sweep(walk, stages, &holds, position), row_calls(walk, stage, "spry_total"));
        let steps: BTreeSet<_> = stage.sweep.iter().chain(&stage.after).copied().collect();
        let own = steps.into_iter().filter(|&number| !spans_rows(walk, number));
        text += &within(walk, own, &format!("{starts}{sweep}{totals}if (spry_row.is_live) {{\n{after}}}\n"));
    }
    text + "});\n"
}

/// A slot that has a hold is loaded by the first sweep that uses it, and stored by the last that writes it.
fn sweep(walk: &Walk, stages: &Stages, holds: &Holds, position: usize) -> String {
    let (routine, mut tracks, mut parameters) = (walk.routine, Vec::new(), String::new());
    let (mut before, mut after) = (String::new(), String::new());
    for (number, slot) in routine.slots.iter().enumerate() {
        let uses = stages.with(routine, |step| step.wires.contains(&number));
        if !matches!(slot.role, Role::Elements { .. } | Role::Local) || !uses.contains(&position) {
            continue;
        }
        let (writes, hold) = (stages.with(routine, |step| step.writes(number)), holds.of_slot[number]);
        let is_stored = slot.is_written()
            && if hold.is_some() { writes.last() == Some(&position) } else { writes.contains(&position) };
        let is_loaded = hold.is_none() || uses[0] == position;
        let (name, track) = (value(walk, Track::Slot(number)), Track::Slot(number));
        match walk.tracks.iter().position(|&known| known == track).filter(|_| is_loaded || is_stored) {
            Some(place) => {
                tracks.push(track_type(walk, place, is_stored));
                parameters += &declaration(walk, track);
            }
            None => before += &format!("{} {name}{{}};\n", value_type(slot.dtype)),
        }
        if let Some(hold) = hold.filter(|_| !is_loaded) {
            before += &format!("{name} = spry_hold{hold}[spry_place];\n");
        }
        let has_news = is_loaded || writes.contains(&position);
        if let Some(hold) = hold.filter(|_| has_news && uses.last() != Some(&position)) {
            after += &format!("spry_hold{hold}[spry_place] = {name};\n");
        }
    }
    for (place, track) in walk.group(false).filter(|(_, track)| !matches!(track, Track::Slot(_))) {
        tracks.push(track_type(walk, place, false));
        parameters += &declaration(walk, track);
    }
    let add = |number: usize, mapped: String| {
        format!("spry_sum{number}[spry_lane] = spry_combine{number}(spry_sum{number}[spry_lane], {mapped});\n")
    };
    format!(
        "spry_row.sweep(spry::Tracks<{}>(), [&](auto spry_place, auto spry_lane{parameters}) SPRY_LAMBDA {{\n\
         {before}{}{after}}});\n",
        tracks.join(", "),
        sweep_calls(walk, &stages.all[position], add)
    )
}
