package spry

// #include "shim.h"
import "C"

import "errors"

// WhileLoop replaces the state with what body makes of it for as long as condition gives true, and returns the last
// state. The loop runs on the device. Both funcs are of the sort that [Compile] takes, and the state is given as a
// function's arguments are. A scalar in it becomes an array of rank 0.
func WhileLoop(condition, body any, state ...any) ([]Array, error) {
	var fr frame
	return fr.runBodies("while_loop", condition, body, state,
		func(stream C.spry_stream, context C.uintptr_t, out []C.spry_buffer) *C.spry_error {
			first, count := fr.c()
			fr.numbers.count = count
			return C.go_while_loop(stream, context, first, count, &out[0])
		})
}

// Cond returns the results of ifTrue or of ifFalse on the operands, by the one element of predicate. Both are traced,
// as in [WhileLoop], and the device runs one.
func Cond(predicate Array, ifTrue, ifFalse any, operands ...any) ([]Array, error) {
	var fr frame
	defer keepAlive(predicate)
	cPredicate := fr.array(predicate)
	return fr.runBodies("cond", ifTrue, ifFalse, operands,
		func(stream C.spry_stream, context C.uintptr_t, out []C.spry_buffer) *C.spry_error {
			first, count := fr.c()
			return C.go_cond(stream, cPredicate, context, first, count, &out[0], C.size_t(len(out)), &fr.numbers.count)
		})
}

// runBodies makes a call that traces two funcs, and that leaves the number of its results in the frame.
func (f *frame) runBodies(name string, firstCode, secondCode any, args []any,
	function func(C.spry_stream, C.uintptr_t, []C.spry_buffer) *C.spry_error) ([]Array, error) {
	defer f.close(args)
	scope, err := f.open(name, args)
	if err != nil {
		return nil, err
	}
	first, firstErr := newBody(firstCode)
	second, secondErr := newBody(secondCode)
	if err := errors.Join(firstErr, secondErr); err != nil {
		return nil, err
	}
	context, err := register(first, second)
	if err != nil {
		return nil, err
	}
	defer unregister(context)
	out := f.room(max(first.room, len(f.args)))
	if err := checkBody(function(scope.c(), C.uintptr_t(context), out)); err != nil {
		return nil, err
	}
	return scope.adoptAll(out[:f.numbers.count])
}
