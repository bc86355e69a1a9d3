"""Writes include/spry_array.h."""

from layout import COLUMNS, NOTICE, comment, listing
from table import Operation, Parameter

OPENING = f"""\
// NumPy's operations for spry. {NOTICE}
//
// Names and meanings are those of the Python array API standard, and where that is silent, of NumPy 2 and SciPy. An
// array is a `spry_buffer`. Each call takes a stream or a recorder, and writes a new handle for its result, which the
// caller frees. The rules of spry.h hold, and a call waits only as `spry_launch` does unless its comment says so.
//
//   spry_arg            is a buffer or a scalar, which takes the arrays' dtype where its kind allows.
//   None                is `spry_arg_none()`, the handle 0, the dtype 0, `SPRY_UNSET` for an integer, an empty list of
//                       numbers, or `SPRY_ALL_AXES` as the count of a list of axes. A NULL text stands for its default.
//   A list of results   is handed over as that of `spry_function_call` is.
//   Named results       each have a pointer, which may be NULL to do without that result.

#ifndef SPRY_ARRAY_H
#define SPRY_ARRAY_H

#include "spry.h"

#ifdef __cplusplus
extern "C" {{
#endif"""

CLOSING = """\
#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // SPRY_ARRAY_H
"""

RULE = "// ".ljust(COLUMNS, "=")

TYPES = {
    "array": "spry_buffer ", "operand": "spry_arg ", "maybe_operand": "spry_arg ", "int": "int64_t ",
    "maybe_int": "int64_t ", "real": "double ", "flag": "bool ", "dtype": "spry_dtype ", "maybe_dtype": "spry_dtype ",
    "word": "const char *", "[ints]": "const int64_t *", "[axes]": "const int32_t *",
    "[arrays]": "const spry_buffer *", "[indices]": "const spry_index *", "maybe_array": "spry_buffer ",
    "[reals]": "const double *",
}  # fmt: skip
RESULTS = {
    "array": ["spry_buffer *out"],
    "arrays": ["spry_buffer *out", "size_t capacity", "size_t *result_count"],
    "nothing": [],
    "named": [],
}


def declared(parameter: Parameter) -> str:
    count = f", size_t {parameter.name}_count" if parameter.is_list else ""
    return TYPES[parameter.kind] + parameter.name + count


def declaration(operation: Operation) -> str:
    defaults = ", ".join(f"{p.name}={p.default}" for p in operation.parameters if p.default)
    doc = operation.doc + (f" NumPy's defaults are {defaults}." if defaults else "")
    parameters = ["spry_stream stream", *map(declared, operation.parameters), *RESULTS[operation.result]]
    parameters += [f"spry_buffer *out_{name.lower()}" for name in operation.names]
    return comment(doc) + "\n" + listing(f"spry_error *spry_array_{operation.name}(", parameters, ");")


def write(groups: dict[str, list[Operation]]) -> str:
    paragraphs = [OPENING]
    for title, operations in groups.items():
        paragraphs += [f"{RULE}\n// {title}\n{RULE}", *map(declaration, operations)]
    return "\n\n".join([*paragraphs, CLOSING])
