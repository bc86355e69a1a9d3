package spry

/*
#include <spry.h>

typedef void (*go_deleter)(void *);
static void go_call_deleter(go_deleter deleter, void *tensor) { deleter(tensor); }
*/
import "C"

import (
	"structs"
	"unsafe"
)

// A DLTensor is DLPack's DLManagedTensorVersioned, in memory that its producer owns. Convert a pointer to it to and
// from another library's type through unsafe.Pointer.
type DLTensor struct {
	_            structs.HostLayout
	major, minor uint32
	context      uintptr
	deleter      C.go_deleter
	flags        uint64
	data         uintptr
	device       [2]int32
	rank         int32
	dtype        DType
}

// DType returns the tensor's element type, which says what to call [FromDLPack] with. It is 0 for a version of DLPack
// other than 1.
func (t *DLTensor) DType() DType {
	if t == nil || t.major != 1 {
		return 0
	}
	return t.dtype
}

// Delete gives back a tensor that no consumer has taken. It must not be used afterwards.
func (t *DLTensor) Delete() {
	if t != nil && t.deleter != nil {
		C.go_call_deleter(t.deleter, unsafe.Pointer(t))
	}
}

// FromDLPack returns a buffer over a tensor's memory, and owns the tensor unless it fails. The tensor's deleter may run
// inside any later call to this package, so it must not be written in Go.
func FromDLPack[T Element](s *Stream, tensor *DLTensor) (*Buffer[T], error) {
	defer keepAlive(s)
	if dtype := tensor.DType(); dtype != 0 && dtype != DTypeOf[T]() {
		return nil, argumentError("the tensor holds %v; expected %v", dtype, DTypeOf[T]())
	}
	var out C.spry_buffer
	err := check(C.spry_buffer_from_dlpack(s.c(), (*C.struct_DLManagedTensorVersioned)(unsafe.Pointer(tensor)), &out))
	return adopt[T](out, family{}, err)
}

// ToDLPack returns a tensor that shares b's memory, is ready on s, and keeps that memory alive. Hand it to one
// consumer, or call [DLTensor.Delete].
func (b *Buffer[T]) ToDLPack(s *Stream) (*DLTensor, error) {
	defer keepAlive(b, s)
	var tensor *C.struct_DLManagedTensorVersioned
	err := check(C.spry_buffer_to_dlpack(s.c(), b.c(), &tensor))
	return (*DLTensor)(unsafe.Pointer(tensor)), err
}
