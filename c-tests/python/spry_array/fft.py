"""The standard's `fft` part, and SciPy's cosine transforms."""

from ._operations import (
    dct,
    fft,
    fftfreq,
    fftn,
    fftshift,
    hfft,
    idct,
    ifft,
    ifftn,
    ifftshift,
    ihfft,
    irfft,
    irfftn,
    rfft,
    rfftfreq,
    rfftn,
)  # fmt: skip
