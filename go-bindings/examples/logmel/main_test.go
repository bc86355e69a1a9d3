package main

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"spry/examples/internal/fixture"
	"spry/examples/internal/try"
	"spry/examples/internal/wav"
	"spry/examples/internal/whisper"
)

const block = whisper.Bands * whisper.Frames

// features runs the command, and returns the last of its blocks.
func features(t *testing.T, input string, blocks int) []float32 {
	output := filepath.Join(t.TempDir(), "out.f32")
	if err := run(input, output); err != nil {
		t.Fatal(err)
	}
	return fixture.ReadFloats(t, output, blocks*block)[(blocks-1)*block:]
}

func checkSpeech(t *testing.T, got []float32) {
	for i, want := range fixture.ReadFloats(t, fixture.Reference(t, "log_mel.f32"), block) {
		if !(math.Abs(float64(got[i]-want)) <= 2e-4) {
			t.Fatalf("band %d, frame %d: got %g, want %g", i/whisper.Frames, i%whisper.Frames, got[i], want)
		}
	}
}

func TestSpeechMatchesTransformers(t *testing.T) {
	checkSpeech(t, features(t, fixture.Reference(t, "speech.wav"), 1))
}

func TestEachHalfMinuteStandsAlone(t *testing.T) {
	loud := make([]float32, whisper.Samples)
	for i := range loud {
		loud[i] = float32(math.Sin(float64(i)))
	}
	speech := try.Get(wav.ReadFile(fixture.Reference(t, "speech.wav"))).Samples
	checkSpeech(t, features(t, fixture.WriteWAV(t, whisper.Rate, append(loud, speech...)), 2))
}

func TestRefusalsNameTheCause(t *testing.T) {
	for cause, input := range map[string]string{
		"44100 Hz":     fixture.WriteWAV(t, 44100, make([]float32, 1000)),
		"no samples":   fixture.WriteWAV(t, whisper.Rate, nil),
		"no such file": filepath.Join(t.TempDir(), "absent.wav"),
	} {
		err := run(input, filepath.Join(t.TempDir(), "out.f32"))
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v; want an error with %q", err, cause)
		}
	}
}
