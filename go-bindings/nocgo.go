//go:build !cgo

package spry

// No other file builds without cgo, so this name is all that the compiler reports.
var _ = spry_needs_cgo__set_CGO_ENABLED_to_1_and_install_a_C_compiler
