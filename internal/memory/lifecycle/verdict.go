package lifecycle

import (
	"cmp"
	"iter"
	"reflect"
	"slices"
	"time"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/schemas"
)

// An aspect is a part of a memory on which the person can give a verdict.
type aspect struct {
	name string
	// at points to the time of the verdict.
	at func(*schemas.Verdicts) *schemas.Timestamp
	// copy gives one memory the aspect as another has it.
	copy func(to, from *schemas.Memory)
	// place is where its digits stand in an [identity.MemorySeal].
	place int
}

const summaryPlace, noPlace = 1, -1

var (
	textAspect = &aspect{"text", func(v *schemas.Verdicts) *schemas.Timestamp { return &v.Text }, func(to, from *schemas.Memory) {
		to.Content, to.ContentHash, to.Summary, to.Metadata.Value = from.Content, from.ContentHash, from.Summary, from.Metadata.Value
	}, 0}
	typeAspect = &aspect{"type", func(v *schemas.Verdicts) *schemas.Timestamp { return &v.Type }, func(to, from *schemas.Memory) {
		to.Type, to.CustomType = from.Type, from.CustomType
	}, 2}
	tagsAspect = &aspect{"tags", func(v *schemas.Verdicts) *schemas.Timestamp { return &v.Tags }, func(to, from *schemas.Memory) {
		to.Tags = append([]string{}, from.Tags...)
	}, 3}
	projectAspect = &aspect{"project", func(v *schemas.Verdicts) *schemas.Timestamp { return &v.Project }, func(to, from *schemas.Memory) {
		to.Metadata.Project = from.Metadata.Project
	}, 4}
	accessAspect = &aspect{"access", func(v *schemas.Verdicts) *schemas.Timestamp { return &v.Access }, func(to, from *schemas.Memory) {
		to.Access = from.Access
	}, 5}
	statusAspect = &aspect{"status", func(v *schemas.Verdicts) *schemas.Timestamp { return &v.Status }, func(to, from *schemas.Memory) {
		to.Status, to.Temporal.SupersededBy, to.Temporal.ValidUntil = from.Status, from.Temporal.SupersededBy, from.Temporal.ValidUntil
	}, 6}
	keepAspect = &aspect{"keep", func(v *schemas.Verdicts) *schemas.Timestamp { return &v.Keep }, func(_, _ *schemas.Memory) {}, noPlace}

	aspects = []*aspect{textAspect, typeAspect, tagsAspect, projectAspect, accessAspect, statusAspect, keepAspect}
)

// decidedAt returns the time of the verdict on a memory's aspect, or "". Earlier releases left
// no more of a new text than a hash that differs, so that counts as the oldest verdict there can be.
func (a *aspect) decidedAt(m *schemas.Memory) schemas.Timestamp {
	if a == textAspect && unrecorded(m) {
		return m.Temporal.CreatedAt
	}
	return *a.at(&m.Metadata.Verdicts)
}

func reworded(m *schemas.Memory) bool {
	return cmp.Or(m.Metadata.ImportedHash, m.ContentHash) != m.ContentHash
}

// compare orders two memories by their verdicts, with none first.
func (a *aspect) compare(m, other *schemas.Memory) int {
	at, otherAt := a.decidedAt(m), a.decidedAt(other)
	return cmp.Or(falseFirst(at != "", otherAt != ""), at.Compare(otherAt))
}

func (a *aspect) differs(m, other *schemas.Memory) bool {
	var x, y schemas.Memory
	a.copy(&x, m)
	a.copy(&y, other)
	return !reflect.DeepEqual(x, y)
}

// decide records a verdict, later than the last one even if the clock says otherwise.
func (a *aspect) decide(m *schemas.Memory, now time.Time) {
	if last, err := a.decidedAt(m).Time(); err == nil && !now.Truncate(time.Microsecond).After(last) {
		now = last.Add(time.Microsecond)
	}
	*a.at(&m.Metadata.Verdicts) = schemas.NewTimestamp(now)
}

// follow gives a memory those of another's verdicts that are later than its own, and reports whether there were any.
func follow(m, other *schemas.Memory, among ...*aspect) (changed bool) {
	if Purged(m) || Purged(other) {
		return false
	}
	for _, a := range among {
		if a.compare(other, m) <= 0 || a == statusAspect && isRetracted(m) {
			continue
		}
		if a == textAspect || a == projectAspect {
			m.Metadata.ImportedHash = cmp.Or(m.Metadata.ImportedHash, m.ContentHash)
			addFormer(m, formerKeys(other)...)
		}
		// An earlier release left the summary of the old text in place.
		staleSummary := a == textAspect && unrecorded(other) && m.Summary == other.Summary
		a.copy(m, other)
		if staleSummary {
			m.Summary = ""
		}
		*a.at(&m.Metadata.Verdicts) = a.decidedAt(other)
		if a == statusAspect {
			m.Metadata.Verdicts.Listed = other.Metadata.Verdicts.Listed
		}
		changed = true
	}
	return changed
}

func addFormer(m *schemas.Memory, keys ...string) {
	m.Metadata.Verdicts.Former = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.Metadata.Verdicts.Former, keys))))
}

// formerKeys are the keys that a memory had before the person changed its text or project.
func formerKeys(m *schemas.Memory) []string {
	if reworded(m) {
		return append(slices.Clip(m.Metadata.Verdicts.Former), identity.HashKey(m, m.Metadata.ImportedHash))
	}
	return m.Metadata.Verdicts.Former
}

// presentKeys are the keys of what a memory says now.
func presentKeys(m *schemas.Memory) []string {
	keys := []string{identity.WordingKey(m), identity.HashKey(m, m.ContentHash)}
	if key, ok := identity.ValueKey(m); ok {
		keys = append(keys, key)
	}
	return keys
}

// variantKeys are the [presentKeys], and those of the ways in which an assistant may have worded the same.
func variantKeys(m *schemas.Memory) []string {
	keys := presentKeys(m)
	for _, hash := range identity.VariantHashes(m.Content) {
		keys = append(keys, identity.HashKey(m, hash))
	}
	return keys
}

// Verdicts yields the name of each aspect that the person has decided, with the time.
func Verdicts(m *schemas.Memory) iter.Seq2[string, schemas.Timestamp] {
	return func(yield func(string, schemas.Timestamp) bool) {
		for _, a := range aspects {
			if at := a.decidedAt(m); at != "" && !yield(a.name, at) {
				return
			}
		}
	}
}

// Kept reports whether the person has said that a memory is true and may leave, whatever is guessed from its wording.
func Kept(m *schemas.Memory) bool { return m.Metadata.Verdicts.Keep != "" }

// Keep records that verdict, and reports whether it is new.
func Keep(m *schemas.Memory, now time.Time) bool {
	if Kept(m) {
		return false
	}
	keepAspect.decide(m, now)
	return true
}

// Upheld reports whether the person has kept a memory or chosen its status, so that its age may not retire it.
func Upheld(m *schemas.Memory) bool { return Kept(m) || m.Metadata.Verdicts.Status != "" && !byList(m) }

// vouchedAt is the last time at which a source or the person said that a memory is true.
func vouchedAt(m *schemas.Memory) schemas.Timestamp {
	v := m.Metadata.Verdicts
	return latest(assertedAt(m), v.Text, v.Status, v.Keep)
}

// RecordEdit completes the person's edit of old into m: it derives what follows from the
// new text, and records a verdict on each aspect that differs. Call [SpreadEdits] afterwards.
func RecordEdit(old, m *schemas.Memory, now time.Time) {
	m.Metadata.ImportedHash = cmp.Or(old.Metadata.ImportedHash, old.ContentHash)
	m.ContentHash = schemas.ContentHash(m.Content)
	if m.ContentHash != old.ContentHash {
		if m.Metadata.Value == old.Metadata.Value {
			m.Metadata.Value, _ = identity.Value(m) // It is empty where the new text shows none.
		}
		if m.Summary == old.Summary {
			m.Summary = ""
		}
	}
	for _, a := range aspects {
		if a.differs(old, m) {
			a.decide(m, now)
		}
	}
	present := presentKeys(m)
	addFormer(m, slices.DeleteFunc(presentKeys(old), func(key string) bool { return slices.Contains(present, key) })...)
	m.Temporal.UpdatedAt = latest(schemas.NewTimestamp(now), TouchedAt(m))
	m.Metadata.Seal = identity.MemorySeal(m)
}

// NoticeEdit records as verdicts what was changed in a memory by hand, and names those aspects. It renews
// the content hash. Touched says that the store's checksum does not vouch for the memory.
func NoticeEdit(m *schemas.Memory, touched bool, now time.Time) (names []string) {
	oldHash, hash := m.ContentHash, schemas.ContentHash(m.Content)
	oldSeal, seal := m.Metadata.Seal, identity.MemorySeal(m)
	sealed := len(oldSeal) == len(seal)
	broken := func(place int) bool {
		from, to := place*identity.SealDigits, (place+1)*identity.SealDigits
		return sealed && place != noPlace && oldSeal[from:to] != seal[from:to]
	}
	m.ContentHash = hash
	if Purged(m) {
		return nil
	}
	// A memory that was added by hand has no hash yet, and a seal tells a new text from a damaged hash.
	newText := broken(textAspect.place) || !sealed && touched && oldHash != hash && len(oldHash) == len(hash)
	if newText && oldHash != hash {
		m.Metadata.ImportedHash = cmp.Or(m.Metadata.ImportedHash, oldHash)
		addFormer(m, identity.HashKey(m, oldHash))
	}
	if newText || unrecorded(m) {
		dropStaleValue(m)
		if !broken(summaryPlace) {
			m.Summary = ""
		}
	}
	for _, a := range aspects {
		switch {
		case broken(a.place), a == textAspect && (newText || broken(summaryPlace)),
			a == accessAspect && !sealed && touched && !m.Exportable() && m.Metadata.ImportedHash != "" && a.decidedAt(m) == "":
			a.decide(m, now)
		case a == textAspect && unrecorded(m):
			m.Metadata.Verdicts.Text = a.decidedAt(m)
		default:
			continue
		}
		names = append(names, a.name)
	}
	if names != nil {
		m.Metadata.Seal = identity.MemorySeal(m)
	}
	return names
}

// dropStaleValue replaces an attribute's value by the one that the edited text shows, if any.
func dropStaleValue(m *schemas.Memory) {
	before := *m
	before.Metadata.ImportedHash = ""
	m.Metadata.Value, _ = identity.Value(m)
	if key, ok := identity.ValueKey(&before); ok && !slices.Contains(presentKeys(m), key) {
		addFormer(m, key)
	}
}

// WithEditsCompleted returns a store without what an earlier release has left of a replaced text: a summary, a value or a twin.
// That is a copy if there is any such thing, and otherwise the store itself.
func WithEditsCompleted(store *schemas.Store) *schemas.Store {
	completed := WithChanged(store, unrecorded, func(m *schemas.Memory) { NoticeEdit(m, false, time.Time{}) })
	if completed != store {
		SpreadEdits(completed)
	}
	return completed
}

// unrecorded reports whether a memory's text was edited before there were verdicts.
func unrecorded(m *schemas.Memory) bool { return reworded(m) && m.Metadata.Verdicts.Text == "" }

// SpreadEdits gives the person's text and project to the memories that still say what an edit has replaced.
func SpreadEdits(store *schemas.Store) {
	spreadVerdicts(store, func(_, _ *schemas.Memory) bool { return false })
}

// spreadVerdicts is [SpreadEdits], and also passes the other verdicts on to a twin that the person has not seen
// beside the memory. Access needs no passing on, since a private memory's twins never leave.
func spreadVerdicts(store *schemas.Store, unseen func(decided, twin *schemas.Memory) bool) {
	names := ProjectNamesIn(store)
	// A twin may get a text that another edit has replaced in turn. Its verdicts only get later, so this ends.
	for again := true; again; {
		again = false
		byKey := map[string][]*schemas.Memory{}
		for i := range store.Memories {
			m := &store.Memories[i]
			if !Purged(m) && slices.ContainsFunc(aspects, func(a *aspect) bool { return a != accessAspect && a.decidedAt(m) != "" }) {
				for _, key := range append(presentKeys(m), formerKeys(m)...) {
					byKey[key] = append(byKey[key], m)
				}
			}
		}
		for i := 0; i < len(store.Memories) && len(byKey) > 0; i++ {
			twin := &store.Memories[i]
			if isRetracted(twin) {
				continue
			}
			for _, key := range names.keysUnderAll(twin, variantKeys) {
				for _, decided := range byKey[key] {
					if decided != twin && follow(twin, decided, passedOn(decided, twin, key, unseen(decided, twin))...) {
						again = true
					}
				}
			}
		}
	}
}

// passedOn returns the aspects in which a twin follows a memory with which it shares a key.
func passedOn(decided, twin *schemas.Memory, key string, unseen bool) (passed []*aspect) {
	former := formerKeys(decided)
	isFormer := func(key string) bool { return slices.Contains(former, key) }
	editedAt := latest(textAspect.decidedAt(decided), projectAspect.decidedAt(decided))
	valueKey, _ := identity.ValueKey(twin)
	switch {
	case slices.Contains(presentKeys(decided), key) || !isFormer(key):
	case isRemembered(twin) && twin.Temporal.CreatedAt.Compare(editedAt) > 0:
		return nil // The person has said it again.
	case key == valueKey && !twin.Metadata.DateUnknown && twin.Temporal.CreatedAt.Compare(editedAt) > 0:
		return nil // The value has come back.
	case textAspect.decidedAt(twin) != "" && !slices.ContainsFunc(formerKeys(twin), isFormer):
		return nil // The person wrote this text in place of another fact.
	default:
		passed = []*aspect{textAspect, projectAspect}
	}
	if !unseen || isRemembered(twin) || isRetracted(decided) {
		return passed
	}
	passed = append(passed, typeAspect, tagsAspect, keepAspect)
	// A successor belongs to one line of memories, so only the other statuses are passed on.
	// A list speaks only for its own platform.
	if Live(twin) && decided.Temporal.SupersededBy == "" && (!byList(decided) || twin.Provenance.Platform == decided.Provenance.Platform) {
		passed = append(passed, statusAspect)
	}
	return passed
}
