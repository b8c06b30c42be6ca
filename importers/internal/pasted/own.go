package pasted

import (
	"regexp"
	"strings"

	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/internal/wording"
)

var ownDatedEntry = lazy.Compile(`^\[(?:\d{4}-\d\d-\d\d|unknown)\] - `)

// ownMessageHead matches the lines that "pam export" puts above the entries of a message.
var ownMessageHead = lazy.Compile(`(?m)^(?:===== Message \d+ of \d+ =====|` + regexp.QuoteMeta(wording.SaveRequest) + `)[ \r]*$`)

// cutLaterLines blanks the indented lines in a text that "pam export" wrote, and returns them by the number of their entry's line.
// Any other text stays as it is: its nested lines must split as they always have, or importing it again would double them.
func cutLaterLines(text string) (rest string, later map[int]string) {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	isEvidence := func(line string) bool { return ownEvidence.MatchString(strings.TrimPrefix(line, "    ")) }
	isEntry := ownDatedEntry.MatchString
	switch first, _, _ := strings.Cut(strings.TrimSpace(text), "\n"); {
	case strings.TrimSpace(first) == "How to respond:":
		isEntry = func(line string) bool { return strings.HasPrefix(line, "- ") }
	case strings.Contains(text, "\n    * Evidence: Remembered by "), strings.Contains(text, "\n    * Evidence: Written by the user."):
		isEntry = func(line string) bool { return strings.HasPrefix(line, "* ") }
	case !strings.HasPrefix(first, "## "):
		return text, nil
	}
	below := map[int][]string{}
	entry := 0
	for i, line := range lines {
		switch {
		case isEntry(line):
			entry = i + 1
		case wording.OwnHeading.MatchString(line), isEvidence(line):
			entry = 0
		case entry > 0 && (line == "" || strings.HasPrefix(line, wording.Indent)):
			below[entry] = append(below[entry], line)
			lines[i] = ""
		case line != "":
			return text, nil
		}
	}
	later = map[int]string{}
	for entry, lines := range below {
		tail := strings.TrimRight("\n"+strings.Join(lines, "\n"), " \n")
		if item := "first" + tail; wording.Hang(wording.Unhang(item)) != item {
			return text, nil // We would have escaped one of these lines.
		}
		later[entry] = tail
	}
	return strings.Join(lines, "\n"), later
}
