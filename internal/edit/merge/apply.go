package merge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/schemas"
)

// applyDeltas updates each base from its incremental exports, and returns the full bundles.
func applyDeltas(parts []*part, result *Result) (full []*part, err error) {
	var deltas []*part
	var bases []*base
	for _, p := range parts {
		if p.isDelta() {
			deltas = append(deltas, p)
		} else {
			full = append(full, p)
			bases = append(bases, newBase(p))
		}
	}
	basesOf := func(delta *part) []*base {
		id := delta.store.BaseExportID
		// The format only recommends naming the base. Where none is named, there must be no choice.
		if id == "" && len(bases) == 1 {
			return bases
		}
		return slices.DeleteFunc(slices.Clone(bases), func(b *base) bool { return !b.answersTo(id) })
	}
	slices.SortStableFunc(deltas, func(a, b *part) int { return a.store.ExportDate.Compare(b.store.ExportDate) })
	for len(deltas) > 0 {
		// One may build on another.
		next := slices.IndexFunc(deltas, func(delta *part) bool { return len(basesOf(delta)) > 0 })
		if next < 0 {
			return nil, fmt.Errorf("%s: %w (its base_export_id is %q)", deltas[0].Path(""), ErrNoBase, deltas[0].store.BaseExportID)
		}
		delta := deltas[next]
		deltas = slices.Delete(deltas, next, next+1)
		for _, b := range basesOf(delta) {
			b.apply(delta, result)
		}
	}
	for _, b := range bases {
		if len(b.seen) > 1 {
			lifecycle.Spread(b.current, b.seen)
		}
	}
	return full, nil
}

// A base is a full bundle to which updates are being applied.
type base struct {
	*part
	// head is the id of the export that it took in last. An update that names another is late.
	head string
	// seen has the bundle's own store, and the one that the maker of each update saw. Two updates
	// of one base know nothing of each other, so one may bring words that the other has purged.
	seen       []*schemas.Store
	byExportID map[string]*schemas.Store
	// files has the part whose version of a file is to stay, where an update has brought one.
	files map[string]*part
}

func newBase(p *part) *base {
	before := *p.current
	return &base{
		part: p, head: before.ExportID, seen: []*schemas.Store{&before},
		byExportID: map[string]*schemas.Store{before.ExportID: &before}, files: map[string]*part{},
	}
}

func (b *base) answersTo(exportID string) bool {
	return exportID != "" && (exportID == b.store.ExportID || slices.Contains(b.increments.Bases, exportID))
}

func (b *base) apply(delta *part, result *Result) {
	named := delta.store.BaseExportID
	if named == "" {
		result.note("%s names no base, and was applied to %s", delta.Path(""), b.Path(""))
	}
	delta.late = named != "" && named != b.head
	changes := b.changesIn(delta)
	b.noteSeen(changes)
	refused := b.settleMemories(changes, delta.late)
	b.settleFiles(delta)
	refused += lifecycle.Apply(b.current, changes)
	if refused > 0 {
		result.note("%s would bring back %d retracted memories, which stay retracted", delta.Path(""), refused)
	}
	b.head = delta.store.ExportID
	for _, id := range []string{b.store.ExportID, delta.store.ExportID} {
		if id != "" {
			b.increments.Bases = append(b.increments.Bases, id)
		}
	}
}

// changesIn returns an update without the memories that it only refers to.
func (b *base) changesIn(delta *part) *schemas.Store {
	changes, held := *delta.current, lifecycle.ByID(b.current.Memories)
	changes.Memories = nil
	for _, m := range delta.current.Memories {
		unchanged := lifecycle.TakeUnchanged(&m, changes.BaseExportID)
		if !unchanged || held[m.ID] == nil {
			changes.Memories = append(changes.Memories, m)
		}
	}
	return &changes
}

// noteSeen works out the store that the maker of an update had.
func (b *base) noteSeen(changes *schemas.Store) {
	seen := &schemas.Store{}
	if known := b.byExportID[changes.BaseExportID]; known != nil && changes.BaseExportID != "" {
		*seen = *known
	} else if changes.BaseExportID != "" {
		// The export is gone, but what nothing has touched since was in it.
		seen.Memories = slices.DeleteFunc(slices.Clone(b.seen[0].Memories), func(m schemas.Memory) bool {
			_, updated := b.increments.Memories[m.ID]
			return updated || lifecycle.TouchedAt(&m).Compare(changes.Since) >= 0
		})
	}
	lifecycle.Apply(seen, changes)
	b.seen = append(b.seen, seen)
	b.byExportID[changes.ExportID] = seen
}

// settleMemories makes each of an update's memories the version that the base is to have, whatever the order
// in which updates arrive. It returns how many gave way to a retraction.
func (b *base) settleMemories(changes *schemas.Store, late bool) (refused int) {
	all := lifecycle.ByID(b.current.Memories)
	for i := range changes.Memories {
		m := &changes.Memories[i]
		held := all[m.ID]
		date, contested := b.increments.Memories[m.ID]
		switch {
		case held != nil && lifecycle.IsStub(m):
			*m = lifecycle.WithStub(*held, m)
			continue
		case held == nil || !late:
		case contested && lifecycle.Prevails(held, m, date.Compare(changes.ExportDate)):
			if held.Status == schemas.StatusRetracted && m.Status != held.Status {
				refused++
			}
			*m = lifecycle.WithVerdictsOf(*held, m)
			continue
		default:
			*m = lifecycle.WithVerdictsOf(*m, held)
		}
		b.increments.Memories[m.ID] = changes.ExportDate
	}
	return refused
}

// settleFiles leaves an update only the files that are to replace those of the base: of two updates, the later one's.
func (b *base) settleFiles(delta *part) {
	for name := range delta.assets {
		holder := cmp.Or(b.files[name], b.part)
		date, contested := b.increments.Files[name]
		switch {
		case holder.Has(name) && slices.Contains(delta.increments.Unchanged, name),
			holder.Has(name) && contested && delta.late &&
				cmp.Or(date.Compare(delta.store.ExportDate), compareFiles(holder, delta, name)) > 0:
			delete(delta.assets, name)
			continue
		case holder.isDelta():
			delete(holder.assets, name)
		}
		b.files[name] = delta
		b.increments.Files[name] = delta.store.ExportDate
	}
}

// compareFiles orders two versions of a file by their digests. Copying one that cannot be read says why.
func compareFiles(a, b *part, name string) int {
	inA, _ := digest(a.Bundle, name)
	inB, _ := digest(b.Bundle, name)
	return cmp.Compare(inA, inB)
}
