// Package spry runs array kernels, written as a line of C++, and FFTs on a GPU or the CPU.
//
// It binds the spry C library, which pkg-config must find as "spry". The comments in spry.h give the full rules of
// each call; these pages say what is particular to Go.
//
// A [Stream] is a queue of work on one device. A [Buffer] is a typed, strided view of that device's memory. A [Kernel]
// is text in the language of CuPy's ElementwiseKernel, compiled at its first launch. A [Program] is a recorded
// sequence of calls, fused and replayed as one.
//
// # Arguments
//
// Launches and programs take their arguments as plain values:
//
//   - a *[Buffer] of any element type;
//   - a scalar: an int, a uint or any [Element], converted to the type of the parameter;
//   - an [Arg], from [Size], [Const] or [Recorder.Mark];
//   - a slice of any [Element], for [Stream.LaunchHost] and [Stream.RunHost];
//   - nil, for [Stream.Run] and [Stream.RunHost], where it stands for the value that was recorded.
//
// These calls do not allocate when they have at most eight arguments.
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
package spry

// #cgo pkg-config: spry
import "C"
