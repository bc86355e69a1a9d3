package spry

// #include <spry.h>
import "C"

import (
	"fmt"
	"reflect"
	"unsafe"
)

// Element lists the types that a [Buffer] can hold.
type Element interface {
	bool | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 |
		Float16 | BFloat16 | float32 | float64 | complex64 | complex128 | Int4x2 | Uint4x2
}

// Int4x2 is two signed 4-bit elements, the first in the low bits. Shapes, strides and lengths of a buffer count
// 4-bit elements, so n of them fill a slice of (n+1)/2.
type Int4x2 uint8

// Uint4x2 is the unsigned form of [Int4x2].
type Uint4x2 uint8

// A DType names an element type at run time, in DLPack's encoding.
type DType uint32

// The element types, by name.
const (
	Bool DType = C.SPRY_BOOL
	I8   DType = C.SPRY_INT8
	I16  DType = C.SPRY_INT16
	I32  DType = C.SPRY_INT32
	I64  DType = C.SPRY_INT64
	U8   DType = C.SPRY_UINT8
	U16  DType = C.SPRY_UINT16
	U32  DType = C.SPRY_UINT32
	U64  DType = C.SPRY_UINT64
	F16  DType = C.SPRY_FLOAT16
	BF16 DType = C.SPRY_BFLOAT16
	F32  DType = C.SPRY_FLOAT32
	F64  DType = C.SPRY_FLOAT64
	C64  DType = C.SPRY_COMPLEX64
	C128 DType = C.SPRY_COMPLEX128
)

var (
	dtypesByKind = map[reflect.Kind]DType{
		reflect.Bool: Bool, reflect.Float32: F32, reflect.Float64: F64,
		reflect.Complex64: C64, reflect.Complex128: C128,
		reflect.Int8: I8, reflect.Int16: I16, reflect.Int32: I32, reflect.Int64: I64, reflect.Int: I64,
		reflect.Uint8: U8, reflect.Uint16: U16, reflect.Uint32: U32, reflect.Uint64: U64, reflect.Uint: U64,
	}
	// These types are integers to Go, and something else to the library.
	dtypesByType = map[reflect.Type]DType{
		reflect.TypeFor[Float16](): F16, reflect.TypeFor[BFloat16](): BF16,
		reflect.TypeFor[Int4x2](): C.SPRY_INT4, reflect.TypeFor[Uint4x2](): C.SPRY_UINT4,
	}
)

// dtypeOfType returns 0 for a type that is no number.
func dtypeOfType(t reflect.Type) DType {
	if dtype, isOwn := dtypesByType[t]; isOwn {
		return dtype
	}
	return dtypesByKind[t.Kind()]
}

// ResultType returns the type that arrays of these types promote to together.
func ResultType(dtypes ...DType) (DType, error) {
	var out C.spry_dtype
	first := (*C.spry_dtype)(unsafe.SliceData(dtypes))
	err := check(C.spry_result_type(first, C.size_t(len(dtypes)), nil, 0, &out))
	return DType(out), err
}

// DTypeOf returns the name of T.
func DTypeOf[T Element]() DType {
	switch any((*T)(nil)).(type) {
	case *bool:
		return C.SPRY_BOOL
	case *Int4x2:
		return C.SPRY_INT4
	case *int8:
		return C.SPRY_INT8
	case *int16:
		return C.SPRY_INT16
	case *int32:
		return C.SPRY_INT32
	case *int64:
		return C.SPRY_INT64
	case *Uint4x2:
		return C.SPRY_UINT4
	case *uint8:
		return C.SPRY_UINT8
	case *uint16:
		return C.SPRY_UINT16
	case *uint32:
		return C.SPRY_UINT32
	case *uint64:
		return C.SPRY_UINT64
	case *Float16:
		return C.SPRY_FLOAT16
	case *BFloat16:
		return C.SPRY_BFLOAT16
	case *float32:
		return C.SPRY_FLOAT32
	case *float64:
		return C.SPRY_FLOAT64
	case *complex64:
		return C.SPRY_COMPLEX64
	default:
		return C.SPRY_COMPLEX128
	}
}

// Bits returns the size of one element.
func (d DType) Bits() int { return int(d >> 8 & 0xff) }

// String returns NumPy's name for the type, which is also its name in a kernel's parameters.
func (d DType) String() string {
	if name := C.spry_dtype_name(C.spry_dtype(d)); name != nil {
		return C.GoString(name)
	}
	return fmt.Sprintf("DType(%#x)", uint32(d))
}

func cDType[T Element]() C.spry_dtype { return C.spry_dtype(DTypeOf[T]()) }

func sizeOf[T Element]() int { return int(unsafe.Sizeof(*new(T))) }

// elementsIn returns how many of the library's elements a slice of this length holds.
func elementsIn[T Element](length int) int { return length * sizeOf[T]() * 8 / DTypeOf[T]().Bits() }

func firstByte[T Element](data []T) *C.uint8_t {
	return (*C.uint8_t)(unsafe.Pointer(unsafe.SliceData(data)))
}

func byteCount[T Element](data []T) C.size_t { return C.size_t(len(data) * sizeOf[T]()) }
