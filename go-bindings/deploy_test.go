package spry_test

import (
	"math/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"spry"
)

const deployedBundle = "app.bundle"

// checkFrames compares a function of several steps with the same arithmetic in Go, on whole numbers.
func checkFrames(t *testing.T, s *spry.Scope, centre *spry.Function, clips, frames, bins int) {
	samples, want := make([]float32, clips*frames*bins), make([]float32, clips*frames)
	for k := range samples {
		samples[k] = float32(k * 7 % 5)
	}
	for frame := range want {
		row, most := samples[frame*bins:][:bins], float32(0)
		for _, sample := range row {
			most = max(most, sample)
		}
		for _, sample := range row {
			want[frame] += (sample - most) * 2
		}
	}
	gives(t, centre.Call(s.Array(samples, clips, frames, bins)), want...)
}

// The deployed side runs in a folder that has only itself, the library and the bundle, with nothing on its path.
func TestADeployedFunctionTakesAnyShapeWithNoCompiler(t *testing.T) {
	defer guard(t)
	s := openScope(t)
	centre := spry.Compile(func(x spry.Array) spry.Array {
		return x.Subtract(x.Max(spry.Axis(-1), spry.KeepDims())).Multiply(2).Sum(spry.Axis(-1))
	})
	defer centre.Close()
	switch os.Getenv("SPRY_GO_TEST_STAGE") {
	case "save":
		checkFrames(t, s, centre, 6, 30, 400)
		ok(spry.SaveBundle(deployedBundle))
	case "deploy":
		ok(spry.LoadBundle(deployedBundle))
		random, lengths := rand.New(rand.NewSource(1)), []int{1, 1, 2, 7, 64, 301}
		length := func() int { return lengths[random.Intn(len(lengths))] }
		for range 30 {
			checkFrames(t, s, centre, length()%8+1, length(), length())
		}
		equal(t, []uint64{stat("kernel.compiles")}, 0)
	default:
		folder := t.TempDir()
		ok(os.WriteFile(filepath.Join(folder, "app"), must(os.ReadFile(must(os.Executable()))), 0o755))
		ok(os.WriteFile(filepath.Join(folder, "libspry.so.0"), must(os.ReadFile(loadedLibrary())), 0o755))
		run := func(changes ...string) {
			child := rerun(t, "./app")
			child.Dir, child.Env = folder, append(append(os.Environ(), "GORACE=atexit_sleep_ms=0"), changes...)
			if output, err := child.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v\n%s", changes[0], err, output)
			}
		}
		run("SPRY_GO_TEST_STAGE=save")
		run("SPRY_GO_TEST_STAGE=deploy", "PATH="+folder, "SPRY_CPU_COMPILER=", "SPRY_CUDA_NVRTC=/nonexistent",
			"SPRY_CACHE_DISK_BYTES=0", "LD_LIBRARY_PATH="+folder+":"+os.Getenv("LD_LIBRARY_PATH"))
	}
}

func loadedLibrary() string {
	for _, line := range strings.Split(string(must(os.ReadFile("/proc/self/maps"))), "\n") {
		if start := strings.Index(line, "/"); start >= 0 && strings.Contains(line, "libspry.so") {
			return line[start:]
		}
	}
	return ""
}
