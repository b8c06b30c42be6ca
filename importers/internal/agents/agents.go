// Package agents imports the instruction and memory files of coding agents: CLAUDE.md, AGENTS.md, GEMINI.md,
// Cursor's rules, Claude Code's memory folders, Codex's memories, and the files of OpenClaw and Hermes.
package agents

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/pam/pam/importers/internal/source"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/times"
	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/schemas"
)

// Source is the importer of coding agents' files.
var Source = &source.Source{
	Name:         anyAgent,
	Label:        "coding agents",
	Version:      "2026.12",
	LooksFor:     "CLAUDE.md, AGENTS.md, GEMINI.md, Cursor's rules, or the memory files of Claude Code, Codex, OpenClaw or Hermes",
	TakesProject: true,
	Yields:       true,
	Shuns:        shunned,
	Accepts:      mayBeMarkdown,
	Recognise:    recognise,
	Read:         read,
}

var (
	isJSON = lazy.Compile(`^\s*(?:\[\s*)?\{\s*"`)
	// savedAnswer matches what a person may call an assistant's list of memories. The tools write these names in capitals.
	savedAnswer = lazy.Compile(`^(?:[Cc]laude|[Gg]emini)\.md$`)
	// These keys of front matter tell a file that has lost its name.
	cursorKey = lazy.Compile(`\A---\s*\n(?:.*\n){0,20}?alwaysApply:`)
	memoryKey = lazy.Compile(`\A---\s*\n(?:.*\n){0,20}?\s*(?:node_type: *memory|type: *(?:user|feedback|project|reference))\s*\n`)
	mem0Key   = lazy.Compile(`(?m)^created_at:`)
)

func recognise(file *source.File) source.Match {
	switch kindOf(file).form {
	case unread:
		return source.NoMatch
	case looseNotes:
		return source.ByGuess // Meggy's profile or a pasted list may have such a name too.
	}
	if file.Named && savedAnswer.MatchString(file.Base()) {
		return source.ByGuess
	}
	return source.ByContent
}

func mayBeMarkdown(file *source.File) bool {
	return file.Named && slices.Contains([]string{"", ".md", ".markdown", ".txt"}, file.Ext()) &&
		file.WrongFormat() == nil && !isJSON.MatchString(file.Head())
}

func read(in *source.Input, out source.Sink) error {
	folders := survey(in)
	var entries []entry
	for _, file := range in.Files {
		text, err := file.ReadText()
		if err == nil && strings.ContainsRune(string(text), 0) {
			err = errors.New("it has NUL bytes, so it is not text; if it is UTF-16 without a byte-order mark, save it as UTF-8")
		}
		if err != nil {
			out.Lose(file.Path, 0, err)
			continue
		}
		r := reader{file: file, kind: kindOf(file), out: out}
		r.form = cmp.Or(r.form, instructions) // The person has said that it is such a file.
		r.scope = folders.scopeOf(file, r.kind)
		found := r.entries(string(text))
		if len(found) > 0 && in.Project == "" {
			r.tellScope()
		}
		entries = append(entries, found...)
	}
	var record source.Record
	for _, e := range withoutRepeats(entries, out) {
		record.From = e.file
		record.Memories = append(record.Memories, e.memory(in.Project))
	}
	return out.Add(record)
}

// A reader reads one file.
type reader struct {
	file *source.File
	kind
	scope
	out source.Sink
}

// An entry is a rule with what its file says about it.
type entry struct {
	reader
	rule
	front frontMatter
}

func (r *reader) tellScope() {
	switch {
	case r.form != instructions || r.personal:
	case r.project == "":
		r.out.Assume(source.ProjectSetting, r.file.Path+" lies in no repository, so its rules count for all projects")
	default:
		r.out.Note("a repository's rules belong to its project, here " + plain.Quote(r.project))
	}
}

var (
	lineEnds    = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	ownBlock    = lazy.Compile(`(?ms)^[ \t]*<!-- pam:begin -->[ \t]*$.*?(^[ \t]*<!-- pam:end -->[ \t]*$|\z)`)
	hermesBreak = lazy.Compile(`(?m)^[ \t]*§[ \t]*$`)
)

func (r *reader) entries(text string) (entries []entry) {
	front, body := r.cutFrontMatter(lineEnds.Replace(text))
	body = r.withoutComments(r.withoutOwnBlock(body))
	if (r.form == notes || r.form == looseNotes) && hermesBreak.MatchString(body) {
		r.kind = kind{hermes, paragraphs}
	} else if r.form == codexGroups && !taskGroup.MatchString(body) && (hermesBreak.MatchString(body) || !markedUp.MatchString(body)) {
		r.kind = kind{hermes, paragraphs} // Both have a memories/MEMORY.md.
	}
	var rules []rule
	switch r.form {
	case topic:
		rules = []rule{{text: cmp.Or(strings.TrimSpace(body), front.Description)}}
	case paragraphs:
		for _, part := range hermesBreak.Split(body, -1) {
			rules = append(rules, rule{text: strings.TrimSpace(part)})
		}
	default:
		rules = split(body)
	}
	for _, rule := range rules {
		if rule.text != "" {
			entries = append(entries, entry{*r, rule, front})
		}
	}
	if r.platform == codex {
		entries = fromCodex(entries, r.out)
	}
	return r.withoutFiller(entries)
}

// withoutOwnBlock leaves out what "pam export agents" wrote, and keeps the numbers of the other lines.
func (r *reader) withoutOwnBlock(text string) string {
	return ownBlock.ReplaceAllStringFunc(text, func(block string) string {
		r.out.Skip(1, "block", "written by pam")
		if ownBlock.FindStringSubmatch(block)[1] == "" {
			r.out.Lose(r.file.Path, 0, errors.New("<!-- pam:begin --> has no <!-- pam:end -->, so nothing below it was imported"))
		}
		return strings.Repeat("\n", strings.Count(block, "\n"))
	})
}

var (
	markedUp  = lazy.Compile(`(?m)^(?:#+|[-*]) `)
	includes  = lazy.Compile(`^(?:@\S*[./]\S+\s*)+$`)
	indexLine = lazy.Compile("(?i)^\\**(?:\\[.*\\]\\([^:)]+\\.md\\)|\\[\\[.+\\]\\]|`?[\\w./-]+\\.md`?)\\**(?:$|:| +[-–—] )")
	// blankField matches a label that has no value, or only a hint in brackets.
	blankField = lazy.Compile(`^(?:\*\*[^*\n]+(?::\*\*|\*\*:))?\s*(?:[_*]\((?s:.*)\)[_*])?$`)
	// templateText begins the sentences that OpenClaw puts in a new USER.md.
	templateText = lazy.Compile(`^[_*]?(?:Learn about the person you.re helping|The more you know, the better you can help|` +
		`Store stable user preferences|Use one directive per entry|Begin each directive with|Record the observation date|` +
		`When a preference changes, (?:mark|replace)|Keep only current directives|Replace the example below|` +
		`Keep stable communication style|Save this file at the workspace root|Prefer \.\.\.$|` +
		`\[Agent workspace\])`)
	// initText is the sentence with which Claude Code begins a new CLAUDE.md.
	initText = lazy.Compile(`^This file provides guidance to .{1,60} when working with code in this repository\.$`)
)

func (r *reader) withoutFiller(entries []entry) (kept []entry) {
	hasIndex := strings.EqualFold(r.file.Base(), "MEMORY.md")
	for _, e := range entries {
		switch {
		case includes.MatchString(e.text):
			r.out.Skip(len(strings.Fields(e.text)), "@path", "not followed")
		case hasIndex && indexLine.MatchString(e.text):
			r.out.Skip(1, "entry", "part of an index")
		case blankField.MatchString(e.text), initText.MatchString(e.text), r.platform == openClaw && templateText.MatchString(e.text):
			r.out.Skip(1, "entry", "a template's own text")
		default:
			kept = append(kept, e)
		}
	}
	return kept
}

// memoryTypes maps Claude Code's types. What is about the user may be of any of ours, so its wording decides.
var memoryTypes = map[string]schemas.MemoryType{
	"feedback": schemas.TypeInstruction, "project": schemas.TypeProject, "reference": schemas.TypeContext,
}

func (e *entry) memory(project string) source.Memory {
	text := e.text
	if !e.whole {
		text = wording.WithHeadings(e.headings, text)
	}
	appliesTo := cmp.Or(e.front.files(), e.folder)
	if appliesTo != "" {
		text = wording.Prefixed("For `"+appliesTo+"`", text)
	}
	said := times.First(e.observed, times.Parse(e.front.Modified), dayOf(e.file))
	memory := source.NewMemory(text, memoryTypes[strings.ToLower(e.front.Type)], schemas.MethodInference, said)
	memory.Provenance.Platform, memory.Metadata.Project = e.platform, cmp.Or(project, e.project)
	if e.form == instructions && e.heading() != "Gemini Added Memories" {
		memory.Provenance.ExtractionMethod, memory.Metadata.Authoritative = schemas.MethodUserInput, e.personal
		if memory.Type == "" && (memory.Metadata.Project != "" || wording.Classify(e.text) == schemas.TypeFact) {
			memory.Type = schemas.TypeInstruction
		}
	}
	if e.superseded {
		memory.Status = schemas.StatusArchived // The file does not say what replaced it.
	}
	for _, field := range [][2]string{
		{"file", e.file.Base()}, {"heading", e.heading()}, {"applies_to", appliesTo},
		{"name", e.front.Name}, {"description", e.front.Description}, {"type", e.front.Type},
	} {
		if field[1] != "" {
			memory.Fields = jsonedit.Append(memory.Fields, field[0], jsonedit.String(field[1]))
		}
	}
	return memory
}

// dayOf returns the date in the name of a daily note.
func dayOf(file *source.File) time.Time {
	day, _ := time.Parse(time.DateOnly, file.Base()[:min(len(file.Base()), len(time.DateOnly))]) // Any other name has none.
	return day
}
