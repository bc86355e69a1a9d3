package spry

/*
#include "shim.h"
#cgo noescape spry_buffer_create
#cgo nocallback spry_buffer_create
#cgo noescape spry_buffer_describe
#cgo nocallback spry_buffer_describe
#cgo noescape go_buffer_from_host
#cgo nocallback go_buffer_from_host
#cgo noescape go_buffer_write
#cgo nocallback go_buffer_write
*/
import "C"

import (
	"context"
	"unsafe"
)

// A Buffer is a typed, strided view of memory on a device. Its shape and strides never change. Views of one buffer
// share its memory, which lives until the last of them is closed and the work queued on it is done.
type Buffer[T Element] struct {
	handle
	family
}

// family is what a view inherits from its base.
type family struct {
	goMemory    bool      // made by Wrap
	temporaryOf *Recorder // made by Temporary
}

// AnyBuffer is a *[Buffer] of any element type, or an [Array].
type AnyBuffer interface {
	Info() (BufferInfo, error)
	Close() error
	c() C.spry_buffer
}

// New makes a buffer in C order on the stream's device. Its values are unspecified. With no shape it has one element
// and rank 0.
func New[T Element](s *Stream, shape ...int) (*Buffer[T], error) {
	defer keepAlive(s)
	var out C.spry_buffer
	err := retrying(func() *C.spry_error {
		return C.spry_buffer_create(s.c(), cDType[T](), cInts(shape), C.size_t(len(shape)), &out)
	})
	return allocated[T](out, shape, err)
}

// NewShared is [New] for memory that both the host and the device address: see [Buffer.Data]. On a GPU it is
// page-locked, and [Stream.Copy] to or from it does not wait.
func NewShared[T Element](s *Stream, shape ...int) (*Buffer[T], error) {
	defer keepAlive(s)
	var out C.spry_buffer
	err := retrying(func() *C.spry_error {
		return C.spry_buffer_create_shared(s.c(), cDType[T](), cInts(shape), C.size_t(len(shape)), &out)
	})
	return allocated[T](out, shape, err)
}

// FromSlice makes a buffer that holds a copy of data, in C order. With no shape it has one axis.
func FromSlice[T Element](s *Stream, data []T, shape ...int) (*Buffer[T], error) {
	defer keepAlive(s)
	if len(shape) == 0 {
		shape = []int{elementsIn[T](len(data))}
	}
	var out C.spry_buffer
	err := retrying(func() *C.spry_error {
		return C.go_buffer_from_host(s.c(), cDType[T](), cInts(shape), C.size_t(len(shape)),
			firstByte(data), byteCount(data), &out)
	})
	return allocated[T](out, shape, err)
}

// allocated is adopt for a buffer with new memory.
func allocated[T Element](out C.spry_buffer, shape []int, err error) (*Buffer[T], error) {
	if err == nil {
		pace(product(shape) * sizeOf[T]())
	}
	return adopt[T](out, family{}, err)
}

// adopt takes over the result of a call that makes a buffer.
func adopt[T Element](out C.spry_buffer, inherited family, err error) (*Buffer[T], error) {
	if err != nil {
		return nil, err
	}
	b := &Buffer[T]{family: inherited}
	b.own(uint64(out.id), freeBuffer)
	if b.temporaryOf != nil {
		b.temporaryOf.closeAtEnd(b)
	}
	return b, nil
}

func product(shape []int) int {
	count := 1
	for _, length := range shape {
		count *= length
	}
	return count
}

func freeBuffer(id uint64) error { return check(C.spry_buffer_free(C.spry_buffer{C.uint64_t(id)})) }

func (b *Buffer[T]) c() C.spry_buffer {
	if b == nil {
		return C.spry_buffer{}
	}
	return C.spry_buffer{C.uint64_t(b.id)}
}

func cBuffer(b AnyBuffer) C.spry_buffer {
	if b == nil {
		return C.spry_buffer{}
	}
	return b.c()
}

// Close frees this view.
func (b *Buffer[T]) Close() error {
	if b == nil {
		return nil
	}
	return b.close(freeBuffer)
}

// BufferInfo describes a buffer.
type BufferInfo struct {
	DType       DType
	Shape       []int
	Strides     []int  // in elements
	Len         int    // the number of elements
	Bytes       int    // of a packed copy
	Device      string // "cpu" or "cuda:N"
	Contiguous  bool   // in C order with no gaps
	ReadOnly    bool
	HostVisible bool // CPU or shared memory
}

// Info describes the buffer.
func (b *Buffer[T]) Info() (BufferInfo, error) {
	defer keepAlive(b)
	return describe(b.c())
}

func describe(buffer C.spry_buffer) (BufferInfo, error) {
	info := C.spry_buffer_info{struct_size: C.sizeof_spry_buffer_info}
	if err := check(C.spry_buffer_describe(buffer, &info)); err != nil {
		return BufferInfo{}, err
	}
	return BufferInfo{
		DType:       DType(info.dtype),
		Shape:       goInts(info.shape[:info.rank]),
		Strides:     goInts(info.strides[:info.rank]),
		Len:         int(info.size),
		Bytes:       int(info.bytes),
		Device:      C.GoString(&info.device[0]),
		Contiguous:  info.flags&C.SPRY_BUFFER_CONTIGUOUS != 0,
		ReadOnly:    info.flags&C.SPRY_BUFFER_READ_ONLY != 0,
		HostVisible: info.flags&C.SPRY_BUFFER_HOST_VISIBLE != 0,
	}, nil
}

// Shape returns the length of each axis, or nil if the buffer is closed.
func (b *Buffer[T]) Shape() []int {
	info, _ := b.Info()
	return info.Shape
}

// Len returns the number of elements, or 0 if the buffer is closed.
func (b *Buffer[T]) Len() int {
	info, _ := b.Info()
	return info.Len
}

// Upload copies data, in C order, over all the buffer's elements. The slice may be reused as soon as it returns.
func (b *Buffer[T]) Upload(s *Stream, data []T) error {
	defer keepAlive(b, s)
	return retrying(func() *C.spry_error { return C.go_buffer_write(s.c(), b.c(), firstByte(data), byteCount(data)) })
}

// Download waits, and copies the buffer in C order into data, which must be of just that size.
func (b *Buffer[T]) Download(s *Stream, data []T) error {
	return b.DownloadContext(context.Background(), s, data)
}

// DownloadContext is [Buffer.Download], which stops waiting when ctx ends and then leaves data alone.
func (b *Buffer[T]) DownloadContext(ctx context.Context, s *Stream, data []T) error {
	defer keepAlive(b)
	return s.download(ctx, b.c(), unsafe.Slice((*byte)(firstByte(data)), byteCount(data)))
}

// ToSlice is [Buffer.Download] into a new slice.
func (b *Buffer[T]) ToSlice(s *Stream) ([]T, error) { return b.ToSliceContext(context.Background(), s) }

// ToSliceContext is [Buffer.DownloadContext] into a new slice.
func (b *Buffer[T]) ToSliceContext(ctx context.Context, s *Stream) ([]T, error) {
	info, err := b.Info()
	if err != nil {
		return nil, err
	}
	data := make([]T, info.Bytes/sizeOf[T]())
	if err := b.DownloadContext(ctx, s, data); err != nil {
		return nil, err
	}
	return data, nil
}
