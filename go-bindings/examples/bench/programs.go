package main

import (
	"fmt"
	"math"

	"spry"
	"spry/examples/internal/try"
)

// chain replays kernels that cannot fuse, since each reads its predecessor's output through a raw index.
func chain(c *session) {
	const kernels = 100
	start := c.noise(32)
	reverse := c.kernel("raw float32 x", "float32 y", "y = x[31 - i] + 1")
	pair := [2]*spry.Buffer[float32]{c.upload(start), c.floats(32)}
	who := c.runs("Go", c.record(func(r *spry.Recorder) {
		for step := range kernels {
			try.Do(r.Launch(reverse, pair[step%2], pair[1-step%2]))
		}
	}))
	expect(c.last(pair[0]), start[31]+kernels, 1e-3)
	c.compare(kernels, who)
	c.latency(who)
}

func steps(c *session) {
	const rows, columns = 1 << 14, 1 << 12
	row := c.noise(columns)
	x, y := c.tiled(row, rows), c.floats(rows, columns)
	stepsOf := func(by string, count int) contender {
		want := row[columns-1]
		who := c.runs(by, c.record(func(r *spry.Recorder) {
			in := x
			for step := range count {
				out := y
				if step < count-1 {
					out = try.Get(spry.Temporary[float32](r, rows, columns))
				}
				try.Do(r.LaunchText("float32 x", "float32 y", fmt.Sprintf("y = x * 0.5f + %d", step+1), nil, in, out))
				in, want = out, want*0.5+float32(step+1)
			}
		}))
		expect(c.last(y), want, 1e-4)
		return who
	}
	c.compare(1, stepsOf("Go", 10), stepsOf("Go, one step", 1))
}

func spectrogram(c *session, frames int) contender {
	const length, bins = 1024, 513
	frame, weights := c.noise(length), hann(length)
	x, hann, decibels := c.tiled(frame, frames), c.upload(weights), c.floats(frames, bins)
	who := c.runs("Go", c.record(func(r *spry.Recorder) {
		windowed := try.Get(spry.Temporary[float32](r, frames, length))
		spectrum := try.Get(spry.Temporary[complex64](r, frames, bins))
		power := try.Get(spry.Temporary[float32](r, frames, bins))
		try.Do(r.LaunchText("float32 x, float32 w", "float32 y", "y = x * w", nil, x, hann, windowed))
		try.Do(r.FFT(windowed, spectrum, nil))
		try.Do(r.LaunchText("complex64 z", "float32 p", "p = norm(z)", nil, spectrum, power))
		try.Do(r.LaunchText("float32 p", "float32 y", "y = 10 * log10(p + 1e-10f)", nil, power, decibels))
	}))
	nyquist := 0.0
	for i, value := range frame {
		nyquist += float64(value*weights[i]) * float64(1-i%2*2)
	}
	expect(c.last(decibels), float32(10*math.Log10(nyquist*nyquist+1e-10)), 0.05)
	c.compare(1, who)
	return who
}
