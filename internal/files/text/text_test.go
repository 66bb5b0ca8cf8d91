package text

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf16"

	"gokernel/internal/dtype"
	"gokernel/internal/files/filetest"
	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

func floats(shape []int, values ...float64) filetest.Loaded {
	return filetest.ArrayOf(dtype.Float64, shape, values)
}

func inUTF16(text string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		b = append(b, byte(unit), byte(unit>>8))
	}
	return string(b)
}

// sameTable is one table, as it gets saved.
var sameTable = []string{
	"1.5,-2,3e2\n4,5,6\n",
	"1.5 -2 3e2\n4 5 6",
	"   1.5000e+00\t  -2.0000e+00\t   3.0000e+02\t\n   4\t5\t6\t\n",
	"  1.5  -2 \t 300\r  4   5     6\r",
	"\ufeff1.5, -2, 300\r\n\r\n4, 5, 6\r\n\x1a",
	inUTF16("x\ty\tµ\r\n1,5\t-2\t300\r\n4\t5\t6\r\n"),
	"Messung 5;;\n;;\nx [\xb5m];y;z\n1,5;-2;3,0E+02\n;;\n4;5;6\n;;\n",
	"sep=;\n1.5;-2;300\n4;5;6\n",
	"1,5 -2 300\n4 5 6\n",
	"1.5|-2|300\n4|5|6\n",
	`"x, in µm","y","z"` + "\n" + `"1,5","-2","300"` + "\n" + `"4","5","6"`,
	"# 1,2,3\n% 4,5,6\n1.5,-2,300 # first\n\"# a, b\",,\n4,5,6\n# end",
	"Exposure,10\nGain,2,dB\nx,y,z\n1.5,-2,300\n4,5,6\n",
	"Run 5 of 12 March\n1.5 -2 300\n4 5 6\n",
	",,,,\n,x,y,z,\n,1.5,-2,300,\n,4,5,6,\n",
	"1.5,−2,3.0D+02\n+4,5.,\u00a06\n",
	"BMI,E1,488nm\n1.5,-2,300\n4,5,6\n",
}

var nan = math.NaN()

var goodText = map[string]filetest.Loaded{
	"7":                           floats([]int{}, 7),
	"1\n2\n":                      floats([]int{2}, 1, 2),
	"Run 5\n1\n2\n":               floats([]int{2}, 1, 2),
	"x\n1\n\"\"\n":                floats([]int{2}, 1, nan),
	"1\t2.500\n2\t3.250\n":        floats([]int{2, 2}, 1, 2.5, 2, 3.25),
	"1,2\t\n":                     floats([]int{2}, 1, 2),
	"1,5\n2,25\n":                 floats([]int{2, 2}, 1, 5, 2, 25),
	"x,y\n1,5\n2,25\n":            floats([]int{2, 2}, 1, 5, 2, 25),
	"sep=;\nx\n1,5\n2,05\n":       floats([]int{2}, 1.5, 2.05),
	"sep=,\nx\n1,5\n2,05\n":       floats([]int{2, 2}, 1, 5, 2, 5),
	"1,234;2\n":                   floats([]int{2}, 1.234, 2),
	"1,234\t0,125\n":              floats([]int{2}, 1.234, 0.125),
	"NaN,-Inf,inf,NA,-nan,TRUE\n": floats([]int{6}, nan, math.Inf(-1), math.Inf(1), nan, nan, 1),
	"1,,3\n,5,\n#N/A,8,9\n":       floats([]int{3, 3}, 1, nan, 3, nan, 5, nan, nan, 8, 9),
	"x,y,z\n1,2,\n3,4,\n":         floats([]int{2, 3}, 1, 2, nan, 3, 4, nan),
	",0,1\n0,7.5,8\n":             floats([]int{3}, 0, 7.5, 8),
	"9007199254740993,-1\n":       filetest.ArrayOf(dtype.Int64, []int{2}, []int64{1<<53 + 1, -1}),
	"9007199254740993,0.5\n":      floats([]int{2}, 1<<53, 0.5),
	" (1e+00+-2e+00j)  (3+0j)\n":  filetest.ArrayOf(dtype.Complex128, []int{2}, []complex128{1 - 2i, 3}),
	"1+2i,3,-4i,5 - 6i\n":         filetest.ArrayOf(dtype.Complex128, []int{4}, []complex128{1 + 2i, 3, complex(0, -4), 5 - 6i}),
	strings.Repeat("0.0,", 1e5):   floats([]int{1e5}, make([]float64, 1e5)...),
}

var badText = map[string]string{
	"1\t2.000\n3\t6\n":            `the point in "2.000"`,
	"w\n#DIV/0!\n2.5\n":           `line 2, column 1: "#DIV/0!"`,
	"w\nabout 1.5\n2.5\n":         `line 2, column 1: "about 1.5"`,
	"1.5 mm\n2.5\n":               `line 1, column 1: "1.5 mm"`,
	"１．５\n2.5\n":                  "line 1, column 1",
	"1 234,5;2,5\n":               `"1 234,5" is not a number`,
	strings.Repeat("a b,", 5<<20): `line 1 is "a b,a b,`,
	"# only this\n":               "no numbers",
	"version 1\nsize 12\n":        `line 1, column 1: "version" is not a number`,
	"name,x,y\na,1,2\nb,3,4\n":    `line 2, column 1: "a" is not a number`,
	"1,2,3\n4,five,6\n":           `line 2, column 2: "five" is not a number`,
	"1,2,3\r\n\r\n4,5\r\n":        "line 3 has 2 columns, but line 1 has 3",
	"256\n1,2\n":                  "line 2 has 2 columns, but line 1 has 1",
	"1,2\nTotal,3\n":              `line 2, column 1: "Total"`,
	"1,2,x\n4,5,6\n":              `line 1, column 3: "x" is not a number; if that line is a header`,
	"x y z\n1 2 3 note\n4 5 6\n":  `line 2, column 4: "note"`,
	"nm,400,410\n1,2,3\n":         `line 1, column 1: "nm"`,
	"1.234,5;2.345,5\n1,5;2,5\n":  `line 1, column 1: "1.234,5"`,
	"1.234;2\n3,5;4\n":            `line 2 has "3,5" and line 1 has "1.234"`,
	"1,234\t2\n":                  `the comma in "1,234"`,
	`"1,234",2.5`:                 "between thousands",
	"1,5\n2,05\n":                 `line 2: "05" could be a second column`,
	"Wert\n1,5\n2,25\n":           "line 1 could name one column",
	"1,2\n#DIV/0!,3\n":            `"#DIV/0!" is not a number`,
	"1,2\n3,4%\n":                 `"4%"`,
	"1.5,2\n(3),4\n":              `"(3)"`,
	"1.5,2\n1e999,4\n":            `"1e999"`,
	"1.5\n2.#SNAN\n":              `"2.#SNAN"`,
	",0,1\n,2,3\n":                "line 1 could be a row",
	"1,2\n3,\x004\n":              "",
	strings.Repeat("word\n", 2e3): "must start within 1000 lines",
}

func TestATableIsTheSameHoweverItIsSaved(t *testing.T) {
	for _, text := range sameTable {
		got, err := filetest.Decode(Format{}, []byte(text), "")
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		filetest.WantArray(t, got, floats([]int{2, 3}, 1.5, -2, 300, 4, 5, 6))
	}
}

func TestReadText(t *testing.T) {
	for text, want := range goodText {
		t.Run(text[:min(len(text), 40)], func(t *testing.T) {
			got, err := filetest.Decode(Format{}, []byte(text), "")
			filetest.Must(t, err)
			filetest.WantArray(t, got, want)
		})
	}
	for text, want := range badText {
		t.Run(text[:min(len(text), 40)], func(t *testing.T) {
			_, err := filetest.Decode(Format{}, []byte(text), "")
			filetest.WantError(t, err, want)
		})
	}
}

func TestOtherTextFormatsAreNotTables(t *testing.T) {
	for text, want := range map[string]string{
		"# Created by Octave 8.4.0\n# name: a\n# type: scalar\n1\n\n\n# name: b\n# type: scalar\n2\n": "save -v7",
		"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n":                               "Matrix Market",
		"P1\n# a mask\n2 2\n1 0\n0 1\n":                                                               "Netpbm",
		"version https://git-lfs.github.com/spec/v1\nsize 12\n":                                       "git lfs pull",
		"<html>\n404\n": "web page",
	} {
		_, err := filetest.Decode(Format{}, []byte(text), "")
		filetest.WantError(t, err, want)
	}
}

func TestCommasThatMayBeDecimalMarksAreDoubted(t *testing.T) {
	for text, want := range map[string]bool{
		"1,5\r\n2,25\r\n": true, "1,50\r\n-2,25\r\n": true,
		"1,5\n2,25\n": false, "1,5\r\n2,20\r\n": false, "1,5\r\n2,-3\r\n": false, "x,y\r\n1,5\r\n": false, "sep=,\r\n1,5\r\n": false,
	} {
		s, err := describe(format.Source{ReaderAt: strings.NewReader(text), Size: int64(len(text))})
		if err != nil || (s.Doubt != "") != want {
			t.Errorf("%q gave %q and %v", text, s.Doubt, err)
		}
	}
	_, err := filetest.Decode(Format{}, []byte("1,5\n2\n"), "")
	filetest.WantError(t, err, "one column with decimal commas")
}

func TestLinesKeepTheirNumbersAcrossReads(t *testing.T) {
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		_, err := filetest.Decode(Format{}, []byte(strings.Repeat("1.5"+ending, 30000)+"x"), "")
		filetest.WantError(t, err, "line 30001,")
	}
}

func TestAFileThatChangesBetweenItsTwoReadsIsAnError(t *testing.T) {
	for _, changed := range []string{"1,2\n3,4\n5,6", "1,2\n       ", "1,2\n3,x    ", "1  \n3,4\n5  "} {
		file := []byte("1,2\n3,4    ")
		s, err := describe(format.Source{ReaderAt: bytes.NewReader(file), Size: int64(len(file))})
		copy(file, changed)
		_, err = filetest.DecodeStored(s, err)
		filetest.WantError(t, err, "changed")
	}
}

func TestAnyFloatSurvivesARoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, d := range []dtype.DType{dtype.Float64, dtype.Complex128} {
		want := filetest.Loaded{DType: d, Shape: []int{500, 2}, Data: raw.Aligned(1000 * d.Size())}
		for i := range raw.View[float64](want.Data) {
			x := []float64{math.Float64frombits(random.Uint64()), random.NormFloat64(), float64(random.Int64()), math.Inf(i%3 - 1), nan}[random.IntN(5)]
			if math.IsNaN(x) {
				x = nan
			}
			raw.View[float64](want.Data)[i] = x
		}
		var file bytes.Buffer
		filetest.Must(t, Format{}.Write(&file, want.Array()))
		got, err := filetest.Decode(Format{}, file.Bytes(), "")
		filetest.Must(t, err)
		filetest.WantArray(t, got, want)
	}
	for _, shape := range [][]int{{1, 1, 1}, {0, 2}} {
		filetest.WantError(t, Format{}.Write(nil, filetest.BytesOf(shape, 1).Array()), "save it as .npy")
	}
}

// FuzzText also requires that what passes the first read passes the second.
func FuzzText(f *testing.F) {
	for _, text := range sameTable {
		f.Add([]byte(text))
	}
	for text := range badText {
		f.Add([]byte(text[:min(len(text), 100)]))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if s, err := describe(format.Source{ReaderAt: bytes.NewReader(file), Size: int64(len(file))}); err == nil {
			_, err := filetest.DecodeStored(s, nil)
			filetest.Must(t, err)
		}
	})
}
