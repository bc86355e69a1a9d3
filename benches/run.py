"""Runs benchmarks beside the peers that are installed, and writes table.txt, results.json and chart.svg.

Start it with `make bench`, or with `c-tests/with-env python3 benches/run.py`. The status is 1 if a benchmark failed
or gave a wrong result; a missed target is only reported.
"""

import argparse
import importlib.metadata
import importlib.util
import os
import re
import sys
from pathlib import Path

import groups
import results
import tables

ROOT = Path(__file__).resolve().parent.parent
PEERS = ("numpy", "scipy", "torch", "cupy-cuda12x", "cupy-cuda13x", "jax", "transformers")


def describe_hardware() -> dict[str, str]:
    import spry_ctypes as spry  # merging needs neither the library nor NumPy

    *gpus, _ = spry.devices()
    hardware = {"GPU": gpus[0].name.decode()} if gpus else {}
    driver = Path("/proc/driver/nvidia/version")
    if driver.exists() and (version := re.search(r"\d+\.\d+(\.\d+)?", driver.read_text())):
        hardware["driver"] = version[0]
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    hardware["CPU"] = f"{model[1] if model else os.uname().machine}, {len(os.sched_getaffinity(0))} cores"
    return hardware | {peer: found.version for peer in PEERS for found in importlib.metadata.distributions(name=peer)}


def matching(word: str) -> list[str]:
    word = word.strip().lower()
    names = [name for name in groups.NAMES if word in (name, name.partition("-")[0])]
    if not names:
        raise argparse.ArgumentTypeError(f"{word!r} is not cpu, cuda, code or one of: {', '.join(groups.NAMES)}")
    return names


def measure(asked: set[str], out: Path) -> results.Run:
    """With nothing asked for, runs all that this machine can."""
    run = results.Run(describe_hardware())
    chosen = asked or {name for name in groups.NAMES if "GPU" in run.hardware or not name.startswith("cuda")}
    with (out / "log.txt").open("w", buffering=1) as log:
        runner = groups.Runner(run, log)
        for program in groups.PROGRAMS:
            names = [name for name in program.groups if name in chosen]
            if names and (missing := program.lacks()):
                print(f"skipped, for want of {missing}: {' '.join(names)}", file=sys.stderr, flush=True)
            elif names:
                runner.run_groups(program, names)
                results.save([run], out / "results.json")  # kept if the run is cut short
    return run


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", type=matching, metavar="GROUP", help="cpu, cuda, code or a group's name")
    parser.add_argument("--list", action="store_true", help="name the groups")
    parser.add_argument("--out", type=Path, default=ROOT / "build/bench-results", metavar="DIR")
    parser.add_argument("--merge", nargs="+", type=Path, metavar="JSON", help="report on saved runs, oldest first")
    parser.add_argument("--docs", action="store_true", help="rewrite the tables and chart of docs/benchmarks.md")
    options = parser.parse_args()
    if options.merge and options.groups:
        parser.error("--merge runs nothing, so it takes no groups")
    if not (options.merge or options.list or "SPRY_LIBRARY" in os.environ):
        parser.error("SPRY_LIBRARY is not set: start this through c-tests/with-env")
    options.saved = []
    for path in options.merge or []:
        try:
            options.saved += results.load(path)
        except (OSError, ValueError, TypeError, KeyError) as error:
            parser.error(f"cannot read {path} as a results.json: {error}")
    return options


def main() -> int:
    options = parse_arguments()
    if options.list:
        print("\n".join(groups.NAMES))
        return 0
    out = options.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    os.chdir(ROOT)
    runs = options.saved or [measure({name for names in options.groups for name in names}, out)]

    table = tables.terminal(runs)
    print(table, flush=True)
    (out / "table.txt").write_text(table + "\n")
    results.save(runs, out / "results.json")
    if options.docs or importlib.util.find_spec("matplotlib"):
        import chart

        chart.draw(runs, out / "chart.svg")
        if options.docs:
            chart.draw(runs, ROOT / "docs/benchmarks.svg")
            tables.rewrite_page(ROOT / "docs/benchmarks.md", runs)
    else:
        print("no chart, for want of matplotlib", file=sys.stderr)
    return int(not options.saved and bool(runs[0].failures))


if __name__ == "__main__":
    sys.exit(main())
