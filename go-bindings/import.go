package spry

/*
#include "shim.h"

static spry_error *go_buffer_import(spry_stream stream, spry_dtype dtype, const int64_t *shape, const int64_t *strides,
                                    size_t rank, uintptr_t data, size_t bytes, uint32_t flags, uintptr_t context,
                                    spry_buffer *out) {
  return spry_buffer_import(stream, dtype, shape, strides, rank, (void *)data, bytes, flags,
                            context ? go_release : NULL, (void *)context, out);
}
*/
import "C"

import (
	"runtime"
	"unsafe"
)

// ImportOptions describes memory that the caller owns. The zero value is a writable buffer with one axis.
type ImportOptions struct {
	Shape    []int // nil: one axis over all the memory
	Strides  []int // in elements; nil: C order
	ReadOnly bool

	// Release, if set, runs on its own goroutine once the buffer and its views are closed and their work is done. It
	// does not run if the import fails.
	Release func()
}

// Wrap returns a buffer over data, with no copy, on a CPU stream. The slice stays ordinary Go memory, valid for as long
// as either side uses it. Options may be nil.
func Wrap[T Element](s *Stream, data []T, options *ImportOptions) (*Buffer[T], error) {
	device, err := s.Device()
	if err != nil {
		return nil, err
	}
	if !device.IsCPU() {
		return nil, argumentError("Wrap needs a CPU stream, not one on %s: use FromSlice or NewShared", device.ID)
	}
	pinner := new(runtime.Pinner)
	pinner.Pin(unsafe.SliceData(data))
	b, err := importMemory[T](s, uintptr(unsafe.Pointer(unsafe.SliceData(data))), len(data), options, pinner)
	if err != nil {
		pinner.Unpin()
	}
	return b, err
}

// Import returns a buffer over length values of T at an address on the stream's device: a device pointer on a GPU, or
// memory from outside Go on the CPU. The memory must stay valid until it is released. Options may be nil.
func Import[T Element](s *Stream, address uintptr, length int, options *ImportOptions) (*Buffer[T], error) {
	if length < 0 || length > maxImportLength {
		return nil, argumentError("length is %d; expected 0 to %d", length, maxImportLength)
	}
	return importMemory[T](s, address, length, options, nil)
}

const maxImportLength = 1 << 55 // so that its size in bits cannot overflow

// importMemory imports Go's memory if pinner is set, and unpins it at its release.
func importMemory[T Element](s *Stream, address uintptr, length int, options *ImportOptions,
	pinner *runtime.Pinner) (*Buffer[T], error) {
	defer keepAlive(s)
	var o ImportOptions
	if options != nil {
		o = *options
	}
	if o.Shape == nil {
		o.Shape = []int{elementsIn[T](length)}
	}
	if o.Strides != nil && len(o.Strides) != len(o.Shape) {
		return nil, stridesError(o.Shape, o.Strides)
	}
	context, err := releases.expect(pinner, o.Release)
	if err != nil {
		return nil, err
	}
	var out C.spry_buffer
	err = check(C.go_buffer_import(s.c(), cDType[T](), cInts(o.Shape), cInts(o.Strides), C.size_t(len(o.Shape)),
		C.uintptr_t(address), C.size_t(length*sizeOf[T]()), C.uint32_t(flagIf(o.ReadOnly, C.SPRY_BUFFER_READ_ONLY)),
		C.uintptr_t(context), &out))
	if err != nil {
		releases.take(uint32(context))
	}
	return adopt[T](out, family{goMemory: pinner != nil}, err)
}
