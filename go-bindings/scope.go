package spry

/*
#include "shim.h"
#cgo noescape go_free_buffers
#cgo nocallback go_free_buffers
*/
import "C"

import (
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A Scope makes arrays on a stream, and owns them and all that is computed from them, views included. Open one for each
// request or round, and close it: its memory then returns at once, and nothing waits for the garbage collector.
type Scope struct {
	stream  *Stream
	serial  uint64 // A newer scope has a greater one.
	owned   *ownedArrays
	cleanup runtime.Cleanup
}

// ownedArrays is apart from its scope, so that it can be emptied after the scope has been collected.
type ownedArrays struct {
	mutex     sync.Mutex
	ids       []uint64 // A slot that is free holds 0.
	freeSlots []int
	closed    bool
}

var scopesOpened atomic.Uint64

// Scopes that are dropped without Close are left to the collector, which gets a look after so many have been opened.
const scopesPerLook = 16

// NewScope opens a scope on a stream or a recorder, which must stay open for as long as the scope is used.
func NewScope(stream *Stream) *Scope {
	s := &Scope{stream: stream, serial: scopesOpened.Add(1), owned: new(ownedArrays)}
	s.cleanup = runtime.AddCleanup(s, func(owned *ownedArrays) {
		owned.free()
		orphansFreed.Add(1)
	}, s.owned)
	if s.serial%scopesPerLook == 0 {
		paceInBackground()
	}
	return s
}

// Stream returns the stream that the scope's operations go to.
func (s *Scope) Stream() *Stream { return s.stream }

func (s *Scope) c() C.spry_stream {
	if s == nil {
		return C.spry_stream{}
	}
	return s.stream.c()
}

// Close frees the scope's arrays. Their queued work still runs.
func (s *Scope) Close() error {
	if s != nil {
		s.cleanup.Stop()
		s.owned.free()
	}
	return nil
}

func (o *ownedArrays) free() {
	o.mutex.Lock()
	ids := o.ids
	o.ids, o.freeSlots, o.closed = nil, nil, true
	o.mutex.Unlock()
	C.go_free_buffers((*C.spry_buffer)(unsafe.Pointer(unsafe.SliceData(ids))), C.size_t(len(ids)))
}

// adopt takes over the result of a call that makes an array.
func (s *Scope) adopt(out C.spry_buffer, err error) Array {
	if err != nil {
		return failed(err)
	}
	id := uint64(out.id)
	slot, isOpen := s.owned.add(id)
	if !isOpen {
		_ = freeBuffer(id) // The closed scope is the error to tell.
		return failed(&Error{ErrHandle, "the scope is closed"})
	}
	return Array{&arrayValue{entry: entry{kind: C.SPRY_ARG_BUFFER, low: id}, scope: s, slot: slot}}
}

func (s *Scope) adoptAll(out []C.spry_buffer) ([]Array, error) {
	var err error
	arrays := make([]Array, len(out))
	for i := range out {
		if arrays[i] = s.adopt(out[i], nil); err == nil {
			err = arrays[i].Err()
		}
	}
	return arrays, err
}

func (o *ownedArrays) add(id uint64) (slot int, isOpen bool) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if last := len(o.freeSlots) - 1; last >= 0 {
		slot, o.freeSlots = o.freeSlots[last], o.freeSlots[:last]
		o.ids[slot] = id
	} else if !o.closed {
		slot, o.ids = len(o.ids), append(o.ids, id)
	}
	return slot, !o.closed
}

// forget ends the scope's duty to free an array, and reports whether it still had it.
func (s *Scope) forget(slot int, id uint64) bool {
	o := s.owned
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if slot >= len(o.ids) || o.ids[slot] != id {
		return false
	}
	o.ids[slot], o.freeSlots = 0, append(o.freeSlots, slot)
	return true
}

// Array copies a slice of numbers, in C order, into an array of their type. With no shape it has one axis, and one
// length may be -1.
func (s *Scope) Array(slice any, shape ...int) Array {
	h, isSlice := asHost(slice)
	if !isSlice {
		return failed(argumentError("Array was given a %v; expected a slice of numbers", reflect.TypeOf(slice)))
	}
	c := call{name: "Array", scope: s}
	flat := c.one(func(stream C.spry_stream, out *C.spry_buffer) *C.spry_error {
		return C.go_buffer_from_host(stream, C.spry_dtype(h.dtype), cInts([]int{h.count}), 1, h.first,
			C.size_t(len(h.bytes())), out)
	})
	if len(shape) == 0 {
		return flat
	}
	defer flat.Close()
	return flat.Reshape(shape...)
}

// View returns a view of a *[Buffer] or an [Array] that belongs to s. It keeps a result when an inner scope closes, and
// it makes what is computed from a long-lived array belong to a short-lived scope.
func (s *Scope) View(b AnyBuffer) Array {
	c := call{name: "View", scope: s}
	c.operand(b)
	return c.one(func(stream C.spry_stream, out *C.spry_buffer) *C.spry_error {
		return C.spry_array_index(stream, cBuffer(b), nil, 0, out)
	})
}
