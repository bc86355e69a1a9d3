//! Routines as the load and the store of a Fourier transform: as a library's callbacks, or around spry's own passes.

use super::calls::traversal;
use super::source::{declarations, unit};
use super::spelling::{fill, value_type};
use super::walk::Walk;
use super::{Role, Routine, Variant};
use crate::backend::{Dialect, Product, Unit};
use crate::layout::{Class, Dtype};

/// A routine that has a port.
pub struct Side<'a> {
    pub routine: &'a Routine,
    pub variant: &'a Variant,
    /// Each 32-bit word of the argument block's geometry, if it is compiled in.
    pub geometry: &'a [Option<u32>],
}

/// A dense batch of transforms for `skeleton/gpu_fft.hpp`.
pub struct OnChip {
    /// The complex points in a row: half its length, if it is real.
    pub points: i64,
    pub inverse: bool,
    pub scale: f64,
}

impl<'a> Side<'a> {
    fn port(&self) -> Dtype {
        self.routine.slots.iter().find(|slot| slot.role == Role::Port).map_or(Dtype::Float32, |slot| slot.dtype)
    }

    fn real(&self) -> &'static str {
        if matches!(self.port(), Dtype::Float32 | Dtype::Complex64) { "float" } else { "double" }
    }

    fn walk(&self, dialect: Dialect, loads: bool) -> Walk<'a> {
        Walk::new(dialect, self.routine, self.variant, if loads { "loading" } else { "storing" })
    }

    /// A type whose `visit` runs the routine on one element.
    fn visitor(&self, walk: &Walk) -> String {
        let words: Vec<_> = self.geometry.iter().map(|word| word.map_or(-1, i64::from).to_string()).collect();
        let fields = [
            ("name", walk.name),
            ("port_type", value_type(self.port())),
            ("geometry", &words.join(", ")),
            ("body", &traversal(walk)),
        ];
        fill(part!("port_visitor"), &fields)
    }
}

/// The transform's value is multiplied by `scale` on its way.
pub fn callback_source(dialect: Dialect, side: &Side, loads: bool, scale: f64) -> Unit {
    let (walk, real) = (side.walk(dialect, loads), side.real());
    let wire_type = if side.port().class() == Class::Complex { format!("{real}2") } else { real.to_owned() };
    let fields = [("wire_type", &*wire_type), ("scale", &format!("{real}({scale:e})"))];
    let source = [
        // The linker joins both sides, and would take their functions for the same even if their flags differ.
        format!("#define spry spry_{}_library\n", walk.name),
        declarations(dialect, std::slice::from_ref(&walk), &["float2"], ""),
        side.visitor(&walk),
        fill(if loads { part!("load_callback") } else { part!("store_callback") }, &fields),
    ];
    unit(side.routine, Product::Callback, source.concat())
}

/// Both routines have the same compiler options.
pub fn on_chip_source(dialect: Dialect, [load, store]: &[Side; 2], transform: &OnChip, symbol: &str) -> Unit {
    let walks = [load.walk(dialect, true), store.walk(dialect, false)];
    let OnChip { points, inverse, scale } = transform;
    let fields = [
        ("symbol", symbol),
        ("real", load.real()),
        ("threads", &load.variant.threads.to_string()),
        ("points", &points.to_string()),
        ("sign", if *inverse { "1" } else { "-1" }),
        ("scale", &format!("{scale:e}")),
    ];
    let source = [
        format!("// path=fft points={points}\n"),
        declarations(dialect, &walks, &["sincospi"], part!("gpu_fft")),
        load.visitor(&walks[0]),
        store.visitor(&walks[1]),
        fill(part!("gpu_fft_entry"), &fields),
    ];
    unit(load.routine, Product::Kernel, source.concat())
}
