package pasted

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/text/lazy"
)

var (
	// jsonStart matches a line that opens an object, or an array of anything but numbers.
	jsonStart = lazy.Compile(`(?m)^[ \t]*(?:\{\s*["}]|\[\s*[{"\]])`)
	wordBreak = lazy.Compile(`(\p{Ll})(\p{Lu})|[_-]`)
	// serialKey matches a key that only counts or identifies.
	serialKey = lazy.Compile(`^(?:(?:mem|memory|entry|item|fact|m) ?)?\d+$|^[\da-f ]{32,36}$`)
	// asideKey matches a key whose value describes the list or a record, and not the person.
	asideKey = lazy.Compile(`^(?:(?:\w+ )?id|uuid|index|version|count|total(?: \w+)?|(?:is )?complete|confidence|status|source|` +
		`platform|assistant|model|tags|metadata|(?:export|generated|updated|created)\w*(?: \w+)?)$`)

	textKeys     = []string{"memory", "content", "text", "fact", "entry", "statement", "instruction", "value", "description", "summary"}
	dateKeys     = []string{"date", "created at", "created", "saved at", "date saved", "saved", "timestamp", "updated at"}
	headingKeys  = []string{"category", "section", "heading", "type", "kind", "topic"}
	remarkKeys   = []string{"note", "comment", "message", "title", "description", "disclaimer"}
	evidenceKeys = []string{"evidence", "quote", "reason"}
)

// maxDepth is more than any list nests.
const maxDepth = 12

// A jsonList gathers the entries of JSON values.
type jsonList struct {
	*list
	// named is whether a key says that these are memories, and foreign whether one says that they are something else.
	named, foreign bool
	// sentences counts the entries that are more than a name or a value.
	sentences int
}

// parseJSON reads a list in JSON, with any talk and fences around it. It returns nil for a text that is something else,
// such as a list that quotes some JSON.
func parseJSON(text string) (*list, error) {
	var values []json.RawMessage
	var around strings.Builder
	var damage error
	rest := text
	for at := jsonStart.FindStringIndex(rest); at != nil; at = jsonStart.FindStringIndex(rest) {
		around.WriteString(rest[:at[0]])
		rest = rest[at[0]:]
		var value json.RawMessage
		decoder := json.NewDecoder(strings.NewReader(rest))
		if err := decoder.Decode(&value); err != nil {
			damage = errors.New("it looks like JSON that is damaged or cut off; ask for the list again")
			break
		}
		values = append(values, value)
		rest = rest[decoder.InputOffset():]
	}
	if values == nil && damage == nil {
		return nil, nil
	}
	talk := slices.DeleteFunc(splitLines(around.String()+rest), func(ln line) bool { return fence.MatchString(ln.text) })
	isQuoted := len(talk) > 1 && 2*around.Len() > len(text)
	switch {
	case slices.ContainsFunc(talk, isItem), damage == nil && lookOf(talk) != "", damage != nil && isQuoted:
		return nil, nil
	case damage != nil:
		return nil, damage
	}
	isQuoted = len(talk) > 1 && 2*(around.Len()+len(rest)) > len(text)
	j := jsonList{list: newList()}
	for _, ln := range talk {
		if match := origin.FindStringSubmatch(ln.text); match != nil {
			j.platform = platformOf(match[1])
		} else {
			j.skipped[remarkReason]++
		}
	}
	for _, value := range values {
		j.value(value, section{}, 0)
	}
	if isQuoted && !j.named && j.sentences == 0 {
		return nil, nil
	}
	if j.foreign || !j.named && (len(j.entries) == 0 || 2*j.sentences <= len(j.entries)) {
		return nil, errors.New("it looks like JSON data, not a list of memories")
	}
	j.tidy()
	return j.list, nil
}

func (j *jsonList) value(value []byte, under section, depth int) {
	var items []json.RawMessage
	switch {
	case depth > maxDepth:
		j.foreign = true
	case jsonedit.IsObject(value):
		j.object(value, under, depth)
	case json.Unmarshal(value, &items) == nil:
		under.inArray = true
		for _, item := range items {
			j.value(item, under, depth+1)
		}
	default:
		j.add(scalar(value), under)
	}
}

// scalar returns the text of a string, number or boolean, and otherwise "".
func scalar(value []byte) (text string) {
	if len(value) == 0 || value[0] == '{' || value[0] == '[' {
		return ""
	}
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return strings.TrimSpace(text)
}

// spaced spells "created_at" and "createdAt" as words.
func spaced(key string) string { return strings.TrimSpace(wordBreak.ReplaceAllString(key, "$1 $2")) }

// add takes a string as an entry or, if it holds a list or a rating, as a text of its own.
func (j *jsonList) add(text string, under section) {
	if !strings.ContainsFunc(text, unicode.IsLetter) {
		return
	}
	lines := splitLines(text)
	if len(lines) > 1 && (isItem(lines[0]) || rating.MatchString(lines[len(lines)-1].text)) {
		if !isItem(lines[0]) {
			lines[0].text = "- " + lines[0].text
		}
		assignRoles(lines)
		before := len(j.entries)
		j.take(lines, under, nil)
		for _, e := range j.entries[before:] {
			e.line, e.end = 0, 0
			j.sentences++
		}
		return
	}
	when, text, _ := cutDate(bullet.ReplaceAllString(text, ""))
	j.entries = append(j.entries, &entry{text: text, date: when, section: under})
	if length(text) > 1 {
		j.sentences++
	}
}

// A record is an object's members by their keys, as words in lower case.
type record map[string][]byte

// cut removes the first of these members that has a text, and returns that.
func (r record) cut(keys ...string) string {
	for _, key := range keys {
		if text := scalar(r[key]); text != "" {
			delete(r, key)
			return text
		}
	}
	return ""
}

// cutDetails removes the members that only qualify a record's text, such as "importance": "high", and returns them.
func (r record) cutDetails() string {
	var details []string
	for _, key := range slices.Sorted(maps.Keys(r)) {
		if text := scalar(r[key]); text != "" && length(text) <= 2 && !asideKey.MatchString(key) {
			details = append(details, key+": "+r.cut(key))
		}
	}
	return strings.Join(details, "; ")
}

// isOfAChat reports whether the record is a conversation or a turn of one, whose words are no memories.
func (r record) isOfAChat() bool {
	speaker := strings.ToLower(cmp.Or(scalar(r["role"]), scalar(r["sender"])))
	return slices.Contains([]string{"user", "assistant", "system", "human"}, speaker) ||
		jsonedit.IsObject(r["mapping"]) || r["query"] != nil && r["answer"] != nil
}

// isOfAProgram reports whether the record is a schema, a manifest or a line of a log.
func (r record) isOfAProgram() bool {
	return r["$schema"] != nil || r["schema version"] != nil || r["dependencies"] != nil || r["level"] != nil && r["msg"] != nil
}

func (j *jsonList) object(value []byte, under section, depth int) {
	members, err := jsonedit.Parse(value)
	r := record{}
	for _, member := range members {
		r[strings.ToLower(spaced(member.Name))] = member.Value
	}
	if err != nil || r.isOfAChat() || r.isOfAProgram() {
		j.foreign = true
		return
	}
	if depth == 0 {
		j.platform = cmp.Or(j.platform, platformOf(r.cut("imported from", "platform", "source", "assistant")))
	}
	if r.cut("deleted", "is deleted") == "true" || slices.Contains([]string{"deleted", "forgotten"}, scalar(r["status"])) {
		j.deleted++
		return
	}
	j.named = j.named || r["memory"] != nil || r["fact"] != nil
	holdsList := slices.ContainsFunc(members, func(m jsonedit.Member) bool {
		return (m.Value[0] == '[' || m.Value[0] == '{') && !asideKey.MatchString(strings.ToLower(spaced(m.Name)))
	})
	hasText := slices.ContainsFunc(textKeys, func(key string) bool { return scalar(r[key]) != "" })
	if hasText || holdsList {
		if title := r.cut(headingKeys...); title != "" {
			under = j.section(title, under)
		}
	}
	before := len(j.entries)
	when, evidence := jsonDate(r), r.cut(evidenceKeys...)
	if hasText && (depth > 0 || !holdsList) {
		label := ""
		if r["value"] != nil || r["description"] != nil {
			label = r.cut("key", "name", "title", "label")
		}
		j.addLabelled(label, r.cut(textKeys...), under)
		if under.inArray || depth == 0 {
			evidence = strings.TrimSpace(evidence + " " + r.cutDetails())
		}
	}
	if depth == 0 && holdsList {
		for r.cut(remarkKeys...) != "" {
			j.fields++
		}
	}
	for _, member := range members {
		if key := strings.ToLower(spaced(member.Name)); r[key] != nil {
			j.member(member, key, under, depth)
		}
	}
	for _, e := range j.entries[before:] {
		// A date at the top is the export's own.
		if depth > 0 || !holdsList {
			e.date, e.evidence = cmp.Or(e.date, when), cmp.Or(e.evidence, evidence)
		}
	}
	// The members of a record such as {"name": "Anna", "relation": "sister"} say nothing apart.
	if parts := j.entries[before:]; len(parts) > 1 && !holdsList && under.inArray && !serialKey.MatchString(members[0].Name) {
		for _, part := range parts[1:] {
			parts[0].text = strings.TrimSuffix(parts[0].text, ".") + "; " + part.text
		}
		j.entries = j.entries[:before+1]
	}
}

func (j *jsonList) member(member jsonedit.Member, key string, under section, depth int) {
	text := scalar(member.Value)
	when, isDate := parseDate(member.Name)
	switch {
	case asideKey.MatchString(key):
		j.fields++
	case isDate || serialKey.MatchString(key):
		under.inArray = true
		before := len(j.entries)
		j.value(member.Value, under, depth+1)
		for _, e := range j.entries[before:] {
			e.date = cmp.Or(e.date, when)
		}
	case text == "" || isKnownHeading(key) && length(text) > 2:
		under = j.section(member.Name, under)
		under.inArray = false
		before := len(j.entries)
		j.value(member.Value, under, depth+1)
		for _, e := range j.entries[before:] {
			if length(e.text) == 1 && !isKnownHeading(key) {
				e.text = spaced(member.Name) + ": " + e.text
			}
		}
	default:
		j.addLabelled(member.Name, text, under)
	}
}

// addLabelled puts a key in front of a value, unless that is a sentence about the person or a record's text.
func (j *jsonList) addLabelled(label, text string, under section) {
	if label == "" || (isStatement(text) || under.inArray) && endsSentence(text) {
		j.add(text, under)
		return
	}
	j.entries = append(j.entries, &entry{text: spaced(label) + ": " + text, section: under})
	if length(text) > 2 && endsSentence(text) {
		j.sentences++
	}
}

// section is what a key says about the values under it. One that gives no type keeps that of the key above.
func (j *jsonList) section(key string, above section) section {
	title := spaced(key)
	j.named = j.named || isKnownHeading(title)
	s := translatedSection(title)
	if s.kind == "" {
		s.kind, s.broad = above.kind, above.broad
	}
	s.usage = s.usage || above.usage
	s.inArray = above.inArray
	return s
}

// jsonDate takes a record's date out of it: a text, or seconds since 1970.
func jsonDate(r record) date {
	translated := slices.DeleteFunc(slices.Sorted(maps.Keys(r)), func(key string) bool { return !dateWord.MatchString(key) })
	for _, key := range slices.Concat(dateKeys, translated) {
		text := scalar(r[key])
		var seconds float64
		if json.Unmarshal(r[key], &seconds) == nil && seconds > 1e9 && seconds < 1e10 {
			text = time.Unix(int64(seconds), 0).UTC().Format(time.DateOnly)
		}
		if when, ok := parseDate(text); ok {
			delete(r, key)
			return when
		}
	}
	return date{}
}
