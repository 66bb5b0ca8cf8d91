package units

import "testing"

func TestFormat(t *testing.T) {
	for n, want := range map[int64]string{0: "0 B", 1023: "1023 B", 16384: "16 KiB", 3 * GiB / 2: "1.5 GiB", -2 * MiB: "-2 MiB"} {
		if got := Format(n); got != want {
			t.Errorf("Format(%d) = %q, want %q", n, got, want)
		}
	}
}

func TestParseLimit(t *testing.T) {
	for text, want := range map[string]int64{"8GiB": 8 * GiB, "1.5 gib": 3 * GiB / 2, "2GB": 2e9, "4096": 4096, "25%": 250, "100%": 1000, "off": 0} {
		if got, err := ParseLimit(text, 1000); got != want || err != nil {
			t.Errorf("ParseLimit(%q) = %d, %v, want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "lots", "-1GiB", "0", "8 parsecs", "1e30GiB", "NaN", "150%", "100.1 %"} {
		if got, err := ParseLimit(text, 1000); err == nil {
			t.Errorf("ParseLimit(%q) = %d, want an error", text, got)
		}
	}
}
