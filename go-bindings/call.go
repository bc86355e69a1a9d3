package spry

// #include <spry.h>
import "C"

import (
	"math"
	"reflect"
	"unsafe"
)

// A call gathers the parameters of one array operation. It keeps the first error, and finds the results' scope.
type call struct {
	name    string
	scope   *Scope // The results go here, or to newest if this is nil.
	newest  *Scope
	options []Option
	taken   []string // These are the names of the options that the operation has.
	kept    []any    // The collector must leave these alone until the call has returned.
	err     error
}

// unset stands for an integer that is not given.
const unset = math.MinInt64

var _ = [1]struct{}{}[unset-C.SPRY_UNSET]

func (c *call) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func noArrayError(name string) error {
	return argumentError("%s was given no Array; expected one, whose scope gets the result", name)
}

// entryOf encodes an Array, a *Buffer, a scalar or nil, which the caller keeps alive.
func (c *call) entryOf(operand any) (e entry) {
	x, isArray := operand.(Array)
	if !isArray {
		if !e.set(operand) {
			c.fail(argumentError("%s was given a %v; expected an Array or a number", c.name, reflect.TypeOf(operand)))
		}
		return e
	}
	v := x.value()
	c.fail(x.Err())
	if v.scope != nil && (c.newest == nil || v.scope.serial > c.newest.serial) {
		c.newest = v.scope
	}
	return v.entry
}

func (c *call) operand(operand any) C.spry_arg {
	c.kept = append(c.kept, operand)
	return *cEntries([]entry{c.entryOf(operand)})
}

func (c *call) array(x Array) C.spry_buffer {
	if c.operand(x).kind == C.SPRY_ARG_SCALAR {
		c.fail(argumentError("%s was given a Scalar; expected an array", c.name))
	}
	return x.c()
}

func (c *call) maybeArray(given any) C.spry_buffer {
	if x, isArray := given.(Array); isArray {
		return c.array(x)
	}
	return C.spry_buffer{}
}

func (c *call) arrays(arrays []Array) (*C.spry_buffer, C.size_t) {
	handles := make([]C.spry_buffer, len(arrays))
	for i, x := range arrays {
		handles[i] = c.array(x)
	}
	return unsafe.SliceData(handles), C.size_t(len(handles))
}

func (c *call) word(word string) *C.char {
	text, err := cText("the text", word)
	c.fail(err)
	return text
}

func lengthList(lengths []int) (*C.int64_t, C.size_t) { return cInts(lengths), C.size_t(len(lengths)) }

func realList(reals []float64) (*C.double, C.size_t) {
	return (*C.double)(unsafe.SliceData(reals)), C.size_t(len(reals))
}

func axisList(axes []int) (*C.int32_t, C.size_t) { return Axes(axes).c(new(axisRoom)) }

// destination returns the results' scope, or else why the call cannot be made.
func (c *call) destination() (*Scope, error) {
	c.refuseOtherOptions()
	switch {
	case c.err != nil:
		return nil, c.err
	case c.scope != nil:
		return c.scope, nil
	case c.newest != nil:
		return c.newest, nil
	}
	return nil, noArrayError(c.name)
}

// perform, one, named and several make the call, for an operation that has so many results.
func (c *call) perform(function func(C.spry_stream) *C.spry_error) error {
	scope, err := c.destination()
	if err != nil {
		return err
	}
	defer keepAlive(scope, c.kept)
	return retrying(func() *C.spry_error { return function(scope.c()) })
}

func (c *call) one(function func(C.spry_stream, *C.spry_buffer) *C.spry_error) Array {
	var out C.spry_buffer
	err := c.perform(func(stream C.spry_stream) *C.spry_error { return function(stream, &out) })
	scope, _ := c.destination()
	return scope.adopt(out, err)
}

func (c *call) named(count int, function func(C.spry_stream, []C.spry_buffer) *C.spry_error) []Array {
	out, made := make([]C.spry_buffer, count), make([]Array, count)
	err := c.perform(func(stream C.spry_stream) *C.spry_error { return function(stream, out) })
	scope, _ := c.destination()
	for i, handle := range out {
		made[i] = scope.adopt(handle, err)
	}
	return made
}

// A listCall takes room for its results, and says how many there are.
type listCall func(stream C.spry_stream, out *C.spry_buffer, room C.size_t, count *C.size_t) *C.spry_error

func (c *call) several(function listCall) ([]Array, error) {
	var count C.size_t
	for out := make([]C.spry_buffer, 8); ; out = make([]C.spry_buffer, count) {
		err := c.perform(func(stream C.spry_stream) *C.spry_error {
			return function(stream, &out[0], C.size_t(len(out)), &count)
		})
		if err == nil {
			scope, _ := c.destination()
			return scope.adoptAll(out[:count])
		}
		if int(count) <= len(out) {
			return nil, err
		}
	}
}
