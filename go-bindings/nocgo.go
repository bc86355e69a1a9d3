//go:build !cgo

package spry

// The compiler's message for the missing import is the explanation. It comes before those of all the other files.
import _ "spry/needs-cgo/set-CGO_ENABLED-to-1-and-install-a-C-compiler"
