package spry

/*
#include <spry.h>
#cgo noescape spry_fft
#cgo nocallback spry_fft
#cgo noescape spry_fft_with
#cgo nocallback spry_fft_with
*/
import "C"

// A Norm says which direction of a transform is scaled, as in NumPy.
type Norm uint32

// The scalings of a transform of n points.
const (
	NormBackward Norm = C.SPRY_NORM_BACKWARD // the inverse by 1/n
	NormOrtho    Norm = C.SPRY_NORM_ORTHO    // both by 1/√n
	NormForward  Norm = C.SPRY_NORM_FORWARD  // the forward transform by 1/n
)

// FFTOptions describes a transform. Wherever one is taken, nil means forward and unscaled along the last axis.
type FFTOptions struct {
	Axes           Axes // nil: the last. In a real transform, the last one listed is the halved one
	Inverse        bool
	Norm           Norm
	OverwriteInput bool // the input may be used as scratch space, which can save a copy
}

// A transform is FFTOptions as the library takes them.
type transform struct {
	axes                   Axes
	direction, norm, flags C.uint32_t
}

var lastAxis = Axes{-1}

func (o *FFTOptions) transform() transform {
	t := transform{axes: lastAxis, direction: C.SPRY_FFT_FORWARD, norm: C.SPRY_NORM_BACKWARD}
	if o == nil {
		return t
	}
	if o.Axes != nil {
		t.axes = o.Axes
	}
	if o.Inverse {
		t.direction = C.SPRY_FFT_INVERSE
	}
	t.norm, t.flags = C.uint32_t(o.Norm), C.uint32_t(flagIf(o.OverwriteInput, C.SPRY_FFT_OVERWRITE_INPUT))
	return t
}

// FFT transforms in to out, which may be the same buffer, through the plan cache. The types say whether it is complex
// to complex, real to complex, which is forward, or complex to real, which is inverse. The other axes are the batch.
func (s *Stream) FFT(in, out AnyBuffer, options *FFTOptions) error {
	defer keepAlive(s, in, out)
	t := options.transform()
	axes, count := t.axes.c(new(axisRoom))
	return retrying(func() *C.spry_error {
		if t.flags == 0 {
			return C.spry_fft(s.c(), cBuffer(in), cBuffer(out), axes, count, t.direction, t.norm)
		}
		return C.spry_fft_with(s.c(), cBuffer(in), cBuffer(out), axes, count, t.direction, t.norm, t.flags)
	})
}

// An FFTPlan is a transform planned ahead. It needs no look-up, and is never evicted.
type FFTPlan struct{ handle }

// PlanFFT plans [Stream.FFT] for any buffers with the types, shapes and strides of these two, on any stream of the
// device.
func (s *Stream) PlanFFT(in, out AnyBuffer, options *FFTOptions) (*FFTPlan, error) {
	defer keepAlive(s, in, out)
	t := options.transform()
	axes, count := t.axes.c(new(axisRoom))
	var plan C.spry_fft_plan
	err := retrying(func() *C.spry_error {
		return C.spry_fft_plan_create(s.c(), cBuffer(in), cBuffer(out), axes, count,
			t.direction, t.norm, t.flags, &plan)
	})
	if err != nil {
		return nil, err
	}
	p := new(FFTPlan)
	p.own(uint64(plan.id), freeFFTPlan)
	return p, nil
}

// RunFFT runs a planned transform.
func (s *Stream) RunFFT(p *FFTPlan, in, out AnyBuffer) error {
	defer keepAlive(s, p, in, out)
	return retrying(func() *C.spry_error { return C.spry_fft_plan_run(s.c(), p.c(), cBuffer(in), cBuffer(out)) })
}

func freeFFTPlan(id uint64) error {
	return check(C.spry_fft_plan_free(C.spry_fft_plan{C.uint64_t(id)}))
}

func (p *FFTPlan) c() C.spry_fft_plan {
	if p == nil {
		return C.spry_fft_plan{}
	}
	return C.spry_fft_plan{C.uint64_t(p.id)}
}

// Close frees the plan.
func (p *FFTPlan) Close() error {
	if p == nil {
		return nil
	}
	return p.close(freeFFTPlan)
}
