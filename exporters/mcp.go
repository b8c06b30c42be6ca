package exporters

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/pam/pam/exporters/internal/target"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/jsonstream"
	"github.com/pam/pam/internal/platform/graph"
	"github.com/pam/pam/internal/platform/roundtrip"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/text/textenc"
	"github.com/pam/pam/schemas"
)

var mcp = &target.Target{
	Name:    graph.Platform,
	Summary: "the JSON Lines file of the MCP reference memory server",
	Next:    "point the server's MEMORY_FILE_PATH at the file; with -o, what the file already holds is kept",
	Edits:   true,
	Write:   writeMCP,
}

// An mcpGraph holds each name, observation and relation once.
type mcpGraph struct {
	lines    []*graph.Line
	entities map[string]*graph.Line
	has      map[[3]string]bool
}

func (g *mcpGraph) observe(name, kind string, observations ...string) {
	if g.entities[name] == nil {
		g.entities[name] = &graph.Line{Type: graph.Entity, Name: name, EntityType: kind, Observations: []string{}}
		g.lines = append(g.lines, g.entities[name])
	}
	for _, text := range observations {
		// Earlier releases wrote instructions on one line.
		if key := [3]string{name, "", plain.OneLine(text)}; !g.has[key] {
			g.has[key] = true
			g.entities[name].Observations = append(g.entities[name].Observations, text)
		}
	}
}

func (g *mcpGraph) relate(from, kind, to string) {
	if key := [3]string{from, kind, to}; !g.has[key] {
		g.has[key] = true
		g.lines = append(g.lines, &graph.Line{Type: graph.Relation, From: from, To: to, RelationType: kind})
	}
}

func readGraph(file []byte) (*mcpGraph, error) {
	g := &mcpGraph{entities: map[string]*graph.Line{}, has: map[[3]string]bool{}}
	for i, text := range slices.Collect(bytes.Lines(textenc.Bytes(file))) {
		var line graph.Line
		switch err := json.Unmarshal(text, &line, json.RejectUnknownMembers(true)); {
		case len(bytes.TrimSpace(text)) == 0:
		case err == nil && line.Type == graph.Entity:
			g.observe(line.Name, line.EntityType, line.Observations...)
		case err == nil && line.Type == graph.Relation:
			g.relate(line.From, line.RelationType, line.To)
		default:
			return nil, fmt.Errorf("line %d of the output file is not one of the memory server's, so the file is left alone", i+1)
		}
	}
	return g, nil
}

// contents returns what the graph says, which an import has worded otherwise, and the names of its entities by their subjects.
func (g *mcpGraph) contents() (said *roundtrip.Known, names map[string]string) {
	var memories []schemas.Memory
	reader, names := graph.New(g.lines, nil), map[string]string{}
	for _, line := range g.lines {
		memories = append(memories, reader.Memories(line)...)
		if !strings.HasPrefix(line.Name, graph.ProjectPrefix) {
			names[graph.Spoken(line.Name)] = line.Name
		}
	}
	return roundtrip.In(memories), names
}

// entityType is that of a memory's subject, which is a person unless it came from a graph that said otherwise.
func entityType(m *schemas.Memory) (kind string) {
	fields, _ := jsonedit.Parse(m.Metadata.Extra[graph.Platform]) // What is no object has none.
	jsonstream.DecodeOptional(fields.Get(graph.TypeField), &kind)
	return cmp.Or(kind, "person")
}

func writeMCP(_ context.Context, job *target.Job) error {
	g, err := readGraph(job.Existing)
	if err != nil {
		return err
	}
	if len(g.lines) > 0 {
		job.Note("the file's earlier observations are kept, even those that are no longer true; delete it first for a fresh start")
	}
	said, names := g.contents()
	g.observe(graph.User, "person")
	for _, m := range job.Memories {
		switch text := statement(m, m.Content); {
		case m.Provenance.Platform == graph.Platform && said.Says(m):
		case m.Metadata.Project != "":
			name := graph.ProjectPrefix + plain.OneLine(m.Metadata.Project)
			g.observe(name, "project", text)
			g.relate(graph.User, graph.WorksOn, name)
		case m.Metadata.Subject != "":
			name := cmp.Or(names[m.Metadata.Subject], plain.OneLine(m.Metadata.Subject))
			g.observe(name, entityType(m), text)
			g.relate(graph.User, graph.Knows, name)
		default:
			g.observe(graph.User, "person", text)
		}
	}
	for _, line := range g.lines {
		data, err := json.Marshal(line)
		if err != nil {
			return err
		}
		job.Print(string(data) + "\n")
	}
	return nil
}
