package archive

import (
	"encoding/binary"
	"math"
	"slices"
)

// These are the records of PKWARE's APPNOTE, always in their zip64 form. archive/zip cannot write
// them for us: it only writes a whole file from its start.

const (
	localSignature      = 0x04034b50
	descriptorSignature = 0x08074b50
	centralSignature    = 0x02014b50
	end64Signature      = 0x06064b50
	locatorSignature    = 0x07064b50
	endSignature        = 0x06054b50

	endSize     = 22
	trailerSize = 20 + endSize // the zip64 locator and the end record

	version = 45          // zip64
	madeBy  = 3<<8 | 45   // Unix
	flags   = 0x8 | 0x800 // a data descriptor follows the content; names are UTF-8
	date    = 1<<5 | 1    // 1 January 1980, so that the same members give the same file
	mode    = 0o100600
	inZip64 = math.MaxUint32 // stands for a value in a zip64 field
)

// A record is built from little-endian fields.
type record []byte

func (r record) u16(v int) record    { return binary.LittleEndian.AppendUint16(r, uint16(v)) }
func (r record) u32(v uint32) record { return binary.LittleEndian.AppendUint32(r, v) }
func (r record) u64(v int64) record  { return binary.LittleEndian.AppendUint64(r, uint64(v)) }

// An entry is a member's place in the file.
type entry struct {
	name         string
	offset, size int64 // of its local header; of its content
	crc          uint32
	lasting      bool
}

// shared appends the fields that the local and the central header have in common.
func (e *entry) shared(r record, crc uint32, extraSize int) record {
	const stored, midnight = 0, 0
	r = r.u16(version).u16(flags).u16(stored).u16(midnight).u16(date)
	return r.u32(crc).u32(inZip64).u32(inZip64).u16(len(e.name)).u16(extraSize)
}

func (e *entry) localHeader() record {
	r := append(e.shared(record{}.u32(localSignature), 0, 20), e.name...)
	return r.u16(1).u16(16).u64(e.size).u64(e.size)
}

func (e *entry) descriptor() record {
	return record{}.u32(descriptorSignature).u32(e.crc).u64(e.size).u64(e.size)
}

// span counts the bytes of the local header, the content and the descriptor.
func (e *entry) span() int64 { return int64(len(e.localHeader())+len(e.descriptor())) + e.size }

// directory gives all that follows the members, for a file in which it starts at offset.
func directory(entries []entry, offset int64) record {
	var r record
	for _, e := range entries {
		r = e.shared(r.u32(centralSignature).u16(madeBy), e.crc, 28)
		r = append(r.u16(0).u16(0).u16(0).u32(mode<<16).u32(inZip64), e.name...)
		r = r.u16(1).u16(24).u64(e.size).u64(e.size).u64(e.offset)
	}
	count, size := int64(len(entries)), int64(len(r))
	r = r.u32(end64Signature).u64(44).u16(madeBy).u16(version).u32(0).u32(0).u64(count).u64(count).u64(size).u64(offset)
	r = r.u32(locatorSignature).u32(0).u64(offset + size).u32(1)
	return r.u32(endSignature).u16(0).u16(0).u16(math.MaxUint16).u16(math.MaxUint16).u32(inZip64).u32(inZip64).u16(0)
}

// trailer gives the last bytes of a directory. They locate it from the start of the file, so they work anywhere after it.
func (r record) trailer() record { return slices.Clone(r[len(r)-trailerSize:]) }
