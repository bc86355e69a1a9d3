"""Writes c-tests/python/spry_array/_operations.py."""

from layout import NOTICE, comment, listing
from table import Operation, Parameter

OPENING = f'''\
"""The table's operations. {NOTICE}"""
# fmt: off

from collections.abc import Sequence
from typing import Any, NamedTuple

from ._array import Array, Axes, Lengths, Operand, call
from ._dtypes import Dtype'''

TYPES = {
    "array": "Array", "operand": "Operand", "maybe_operand": "Operand | None", "int": "int", "maybe_int": "int | None",
    "real": "float", "flag": "bool", "dtype": "Dtype", "maybe_dtype": "Dtype | None", "word": "str",
    "[ints]": "Lengths", "[axes]": "Axes", "[arrays]": "Sequence[Array]", "[indices]": "Any",
    "maybe_array": "Array | None", "[reals]": "float | Sequence[float] | None",
}  # fmt: skip
RESULTS = {"array": "Array", "arrays": "Sequence[Array]", "nothing": "None"}
# These groups belong to a part of the namespace alone.
PARTS = ("Transforms", "Matrices", "Random", "Signals")


def declared(parameter: Parameter, operation: Operation) -> str:
    # The standard takes arrays one by one where it gives as many back.
    if (parameter.kind, operation.result) == ("[arrays]", "arrays"):
        return f"*{parameter.name}: Array"
    default = {"true": "True", "false": "False"}.get(parameter.default or "", parameter.default)
    return f"{parameter.name}: {TYPES[parameter.kind]}" + (f" = {default}" if default else "")


def definition(operation: Operation) -> str:
    parameters = [declared(parameter, operation) for parameter in operation.parameters]
    passed = [f'("{parameter.kind}", {parameter.name})' for parameter in operation.parameters]
    if operation.group not in ("Reductions", "Scans", "Matrices") and any(
        parameter.name == "dtype" for parameter in operation.parameters
    ):
        parameters.append("device: str | None = None")
        passed.append("device=device")
    annotation, result, preamble = RESULTS.get(operation.result), f'"{operation.result}"', ""
    if operation.names:
        annotation = result = operation.name.title().replace("_", "") + "Result"
        # A tuple has a method `count`, which such a field hides.
        fields = (f"    {name}: Array" + "  # type: ignore[assignment]" * (name == "count") for name in operation.names)
        preamble = "\n".join([f"class {result}(NamedTuple):", *fields, "\n\n"])
    head = listing(f"def {operation.name}(", parameters, f") -> {annotation}:")
    doc = comment(f'"""{operation.doc}"""', "    ")
    body = listing("    return call(", [f'"{operation.name}"', result, *passed], ")")
    return f"{preamble}{head}\n{doc}\n{body}"


def write(groups: dict[str, list[Operation]]) -> str:
    operations = [operation for group in groups.values() for operation in group]
    public = [f'"{operation.name}"' for operation in operations if operation.group not in PARTS]
    exports = listing("__all__ = [", public, "]")
    return OPENING + "\n\n" + "\n\n\n".join([exports, *map(definition, operations)]) + "\n"
