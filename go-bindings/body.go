package spry

// #include <spry_array.h>
import "C"

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A body is Go code that the library calls to trace a function, a loop or a branch.
type body struct {
	code       reflect.Value
	takesScope bool
	room       int // This is the most results that it can have.
}

var (
	arrayType  = reflect.TypeFor[Array]()
	arraysType = reflect.TypeFor[[]Array]()
	errorType  = reflect.TypeFor[error]()
)

func newBody(code any) (*body, error) {
	b := &body{code: reflect.ValueOf(code)}
	wrong := argumentError("the body is a %v; expected a func from an optional *Scope and Arrays, to Arrays and an "+
		"optional error", reflect.TypeOf(code))
	if b.code.Kind() != reflect.Func || b.code.IsNil() {
		return nil, wrong
	}
	t := b.code.Type()
	for i := range t.NumIn() {
		switch in := t.In(i); {
		case i == 0 && in == reflect.TypeFor[*Scope]():
			b.takesScope = true
		case in != arrayType && !(in == arraysType && t.IsVariadic() && i == t.NumIn()-1):
			return nil, wrong
		}
	}
	for i := range t.NumOut() {
		switch out := t.Out(i); {
		case out == arrayType:
			b.room++
		case out == arraysType:
			b.room += C.SPRY_MAX_RESULTS
		case out != errorType || i != t.NumOut()-1:
			return nil, wrong
		}
	}
	return b, nil
}

func (b *body) run(scope *Scope, inputs []C.spry_buffer) ([]Array, error) {
	var args []reflect.Value
	if b.takesScope {
		args = append(args, reflect.ValueOf(scope))
	}
	t := b.code.Type()
	expected := t.NumIn() - len(args)
	if t.IsVariadic() && len(inputs) < expected-1 {
		return nil, argumentError("%d arguments were given; expected at least %d", len(inputs), expected-1)
	} else if !t.IsVariadic() && len(inputs) != expected {
		return nil, argumentError("%d arguments were given; expected %d", len(inputs), expected)
	}
	for _, input := range inputs {
		args = append(args, reflect.ValueOf(scope.adopt(input, nil)))
	}
	var results []Array
	for _, returned := range b.code.Call(args) {
		switch given := returned.Interface().(type) {
		case Array:
			results = append(results, given)
		case []Array:
			results = append(results, given...)
		case error:
			return nil, given
		}
	}
	if len(results) > C.SPRY_MAX_RESULTS {
		return nil, argumentError("there are %d results; expected at most %d", len(results), C.SPRY_MAX_RESULTS)
	}
	c := call{name: "the body's result"}
	c.arrays(results)
	return results, c.err
}

// bodies holds a []*body under each context that the library has for Go code.
var bodies sync.Map

// register gives the context for some bodies. They are dropped when go_release gets it, or by unregister.
func register(all ...*body) (context uintptr, err error) {
	var known atomic.Uintptr
	if context, err = releases.expect(nil, func() { bodies.Delete(known.Load()) }); err == nil {
		known.Store(context)
		bodies.Store(context, all)
	}
	return context, err
}

func unregister(context uintptr) {
	bodies.Delete(context)
	releases.take(uint32(context))
}

//export spry_go_run_body
func spry_go_run_body(context C.uintptr_t, which C.int, stream C.spry_stream, inputs *C.spry_buffer, count C.size_t,
	results *C.spry_buffer) (outcome *C.spry_error) {
	// The trace frees its stream and all that is made on it, so neither this stream nor this scope does.
	trace := &Stream{handle: handle{id: uint64(stream.id)}}
	trace.closed.Store(true)
	scope, hasReturned := &Scope{stream: trace, serial: scopesOpened.Add(1), owned: new(ownedArrays)}, false
	defer func() {
		if value := recover(); value != nil {
			outcome = park(bodyFailure{panicked: value})
		} else if !hasReturned {
			// After runtime.Goexit the library never gets control back.
			_ = freeStream(trace.id)
		}
	}()
	registered, _ := bodies.Load(uintptr(context))
	given, err := registered.([]*body)[which].run(scope, unsafe.Slice(inputs, count))
	hasReturned = true
	if err != nil {
		return park(bodyFailure{err: err})
	}
	for i, result := range given {
		// The result's own scope may be collected before the library looks, so the library gets a view.
		outcome = C.spry_array_index(stream, result.c(), nil, 0, &unsafe.Slice(results, len(given))[i])
		if outcome != nil {
			break
		}
	}
	keepAlive(given)
	return outcome
}

// A Go error or a panic cannot pass through the library. It waits in parked, under a text that does pass.
type bodyFailure struct {
	err      error
	panicked any
}

var (
	parked      sync.Map
	parkedCount atomic.Uint64
)

const parkedPrefix = "Go failure number "

func park(failure bodyFailure) *C.spry_error {
	text := fmt.Sprint(parkedPrefix, parkedCount.Add(1))
	parked.Store(text, failure)
	return C.spry_error_create(C.SPRY_ERROR_ARGUMENT, firstChar(append([]byte(text), 0)))
}

// checkBody is checkSequence for a call that may have run a body. It returns that body's own error, or repeats its
// panic.
func checkBody(failure *C.spry_error) error {
	err := checkSequence(failure)
	if err == nil {
		return nil
	}
	message := err.Error()
	found, isParked := parked.LoadAndDelete(message[max(strings.LastIndex(message, parkedPrefix), 0):])
	if !isParked {
		return err
	}
	if value := found.(bodyFailure).panicked; value != nil {
		panic(value)
	}
	return found.(bodyFailure).err
}
