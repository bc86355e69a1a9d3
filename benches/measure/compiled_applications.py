"""The examples' algorithms as PyTorch and JAX compile them best. Each function is handed its library."""

import math
from typing import Any

from twins import fm_receiver as fm
from twins.poisson import inner

from .formula import power

# Past so many samples, the de-emphasis filter's response is below float32's precision.
EMPHASIS_TAPS = 300


def radar(torch: Any, pulses: Any, waveform: Any, ring: Any) -> Any:
    """It gives the mask, since finding its places waits for their count and would split the compiled graph."""
    samples, points, conv2d = pulses.shape[-1], 10_000, torch.nn.functional.conv2d
    response = torch.fft.fft(waveform.flip(0).conj(), points)
    echo = torch.fft.ifft(torch.fft.fft(pulses, points) * response)[..., (len(waveform) - 1) // 2 :][..., :samples]
    parts = torch.view_as_real(echo)
    window = torch.hamming_window(pulses.shape[1] - 2, periodic=False, device=pulses.device)[:, None, None]
    moving = torch.view_as_complex((parts[:, 2:] - 2 * parts[:, 1:-1] + parts[:, :-2]) * window)
    cells = power(torch.fft.fft(moving, pulses.shape[1], 1))[:, None]
    total, count = (conv2d(x, ring[None, None], padding="same") for x in (cells, torch.ones_like(cells[:1])))
    return (cells > 30 * (total / count))[:, 0]


def fm_block(torch: Any, block: Any, start: Any, taps: list[Any], tails: list[Any]) -> Any:
    """In real numbers, which PyTorch fuses. It has no recursive filter, so de-emphasis is a long convolution."""

    def after_tail(stage: int, x: Any) -> Any:
        joined = torch.cat([tails[stage], x], -1)
        tails[stage].copy_(joined[:, x.shape[-1] :])
        return joined

    def filtered(stage: int, x: Any, down: int) -> Any:
        return torch.nn.functional.conv1d(after_tail(stage, x)[:, None], taps[stage][None, None], stride=down)[:, 0]

    x, y = (block.float() - 127.5).view(-1, 2).T
    turns = (torch.arange(len(x), device=x.device, dtype=torch.float64) + start) * (fm.OFFSET / fm.RATE)
    phase = (turns - turns.round()).float() * (-2 * math.pi)
    channel = filtered(0, torch.stack([x * phase.cos() - y * phase.sin(), x * phase.sin() + y * phase.cos()]), 10)
    (x, y), (old_x, old_y) = channel, after_tail(3, channel)[:, :-1]
    frequency = torch.atan2(y * old_x - x * old_y, x * old_x + y * old_y)
    return (filtered(2, filtered(1, frequency[None], 1), 5)[0] * fm.GAIN).round().clamp(-32768, 32767).short()


def nearest(torch: Any, queries: Any, embeddings: Any, k: int) -> Any:
    return (torch.nn.functional.normalize(queries, dim=1) @ embeddings.T).topk(k)


def poisson_by_jax(jax: Any, f: Any, tolerance: float) -> Any:
    def step(state: tuple[Any, ...]) -> tuple[Any, ...]:
        u, r, direction, squares = state
        p = jax.numpy.pad(direction, 1)
        q = 4 * inner(p) - inner(p, -1, 0) - inner(p, 1, 0) - inner(p, 0, -1) - inner(p, 0, 1)
        alpha = squares / (direction * q).sum()
        u, r = u + alpha * direction, r - alpha * q
        following = (r * r).sum()
        return u, r, r + following / squares * direction, following

    first = (f * f).sum()
    return jax.lax.while_loop(lambda state: state[3] > tolerance**2 * first, step, (0 * f, f, f, first))[0]
