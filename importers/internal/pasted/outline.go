package pasted

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/internal/wording"
)

// A role is what a line's place in the whole text shows it to be. A line without one is judged by its own words.
type role int

const (
	noRole role = iota
	asItem
	asHeading
	asContinuation
	asEvidence
	asOrigin
	asMarker
	asRating
	asRemark
)

// The reasons for which lines are left out.
const (
	remarkReason = "the assistant's remarks around the list"
	markerReason = "marks that frame the list"
	ratingReason = "the assistant's confidence in an entry"
	usageReason  = "statistics of the device and the app's use, or excerpts of recent chats"
)

var skipReasons = map[role]string{asMarker: markerReason, asRating: ratingReason, asRemark: remarkReason}

const ratingPattern = `[*_]*{confidence}(?: level| score)?[*_]*\s*[=:：][*_ ]*(?:(?:very )?{level}|[\d.,]+ ?%?)[*_]*`

var (
	marker = lazy.Compile(`^(?:[^\pL\d]*|</[\pL_ -]+>|\[/[\pL_ -]+\]|<!--.*-->|\W*(?:BEGIN|START|END)(?:[-_ ]+[A-Z\d]+)*\W*|` +
		`\W*[A-Z_ -]+[-_ ](?:BEGIN|START|END)\W*|(?i:[-=<\[(*#]+ ?(?:begin|start|end)\b[\w -]{0,30}[-=>\])*#]+|` +
		`(?:begin|start|end)(?: of)?(?: the)?[-_ ](?:memor(?:y|ies)|list|export)(?: \w+)?\.?|` +
		`(?:generated|exported|export date|last updated|total (?:entries|memories))(?: on| at)?: [\dTZ:. /-]+))$`)
	// framed matches a title in brackets, in a tag, or between rules.
	framed = lazy.Compile(`^\**(?:\[+([^\[\]]+)\]+|【([^【】]+)】|<+([\pL_ -]+)(?: \w+="[^"]*")*>+|` +
		`[-=~─━═—]{2,}\s*(.+?)\s*[-=~─━═—]{2,})[*:：]*$`)
	// ornament matches what stands around a title: a number, markup, an emoji, a colon.
	ornament = lazy.Compile(`^[^\pL\d]*(?:(?:\d{1,2}|[IVX]{1,4}|[一二三四五六七八九十])[.)、．][^\pL\d]*)?|[\s*_#:：]+$`)
	tag      = lazy.Compile(`^\[([^\[\]]+)\]\s*(?:[-–—:]\s+)?(\S.*)$`)

	rating      = pattern(`(?i)^[(\[]?` + ratingPattern + `[)\]]?\.?$`)
	endRating   = pattern(`(?i)(?:\s+[-–—|])?\s*(?:[(\[]` + ratingPattern + `[)\]]|\bconfidence=\w+)\.?$`)
	attribute   = lazy.Compile(`^\pL+=[\pL\d.]+$`)
	labelled    = lazy.Compile(`^[*_]*([\pL\pM][\pL\pM' ]{0,24}?)[*_ ]*[:：][*_ ]*(.+)$`)
	closingDate = lazy.Compile(`[*_ ]*[\pL\pM]+[*_ ]*[:：][*_ ]*\[?([^\[\]:："”»」]+?)\]?[.。]?$`)
	quotation   = lazy.Compile(`["“„«「『].+["”“»」』]`)

	evidenceLabel = pattern(`(?i)^{evidence}$`)
	dateWord      = pattern(`(?i)^{date}$`)
	originLabel   = pattern(`(?i)^{origin}$`)
	unknownLabel  = pattern(`(?i)^\[{unknown}\]\s*[-–—:：.]?\s*`)
	unknownWord   = pattern(`(?i)^{unknown}$`)
	nothingWord   = pattern(`(?i)^[(（]?{nothing}[.。]?[)）]?$`)
	talk          = pattern(`(?i){talk}`)

	// statement matches the start of a fact that leaves its subject out, or names it in another language.
	statement = lazy.Compile(`(?i)^(?:(?:has|is|was|likes|loves|lives|works|prefers|owns|uses|wants|speaks|keeps|always|never|` +
		`der (?:be)?nutzer|el usuario|o usuário|пользователь) |l['’]ut(?:ilisateur|ente) |用户|ユーザーは|사용자는)`)
	// statistic matches what ChatGPT notes of a device and of its use, where no heading says so.
	statistic = lazy.Compile(`(?i)^(?:(?:the )?user(?:['’]s)? (?:.{0,20}(?:device pixel ratio|(?:screen|page) dimensions|` +
		`average (?:conversation depth|message length)|local hour) (?:is|are) .{0,12}\d|account is \d+ weeks old|` +
		`is active \d+ days? in the last|is currently using .{0,20}user agent)|time since user arrived on the page|` +
		`\d+% of previous conversations were|in the last \d+ messages, top topics)`)
	ownName = lazy.Compile(`(?i)^(?:the )?user['’]s name is `)
)

// An outline gives the lines of a text their roles.
type outline struct {
	lines []line
	// listed marks the lines that have a bullet, a number or a date.
	listed []bool
	// quoting counts, by label, the lines that quote somebody.
	quoting map[string]int
}

func assignRoles(lines []line) {
	o := outline{lines: lines, listed: make([]bool, len(lines)), quoting: map[string]int{}}
	for i, ln := range lines {
		lines[i].outlined = true
		o.listed[i] = isItem(ln) || unknownLabel.MatchString(ln.text)
		if match := labelled.FindStringSubmatch(ln.body()); match != nil && quotation.MatchString(match[2]) {
			o.quoting[match[1]]++
		}
	}
	o.findFraming()
	o.findBareHeadings()
	o.findRemarks()
}

// findFraming finds what a line's own shape shows, and what hangs from an item.
func (o outline) findFraming() {
	parent := -1
	for i := range o.lines {
		ln := &o.lines[i]
		body := ln.body()
		nested := parent >= 0 && ln.indent > o.lines[parent].indent
		beneath := parent >= 0 && !ln.afterBlank && !o.listed[i]
		_, escaped := wording.Unescape(body)
		label := labelled.FindStringSubmatch(body)
		switch {
		case escaped:
		case wording.FramesPrompt(ln.text):
			ln.role, parent = asMarker, -1
		case rating.MatchString(body), beneath && o.listed[parent] && !nested && attribute.MatchString(body):
			ln.role = asRating
			o.closeItem(parent, i)
		case label != nil && originLabel.MatchString(label[1]):
			ln.role, ln.title = asOrigin, label[2]
		case label != nil && (nested || beneath && o.listed[parent]) && o.isEvidence(label[1], label[2], nested):
			ln.role, ln.title = asEvidence, label[2]
			if dateWord.MatchString(label[1]) {
				ln.title = body
			}
		case nested && !bullet.MatchString(ln.text) && (!o.listed[i] || ln.text[0] != '[') && !marker.MatchString(ln.text):
			ln.role = asContinuation
			if above := o.lines[i-1]; above.role == asEvidence && ln.indent > above.indent {
				ln.role, ln.title = asEvidence, body
			}
		case nested && o.listed[i]:
			if o.isDated(parent) && !o.isDated(i) && endsIn(o.lines[parent].text, ":：") {
				ln.role = asContinuation
			}
		case !o.listed[i] && marker.MatchString(ln.text):
			ln.role, parent = asMarker, -1
		case nothingWord.MatchString(body):
			ln.role = asRemark
		case o.takeHeading(i):
			parent = -1
		case numbered.MatchString(ln.text) && isStatement(body):
			ln.role, parent = asItem, i
		case !o.listed[i] && (strings.HasSuffix(ln.text, ":") || o.looksLikeHeading(i)):
			parent = -1
		case o.listed[i] || !beneath || !o.listed[parent]:
			parent = i
		}
	}
}

func isStatement(text string) bool { return identity.StandsAlone(text) || statement.MatchString(text) }

func (o outline) looksLikeHeading(i int) bool {
	_, ok := heading(o.lines[i].text, false)
	return ok
}

// closeItem gives an item the lines between it and its rating, which are the assistant's grounds for it.
func (o outline) closeItem(item, end int) {
	if item < 0 || !o.listed[item] {
		return
	}
	// An item with several ratings is gone through once.
	for i := end - 1; i > item && o.lines[i].role != asRating; i-- {
		switch ln := &o.lines[i]; {
		case ln.role != noRole || o.listed[i]:
		case i == item+1 && strings.IndexFunc(ln.text, unicode.IsLower) == 0:
			ln.role = asContinuation
		default:
			ln.role, ln.title = asEvidence, ln.text
		}
	}
}

// isEvidence knows a label by its word or, in any language, by a quotation with a date or under the same label as others.
func (o outline) isEvidence(label, text string, nested bool) bool {
	if dateWord.MatchString(label) {
		_, _, dated := cutClosingDate(label + ": " + text)
		return dated
	}
	_, _, dated := cutClosingDate(text)
	quotes := quotation.MatchString(text)
	return evidenceLabel.MatchString(label) && (nested || quotes || dated) ||
		quotes && (dated || nested && o.quoting[label] > 1) || nested && dated && strings.Contains(text, "[")
}

// cutClosingDate takes "Date: [2026-01-09]." off the end of a text, whatever the label's language.
func cutClosingDate(text string) (when date, rest string, ok bool) {
	if match := closingDate.FindStringSubmatch(text); match != nil {
		if when, ok := parseDate(match[1]); ok {
			return when, strings.TrimSuffix(text, match[0]), true
		}
		if unknownWord.MatchString(match[1]) {
			return date{}, strings.TrimSuffix(text, match[0]), true
		}
	}
	return date{}, text, false
}

// takeHeading marks a heading that is framed, or made of known words, and reports whether the line is one.
func (o outline) takeHeading(i int) bool {
	ln := &o.lines[i]
	if match := framed.FindStringSubmatch(ln.text); match != nil && !o.listed[i] {
		title := strings.ReplaceAll(strings.TrimSpace(strings.Join(match[1:], "")), "_", " ")
		if _, isDate := parseDate(title); !isDate && length(title) <= 6 && !isStatement(title) {
			ln.role, ln.title = asHeading, title
			return true
		}
	}
	title := ornament.ReplaceAllString(ln.text, "")
	if i+1 == len(o.lines) || length(title) > 8 {
		return false
	}
	next := o.lines[i+1]
	// Among its like, "2. Family" is an item.
	among := o.listed[i] && (!numbered.MatchString(ln.text) || numbered.MatchString(next.text) && next.indent <= ln.indent)
	among = among && (next.indent <= ln.indent || !bullet.MatchString(next.text) || !isStatement(next.body()))
	if among || !isKnownHeading(title) && (!strings.HasSuffix(ln.text, "：") || o.listed[i] || !o.listed[i+1]) {
		return false
	}
	ln.role, ln.title = asHeading, title
	return true
}

// findBareHeadings finds headings of unknown words: short lines, set apart, from which a list hangs. One such line
// above a few words may be a fact with its details, so it takes dated entries, or sentences and a second heading.
func (o outline) findBareHeadings() {
	var found []int
	headings := 0
	for i, ln := range o.lines {
		if ln.role == asHeading {
			headings++
		}
		apart := i == 0 || ln.afterBlank || o.lines[i-1].role != noRole || endsSentence(o.lines[i-1].text)
		if ln.role == noRole && !o.listed[i] && apart && i+1 < len(o.lines) && o.listed[i+1] && length(ln.text) <= 4 &&
			!endsSentence(ln.text) && !strings.ContainsAny(ln.text, ":：0123456789") && !isStatement(ln.text) &&
			strings.IndexFunc(ln.text, unicode.IsLower) != 0 && !o.looksLikeHeading(i) {
			found = append(found, i)
		}
	}
	for _, i := range found {
		first := o.lines[i+1].body()
		_, _, dated := cutDate(first)
		if dated || unknownLabel.MatchString(first) || headings+len(found) > 1 && (endsSentence(first) || length(first) > 2) {
			o.lines[i].role, o.lines[i].title = asHeading, ornament.ReplaceAllString(o.lines[i].text, "")
		}
	}
}

func endsSentence(text string) bool { return endsIn(text, ".!?。！？؟।") }

func endsIn(text, marks string) bool {
	text = strings.TrimRight(text, "*_ ")
	return strings.TrimRight(text, marks) != text
}

// findRemarks finds the prose before a list, between a heading and its items, and after the list. A fact can stand
// there too, so a remark must also ask, announce or speak of the list, unless the items are rated.
func (o outline) findRemarks() {
	isProse := func(i int) bool { return o.lines[i].role == noRole && !o.listed[i] && o.lines[i].text[0] != '#' }
	hasItems := slices.Contains(o.listed, true)
	rated := slices.ContainsFunc(o.lines, func(ln line) bool { return ln.role == asRating })
	greeted := false
	for start := 0; start < len(o.lines); start++ {
		end := start
		for end < len(o.lines) && isProse(end) && (end == start || !hasItems || !o.lines[end].afterBlank || o.lines[start].afterBlank ||
			start == 0) {
			end++
		}
		if end == start {
			continue
		}
		opens, closes := start == 0, end == len(o.lines) || o.lines[end].role == asOrigin
		underHeading := !opens && (o.lines[start-1].role == asHeading || !o.listed[start-1] && o.looksLikeHeading(start-1))
		introduces := underHeading && end < len(o.lines) && o.listed[end]
		trails := closes && !underHeading && o.lines[start].afterBlank
		for i := start; i < end; i++ {
			ln := &o.lines[i]
			speaks := talk.MatchString(ln.text) || opens && strings.ContainsAny(ln.text, "!！")
			isRemark := false
			switch {
			case isStatement(ln.text) || o.looksLikeHeading(i) && !speaks:
			case !hasItems:
				isRemark = i == 0 && speaks && endsIn(ln.text, ":：") || i == len(o.lines)-1 && ln.afterBlank && endsIn(ln.text, "?？")
			case opens:
				isRemark = speaks || rated || endsIn(ln.text, ":：") && end < len(o.lines) && (!o.listed[end] || o.lines[end].afterBlank)
				greeted = greeted || isRemark
			case introduces:
				isRemark = speaks || rated
			case trails:
				isRemark = speaks || greeted && !isProse(start-1) || endsIn(ln.text, "?!？！؟")
			}
			if isRemark {
				ln.role = asRemark
			}
		}
		start = end - 1
	}
}

func (o outline) isDated(i int) bool {
	_, _, dated := cutDate(o.lines[i].body())
	return dated
}

// tidy takes the framing off an entry's own line: an unknown date in another language, a heading as a tag, a rating.
func (e *entry) tidy() {
	e.text = unknownLabel.ReplaceAllString(e.text, "")
	if match := tag.FindStringSubmatch(e.text); match != nil && isKnownHeading(match[1]) && match[2][0] != '(' {
		project := e.section.project
		e.section, e.text = translatedSection(match[1]), match[2]
		e.section.project = project
		if when, rest, dated := cutDate(e.text); dated && e.date.year == 0 {
			e.date, e.text = when, rest
		}
	}
	if endsIn(e.text, ")].") || strings.Contains(e.text, "=") {
		e.text = endRating.ReplaceAllString(e.text, "")
	}
}

// tidy leaves only the entries that say something of the person, without their framing.
func (l *list) tidy() {
	l.entries = slices.DeleteFunc(l.entries, func(e *entry) bool {
		if e.section.usage && !ownName.MatchString(e.text) || statistic.MatchString(e.text) {
			l.skipped[usageReason]++
			return true
		}
		if !e.literal {
			e.tidy()
		}
		return false
	})
}
