"""One formula's data on one device, and the check that each contender passes before it is timed."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import spry_ctypes as spry

from .formula import Formula, Random
from .steps import Recipe, record
from .timing import Contender, case, is_wanted, require_close

Makers = Mapping[str, Callable[[], Contender]]
"""Peers by name. Making one may compile it."""


class Device(Protocol):
    """What the modules `cpu` and `gpu` both have. Their arrays are NumPy's and PyTorch's."""

    STREAM: spry.Stream

    def make(self, recipe: Random | spry.Array) -> Any: ...
    def reference(self, formula: Formula, inputs: Sequence[Any]) -> Any: ...
    def output_for(self, expected: Any) -> Any: ...
    def share(self, array: Any) -> spry.Buffer: ...
    def adopt(self, result: Any) -> Any: ...
    def by_spry(self, call: Callable[[], Any]) -> Contender: ...
    def run_on_poison(self, subject: Contender, out: Any) -> None: ...
    def peers(self, formula: Formula, inputs: Sequence[Any]) -> Makers: ...


class Trial:
    def __init__(self, name: str, device: Device, formula: Formula) -> None:
        self.name, self.device, self.formula = name, device, formula
        self.inputs = [device.make(recipe) for recipe in formula.inputs]
        self.expected = device.reference(formula, self.inputs)
        self.out = device.output_for(self.expected)

    @property
    def bytes_moved(self) -> int:
        return sum(array.nbytes for array in (*self.inputs, self.out))

    def check(self, result: Any) -> None:
        if tuple(result.shape) != tuple(self.expected.shape):
            raise ValueError(f"wrong result: its shape is {tuple(result.shape)}")
        form = self.formula.compared_as
        require_close(form(result), form(self.expected), self.formula.tolerance)

    def subject(self, call: Callable[[], Any]) -> Contender:
        """spry's side, from a call that writes `out`."""
        contender = self.device.by_spry(call)
        self.device.run_on_poison(contender, self.out)
        self.check(self.out)
        return contender

    def recorded(self, recipe: Recipe) -> Contender:
        stream = self.device.STREAM
        program = record(stream, recipe, *map(self.device.share, (*self.inputs, self.out)))
        print(program.describe(), file=sys.stderr)  # the log shows what fused
        # The binding's own method spends a microsecond in Python, which is a third of a small run.
        run = spry.library().program_run
        return self.subject(lambda: run(stream.id, program.id))

    def peers(self, own_forms: Makers | None = None, without: str | None = None) -> dict[str, Contender]:
        """Those that compile and give the right result. `own_forms` adds to the formula's, or replaces them."""
        contenders = {}
        for by, make in {**self.device.peers(self.formula, self.inputs), **(own_forms or {})}.items():
            if is_wanted(by) and by != without:
                with case(f"{self.name} by {by}"):
                    peer = make()
                    result = peer.call()
                    peer.wait(result)
                    self.check(self.device.adopt(result))
                    contenders[by] = peer
        return contenders
