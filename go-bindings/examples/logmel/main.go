// Logmel writes Whisper's log-mel features for a WAV file of any length and rate, or for a generated sweep.
//
//	logmel [FEATURES.f32|PICTURE.png [SOUND.wav]]
//
// The features are 80 rows of little-endian float32, with a column for each 10 ms. It runs on $SPRY_DEVICE or the best
// device present.
package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"

	"spry"
	"spry/examples/internal/try"
	"spry/examples/internal/wav"
	"spry/examples/internal/whisper"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) > 3 {
		log.Fatal("usage: logmel [FEATURES.f32|PICTURE.png [SOUND.wav]]")
	}
	paths := []string{"logmel.png", ""}
	copy(paths, os.Args[1:])
	if err := run(paths[0], paths[1]); err != nil {
		log.Fatal(err)
	}
}

func sweep() wav.Audio {
	audio := wav.Audio{Rate: 44100, Samples: make([]float32, 5*44100)}
	for i := range audio.Samples {
		time := float64(i) / float64(audio.Rate)
		audio.Samples[i] = float32(math.Sin(math.Pi * 1600 * time * time))
	}
	return audio
}

func run(output, input string) (err error) {
	defer try.Catch(&err)
	extension := strings.ToLower(filepath.Ext(output))
	if extension != ".f32" && extension != ".png" {
		return fmt.Errorf("%s would be overwritten: name a .f32 or a .png file first", output)
	}
	audio := sweep()
	if input != "" {
		audio = try.Get(wav.ReadFile(input))
	}
	if len(audio.Samples)*whisper.Rate < whisper.Hop*audio.Rate {
		return fmt.Errorf("%s has %d samples, which is less than one frame of 10 ms", input, len(audio.Samples))
	}
	stream := try.Get(spry.NewStream(""))
	defer stream.Close()
	scope := spry.NewScope(stream)
	defer scope.Close()
	logMel := whisper.LogMel(scope, audio.Rate)
	defer logMel.Close()
	features := logMel.Call(scope, audio.Samples)
	try.Do(features.Err())

	var file bytes.Buffer
	if frames := features.Shape()[1]; extension == ".png" {
		// The features span 2, and the lowest band goes at the bottom.
		grey := features.Subtract(features.Max()).Add(2).Multiply(127.5).Flip(spry.Axis(0))
		picture := image.NewGray(image.Rect(0, 0, frames, whisper.Bands))
		try.Do(grey.AsType(spry.U8).Download(picture.Pix))
		try.Do(png.Encode(&file, picture))
	} else {
		try.Do(binary.Write(&file, binary.LittleEndian, try.Get(spry.ToSlice[float32](features))))
	}
	try.Do(os.WriteFile(output, file.Bytes(), 0o666))
	fmt.Printf("%s: wrote %s, of shape %v\n", try.Get(stream.Device()).ID, output, features.Shape())
	return nil
}
