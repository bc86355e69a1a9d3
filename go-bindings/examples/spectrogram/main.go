// Spectrogram draws a WAV file's spectrogram as a colour PNG, on $SPRY_DEVICE or the best device present.
//
//	spectrogram [-raw decibels.f32] input.wav output.png
//
// Time runs to the right and frequency upwards, and the colours span the loudest 80 dB.
package main

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"image"
	"image/png"
	"log"
	"os"

	"spry"
	"spry/examples/internal/try"
	"spry/examples/internal/wav"
	"spry/examples/internal/window"
)

const (
	frameLength = 512
	hop         = 256
	bins        = frameLength/2 + 1
)

// Black through purple, red and orange to pale yellow, as opaque RGBA bytes.
const palette = `
__device__ unsigned colour(float level) {
  const float stops[5][3] = {{0, 0, 8}, {80, 20, 115}, {190, 55, 85}, {250, 145, 20}, {255, 255, 180}};
  const float position = 4 * min(max(level, 0.0f), 1.0f);
  const int low = min((int)position, 3);
  unsigned pixel = 0xff000000u;
  for (int c = 0; c < 3; c++) {
    pixel |= (unsigned)(stops[low][c] + (position - low) * (stops[low + 1][c] - stops[low][c])) << 8 * c;
  }
  return pixel;
}`

func main() {
	log.SetFlags(0)
	raw := flag.String("raw", "", "also write the decibels to this `file`, as frames x 257 little-endian float32")
	flag.Parse()
	if flag.NArg() != 2 {
		log.Fatal("usage: spectrogram [-raw decibels.f32] input.wav output.png")
	}
	if err := run(flag.Arg(0), flag.Arg(1), *raw); err != nil {
		log.Fatal(err)
	}
}

func run(input, output, raw string) (err error) {
	defer try.Catch(&err)
	audio := try.Get(wav.ReadFile(input))
	if len(audio.Samples) < frameLength {
		return fmt.Errorf("%s has %d samples; one frame needs %d", input, len(audio.Samples), frameLength)
	}
	stream := try.Get(spry.NewStream(""))
	defer stream.Close()

	decibels := analyse(stream, audio.Samples)
	picture := draw(stream, decibels)
	var encoded bytes.Buffer
	try.Do(png.Encode(&encoded, picture))
	try.Do(os.WriteFile(output, encoded.Bytes(), 0o666))
	if raw != "" {
		values := try.Get(decibels.ToSlice(stream))
		try.Do(os.WriteFile(raw, try.Get(binary.Append(nil, binary.LittleEndian, values)), 0o666))
	}
	fmt.Printf("%s: %d frames x %d bins up to %d Hz, on %s\n",
		output, picture.Rect.Dx(), bins, audio.Rate/2, try.Get(stream.Device()).Name)
	return nil
}

// analyse returns the power in each frame and bin, in decibels. Its other buffers are left to the garbage collector.
func analyse(stream *spry.Stream, samples []float32) *spry.Buffer[float32] {
	signal := try.Get(spry.FromSlice(stream, samples))
	hann := try.Get(spry.FromSlice(stream, window.Hann(frameLength)))
	frames := try.Get(signal.Windows(0, frameLength, hop)) // a view, not a copy
	count := frames.Shape()[0]

	windowed := try.Get(spry.New[float32](stream, count, frameLength))
	spectrum := try.Get(spry.New[complex64](stream, count, bins))
	decibels := try.Get(spry.New[float32](stream, count, bins))
	try.Do(stream.LaunchText("T x, T w", "T y", "y = x * w", nil, frames, hann, windowed))
	try.Do(stream.FFT(windowed, spectrum, nil))
	try.Do(stream.LaunchText("complex64 z", "float32 y", "y = 10 * log10(norm(z) + 1e-10f)", nil, spectrum, decibels))
	return decibels
}

func draw(stream *spry.Stream, decibels *spry.Buffer[float32]) *image.RGBA {
	loudest := try.Get(spry.New[float32](stream))
	try.Do(stream.Max(decibels, loudest, spry.AllAxes))

	upright := try.Get(try.Get(decibels.Permute(1, 0)).Slice(0, spry.End, spry.Beginning, -1))
	pixels := try.Get(spry.New[uint32](stream, upright.Shape()...))
	// The floor keeps a silent file black.
	try.Do(stream.LaunchText("float32 x, float32 loudest", "uint32 pixel",
		"pixel = colour(1 + (x - max(loudest, -20.0f)) / 80)", &spry.KernelOptions{Preamble: palette},
		upright, loudest, pixels))

	picture := image.NewRGBA(image.Rect(0, 0, upright.Shape()[1], bins))
	try.Do(try.Get(spry.Reinterpret[uint8](pixels)).Download(stream, picture.Pix))
	return picture
}
