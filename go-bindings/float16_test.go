package spry_test

import (
	"math"
	"testing"

	"spry"
)

func checkRounding[T ~uint16](t *testing.T, round func(float32) T, value func(T) float32, infinity T) {
	for low := T(0); low < infinity-1; low++ {
		middle := value(low) + (value(low+1)-value(low))/2
		got := []T{
			round(value(low)), round(-value(low)),
			round(math.Nextafter32(middle, 0)), round(middle), round(math.Nextafter32(middle, math.MaxFloat32)),
		}
		if equal(t, got, low, low|0x8000, low, low+low%2, low+1); t.Failed() {
			return
		}
	}
	equal(t, []T{round(math.MaxFloat32), round(float32(math.Inf(-1)))}, infinity, infinity|0x8000)
	nan := value(round(math.Float32frombits(0x7f800001)))
	if !math.IsNaN(float64(nan)) || !math.IsInf(float64(value(infinity)), 1) {
		t.Errorf("NaN became %g and infinity %g", nan, value(infinity))
	}
}

func TestFloat16RoundsToNearestEven(t *testing.T) {
	checkRounding(t, spry.NewFloat16, spry.Float16.Float32, 0x7c00)
	half := spry.NewFloat16
	equal(t, []spry.Float16{half(1), half(0x1p-24), half(65519), half(65520)}, 0x3c00, 1, 0x7bff, 0x7c00)
}

func TestBFloat16RoundsToNearestEven(t *testing.T) {
	checkRounding(t, spry.NewBFloat16, spry.BFloat16.Float32, 0x7f80)
	equal(t, []spry.BFloat16{spry.NewBFloat16(1), spry.NewBFloat16(-2.5)}, 0x3f80, 0xc020)
}
