package main

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"sync"

	"spry"
	"spry/examples/internal/try"
	"spry/examples/internal/whisper"
)

const (
	melSamples     = 30 * whisper.Rate
	melFrames      = melSamples / melHop
	melFrameLength = whisper.Length
	melHop         = whisper.Hop
	melBins        = melFrameLength/2 + 1
)

// sound is noise with one silent second, which brings the floor below the peak into play.
var sound = sync.OnceValue(func() []float32 {
	random, samples := rand.New(rand.NewPCG(1, 2)), make([]float32, melSamples)
	for i := range samples {
		samples[i] = random.Float32() - 0.5
	}
	clear(samples[whisper.Rate : 2*whisper.Rate])
	return samples
})

// melFilter returns a band's weight for every bin: a triangle of unit area on Slaney's mel scale.
func melFilter(band int) (weights [melBins]float64) {
	melPerLog := 27 / math.Log(6.4)
	edge := func(index int) float64 {
		mel := (15 + melPerLog*math.Log(whisper.Rate/2/1000)) * float64(index) / (whisper.Bands + 1)
		if mel < 15 {
			return mel * 1000 / 15
		}
		return 1000 * math.Exp((mel-15)/melPerLog)
	}
	low, centre, high := edge(band), edge(band+1), edge(band+2)
	for bin := range weights {
		hertz := float64(bin) * whisper.Rate / melFrameLength
		weights[bin] = max(0, min((hertz-low)/(centre-low), (high-hertz)/(high-centre))) * 2 / (high - low)
	}
	return weights
}

// powerSpectra returns the power in each bin of each centred, windowed frame, by a direct transform.
func powerSpectra(samples []float32) [][melBins]float64 {
	var roots [melFrameLength]complex128
	for k := range roots {
		roots[k] = cmplx.Rect(1, -2*math.Pi*float64(k)/melFrameLength)
	}
	spectra := make([][melBins]float64, melFrames)
	for frame := range spectra {
		var windowed [melFrameLength]float64
		for k := range windowed {
			at := frame*melHop + k - melFrameLength/2
			windowed[k] = float64(samples[min(max(at, -at), 2*(len(samples)-1)-at)]) * (1 - real(roots[k])) / 2
		}
		for bin := range melBins {
			var re, im float64
			for k, value := range windowed {
				root := roots[k*bin%melFrameLength]
				re, im = re+value*real(root), im+value*imag(root)
			}
			spectra[frame][bin] = re*re + im*im
		}
	}
	return spectra
}

// expectedLogMel is computed in float64 with dense filters, and shares no code with the program that it checks.
var expectedLogMel = sync.OnceValue(func() []float64 {
	spectra := powerSpectra(sound())
	var levels []float64
	for band := range whisper.Bands {
		weights := melFilter(band)
		for frame := range spectra {
			energy := 0.0
			for bin, weight := range weights {
				energy += weight * spectra[frame][bin]
			}
			levels = append(levels, math.Log10(max(energy, 1e-10)))
		}
	}
	floor := slices.Max(levels) - 8
	for i, level := range levels {
		levels[i] = (max(level, floor) + 4) / 4
	}
	return levels
})

func checkLogMel(result []float32) {
	for i, want := range expectedLogMel() {
		expect(result[i], float32(want), 5e-4)
	}
}

func logMelResident(c *session) {
	scope := own(c, spry.NewScope(c.stream))
	logMel, signal := own(c, whisper.LogMel(scope, whisper.Rate)), scope.Array(sound())
	checkLogMel(try.Get(spry.ToSlice[float32](logMel.Call(signal))))
	c.compare(1, contender{"Go", func(calls int) {
		for range calls {
			try.Do(logMel.Call(signal).Close())
		}
	}})
}

func logMelFromHost(c *session) contender {
	logMel := own(c, whisper.LogMel(own(c, spry.NewScope(c.stream)), whisper.Rate))
	signal, result := sound(), make([]float32, whisper.Bands*melFrames)
	who := contender{"Go", func(calls int) {
		for range calls {
			try.Do(logMel.CallHost(c.stream, []any{result}, signal))
		}
	}}
	who.loop(1)
	checkLogMel(result)
	return who
}

func logMelOnCPU(c *session) {
	c.compare(1, logMelFromHost(c))
	defer spry.Configure("cpu.threads", "1")
	try.Do(spry.ResetSetting("cpu.threads"))
	allCores := logMelFromHost(c)
	allCores.by = "Go, all cores"
	c.compare(1, allCores)
}
