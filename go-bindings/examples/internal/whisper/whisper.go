// Package whisper computes the input of OpenAI's Whisper speech model, a log-mel spectrogram, as one recorded program.
package whisper

import (
	"fmt"

	"spry"
	"spry/examples/internal/try"
	"spry/examples/internal/window"
)

// The model takes 30 seconds of 16 kHz audio as Bands x Frames values.
const (
	Rate    = 16000
	Samples = 30 * Rate
	Bands   = 80
	Frames  = Samples / hop

	frameLength = 400
	hop         = 160
	bins        = frameLength/2 + 1
)

var sizes = fmt.Sprintf("constexpr int samples = %d, length = %d, hop = %d, bins = %d, bands = %d;",
	Samples, frameLength, hop, bins, Bands)

// Frames are centred, so the first and last reach past the signal, which is mirrored there.
const frame = `
const int t = abs((int)i / length * hop + (int)i % length - length / 2);
y = hann * signal[min(t, 2 * (samples - 1) - t)];`

// A filter covers 5 of the 201 bins on average, so this does a fortieth of the work of a matrix product. The raw
// output keeps it from fusing with the maximum that follows, which would give its loops far fewer threads.
const filter = `
const int band = (int)i % bands, start = (int)i / bands * bins + first[band];
float sum = 0;
for (int k = 0; k < width[band]; k++) sum += weights[k * bands + band] * norm(spectrum[start + k]);
energy[i] = sum;`

// The logarithm keeps order, so the floor of 8 decades below the peak can come before it.
const compress = `y = (log10(max(energy, max(peak * 1e-8f, 1e-10f))) + 4) / 4;`

// Record returns a program with two marks: a signal of [Samples] float32 values, and the result, [Bands] x [Frames].
func Record(stream *spry.Stream) (*spry.Program, error) {
	return stream.Record(func(r *spry.Recorder) (err error) {
		defer try.Catch(&err)
		signal := try.Get(spry.Temporary[float32](r, Samples))
		result := try.Get(spry.Temporary[float32](r, Bands, Frames))
		try.Get(r.Mark(signal))
		try.Get(r.Mark(result))

		bank := melFilters()
		hann := try.Get(spry.FromSlice(stream, window.Hann(frameLength)))
		first := try.Get(spry.FromSlice(stream, bank.first))
		width := try.Get(spry.FromSlice(stream, bank.width))
		weights := try.Get(spry.FromSlice(stream, bank.weights))

		frames := try.Get(spry.Temporary[float32](r, Frames, frameLength))
		spectrum := try.Get(spry.Temporary[complex64](r, Frames, bins))
		energy := try.Get(spry.Temporary[float32](r, Frames, Bands))
		peak := try.Get(spry.Temporary[float32](r))

		named := func(name string) *spry.KernelOptions { return &spry.KernelOptions{Name: name, Preamble: sizes} }
		try.Do(r.LaunchText("raw float32 signal, float32 hann", "float32 y", frame, named("frame"),
			signal, hann, frames))
		try.Do(r.FFT(frames, spectrum, nil))
		try.Do(r.LaunchText("raw complex64 spectrum, raw float32 weights, raw int32 first, raw int32 width",
			"raw float32 energy", filter, named("filter"),
			spectrum, weights, first, width, energy, spry.Size(Frames*Bands)))
		try.Do(r.Max(energy, peak, spry.AllAxes))
		return r.LaunchText("float32 energy, float32 peak", "float32 y", compress, named("compress"),
			try.Get(energy.Permute(1, 0)), peak, result)
	})
}
