//! Routines as the sides of Fourier transforms: as a library's callbacks, or around spry's own passes.

use super::calls::traversal;
use super::source::{declarations, unit};
use super::spelling::{fill, value_type};
use super::walk::Walk;
use super::{Role, Routine, Variant};
use crate::backend::{Dialect, Product, Unit};
use crate::layout::{Class, Dtype};

/// The most transforms in one kernel.
pub const MAX_TRANSFORMS: usize = 4;
const SIDE_NAMES: [&str; MAX_TRANSFORMS + 1] = ["side0", "side1", "side2", "side3", "side4"];

/// A routine that has a port.
pub struct Side<'a> {
    pub routine: &'a Routine,
    pub variant: &'a Variant,
    /// Each 32-bit word of the argument block's geometry, if it is compiled in.
    pub geometry: &'a [Option<u32>],
}

/// How a block of threads shares the lines of a transform. `skeleton/gpu_fft_passes.hpp` says more.
#[derive(Clone, Debug, PartialEq)]
pub struct LineShape {
    pub length: i64,
    pub is_real: bool,
    pub is_across: bool,
    /// That of each pass. Their product is the number of complex points.
    pub radices: Vec<i64>,
    /// The threads for each line, and the lines in a block.
    pub team: i64,
    pub lines: i64,
    pub keeps_twiddles: bool,
    /// How many blocks a multiprocessor should have the registers for.
    pub resident_blocks: i64,
}

/// Transforms of the same lines, one after another, for `skeleton/gpu_fft.hpp`.
pub struct OnChip<'a> {
    pub shape: &'a LineShape,
    /// Whether each is inverse, and its scale.
    pub transforms: Vec<(bool, f64)>,
    /// One more than the transforms. Only one between two of them may be absent.
    pub sides: Vec<Option<Side<'a>>>,
    /// Whether the first side, and the last, have only a part of each line.
    pub has_spans: [bool; 2],
    /// If the last side is a reduction, whether it is over the lines and not along each.
    pub reduces_over_lines: bool,
}

impl Side<'_> {
    fn port(&self) -> Dtype {
        self.routine.slots.iter().find(|slot| slot.role == Role::Port).map_or(Dtype::Float32, |slot| slot.dtype)
    }

    fn real(&self) -> &'static str {
        if matches!(self.port(), Dtype::Float32 | Dtype::Complex64) { "float" } else { "double" }
    }

    /// A type whose `visit` runs the routine on one element, or whose `open` hands over the parts of a reduction.
    fn visitor(&self, walk: &Walk, is_first: bool, has_span: bool) -> String {
        let words: Vec<_> = self.geometry.iter().map(|word| word.map_or(-1, i64::from).to_string()).collect();
        let function = if self.routine.is_reduction() {
            "template <class spry_Use>\n  \
             static SPRY_FN void open(const Block &spry_block, Value &spry_port, spry_Use spry_use)"
        } else {
            "static SPRY_FN void visit(const Block &spry_block, Index spry_index, Value &spry_port)"
        };
        let fields = [
            ("name", walk.name),
            ("port_type", value_type(self.port())),
            ("is_first", &is_first.to_string()),
            ("has_span", &has_span.to_string()),
            ("function", function),
            ("geometry", &words.join(", ")),
            ("body", &traversal(walk)),
        ];
        fill(part!("port_visitor"), &fields)
    }
}

/// The transform's value is multiplied by `scale` on its way.
pub fn callback_source(dialect: Dialect, side: &Side, loads: bool, scale: f64) -> Unit {
    let (walk, real) =
        (Walk::new(dialect, side.routine, side.variant, if loads { "loading" } else { "storing" }), side.real());
    let wire_type = if side.port().class() == Class::Complex { format!("{real}2") } else { real.to_owned() };
    let fields = [("wire_type", &*wire_type), ("scale", &format!("{real}({scale:e})"))];
    let source = [
        // The linker joins both sides, and would take their functions for the same even if their flags differ.
        format!("#define spry spry_{}_library\n", walk.name),
        declarations(dialect, std::slice::from_ref(&walk), &["float2"], ""),
        side.visitor(&walk, loads, false),
        fill(if loads { part!("load_callback") } else { part!("store_callback") }, &fields),
    ];
    unit(side.routine, Product::Callback, source.concat())
}

impl OnChip<'_> {
    fn present_sides(&self) -> impl Iterator<Item = (usize, &Side<'_>)> {
        self.sides.iter().enumerate().filter_map(|(number, side)| Some((number, side.as_ref()?)))
    }

    pub fn symbol(&self) -> String {
        let name = |side: &Option<Side>| side.as_ref().map(|side| side.routine.symbol()).unwrap_or_default();
        let names: Vec<_> = self.sides.iter().map(|side| name(side).trim_start_matches("spry").to_owned()).collect();
        format!("spry{}", names.join("_fft"))
    }

    /// All the routines have the same compiler options.
    pub fn source(&self, dialect: Dialect) -> Unit {
        let sides: Vec<_> = self.sides.iter().flatten().collect();
        let reduces = sides.iter().any(|side| side.routine.is_reduction());
        let walks: Vec<_> = self
            .present_sides()
            .map(|(number, side)| Walk::new(dialect, side.routine, side.variant, SIDE_NAMES[number]))
            .collect();
        let reduction = if reduces { part!("gpu_fft_reduce") } else { "" };
        let library = [part!("butterflies"), part!("gpu_fft_passes"), part!("gpu_fft"), reduction].concat();
        let mut source = format!("// path=fft length={} radices={:?}\n", self.shape.length, self.shape.radices);
        source += &declarations(dialect, &walks, &["sincospi"], &library);
        for ((number, side), walk) in self.present_sides().zip(&walks) {
            let is_end = [number == 0, number == self.transforms.len()];
            source += &side.visitor(walk, is_end[0], (0..2).any(|end| is_end[end] && self.has_spans[end]));
        }
        source += &self.entry(sides[0].real(), reduces);
        unit(sides[0].routine, Product::Kernel, source)
    }

    fn entry(&self, real: &str, reduces: bool) -> String {
        let LineShape { length, is_real, is_across, radices, team, lines, keeps_twiddles, resident_blocks } =
            self.shape;
        let points: i64 = radices.iter().product();
        let run = if radices[0] % 4 == 0 { radices[0] } else { points };
        let mut body = String::new();
        for (number, (side, name)) in self.sides.iter().zip(SIDE_NAMES).enumerate() {
            if side.as_ref().is_some_and(|side| !side.routine.is_reduction()) {
                body += &format!("spry_line.visit<spry_visitors::{name}>(spry_p.{name});\n");
            }
            if let Some((inverse, scale)) = self.transforms.get(number) {
                body += &format!("spry_line.transform<{inverse}, {}>({real}({scale:e}));\n", number > 0);
            }
        }
        let (last, is_over_lines) = (SIDE_NAMES[self.transforms.len()], self.reduces_over_lines);
        let driver = if reduces {
            format!("spry::fft::reduce<spry_visitors::{last}, {is_over_lines}>(spry_line, spry_p.{last}, ")
        } else {
            "spry_line.for_each_round(".to_owned()
        };
        let block = |(number, _): (usize, _)| format!("spry::{0} {0}; ", SIDE_NAMES[number]);
        let fields = [
            ("real", real),
            ("numbers", &format!("length = {length}, points = {points}, run = {run}, team = {team}, lines = {lines}")),
            ("switches", &format!("is_real = {is_real}, is_across = {is_across}, keeps_twiddles = {keeps_twiddles}")),
            ("radices", &radices.iter().map(i64::to_string).collect::<Vec<_>>().join(", ")),
            ("blocks", &self.present_sides().map(block).collect::<String>()),
            ("resident_blocks", &resident_blocks.to_string()),
            ("symbol", &self.symbol()),
            ("driver", &driver),
            ("body", &body),
        ];
        fill(part!("gpu_fft_entry"), &fields)
    }
}
