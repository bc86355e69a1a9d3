//! A variant as a C++ type: its static members say how to traverse, and its data members are the argument block.

use super::block::Declaration;
use super::spelling::{cell_type, fill};
use super::walk::Walk;
use super::{AddressField, GeometryField, Track};

pub fn variant_type(walk: &Walk) -> String {
    let Walk { routine, variant, name, .. } = *walk;
    let addresses: Vec<_> =
        AddressField::all_of(routine).iter().map(|field| field.declaration(routine, variant)).collect();
    let geometry: Vec<_> = GeometryField::all_of(variant).iter().map(|field| field.declaration(variant)).collect();
    let members = |fields: &[Declaration]| fields.iter().map(|field| format!("{}; ", field.text)).collect::<String>();
    let bytes: usize = addresses.iter().chain(&geometry).map(|field| field.bytes).sum();
    let writes_freely =
        (0..routine.slots.len()).any(|slot| routine.slots[slot].is_written() && routine.is_reached_freely(slot));
    let numbers = [
        ("track_count", walk.tracks.len() as i64),
        ("rank", variant.rank.into()),
        ("column_rank", variant.column_rank.into()),
        ("vector", variant.vector.into()),
        ("batch", variant.batch.into()),
        ("width", variant.tile[0].into()),
        ("height", variant.tile[1].into()),
        ("anchor", variant.anchor.map_or(-1, i64::from)),
    ];
    let numbers: Vec<_> = numbers.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    let fields = [
        ("name", name),
        ("offset", if variant.wide { "long long" } else { "int" }),
        ("addresses", &members(&addresses)),
        ("geometry", &members(&geometry)),
        ("bytes", &bytes.next_multiple_of(8).to_string()),
        ("path", &variant.path.name()),
        ("numbers", &numbers.join(", ")),
        ("reach", &format!("{:#x}", variant.reach)),
        ("threads", &variant.threads.to_string()),
        ("ragged", &variant.ragged.to_string()),
        ("independent", &(!writes_freely).to_string()),
        ("reduces", &variant.reduces().to_string()),
        ("elements", &track_list(walk, false)),
        ("results", &track_list(walk, true)),
    ];
    fill(part!("variant"), &fields)
}

fn track_list(walk: &Walk, results: bool) -> String {
    walk.group(results).map(|(number, _)| track_type(walk, number, true)).collect::<Vec<_>>().join(", ")
}

/// The track with this number. It is stored if `may_store`, and its slot is written.
pub fn track_type(walk: &Walk, number: usize, may_store: bool) -> String {
    let (cell, written) = match walk.tracks[number] {
        Track::Slot(slot) => {
            let (cell, written) = (cell_type(walk.routine.slots[slot].dtype), walk.routine.slots[slot].is_written());
            // What is written through its address needs no store.
            if walk.routine.is_addressed(slot) {
                (format!("spry::Addressed<{cell}>"), false)
            } else {
                (cell.to_owned(), written && may_store)
            }
        }
        _ => ("spry::Position".to_owned(), false),
    };
    format!("spry::Track<{number}, {cell}, spry::{}, {written}>", walk.variant.steppings[number].name())
}
