package pasted

import (
	"encoding/csv"
	"slices"
	"strings"

	"github.com/pam/pam/internal/text/lazy"
)

// looks are the kinds of text that are known by most of their lines.
var looks = []struct {
	name string
	line *lazy.Regexp
}{
	{"a page of HTML", pattern(`(?i)^</?(?:html|head|body|div|p|ul|ol|li|span|table|tr|td|a|h\d|script|meta|br)(?:\s[^<>]*)?/?>`)},
	{"a log", pattern(`^.{0,30}\d\d:\d\d:\d\d.{0,40}?(?:\b(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b|\w\[\d+\]:|\w=\S|` +
		`\[(?i:debug|info|notice|warn|warning|error)\]| kernel:)|^\W?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b|` +
		`"(?:GET|POST|PUT|HEAD|DELETE) /|^at [\w.$<>]+ ?\(|^File ".*", line \d|^Traceback \(|^\d{4}/\d\d/\d\d \d\d:\d\d:\d\d |` +
		`^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d\S* \[?\p{Ll}`)},
	{"a program or its settings", pattern(`[{}]$|^[})\]]+[;,]?$|[)\]\w"'];$|^(?:import|package|using) [\w."({]\S*(?: as \w+)?$|` +
		`^from \S+ import |^(?:def|class|func|fn|function) [\w(].*[:{)]$|^(?:if|elif|for|while|with|else|try|except)\b.*:$|` +
		`^(?:return|echo|fi|done|end|pass)\b[^.]*$|^(?:(?:const|let|var|export) )?[\w.\[\]]+ ?[-+:]?= ?\S|^[\w.]+\(.*\)$|` +
		`; (?:do|then)$|^(?:set|cd|rm|cp|mv|mkdir|sudo|curl|git) (?:-|\S*/)|^[a-z_]+:$|` +
		`^(?:SELECT|FROM|WHERE|INSERT INTO|CREATE TABLE|ORDER BY|GROUP BY|JOIN) |^#include |^"[\w./-]+"(?::.*)?,?$`)},
	{"a Markdown table", pattern(`^\|.*\|$`)},
}

var (
	markupStart = lazy.Compile(`(?i)^<(?:!doctype|html|\?xml|svg)\b`)
	number      = lazy.Compile(`^ *[\d.-]+$`)
	comment     = lazy.Compile(`^(?:#+ |//|/\*|-- |\[[\w.]+\]$)`)
)

// lookOf names what a text is, if it is plainly no list of memories.
func lookOf(lines []line) string {
	lines = slices.DeleteFunc(slices.Clone(lines[:min(len(lines), 200)]), func(ln line) bool {
		return comment.MatchString(ln.text) || fence.MatchString(ln.text) || rating.MatchString(ln.text)
	})
	switch {
	case len(lines) == 0:
		return ""
	case markupStart.MatchString(lines[0].text):
		return "a page of HTML or XML"
	case strings.HasPrefix(lines[0].text, "#!/"), strings.HasPrefix(lines[0].text, "<?php"):
		return "a program"
	case strings.HasPrefix(lines[0].text, "diff --git "):
		return "a patch"
	}
	for _, look := range looks {
		matches := 0
		for _, ln := range lines {
			if look.line.MatchString(ln.text) && !bullet.MatchString(ln.text) && !ownDatedEntry.MatchString(ln.text) {
				matches++
			}
		}
		if 2*matches > len(lines) && (matches > 1 || lines[0].text[0] == '<') {
			return look.name
		}
	}
	return ""
}

// isTable reports whether a text begins with rows that have the same number of cells. Prose has a space after its commas.
func isTable(text string) bool {
	lines := slices.DeleteFunc(strings.SplitN(text, "\n", 50), func(line string) bool { return fence.MatchString(line) })
	lines = lines[:min(len(lines), 48)]
	for _, separator := range ",;\t" {
		reader := csv.NewReader(strings.NewReader(strings.Join(lines, "\n")))
		reader.Comma, reader.LazyQuotes = separator, true
		rows, err := reader.ReadAll()
		if err != nil || len(rows) < 2 || len(rows[0]) < 2 {
			continue
		}
		first := strings.TrimSpace(rows[0][0])
		// A word processor puts a tab after a bullet or a date.
		if first == "" && separator == '\t' || isItem(line{text: first + " x"}) && (separator == '\t' || strings.Contains(first, " ")) {
			continue
		}
		hasNumbers := len(rows) > 2 && slices.ContainsFunc(rows[1], number.MatchString) && slices.ContainsFunc(rows[2], number.MatchString)
		isProse := func(cell string) bool {
			return strings.HasPrefix(cell, " ") && len(rows[0]) < 4 && !hasNumbers || length(cell) > 4 || endsSentence(cell)
		}
		if !slices.ContainsFunc(rows[0], isProse) {
			return true
		}
	}
	return false
}
