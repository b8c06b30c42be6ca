package wording

import (
	"strings"

	"github.com/pam/pam/internal/text/lazy"
)

// A text of several lines is exported as one item of a list. Its later lines are indented, and keep their lists and code.

const (
	// Indent is what the later lines of an item begin with.
	Indent = "  "
	// leadIn takes the place of a first line that needs a line of its own, such as a fence.
	leadIn = "As written:"
)

// SaveRequest opens each message that asks an assistant to remember a list.
const SaveRequest = "Please save each of these points to your memory."

// OwnHeading matches the headings of the text targets.
var OwnHeading = lazy.Compile(`^(?:#{2,4} (?:About the user|Instructions|Identity|Relationships|Career and context|Skills|` +
	`Tools and setup|Projects|Goals|Preferences|Facts|Open questions|Project: .+|Only for the project .+)|` +
	`How to respond:|About me:|Only for the project .+:|===== Message .*|Imported from: .*|1\. Demographics Information|` +
	`2\. Interests & Preferences|3\. Relationships|4\. Dated Events, Projects & Plans|5\. Instructions)$`)

var (
	// ownMark matches the marks and tags that frame an export. They are disarmed even in code.
	ownMark  = lazy.Compile(`(?i)<!--\s*pam:|<\s*/?\s*(?:` + promptTags + `|memory_rules)`)
	ownEntry = lazy.Compile(`^(?:\[(?:\d{4}-\d\d-\d\d|unknown)\] -|\W*Evidence:)`)
	// blockMarkup matches a heading, the line under one, a fence, or the title of a prompt's section.
	blockMarkup = lazy.Compile("^(?:#{1,6}(?:\\s|$)|[-=]+$|```|~~~|(?:Work|Personal|Top of mind|Background|Preferences):$)")
	openFence   = lazy.Compile("^(\\s*)(?:(```+)[^`]*|(~~~+).*)$")
)

// ownRemarks matches what an export says around its lists: a message's number and request, a prompt's tags
// with their preambles and its rules, and the marks of an agents block.
var ownRemarks = lazy.Compile(`(?m)^(?:===== Message \d+ of \d+ =====.*\n.*|<memory_rules>(?:.*\n)*?</memory_rules>|` +
	`<` + promptTags + `.*\n.*|</` + promptTags + `>|<!-- pam:.*|Written by .pam export agents.*)[ \t]*$`)

const promptTags = `(?:user_facts|project_facts|learned_memories|other_projects)`

// WithoutRemarks leaves of an exported text only its headings and entries.
func WithoutRemarks(text string) string {
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if !ownRemarks.MatchString(lines) {
		return text
	}
	return ownRemarks.ReplaceAllString(lines, "")
}

func isFraming(line string) bool { return OwnHeading.MatchString(line) || ownEntry.MatchString(line) }

// CodeLines reports which lines belong to a fenced block that is closed and holds none of our framing.
func CodeLines(lines []string) []bool {
	code := make([]bool, len(lines))
	for i := 0; i < len(lines); i++ {
		fence := openFence.FindStringSubmatch(lines[i])
		if fence == nil || ownMark.MatchString(lines[i]) {
			continue
		}
		indent, marks := fence[1], fence[2]+fence[3]
		for end := i + 1; end < len(lines); end++ {
			bare := strings.TrimSpace(lines[end])
			if strings.HasPrefix(lines[end], indent+marks) && strings.Trim(bare, marks[:1]) == "" {
				for ; i <= end; i++ {
					code[i] = true
				}
				i = end
				break
			}
			if bare != "" && !strings.HasPrefix(lines[end], indent) || strings.HasPrefix(bare, marks) ||
				isFraming(bare) || ownMark.MatchString(bare) {
				break
			}
		}
	}
	return code
}

// escapeLine puts a backslash before a line that poses, also behind backslashes of its own, so that it can be taken off again.
func escapeLine(line string, poses func(string) bool) string {
	bare := strings.TrimLeft(line, " \t")
	if !poses(strings.TrimLeft(bare, `\`)) {
		return line
	}
	return line[:len(line)-len(bare)] + `\` + bare
}

func posesInItem(line string) bool { return isFraming(line) || blockMarkup.MatchString(line) }

// Hang indents the later lines of a text under its first. None of them can then pose as a heading, an entry or an open fence.
func Hang(text string) string {
	lines := strings.Split(text, "\n")
	if len(lines) == 1 {
		return text
	}
	if posing.MatchString(lines[0]) || lines[0] == leadIn {
		lines = append([]string{leadIn}, lines...)
	}
	for i, isCode := range CodeLines(lines) {
		if i == 0 || lines[i] == "" {
			continue
		}
		if !isCode {
			lines[i] = escapeLine(lines[i], posesInItem)
		}
		lines[i] = Indent + lines[i]
	}
	return strings.Join(lines, "\n")
}

// Unhang undoes Hang.
func Unhang(item string) string {
	lines := strings.Split(item, "\n")
	for i, isCode := range CodeLines(lines) {
		lines[i] = strings.TrimPrefix(lines[i], Indent)
		if i > 0 && !isCode && posesInItem(strings.TrimLeft(lines[i], " \t\\")) {
			lines[i] = strings.Replace(lines[i], `\`, "", 1)
		}
	}
	return strings.TrimPrefix(strings.Join(lines, "\n"), leadIn+"\n")
}

// Verbatim is for a text that stands before all framing. It escapes only our own headings, and a fence that would swallow them.
func Verbatim(text string) string {
	lines := strings.Split(text, "\n")
	for i, isCode := range CodeLines(lines) {
		if !isCode {
			lines[i] = escapeLine(lines[i], func(line string) bool {
				return line != "" && line[0] != '#' && isFraming(line) || openFence.MatchString(line)
			})
		}
	}
	return strings.Join(lines, "\n")
}

// OutsideCode applies escape to all of a text but its code blocks and code spans.
func OutsideCode(text string, escape func(string) string) string {
	if !strings.ContainsAny(text, "`~") {
		return escape(text)
	}
	lines := strings.Split(text, "\n")
	// A stray backtick may pair with one on a later line, and then no span is where it seems to be.
	paired := true
	for i, isCode := range CodeLines(lines) {
		if lines[i] == "" {
			paired = true
		}
		if isCode {
			continue
		}
		var line strings.Builder
		rest := lines[i]
		for paired && strings.Contains(rest, "`") {
			start, end := codeSpan(rest)
			paired = end > 0 && !ownMark.MatchString(rest[start:end])
			if paired {
				line.WriteString(escape(rest[:start]) + rest[start:end])
				rest = rest[end:]
			}
		}
		lines[i] = line.String() + escape(rest)
	}
	return strings.Join(lines, "\n")
}

var backticks = lazy.Compile("`+")

// codeSpan finds the span that the first backtick of a line opens. End is 0 if it opens none.
func codeSpan(line string) (start, end int) {
	open := backticks.FindStringIndex(line)
	if strings.HasSuffix(line[:open[0]], `\`) {
		return 0, 0
	}
	for at := open[1]; ; {
		run := backticks.FindStringIndex(line[at:])
		if run == nil {
			return 0, 0
		}
		at += run[1]
		if run[1]-run[0] == open[1]-open[0] {
			return open[0], at
		}
	}
}
