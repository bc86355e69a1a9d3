// The part of CUDA's device library that simple whole kernels use.
#include "cpu_core.hpp"
#include "traits.hpp"

#include "cpu_arithmetic.hpp"
#include "cpu_atomics.hpp"
#include "cpu_libc.hpp"
#include "cpu_vectors.hpp"

#include "arithmetic.hpp"
#include "atomics.hpp"

#undef __constant__
#define __constant__ STAND_IN_EXPORT
