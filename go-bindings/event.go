package spry

// #include <spry.h>
import "C"

import (
	"context"
	"time"
)

// An Event is a point in a stream's work.
type Event struct {
	handle
	device string
}

// RecordEvent returns an event that is done when the work queued so far is.
func (s *Stream) RecordEvent() (*Event, error) {
	defer keepAlive(s)
	var out C.spry_event
	if err := retrying(func() *C.spry_error { return C.spry_event_record(s.c(), &out) }); err != nil {
		return nil, err
	}
	e := &Event{device: s.device}
	e.own(uint64(out.id), freeEvent)
	return e, nil
}

// WaitFor holds the stream's later work back until e, of any device, is done.
func (s *Stream) WaitFor(e *Event) error {
	defer keepAlive(s, e)
	return check(C.spry_stream_wait(s.c(), e.c()))
}

func freeEvent(id uint64) error { return check(C.spry_event_free(C.spry_event{C.uint64_t(id)})) }

func (e *Event) c() C.spry_event {
	if e == nil {
		return C.spry_event{}
	}
	return C.spry_event{C.uint64_t(e.id)}
}

// Close frees the event.
func (e *Event) Close() error {
	if e == nil {
		return nil
	}
	return e.close(freeEvent)
}

// Done reports, without waiting, whether the stream has reached the event.
func (e *Event) Done() (bool, error) {
	defer keepAlive(e)
	var done C.bool
	err := check(C.spry_event_query(e.c(), &done))
	return bool(done), err
}

// Sync waits until the stream has reached the event.
func (e *Event) Sync() error { return e.SyncContext(context.Background()) }

// Since waits for both events and returns the time from start to e on the device.
func (e *Event) Since(start *Event) (time.Duration, error) {
	return e.SinceContext(context.Background(), start)
}

// SinceContext is [Event.Since], which stops waiting when ctx ends.
func (e *Event) SinceContext(ctx context.Context, start *Event) (time.Duration, error) {
	defer keepAlive(e, start)
	for _, event := range []*Event{start, e} {
		if err := event.SyncContext(ctx); err != nil {
			return 0, err
		}
	}
	var seconds C.double
	err := check(C.spry_event_elapsed(start.c(), e.c(), &seconds))
	return time.Duration(float64(seconds) * float64(time.Second)), err
}
