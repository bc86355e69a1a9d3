package spry_test

import (
	"runtime"
	"sync/atomic"
	"syscall"
	"testing"
	"unsafe"
	"weak"

	"spry"
)

func TestSharedMemoryIsASlice(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	b := must(spry.NewShared[float32](s, 2, 2))
	defer b.Close()
	data := must(b.Data(spry.ReadWrite))
	copy(data, ramp(4))
	ok(s.Launch(scale(), 2, b, b))
	equal(t, must(must(b.Slice(0, 1, 2, 1)).Data(spry.Read)), 4, 6)
	equal(t, data, 0, 2, 4, 6)
	if address := uintptr(unsafe.Pointer(&data[0])); address%64 != 0 {
		t.Errorf("the memory is at %#x", address)
	}
	fails(t, errorOf(must(b.Permute(1, 0)).Data(spry.Read)), spry.ErrArgument, "contiguous")
	equal(t, must(must(spry.NewShared[float32](s, 0)).Data(spry.Read)))
}

func TestWrapSharesGoMemory(t *testing.T) {
	defer guard(t)
	s := open(t, "cpu")
	data := ramp(4)
	b := must(spry.Wrap(s, data, nil))
	ok(s.Launch(scale(), 2, b, b))
	equal(t, data, 0, 2, 4, 6)
	if &must(b.Data(spry.Read))[0] != &data[0] {
		t.Error("Data gave a copy")
	}

	columns := must(spry.Wrap(s, data, &spry.ImportOptions{Shape: []int{2, 2}, Strides: []int{1, 2}, ReadOnly: true}))
	holds(t, s, columns, 0, 4, 2, 6)
	fails(t, s.Fill(columns, 0), spry.ErrArgument, "read-only")
	holds(t, s, must(spry.Wrap[float32](s, nil, nil)))
}

func TestWrappedMemoryLivesUntilTheLastViewAndNoLonger(t *testing.T) {
	defer guard(t)
	s := open(t, "cpu")
	var released atomic.Int32
	data := ramp(1000)
	memory := weak.Make(&data[0])
	base := must(spry.Wrap(s, data, &spry.ImportOptions{Release: func() { released.Add(1) }}))
	view := must(base.Slice(0, -1, spry.End, 1))
	must(view.Data(spry.Read))
	ok(base.Close())
	settle()
	if memory.Value() == nil || released.Load() != 0 {
		t.Fatal("released while a view is open")
	}
	holds(t, s, view, 999)
	eventually(t, "the release", func() bool { return memory.Value() == nil && released.Load() == 1 })
}

func TestRefusedImportIsNeverReleased(t *testing.T) {
	defer guard(t)
	s := open(t, "cpu")
	data := ramp(1000)
	memory := weak.Make(&data[0])
	options := &spry.ImportOptions{Shape: []int{1001}, Release: func() { t.Error("released") }}
	fails(t, errorOf(spry.Wrap(s, data, options)), spry.ErrArgument, "")
	fails(t, errorOf(spry.Import[float32](s, 64, -1, nil)), spry.ErrArgument, "-1")
	eventually(t, "unpinning", func() bool { return memory.Value() == nil })
}

func TestMoreReleasesAtOnceThanAPipeHolds(t *testing.T) {
	defer guard(t)
	count := rounds(20_000)
	s := open(t, "cpu")
	var released atomic.Int32
	options := &spry.ImportOptions{Release: func() { released.Add(1) }}
	var buffers []*spry.Buffer[int8]
	for range count {
		buffers = append(buffers, must(spry.Wrap(s, make([]int8, 1), options)))
	}
	for _, b := range buffers {
		ok(b.Close())
	}
	ok(s.Sync())
	eventually(t, "every release", func() bool { return released.Load() == int32(count) })
}

func TestImportOfMappedMemory(t *testing.T) {
	defer guard(t)
	s := open(t, "cpu")
	const readWrite = syscall.PROT_READ | syscall.PROT_WRITE
	mapped := must(syscall.Mmap(-1, 0, 4096, readWrite, syscall.MAP_ANON|syscall.MAP_PRIVATE))
	var unmapped atomic.Bool
	options := &spry.ImportOptions{Release: func() { unmapped.Store(syscall.Munmap(mapped) == nil) }}
	b := must(spry.Import[uint16](s, uintptr(unsafe.Pointer(&mapped[0])), 2, options))
	ok(s.Fill(b, 0x0201))
	equal(t, mapped[:5], 1, 2, 1, 2, 0)
	runtime.KeepAlive(b)
	eventually(t, "the release", unmapped.Load)
}

func TestDLPackRoundTrip(t *testing.T) {
	defer guard(t)
	s := open(t, "")
	matrix := must(spry.FromSlice(s, ramp(4), 2, 2))
	tensor := must(must(matrix.Permute(1, 0)).ToDLPack(s))
	equal(t, []spry.DType{tensor.DType()}, spry.DTypeOf[float32]())
	fails(t, errorOf(spry.FromDLPack[int32](s, tensor)), spry.ErrArgument, "float32")
	fails(t, errorOf(spry.FromDLPack[int32](s, nil)), spry.ErrArgument, "")
	alias := must(spry.FromDLPack[float32](s, tensor))
	ok(matrix.Upload(s, []float32{5, 6, 7, 8}))
	ok(matrix.Close())
	settle()
	holds(t, s, alias, 5, 7, 6, 8)
}

func TestDeletingATensorReleasesItsMemory(t *testing.T) {
	defer guard(t)
	s := open(t, "cpu")
	var released atomic.Bool
	options := &spry.ImportOptions{Release: func() { released.Store(true) }}
	tensor := must(must(spry.Wrap(s, ramp(4), options)).ToDLPack(s))
	settle()
	equal(t, []bool{released.Load()}, false)
	tensor.Delete()
	ok(s.Sync())
	eventually(t, "the release", released.Load)
}
