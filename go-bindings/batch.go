package spry

// #include <spry.h>
import "C"

import "errors"

// A Batch is a list of commands for [Stream.RunBatch] to give to the library in one call. The zero value is empty. A
// batch may be run many times, and keeps its kernels and buffers from the collector until it is reset.
type Batch struct {
	entries  []entry
	owners   []any
	commands int
	err      error // the first, reported by RunBatch
}

// Launch adds a [Stream.Launch].
func (b *Batch) Launch(k *Kernel, args ...any) {
	b.owners = append(b.owners, k)
	b.add("launch", entry{kind: C.SPRY_COMMAND_LAUNCH, low: uint64(k.c().id)}, nil, args...)
}

// Reduce adds a [Stream.Reduce].
func (b *Batch) Reduce(k *Kernel, axes Axes, args ...any) {
	b.owners = append(b.owners, k)
	b.add("reduce", entry{kind: C.SPRY_COMMAND_REDUCE, low: uint64(k.c().id)}, axes, args...)
}

// FFT adds a [Stream.FFT]. It leaves its input unchanged, whatever the options allow.
func (b *Batch) FFT(in, out AnyBuffer, options *FFTOptions) {
	t := options.transform()
	b.add("fft", entry{kind: C.SPRY_COMMAND_FFT, low: uint64(t.direction), high: uint64(t.norm)}, t.axes, in, out)
}

// Copy adds a [Stream.Copy].
func (b *Batch) Copy(source, destination AnyBuffer) {
	b.add("copy", entry{kind: C.SPRY_COMMAND_COPY}, nil, source, destination)
}

func (b *Batch) add(name string, command entry, axes Axes, args ...any) {
	b.owners = append(b.owners, args...)
	b.entries = append(b.entries, command)
	first := len(b.entries)
	b.entries = append(b.entries, make([]entry, len(args))...)
	var refusal *Error
	if err := encode(b.entries[first:], args); err != nil && b.err == nil && errors.As(err, &refusal) {
		b.err = argumentError("command %d (%s): %s", b.commands, name, refusal.Message)
	}
	b.commands++
	if axes.all() {
		b.entries = append(b.entries, entry{kind: C.SPRY_ARG_ALL_AXES})
		return
	}
	for _, axis := range axes {
		b.entries = append(b.entries, entry{kind: C.SPRY_ARG_AXIS, low: uint64(cAxis(axis))})
	}
}

// Reset empties the batch and keeps its space.
func (b *Batch) Reset() {
	clear(b.owners)
	*b = Batch{entries: b.entries[:0], owners: b.owners[:0]}
}

// RunBatch checks every command and then runs them in order. An error names the command, counting from 0. After
// [ErrOutOfMemory] the earlier commands may have run, so the call is not repeated for you.
func (s *Stream) RunBatch(b *Batch) error {
	defer keepAlive(s, b)
	if b.err != nil {
		return b.err
	}
	return checkSequence(C.spry_batch(s.c(), cEntries(b.entries), C.size_t(len(b.entries))))
}
