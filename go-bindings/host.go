package spry

/*
#include <stdlib.h>
#include "shim.h"
#cgo noescape go_call_host
#cgo nocallback go_call_host
*/
import "C"

import (
	"bytes"
	"context"
	"reflect"
	"runtime"
	"unsafe"
)

// LaunchHost is [Stream.Launch] where any argument may be a slice, which counts as an array with one axis. In one call
// it uploads the inputs, runs the kernel, downloads the outputs and waits.
func (s *Stream) LaunchHost(k *Kernel, args ...any) error {
	return s.LaunchHostContext(context.Background(), k, args...)
}

// LaunchHostContext is [Stream.LaunchHost], which gives up if ctx ends while it waits for the stream's earlier work.
func (s *Stream) LaunchHostContext(ctx context.Context, k *Kernel, args ...any) error {
	err := s.callHost(ctx, k.c().id, false, args)
	runtime.KeepAlive(k)
	return err
}

// RunHost is [Stream.Run] where a slice may stand for a contiguous marked buffer. It is uploaded if the program reads
// the buffer, and downloaded if the program writes it. RunHost waits.
func (s *Stream) RunHost(p *Program, args ...any) error {
	return s.RunHostContext(context.Background(), p, args...)
}

// RunHostContext is [Stream.RunHost], which gives up if ctx ends while it waits for the stream's earlier work.
func (s *Stream) RunHostContext(ctx context.Context, p *Program, args ...any) error {
	err := s.callHost(ctx, p.c().id, true, args)
	runtime.KeepAlive(p)
	return err
}

func (s *Stream) callHost(ctx context.Context, target C.uint64_t, isProgram bool, args []any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.runsLater() {
		if err := s.enterHostCall(ctx); err != nil {
			return err
		}
		defer hostGate.leave()
	}
	var room entryRoom
	entries := room.take(len(args))
	var slots [C.GO_HOST_SLOTS]*C.uint8_t
	hosts := 0
	for i, arg := range args {
		if h, isSlice := asHost(arg); isSlice {
			entries[i] = entry{kind: C.SPRY_ARG_HOST, dtype: h.dtype, high: uint64(h.count)}
			if hosts < len(slots) {
				slots[hosts] = h.first
			}
			hosts++
		} else if !entries[i].set(arg) {
			return typeError(i, arg)
		}
	}
	if hosts > len(slots) {
		stage(entries, args)
	}
	call := func() *C.spry_error {
		return C.go_call_host(s.c(), target, C.bool(isProgram), cEntries(entries), C.size_t(len(entries)),
			slots[0], slots[1], slots[2], slots[3], slots[4], slots[5])
	}
	var err error
	if failure := call(); failure != nil && isProgram {
		err = checkSequence(failure)
	} else if failure != nil {
		err = retry(failure, call)
	}
	if hosts > len(slots) {
		unstage(entries, args)
	}
	keepAlive(s, args)
	return err
}

// stage copies the slices that have no slot in go_call_host to C memory.
func stage(entries []entry, args []any) {
	forUnslotted(args, func(i int, size int) {
		h, _ := asHost(args[i])
		staged := C.malloc(C.size_t(size))
		copy(unsafe.Slice((*byte)(staged), size), h.bytes())
		entries[i].low = uint64(uintptr(staged))
	})
}

// unstage copies back only what changed, since other goroutines may be reading the inputs.
func unstage(entries []entry, args []any) {
	forUnslotted(args, func(i int, size int) {
		h, _ := asHost(args[i])
		staged := *(*unsafe.Pointer)(unsafe.Pointer(&entries[i].low))
		if result := unsafe.Slice((*byte)(staged), size); !bytes.Equal(result, h.bytes()) {
			copy(h.bytes(), result)
		}
		C.free(staged)
	})
}

func forUnslotted(args []any, visit func(index, size int)) {
	hosts := 0
	for i, arg := range args {
		if h, isSlice := asHost(arg); isSlice {
			if hosts++; hosts > C.GO_HOST_SLOTS {
				visit(i, len(h.bytes()))
			}
		}
	}
}

// A host is a slice among the arguments.
type host struct {
	first *C.uint8_t
	count int
	dtype DType
}

func (h host) bytes() []byte { return unsafe.Slice((*byte)(h.first), h.count*h.dtype.Bits()/8) }

func hostOf[T Element](dtype DType, data []T) host {
	return host{firstByte(data), len(data) * sizeOf[T]() * 8 / dtype.Bits(), dtype}
}

func asHost(arg any) (host, bool) {
	switch v := arg.(type) {
	case []bool:
		return hostOf(C.SPRY_BOOL, v), true
	case []Int4x2:
		return hostOf(C.SPRY_INT4, v), true
	case []int8:
		return hostOf(C.SPRY_INT8, v), true
	case []int16:
		return hostOf(C.SPRY_INT16, v), true
	case []int32:
		return hostOf(C.SPRY_INT32, v), true
	case []int64:
		return hostOf(C.SPRY_INT64, v), true
	case []Uint4x2:
		return hostOf(C.SPRY_UINT4, v), true
	case []uint8:
		return hostOf(C.SPRY_UINT8, v), true
	case []uint16:
		return hostOf(C.SPRY_UINT16, v), true
	case []uint32:
		return hostOf(C.SPRY_UINT32, v), true
	case []uint64:
		return hostOf(C.SPRY_UINT64, v), true
	case []Float16:
		return hostOf(C.SPRY_FLOAT16, v), true
	case []BFloat16:
		return hostOf(C.SPRY_BFLOAT16, v), true
	case []float32:
		return hostOf(C.SPRY_FLOAT32, v), true
	case []float64:
		return hostOf(C.SPRY_FLOAT64, v), true
	case []complex64:
		return hostOf(C.SPRY_COMPLEX64, v), true
	case []complex128:
		return hostOf(C.SPRY_COMPLEX128, v), true
	}
	// A named slice type, or a slice of a named type, goes by the kind of its elements.
	if t := reflect.TypeOf(arg); t != nil && t.Kind() == reflect.Slice {
		if dtype := dtypeOfType(t.Elem()); dtype != 0 {
			slice := reflect.ValueOf(arg)
			count := slice.Len() * int(t.Elem().Size()) * 8 / dtype.Bits()
			return host{(*C.uint8_t)(slice.UnsafePointer()), count, dtype}, true
		}
	}
	return host{}, false
}
