package spry

// #include "shim.h"
import "C"

import "sync"

// The driver blocks the thread that queues a callback once a hundred or so are pending. So a stream has only a few, and
// further waiters share the next one, which is queued when a place is free.
const maxPendingWakeups = 4

// A wakeup ends when a stream has done all that was queued before its waiters joined, or when that cannot be learnt.
type wakeup struct {
	reached chan struct{}
	err     error
}

type wakeups struct {
	mutex   sync.Mutex
	pending int
	next    *wakeup // It has waiters, and no place yet.
}

func (all *wakeups) join(s *Stream) *wakeup {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if all.next == nil {
		all.next = &wakeup{reached: make(chan struct{})}
	}
	w := all.next
	all.queueNext(s)
	return w
}

// queueNext needs the mutex.
func (all *wakeups) queueNext(s *Stream) {
	w := all.next
	if w == nil || all.pending == maxPendingWakeups {
		return
	}
	all.next = nil
	ticket, err := releases.expect(nil, func() {
		close(w.reached)
		all.mutex.Lock()
		defer all.mutex.Unlock()
		all.pending--
		all.queueNext(s)
	})
	if err == nil {
		err = check(C.go_stream_notify(s.c(), C.uintptr_t(ticket)))
	}
	if err != nil {
		releases.take(uint32(ticket))
		w.err = err
		close(w.reached)
		return
	}
	all.pending++
}
