//go:build cgo

package spry

import "math"

// Float16 holds the bits of an IEEE 754 half-precision number.
type Float16 uint16

// BFloat16 holds the upper half of the bits of a float32.
type BFloat16 uint16

// NewFloat16 rounds x to the nearest Float16, ties to even.
func NewFloat16(x float32) Float16 {
	sign := Float16(math.Float32bits(x) >> 16 & 0x8000)
	magnitude := math.Abs(float64(x))
	switch {
	case math.IsNaN(magnitude):
		return sign | 0x7e00
	case magnitude >= 65520:
		return sign | 0x7c00
	}
	_, exponent := math.Frexp(max(magnitude, 0x1p-14))
	// The leading bit of a normal number, and a carry out of the rounding, add to the exponent field.
	significand := math.RoundToEven(math.Ldexp(magnitude, 11-exponent))
	return sign | Float16((exponent+13)<<10+int(significand))
}

// Float32 returns h's value, which is exact.
func (h Float16) Float32() float32 {
	sign, exponent, fraction := uint32(h&0x8000)<<16, uint32(h>>10&0x1f), uint32(h&0x3ff)
	switch exponent {
	case 0:
		return math.Float32frombits(sign | math.Float32bits(float32(fraction)*0x1p-24))
	case 0x1f:
		return math.Float32frombits(sign | 0xff<<23 | fraction<<13)
	}
	return math.Float32frombits(sign | (exponent+127-15)<<23 | fraction<<13)
}

// NewBFloat16 rounds x to the nearest BFloat16, ties to even.
func NewBFloat16(x float32) BFloat16 {
	bits := math.Float32bits(x)
	if math.IsNaN(float64(x)) {
		return BFloat16(bits>>16 | 0x40)
	}
	return BFloat16((bits + 0x7fff + bits>>16&1) >> 16)
}

// Float32 returns h's value, which is exact.
func (h BFloat16) Float32() float32 { return math.Float32frombits(uint32(h) << 16) }
