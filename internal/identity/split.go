package identity

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Where a text is split decides the ids and hashes of the memories made of it.
// If it were split elsewhere, a purged memory would return as a new one.

var (
	factStart  = regexp.MustCompile(`[.!]\s+((?:The user|User|Forget)(?:['’]s)? )`)
	listMarker = regexp.MustCompile(`^(?:[-*•]|\d{1,3}[.)])\s+`)
	pointsBack = regexp.MustCompile(`(?i)^(?:it|its|this|these|that|they|their|he|his|she|her)\b`)
)

// Facts splits a note into statements that stand alone: at line breaks, and
// before a sentence that starts with "User". A list stays with the line that
// introduces it.
func Facts(note string) []string {
	var facts, lines []string // The lines are those of the last fact, which may yet go on.
	finish := func() {
		if len(lines) > 0 {
			facts = append(facts, strings.Join(lines, "\n"))
		}
	}
	introduced := false
	for line := range strings.Lines(note) {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		if len(lines) > 0 && (introduced && !StandsAlone(line) || leansOnLastLine(line)) {
			lines = append(lines, line)
			continue
		}
		finish()
		introduced = strings.HasSuffix(line, ":")
		if first, _ := utf8.DecodeRuneInString(line); !unicode.IsLetter(first) { // This spares most lines the pattern.
			line = line[len(listMarker.FindString(line)):]
		}
		start := 0
		for _, match := range factStarts(line) {
			facts = append(facts, strings.TrimSpace(line[start:match[2]]))
			start = match[2]
		}
		lines = append(lines[:0], line[start:])
	}
	finish()
	return facts
}

func leansOnLastLine(line string) bool {
	const enough = len("these") + 2*utf8.UTFMax // The pattern need see no more, and costs more on a longer line.
	first, _ := utf8.DecodeRuneInString(line)
	return unicode.IsLower(first) || pointsBack.MatchString(line[:min(len(line), enough)])
}

// factStarts spares most lines the pattern, which would take much of a purge's time.
func factStarts(line string) [][]int {
	if !strings.Contains(line, "The user") && !strings.Contains(line, "User") && !strings.Contains(line, "Forget") {
		return nil
	}
	return factStart.FindAllStringSubmatchIndex(line, -1)
}

// StandsAlone reports whether a line of a list names its own subject.
func StandsAlone(line string) bool { return factStart.MatchString(". " + line) }

var (
	sentenceEnd = regexp.MustCompile(`[.!?]+["'”’)\]*]*\s+|[。！？]+[」』）”]*\s*`)
	// initialism matches "J", "U.S" and "Ph.D", which lack their last full stop.
	initialism    = regexp.MustCompile(`^(?:\pL|(?:\pL{1,2}\.)+\pL{1,2})$`)
	leansOnLast   = regexp.MustCompile(`^(?:It|Its|This|That|These|Those|Both)\b`)
	abbreviations = strings.Fields(`mr mrs ms mx dr prof sr sra jr st mt ft rev hon gen capt lt col sgt inc ltd co corp dept univ
		vs etc cf approx ca est no nr vol fig ave rd blvd jan feb mar apr jun jul aug sep sept oct nov dec bzw mme`)
)

// Sentences splits prose into facts. When in doubt it does not split: after an
// abbreviation or an initial, within brackets, quotes or code, or before a
// sentence such as "This took a year", which says nothing alone.
func Sentences(prose string) []string {
	var sentences []string
	var open enclosure
	start, scanned := 0, 0
	for _, end := range sentenceEnd.FindAllStringIndex(prose, -1) {
		open.scan(prose[scanned:end[1]])
		before, after := prose[scanned:end[0]], prose[end[1]:]
		scanned = end[1]
		next, _ := utf8.DecodeRuneInString(after)
		if open != (enclosure{}) || unicode.IsLower(next) || leansOnLast.MatchString(after[:min(len(after), 8)]) ||
			prose[end[0]] == '.' && endsInAbbreviation(before) {
			continue
		}
		sentences = append(sentences, strings.TrimSpace(prose[start:end[1]]))
		start = end[1]
	}
	if last := strings.TrimSpace(prose[start:]); last != "" {
		sentences = append(sentences, last)
	}
	return sentences
}

// endsInAbbreviation is also true of a number that stands alone, as in a list.
func endsInAbbreviation(text string) bool {
	words := strings.Fields(text)
	if len(words) == 0 {
		return true
	}
	last := strings.TrimLeft(words[len(words)-1], `([*"'“‘`)
	return initialism.MatchString(last) || slices.Contains(abbreviations, strings.ToLower(last)) ||
		len(words) == 1 && strings.Trim(last, "0123456789") == ""
}

// An enclosure is what has been opened and not yet closed.
type enclosure struct {
	brackets    int
	quote, code bool
}

func (e *enclosure) scan(text string) {
	previous := ' '
	for _, r := range text {
		switch r {
		case '(', '[', '“':
			e.brackets++
		case ')', ']', '”':
			e.brackets = max(e.brackets-1, 0)
		case '"':
			e.quote = !e.quote && !unicode.IsDigit(previous) // 27" is inches.
		case '`':
			e.code = !e.code
		}
		previous = r
	}
}

// entryLabel is what memory tools put before an entry: a number and a date, or a remark.
var entryLabel = regexp.MustCompile(`^[ \t]*(?:\d+\.[ \t]+(?:\[[^\]\n]*\]\.?)?|[^:\n]{0,40}#\d+:)[ \t]*`)

// entries splits a text at each line that begins with a label, and leaves the labels out.
func entries(text string) (found []string) {
	start, at := 0, 0
	for line := range strings.Lines(text) {
		// Every label has a "#" or begins with a number, and most lines do neither.
		if bare := strings.TrimLeft(line, " \t"); strings.Contains(bare, "#") || bare != "" && '0' <= bare[0] && bare[0] <= '9' {
			if label := entryLabel.FindString(line); label != "" {
				found = append(found, text[start:at])
				start = at + len(label)
			}
		}
		at += len(line)
	}
	return append(found, text[start:])
}

// Pieces returns the parts of a text that an importer may have made memories of.
// A wording that is known only by its content hash is looked for among them.
func Pieces(text string) []string {
	var found []string
	add := func(pieces ...string) {
		for _, piece := range pieces {
			// Each way of splitting a plain text gives the whole of it, which need be listed only once.
			if piece := strings.TrimSpace(piece); piece != "" && (found == nil || piece != found[0]) {
				found = append(found, piece)
			}
		}
	}
	if !strings.ContainsAny(text, " \t\n\f\r#`") { // Most metadata is one word, in which no rule finds a place to split.
		add(text)
		return found
	}
	for _, entry := range entries(text) {
		add(entry)
		add(Facts(entry)...)
	}
	add(strings.Split(text, "```")...)
	return found
}
