package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestTheDocCommentsAreCurrent(t *testing.T) {
	current, err := docsSource()
	if err != nil {
		t.Fatal(err)
	}
	embedded, err := os.ReadFile(filepath.Join("..", docsFile))
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(embedded, current) {
		t.Error("a bundled package's doc comments have changed; run go generate ./interp/internal/library")
	}
}
