// Package mem0 imports the lists of memories that Mem0's library, API and command give.
package mem0

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/importers/internal/rawjson"
	"github.com/pam/pam/importers/internal/source"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/jsonstream"
	"github.com/pam/pam/internal/platform/mem0"
	"github.com/pam/pam/internal/platform/roundtrip"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/times"
	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/schemas"
)

// Source is Mem0's importer.
var Source = &source.Source{
	Name:      mem0.Platform,
	Label:     "Mem0",
	Version:   "2026.12",
	LooksFor:  `a JSON list of records with "memory", as get_all or "mem0 list" gives it`,
	Yields:    true,
	Recognise: recognise,
	Read:      read,
}

var (
	memoryKey = regexp.MustCompile(`"memory"\s*:\s*"`)
	// A list that an assistant wrote on request may have "memory" too, but none of these.
	ownKey    = regexp.MustCompile(`"(?:results|hash|user_id|agent_id|run_id|pam_mark|command|structured_attributes)"\s*:`)
	recordKey = regexp.MustCompile(`"(?:hash|user_id)"\s*:`)
	layout    = jsonstream.Layout{Lists: []string{"results", "data", "memories", "relations"}, Marker: "memory"}
)

func recognise(file *source.File) source.Match {
	if !file.Named && file.Ext() != ".json" && file.Ext() != ".jsonl" {
		return source.NoMatch
	}
	switch head := file.Head(); {
	case !memoryKey.MatchString(head):
		return source.NoMatch
	case !file.IsJSON():
		// In a code fence, the list would be taken for pasted text, and its fields for memories.
		if file.WrongFormat() != nil && recordKey.MatchString(head) {
			return source.ByContent
		}
	case ownKey.MatchString(head):
		return source.ByContent
	case file.Named:
		return source.ByGuess
	}
	return source.NoMatch
}

func read(in *source.Input, out source.Sink) error {
	r := reader{out: out, known: roundtrip.In(out.Stored()), oneUser: len(in.Users) > 0}
	var pages []page
	for _, file := range in.Files {
		if cause := file.WrongFormat(); cause != nil {
			out.Lose(file.Path, 0, cause)
			continue
		}
		var listed atomic.Int64
		err := out.Each(file, layout, func(list string, data []byte) (source.Record, error) {
			if list == "relations" {
				out.Skip(1, "relation", "derived by Mem0 from the memories")
				return source.Record{}, nil
			}
			listed.Add(1)
			return r.convert(data)
		})
		if err != nil {
			return err
		}
		pages = append(pages, pageOf(file, int(listed.Load())))
	}
	warnOfMissingPages(pages, out)
	return nil
}

type row struct {
	ID       jsontext.Value `json:"id"`
	Memory   *string        `json:"memory"`
	User     jsontext.Value `json:"user_id"`
	Actor    jsontext.Value `json:"actor_id"`
	Role     string         `json:"role"`
	Metadata jsontext.Value `json:"metadata"`
	Created  times.Loose    `json:"created_at"`
	Updated  times.Loose    `json:"updated_at"`
	Expires  times.Loose    `json:"expiration_date"`
}

// name reads an id, which some stores keep as a number.
func name(value jsontext.Value) string {
	var id source.WireID
	jsonstream.DecodeOptional(value, &id)
	return string(id)
}

type reader struct {
	out     source.Sink
	known   *roundtrip.Known
	oneUser bool
}

func (r reader) convert(data []byte) (source.Record, error) {
	var row row
	if err := jsonstream.Decode(data, &row); err != nil {
		return source.Record{}, err
	}
	if row.Memory == nil {
		return source.Record{}, errors.New(`it has no "memory"`)
	}
	var ours mem0.Metadata
	jsonstream.DecodeOptional(row.Metadata, &ours)
	memory, account := row.memory(ours, data), source.AccountID(name(row.User))
	if account != name(row.User) {
		r.out.Note("a user id that is an e-mail address is shown and stored as a hash; either names the user")
	}
	switch {
	case row.Role == "assistant":
		r.out.Skip(1, "memory", "the assistant's words")
	case account == "" && r.oneUser:
		r.out.Skip(1, "memory", "of no user")
	case ours.Mark != "" && r.cameFromHere(&row, &memory, ours.Mark):
		r.out.Skip(1, "memory", roundtrip.Reason)
	default:
		return source.Record{Account: account, Memories: []source.Memory{memory}}, nil
	}
	return source.Record{}, nil
}

// settling is how long after an import Mem0 may still be rewording and filing what it was given.
const settling = time.Hour

// cameFromHere reports whether a row is one of the bundle's memories. What Mem0 has since made of one is news.
func (r reader) cameFromHere(row *row, memory *source.Memory, mark string) bool {
	if r.known.HasID(identity.Memory(mem0.Platform, memory.SourceID)) {
		return false
	}
	return r.known.Says(&memory.Memory) || r.known.HasMark(mark) && row.Updated.Sub(row.Created.Time) < settling
}

var plainTypes = []schemas.MemoryType{
	schemas.TypeInstruction, schemas.TypeIdentity, schemas.TypeRelationship, schemas.TypeContext, schemas.TypeSkill,
	schemas.TypeEnvironment, schemas.TypeProject, schemas.TypeGoal, schemas.TypePreference, schemas.TypeFact,
}

func (row *row) memory(ours mem0.Metadata, data []byte) source.Memory {
	created := times.First(times.Parse(ours.Learned), row.Created.Time, row.Updated.Time)
	m := source.NewMemory(*row.Memory, "", schemas.MethodInference, created)
	m.SourceID = name(row.ID)
	m.Exact = m.SourceID != ""
	if row.Updated.After(created) {
		m.Temporal.UpdatedAt = schemas.NewTimestamp(row.Updated.Time)
	}
	m.Temporal.ValidUntil = schemas.NewTimestamp(row.Expires.Time)
	if ours.Mark != "" {
		sent := roundtrip.Read(m.Content)
		m.Content, _ = wording.CutDateNote(sent.Content)
		m.Type, m.CustomType = sent.Type, sent.CustomType
		m.Metadata.Project, m.Metadata.Subject = ours.Project, cmp.Or(ours.Subject, sent.Metadata.Subject)
		if m.Type == "" && slices.Contains(plainTypes, ours.Type) {
			m.Type = ours.Type
		}
	}
	members, _ := jsonedit.Parse(data) // It has been decoded.
	jsonstream.DecodeOptional(members.Get("categories"), &m.Tags)
	for _, member := range members {
		if !slices.Contains(mapped, member.Name) && (member.Name != "metadata" || ours.Mark == "") {
			m.Fields = rawjson.With(m.Fields, member.Name, member.Value)
		}
	}
	m.Fields = rawjson.WithText(m.Fields, "actor_id", source.AccountID(name(row.Actor)))
	return m
}

// mapped are the keys that have a place in a memory, or that only follow from its text, its date or a search.
var mapped = []string{
	"id", "memory", "user_id", "actor_id", "created_at", "updated_at", "categories", "hash", "score", "structured_attributes",
}

// A page is what one file says of the list that it is a part of.
type page struct {
	path          string
	listed, total int
	hasNext       bool
	// mayBeCut marks a list that has just as many records as Mem0 gives unless it is asked for more.
	mayBeCut bool
}

var (
	firstList = regexp.MustCompile(`"(?:results|data|memories)"\s*:\s*\[|^\s*\[`)
	nextPage  = regexp.MustCompile(`"next"\s*:\s*"[^"]`)
	total     = regexp.MustCompile(`"count"\s*:\s*(\d+)`)
	paged     = regexp.MustCompile(`"next"\s*:`)
	ownExport = regexp.MustCompile(`^\s*\[\s*\{\s*"memory"[^{]*\{\s*"pam_mark"`)
)

// The library gives 20 records, and its earlier releases and the command give 100.
var defaultSizes = []int{20, 100}

func pageOf(file *source.File, listed int) page {
	envelope := ""
	if at := firstList.FindStringIndex(file.Head()); at != nil {
		envelope = file.Head()[:at[0]]
	}
	p := page{path: file.Path, listed: listed, hasNext: nextPage.MatchString(envelope)}
	if count := total.FindStringSubmatch(envelope); count != nil {
		p.total, _ = strconv.Atoi(count[1]) // One that is too large is as large as can be.
	}
	p.mayBeCut = slices.Contains(defaultSizes, listed) && !paged.MatchString(envelope) && !ownExport.MatchString(file.Head())
	return p
}

// warnOfMissingPages is silent about pages that together hold as many records as each says there are.
func warnOfMissingPages(pages []page, out source.Sink) {
	listed := map[int]int{}
	for _, p := range pages {
		listed[p.total] += p.listed
	}
	for _, p := range pages {
		switch {
		case p.total > listed[p.total]:
			out.Note(p.path + " is only one page of a list of " + plain.Count(p.total, "memory") + "; import the other pages too")
		case p.hasNext && p.total <= p.listed:
			out.Note(p.path + " is only one page of a longer list; import the other pages too")
		case p.mayBeCut:
			out.Note(p.path + " has exactly " + plain.Count(p.listed, "memory") + ", so it may be only the first page; " +
				"ask Mem0 for more, as with get_all(top_k=10000)")
		}
	}
}
