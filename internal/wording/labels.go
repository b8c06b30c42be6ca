package wording

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

// QuestionType is the custom type of something that the person has yet to settle.
const QuestionType = "question"

// Labels are what an exported line says in front of a memory's text, where a
// plain list has no other place for it. Importing the list takes them off again.
type Labels struct {
	Question bool
	Subject  string
}

const questionLabel = "Open question: "

var subjectLabel = lazy.Compile(`^About (.{1,80}?) \(someone else\): `)

// Put returns text with the labels in front.
func (l Labels) Put(text string) string {
	if l.Subject != "" {
		text = "About " + l.Subject + " (someone else): " + text
	}
	if l.Question && !strings.HasPrefix(text, questionLabel) {
		text = questionLabel + text
	}
	return text
}

// CutLabels undoes Put.
func CutLabels(line string) (l Labels, text string) {
	text, l.Question = strings.CutPrefix(line, questionLabel)
	if match := subjectLabel.FindStringSubmatch(text); match != nil {
		l.Subject, text = match[1], text[len(match[0]):]
	}
	return l, text
}

// posing matches a start that, after a bullet, would be read as markup, a date or a list's own remark.
var posing = lazy.Compile("(?i)^(?:```|[-+*_#>=~|\\\\\\[<•]|\\d{1,4}[.)] |" +
	"\\d{4}(?:-\\d|:| [-–—])|\\W*(?:imported from|evidence|date)\\W*:)")

// Escape puts a backslash before the text of a list item that would pose as something else.
func Escape(text string) string {
	if posing.MatchString(text) {
		return `\` + text
	}
	return text
}

// Unescape undoes Escape, and reports whether there was anything to undo. Earlier releases escaped a code span too.
func Unescape(item string) (text string, escaped bool) {
	if text, found := strings.CutPrefix(item, `\`); found && (posing.MatchString(text) || strings.HasPrefix(text, "`")) {
		return text, true
	}
	return item, false
}

// Labelled says in front of a memory's text that it is a question, or about someone else.
func Labelled(m *schemas.Memory, text string) string {
	labels := Labels{Question: m.Type == schemas.TypeCustom && m.CustomType == QuestionType}
	rest, named := strings.CutPrefix(strings.TrimPrefix(text, "About "), m.Metadata.Subject)
	if next, _ := utf8.DecodeRuneInString(rest); !named || unicode.IsLetter(next) {
		labels.Subject = plain.OneLine(m.Metadata.Subject)
	}
	return labels.Put(text)
}
