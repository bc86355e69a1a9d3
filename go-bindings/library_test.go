package spry_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"spry"
)

func header() string { return string(must(os.ReadFile("../include/spry.h"))) }

func TestEveryFunctionAndConstantIsBound(t *testing.T) {
	defer guard(t)
	comments := regexp.MustCompile(`(?m)^\s*//.*$|^#cgo.*$`)
	var source strings.Builder
	for _, path := range slices.Concat(must(filepath.Glob("*.go")), must(filepath.Glob("*.h"))) {
		if !strings.HasSuffix(path, "_test.go") {
			source.Write(comments.ReplaceAll(must(os.ReadFile(path)), nil))
		}
	}
	declarations := regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*`).ReplaceAllString(header(), "")
	functionOrConstant := regexp.MustCompile(`\bspry_\w+\(|\bSPRY_\w+`)
	names := functionOrConstant.FindAllString(declarations, -1)
	used := functionOrConstant.FindAllString(source.String(), -1)
	if len(names) < 100 {
		t.Fatalf("found only %d names in the header", len(names))
	}
	// Go builds its own arguments, so it has no use for the inline helpers and list macros, and
	// it passes marks on unread.
	needless := regexp.MustCompile(`^spry_(arg|command|index)_|^SPRY_(H$|LIST$|ARGS$|SHAPE$|AXES$|VERSION|MAX_PARAMETERS|ARG_MARK)`)
	for _, name := range names {
		if !needless.MatchString(name) && !slices.Contains(used, name) {
			t.Errorf("%s is not bound", strings.TrimSuffix(name, "("))
		}
	}
}

func TestVersionIsTheHeaders(t *testing.T) {
	defer guard(t)
	var parts []string
	for _, part := range []string{"MAJOR", "MINOR", "PATCH"} {
		definition := regexp.MustCompile(`define SPRY_VERSION_` + part + ` (\d+)`)
		parts = append(parts, definition.FindStringSubmatch(header())[1])
	}
	equal(t, strings.Split(spry.Version(), "."), parts...)
}

func TestErrorsMatchOnlyTheirOwnCode(t *testing.T) {
	err := fmt.Errorf("wrapped: %w", errorOf(spry.NewStream("cuda:99")))
	var detail *spry.Error
	if !errors.Is(err, spry.ErrUnavailable) || errors.Is(err, spry.ErrArgument) ||
		errors.Is(err, errors.ErrUnsupported) || !errors.As(err, &detail) || detail.Code != spry.ErrUnavailable {
		t.Errorf("got %#v from %v", detail, err)
	}
	if !errors.Is(&spry.Error{Code: spry.ErrUnsupported}, errors.ErrUnsupported) {
		t.Error("ErrUnsupported does not match errors.ErrUnsupported")
	}
}

func TestTextWithNULIsRefused(t *testing.T) {
	fails(t, errorOf(spry.NewStream("cpu\x00x")), spry.ErrArgument, "NUL")
	fails(t, errorOf(spry.NewKernel("T x", "T y", "y = x\x00 + 1", nil)), spry.ErrArgument, "NUL")
	fails(t, spry.LoadBundle("a\x00b"), spry.ErrArgument, "NUL")
}

func TestCountersAndSettings(t *testing.T) {
	defer guard(t)
	if !slices.Contains(spry.StatNames(), "kernel.compiles") || !slices.Contains(spry.SettingNames(), "cpu.threads") {
		t.Errorf("got %v and %v", spry.StatNames(), spry.SettingNames())
	}
	for _, name := range spry.StatNames() {
		stat(name)
	}
	fails(t, errorOf(spry.Stat("no.such")), spry.ErrArgument, "no.such")
	fails(t, spry.Configure("fft.cache_plans", "many"), spry.ErrArgument, "many")

	usual := must(spry.Setting("fft.cache_plans"))
	configure(t, "fft.cache_plans", "7")
	changed := must(spry.Setting("fft.cache_plans"))
	ok(spry.ResetSetting("fft.cache_plans"))
	equal(t, []string{changed, must(spry.Setting("fft.cache_plans"))}, "7", usual)
}

func TestDevicesAndReport(t *testing.T) {
	defer guard(t)
	devices, current := must(spry.Devices()), must(open(t, "").Device())
	if !devices[len(devices)-1].IsCPU() || !slices.Contains(devices, current) || current.MemoryBytes == 0 {
		t.Errorf("got %v, and %v under test", devices, current)
	}
	if wanted := os.Getenv("SPRY_DEVICE"); !strings.HasPrefix(current.ID, wanted) {
		t.Errorf("SPRY_DEVICE is %s, but the stream is on %s", wanted, current.ID)
	}
	if report := must(spry.Report()); !strings.Contains(report, current.Name) {
		t.Errorf("the report lacks %q:\n%s", current.Name, report)
	}
}

func TestBundleServesAProcessWithNoCache(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	x := floats(s, 1, 2)
	role, path, _ := strings.Cut(os.Getenv("SPRY_GO_TEST_BUNDLE"), ":")
	switch role { // A bundle holds all that its process has used, so each side gets a fresh one.
	case "save":
		ok(s.Warm(scale(), nil, 2, x, x))
		holds(t, s, x, 1, 2)
		ok(spry.SaveBundle(path))
	case "load":
		ok(spry.LoadBundle(path))
		ok(s.Launch(scale(), 2, x, x))
		holds(t, s, x, 2, 4)
		equal(t, []uint64{stat("kernel.compiles"), stat("kernel.bundle_hits")}, 0, 1)
	default:
		path = filepath.Join(t.TempDir(), "kernels.bundle")
		for _, role := range []string{"save", "load"} {
			child := rerun(t, must(os.Executable()))
			child.Env = append(os.Environ(), "SPRY_GO_TEST_BUNDLE="+role+":"+path, "SPRY_CACHE_DIR="+t.TempDir(),
				"GORACE=atexit_sleep_ms=0")
			if output, err := child.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v\n%s", role, err, output)
			}
		}
		if err := spry.SaveBundle(path, "x86-64", "z80"); err == nil || !strings.Contains(err.Error(), "z80") {
			t.Errorf("an unknown target gave %v", err)
		}
	}
}
