package spry

/*
#include "shim.h"
#cgo noescape go_unary
#cgo nocallback go_unary
#cgo noescape go_binary
#cgo nocallback go_binary
*/
import "C"

import (
	"context"
	"reflect"
	"runtime"
	"unsafe"
)

// An Array is a value that is computed with as in NumPy. Its methods chain: one that fails gives an Array that holds
// the error, and each later step passes that on, up to [Array.Err], [ToSlice] or another call that returns an error.
//
// Where a method takes `any`, it takes an Array, a *[Buffer] or a scalar. The result belongs to the newest [Scope]
// among the operands'. A copy of an Array is the same array, and an Array may stand wherever a *Buffer argument may.
type Array struct {
	// One pointer fits an interface, so passing an Array as `any` allocates nothing.
	v *arrayValue
}

type arrayValue struct {
	entry entry
	scope *Scope // A scalar and a failure have none.
	slot  int    // This is the array's place in its scope.
	// Without this indirection, escape analysis would move the slices that are passed beside an Array to the heap.
	err *error
}

var zeroArray = failed(&Error{ErrHandle, "the Array is a zero value; expected one from a Scope"})

func (x Array) value() *arrayValue {
	if x.v == nil {
		return zeroArray.v
	}
	return x.v
}

func failed(err error) Array {
	held := err
	return Array{&arrayValue{err: &held}}
}

// Scalar lets a number be the first operand, as in Scalar(1).Subtract(x). It takes the dtype of the other operand.
func Scalar(number any) Array {
	var e entry
	if !e.set(number) || e.kind != C.SPRY_ARG_SCALAR {
		return failed(argumentError("Scalar was given a %v; expected a number", reflect.TypeOf(number)))
	}
	return Array{&arrayValue{entry: e}}
}

// Err returns the first error of the chain that gave x.
func (x Array) Err() error {
	if err := x.value().err; err != nil {
		return *err
	}
	return nil
}

// Scope returns the scope that x belongs to, or nil if x failed.
func (x Array) Scope() *Scope { return x.value().scope }

func (x Array) c() C.spry_buffer {
	if e := x.value().entry; e.kind == C.SPRY_ARG_BUFFER {
		return C.spry_buffer{C.uint64_t(e.low)}
	}
	return C.spry_buffer{}
}

// Close frees x before its scope does. Views of it stay valid.
func (x Array) Close() error {
	if v := x.value(); v.scope != nil && v.scope.forget(v.slot, v.entry.low) {
		return freeBuffer(v.entry.low)
	}
	return nil
}

// Info describes the array.
func (x Array) Info() (BufferInfo, error) {
	defer keepAlive(x)
	if err := x.Err(); err != nil {
		return BufferInfo{}, err
	}
	return describe(x.c())
}

// Shape returns the length of each axis, or nil if x failed or is closed.
func (x Array) Shape() []int {
	info, _ := x.Info()
	return info.Shape
}

// Len returns the number of elements, or 0 if x failed or is closed.
func (x Array) Len() int {
	info, _ := x.Info()
	return info.Len
}

// DType returns the type of the elements, or 0 if x failed or is closed.
func (x Array) DType() DType {
	info, _ := x.Info()
	return info.DType
}

// Reshape gives the elements, in C order, another shape, in which one length may be -1. It copies only if it must.
func (x Array) Reshape(shape ...int) Array { return x.ReshapeWith(shape) }

// String waits, and returns the elements as NumPy prints them, or else the error.
func (x Array) String() string {
	defer keepAlive(x)
	text, err := "", x.Err()
	if err == nil {
		text, err = takeText(func(out **C.char) *C.spry_error {
			return C.spry_buffer_format(x.Scope().c(), x.c(), out)
		})
	}
	if err != nil {
		return "<" + err.Error() + ">"
	}
	return text
}

// Download waits, and copies x in C order into a slice of its length. The elements are converted as by [Array.AsType].
func (x Array) Download(slice any) error { return x.DownloadContext(context.Background(), slice) }

// DownloadContext is [Array.Download], which stops waiting when ctx ends and then leaves the slice alone.
func (x Array) DownloadContext(ctx context.Context, slice any) error {
	info, err := x.Info()
	if err != nil {
		return err
	}
	h, isSlice := asHost(slice)
	if !isSlice {
		return argumentError("Download was given a %v; expected a slice of numbers", reflect.TypeOf(slice))
	}
	if h.dtype != info.DType {
		x = x.AsType(h.dtype)
		defer x.Close()
	}
	if err := x.Err(); err != nil {
		return err
	}
	defer keepAlive(x)
	return x.Scope().stream.download(ctx, x.c(), h.bytes())
}

// ToSlice is [Array.Download] into a new slice.
func ToSlice[T Element](x Array) ([]T, error) { return ToSliceContext[T](context.Background(), x) }

// ToSliceContext is [Array.DownloadContext] into a new slice.
func ToSliceContext[T Element](ctx context.Context, x Array) ([]T, error) {
	perValue := elementsIn[T](1)
	data := make([]T, (x.Len()+perValue-1)/perValue)
	if err := x.DownloadContext(ctx, data); err != nil {
		return nil, err
	}
	return data, nil
}

// Item waits, and returns the one element of x.
func Item[T Element](x Array) (T, error) {
	var item [1]T
	if count := x.Len(); count > 1 {
		return item[0], argumentError("the array has %d elements; expected one", count)
	}
	err := x.Download(item[:])
	return item[0], err
}

// AsBuffer returns a view of x that outlives its scope. T must be the type of its elements.
func AsBuffer[T Element](x Array) (*Buffer[T], error) {
	defer keepAlive(x)
	info, err := x.Info()
	if err != nil {
		return nil, err
	}
	if info.DType != DTypeOf[T]() {
		return nil, argumentError("the array holds %v; expected %v", info.DType, DTypeOf[T]())
	}
	var out C.spry_buffer
	err = check(C.spry_buffer_reinterpret(x.c(), cDType[T](), &out))
	return adopt[T](out, family{}, err)
}

// unary and binary call an elementwise function. They do what a call does, written out since nanoseconds count here.
func (x Array) unary(function unsafe.Pointer) Array {
	v := x.value()
	if v.err != nil {
		return x
	}
	if v.scope == nil {
		return failed(noArrayError("the function"))
	}
	var out C.spry_buffer
	err := retrying(func() *C.spry_error {
		return C.go_unary(C.uintptr_t(uintptr(function)), v.scope.c(), x.c(), &out)
	})
	return v.scope.adopt(out, err)
}

func (x Array) binary(name string, function unsafe.Pointer, other any) Array {
	c := call{name: name}
	operands := [2]entry{c.entryOf(x), c.entryOf(other)}
	scope, err := c.destination()
	if err != nil {
		return failed(err)
	}
	var out C.spry_buffer
	err = retrying(func() *C.spry_error {
		return C.go_binary(C.uintptr_t(uintptr(function)), scope.c(), cEntries(operands[:]), &out)
	})
	runtime.KeepAlive(x.v)
	runtime.KeepAlive(other)
	return scope.adopt(out, err)
}
