"""Writes docs/operations.md."""

from pathlib import Path

import for_go
from layout import NOTICE
from table import Operation

EXAMPLES = Path(__file__).with_name("examples")

OPENING = f"""\
<!-- {NOTICE} -->
# Array operations

Each operation is `spry::NAME` in C++ and `spry_array_NAME` in C. In Go it is a method of `Array`, or of `Scope` if it
takes no array, or a function if it takes a list of them. [Arrays and functions](arrays.md) has the common rules.
Results that are named after an arrow come as a `std::array` in C++, as several results in Go, and through a pointer
each in C.

An elementwise function lists the dtypes that it computes in: **b**ool, **i**nteger, real **f**loat and **c**omplex. Its
rule says how it finds that dtype, and that of its result:

| Rule | It computes in | Its result is |
|---|---|---|
| promoted | The promoted dtype | The same |
| real | The promoted dtype | The real dtype of that precision |
| inexact | The narrowest float that holds the operands | The same |
| inexact real | The narrowest float that holds the operands | The real dtype of that precision |
| fractional | The promoted dtype, or float64 for integers | The same |
| predicate | The promoted dtype; integers compare exactly | bool |
| logical | bool | bool |"""

LETTERS = {"Bool": "b", "Signed": "i", "Unsigned": "i", "Float": "f", "Complex": "c"}


def row(operation: Operation) -> str:
    parameters = ", ".join(p.name + (f"={p.default}" if p.default else "") for p in operation.parameters)
    dtypes = ""
    if operation.rule:
        letters = [letter for letter in "bifc" if letter in map(LETTERS.get, operation.classes)]
        dtypes = f"{operation.rule.replace('tReal', 't real').lower()}: {' '.join(letters)} "
    names = f" -> {', '.join(operation.names)}" if operation.names else ""
    return (
        f"| `{operation.name}({parameters}){names}` | `{for_go.method_name(operation)}` | {operation.doc} | {dtypes}|"
    )


def write(groups: dict[str, list[Operation]]) -> str:
    paragraphs = [OPENING]
    for title, operations in groups.items():
        example = (EXAMPLES / f"{title.lower()}.cpp").read_text()
        rows = ["| Operation | In Go | What it does | Dtypes |", "|---|---|---|---|", *map(row, operations)]
        if not any(operation.rule for operation in operations):
            rows = [line.removesuffix("|").rpartition("|")[0] + "|" for line in rows]
        paragraphs += [f"## {title}", f"```cpp\n{example}```", "\n".join(rows)]
    return "\n\n".join(paragraphs) + "\n"
