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
	scale, err := spry.NewKernel("T a, T x", "T y", "y = a * x", nil)
	if err != nil {
		log.Fatal(err)
	}
	y := make([]float32, 3)
	if err := stream.LaunchHost(scale, 2.0, []float32{1, 2, 3}, y); err != nil {
		log.Fatal(err)
	}
	fmt.Println(y[0], y[1], y[2])
}
