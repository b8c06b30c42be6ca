package exporters

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/pam/pam/exporters/internal/target"
	"github.com/pam/pam/internal/conversation/transcript"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/schemas"
)

// A layout sets memories out as lines under headings.
type layout struct {
	head, foot string
	section    func(*schemas.Memory) section
	// fixed are the sections that stand even when they are empty.
	fixed []section
	// line frames a statement, whose later lines are indented. It ends in a line break.
	line func(m *schemas.Memory, statement string) string
	// size measures text in the unit of the limit. Sizes must add up.
	size func(string) int
	// oldestFirst orders a section by date rather than by trust.
	oldestFirst bool
	// isField marks a field for custom instructions.
	isField bool
}

// A section is a run of lines under one heading. Sections go by their group, then by rank.
type section struct {
	group   group
	rank    int
	heading string
}

func (s section) compare(other section) int {
	return cmp.Or(cmp.Compare(s.group.rank, other.group.rank), strings.Compare(s.group.open, other.group.open),
		cmp.Compare(s.rank, other.rank), strings.Compare(s.heading, other.heading))
}

// A group is a run of sections, with the text before and after it.
type group struct {
	rank        int
	open, close string
}

// An entry is a memory that has found room.
type entry struct {
	memory     *schemas.Memory
	section    section
	line       string
	summarised bool
	// cutOff is the end of the text, where only its start had room.
	cutOff string
	// day is when it was learned, if the page goes by that.
	day string
}

// characters counts as a web form does, where an emoji is two.
func characters(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// A page takes entries for as long as its text stays within a limit.
type page struct {
	layout
	room     int
	entries  []*entry
	groups   map[group]bool
	sections map[section]bool
	// budget, if set, points to the room that is left for the lines of a memory's kind.
	budget func(*schemas.Memory) *int
	// keepsWhole forbids cutting a text.
	keepsWhole bool
}

func (l layout) newPage(limit int) *page {
	p := &page{layout: l, room: limit - l.size(l.head) - l.size(l.foot), groups: map[group]bool{}, sections: map[section]bool{}}
	for _, s := range l.fixed {
		p.room -= l.size(s.heading)
		p.sections[s] = true
	}
	return p
}

// add takes a memory whole or else its summary, and reports whether either had room.
func (p *page) add(m *schemas.Memory) bool {
	for i, text := range []string{m.Content, m.Summary} {
		if strings.TrimSpace(text) == "" {
			continue
		}
		if p.place(entry{memory: m, section: p.section(m), line: p.line(m, wording.Hang(statement(m, text))), summarised: i > 0}) {
			return true
		}
	}
	return false
}

// cost is the size of an entry with the framing that it is the first to need.
func (p *page) cost(e entry) int {
	size := p.size(e.line)
	if !p.groups[e.section.group] {
		size += p.size(e.section.group.open) + p.size(e.section.group.close)
	}
	if !p.sections[e.section] {
		size += p.size(e.section.heading)
	}
	return size
}

func (p *page) fits(e entry) bool {
	return p.cost(e) <= p.room && (p.budget == nil || p.size(e.line) <= *p.budget(e.memory))
}

// place takes an entry if it fits.
func (p *page) place(e entry) bool {
	if !p.fits(e) {
		return false
	}
	p.room -= p.cost(e)
	if p.budget != nil {
		*p.budget(e.memory) -= p.size(e.line)
	}
	p.groups[e.section.group], p.sections[e.section] = true, true
	if p.oldestFirst {
		e.day = learnedOn(e.memory)
	}
	p.entries = append(p.entries, &e)
	return true
}

func (p *page) String() string {
	entries := slices.Clone(p.entries)
	for _, s := range p.fixed {
		entries = append(entries, &entry{section: s})
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Or(a.section.compare(b.section), strings.Compare(a.day, b.day)) })
	var text strings.Builder
	var current section
	text.WriteString(p.head)
	for i, e := range entries {
		if e.section.group != current.group {
			text.WriteString(current.group.close + e.section.group.open)
		}
		if i == 0 || e.section != current {
			text.WriteString(e.section.heading)
		}
		text.WriteString(e.line)
		current = e.section
	}
	return strings.TrimLeft(text.String()+current.group.close+p.foot, "\n")
}

// account tells the job what a page shortened, and what had no room within a limit.
func (p *page) account(job *target.Job, rest []*schemas.Memory, limit string) {
	for _, m := range rest {
		job.Omit(m, selection.OverLimit+" of "+limit)
		if m.Metadata.Authoritative && isInstruction(m) {
			job.Warn("your instructions %s are LEFT OUT, since they are over the limit of %s", opening(m.Content), limit)
		}
	}
	summarised := 0
	for _, e := range p.entries {
		if e.summarised {
			summarised++
		}
		if e.cutOff != "" && !job.All {
			job.Warn("your text %s is CUT to fit the limit of %s; it lacks its last %s, from %s",
				opening(e.memory.Content), limit, plain.Count(characters(e.cutOff), "character"), opening(e.cutOff))
		}
	}
	job.NoteCount(summarised, "memory", "gave only the summary of %s, for lack of room")
}

func opening(text string) string { return plain.Quote(plain.Shorten(plain.Collapse(text), 40)) }

// checkRoom refuses a limit that our own framing would pass.
func (p *page) checkRoom(limit int) error {
	if p.room < 0 {
		return fmt.Errorf("a limit of %d leaves no room for any memory", limit)
	}
	return nil
}

// write sets out as many of the job's memories as fit a number of characters.
func (l layout) write(job *target.Job, limit int) error {
	p := l.newPage(limit)
	rest := p.fill(job.Memories)
	if len(p.entries) > 0 {
		addPart(job, p.String(), job.Next, limit)
	}
	return p.write(job, rest, limit, plain.Count(limit, "character"))
}

// addPart notes a text that is measured in characters, unless it is empty.
func addPart(job *target.Job, text, where string, limit int) {
	if limit == noLimit {
		limit = 0
	}
	if text != "" {
		job.Parts = append(job.Parts, Part{Text: text, Where: where, Size: characters(text), Limit: limit, Unit: "character"})
	}
}

// write accounts for a page, and prints the part that was made of it. One that holds no memory has none.
func (p *page) write(job *target.Job, rest []*schemas.Memory, limit int, wording string) error {
	if err := p.checkRoom(limit); err != nil {
		return err
	}
	p.account(job, rest, wording)
	for _, part := range job.Parts {
		job.Print(part.Text)
	}
	return nil
}

// keepsLines reports whether a memory's line breaks are likely to be meant.
func keepsLines(m *schemas.Memory) bool {
	return m.Metadata.Authoritative || m.Type == schemas.TypeInstruction || strings.Contains(m.Content, "```")
}

var otherLineBreaks = strings.NewReplacer("\v", "\n", "\f", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

// tidyLines leaves a text one kind of line break, no control characters, and no spaces at the end of a line.
func tidyLines(text string) string {
	lines := strings.Split(plain.Document(otherLineBreaks.Replace(strings.TrimSpace(text))), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRightFunc(line, unicode.IsSpace)
	}
	return strings.Join(lines, "\n")
}

// statement words a memory's text or summary so that it cannot be misread when it stands alone.
func statement(m *schemas.Memory, text string) string {
	if keepsLines(m) {
		return wording.Labelled(m, tidyLines(text))
	}
	return wording.Labelled(m, plain.OneLine(text))
}

func isQuestion(m *schemas.Memory) bool {
	return m.Type == schemas.TypeCustom && m.CustomType == wording.QuestionType
}

// isInstruction is false for what another person wants: that is a fact about them.
func isInstruction(m *schemas.Memory) bool {
	return m.Type == schemas.TypeInstruction && m.Metadata.Subject == ""
}

// learnedOn returns the day on which a memory was learned, or "" if its date is a stand-in.
func learnedOn(m *schemas.Memory) string {
	created, err := m.Temporal.CreatedAt.Time()
	if err != nil || transcript.Learned(m).IsZero() {
		return ""
	}
	return created.Format(time.DateOnly)
}

// bullet is a line of a Markdown list.
func bullet(_ *schemas.Memory, statement string) string {
	return "- " + wording.Escape(statement) + "\n"
}

// projectGroup is empty for a memory of no project. Those come first.
func projectGroup(m *schemas.Memory, before, after string) group {
	if m.Metadata.Project == "" {
		return group{}
	}
	return group{rank: 1, open: before + plain.OneLine(m.Metadata.Project) + after}
}

// topics are the headings for a long list. "pam import text" reads each back as its type.
var topics = []struct {
	kind  schemas.MemoryType
	title string
}{
	{schemas.TypeInstruction, "Instructions"}, {schemas.TypeIdentity, "Identity"}, {schemas.TypeRelationship, "Relationships"},
	{schemas.TypeContext, "Career and context"}, {schemas.TypeSkill, "Skills"}, {schemas.TypeEnvironment, "Tools and setup"},
	{schemas.TypeProject, "Projects"}, {schemas.TypeGoal, "Goals"}, {schemas.TypePreference, "Preferences"}, {schemas.TypeFact, "Facts"},
}

func topicOf(m *schemas.Memory) (rank int, title string) {
	if isQuestion(m) {
		return len(topics), "Open questions"
	}
	for rank = range topics {
		if topics[rank].kind == m.Type && (m.Type != schemas.TypeInstruction || isInstruction(m)) {
			break
		}
	}
	return rank, topics[rank].title
}

// topicSection is under a Markdown heading of some level, or of the next within a project's group.
func topicSection(m *schemas.Memory, marks string, project group) section {
	rank, title := topicOf(m)
	if m.Metadata.Project != "" {
		marks += "#"
	}
	return section{project, rank, "\n" + marks + " " + title + "\n"}
}
