package whisper

import "math"

// A filterBank holds only the part of each filter that is not zero.
type filterBank struct {
	first, width []int32   // each band's bins
	weights      []float32 // [k*Bands+band] is for bin first[band]+k, so neighbouring bands read side by side
}

// melFilters returns triangles of unit area, evenly spaced on Slaney's mel scale from 0 Hz to half the rate.
func melFilters() filterBank {
	const binHertz = float64(Rate) / frameLength
	edge := func(index int) float64 { return melToHertz(hertzToMel(Rate/2) * float64(index) / (Bands + 1)) }
	var bank filterBank
	for band := range Bands {
		low, centre, high := edge(band), edge(band+1), edge(band+2)
		first, last := int(low/binHertz)+1, min(int(high/binHertz), bins-1)
		bank.first, bank.width = append(bank.first, int32(first)), append(bank.width, int32(last-first+1))
		for k := range last - first + 1 {
			if len(bank.weights) == k*Bands {
				bank.weights = append(bank.weights, make([]float32, Bands)...)
			}
			hertz := float64(first+k) * binHertz
			height := min((hertz-low)/(centre-low), (high-hertz)/(high-centre))
			bank.weights[k*Bands+band] = float32(height * 2 / (high - low))
		}
	}
	return bank
}

// The scale is linear up to 1 kHz, which is 15 mel, and then gains 27 mel for each factor of 6.4.
func hertzToMel(hertz float64) float64 {
	if hertz < 1000 {
		return hertz * 15 / 1000
	}
	return 15 + 27*math.Log(hertz/1000)/math.Log(6.4)
}

func melToHertz(mel float64) float64 {
	if mel < 15 {
		return mel * 1000 / 15
	}
	return 1000 * math.Pow(6.4, (mel-15)/27)
}
