// Bench measures spry from Go, and prints one JSON object for each figure. benches/run.py puts them beside their peers.
//
//	bench cpu|cuda [case ...]
package main

import (
	"log"
	"math/rand/v2"
	"os"
	"slices"

	"spry"
	"spry/examples/internal/try"
)

type benchmark struct {
	name string
	run  func(c *session)
}

var cpuBenchmarks = []benchmark{
	{"launch.one", launchOne},
	{"host.one", hostOne},
	{"array.add", arraySum},
	{"function.warm", warmCall},
	{"logmel", logMelOnCPU},
}

var gpuBenchmarks = []benchmark{
	{"launch.repeat", launchRepeat},
	{"launch.sizes", launchSizes},
	{"array.add", arraySum},
	{"function.warm", warmCall},
	{"chain", chain},
	{"roundtrip.4", func(c *session) { c.latency(roundTrip(c, 1)) }},
	{"roundtrip.4096", func(c *session) { roundTrip(c, 1024) }},
	{"spectrogram.16", func(c *session) { c.latency(spectrogram(c, 16)) }},
	{"spectrogram.65536", func(c *session) { spectrogram(c, 65536) }},
	{"steps", steps},
	{"logmel", logMelResident},
	{"logmel.host", func(c *session) { c.compare(1, logMelFromHost(c)) }},
	{"search", search},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: bench cpu|cuda [case ...]")
	}
	stream, err := spry.NewStream(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	chosen, benchmarks := os.Args[2:], gpuBenchmarks
	if try.Get(stream.Device()).IsCPU() {
		try.Do(spry.Configure("cpu.threads", "1"))
		benchmarks = cpuBenchmarks
	}
	if len(chosen) > 0 { // Any case can be named on any device.
		benchmarks = nil
		for _, name := range chosen {
			benchmarks = append(benchmarks, find(name, try.Get(stream.Device()).IsCPU()))
		}
	}
	for _, b := range benchmarks {
		c := &session{name: b.name, stream: stream, random: rand.New(rand.NewPCG(1, 2))}
		if err := c.attempt(b.run); err != nil {
			emit(figure{Case: b.name, Error: err.Error()})
		}
	}
}

func find(name string, onCPU bool) benchmark {
	all := slices.Concat(gpuBenchmarks, cpuBenchmarks)
	if onCPU {
		all = slices.Concat(cpuBenchmarks, gpuBenchmarks)
	}
	index := slices.IndexFunc(all, func(b benchmark) bool { return b.name == name })
	if index < 0 {
		log.Fatalf("there is no case %q", name)
	}
	return all[index]
}
