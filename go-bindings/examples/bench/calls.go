package main

// static void nothing(void) {}
import "C"

import (
	"testing"

	"spry"
	"spry/examples/internal/try"
)

var emptyCall = contender{"empty cgo call", func(calls int) {
	for range calls {
		C.nothing()
	}
}}

func (c *session) addScalar() *spry.Kernel {
	return c.kernel("float32 x, float32 s", "float32 y", "y = x + s")
}

func reportAllocations(name string, who contender) {
	report(name, who.by, testing.AllocsPerRun(1, func() { who.loop(1000) })/1000, "count")
}

// changingLaunches launches on pairs of buffers in turn, with a new scalar each time.
func changingLaunches(c *session, xs, ys []*spry.Buffer[float32]) contender {
	stream, kernel, next := c.stream, c.addScalar(), 0
	for i := range xs {
		try.Do(stream.Launch(kernel, xs[i], float32(i), ys[i]))
	}
	final := len(xs) - 1
	expect(c.last(ys[final]), c.last(xs[final])+float32(final), 0)
	return contender{"Go", func(calls int) {
		for call := range calls {
			try.Do(stream.Launch(kernel, xs[next], float32(call), ys[next]))
			if next++; next == len(xs) {
				next = 0
			}
		}
	}}
}

func oneElementLaunches(c *session, pairs int) contender {
	var xs, ys []*spry.Buffer[float32]
	for range pairs {
		xs, ys = append(xs, c.upload(c.noise(1))), append(ys, c.floats(1))
	}
	return changingLaunches(c, xs, ys)
}

func launchOne(c *session) {
	launches := oneElementLaunches(c, 1)
	c.compare(1, launches, emptyCall)
	reportAllocations("launch.allocations", launches)
}

func launchRepeat(c *session) {
	launches := oneElementLaunches(c, 4)
	c.compare(1, launches)
	c.latency(launches)
}

func launchSizes(c *session) {
	const longest = 65536
	x, y := c.upload(c.noise(longest)), c.floats(longest)
	var xs, ys []*spry.Buffer[float32]
	for range 500 {
		length := 1 + c.random.IntN(longest)
		xs = append(xs, own(c, try.Get(x.Slice(0, 0, length, 1))))
		ys = append(ys, own(c, try.Get(y.Slice(0, 0, length, 1))))
	}
	c.compare(1, changingLaunches(c, xs, ys))
}

func hostLaunches(c *session, count int) contender {
	stream, kernel := c.stream, c.addScalar()
	in, out := c.noise(count), make([]float32, count)
	who := contender{"Go", func(calls int) {
		for call := range calls {
			try.Do(stream.LaunchHost(kernel, in, float32(call), out))
		}
	}}
	who.loop(3)
	expect(out[count-1], in[count-1]+2, 0)
	return who
}

func roundTrip(c *session, count int) contender {
	who := hostLaunches(c, count)
	c.compare(1, who)
	return who
}

func hostOne(c *session) {
	stream, kernel := c.stream, c.addScalar()
	in, out := c.noise(1), make([]float32, 1)
	separate := contender{"Go, separate calls", func(calls int) {
		for call := range calls {
			x, y := try.Get(spry.FromSlice(stream, in)), try.Get(spry.New[float32](stream, 1))
			try.Do(stream.Launch(kernel, x, float32(call), y))
			try.Do(y.Download(stream, out))
			x.Close()
			y.Close()
		}
	}}
	x, y := c.floats(1), c.floats(1)
	kept := contender{"Go, separate calls on kept buffers", func(calls int) {
		for call := range calls {
			try.Do(x.Upload(stream, in))
			try.Do(stream.Launch(kernel, x, float32(call), y))
			try.Do(y.Download(stream, out))
		}
	}}
	merged := hostLaunches(c, 1)
	c.compare(1, merged, emptyCall, separate, kept)
	reportAllocations("host.allocations", merged)
}
