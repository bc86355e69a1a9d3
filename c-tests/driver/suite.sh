#!/usr/bin/env bash
# The tests of memory, streams and the host on the stand-in's GPUs, slowed so that a missing wait shows.
export LD_LIBRARY_PATH=$PWD/build/stand-in:$LD_LIBRARY_PATH STAND_IN_DELAY_US=50 SPRY_TEST_QUICK=1 SPRY_STRESS_SECONDS=2
exec c-tests/run -d cuda -j 1 -l "$TMPDIR" memory_ stream_ host_cuda host_exit fft_rows stress_
