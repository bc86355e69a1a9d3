package spry

// #include <spry.h>
import "C"

import "math"

// Open ends for [Buffer.Slice].
const (
	End       = math.MaxInt // past the last element
	Beginning = math.MinInt // before the first element, where a negative step stops
)

// derive makes a view of base, through a call that takes and writes a handle.
func derive[U, T Element](base *Buffer[T], call func(C.spry_buffer, *C.spry_buffer) *C.spry_error) (*Buffer[U], error) {
	defer keepAlive(base)
	var out C.spry_buffer
	if err := check(call(base.c(), &out)); err != nil {
		return nil, err
	}
	return adopt[U](out, base.family, nil)
}

// View returns any strided view of the buffer's memory. Strides and offset are signed and count elements, and the
// offset is from b's first element.
func (b *Buffer[T]) View(shape, strides []int, offset int) (*Buffer[T], error) {
	if len(strides) != len(shape) {
		return nil, stridesError(shape, strides)
	}
	return derive[T](b, func(base C.spry_buffer, out *C.spry_buffer) *C.spry_error {
		return C.spry_buffer_view(base, cInts(shape), cInts(strides), C.size_t(len(shape)), C.int64_t(offset), out)
	})
}

func stridesError(shape, strides []int) error {
	return argumentError("strides has %d entries; expected %d, one for each axis", len(strides), len(shape))
}

// Slice returns start:stop:step of one axis, by Python's rules. Slice(0, [End], [Beginning], -1) reverses the first
// axis.
func (b *Buffer[T]) Slice(axis, start, stop, step int) (*Buffer[T], error) {
	return derive[T](b, func(base C.spry_buffer, out *C.spry_buffer) *C.spry_error {
		return C.spry_buffer_slice(base, cAxis(axis), C.int64_t(start), C.int64_t(stop), C.int64_t(step), out)
	})
}

// Permute returns a view whose axis k is axes[k] of b. Permute(1, 0) transposes a matrix.
func (b *Buffer[T]) Permute(axes ...int) (*Buffer[T], error) {
	order, rank := Axes(axes).c(new(axisRoom))
	return derive[T](b, func(base C.spry_buffer, out *C.spry_buffer) *C.spry_error {
		return C.spry_buffer_permute(base, order, rank, out)
	})
}

// Reshape returns the same elements in another shape, of which one length may be -1. It fails if that needs a copy.
func (b *Buffer[T]) Reshape(shape ...int) (*Buffer[T], error) {
	return derive[T](b, func(base C.spry_buffer, out *C.spry_buffer) *C.spry_error {
		return C.spry_buffer_reshape(base, cInts(shape), C.size_t(len(shape)), out)
	})
}

// Broadcast returns a view stretched to shape, by NumPy's rules.
func (b *Buffer[T]) Broadcast(shape ...int) (*Buffer[T], error) {
	return derive[T](b, func(base C.spry_buffer, out *C.spry_buffer) *C.spry_error {
		return C.spry_buffer_broadcast(base, cInts(shape), C.size_t(len(shape)), out)
	})
}

// Windows returns sliding windows of an axis, one every step elements. That axis counts the windows, and a new last
// axis runs along each.
func (b *Buffer[T]) Windows(axis, length, step int) (*Buffer[T], error) {
	return derive[T](b, func(base C.spry_buffer, out *C.spry_buffer) *C.spry_error {
		return C.spry_buffer_windows(base, cAxis(axis), C.int64_t(length), C.int64_t(step), out)
	})
}

// Reinterpret returns a view of the same bytes as another type. If the sizes differ, the last axis is rescaled.
func Reinterpret[U, T Element](b *Buffer[T]) (*Buffer[U], error) {
	return derive[U](b, func(base C.spry_buffer, out *C.spry_buffer) *C.spry_error {
		return C.spry_buffer_reinterpret(base, cDType[U](), out)
	})
}
