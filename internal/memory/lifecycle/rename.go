package lifecycle

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/release"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

// renameType is the custom type of a retracted memory that records a project's new name.
// As a memory, it travels with every merge and incremental export.
const renameType = "project_rename"

// renameKey is where such a memory's metadata keeps the two names.
const renameKey = "renamed"

type rename struct {
	From string `json:"from"`
	To   string `json:"to"`
	at   schemas.Timestamp
}

func renamesIn(stores ...*schemas.Store) (renames []rename) {
	for _, store := range stores {
		for i := range store.Memories {
			m := &store.Memories[i]
			if !IsRename(m) {
				continue
			}
			r := rename{at: m.Temporal.CreatedAt}
			if json.Unmarshal(m.Metadata.Extra[renameKey], &r) == nil && r.From != "" && r.To != "" {
				renames = append(renames, r)
			}
		}
	}
	slices.SortFunc(renames, func(a, b rename) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.To, b.To)) })
	return renames
}

// ProjectNames has, under each name of a renamed project, all its names with the present one first.
type ProjectNames map[string][]string

// ProjectNamesIn gathers the renames of some stores. Where they disagree, the latest gives the name.
func ProjectNamesIn(stores ...*schemas.Store) ProjectNames {
	names := ProjectNames{}
	for _, r := range renamesIn(stores...) {
		all := []string{r.To}
		for _, name := range slices.Concat([]string{r.From}, names[r.From], names[r.To]) {
			if !slices.Contains(all, name) {
				all = append(all, name)
			}
		}
		for _, name := range all {
			names[name] = all
		}
	}
	return names
}

// Present returns what a project is called now.
func (n ProjectNames) Present(name string) string {
	if all := n[name]; all != nil {
		return all[0]
	}
	return name
}

// update gives a memory its project's present name. That is no verdict on the memory itself.
func (n ProjectNames) update(m *schemas.Memory) { moveTo(m, n.Present(m.Metadata.Project)) }

func moveTo(m *schemas.Memory, project string) {
	if project == m.Metadata.Project {
		return
	}
	m.Metadata.Project = project
	if m.Metadata.Seal != "" {
		m.Metadata.Seal = identity.MemorySeal(m)
	}
}

func (n ProjectNames) updateAll(store *schemas.Store) {
	for i := range store.Memories {
		n.update(&store.Memories[i])
	}
}

// keysUnderAll returns a memory's keys under each name of its project.
// The stored hashes of purged and replaced texts were made under the name of their day.
func (n ProjectNames) keysUnderAll(m *schemas.Memory, keysOf func(*schemas.Memory) []string) []string {
	keys := keysOf(m)
	for _, name := range n[m.Metadata.Project] {
		if name != m.Metadata.Project {
			then := *m
			then.Metadata.Project = name
			keys = append(keys, keysOf(&then)...)
		}
	}
	return keys
}

// RenameProject records that the person calls a project by another name, and moves its memories.
// If another project has that name, the two become one. The caller moves the conversations.
func RenameProject(store *schemas.Store, from, to string, now time.Time) error {
	names := ProjectNamesIn(store)
	if other := names.Present(to); other != to && other != names.Present(from) {
		return fmt.Errorf("%s is a former name of the project %s, and imports still know it by that", plain.Quote(to), plain.Quote(other))
	}
	now = now.Truncate(time.Microsecond)
	for _, earlier := range renamesIn(store) {
		if then, err := earlier.at.Time(); err == nil && !now.After(then) {
			now = then.Add(time.Microsecond)
		}
	}
	m := schemas.Memory{
		Type: schemas.TypeCustom, CustomType: renameType, Status: schemas.StatusRetracted,
		Content:    fmt.Sprintf("The project %s was renamed to %s.", plain.Quote(from), plain.Quote(to)),
		Temporal:   schemas.Temporal{CreatedAt: schemas.NewTimestamp(now)},
		Provenance: schemas.Provenance{Platform: manualPlatform, ExtractionMethod: schemas.MethodUserInput, Extractor: release.Agent},
		Metadata:   schemas.Metadata{Project: to},
	}
	m.ContentHash = schemas.ContentHash(m.Content)
	m.ID = identity.MemoryByContent(manualPlatform, string(m.Temporal.CreatedAt), m.ContentHash)
	both, _ := json.Marshal(rename{From: from, To: to}) // Strings always encode.
	setExtra(&m, renameKey, both)
	store.Memories = append(store.Memories, m)
	ProjectNamesIn(store).updateAll(store)
	return nil
}

// IsRename reports whether a memory only records a project's new name. Lists and counts pass over it.
func IsRename(m *schemas.Memory) bool { return m.CustomType == renameType }

// IsRecord reports whether a memory says nothing of the person, and only keeps a request to forget or a rename.
func IsRecord(m *schemas.Memory) bool {
	return m.CustomType == ForgetRequestType || IsRename(m)
}
