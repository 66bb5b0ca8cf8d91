package conformance

import "slices"

// The grammar of generated programs is tables of templates. In them <T> is an expression of type T, <=T> an
// assignable place and <vT> a variable; @ is the template's own type, and $ a name made for the one use.
//
// Expressions have no side effects and cannot panic, since Go leaves the order of those open. Only a
// literal is constant, or the compiler would object to an overflow. Nothing depends on a slice's spare capacity.

var (
	integers = []string{"int", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "Level"}
	floats   = []string{"float32", "float64"}
	ordered  = slices.Concat(integers, floats, []string{"string"})
	// comparables leaves out interfaces and pointers, which are covered one by one.
	comparables = slices.Concat(ordered, []string{"complex128", "bool", "Point", "Body", "[3]uint8", "Box[int8]"})
	allTypes    = slices.Concat(comparables, []string{"[]int", "map[string]int", "*Point", "Sizer", "any", "error"})
)

// literals start variables off.
var literals = rules(
	rule{integers, []string{"0", "1", "2", "7", "100", "127", "@(1) + 'A'", "7 / 2.0 * 2"}},
	rule{[]string{"int", "int8", "int16", "int32", "int64", "Level"}, []string{"-1", "-128", "-7 / 2"}},
	rule{[]string{"int", "int64"}, []string{"1<<63 - 1", "-1 << 63", "1e12"}},
	rule{[]string{"uint8", "uint16", "uint32", "uint64"}, []string{"^@(0)", "200"}},
	rule{floats, []string{"0", "1 / 2", "0.1", "-2.5", "1e30", "1.0 / 3", "1e-40", "16777217"}},
	one("complex128", "0", "1 + 2i", "-0.5i", "3"),
	one("bool", "true", "false"),
	one("string", `""`, `"a"`, `"héllo"`, `"\xff世"`, `"b,c"`),
	one("Point", "Point{}", `Point{1, 2.5, "p"}`, "Point{Y: -1}"),
	one("Body", "Body{}", "Body{Point{X: 4}, [3]uint8{1: 9}, 2}"),
	one("[3]uint8", "[3]uint8{}", "[...]uint8{1, 2, 255}"),
	one("Box[int8]", "Box[int8]{}", "Box[int8]{-3}"),
	one("[]int", "nil", "[]int{3, 1, 2}", "[]int{4: 1}", "make([]int, 2)"),
	one("map[string]int", "map[string]int{}", `map[string]int{"a": 1, "": 2}`),
	one("*Point", "new(Point)", "&Point{X: 5}"),
	one("Sizer", "Level(2)", "Point{X: 1}", "Body{}"),
	one("any", "nil", "1", `"a"`, "2.5", "Level(1)", "Point{}"),
	one("error", "nil", "Fault{1}", `errors.New("plain")`),
)

var expressions = rules(
	rule{allTypes, []string{
		"choose[@](<bool>, <@>, <@>)", "func() @ { return <@> }()", "(Box[@]{<@>}).Get()", "[]@{<@>, <@>}[within(<int>, 2)]",
		"(*new(<@>))", "map[bool]@{true: <@>, false: <@>}[<bool>]", "func(x @) (y @) { defer func() { y = x }(); return <@> }(<@>)",
	}},
	rule{ordered, []string{"min(<@>, <@>)", "max(<@>, <@>, <@>)", "cmp.Or(<@>, <@>)", "slices.Max([]@{<@>, <@>})"}},
	rule{slices.Concat(integers, floats), []string{
		"(<@> + <@>)", "(<@> - <@>)", "(<@> * <@>)", "(-<@>)", "(<@> * 3 + 1)", "(<@> / 7)", "(100 - <@>)", "total(<@>, <@>)", "@(<integer>)",
	}},
	rule{integers, []string{
		"(<@> / (<@> | 1))", "(<@> % (<@> | 1))", "(<@> % 5)", "(<@> & <@>)", "(<@> | <@>)", "(<@> ^ <@>)", "(<@> &^ <@>)", "(^<@>)",
		"(<@> << (<uint8> % 70))", "(<@> >> (<int> & 127))", "(<@> << 3)", "(<@> >> 1)", "(@(1) << <uint8>)", "@(tame(<float64>))",
	}},
	rule{floats, []string{"(<@> / <@>)", "@(<float32>)", "@(<float64>)", "(<@> * 0.1)"}},
	one("int", "len(<string>)", "len(<[]int>)", "len(<map[string]int>)", "at(<[]int>, <int>)", "<map[string]int>[<string>]", "<Point>.X",
		"<*Point>.X", "<Body>.Size()", "<Sizer>.Size()", "Sizer.Size(<Sizer>)", "(*Point).Size(<*Point>)", "strings.Index(<string>, <string>)",
		"cmp.Compare(<float64>, <float64>)", "slices.Index(<[]int>, <int>)", "total(<[]int>...)", "slices.Compare(<[]int>, <[]int>)"),
	one("uint8", "<[3]uint8>[within(<int>, 3)]", "<Body>.Cells[1]", `(<string> + "z")[0]`),
	one("int8", "<Box[int8]>.Value"),
	one("Level", "<Body>.Rank"),
	one("float64", "<Body>.Y", "real(<complex128>)", "imag(<complex128>)"),
	one("complex128", "(<@> + <@>)", "(<@> * <@>)", "(<@> / <@>)", "(-<@>)", "complex(<float64>, <float64>)", "complex128(complex64(<@>))"),
	one("bool", "(<@> && <@>)", "(<@> || <@>)", "(!<@>)", "(<any> == <any>)", "(<any> == <int>)", "(<error> == nil)", "(<[]int> == nil)",
		"errors.Is(<error>, Fault{1})", "slices.Equal(<[]int>, <[]int>)", "maps.Equal(<map[string]int>, <map[string]int>)"),
	one("bool", forEach(comparables, "(<@> == <@>)", "(<@> != <@>)")...),
	one("bool", forEach(ordered, "(<@> < <@>)", "(<@> >= <@>)")...),
	one("string", "short(<@> + <@>)", "string(<int32>)", "string([]rune(<@>))", "string([]byte(<@>))", "<Body>.Name", "<Level>.String()",
		"short(fmt.Sprint(<any>))", `fmt.Sprintf("%T", <any>)`, "strings.ToUpper(<@>)"),
	one("Point", "(Point{<int>, <float64>, <string>})", "(*<*Point>)", "<Body>.Point"),
	one("Body", "(Body{<Point>, <[3]uint8>, <Level>})", "(Body{Rank: <Level>})"),
	one("[3]uint8", "[3]uint8{<uint8>, 2: <uint8>}", "<Body>.Cells", `[3]uint8([]byte(<string> + "abc"))`),
	one("Box[int8]", "(Box[int8]{<int8>})"),
	one("[]int", "[]int{<int>, <int>}", "slices.Clone(<@>)", "slices.Sorted(maps.Values(<map[string]int>))", "slices.Collect(count(<int> & 3))",
		"append(slices.Clip(<@>), <int>)", "slices.Compact(slices.Clone(<@>))", "slices.Insert(slices.Clip(<@>), 0, <int>)"),
	one("map[string]int", "map[string]int{<string>: <int>}", "maps.Clone(<@>)"),
	one("*Point", "(&<vPoint>)", "(&<vBody>.Point)", "(&Point{X: <int>})"),
	one("Sizer", "Sizer(<Level>)", "Sizer(<Point>)", "Sizer(<Body>)"),
	one("any", append(forEach(comparables, "any(<@>)"), "any(<Sizer>)")...),
	one("error", "error(Fault{<int> & 1})", `fmt.Errorf("wrapped: %w", Fault{<int> & 1})`),
)

// places are those that are not simply variables.
var places = rules(
	one("int", "<vPoint>.X", "<v*Point>.X", "<vBody>.X", `<vmap[string]int>["k"]`, "<vmap[string]int>[<string>]"),
	one("float64", "<vPoint>.Y", "<vBody>.Point.Y"),
	one("uint8", "<v[3]uint8>[within(<int>, 3)]", "<vBody>.Cells[2]"),
	one("Point", "*<v*Point>", "<vBody>.Point"),
	one("int8", "<vBox[int8]>.Value"),
	one("[3]uint8", "<vBody>.Cells"),
)
