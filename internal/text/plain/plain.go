// Package plain words text for people to read: counts, and users' own text
// made safe for a terminal.
package plain

import (
	"bytes"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line escapes every character that could move the cursor, start a new line,
// change the terminal's state or reorder what is shown.
func Line(text string) string {
	return escape(text, steers)
}

// Block is Line for text that keeps its line breaks and tabs.
func Block(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	return escape(text, func(r rune) bool { return r != '\n' && r != '\t' && steers(r) })
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Document is Block for a file, in which a lone carriage return is a line break too.
func Document(text string) string { return Block(lineBreaks.Replace(text)) }

// A Writer applies Block to whole lines. It holds back a last one that has no line break until Flush.
type Writer struct {
	To      io.Writer
	pending []byte
}

func (w *Writer) Write(data []byte) (int, error) {
	end := bytes.LastIndexByte(data, '\n') + 1
	w.pending = append(w.pending, data[:end]...)
	if end > 0 {
		if err := w.Flush(); err != nil {
			return 0, err
		}
	}
	w.pending = append(w.pending, data[end:]...)
	return len(data), nil
}

// Flush writes what is held back.
func (w *Writer) Flush() error {
	_, err := io.WriteString(w.To, Block(string(w.pending)))
	w.pending = w.pending[:0]
	return err
}

func steers(r rune) bool {
	const embeddingsAndIsolates = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
	return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' ||
		r > unicode.MaxLatin1 && strings.ContainsRune(embeddingsAndIsolates, r)
}

func escape(text string, unsafe func(rune) bool) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if unsafe(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Collapse puts text on one line, with single spaces between its words.
func Collapse(text string) string { return strings.Join(strings.Fields(text), " ") }

// OneLine is Line for collapsed text, so that a line break becomes a space and not an escape.
func OneLine(text string) string { return Line(Collapse(text)) }

// Shorten cuts text to at most limit characters, the last being an ellipsis.
func Shorten(text string, limit int) string {
	count, cut := 0, 0
	for i := range text {
		count++
		if count == limit {
			cut = i
		} else if count > limit {
			return text[:cut] + "…"
		}
	}
	return text
}

// ShortID is the first group of a UUID, which commands take for the whole. Other ids stay as they are.
func ShortID(id string) string {
	if len(id) == len("00000000-0000-0000-0000-000000000000") && strings.IndexByte(id, '-') == 8 {
		return id[:8]
	}
	return id
}

// Quote returns text in double quotes, on one line and short enough for a sentence.
func Quote(text string) string {
	return `"` + Line(Shorten(text, 80)) + `"`
}

// ShellWord quotes an argument for a command that the person may copy.
func ShellWord(arg string) string {
	special := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.N, unicode.M) && !strings.ContainsRune("-_./:@%+=,", r) && r != filepath.Separator
	}
	if arg != "" && !strings.ContainsFunc(arg, special) {
		return arg
	}
	return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
}

// Number writes n with thousands separators.
func Number(n int) string {
	digits := strconv.Itoa(n)
	first := len(digits) - len(strings.TrimPrefix(digits, "-"))
	for i := len(digits) - 3; i > first; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count writes a number with a regular noun: "1 memory", "2,000 memories".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "y") && !strings.HasSuffix(noun, "ey") && !strings.HasSuffix(noun, "ay"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	case strings.HasSuffix(noun, "s"), strings.HasSuffix(noun, "ch"), strings.HasSuffix(noun, "sh"):
		noun += "es"
	default:
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// List joins names as a sentence does: "a", "a and b", "a, b and c".
func List(names []string) string {
	last := len(names) - 1
	if last < 1 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

// Labelled puts a label before a value, and is empty for an empty value.
func Labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + value
}

// Aside puts a remark about n things in brackets, and is empty if there are none.
func Aside(n int, remark string) string {
	if n == 0 {
		return ""
	}
	return " (" + remark + ")"
}
