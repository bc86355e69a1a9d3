package main

import "math"

// hann returns the periodic Hann window.
func hann(length int) []float32 {
	weights := make([]float32, length)
	for i := range weights {
		weights[i] = float32(0.5 - 0.5*math.Cos(2*math.Pi*float64(i)/float64(length)))
	}
	return weights
}
