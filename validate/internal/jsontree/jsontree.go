// Package jsontree reads JSON whose shape cannot be trusted. A [Value] answers
// every question whatever its type, knows its own JSON Pointer, and refers to
// the parsed text instead of copying it.
//
// All scanning is done by jsontext. The tree only indexes its tokens, because a dozen
// checks look at each record, and decoding it into maps would allocate every value.
package jsontree

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/internal/text/plain"
)

// Kind is the type of a JSON value.
type Kind uint8

// The kinds. Absent is that of the zero Value.
const (
	Absent Kind = iota
	Null
	Boolean
	Number
	String
	Array
	Object
)

// String returns the kind's name in JSON Schema.
func (k Kind) String() string {
	return [...]string{"absent", "null", "boolean", "number", "string", "array", "object"}[k]
}

var kinds = [256]Kind{'n': Null, 't': Boolean, 'f': Boolean, '0': Number, '"': String, '[': Array, '{': Object}

// A tree is a flat list of nodes, each followed by its descendants.
type tree struct {
	nodes []node
	// A record's tree hangs from an element of one of the root's arrays.
	array string
	index int
}

type node struct {
	name   []byte // in an object
	raw    []byte
	parent int32
	index  int32 // in an array
	end    int32 // the first node that is not a descendant
	kind   Kind
}

// A Value is a place in a document. The zero Value is an absent one.
type Value struct {
	tree *tree
	at   int32
}

var absent node

func (v Value) node() *node {
	if v.tree == nil {
		return &absent
	}
	return &v.tree.nodes[v.at]
}

// Kind returns the value's type.
func (v Value) Kind() Kind { return v.node().kind }

// IsSet reports whether the value is neither absent nor null.
func (v Value) IsSet() bool { return v.Kind() > Null }

// Raw returns the value as it is spelled in the document.
func (v Value) Raw() []byte { return v.node().raw }

// Name returns the value's key in its object.
func (v Value) Name() []byte { return v.node().name }

// Bytes returns a string's text, or nil for any other kind.
func (v Value) Bytes() []byte {
	if v.Kind() != String {
		return nil
	}
	return unquote(v.Raw())
}

// Text returns a copy of a string's text, or "" for any other kind.
func (v Value) Text() string { return string(v.Bytes()) }

// Texts returns the text of each element of an array.
func (v Value) Texts() []string {
	if v.Kind() != Array {
		return nil
	}
	var texts []string
	for element := range v.Children() {
		texts = append(texts, element.Text())
	}
	return texts
}

// Float returns a number, and whether the value is one that a float64 can hold.
func (v Value) Float() (float64, bool) {
	if v.Kind() != Number {
		return 0, false
	}
	number, err := strconv.ParseFloat(string(v.Raw()), 64)
	return number, err == nil
}

// Children yields the members of an object or the elements of an array.
func (v Value) Children() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for at, end := v.at+1, v.node().end; at < end; at = v.tree.nodes[at].end {
			if !yield(Value{v.tree, at}) {
				return
			}
		}
	}
}

// All yields the value and all that is nested in it.
func (v Value) All() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for at, end := v.at, v.node().end; at < end; at++ {
			if !yield(Value{v.tree, at}) {
				return
			}
		}
	}
}

// Len counts the children.
func (v Value) Len() (n int) {
	for range v.Children() {
		n++
	}
	return n
}

// Get returns the member of an object with the given name.
func (v Value) Get(name string) Value {
	if v.Kind() == Object {
		for member := range v.Children() {
			if string(member.Name()) == name {
				return member
			}
		}
	}
	return Value{}
}

// Path returns the keys and indexes that lead from the document's root to a
// value that is present.
func (v Value) Path() Path {
	if v.at == 0 {
		if v.tree == nil || v.tree.array == "" {
			return nil
		}
		return Path{v.tree.array, strconv.Itoa(v.tree.index)}
	}
	parent := Value{v.tree, v.node().parent}
	if parent.Kind() == Array {
		return append(parent.Path(), strconv.Itoa(int(v.node().index)))
	}
	return append(parent.Path(), string(v.Name()))
}

// Any converts the value to the maps, slices and scalars of encoding/json.
// A number that no float64 can hold becomes the nearest that one can.
func (v Value) Any() any {
	switch v.Kind() {
	case Boolean:
		return v.Raw()[0] == 't'
	case Number:
		number, _ := strconv.ParseFloat(string(v.Raw()), 64)
		return max(-math.MaxFloat64, min(number, math.MaxFloat64))
	case String:
		return v.Text()
	case Array:
		elements := []any{}
		for element := range v.Children() {
			elements = append(elements, element.Any())
		}
		return elements
	case Object:
		members := map[string]any{}
		for member := range v.Children() {
			members[string(member.Name())] = member.Any()
		}
		return members
	}
	return nil
}

// unquote takes a string that the decoder has accepted.
func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted)
	return text
}

// A Path is the keys and indexes from a document's root to a value.
type Path []string

// Pointer spells the path as a JSON Pointer (RFC 6901).
func (p Path) Pointer() (pointer jsontext.Pointer) {
	for _, step := range p {
		pointer = pointer.AppendToken(step)
	}
	return pointer
}

// A Document is strict JSON (RFC 7493): UTF-8, with unique keys and no half
// surrogate pairs.
type Document struct {
	// Root shows the arrays that were split off as empty.
	Root Value
	// Records holds the text of those arrays' elements, by the array's key.
	Records map[string][][]byte
}

// Parse checks all of data and builds its tree. The root's arrays with the
// given keys are only split into records, for a [RecordParser] to take up one
// at a time. A root that is itself an array is then left empty.
func Parse(data []byte, split ...string) (Document, *Fault) {
	p := parser{split: split, records: map[string][][]byte{}}
	p.reset(data)
	if err := p.value(node{}); err != nil {
		return Document{}, faultOf(data, err)
	}
	if rest := bytes.TrimLeft(data[p.decoder.InputOffset():], whiteSpace); len(rest) > 0 {
		return Document{}, &Fault{Offset: len(data) - len(rest), Message: "more text follows where the file should end"}
	}
	tree := p.tree // A copy, so that the tree does not keep the parser alive.
	return Document{Root: Value{tree: &tree}, Records: p.records}, nil
}

const whiteSpace = " \t\r\n"

// A RecordParser builds the trees of a document's records, reusing its memory.
type RecordParser struct{ parser parser }

// Parse returns the tree of d.Records[array][index], valid until the next call.
func (r *RecordParser) Parse(d Document, array string, index int) Value {
	p := &r.parser
	p.reset(d.Records[array][index], jsontext.AllowDuplicateNames(true))
	p.tree.array, p.tree.index = array, index
	if err := p.value(node{}); err != nil {
		panic("jsontree: a record changed after its document was parsed: " + err.Error())
	}
	return Value{tree: &p.tree}
}

type parser struct {
	data    []byte
	decoder jsontext.Decoder
	tree    tree
	split   []string
	records map[string][][]byte
}

func (p *parser) reset(data []byte, options ...jsontext.Options) {
	p.data = data
	p.tree.nodes = p.tree.nodes[:0]
	// The decoder reads a bytes.Buffer in place.
	p.decoder.Reset(bytes.NewBuffer(data), options...)
}

// read consumes a whole value and returns it as a part of p.data.
func (p *parser) read() ([]byte, error) {
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	end := int(p.decoder.InputOffset())
	return p.data[end-len(raw) : end : end], nil
}

// value appends the next value's nodes. n says where it stands in its parent.
func (p *parser) value(n node) (err error) {
	at := int32(len(p.tree.nodes))
	p.tree.nodes = append(p.tree.nodes, n)
	next := p.decoder.PeekKind()
	switch {
	case next == '{', next == '[' && (at > 0 || len(p.split) == 0):
		n.raw, err = p.container(at, next == '{')
	default:
		n.raw, err = p.read()
	}
	if err != nil {
		return err
	}
	n.kind = kinds[next]
	n.end = int32(len(p.tree.nodes))
	p.tree.nodes[at] = n
	return nil
}

func (p *parser) container(at int32, isObject bool) ([]byte, error) {
	if _, err := p.decoder.ReadToken(); err != nil {
		return nil, err
	}
	start := p.decoder.InputOffset() - 1
	key := p.tree.nodes[at].name
	isSplit := !isObject && p.decoder.StackDepth() == 2 && slices.Contains(p.split, string(key))
	for index := int32(0); !p.atClose(); index++ {
		var err error
		switch {
		case isObject:
			err = p.member(at)
		case isSplit:
			err = p.record(string(key))
		default:
			err = p.value(node{parent: at, index: index})
		}
		if err != nil {
			return nil, err
		}
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return nil, err
	}
	return p.data[start:p.decoder.InputOffset()], nil
}

func (p *parser) atClose() bool {
	next := p.decoder.PeekKind()
	return next == '}' || next == ']'
}

func (p *parser) member(parent int32) error {
	name, err := p.read()
	if err != nil {
		return err
	}
	return p.value(node{parent: parent, name: unquote(name)})
}

func (p *parser) record(array string) error {
	raw, err := p.read()
	p.records[array] = append(p.records[array], raw)
	return err
}

// A Fault says where and why a text is not strict JSON.
type Fault struct {
	Offset  int
	Path    Path
	Message string
}

func faultOf(data []byte, err error) *Fault {
	switch {
	case len(bytes.TrimLeft(data, whiteSpace)) == 0:
		return &Fault{Message: "the file is empty, but should hold JSON"}
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
		return &Fault{Message: "the file is in UTF-16, but JSON must be in UTF-8"}
	}
	fault := &Fault{Offset: len(data)}
	if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		fault.Offset = min(int(syntactic.ByteOffset), len(data))
		fault.Path = slices.Collect(syntactic.JSONPointer.Tokens())
		err = syntactic.Err
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		fault.Offset = len(data)
		fault.Message = "the file ends in the middle of its JSON; it may have been cut off"
	case errors.Is(err, jsontext.ErrDuplicateName) && len(fault.Path) > 0:
		fault.Message = "the key " + plain.Quote(fault.Path[len(fault.Path)-1]) + " appears twice in one object, but keys must be unique"
	case strings.Contains(err.Error(), "surrogate"): // jsontext has no sentinel for it.
		fault.Message = `a \u escape is half of a surrogate pair, as when an emoji is cut in two, but text must hold whole characters`
	case strings.Contains(err.Error(), "max depth"): // Nor for this.
		fault.Path = nil // It would have a step for each level.
		fault.Message = "arrays and objects are nested more than 10,000 deep, which is the limit"
	default:
		fault.Message = "this is not JSON: " + plain.Line(err.Error())
	}
	return fault
}

// Offsets finds where each path's value starts, in one pass over data. A path
// that leads nowhere, or lies behind a syntax error, gets the offset of the last value on its way.
func Offsets(data []byte, paths []Path) []int {
	starts := map[jsontext.Pointer]int{}
	for _, path := range paths {
		for pointer := path.Pointer(); pointer != ""; pointer = pointer.Parent() {
			starts[pointer] = 0
		}
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	for wantedDepth := 1; ; {
		depth, before := decoder.StackDepth(), decoder.InputOffset()
		container, position := decoder.StackIndex(depth)
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		isName := container == '{' && position%2 == 0
		if depth > wantedDepth || isName || token.Kind() == ']' {
			continue
		}
		wantedDepth = depth
		pointer := decoder.StackPointer()
		if _, wanted := starts[pointer]; wanted || depth == 0 {
			starts[pointer] = len(data) - len(bytes.TrimLeft(data[before:], whiteSpace+":,"))
			wantedDepth++
		}
	}
	offsets := make([]int, len(paths))
	for i, path := range paths {
		pointer := path.Pointer()
		for pointer != "" && starts[pointer] == 0 {
			pointer = pointer.Parent()
		}
		offsets[i] = starts[pointer]
	}
	return offsets
}

// A Position counts lines, and code points in the line, from 1.
type Position struct{ Line, Column int }

// Positions converts offsets into data, in one pass over it.
func Positions(data []byte, offsets []int) []Position {
	order := make([]int, len(offsets))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(offsets[a], offsets[b]) })

	positions := make([]Position, len(offsets))
	here, from := Position{1, 1}, 0
	for _, i := range order {
		to := min(offsets[i], len(data))
		passed := data[from:to]
		if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
			here = Position{here.Line + bytes.Count(passed, []byte{'\n'}), 1}
			passed = passed[last+1:]
		}
		here.Column += utf8.RuneCount(passed)
		positions[i] = here
		from = to
	}
	return positions
}
