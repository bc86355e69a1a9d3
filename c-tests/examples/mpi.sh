#!/usr/bin/env bash
# The slab FFT equals the one-rank result. Skipped without MPI, except in CI.
source c-tests/support/check.sh

# For Open MPI: stay on this machine, and allow root and more ranks than cores. Other MPIs ignore these.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_plm=isolated OMPI_MCA_pml=ob1
export OMPI_MCA_btl=self,vader OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_mpi_yield_when_idle=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
# One process cannot always read another's page-locked memory.
export OMPI_MCA_btl_vader_single_copy_mechanism=none

program=build/examples/mpi_fft
# A pack's binary was linked with another machine's MPI, so prefer this machine's.
if command -v "${MPICC:-mpicc}" >/dev/null; then
  program=$TMPDIR/mpi_fft
  check 'the example compiles' "${MPICC:-mpicc}" -Iinclude examples/mpi_fft.c -Lbuild/lib -lspry -lm -o "$program"
fi

agrees_with_one_rank() {
  mpirun -n "$1" "$program" | tee "$TMPDIR/output" &&
    grep -q "rank $(($1 - 1)) of $1 is on ${SPRY_DEVICE:-}" "$TMPDIR/output"
}

if [[ ${CI:-} == true ]] || { command -v mpirun >/dev/null && [[ -x $program ]]; }; then
  check 'two ranks' agrees_with_one_rank 2
  check 'three ranks' agrees_with_one_rank 3
else
  skip 'the MPI example: it needs mpicc and mpirun'
fi
finish
