//! One pass of a primitive: a C++ template of spry's own, with routines as its loads and stores.

use super::calls::{text_call, traversal};
use super::source::declarations;
use super::spelling::{fill, value_type};
use super::walk::Walk;
use super::{Role, Routine, Variant};
use crate::backend::{Dialect, Product, Unit};

const SIDE_NAMES: [&str; 3] = ["side0", "side1", "side2"];
const TEXT_NAME: &str = "text";

/// C++ of spry's own. Declare it as a static.
pub struct Template {
    /// Its files, each under a `#line`.
    pub parts: &'static [&'static str],
    /// The prelude's names that it uses.
    pub needs: &'static [&'static str],
}

/// A call of one of a template's functions. It gets the text if there is one, the sides, and then its own arguments.
pub struct Instantiation<'a> {
    pub template: &'static Template,
    /// Its name within `spry`, with any template arguments.
    pub function: &'a str,
    pub threads: u32,
    pub text: Option<(&'a Routine, &'a Variant)>,
    pub sides: Vec<(&'a Routine, &'a Variant)>,
    /// For each of its own arguments, whether that is a pointer and not a number.
    pub is_pointer: Vec<bool>,
}

impl Instantiation<'_> {
    /// The name that profilers show.
    pub fn symbol(&self) -> String {
        format!("spry_{}", self.function.split('<').next().unwrap_or_default().replace("::", "_"))
    }

    pub fn source(&self, dialect: Dialect) -> Unit {
        let sides = self.sides.iter().zip(SIDE_NAMES).map(|(&(routine, variant), name)| (routine, variant, name));
        // The text's names stand at global scope, so it comes last, where they disturb no side.
        let named = sides.chain(self.text.map(|(routine, variant)| (routine, variant, TEXT_NAME)));
        let walks: Vec<_> = named.map(|(routine, variant, name)| Walk::new(dialect, routine, variant, name)).collect();

        let mut library = part!("primitive").to_owned();
        library.extend(if dialect.has_threads() {
            [part!("gpu_sides"), ""]
        } else {
            [part!("cpu_walk"), part!("cpu_sides")]
        });
        library.extend(self.template.parts.iter().copied());
        let type_names = ["complex", "float16", "bfloat16"].into_iter().filter(|name| self.function.contains(name));
        let needs: Vec<_> = type_names.chain(self.template.needs.iter().copied()).collect();

        let mut source = format!("// {}\n{}", self.function, declarations(dialect, &walks, &needs, &library));
        source.extend(walks.iter().map(visitor));
        source += &self.entry(dialect, &walks);
        let (flags, fast_math) = self.text.map(|(routine, _)| routine.compiler_options()).unwrap_or_default();
        Unit { source, flags: flags.to_vec(), fast_math, product: Product::Kernel }
    }

    fn entry(&self, dialect: Dialect, walks: &[Walk]) -> String {
        let blocks: String = walks.iter().map(|walk| format!("spry::{0} {0}; ", walk.name)).collect();
        let mut arguments = Vec::new();
        arguments.extend(self.text.map(|_| format!("spry_text{{spry_p.{TEXT_NAME}}}")));
        arguments.extend(
            SIDE_NAMES[..self.sides.len()].iter().map(|name| format!("spry_visitors::{name}{{spry_p.{name}}}")),
        );
        for (number, &is_pointer) in self.is_pointer.iter().enumerate() {
            let kind = if is_pointer { "Pointer" } else { "int64" };
            arguments.push(format!(
                "spry::{kind}{{(spry::{})spry_p.own[{number}]}}",
                if is_pointer { "Word" } else { kind }
            ));
        }
        let may_trap = walks.iter().any(|walk| walk.routine.may_trap());
        let fields = [
            ("symbol", &*self.symbol()),
            ("threads", &self.threads.to_string()),
            ("blocks", &blocks),
            ("words", &self.is_pointer.len().to_string()),
            ("run", if may_trap { "guarded" } else { "unguarded" }),
            ("function", self.function),
            ("arguments", &arguments.join(", ")),
        ];
        fill(if dialect.has_threads() { part!("gpu_primitive_entry") } else { part!("cpu_primitive_entry") }, &fields)
    }
}

fn visitor(walk: &Walk) -> String {
    if walk.name == TEXT_NAME {
        return fill(part!("primitive_text"), &[("body", &text_call(walk))]);
    }
    let ports = walk.routine.slots.iter().filter(|slot| slot.role == Role::Port).enumerate();
    let (members, names): (String, Vec<_>) =
        ports.map(|(number, slot)| (format!("{} v{number}; ", value_type(slot.dtype)), format!("v{number}"))).unzip();
    let fields = [("name", walk.name), ("members", &members), ("names", &names.join(", ")), ("body", &traversal(walk))];
    fill(part!("primitive_side"), &fields)
}
