"""The rows of the report: which figure stands beside which peers, and what it must reach."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from measure import broadcasts, primitives, rows, workloads

NO_CONTEXT = "C, no context"
ODD_SIZES = "- odd sizes"


@dataclass(frozen=True)
class Beside:
    """A peer in the same case. With no target, the ratio shown is how many times faster spry is."""

    peer: str
    within: float | None = None
    """Target: spry's time or memory is at most this times the peer's."""
    speed: float | None = None
    """Target: spry's speed is at least this times the peer's."""

    @property
    def has_target(self) -> bool:
        return self.within is not None or self.speed is not None


@dataclass(frozen=True)
class Row:
    label: str
    case: str
    peers: Sequence[Beside] = ()
    by: str = "C"
    limit: float | None = None
    """Target: the figure itself is at most this."""
    headline: str | None = None
    """Its label in the README's table."""
    lead: float | None = None
    """Target: spry's speed is at least this times that of the best rival among the peers."""

    @property
    def target_count(self) -> int:
        return (self.limit is not None) + (self.lead is not None) + sum(beside.has_target for beside in self.peers)

    @property
    def continues(self) -> bool:
        """Whether it is a variation on the row above."""
        return self.label.startswith("- ")

    @property
    def is_repeat(self) -> bool:
        """Whether it makes the very calls of the row above."""
        return self.by == NO_CONTEXT

    @property
    def is_control(self) -> bool:
        """Whether it only shows that the row above does not depend on a convenient set-up."""
        return self.is_repeat or self.label == ODD_SIZES


@dataclass(frozen=True)
class Section:
    title: str
    device: str
    rows: Sequence[Row]

    @property
    def is_scoreboard(self) -> bool:
        return self.title.endswith("scoreboard")


def beside(*peers: str) -> list[Beside]:
    return [Beside(peer) for peer in peers]


PYTHON_PEERS = ("PyTorch", "torch.compile", "torch.compile, graph", "jax.jit", "CuPy")
LIBRARIES = beside(*PYTHON_PEERS)
DTYPES = ("float32", "float16", "uint8")
# The scoreboard's targets, as multiples of the best peer's speed. Any other on a GPU is 1.
GPU_LEADS = {
    "stencil": 1.1, "distance": 1.2, "fir": 4, "filter.complex": 2, "filter.real": 2.5, "filter.2d": 1.6, "power": 2.5,
    "spectrogram.65536": 2.7, "spectrogram.16": 1.5,
}  # fmt: skip
CPU_LEAD = 0.9
HEADLINE_CASES = {"softmax.large", "rounds", "stencil", "distance", "matmul", "filter.complex", "primitive.sort"}


def libraries_with(*targets: Beside) -> list[Beside]:
    """The targets, and every library that none of them names."""
    return [*targets, *beside(*(name for name in PYTHON_PEERS if all(name != target.peer for target in targets)))]


def from_each_host(label: str, case: str, peers: list[Beside], headline: str | None = None) -> Iterator[Row]:
    yield Row(label, case, peers, headline=headline)
    yield Row("- no context", case, peers, by=NO_CONTEXT)
    yield Row("- from Go", case, peers, by="Go")


def scoreboard(divisor: int, peers: list[Beside], headlines: set[str]) -> Iterator[Row]:
    for work in workloads.scoreboard(divisor):
        headline, lead = work.label if work.case in headlines else None, GPU_LEADS.get(work.case, 1)
        yield Row(work.label, work.case, peers, "Python", headline=headline, lead=CPU_LEAD if divisor > 1 else lead)


def on_and_off(case: str, setting: str) -> Row:
    return Row(f"- {setting} on", case, beside(f"{setting} off"), by=f"{setting} on")


def launches() -> Iterator[Row]:
    graph = Beside("driver, graph")
    yield Row("launch, same arguments", "launch.same", [Beside("driver", within=1.1), graph])
    yield Row("- no context", "launch.same", [Beside("driver", within=1.1), graph], by=NO_CONTEXT)
    peers = libraries_with(Beside("driver", within=0.65), graph)
    yield from from_each_host("launch, new arguments", "launch.repeat", peers, "A small launch with new arguments")
    yield on_and_off("launch.repeat", "launch.replay")
    yield on_and_off("launch.repeat", "launch.overlap")
    yield from from_each_host("launch, new sizes", "launch.sizes", [Beside("driver", within=1.1)])
    yield on_and_off("launch.sizes", "launch.replay")
    yield Row("launch, 200 kernels in turn", "launch.many", [Beside("C, one kernel", within=1.15)])
    yield Row("define and launch", "launch.define", beside("C, separate calls", "CuPy"))
    peers = libraries_with(Beside("driver", within=0.3), graph, Beside("PyTorch, graph"))
    yield from from_each_host("chain of 100, each", "chain", peers)
    yield on_and_off("chain", "launch.overlap")
    peers = libraries_with(Beside("driver", within=0.6), *beside("driver, page-locked", "driver, mapped"))
    for size, count in (("4 B", 4), ("4 KiB", 4096)):
        case = f"roundtrip.{count}"
        yield from from_each_host(f"round trip, {size}", case, peers)
        yield Row("- as a program", case, [*peers, Beside("C, separate calls")], by="C, program")
        yield on_and_off(case, "launch.replay")


def latencies() -> Iterator[Row]:
    cases = {"launch": "launch.repeat", "chain": "chain", "round trip": "roundtrip.4", "spectrogram": "spectrogram.16"}
    drivers = beside("driver", "driver, graph", "driver, page-locked", "driver, mapped")
    for label, case in cases.items():
        for statistic in ("median", "p99"):
            peers = [*drivers, *LIBRARIES, *beside("PyTorch, graph", "Go")]
            yield Row(f"{label}, {statistic}", f"{case}.{statistic}", peers)


def layouts() -> Iterator[Row]:
    peers = libraries_with(Beside("PyTorch", speed=0.97), Beside("copy", speed=0.9))
    for dtype in DTYPES:
        for layout in ("contiguous", "offset", "row", "column", "transposed", "nhwc"):
            headline = "a + b.T, 8192 x 8192" if (dtype, layout) == ("float32", "transposed") else None
            yield Row(f"{dtype} {layout}", f"add.{dtype}.{layout}", peers, headline=headline)


def uneven_layouts() -> Iterator[Row]:
    peers = libraries_with(Beside("copy", speed=0.75))
    for dtype in DTYPES:
        for layout in ("contiguous", "row", "column", "transposed"):
            yield Row(f"{dtype} {layout}", f"odd.{dtype}.{layout}", peers)
    yield Row("uint8 HWC to float32 CHW", "image", peers)
    yield Row("300 random layouts: those below 80% of a copy's rate", "layouts.slow", by="Python", limit=45)
    yield Row("- the worst one's time, of a copy's", "layouts.worst", by="Python", limit=200)


def sums(side: int, long: str, peers: list[Beside]) -> Iterator[Row]:
    for label, shape in {"square": f"{side}x{side}", "wide": f"3x{long}", "tall": f"{long}x3"}.items():
        for axis in ("all", "0", "1"):
            yield Row(f"sum {shape}, {axis if axis == 'all' else 'axis ' + axis}", f"sum.{label}.{axis}", peers)


def memory() -> Iterator[Row]:
    driver = Beside("driver", within=0.15)
    yield Row("create and free 4 KiB", "allocate", libraries_with(driver))
    yield Row("- no context", "allocate", [driver], by=NO_CONTEXT)
    for label, direction, speed in (("upload", "up", 2.5), ("download", "down", 1.5)):
        yield Row(f"pageable {label}", f"transfer.pageable.{direction}", [Beside("driver", speed=speed)])
        yield Row("- CPU time", f"transfer.pageable.{direction}.cpu", beside("driver"))
    yield Row("page-locked upload", "transfer.pinned.up", [Beside("driver", speed=0.97)])
    yield Row("page-locked download", "transfer.pinned.down", [Beside("driver", speed=0.97)])
    yield Row("peak reserved", "reserved", [Beside("PyTorch", within=1), Beside("live")])


PLAN_CACHE = Row("20 shapes, cached, each", "fft.cache", beside("fft.cache_plans 0"))


def gpu_ffts() -> Iterator[Row]:
    bare = Beside("cuFFT", within=1.1)
    yield Row("1024", "fft.1024", [bare, *LIBRARIES])
    yield Row("- no context", "fft.1024", [bare, *LIBRARIES], by=NO_CONTEXT)
    yield Row("- with a plan", "fft.1024", [bare, *LIBRARIES], by="C, plan")
    for case, label in {"1d": "32768 of 1024", "2d": "32 of 1024^2", "3d": "2 of 256^3"}.items():
        yield Row(label, f"fft.{case}", [Beside("cuFFT", within=1.03), Beside("PyTorch", speed=1)])
    yield PLAN_CACHE


def with_both_filters(*libraries: str) -> list[Beside]:
    return beside(*(f"{library}, {bank}" for bank in ("sparse", "dense") for library in libraries))


def programs() -> Iterator[Row]:
    peers = libraries_with(Beside("C, one step", within=1.15), Beside("cupy.fuse"))
    yield Row("ten steps on 2^26", "steps", peers, headline="Ten elementwise steps on 2^26")
    yield Row("- from Go", "steps", [Beside("Go, one step", within=1.15), *peers[1:]], by="Go")
    yield Row("kernel, fft(t, t), kernel", "in_place", libraries_with(Beside("C, second temporary", within=1.05)))

    small = libraries_with(Beside("jax.jit", speed=7))
    yield Row("spectrogram 16x1024", "spectrogram.16", small)
    yield Row("- no context", "spectrogram.16", small, by=NO_CONTEXT)
    yield Row("- unrecorded", "spectrogram.16", LIBRARIES, by="C, unrecorded")
    yield on_and_off("spectrogram.16", "program.fft_callbacks")
    yield Row("spectrogram 16x1024 from Go", "spectrogram.16", small, by="Go")
    large = libraries_with(Beside("jax.jit", speed=1.6))
    yield Row("spectrogram 65536x1024", "spectrogram.65536", large, by="Python")
    yield Row("- from Go", "spectrogram.65536", large, by="Go")
    yield on_and_off("spectrogram.65536", "program.fft_callbacks")


def applications() -> Iterator[Row]:
    def ahead(speed: float, *others: Beside) -> list[Beside]:
        return libraries_with(Beside("torch.compile", speed=speed), Beside("CuPy", speed=speed), *others)

    for label, case, peers, by in (
        ("Radar chain, 16 x 128 x 9000", "radar", ahead(3), "C++"),
        ("FM receiver, 0.1 s of signal, host to host", "fm_receiver", ahead(7), "C"),
        ("Vector search, 32 in 100,000 x 384, host to host", "search", ahead(1.5), "Go"),
        ("Conjugate gradients, 512 x 512", "poisson", ahead(3, Beside("jax.jit", speed=1)), "C++"),
    ):
        yield Row(label, case, peers, by, headline=label)
    others = with_both_filters(*PYTHON_PEERS)
    peers = [
        replace(each, speed=2) if re.match("CuPy|torch.compile, (?!graph)", each.peer) else each for each in others
    ]
    label = "Whisper's log-mel for 30 s of sound"
    yield Row(label, "logmel", [Beside("PyTorch", speed=5), *peers], by="Go", headline=label)
    yield Row("- with copies", "logmel.host", [Beside("PyTorch"), *others], by="Go")


def new_shapes() -> Iterator[Row]:
    yield Row("first call with a new batch size, 20 steps with an FFT", "function.batch", by="C++", limit=1)
    yield Row("- compiles", "function.batch.compiles", by="C++", limit=0)
    yield Row("log-mel of 1,000 clip lengths, each", "function.clips", by="C++")
    yield Row("- compiles", "function.clips.compiles", by="C++", limit=12)
    yield Row("- memory reserved at the end", "function.clips.memory", by="C++")
    yield Row("a trace of 10,000 steps", "function.trace", [Beside("1000 steps", within=12)], by="C++")


def gpu_functions() -> Iterator[Row]:
    peers = libraries_with(Beside("PyTorch", within=0.4))
    yield Row("a + b, 1024 floats", "array.add", peers, by="C++")
    yield Row("- from Go", "array.add", peers, by="Go")
    peers = libraries_with(Beside("driver", within=1))
    yield Row("warm call, 10 steps", "function.warm", peers, by="C++")
    yield Row("- from Go", "function.warm", peers, by="Go")
    peers = [Beside("torch.compile", within=0.1)]
    yield Row("first softmax, caches empty", "function.first", peers, by="Python", headline="The first softmax ever")
    yield from new_shapes()


def fused_reductions() -> Iterator[Row]:
    for work in rows.cases():
        yield Row(work.label, work.case, [*LIBRARIES, Beside("copy")], by="Python", lead=1)
    yield Row(rows.WELCH.label, rows.WELCH.case, LIBRARIES, by="Python", lead=3)
    for work in broadcasts.cases():
        yield Row(work.label, work.case, [Beside("cuBLAS", speed=0.25)], by="Python")


def gpu_primitives() -> Iterator[Row]:
    for even, odd in zip(primitives.cases(1), primitives.cases(1, is_odd=True), strict=True):
        names = ["PyTorch"] * bool(even.torch) + ["CuPy"] * even.is_in_cupy
        peers = [Beside(name, speed=even.target) for name in names]
        if even.is_beside_copy:
            peers = [Beside("copy", speed=even.target), *beside(*names)]
        headline = even.label if even.case in HEADLINE_CASES else None
        yield Row(even.label, even.case, peers, by="Python", headline=headline)
        yield Row(ODD_SIZES, odd.case, peers, by="Python")


def cpu_primitives() -> Iterator[Row]:
    for even, odd in zip(*(primitives.cases(primitives.CPU_DIVISOR, is_odd) for is_odd in (False, True)), strict=True):
        peers = [Beside("NumPy+SciPy", speed=even.cpu_target)]
        yield Row(even.label, even.case, peers, by="Python")
        yield Row(ODD_SIZES, odd.case, peers, by="Python")
        yield Row("- all cores", even.case, beside("Python"), by="Python, all cores")


def cpu_functions() -> Iterator[Row]:
    yield Row("a + b, 1024 floats", "array.add", [Beside("NumPy", within=0.6)], by="C++")
    yield Row("- from Go", "array.add", [Beside("NumPy", within=1)], by="Go")
    yield Row("warm call, 10 steps", "function.warm", by="C++")
    yield Row("- from Go", "function.warm", by="Go")
    yield Row("- 8 threads", "function.threads", [Beside("one thread", speed=5)], by="C++")
    yield from new_shapes()


def variants() -> Iterator[Row]:
    for layout in ("contiguous", "row", "transposed"):
        yield Row(f"variants, {layout}", f"variants.{layout}", limit=8)


def compiles() -> Iterator[Row]:
    for dtype in ("float32", "float16", "complex64"):
        yield Row(f"first compile, {dtype}", f"compile.{dtype}", [Beside("CuPy", within=0.6)])
    for work in workloads.scoreboard(1):
        if work.case in workloads.TIMED_COMPILES:
            yield Row(f"recording {work.label}", f"compile.{work.case}", by="Python", limit=500)
    yield from variants()


def crossovers() -> Iterator[Row]:
    for label, case in {"sin(x) * exp(x)": "crossover.sin_exp", "FFTs of 1024": "crossover.fft"}.items():
        for cpu in ("one thread", "all cores"):
            yield Row(f"{label}, {cpu}", case, by=cpu)


def cpu_calls() -> Iterator[Row]:
    label = "100 kernels and 3 dtypes in turn"
    yield Row(f"launch, {label}", "launch.many", [Beside("NumPy", within=0.35)], headline=f"a small launch, {label}")
    yield Row("launch, the same again", "launch.one", beside("NumPy"))
    yield Row("- heap allocations", "launch.allocations", limit=0)
    yield Row("launch from Go", "launch.one", [Beside("empty cgo call", within=4)], by="Go")
    yield Row("- allocs/op", "launch.allocations", by="Go", limit=0)
    merged = [Beside("empty cgo call", within=8), Beside("Go, separate calls", within=0.5)]
    yield Row("host in and out from Go", "host.one", merged + beside("Go, separate calls on kept buffers"), by="Go")
    yield Row("- allocs/op", "host.allocations", by="Go", limit=0)
    yield from variants()


def cpu_arrays() -> Iterator[Row]:
    yield Row("2a + 3ba, 16384", "polynomial", [Beside("NumPy", speed=3), Beside("plain C")])
    yield Row("sin(a) * exp(b), 16384", "sin_exp", [Beside("NumPy", speed=3)])
    yield Row("transposed add, 4096x4096", "transposed", [Beside("NumPy", speed=2)])
    yield from sums(4096, "2^20", [Beside("NumPy", speed=1)])
    for length in (400, 1024, 4099, 65536):
        headline = "each FFT of 1024, one thread" if length == 1024 else None
        yield Row(f"FFT {length}, each", f"fft.{length}", [Beside("FFTW", within=1.3)], headline=headline)
    yield Row("FFT 1024x1024", "fft.2d", [Beside("SciPy", speed=1.5)])
    yield PLAN_CACHE
    yield Row("spectrogram 4096x1024", "spectrogram.4096", [Beside("NumPy+SciPy", speed=3)])
    peers = [Beside("transformers", speed=3), *with_both_filters("NumPy+SciPy")]
    yield Row("log-mel from Go", "logmel", peers, by="Go", headline="log-mel, one thread")


def cpu_threads() -> Iterator[Row]:
    yield Row("launches, 8 threads", "launch.threads", [Beside("one thread", speed=6)])
    yield Row("pool runs, small arrays", "pool.small", limit=0)
    yield Row("sin(x) * exp(x), 2^23", "pool.large", beside("cpu.threads 1"))
    yield Row("4096 FFTs of 1024", "fft.cores", beside("cpu.threads 1"))
    yield Row("log-mel from Go", "logmel", beside("Go"), by="Go, all cores")


def arguments() -> Iterator[Row]:
    for dialect in ("cuda", "hip"):
        for rank, limit in ((2, 128), (16, 424)):
            yield Row(f"{dialect.upper()}, rank {rank}", f"arguments.{dialect}.{rank}", limit=limit)


SECTIONS = [
    Section(title, device, list(listed))
    for title, device, listed in (
        ("GPU: scoreboard", "cuda", scoreboard(1, [*LIBRARIES, Beside("copy")], HEADLINE_CASES)),
        ("CPU: scoreboard", "cpu", scoreboard(workloads.CPU_DIVISOR, [Beside("NumPy"), *LIBRARIES], set())),
        ("GPU: applications", "cuda", applications()),
        ("GPU: fixed costs", "cuda", launches()),
        ("GPU: one call and its wait", "cuda", latencies()),
        ("GPU: a + b on 8192x8192", "cuda", layouts()),
        ("GPU: a + b on 8191x8193, an image, and random layouts", "cuda", uneven_layouts()),
        ("GPU: sums", "cuda", sums(8192, "2^24", libraries_with(Beside("PyTorch", speed=0.97)))),
        ("GPU: memory, and transfers of 256 MiB", "cuda", memory()),
        ("GPU: FFTs", "cuda", gpu_ffts()),
        ("GPU: programs", "cuda", programs()),
        ("GPU: arrays and functions", "cuda", gpu_functions()),
        ("GPU: fused reductions", "cuda", fused_reductions()),
        ("GPU: primitives", "cuda", gpu_primitives()),
        ("GPU: compiling", "cuda", compiles()),
        ("GPU: size from which it beats the CPU", "cuda", crossovers()),
        ("CPU: fixed costs", "cpu", cpu_calls()),
        ("CPU: arrays and functions", "cpu", cpu_functions()),
        ("CPU: one thread", "cpu", cpu_arrays()),
        ("CPU: primitives, on one thread", "cpu", cpu_primitives()),
        ("CPU: all cores", "cpu", cpu_threads()),
        ("Kernel arguments", "code", arguments()),
    )
]
