//go:build cgo

package spry

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"syscall"
)

// releases holds the imports, functions and waits that the library has not finished with. Its C callback, go_release,
// writes each one's ticket to a pipe, and a goroutine reads them.
var releases releaseTable

type releaseTable struct {
	mutex   sync.Mutex
	pending map[uint32]release // nil until the pipe is open
	last    uint32
	writer  int
}

type release struct {
	pinner *runtime.Pinner
	notify func()
}

// expect returns the context for go_release, or 0 if there is nothing to do at the release.
func (t *releaseTable) expect(pinner *runtime.Pinner, notify func()) (uintptr, error) {
	if pinner == nil && notify == nil {
		return 0, nil
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.pending == nil {
		if err := t.open(); err != nil {
			return 0, &Error{ErrUnavailable, fmt.Sprintf("cannot open a pipe to learn when imports end: %v", err)}
		}
	}
	for taken := true; taken || t.last == 0; {
		t.last++
		_, taken = t.pending[t.last]
	}
	t.pending[t.last] = release{pinner, notify}
	return uintptr(t.writer)<<32 | uintptr(t.last), nil
}

func (t *releaseTable) take(ticket uint32) release {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	defer delete(t.pending, ticket)
	return t.pending[ticket]
}

// open makes the pipe. Its writing end blocks, so that no ticket is lost; its reading end holds no thread.
func (t *releaseTable) open() error {
	var ends [2]int
	if err := syscall.Pipe2(ends[:], syscall.O_CLOEXEC); err != nil {
		return err
	}
	_ = syscall.SetNonblock(ends[0], true) // A blocking reader works too.
	t.pending, t.writer = map[uint32]release{}, ends[1]
	go t.serve(os.NewFile(uintptr(ends[0]), "spry releases"))
	return nil
}

func (t *releaseTable) serve(tickets io.Reader) {
	var ticket uint32
	for binary.Read(tickets, binary.NativeEndian, &ticket) == nil {
		r := t.take(ticket)
		if r.pinner != nil {
			r.pinner.Unpin()
		}
		if r.notify != nil {
			go r.notify()
		}
	}
}
