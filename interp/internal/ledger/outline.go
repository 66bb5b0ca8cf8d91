package ledger

import (
	"errors"
	"fmt"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/mat"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/internal/units"
	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/mirror"
	"gokernel/interp/internal/rt"
)

// These bound an outline, however large the values are.
const (
	mostParts    = 100  // of one value
	mostOutlines = 5000 // below all the variables together
	mostLevels   = 5
	mostPreviews = 6
	mostLetters  = 80
)

// An Outline describes a value and its parts. It is only text, so it holds no tensor.
type Outline struct {
	Name, Type, Value string
	Parts             []*Outline
}

// An item is a value whose outline is being made.
type item struct {
	*Outline
	value    reflect.Value
	declared types.Type // see place
	level    int
}

// An outliner goes breadth first, so that one large variable does not use up the others' share.
type outliner struct {
	queue []item
	left  int
	// shared says that goroutines are running. Inspect holds back only their writes to memory that can lead to a tensor.
	shared bool
}

// Outlines describes the roots, and with parts what is in them. It runs no code of the notebook's, and neither computes nor moves a tensor.
func Outlines(roots []Root, parts bool) (outlines []*Outline) {
	rt.Inspect(func() {
		o := outliner{shared: len(rt.Goroutines()) > 0}
		if parts {
			o.left = mostOutlines
		}
		for _, root := range roots {
			outline := &Outline{Name: root.Variable.Name()}
			outlines, o.queue = append(outlines, outline), append(o.queue, item{outline, root.Memory, root.Variable.Type(), 0})
		}
		for i := 0; i < len(o.queue); i++ {
			o.describe(o.queue[i])
		}
	})
	return outlines
}

var ownQualifier = regexp.MustCompile(`\b` + gotype.NotebookPath + `\.`)

func (o *outliner) describe(it item) {
	it.Type = it.value.Type().String()
	if it.declared != nil {
		it.Type = types.TypeString(it.declared, (*types.Package).Name)
	}
	it.Type = ownQualifier.ReplaceAllString(it.Type, "")
	v := it.value
	if v.Kind() == reflect.Interface && !v.IsNil() {
		it.value, it.declared = rt.Copy(v.Elem()), nil
		o.describe(it)
		return
	}
	if it.Value = o.text(v); v.Type() == rt.TensorType {
		return
	}
	if target := reflect.Indirect(v); it.level == 0 || target.IsValid() && rt.IsModel(target.Type()) {
		it.Value = strings.Trim(it.Value+", "+tensorsIn(it), ", ")
	}
	if v.Kind() == reflect.Pointer && !v.IsNil() && !isOpaque(v.Type()) {
		it.value, it.declared = v.Elem(), elementOf(it.declared)
		if it.Value == "" && it.value.Kind() != reflect.Pointer {
			it.Value = o.text(it.value)
		}
	}
	if it.level < mostLevels && o.left > 0 && o.canEnter(it.value) {
		o.addParts(it)
	}
}

// isOpaque is true of a compiled type, whose own code may write to it at any time.
func isOpaque(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer && t.Name() == "" {
		t = t.Elem()
	}
	return mirror.IsCompiled(t) && !rt.IsModel(t)
}

// canEnter is false where a goroutine's write could be seen half done.
func (o *outliner) canEnter(v reflect.Value) bool {
	return !isOpaque(v.Type()) && (!o.shared || rt.Leads(v.Type()) || v.Kind() == reflect.Struct || v.Kind() == reflect.Array)
}

func (o *outliner) text(v reflect.Value) string {
	switch kind := v.Kind(); {
	case isNumber(kind):
		if mirror.IsCompiled(v.Type()) { // such as a time.Duration, whose method is not the notebook's
			return fmt.Sprint(v)
		}
		return fmt.Sprint(v.Convert(numberTypes[kind]))
	case kind == reflect.String && !o.shared:
		return quoted(v.String())
	case v.Type() == reflect.TypeFor[time.Time]() && !o.shared:
		return v.Interface().(time.Time).Format(time.DateTime)
	case kind == reflect.Struct || kind == reflect.UnsafePointer:
		return ""
	case kind != reflect.Array && kind != reflect.String && v.IsNil():
		return "nil"
	case v.Type() == rt.TensorType:
		return Summary(cast.Reflected(v))
	case kind == reflect.Pointer && isOpaque(v.Type()):
		return opaqueText(v.Interface())
	case kind == reflect.Func || kind == reflect.Pointer || kind == reflect.Interface:
		return ""
	case (kind == reflect.Slice || kind == reflect.Array) && isNumber(v.Type().Elem().Kind()) && (!o.shared || kind == reflect.Array):
		var first []string
		for i := range min(v.Len(), mostPreviews) {
			first = append(first, o.text(v.Index(i)))
		}
		if v.Len() > mostPreviews {
			first = append(first, "…")
		}
		return fmt.Sprintf("len %d %v", v.Len(), first)
	}
	return fmt.Sprint("len ", v.Len())
}

func quoted(text string) string {
	if start := fmt.Sprintf("%.*s", mostLetters, text); len(start) < len(text) {
		return strconv.Quote(start) + "…"
	}
	return strconv.Quote(text)
}

// opaqueText knows the usual compiled values whose methods cannot lead to the notebook's code.
func opaqueText(value any) string {
	switch value := value.(type) {
	case *mat.Dense, *mat.VecDense, *mat.SymDense, *mat.CDense:
		rows, columns := value.(interface{ Dims() (int, int) }).Dims()
		return fmt.Sprintf("%d×%d", rows, columns)
	case error:
		if isPlainError(value) {
			return quoted(value.Error())
		}
	}
	return ""
}

func isPlainError(err error) bool {
	switch fmt.Sprintf("%T", err) {
	case "*errors.errorString", "*fmt.wrapError", "*fmt.wrapErrors", "syscall.Errno": // whose words are fixed
		return true
	case "*fs.PathError", "*strconv.NumError":
		return !reflect.ValueOf(err).IsNil() && isPlainError(errors.Unwrap(err))
	}
	return false
}

// numberTypes have no methods, so printing one runs none of the notebook's code.
var numberTypes = func() map[reflect.Kind]reflect.Type {
	byKind := map[reflect.Kind]reflect.Type{}
	for _, zero := range []any{
		false, 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0), uintptr(0),
		float32(0), 0.0, complex64(0), 0i,
	} {
		byKind[reflect.TypeOf(zero).Kind()] = reflect.TypeOf(zero)
	}
	return byKind
}()

func isNumber(kind reflect.Kind) bool { return numberTypes[kind] != nil }

func (o *outliner) addParts(it item) {
	add := func(name string, value reflect.Value, declared types.Type) {
		part := &Outline{Name: name}
		it.Parts, o.queue, o.left = append(it.Parts, part), append(o.queue, item{part, value, declared, it.level + 1}), o.left-1
	}
	switch v := it.value; v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			name, value, declared := fieldOf(v, it.declared, i)
			if !rt.IsModel(v.Type()) || v.Type().Field(i).IsExported() {
				add(name, value, declared)
			}
		}
		return
	case reflect.Slice, reflect.Array:
		for i := range min(v.Len(), mostParts) {
			add(fmt.Sprintf("[%d]", i), v.Index(i), elementOf(it.declared))
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			if len(it.Parts) == mostParts {
				break
			}
			name := fmt.Sprint("key ", len(it.Parts)+1)
			if key.Kind() == reflect.String || isNumber(key.Kind()) {
				name = new(outliner).text(key) // no goroutine can change a key
			}
			add("["+name+"]", rt.Copy(value), elementOf(it.declared))
		}
		slices.SortFunc(it.Parts, func(a, b *Outline) int { return strings.Compare(a.Name, b.Name) })
	default:
		return
	}
	if more := it.value.Len() - len(it.Parts); more > 0 {
		it.Parts = append(it.Parts, &Outline{Name: "…", Value: fmt.Sprint(more, " more")})
	}
}

// Summary gives a tensor's type, shape, bytes and place.
func Summary(tensor *engine.Value) string {
	if !tensor.Valid() {
		return "not a valid tensor"
	}
	status := tensor.Status()
	if status.Err != nil {
		return fmt.Sprintf("%v %v, unusable: %v", tensor.Type(), tensor.Shape(), status.Err)
	}
	if status.Bytes == 0 && !slices.Contains(tensor.Shape(), 0) { // as a running goroutine's may be
		return fmt.Sprintf("%v %v, not computed yet", tensor.Type(), tensor.Shape())
	}
	return fmt.Sprintf("%v %v, %s", tensor.Type(), tensor.Shape(), bytesIn(status.Memory, status.Bytes))
}

func bytesIn(location memory.Location, bytes int64) string {
	device, _ := engine.Current().MainDevice()
	places := map[memory.Location]string{memory.OnDevice: "on " + device, memory.OnHost: "on the host", memory.Parked: "parked on the host"}
	return units.Format(bytes) + " " + places[location]
}

// tensorsIn counts the tensors that a value leads to, and their bytes in each place. For none it is "".
func tensorsIn(it item) string {
	seen, bytes := map[*engine.Value]bool{}, map[memory.Location]int64{}
	for _, s := range walk(&path{whole: true}, it.value, it.declared) {
		if !seen[s.tensor] {
			status := s.tensor.Status()
			seen[s.tensor] = true
			bytes[status.Memory] += status.Bytes
		}
	}
	if len(seen) == 0 {
		return ""
	}
	words := []string{fmt.Sprint(len(seen), " tensors")}
	if len(seen) == 1 {
		words[0] = "1 tensor"
	}
	for _, location := range []memory.Location{memory.OnDevice, memory.OnHost, memory.Parked} {
		if bytes[location] > 0 {
			words = append(words, bytesIn(location, bytes[location]))
		}
	}
	return strings.Join(words, ", ")
}
