// Package merge joins whole bundles, and finds what differs between two. The
// rules for their memories are those of package lifecycle.
package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/privacy/hiddencopy"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

// ErrNoBase is returned for an incremental export whose base is not among the bundles.
var ErrNoBase = errors.New("it updates an export that is not among those given")

// A Result says what the merged bundle holds.
type Result struct {
	Memories      int `json:"memories"`
	Active        int `json:"active"`
	Conversations int `json:"conversations"`
	// Folded is how many memories were found to repeat another.
	Folded int `json:"folded"`
	// Changed is whether anything was staged.
	Changed bool     `json:"-"`
	Notes   []string `json:"notes"`
}

// Merge stages in w the join of the bundles and of whatever w already holds.
// One of them may be w's own. OwnerID, if set, says that all are that one person's.
func Merge(ctx context.Context, w *bundle.Writer, bundles []*bundle.Bundle, ownerID string) (*Result, error) {
	result := &Result{}
	parts, own, err := readParts(ctx, w, bundles, result)
	if err != nil {
		return nil, err
	}
	if err := separateAssets(ctx, parts); err != nil {
		return nil, err
	}
	dropPurgedTitles(parts)
	renamed := followRenames(parts)
	full, err := applyDeltas(parts, result)
	if err != nil {
		return nil, err
	}
	owner, err := ownerOf(full, own, ownerID)
	if err != nil {
		return nil, err
	}

	stores := make([]*schemas.Store, len(full))
	for i, p := range full {
		stores[i] = p.current
	}
	// An update of one bundle must give exactly what the update says, so that folds nothing.
	given := slices.DeleteFunc(slices.Clone(full), func(p *part) bool { return !slices.Contains(bundles, p.Bundle) })
	store, folded := lifecycle.Join(stores, len(given) > 1 || renamed && len(full) > 1, w.Now())
	result.Folded = folded
	result.noteClashingIDs(store, full)
	result.noteScrubbed(store, parts)
	store.Owner = owner
	store.SchemaVersion = versionOf(parts, own)
	keepEnvelope(store, stores)

	out := &output{Writer: w, own: own}
	if err := errors.Join(ctx.Err(), out.joinFiles(ctx, store, parts)); err != nil {
		return nil, err
	}
	slices.SortFunc(store.Memories, func(a, b schemas.Memory) int {
		return cmp.Or(a.Temporal.CreatedAt.Compare(b.Temporal.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	slices.SortFunc(store.Relations, lifecycle.CompareRelations)
	catalog.Link(store)

	result.Conversations = len(catalog.WithoutPurged(store).Conversations)
	for _, m := range store.Memories {
		if !lifecycle.IsRename(&m) {
			result.Memories++
		}
		if m.Active() {
			result.Active++
		}
	}
	result.Changed = out.changed.Load() || own == nil || !sameStore(own.store, store)
	if !result.Changed {
		return result, nil
	}
	for _, p := range full[1:] {
		full[0].increments.Add(p.increments)
	}
	if err := full[0].increments.Stage(w); err != nil {
		return nil, err
	}
	_, err = w.WriteStore(store)
	return result, err
}

// followRenames gives the projects that a source has renamed one name in all parts, and reports whether there were any.
func followRenames(parts []*part) bool {
	stores, sides := make([]*schemas.Store, len(parts)), make([]lifecycle.Side, len(parts))
	for i, p := range parts {
		stores[i], sides[i] = p.current, lifecycle.SideOf(p.current)
	}
	moves := lifecycle.FollowSources(lifecycle.ProjectNamesIn(stores...), sides...)
	for i, p := range parts {
		p.moves = moves[i]
		p.renames = p.renames || p.moves.Any()
	}
	return slices.ContainsFunc(moves, lifecycle.Moves.Any)
}

// noteClashingIDs tells of texts that lost to what seems another memory under
// their id, as happens where tools number their memories from 1.
func (r *Result) noteClashingIDs(store *schemas.Store, full []*part) {
	kept := lifecycle.ByID(store.Memories)
	for _, p := range full {
		var lost []string
		for _, m := range p.current.Memories {
			winner := kept[m.ID]
			if !lifecycle.Purged(winner) && winner.ContentHash != m.ContentHash && winner.Metadata.ImportedHash == "" &&
				(winner.Provenance.Platform != m.Provenance.Platform || winner.Temporal.CreatedAt.Compare(m.Temporal.CreatedAt) != 0) {
				lost = append(lost, m.ID)
			}
		}
		if len(lost) > 0 {
			r.note("%s: %s, such as %s, gave way to another text of the same id but of another date or platform; "+
				"if they are different memories, give them ids of their own",
				p.Path(""), plain.Count(len(lost), "memory"), plain.Quote(lost[0]))
		}
	}
}

// noteScrubbed tells of memories out of which the join has taken a purged text.
func (r *Result) noteScrubbed(store *schemas.Store, parts []*part) {
	kept := lifecycle.ByID(store.Memories)
	for _, p := range parts {
		scrubbed := 0
		for _, m := range p.store.Memories {
			if strings.Count(kept[m.ID].Content, hiddencopy.Mark) > strings.Count(m.Content, hiddencopy.Mark) {
				scrubbed++
			}
		}
		if scrubbed > 0 {
			r.note("%s: took a purged text out of %s that repeated it among other words", p.Path(""), plain.Count(scrubbed, "memory"))
		}
	}
}

func (r *Result) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

// versionOf is the schema_version of the bundle that is written to or, for a new one, the one that all parts have.
func versionOf(parts []*part, own *part) string {
	if own != nil {
		return own.store.SchemaVersion
	}
	if slices.ContainsFunc(parts, func(p *part) bool { return p.store.SchemaVersion != parts[0].store.SchemaVersion }) {
		return schemas.Version
	}
	return parts[0].store.SchemaVersion
}

// keepEnvelope carries over the optional links that a store may have.
func keepEnvelope(store *schemas.Store, stores []*schemas.Store) {
	for _, from := range stores {
		store.SpecURI, store.TypeRegistry = max(store.SpecURI, from.SpecURI), max(store.TypeRegistry, from.TypeRegistry)
	}
}

// sameStore ignores order, and what every writing renews.
func sameStore(a, b *schemas.Store) bool {
	changes := compare(a, b)
	return a.Owner == b.Owner && len(a.Memories) == len(b.Memories) && len(changes) == 0 && len(a.Relations) == len(b.Relations) &&
		len(newRelations(a, b)) == 0 && len(a.Conversations) == len(b.Conversations) && len(newEntries(a, b)) == 0
}
