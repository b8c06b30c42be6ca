// Package graph maps the knowledge graph of the MCP reference memory server to memories.
//
// A graph has no ids, so a memory's id comes from the text and scope that it gets here.
// Wording it differently would double it in the bundles that have it.
package graph

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/platform/roundtrip"
	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/schemas"
)

// These are the names that an export writes and an import reads.
const (
	Platform = "mcp"
	// User is the name under which the server's own sample prompt looks for the person.
	User = "default_user"
	// ProjectPrefix keeps a project apart from a person of the same name.
	ProjectPrefix = "Project: "
	// Knows and WorksOn tie other people and projects to the User.
	Knows   = "knows"
	WorksOn = "works_on"
	// TypeField is where a memory keeps the type of its entity.
	TypeField = "entity_type"

	Entity   = "entity"
	Relation = "relation"
)

// A Line is an entity or a relation. Some releases of the server fail on any other key.
type Line struct {
	Type         string   `json:"type"`
	Name         string   `json:"name,omitzero"`
	EntityType   string   `json:"entityType,omitzero"`
	Observations []string `json:"observations,omitzero"`
	From         string   `json:"from,omitzero"`
	To           string   `json:"to,omitzero"`
	RelationType string   `json:"relationType,omitzero"`
}

// A Graph knows what each name of a file stands for.
type Graph struct {
	entities map[string]*Line
	owners   map[string]bool
}

var (
	ownerName      = lazy.Compile(`(?i)^(?:(?:(?:default|the|current|primary)[ _-]?)?user|me|myself)$`)
	ownerType      = lazy.Compile(`(?i)^(?:(?:default|primary)[ _-]?)?(?:user|self)$`)
	projectType    = lazy.Compile(`(?i)(?:^|[ _-])project$`)
	joinedCapitals = lazy.Compile(`^\p{Lu}[^_\s]*(?:_[\p{Lu}\d][^_\s]*)+$`)
)

// New finds the person among the entities: by one of the names given, by a name such as "default_user",
// or else as the only entity of the type "user".
func New(lines []*Line, ownerNames []string) *Graph {
	g := &Graph{entities: map[string]*Line{}, owners: map[string]bool{}}
	typedAsOwner := map[string]bool{}
	for _, line := range lines {
		if line.Type == Entity {
			g.entities[line.Name] = cmp.Or(g.entities[line.Name], line)
		}
		if ownerType.MatchString(line.EntityType) {
			typedAsOwner[line.Name] = true
		}
		for _, name := range []string{line.Name, line.From, line.To} {
			isGiven := func(given string) bool { return name != "" && strings.EqualFold(Spoken(given), Spoken(name)) }
			if ownerName.MatchString(name) || slices.ContainsFunc(ownerNames, isGiven) {
				g.owners[name] = true
			}
		}
	}
	if !g.HasOwner() && len(typedAsOwner) == 1 {
		g.owners = typedAsOwner
	}
	return g
}

// HasOwner reports whether an entity stands for the person.
func (g *Graph) HasOwner() bool { return len(g.owners) > 0 }

// Spoken writes a name such as "Ida_Berg" as people do. One such as "build_tools" stays as it is.
func Spoken(name string) string {
	if joinedCapitals.MatchString(name) {
		return strings.ReplaceAll(name, "_", " ")
	}
	return strings.TrimSpace(strings.TrimPrefix(name, ProjectPrefix))
}

func (g *Graph) isProject(name string) bool {
	return g.entities[name] != nil && projectType.MatchString(g.entities[name].EntityType)
}

// IsScaffold reports whether a relation is one with which an export ties an entity to the person. It says nothing more.
func (g *Graph) IsScaffold(line *Line) bool {
	to := g.entities[line.To]
	return line.Type == Relation && line.From == User && to != nil && len(to.Observations) > 0 &&
		(line.RelationType == Knows || line.RelationType == WorksOn && strings.HasPrefix(line.To, ProjectPrefix))
}

// Memories returns a memory for each observation of an entity, or the statement of a relation.
// They have a text and a scope, and a type where the graph shows it.
func (g *Graph) Memories(line *Line) (memories []schemas.Memory) {
	if line.Type == Relation {
		return []schemas.Memory{g.statement(line)}
	}
	for _, text := range line.Observations {
		memories = append(memories, g.observation(line.Name, text))
	}
	return memories
}

// observation names the entity in a text that does not, since observations seldom do.
func (g *Graph) observation(entity, text string) schemas.Memory {
	m, name := roundtrip.Read(text), Spoken(entity)
	switch {
	case m.Content == "", g.owners[entity]:
	case g.isProject(entity):
		m.Metadata.Project = name
		if !strings.HasPrefix(entity, ProjectPrefix) && !startsWithName(m.Content, entity) {
			m.Content = "About " + name + ": " + m.Content
		}
	case m.Metadata.Subject != "":
	case startsWithName(m.Content, entity):
		m.Metadata.Subject = name
	default:
		identity.SetSubject(&m, name)
	}
	return m
}

func startsWithName(text, entity string) bool {
	return slices.ContainsFunc([]string{entity, Spoken(entity)}, func(name string) bool {
		rest, named := strings.CutPrefix(strings.TrimPrefix(text, "About "), name)
		next, _ := utf8.DecodeRuneInString(rest)
		return named && !unicode.IsLetter(next)
	})
}
