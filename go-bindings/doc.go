// Package spry computes with arrays as NumPy does, on a GPU or the CPU, and runs kernels of your own beside them.
//
// It binds the spry C library, which pkg-config must find as "spry". The comments in spry.h give the full rules of
// each call; these pages say what is particular to Go.
//
// A [Stream] is a queue of work on one device. A [Scope] on it makes each [Array] and frees them all. [Compile] turns
// code on arrays into a [Function], which runs fused for any shape.
//
// Below those, a [Buffer] is a typed, strided view of the device's memory. A [Kernel]
// is text in the language of CuPy's ElementwiseKernel, compiled at its first launch. A [Program] is a recorded
// sequence of calls, fused and replayed as one.
//
// # Arguments
//
// Launches and programs take their arguments as plain values:
//
//   - a *[Buffer] of any element type, or an [Array];
//   - a scalar: an int, a uint or any [Element], converted to the type of the parameter;
//   - an [Arg], from [Size], [Const] or [Recorder.Mark];
//   - a slice of any [Element], for [Stream.LaunchHost] and [Stream.RunHost];
//   - nil, for [Stream.Run] and [Stream.RunHost], where it stands for the value that was recorded.
//
// A named type counts as its underlying type, for scalars, slices and their elements alike. These calls do not allocate
// when they have at most eight arguments.
//
// # Errors
//
// A call that fails returns an *[Error], whose message names the cause. Test for its kind with errors.Is and a [Code],
// such as [ErrCompile].
//
// # Lifetimes
//
// Close may be called more than once, in any order, and while work is queued or another goroutine uses the object.
// Later calls with a closed or nil object return [ErrHandle].
//
// The garbage collector closes what is dropped without Close. It cannot see device memory, so this package starts a
// collection whenever that memory has grown by a quarter, or by 256 MiB if that is more, and before it reports
// [ErrOutOfMemory]. Close is still faster, and returns memory at once.
//
// # Goroutines
//
// Any goroutine may make any call, with no need for runtime.LockOSThread. Only a [Batch] must not be changed while
// another goroutine uses it. Work on one buffer is ordered between streams with no call from the user.
//
// A call that waits for a GPU has a form that takes a context, such as [Stream.SyncContext]. In either form only a few
// waiting goroutines hold a thread, and the rest are parked. A CPU stream computes inside each call, so there a context
// is only looked at on entry.
package spry

// #cgo pkg-config: spry
import "C"
