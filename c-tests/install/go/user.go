// A user's first Go program, built against an installed spry.
package main

import (
	"fmt"
	"log"

	"spry"
)

func main() {
	stream, err := spry.NewStream("")
	if err != nil {
		log.Fatal(err)
	}
	scope := spry.NewScope(stream)
	defer scope.Close()
	scale := spry.Compile(func(a, x spry.Array) spry.Array { return x.Multiply(a) })
	y, err := spry.ToSlice[float32](scale.Call(2, scope.Array([]float32{1, 2, 3})))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(y[0], y[1], y[2])
}
