package agents

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"

	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/times"
	"github.com/pam/pam/internal/wording"
)

// A rule is a paragraph, an item of a list or a row of a table, as it was written and with what belongs to it.
type rule struct {
	text string
	// headings are those above it, from the outermost.
	headings []string
	// whole marks a heading that has nothing below it, and is itself the rule.
	whole bool
	// chapter counts the headings of the first level before it.
	chapter    int
	observed   time.Time
	superseded bool
}

func (r rule) heading() string {
	if len(r.headings) == 0 {
		return ""
	}
	return r.headings[len(r.headings)-1]
}

func parse(markdown string) ast.Node {
	return goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader([]byte(markdown)))
}

var (
	// observation is the comment that OpenClaw puts before a bullet.
	observation = lazy.Compile(`^<!--\s*observed:\s*(\S+)\s*\|\s*status:\s*(\w+)\s*-->`)
	// commentOrTag also matches a line of tags, such as <details>, which would hide the Markdown below it from the parser.
	commentOrTag = lazy.Compile(`(?m)<!--(?s:.*?)(?:-->|\z)|^[ \t]*(?:</?[\w-]+(?:\s[^<>\n]*)?/?>[ \t]*)+$`)
)

// withoutComments removes the HTML comments that are not in code, as the agents do.
func (r *reader) withoutComments(markdown string) string {
	var kept strings.Builder
	done := 0
	clean := func(start, stop int) {
		if start < done {
			return
		}
		kept.WriteString(markdown[done:start])
		kept.WriteString(commentOrTag.ReplaceAllStringFunc(markdown[start:stop], func(found string) string {
			switch {
			case observation.MatchString(found):
				return found + "\n"
			case !strings.HasPrefix(found, "<!--"):
			case strings.HasSuffix(found, "-->"):
				r.out.Skip(1, "comment", "hidden from the agent too")
			default:
				r.out.Lose(r.file.Path, 1+strings.Count(markdown[:start], "\n"), errors.New("an unclosed comment hides the rest"))
			}
			return ""
		}))
		done = stop
	}
	_ = ast.Walk(parse(markdown), func(node ast.Node, entering bool) (ast.WalkStatus, error) { // It returns no error.
		if block, ok := node.(*ast.HTMLBlock); ok && entering && block.Lines().Len() > 0 {
			clean(block.Lines().At(0).Start, max(block.Lines().At(block.Lines().Len()-1).Stop, block.ClosureLine.Stop))
		} else if inline, ok := node.(*ast.RawHTML); ok && entering && strings.HasPrefix(markdown[inline.Segments.At(0).Start:], "<!--") {
			clean(inline.Segments.At(0).Start, inline.Segments.At(inline.Segments.Len()-1).Stop)
		}
		return ast.WalkContinue, nil
	})
	return kept.String() + markdown[done:]
}

// A splitter turns the blocks of a document into rules.
type splitter struct {
	markdown string
	rules    []rule
	// next has what is known of the next rule before its text.
	next   rule
	levels []int
	// first is the index of the first rule under the present heading.
	first int
}

// labelLevel ranks a line in bold below every heading.
const labelLevel = 7

var (
	boldLine = lazy.Compile(`^(?:\*\*|__)([^*_\n]+?):?(?:\*\*|__):?$`)
	leadsIn  = lazy.Compile(`[:：][*_]*$`)
	// explains matches a paragraph that makes no sense without the rule before it.
	explains = lazy.Compile(`(?i)^[*_]*(?:why|how to apply|reason|(?:for )?examples?|` +
		`good|bad|instead|otherwise|or|then)[*_]*[:,]`)
	// fileTitle matches a heading that names the file, and so says nothing of its rules.
	fileTitle  = lazy.Compile(`(?i)^(?:claude|agents|gemini|user|memory)[.\w]*\.md\b`)
	itemMarker = lazy.Compile(`^[ \t]*(?:[-*+]|\d+[.)])[ \t]*`)
	quoteMark  = lazy.Compile(`(?m)^ {0,3}> ?(?:\[!\w+\]\s*)?`)
	summaryTag = lazy.Compile(`</?summary>`)
)

func split(markdown string) []rule {
	s := splitter{markdown: markdown}
	for node := parse(markdown).FirstChild(); node != nil; node = node.NextSibling() {
		s.block(node)
	}
	return s.rules
}

func (s *splitter) block(node ast.Node) {
	written := s.written(node)
	follows := len(s.rules) > s.first
	announced := follows && leadsIn.MatchString(s.rules[len(s.rules)-1].text) && node.PreviousSibling().Kind() != ast.KindList &&
		!observation.MatchString(s.written(node.PreviousSibling()))
	switch node := node.(type) {
	case *ast.Heading:
		s.heading(node)
	case *ast.ThematicBreak, *ast.LinkReferenceDefinition:
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		s.add(written, follows)
	case *ast.List:
		if announced || node.IsOrdered() && wording.NamesSteps(s.next.heading()) {
			s.add(written, announced)
			return
		}
		for item := node.FirstChild(); item != nil; item = item.NextSibling() {
			s.add(withoutMarker(s.written(item)), false)
		}
	case *tables.Table:
		if announced {
			s.add(written, true)
		} else {
			s.table(node, follows)
		}
	case *ast.Blockquote:
		s.add(strings.TrimSpace(quoteMark.ReplaceAllString(written, "")), announced)
	default:
		s.paragraph(node, strings.TrimSpace(summaryTag.ReplaceAllString(written, "**")), follows)
	}
}

func (s *splitter) paragraph(node ast.Node, written string, follows bool) {
	next := node.NextSibling()
	if seen := observation.FindStringSubmatch(written); seen != nil {
		s.next.observed, s.next.superseded = times.Parse(seen[1]), !strings.EqualFold(seen[2], "active")
	} else if label := boldLine.FindStringSubmatch(written); label != nil && next != nil && next.Kind() == ast.KindList &&
		!strings.ContainsAny(label[1], ".!") {
		s.enter(labelLevel, label[1])
	} else {
		if len(s.levels) > 0 && s.levels[len(s.levels)-1] == labelLevel {
			s.leave(labelLevel) // A label holds for its list alone.
		}
		s.add(written, follows && explains.MatchString(written))
	}
}

func (s *splitter) heading(node *ast.Heading) {
	title := strings.Trim(plain.Collapse(string(node.Lines().Value([]byte(s.markdown)))), "*_: ")
	if node.Level == 1 && fileTitle.MatchString(title) {
		title = ""
	}
	s.enter(node.Level, title)
	if node.Level == 1 {
		s.next.chapter++
	}
	next, isHeading := node.NextSibling().(*ast.Heading)
	if isEmpty := node.NextSibling() == nil || isHeading && next.Level <= node.Level; isEmpty && wording.IsOrder(title) {
		s.add(title, false)
		s.rules[len(s.rules)-1].whole = true
	}
}

func (s *splitter) enter(level int, title string) {
	s.leave(level)
	s.levels = append(s.levels, level)
	s.next.headings = append(slices.Clip(s.next.headings), title)
	s.first = len(s.rules)
}

func (s *splitter) leave(level int) {
	open, _ := slices.BinarySearch(s.levels, level)
	s.levels, s.next.headings = s.levels[:open], s.next.headings[:open]
}

// table makes a rule of each row, with the columns' names. A table after other rules is not what their heading speaks of.
func (s *splitter) table(table *tables.Table, follows bool) {
	header := s.cells(table.FirstChild())
	for row := table.FirstChild().NextSibling(); row != nil; row = row.NextSibling() {
		var fields []string
		for i, cell := range s.cells(row) {
			if cell != "" && i < len(header) {
				fields = append(fields, plain.Join(": ", header[i], cell))
			}
		}
		s.add(strings.Join(fields, "; "), false)
		if follows {
			s.rules[len(s.rules)-1].headings = nil
		}
	}
}

func (s *splitter) cells(row ast.Node) (cells []string) {
	for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
		cells = append(cells, strings.ReplaceAll(strings.TrimSpace(string(cell.Lines().Value([]byte(s.markdown)))), `\|`, "|"))
	}
	return cells
}

// add begins a rule, or continues the last one.
func (s *splitter) add(written string, continues bool) {
	if continues {
		s.rules[len(s.rules)-1].text += "\n\n" + written
		return
	}
	s.next.text = written
	s.rules = append(s.rules, s.next)
	s.next.observed, s.next.superseded = time.Time{}, false
}

// written returns the lines of a block, which last until the next block begins.
func (s *splitter) written(node ast.Node) string {
	start, stop := s.start(node), len(s.markdown)
	for ; node != nil; node = node.Parent() {
		if next := node.NextSibling(); next != nil {
			stop = max(start, s.start(next))
			break
		}
	}
	return strings.TrimRight(s.markdown[start:stop], " \t\n")
}

// start returns where the first line of a block begins.
func (s *splitter) start(node ast.Node) int {
	at := node.Pos()
	switch node.Kind() {
	case tables.KindTable: // The parser cuts these two out of a paragraph, whose position they keep.
		return s.start(node.FirstChild().FirstChild())
	case ast.KindHeading, ast.KindParagraph, ast.KindCodeBlock, tables.KindTableCell:
		if node.Lines().Len() > 0 {
			at = node.Lines().At(0).Start
		}
	}
	return strings.LastIndexByte(s.markdown[:min(max(at, 0), len(s.markdown))], '\n') + 1
}

// withoutMarker takes the bullet off an item, and as much indentation off its later lines.
func withoutMarker(item string) string {
	width := len(itemMarker.FindString(item))
	lines := strings.Split(item[width:], "\n")
	for i, line := range lines[1:] {
		indent := len(line) - len(strings.TrimLeft(line, " "))
		lines[i+1] = strings.TrimPrefix(line, "\t")[min(indent, width):]
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
