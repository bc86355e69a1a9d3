package spry

// #include <spry.h>
import "C"

import (
	"runtime"
	"unsafe"
)

// A frame holds the arguments and results of a call that may run a body. The goroutine's stack can move during such a
// call, so the frame is on the heap, and slices are pinned.
type frame struct {
	call
	args    []entry
	pinner  runtime.Pinner
	numbers *frameNumbers
}

// frameNumbers holds no pointer, so cgo has nothing to check in it.
type frameNumbers struct {
	args  [6]entry
	out   [2]C.spry_buffer
	count C.size_t
}

// open encodes the arguments, of which the first may be a scope. The caller must close the frame.
func (f *frame) open(name string, args []any) (*Scope, error) {
	f.name, f.numbers = name, new(frameNumbers)
	if len(args) > 0 {
		if scope, isScope := args[0].(*Scope); isScope {
			f.scope, args = scope, args[1:]
		}
	}
	f.args = f.numbers.args[:0]
	for _, arg := range args {
		if _, isArray := arg.(Array); !isArray {
			if h, isSlice := asHost(arg); isSlice {
				f.args = append(f.args, f.pin(h))
				continue
			}
		}
		f.args = append(f.args, f.entryOf(arg))
	}
	return f.destination()
}

func (f *frame) pin(h host) entry {
	if h.count > 0 {
		f.pinner.Pin(h.first)
	}
	return entry{C.SPRY_ARG_HOST, h.dtype, uint64(uintptr(unsafe.Pointer(h.first))), uint64(h.count)}
}

func (f *frame) close(args []any) {
	f.pinner.Unpin()
	runtime.KeepAlive(args)
}

func (f *frame) c() (*C.spry_arg, C.size_t) { return cEntries(f.args), C.size_t(len(f.args)) }

// room returns space for so many results.
func (f *frame) room(count int) []C.spry_buffer {
	if count <= len(f.numbers.out) {
		return f.numbers.out[:]
	}
	return make([]C.spry_buffer, count)
}
