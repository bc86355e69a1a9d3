package whisper

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"spry"
	"spry/examples/internal/fixture"
	"spry/examples/internal/try"
)

func denseFilters() []float32 {
	bank, dense := melFilters(), make([]float32, Bands*bins)
	for band := range Bands {
		for k := range int(bank.width[band]) {
			dense[band*bins+int(bank.first[band])+k] = bank.weights[k*Bands+band]
		}
	}
	return dense
}

func TestFiltersMatchTransformers(t *testing.T) {
	want := fixture.ReadFloats(t, fixture.Reference(t, "mel_filters.f32"), Bands*bins)
	for i, got := range denseFilters() {
		if !(math.Abs(float64(got-want[i])) <= 1e-8) {
			t.Fatalf("band %d, bin %d: got %g, want %g", i/bins, i%bins, got, want[i])
		}
	}
}

// The speech recording is silent at both ends, so only noise shows whether they are mirrored.
func TestNoiseMatchesDirectTransform(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	signal, got := make([]float32, Samples), make([]float32, Bands*Frames)
	for i := range signal {
		signal[i] = random.Float32() - 0.5
	}
	stream := try.Get(spry.NewStream(""))
	try.Do(stream.RunHost(try.Get(Record(stream)), signal, got))

	filters := denseFilters()
	for _, frame := range []int{0, 1, 1234, Frames - 1} {
		var power [bins]float64
		for bin := range power {
			var sum complex128
			for k := range frameLength {
				at := frame*hop + k - frameLength/2
				at = min(max(at, -at), 2*(Samples-1)-at)
				angle := 2 * math.Pi * float64(k) / frameLength
				sum += cmplx.Rect(float64(signal[at])*(1-math.Cos(angle))/2, -angle*float64(bin))
			}
			power[bin] = real(sum * cmplx.Conj(sum))
		}
		for band := range Bands {
			energy := 0.0
			for bin, p := range power {
				energy += p * float64(filters[band*bins+bin])
			}
			if want := (math.Log10(energy) + 4) / 4; !(math.Abs(float64(got[band*Frames+frame])-want) <= 2e-4) {
				t.Fatalf("band %d, frame %d: got %g, want %g", band, frame, got[band*Frames+frame], want)
			}
		}
	}
}
