package spry_test

import (
	"reflect"
	"testing"

	"spry"
)

// checkType sends values through each path that names T: as a buffer, and as a scalar.
func checkType[T spry.Element](t *testing.T, s *spry.Stream, name string, first, second T) {
	t.Run(name, func(t *testing.T) {
		defer guard(t)
		b := must(spry.FromSlice(s, []T{first, second}))
		equal(t, []string{spry.DTypeOf[T]().String(), must(b.Info()).DType.String()}, name, name)
		holds(t, s, b, first, second)

		var batch spry.Batch
		duplicate := must(spry.New[T](s, b.Shape()...))
		batch.Copy(b, duplicate)
		ok(s.RunBatch(&batch))
		holds(t, s, duplicate, first, second)

		out := make([]T, 2)
		program := must(s.Record(func(r *spry.Recorder) error {
			must(r.Mark(duplicate))
			return r.Fill(duplicate, second)
		}))
		ok(s.RunHost(program, out))
		equal(t, out, second, second)
	})
}

func TestEveryElementType(t *testing.T) {
	s := open(t, "")
	checkType(t, s, "bool", false, true)
	checkType[int8](t, s, "int8", 1, -128)
	checkType[int16](t, s, "int16", 1, -1<<15)
	checkType[int32](t, s, "int32", 1, -1<<31)
	checkType[int64](t, s, "int64", 1, -1<<63)
	checkType[uint8](t, s, "uint8", 1, 255)
	checkType[uint16](t, s, "uint16", 1, 1<<16-1)
	checkType[uint32](t, s, "uint32", 1, 1<<32-1)
	checkType[uint64](t, s, "uint64", 1, 1<<64-1)
	checkType(t, s, "float16", spry.NewFloat16(1), spry.NewFloat16(-2.5))
	checkType(t, s, "bfloat16", spry.NewBFloat16(1), spry.NewBFloat16(-2.5))
	checkType[float32](t, s, "float32", 1, -0.1)
	checkType(t, s, "float64", 1, -0.1)
	checkType[complex64](t, s, "complex64", 1, 0.1-2i)
	checkType(t, s, "complex128", 1, 0.1-2i)
	checkType[spry.Int4x2](t, s, "int4", 0x21, 0x99)
	checkType[spry.Uint4x2](t, s, "uint4", 0x21, 0xff)
}

func TestPackedTypesCountFourBitElements(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	packed, wide := must(spry.FromSlice(s, []spry.Int4x2{0xf1, 0x07}, 3)), must(spry.New[int8](s, 3))
	ok(s.Cast(packed, wide))
	holds(t, s, wide, 1, -1, 7)
	holds(t, s, must(spry.FromSlice(s, []spry.Uint4x2{1, 2}, 4)), 1, 2)
	equal(t, []int{packed.Len(), len(must(packed.ToSlice(s)))}, 3, 2)
}

func TestViews(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	matrix := must(spry.FromSlice(s, ramp(6), 2, 3))
	transposed := must(matrix.Permute(1, 0))
	want := spry.BufferInfo{
		DType: spry.DTypeOf[float32](), Shape: []int{3, 2}, Strides: []int{1, 3}, Len: 6, Bytes: 24,
		Device: must(s.Device()).ID, HostVisible: onCPU(s),
	}
	if got := must(transposed.Info()); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	holds(t, s, transposed, 0, 3, 1, 4, 2, 5)
	holds(t, s, must(matrix.Slice(-1, spry.End, spry.Beginning, -1)), 2, 1, 0, 5, 4, 3)
	holds(t, s, must(matrix.View([]int{3}, []int{-2}, 5)), 5, 3, 1)
	holds(t, s, must(must(matrix.Reshape(-1)).Windows(0, 3, 2)), 0, 1, 2, 2, 3, 4)
	holds(t, s, must(floats(s, 7, 8).Broadcast(2, 2)), 7, 8, 7, 8)
	holds(t, s, must(spry.Reinterpret[complex64](floats(s, 1, 2))), 1+2i)

	ok(must(matrix.Slice(1, 1, 2, 1)).Upload(s, []float32{-1, -4}))
	ok(matrix.Close())
	holds(t, s, transposed, 0, 3, -1, -4, 2, 5)
}

func TestEmptyAndRankZero(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	empty, single := floats(s), must(spry.New[float32](s))
	holds(t, s, empty)
	equal(t, empty.Shape(), 0)
	ok(single.Upload(s, []float32{3}))
	holds(t, s, single, 3)
	equal(t, single.Shape())
}

func TestBadShapesAreRefused(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	x := floats(s, 1, 2, 3)
	fails(t, errorOf(spry.New[float32](s, -1)), spry.ErrArgument, "-1")
	fails(t, errorOf(spry.New[float32](s, 1<<40, 1<<40)), spry.ErrArgument, "")
	fails(t, errorOf(spry.FromSlice(s, ramp(5), 2, 3)), spry.ErrArgument, "24")
	fails(t, x.Download(s, ramp(2)), spry.ErrArgument, "12")
	fails(t, x.Upload(s, nil), spry.ErrArgument, "")
	fails(t, errorOf(x.View([]int{2, 1}, []int{1}, 0)), spry.ErrArgument, "strides")
	fails(t, errorOf(x.View([]int{4}, []int{1}, 0)), spry.ErrArgument, "")
	fails(t, errorOf(x.Slice(1<<32, 0, 1, 1)), spry.ErrArgument, "axis")
	fails(t, errorOf(x.Permute(spry.AllAxes...)), spry.ErrArgument, "")
}

func TestBuiltins(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	matrix := must(spry.FromSlice(s, []float32{1, 5, 3, 4, 2, 6}, 2, 3))
	total, rows, columns := must(spry.New[float64](s)), floats(s, 0, 0), floats(s, 0, 0, 0)
	ok(s.Sum(matrix, total, spry.AllAxes))
	ok(s.Min(matrix, rows, spry.Axes{-1}))
	ok(s.Max(matrix, columns, spry.Axes{0}))
	holds(t, s, total, 21)
	holds(t, s, rows, 1, 2)
	holds(t, s, columns, 4, 5, 6)

	cpu := open(t, "cpu")
	onHost := floats(cpu, 0, 0)
	ok(s.Copy(rows, onHost))
	holds(t, cpu, onHost, 1, 2)

	ok(s.Fill(rows, uint(9)))
	holds(t, s, rows, 9, 9)
	fails(t, s.Fill(rows, "9"), spry.ErrArgument, "string")
	fails(t, s.Copy(nil, rows), spry.ErrHandle, "")
}
