// Package pasted imports a list of memories that an assistant wrote out on
// request, or that the person copied from its settings.
package pasted

import (
	"cmp"
	"strings"

	"github.com/pam/pam/importers/internal/source"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/schemas"
)

// Source is the importer of pasted text.
var Source = &source.Source{
	Name:         sourceName,
	Label:        "pasted text",
	Version:      version,
	LooksFor:     `a list of memories, one to a line ("pam import text" also takes one without dates)`,
	LastResort:   true,
	Lists:        true,
	TakesProject: true,
	Recognise:    recognise,
	Read:         read,
}

const sourceName, version = "text", "2026.12"

// unknownPlatform is the specification's name for what a person entered.
const unknownPlatform = "manual"

var surelyAList = lazy.Compile(`(?im)^\s*(?:[-*•]|\d+\.)?\s*\[(?:\d{4}-\d\d-\d\d|unknown)\](?:\.| [-–—]) |^\W*imported from:|` +
	`^# (?:model set context|assistant response preferences|helpful user insights)`)

func recognise(file *source.File) source.Match {
	head := file.Head()
	switch {
	case !file.Named && file.Ext() != ".txt" && file.Ext() != ".md", strings.ContainsRune(head, 0):
		return source.NoMatch
	case pastedJSON.MatchString(head) && isJSONList(file):
		return source.ByNameAndContent
	case file.WrongFormat() != nil && !fence.MatchString(head):
		return source.NoMatch
	case surelyAList.MatchString(head):
		return source.ByNameAndContent
	}
	return source.ByContent
}

// pastedJSON matches JSON that is in a fence, or has a key that only a list of memories has.
var pastedJSON = lazy.Compile("(?im)^```\\w*\\s+[\\[{]|" +
	`"(?:memories|model.set.context|assistant.response.preferences|helpful.user.insights)"\s*:`)

func isJSONList(file *source.File) bool {
	l, _ := parseJSON(file.Peek(4 << 20))
	return l != nil
}

// admitsMore matches an assistant's remark, on a line that is no entry, that its list is not whole.
var admitsMore = lazy.Compile(`(?im)^(?:no[,.] )?(?:this|that|the list|there)\b.{0,30}` +
	`\b(?:incomplete|not (?:the )?(?:complete|everything|all)|(?:are|is) more)\b`)

// mostInRecord is how many memories of a long list are handed over at a time, so that it is never held twice.
const mostInRecord = 256

func read(in *source.Input, out source.Sink) error {
	mender := newMender(out.Stored())
	for _, file := range in.Files {
		text, err := file.ReadText()
		if err != nil {
			out.Lose(file.Path, 0, err)
			continue
		}
		list, err := parse(string(text))
		if err != nil {
			out.Lose(file.Path, 0, err)
			continue
		}
		record := source.Record{From: file}
		platform := cmp.Or(in.Platform, list.platform, unknownPlatform)
		if mender != nil && in.Project == "" { // The former importer had no such setting.
			// Under a platform that the former reading missed, every entry would be there twice.
			former := formerReading(string(text))
			formerPlatform := cmp.Or(in.Platform, former.platform, unknownPlatform)
			if misread, found := mender.mend(list, former, formerPlatform); found {
				record.Misread, platform = misread, formerPlatform
			}
		}
		order, err := list.dateOrder(file.Path, in.DateOrder)
		if err != nil {
			return err
		}
		if platform == unknownPlatform && in.Platform == "" {
			out.Assume(source.PlatformSetting, `the text does not say which assistant it is from, so its platform is "manual"`)
		}
		for reason, count := range list.skipped {
			out.Skip(count, "line", reason)
		}
		out.Skip(list.fields, "field", "about the list or an entry, not the person")
		out.Skip(list.deleted, "memory", "marked as deleted")
		if list.unfinished {
			out.Note(file.Path + " ends inside its code block, so the list may be cut off; ask the assistant to go on, and import that too")
		}
		switch {
		case platform == unknownPlatform:
			record.Incomplete = file.Path + " does not say which assistant it is from"
		case in.Project != "":
			record.Incomplete = "it is the list of one project"
		case list.unfinished:
			record.Incomplete = file.Path + " ends inside its code block"
		case admitsMore.Match(text):
			record.Incomplete = file.Path + " says that there is more"
		}
		for i, entry := range list.entries {
			list.entries[i] = nil
			// An entry can only follow one of its own record.
			if len(record.Memories) >= mostInRecord && !entry.follows {
				if err := out.Add(record); err != nil {
					return err
				}
				record.Memories = make([]source.Memory, 0, mostInRecord)
			}
			memory := entry.memory(platform, order)
			memory.Metadata.Project = cmp.Or(memory.Metadata.Project, in.Project)
			record.Memories = append(record.Memories, memory)
		}
		if err := out.Add(record); err != nil {
			return err
		}
	}
	return nil
}

func (e *entry) memory(platform, order string) source.Memory {
	kind := e.section.kind
	// A broad heading gives way to what the wording shows.
	if e.section.broad {
		if worded := wording.Classify(e.text); worded != schemas.TypeFact {
			kind = worded
		}
	}
	labels, text := wording.CutLabels(e.text)
	said := e.date.time(order)
	if said.IsZero() {
		text, said = wording.CutDateNote(text)
	}
	if e.section.project == "" { // A project's name says nothing about its entries.
		text = wording.Under(e.section.title, text)
	}
	memory := source.NewMemory(text, kind, schemas.MethodInference, said)
	memory.Metadata.Subject, memory.Follows = labels.Subject, e.follows
	if labels.Question {
		memory.Type, memory.CustomType = schemas.TypeCustom, wording.QuestionType
	}
	memory.Provenance.Platform, memory.FormerType = platform, e.formerType
	memory.Metadata.Project = e.section.project
	for _, field := range [][2]string{{"heading", e.section.title}, {"evidence", e.evidence}, {"date", e.date.text}} {
		if field[1] != "" {
			memory.Fields = jsonedit.Append(memory.Fields, field[0], jsonedit.String(field[1]))
		}
	}
	memory.Fields = jsonedit.Append(memory.Fields, versionField, jsonedit.String(version))
	return memory
}
