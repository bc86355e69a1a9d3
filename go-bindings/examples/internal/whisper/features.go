// Package whisper computes the input of OpenAI's Whisper speech model, a log-mel spectrogram. Its twin in NumPy is
// benches/twins/logmel.py.
package whisper

import (
	"math"

	"spry"
)

// The model takes 16 kHz sound as 80 bands, in frames of Length samples, one every Hop.
const Rate, Length, Hop, Bands = 16000, 400, 160, 80

// melFilters gives triangles of unit area, evenly spaced on Slaney's mel scale from 0 Hz to half the rate.
func melFilters(s *spry.Scope) spry.Array {
	melPerLog := 27 / math.Log(6.4)
	mels := s.Linspace(0, 15+melPerLog*math.Log(Rate/2/1000), Bands+2).Reshape(-1, 1)
	edges := mels.Less(15).Where(mels.Multiply(1000.0/15), mels.Subtract(15).Divide(melPerLog).Exp().Multiply(1000))
	low, centre, high := edges.Index(spry.Span(0, -2)), edges.Index(spry.Span(1, -1)), edges.Index(spry.Span(2, spry.End))
	hertz := s.RFFTFreq(Length, spry.WithD(1.0/Rate))
	heights := hertz.Subtract(low).Divide(centre.Subtract(low)).Minimum(high.Subtract(hertz).Divide(high.Subtract(centre)))
	return heights.Maximum(0).Multiply(2).Divide(high.Subtract(low)).AsType(spry.F32)
}

// LogMel gives a function from float32 sound at a rate, of any length, to [Bands] x frames. The scope keeps its tables.
func LogMel(s *spry.Scope, rate int) *spry.Function {
	filters, window := melFilters(s), s.GetWindow("hann", Length, spry.WithDType(spry.F32))
	return spry.Compile(func(sound spry.Array) spry.Array {
		if rate != Rate {
			sound = sound.ResamplePoly(Rate, rate)
		}
		frames := sound.Pad([]int{Length / 2}, nil, spry.WithMode("reflect")).Windows(Length, spry.WithHop(Hop))
		power := frames.Index(spry.Span(0, -1)).Multiply(window).RFFT().Abs().Square()
		level := filters.MatMul(power.MatrixTranspose()).Maximum(1e-10).Log10()
		return level.Maximum(level.Max().Subtract(8)).Add(4).Divide(4)
	})
}
