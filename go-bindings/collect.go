package spry

// #include <spry.h>
import "C"

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// The garbage collector sees a buffer as a few dozen bytes, whatever it holds. This file makes it run when the
// library's memory calls for it.

const (
	paceInterval   = 32 << 20  // bytes allocated between looks at the memory in use
	leastHeadroom  = 256 << 20 // growth that never starts a collection
	mostRounds     = 16        // collections for one call, however much each of them frees
	fruitlessLimit = 2         // collections in a row that free nothing, after which exhaustion is real
)

var (
	orphansFreed atomic.Uint64
	sinceLook    atomic.Int64
	pacing       atomic.Bool

	// Held while collecting, so that goroutines which run out together queue instead of taking each other's memory.
	collecting sync.Mutex
	collectAt  uint64 = leastHeadroom // guarded by collecting
)

// pace notes an allocation, and collects if the memory in use has grown enough. Without it, dropped CPU buffers would
// bring the operating system's killer rather than an error.
func pace(bytes int) {
	if sinceLook.Add(int64(bytes)) < paceInterval {
		return
	}
	sinceLook.Store(0)
	collecting.Lock()
	defer collecting.Unlock()
	if bytesInUse() > collectAt {
		collect()
		live := bytesInUse()
		collectAt = live + max(live/4, leastHeadroom)
	}
}

// paceInBackground is pace for memory of unknown size. The caller does not wait for it.
func paceInBackground() {
	if !pacing.Swap(true) {
		go func() {
			defer pacing.Store(false)
			pace(paceInterval)
		}()
	}
}

func bytesInUse() uint64 {
	bytes, _ := Stat("memory.bytes_in_use") // The name is known, and 0 is harmless.
	return bytes
}

// collect frees the objects that are no longer reachable.
func collect() {
	reached := make(chan struct{})
	runtime.AddCleanup(new(*byte), func(c chan struct{}) { close(c) }, reached)
	runtime.GC()
	select {
	case <-reached:
	case <-time.After(time.Second): // Somebody's cleanup is blocking the queue, or is the caller.
	}
	// Cleanups run in no set order, so others may still be queued.
	for range 1000 {
		freed := orphansFreed.Load()
		time.Sleep(200 * time.Microsecond)
		if orphansFreed.Load() == freed {
			return
		}
	}
}

// retrying makes a call that may need memory. A call that fails must have had no effect.
func retrying(call func() *C.spry_error) error {
	if failure := call(); failure != nil {
		return retry(failure, call)
	}
	return nil
}

// retry handles the failure of a first try. For lack of memory, it collects and tries again while that frees anything.
func retry(failure *C.spry_error, call func() *C.spry_error) error {
	err := takeError(failure)
	if !errors.Is(err, ErrOutOfMemory) {
		return err
	}
	collecting.Lock()
	defer collecting.Unlock()
	for round, fruitless := 0, 0; ; round++ {
		freed := orphansFreed.Load()
		err = check(call())
		if !errors.Is(err, ErrOutOfMemory) || fruitless == fruitlessLimit || round == mostRounds {
			return err
		}
		collect()
		if fruitless++; orphansFreed.Load() != freed {
			fruitless = 0
		}
	}
}

// checkSequence is check for a call that may have done part of its work, and so cannot be repeated. For lack of
// memory it still collects, so that the caller's own next try has a chance.
func checkSequence(failure *C.spry_error) error {
	err := check(failure)
	if err != nil && errors.Is(err, ErrOutOfMemory) {
		collect()
	}
	return err
}
