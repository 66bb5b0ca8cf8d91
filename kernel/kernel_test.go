package kernel

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"go.uber.org/goleak"
)

// TestMain makes the test binary a kernel when it is run as "serve CONNECTION_FILE".
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "serve" {
		os.Exit(m.Run())
	}
	if err := serveTestLanguage(os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serveTestLanguage(connectionFile string) error {
	connection, err := ReadConnection(connectionFile)
	if err != nil {
		return err
	}
	language := new(testLanguage)
	if language.kernel, err = New(connection, language); err != nil {
		return err
	}
	return language.kernel.Serve(context.Background())
}

// TestWithJupyterClient runs the Python tests in testdata against this binary.
func TestWithJupyterClient(t *testing.T) {
	python := findPython(t)
	binary, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	// Listing the folder here also tells Go's test cache to watch it.
	files, err := filepath.Glob("testdata/test_*.py")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no Python tests: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			pytest := exec.Command(python, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", file)
			pytest.Env = append(os.Environ(), "TEST_KERNEL="+binary, "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1") // which would slow each start
			output, err := pytest.CombinedOutput()
			t.Logf("%s", output)
			if err != nil {
				t.Error(err)
			}
		})
	}
}

func findPython(t *testing.T) string {
	for _, python := range []string{"../.tools/test/bin/python", "python3"} {
		if exec.Command(python, "-c", "import jupyter_client, pytest").Run() == nil {
			return python
		}
	}
	t.Skip("no Python has jupyter_client and pytest; `make test` installs them")
	return ""
}

func TestServeEndsWithItsContextAndLeavesNothing(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	t.Chdir(t.TempDir())
	k, err := New(ipcConnection(), &testLanguage{})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	k.Display(Bundle{"text/plain": "too early"})
	if err := k.Serve(ctx); err != nil {
		t.Fatal(err)
	}
	k.Display(Bundle{"text/plain": "too late"})

	if sockets, err := os.ReadDir("."); len(sockets) > 0 || err != nil {
		t.Errorf("left %v, %v", sockets, err)
	}
}
