"""Writes include/spry/operations.hpp."""

from layout import COLUMNS, NOTICE, comment, listing
from table import Operation, Parameter

OPENING = f"""\
// NumPy's operations on spry::Array. Include <spry_array.hpp>. {NOTICE}
#ifndef SPRY_OPERATIONS_HPP
#define SPRY_OPERATIONS_HPP

#include "array.hpp"

namespace spry {{"""

CLOSING = "} // namespace spry\n\n#endif\n"

# Each kind has a type, a way to pass a parameter on to C, and a spelling of None.
KINDS = {
    "array": ("const Array &", "{}.get()", ""),
    "maybe_array": ("const Array &", "{}.get()", "{}"),
    "operand": ("Operand ", "{}.raw", ""),
    "maybe_operand": ("Operand ", "{}.raw", "none"),
    "int": ("int64_t ", "{}", ""),
    "maybe_int": ("MaybeInt ", "{}.value_or(SPRY_UNSET)", "none"),
    "real": ("double ", "{}", ""),
    "flag": ("bool ", "{}", ""),
    "dtype": ("spry_dtype ", "{}", ""),
    "maybe_dtype": ("spry_dtype ", "{}", "0"),
    "word": ("Text ", "{}", ""),
    "[ints]": ("const Lengths &", "{0}.data(), {0}.size()", "{}"),
    "[reals]": ("const Reals &", "{0}.data(), {0}.size()", "{}"),
    "[axes]": ("const AxisList &", "{0}.data(), {0}.size()", "none"),
    "[arrays]": ("const std::vector<Array> &", "detail::handles({0}).data(), {0}.size()", ""),
    "[indices]": ("const std::vector<Index> &", "detail::entries({0}).data(), {0}.size()", ""),
}
RESULTS = {
    "array": ("Array", "return detail::one("),
    "arrays": ("std::vector<Array>", "return detail::several("),
    "nothing": ("void", "detail::perform("),
    "named": ("std::array<Array, {}>", "return detail::named<{}>("),
}


def declared(parameter: Parameter) -> str:
    type_name, _, none = KINDS[parameter.kind]
    default = none if parameter.default == "None" else parameter.default
    return type_name + parameter.name + (f" = {default}" if default else "")


def definition(operation: Operation) -> str:
    result, call = (text.format(len(operation.names)) for text in RESULTS[operation.result])
    head = listing(f"inline {result} {operation.name}(", list(map(declared, operation.parameters)), ") {")
    passed = [KINDS[parameter.kind][1].format(parameter.name) for parameter in operation.parameters]
    body = listing("  " + call, [f"spry_array_{operation.name}", *passed], ");")
    one_line = f"{head} {body.strip()} }}"
    doc = operation.doc + (f" It gives [{', '.join(operation.names)}]." if operation.names else "")
    return comment(doc) + "\n" + (one_line if len(one_line) <= COLUMNS else f"{head}\n{body}\n}}")


def write(groups: dict[str, list[Operation]]) -> str:
    paragraphs = [OPENING]
    for title, operations in groups.items():
        paragraphs += [f"// {title}", "\n".join(map(definition, operations))]
    return "\n\n".join([*paragraphs, CLOSING])
