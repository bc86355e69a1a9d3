package spry

/*
#include <spry.h>
#cgo noescape spry_program_run_with
#cgo nocallback spry_program_run_with
*/
import "C"

import (
	"errors"
	"io"
	"sync"
)

// A Program is a recorded sequence of calls. It owns all that it refers to, so the kernels and buffers that were
// recorded may be closed.
type Program struct{ handle }

// A Recorder is a stream whose calls are checked and recorded, not run. Any goroutine may use it until the function
// given to [Stream.Record] returns. Calls that wait, such as Sync and Download, are refused.
type Recorder struct {
	*Stream

	mutex       sync.Mutex
	temporaries []io.Closer
}

// Record returns the program of the calls that record makes on its recorder. Neighbouring kernels are fused where that
// is safe. If record fails, its error is returned and nothing is kept.
//
// If memory runs out when the program is put together, Record collects garbage and calls record a second time.
func (s *Stream) Record(record func(r *Recorder) error) (*Program, error) {
	out, recorded, err := s.recordOnce(record)
	if recorded && errors.Is(err, ErrOutOfMemory) {
		collect()
		out, _, err = s.recordOnce(record)
	}
	if err != nil {
		return nil, err
	}
	pace(paceInterval) // What a program holds is not known here.
	p := new(Program)
	p.own(uint64(out.id), freeProgram)
	return p, nil
}

func (s *Stream) recordOnce(record func(r *Recorder) error) (out C.spry_program, recorded bool, err error) {
	defer keepAlive(s)
	stream, err := newStream(func(recorder *C.spry_stream) *C.spry_error {
		return C.spry_program_begin(s.c(), recorder)
	})
	if err != nil {
		return out, false, err
	}
	defer stream.Close()
	r := &Recorder{Stream: stream}
	err = record(r)
	r.closeTemporaries()
	if err != nil {
		return out, false, err
	}
	stream.disown() // spry_program_end consumes the handle.
	err = check(C.spry_program_end(stream.c(), &out))
	return out, true, err
}

// Temporary is [New] for a value that only the program needs. It and its views are closed when recording ends, and it
// gets no memory at all if the kernels that use it are fused.
func Temporary[T Element](r *Recorder, shape ...int) (*Buffer[T], error) {
	b, err := New[T](r.Stream, shape...)
	if err == nil {
		b.temporaryOf = r
		r.closeAtEnd(b)
	}
	return b, err
}

func (r *Recorder) closeAtEnd(b io.Closer) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.temporaries = append(r.temporaries, b)
}

func (r *Recorder) closeTemporaries() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, b := range r.temporaries {
		b.Close()
	}
	r.temporaries = nil
}

// Mark makes a scalar or a buffer replaceable at each run. Marks are the arguments of [Stream.Run], in the order made.
// For a scalar, give the result to the recorded calls. For a buffer, go on using the buffer: its views follow a
// replacement.
func (r *Recorder) Mark(value any) (Arg, error) {
	defer keepAlive(r, value)
	var pair [2]entry
	if !pair[0].set(value) {
		return Arg{}, typeError(0, value)
	}
	if err := check(C.spry_program_mark(r.c(), *cEntries(pair[:]), cEntries(pair[1:]))); err != nil {
		return Arg{}, err
	}
	owner, _ := value.(AnyBuffer)
	return Arg{pair[1], owner}, nil
}

// Run runs a program, with no arguments or with one for each mark. A nil keeps what was recorded. A buffer needs the
// type, shape and strides of the one it replaces. After [ErrOutOfMemory] some steps may have run, so the call is not
// repeated for you.
func (s *Stream) Run(p *Program, args ...any) error {
	defer keepAlive(s, p, args)
	if len(args) == 0 {
		return checkSequence(C.spry_program_run(s.c(), p.c()))
	}
	entries := new(entryRoom).take(len(args))
	if err := encode(entries, args); err != nil {
		return err
	}
	return checkSequence(C.spry_program_run_with(s.c(), p.c(), cEntries(entries), C.size_t(len(entries))))
}

// Describe says what the program became, a line for each step, and why neighbours were not fused.
func (p *Program) Describe() (string, error) {
	defer keepAlive(p)
	return takeText(func(out **C.char) *C.spry_error { return C.spry_program_describe(p.c(), out) })
}

func freeProgram(id uint64) error { return check(C.spry_program_free(C.spry_program{C.uint64_t(id)})) }

func (p *Program) c() C.spry_program {
	if p == nil {
		return C.spry_program{}
	}
	return C.spry_program{C.uint64_t(p.id)}
}

// Close frees the program.
func (p *Program) Close() error {
	if p == nil {
		return nil
	}
	return p.close(freeProgram)
}
