package tiff

import (
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"strings"

	"gokernel/internal/files/format"
)

// omeDocument is what OME-XML says about where planes are stored.
type omeDocument struct {
	UUID   string     `xml:",attr"`
	Images []omeImage `xml:"Image"`
	// BinaryOnly says that the images are described in another file.
	BinaryOnly *struct {
		MetadataFile string `xml:",attr"`
	}
}

type omeImage struct {
	Name   string `xml:",attr"`
	Pixels struct {
		DimensionOrder      string `xml:",attr"` // fastest first
		SizeZ, SizeC, SizeT int    `xml:",attr"`
		Channel             []struct {
			SamplesPerPixel int `xml:",attr"`
		}
		TiffData []tiffData
	}
}

// tiffData places consecutive planes in consecutive directories of one file.
type tiffData struct {
	FirstZ, FirstC, FirstT     int  `xml:",attr"`
	IFD, PlaneCount, NumPlanes *int `xml:",attr"`
	UUID                       omeReference
}

// An omeReference names a file. It is empty for the one that holds the XML.
type omeReference struct {
	FileName string `xml:",attr"`
	UUID     string `xml:",chardata"`
}

var (
	omeRoot     = regexp.MustCompile(`<(?:\w+:)?OME[\s>]`)
	omeRootUUID = regexp.MustCompile(`<(?:\w+:)?OME\b[^>]*\sUUID="([^"]*)"`)
	omeFileName = regexp.MustCompile(`\sFileName="([^"]*)"`)
)

// omeHead has room for the root element, after a declaration and a comment.
const omeHead = 4096

func isOME(description string) bool {
	return omeRoot.MatchString(description[:min(len(description), omeHead)])
}

// ownUUID is that of the file with this description, or "".
func ownUUID(description string) string {
	if m := omeRootUUID.FindStringSubmatch(description[:min(len(description), omeHead)]); m != nil {
		return m[1]
	}
	return ""
}

func parseOME(src format.Source, text string) (*omeDocument, error) {
	if err := format.CheckMemory(16 * int64(len(text))); err != nil {
		return nil, err
	}
	// Cameras' programs put a µ in Latin-1, or a bare &, in fields that do not matter here.
	decoder := xml.NewDecoder(pollingReader{strings.NewReader(strings.ToValidUTF8(text, "?")), src.Poll})
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	var document omeDocument
	if err := decoder.Decode(&document); err != nil {
		return nil, fmt.Errorf("the file is corrupt: its OME description cannot be read (%w)", err)
	}
	return &document, nil
}

type pollingReader struct {
	r    io.Reader
	poll func()
}

func (p pollingReader) Read(b []byte) (int, error) {
	p.poll()
	return p.r.Read(b)
}

// parseMetadataFile reads a companion file of bare XML, or the description of another TIFF.
func parseMetadataFile(src format.Source) (*omeDocument, error) {
	head, err := src.Bytes("the start", 0, min(src.Size, omeHead))
	if err != nil {
		return nil, err
	}
	if (Format{}).Match(head) == format.Certain {
		f, err := readMainFile(src)
		if err != nil {
			return nil, err
		}
		return parseOME(src, f.description)
	}
	if !isOME(string(head)) {
		return nil, errNotOME
	}
	text, err := src.Bytes("the OME description", 0, src.Size)
	if err != nil {
		return nil, err
	}
	return parseOME(src, string(text))
}
