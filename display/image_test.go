package display_test

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"

	"gokernel/display"
	"gokernel/gpumem"
	"gokernel/internal/frontend/screen"
	"gokernel/tensor"
)

// capture returns the one bundle that show sends.
func capture(t *testing.T, show func()) screen.Bundle {
	t.Helper()
	var bundles []screen.Bundle
	screen.Connect(func(b screen.Bundle) { bundles = append(bundles, b) })
	defer screen.Connect(nil)
	show()
	if len(bundles) != 1 {
		t.Fatalf("got %d bundles, want 1", len(bundles))
	}
	return bundles[0]
}

// A drawing is what a figure's draft is made of.
type drawing struct {
	text     string // for a console
	pictures []image.Image
	words    []string
	magenta  bool
}

// draft takes apart what a new view first draws.
func draft(t *testing.T, items ...any) (d drawing) {
	t.Helper()
	screen.BeginCell()
	defer screen.Connect(nil)
	defer screen.EndCell()
	b := capture(t, func() { display.Live().Images(items...) })
	screen.Connect(func(screen.Bundle) {}) // for the last drawing
	if d.text = b["text/plain"].(string); b["image/png"] != nil {
		d.pictures = append(d.pictures, decoded(t, b["image/png"].([]byte)))
		return d
	}
	var svg struct {
		Texts  []string `xml:"text"`
		Images []struct {
			Source string `xml:"href,attr"`
		} `xml:"image"`
	}
	source := b["image/svg+xml"].(string)
	if err := xml.Unmarshal([]byte(source), &svg); err != nil {
		t.Fatal(err)
	}
	for _, embedded := range svg.Images {
		data, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(embedded.Source, "data:image/png;base64,"))
		d.pictures = append(d.pictures, decoded(t, data))
	}
	d.words, d.magenta = svg.Texts, strings.Contains(source, "#ff00ff")
	return d
}

func decoded(t *testing.T, data []byte) image.Image {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

func render(t *testing.T, x *tensor.Tensor, options ...display.Option) (picture image.Image, text string) {
	t.Helper()
	b := capture(t, func() { display.Image(x, options...) })
	return decoded(t, b["image/png"].([]byte)), b["text/plain"].(string)
}

// colourAt is 0xRRGGBB, or transparent.
func colourAt(picture image.Image, x, y int) int {
	c := color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA)
	if c.A == 0 {
		return transparent
	}
	return int(c.R)<<16 | int(c.G)<<8 | int(c.B)
}

const (
	transparent = -1
	black       = 0x000000
	grey        = 0x808080
	white       = 0xffffff
)

func row(values ...float64) *tensor.Tensor { return tensor.FromSlice(values, 1, len(values)) }

func TestColours(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range []struct {
		x       *tensor.Tensor
		options []display.Option
		colours []int
		text    string
	}{
		{row(-1, 0, 1), nil, []int{black, grey, white}, "[1 3] Float64 image, range -1 to 1"},
		{tensor.FromSlice([]float32{1, 3, 1, 3}, 2, 2, 1), nil, []int{black, white}, "[2 2 1] Float32 image, range 1 to 3"},
		{row(-1, 0, 1, 10, 1000, nan), []display.Option{display.LogNorm()}, []int{black, black, black, 0x555555, white, transparent}, "shown from 1 to 1000, on a log scale"},
		{row(0, 5), []display.Option{display.LogNorm()}, []int{black, white}, "on a log scale"},
		{row(7, 7), nil, []int{black, black}, "range 7 to 7"},
		{row(-1e308, 0, 1e308), nil, []int{black, grey, white}, "range -1e+308 to 1e+308"},
		{row(nan, -inf, 2, 3, 4, inf), nil, []int{transparent, black, black, grey, white, white}, "range 2 to 4, 3 NaN or Inf"},
		{row(nan, inf), nil, []int{transparent, white}, "image, 2 NaN or Inf"},
		{row(-5, 1, 9), []display.Option{display.Range(0, 2)}, []int{black, grey, white}, "range -5 to 9, shown from 0 to 2"},
		{row(0, 1, 3), []display.Option{display.Colormap("viridis")}, []int{0x440154, 0x31688e, 0xfde725}, "range 0 to 3"},
		{tensor.FromSlice([]bool{true, false}, 1, 1, 1, 2), nil, []int{white, black}, "[1 1 1 2] Bool image"},
		{row(-1, 0, 1), []display.Option{display.Colormap("coolwarm")}, []int{0x3b4cc0, 0xdddddc, 0xb40426}, "range -1 to 1"},
		{tensor.FromSlice([]uint8{1, 2, 3, 255, 9, 9, 9, 0}, 1, 2, 4).PadAxis(0, 0, 1, tensor.PadReplicate), nil, []int{0x010203, transparent}, "[2 2 4]"},
		{tensor.FromSlice([]float32{2, 1, 0, 0, 0, 2}, 1, 2, 3), nil, []int{0xff8000, 0x0000ff}, "range 0 to 2"},
		{tensor.FromSlice([]uint8{0x10, 0x20, 0x30}, 1, 1, 1, 3), nil, []int{0x102030}, "shown from 0 to 255"},
	} {
		items := []any{c.x}
		for _, option := range c.options {
			items = append(items, option)
		}
		d := draft(t, items...)
		picture, text := d.pictures[0], d.text
		if !strings.Contains(text, c.text) {
			t.Errorf("got text %q, want it to have %q", text, c.text)
		}
		zoom := 512 / len(c.colours)
		if got, want := picture.Bounds().Dx(), zoom*len(c.colours); got != want || picture.Bounds().Dy()%zoom != 0 {
			t.Fatalf("%s: got size %v, want a width of %v", text, picture.Bounds().Size(), want)
		}
		for x := range picture.Bounds().Dx() {
			if got, want := colourAt(picture, x, x%zoom), c.colours[x/zoom]; got != want {
				t.Errorf("%s: column %d is %06x, want %06x", text, x, got, want)
				break
			}
		}
	}
}

func TestLargeImagesAreAveraged(t *testing.T) {
	for _, c := range []struct {
		shape []int
		size  image.Point
		text  string
	}{
		{[]int{16, 1024}, image.Pt(1024, 16), "Uint16 image, range 0 to 36"},
		{[]int{1, 32, 1026}, image.Pt(513, 16), "averaged down to [16 513], range 0 to 9"},
		{[]int{2050, 49}, image.Pt(17, 684), "averaged down to [684 17], range 0 to 36"}, // the corner fills its block
		{[]int{32, 2048, 3}, image.Pt(1024, 16), "averaged down to [16 1024], range 0 to 9"},
	} {
		count := 1
		for _, n := range c.shape {
			count *= n
		}
		values := make([]uint16, count)
		values[count-1] = 36
		picture, text := render(t, tensor.FromSlice(values, c.shape...))
		if picture.Bounds().Size() != c.size || !strings.HasSuffix(text, c.text) {
			t.Errorf("got size %v and text %q, want %v and %q", picture.Bounds().Size(), text, c.size, c.text)
		}
		if colourAt(picture, 0, 0) != black || colourAt(picture, c.size.X-1, c.size.Y-1)&0xff != 0xff {
			t.Errorf("%s: the point in the last corner is lost", text)
		}
	}
}

func TestImageNeedsLittleMemoryAndKeepsNone(t *testing.T) {
	for _, d := range []tensor.DType{tensor.Uint16, tensor.Float32, tensor.Complex64} {
		tensor.Scope(func() *tensor.Tensor {
			x := tensor.FromSlice(make([]uint8, 2050*2050), 2050, 2050).To(d)
			before := gpumem.Allocated()
			gpumem.ResetPeak()
			capture(t, func() { display.Image(x) })
			const averages = 684 * 684 * 4
			if peak, kept := gpumem.Peak()-before, gpumem.Allocated()-before; peak > 2*averages || kept != 0 {
				t.Errorf("%v: took %d bytes and kept %d, for a result of %d", d, peak, kept, averages)
			}
			return nil
		})
	}
}

func TestTitleIsNeverMarkup(t *testing.T) {
	d, want := draft(t, row(0, 1), display.Title("<script>\"μ\" &\n\x1b$x$</script>")), `<script>"μ" & $x$</script>`
	if d.text != want+": [1 2] Float64 image, range 0 to 1" || !slices.Equal(d.words, []string{want}) {
		t.Errorf("got %q and %q, want the title %q", d.text, d.words, want)
	}
}

func TestAFinishedPictureIsAPNGWithItsTitle(t *testing.T) {
	titled := func(title string) screen.Bundle {
		return capture(t, func() { display.Image(row(0, 1), display.Title(title)) })
	}
	a, b := titled("μ"), titled("ν")
	if len(a) != 2 || bytes.Equal(a["image/png"].([]byte), b["image/png"].([]byte)) {
		t.Errorf("got %d forms, or the same PNG for two titles", len(a))
	}
	if svg, _ := titled("光")["image/svg+xml"].(string); !strings.Contains(svg, ">光<") {
		t.Error("a title that the font lacks is lost")
	}
}

func TestALongTitleIsWrapped(t *testing.T) {
	title := strings.Repeat("a few words ", 15) + "and the end"
	if words := draft(t, row(0, 1), display.Title(title)).words; len(words) < 2 || strings.Join(words, " ") != title {
		t.Errorf("got %q", words)
	}
}

func TestAxesCountTheTensorsPixels(t *testing.T) {
	got := draft(t, tensor.Arange(600*2000).Reshape(600, 2000), display.XLabel("x"), display.YLabel("y")).words
	if want := "0 500 1000 1500 0 200 400 y x"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFigSize(t *testing.T) {
	plot := capture(t, func() { display.Plot(row(1, 2), display.FigSize(4, 2)) })
	if got := decoded(t, plot["image/png"].([]byte)).Bounds().Size(); got != image.Pt(384, 192) {
		t.Errorf("a plot is %v", got)
	}
	picture, _ := render(t, tensor.Eye(9), display.FigSize(8, 4), display.Title("T"), display.Colorbar(), display.Axes())
	if got := picture.Bounds().Size(); got.Y != 384 || got.X > 384 {
		t.Errorf("a square image is %v", got)
	}
}

func TestComplexIsMagnitudeAndPhase(t *testing.T) {
	d := draft(t, tensor.FromSlice([]complex64{0, 5i, -10}, 1, 3), display.Title("H"))
	if want := "H, magnitude: [1 3] Complex64 image, range 0 to 10; H, phase: range 0 to 3.14159"; d.text != want {
		t.Errorf("got text %q, want %q", d.text, want)
	}
	pictures := d.pictures
	magnitude, phase, bar := pictures[0], pictures[1], pictures[2]
	for i, level := range []int{128, 191, 255} { // 0, π/2 and π
		if got, want := colourAt(magnitude, 170*i, 0), []int{black, grey, white}[i]; got != want {
			t.Errorf("magnitude %d is %06x, want %06x", i, got, want)
		}
		if got, want := colourAt(phase, 170*i, 0), colourAt(bar, level, 0); got != want {
			t.Errorf("phase %d is %06x, but the bar has %06x there", i, got, want)
		}
	}
	if colourAt(bar, 0, 0) != colourAt(bar, 255, 0) {
		t.Error("−π and π differ in colour")
	}
}

func TestZeroHasNoPhase(t *testing.T) {
	b := capture(t, func() { display.Image(tensor.Polar(0, row(0, 2, 4))) })
	if text := b["text/plain"].(string); !strings.HasSuffix(text, "phase: range 0 to 0") {
		t.Errorf("got %q", text)
	}
}

func TestAveragingDoesNotUnwrapThePhase(t *testing.T) {
	nearPi := slices.Repeat([]complex64{-1 + 0.1i, -1 - 0.1i}, 1024)
	b := capture(t, func() { display.Image(tensor.FromSlice(nearPi, 1, 2048)) })
	if text := b["text/plain"].(string); !strings.HasSuffix(text, "phase: range 3.14159 to 3.14159") {
		t.Errorf("got %q", text)
	}
}

func TestOptionsOfImagesSideBySide(t *testing.T) {
	items := []any{
		display.Title("All"), display.Range(0, 4), row(2), display.Title("A"), display.Colorbar(),
		[]*tensor.Tensor{row(2), row(0)}, display.Range(0, 2),
	}
	b := capture(t, func() { display.Images(items...) })
	want := "All: A: [1 1] Float64 image, range 2 to 2, shown from 0 to 4; " +
		"[1 1] Float64 image, range 2 to 2, shown from 0 to 2; [1 1] Float64 image, range 0 to 0, shown from 0 to 2"
	if b["text/plain"] != want {
		t.Errorf("got text %q, want %q", b["text/plain"], want)
	}
	var colours []int
	for _, picture := range draft(t, items...).pictures {
		colours = append(colours, colourAt(picture, 0, 0))
	}
	if want := []int{grey, black /* the bar */, white, black}; !slices.Equal(colours, want) {
		t.Errorf("got colours %06x, want %06x", colours, want)
	}
	sheet, err := png.Decode(bytes.NewReader(b["image/png"].([]byte)))
	if err != nil || colourAt(sheet, 256, 256) != grey || colourAt(sheet, sheet.Bounds().Dx()-256, 256) != black {
		t.Errorf("the PNG does not have the images side by side: %v", err)
	}
}

func TestColorbarMarks(t *testing.T) {
	if got := draft(t, row(1000.5, 1000.7), display.Colorbar()).words; strings.Join(got, " ") != "1000.5 1000.6 1000.7" {
		t.Errorf("close values are marked %q", got)
	}
	if got := draft(t, row(0, 1, 100), display.Colorbar(), display.LogNorm()).words; strings.Join(got, " ") != "1 10 100 1 not positive, on a log scale" {
		t.Errorf("a log scale is marked %q", got)
	}
}

func TestNotesSayWhatColoursCannot(t *testing.T) {
	for want, x := range map[string]*tensor.Tensor{
		"":                               row(0, 1),
		"1 NaN or Inf":                   row(0, 1, math.Inf(1)),
		"2 NaN or Inf; NaN is magenta":   row(math.NaN(), math.NaN()),
		"constant at -7":                 row(-7, -7),
		"constant at 1, to within 1e-07": row(1, 1+1e-7),
		"stretched":                      tensor.Arange(500).Reshape(500, 1),
		"constant at 1|means of blocks of 1×2|stretched": tensor.Ones(1, 1000),
	} {
		d := draft(t, x)
		if got := strings.Join(d.words, "|"); got != want || d.magenta != strings.Contains(want, "magenta") {
			t.Errorf("got notes %q and magenta %v, want %q", got, d.magenta, want)
		}
	}
}

func TestAPhaseMaskHasAFlatMagnitude(t *testing.T) {
	magnitude := draft(t, tensor.FromSlice([]complex64{1, 0.99999994i}, 1, 2)).pictures[0]
	if a, b := colourAt(magnitude, 0, 0), colourAt(magnitude, 511, 0); a != white || b != white {
		t.Errorf("got %06x and %06x, want white", a, b)
	}
}
