package spry_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"spry"
)

func TestScalarsConvertAndBuffersBroadcast(t *testing.T) {
	defer guard(t)
	s, k := open(t, ""), scale()
	x, y := floats(s, 1, 2), floats(s, 0, 0)
	for _, three := range []any{3, uint(3), 3.0, float32(3), int8(3), spry.NewFloat16(3), floats(s, 3)} {
		ok(s.Fill(y, 0))
		ok(s.Launch(k, three, x, y))
		holds(t, s, y, 3, 6)
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	defer guard(t)
	s, k := open(t, ""), scale()
	x := floats(s, 1, 2)
	fails(t, s.Launch(k, "2", x, x), spry.ErrArgument, "argument 0 is a string")
	fails(t, s.Launch(k, 2, []float32{1, 2}, x), spry.ErrArgument, "LaunchHost")
	fails(t, s.LaunchHost(k, 2, []uintptr{1, 2}, x), spry.ErrArgument, "argument 1 is a []uintptr")
	fails(t, s.Launch(k, 2, nil, x), spry.ErrArgument, "")
	fails(t, s.Launch(k), spry.ErrArgument, "3")
	fails(t, s.Launch(k, 2, floats(s, 1, 2, 3), x), spry.ErrArgument, "")
	fails(t, s.LaunchText("T x", "T y", "y = x;\ny = missing;", nil, x, x), spry.ErrCompile, "missing")
	holds(t, s, x, 1, 2)
}

func TestEveryOptionArrives(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	options := &spry.KernelOptions{
		Name:          "all_options",
		Preamble:      "__device__ float twice(float v) { return 2 * v; }" + strings.Repeat(" ", 1000),
		LoopPrep:      "const float offset = OFFSET;",
		AfterLoop:     "done[0] = 1;",
		CompilerFlags: "-DOFFSET=10",
		FastMath:      true,
		Checked:       true,
	}
	k := must(spry.NewKernel("", "raw float32 y, raw float32 done", "y[i] = twice(i) + offset", options))
	y, done := floats(s, 0, 0), floats(s, 0)
	ok(s.Launch(k, y, done, spry.Size(2)))
	holds(t, s, y, 10, 12)
	holds(t, s, done, 1)
	if source := must(k.Source("hip", nil, y, done, spry.Size(2))); !strings.Contains(source, "spry_all_options") {
		t.Errorf("the source lacks the kernel's name:\n%s", source)
	}
	err := s.Launch(k, y, done, spry.Size(3))
	if err == nil {
		err = s.Sync()
	}
	fails(t, err, spry.ErrKernelFault, "all_options")
}

func TestReduction(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	k := must(spry.NewReduction("T x", "T y", "x", "a + b", "y = a / 2", "0", &spry.KernelOptions{ReduceType: "int64"}))
	x, y := must(spry.FromSlice(s, []int8{100, 100, 1, 3}, 2, 2)), must(spry.New[int8](s, 2))
	ok(s.Reduce(k, spry.Axes{1}, x, y))
	holds(t, s, y, 100, 2)
	fails(t, s.Reduce(k, make(spry.Axes, 40), x, y), spry.ErrArgument, "")
}

func TestOneDefinitionCompilesAndLoadsOnce(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	x := floats(s, 0)
	ok(spry.ClearKernelCache())
	built := func() uint64 { return stat("kernel.compiles") + stat("kernel.disk_hits") }
	builtBefore, loadsBefore := built(), stat("kernel.loads")
	for range 500 {
		k := must(spry.NewKernel("", "float32 count", "count += 1", nil))
		ok(s.Launch(k, x))
		ok(k.Close())
		ok(s.LaunchText("", "float32 count", "count += 1", nil, x))
	}
	holds(t, s, x, 1000)
	equal(t, []uint64{built() - builtBefore, stat("kernel.loads") - loadsBefore}, 1, 1)
}

// deep calls f at a depth at which, for some values, the stack has to move during the call.
func deep(depth int, f func()) {
	if depth == 0 {
		f()
		return
	}
	deep(depth-1, f)
}

func TestSlicesOnAMovingStack(t *testing.T) {
	defer guard(t)
	s, k := open(t, ""), scale()
	for depth := range 600 {
		result := make(chan [2]float32)
		go deep(depth, func() {
			in, out := [2]float32{1, float32(depth)}, [2]float32{}
			if err := s.LaunchHost(k, 2, in[:], out[:]); err != nil {
				t.Error(err)
			}
			result <- out
		})
		if got := <-result; got != [2]float32{2, float32(2 * depth)} {
			t.Fatalf("depth %d: got %v", depth, got)
		}
	}
}

func TestManySlicesAmongOtherArguments(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	k := must(spry.NewKernel("T a, T b, T c, T d, T e, T f, T g, T h, T j", "T y, T z",
		"y = a + b + c + d + e + f + g + h + j; z += j", nil))
	pair := func(value float32) []float32 { return []float32{value, -value} }
	y, z := pair(0), pair(1000)
	ok(s.LaunchHost(k, pair(1), 0, pair(2), floats(s, 4, -4), pair(8), pair(16), pair(32), pair(64), pair(128), y, z))
	equal(t, slices.Concat(y, z), 255, -255, 1128, -1128)
	none := []float32{}
	ok(s.LaunchHost(k, none, none, none, none, none, none, none, none, none, none, []float32(nil)))
}

func TestWarmCallsDoNotAllocate(t *testing.T) {
	defer guard(t)
	s, k := open(t, ""), scale()
	x, y, z := floats(s, 1), floats(s, 0), must(spry.New[complex64](s, 1))
	program := must(s.Record(func(r *spry.Recorder) error { return r.Launch(k, must(r.Mark(1.0)), x, y) }))
	var batch spry.Batch
	batch.Launch(k, 2, x, y)
	a, host := 0.5, []float32{1}
	for name, call := range map[string]func() error{
		"Launch":     func() error { return s.Launch(k, a, x, y) },
		"LaunchHost": func() error { return s.LaunchHost(k, a, []float32{float32(a)}, host) },
		"LaunchText": func() error { return s.LaunchText("T a, T x", "T y", "y = a * x", nil, a, x, y) },
		"Upload":     func() error { return x.Upload(s, []float32{float32(a)}) },
		"Download":   func() error { return y.Download(s, host) },
		"Fill":       func() error { return s.Fill(y, a) },
		"FFT":        func() error { return s.FFT(x, z, &spry.FFTOptions{Axes: spry.Axes{0}}) },
		"Run":        func() error { return s.Run(program, a) },
		"RunHost":    func() error { return s.RunHost(program, a) },
		"RunBatch":   func() error { return s.RunBatch(&batch) },
		"Sync":       s.Sync,
	} {
		if allocations := testing.AllocsPerRun(100, func() { a++; ok(call()) }); allocations != 0 {
			t.Errorf("%s makes %v allocations", name, allocations)
		}
	}
}

func TestGoroutinesGetTheirOwnResultsAndErrors(t *testing.T) {
	shared, k := open(t, ""), scale()
	var group sync.WaitGroup
	for worker := range 16 {
		s := shared
		if worker%2 == 0 {
			s = open(t, "")
		}
		group.Add(1)
		go func() {
			defer group.Done()
			defer guard(t)
			name := "worker." + string(rune('a'+worker))
			for round := range 50 {
				x := floats(s, float32(round))
				ok(s.Launch(k, worker, x, x))
				holds(t, shared, x, float32(worker*round))
				fails(t, errorOf(spry.Stat(name)), spry.ErrArgument, name)
			}
		}()
	}
	group.Wait()
}

func TestWholeCUDAKernel(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	k := must(spry.NewCUDAKernel(`extern "C" __global__ void shift(const float *x, int by, float *y) {
		const int at = blockIdx.y * blockDim.x + threadIdx.x;
		y[at] = x[at] + by;
	}`, spry.CUDASource, "shift", nil))
	x, y := floats(s, ramp(6)...), floats(s, make([]float32, 6)...)
	err := s.LaunchGrid(k, spry.Grid{Blocks: [3]uint32{1, 2}, Threads: [3]uint32{3}}, spry.Const(x), int32(10), y)
	if onCPU(s) {
		fails(t, err, spry.ErrUnsupported, "")
		return
	}
	ok(err)
	holds(t, s, y, 10, 11, 12, 13, 14, 15)
}

func TestACooperativeGridMustFitTheCard(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	if onCPU(s) {
		t.Skip("needs a GPU")
	}
	k := must(spry.NewCooperativeKernel("__global__ void count(float *y) { atomicAdd(y, 1.0f); }", spry.CUDASource, "count", nil))
	y := floats(s, 0)
	ok(s.LaunchGrid(k, spry.Grid{Blocks: [3]uint32{4}, Threads: [3]uint32{32}}, y))
	fails(t, s.LaunchGrid(k, spry.Grid{Blocks: [3]uint32{1000000}, Threads: [3]uint32{32}}, y), spry.ErrDevice, "TOO_LARGE")
	holds(t, s, y, 128)
}
