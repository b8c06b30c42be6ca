// Package jsonstream splits a JSON export of any size into its records, and
// decodes them forgivingly.
//
// It finds the records itself because a JSON decoder cannot go on after a
// syntax error, and one damaged record must not cost those that follow.
package jsonstream

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"runtime/debug"
	"slices"

	"github.com/pam/pam/internal/jsonedit"
)

// A Layout says where a file keeps its records. A file may always be an array
// of records, a single record, or a series of either.
type Layout struct {
	// Lists names the members of a top-level object that are arrays of records.
	Lists []string
	// Marker is a key that every record has. After damage, reading resumes at
	// the next object with it.
	Marker string
	// After, if set, is the text that precedes the JSON in a script or web page.
	After string
}

// A Record is one value of an export, or the damage found in its place.
type Record struct {
	// List is the one of Layout.Lists that the record is in, if any.
	List string
	// Line is where the record starts.
	Line int
	// Data is the record, or its start if Err is set. It is valid until the next record.
	Data []byte
	Err  error
}

// Split yields the records of UTF-8 JSON in order. A read error, unless it is
// an early end, comes as the Err of a last record.
func Split(r io.Reader, layout Layout) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		s := &splitter{window: window{from: r, line: 1}, layout: layout, yield: yield}
		s.file()
		if s.readErr != nil && !s.saidCutOff {
			s.fail("", nil, errCutOff)
		}
	}
}

type splitter struct {
	window
	layout              Layout
	yield               func(Record) bool
	stopped, saidCutOff bool
}

func (s *splitter) emit(record Record) {
	s.stopped = s.stopped || !s.yield(record)
}

func (s *splitter) fail(list string, start []byte, err error) {
	if _, more := s.peek(); !more || errors.Is(err, errCutOff) {
		err, s.saidCutOff = errCutOff, true
		if s.readErr != nil && !errors.Is(s.readErr, io.ErrUnexpectedEOF) {
			err = fmt.Errorf("the rest of the file cannot be read: %w", s.readErr)
		}
	}
	if len(start) > MaxRecord {
		start = start[:chunk]
	}
	s.emit(Record{List: list, Line: s.line, Data: start, Err: err})
	s.stopped = s.stopped || s.saidCutOff
}

func (s *splitter) file() {
	if s.layout.After != "" && !s.skipPast(s.layout.After) {
		s.fail("", nil, errCutOff)
		return
	}
	for !s.stopped {
		switch c, ok := s.peek(); {
		case !ok:
			return
		case c == '[':
			s.array("")
		case c == '{':
			s.object()
		case c == 0 || c == 0x1a: // Padding, and the end-of-file mark of DOS.
			s.skip(1)
		default:
			s.fail("", nil, errSyntax)
			if s.resume() {
				s.elements("")
			}
		}
		if s.layout.After != "" {
			return
		}
	}
}

func (s *splitter) array(list string) {
	s.skip(1)
	s.elements(list)
}

func (s *splitter) elements(list string) {
	for !s.stopped && !s.take(']') {
		data, err := s.value()
		if err != nil {
			s.fail(list, data, err)
			if !s.resume() {
				return
			}
			continue
		}
		s.emit(Record{List: list, Line: s.line, Data: data})
		s.skip(len(data))
		// A comma too few or too many between whole records loses nothing.
		s.take(',')
		if c, _ := s.peek(); c == '"' && data[0] == '{' {
			s.fail(list, nil, errSyntax) // The record was closed too early.
			if !s.resume() {
				return
			}
		}
	}
}

// object streams the lists of a top-level object. One with no list is a record.
func (s *splitter) object() {
	line, wrapper, rest := s.line, false, []byte{'{'}
	for s.skip(1); !s.stopped && !s.take('}'); s.take(',') {
		key, err := s.value()
		key = bytes.Clone(key)
		if err == nil {
			s.skip(len(key))
			if key[0] != '"' || !s.take(':') {
				err = errSyntax
			}
		}
		var value []byte
		if err == nil {
			name := string(key[1 : len(key)-1])
			if c, _ := s.peek(); c == '[' && slices.Contains(s.layout.Lists, name) {
				wrapper = true
				s.array(name)
				continue
			}
			value, err = s.value()
		}
		if err == nil && len(rest)+len(value) > MaxRecord {
			err = ErrTooLarge
		}
		if err != nil {
			s.fail("", rest, err)
			s.resume()
			return
		}
		if len(rest) > 1 {
			rest = append(rest, ',')
		}
		rest = append(append(append(rest, key...), ':'), value...)
		s.skip(len(value))
	}
	if !wrapper {
		s.emit(Record{Line: line, Data: append(rest, '}')})
	}
}

// resume moves on to the next whole record, or stops the splitter.
func (s *splitter) resume() bool {
	damagedKeys := Keys(s.data[:min(len(s.data), 256)])
	if len(s.data) > 0 {
		s.skip(1)
	}
	marker := jsonedit.String(s.layout.Marker)
	for !s.stopped && s.layout.Marker != "" {
		brace := bytes.IndexByte(s.data, '{')
		if brace < 0 {
			s.skip(len(s.data))
			if !s.grow() {
				break
			}
			continue
		}
		midRecord := bytes.HasSuffix(bytes.TrimRight(s.data[:brace], ", \t\r\n"), []byte{'"'})
		s.skip(brace)
		data, err := s.value()
		switch {
		case err == nil && midRecord && len(damagedKeys) > 0 && !hasKey(data, damagedKeys[0]):
			s.skip(len(data)) // A stray brace has made an object of the damaged record's tail.
		case err == nil && bytes.Contains(data, marker) && hasKey(data, s.layout.Marker):
			return true
		case err == nil || errors.Is(err, errTooDeep) || errors.Is(err, ErrTooLarge):
			s.skip(len(data))
		case errors.Is(err, errSyntax) && bytes.Contains(data, marker) && hasKey(data, s.layout.Marker):
			s.fail("", data, err) // A second damaged record, which must be named too.
			s.skip(1)
		default:
			s.skip(1)
		}
	}
	s.stopped = true
	return false
}

func hasKey(object []byte, name string) bool { return slices.Contains(Keys(object), name) }

// MaxRecord is the size limit of one record. The largest real ones are tens of megabytes.
const MaxRecord = 256 << 20

// ErrTooLarge says that a record is past [MaxRecord].
var ErrTooLarge = fmt.Errorf("it is larger than %d MB", MaxRecord>>20)

var errCutOff = errors.New("the file is cut off")

// A window is the part of the input that has been read but not yet used.
// Unlike a decoder's buffer, it can be searched for the next record after damage.
type window struct {
	from    io.Reader
	buffer  []byte
	data    []byte
	line    int
	drained bool
	readErr error
}

const chunk = 1 << 20

// nextBuffer returns an empty buffer for a record of which so many bytes are held, and whose end is yet to come.
// Doubling keeps the copying and measuring linear. Past the size of any real record it goes straight to the limit,
// and first frees the buffers of earlier records and passes, which would take twice as much memory again.
func nextBuffer(held int) []byte {
	const largestReal = 60 << 20
	if held <= largestReal {
		return make([]byte, 0, max(chunk, 2*held))
	}
	debug.FreeOSMemory()
	return make([]byte, 0, MaxRecord+chunk)
}

// Extend is append for a reader of another format that gathers a record of up to [MaxRecord] bytes.
func Extend(held, more []byte) []byte {
	if len(held) > chunk && len(held)+len(more) > cap(held) {
		held = append(nextBuffer(len(held)), held...)
	}
	return append(held, more...)
}

// grow reads more input, and reports whether there was any.
func (w *window) grow() bool {
	if w.drained {
		return false
	}
	size := max(chunk, min(2*len(w.data), MaxRecord+chunk))
	if size > cap(w.buffer) || size*8 < cap(w.buffer) {
		w.buffer = nextBuffer(len(w.data))
	}
	w.buffer = w.buffer[:max(size, len(w.buffer))]
	kept := copy(w.buffer, w.data)
	end := kept
	for end < len(w.buffer) && !w.drained {
		n, err := w.from.Read(w.buffer[end:])
		end += n
		w.drained = err != nil
		if !errors.Is(err, io.EOF) {
			w.readErr = err
		}
	}
	w.data = w.buffer[:end]
	return end > kept
}

func (w *window) skip(n int) {
	w.line += bytes.Count(w.data[:n], []byte{'\n'})
	w.data = w.data[n:]
}

// peek skips white space and returns the next byte, if there is one.
func (w *window) peek() (c byte, ok bool) {
	for {
		w.skip(len(w.data) - len(bytes.TrimLeft(w.data, " \t\r\n")))
		if len(w.data) > 0 {
			return w.data[0], true
		}
		if !w.grow() {
			return 0, false
		}
	}
}

// take skips the next byte if it is want.
func (w *window) take(want byte) bool {
	if c, ok := w.peek(); !ok || c != want {
		return false
	}
	w.skip(1)
	return true
}

// skipPast drops input up to and including mark, and reports whether it was there.
func (w *window) skipPast(mark string) bool {
	for {
		if i := bytes.Index(w.data, []byte(mark)); i >= 0 {
			w.skip(i + len(mark))
			return true
		}
		w.skip(max(len(w.data)-len(mark), 0))
		if !w.grow() {
			return false
		}
	}
}

// value returns the next JSON value without skipping it. With an error it
// returns the text up to the fault.
func (w *window) value() ([]byte, error) {
	w.peek()
	for {
		n, err := measure(w.data)
		switch {
		case n > MaxRecord:
			return w.data[:n], ErrTooLarge
		case !errors.Is(err, errShort):
			return w.data[:n], err
		case !w.grow():
			return w.data, errCutOff
		}
	}
}

// MaxDepth is how deeply a record may nest. Real exports reach about 15.
const MaxDepth = 500

var (
	errShort   = errors.New("more input needed")
	errSyntax  = errors.New("it is not valid JSON")
	errTooDeep = errors.New("it nests more than 500 levels deep")
)

// measure returns the length of the JSON value that data begins with, or the
// offset at which that fails. It checks only punctuation, which is enough to
// notice a lost quote or bracket within a few bytes. The rest is for Decode.
//
// A jsontext.Decoder cannot do this: it stops at the NaN and the raw control
// characters that Decode forgives, and so would never find such a record's end.
func measure(data []byte) (int, error) {
	var open []byte   // the brackets not yet closed
	var previous byte // the last punctuation; '"' after any value, 'k' after a key
	for i := 0; i < len(data); {
		c := data[i]
		inObject := len(open) > 0 && open[len(open)-1] == '{'
		valueFits := previous == 0 || previous == ':' || !inObject && (previous == '[' || previous == ',')
		switch c {
		case ' ', '\n', '\r', '\t':
			i++
			continue
		case '"':
			switch {
			case valueFits:
			case inObject && (previous == '{' || previous == ','):
				c = 'k'
			default:
				return i, errSyntax
			}
			i = stringEnd(data, i+1)
			if i < 0 {
				return len(data), errShort
			}
		case '{', '[':
			if !valueFits {
				return i, errSyntax
			}
			open = append(open, c)
			if len(open) > MaxDepth {
				return i, errTooDeep
			}
			i++
		case '}', ']':
			if len(open) == 0 || inObject != (c == '}') {
				return i, errSyntax
			}
			open, c = open[:len(open)-1], '"'
			i++
		case ':', ',':
			if c == ':' && previous != 'k' || c == ',' && previous != '"' {
				return i, errSyntax
			}
			i++
		default:
			if !valueFits || !isLiteral(c) {
				return i, errSyntax
			}
			for i < len(data) && isLiteral(data[i]) {
				i++
			}
			c = '"'
			if i == len(data) {
				return i, errShort
			}
		}
		previous = c
		if len(open) == 0 {
			return i, nil
		}
	}
	return len(data), errShort
}

// stringEnd returns the offset after the quote that ends the string whose text
// starts at from, or -1.
func stringEnd(data []byte, from int) int {
	for i := from; ; {
		quote := bytes.IndexByte(data[i:], '"')
		if quote < 0 {
			return -1
		}
		i += quote + 1
		backslashes := 0
		for j := i - 2; j >= from && data[j] == '\\'; j-- {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i
		}
	}
}

func isLiteral(c byte) bool {
	return c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c == '-' || c == '+' || c == '.'
}
