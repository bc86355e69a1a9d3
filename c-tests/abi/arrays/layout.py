"""Breaks generated lines."""

import textwrap

COLUMNS = 120
NOTICE = "`make header` writes this file from src/array/table.rs."


def comment(text: str, prefix: str = "// ") -> str:
    return textwrap.fill(text, COLUMNS, initial_indent=prefix, subsequent_indent=prefix, break_on_hyphens=False)


def listing(head: str, items: list[str], tail: str, indent: str | None = None) -> str:
    """Fills lines with the items. Further lines start with `indent`, or else under the first item."""
    pieces = [item + "," for item in items[:-1]] + [items[-1] + tail]
    lines = [head + pieces[0]]
    for piece in pieces[1:]:
        if len(f"{lines[-1]} {piece}".expandtabs(4)) <= COLUMNS:
            lines[-1] += " " + piece
        else:
            lines.append((" " * len(head) if indent is None else indent) + piece)
    return "\n".join(lines)
