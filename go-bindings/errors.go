package spry

// #include <spry.h>
import "C"

import (
	"errors"
	"fmt"
)

// A Code is a kind of failure, to compare with errors.Is.
type Code int32

// The kinds of failure.
const (
	ErrArgument    Code = C.SPRY_ERROR_ARGUMENT      // a value, shape or type that the call cannot take
	ErrHandle      Code = C.SPRY_ERROR_HANDLE        // a closed or nil object
	ErrCompile     Code = C.SPRY_ERROR_COMPILE       // the message holds the compiler's log
	ErrOutOfMemory Code = C.SPRY_ERROR_OUT_OF_MEMORY // even after a garbage collection
	ErrUnavailable Code = C.SPRY_ERROR_UNAVAILABLE   // no such device, library or compiler
	ErrUnsupported Code = C.SPRY_ERROR_UNSUPPORTED   // also matches errors.ErrUnsupported
	ErrKernelFault Code = C.SPRY_ERROR_KERNEL_FAULT  // such as an index out of bounds in checked mode
	ErrDevice      Code = C.SPRY_ERROR_DEVICE        // the driver refused
	ErrDeviceLost  Code = C.SPRY_ERROR_DEVICE_LOST   // this GPU is unusable until the process ends
	ErrInternal    Code = C.SPRY_ERROR_INTERNAL      // a bug in spry
)

var codeNames = map[Code]string{
	ErrArgument:    "bad argument",
	ErrHandle:      "closed or invalid object",
	ErrCompile:     "compile error",
	ErrOutOfMemory: "out of memory",
	ErrUnavailable: "unavailable",
	ErrUnsupported: "unsupported",
	ErrKernelFault: "kernel fault",
	ErrDevice:      "device error",
	ErrDeviceLost:  "device lost",
	ErrInternal:    "internal error",
}

func (c Code) Error() string {
	if name, known := codeNames[c]; known {
		return "spry: " + name
	}
	return fmt.Sprintf("spry: error %d", int32(c))
}

// Is makes [ErrUnsupported] match the standard library's error of that name.
func (c Code) Is(target error) bool { return c == ErrUnsupported && target == errors.ErrUnsupported }

// An Error is a call that failed.
type Error struct {
	Code    Code
	Message string
}

func (e *Error) Error() string { return "spry: " + e.Message }

// Unwrap returns the error's [Code].
func (e *Error) Unwrap() error { return e.Code }

// check turns the result of a C call into an error. It is small enough to be inlined.
func check(failure *C.spry_error) error {
	if failure == nil {
		return nil
	}
	return takeError(failure)
}

func takeError(failure *C.spry_error) error {
	defer C.spry_error_free(failure)
	return &Error{Code(C.spry_error_code(failure)), C.GoString(C.spry_error_message(failure))}
}

func argumentError(format string, values ...any) error {
	return &Error{ErrArgument, fmt.Sprintf(format, values...)}
}
