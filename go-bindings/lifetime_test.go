package spry_test

import (
	"errors"
	"io"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"spry"
)

const mebibyte = 1 << 20

// oneOfEach returns objects, and for each a call that uses it.
func oneOfEach(s *spry.Stream) map[io.Closer]func() error {
	z := must(spry.New[complex64](s, 4))
	stream, buffer, kernel := must(spry.NewStream("")), floats(s, 1), scale()
	event, plan := must(s.RecordEvent()), must(s.PlanFFT(z, z, nil))
	program := must(s.Record(func(r *spry.Recorder) error { return r.Fill(z, 0) }))
	x := floats(s, 1)
	return map[io.Closer]func() error{
		stream:  stream.Sync,
		buffer:  func() error { return s.Launch(scale(), 1, buffer, x) },
		kernel:  func() error { return s.Launch(kernel, 1, x, x) },
		event:   event.Sync,
		plan:    func() error { return s.RunFFT(plan, z, z) },
		program: func() error { return s.Run(program) },
	}
}

func TestCloseIsIdempotentAndSafeDuringUse(t *testing.T) {
	defer guard(t)
	for object, use := range oneOfEach(open(t, "")) {
		ok(use())
		var group sync.WaitGroup
		for range 4 {
			group.Add(1)
			go func() {
				defer group.Done()
				if err := use(); err != nil && !errors.Is(err, spry.ErrHandle) {
					t.Errorf("using a %T: %v", object, err)
				}
				if err := object.Close(); err != nil {
					t.Errorf("closing a %T: %v", object, err)
				}
			}()
		}
		group.Wait()
		fails(t, use(), spry.ErrHandle, "")
	}
}

func TestNilAndZeroObjectsAreErrors(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	var (
		stream *spry.Stream
		buffer *spry.Buffer[float32]
	)
	for _, err := range []error{
		stream.Sync(), new(spry.Stream).Sync(), s.Launch(nil), s.LaunchHost(nil), s.Launch(scale(), 1, buffer, buffer),
		s.Run(nil), s.WaitFor(nil), s.RunFFT(nil, nil, nil),
		errorOf(buffer.Reshape(1)), errorOf(buffer.Data(spry.Read)),
	} {
		fails(t, err, spry.ErrHandle, "")
	}
	for _, object := range []io.Closer{
		stream, buffer, new(spry.Stream),
		(*spry.Kernel)(nil), (*spry.Event)(nil), (*spry.FFTPlan)(nil), (*spry.Program)(nil),
	} {
		ok(object.Close())
	}
}

func TestDroppedObjectsAreFreed(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	settle()
	before := stat("handles.live")
	objects := oneOfEach(s)
	if live := stat("handles.live"); live < before+uint64(len(objects)) {
		t.Errorf("%d handles for %d more objects than %d", live, len(objects), before)
	}
	runtime.KeepAlive(objects)
	eventually(t, "freeing", func() bool { return stat("handles.live") <= before })
}

func TestLastUseIsTheCallInProgress(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	var stop atomic.Bool
	defer stop.Store(true)
	go func() {
		for !stop.Load() {
			runtime.GC()
		}
	}()
	y, out := floats(s, 0), []float32{0}
	for round := range rounds(1000) {
		value := float32(round)
		ok(s.Launch(scale(), 2, floats(s, value), y))
		ok(s.LaunchHost(scale(), y, floats(s, 2), out))
		ok(must(floats(s, out[0]).Reshape(1, 1)).Download(s, out))
		if out[0] != 4*value {
			t.Fatalf("got %v, want %v", out[0], 4*value)
		}
	}
}

// overwriteFreeMemory collects, and fills whatever blocks of this size that frees.
func overwriteFreeMemory(s *spry.Stream, count int) {
	settle()
	for range 16 {
		b := must(spry.NewShared[float32](s, count))
		defer b.Close()
		ok(s.Fill(b, -1))
	}
	ok(s.Sync())
}

func TestLastUseIsASlice(t *testing.T) {
	defer guard(t)
	const count = 4096
	s := open(t, "")
	shared := func() *spry.Buffer[float32] {
		b := must(spry.NewShared[float32](s, count))
		ok(b.Upload(s, ramp(count)))
		return b
	}
	check := func(data []float32) {
		overwriteFreeMemory(s, count)
		equal(t, []float32{data[1], data[count-1]}, 1, count-1)
	}
	check(must(shared().Data(spry.Read)))
	check(must(must(spry.Wrap(open(t, "cpu"), ramp(count), nil)).Data(spry.Read)))
	ok(shared().WithData(spry.Read, check))
	closed := shared()
	ok(closed.WithData(spry.Read, func(data []float32) {
		ok(closed.Close())
		check(data)
	}))
}

// limitMemory leaves this much room above what is in use, and stops the collector from running by itself.
func limitMemory(t *testing.T, room int) {
	settle()
	ok(spry.TrimMemory(""))
	configure(t, "memory.limit_bytes", strconv.Itoa(int(stat("memory.bytes_reserved"))+room))
	percent := debug.SetGCPercent(-1)
	t.Cleanup(func() { debug.SetGCPercent(percent) })
}

func dropBuffers(t *testing.T, s *spry.Stream, goroutines, count int) {
	var group sync.WaitGroup
	for range goroutines {
		group.Add(1)
		go func() {
			defer group.Done()
			defer guard(t)
			for range count / goroutines {
				must(spry.New[uint8](s, mebibyte))
			}
		}()
	}
	group.Wait()
}

func TestDroppedBuffersAreNoFalseExhaustion(t *testing.T) {
	defer guard(t)
	limitMemory(t, 192*mebibyte)
	dropBuffers(t, open(t, ""), 1, rounds(100_000))
	dropBuffers(t, open(t, ""), 8, rounds(10_000))
}

func TestDroppedBuffersAreCollectedWithNoLimit(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	ok(spry.TrimMemory(""))
	dropBuffers(t, s, 1, 4000)
	if peak := stat("memory.bytes_peak"); peak > 1024*mebibyte {
		t.Errorf("memory in use reached %d MiB", peak/mebibyte)
	}
}

func TestRealExhaustionIsAnErrorAndPasses(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	limitMemory(t, 128*mebibyte)
	held := must(spry.New[uint8](s, 96*mebibyte))
	fails(t, errorOf(spry.New[uint8](s, 96*mebibyte)), spry.ErrOutOfMemory, "")
	runtime.KeepAlive(held)

	// Recording asks for its memory only at the end, by when held is garbage.
	var result *spry.Buffer[uint8]
	program := must(s.Record(func(r *spry.Recorder) error {
		result = must(spry.New[uint8](r.Stream, 96*mebibyte))
		return r.Fill(result, 7)
	}))
	ok(s.Run(program))
	holds(t, s, must(result.Slice(0, -1, spry.End, 1)), 7)
}
