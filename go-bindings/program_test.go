package spry_test

import (
	"errors"
	"strings"
	"testing"

	"spry"
)

func TestBatch(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	y, total := floats(s, 0, 0), must(spry.New[float32](s))
	var batch spry.Batch
	batch.Copy(floats(s, 1, 2), y)
	batch.Launch(scale(), 3, y, y)
	batch.Reduce(must(spry.NewReduction("T x", "T y", "x * x", "a + b", "y = a", "0", nil)), spry.AllAxes, y, total)
	settle() // Only the batch refers to the kernels and the source now.
	for range 2 {
		ok(s.RunBatch(&batch))
		holds(t, s, total, 45)
	}

	for _, bad := range []any{"text", floats(s, 1, 2, 3)} {
		batch.Reset()
		batch.Launch(scale(), 0, y, y)
		batch.Launch(scale(), 2, bad, y)
		fails(t, s.RunBatch(&batch), spry.ErrArgument, "command 1 (launch)")
		holds(t, s, y, 3, 6)
	}
	batch.Reset()
	ok(s.RunBatch(&batch))
}

func TestMarksAreReplacedForOneRun(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	x, y := floats(s, 1, 2), floats(s, 0, 0)
	program := must(s.Record(func(r *spry.Recorder) error {
		factor := must(r.Mark(2.0))
		return r.Launch(scale(), factor, must(r.Mark(x)), must(r.Mark(y)))
	}))
	holds(t, s, y, 0, 0)
	settle()

	ok(s.Run(program, 3.0, floats(s, 10, 20), nil))
	holds(t, s, y, 30, 60)
	ok(s.Run(program))
	holds(t, s, y, 2, 4)
	out := make([]float32, 2)
	ok(s.RunHost(program, nil, []float32{5, 6}, out))
	equal(t, out, 10, 12)
	fails(t, s.Run(program, 3.0), spry.ErrArgument, "3")
}

func TestTemporariesAndTheirViewsAreFusedAway(t *testing.T) {
	defer guard(t)
	s, k := open(t, ""), scale()
	x, y := floats(s, 1, 2), floats(s, 0, 0)
	var between, view *spry.Buffer[float32]
	program := must(s.Record(func(r *spry.Recorder) error {
		between = must(spry.Temporary[float32](r, 2))
		view = must(between.Reshape(2))
		first := make(chan error)
		go func() { first <- r.Launch(k, 2, x, between) }()
		return errors.Join(<-first, r.Launch(k, 5, view, y))
	}))
	fails(t, errorOf(between.Info()), spry.ErrHandle, "")
	fails(t, errorOf(view.Info()), spry.ErrHandle, "")
	before := stat("kernel.launches")
	ok(s.Run(program))
	equal(t, []uint64{stat("kernel.launches") - before}, 1)
	holds(t, s, y, 10, 20)
	if text := must(program.Describe()); !strings.Contains(text, "\n1. ") || strings.Contains(text, "\n2. ") {
		t.Errorf("want one step; got:\n%s", text)
	}
}

func TestFailedRecordingLeavesNothing(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	settle()
	before, mine := stat("handles.live"), errors.New("changed my mind")
	var kept *spry.Recorder
	program, err := s.Record(func(r *spry.Recorder) error {
		kept = r
		must(spry.Temporary[float32](r, 8))
		if r.Sync() == nil {
			t.Error("a recorder let Sync through")
		}
		return mine
	})
	if program != nil || err != mine || stat("handles.live") != before {
		t.Errorf("got %v, %v and %d handles, from %d", program, err, stat("handles.live"), before)
	}
	fails(t, errorOf(kept.Mark(1)), spry.ErrHandle, "")
}
