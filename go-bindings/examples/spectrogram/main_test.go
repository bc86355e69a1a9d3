package main

import (
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"spry/examples/internal/fixture"
	"spry/examples/internal/try"
)

func TestSpeechMatchesSciPy(t *testing.T) {
	const count = 686 * bins
	want := fixture.ReadFloats(t, fixture.Reference(t, "spectrogram.f32"), count)
	raw := filepath.Join(t.TempDir(), "out.f32")
	if err := run(fixture.Reference(t, "speech.wav"), raw+".png", raw); err != nil {
		t.Fatal(err)
	}
	for i, got := range fixture.ReadFloats(t, raw, count) {
		if want[i] > -60 && !(math.Abs(float64(got-want[i])) <= 0.05) {
			t.Fatalf("frame %d, bin %d: got %g dB, want %g", i/bins, i%bins, got, want[i])
		}
	}
}

func TestToneIsOneBrightRowInTheRightPlace(t *testing.T) {
	const toneBin, frames = 40, 9
	samples := make([]float32, (frames+1)*hop)
	for i := range samples {
		samples[i] = float32(math.Sin(2 * math.Pi * toneBin * float64(i) / frameLength))
	}
	output := filepath.Join(t.TempDir(), "out.png")
	if err := run(fixture.WriteWAV(t, 44100, samples), output, ""); err != nil {
		t.Fatal(err)
	}
	file := try.Get(os.Open(output))
	defer file.Close()
	picture := try.Get(png.Decode(file))
	if size := picture.Bounds().Size(); size.X != frames || size.Y != bins {
		t.Fatalf("the picture is %v", size)
	}
	for x := range frames {
		if got := picture.At(x, bins-1-toneBin).(color.RGBA); got.R < 250 || got.G < 250 || got.B > 200 {
			t.Errorf("the tone in column %d is %v; want pale yellow", x, got)
		}
		if got := picture.At(x, toneBin); got != (color.RGBA{0, 0, 8, 255}) {
			t.Errorf("silence in column %d is %v; want black", x, got)
		}
	}
}

func TestTooShortIsRefused(t *testing.T) {
	err := run(fixture.WriteWAV(t, 8000, make([]float32, 511)), filepath.Join(t.TempDir(), "out.png"), "")
	if err == nil || !strings.Contains(err.Error(), "511 samples") {
		t.Errorf("got %v", err)
	}
}
