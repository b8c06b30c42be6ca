package pgdump

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/ianaindex"

	"github.com/pam/pam/internal/jsonstream"
	"github.com/pam/pam/internal/text/textenc"
)

const endOfInput = -1

// input gives a dump's bytes in UTF-8. It reads no further than the end of a
// line, so that a change of encoding takes effect on the next.
type input struct {
	r       *bufio.Reader
	unread  []byte
	line    int
	decode  decoder // nil for UTF-8
	unicode bool    // a byte-order mark outranks client_encoding
	ended   bool
	err     error // the first error; nothing is read after it
}

func newInput(r io.Reader) input {
	raw := bufio.NewReader(r)
	head, err := raw.Peek(3)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	marked := !bytes.Equal(textenc.Bytes(head), head)
	return input{r: bufio.NewReaderSize(textenc.NewReader(raw), 64<<10), line: 1, unicode: marked, err: err}
}

// fill reads some more, and reports whether there was any.
func (in *input) fill() bool {
	if in.ended || in.err != nil {
		return false
	}
	more, err := in.r.ReadSlice('\n')
	if in.decode != nil { // It takes whole lines.
		line := bytes.Clone(more)
		for errors.Is(err, bufio.ErrBufferFull) && in.fits(len(line)) {
			more, err = in.r.ReadSlice('\n')
			line = jsonstream.Extend(line, more)
		}
		more = line
		if len(line) > 0 && in.err == nil {
			more = in.decode(line)
		}
	}
	if !in.fits(len(in.unread) + len(more)) {
		return false
	}
	switch {
	case errors.Is(err, io.EOF):
		in.ended = true
	case errors.Is(err, io.ErrUnexpectedEOF):
		in.truncated("the middle of its data")
	case err != nil && !errors.Is(err, bufio.ErrBufferFull):
		in.fail(err)
	}
	in.unread = jsonstream.Extend(in.unread, more)
	return len(more) > 0
}

// fits fails the input if a line or a value of this size is past the limit.
func (in *input) fits(size int) bool {
	if size > jsonstream.MaxRecord {
		in.fail(fmt.Errorf("line %d: a line or value is larger than %d MB", in.line, jsonstream.MaxRecord>>20))
	}
	return in.err == nil
}

// peek returns the byte that is n ahead, or endOfInput.
func (in *input) peek(n int) int {
	for n >= len(in.unread) {
		if !in.fill() {
			return endOfInput
		}
	}
	return int(in.unread[n])
}

// take consumes n bytes that were peeked at.
func (in *input) take(n int) []byte {
	taken := in.unread[:n]
	in.unread = in.unread[n:]
	in.line += bytes.Count(taken, []byte{'\n'})
	return taken
}

// until consumes everything up to and including a delimiter, and returns what
// came before it. Without one it consumes and returns all that is left.
func (in *input) until(delimiter string) (text []byte, found bool) {
	for from := 0; ; {
		if i := bytes.Index(in.unread[from:], []byte(delimiter)); i >= 0 {
			return in.take(from + i + len(delimiter))[:from+i], true
		}
		from = max(0, len(in.unread)-len(delimiter)+1)
		if !in.fill() {
			return in.take(len(in.unread)), false
		}
	}
}

// span returns the offset of the first byte, from offset n on, that does not belong.
func (in *input) span(n int, belongs func(c int) bool) int {
	for belongs(in.peek(n)) {
		n++
	}
	return n
}

func (in *input) fail(err error) {
	if in.err == nil {
		in.err = err
	}
}

func (in *input) truncated(inside string) {
	in.fail(fmt.Errorf("line %d: %w: it ends in %s; take or copy the dump again", in.line, errTruncated, inside))
}

// A decoder turns one line into UTF-8.
type decoder func(line []byte) []byte

// ianaNames is keyed by PostgreSQL's names, less their punctuation.
var ianaNames = map[string]string{
	"LATIN1": "ISO-8859-1", "LATIN2": "ISO-8859-2", "LATIN3": "ISO-8859-3", "LATIN4": "ISO-8859-4",
	"LATIN5": "ISO-8859-9", "LATIN6": "ISO-8859-10", "LATIN7": "ISO-8859-13", "LATIN8": "ISO-8859-14",
	"LATIN9": "ISO-8859-15", "LATIN10": "ISO-8859-16",
	"ISO88595": "ISO-8859-5", "ISO88596": "ISO-8859-6", "ISO88597": "ISO-8859-7", "ISO88598": "ISO-8859-8",
	"WIN1250": "windows-1250", "WIN1251": "windows-1251", "WIN1252": "windows-1252", "WIN1253": "windows-1253",
	"WIN1254": "windows-1254", "WIN1255": "windows-1255", "WIN1256": "windows-1256", "WIN1257": "windows-1257",
	"WIN1258": "windows-1258", "WIN866": "IBM866", "WIN874": "windows-874", "KOI8R": "KOI8-R", "KOI8U": "KOI8-U",
	"SJIS": "Shift_JIS", "EUCJP": "EUC-JP", "EUCKR": "EUC-KR", "UHC": "EUC-KR",
	"EUCCN": "GBK", "GBK": "GBK", "GB18030": "GB18030", "BIG5": "Big5",
}

func decoderFor(name string) (decoder, error) {
	key := strings.NewReplacer("-", "", "_", "").Replace(strings.ToUpper(name))
	switch key {
	case "UTF8", "UNICODE", "DEFAULT":
		return nil, nil
	case "SQLASCII": // The database never knew its encoding.
		return new(textenc.Decoder).Decode, nil
	}
	encoding, err := ianaindex.IANA.Encoding(ianaNames[key])
	if err != nil || encoding == nil {
		return nil, fmt.Errorf("cannot read the encoding %.40q; take the dump again with --encoding=UTF8", name)
	}
	d := encoding.NewDecoder()
	return func(line []byte) []byte {
		decoded, _ := d.Bytes(line) // These decoders mark bad bytes with U+FFFD and never fail.
		return decoded
	}, nil
}

type kind int

const (
	end        kind = iota // of the input, or of what can be read of it
	word                   // a keyword or bare name, in lower case
	quotedName             // "name"
	text                   // any string constant
	badText                // a string constant with an impossible escape
	number
	symbol
)

type token struct {
	kind kind
	text string
	line int
}

// is reports whether the token is the given keyword or symbol.
func (t token) is(s string) bool { return t.text == s && (t.kind == word || t.kind == symbol) }

func (t token) isName() bool { return t.kind == word || t.kind == quotedName }

// nesting is 1 for an opening bracket and -1 for a closing one.
func (t token) nesting() int {
	switch {
	case t.is("("), t.is("["):
		return 1
	case t.is(")"), t.is("]"):
		return -1
	}
	return 0
}

type lexer struct {
	input
	backslashes bool // standard_conforming_strings is off
	crlf        bool // line ends were converted, those inside strings too
	unfinished  int  // opening comments of pg_dump that await their closing one
}

func (l *lexer) scan() token {
	l.skipBlanks()
	t := token{line: l.line}
	switch c := l.peek(0); {
	case c == endOfInput:
	case c == '\'':
		t.kind, t.text = l.stringConstant(l.backslashes)
	case (c == 'E' || c == 'e') && l.peek(1) == '\'':
		l.take(1)
		t.kind, t.text = l.stringConstant(true)
	case c == '"':
		t.kind, t.text = quotedName, string(l.quoted('"', false))
	case c == '$' && !isDigit(l.peek(1)) && l.peek(l.span(1, isAlphanumeric)) == '$':
		t.kind, t.text = text, l.dollarQuoted()
	case isDigit(c), c == '.' && isDigit(l.peek(1)):
		t.kind, t.text = number, l.number()
	case isAlphanumeric(c):
		name := l.take(l.span(0, func(c int) bool { return isAlphanumeric(c) || c == '$' }))
		t.kind, t.text = word, lowerASCII(name)
	case c == ':' && l.peek(1) == ':':
		t.kind, t.text = symbol, string(l.take(2))
	default:
		t.kind, t.text = symbol, string(l.take(1))
	}
	if l.err != nil {
		return token{line: t.line}
	}
	return t
}

// skipBlanks passes white space, comments and psql commands.
func (l *lexer) skipBlanks() {
	for {
		switch c := l.peek(0); {
		case c == '\n', c == '\r' && l.peek(1) == '\n':
			l.restOfLine()
		case c == ' ', c >= '\t' && c <= '\r', c == 0x1a: // Ctrl-Z ends the files of some DOS tools.
			l.take(1)
		case c == 0xEF && l.peek(1) == 0xBB && l.peek(2) == 0xBF: // where two files were joined
			l.take(3)
		case c == '-' && l.peek(1) == '-':
			l.lineComment()
		case c == '/' && l.peek(1) == '*':
			l.blockComment()
		case c == '\\':
			l.psqlCommand()
		default:
			return
		}
	}
}

func (l *lexer) restOfLine() (line []byte, whole bool) {
	line, whole = l.until("\n")
	line, l.crlf = bytes.CutSuffix(line, []byte{'\r'})
	return line, whole
}

func (l *lexer) lineComment() {
	switch line, _ := l.restOfLine(); string(line) {
	case "-- PostgreSQL database dump", "-- PostgreSQL database cluster dump":
		l.unfinished++
	case "-- PostgreSQL database dump complete", "-- PostgreSQL database cluster dump complete":
		l.unfinished = max(0, l.unfinished-1)
	}
}

func (l *lexer) blockComment() {
	line := l.line
	l.take(2)
	for depth := 1; depth > 0; {
		switch c := l.peek(0); {
		case c == endOfInput:
			l.truncated(fmt.Sprint("the comment that starts on line ", line))
			return
		case c == '/' && l.peek(1) == '*':
			depth++
			l.take(2)
		case c == '*' && l.peek(1) == '/':
			depth--
			l.take(2)
		default:
			l.take(1)
		}
	}
}

// psqlCommand skips a command, but leaves \copy to be read as the statement
// that it stands for, since rows follow it.
func (l *lexer) psqlCommand() {
	l.take(1)
	name := lowerASCII(l.take(l.span(0, isAlphanumeric)))
	arguments, _ := l.restOfLine()
	if name == "copy" && !bytes.Contains(arguments, []byte{'\\'}) {
		statement := "copy" + strings.TrimRight(string(arguments), "; \t") + ";\n"
		l.unread = append([]byte(statement), l.unread...)
		l.line--
	}
}

func (l *lexer) number() string {
	n := l.span(0, func(c int) bool { return isDigit(c) || c == '.' })
	if c := l.peek(n); c == 'e' || c == 'E' {
		exponent := n + 1
		if sign := l.peek(exponent); sign == '+' || sign == '-' {
			exponent++
		}
		if isDigit(l.peek(exponent)) {
			n = l.span(exponent, isDigit)
		}
	}
	return string(l.take(n))
}

func isDigit(c int) bool { return c >= '0' && c <= '9' }

func isAlphanumeric(c int) bool {
	return isDigit(c) || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c == '_' || c >= 0x80
}

// lowerASCII folds a name as PostgreSQL does.
func lowerASCII(name []byte) string {
	for i, c := range name {
		if c >= 'A' && c <= 'Z' {
			name[i] += 'a' - 'A'
		}
	}
	return string(name)
}

func (l *lexer) stringConstant(backslashes bool) (kind, string) {
	body := l.quoted('\'', backslashes)
	if !backslashes {
		return text, string(body)
	}
	if value, ok := unescape(body, stringEscape); ok {
		return text, value
	}
	return badText, ""
}

// quoted reads to the closing quote. It undoes doubled quotes and leaves
// backslash escapes as they are.
func (l *lexer) quoted(quote int, backslashes bool) []byte {
	var body []byte
	l.take(1)
	for n, line := 0, l.line; ; {
		switch c := l.peek(n); {
		case c == endOfInput || len(body) > 0 && !l.fits(len(body)):
			l.take(len(l.unread))
			l.truncated(fmt.Sprint("the quoted text that starts on line ", line))
			return nil
		case c == '\\' && backslashes:
			n += 2
		case c != quote:
			n++
		case l.peek(n+1) == quote:
			body = append(body, l.take(n + 2)[:n+1]...)
			n = 0
		default:
			return l.restoreLineEnds(append(body, l.take(n + 1)[:n]...))
		}
	}
}

func (l *lexer) dollarQuoted() string {
	line := l.line
	body, found := l.until(string(l.take(l.span(1, isAlphanumeric) + 1)))
	if !found {
		l.truncated(fmt.Sprint("the quoted text that starts on line ", line))
	}
	return string(l.restoreLineEnds(body))
}

func (l *lexer) restoreLineEnds(body []byte) []byte {
	if l.crlf {
		return bytes.ReplaceAll(body, []byte("\r\n"), []byte("\n"))
	}
	return body
}

// An escape reads what follows a backslash, which is never empty. It returns
// its meaning and its length, or a length of 0 if it is impossible.
type escape func(s []byte) (meaning string, length int)

func unescape(s []byte, read escape) (value string, ok bool) {
	var out strings.Builder
	out.Grow(len(s))
	for {
		before, after, found := bytes.Cut(s, []byte{'\\'})
		out.Write(before)
		if !found {
			return out.String(), true
		}
		if len(after) == 0 {
			return "", false
		}
		meaning, length := read(after)
		if length == 0 {
			return "", false
		}
		out.WriteString(meaning)
		s = after[length:]
	}
}

func stringEscape(s []byte) (string, int) {
	if s[0] != 'u' && s[0] != 'U' {
		return copyEscape(s)
	}
	r, length := codePoint(s)
	if rest, ok := bytes.CutPrefix(s[length:], []byte{'\\'}); ok && utf16.IsSurrogate(r) {
		low, more := codePoint(rest)
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			r, length = pair, length+1+more
		}
	}
	if !utf8.ValidRune(r) {
		return "", 0
	}
	return string(r), length
}

func copyEscape(s []byte) (string, int) {
	if i := strings.IndexByte("bfnrtv", s[0]); i >= 0 {
		return "\b\f\n\r\t\v"[i : i+1], 1
	}
	if value, n := digits(s, 8, 3); n > 0 {
		return string([]byte{byte(value)}), n
	}
	if value, n := digits(s[1:], 16, 2); s[0] == 'x' && n > 0 {
		return string([]byte{byte(value)}), 1 + n
	}
	return string(s[:1]), 1
}

// codePoint reads uXXXX or UXXXXXXXX. Its length is 0 for anything else.
func codePoint(s []byte) (r rune, length int) {
	want := 4
	if bytes.HasPrefix(s, []byte{'U'}) {
		want = 8
	} else if !bytes.HasPrefix(s, []byte{'u'}) {
		return 0, 0
	}
	if value, n := digits(s[1:], 16, want); n == want {
		return rune(value), 1 + n
	}
	return 0, 0
}

// digits reads a number of at most limit digits.
func digits(s []byte, base, limit int) (value uint64, length int) {
	for length = min(limit, len(s)); length > 0; length-- {
		if value, err := strconv.ParseUint(string(s[:length]), base, 32); err == nil {
			return value, length
		}
	}
	return 0, 0
}
