package hostmem

import (
	"fmt"
	"testing"
	"testing/fstest"

	"gokernel/internal/units"
)

func TestTheTightestLimitCounts(t *testing.T) {
	gib := func(n int) string { return fmt.Sprintln(n * units.GiB) }
	for name, c := range map[string]struct {
		files       map[string]string
		total, free int64
	}{
		"no group": {nil, 64, 32},
		"version 2, limited by a parent": {map[string]string{
			"proc/self/cgroup":                  "0::/job/step\n",
			"sys/fs/cgroup/job/step/memory.max": "max\n",
			"sys/fs/cgroup/job/memory.max":      gib(8),
			"sys/fs/cgroup/job/memory.current":  gib(5),
			"sys/fs/cgroup/job/memory.stat":     "inactive_file " + gib(2) + "active_file " + gib(1),
		}, 8, 6},
		"version 2, throttled before it is killed": {map[string]string{
			"proc/self/cgroup":                  "0::/user\n",
			"sys/fs/cgroup/user/memory.max":     gib(16),
			"sys/fs/cgroup/user/memory.high":    gib(12),
			"sys/fs/cgroup/user/memory.current": gib(5),
		}, 12, 7},
		"version 1": {map[string]string{
			"proc/self/cgroup":                           "3:cpu:/\n2:memory:/\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": gib(4),
			"sys/fs/cgroup/memory/memory.usage_in_bytes": gib(1),
		}, 4, 3},
	} {
		root := fstest.MapFS{"proc/meminfo": {Data: []byte("MemTotal:       67108864 kB\nMemAvailable:   33554432 kB\n")}}
		for file, text := range c.files {
			root[file] = &fstest.MapFile{Data: []byte(text)}
		}
		if total, free := read(root); total != c.total*units.GiB || free != c.free*units.GiB-headroom {
			t.Errorf("%s: total %s and free %s", name, units.Format(total), units.Format(free))
		}
	}
}

func TestUlimitCounts(t *testing.T) {
	for limits, want := range map[string]int64{
		"Max data size   unlimited  unlimited  bytes\nMax address space  4294967296  unlimited  bytes\n": units.GiB,
		"Max data size   4294967296 unlimited  bytes\nMax address space  unlimited   unlimited  bytes\n": 3 * units.GiB,
	} {
		total, free := read(fstest.MapFS{
			"proc/meminfo":     {Data: []byte("MemTotal: 67108864 kB\nMemAvailable: 33554432 kB\n")},
			"proc/self/status": {Data: []byte("VmSize:\t 3145728 kB\nVmData:\t1048576 kB\n")},
			"proc/self/limits": {Data: []byte(limits)},
		})
		if total != 4*units.GiB || free != want-heapArena {
			t.Errorf("%q gave %d of %d", limits, free, total)
		}
	}
}
