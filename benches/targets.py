"""The rows of the report: which figure stands beside which peers, and what it must reach."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass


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
    """Its label in the chart, which compares it with its first peer."""


@dataclass(frozen=True)
class Section:
    title: str
    device: str
    rows: Sequence[Row]


def beside(*peers: str) -> list[Beside]:
    return [Beside(peer) for peer in peers]


LIBRARIES = beside("CuPy", "PyTorch", "jax.jit")
DTYPES = ("float32", "float16", "uint8")


def from_each_host(label: str, case: str, target: Beside, others: list[Beside], headline: str | None) -> Iterator[Row]:
    yield Row(label, case, [target, *others], headline=headline)
    yield Row("- no context", case, [target], by="C, no context")
    yield Row("- from Go", case, [target], by="Go")


def on_and_off(case: str, setting: str) -> Row:
    return Row(f"- {setting} on", case, beside(f"{setting} off"), by=f"{setting} on")


def launches() -> Iterator[Row]:
    yield Row("launch, same arguments", "launch.same", [Beside("driver", within=1.1)])
    yield Row("- no context", "launch.same", [Beside("driver", within=1.1)], by="C, no context")
    yield from from_each_host(
        "launch, new arguments", "launch.repeat", Beside("driver", within=0.65), LIBRARIES, "Small launch"
    )
    yield on_and_off("launch.repeat", "launch.replay")
    yield on_and_off("launch.repeat", "launch.overlap")
    yield from from_each_host("launch, new sizes", "launch.sizes", Beside("driver", within=1.1), [], None)
    yield on_and_off("launch.sizes", "launch.replay")
    yield Row("define and launch", "launch.define", beside("C, separate calls", "CuPy"))
    yield from from_each_host("chain of 100, each", "chain", Beside("driver", within=0.3), LIBRARIES, "Replayed chain")
    yield on_and_off("chain", "launch.overlap")
    for size, case, headline in (("4 B", "roundtrip.4", "Upload, run, download"), ("4 KiB", "roundtrip.4096", None)):
        yield from from_each_host(f"round trip, {size}", case, Beside("driver", within=0.6), LIBRARIES, headline)
        yield Row("- as a program", case, [Beside("driver", within=0.6), Beside("C, separate calls")], by="C, program")
        yield on_and_off(case, "launch.replay")


def latencies() -> Iterator[Row]:
    cases = {"launch": "launch.repeat", "chain": "chain", "round trip": "roundtrip.4", "spectrogram": "spectrogram.16"}
    for label, case in cases.items():
        for statistic in ("median", "p99"):
            yield Row(f"{label}, {statistic}", f"{case}.{statistic}", [Beside("driver"), *LIBRARIES, Beside("Go")])


def layouts() -> Iterator[Row]:
    headlines = {
        ("float32", "contiguous"): "Contiguous add, float32",
        ("float32", "transposed"): "Transposed add, float32",
        ("uint8", "transposed"): "Transposed add, uint8",
        ("float16", "row"): "Broadcast add, float16",
    }
    peers = [Beside("PyTorch", speed=0.97), Beside("copy", speed=0.9), Beside("CuPy")]
    for dtype in DTYPES:
        for layout in ("contiguous", "offset", "row", "column", "transposed", "nhwc"):
            yield Row(f"{dtype} {layout}", f"add.{dtype}.{layout}", peers, headline=headlines.get((dtype, layout)))


def uneven_layouts() -> Iterator[Row]:
    peers = [Beside("copy", speed=0.75), Beside("PyTorch")]
    for dtype in DTYPES:
        for layout in ("contiguous", "row", "column", "transposed"):
            yield Row(f"{dtype} {layout}", f"odd.{dtype}.{layout}", peers)
    yield Row("uint8 HWC to float32 CHW", "image", peers)


def sums(side: int, long: str, target: Beside) -> Iterator[Row]:
    for label, shape in {"square": f"{side}x{side}", "wide": f"3x{long}", "tall": f"{long}x3"}.items():
        for axis in ("all", "0", "1"):
            yield Row(f"sum {shape}, {axis if axis == 'all' else 'axis ' + axis}", f"sum.{label}.{axis}", [target])


def memory() -> Iterator[Row]:
    driver = Beside("driver", within=0.15)
    yield Row("create and free 4 KiB", "allocate", [driver, *LIBRARIES], headline="Allocate and free")
    yield Row("- no context", "allocate", [driver], by="C, no context")
    yield Row("pageable upload", "transfer.pageable.up", [Beside("driver", speed=2.5)], headline="Pageable upload")
    yield Row("pageable download", "transfer.pageable.down", [Beside("driver", speed=1.5)])
    yield Row("page-locked upload", "transfer.pinned.up", [Beside("driver", speed=0.97)])
    yield Row("page-locked download", "transfer.pinned.down", [Beside("driver", speed=0.97)])
    yield Row("peak reserved", "reserved", [Beside("PyTorch", within=1), Beside("live")])


PLAN_CACHE = Row("20 shapes, cached, each", "fft.cache", beside("fft.cache_plans 0"))


def gpu_ffts() -> Iterator[Row]:
    bare = Beside("cuFFT", within=1.1)
    yield Row("1024", "fft.1024", [bare, *LIBRARIES])
    yield Row("- no context", "fft.1024", [bare], by="C, no context")
    yield Row("- with a plan", "fft.1024", [bare], by="C, plan")
    for case, label in {"1d": "32768 of 1024", "2d": "32 of 1024^2", "3d": "2 of 256^3"}.items():
        yield Row(label, f"fft.{case}", [Beside("cuFFT", within=1.03), Beside("PyTorch", speed=1)])
    yield PLAN_CACHE


def programs() -> Iterator[Row]:
    yield Row("ten steps on 2^26", "steps", [Beside("C, one step", within=1.15), *LIBRARIES])
    yield Row("- from Go", "steps", [Beside("Go, one step", within=1.15)], by="Go")
    others = beside("CuPy", "PyTorch", "C, unrecorded", "memory limit")
    for frames, speed in ((16, 7), (65536, 1.6)):
        case, target = f"spectrogram.{frames}", Beside("jax.jit", speed=speed)
        rows = from_each_host(f"spectrogram {frames}x1024", case, target, others, f"Spectrogram, {frames} frames")
        # The large one is timed beside the Python peers, whose thread always has a context.
        yield from (row for row in rows if frames == 16 or row.by != "C, no context")
        yield on_and_off(case, "program.fft_callbacks")
    yield Row("log-mel from Go", "logmel", [Beside("PyTorch", speed=5)], by="Go", headline="Log-mel")
    yield Row("- with copies", "logmel.host", beside("PyTorch"), by="Go")


def variants() -> Iterator[Row]:
    for layout in ("contiguous", "row", "transposed"):
        yield Row(f"variants, {layout}", f"variants.{layout}", limit=8)


def compiles() -> Iterator[Row]:
    for dtype in ("float32", "float16", "complex64"):
        headline = "First compile" if dtype == "float32" else None
        yield Row(f"first compile, {dtype}", f"compile.{dtype}", [Beside("CuPy", within=0.6)], headline=headline)
    yield from variants()


def crossovers() -> Iterator[Row]:
    for label, case in {"sin(x) * exp(x)": "crossover.sin_exp", "FFTs of 1024": "crossover.fft"}.items():
        for cpu in ("one thread", "all cores"):
            yield Row(f"{label}, {cpu}", case, by=cpu)


def cpu_calls() -> Iterator[Row]:
    yield Row("launch", "launch.one", [Beside("NumPy", within=0.25)], headline="Small launch")
    yield Row("- heap allocations", "launch.allocations", limit=0)
    yield Row("launch from Go", "launch.one", [Beside("empty cgo call", within=4)], by="Go")
    yield Row("- allocs/op", "launch.allocations", by="Go", limit=0)
    merged = [Beside("empty cgo call", within=8), Beside("Go, separate calls", within=0.5)]
    yield Row("host in and out from Go", "host.one", merged + beside("Go, separate calls on kept buffers"), by="Go")
    yield Row("- allocs/op", "host.allocations", by="Go", limit=0)
    yield from variants()


def cpu_arrays() -> Iterator[Row]:
    yield Row("2a + 3ba, 16384", "polynomial", [Beside("NumPy", speed=3)], headline="2a + 3ba")
    yield Row("sin(a) * exp(b), 16384", "sin_exp", [Beside("NumPy", speed=3)], headline="sin(a) * exp(b)")
    yield Row("transposed add, 4096x4096", "transposed", [Beside("NumPy", speed=2)], headline="Transposed add")
    yield from sums(4096, "2^20", Beside("NumPy", speed=1))
    for length in (400, 1024, 4099, 65536):
        headline = "FFTs of 1024" if length == 1024 else None
        yield Row(f"FFT {length}, each", f"fft.{length}", [Beside("FFTW", within=1.3)], headline=headline)
    yield Row("FFT 1024x1024", "fft.2d", [Beside("SciPy", speed=1.5)])
    yield PLAN_CACHE
    yield Row("spectrogram 4096x1024", "spectrogram.4096", [Beside("NumPy+SciPy", speed=3)], headline="Spectrogram")
    yield Row("log-mel from Go", "logmel", [Beside("transformers", speed=3)], by="Go", headline="Log-mel")


def cpu_threads() -> Iterator[Row]:
    yield Row("launches, 8 threads", "launch.threads", [Beside("one thread", speed=6)])
    yield Row("pool runs, small arrays", "pool.small", limit=0)
    yield Row("sin(x) * exp(x), 2^23", "pool.large", beside("cpu.threads 1"))
    yield Row("4096 FFTs of 1024", "fft.cores", beside("cpu.threads 1"))
    yield Row("log-mel from Go", "logmel", beside("transformers"), by="Go, all cores")


def arguments() -> Iterator[Row]:
    for dialect in ("cuda", "hip"):
        for rank, limit in ((2, 128), (16, 424)):
            yield Row(f"{dialect.upper()}, rank {rank}", f"arguments.{dialect}.{rank}", limit=limit)


SECTIONS = [
    Section(title, device, list(rows))
    for title, device, rows in (
        ("GPU: fixed costs", "cuda", launches()),
        ("GPU: one call and its wait", "cuda", latencies()),
        ("GPU: a + b on 8192x8192", "cuda", layouts()),
        ("GPU: a + b on 8191x8193, and an image", "cuda", uneven_layouts()),
        ("GPU: sums", "cuda", sums(8192, "2^24", Beside("PyTorch", speed=0.97))),
        ("GPU: memory, and transfers of 256 MiB", "cuda", memory()),
        ("GPU: FFTs", "cuda", gpu_ffts()),
        ("GPU: programs", "cuda", programs()),
        ("GPU: compiling", "cuda", compiles()),
        ("GPU: size from which it beats the CPU", "cuda", crossovers()),
        ("CPU: fixed costs", "cpu", cpu_calls()),
        ("CPU: one thread", "cpu", cpu_arrays()),
        ("CPU: all cores", "cpu", cpu_threads()),
        ("Kernel arguments", "code", arguments()),
    )
]
