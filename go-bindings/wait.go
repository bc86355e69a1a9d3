package spry

/*
#include "shim.h"
#cgo noescape go_buffer_to_host
#cgo nocallback go_buffer_to_host
*/
import "C"

import (
	"context"
	"unsafe"
)

// A goroutine that waits inside the library holds a thread, and learns soonest that the GPU is done. So a few may do
// that. The others, and all that can be cancelled, park until the driver's callback wakes them.

const (
	maxBlockedThreads = 4
	// A larger download takes so long that page-locked memory for it would cost more than its thread.
	maxStagedBytes = 64 << 20
)

// A gate has a place for each goroutine that may hold a thread.
type gate chan struct{}

var (
	waitGate = make(gate, maxBlockedThreads)
	// LaunchHost and RunHost cannot park while their own work runs, so they queue at a gate of their own.
	hostGate = make(gate, 4*maxBlockedThreads)
)

func (g gate) tryEnter() bool {
	select {
	case g <- struct{}{}:
		return true
	default:
		return false
	}
}

func (g gate) leave() { <-g }

// runsLater reports whether the stream's calls return before their work is done.
func (s *Stream) runsLater() bool { return s != nil && s.device != "cpu" && s.device != "" }

// wait takes one of two ways to wait for the stream.
func (s *Stream) wait(ctx context.Context, block, park func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if !s.runsLater() {
		return block()
	}
	if ctx.Done() != nil || !waitGate.tryEnter() {
		return park()
	}
	defer waitGate.leave()
	return block()
}

// await parks until the work queued so far is done.
func (s *Stream) await(ctx context.Context) error {
	defer keepAlive(s)
	if idle, err := s.Idle(); idle || err != nil {
		return err
	}
	w := s.wakeups.join(s)
	select {
	case <-w.reached:
		if w.err != nil {
			return w.err
		}
		_, err := s.Idle() // This tells of a fault in that work.
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// SyncContext is [Stream.Sync], which stops waiting when ctx ends. The queued work still runs.
func (s *Stream) SyncContext(ctx context.Context) error {
	defer keepAlive(s)
	return s.wait(ctx, func() error { return check(C.spry_stream_sync(s.c())) }, func() error { return s.await(ctx) })
}

// SyncContext is [Event.Sync], which stops waiting when ctx ends.
func (e *Event) SyncContext(ctx context.Context) error {
	defer keepAlive(e)
	var recordedOn *Stream
	if e != nil {
		recordedOn = &Stream{device: e.device}
	}
	return recordedOn.wait(ctx, func() error { return check(C.spry_event_sync(e.c())) }, func() error {
		if done, err := e.Done(); done || err != nil {
			return err
		}
		follower, err := NewStream(e.device)
		if err != nil {
			return err
		}
		defer follower.Close()
		if err := follower.WaitFor(e); err != nil {
			return err
		}
		return follower.await(ctx)
	})
}

// download copies a buffer, which the caller keeps alive, to data.
func (s *Stream) download(ctx context.Context, buffer C.spry_buffer, data []byte) error {
	defer keepAlive(s)
	block := func() error {
		return retrying(func() *C.spry_error {
			return C.go_buffer_to_host(s.c(), buffer, firstByte(data), byteCount(data))
		})
	}
	return s.wait(ctx, block, func() error {
		info, err := describe(buffer)
		if err != nil {
			return err
		}
		if info.Bytes == len(data) && info.Bytes > 0 && info.Bytes <= maxStagedBytes {
			return s.downloadStaged(ctx, buffer, info, data)
		}
		if err := s.await(ctx); err != nil {
			return err
		}
		return block()
	})
}

// downloadStaged goes through shared memory, which the device can write while nobody waits.
func (s *Stream) downloadStaged(ctx context.Context, buffer C.spry_buffer, info BufferInfo, data []byte) error {
	var staging C.spry_buffer
	shape, rank := lengthList(info.Shape)
	if err := retrying(func() *C.spry_error {
		return C.spry_buffer_create_shared(s.c(), C.spry_dtype(info.DType), shape, rank, &staging)
	}); err != nil {
		return err
	}
	defer freeBuffer(uint64(staging.id))
	// Asking for the address after the copy would wait for it.
	var first unsafe.Pointer
	if err := check(C.spry_buffer_data(staging, C.SPRY_ACCESS_READ, &first)); err != nil {
		return err
	}
	if err := retrying(func() *C.spry_error { return C.spry_copy(s.c(), buffer, staging) }); err != nil {
		return err
	}
	if err := s.await(ctx); err != nil {
		return err
	}
	copy(data, unsafe.Slice((*byte)(first), len(data)))
	return nil
}

// enterHostCall parks until the stream's earlier work is done, if that is called for, and takes a place at hostGate.
func (s *Stream) enterHostCall(ctx context.Context) error {
	if ctx.Done() == nil && hostGate.tryEnter() {
		return nil
	}
	if err := s.await(ctx); err != nil {
		return err
	}
	select {
	case hostGate <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
