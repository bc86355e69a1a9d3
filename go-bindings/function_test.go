package spry_test

import (
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"

	"spry"
)

func TestFunctionsTakeAndGiveEveryForm(t *testing.T) {
	defer guard(t)
	s := openScope(t)
	weights := s.Array([]float32{1, 10, 100})
	times := spry.Compile(func(x, k spry.Array) spry.Array { return x.Multiply(k) })
	both := spry.Compile(func(trace *spry.Scope, all ...spry.Array) (spry.Array, []spry.Array, error) {
		return times.Call(all[0], weights.Multiply(trace.Array([]float32{2}))), all[1:], nil
	})
	gives(t, times.Call(weights, 2), 2, 20, 200)
	gives(t, times.Call(s, ramp(3), 0.5), 0, 0.5, 1)
	results := must(both.CallAll(s.Array(ramp(3)), weights))
	gives(t, results[0], 0, 20, 400)
	gives(t, results[1], 1, 10, 100)

	first, second := make([]float32, 3), make([]int64, 1)
	ok(both.CallHost(s.Stream(), []any{first, second}, []float32{1, 1, 1}, 7))
	equal(t, append(first, float32(second[0])), 2, 20, 200, 7)
	ok(times.Warm(weights, weights))
	if text := must(times.Describe(weights, weights)); !strings.Contains(text, "multiply") {
		t.Error(text)
	}
	fails(t, times.Call(weights).Err(), spry.ErrArgument, "1 arguments were given; expected 2")
	fails(t, times.Call(ramp(3), 2).Err(), spry.ErrArgument, "no Array")
	fails(t, both.Call(weights, weights).Err(), spry.ErrArgument, "2 results")
	fails(t, spry.Compile(func(int) {}).Call(weights).Err(), spry.ErrArgument, "func(int)")
	ok(times.Close())
	fails(t, times.Call(weights, 2).Err(), spry.ErrHandle, "")
}

func TestAWarmCallEntersCOnce(t *testing.T) {
	defer guard(t)
	x, f := openScope(t).Array(ramp(3)), spry.Compile(func(x, k spry.Array) spry.Array { return x.Multiply(k) })
	ok(f.Call(x, 2).Err())
	settle()
	before := runtime.NumCgoCall()
	ok(f.Call(x, 3).Err())
	equal(t, []int64{runtime.NumCgoCall() - before}, 1)
}

func TestAFailureInATraceReachesTheCallerAndLeaksNothing(t *testing.T) {
	defer guard(t)
	x, mine := openScope(t).Array(ramp(3)), errors.New("mine")
	failing := func(fail func(spry.Array) (spry.Array, error)) *spry.Function {
		inner := spry.Compile(fail)
		outer := spry.Compile(func(x spry.Array) spry.Array { return inner.Call(x.Exp()) })
		t.Cleanup(func() { inner.Close(); outer.Close() })
		return outer
	}
	var escaped spry.Array
	returns := failing(func(x spry.Array) (spry.Array, error) { escaped = x.Exp(); return x, mine })
	chains := failing(func(x spry.Array) (spry.Array, error) { return x.Reshape(2).Exp(), nil })
	panics := failing(func(x spry.Array) (spry.Array, error) { x.Exp(); panic(mine) })
	exits := spry.Compile(func(x spry.Array) { x.Exp(); runtime.Goexit() })
	defer exits.Close()
	settle()
	before := stat("handles.live")

	equal(t, []error{returns.Call(x).Err()}, mine)
	fails(t, escaped.Exp().Err(), spry.ErrHandle, "")
	fails(t, chains.Call(x).Err(), spry.ErrArgument, "reshape")
	func() {
		defer func() { equal(t, []any{recover()}, any(mine)) }()
		panics.Call(x)
	}()
	var exited sync.WaitGroup
	exited.Add(1)
	go func() { defer exited.Done(); exits.Call(x) }()
	exited.Wait()
	equal(t, []uint64{stat("handles.live")}, before)
	gives(t, x.Multiply(2), 0, 2, 4)
}

func TestAFunctionReleasesItsCode(t *testing.T) {
	released := make(chan struct{})
	captured := new([64]int)
	runtime.AddCleanup(captured, func(c chan struct{}) { close(c) }, released)
	func(held *[64]int) { spry.Compile(func(x spry.Array) spry.Array { return x.Add(held[0]) }) }(captured)
	eventually(t, "releasing the code", func() bool {
		select {
		case <-released:
			return true
		default:
			return false
		}
	})
}

func TestLoopsAndBranches(t *testing.T) {
	defer guard(t)
	s := openScope(t)
	state := must(spry.WhileLoop(
		func(_, p spry.Array) spry.Array { return p.Less(100) },
		func(n, p spry.Array) (spry.Array, spry.Array) { return n.Add(1), p.Multiply(3) }, s, 0, 1))
	gives(t, spry.Stack(state), 5, 243)
	gives(t, must(spry.Cond(state[0].Greater(9), spry.Array.Square, spry.Array.Negative, state[1]))[0], -243)
}

func TestGoroutinesShareAFunction(t *testing.T) {
	defer guard(t)
	f, stream := spry.Compile(func(x, k spry.Array) spry.Array { return x.Multiply(k) }), open(t, "")
	var all sync.WaitGroup
	for worker := range 16 {
		all.Add(1)
		go func() {
			defer all.Done()
			defer guard(t)
			for round := range rounds(100) {
				out := make([]float32, 2+(worker+round)%7)
				ok(f.CallHost(stream, []any{out}, ramp(len(out)), round))
				equal(t, out[len(out)-1:], float32((len(out)-1)*round))
			}
		}()
	}
	all.Wait()
}
