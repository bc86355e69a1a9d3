"""Sharing pointers, streams and DLPack tensors with PyTorch and CuPy on a GPU."""

import functools
import gc

import numpy as np
import pytest

import spry_ctypes as spry

TABLE = np.arange(24, dtype=np.float32).reshape(4, 6)
# About 50 ms of a GPU's clock: work that is not ordered behind it runs first.
DELAY_CYCLES = 100_000_000


class Torch:
    def __init__(self):
        self.module = pytest.importorskip("torch")
        self.from_dlpack = self.module.from_dlpack

    def array(self, values):
        return self.module.from_numpy(values).cuda()

    def numpy(self, array):
        return array.cpu().numpy()

    def address(self, array):
        return array.data_ptr()

    def bytes_in_use(self):
        return self.module.cuda.memory_allocated()

    def own_stream(self):
        stream = self.module.cuda.Stream()
        return self.module.cuda.stream(stream), stream.cuda_stream

    def foreign_stream(self, native):
        return self.module.cuda.stream(self.module.cuda.ExternalStream(native))

    def delay(self):
        self.module.cuda._sleep(DELAY_CYCLES)


class Cupy:
    def __init__(self):
        self.module = pytest.importorskip("cupy")
        self.from_dlpack, self.array, self.numpy = self.module.from_dlpack, self.module.asarray, self.module.asnumpy

    def address(self, array):
        return array.data.ptr

    def bytes_in_use(self):
        return self.module.get_default_memory_pool().used_bytes()

    def own_stream(self):
        stream = self.module.cuda.Stream(non_blocking=True)
        return stream, stream.ptr

    def foreign_stream(self, native):
        return self.module.cuda.ExternalStream(native)

    def delay(self):
        spin = f"for (long long start = clock64(); clock64() - start < {DELAY_CYCLES};) {{}}"
        self.module.RawKernel(f'extern "C" __global__ void delay() {{ {spin} }}', "delay")((1,), (1,), ())


@pytest.fixture
def stream():
    with spry.Stream() as made:
        if made.device != "cuda:0":
            pytest.skip("needs the first GPU")
        yield made
        made.sync()


@pytest.fixture(params=[Torch, Cupy])
def peer(request, stream):
    return request.param()


def add_100(stream, buffer):
    stream.launch_text("", "float32 x", "x += 100", buffer)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "int64", "float16", "float64", "complex64", "complex128"])
def test_dtypes_go_both_ways_without_a_copy(stream, peer, dtype):
    array = peer.array(TABLE.astype(dtype))
    buffer = stream.from_dlpack(array)
    np.testing.assert_array_equal(stream.to_numpy(buffer), TABLE.astype(dtype), strict=True)
    back = peer.from_dlpack(stream.to_dlpack(buffer))
    assert (peer.address(back), back.dtype) == (peer.address(array), array.dtype)


def test_a_kernel_writes_through_the_peers_view(stream, peer):
    array, expected = peer.array(TABLE), TABLE.copy()
    add_100(stream, stream.from_dlpack(array.T[1::2]))
    stream.sync()
    expected.T[1::2] += 100
    np.testing.assert_array_equal(peer.numpy(array), expected)


def test_the_peer_writes_through_sprys_view_and_keeps_it(stream, peer):
    before = spry.stat("memory.bytes_in_use")
    with stream.from_numpy(TABLE) as buffer:
        array = peer.from_dlpack(stream.to_dlpack(buffer.permute([1, 0]).slice(0, 1)))
        array *= 2
        np.testing.assert_array_equal(peer.numpy(array), 2 * TABLE.T[1:])
        np.testing.assert_array_equal(stream.to_numpy(buffer), TABLE * [1, 2, 2, 2, 2, 2])
    spry.memory_trim()
    np.testing.assert_array_equal(peer.numpy(array), 2 * TABLE.T[1:])
    del array
    gc.collect()
    assert spry.stat("memory.bytes_in_use") == before


def test_spry_keeps_the_peers_array_until_its_work_is_done(stream, peer):
    gc.collect()
    before = peer.bytes_in_use()
    with stream.from_dlpack(peer.array(TABLE)) as buffer:
        add_100(stream, buffer)
        assert peer.bytes_in_use() > before
        np.testing.assert_array_equal(stream.to_numpy(buffer), TABLE + 100)
    stream.sync()
    assert peer.bytes_in_use() == before


def check_takes_turns(stream, peer):
    """The peer's current stream is `stream`, so nothing needs a wait. The first round loads every kernel."""
    for _ in range(2):
        array = peer.array(TABLE)
        buffer = stream.import_memory("float32", TABLE.shape, peer.address(array), TABLE.nbytes)
        peer.delay()
        array *= 2
        add_100(stream, buffer)
        array *= 3
        np.testing.assert_array_equal(peer.numpy(array), (TABLE * 2 + 100) * 3)


def test_spry_works_on_the_peers_stream_and_pointer(peer):
    current, native = peer.own_stream()
    with current, spry.Stream.imported("cuda:0", native) as imported:
        check_takes_turns(imported, peer)


@functools.cache
def lasting_stream():
    """A peer's allocator remembers the streams that it has seen."""
    return spry.Stream()


def test_the_peer_works_on_sprys_stream(peer):
    with peer.foreign_stream(lasting_stream().export()):
        check_takes_turns(lasting_stream(), peer)


def test_cupy_reads_an_exported_pointer(stream):
    cupy = pytest.importorskip("cupy")
    buffer = stream.from_numpy(TABLE)
    add_100(stream, buffer)
    memory = cupy.cuda.UnownedMemory(stream.address(buffer), TABLE.nbytes, buffer)
    stream.sync()
    array = cupy.ndarray(TABLE.shape, TABLE.dtype, cupy.cuda.MemoryPointer(memory, 0))
    np.testing.assert_array_equal(array.get(), TABLE + 100)


def test_pytorch_captures_sprys_launches_in_its_graph(stream):
    torch = pytest.importorskip("torch")
    tensor, side, graph = torch.zeros(4, 6, device="cuda"), torch.cuda.Stream(), torch.cuda.CUDAGraph()
    with spry.Stream.imported("cuda:0", side.cuda_stream) as imported:
        buffer = imported.from_dlpack(tensor)
        with torch.cuda.graph(graph, stream=side):
            tensor *= 2
            add_100(imported, buffer)
        graph.replay()
        graph.replay()
        np.testing.assert_array_equal(tensor.cpu().numpy(), np.full((4, 6), 300))
