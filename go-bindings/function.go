package spry

// #include "shim.h"
import "C"

import (
	"context"
	"errors"
	"reflect"
	"runtime"
)

// A Function is Go code on arrays that runs as one fused program. Any goroutine may call it.
//
// An argument is an [Array], a *[Buffer], a scalar, or a slice, which is copied and has one axis. The results belong to
// the newest scope among the arguments', or to a *[Scope] that is given before them.
type Function struct {
	handle
	room int // This is the most results that it can have.
	err  error
}

// Compile makes a function. The code is a func whose parameters are Arrays, of rank 0 for scalars, and may start with a
// *Scope and end in ...Array. It returns Arrays or []Array, and may end with an error.
//
// The code runs once for each set of argument types and layouts, inside the first call with that set. Its error or its
// panic reaches that caller. The arrays that it makes are freed when it returns, and have no values before. If the code
// is not such a func, every call says so.
func Compile(code any) *Function {
	b, err := newBody(code)
	if err != nil {
		return &Function{err: err}
	}
	context, err := register(b)
	if err != nil {
		return &Function{err: err}
	}
	var out C.spry_function
	if err := check(C.go_function_create(C.uintptr_t(context), &out)); err != nil {
		unregister(context)
		return &Function{err: err}
	}
	f := &Function{room: b.room}
	f.own(uint64(out.id), freeFunction)
	return f
}

func freeFunction(id uint64) error {
	return check(C.spry_function_free(C.spry_function{C.uint64_t(id)}))
}

func (f *Function) c() C.spry_function {
	if f == nil {
		return C.spry_function{}
	}
	return C.spry_function{C.uint64_t(f.id)}
}

// Close frees the function and its traces.
func (f *Function) Close() error {
	if f == nil {
		return nil
	}
	return f.close(freeFunction)
}

// open is that of the frame, for a function that may have failed to be made.
func (f *Function) open(fr *frame, args []any) (*Scope, error) {
	if f != nil {
		fr.fail(f.err)
	}
	return fr.open("the function", args)
}

// Call calls a function that has one result. Once warm, it enters C once.
func (f *Function) Call(args ...any) Array {
	var fr frame
	defer fr.close(args)
	scope, err := f.open(&fr, args)
	if err != nil {
		return failed(err)
	}
	first, count := fr.c()
	err = checkBody(C.spry_function_call(scope.c(), f.c(), first, count, &fr.numbers.out[0], 1, nil))
	runtime.KeepAlive(f)
	return scope.adopt(fr.numbers.out[0], err)
}

// CallAll calls a function that has any number of results.
func (f *Function) CallAll(args ...any) ([]Array, error) {
	var fr frame
	defer fr.close(args)
	defer keepAlive(f)
	scope, err := f.open(&fr, args)
	if err != nil {
		return nil, err
	}
	room := 0
	if f != nil {
		room = f.room
	}
	first, count := fr.c()
	out, given := fr.room(room), &fr.numbers.count
	err = checkBody(C.spry_function_call(scope.c(), f.c(), first, count, &out[0], C.size_t(len(out)), given))
	if err != nil {
		return nil, err
	}
	return scope.adoptAll(out[:*given])
}

// CallHost calls a function on a stream, waits, and copies each result in C order to a slice of its type and length.
func (f *Function) CallHost(s *Stream, results []any, args ...any) error {
	return f.CallHostContext(context.Background(), s, results, args...)
}

// CallHostContext is [Function.CallHost], which stops waiting when ctx ends. The work that it queued still runs.
func (f *Function) CallHostContext(ctx context.Context, s *Stream, results []any, args ...any) error {
	rooms := make([]host, len(results))
	for i, result := range results {
		var isSlice bool
		if rooms[i], isSlice = asHost(result); !isSlice {
			return argumentError("result %d is a %v; expected a slice of numbers", i, reflect.TypeOf(result))
		}
	}
	return s.wait(ctx, func() error { return f.callAndBlock(s, rooms, args) }, func() error {
		scope := NewScope(s)
		defer scope.Close()
		arrays, err := f.CallAll(append([]any{scope}, args...)...)
		if err == nil {
			err = checkRooms(arrays, rooms)
		}
		for i := 0; err == nil && i < len(arrays); i++ {
			err = s.download(ctx, arrays[i].c(), rooms[i].bytes())
		}
		if err == nil && len(arrays) == 0 {
			err = s.await(ctx)
		}
		return err
	})
}

func checkRooms(results []Array, rooms []host) error {
	if len(results) != len(rooms) {
		return argumentError("there are %d results; expected %d", len(results), len(rooms))
	}
	var wrong error
	for i, room := range rooms {
		if info, err := results[i].Info(); info.DType != room.dtype || info.Len != room.count {
			wrong = errors.Join(wrong, err, argumentError("results[%d] has %d %v; expected %d %v, for shape %v",
				i, room.count, room.dtype, info.Len, info.DType, info.Shape))
		}
	}
	return wrong
}

func (f *Function) callAndBlock(s *Stream, rooms []host, args []any) error {
	fr := frame{call: call{scope: &Scope{stream: s}}}
	defer fr.close(args)
	defer keepAlive(f, s)
	if _, err := f.open(&fr, args); err != nil {
		return err
	}
	results := make([]entry, len(rooms))
	for i, room := range rooms {
		results[i] = fr.pin(room)
	}
	first, count := fr.c()
	return checkBody(C.spry_function_call_host(s.c(), f.c(), first, count, cEntries(results), C.size_t(len(results))))
}

// Warm traces, compiles and plans what a call with such arguments needs, and runs nothing. [SaveBundle] then has its
// code.
func (f *Function) Warm(args ...any) error {
	var fr frame
	defer fr.close(args)
	defer keepAlive(f)
	scope, err := f.open(&fr, args)
	if err != nil {
		return err
	}
	first, count := fr.c()
	return checkBody(C.spry_function_warm(scope.c(), f.c(), first, count))
}

// Describe says what a call with such arguments runs, a line for each step, and why neighbours were not fused.
func (f *Function) Describe(args ...any) (string, error) {
	var fr frame
	defer fr.close(args)
	defer keepAlive(f)
	scope, err := f.open(&fr, args)
	if err != nil {
		return "", err
	}
	first, count := fr.c()
	var text *C.char
	err = checkBody(C.spry_function_describe(scope.c(), f.c(), first, count, &text))
	defer C.spry_string_free(text)
	return C.GoString(text), err
}
