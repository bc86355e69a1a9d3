//go:build cgo

package spry

import (
	"runtime"
	"sync/atomic"
)

// A handle owns one of the library's objects. The id never changes, so reading it needs no lock: the library itself
// refuses an id that has been freed. Whoever passes the id to C must keep the handle alive until the call returns.
type handle struct {
	id      uint64
	cleanup runtime.Cleanup
	closed  atomic.Bool
}

// A freeFunc frees an object of one kind.
type freeFunc func(id uint64) error

type orphan struct {
	id   uint64
	free freeFunc
}

// own makes h responsible for id, until close is called or h is collected.
func (h *handle) own(id uint64, free freeFunc) {
	h.id = id
	h.cleanup = runtime.AddCleanup(h, freeOrphan, orphan{id, free})
}

func freeOrphan(o orphan) {
	_ = o.free(o.id) // Nobody is left to tell.
	orphansFreed.Add(1)
}

// disown ends h's responsibility, and reports whether it still had it.
func (h *handle) disown() bool {
	h.cleanup.Stop()
	return !h.closed.Swap(true)
}

func (h *handle) close(free freeFunc) error {
	if !h.disown() {
		return nil
	}
	return free(h.id)
}

// keepAlive marks the point until which objects must not be collected.
func keepAlive(objects ...any) { runtime.KeepAlive(objects) }
