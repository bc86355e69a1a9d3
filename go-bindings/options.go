//go:build cgo

package spry

import "slices"

// An Option sets a parameter that NumPy takes by keyword. An operation refuses one that it does not have.
type Option struct {
	name  string
	value any
}

// Axis names the axis or the axes to work along. Axis(AllAxes...) is NumPy's None.
func Axis(axes ...int) Option { return Option{"Axis", axes} }

// KeepDims leaves the reduced axes in the result, with length 1.
func KeepDims() Option { return Option{"KeepDims", true} }

// WithDType sets the type of the result's elements.
func WithDType(dtype DType) Option { return Option{"WithDType", dtype} }

// option returns the last value that was given under a name, or else the default.
func option[T any](c *call, name string, value T) T {
	c.taken = append(c.taken, name)
	for _, given := range c.options {
		if given.name != name || given.value == nil {
			continue
		}
		typed, fits := given.value.(T)
		if !fits {
			c.fail(argumentError("%s was given a %T for %s; expected a %T", c.name, given.value, name, value))
		}
		value = typed
	}
	return value
}

func (c *call) flag(name string, value bool) bool       { return option(c, name, value) }
func (c *call) text(name string, value string) string   { return option(c, name, value) }
func (c *call) dtype(name string, value DType) DType    { return option(c, name, value) }
func (c *call) integers(name string, value []int) []int { return option(c, name, value) }
func (c *call) anything(name string, value any) any     { return option(c, name, value) }

func (c *call) reals(name string, value []float64) []float64 { return option(c, name, value) }

// real also takes the int that an untyped constant becomes in an option of type any.
func (c *call) real(name string, value float64) float64 {
	switch given := option[any](c, name, value).(type) {
	case int:
		return float64(given)
	case float64:
		return given
	default:
		c.fail(argumentError("%s was given a %T for %s; expected a float64", c.name, given, name))
		return value
	}
}

// integer also takes the forms that an option of this name has in other operations.
func (c *call) integer(name string, value int) int {
	switch given := option[any](c, name, value).(type) {
	case bool:
		return int(flagIf(given, 1))
	case []int:
		if len(given) == 1 {
			return given[0]
		}
		c.fail(argumentError("%s was given %d axes; expected one", c.name, len(given)))
	case int:
		return given
	}
	return value
}

func (c *call) refuseOtherOptions() {
	for _, given := range c.options {
		if !slices.Contains(c.taken, given.name) {
			c.fail(argumentError("%s was given the option %q; expected one of %v", c.name, given.name, c.taken))
		}
	}
}
