package spry

// #include <spry.h>
import "C"

import (
	"reflect"
	"unsafe"
)

// An Arg is an argument that no plain Go value stands for.
type Arg struct {
	entry entry
	owner AnyBuffer // kept from the collector
}

// Size gives the number of elements of a launch whose buffers are all raw. It follows the outputs.
func Size(count int) Arg { return Arg{entry: entry{kind: C.SPRY_ARG_SIZE, low: uint64(count)}} }

// Const says that a whole CUDA kernel only reads b, so that readers on other streams need not wait for it.
func Const(b AnyBuffer) Arg {
	return Arg{entry{kind: C.SPRY_ARG_CONST_BUFFER, low: uint64(cBuffer(b).id)}, b}
}

// An entry is a spry_arg. It has no array, so the compiler can keep one in registers.
type entry struct {
	kind      uint32
	dtype     DType
	low, high uint64
}

var _ [unsafe.Sizeof(entry{})]byte = [C.sizeof_spry_arg]byte{}

func cEntries(entries []entry) *C.spry_arg {
	return (*C.spry_arg)(unsafe.Pointer(unsafe.SliceData(entries)))
}

// entryRoom is stack space for the arguments of most calls. Each call must clear it, so it is small.
type entryRoom [8]entry

// take returns count zeroed entries.
func (room *entryRoom) take(count int) []entry {
	if count <= len(room) {
		return room[:count]
	}
	return make([]entry, count)
}

// encode fills zeroed entries from args, which the caller must keep alive while it uses them.
func encode(entries []entry, args []any) error {
	for i, arg := range args {
		switch v := arg.(type) { // The commonest types skip the long search in set.
		case *Buffer[float32]:
			entries[i].setBuffer(v.c())
		case float32:
			setScalar(&entries[i], C.SPRY_FLOAT32, v)
		case float64:
			setScalar(&entries[i], C.SPRY_FLOAT64, v)
		default:
			if !entries[i].set(arg) {
				return typeError(i, arg)
			}
		}
	}
	return nil
}

// set reports whether arg is a buffer, a scalar, an Arg or nil. It names every type, because a call through an
// interface would move each caller's scalars to the heap.
func (e *entry) set(arg any) bool {
	switch v := arg.(type) {
	case *Buffer[bool]:
		e.setBuffer(v.c())
	case *Buffer[Int4x2]:
		e.setBuffer(v.c())
	case *Buffer[int8]:
		e.setBuffer(v.c())
	case *Buffer[int16]:
		e.setBuffer(v.c())
	case *Buffer[int32]:
		e.setBuffer(v.c())
	case *Buffer[int64]:
		e.setBuffer(v.c())
	case *Buffer[Uint4x2]:
		e.setBuffer(v.c())
	case *Buffer[uint8]:
		e.setBuffer(v.c())
	case *Buffer[uint16]:
		e.setBuffer(v.c())
	case *Buffer[uint32]:
		e.setBuffer(v.c())
	case *Buffer[uint64]:
		e.setBuffer(v.c())
	case *Buffer[Float16]:
		e.setBuffer(v.c())
	case *Buffer[BFloat16]:
		e.setBuffer(v.c())
	case *Buffer[float32]:
		e.setBuffer(v.c())
	case *Buffer[float64]:
		e.setBuffer(v.c())
	case *Buffer[complex64]:
		e.setBuffer(v.c())
	case *Buffer[complex128]:
		e.setBuffer(v.c())
	case bool:
		setScalar(e, C.SPRY_BOOL, v)
	case Int4x2:
		setScalar(e, C.SPRY_INT4, v)
	case int8:
		setScalar(e, C.SPRY_INT8, v)
	case int16:
		setScalar(e, C.SPRY_INT16, v)
	case int32:
		setScalar(e, C.SPRY_INT32, v)
	case int64:
		setScalar(e, C.SPRY_INT64, v)
	case Uint4x2:
		setScalar(e, C.SPRY_UINT4, v)
	case uint8:
		setScalar(e, C.SPRY_UINT8, v)
	case uint16:
		setScalar(e, C.SPRY_UINT16, v)
	case uint32:
		setScalar(e, C.SPRY_UINT32, v)
	case uint64:
		setScalar(e, C.SPRY_UINT64, v)
	case Float16:
		setScalar(e, C.SPRY_FLOAT16, v)
	case BFloat16:
		setScalar(e, C.SPRY_BFLOAT16, v)
	case float32:
		setScalar(e, C.SPRY_FLOAT32, v)
	case float64:
		setScalar(e, C.SPRY_FLOAT64, v)
	case complex64:
		setScalar(e, C.SPRY_COMPLEX64, v)
	case complex128:
		setScalar(e, C.SPRY_COMPLEX128, v)
	case int:
		setScalar(e, C.SPRY_INT64, int64(v))
	case uint:
		setScalar(e, C.SPRY_UINT64, uint64(v))
	case Arg:
		*e = v.entry
	case Array:
		*e = v.value().entry
		return v.Err() == nil
	case nil:
		e.kind = C.SPRY_ARG_NONE
	default:
		return e.setNamed(reflect.ValueOf(arg))
	}
	return true
}

// setNamed takes a scalar of a named type, by its kind.
func (e *entry) setNamed(scalar reflect.Value) bool {
	switch {
	case scalar.Kind() == reflect.Bool:
		setScalar(e, Bool, scalar.Bool())
	case scalar.CanInt():
		e.low = uint64(scalar.Int()) << (64 - scalar.Type().Bits()) >> (64 - scalar.Type().Bits())
	case scalar.CanUint():
		e.low = scalar.Uint()
	case scalar.Kind() == reflect.Float32:
		setScalar(e, F32, float32(scalar.Float()))
	case scalar.Kind() == reflect.Float64:
		setScalar(e, F64, scalar.Float())
	case scalar.Kind() == reflect.Complex64:
		setScalar(e, C64, complex64(scalar.Complex()))
	case scalar.Kind() == reflect.Complex128:
		setScalar(e, C128, scalar.Complex())
	}
	e.kind, e.dtype = C.SPRY_ARG_SCALAR, dtypeOfType(scalar.Type())
	return e.dtype != 0
}

func (e *entry) setBuffer(b C.spry_buffer) { e.kind, e.low = C.SPRY_ARG_BUFFER, uint64(b.id) }

func setScalar[T Element](e *entry, dtype DType, value T) {
	e.kind, e.dtype = C.SPRY_ARG_SCALAR, dtype
	*(*T)(unsafe.Pointer(&e.low)) = value // A complex128 runs on into e.high.
}

func typeError(index int, arg any) error {
	if x, isArray := arg.(Array); isArray {
		return x.Err()
	}
	given := reflect.TypeOf(arg)
	if _, isSlice := asHost(arg); isSlice {
		return argumentError("argument %d is a %v; only LaunchHost and RunHost take slices", index, given)
	}
	return argumentError("argument %d is a %v; expected a *Buffer, an Arg, an int, an Element or a slice of Elements",
		index, given)
}
