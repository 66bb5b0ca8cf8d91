package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestWhatComesFromCommentsIsCurrent(t *testing.T) {
	for file, source := range fromComments {
		current, err := source()
		if err != nil {
			t.Fatal(err)
		}
		embedded, err := os.ReadFile(filepath.Join("..", file))
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(embedded, current) {
			t.Errorf("%s is out of date; run go generate ./interp/internal/library", file)
		}
		if bytes.Contains(current, []byte("gokernel:")) {
			t.Errorf("%s shows a directive", file)
		}
	}
}
