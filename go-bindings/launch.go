package spry

/*
#include "shim.h"
#cgo noescape spry_launch
#cgo nocallback spry_launch
#cgo noescape go_launch_text
#cgo nocallback go_launch_text
#cgo noescape spry_reduce
#cgo nocallback spry_reduce
#cgo noescape spry_launch_grid
#cgo nocallback spry_launch_grid
#cgo noescape spry_kernel_warm
#cgo nocallback spry_kernel_warm
*/
import "C"

import (
	"runtime"
)

// Launch runs an elementwise kernel. The arguments are its inputs, its outputs and then, if none of them gives the
// shape, a [Size].
func (s *Stream) Launch(k *Kernel, args ...any) error {
	// retrying and keepAlive are written out, since here a few nanoseconds count.
	var room entryRoom
	entries := room.take(len(args))
	if err := encode(entries, args); err != nil {
		return err
	}
	var err error
	if failure := C.spry_launch(s.c(), k.c(), cEntries(entries), C.size_t(len(entries))); failure != nil {
		err = retry(failure, func() *C.spry_error {
			return C.spry_launch(s.c(), k.c(), cEntries(entries), C.size_t(len(entries)))
		})
	}
	runtime.KeepAlive(s)
	runtime.KeepAlive(k)
	runtime.KeepAlive(args)
	return err
}

// LaunchText is [NewKernel], [Stream.Launch] and Close in one call. Text that has run before is not compiled or loaded
// again.
func (s *Stream) LaunchText(inputs, outputs, operation string, options *KernelOptions, args ...any) error {
	defer keepAlive(s, args)
	packed, flags, err := packDefinition(make([]byte, 0, 512), options, inputs, outputs, operation)
	if err != nil {
		return err
	}
	entries := new(entryRoom).take(len(args))
	if err := encode(entries, args); err != nil {
		return err
	}
	return retrying(func() *C.spry_error {
		return C.go_launch_text(s.c(), firstChar(packed), flags, cEntries(entries), C.size_t(len(entries)))
	})
}

// Reduce runs a kernel from [NewReduction]. Its outputs lack the reduced axes, or keep them with length 1.
func (s *Stream) Reduce(k *Kernel, axes Axes, args ...any) error {
	defer keepAlive(s, k, args)
	entries := new(entryRoom).take(len(args))
	if err := encode(entries, args); err != nil {
		return err
	}
	cAxes, axisCount := axes.c(new(axisRoom))
	return retrying(func() *C.spry_error {
		return C.spry_reduce(s.c(), k.c(), cEntries(entries), C.size_t(len(entries)), cAxes, axisCount)
	})
}

// Warm compiles and loads a kernel for these arguments without running it. Axes matter to reductions only.
func (s *Stream) Warm(k *Kernel, axes Axes, args ...any) error {
	defer keepAlive(s, k, args)
	entries := new(entryRoom).take(len(args))
	if err := encode(entries, args); err != nil {
		return err
	}
	cAxes, axisCount := axes.c(new(axisRoom))
	return retrying(func() *C.spry_error {
		return C.spry_kernel_warm(s.c(), k.c(), cEntries(entries), C.size_t(len(entries)), cAxes, axisCount)
	})
}

// A Grid is the launch geometry of a whole CUDA kernel, in x, y and z. A 0 in y or z means 1.
type Grid struct {
	Blocks, Threads [3]uint32
	SharedBytes     uint64
}

// LaunchGrid runs a kernel from [NewCUDAKernel]. A buffer passes as a pointer to its first element, and counts as
// written unless it is given as [Const]. A scalar passes as its own type, so a C int needs an int32.
func (s *Stream) LaunchGrid(k *Kernel, grid Grid, args ...any) error {
	defer keepAlive(s, k, args)
	entries := new(entryRoom).take(len(args))
	if err := encode(entries, args); err != nil {
		return err
	}
	cGrid := C.spry_grid{struct_size: C.sizeof_spry_grid, shared_bytes: C.uint64_t(grid.SharedBytes)}
	for axis := range grid.Blocks {
		cGrid.blocks[axis], cGrid.threads[axis] = C.uint32_t(grid.Blocks[axis]), C.uint32_t(grid.Threads[axis])
	}
	return retrying(func() *C.spry_error {
		return C.spry_launch_grid(s.c(), k.c(), &cGrid, cEntries(entries), C.size_t(len(entries)))
	})
}

// SetVariable copies a contiguous buffer to a __constant__ or __device__ variable of a kernel from [NewCUDAKernel].
func (s *Stream) SetVariable(k *Kernel, name string, value AnyBuffer) error {
	defer keepAlive(s, k, value)
	cName, err := cText("the name", name)
	if err != nil {
		return err
	}
	return retrying(func() *C.spry_error { return C.spry_cuda_kernel_set(s.c(), k.c(), cName, cBuffer(value)) })
}
