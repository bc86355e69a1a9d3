"""What applies to every test in Python."""

import os
from collections.abc import Iterator

import pytest

import spry_ctypes as spry


@pytest.fixture(autouse=True, scope="session")
def kernels_compile_for_other_targets(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """As in the C harness, SPRY_TEST_TARGETS=sm_90 also compiles every kernel that was used for those targets."""
    yield
    if targets := os.environ.get("SPRY_TEST_TARGETS"):
        spry.configure("bundle.general", "off")
        spry.library().bundle_save(bytes(tmp_path_factory.mktemp("bundle") / "every kernel.spry"), targets.encode())
