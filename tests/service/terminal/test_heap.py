import sys

import pytest

from service.terminal.heap import QUIET_S, HeapTrimmer
from tests.endurance.soak import Usage


@pytest.mark.skipif(sys.platform != "linux", reason="needs glibc")
def test_freed_memory_goes_back_only_after_a_quiet_spell():
    trimmer, blocks = HeapTrimmer(), [b"x" * (50_000 + number) for number in range(1000)]
    del blocks[:-1]  # The last one keeps the heap from shrinking by itself.
    before_mb = Usage.now().resident_mb
    trimmer.step(0, idle=False)
    trimmer.step(QUIET_S / 2, idle=True)
    assert Usage.now().resident_mb > before_mb - 10
    trimmer.step(QUIET_S, idle=True)
    assert Usage.now().resident_mb < before_mb - 30
