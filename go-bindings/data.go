package spry

// #include <spry.h>
import "C"

import (
	"context"
	"unsafe"
)

// Access says what the host will do with a buffer's memory, and so which queued work it must wait for.
type Access uint32

const (
	Read      Access = C.SPRY_ACCESS_READ  // waits for queued writes
	ReadWrite Access = C.SPRY_ACCESS_WRITE // waits for all queued work
)

// Data waits, and returns the memory of a contiguous CPU or shared buffer as a slice, with no copy. Call it again, or
// [Stream.Sync], before touching the slice after queuing more work on the buffer.
//
// The slice is valid until b is closed, even if b itself is dropped. The garbage collector cannot tell when such a
// slice is no longer used, so from now on only Close frees b. [Buffer.WithData] has no such duty; nor has a buffer from
// [Wrap], whose slices are ordinary Go memory.
func (b *Buffer[T]) Data(access Access) ([]T, error) {
	defer keepAlive(b)
	data, err := b.slice(access)
	if err == nil && !b.goMemory {
		b.cleanup.Stop()
	}
	return data, err
}

// DataContext is [Buffer.Data] for a buffer whose work is queued on s. It stops waiting when ctx ends.
func (b *Buffer[T]) DataContext(ctx context.Context, s *Stream, access Access) ([]T, error) {
	if err := s.SyncContext(ctx); err != nil {
		return nil, err
	}
	return b.Data(access)
}

// WithData is [Buffer.Data] for the length of one call. The slice is valid until use returns, even if b is closed
// meanwhile, and must not be kept.
func (b *Buffer[T]) WithData(access Access, use func(data []T)) error {
	holder, err := Reinterpret[T](b)
	if err != nil {
		return err
	}
	defer holder.Close()
	data, err := holder.slice(access)
	if err == nil {
		use(data)
	}
	return err
}

func (b *Buffer[T]) slice(access Access) ([]T, error) {
	defer keepAlive(b)
	info, err := b.Info()
	if err != nil {
		return nil, err
	}
	if !info.Contiguous {
		return nil, argumentError("a slice needs a contiguous buffer; this one has shape %v and strides %v: "+
			"use ToSlice for a copy", info.Shape, info.Strides)
	}
	var first unsafe.Pointer
	if err := check(C.spry_buffer_data(b.c(), C.uint32_t(access), &first)); err != nil || info.Len == 0 {
		return nil, err
	}
	return unsafe.Slice((*T)(first), info.Bytes/sizeOf[T]()), nil
}

// Export returns the address of the first element on its device, after ordering s behind the work queued on b. The
// address is valid until b is closed or collected, and work done through it is the caller's to order.
func (b *Buffer[T]) Export(s *Stream) (uintptr, error) {
	defer keepAlive(b, s)
	var address uintptr
	err := check(C.spry_buffer_export(s.c(), b.c(), (*unsafe.Pointer)(unsafe.Pointer(&address))))
	return address, err
}
