package atomicfile

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A partial file is named .partial-TARGET-HOST-RANDOM, with digests of its target's name and its writer's host.
// The writer locks it, and the system unlocks it when the writer ends, however that happens.
const partialPrefix = ".partial-"

// otherHostIdle is how long another host's file must also have been left alone, since not every network file system shares its locks.
const otherHostIdle = 10 * time.Minute

func digest(text string) string { return fmt.Sprintf("%.6x-", sha256.Sum256([]byte(text))) }

// partialNames gives the start of the names of a path's partial files, and of those that this host writes.
func partialNames(path string) (folder, anyHost, thisHost string) {
	folder, name := filepath.Split(path) // Dir would take .. to undo a symbolic link
	host, _ := os.Hostname()
	anyHost = partialPrefix + digest(name)
	return folder, anyHost, anyHost + digest(host)
}

// createPartial makes a file that is locked until it is closed.
func createPartial(path string, mode os.FileMode) (*os.File, error) {
	folder, _, thisHost := partialNames(path)
	for {
		// os.CreateTemp would make the file private, whatever the umask.
		file, err := os.OpenFile(folder+thisHost+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if err != nil {
			return nil, err
		}
		// Where there are no locks, removeAbandoned cannot take one either.
		taken := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == unix.EWOULDBLOCK
		if _, err := os.Lstat(file.Name()); !taken && !os.IsNotExist(err) {
			return file, nil
		}
		_ = file.Close() // another save found it before it was locked, and removes it
	}
}

// removeAbandoned removes the partial files that killed writers have left for a path. A save goes on whether it can or not.
func removeAbandoned(path string) {
	folder, anyHost, thisHost := partialNames(path)
	for _, name := range partialsIn(folder) {
		if !strings.HasPrefix(name, anyHost) {
			continue
		}
		file, err := os.OpenFile(folder+name, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
		if err != nil {
			continue
		}
		info, err := file.Stat()
		idle := err == nil && (strings.HasPrefix(name, thisHost) || time.Since(info.ModTime()) > otherHostIdle)
		if idle && unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB) == nil {
			_ = os.Remove(file.Name())
		}
		_ = file.Close()
	}
}

// Listing a large folder for each of its frames would take quadratic time, so its listing is reused for a while.
const (
	largeFolder = 1000
	listingLife = time.Minute
)

// listings has the partial files of large folders, by absolute path.
var listings sync.Map

func partialsIn(folder string) []string {
	folder = cmp.Or(folder, ".")
	key, _ := filepath.Abs(folder)
	if known, ok := listings.Load(key); ok {
		return known.([]string)
	}
	dir, err := os.Open(folder)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	large := len(names) > largeFolder
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, partialPrefix) })
	if large {
		listings.Store(key, slices.Clone(names))
		time.AfterFunc(listingLife, func() { listings.Delete(key) })
	}
	return names
}
