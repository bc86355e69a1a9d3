"""What a contender's name says about it. A name is a library's, then perhaps a comma and the form that it takes."""

RIVALS = {
    "driver", "cuFFT", "FFTW", "plain C", "PyTorch", "torch.compile", "jax.jit", "CuPy", "cupy.fuse", "NumPy", "SciPy",
    "NumPy+SciPy", "transformers",
}  # fmt: skip
YARDSTICKS = {"copy", "live", "empty cgo call"}


def is_rival(by: str) -> bool:
    """Whether it is other software that does the same work, and so may be the best peer."""
    return by.partition(",")[0] in RIVALS


def is_spry(by: str) -> bool:
    return not is_rival(by) and by not in YARDSTICKS
