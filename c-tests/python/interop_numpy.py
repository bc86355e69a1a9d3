"""Sharing memory with NumPy, through DLPack and by address."""

import gc
import weakref

import numpy as np
import pytest

import spry_ctypes as spry

DTYPES = [name for name in spry.DTYPES if name not in ("int4", "uint4", "bfloat16")]
VIEWS = {
    "contiguous": lambda a: a,
    "transposed": lambda a: a.T,
    "flipped": lambda a: a[::-1, ::-2],
    "offset": lambda a: a[1:, 2:5],
    "scalar": lambda a: a[2, 3, ...],
    "empty": lambda a: a[:0],
}


@pytest.fixture
def cpu():
    with spry.Stream("cpu") as stream:
        yield stream


def table(dtype="float32"):
    return np.arange(24).reshape(4, 6).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_goes_both_ways(cpu, dtype):
    array = table(dtype)
    buffer = cpu.from_dlpack(array)
    assert buffer.dtype == dtype
    back = np.from_dlpack(cpu.to_dlpack(buffer))
    assert back.ctypes.data == array.ctypes.data
    np.testing.assert_array_equal(back, array, strict=True)


@pytest.mark.parametrize("view", VIEWS)
def test_a_kernel_writes_through_numpys_view(cpu, view):
    array, expected = table(), table()
    VIEWS[view](expected)[...] += 100
    buffer = cpu.from_dlpack(VIEWS[view](array))
    cpu.launch_text("", "float32 x", "x += 100", buffer)
    np.testing.assert_array_equal(array, expected)
    np.testing.assert_array_equal(np.from_dlpack(cpu.to_dlpack(buffer)), VIEWS[view](expected), strict=True)


def test_numpy_writes_through_sprys_view(cpu):
    buffer, expected = cpu.from_numpy(table()), table()
    np.from_dlpack(cpu.to_dlpack(buffer.slice(1, step=-2).permute([1, 0])))[0] = -1
    expected[:, -1] = -1
    np.testing.assert_array_equal(cpu.to_numpy(buffer), expected)


def test_spry_keeps_an_array_until_its_last_view_is_freed(cpu):
    array = table()
    alive = weakref.ref(array)
    view = cpu.from_dlpack(array).slice(0, 1, 2)
    del array
    gc.collect()
    assert alive() is not None
    np.testing.assert_array_equal(cpu.to_numpy(view), table()[1:2])
    view.free()
    cpu.sync()
    assert alive() is None


def test_numpy_keeps_a_buffer_and_an_unused_capsule_does_not(cpu):
    before = spry.stat("memory.bytes_in_use")
    with cpu.from_numpy(table()) as buffer:
        array, capsule = np.from_dlpack(cpu.to_dlpack(buffer)), cpu.to_capsule(buffer)
    del capsule
    spry.memory_trim()
    np.testing.assert_array_equal(array, table())
    assert spry.stat("memory.bytes_in_use") > before
    del array
    assert spry.stat("memory.bytes_in_use") == before


def test_read_only_goes_both_ways(cpu):
    array = np.broadcast_to(np.arange(6, dtype=np.float32), (4, 6))
    buffer = cpu.from_dlpack(array)
    np.testing.assert_array_equal(cpu.to_numpy(buffer), array)
    with pytest.raises(spry.Error, match="read-only"):
        cpu.fill(buffer.slice(0, 0, 1), 0)
    assert not np.from_dlpack(cpu.to_dlpack(buffer)).flags.writeable


def test_a_view_cannot_leave_the_array_that_was_shared(cpu):
    with pytest.raises(spry.Error, match="outside"):
        cpu.from_dlpack(table()[1]).view([7], [1])


def test_an_array_by_address_reaches_the_device_and_is_released(cpu):
    array, releases = table(), []
    release = spry.Release(releases.append)
    with spry.Stream() as stream, stream.empty(array.shape, array.dtype) as on_device:
        with cpu.import_memory(array.dtype, array.shape, array.ctypes.data, array.nbytes, release=release) as view:
            stream.copy(view, on_device)
            stream.launch_text("", "float32 x", "x += 100", on_device)
            stream.copy(on_device, view)
        stream.sync()
    assert len(releases) == 1
    np.testing.assert_array_equal(array, table() + 100)
