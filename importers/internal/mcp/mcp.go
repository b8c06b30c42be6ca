// Package mcp imports the knowledge graph of the MCP reference memory server.
package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/importers/internal/rawjson"
	"github.com/pam/pam/importers/internal/source"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/jsonstream"
	"github.com/pam/pam/internal/platform/graph"
	"github.com/pam/pam/internal/platform/roundtrip"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/schemas"
)

// Source is the graph's importer.
var Source = &source.Source{
	Name:      graph.Platform,
	Label:     "the MCP memory server",
	Version:   "2026.12",
	LooksFor:  "memory.jsonl, with entities and relations",
	Recognise: recognise,
	Read:      read,
}

var (
	graphKey    = regexp.MustCompile(`"(?:entityType|relationType)"\s*:\s*"`)
	contentKey  = regexp.MustCompile(`"observations"\s*:|"relationType"\s*:`)
	ownLine     = regexp.MustCompile(`(?m)^\{[^{\n]*"type"[ \t]*:[ \t]*"(?:entity|relation)"`)
	objectStart = regexp.MustCompile(`\{\s*"\w+"\s*:`)
	layout      = jsonstream.Layout{Lists: []string{"entities", "relations"}, Marker: "type"}
)

func recognise(file *source.File) source.Match {
	if !file.Named && file.Ext() != ".json" && file.Ext() != ".jsonl" {
		return source.NoMatch
	}
	head := file.Head()
	// The first line may be a damaged one, or an entity that is longer than the head.
	if contentKey.MatchString(head) && (file.IsJSON() && graphKey.MatchString(head) || ownLine.MatchString(head)) {
		return source.ByContent
	}
	return source.NoMatch
}

func read(in *source.Input, out source.Sink) error {
	known := roundtrip.In(out.Stored())
	for _, file := range in.Files {
		lines := readLines(file, out)
		g := graph.New(lines, in.Users)
		switch {
		case g.HasOwner() || len(lines) == 0:
		case len(in.Users) > 0:
			return fmt.Errorf("%s has no entity called %s", file.Path, plain.Quote(in.Users[0]))
		default:
			out.Assume(source.UserSetting, file.Path+" has no entity "+graph.User+", so none counts as you; "+
				"if one is, name it and import into a new bundle")
		}
		for _, line := range lines {
			if err := out.Add(source.Record{From: file, Memories: memories(g, line, known, out)}); err != nil {
				return err
			}
		}
	}
	return nil
}

func memories(g *graph.Graph, line *graph.Line, known *roundtrip.Known, out source.Sink) (list []source.Memory) {
	switch {
	case g.IsScaffold(line):
		out.Skip(1, "relation", "only a link from you to an entity")
		return nil
	case line.Type == graph.Entity && len(line.Observations) == 0:
		out.Skip(1, "entity", "no observations")
	}
	for _, m := range g.Memories(line) {
		id := identity.MemoryByContent(graph.Platform, identity.Scope(&m), schemas.ContentHash(m.Content))
		if !known.HasID(id) && known.Says(&m) {
			out.Skip(1, "memory", roundtrip.Reason)
			continue
		}
		m.Provenance.ExtractionMethod = schemas.MethodInference
		if m.Metadata.Subject != "" {
			m.Type = cmp.Or(m.Type, schemas.TypeFact) // The other types say something of the person.
		}
		if text, said := wording.CutDateNote(m.Content); !said.IsZero() {
			m.Content, m.Temporal.CreatedAt = text, schemas.NewTimestamp(said)
		}
		list = append(list, source.Memory{Memory: m, Fields: rawjson.WithText(nil, graph.TypeField, line.EntityType)})
	}
	return list
}

// readLines returns a file's entities and relations, and reports what is neither.
func readLines(file *source.File, out source.Sink) (lines []*graph.Line) {
	records := file.Records(layout)
	if ownLine.MatchString(file.Head()) {
		records = lineByLine(file)
	}
	for record := range records {
		line := &graph.Line{}
		err := record.Err
		if err == nil {
			err = jsonstream.Decode(record.Data, line)
		}
		// The server's tools answer with the same objects, but without their type.
		switch {
		case err != nil:
			out.Lose(file.Path, record.Line, source.NotImported("a record", err))
		case allSet(line.From, line.RelationType, line.To):
			line.Type = graph.Relation
			lines = append(lines, line)
		case allSet(graph.Spoken(line.Name)):
			line.Type = graph.Entity
			lines = append(lines, line)
		case line.Type != "" && line.Type != graph.Entity && line.Type != graph.Relation:
			out.Unknown("record type", line.Type)
		default:
			out.Lose(file.Path, record.Line, errors.New("a record is neither a named entity nor a whole relation"))
		}
	}
	return lines
}

func allSet(texts ...string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" })
}

// lineByLine reads JSON Lines, in which damage ends with its line.
func lineByLine(file *source.File) iter.Seq[jsonstream.Record] {
	return func(yield func(jsonstream.Record) bool) {
		text, err := file.OpenText()
		if err != nil {
			yield(jsonstream.Record{Err: err})
			return
		}
		defer text.Close()
		lines := bufio.NewReader(text)
		for number := 1; err == nil; number++ {
			var line []byte
			line, err = readLine(lines)
			for _, record := range salvage(bytes.Trim(line, " \t\r\n\x00\x1a")) {
				record.Line = number
				if !yield(record) {
					return
				}
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(jsonstream.Record{Err: err})
		}
	}
}

// readLine takes linear time. A [bufio.Scanner] would search a long line from its start after every read.
func readLine(from *bufio.Reader) ([]byte, error) {
	var line []byte
	for {
		more, err := from.ReadSlice('\n')
		line = jsonstream.Extend(line, more)
		if len(line) > jsonstream.MaxRecord {
			return nil, jsonstream.ErrTooLarge
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// salvage returns the whole objects of a line, and one error if there is anything else. Servers
// that write at the same time leave two objects on a line, or the end of one after another.
func salvage(line []byte) (records []jsonstream.Record) {
	damaged := false
	for len(line) > 0 {
		value, err := jsontext.NewDecoder(bytes.NewBuffer(line), jsontext.AllowInvalidUTF8(true)).ReadValue()
		if err == nil && value.Kind() == '{' {
			records = append(records, jsonstream.Record{Data: line[:len(value)]})
			line = bytes.TrimLeft(line[len(value):], " \t\r,")
			continue
		}
		damaged = true
		next := objectStart.FindIndex(line[1:])
		if next == nil {
			break
		}
		line = line[1+next[0]:]
	}
	if damaged {
		records = append(records, jsonstream.Record{Err: errors.New("the line has text that is not a whole JSON object")})
	}
	return records
}
