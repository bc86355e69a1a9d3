package spry_test

import (
	"fmt"
	"runtime"
	"testing"

	"spry"
)

func openScope(t *testing.T) *spry.Scope {
	s := spry.NewScope(open(t, ""))
	t.Cleanup(func() { s.Close() })
	return s
}

func gives(t *testing.T, x spry.Array, want ...float32) {
	t.Helper()
	equal(t, must(spry.ToSlice[float32](x)), want...)
}

func TestMethodsChainWithScalarsAndOptions(t *testing.T) {
	defer guard(t)
	s := openScope(t)
	x := s.Array(ramp(6), 2, -1)
	gives(t, x.Subtract(x.Max(spry.Axis(-1), spry.KeepDims())).Multiply(2), -4, -2, 0, -4, -2, 0)
	gives(t, spry.Scalar(1).Subtract(x).Index(1), -2, -3, -4)
	gives(t, x.Index(spry.Ellipsis, spry.Stride(spry.End, spry.Beginning, -2)), 2, 0, 5, 3)
	gives(t, x.Index(0, spry.Stride(spry.Beginning, spry.Beginning, -1)))
	gives(t, spry.Concat([]spry.Array{x, x}, spry.Axis(spry.AllAxes...)).Index(spry.Span(5, 7)), 5, 0)
	gives(t, s.Arange(3, nil, nil, spry.WithDType(spry.F32)).Clip(1, nil), 1, 1, 2)
	equal(t, x.RFFT(spry.WithN(8), spry.WithNorm("ortho")).Index(spry.Whole, spry.NewAxis).Shape(), 2, 1, 5)
	equal(t, []spry.DType{x.Multiply(0.5).DType(), must(spry.ResultType(spry.U8, spry.I8))}, spry.F32, spry.I16)
	equal(t, []int{len(must(s.Zeros([]int{20}).Unstack()))}, 20)
	ok(x.Index(0).Assign(7))
	ok(x.Update("add", 1))
	equal(t, []string{fmt.Sprint(x)}, "[[8. 8. 8.]\n [4. 5. 6.]]")
	equal(t, []int64{must(spry.Item[int64](x.ArgMin()))}, 3)
}

func TestPrimitivesTakeArrayKeysAndGiveNamedResults(t *testing.T) {
	defer guard(t)
	s := openScope(t)
	x, rows := s.Array(ramp(6), 3, 2), s.Array([]int32{2, 0, 2})
	gives(t, x.Index(rows, 1), 5, 1, 5)
	ok(x.Scatter([]any{rows, 0}, 1, spry.WithOperation("add")))
	values, positions := x.TopK(1, spry.Axis(0))
	gives(t, values, 6, 5)
	gives(t, positions, 2, 2)
	counts, edges := x.Histogram(spry.WithBins(2), spry.WithRange(0, 8), spry.WithWeights(x))
	gives(t, counts, 7, 11)
	gives(t, edges, 0, 4, 8)
	greatest := must(spry.NewReduction("T x", "T y", "x", "max(a, b)", "y = a", "-9", nil))
	gives(t, must(greatest.Scan(x.Negative(), spry.Axis(0)))[0], -1, -1, -1, -1, -1, -1)
	values, positions = x.TopK(9)
	fails(t, values.Err(), spry.ErrArgument, "top_k")
	fails(t, positions.Err(), spry.ErrArgument, "top_k")
}

func TestAChainCarriesItsFirstError(t *testing.T) {
	defer guard(t)
	s := openScope(t)
	x := s.Array(ramp(6), 2, 3)
	bad := x.Add(s.Array(ramp(4)))
	for _, err := range []error{
		bad.Exp().Reshape(99).Sum().Err(), x.Add(bad).Err(), errorOf(spry.ToSlice[float32](bad)), x.Assign(bad),
		errorOf(spry.Item[float32](bad)), s.View(bad).Err(), s.Stream().Launch(scale(), 2, bad, x),
	} {
		fails(t, err, spry.ErrArgument, "add(float32 [2, 3], float32 [4])")
	}
	fails(t, x.Sum(spry.WithN(3)).Err(), spry.ErrArgument, `"WithN"; expected one of [Axis KeepDims WithDType]`)
	fails(t, x.ArgMax(spry.Axis(0, 1)).Err(), spry.ErrArgument, "2 axes")
	fails(t, x.ReshapeWith([]int{6}, spry.WithCopy(false)).Index("1").Err(), spry.ErrArgument, "string")
	fails(t, x.MatrixTranspose().ReshapeWith([]int{6}, spry.WithCopy(false)).Err(), spry.ErrArgument, "reshape")
	fails(t, x.Add("1").Err(), spry.ErrArgument, "add was given a string")
	fails(t, spry.Scalar(1).Add(2).Err(), spry.ErrArgument, "no Array")
	fails(t, spry.Array{}.Exp().Err(), spry.ErrHandle, "zero value")
	fails(t, x.Download(make([]float32, 5)), spry.ErrArgument, "")
	fails(t, errorOf(spry.AsBuffer[int32](x)), spry.ErrArgument, "float32")
}

func TestAScopeFreesAllThatWasMadeInIt(t *testing.T) {
	defer guard(t)
	outer := openScope(t)
	weights := outer.Array(ramp(4))
	settle()
	before := stat("handles.buffers")
	inner := spry.NewScope(outer.Stream())
	product := weights.Multiply(inner.Array(ramp(8), 2, 4)).Index(1)
	inner.View(weights).Multiply(2)
	kept, buffer := outer.View(product), must(spry.AsBuffer[float32](product))
	ok(inner.Close())
	equal(t, []uint64{stat("handles.buffers") - before}, 2)
	gives(t, kept, 0, 5, 12, 21)
	holds(t, outer.Stream(), buffer, 0, 5, 12, 21)
	fails(t, product.Exp().Err(), spry.ErrHandle, "")
	fails(t, inner.Zeros([]int{1}).Err(), spry.ErrHandle, "scope is closed")

	// A freed slot is used again, and closing its old array twice leaves the new one alone.
	ok(kept.Close())
	next := weights.Multiply(2)
	ok(kept.Close())
	gives(t, next, 0, 2, 4, 6)
	ok(next.Close())
	ok(buffer.Close())

	spry.NewScope(outer.Stream()).Array(ramp(4)).Multiply(2)
	eventually(t, "collecting a dropped scope", func() bool { return stat("handles.buffers") == before })
	runtime.KeepAlive(weights)
}

func TestNamedTypesCountAsTheirUnderlyingOnes(t *testing.T) {
	defer guard(t)
	type volt float32
	type samples []float32
	type level int8
	s := openScope(t)
	volts, out := make([]volt, 2), make(samples, 2)
	ok(s.Array(samples{1, 2}).Multiply(volt(2)).Multiply(level(-3)).Download(volts))
	equal(t, volts, -6, -12)
	ok(s.Stream().LaunchHost(scale(), volt(0.5), volts, out))
	equal(t, out, -3, -6)
	type halves []spry.Float16
	equal(t, []spry.DType{s.Array([]int{1}).DType(), s.Array(halves{0}).DType()}, spry.I64, spry.F16)
	fails(t, s.Array([]string{""}).Err(), spry.ErrArgument, "[]string")
}

func TestKernelsApplyAsOperations(t *testing.T) {
	defer guard(t)
	x := openScope(t).Array(ramp(4), 2, 2)
	squares := must(spry.NewReduction("T x", "T y", "x * x", "a + b", "y = a", "0", nil))
	gives(t, squares.Apply(scale().Apply(2, x), spry.Axis(1)), 4, 52)
	gives(t, must(scale().ApplyAll(x, x))[0], 0, 1, 4, 9)
}
