package lifecycle

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/schemas"
)

// A project that is renamed at its source is known by the platform's id for it, not by a record as in
// [RenameProject], because the source may then give the old name to another project.

// formerNamesKey is where a memory that names its project keeps the names that the project has had at its source.
const formerNamesKey = "former_projects"

func formerNames(m *schemas.Memory) []string { return readList[string](m, formerNamesKey) }

// renamedKeys returns the keys that a project's description, which begins with its name, had or has under the other names.
func renamedKeys(m *schemas.Memory) (keys []string) {
	if m.Type != schemas.TypeProject || formerNames(m) == nil {
		return nil
	}
	names := append(formerNames(m), m.Metadata.Project)
	for _, name := range names {
		rest, begins := strings.CutPrefix(m.Content, name+": ")
		for i := 0; begins && i < len(names); i++ {
			then := *m
			then.Content = names[i] + ": " + rest
			keys = append(keys, identity.WordingKey(&then))
			then.Metadata.Project = names[i]
			keys = append(keys, identity.WordingKey(&then))
		}
	}
	return keys
}

// A Side is one view of the person's projects: a store, or what an import brings.
type Side struct {
	Memories []*schemas.Memory
	// LastChat has the time of each platform's newest conversation. It dates a Gem's name, which has no date of its own.
	LastChat map[string]schemas.Timestamp
	// Written decides between names that nothing else tells apart.
	Written schemas.Timestamp
}

// SideOf returns a store as a side.
func SideOf(store *schemas.Store) Side {
	side := Side{LastChat: map[string]schemas.Timestamp{}, Written: store.ExportDate}
	for i := range store.Memories {
		side.Memories = append(side.Memories, &store.Memories[i])
	}
	for _, entry := range store.Conversations {
		if store.ExportType != schemas.ExportIncremental { // An update lacks the newest one unless that has changed.
			side.LastChat[entry.Platform] = latest(side.LastChat[entry.Platform], entry.Temporal.CreatedAt, entry.Temporal.UpdatedAt)
		}
	}
	return side
}

// Arrivals returns, for a [Side], those memories of the batch that a rename at the source can concern.
func (b *Batch) Arrivals() (memories []*schemas.Memory) {
	inProjects := slices.DeleteFunc(slices.Collect(maps.Values(b.parcels)), func(p *parcel) bool { return p.rest.Metadata.Project == "" })
	namesOne := func(p *parcel) bool {
		_, found := namingOf(&p.view().Memory, Side{})
		return found
	}
	if !slices.ContainsFunc(inProjects, namesOne) {
		return nil
	}
	for _, p := range inProjects {
		memories = append(memories, &p.open().Memory)
	}
	return memories
}

// MoveRequests gives the batch's requests to forget the present names of their projects.
func (b *Batch) MoveRequests(moves Moves) {
	for i, f := range b.forgettings {
		b.forgettings[i].Project = moves.Present(f.Platform, f.Project)
	}
}

// A sourceProject is a project as its platform knows it. A Gem has no id, so the hash of its instructions stands in.
type sourceProject struct {
	platform, id string
	isGem        bool
}

// A naming is what one memory says that a project is called.
type naming struct {
	project sourceProject
	name    string
	memory  *schemas.Memory
	side    int
	// own marks the project's description or instructions, whose date is that of the name. It is empty where that is unknown.
	own bool
	at  schemas.Timestamp
}

// sourceFields are the places in which the platforms' own fields name a project.
type sourceFields struct {
	Claude      string              `json:"project_uuid"`
	Grok        string              `json:"workspace_id"`
	BoboProject struct{ ID string } `json:"project"`
	BoboEntry   []string            `json:"source_project_ids"`
	BoboFile    struct {
		Project string `json:"project_id"`
	} `json:"file"`
}

func namingOf(m *schemas.Memory, side Side) (n naming, found bool) {
	if m.Metadata.Project == "" || m.Metadata.Verdicts.Project != "" {
		return n, false
	}
	platform := m.Provenance.Platform
	var fields sourceFields
	_ = json.Unmarshal(m.Metadata.Extra[platform], &fields) // Another tool's fields name no project.
	n = naming{project: sourceProject{platform: platform}, memory: m}
	switch {
	case m.Metadata.Attribute == "gem_instructions":
		n.project = sourceProject{platform, cmp.Or(m.Metadata.ImportedHash, m.ContentHash), true}
		n.own, n.at = true, side.LastChat[platform]
	case fields.BoboProject.ID != "":
		n.project.id, n.own = fields.BoboProject.ID, true
		if !isRetracted(m) && !slices.ContainsFunc(aspects, func(a *aspect) bool { return a.decidedAt(m) != "" }) {
			n.at = TouchedAt(m) // A verdict would have moved it.
		}
	case len(fields.BoboEntry) == 1:
		n.project.id = fields.BoboEntry[0]
	default:
		n.project.id = cmp.Or(fields.Claude, fields.Grok, fields.BoboFile.Project)
		n.own, n.at = m.Metadata.Authoritative, assertedAt(m)
	}
	if m.Metadata.DateUnknown && !n.project.isGem || !n.own {
		n.at = ""
	}
	return n, n.project.id != ""
}

// Moves says what the projects of one side are called now.
type Moves struct {
	persons ProjectNames
	// to has the present name by platform and name. Under no platform it has that for what the person has added.
	to map[[2]string]string
}

// Present returns what a platform's project is called now.
func (v Moves) Present(platform, name string) string {
	name = v.persons.Present(name)
	return cmp.Or(v.to[[2]string{platform, name}], v.to[[2]string{"", name}], name)
}

// Knows reports whether the side has a project of this name from the platform.
func (v Moves) Knows(platform, name string) bool { return v.to[[2]string{platform, name}] != "" }

// Any reports whether a project has another name now.
func (v Moves) Any() bool {
	for from, to := range v.to {
		if from[1] != to {
			return true
		}
	}
	return false
}

// add leaves a name alone that two projects share, unless both are called the same now.
func (v Moves) add(platform, from, to string) {
	for _, key := range [][2]string{{platform, from}, {"", from}} {
		if other := v.to[key]; other != "" && other != to {
			v.to[key] = from
		} else {
			v.to[key] = to
		}
	}
}

// FollowSources gives the memories of each project that the sides know under several names its present one.
// That is the person's name for it, or else the source's latest. The caller moves each side's conversations.
func FollowSources(persons ProjectNames, sides ...Side) []Moves {
	moves, byProject := make([]Moves, len(sides)), map[sourceProject][]naming{}
	gems := map[int][]string{}
	for i, side := range sides {
		moves[i] = Moves{persons, map[[2]string]string{}}
		for _, m := range side.Memories {
			if n, found := namingOf(m, side); found {
				n.name, n.side = persons.Present(m.Metadata.Project), i
				byProject[n.project] = append(byProject[n.project], n)
				if n.project.isGem {
					gems[i] = append(gems[i], n.name)
				}
			}
		}
	}
	named := map[*schemas.Memory]bool{}
	for project, namings := range byProject {
		if project.isGem && !isRenamedGem(namings, gems) {
			continue
		}
		present := presentName(namings, persons, sides)
		var former []string
		for _, n := range namings {
			former = append(append(former, n.name), formerNames(n.memory)...)
		}
		former = slices.DeleteFunc(former, func(name string) bool { return name == present || name == project.id })
		former = slices.Compact(slices.Sorted(slices.Values(former)))
		for _, n := range namings {
			moves[n.side].add(project.platform, n.name, present)
			named[n.memory] = true
			if n.own {
				writeList(n.memory, formerNamesKey, formerNames(n.memory), former)
			}
			moveTo(n.memory, present)
		}
	}
	for i, side := range sides {
		if !moves[i].Any() {
			continue
		}
		for _, m := range side.Memories {
			if !named[m] {
				moveTo(m, moves[i].Present(m.Provenance.Platform, m.Metadata.Project))
			}
		}
	}
	return moves
}

// isRenamedGem reports whether the same instructions have several names, of which no side has two, as it would after a copy.
func isRenamedGem(namings []naming, gems map[int][]string) bool {
	differs := func(n naming) bool { return n.name != namings[0].name }
	return slices.ContainsFunc(namings, differs) && !slices.ContainsFunc(namings, func(n naming) bool {
		beside := func(other naming) bool { return other.name != n.name && slices.Contains(gems[n.side], other.name) }
		return slices.ContainsFunc(namings, beside)
	})
}

func presentName(namings []naming, persons ProjectNames, sides []Side) string {
	at, former := map[string]schemas.Timestamp{}, map[string][]string{}
	own, written := map[string]bool{}, map[string]schemas.Timestamp{}
	for _, n := range namings {
		at[n.name] = latest(at[n.name], n.at)
		former[n.name] = append(former[n.name], formerNames(n.memory)...)
		own[n.name] = own[n.name] || n.own
		written[n.name] = latest(written[n.name], sides[n.side].Written)
	}
	id := namings[0].project.id
	return slices.MaxFunc(slices.Sorted(maps.Keys(at)), func(a, b string) int {
		byDate := 0
		if at[a] != "" && at[b] != "" {
			byDate = at[a].Compare(at[b])
		}
		return cmp.Or(
			falseFirst(persons[a] != nil, persons[b] != nil),
			falseFirst(a != id, b != id), // A thin export knows a project only by its id.
			falseFirst(own[a], own[b]),
			byDate,
			falseFirst(slices.Contains(former[a], b), slices.Contains(former[b], a)),
			written[a].Compare(written[b]),
		)
	})
}

// Reunite folds, or retracts again, what an earlier release imported twice, under two names of a project that are one now.
// Before has the memories' projects as they were, in the order of the store.
func Reunite(store *schemas.Store, before []string, now time.Time) {
	twins, formerly, slots := map[string][]*schemas.Memory{}, map[string][]string{}, map[string]bool{}
	for i := range store.Memories {
		m := &store.Memories[i]
		if m.Metadata.Project != before[i] {
			slots[identity.Slot(m)] = true
		}
		if key := importing.key(m); m.Active() {
			twins[key] = append(twins[key], m)
			formerly[key] = append(formerly[key], before[i])
		}
	}
	for i := range store.Memories {
		withdrawn := &store.Memories[i]
		key := importing.key(withdrawn)
		if isRetracted(withdrawn) && twins[key] != nil && !slices.Contains(formerly[key], before[i]) {
			for _, twin := range twins[key] {
				retract(twin, TouchedAt(withdrawn))
			}
			delete(twins, key)
		}
	}
	maps.DeleteFunc(twins, func(key string, _ []*schemas.Memory) bool {
		return slices.Min(formerly[key]) == slices.Max(formerly[key])
	})
	for _, key := range slices.Sorted(maps.Keys(twins)) {
		Fold(store, [][]*schemas.Memory{twins[key]})
	}
	newHistory(store, nil).settle(now, func(slot string) bool { return slots[slot] })
}
