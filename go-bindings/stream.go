package spry

/*
#include <spry.h>
#cgo noescape spry_stream_query
#cgo nocallback spry_stream_query
*/
import "C"

import "context"

// A Device is a GPU or the CPU.
type Device struct {
	ID          string // "cpu" or "cuda:N", as [NewStream] takes it
	Name        string
	MemoryBytes uint64
}

// IsCPU reports whether the device is the host's own processor.
func (d Device) IsCPU() bool { return d.ID == "cpu" }

// Devices lists the GPUs and then the CPU.
func Devices() ([]Device, error) {
	var count C.size_t
	if err := check(C.spry_device_count(&count)); err != nil {
		return nil, err
	}
	devices := make([]Device, count)
	for index := range count {
		info := C.spry_device_info{struct_size: C.sizeof_spry_device_info}
		if err := check(C.spry_device_describe(index, &info)); err != nil {
			return nil, err
		}
		devices[index] = goDevice(&info)
	}
	return devices, nil
}

func goDevice(info *C.spry_device_info) Device {
	return Device{C.GoString(&info.id[0]), C.GoString(&info.name[0]), uint64(info.memory_bytes)}
}

// A Stream is a queue of work on one device. On a GPU, calls return before their work is done unless they say that they
// wait. On the CPU each call has run when it returns.
type Stream struct {
	handle
	device  string // This is its id, or "" in the stream of a trace, which never waits.
	wakeups wakeups
}

// NewStream opens a stream on "cpu", "cuda" or "cuda:N". An empty name means $SPRY_DEVICE, else the first GPU, else the
// CPU.
func NewStream(device string) (*Stream, error) {
	cDevice, err := optionalText("the device", device)
	if err != nil {
		return nil, err
	}
	return newStream(func(out *C.spry_stream) *C.spry_error { return C.spry_stream_create(cDevice, out) })
}

// ImportStream queues work on another library's CUstream, which must outlive the result.
func ImportStream(device string, cudaStream uintptr) (*Stream, error) {
	cDevice, err := optionalText("the device", device)
	if err != nil {
		return nil, err
	}
	return newStream(func(out *C.spry_stream) *C.spry_error {
		return C.spry_stream_import(cDevice, C.uintptr_t(cudaStream), out)
	})
}

func newStream(create func(out *C.spry_stream) *C.spry_error) (*Stream, error) {
	var out C.spry_stream
	if err := retrying(func() *C.spry_error { return create(&out) }); err != nil {
		return nil, err
	}
	s := new(Stream)
	s.own(uint64(out.id), freeStream)
	device, err := s.Device()
	s.device = device.ID
	return s, err
}

func freeStream(id uint64) error { return check(C.spry_stream_free(C.spry_stream{C.uint64_t(id)})) }

func (s *Stream) c() C.spry_stream {
	if s == nil {
		return C.spry_stream{}
	}
	return C.spry_stream{C.uint64_t(s.id)}
}

// Close frees the stream. Its queued work still runs, and its buffers stay usable on other streams.
func (s *Stream) Close() error {
	if s == nil {
		return nil
	}
	return s.close(freeStream)
}

// Device returns the device that the stream runs on.
func (s *Stream) Device() (Device, error) {
	defer keepAlive(s)
	info := C.spry_device_info{struct_size: C.sizeof_spry_device_info}
	err := check(C.spry_stream_device(s.c(), &info))
	return goDevice(&info), err
}

// Export returns the stream's CUstream, which is valid until s is closed or collected.
func (s *Stream) Export() (uintptr, error) {
	defer keepAlive(s)
	var cudaStream C.uintptr_t
	err := check(C.spry_stream_export(s.c(), &cudaStream))
	return uintptr(cudaStream), err
}

// Sync waits for all the work queued so far.
func (s *Stream) Sync() error { return s.SyncContext(context.Background()) }

// Idle reports, without waiting, whether all the work queued so far is done.
func (s *Stream) Idle() (bool, error) {
	defer keepAlive(s)
	var idle C.bool
	err := check(C.spry_stream_query(s.c(), &idle))
	return bool(idle), err
}
