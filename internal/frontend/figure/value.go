package figure

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"math"
	"reflect"
	"strings"
	"unicode"

	xdraw "golang.org/x/image/draw"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"gokernel/internal/frontend/screen"
)

const (
	// MaxSide is about the width of a notebook. More pixels would only make it slow and large.
	MaxSide = 1024
	// PixelsPerInch is what a browser assumes.
	PixelsPerInch = vgimg.DefaultDPI
	// maxPixels rules out images with endless bounds, such as an image.Uniform.
	maxPixels = 1 << 32

	plotWidth, plotHeight = 7 * vg.Inch, 3.75 * vg.Inch
	plotMargin            = 3 * vg.Millimeter
)

// registered are the ways to show the types of packages that import this one.
var registered []func(any) screen.Bundle

// Register adds to the values that Of shows. Only an init function may call it. For other values, show gives nil.
func Register(show func(value any) screen.Bundle) { registered = append(registered, show) }

// Of shows a gonum plot, an image.Image or a registered type as a picture. For any other value it returns nil and no error.
func Of(value any) (b screen.Bundle, err error) {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the %T cannot be drawn: %v", value, cause)
		}
	}()
	switch v := value.(type) {
	case *plot.Plot:
		return ofPlot(v)
	case image.Rectangle, *image.Rectangle: // it implements image.Image, but people want to see its coordinates
	case image.Image:
		return ofImage(v), nil
	}
	for _, show := range registered {
		if b := show(value); b != nil {
			return b, nil
		}
	}
	return nil, nil
}

// ofPlot draws a copy, because drawing sets the limits of any axis that has no data yet.
func ofPlot(original *plot.Plot) (screen.Bundle, error) {
	p := *original
	for _, axis := range []plot.Axis{p.X, p.Y} {
		// gonum replaces infinite ends, but would look for ticks between these for ever.
		if math.IsNaN(axis.Min) || math.IsNaN(axis.Max) || Finite(axis.Min) && Finite(axis.Max) && !Finite(axis.Max-axis.Min) {
			return nil, fmt.Errorf("the *plot.Plot cannot be drawn: an axis runs from %v", Interval{axis.Min, axis.Max})
		}
	}
	return screen.Bundle{"image/png": plotPNG(plotWidth, plotHeight, p.Draw), "text/plain": titled(OneLine(p.Title.Text), "gonum plot")}, nil
}

func ofImage(picture image.Image) screen.Bundle {
	size := picture.Bounds().Size()
	if picture.Bounds().Empty() || float64(size.X)*float64(size.Y) > maxPixels {
		return nil
	}
	text := fmt.Sprintf("%d by %d image", size.X, size.Y)
	if side := max(size.X, size.Y); side > MaxSide {
		picture = resized(picture, image.Pt(max(1, size.X*MaxSide/side), max(1, size.Y*MaxSide/side)))
		text += fmt.Sprintf(", scaled down to %d by %d", picture.Bounds().Dx(), picture.Bounds().Dy())
	}
	return screen.Bundle{"image/png": encodePNG(picture), "text/plain": text}
}

// resized averages every source pixel, so that a single bright one is dimmed but never lost.
func resized(picture image.Image, size image.Point) image.Image {
	result := image.NewRGBA(image.Rectangle{Max: size})
	xdraw.BiLinear.Scale(result, result.Bounds(), picture, picture.Bounds(), xdraw.Src, nil)
	return result
}

// plotPNG draws on white, which keeps black text readable in a dark theme.
func plotPNG(width, height vg.Length, paint func(draw.Canvas)) []byte {
	canvas := vgimg.New(width, height)
	paint(withinMargins(draw.New(canvas)))
	return encodePNG(canvas.Image())
}

func withinMargins(c draw.Canvas) draw.Canvas {
	return draw.Crop(c, plotMargin, -plotMargin, plotMargin, -plotMargin)
}

func encodePNG(picture image.Image) []byte {
	var encoded bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, picture); err != nil {
		panic(fmt.Errorf("display: %w", err))
	}
	return encoded.Bytes()
}

// OneLine turns line breaks into spaces, and with them the control characters that a terminal obeys
// and the two noncharacters that would break an SVG.
func OneLine(text string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "\ufffd"), func(r rune) bool {
		return unicode.IsControl(r) || unicode.IsSpace(r) || r == 0xfffe || r == 0xffff
	})
	return strings.Join(words, " ")
}
