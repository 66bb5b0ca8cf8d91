package tiff

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"gokernel/internal/files/format"
)

// A dataset is the files that one OME description covers.
type dataset struct {
	*omeDocument
	main     *file
	holder   omeReference // the file that has the description, if that is not the main one
	alone    bool         // the description names one file, which must be the main one, even if that was renamed
	siblings map[omeReference]*file
}

var errNotOME = errors.New("it does not hold the OME description")

func readDataset(f *file) (*dataset, error) {
	document, err := parseOME(f.main, f.description)
	if err != nil {
		return nil, err
	}
	d := &dataset{omeDocument: document, main: f, siblings: map[omeReference]*file{}}
	if document.BinaryOnly != nil {
		d.holder.FileName = document.BinaryOnly.MetadataFile
		err := f.main.WithSibling(d.holder.FileName, func(src format.Source) error {
			described, err := parseMetadataFile(src)
			if err != nil {
				return err
			}
			if d.Images = described.Images; described.BinaryOnly != nil {
				return errNotOME
			}
			return nil
		})
		return d, err
	}
	named := map[omeReference]bool{}
	for _, described := range d.Images {
		for _, data := range described.Pixels.TiffData {
			named[data.UUID] = true
		}
	}
	d.alone = len(named) == 1
	return d, nil
}

// resolve gives the empty reference for the main file.
func (d *dataset) resolve(r omeReference) omeReference {
	r.UUID = strings.TrimSpace(r.UUID)
	r = cmp.Or(r, d.holder)
	byUUID := d.UUID != "" && r.UUID != ""
	if d.alone || byUUID && r.UUID == d.UUID || !byUUID && r.FileName == filepath.Base(d.main.main.Path) {
		return omeReference{}
	}
	return r
}

// open lists a sibling's directories, the first time.
func (d *dataset) open(r omeReference) (*file, error) {
	if r == (omeReference{}) {
		return d.main, nil
	}
	if f := d.siblings[r]; f != nil {
		return f, nil
	}
	if r.FileName == "" {
		return nil, fmt.Errorf("it continues in a file that it gives no name, only the identifier %.80q", r.UUID)
	}
	f := &file{main: d.main.main, name: r.FileName, counts: true}
	err := f.main.WithSibling(f.name, func(src format.Source) error {
		if head, err := src.Bytes("the TIFF header", 0, 4); err != nil || (Format{}).Match(head) != format.Certain {
			return cmp.Or(err, errors.New("it is not a TIFF file"))
		}
		if err := f.readChain(src); err != nil {
			return err
		}
		for _, description := range f.first.descriptions(omeHead) {
			if own := ownUUID(description); own != "" && r.UUID != "" && own != r.UUID {
				return fmt.Errorf("the file of that name belongs to another acquisition: it is %.80q, and not %.80q", own, r.UUID)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	d.siblings[r] = f
	return f, nil
}

// A run is consecutive planes in consecutive directories.
type run struct {
	plane, count, directory int
	in                      omeReference
}

// A layout is where the planes of an OME image are. Its runs are in the order of their planes.
type layout struct {
	name   string
	axes   []axis
	planes int
	runs   []run
}

func (d *dataset) layOut(described omeImage) (layout, error) {
	p := described.Pixels
	sizes := map[byte]int{'Z': p.SizeZ, 'C': p.SizeC, 'T': p.SizeT}
	if len(p.Channel) > 0 && p.Channel[0].SamplesPerPixel > 1 && p.SizeC%p.Channel[0].SamplesPerPixel == 0 {
		sizes['C'] /= p.Channel[0].SamplesPerPixel // SizeC counts a pixel's colours too
	}
	order := []byte(strings.TrimPrefix(p.DimensionOrder, "XY"))
	slices.Reverse(order)
	var lengths []int
	for _, letter := range order {
		lengths = append(lengths, sizes[letter])
	}
	planes, err := format.ByteSize(1, lengths)
	if err != nil || planes == 0 || string(slices.Sorted(slices.Values(order))) != "CTZ" {
		return layout{}, fmt.Errorf("the file is corrupt: its OME description has the order %.20q and the sizes %v", p.DimensionOrder, lengths)
	}

	m := layout{name: described.Name, axes: rowMajor(string(order), lengths...), planes: planes}
	for _, data := range p.TiffData {
		r, inside := run{count: planes, in: d.resolve(data.UUID)}, true
		for _, a := range m.axes {
			first := map[byte]int{'Z': data.FirstZ, 'C': data.FirstC, 'T': data.FirstT}[a.letter]
			r.plane, inside = r.plane+first*a.stride, inside && 0 <= first && first < a.length
		}
		if data.IFD != nil {
			r.directory, r.count = *data.IFD, 1
		}
		if count := cmp.Or(data.PlaneCount, data.NumPlanes); count != nil {
			r.count = *count
		}
		// A program that crops a stack may leave the entries of the planes that it dropped.
		if r.count = min(r.count, planes-r.plane); inside && r.count > 0 && 0 <= r.directory && r.directory < format.MaxBytes {
			m.runs = append(m.runs, r)
		}
	}
	slices.SortStableFunc(m.runs, func(a, b run) int { return cmp.Compare(a.plane, b.plane) })
	return m, nil
}

// appendPlanes numbers another image's planes after m's own.
func (m *layout) appendPlanes(other layout) error {
	for _, r := range other.runs {
		r.plane += m.planes
		m.runs = append(m.runs, r)
	}
	m.planes += other.planes
	_, err := format.ByteSize(1, []int{m.planes})
	return err
}

func (d *dataset) series(m layout) *series {
	s := &series{name: m.name, axes: m.axes, locate: func(plane int) (location, error) {
		i := sort.Search(len(m.runs), func(i int) bool { return m.runs[i].plane > plane }) - 1
		if i < 0 || plane >= m.runs[i].plane+m.runs[i].count {
			return location{}, fmt.Errorf("the OME description gives no place for plane %d of %d, as after an acquisition that was stopped", plane+1, m.planes)
		}
		r := m.runs[i]
		f, err := d.open(r.in)
		at := location{file: f, directory: r.directory + plane - r.plane}
		if err == nil && at.directory >= len(f.directories) {
			err = fmt.Errorf("the file is truncated or corrupt: plane %d of %d should be page %d of %q, which has %d",
				plane+1, m.planes, at.directory+1, cmp.Or(f.name, filepath.Base(f.main.Path)), len(f.directories))
		}
		return at, err
	}}
	if len(m.runs) > 0 {
		s.sample = m.runs[max(0, slices.IndexFunc(m.runs, func(r run) bool { return r.in == omeReference{} }))].plane
	}
	return s
}

// omeSeries has one for each image that has pixels. A sibling is opened only when its planes are needed.
func omeSeries(f *file) ([]*series, error) {
	if !isOME(f.description) {
		return nil, nil
	}
	d, err := readDataset(f)
	if err != nil {
		return nil, err
	}
	var images []layout
	for _, described := range d.Images {
		if len(described.Pixels.TiffData) == 0 {
			continue
		}
		m, err := d.layOut(described)
		if err != nil {
			return nil, err
		}
		images = append(images, m)
	}
	if joined, ok := microManagerLayout(f, images); ok {
		images = []layout{joined}
	}
	found := make([]*series, len(images))
	for i, m := range images {
		found[i] = d.series(m)
	}
	return found, nil
}

// splitOMEStack is all planes of the images that the file has a share in. It is nil if the file has all of those.
func splitOMEStack(f *file) (*series, error) {
	if !isOME(f.description) || !strings.Contains(f.description, "UUID>") && !strings.Contains(f.description, "FileName=") && !strings.Contains(f.description, "BinaryOnly") {
		return nil, nil
	}
	d, err := readDataset(f)
	if err != nil {
		if !namesOtherFiles(f.description) {
			return nil, nil
		}
		return nil, err
	}
	var own, split []omeImage
	ownIsSplit := false
	for _, described := range d.Images {
		files := map[omeReference]bool{}
		for _, data := range described.Pixels.TiffData {
			files[d.resolve(data.UUID)] = true
		}
		if len(files) > 1 {
			split = append(split, described)
		}
		if files[omeReference{}] {
			own, ownIsSplit = append(own, described), ownIsSplit || len(files) > 1
		}
	}
	if own == nil { // it was renamed and has no identifier, so it may be part of any
		own, ownIsSplit = split, split != nil
	}
	if !ownIsSplit {
		return nil, nil
	}
	var all layout
	for _, described := range own {
		m, err := d.layOut(described)
		if err := cmp.Or(err, all.appendPlanes(m)); err != nil {
			return nil, err
		}
	}
	all.axes = rowMajor("I", all.planes)
	s := d.series(all)
	s.sample = 0
	return s, nil
}

// namesOtherFiles judges a description that cannot be parsed.
func namesOtherFiles(description string) bool {
	names := omeFileName.FindAllStringSubmatch(description, -1)
	return strings.Contains(description, "BinaryOnly") || slices.ContainsFunc(names, func(m []string) bool { return m[1] != names[0][1] })
}
