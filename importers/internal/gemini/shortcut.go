package gemini

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A shortcut writes the Markdown of an answer that has only paragraphs, headings, lists, rules, emphasis and code,
// all tidily nested. Most answers are like that, and the converter takes several times as long over them.
//
// It decides nothing of its own. At anything else it gives up, and FuzzShortcut holds what it writes to the converter's.
type shortcut struct {
	tokens *html.Tokenizer
	// These describe the current token.
	kind          html.TokenType
	tag           atom.Atom
	text          string
	hasAttributes bool

	words  strings.Builder
	gaveUp bool
}

func renderByShortcut(markup string) (r rendering, ok bool) {
	// The parser drops NUL, and the converter uses U+F002 for the line ends within code.
	const reserved = "\uf002"
	if strings.Contains(markup, "\x00") || strings.Contains(markup, "<table") { // It would give up at a table only halfway.
		return r, false
	}
	s := &shortcut{tokens: html.NewTokenizer(strings.NewReader(markup))}
	s.words.Grow(len(markup))
	s.next()
	r.markdown = s.blocks(0)
	for s.kind == html.EndTagToken && s.tag == atom.Div { // An answer from a page may bring the end of its cell along.
		s.next()
		s.require(s.line() == "")
	}
	if s.gaveUp || s.kind != html.ErrorToken || !errors.Is(s.tokens.Err(), io.EOF) || strings.Contains(r.markdown, reserved) {
		return rendering{}, false
	}
	r.fingerprint = fingerprint(s.words.String(), "")
	return r, true
}

func (s *shortcut) next() {
	s.kind, s.tag, s.text, s.hasAttributes = s.tokens.Next(), 0, "", false
	switch s.kind {
	case html.TextToken:
		s.text = string(s.tokens.Text())
		s.words.WriteString(s.text)
	case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
		var name []byte
		name, s.hasAttributes = s.tokens.TagName()
		s.tag = atom.Lookup(name)
	default:
	}
}

func (s *shortcut) require(condition bool) { s.gaveUp = s.gaveUp || !condition }

func (s *shortcut) atStartTag() bool { return !s.gaveUp && s.kind == html.StartTagToken }

// enter passes a start tag. It returns the value of the one attribute that this may have.
func (s *shortcut) enter(tag atom.Atom, allowed string) (value string) {
	s.require(s.atStartTag() && s.tag == tag)
	if s.hasAttributes {
		name, text, more := s.tokens.TagAttr()
		s.require(string(name) == allowed && !more)
		value = string(text)
	}
	s.next()
	return value
}

func (s *shortcut) leave(tag atom.Atom) {
	s.require(s.kind == html.EndTagToken && s.tag == tag)
	s.next()
}

// blocks reads up to an end tag. Depth counts the lists around it.
func (s *shortcut) blocks(depth int) string {
	var blocks []string
	for {
		if loose := s.line(); loose != "" {
			blocks = append(blocks, loose)
		}
		if !s.atStartTag() && (s.gaveUp || s.kind != html.SelfClosingTagToken) {
			s.require(len(blocks) > 0)
			return strings.Join(blocks, "\n\n")
		}
		blocks = append(blocks, s.block(depth))
	}
}

func (s *shortcut) block(depth int) string {
	switch tag := s.tag; tag {
	case atom.P, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		s.enter(tag, "")
		line := s.line()
		s.require(line != "")
		s.leave(tag)
		if tag == atom.P {
			return line
		}
		return heading(tag.String(), line)
	case atom.Ul, atom.Ol:
		return s.list(tag, depth+1)
	case atom.Pre:
		return s.codeBlock()
	case atom.Hr:
		s.next()
		return horizontalRule
	default:
		s.gaveUp = true
		return ""
	}
}

func (s *shortcut) list(tag atom.Atom, depth int) string {
	const deepest = 20
	s.require(depth <= deepest)
	first, err := strconv.Atoi(s.enter(tag, "start"))
	if err != nil {
		first = 1
	}
	s.require(first >= 0 && first < 1e6)
	var items []string
	s.require(s.line() == "")
	for s.atStartTag() {
		s.enter(atom.Li, "")
		items = append(items, s.blocks(depth))
		s.leave(atom.Li)
		s.require(s.line() == "")
	}
	s.require(len(items) > 0)
	s.leave(tag)

	digits := len(strconv.Itoa(first + len(items) - 1))
	for i, item := range items {
		marker := "- "
		if tag == atom.Ol {
			marker = fmt.Sprintf("%0*d. ", digits, first+i)
		}
		items[i] = marker + strings.ReplaceAll(item, "\n", "\n"+strings.Repeat(" ", len(marker)))
	}
	return strings.Join(items, "\n")
}

func (s *shortcut) codeBlock() string {
	const fence = "```"
	s.enter(atom.Pre, "")
	class := s.enter(atom.Code, "class")
	language, named := strings.CutPrefix(class, "language-")
	s.require(class == "" || named && !strings.ContainsAny(language, "- \r\n"))
	code := strings.TrimSuffix(s.text, "\n")
	s.require(strings.TrimSpace(code) != "" && !strings.Contains(code, fence))
	s.next()
	s.leave(atom.Code)
	s.leave(atom.Pre)
	return fence + language + "\n" + code + "\n" + fence
}

// line reads text and its emphasis, up to the start or end of a block.
func (s *shortcut) line() string {
	line := strings.Trim(s.inline(""), " ")
	s.require(isTrimmed(line))
	return line
}

// inline is given the marks of the emphasis around it. It gives up where the
// converter would join two elements, drop one, or move a space across a mark.
func (s *shortcut) inline(within string) string {
	pieces := make([]string, 0, 16)
	previous := "" // This is the last piece's mark, or a space for text.
	for !s.gaveUp {
		mark := markOf(s.tag)
		switch {
		case s.kind == html.TextToken:
			s.require(previous != " ")
			pieces = append(pieces, escapeTags(collapse(s.text)))
			previous = " "
			s.next()
		case s.kind == html.StartTagToken && mark != "":
			s.require((previous == "" || previous == " ") && within != mark && len(within) < len("***"))
			pieces = append(pieces, mark, s.marked(mark, within), mark)
			previous = mark
		default:
			return strings.Join(pieces, "")
		}
	}
	return ""
}

// marked returns what is within an element of emphasis or code.
func (s *shortcut) marked(mark, within string) (content string) {
	tag := s.tag
	s.enter(tag, "")
	if tag == atom.Code {
		content = s.text
		s.require(content == collapse(content) && !strings.Contains(content, mark))
		s.next()
	} else {
		content = s.inline(within + mark)
	}
	s.require(content != "" && isTrimmed(content) && content[0] != '`' && content[len(content)-1] != '`')
	s.leave(tag)
	return content
}

func markOf(tag atom.Atom) string {
	switch tag {
	case atom.Strong, atom.B:
		return "**"
	case atom.Em, atom.I:
		return "*"
	case atom.Code:
		return "`"
	default:
		return ""
	}
}

func isTrimmed(text string) bool { return len(strings.TrimSpace(text)) == len(text) }

// collapse makes one space of each run of HTML's white space.
func collapse(text string) string {
	if text == "\n" {
		return " "
	}
	for _, space := range []string{"\n", "\r", "\t"} {
		text = strings.ReplaceAll(text, space, " ")
	}
	for strings.Contains(text, "  ") {
		text = strings.ReplaceAll(text, "  ", " ")
	}
	return text
}
