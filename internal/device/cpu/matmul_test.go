package cpu

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"gokernel/internal/device"
	"gokernel/internal/device/vector"
	"gokernel/internal/dtype"
	"gokernel/internal/memory/alloc"
)

// mapped returns elements that end at a page which faults, with parts from draw.
func mapped[E element, F vector.Float](t testing.TB, n int, draw func() float64) []E {
	t.Helper()
	bytes := roundUp(n*sizeOf[E](), unix.Getpagesize())
	pages, err := unix.Mmap(-1, 0, bytes+unix.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(pages) })
	if err := unix.Mprotect(pages[bytes:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	parts := view[F](pages[bytes-n*sizeOf[E]() : bytes])
	for i := range parts {
		parts[i] = F(draw())
	}
	return view[E](parts)
}

// smallIntegers have products and sums that are exact.
func smallIntegers() func() float64 {
	random := rand.New(rand.NewPCG(1, 2))
	return func() float64 { return float64(random.IntN(7) - 3) }
}

func launchOn[E any](arrays ...[]E) *device.Launch {
	l := &device.Launch{}
	for _, a := range arrays {
		l.Buffers = append(l.Buffers, alloc.Address(unsafe.Pointer(&a[0])))
	}
	return l
}

func product[E any](ctx context.Context, spec device.MatMul, a, b, c []E) error {
	step, _ := Backend{}.MatMul(spec)
	return step.Run(ctx, launchOn(a, b, c))
}

// inBothModes runs a test with the assembly, if there is any, and with plain Go.
func inBothModes(t *testing.T, test func(t *testing.T)) {
	defer func(was bool) { vector.Enabled = was }(vector.Enabled)
	t.Run("best", test)
	vector.Enabled = false
	t.Run("plain", test)
}

func checkProducts[E element, F vector.Float](t *testing.T, d dtype.DType) {
	draw := smallIntegers()
	for _, size := range [][3]int{{1, 1, 1}, {2, 3, 2}, {7, 5, 17}, {29, 300, 9}, {5, 2, 270}, {1601, 3, 2}, {1, 37, 1601}, {1601, 37, 1}, {1, 2101, 6}, {7, 2101, 1}} {
		m, k, n := size[0], size[1], size[2]
		a, b, c := mapped[E, F](t, 2*m*k, draw), mapped[E, F](t, 2*k*n, draw), mapped[E, F](t, 2*m*n, draw)
		for order := range 4 {
			spec := device.MatMul{Type: d, Batch: 2, M: m, K: k, N: n, TransposeA: order&1 > 0, TransposeB: order&2 > 0}
			if err := product(t.Context(), spec, a, b, c); err != nil {
				t.Fatal(err)
			}
			for i, got := range c {
				left, right := dense(a[i/(m*n)*m*k:], m, k, spec.TransposeA), dense(b[i/(m*n)*k*n:], k, n, spec.TransposeB)
				var want E
				for inner := range k {
					want += left.from(i/n%m, inner).data[0] * right.from(inner, i%n).data[0]
				}
				if got != want {
					t.Fatalf("%+v has %v at %d, and should have %v", spec, got, i, want)
				}
			}
		}
	}
}

func TestProductsOfEveryTypeAndOrder(t *testing.T) {
	inBothModes(t, func(t *testing.T) {
		checkProducts[float32, float32](t, dtype.Float32)
		checkProducts[float64, float64](t, dtype.Float64)
		checkProducts[complex64, float32](t, dtype.Complex64)
		checkProducts[complex128, float64](t, dtype.Complex128)
	})
}

func checkRounding[E element, F vector.Float](t *testing.T, d dtype.DType) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	draw := rand.New(rand.NewPCG(1, 2)).NormFloat64
	for _, size := range [][3]int{{130, 530, 70}, {301, 2101, 1}} {
		m, k, n := size[0], size[1], size[2]
		a, turned, b := mapped[E, F](t, m*k, draw), mapped[E, F](t, m*k, draw), mapped[E, F](t, k*n, draw)
		copy(a[(m-1)*k:], a[:k])
		vector.Transpose(&turned[0], m, &a[0], k, m, k)
		first, second := mapped[E, F](t, m*n, draw), mapped[E, F](t, m*n, draw)
		spec := device.MatMul{Type: d, Batch: 1, M: m, K: k, N: n}
		runtime.GOMAXPROCS(1)
		err := product(t.Context(), spec, a, b, first)
		runtime.GOMAXPROCS(3)
		spec.TransposeA = true
		err = errors.Join(err, product(t.Context(), spec, turned, b, second))
		if err != nil || !slices.Equal(first, second) || !slices.Equal(first[:n], first[(m-1)*n:]) {
			t.Errorf("%v rounds in more than one way, or fails with %v", spec, err)
		}
	}
}

func TestRoundingDependsOnNeitherThreadsNorOrderNorPlace(t *testing.T) {
	inBothModes(t, func(t *testing.T) {
		checkRounding[float32, float32](t, dtype.Float32)
		checkRounding[complex128, float64](t, dtype.Complex128)
	})
}

// An endingContext ends when it has been asked a number of times.
type endingContext struct {
	context.Context
	left int
}

func (c *endingContext) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestAProductStopsWithinItsSums(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const k = 1 << 15
	one := func() float64 { return 1 }
	for _, n := range []int{1, 2} {
		a, c := mapped[float32, float32](t, 2*k, one), mapped[float32, float32](t, 4, one)
		err := product(&endingContext{t.Context(), 3}, device.MatMul{Type: dtype.Float32, Batch: 1, M: 2, K: k, N: n}, a, a, c)
		if !errors.Is(err, context.Canceled) || c[0] < 2 || c[0] > k/4 {
			t.Errorf("it added %v of %d terms, and gave %v", c[0], k, err)
		}
	}
}

func BenchmarkProducts(b *testing.B) {
	for _, size := range [][3]int{{960, 960, 960}, {1024, 1024, 1024}, {64, 64, 64}, {1024, 2048, 1}} {
		m, k, n := size[0], size[1], size[2]
		for _, d := range []dtype.DType{dtype.Float32, dtype.Complex64} {
			for order := range 3 {
				b.Run(fmt.Sprint(size, d, order), func(b *testing.B) {
					draw := smallIntegers()
					x, y, z := mapped[complex64, float32](b, m*k, draw), mapped[complex64, float32](b, k*n, draw), mapped[complex64, float32](b, m*n, draw)
					for b.Loop() {
						_ = product(b.Context(), device.MatMul{Type: d, Batch: 1, M: m, K: k, N: n, TransposeA: order == 1, TransposeB: order == 2}, x, y, z)
					}
					b.ReportMetric(float64(b.N*m*k*n*d.Size()*d.Size()/8)/float64(b.Elapsed()), "GFLOP/s")
				})
			}
		}
	}
}
