"""Runs benchmarks beside the peers that are installed, and writes table.txt, results.json and chart.svg.

Start it with `make bench`, or with `c-tests/with-env python3 benches/run.py`. The status is 1 if a benchmark failed
or gave a wrong result; a missed target is only reported. With --compare, it is 1 if a figure got worse.
"""

import argparse
import importlib.metadata
import importlib.util
import os
import re
import sys
import tempfile
from pathlib import Path

import changes
import groups
import pages
import results
import tables

ROOT = Path(__file__).resolve().parent.parent
PEERS = ("numpy", "scipy", "torch", "cupy-cuda12x", "cupy-cuda13x", "jax", "transformers")


def describe_hardware() -> dict[str, str]:
    import spry_ctypes as spry  # the library is loaded only for a run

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


def use_library(library: Path, folder: Path) -> None:
    """Makes every program load this build. The loader finds it in `folder`, under the name that it looks for."""
    link = folder / "libspry.so.0"
    link.symlink_to(library)
    os.environ["SPRY_LIBRARY"] = str(link)
    os.environ["LD_LIBRARY_PATH"] = f"{folder}:{os.environ['LD_LIBRARY_PATH']}"


def measure(asked: set[str], out: Path, alone: bool) -> results.Run:
    """With nothing asked for, runs all that this machine can."""
    run = results.Run(describe_hardware())
    chosen = asked or {name for name in groups.NAMES if "GPU" in run.hardware or not name.startswith("cuda")}
    if alone:
        os.environ["BENCH_ALONE"] = "1"
        chosen -= groups.ONLY_PEERS
    with (out / "log.txt").open("w", buffering=1) as log:
        runner = groups.Runner(run, log, lambda: results.save([run], out / "results.json"))
        for program in groups.PROGRAMS:
            names = [name for name in program.groups if name in chosen]
            if names and (missing := program.lacks()):
                print(f"skipped, for want of {missing}: {' '.join(names)}", file=sys.stderr, flush=True)
            elif names:
                if program.ahead and not alone:
                    runner.compile_ahead(program.ahead, names)
                runner.run_groups(program, names)
    return run


def saved_runs(path: str) -> list[results.Run]:
    try:
        return results.load(Path(path))
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise argparse.ArgumentTypeError(f"cannot read {path} as a results.json: {error}") from error


def existing_file(path: str) -> Path:
    if not Path(path).is_file():
        raise argparse.ArgumentTypeError(f"{path} is not a file")
    return Path(path).resolve()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", type=matching, metavar="GROUP", help="cpu, cuda, code or a group's name")
    parser.add_argument("--list", action="store_true", help="name the groups")
    parser.add_argument("--out", type=Path, default=ROOT / "build/bench-results", metavar="DIR")
    parser.add_argument("--alone", action="store_true", help="time spry without its peers")
    parser.add_argument("--library", type=existing_file, metavar="FILE", help="time this build of libspry.so.0")
    parser.add_argument("--docs", action="store_true", help="rewrite the tables and chart of the docs and the README")
    saved = parser.add_mutually_exclusive_group()
    saved.add_argument("--merge", nargs="+", type=saved_runs, metavar="JSON", help="report on saved runs, oldest first")
    saved.add_argument(
        "--compare", nargs=2, type=saved_runs, metavar=("OLD", "NEW"), help="show how spry's figures moved"
    )
    options = parser.parse_args()
    runs_nothing = options.merge or options.compare
    if runs_nothing and (options.groups or options.alone or options.library):
        parser.error("--merge and --compare run nothing, so they take no groups, --alone or --library")
    if options.docs and (options.alone or options.compare):
        parser.error("--docs needs the peers' figures, so it cannot go with --alone or --compare")
    if not (runs_nothing or options.list or {"SPRY_LIBRARY", "LD_LIBRARY_PATH"} <= os.environ.keys()):
        parser.error("SPRY_LIBRARY or LD_LIBRARY_PATH is not set: start this through c-tests/with-env")
    return options


def main() -> int:
    options = parse_arguments()
    if options.list:
        print("\n".join(groups.NAMES))
        return 0
    if options.compare:
        moved = changes.between(*options.compare)
        print(changes.report(moved))
        return int(not moved or any(change.is_worse for change in moved))
    out = options.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    os.chdir(ROOT)
    if options.merge:
        runs = [run for saved in options.merge for run in saved]
    else:
        with tempfile.TemporaryDirectory() as folder:
            if options.library:
                use_library(options.library, Path(folder))
            runs = [measure({name for names in options.groups for name in names}, out, options.alone)]

    table = tables.terminal(runs)
    print(table, flush=True)
    (out / "table.txt").write_text(table + "\n")
    results.save(runs, out / "results.json")
    if options.docs or importlib.util.find_spec("matplotlib"):
        import chart

        chart.draw(runs, out / "chart.svg")
        if options.docs:
            chart.draw(runs, ROOT / "docs/benchmarks.svg")
            pages.rewrite(ROOT, runs)
    else:
        print("no chart, for want of matplotlib", file=sys.stderr)
    return int(not options.merge and bool(runs[0].failures))


if __name__ == "__main__":
    sys.exit(main())
