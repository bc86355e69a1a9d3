"""Random layouts of about 2^25 elements on the GPU."""

from . import gpu, random_layouts


def run() -> None:
    random_layouts.run_on(gpu.STREAM, 2**25)
