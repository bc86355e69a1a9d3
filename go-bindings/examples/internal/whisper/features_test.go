package whisper

import (
	"math"
	"testing"

	"spry"
	"spry/examples/internal/fixture"
	"spry/examples/internal/try"
)

func TestFiltersMatchTransformers(t *testing.T) {
	const bins = Length/2 + 1
	want := fixture.ReadFloats(t, fixture.Reference(t, "mel_filters.f32"), Bands*bins)
	scope := spry.NewScope(try.Get(spry.NewStream("")))
	defer scope.Close()
	for i, got := range try.Get(spry.ToSlice[float32](melFilters(scope))) {
		if !(math.Abs(float64(got-want[i])) <= 1e-8) {
			t.Fatalf("band %d, bin %d: got %g, want %g", i/bins, i%bins, got, want[i])
		}
	}
}
