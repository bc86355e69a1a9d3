package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"spry"
	"spry/examples/internal/try"
)

const (
	rounds         = 9
	roundTime      = 8 * time.Millisecond
	latencySamples = 1000
	// The round of the driver's figures, which those from Go are held against.
	mostCallsOnGPU = 500
)

type figure struct {
	Case  string   `json:"case"`
	By    string   `json:"by,omitempty"`
	Value *float64 `json:"value,omitempty"`
	Unit  string   `json:"unit,omitempty"`
	Error string   `json:"error,omitempty"`
}

func emit(f figure) { try.Do(json.NewEncoder(os.Stdout).Encode(f)) }

func report(name, by string, value float64, unit string) {
	emit(figure{Case: name, By: by, Value: &value, Unit: unit})
}

// A session runs one case, and closes what the case made.
type session struct {
	name   string
	stream *spry.Stream
	random *rand.Rand
	owned  []io.Closer
}

func (c *session) attempt(run func(*session)) (err error) {
	defer try.Catch(&err)
	defer func() {
		for _, object := range c.owned {
			object.Close()
		}
	}()
	run(c)
	return nil
}

func own[T io.Closer](c *session, object T) T {
	c.owned = append(c.owned, object)
	return object
}

func (c *session) kernel(inputs, outputs, operation string) *spry.Kernel {
	return own(c, try.Get(spry.NewKernel(inputs, outputs, operation, nil)))
}

func (c *session) floats(shape ...int) *spry.Buffer[float32] {
	return own(c, try.Get(spry.New[float32](c.stream, shape...)))
}

func (c *session) upload(values []float32, shape ...int) *spry.Buffer[float32] {
	return own(c, try.Get(spry.FromSlice(c.stream, values, shape...)))
}

func (c *session) noise(count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = c.random.Float32() - 0.5
	}
	return values
}

// tiled returns a large buffer of copies of one row, which is quicker to make than as many random values.
func (c *session) tiled(row []float32, rows int) *spry.Buffer[float32] {
	buffer := c.floats(rows, len(row))
	try.Do(c.stream.Copy(c.upload(row), buffer))
	return buffer
}

func (c *session) record(record func(r *spry.Recorder)) *spry.Program {
	return own(c, try.Get(c.stream.Record(func(r *spry.Recorder) error {
		record(r)
		return nil
	})))
}

// last returns a buffer's last value.
func (c *session) last(buffer *spry.Buffer[float32]) float32 {
	flat := own(c, try.Get(buffer.Reshape(-1)))
	return try.Get(own(c, try.Get(flat.Slice(0, -1, spry.End, 1))).ToSlice(c.stream))[0]
}

func expect(got, want, tolerance float32) {
	if !(math.Abs(float64(got-want)) <= float64(tolerance)) {
		try.Do(fmt.Errorf("wrong result: got %g, want %g", got, want))
	}
}

// A contender makes its call a given number of times. The loop is its own, so that no indirect call is timed.
type contender struct {
	by   string
	loop func(calls int)
}

func (c *session) time(who contender, calls int) time.Duration {
	start := time.Now()
	who.loop(calls)
	try.Do(c.stream.Sync())
	return time.Since(start)
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// compare times many calls and one wait for each contender in turn, and reports the median for one of a call's parts.
func (c *session) compare(parts int, contenders ...contender) {
	calls, times := make([]int, len(contenders)), make([][]time.Duration, len(contenders))
	for i, who := range contenders {
		c.time(who, 3)
		for calls[i] = 4; min(c.time(who, calls[i]), c.time(who, calls[i])) < roundTime; {
			calls[i] *= 2
		}
		if !try.Get(c.stream.Device()).IsCPU() {
			calls[i] = min(calls[i], mostCallsOnGPU)
		}
	}
	for range rounds {
		for i, who := range contenders {
			times[i] = append(times[i], c.time(who, calls[i]))
		}
	}
	for i, who := range contenders {
		slices.Sort(times[i])
		report(c.name, who.by, microseconds(times[i][rounds/2])/float64(calls[i]*parts), "us")
	}
}

// latency reports the time of a single call and its wait.
func (c *session) latency(who contender) {
	times := make([]time.Duration, latencySamples)
	for i := range times {
		times[i] = c.time(who, 1)
	}
	slices.Sort(times)
	report(c.name+".median", who.by, microseconds(times[latencySamples/2]), "us")
	report(c.name+".p99", who.by, microseconds(times[latencySamples*99/100]), "us")
}

// runs is the contender that replays a program. It has run once on return, so that its result can be checked.
func (c *session) runs(by string, program *spry.Program, args ...any) contender {
	who := contender{by, func(calls int) {
		for range calls {
			try.Do(c.stream.Run(program, args...))
		}
	}}
	who.loop(1)
	return who
}
