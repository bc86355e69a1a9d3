"""Writes every file that is made from the table of operations. With --check, it names those that are out of date."""

import argparse
import sys
from pathlib import Path

import for_c
import for_cpp
import for_docs
import for_go
import for_python
import table

ROOT = Path(__file__).resolve().parents[3]
WRITERS = {
    "include/spry_array.h": for_c.write,
    "include/spry/operations.hpp": for_cpp.write,
    "go-bindings/operations.go": for_go.write,
    "c-tests/python/spry_array/_operations.py": for_python.write,
    "docs/operations.md": for_docs.write,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    only_checks = parser.parse_args().check
    groups = table.parse((ROOT / "src/array/table.rs").read_text())
    texts = {ROOT / name: write(groups) for name, write in WRITERS.items()}
    stale = [path for path, text in texts.items() if not path.exists() or path.read_text() != text]
    if only_checks and stale:
        sys.exit("out of date: " + ", ".join(str(path.relative_to(ROOT)) for path in stale))
    for path in stale:
        path.write_text(texts[path])


if __name__ == "__main__":
    main()
