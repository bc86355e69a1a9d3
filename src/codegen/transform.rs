//! Routines as the load and the store of a Fourier transform: as a library's callbacks, or around spry's own passes.

use super::glue::{Glue, fill, value_type};
use super::prelude::prelude;
use super::source::{before_traversal, head, names, threads, unit};
use super::tokens::tokens;
use super::{Role, Routine, Variant};
use crate::backend::{Dialect, Product, Unit};
use crate::layout::{Class, Dtype};

/// A routine that has a port.
pub struct Side<'a> {
    pub routine: &'a Routine,
    pub variant: &'a Variant,
    /// The argument block's geometry, which is compiled in.
    pub geometry: &'a [u8],
}

/// A dense batch of transforms for `skeleton/gpu_fft.hpp`.
pub struct OnChip {
    /// Complex points in a row: half its length, if it is real.
    pub points: i64,
    pub rows: i64,
    /// How many times each block takes new rows.
    pub rounds: i64,
    pub inverse: bool,
    pub scale: f64,
}

impl Side<'_> {
    fn port(&self) -> Dtype {
        self.routine.slots.iter().find(|slot| slot.role == Role::Port).map_or(Dtype::Float32, |slot| slot.dtype)
    }

    fn real(&self) -> &'static str {
        if matches!(self.port(), Dtype::Float32 | Dtype::Complex64) { "float" } else { "double" }
    }

    /// The traversal and the steps.
    fn text(&self, glue: &Glue) -> String {
        let words: Vec<_> =
            self.geometry.as_chunks().0.iter().map(|&word| format!("{}u", u32::from_le_bytes(word))).collect();
        format!("#define SPRY_GEOMETRY {}\n{}{}", words.join(", "), part!("callback"), glue.steps())
    }
}

/// Both sides end up in one program, where functions of one name would be taken for the same.
fn own_names(side: &str) -> String {
    format!("#define spry spry_{side}\n#define spry_steps spry_{side}_steps\n")
}

/// The transform's value is multiplied by `scale` on its way.
pub fn callback_source(dialect: Dialect, side: &Side, loads: bool, scale: f64) -> Unit {
    let (glue, real) = (Glue::new(side.routine, side.variant), side.real());
    let wire = if side.port().class() == Class::Complex { format!("{real}2") } else { real.to_owned() };
    let constants = format!("#define SPRY_LOADS {}\n#define SPRY_SCALE {real}({scale:e})\n", u8::from(loads));
    let fields = [("wire_type", &*wire), ("port_type", value_type(side.port())), ("body", &glue.body("spry_index, "))];
    let own_names = own_names(if loads { "loading" } else { "storing" });
    let source = [own_names, head(dialect, &glue), constants, side.text(&glue), fill(part!("callback_entry"), &fields)];
    unit(side.routine, Product::Callback, source.concat())
}

/// Both routines have the same compiler options.
pub fn on_chip_source(dialect: Dialect, [load, store]: &[Side; 2], transform: &OnChip, symbol: &str) -> Unit {
    let glues = [load, store].map(|side| Glue::new(side.routine, side.variant));
    let names = glues.iter().flat_map(names).chain(["sincospi"]).collect();
    let mut source =
        format!("// path=fft points={}\n{}{}", transform.points, prelude(dialect, &names), threads(dialect));
    for ((side, glue), (space, symbol)) in
        [load, store].iter().zip(&glues).zip([("loading", "spry_load"), ("storing", "spry_store")])
    {
        let fields = [("symbol", symbol), ("port_type", value_type(side.port())), ("body", &glue.body("spry_index, "))];
        let text = [
            own_names(space),
            before_traversal(dialect, glue, ""),
            side.text(glue),
            fill(part!("gpu_fft_side"), &fields),
        ]
        .concat();
        let defined = text.lines().filter_map(|line| tokens(line.strip_prefix("#define ")?).next());
        let undone: String =
            defined.filter(|name| *name != "SPRY_UNROLL").map(|name| format!("#undef {name}\n")).collect();
        source += &format!("#line 1 \"spry/side\"\nnamespace spry_{space} {{ using namespace spry; }}\n{text}{undone}");
    }
    let OnChip { points, rows, rounds, inverse, scale } = transform;
    let constants = [
        ("REAL", load.real().to_owned()),
        ("INPUT", value_type(load.port()).to_owned()),
        ("FROM_REAL", (load.port().class() != Class::Complex).to_string()),
        ("POINTS", points.to_string()),
        ("ROWS", format!("{rows}ull")),
        ("ROUNDS", rounds.to_string()),
        ("INVERSE", inverse.to_string()),
        ("SCALE", format!("{scale:e}")),
    ];
    source.extend(constants.iter().map(|(name, value)| format!("#define SPRY_FFT_{name} {value}\n")));
    unit(load.routine, Product::Kernel, source + &fill(part!("gpu_fft"), &[("symbol", symbol)]))
}
