package spry

// #include <spry.h>
import "C"

import (
	"math"
	"strings"
	"unsafe"
)

// Shapes cross as they are, so this fails to compile unless an int has 64 bits.
var _ [unsafe.Sizeof(int(0))]byte = [8]byte{}

func cInts(values []int) *C.int64_t { return (*C.int64_t)(unsafe.Pointer(unsafe.SliceData(values))) }

func goInts(values []C.int64_t) []int {
	ints := make([]int, len(values))
	for i, value := range values {
		ints[i] = int(value)
	}
	return ints
}

// Axes lists the axes of a reduction or a transform. Negative ones count from the end.
type Axes []int

// AllAxes stands for every axis, whatever the rank.
var AllAxes = Axes{everyAxis}

const everyAxis = math.MinInt

func (a Axes) all() bool { return len(a) == 1 && a[0] == everyAxis }

// axisRoom is stack space for the C form of Axes.
type axisRoom [C.SPRY_MAX_RANK]C.int32_t

func (a Axes) c(room *axisRoom) (*C.int32_t, C.size_t) {
	if a.all() {
		return nil, C.SPRY_ALL_AXES
	}
	axes := room[:0]
	for _, axis := range a {
		axes = append(axes, cAxis(axis))
	}
	return unsafe.SliceData(axes), C.size_t(len(axes))
}

// cAxis saturates, so that an axis far out of range is refused and does not wrap to a valid one.
func cAxis(axis int) C.int32_t { return C.int32_t(min(max(axis, math.MinInt32), math.MaxInt32)) }

// appendText appends text as a C string. A NUL inside it would silently cut it short, and is refused.
func appendText(packed []byte, what, text string) ([]byte, error) {
	if at := strings.IndexByte(text, 0); at >= 0 {
		return nil, argumentError("%s has a NUL byte at offset %d", strings.Clone(what), at)
	}
	return append(append(packed, text...), 0), nil
}

func firstChar(packed []byte) *C.char { return (*C.char)(unsafe.Pointer(unsafe.SliceData(packed))) }

func cText(what, text string) (*C.char, error) {
	packed, err := appendText(nil, what, text)
	return firstChar(packed), err
}

// optionalText is cText for a parameter whose default is NULL in C and "" in Go.
func optionalText(what, text string) (*C.char, error) {
	if text == "" {
		return nil, nil
	}
	return cText(what, text)
}

// takeText returns the string that a call writes, and frees the library's copy.
func takeText(call func(out **C.char) *C.spry_error) (string, error) {
	var text *C.char
	if err := check(call(&text)); err != nil {
		return "", err
	}
	defer C.spry_string_free(text)
	return C.GoString(text), nil
}

func flagIf(condition bool, flag uint32) uint32 {
	if condition {
		return flag
	}
	return 0
}
