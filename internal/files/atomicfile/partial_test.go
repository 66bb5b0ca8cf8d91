package atomicfile

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func wantPartials(t *testing.T, path string, want int) {
	t.Helper()
	if err := Write(path, writeNew); err != nil {
		t.Fatal(err)
	}
	if got := partialsIn(filepath.Dir(path)); len(got) != want {
		t.Fatalf("after writing %s there are the partial files %v, want %d", filepath.Base(path), got, want)
	}
}

func TestOnlyAKilledWritersFileIsRemoved(t *testing.T) {
	if path := os.Getenv("ATOMICFILE_WRITER"); path != "" {
		t.Fatal(Write(path, func(w io.Writer) error {
			fmt.Println("writing")
			_, err := io.Copy(w, os.Stdin)
			return err
		}))
	}
	path := oldFile(t, 0o644)
	writer := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	writer.Env = append(os.Environ(), "ATOMICFILE_WRITER="+path)
	input, _ := writer.StdinPipe()
	defer input.Close()
	output, _ := writer.StdoutPipe()
	if err := writer.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	wantPartials(t, path, 1)
	_ = writer.Process.Kill()
	_ = writer.Wait()
	wantPartials(t, path+"2", 1)
	wantPartials(t, path, 0)
}

func TestAnotherHostsFileMustAlsoBeIdle(t *testing.T) {
	path := oldFile(t, 0o644)
	folder, anyHost, _ := partialNames(path)
	partial := folder + anyHost + digest("elsewhere") + "X"
	if err := os.WriteFile(partial, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	wantPartials(t, path, 1)
	if err := os.Chtimes(partial, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	wantPartials(t, path, 0)
}

func TestWritersOfOnePathSpareEachOther(t *testing.T) {
	path := oldFile(t, 0o644)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 25 {
				if err := Write(path, writeNew); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	wantAlone(t, path, "new")
}
