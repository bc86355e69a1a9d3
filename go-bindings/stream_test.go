package spry_test

import (
	"testing"
	"time"

	"spry"
)

func TestEvents(t *testing.T) {
	defer guard(t)
	s, other := open(t, ""), open(t, "")
	began := time.Now()
	start := must(s.RecordEvent())
	ok(start.Sync())
	time.Sleep(5 * time.Millisecond)
	end := must(s.RecordEvent())
	ok(other.WaitFor(end))
	ok(other.Sync())
	equal(t, []bool{must(end.Done()), must(other.Idle())}, true, true)
	if elapsed := must(end.Since(start)); elapsed < 2*time.Millisecond || elapsed > time.Since(began)+time.Millisecond {
		t.Errorf("%v between events 5 ms apart", elapsed)
	}
}

func TestCUDAStreamAndPointerRoundTrip(t *testing.T) {
	defer guard(t)
	s := openGPU(t)
	imported := must(spry.ImportStream(must(s.Device()).ID, must(s.Export())))
	defer imported.Close()
	x := floats(s, 1, 2)
	defer x.Close()
	alias := must(spry.Import[float32](imported, must(x.Export(imported)), 2, nil))
	ok(imported.Launch(scale(), 4, alias, alias))
	ok(alias.Close())
	holds(t, s, x, 4, 8)
	fails(t, errorOf(spry.Wrap(s, []float32{1}, nil)), spry.ErrArgument, "CPU stream")
}
