package spry

/*
#include <spry.h>
#cgo noescape spry_sum
#cgo nocallback spry_sum
#cgo noescape spry_min
#cgo nocallback spry_min
#cgo noescape spry_max
#cgo nocallback spry_max
*/
import "C"

// Copy copies between buffers of one type, in any layouts and on any two devices, of which s is on either. The source
// broadcasts, and may overlap the destination.
func (s *Stream) Copy(source, destination AnyBuffer) error {
	defer keepAlive(s, source, destination)
	return retrying(func() *C.spry_error { return C.spry_copy(s.c(), cBuffer(source), cBuffer(destination)) })
}

// Cast converts each element as C++ does. Complex to real is refused.
func (s *Stream) Cast(source, destination AnyBuffer) error {
	defer keepAlive(s, source, destination)
	return retrying(func() *C.spry_error { return C.spry_cast(s.c(), cBuffer(source), cBuffer(destination)) })
}

// Fill sets every element to a scalar, or to a scalar's mark.
func (s *Stream) Fill(b AnyBuffer, value any) error {
	defer keepAlive(s, b)
	var scalar [1]entry
	if !scalar[0].set(value) {
		return typeError(1, value)
	}
	return retrying(func() *C.spry_error { return C.spry_fill(s.c(), cBuffer(b), *cEntries(scalar[:])) })
}

// Sum adds along axes, in the type of out. The output lacks those axes, or keeps them with length 1.
func (s *Stream) Sum(in, out AnyBuffer, axes Axes) error {
	defer keepAlive(s, in, out)
	cAxes, count := axes.c(new(axisRoom))
	return retrying(func() *C.spry_error { return C.spry_sum(s.c(), cBuffer(in), cBuffer(out), cAxes, count) })
}

// Min finds the least element along axes, or NaN if there is one. Complex types and empty axes are refused.
func (s *Stream) Min(in, out AnyBuffer, axes Axes) error {
	defer keepAlive(s, in, out)
	cAxes, count := axes.c(new(axisRoom))
	return retrying(func() *C.spry_error { return C.spry_min(s.c(), cBuffer(in), cBuffer(out), cAxes, count) })
}

// Max is as [Stream.Min], for the greatest element.
func (s *Stream) Max(in, out AnyBuffer, axes Axes) error {
	defer keepAlive(s, in, out)
	cAxes, count := axes.c(new(axisRoom))
	return retrying(func() *C.spry_error { return C.spry_max(s.c(), cBuffer(in), cBuffer(out), cAxes, count) })
}
