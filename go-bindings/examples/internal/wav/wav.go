// Package wav reads uncompressed WAV files as mono samples. The common Go libraries refuse or misread floating-point
// and extensible files.
package wav

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
)

// Audio is a recording, with its channels averaged and full scale at ±1.
type Audio struct {
	Rate    int
	Samples []float32
}

const (
	tagPCM        = 1
	tagFloat      = 3
	tagExtensible = 0xfffe
)

var (
	little = binary.LittleEndian

	compressedTags = map[int]string{
		0x02: "Microsoft ADPCM", 0x06: "A-law", 0x07: "mu-law", 0x11: "IMA ADPCM", 0x31: "GSM", 0x55: "MP3",
	}
	otherContainers = map[string]string{
		"RIFX": "a big-endian WAV (RIFX)", "RF64": "an RF64", "riff": "a Wave64", "FORM": "an AIFF", "fLaC": "a FLAC",
		"OggS": "an Ogg", "ID3\x03": "an MP3", "ID3\x04": "an MP3",
	}
)

// ReadFile reads 8-, 16-, 24- or 32-bit integer or 32- or 64-bit floating-point samples, with any number of channels.
func ReadFile(path string) (Audio, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return Audio{}, err
	}
	audio, err := Decode(file)
	if err != nil {
		return Audio{}, fmt.Errorf("%s: %w", path, err)
	}
	return audio, nil
}

// Decode is ReadFile for a file's bytes.
func Decode(file []byte) (Audio, error) {
	if name, known := otherContainers[string(file[:min(4, len(file))])]; known {
		return Audio{}, fmt.Errorf("this is %s file; convert it to a PCM WAV file", name)
	}
	if len(file) < 12 || string(file[:4]) != "RIFF" || string(file[8:12]) != "WAVE" {
		return Audio{}, errors.New("not a WAV file: it does not start with RIFF and WAVE")
	}
	var format, data []byte
	for rest := file[12:]; len(rest) >= 8 && (format == nil || data == nil); {
		id, size, body := string(rest[:4]), int(little.Uint32(rest[4:])), rest[8:]
		// A writer that cannot seek back leaves 0, or a length of about 2 or 4 GiB.
		unfinished := size == 0 && int(little.Uint32(file[4:])) != len(file)-8
		if id == "data" && (unfinished || size >= 0x7fff0000 && size > len(body)) {
			size = len(body)
		}
		if size > len(body) {
			return Audio{}, fmt.Errorf("the file is cut short: its %q chunk has %d of %d bytes", id, len(body), size)
		}
		switch id {
		case "fmt ":
			format = body[:size]
		case "data":
			data = body[:size]
		}
		rest = body[min(size+size%2, len(body)):]
	}
	if len(format) < 16 {
		return Audio{}, errors.New(`the file has no whole "fmt " chunk`)
	}
	if data == nil {
		return Audio{}, errors.New(`the file has no "data" chunk`)
	}
	return mixDown(format, data)
}

func mixDown(format, data []byte) (Audio, error) {
	tag, channels := int(little.Uint16(format)), int(little.Uint16(format[2:]))
	rate, frameBytes := int(little.Uint32(format[4:])), int(little.Uint16(format[12:]))
	if tag == tagExtensible && len(format) >= 40 {
		tag = int(little.Uint16(format[24:]))
	}
	width := (int(little.Uint16(format[14:])) + 7) / 8
	sample, err := sampleReader(tag, width)
	if err != nil {
		return Audio{}, err
	}
	if channels == 0 || rate == 0 || frameBytes != channels*width {
		return Audio{}, fmt.Errorf("the header is damaged: %d channels of %d bits at %d Hz, in frames of %d bytes",
			channels, 8*width, rate, frameBytes)
	}
	samples := make([]float32, len(data)/frameBytes)
	for i := range samples {
		sum := 0.0
		for channel := range channels {
			sum += sample(data[i*frameBytes+channel*width:])
		}
		samples[i] = float32(sum / float64(channels))
		if value := float64(samples[i]); math.IsNaN(value) || math.IsInf(value, 0) {
			return Audio{}, fmt.Errorf("sample %d is %v", i, value)
		}
	}
	return Audio{rate, samples}, nil
}

func sampleReader(tag, width int) (func([]byte) float64, error) {
	switch {
	case tag == tagPCM && width == 1:
		return func(b []byte) float64 { return (float64(b[0]) - 128) / 128 }, nil
	case tag == tagPCM && width >= 2 && width <= 4:
		return func(b []byte) float64 {
			var word [4]byte
			copy(word[4-width:], b)
			return float64(int32(little.Uint32(word[:]))) / (1 << 31)
		}, nil
	case tag == tagFloat && width == 4:
		return func(b []byte) float64 { return float64(math.Float32frombits(little.Uint32(b))) }, nil
	case tag == tagFloat && width == 8:
		return func(b []byte) float64 { return math.Float64frombits(little.Uint64(b)) }, nil
	case tag == tagPCM || tag == tagFloat:
		return nil, fmt.Errorf("%d-bit samples of this kind are not supported; convert the file to 16-bit PCM", 8*width)
	}
	name, known := compressedTags[tag]
	if !known {
		name = fmt.Sprintf("format %#04x", tag)
	}
	return nil, fmt.Errorf("%s audio is not supported; convert the file to PCM", name)
}
