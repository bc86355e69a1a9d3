package spry

// #include <spry.h>
import "C"

import (
	"math"
	"unsafe"
)

// Apply runs a kernel that has one output as an array operation, which makes that output and fuses with the others. The
// inputs are Arrays, *Buffers and scalars, perhaps after the results' *[Scope]. A reduction also takes [Axis] and
// [KeepDims] among them.
func (k *Kernel) Apply(inputs ...any) Array {
	c, apply := k.prepareApply(inputs)
	return c.one(func(stream C.spry_stream, out *C.spry_buffer) *C.spry_error { return apply(stream, out, 1, nil) })
}

// ApplyAll is [Kernel.Apply] for a kernel with any number of outputs.
func (k *Kernel) ApplyAll(inputs ...any) ([]Array, error) {
	c, apply := k.prepareApply(inputs)
	return c.several(apply)
}

// Scan runs a reduction as a scan, so that each element of its outputs is what it would make of the elements up to
// there. The operator must be associative, and need not commute. The inputs are as for [Kernel.Apply], and [Axis] names
// one axis, by default the last.
func (k *Kernel) Scan(inputs ...any) ([]Array, error) {
	c, args := k.gather("Scan", inputs)
	axis := C.int32_t(min(max(c.integer("Axis", -1), math.MinInt32), math.MaxInt32))
	return c.several(func(stream C.spry_stream, out *C.spry_buffer, room C.size_t, count *C.size_t) *C.spry_error {
		return C.spry_scan(stream, k.c(), unsafe.SliceData(args), C.size_t(len(args)), axis, out, room, count)
	})
}

// gather sorts the inputs into the scope, the options and the kernel's arguments.
func (k *Kernel) gather(name string, inputs []any) (*call, []C.spry_arg) {
	c := &call{name: name, kept: []any{k}}
	var args []C.spry_arg
	for _, input := range inputs {
		switch given := input.(type) {
		case *Scope:
			c.scope = given
		case Option:
			c.options = append(c.options, given)
		default:
			args = append(args, c.operand(given))
		}
	}
	return c, args
}

func (k *Kernel) prepareApply(inputs []any) (*call, listCall) {
	c, args := k.gather("Apply", inputs)
	axes, axisCount := axisList(c.integers("Axis", AllAxes))
	keepDims := C.bool(c.flag("KeepDims", false))
	return c, func(stream C.spry_stream, out *C.spry_buffer, room C.size_t, count *C.size_t) *C.spry_error {
		return C.spry_apply(stream, k.c(), unsafe.SliceData(args), C.size_t(len(args)), axes, axisCount, keepDims, out,
			room, count)
	}
}
