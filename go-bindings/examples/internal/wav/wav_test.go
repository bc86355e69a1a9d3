package wav

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	. "spry/examples/internal/fixture"
)

var want = []float32{0, 0.5, -1, -0.25}

var (
	mono16 = Format(tagPCM, 1, 8000, 16)
	data16 = data([]int16{0, 16384, -32768, -8192})
)

func data(samples any) []byte { return Chunk("data", Bytes(samples)) }

func extensible(tag, channels, bits int) []byte {
	guidTail := []byte{0, 0, 0, 0, 0x10, 0, 0x80, 0, 0, 0xaa, 0, 0x38, 0x9b, 0x71}
	return Chunk("fmt ", Format(tagExtensible, channels, 8000, bits)[8:],
		Bytes([]uint16{22, uint16(bits), 0, 0, uint16(tag)}), guidTail)
}

func withDataSize(size uint32) []byte {
	file := WAV(mono16, data16)
	little.PutUint32(file[4:], size)
	little.PutUint32(file[40:], size)
	return file
}

func TestEveryFormGivesTheSameSamples(t *testing.T) {
	data24 := Chunk("data", []byte{0, 0, 0, 0, 0, 0x40, 0, 0, 0x80, 0, 0, 0xe0})
	for name, file := range map[string][]byte{
		"8-bit":             WAV(Format(tagPCM, 1, 8000, 8), Chunk("data", []byte{128, 192, 0, 96})),
		"16-bit":            WAV(mono16, data16),
		"24-bit":            WAV(Format(tagPCM, 1, 8000, 24), data24),
		"20 bits in 24":     WAV(Format(tagPCM, 1, 8000, 20), data24),
		"32-bit":            WAV(Format(tagPCM, 1, 8000, 32), data([]int32{0, 1 << 30, -1 << 31, -1 << 29})),
		"float":             WAV(Format(tagFloat, 1, 8000, 32), Chunk("fact", Bytes(uint32(4))), data(want)),
		"double":            WAV(Format(tagFloat, 1, 8000, 64), data([]float64{0, 0.5, -1, -0.25})),
		"stereo":            WAV(Format(tagFloat, 2, 8000, 32), data([]float32{1, -1, 1, 0, -1, -1, 0, -0.5})),
		"extensible 24-bit": WAV(extensible(tagPCM, 1, 24), data24),
		"extensible float":  WAV(extensible(tagFloat, 1, 32), data(want)),
		"odd chunks":        WAV(Chunk("JUNK", []byte{1, 2, 3}), mono16, data16, Chunk("LIST", data16)),
		"format last":       WAV(data16, mono16),
		"tag appended":      append(WAV(mono16, data16), "TAG and more than eight bytes"...),
		"piped by ffmpeg":   withDataSize(math.MaxUint32),
		"piped by sox":      withDataSize(0x7ffff000),
		"never finished":    withDataSize(0),
	} {
		if audio, err := Decode(file); err != nil || audio.Rate != 8000 || !slices.Equal(audio.Samples, want) {
			t.Errorf("%s: got %v, %v", name, audio, err)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	whole := WAV(mono16, data16)
	for cause, file := range map[string][]byte{
		"not a WAV":        nil,
		"FLAC":             []byte("fLaC...."),
		"big-endian":       bytes.Replace(whole, []byte("RIFF"), []byte("RIFX"), 1),
		"mu-law":           WAV(Format(7, 1, 8000, 8), data16),
		"A-law":            WAV(extensible(6, 1, 8), data16),
		"IMA ADPCM":        WAV(Format(0x11, 1, 8000, 4), data16),
		"format 0x0161":    WAV(Format(0x161, 1, 8000, 16), data16),
		"64-bit":           WAV(Format(tagPCM, 1, 8000, 64), data16),
		"0 channels":       WAV(Format(tagPCM, 0, 8000, 16), data16),
		"has 5 of 8 bytes": whole[:len(whole)-3],
		`no "data" chunk`:  WAV(mono16),
		`no whole "fmt "`:  WAV(data16),
		"sample 1 is NaN":  WAV(Format(tagFloat, 1, 8000, 64), data([]float64{0, math.NaN()})),
	} {
		if _, err := Decode(file); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v; want an error with %q", err, cause)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(WAV(mono16, data16))
	f.Add(WAV(extensible(tagFloat, 1, 32), data16))
	f.Fuzz(func(t *testing.T, file []byte) {
		if audio, err := Decode(file); err == nil && (audio.Rate <= 0 || len(audio.Samples) > len(file)) {
			t.Errorf("%d samples at %d Hz from %d bytes", len(audio.Samples), audio.Rate, len(file))
		}
	})
}
