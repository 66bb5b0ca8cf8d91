// Package archive is the container of a session: a standard zip of uncompressed members, which is
// saved atomically and checked when it is read.
//
// A first save writes a new file and renames it. A later one adds the new members and a new
// directory to the same file, in steps that each leave a whole archive (see extend.go).
//
// The last member, checksums.txt, lists the others. A zip tool recomputes the zip's own checksums,
// so only this list shows that a file was unzipped, edited and zipped again. It is no signature:
// it detects accidents, and not someone who also rewrites the list.
package archive

// Limits of an archive. Members are never compressed and never overlap, so together they are no larger than the file.
const (
	mostMembers   = 1 << 20
	longestName   = 255
	mostDirectory = 128 << 20 // bytes of the zip's central directory, and of the list of checksums
)

// chunk is how many bytes are copied and checksummed at a time, so that they are still in the cache.
const chunk = 1 << 20
