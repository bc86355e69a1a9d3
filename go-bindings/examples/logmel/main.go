// Logmel writes Whisper's log-mel features for a 16 kHz WAV file, on $SPRY_DEVICE or the best device present.
//
//	logmel input.wav output.f32
//
// The output is 80 x 3000 little-endian float32 values for each 30 seconds, the last padded with silence.
package main

import (
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"slices"

	"spry"
	"spry/examples/internal/try"
	"spry/examples/internal/wav"
	"spry/examples/internal/whisper"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: logmel input.wav output.f32")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(input, output string) (err error) {
	defer try.Catch(&err)
	audio := try.Get(wav.ReadFile(input))
	if audio.Rate != whisper.Rate {
		return fmt.Errorf("%s is sampled at %d Hz, and Whisper needs %d: resample it, as with ffmpeg's -ar %[3]d",
			input, audio.Rate, whisper.Rate)
	}
	if len(audio.Samples) == 0 {
		return fmt.Errorf("%s has no samples", input)
	}
	stream := try.Get(spry.NewStream(""))
	defer stream.Close()
	program := try.Get(whisper.Record(stream))
	defer program.Close()

	signal, features := make([]float32, whisper.Samples), make([]float32, whisper.Bands*whisper.Frames)
	var encoded []byte
	for part := range slices.Chunk(audio.Samples, whisper.Samples) {
		clear(signal[copy(signal, part):])
		try.Do(stream.RunHost(program, signal, features))
		encoded = try.Get(binary.Append(encoded, binary.LittleEndian, features))
	}
	try.Do(os.WriteFile(output, encoded, 0o666))
	fmt.Printf("%s: %d x %d x %d float32, on %s\n",
		output, len(encoded)/4/len(features), whisper.Bands, whisper.Frames, try.Get(stream.Device()).Name)
	return nil
}
