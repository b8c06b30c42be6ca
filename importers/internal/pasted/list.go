package pasted

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/schemas"
)

// A list is an assistant's answer, taken apart.
type list struct {
	entries []*entry
	// platform is the one that the text names as its origin.
	platform   string
	unfinished bool
	// skipped counts by reason the lines that were left out, fields the members of JSON objects, and deleted the records marked so.
	skipped         map[string]int
	fields, deleted int
}

func newList() *list { return &list{skipped: map[string]int{}} }

type entry struct {
	text, evidence string
	date           date
	section        section
	// prefix is the date as it stood before the text.
	prefix string
	// line and end are the numbers of the text's first and last line.
	line, end, indent int
	// formerType is the type that release 0.1.0 took from the heading, if the bundle has that reading.
	formerType schemas.MemoryType
	// literal marks a text that "pam export" wrote, to be taken as it stands.
	literal bool
	// prose marks a paragraph, which had neither a bullet nor a date.
	prose bool
	// follows marks a sentence of a summary other than its first.
	follows bool
}

type line struct {
	number, indent int
	text           string
	afterBlank     bool
	fenced         bool
	// outlined is whether the line was looked at for a role. Title is its text without the role's marks.
	outlined bool
	role     role
	title    string
}

func (ln line) body() string { return bullet.ReplaceAllString(ln.text, "") }

var (
	fence    = lazy.Compile("^(?:```|~~~)")
	rule     = lazy.Compile(`^(?:[-*_=—─]\s*){3,}$`)
	bullet   = lazy.Compile(`^(?:[-*+•◦▪‣–]|\d{1,4}[.)])\s+`)
	numbered = lazy.Compile(`^\d{1,4}[.)]\s`)
	citeMark = lazy.Compile(` ?(?:\x{e200}[^\x{e201}\n]*\x{e201}?|(?:file)?cite(?:turn\d+\w+)+(?:L\d+-L\d+)?|` +
		`\[cite(?:_start|: [\d, ]+)\]|【\d[^】\n]*†[^】\n]*】)`)
	colour = lazy.Compile(`\x1b\[[\d;]*m`)
	origin = lazy.Compile(`(?i)^\W*(?:imported from|importiert (?:aus|von)|import[ée] (?:de|depuis)|importado (?:de|desde|do)|` +
		`importato da)\W*:\W*(.+?)\W*$`)
	evidence = lazy.Compile(`(?i)^\W*(?:evidence|beleg|beweis|nachweis|preuve|evid[eê]ncia|prova|bewijs|根拠|証拠|` +
		`근거)\W*?[:：][*_ ]*(.*)$`)
	dateLabel = lazy.Compile(`(?i)[*_ ]*\b(?:date|datum|fecha|data)[*_ ]*:[*_ ]*\[?([^\[\]]+?)\]?\.?$`)
	dateFirst = lazy.Compile(`^(?:\**\[([^\[\]]{1,40})\]\**(?:\s*[-–—:.](?:\s+|$)|\s*[-–—:]|\s+)|` +
		`\**(\d{4}-\d\d-\d\d)\**(?:\s*[-–—:.])?\s+|\**([\pL\d][\pL\d ,./-]{3,24}?)\**(?:\s+[-–—]|:)\s+)`)
	nothing = lazy.Compile(`(?i)^\(?(?:none|n/a|nothing|(?:none|nothing|no (?:\w+ ){0,3}?(?:information|entries|memories|data|` +
		`instructions|relationships))(?: \w+){0,3} (?:found|stored|saved|recorded|available|known))\)?\.?$`)
	remark = lazy.Compile(`(?i)^(?:(?:sure|certainly|of course|absolutely|okay)\b[,!.]|here(?: is| are|['’]s)\b|` +
		`below (?:is|are)\b|(?:the|this) list (?:above )?is (?:not |in)?complete\b|` +
		`(?:I['’]m sorry, but )?I (?:don['’]t|do not) have any (?:\w+ )?memories\b|` +
		`(?:that|this)(?: is|['’]s) (?:the (?:complete|full|whole)|everything|all)\b|(?:i )?hope (?:this|that) helps)`)
	// ownEvidence is what "pam export gemini" puts under an entry, whose text is then to be taken as it stands.
	ownEvidence = lazy.Compile(`^\* Evidence: (?:Remembered by .+|Written by the user)\. Date: \[[^\]]+\]\.$`)
	// strayBreak is a zero-width space, except in scripts that part their words with it.
	strayBreak = lazy.Compile(`(^|[^\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}])\x{200b}+`)
	// An offer reads like an instruction, and within the code block it is one.
	offer = lazy.Compile(`(?i)^(?:let me know|would you like|if you(?:['’]d| would)? (?:like|want))\b`)
)

// parse reads a list, or says what the text looks like instead.
func parse(text string) (*list, error) {
	text = ownMessageHead.ReplaceAllString(text, "")
	rest, later := cutLaterLines(text)
	lines := splitLines(rest)
	// What "pam export" wrote has no other framing than its own, and its entries may say anything.
	foreign := later == nil
	if foreign {
		if l, err := parseJSON(text); l != nil || err != nil {
			return l, err
		}
		look := lookOf(lines)
		if look == "" && isTable(text) {
			look = "a table (CSV)"
		}
		if look != "" {
			return nil, fmt.Errorf("it looks like %s, not a list of memories", look)
		}
	}
	l := newList()
	lines = l.withinFences(lines)
	if foreign {
		assignRoles(lines)
	}
	l.take(lines, section{}, later)
	if foreign {
		l.tidy()
	}
	l.splitProse()
	return l, nil
}

// take adds the entries of some lines. Later has the rest of an exported entry, by the number of its first line.
func (l *list) take(lines []line, current section, later map[int]string) {
	var last *entry
	begin := func(ln line, e entry) {
		e.section, e.line, e.end, e.indent = current, ln.number, ln.number, ln.indent
		if later[ln.number] != "" {
			e.text = wording.Unhang(e.text + later[ln.number])
			e.end += strings.Count(later[ln.number], "\n")
		}
		last = &e
		l.entries = append(l.entries, last)
	}
	open := func(ln line, s section) {
		if current.project != "" && strings.HasPrefix(ln.text, "###") {
			s.project = current.project
		}
		current, last = s, nil
	}
	for i, ln := range lines {
		body := ln.body()
		bulleted := body != ln.text
		when, undated, dated := cutDate(body)
		nested := last != nil && ln.indent > last.indent
		next := line{}
		if i+1 < len(lines) {
			next = lines[i+1]
		}
		introduces := numbered.MatchString(ln.text) && bullet.MatchString(next.text) && !numbered.MatchString(next.text)
		literal, escaped := wording.Unescape(body)
		// What has evidence is an entry, however much it looks like a heading.
		vouched := bulleted && !nested && next.indent > ln.indent &&
			(ownEvidence.MatchString(next.text) || !dated && evidence.MatchString(next.text) && !nothing.MatchString(body))

		isDateLine := nested && bulleted && dateLabel.MatchString(body) && !dated || dateLabel.FindString(body) == body
		isRemark := !bulleted && !dated && (remark.MatchString(body) || !ln.fenced && offer.MatchString(body))
		title, isHeading := heading(ln.text, introduces)
		isHeading = isHeading && !dated && ln.role != asItem && !isBareFact(ln, title, next)
		originMatch, evidenceMatch := origin.FindStringSubmatch(body), evidence.FindStringSubmatch(body)
		switch {
		case bulleted && (escaped || later[ln.number] != "") || vouched:
			begin(ln, entry{text: literal, literal: escaped || ownEvidence.MatchString(next.text)})
		case ln.role == asHeading:
			open(ln, translatedSection(ln.title))
		case skipReasons[ln.role] != "":
			l.skipped[skipReasons[ln.role]]++
		case originMatch != nil:
			l.platform = platformOf(originMatch[1])
		case ln.role == asOrigin:
			l.platform = platformOf(ln.title)
		case ln.role == asEvidence && last != nil:
			when, rest, _ := cutClosingDate(ln.title)
			last.date = cmp.Or(last.date, when)
			last.addEvidence(rest)
		case evidenceMatch != nil && last != nil:
			last.addEvidence(evidenceMatch[1])
		case last != nil && isDateLine && last.takeDate(body):
			last.addEvidence(body)
		case ln.role == asContinuation && last != nil:
			last.add(ln)
			last.prose = false
		case isRemark || when.year == 0 && nothing.MatchString(undated):
			l.skipped[remarkReason]++
		case nested && !dated && (!bulleted || !identity.StandsAlone(body)):
			last.add(ln)
		case isHeading && ln.outlined:
			open(ln, translatedSection(title))
		case isHeading:
			open(ln, sectionOf(title))
		case last != nil && !bulleted && !dated && !ln.afterBlank && ln.fenced == lines[i-1].fenced && last.wrapsInto(body):
			last.add(ln)
		default:
			begin(ln, entry{text: undated, date: when, prefix: strings.TrimSuffix(body, undated), prose: !bulleted && !dated})
		}
	}
}

// isBareFact reports whether a line such as "ADHD" or "- **Vegetarian**" only
// looks like a heading: it names no known section, and no list hangs from it.
func isBareFact(ln line, title string, next line) bool {
	if ln.text[0] == '#' || strings.HasSuffix(strings.TrimRight(ln.text, "*_"), ":") || headingWords.MatchString(title) ||
		sectionOf(title) != (section{title: title}) {
		return false
	}
	if bullet.MatchString(ln.text) {
		return !numbered.MatchString(ln.text) && next.indent <= ln.indent
	}
	return ln.text == title && !isItem(next)
}

func isItem(ln line) bool {
	_, _, dated := cutDate(ln.text)
	return dated || bullet.MatchString(ln.text)
}

// wrapsInto reports whether a line is the rest of the entry. In a list that is
// all in lower case, a small first letter shows nothing.
func (e *entry) wrapsInto(text string) bool {
	startsLower := func(text string) bool { return strings.IndexFunc(text, unicode.IsLower) == 0 }
	return startsLower(text) && !strings.HasSuffix(e.text, ".") && (!e.prose || !startsLower(e.text))
}

func splitLines(text string) (lines []line) {
	// Word and Apple's editors have line breaks of their own.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\v", "\n", "\f", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n",
		"\t", "    ", "\u00a0", " ", "\x1a", "").Replace(text)
	text = strayBreak.ReplaceAllString(text, "$1")
	blank := false
	for i, raw := range strings.Split(citeMark.ReplaceAllString(colour.ReplaceAllString(text, ""), ""), "\n") {
		trimmed := strings.TrimSpace(raw)
		if trimmed == "" || rule.MatchString(trimmed) {
			blank = true
			continue
		}
		lines = append(lines, line{number: i + 1, indent: strings.Index(raw, trimmed), text: trimmed, afterBlank: blank})
		blank = false
	}
	return lines
}

// withinFences drops the talk around a code block. Lines outside it that are
// plainly part of the list stay, since a copy often catches only one fence.
func (l *list) withinFences(lines []line) (kept []line) {
	isFence := func(ln line) bool { return fence.MatchString(ln.text) }
	first := slices.IndexFunc(lines, isFence)
	if first < 0 {
		return lines
	}
	listed := func(ln line) bool {
		_, _, dated := cutDate(bullet.ReplaceAllString(ln.text, ""))
		return dated
	}
	onlyFence := !slices.ContainsFunc(lines[first+1:], isFence)
	// A list that starts above the first fence is not wrapped by it.
	begun := slices.ContainsFunc(lines[:first], isItem)
	inside := onlyFence && begun && !slices.ContainsFunc(lines[first+1:], isItem)
	for _, ln := range lines {
		switch {
		case isFence(ln):
			inside = !inside
		case inside, listed(ln), begun && (isItem(ln) || !onlyFence), origin.MatchString(ln.text), markedHeading.MatchString(ln.text):
			ln.fenced = inside
			kept = append(kept, ln)
		default:
			l.skipped[remarkReason]++
		}
	}
	l.unfinished = inside
	return kept
}

// cutDate takes a date off the front of an entry.
func cutDate(text string) (when date, rest string, ok bool) {
	if match := dateFirst.FindStringSubmatch(text); match != nil {
		if when, ok := parseDate(match[1] + match[2] + match[3]); ok {
			return when, text[len(match[0]):], true
		}
	}
	return date{}, text, false
}

func (e *entry) add(ln line) {
	e.end = ln.number
	if text := ln.body(); text != ln.text {
		e.text += "\n- " + text
	} else {
		e.text = strings.TrimSpace(e.text + " " + text)
	}
}

func (e *entry) addEvidence(text string) {
	if e.takeDate(text) {
		text = dateLabel.ReplaceAllString(text, "")
	}
	e.evidence = strings.TrimSpace(e.evidence + " " + text)
}

// takeDate reads a closing "Date: [2026-01-09]."
func (e *entry) takeDate(text string) bool {
	match := dateLabel.FindStringSubmatch(text)
	if match == nil {
		return false
	}
	when, ok := parseDate(match[1])
	if ok && e.date.year == 0 {
		e.date = when
	}
	return ok
}

// splitProse makes a memory of each sentence of a summary. Without a heading,
// a paragraph is one saved memory, copied from the settings.
func (l *list) splitProse() {
	var entries []*entry
	for _, e := range l.entries {
		if !e.prose || e.section.kind == "" || e.evidence != "" {
			entries = append(entries, e)
			continue
		}
		for _, sentence := range identity.Sentences(e.text) {
			part := *e
			part.text, part.follows = sentence, len(entries) > 0 && entries[len(entries)-1].prose
			entries = append(entries, &part)
		}
	}
	l.entries = entries
}

func platformOf(name string) string {
	name = strings.ToLower(name)
	for _, known := range []string{"chatgpt", "claude", "gemini", "copilot", "grok", "perplexity", "deepseek", "mistral"} {
		if strings.Contains(name, known) {
			return known
		}
	}
	return ""
}
