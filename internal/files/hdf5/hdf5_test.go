package hdf5_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"gokernel/internal/dtype"
	"gokernel/internal/files"
	"gokernel/internal/files/filetest"
)

// These tests also show that any binary can be its own worker. Those against h5py are in tests/test_hdf5.py.

func save(t *testing.T, arrays ...files.Named) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a.h5")
	err := files.WriteArchive(path, arrays)
	if err != nil && strings.Contains(err.Error(), "libhdf5 was not found") {
		t.Skip(err)
	}
	filetest.Must(t, err)
	return path
}

func TestMoreFilesThanAWorkerKeepsOpenAreReadAtOnce(t *testing.T) {
	var arrays []files.Named
	for i := range 100 {
		arrays = append(arrays, files.Named{Name: fmt.Sprint("g/", i), Array: filetest.BytesOf([]int{2}, byte(i), 7).Array()})
	}
	path := save(t, arrays...)
	open := make([]*files.File, len(arrays))
	for i := range open {
		var err error
		open[i], err = files.Open(path, func() {})
		filetest.Must(t, err)
		defer open[i].Close()
	}
	var readers sync.WaitGroup
	for i, f := range open {
		readers.Go(func() {
			got, err := filetest.DecodeStored(f.Find(arrays[i].Name))
			if err != nil {
				t.Error(err)
			}
			filetest.WantArray(t, got, filetest.BytesOf([]int{2}, byte(i), 7))
		})
	}
	readers.Wait()
}

func TestPartsOfAComplexArray(t *testing.T) {
	elements := make([]complex64, 4*5*6)
	for i := range elements {
		elements[i] = complex(float32(i), -float32(i))
	}
	want := filetest.ArrayOf(dtype.Complex64, []int{4, 5, 6}, elements)
	path := save(t, files.Named{Name: "z", Array: want.Array()})
	f, err := files.Open(path, func() {})
	filetest.Must(t, err)
	defer f.Close()
	find := func() (files.Stored, error) { return f.Find("z") }
	filetest.CheckParts(t, find, want)
	filetest.Must(t, os.Remove(path)) // now only the worker has it
	filetest.CheckParts(t, find, want)
}

func TestWhatHDF5CannotHoldIsRefused(t *testing.T) {
	path, one := filepath.Join(t.TempDir(), "a.h5"), filetest.BytesOf(nil, 1).Array()
	for _, name := range []string{"", "/", ".", "a/b", "/a/b", "a", "a/b/c", "x//y", "x/", "x/../y", "x\x00", "\xff"} {
		err := files.WriteArchive(path, []files.Named{{Name: "a/b", Array: one}, {Name: name, Array: one}})
		filetest.WantError(t, err, "cannot name an array in HDF5")
	}
	filetest.WantError(t, files.Write(path, files.Array{DType: dtype.Uint8, Shape: make([]int, 33)}), "33 axes")
}
