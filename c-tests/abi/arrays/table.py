"""Reads the table of operations, src/array/table.rs."""

import re
from dataclasses import dataclass

ELEMENTWISE = re.compile(r"(?P<name>\w+)\((?P<parameters>[^)]*)\) -> (?P<rule>\w+) \{(?P<texts>.*)\}")
OTHER = re.compile(r"(?P<name>\w+)\((?P<parameters>.*)\) -> (?P<result>\w+|\([^)]*\)) = [\w:]+;")
PARAMETER = re.compile(r"(?P<name>\w+): (?P<kind>\[?\w+\]?)(?: = (?P<default>.+))?")
CLASSES = re.compile(r"((?:[A-Z]\w+ \| )*[A-Z]\w+) =>")


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str  # A list's kind keeps its brackets.
    default: str | None = None  # It is spelt as in the table, and None means that the parameter is required.

    @property
    def is_list(self) -> bool:
        return self.kind.startswith("[")


@dataclass(frozen=True)
class Operation:
    name: str
    group: str
    doc: str
    parameters: tuple[Parameter, ...]
    result: str = "array"  # The others are "arrays", "nothing", and "named" for one array under each of `names`.
    names: tuple[str, ...] = ()
    rule: str | None = None  # Only an elementwise function has a rule, and classes of dtype that it computes in.
    classes: tuple[str, ...] = ()


def parse_entry(code: str, group: str, doc: str) -> Operation:
    if found := ELEMENTWISE.fullmatch(code):
        names = found["parameters"].split(", ")
        operands = tuple(Parameter(name, "array" if len(names) == 1 else "operand") for name in names)
        classes = tuple(name for choice in CLASSES.findall(found["texts"]) for name in choice.split(" | "))
        return Operation(found["name"], group, doc, operands, rule=found["rule"], classes=classes)
    found = OTHER.fullmatch(code)
    if not found:
        raise ValueError(f"this is not one entry of the table, under its comment: {code}")
    parameters = tuple(Parameter(**match.groupdict()) for match in map(parameter_in, found["parameters"].split(", ")))
    if found["result"].startswith("("):
        return Operation(found["name"], group, doc, parameters, "named", tuple(found["result"][1:-1].split(", ")))
    return Operation(found["name"], group, doc, parameters, found["result"])


def parameter_in(text: str) -> re.Match[str]:
    found = PARAMETER.fullmatch(text)
    if not found:
        raise ValueError(f"this is not a parameter: {text}")
    return found


def parse(source: str) -> dict[str, list[Operation]]:
    """The operations by group, in the table's order."""
    # The entries are the lines that are indented twice.
    lines = "".join(line.strip() + "\n" for line in source.splitlines() if line.startswith(" " * 8))
    groups: dict[str, list[Operation]] = {}
    for title, section in re.findall(r"^// # (\w+)\n((?:(?!// # ).*\n)*)", lines, re.MULTILINE):
        for comment, code in re.findall(r"((?:///.*\n)*)((?:(?!///).*\n)+)", section):
            doc = " ".join(comment.replace("///", "").split())
            if not doc:
                raise ValueError(f"this entry has no comment: {code}")
            groups.setdefault(title, []).append(parse_entry(" ".join(code.split()), title, doc))
    return groups
