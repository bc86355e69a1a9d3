package spry_test

import (
	"context"
	"errors"
	"runtime/pprof"
	"sync"
	"testing"
	"time"

	"spry"
)

// everyWait lists the calls that wait, for a stream whose buffer holds 1, 2.
func everyWait(t *testing.T, s *spry.Stream) map[string]func(context.Context) error {
	b, shared, k := floats(s, 1, 2), must(spry.NewShared[float32](s, 2)), scale()
	x, f := spry.NewScope(s).View(b), spry.Compile(spry.Array.Negative)
	p := must(s.Record(func(r *spry.Recorder) error { return r.Launch(k, 1, b, shared) }))
	check := func(got []float32, err error, want ...float32) error {
		if err == nil {
			equal(t, got, want...)
		}
		return err
	}
	return map[string]func(context.Context) error{
		"Sync":  s.SyncContext,
		"Event": func(ctx context.Context) error { return must(s.RecordEvent()).SyncContext(ctx) },
		"Since": func(ctx context.Context) error {
			start := must(s.RecordEvent())
			return errorOf(must(s.RecordEvent()).SinceContext(ctx, start))
		},
		"Data":    func(ctx context.Context) error { return errorOf(shared.DataContext(ctx, s, spry.Read)) },
		"RunHost": func(ctx context.Context) error { return s.RunHostContext(ctx, p) },
		"Buffer": func(ctx context.Context) error {
			got, err := b.ToSliceContext(ctx, s)
			return check(got, err, 1, 2)
		},
		"Array": func(ctx context.Context) error {
			got, err := spry.ToSliceContext[float32](ctx, x.Flip())
			return check(got, err, 2, 1)
		},
		"LaunchHost": func(ctx context.Context) error {
			got := make([]float32, 2)
			return check(got, s.LaunchHostContext(ctx, k, 2, b, got), 2, 4)
		},
		"CallHost": func(ctx context.Context) error {
			got := make([]float32, 2)
			return check(got, f.CallHostContext(ctx, s, []any{got}, b), -1, -2)
		},
	}
}

func TestEveryWaitTakesAContext(t *testing.T) {
	defer guard(t)
	for name, wait := range everyWait(t, open(t, "")) {
		ctx, cancel := context.WithCancel(context.Background())
		ok(wait(ctx))
		cancel()
		if err := wait(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("%s gave %v after its context ended", name, err)
		}
	}
}

func TestWaitsEndWithTheirContextAndHoldFewThreads(t *testing.T) {
	defer guard(t)
	s := openGPU(t)
	waits := everyWait(t, s)
	// The kernel runs until the host sets a flag.
	flag := must(spry.NewShared[int32](s, 1))
	defer flag.Close()
	value := must(flag.Data(spry.ReadWrite))
	spin := must(spry.NewKernel("", "raw int32 flag", "while (*(volatile int *)&flag[0] == 0) {}", nil))
	ok(s.Warm(spin, nil, flag, spry.Size(1)))
	for _, wait := range waits {
		ok(wait(t.Context()))
		ok(wait(context.Background()))
	}
	value[0] = 0
	ok(s.Launch(spin, flag, spry.Size(1)))
	release := time.AfterFunc(20*time.Second, func() { value[0] = 1 })

	for name, wait := range waits {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Millisecond)
		if err := wait(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s gave %v behind a kernel that has not ended", name, err)
		}
		cancel()
	}
	threads := pprof.Lookup("threadcreate").Count()
	var all sync.WaitGroup
	for range 200 {
		for _, name := range []string{"Sync", "Buffer"} {
			all.Add(1)
			go func() {
				defer all.Done()
				defer guard(t)
				ok(waits[name](context.Background()))
			}()
			time.Sleep(500 * time.Microsecond)
		}
	}
	if grown := pprof.Lookup("threadcreate").Count() - threads; grown > 100 {
		t.Errorf("400 waiting goroutines took %d more threads", grown)
	}
	release.Reset(0)
	all.Wait()
}
