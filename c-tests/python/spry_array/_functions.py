"""Python code as the body of a function, a loop or a branch, and a user's kernel as an operation."""

import ctypes as c
import threading
from collections.abc import Callable, Sequence
from typing import Any

import spry_ctypes as raw

from ._array import (
    C_FORMS,
    Array,
    Axes,
    adopt,
    as_operand,
    asarray,
    counted,
    device_of,
    invoke,
    invoke_for_list,
    operand,
)
from ._streams import current_stream, use_stream

Handles = c.POINTER(c.c_uint64)
BodyType = c.CFUNCTYPE(c.c_void_p, c.c_void_p, c.c_uint64, Handles, c.c_size_t, Handles)

# An exception cannot pass through spry, so it waits here for the call that ran its body.
_raised = threading.local()


class Body:
    """Code that gives None, an array, or a tuple or a list of arrays."""

    def __init__(self, code: Callable[..., Any]) -> None:
        # A warm call runs no code, so the trace notes which container held so many results.
        containers: dict[int, Callable[[list[Array]], Any]] = {}

        def trace(inputs: list[Array]) -> list[Array]:
            given = code(*inputs)
            if isinstance(given, (tuple, list)):
                containers[len(given)] = list if isinstance(given, list) else tuple
                return list(map(asarray, given))
            return [] if given is None else [asarray(given)]

        def run(_: int, stream_id: int, inputs: Any, count: int, results: Any) -> int | None:
            stream = raw.Stream.adopt(stream_id)
            try:
                with use_stream(stream):
                    made = trace(list(map(adopt, inputs[:count])))
                    if len(made) > raw.MAX_RESULTS:
                        raise ValueError(f"there are {len(made)} results; expected at most {raw.MAX_RESULTS}")
                    # The arrays may die with this call, so spry gets views of them, which the trace owns.
                    for position, array in enumerate(made):
                        results[position] = array[()].buffer.release()
                return None
            except BaseException as exception:
                _raised.exception = exception
                return int(raw.library().error_create(raw.Code.ARGUMENT, b"the body raised an exception"))
            finally:
                stream.release()

        self.containers, self.pointer = containers, BodyType(run)

    def contain(self, results: list[Array]) -> Any:
        if len(results) in self.containers:
            return self.containers[len(results)](results)
        return results[0] if results else None


def _with_arguments(call: Callable[..., Any], name: str, head: Sequence[Any], values: Sequence[Any], *tail: Any,
                    device: str | None = None) -> Any:  # fmt: skip
    """Makes a C call that takes arguments after `head`, and raises what a body raised in it."""
    device = device or device_of(values)
    kept = [as_operand(value, device) for value in values]
    try:
        return call(name, current_stream(device), *head, *counted(raw.Arg, list(map(operand, kept))), *tail)
    except raw.Error as error:
        raise vars(_raised).pop("exception", error) from None


class Function(raw.Handle):
    _noun = "function"

    def __init__(self, code: Callable[..., Any]) -> None:
        self.body = Body(code)
        super().__init__(raw.library().function_create, self.body.pointer, None, None)

    def __call__(self, *values: Any) -> Any:
        return self.body.contain(_with_arguments(invoke_for_list, "spry_function_call", [c.c_uint64(self.id)], values))

    def warm(self, *values: Any) -> None:
        _with_arguments(invoke, "spry_function_warm", [c.c_uint64(self.id)], values)

    def describe(self, *values: Any) -> str:
        head = [c.c_uint64(self.id)]
        return raw.fetch_text(lambda out: _with_arguments(invoke, "spry_function_describe", head, values, out))


def compile(code: Callable[..., Any]) -> Function:
    """The function takes arrays and numbers, by position."""
    return Function(code)


def while_loop(condition: Callable[..., Any], body: Callable[..., Any], *state: Any) -> Any:
    """Gives the last state: an array, or a tuple of several."""
    bodies, out = [Body(condition), Body(body)], (c.c_uint64 * len(state))()
    _with_arguments(invoke, "spry_while_loop", [bodies[0].pointer, bodies[1].pointer, None], state, out)
    return adopt(out[0]) if len(state) == 1 else tuple(map(adopt, out))


def cond(predicate: Array, if_true: Callable[..., Any], if_false: Callable[..., Any], *operands: Any) -> Any:
    bodies = [Body(if_true), Body(if_false)]
    head = [*C_FORMS["array"](predicate), bodies[0].pointer, bodies[1].pointer, None]
    return bodies[0].contain(_with_arguments(invoke_for_list, "spry_cond", head, operands, device=predicate.device))


def apply(kernel: raw.Kernel, *inputs: Any, axis: Axes = None, keepdims: bool = False) -> Any:
    """Gives the kernel's output, or a tuple of several."""
    tail = *C_FORMS["[axes]"](axis), c.c_bool(keepdims)
    outputs = _with_arguments(invoke_for_list, "spry_apply", [c.c_uint64(kernel.id)], inputs, *tail)
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def scan(kernel: raw.Kernel, *inputs: Any, axis: int = -1) -> Any:
    """Applies a reduction as a scan, and gives what `apply` would."""
    outputs = _with_arguments(invoke_for_list, "spry_scan", [c.c_uint64(kernel.id)], inputs, c.c_int32(axis))
    return outputs[0] if len(outputs) == 1 else tuple(outputs)
