package tiff

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gokernel/internal/files/filetest"
	"gokernel/internal/files/format"
)

// inSeries is the format as Open asks for it.
type inSeries struct{ Format }

func (inSeries) List(f format.Source) ([]format.Entry, error) {
	f.Series = true
	return Format{}.List(f)
}

// described is a stack of 1×1 pages with these values.
func described(description string, values ...byte) []byte {
	var pages []testPage
	for _, v := range values {
		pages = append(pages, grey(1, 1, 8, nil, []byte{v}))
	}
	pages[0].tags[tagDescription] = description
	return tiff(pages...)
}

func ome(uuid string, images ...string) string {
	return fmt.Sprintf(`<?xml version="1.0"?><OME UUID=%q>%s</OME>`, uuid, strings.Join(images, ""))
}

func omeStack(z, c int, data ...string) string {
	return fmt.Sprintf(`<Image><Pixels DimensionOrder="XYZCT" SizeZ="%d" SizeC="%d" SizeT="1">%s</Pixels></Image>`, z, c, strings.Join(data, ""))
}

var goodSeries = map[string]filetest.Good{
	"ImageJ":                 {described("ImageJ=1\nimages=6\nchannels=2\nframes=3\n", 1, 2, 3, 4, 5, 6), filetest.BytesOf([]int{3, 2, 1, 1}, 1, 2, 3, 4, 5, 6)},
	"stale ImageJ":           {described("ImageJ=1\nimages=6\nchannels=2\nframes=3\n", 1, 2), filetest.BytesOf([]int{2, 1, 1}, 1, 2)},
	"tifffile":               {described(`{"shape": [2, 1, 1, 1, 1], "gain": NaN}`, 1, 2), filetest.BytesOf([]int{2, 1, 1, 1, 1}, 1, 2)},
	"old tifffile":           {described("shape=(2,2,1,1)", 1, 2, 3, 4), filetest.BytesOf([]int{2, 2, 1, 1}, 1, 2, 3, 4)},
	"stale tifffile":         {described(`{"shape": [3, 1, 1]}`, 1, 2), filetest.BytesOf([]int{2, 1, 1}, 1, 2)},
	"OME in order":           {described(ome("a", omeStack(2, 2, "<TiffData/>")), 1, 2, 3, 4), filetest.BytesOf([]int{2, 2, 1, 1}, 1, 2, 3, 4)},
	"OME without any pixels": {described(ome("a", omeStack(2, 2)), 1, 2), filetest.BytesOf([]int{2, 1, 1}, 1, 2)},
	"OME out of order": {
		described(ome("a", omeStack(2, 1, `<TiffData FirstZ="1" IFD="0"/>`, `<TiffData FirstZ="0" IFD="1"/>`, `<TiffData FirstZ="2" IFD="2"/>`)), 1, 2),
		filetest.BytesOf([]int{2, 1, 1}, 2, 1),
	},
	"OME renamed, and with a Latin-1 letter": {
		described("<OME><Note Unit=\"\xb5m & s\"/>"+omeStack(2, 1, `<TiffData><UUID FileName="old.tif">b</UUID></TiffData>`)+"</OME>", 1, 2),
		filetest.BytesOf([]int{2, 1, 1}, 1, 2),
	},
	"planes stay apart": {goodTIFF["separate planes"].File, filetest.BytesOf([]int{3, 1, 2}, 1, 4, 2, 5, 3, 6)},
}

var badSeries = map[string]filetest.Bad{
	"stopped acquisition": {described(ome("a", omeStack(3, 1, `<TiffData PlaneCount="2"/>`)), 1, 2), "no place for plane 3 of 3"},
	"too few pages":       {described(ome("a", omeStack(3, 1, "<TiffData/>")), 1, 2), "should be page 3"},
	"vast":                {described(ome("a", omeStack(1<<40, 1<<40, "<TiffData/>")), 1), "corrupt"},
	"broken XML":          {described("<OME><Image", 1), "OME description cannot be read"},
	"two kinds of page":   {badTIFF["unequal pages"].File, `"0" (Uint8[1 1] YX), "1" (Uint16[1 1] YX)`},
}

func TestReadSeries(t *testing.T) { filetest.Check(t, inSeries{}, goodSeries, badSeries) }

func FuzzSeries(f *testing.F) { filetest.Fuzz(f, inSeries{}, goodSeries, badSeries) }

func TestAStackOfPagesDoesWithoutItsOMEDescription(t *testing.T) {
	for _, name := range []string{"stopped acquisition", "too few pages", "vast", "broken XML"} {
		got, err := filetest.Decode(Format{}, badSeries[name].File, "")
		if err != nil || got.Data[0] != 1 {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func load(t *testing.T, f format.Format, path string) (filetest.Loaded, error) {
	t.Helper()
	file, err := os.Open(path)
	filetest.Must(t, err)
	defer file.Close()
	src, err := format.Source{Path: path, Poll: func() {}}.Over(file)
	filetest.Must(t, err)
	entries, err := f.List(src)
	if err != nil {
		return filetest.Loaded{}, err
	}
	return filetest.DecodeStored(format.Find(entries, ""))
}

func TestAStackInSeveralFilesIsWholeOrAnError(t *testing.T) {
	outside := t.TempDir()
	folder := filepath.Join(outside, "data")
	filetest.Must(t, os.Mkdir(folder, 0o700))
	write := func(name string, content []byte) string {
		filetest.Must(t, os.WriteFile(filepath.Join(folder, name), content, 0o600))
		return filepath.Join(folder, name)
	}
	split := func(other string) string {
		return ome("a", omeStack(3, 1, `<TiffData PlaneCount="2"><UUID FileName="a.tif">a</UUID></TiffData>`,
			fmt.Sprintf(`<TiffData FirstZ="2"><UUID FileName=%q>b</UUID></TiffData>`, other)))
	}
	binaryOnly := func(name string) []byte {
		return described(ome("b", fmt.Sprintf("<BinaryOnly MetadataFile=%q/>", name)), 3)
	}
	write("a.tif", described(split("b.tif"), 1, 2))
	write("set.companion.ome", []byte(split("b.tif")))
	write("../b.tif", binaryOnly("a.tif"))
	write("stranger.tif", described(ome("c"), 9))
	write("notes.txt", []byte("not an image"))
	filetest.Must(t, os.Symlink("../b.tif", filepath.Join(folder, "link.tif")))
	filetest.Must(t, syscall.Mkfifo(filepath.Join(folder, "pipe.tif"), 0o600))

	for _, f := range []format.Format{Format{}, inSeries{}} {
		for _, path := range []string{
			write("b.tif", binaryOnly("a.tif")), filepath.Join(folder, "a.tif"), write("renamed.tif", described(split("b.tif"), 1, 2)),
			write("b2.tif", binaryOnly("set.companion.ome")),
		} {
			got, err := load(t, f, path)
			filetest.Must(t, err)
			filetest.WantArray(t, got, filetest.BytesOf([]int{3, 1, 1}, 1, 2, 3))
		}
		for name, cause := range map[string]string{
			"absent.tif": "no such file", "../b.tif": "same folder", filepath.Join(outside, "b.tif"): "same folder", "link.tif": "escapes",
			"pipe.tif": "not a regular file", "notes.txt": "not a TIFF", "stranger.tif": "another acquisition",
		} {
			_, err := load(t, f, write("c.tif", described(split(name), 1, 2)))
			filetest.WantError(t, err, name, cause)
		}
		for _, name := range []string{"absent.ome", "../b.tif", "notes.txt", "c.tif"} {
			_, err := load(t, f, write("c.tif", binaryOnly(name)))
			filetest.WantError(t, err, name)
		}
	}
}

func TestAnImageThatIsWholeInItsFileNeedsNoOther(t *testing.T) {
	in := func(name string) string {
		return omeStack(2, 1, fmt.Sprintf(`<TiffData><UUID FileName="%s.tif">%[1]s</UUID></TiffData>`, name))
	}
	got, err := filetest.Decode(Format{}, described(ome("b", in("a"), in("b")), 1, 2), "")
	filetest.Must(t, err)
	filetest.WantArray(t, got, filetest.BytesOf([]int{2, 1, 1}, 1, 2))
}
