package spry_test

import (
	"math/cmplx"
	"testing"

	"spry"
)

func near(t *testing.T, s *spry.Stream, b *spry.Buffer[complex128], want ...complex128) {
	t.Helper()
	got := must(b.ToSlice(s))
	for i := range want {
		if !(cmplx.Abs(got[i]-want[i]) < 1e-12) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestFFTOptions(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	for _, c := range []struct {
		options *spry.FFTOptions
		want    []complex128
	}{
		{nil, []complex128{3, -1, 7, -1}},
		{&spry.FFTOptions{OverwriteInput: true}, []complex128{3, -1, 7, -1}},
		{&spry.FFTOptions{Axes: spry.Axes{0}}, []complex128{4, 6, -2, -2}},
		{&spry.FFTOptions{Axes: spry.Axes{}}, []complex128{1, 2, 3, 4}},
		{&spry.FFTOptions{Axes: spry.AllAxes, Norm: spry.NormOrtho}, []complex128{5, -1, -2, 0}},
		{&spry.FFTOptions{Inverse: true}, []complex128{1.5, -0.5, 3.5, -0.5}},
		{&spry.FFTOptions{Inverse: true, Norm: spry.NormForward}, []complex128{3, -1, 7, -1}},
	} {
		in := func() *spry.Buffer[complex128] { return must(spry.FromSlice(s, []complex128{1, 2, 3, 4}, 2, 2)) }
		direct, planned, batched := in(), in(), in()
		ok(s.FFT(in(), direct, c.options))
		ok(s.RunFFT(must(s.PlanFFT(in(), in(), c.options)), in(), planned))
		var batch spry.Batch
		batch.FFT(in(), batched, c.options)
		ok(s.RunBatch(&batch))
		for _, out := range []*spry.Buffer[complex128]{direct, planned, batched} {
			near(t, s, out, c.want...)
		}
	}
}

func TestRealPlanOutlivesTheCache(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	in, out := must(spry.FromSlice(s, []float64{0, 1, 0, 0})), must(spry.New[complex128](s, 3))
	plan := must(s.PlanFFT(in, out, nil))
	ok(spry.ClearFFTCache())
	equal(t, []uint64{stat("fft.plans_cached")}, 0)
	ok(s.RunFFT(plan, in, out))
	near(t, s, out, 1, -1i, -1)
	fails(t, s.FFT(in, must(spry.New[complex128](s, 4)), nil), spry.ErrArgument, "3")
}
