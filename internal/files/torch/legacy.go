package torch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"gokernel/internal/files/format"
)

const (
	// legacyMagic is the instruction that makes the first pickle's value, a long integer.
	legacyMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"
	// legacyMagicEnd allows for the protocol's number, and for the frame that protocol 4 puts first.
	legacyMagicEnd = 2 + 9 + len(legacyMagic)
)

func hasLegacyMagic(head []byte) bool {
	return bytes.Contains(head[:min(len(head), legacyMagicEnd)], []byte(legacyMagic))
}

// listLegacy reads five pickles: a magic number, a version, facts about the machine, the saved value, and the keys of
// its storages. Each storage then follows as a count and its elements, which are little-endian on every machine.
func listLegacy(f format.Source) ([]format.Entry, error) {
	const version = int64(1001)
	head, err := f.Bytes("the first pickle", 0, int64(legacyMagicEnd))
	if err != nil {
		return nil, err
	}
	if !hasLegacyMagic(head) {
		return nil, errors.New("it is a Python pickle that torch.save did not write; load it in Python, and save it with torch.save or numpy.savez")
	}
	all := newStorages(f)
	u := newUnpickler(f.Reader(), f.Size, all.resolve)
	u.load()
	if u.load() != version {
		u.fail(errors.New("the file is corrupt, or has a version of PyTorch's old format that is not supported"))
	}
	u.load()
	value, keys := u.load(), itemsOf(u.load())
	if u.err != nil {
		return nil, u.err
	}
	offset := f.Size - u.left
	for _, key := range keys {
		text, _ := key.(string)
		s := all.byKey[text]
		if s == nil || s.open != nil {
			return nil, errReference
		}
		count, err := f.Bytes("a tensor's length", offset, 8)
		if err == nil {
			err = s.inFile(f, offset+8)
		}
		if err != nil {
			return nil, err
		}
		if n := binary.LittleEndian.Uint64(count); n != uint64(s.count) {
			return nil, fmt.Errorf("the file is corrupt: a storage has %d elements, where its pickle says %d", n, s.count)
		}
		offset += 8 + s.size
	}
	if len(keys) != len(all.byKey) {
		return nil, errors.New("the file is corrupt: it lacks the data of a tensor")
	}
	return entriesOf(f, value, u.instructions)
}
