package spry

// #include <spry.h>
import "C"

import (
	"fmt"
	"strings"
)

// Version returns the version of the library that is loaded, such as "0.1.0".
func Version() string {
	version := C.spry_version()
	return fmt.Sprintf("%d.%d.%d", version/10000, version/100%100, version%100)
}

// Report describes the devices, the libraries found or missing, and the caches.
func Report() (string, error) {
	return takeText(func(out **C.char) *C.spry_error { return C.spry_report(out) })
}

// Stat reads a process-wide counter, such as "kernel.compiles" or "memory.bytes_in_use@cuda:0".
func Stat(name string) (uint64, error) {
	cName, err := cText("the counter's name", name)
	if err != nil {
		return 0, err
	}
	var value C.uint64_t
	err = check(C.spry_stat(cName, &value))
	return uint64(value), err
}

// StatNames lists the counters.
func StatNames() []string {
	return listNames(func(index C.size_t) *C.char { return C.spry_stat_name(index) })
}

// Configure changes a process-wide setting, such as "memory.limit_bytes" to "2GiB".
func Configure(name, value string) error {
	cValue, err := cText("the setting's value", value)
	if err != nil {
		return err
	}
	return configure(name, cValue)
}

// ResetSetting gives a setting its default value.
func ResetSetting(name string) error { return configure(name, nil) }

func configure(name string, value *C.char) error {
	cName, err := cText("the setting's name", name)
	if err != nil {
		return err
	}
	return check(C.spry_configure(cName, value))
}

// Setting returns a setting's value.
func Setting(name string) (string, error) {
	cName, err := cText("the setting's name", name)
	if err != nil {
		return "", err
	}
	return takeText(func(out **C.char) *C.spry_error { return C.spry_setting(cName, out) })
}

// SettingNames lists the settings.
func SettingNames() []string {
	return listNames(func(index C.size_t) *C.char { return C.spry_setting_name(index) })
}

func listNames(nameAt func(C.size_t) *C.char) []string {
	var names []string
	for name := nameAt(0); name != nil; name = nameAt(C.size_t(len(names))) {
		names = append(names, C.GoString(name))
	}
	return names
}

// TrimMemory waits for a device, or for all if it is "", and gives back idle FFT plans and unused memory.
func TrimMemory(device string) error {
	cDevice, err := optionalText("the device", device)
	if err != nil {
		return err
	}
	return check(C.spry_memory_trim(cDevice))
}

// ClearKernelCache empties the cache of kernels in memory. The disk cache stays.
func ClearKernelCache() error { return check(C.spry_kernel_cache_clear()) }

// ClearFFTCache empties the cache of FFT plans. An [FFTPlan] stays usable.
func ClearFFTCache() error { return check(C.spry_fft_cache_clear()) }

// SaveBundle writes every kernel that this process has used, warmed or loaded to a file, so that [LoadBundle] can
// serve them on a machine with no compiler. Targets are such as "x86-64-v3" and "sm_90"; none means the devices in use.
func SaveBundle(path string, targets ...string) error {
	cPath, err := cText("the path", path)
	if err != nil {
		return err
	}
	cTargets, err := optionalText("the list of targets", strings.Join(targets, ","))
	if err != nil {
		return err
	}
	return check(C.spry_bundle_save(cPath, cTargets))
}

// LoadBundle makes the kernels in a file from [SaveBundle] available to this process.
func LoadBundle(path string) error {
	cPath, err := cText("the path", path)
	if err != nil {
		return err
	}
	return check(C.spry_bundle_load(cPath))
}
