package spry_test

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"spry"
)

// must and ok panic where a test cannot go on; guard makes that a failure of the one test.
type failure struct{ error }

func must[T any](value T, err error) T {
	ok(err)
	return value
}

func ok(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func guard(t *testing.T) {
	switch recovered := recover().(type) {
	case nil:
	case failure:
		t.Errorf("%v\n%s", recovered, callersInTests())
	default:
		panic(recovered)
	}
}

func callersInTests() string {
	lines := strings.Split(string(debug.Stack()), "\n")
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool {
		return !strings.Contains(line, "_test.go:") || strings.Contains(line, "helpers_test.go")
	}), "\n")
}

// open returns a stream on a device, or on the one under test if that is "".
func open(t *testing.T, device string) *spry.Stream {
	t.Helper()
	s, err := spry.NewStream(device)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func onCPU(s *spry.Stream) bool { return must(s.Device()).IsCPU() }

func openGPU(t *testing.T) *spry.Stream {
	s := open(t, "")
	if onCPU(s) {
		t.Skip("skipped: needs a GPU")
	}
	return s
}

// rounds cuts a count for slow runs, such as those under a sanitizer.
func rounds(count int) int {
	if os.Getenv("SPRY_TEST_QUICK") == "1" || testing.Short() {
		return count / 20
	}
	return count
}

func configure(t *testing.T, name, value string) {
	before := must(spry.Setting(name))
	ok(spry.Configure(name, value))
	t.Cleanup(func() { ok(spry.Configure(name, before)) })
}

func stat(name string) uint64 { return must(spry.Stat(name)) }

func floats(s *spry.Stream, values ...float32) *spry.Buffer[float32] {
	return must(spry.FromSlice(s, values))
}

func ramp(count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(i)
	}
	return values
}

// scale is shared by most tests, since each new kernel costs a compile.
func scale() *spry.Kernel { return must(spry.NewKernel("T a, T x", "T y", "y = a * x", nil)) }

func equal[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func holds[T spry.Element](t *testing.T, s *spry.Stream, b *spry.Buffer[T], want ...T) {
	t.Helper()
	equal(t, must(b.ToSlice(s)), want...)
}

func fails(t *testing.T, err error, code spry.Code, mention string) {
	t.Helper()
	if !errors.Is(err, code) || !strings.Contains(err.Error(), mention) {
		t.Errorf("got %v; want %q with %q", err, code, mention)
	}
}

func errorOf[T any](_ T, err error) error { return err }

// eventually collects garbage until a condition holds.
func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s never happened", what)
		}
		runtime.GC()
	}
}

// settle frees what is unreachable, such as the leavings of earlier tests.
func settle() {
	for range 3 {
		runtime.GC()
		time.Sleep(5 * time.Millisecond)
	}
}

// rerun is the command that runs this test alone in a new process, under the emulator if there is one.
func rerun(t *testing.T, program string) *exec.Cmd {
	pattern := "-test.run=^" + t.Name() + "$"
	if emulator := os.Getenv("SPRY_TEST_EMULATOR"); emulator != "" {
		return exec.Command(emulator, program, pattern)
	}
	return exec.Command(program, pattern)
}
