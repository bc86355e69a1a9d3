package spry

// #include <spry.h>
import "C"

import (
	"reflect"
	"unsafe"
)

// A Key is an entry of [Array.Index] other than an int or an Array: x.Index(1, Span(2, 5), NewAxis) is NumPy's
// x[1, 2:5, None].
type Key struct{ entry C.spry_index }

// These keys are NumPy's `:`, None and `...`.
var (
	Whole    = Span(0, End)
	NewAxis  = Key{C.spry_index{kind: C.SPRY_INDEX_NEW_AXIS}}
	Ellipsis = Key{C.spry_index{kind: C.SPRY_INDEX_ELLIPSIS}}
)

// Span is Python's start:stop. [End] leaves it open.
func Span(start, stop int) Key { return Stride(start, stop, 1) }

// Stride is Python's start:stop:step. Stride([End], [Beginning], -1) reverses an axis.
func Stride(start, stop, step int) Key {
	// Beginning has the value of unset, which for a start or a stop would mean the other end in one direction.
	start, stop = max(start, unset+1), max(stop, unset+1)
	return Key{C.spry_index{
		kind: C.SPRY_INDEX_SLICE, start: C.int64_t(start), stop: C.int64_t(stop), step: C.int64_t(step),
	}}
}

func (c *call) indices(key []any) (*C.spry_index, C.size_t) {
	entries := make([]C.spry_index, len(key))
	for i, given := range key {
		if named, isKey := given.(Key); isKey {
			entries[i] = named.entry
		} else if array, isArray := given.(Array); isArray {
			entries[i] = C.spry_index{kind: C.SPRY_INDEX_ARRAY, start: C.int64_t(c.array(array).id)}
		} else if position := reflect.ValueOf(given); position.CanInt() {
			entries[i] = C.spry_index{kind: C.SPRY_INDEX_AT, start: C.int64_t(position.Int())}
		} else {
			c.fail(argumentError("%s was given a %v; expected an int, a Key or an Array", c.name, reflect.TypeOf(given)))
		}
	}
	return unsafe.SliceData(entries), C.size_t(len(entries))
}
