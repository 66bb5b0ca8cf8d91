package assist

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"gokernel/interp/internal/check"
	"gokernel/interp/internal/library"
)

// Find gives the name that the cursor touches or, failing that, the function whose call it is in or just after.
func Find(notebook *check.Notebook, text string, cursor int) (entry Entry, found bool) {
	rest := strings.TrimLeftFunc(text[cursor:], inName)
	l := leadOf(text[:len(text)-len(rest)])
	d := newDraft(notebook, text, l)
	for _, operand := range l.subjects() {
		if object := d.objectOf(operand); object != nil {
			return d.entry(object), true
		}
	}
	return Entry{}, false
}

// subjects lists what the user may be asking about, the likeliest first.
func (l lead) subjects() (operands []string) {
	last := l.last()
	switch {
	case l.at(last) != token.IDENT:
	case l.word() == "" && l.at(last-1) == token.RPAREN:
		last--
	case l.at(last-1) == token.PERIOD:
		operands = append(operands, l.operandBefore(last-1)+"."+l.word())
	default:
		operands = append(operands, l.word())
	}
	for open := l.enclosing(last); open >= 0; open = l.enclosing(open) {
		if l.at(open) == token.LPAREN {
			operands = append(operands, l.operandBefore(open))
		}
	}
	return operands
}

// objectOf also knows the name of a package that nothing has been selected from yet, and a type's members.
func (d *draft) objectOf(operand string) types.Object {
	if _, object := d.resolve(operand); object != nil {
		return object
	}
	if dot := strings.LastIndexByte(operand, '.'); dot >= 0 {
		// As in go doc, a type stands for its values, although Go has no expression tensor.Tensor.Resize.
		if owner, _ := d.resolve(operand[:dot]); owner.IsType() {
			member, _, _ := types.LookupFieldOrMethod(owner.Type, true, d.newPackage(), operand[dot+1:])
			return member
		}
	}
	d.importOnFirstUse(operand)
	return d.names[operand]
}

// Declaration is the entry as Go would declare it.
func (e Entry) Declaration() string {
	switch object := e.object.(type) {
	case *types.PkgName:
		return fmt.Sprintf("package %s // import %q", object.Imported().Name(), object.Imported().Path())
	case *types.Const:
		return fmt.Sprintf("%s = %v", types.ObjectString(object, qualifier), object.Val())
	case *types.TypeName:
		return typeDeclaration(object)
	}
	return types.ObjectString(e.object, qualifier)
}

func typeDeclaration(name *types.TypeName) string {
	structure, ok := name.Type().Underlying().(*types.Struct)
	if !ok {
		return types.ObjectString(name, qualifier)
	}
	var fields strings.Builder
	for field := range structure.Fields() {
		if !isHidden(field) {
			fmt.Fprintf(&fields, "\n    %s %s", field.Name(), types.TypeString(field.Type(), qualifier))
		}
	}
	head := "type " + types.TypeString(name.Type(), qualifier) + " struct"
	if fields.Len() == 0 {
		return head
	}
	return head + " {" + fields.String() + "\n}"
}

// Doc is the entry's doc comment if it is from a compiled package, and for a type the names of its methods.
func (e Entry) Doc() string {
	var methods []string
	if e.Kind == Type {
		for _, method := range slices.DeleteFunc(methodsOf(e.object.Type()), isHidden) {
			methods = append(methods, method.Name())
		}
	}
	if len(methods) == 0 {
		return library.Doc(e.object)
	}
	return strings.TrimSpace(library.Doc(e.object) + "\n\nMethods: " + strings.Join(methods, ", "))
}
