package cuda

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/ebitengine/purego"

	"gokernel/internal/dtype"
)

var cusolver = &component{
	name: "cuSOLVER", purpose: "factorisations",
	files: map[int]string{13: "libcusolver.so.12", 12: "libcusolver.so.11"},
	conda: "libcusolver", wheel: "nvidia-cusolver",
	versionGetter: "cusolverGetProperty", blackwellFrom: version{11, 7, 2},
	dependencies: []string{ // beside it, or in CUDA 12's wheels
		"libnvJitLink.so.%d", "../../nvjitlink/lib/libnvJitLink.so.%d",
		"libcusparse.so.12", "../../cusparse/lib/libcusparse.so.12",
		"libcublasLt.so.%d", "../../cublas/lib/libcublasLt.so.%d",
		"libcublas.so.%d", "../../cublas/lib/libcublas.so.%d",
	},
	needs: []*component{cublas}, optional: true,
}

// SolverLibrary is cuSOLVER.
type SolverLibrary struct {
	lib          *library
	setTolerance func(settings uintptr, tolerance float64) int32
}

// LoadSolver finds a cuSOLVER that suits the target.
func LoadSolver(t Target) (*SolverLibrary, error) {
	const allocFailed = 2
	lib, err := cusolver.load(t, func(status int32) error {
		if status == allocFailed {
			return ErrOutOfMemory
		}
		return fmt.Errorf("cuSOLVER error %d", status)
	})
	if err != nil {
		return nil, err
	}
	setter, err := lib.Symbol("cusolverDnXgesvdjSetTolerance")
	if err != nil {
		return nil, err
	}
	l := &SolverLibrary{lib: lib}
	purego.RegisterFunc(&l.setTolerance, setter) // call cannot pass a double
	return l, nil
}

// Solver is a cuSOLVER handle. Its routines have LAPACK's names and meanings, and queue their work.
type Solver struct {
	*SolverLibrary
	handle, params, svdSettings, eigenSettings uintptr

	// The library is given the addresses of these, which therefore must not be on a stack.
	elements               int32
	deviceBytes, hostBytes uintptr
	hostWork               []byte
}

// NewHandle makes a handle in the current context.
func (l *SolverLibrary) NewHandle() (*Solver, error) {
	s := &Solver{SolverLibrary: l}
	for suffix, object := range s.objects() {
		if err := l.lib.call("cusolverDnCreate"+suffix, uintptr(unsafe.Pointer(object))); err != nil {
			*object = 0
			return nil, errors.Join(err, s.Destroy())
		}
	}
	return s, nil
}

// objects are by the ends of the names of the functions that make and destroy them. None depends on another.
func (s *Solver) objects() map[string]*uintptr {
	return map[string]*uintptr{"": &s.handle, "Params": &s.params, "GesvdjInfo": &s.svdSettings, "SyevjInfo": &s.eigenSettings}
}

// Destroy frees a handle that no queued work uses.
func (s *Solver) Destroy() (err error) {
	for suffix, object := range s.objects() {
		if *object != 0 {
			err = errors.Join(err, s.lib.call("cusolverDnDestroy"+suffix, *object))
		}
	}
	return err
}

// A Problem is the arguments of a routine: Count contiguous column-major matrices. Only a batched routine takes several.
type Problem struct {
	Type               dtype.DType
	Count, M, N, Sides uintptr

	// The rest are addresses on the device.
	A, B, Tau, Values, U, V uintptr
	Pivots, Info            uintptr // of 32-bit integers
	// EachA and EachB are arrays of the addresses of each A, and of each B or Tau.
	EachA, EachB uintptr

	Work      uintptr
	WorkBytes int64
	// Measuring has a routine do nothing but raise WorkBytes to what it needs.
	Measuring bool
}

// Values from cusolver_common.h and cublas_api.h.
const (
	withVectors          = 1
	fillLower, fillUpper = 0, 1
	sideLeft             = 0
	opPlain              = 0
	opTranspose          = 1
	opAdjoint            = 2
	nonUnitDiagonal      = 0
)

var (
	letters   = map[dtype.DType]string{dtype.Float32: "S", dtype.Float64: "D", dtype.Complex64: "C", dtype.Complex128: "Z"}
	dataTypes = map[dtype.DType]uintptr{dtype.Float32: 0, dtype.Float64: 1, dtype.Complex64: 4, dtype.Complex128: 5} // cudaDataType
)

// JacobiLimit is the most rows and columns that the batched Jacobi routines take.
const JacobiLimit = 32

// Gesvdj gives an M×N U.
func (s *Solver) Gesvdj(p *Problem) error {
	const economy = 1
	return s.typed(p, "gesvdj", []uintptr{withVectors, economy, p.M, p.N, p.A, p.M, p.Values, p.U, p.M, p.V, p.N}, s.toEpsilon(p))
}

// GesvdjBatched gives an M×M U.
func (s *Solver) GesvdjBatched(p *Problem) error {
	return s.typed(p, "gesvdjBatched", []uintptr{withVectors, p.M, p.N, p.A, p.M, p.Values, p.U, p.M, p.V, p.N}, s.toEpsilon(p), p.Count)
}

// toEpsilon gives the settings with which sweeps end at the type's precision, as PyTorch's do.
func (s *Solver) toEpsilon(p *Problem) uintptr {
	s.setTolerance(s.svdSettings, p.Type.Epsilon()) // which fails only without settings
	return s.svdSettings
}

// Syevd reads A's lower triangle, and replaces A with the vectors.
func (s *Solver) Syevd(p *Problem) error {
	d := dataTypes[p.Type]
	return s.generic(p, "syevd", []uintptr{withVectors, fillLower, p.N, d, p.A, p.N, dataTypes[p.Type.Real()], p.Values, d})
}

// SyevjBatched reads the lower triangle.
func (s *Solver) SyevjBatched(p *Problem) error {
	return s.typed(p, byKind(p, "sy", "he")+"evjBatched", []uintptr{withVectors, fillLower, p.N, p.A, p.N, p.Values}, s.eigenSettings, p.Count)
}

// Geqrf replaces A with R and the reflections.
func (s *Solver) Geqrf(p *Problem) error {
	d := dataTypes[p.Type]
	return s.generic(p, "geqrf", []uintptr{p.M, p.N, d, p.A, p.M, d, p.Tau, d})
}

// Orgqr replaces the reflections with Q.
func (s *Solver) Orgqr(p *Problem) error {
	k := min(p.M, p.N)
	return s.typed(p, byKind(p, "or", "un")+"gqr", []uintptr{p.M, k, k, p.A, p.M, p.Tau})
}

// Ormqr replaces B with Qᴴ·B.
func (s *Solver) Ormqr(p *Problem) error {
	operation := byKind[uintptr](p, opTranspose, opAdjoint)
	return s.typed(p, byKind(p, "or", "un")+"mqr", []uintptr{sideLeft, operation, p.M, p.Sides, p.N, p.A, p.M, p.Tau, p.B, p.M})
}

// Potrf replaces A's lower triangle with its factor.
func (s *Solver) Potrf(p *Problem) error {
	return s.generic(p, "potrf", []uintptr{fillLower, p.N, dataTypes[p.Type], p.A, p.N, dataTypes[p.Type]})
}

// PotrfBatched is Potrf.
func (s *Solver) PotrfBatched(p *Problem) error {
	return p.call(s.lib, "cusolverDn", "potrfBatched", s.handle, fillLower, p.N, p.EachA, p.N, p.Info, p.Count)
}

// Gesv replaces A with its LU factors, and B with the solution. Info does not tell whether A is singular: a zero pivot does.
func (s *Solver) Gesv(p *Problem) error {
	if err := s.measure(p, "getrf", []uintptr{p.N, p.N, p.A, p.N}); err != nil {
		return err
	}
	if err := p.call(s.lib, "cusolverDn", "getrf", s.handle, p.N, p.N, p.A, p.N, p.Work, p.Pivots, p.Info); err != nil {
		return err
	}
	return p.call(s.lib, "cusolverDn", "getrs", s.handle, opPlain, p.N, p.Sides, p.A, p.N, p.Pivots, p.B, p.N, p.Info)
}

// typed calls a routine that has a letter for its type. Its work area and Info go between two lists of arguments.
func (s *Solver) typed(p *Problem, routine string, before []uintptr, after ...uintptr) error {
	if err := s.measure(p, routine, before, after...); err != nil {
		return err
	}
	return p.call(s.lib, "cusolverDn", routine, slices.Concat([]uintptr{s.handle}, before, []uintptr{p.Work, uintptr(s.elements), p.Info}, after)...)
}

func (s *Solver) measure(p *Problem, routine string, before []uintptr, after ...uintptr) error {
	name, answer := "cusolverDn"+letters[p.Type]+routine+"_bufferSize", []uintptr{uintptr(unsafe.Pointer(&s.elements))}
	if err := s.lib.call(name, slices.Concat([]uintptr{s.handle}, before, answer, after)...); err != nil {
		return err
	}
	return p.Need(int64(s.elements) * int64(p.Type.Size()))
}

// generic is typed for a routine that takes its types as arguments, and has a work area on the host too.
func (s *Solver) generic(p *Problem, routine string, before []uintptr) error {
	name, before := "cusolverDnX"+routine, slices.Concat([]uintptr{s.handle, s.params}, before)
	answers := []uintptr{uintptr(unsafe.Pointer(&s.deviceBytes)), uintptr(unsafe.Pointer(&s.hostBytes))}
	if err := s.lib.call(name+"_bufferSize", slices.Concat(before, answers)...); err != nil {
		return err
	}
	if err := p.Need(int64(s.deviceBytes)); err != nil || p.Measuring {
		return err
	}
	if len(s.hostWork) <= int(s.hostBytes) {
		const least = 256 // which Go aligns as malloc would
		s.hostWork = make([]byte, s.hostBytes+least)
	}
	work := []uintptr{p.Work, s.deviceBytes, uintptr(unsafe.Pointer(&s.hostWork[0])), s.hostBytes, p.Info}
	return s.lib.call(name, slices.Concat(before, work)...)
}

// Need says that a routine uses that much of the work area.
func (p *Problem) Need(bytes int64) error {
	switch {
	case bytes < 0 || p.M*max(p.N, p.Sides) > math.MaxInt32:
		return errors.New("the matrix is too large for cuSOLVER's 32-bit indices")
	case p.Measuring:
		p.WorkBytes = max(p.WorkBytes, bytes)
	case bytes > p.WorkBytes:
		return fmt.Errorf("cuSOLVER wants a work area of %d bytes, after asking for %d", bytes, p.WorkBytes)
	}
	return nil
}

// call runs a routine for the problem's type, unless it is being measured. No argument points to a stack.
func (p *Problem) call(lib *library, prefix, routine string, args ...uintptr) error {
	if p.Measuring {
		return nil
	}
	return lib.call(prefix+letters[p.Type]+routine, args...)
}

func byKind[T any](p *Problem, ifReal, ifComplex T) T {
	if p.Type.Kind() == dtype.Complex {
		return ifComplex
	}
	return ifReal
}
