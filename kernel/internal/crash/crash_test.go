package crash

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExplanations(t *testing.T) {
	header := fmt.Sprintf(headerFormat, 7, 2)
	for _, c := range []struct {
		record      string
		oomKills    int64
		want, avoid string
	}{
		{header, 3, "while it ran In[7], and its variables are lost. The host ran out of memory", "signal"},
		{header, 2, "killed by a signal", "printed"},
		{header + "farewell", 2, "It last printed:\n    farewell\n", "ran out"},
		{header + "42%fatal error: no\n" + strings.Repeat("frame\n", 99) + "last", 3, ":\n    fatal error: no\n", "last"},
		{"", 5, "died, and", "ran out"},
	} {
		if got := explain(c.record, c.oomKills); !strings.Contains(got, c.want) || strings.Contains(got, c.avoid) {
			t.Errorf("%.80q gave %q", c.record, got)
		}
	}
}

func TestALinkIsNeitherReadNorWritten(t *testing.T) {
	connection, target := filepath.Join(t.TempDir(), "kernel.json"), filepath.Join(t.TempDir(), "target")
	if os.WriteFile(target, []byte("kept"), 0o600) != nil || os.Symlink(target, connection+suffix) != nil {
		t.Fatal("cannot make the link")
	}
	r, err := Open(connection)
	if text, _ := os.ReadFile(target); err == nil || r.Previous() != "" || string(text) != "kept" {
		t.Errorf("got the error %v, and the target has %q", err, text)
	}
}

func TestOnlyOrphansAreRemoved(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"gone" + suffix, "live", "live" + suffix, "own"} {
		if err := os.WriteFile(name, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	r, err := Open("own")
	if err != nil {
		t.Fatal(err)
	}
	r.Remove()
	if left, _ := filepath.Glob("*" + suffix); len(left) != 1 || left[0] != "live"+suffix {
		t.Errorf("%v are left", left)
	}
}
