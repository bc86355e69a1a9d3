"""The GPU vendors' compilers, neither of which needs a card."""

from __future__ import annotations

import ctypes as c
import functools
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import pytest


@dataclass
class Compiled:
    assembly: str
    argument_bytes: int


def _missing(tool: str) -> NoReturn:
    if os.environ.get("CI") == "true":
        pytest.fail(f"{tool} is missing, and CI needs it")
    pytest.skip(f"needs {tool}")


@functools.cache
def _nvrtc() -> c.CDLL:
    for version in (13, 12):
        try:
            return c.CDLL(f"libnvrtc.so.{version}")
        except OSError:
            continue
    _missing("NVRTC")


def _program_text(program: c.c_void_p, what: str) -> str:
    size = c.c_size_t()
    _nvrtc()[f"nvrtcGet{what}Size"](program, c.byref(size))
    text = c.create_string_buffer(size.value)
    _nvrtc()[f"nvrtcGet{what}"](program, text)
    return text.value.decode()


def _ptx_argument_bytes(ptx: str) -> int:
    (parameters,) = re.findall(r"\.entry \w+\((.*?)\)", ptx, re.DOTALL)
    end = 0
    for parameter in parameters.split(","):
        found: Any = re.match(r"\s*\.param (?:\.align (\d+) )?\.[a-z](\d+) [^\[]*(?:\[(\d+)\])?", parameter)
        item = int(found[2]) // 8
        end += -end % int(found[1] or item) + item * int(found[3] or 1)
    return end


def compile_cuda(source: str, architecture: str = "sm_90") -> Compiled:
    """Compiles to machine code, and returns the PTX on the way."""
    program = c.c_void_p()
    assert _nvrtc().nvrtcCreateProgram(c.byref(program), source.encode(), b"kernel.cu", 0, None, None) == 0
    options = [b"-std=c++17", b"-default-device", b"-minimal", f"-arch={architecture}".encode()]
    try:
        status = _nvrtc().nvrtcCompileProgram(program, len(options), (c.c_char_p * len(options))(*options))
        assert status == 0, _program_text(program, "ProgramLog")
        ptx = _program_text(program, "PTX")
    finally:
        _nvrtc().nvrtcDestroyProgram(c.byref(program))
    return Compiled(ptx, _ptx_argument_bytes(ptx))


def compile_hip(source: str) -> Compiled:
    hipcc = shutil.which("hipcc") or _missing("hipcc")
    flags = ["--offload-arch=gfx90a", "--cuda-device-only", "-std=c++17", "-Wno-c++11-narrowing", "-w"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.hip").write_text(source)
        command = [hipcc, *flags, "-S", "kernel.hip", "-o", "kernel.s"]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr
        assembly = Path(folder, "kernel.s").read_text()
    (size,) = re.findall(r"\.kernarg_segment_size: (\d+)", assembly)
    return Compiled(assembly, int(size))
