package param

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestEveryValueSurvivesItsLine(t *testing.T) {
	pieces := []string{"", " ", "\n", "\r", "\t", `"`, `\`, "=", "//", "%", "a", "é", "\u00a0", "\ufeff", "\xff", "\x00"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		want := Setting{Name: "x"}
		for range random.IntN(5) {
			want.Value += pieces[random.IntN(len(pieces))]
		}
		if got, err := ParseLines(want.String()); err != nil || !slices.Equal(got, []Setting{want}) {
			t.Fatalf("%q came back as %q, %v", want.Value, got, err)
		}
	}
}

func TestParseLines(t *testing.T) {
	got, err := ParseLines("\n// a comment\r\n a=1 \r\nb = x = y\nc =\n")
	if want := []Setting{{"a", "1"}, {"b", "x = y"}, {"c", ""}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, bad := range []string{"a", "a := 1", "a.b = 1", "= 1", `a = "x" + "y"`} {
		if got, err := ParseLines(bad); err == nil {
			t.Errorf("%s gave %q", bad, got)
		}
	}
}
