package gpu

import (
	"testing"

	"gokernel/internal/device"
	"gokernel/internal/device/cuda"
	"gokernel/internal/dtype"
)

func assertSortCompiles(t *testing.T, cache *imageCache, spec device.Sort) {
	t.Helper()
	for _, text := range []string{sortShortText, sortCountText, sortMoveText} {
		if _, err := cache.get(sortSource(spec, text)); err != nil {
			t.Errorf("%+v: %v", spec, err)
		}
	}
}

func TestSortsCompile(t *testing.T) {
	cache := compilingCache(t)
	assertSortCompiles(t, cache, device.Sort{Type: dtype.Bool, Descending: true, Positions: true})
	assertSortCompiles(t, cache, device.Sort{Type: dtype.Float64})
}

func TestTheOldestNVRTCCompilesASortForAnOldCard(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("GOKERNEL_CUDA_PATH", "../../../.tools/cuda12")
	gtx1060 := cuda.Target{Major: 13, Capability: 61}
	if _, err := cuda.LoadCompiler(gtx1060); err != nil {
		t.Skip("NVRTC 12 is not installed")
	}
	assertSortCompiles(t, newImageCache(gtx1060), device.Sort{Type: dtype.Float32, Positions: true})
}
