package spry

// #include "shim.h"
import "C"

// A Kernel is the text of an elementwise operation, a reduction or a whole CUDA kernel. It belongs to no device. It is
// compiled at its first launch, which is where a compile error appears, and the code outlives it in a process-wide
// cache.
type Kernel struct{ handle }

// KernelOptions holds the optional parts of a kernel. Wherever one is taken, nil means none.
type KernelOptions struct {
	Name          string // shown in errors, logs and profilers
	Preamble      string // functions and types for the operation to use
	LoopPrep      string // runs before the loop over elements
	AfterLoop     string // runs after it
	ReduceType    string // a reduction's accumulator: a dtype name, placeholder or C++ type
	CompilerFlags string // split into words as a shell would; no shell runs
	FastMath      bool
	Checked       bool // a raw index out of bounds becomes [ErrKernelFault]
}

// NewKernel defines an elementwise kernel, as cupy.ElementwiseKernel does.
func NewKernel(inputs, outputs, operation string, options *KernelOptions) (*Kernel, error) {
	packed, flags, err := packDefinition(nil, options, inputs, outputs, operation)
	if err != nil {
		return nil, err
	}
	var out C.spry_kernel
	return adoptKernel(&out, C.go_kernel_create(firstChar(packed), flags, &out))
}

// NewReduction defines a reduction, as cupy.ReductionKernel does. Run it with [Stream.Reduce].
func NewReduction(inputs, outputs, mapping, reduce, postMap, identity string, options *KernelOptions) (*Kernel, error) {
	packed, flags, err := packDefinition(nil, options, inputs, outputs, mapping, reduce, postMap, identity)
	if err != nil {
		return nil, err
	}
	var out C.spry_kernel
	return adoptKernel(&out, C.go_reduction_create(firstChar(packed), flags, &out))
}

// A CodeFormat is the language of a whole CUDA kernel.
type CodeFormat uint32

// The formats for [NewCUDAKernel].
const (
	CUDASource CodeFormat = C.SPRY_CUDA_SOURCE
	PTX        CodeFormat = C.SPRY_CUDA_PTX
)

// NewCUDAKernel defines a whole kernel, whose entry is a __global__ function in code, such as scale<float>. Run it on
// a GPU with [Stream.LaunchGrid].
func NewCUDAKernel(code string, format CodeFormat, entry string, options *KernelOptions) (*Kernel, error) {
	return newWholeKernel(code, format, entry, options, 0)
}

// NewCooperativeKernel is [NewCUDAKernel] for a kernel whose blocks all run at once, and may wait for each other.
func NewCooperativeKernel(code string, format CodeFormat, entry string, options *KernelOptions) (*Kernel, error) {
	return newWholeKernel(code, format, entry, options, C.SPRY_KERNEL_COOPERATIVE)
}

func newWholeKernel(code string, format CodeFormat, entry string, options *KernelOptions, more C.uint64_t) (*Kernel, error) {
	packed, flags, err := packDefinition(nil, options, code, entry)
	if err != nil {
		return nil, err
	}
	var out C.spry_kernel
	return adoptKernel(&out, C.go_cuda_kernel_create(firstChar(packed), flags|more, C.uint32_t(format), &out))
}

// packDefinition appends the texts and then the options, in the order in which go_unpack reads them.
func packDefinition(packed []byte, options *KernelOptions, texts ...string) (_ []byte, _ C.uint64_t, err error) {
	var o KernelOptions
	if options != nil {
		o = *options
	}
	optional := []string{o.Name, o.Preamble, o.LoopPrep, o.AfterLoop, o.ReduceType, o.CompilerFlags}
	for _, group := range [][]string{texts, optional} {
		for _, text := range group {
			if packed, err = appendText(packed, "the kernel's text", text); err != nil {
				return nil, 0, err
			}
		}
	}
	flags := flagIf(o.FastMath, C.SPRY_KERNEL_FAST_MATH) | flagIf(o.Checked, C.SPRY_KERNEL_CHECKED)
	return packed, C.uint64_t(flags), nil
}

func adoptKernel(out *C.spry_kernel, failure *C.spry_error) (*Kernel, error) {
	if failure != nil {
		return nil, takeError(failure)
	}
	k := new(Kernel)
	k.own(uint64(out.id), freeKernel)
	return k, nil
}

func freeKernel(id uint64) error { return check(C.spry_kernel_free(C.spry_kernel{C.uint64_t(id)})) }

func (k *Kernel) c() C.spry_kernel {
	if k == nil {
		return C.spry_kernel{}
	}
	return C.spry_kernel{C.uint64_t(k.id)}
}

// Close frees the kernel.
func (k *Kernel) Close() error {
	if k == nil {
		return nil
	}
	return k.close(freeKernel)
}

// Source returns the code generated for these arguments, in the dialect "cpu", "cuda" or "hip". It needs no compiler
// and no GPU. Axes matter to reductions only.
func (k *Kernel) Source(dialect string, axes Axes, args ...any) (string, error) {
	defer keepAlive(k, args)
	cDialect, err := cText("the dialect", dialect)
	if err != nil {
		return "", err
	}
	entries := make([]entry, len(args))
	if err := encode(entries, args); err != nil {
		return "", err
	}
	cAxes, axisCount := axes.c(new(axisRoom))
	return takeText(func(out **C.char) *C.spry_error {
		return C.spry_kernel_source(cDialect, k.c(), cEntries(entries), C.size_t(len(entries)), cAxes, axisCount, out)
	})
}
