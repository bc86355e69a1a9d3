"""The same strings through CuPy on a GPU, and through spry on that GPU and on the CPU."""

import functools
import os

import numpy as np
import pytest

import spry_ctypes as spry
from cupy_examples import EXAMPLES

# With CUB, CuPy takes seconds to compile each reduction.
os.environ["CUPY_ACCELERATORS"] = ""
cupy = pytest.importorskip("cupy")
if not cupy.cuda.is_available():
    assert not os.environ.get("SPRY_DEVICE", "").startswith("cuda"), "CUDA was asked for, and CuPy finds no GPU"
    pytest.skip("needs a GPU", allow_module_level=True)

BY_NAME = {example.name: example for example in EXAMPLES}


@functools.cache
def cupy_outputs(name):
    example = BY_NAME[name]
    arguments = example.arguments(cupy.asarray, cupy.transpose)
    create = cupy.ReductionKernel if example.is_reduction else cupy.ElementwiseKernel
    # spry never merges the axes that a kernel can see.
    kernel = create(example.inputs, example.outputs, *example.texts, name=name, reduce_dims=False, **example.options)
    kernel(*arguments, **({"axis": example.axes} if example.is_reduction else {}))
    return [output.get() for output in arguments[-example.output_count :]]


@pytest.mark.parametrize("device", ["cuda", "cpu"])
@pytest.mark.parametrize("name", BY_NAME)
def test_same_answer_as_cupy(name, device):
    example, stream = BY_NAME[name], spry.Stream(device)
    arguments = example.arguments(stream.from_numpy, spry.Buffer.permute)
    if example.is_reduction:
        stream.reduce(example.kernel(), *arguments, axes=example.axes)
    else:
        stream.launch(example.kernel(), *arguments)
    outputs = zip(example.outputs.split(","), arguments[-example.output_count :], cupy_outputs(name), strict=True)
    for parameter, got, want in outputs:
        tolerance = example.tolerance
        np.testing.assert_allclose(stream.to_numpy(got), want, rtol=tolerance, atol=tolerance, err_msg=parameter)
