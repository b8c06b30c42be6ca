package transcript

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"

	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

var (
	inlineMarks = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "]", `\]`, "~", `\~`, "|", `\|`, "<", "&lt;")
	entity      = regexp.MustCompile(`&(#?\w+;)`)
	// An underscore within a word is no emphasis, and a # within a line no heading.
	edgeMarks  = regexp.MustCompile(`\b_+|_+\b|^[-+=>#:]|#$`)
	listNumber = regexp.MustCompile(`^(\d+)([.)](?: |$))`)
	language   = regexp.MustCompile(`^[\w+#.-]{1,40}$`)
	webAddress = regexp.MustCompile(`(?i)^https?://`)
)

// Literal returns Markdown that shows text as it is, on one line.
func Literal(text string) string {
	text = plain.OneLine(text)
	text = inlineMarks.Replace(entity.ReplaceAllString(text, "&amp;$1"))
	text = edgeMarks.ReplaceAllStringFunc(text, func(marks string) string { return strings.Repeat(`\`+marks[:1], len(marks)) })
	return listNumber.ReplaceAllString(text, `$1\$2`)
}

// Fenced returns a code block that its text cannot close.
func Fenced(text, lang string) string {
	longest, run := 2, 0
	for _, c := range []byte(text) {
		run++
		if c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language.FindString(lang) + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}

// Pieces returns a message's text as Markdown, part by part, with code fenced.
func Pieces(m *schemas.Message) (pieces []string) {
	if m.Content == nil {
		return nil
	}
	for _, part := range append([]schemas.Part{{Text: m.Content.Text}}, m.Content.Parts...) {
		switch {
		case strings.TrimSpace(part.Text) == "":
		case part.Type == "code":
			pieces = append(pieces, Fenced(part.Text, part.Language))
		default:
			pieces = append(pieces, part.Text)
		}
	}
	return pieces
}

// Sources returns citations as a numbered list, or "". Only a web address becomes a link.
func Sources(citations []schemas.Citation) string {
	var lines []string
	for _, c := range citations {
		line := Literal(c.Title + " " + c.URL)
		if webAddress.MatchString(c.URL) {
			line = Link(cmp.Or(Literal(c.Title), Literal(c.URL)), c.URL)
		}
		if snippet := Literal(c.Snippet); snippet != "" {
			line = strings.TrimSpace(line + " “" + snippet + "”")
		}
		if line != "" {
			lines = append(lines, fmt.Sprintf("%d. %s", len(lines)+1, line))
		}
	}
	if lines == nil {
		return ""
	}
	return "Sources:\n\n" + strings.Join(lines, "\n")
}

// Link joins a label, which is Markdown already, to an address that cannot end the link.
func Link(label, address string) string {
	var escaped strings.Builder
	for _, c := range []byte(plain.Line(address)) {
		if strings.IndexByte(" \"()<>[]\\`|", c) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return "[" + label + "](" + escaped.String() + ")"
}

// FileLabel names a file in Markdown.
func FileLabel(file schemas.Attachment) string {
	return cmp.Or(Literal(file.Name), Literal(file.Type), "file")
}

// Empty reports whether a message has nothing to show.
func Empty(m *schemas.Message) bool {
	return strings.TrimSpace(m.Text()) == "" && len(m.ToolCalls)+len(m.Citations)+len(Files(m)) == 0
}

// ToolInput returns what a tool was given: a text as it is, and anything else as indented JSON.
func ToolInput(call schemas.ToolCall) (text, language string) {
	if json.Unmarshal(call.Input, &text) == nil {
		return text, ""
	}
	input := jsontext.Value(call.Input).Clone()
	_ = input.Indent(jsontext.WithIndent("  ")) // What cannot be indented is shown as it is.
	return string(input), "json"
}

// NewParser returns a parser of Markdown to which HTML is text.
func NewParser(options ...parser.Option) parser.Parser {
	isHTML := func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewHTMLBlockParser() || p.Value == parser.NewRawHTMLParser()
	}
	blocks, inlines := slices.DeleteFunc(parser.DefaultBlockParsers(), isHTML), slices.DeleteFunc(parser.DefaultInlineParsers(), isHTML)
	return parser.NewParser(append(options, parser.WithBlockParsers(blocks...), parser.WithInlineParsers(inlines...))...)
}

var deepNesting = regexp.MustCompile(`^(?:[ \t]*(?:>|[-*+][ \t]|\d+[.)][ \t])){50}`)

// Tangled reports Markdown that would take a parser, and many viewers, quadratic time.
func Tangled(markdown string) bool {
	const maxSteps, maxCells = 200_000_000, 1_000_000
	if len(markdown) < 1000 {
		return false
	}
	var steps, cells int64
	for paragraph := range strings.SplitSeq(markdown, "\n\n") {
		for _, mark := range []string{"[", "]", "*", "_", "`"} {
			steps += int64(strings.Count(paragraph, mark)) * int64(len(paragraph))
		}
		var columns, rows int64 // A table's short rows are filled up.
		for line := range strings.Lines(paragraph) {
			columns = max(columns, int64(strings.Count(line, "|")))
			rows++
			if len(line) >= 50 && deepNesting.MatchString(line) {
				return true
			}
		}
		cells += columns * rows
	}
	return steps > maxSteps || cells > maxCells
}
