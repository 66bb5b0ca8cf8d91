// Package hostmem tells how much memory this process can still take before Linux kills it.
package hostmem

import (
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"gokernel/internal/units"
)

// headroom is left for Go's heap, Jupyter and the rest of the system.
const headroom = 256 * units.MiB

// HasRoom reports whether the process can safely take that many more bytes.
func HasRoom(bytes int64) bool {
	if bytes < units.MiB { // not worth reading several files for
		return true
	}
	total, free := Read()
	return total == 0 || bytes <= free
}

// Read gives the machine's figures, or those of a control group with less room, as in a container
// or a Slurm job, or what ulimit leaves. Both are 0 if the system does not tell.
func Read() (total, free int64) { return read(os.DirFS("/")) }

func read(root fs.FS) (total, free int64) {
	meminfo := text(root, "proc/meminfo")
	total, free = field(meminfo, "MemTotal:")*units.KiB, field(meminfo, "MemAvailable:")*units.KiB
	for line := range strings.Lines(text(root, "proc/self/cgroup")) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controller, group, _ := strings.Cut(line, ":")
		files, ok := controllers[controller]
		for ok {
			dir := path.Join(files.mount, group)
			if limit := lowest(root, dir, files.limits); limit > 0 {
				stat := text(root, path.Join(dir, "memory.stat"))
				reclaimable := field(stat, files.statPrefix+"inactive_file") + field(stat, files.statPrefix+"active_file")
				used := max(number(text(root, path.Join(dir, files.usage)))-reclaimable, 0)
				total, free = min(total, limit), min(free, limit-used)
			}
			ok, group = path.Dir(group) != group, path.Dir(group)
		}
	}
	free -= headroom
	limits := text(root, "proc/self/limits")
	for name, usage := range ulimits {
		if limit := field(limits, name); limit > 0 {
			used := field(text(root, "proc/self/status"), usage) * units.KiB
			total, free = min(total, limit), min(free, limit-used-heapArena)
		}
	}
	return total, max(free, 0)
}

// ulimits has ulimit -v and -d, which Grid Engine and LSF set, and what counts against each.
var ulimits = map[string]string{"Max address space": "VmSize:", "Max data size": "VmData:"}

// heapArena is the address space that Go's heap takes at a time.
const heapArena = 64 * units.MiB

// controllers has the files of control groups version 2, which names no controller, and version 1.
// Past memory.high a process is not killed, but it is slowed to a crawl.
var controllers = map[string]struct {
	mount, usage, statPrefix string
	limits                   []string
}{
	"":       {"sys/fs/cgroup", "memory.current", "", []string{"memory.max", "memory.high"}},
	"memory": {"sys/fs/cgroup/memory", "memory.usage_in_bytes", "total_", []string{"memory.limit_in_bytes"}},
}

// lowest gives the lowest of the limits in some files, or 0 if they set none.
func lowest(root fs.FS, dir string, files []string) (limit int64) {
	for _, file := range files {
		if n := number(text(root, path.Join(dir, file))); n > 0 && (limit == 0 || n < limit) {
			limit = n
		}
	}
	return limit
}

// text, number and field give a zero value for what is missing, which means that there is no such limit.
func text(root fs.FS, name string) string {
	data, _ := fs.ReadFile(root, name)
	return string(data)
}

func number(text string) int64 {
	n, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	return n
}

func field(table, name string) int64 {
	for line := range strings.Lines(table) {
		if rest, ok := strings.CutPrefix(line, name); ok && strings.IndexAny(rest, " \t") == 0 {
			first, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			return number(first)
		}
	}
	return 0
}
