package display_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	"image/png"
	"math"
	"regexp"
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

func render(t *testing.T, x *tensor.Tensor, options ...display.Option) (picture image.Image, text string) {
	t.Helper()
	b := capture(t, func() { display.Image(x, options...) })
	picture, err := png.Decode(bytes.NewReader(b["image/png"].([]byte)))
	if err != nil {
		t.Fatal(err)
	}
	return picture, b["text/plain"].(string)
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
		picture, text := render(t, c.x, c.options...)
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
		{[]int{6, 1024}, image.Pt(1024, 6), "Uint16 image, range 0 to 36"},
		{[]int{1, 6, 1026}, image.Pt(513, 3), "averaged down to [3 513], range 0 to 9"},
		{[]int{2050, 7}, image.Pt(3, 684), "averaged down to [684 3], range 0 to 36"}, // the corner fills its block
		{[]int{1, 4096}, image.Pt(1024, 1), "averaged down to [1 1024], range 0 to 9"},
		{[]int{4, 2048, 3}, image.Pt(1024, 2), "averaged down to [2 1024], range 0 to 9"},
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
	b := capture(t, func() { display.Image(row(0, 1), display.Title("<script>\"μ\" &\n\x1b$x$</script>")) })
	if got, want := b["text/plain"], `<script>"μ" & $x$</script>: [1 2] Float64 image, range 0 to 1`; got != want {
		t.Errorf("got text %q, want %q", got, want)
	}
	page := b["text/html"].(string)
	for _, want := range []string{">&lt;script&gt;&#34;μ&#34; &amp; $x$&lt;/script&gt;<", "mathjax_ignore", `src="data:image/png;base64,iVBOR`} {
		if !strings.Contains(page, want) {
			t.Errorf("the HTML lacks %q: %.200s", want, page)
		}
	}
	if strings.Contains(page, "<script") || b["image/png"] == nil {
		t.Errorf("got a script or no PNG: %.200s", page)
	}
}

// embedded returns the PNGs in a bundle's HTML.
func embedded(t *testing.T, b screen.Bundle) (pictures []image.Image) {
	t.Helper()
	for _, match := range regexp.MustCompile(`image/png;base64,([^"]*)`).FindAllStringSubmatch(b["text/html"].(string), -1) {
		picture, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(match[1])))
		if err != nil {
			t.Fatal(err)
		}
		pictures = append(pictures, picture)
	}
	return pictures
}

func TestComplexIsMagnitudeAndPhase(t *testing.T) {
	b := capture(t, func() { display.Image(tensor.FromSlice([]complex64{0, 5i, -10}, 1, 3), display.Title("H")) })
	if want := "H, magnitude: [1 3] Complex64 image, range 0 to 10; H, phase: range 0 to 3.14159"; b["text/plain"] != want {
		t.Errorf("got text %q, want %q", b["text/plain"], want)
	}
	pictures := embedded(t, b)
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
	b := capture(t, func() {
		display.Images(display.Title("All"), display.Range(0, 4), row(2), display.Title("A"), display.Colorbar(),
			[]*tensor.Tensor{row(2), row(0)}, display.Range(0, 2))
	})
	want := "All: A: [1 1] Float64 image, range 2 to 2, shown from 0 to 4; " +
		"[1 1] Float64 image, range 2 to 2, shown from 0 to 2; [1 1] Float64 image, range 0 to 0, shown from 0 to 2"
	if b["text/plain"] != want {
		t.Errorf("got text %q, want %q", b["text/plain"], want)
	}
	var colours []int
	for _, picture := range embedded(t, b) {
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

func TestColorbarTellsCloseValuesApart(t *testing.T) {
	page := capture(t, func() { display.Image(row(1000.5, 1000.7), display.Colorbar()) })["text/html"].(string)
	for _, want := range []string{">1000.5<", ">1000.6<", ">1000.7<"} {
		if !strings.Contains(page, want) {
			t.Errorf("the colour bar lacks %s", want)
		}
	}
}

func TestNotesSayWhatColoursCannot(t *testing.T) {
	note := regexp.MustCompile(`<div style="font-size:12px">([^<]*)`)
	for want, x := range map[string]*tensor.Tensor{
		"":                               row(0, 1),
		"1 NaN or Inf":                   row(0, 1, math.Inf(1)),
		"2 NaN or Inf; NaN is magenta":   row(math.NaN(), math.NaN()),
		"constant at -7":                 row(-7, -7),
		"constant at 1, to within 1e-07": row(1, 1+1e-7),
		"stretched":                      tensor.Arange(700).Reshape(700, 1),
		"constant at 1|means of blocks of 1×2|stretched": tensor.Ones(1, 2000),
	} {
		page, _ := capture(t, func() { display.Image(x) })["text/html"].(string)
		var notes []string
		for _, match := range note.FindAllStringSubmatch(page, -1) {
			notes = append(notes, match[1])
		}
		if got := strings.Join(notes, "|"); got != want {
			t.Errorf("got notes %q, want %q", got, want)
		}
		if strings.Contains(page, "background-color:#f0f") != strings.Contains(want, "magenta") ||
			strings.Contains(page, "min-width:16px") != strings.Contains(want, "stretched") {
			t.Errorf("the style does not match the notes %q", want)
		}
	}
}

func TestAPhaseMaskHasAFlatMagnitude(t *testing.T) {
	magnitude := embedded(t, capture(t, func() { display.Image(tensor.FromSlice([]complex64{1, 0.99999994i}, 1, 2)) }))[0]
	if a, b := colourAt(magnitude, 0, 0), colourAt(magnitude, 511, 0); a != white || b != white {
		t.Errorf("got %06x and %06x, want white", a, b)
	}
}

func ExampleImage() {
	psf := tensor.FromSlice([]float32{0, 1, 0, 1, 4, 1, 0, 1, 0}, 3, 3)
	display.Image(psf, display.Title("PSF"), display.Colormap("magma"))
	// Output: PSF: [3 3] Float32 image, range 0 to 4
}
