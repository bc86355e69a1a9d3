package spry_test

import (
	"errors"
	"fmt"
	"log"

	"spry"
)

func Example() {
	stream, err := spry.NewStream("") // $SPRY_DEVICE, else the first GPU, else the CPU
	if err != nil {
		log.Fatal(err)
	}
	defer stream.Close()
	saxpy, err := spry.NewKernel("T a, T x", "T y", "y += a * x", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer saxpy.Close()

	x, y := []float32{1, 2, 3}, []float32{10, 20, 30}
	if err := stream.LaunchHost(saxpy, 2, x, y); err != nil {
		log.Fatal(err)
	}
	fmt.Println(y)
	// Output: [12 24 36]
}

// This and the other examples leave out most error checks, and leave closing to the garbage collector.
func ExampleStream_Launch() {
	stream, _ := spry.NewStream("")
	multiply, _ := spry.NewKernel("T a, T x", "T y", "y = a * x", nil)
	column, _ := spry.FromSlice(stream, []float32{1, 10}, 2, 1)
	row, _ := spry.FromSlice(stream, []float32{1, 2, 3})
	table, _ := spry.New[float32](stream, 2, 3)
	if err := stream.Launch(multiply, column, row, table); err != nil {
		log.Fatal(err)
	}
	fmt.Println(table.ToSlice(stream))
	// Output: [1 2 3 10 20 30] <nil>
}

func ExampleStream_Reduce() {
	stream, _ := spry.NewStream("")
	length, _ := spry.NewReduction("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0", nil)
	vectors, _ := spry.FromSlice(stream, []float64{3, 4, 5, 12}, 2, 2)
	lengths, _ := spry.New[float64](stream, 2)
	if err := stream.Reduce(length, spry.Axes{1}, vectors, lengths); err != nil {
		log.Fatal(err)
	}
	fmt.Println(lengths.ToSlice(stream))
	// Output: [5 13] <nil>
}

func ExampleStream_FFT() {
	stream, _ := spry.NewStream("")
	signal, _ := spry.FromSlice(stream, []float32{2, 1, 0, 1})
	spectrum, _ := spry.New[complex64](stream, 3)
	if err := stream.FFT(signal, spectrum, nil); err != nil {
		log.Fatal(err)
	}
	bins, _ := spectrum.ToSlice(stream)
	fmt.Printf("%.1f %.1f\n", real(bins[0]), real(bins[1]))
	// Output: 4.0 2.0
}

func ExampleStream_Record() {
	stream, _ := spry.NewStream("")
	program, err := stream.Record(func(r *spry.Recorder) error {
		x, _ := spry.Temporary[float32](r, 3)
		squares, _ := spry.Temporary[float32](r, 3) // fused away
		y, _ := spry.Temporary[float32](r, 3)
		offset, _ := r.Mark(0.0)
		r.Mark(x)
		r.Mark(y)
		return errors.Join(
			r.LaunchText("T x", "T y", "y = x * x", nil, x, squares),
			r.LaunchText("T x, T b", "T y", "y = x + b", nil, squares, offset, y))
	})
	if err != nil {
		log.Fatal(err)
	}
	y := make([]float32, 3)
	for _, offset := range []float64{0.5, 100} {
		if err := stream.RunHost(program, offset, []float32{1, 2, 3}, y); err != nil {
			log.Fatal(err)
		}
		fmt.Println(y)
	}
	// Output:
	// [1.5 4.5 9.5]
	// [101 104 109]
}

func ExampleBatch() {
	stream, _ := spry.NewStream("")
	multiply, _ := spry.NewKernel("T a, T x", "T y", "y = a * x", nil)
	x, _ := spry.FromSlice(stream, []float32{1, 2})
	var batch spry.Batch
	batch.Launch(multiply, 2, x, x)
	batch.Launch(multiply, 5, x, x)
	if err := stream.RunBatch(&batch); err != nil {
		log.Fatal(err)
	}
	fmt.Println(x.ToSlice(stream))
	// Output: [10 20] <nil>
}

func ExampleBuffer_Windows() {
	stream, _ := spry.NewStream("")
	signal, _ := spry.FromSlice(stream, []float32{1, 2, 3, 4, 5, 6})
	frames, _ := signal.Windows(0, 4, 2)
	values, _ := frames.ToSlice(stream)
	fmt.Println(frames.Shape(), values)
	// Output: [2 4] [1 2 3 4 3 4 5 6]
}

func ExampleBuffer_WithData() {
	stream, _ := spry.NewStream("")
	shared, _ := spry.NewShared[int32](stream, 3)
	stream.Fill(shared, 7)
	shared.WithData(spry.Read, func(data []int32) { fmt.Println(data) })
	// Output: [7 7 7]
}

func ExampleWrap() {
	stream, _ := spry.NewStream("cpu")
	data := []float32{1, 2, 3}
	wrapped, _ := spry.Wrap(stream, data, nil)
	stream.LaunchText("T a, T x", "T y", "y = a * x", nil, 10, wrapped, wrapped)
	fmt.Println(data)
	// Output: [10 20 30]
}

func ExampleCode() {
	stream, err := spry.NewStream("cuda:99")
	if errors.Is(err, spry.ErrUnavailable) {
		stream, _ = spry.NewStream("cpu")
	}
	device, _ := stream.Device()
	fmt.Println(device.ID)
	// Output: cpu
}
