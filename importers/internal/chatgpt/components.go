package chatgpt

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pam/pam/importers/internal/rawjson"
)

// From October 2026 an answer can be the source of components: Markdown with tags,
// "{@body …}" declarations and "{#each …}" loops. Nothing of it is run here. Only
// literals are looked up, which is enough for the words.

// verbatim matches code, formulas and markers, in which a tag or a brace is none.
const verbatim = "(?s:```.*?(?:```|\\z)|~~~.*?(?:~~~|\\z)|\\$\\$.*?\\$\\$)|`[^`\\n]*`|" +
	`\\\([^\n]*?\\\)|(?s:\\\[.*?\\\])|\x{e200}[^\x{e200}\x{e201}]*\x{e201}`

var (
	verbatimSpan = regexp.MustCompile(verbatim)
	// componentSign is what no answer about XML or JSX has outside its code blocks.
	componentSign = regexp.MustCompile(`\{@body\s|\{#each\s+\[|</box>|<(?:Entity|Cite|AsyncImage|icon)\b[^<>]*/>|` +
		`<(?:box|row|col|grid|card|carousel)\s[^<>]*(?:=\{|\b(?:gap|align|justify)=)`)
	nextConstruct = regexp.MustCompile(verbatim + `|(\{)|(</?[A-Za-z][\w.-]*)[\s/>]`)
	closingTag    = regexp.MustCompile(`</([A-Za-z][\w.-]*)\s*>`)
	attribute     = regexp.MustCompile(`([\w-]+)\s*=\s*["'{]`)
	declaration   = regexp.MustCompile(`(?s)^@\w+\s+(?:(?:const|let|var)\s+)?\[?\s*(\w+)[^=]*=\s*(?:(?:\w+\.)?useState\(\s*)?(.*)`)
	loopHead      = regexp.MustCompile(`(?s)^#each\s+(.*)\s+as\s+(\w+|\[[^\]]*\]|\{[^}]*\})(?:\s*,\s*(\w+))?`)
	loopEdge      = regexp.MustCompile(`\{#each\s|\{/each\}`)
	valuePath     = regexp.MustCompile(`^[A-Za-z_]\w*(?:\??\.\w+|\[\d+\])*`)
	identifier    = regexp.MustCompile(`\w+`)
	blankLines    = regexp.MustCompile(`\n(?:[ \t]*\n)+`)

	inlineComponents = strings.Fields("Entity Cite Link icon badge bold italic underline strikethrough code math " +
		"a b i em strong span sub sup")
	blockComponents = strings.Fields("box row col grid grid-item card carousel carousel-item flow divider spacer title text " +
		"caption label markdown list list-item table table-row table-cell button pressable checkbox radio radio-group " +
		"select slider input textarea form image AsyncImage")
)

// hasComponents goes by the text alone, since the metadata that says so may be absent.
func hasComponents(text string) bool {
	mayOpen := strings.Contains(text, "<") || strings.Contains(text, "{") // ContainsAny takes many times as long.
	if !mayOpen || !slices.ContainsFunc(signWords, func(word string) bool { return strings.Contains(text, word) }) {
		return false
	}
	return componentSign.MatchString(verbatimSpan.ReplaceAllString(text, ""))
}

// signWords spare nearly every answer the regular expressions.
var signWords = strings.Fields("{@body {#each <box <row <col <grid <car <Entity <Cite <AsyncImage <icon")

// A layout reads the words of one answer's components.
type layout struct {
	closed  map[string]bool // the tags that have an end tag
	unknown []string
	loops   []loop
	// budget is the work that is left, in bytes. Loops within loops multiply it.
	budget int
}

// A loop is the rows of an outermost "{#each}", with the line of text before them.
type loop struct {
	after string
	rows  []string
}

// A scope has the source of each variable's value.
type scope map[string]string

// readComponents returns what the source showed, and the components that are not known. Fallback is ChatGPT's own
// rendition, which may be empty and lacks the rows of loops. Source that is too much work is returned as it is.
func readComponents(source, fallback string) (text string, unknown []string) {
	l := &layout{closed: map[string]bool{}, budget: 1<<20 + 50*len(source)}
	for _, match := range closingTag.FindAllStringSubmatch(source, -1) {
		l.closed[match[1]] = true
	}
	text = l.render(source, scope{}, false)
	switch {
	case l.budget < 0:
		return strings.TrimSpace(fallback + "\n\n" + source), []string{"#each"}
	case fallback != "":
		return l.withRows(fallback), nil
	}
	return tidy(text), l.unknown
}

// tidy closes the gaps that tags have left, outside code.
func tidy(text string) string {
	pieces := strings.Split(text, "```")
	for i := 0; i < len(pieces); i += 2 {
		pieces[i] = blankLines.ReplaceAllString(pieces[i], "\n\n")
	}
	return strings.TrimSpace(strings.Join(pieces, "```"))
}

func (l *layout) render(source string, variables scope, inLoop bool) string {
	var out strings.Builder
	var open []string // what ends each open element
	for source != "" && l.budget >= 0 {
		match := nextConstruct.FindStringSubmatchIndex(source)
		if match == nil {
			match = []int{len(source), len(source), -1, -1, -1, -1}
		}
		l.budget -= match[1]
		inside := inLoop || len(open) > 0
		if inside {
			out.WriteString(indentation.ReplaceAllString(source[:match[0]], "\n"))
		} else {
			out.WriteString(source[:match[0]])
		}
		source = source[match[0]:]
		if match[2] < 0 && match[4] < 0 {
			out.WriteString(source[:match[1]-match[0]])
			source = source[match[1]-match[0]:]
			continue
		}
		length := constructLength(source)
		if length == 0 { // It never ends, so it is text.
			l.budget -= len(source)
			out.WriteByte(source[0])
			source = source[1:]
			continue
		}
		construct := source[:length]
		source = source[length:]
		l.budget -= length
		switch {
		case match[4] >= 0:
			var shown string
			shown, open = l.tag(construct, match[5]-match[4], variables, open)
			out.WriteString(shown)
		case strings.HasPrefix(construct, "{#each"):
			var body string
			body, source = cutLoop(source)
			rows := l.rows(construct[1:length-1], body, variables)
			if !inLoop {
				before := strings.TrimSpace(out.String())
				l.loops = append(l.loops, loop{after: before[strings.LastIndexByte(before, '\n')+1:], rows: rows})
			}
			out.WriteString("\n" + strings.Join(rows, "\n") + "\n")
		default:
			out.WriteString(l.expression(construct, variables, inside))
		}
	}
	return out.String()
}

var indentation = regexp.MustCompile(`\n[ \t]+`)

// tag returns what a tag shows, and the ends of the elements that are open after it. Its name ends at nameEnd.
func (l *layout) tag(tag string, nameEnd int, variables scope, open []string) (string, []string) {
	name, isEnd := strings.CutPrefix(tag[1:nameEnd], "/")
	if isEnd {
		if len(open) == 0 {
			return "", nil
		}
		return open[len(open)-1], open[:len(open)-1]
	}
	empty, inline := strings.HasSuffix(tag, "/>"), slices.Contains(inlineComponents, name)
	known := inline || slices.Contains(blockComponents, name)
	if !empty && !l.closed[name] && (inline || !known) {
		return tag, open // Such as List<String>.
	}
	if !known {
		l.unknown = append(l.unknown, name)
	}
	var words []string
	address := ""
	for key, value := range attributes(tag) {
		value = l.resolve(value, variables)
		text := unquote(value)
		// An input's name and value are its state, and an icon's are its picture.
		state := (key == "name" || key == "value") && known && name != "Entity" && name != "badge"
		switch {
		case (key == "url" || key == "href") && strings.HasPrefix(text, "http"):
			address = text
		case state, rawjson.IsMachineKey(key), strings.HasPrefix(key, "on"):
		case rawjson.IsTextKey(key), !known && rawjson.IsProse(key, text):
			words = append(words, shownBy(value)...)
		}
	}
	start, end := strings.Join(words, " "), ""
	if start != "" && !empty {
		start += " "
	}
	if address != "" && name == "Link" {
		start, end = "["+start, "]("+address+")"
	}
	if !inline && known {
		start, end = "\n"+start, "\n"
	} else if !known {
		end = " "
	}
	if empty {
		return start + end, open
	}
	return start, append(open, end)
}

// attributes yields the source of each attribute's value, without its braces.
func attributes(tag string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for {
			match := attribute.FindStringSubmatchIndex(tag)
			if match == nil {
				return
			}
			key, rest := tag[match[2]:match[3]], tag[match[1]-1:]
			length := constructLength(rest)
			value := rest[:length]
			if strings.HasPrefix(value, "{") {
				value = value[1 : length-1]
			}
			if !yield(key, value) {
				return
			}
			tag = rest[length:]
		}
	}
}

// expression returns what braces show. Outside any element, those that mean nothing here are the answer's own.
func (l *layout) expression(braces string, variables scope, inside bool) string {
	code := strings.TrimSpace(braces[1 : len(braces)-1])
	if match := declaration.FindStringSubmatch(code); match != nil {
		variables[match[1]] = l.resolve(match[2], variables)
	}
	if startsWithAny(code, "@#:/") {
		return ""
	}
	_, declared := variables[identifier.FindString(code)]
	if !inside && !declared && constructLength(code) != len(code) || code == "" {
		return braces
	}
	return strings.Join(shownBy(l.resolve(code, variables)), " ")
}

var (
	number      = regexp.MustCompile(`^-?\d+(?:\.\d+)?$`)
	placeholder = regexp.MustCompile(`\$\{[^{}]*\}`)
	quoted      = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`)
)

// shownBy returns the words of a value. Of one that would have to be computed, those are its strings.
func shownBy(value string) (words []string) {
	switch {
	case value == "":
		return nil
	case value[0] == '[' || value[0] == '{':
		return literals(value)
	case number.MatchString(value), constructLength(value) == len(value) && value[0] != '(':
		return []string{unquote(value)}
	}
	for _, text := range quoted.FindAllString(value, -1) {
		words = append(words, unquote(text))
	}
	return words
}

// resolve returns the literal that code begins with or names, or else the code. A method that is called on it is ignored.
func (l *layout) resolve(code string, variables scope) string {
	code = strings.TrimSpace(code)
	if strings.HasPrefix(code, "`") {
		code = placeholder.ReplaceAllStringFunc(code, func(inner string) string {
			return strings.Join(shownBy(l.resolve(inner[2:len(inner)-1], variables)), " ")
		})
	}
	if first := strings.TrimRight(code, "); \n"); number.MatchString(first) {
		return first
	}
	if length := constructLength(code); length > 0 && code[0] != '(' && !strings.HasPrefix(strings.TrimSpace(code[length:]), "+") {
		return code[:length]
	}
	if value, ok := variables[strings.ReplaceAll(code, " ", "")]; ok { // This is how a loop numbers its rows.
		l.budget -= len(value)
		return value
	}
	path := valuePath.FindString(code)
	steps := identifier.FindAllString(path, -1)
	isCall := strings.HasPrefix(code[len(path):], "(")
	if path == "" || path != code && !isCall {
		return code
	}
	if isCall {
		steps = steps[:max(1, len(steps)-1)]
	}
	value := variables[steps[0]]
	for _, step := range steps[1:] {
		l.budget -= len(value)
		value = member(value, step)
	}
	l.budget -= len(value)
	if l.budget < 0 || isCall && !strings.Contains(path, ".") {
		return ""
	}
	return value
}

// rows returns a loop's body once for each element, as the items of a list.
func (l *layout) rows(head, body string, variables scope) (rows []string) {
	match := loopHead.FindStringSubmatch(head)
	if match == nil {
		match = []string{"", "", "_", ""}
	}
	list := elements(l.resolve(match[1], variables))
	if len(list) == 0 { // The list is computed, so only the body's own words are known.
		l.unknown = append(l.unknown, "#each")
		list = []string{""}
	}
	for position, element := range list {
		l.budget -= len(variables) + 1
		if l.budget < 0 {
			return nil
		}
		inner := maps.Clone(variables)
		if index := match[3]; index != "" {
			inner[index], inner[index+"+1"] = strconv.Itoa(position), strconv.Itoa(position+1)
		}
		for i, name := range identifier.FindAllString(match[2], -1) {
			switch match[2][0] {
			case '[':
				inner[name] = member(element, strconv.Itoa(i))
			case '{':
				inner[name] = member(element, name)
			default:
				inner[name] = element
			}
		}
		row := strings.Fields(l.render(body, inner, true))
		if len(row) == 0 {
			row = shownBy(element)
		}
		if len(row) > 0 {
			rows = append(rows, "- "+strings.TrimPrefix(strings.Join(row, " "), "- "))
		}
	}
	return rows
}

// cutLoop splits the source that follows a loop's head at the loop's end.
func cutLoop(source string) (body, rest string) {
	for at, depth := 0, 1; ; {
		edge := loopEdge.FindStringIndex(source[at:])
		if edge == nil {
			return source, ""
		}
		if source[at+edge[0]+1] == '#' {
			depth++
		} else {
			depth--
		}
		if depth == 0 {
			return source[:at+edge[0]], source[at+edge[1]:]
		}
		at += edge[1]
	}
}

// withRows puts each loop that the fallback lacks after the line that it followed, or else at the end.
func (l *layout) withRows(fallback string) string {
	if len(l.loops) == 0 {
		return fallback
	}
	lines, all := strings.Split(fallback, "\n"), letters(fallback)
	keys := make([]string, len(lines))
	for i, line := range lines {
		keys[i] = letters(line)
	}
	from := 0
	for _, loop := range l.loops {
		if !slices.ContainsFunc(loop.rows, func(row string) bool { return !strings.Contains(all, letters(row)) }) {
			continue
		}
		at := len(lines) - 1
		if i := slices.Index(keys[from:], letters(loop.after)); i >= 0 && loop.after != "" {
			at = from + i
			from = at
		}
		missing := slices.DeleteFunc(loop.rows, func(row string) bool { return slices.Contains(keys, letters(row)) })
		lines[at] += "\n\n" + strings.Join(missing, "\n")
	}
	return strings.Join(lines, "\n")
}

// letters returns a text without its punctuation and spaces, in which two renditions differ.
func letters(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "")
}
