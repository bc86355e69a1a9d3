"""The bytes of kernel arguments for three operands, read from code compiled for each vendor. Needs no GPU."""

import ctypes as c
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import spry_ctypes as spry

from .timing import case, emit


def load_nvrtc() -> c.CDLL | None:
    for name in ("libnvrtc.so.13", "libnvrtc.so.12"):
        try:
            return c.CDLL(name)
        except OSError:
            continue
    return None


def cuda_bytes(nvrtc: c.CDLL, source: str) -> int:
    program, length = c.c_void_p(), c.c_size_t()
    options = (c.c_char_p * 3)(b"-arch=compute_90", b"-std=c++17", b"-default-device")
    nvrtc.nvrtcCreateProgram(c.byref(program), source.encode(), b"kernel.cu", 0, None, None)
    if status := nvrtc.nvrtcCompileProgram(program, len(options), options):
        raise RuntimeError(f"NVRTC returned {status}")
    nvrtc.nvrtcGetPTXSize(program, c.byref(length))
    ptx = c.create_string_buffer(length.value)
    nvrtc.nvrtcGetPTX(program, ptx)
    nvrtc.nvrtcDestroyProgram(c.byref(program))

    [parameters] = re.findall(r"\.entry spry_\w+\((.*?)\)", ptx.value.decode(), re.DOTALL)
    declarations = re.findall(r"\.param (?:\.align (\d+) )?\.[a-z](\d+) [^,\[]+(?:\[(\d+)\])?", parameters)
    if len(declarations) != parameters.count(".param"):
        raise ValueError(f"cannot read the parameters: {parameters}")
    total = 0
    for alignment, bits, count in declarations:
        size = int(bits) // 8
        total += -total % int(alignment or size) + size * int(count or 1)
    return total


def hip_bytes(source: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "kernel.hip")
        path.write_text(source)
        flags = "--offload-arch=gfx90a", "--cuda-device-only", "-std=c++17", "-O3", "-S"
        subprocess.run(
            ["hipcc", *flags, path.name, "-o", "kernel.s"], cwd=folder, check=True, stdout=subprocess.DEVNULL
        )
        [size] = re.findall(r"\.kernarg_segment_size: +(\d+)", path.with_suffix(".s").read_text())
    return int(size)


def source_at_rank(dialect: str, rank: int) -> str:
    """One operand has its axes reversed, so that none coalesce."""
    stream, shape = spry.Stream("cpu"), [256 if rank == 2 else 2] * rank
    a, b, z = (stream.empty(shape, "float32") for _ in range(3))
    source = spry.Kernel("T a, T b", "T z", "z = a + b").source(dialect, a, b.permute(range(rank)[::-1]), z)
    variant = source.partition("\n")[0]
    if not {"index=32", f"rank={rank}"} <= set(variant.split()):
        raise ValueError(f"not the variant to measure: {variant}")
    return source


def run() -> None:
    readers: dict[str, Callable[[str], int]] = {}
    if nvrtc := load_nvrtc():
        readers["cuda"] = lambda source: cuda_bytes(nvrtc, source)
    if shutil.which("hipcc"):
        readers["hip"] = hip_bytes
    for dialect, read in readers.items():
        for rank in (2, 16):
            with case(f"arguments.{dialect}.{rank}") as name:
                emit(name, "C", read(source_at_rank(dialect, rank)), "bytes")
