package lifecycle

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/schemas"
)

// history edits the lines of succession in a store.
type history struct {
	store *schemas.Store
	byID  map[string]*schemas.Memory
	// replacers has, by id, the memories that a relation says supersede it.
	replacers map[string][]string
	// changed, if set, is told of each memory whose status is about to change.
	changed func(*schemas.Memory)
}

func newHistory(store *schemas.Store, changed func(*schemas.Memory)) *history {
	return &history{store, ByID(store.Memories), replacersIn(store), changed}
}

// replacersIn returns, by a memory's id, the ids of those that a relation says supersede it.
func replacersIn(store *schemas.Store) map[string][]string {
	replacers := map[string][]string{}
	for _, r := range store.Relations {
		if r.Type == schemas.Supersedes {
			replacers[r.To] = append(replacers[r.To], r.From)
		}
	}
	return replacers
}

// isSnapshot reports whether a memory of unknown date is known to have held at
// some time. That orders it among its like, but not against a real date.
func isSnapshot(m *schemas.Memory) bool {
	return m.Metadata.DateUnknown && m.Confidence.LastReinforced != ""
}

// namedAsReplaced reports whether a memory has a successor, whatever its status says.
func (h *history) namedAsReplaced(m *schemas.Memory) bool {
	return m.Temporal.SupersededBy != "" || len(h.replacers[m.ID]) > 0
}

// heir returns the last of a memory's successors.
func (h *history) heir(m *schemas.Memory) *schemas.Memory {
	for range len(h.byID) {
		next := h.byID[m.Temporal.SupersededBy]
		if next == nil {
			break
		}
		m = next
	}
	return m
}

// leadsTo reports whether following successors from one memory reaches another.
func (h *history) leadsTo(from, to *schemas.Memory) bool {
	for range len(h.byID) {
		if from == nil || from == to {
			break
		}
		from = h.byID[from.Temporal.SupersededBy]
	}
	return from == to
}

// supersede closes a value at a time, unless it had ended before.
func (h *history) supersede(old, successor *schemas.Memory, at schemas.Timestamp) {
	h.link(old, successor, at)
	if ended := old.Temporal.ValidUntil; ended == "" || ended.Compare(at) > 0 {
		old.Temporal.ValidUntil = latest(at, old.Temporal.ValidFrom)
	}
}

// link marks a memory as superseded by another.
func (h *history) link(old, successor *schemas.Memory, at schemas.Timestamp) {
	if h.changed != nil {
		h.changed(old)
	}
	old.Status, old.Temporal.SupersededBy = schemas.StatusSuperseded, successor.ID
	if !slices.Contains(h.replacers[old.ID], successor.ID) {
		h.replacers[old.ID] = append(h.replacers[old.ID], successor.ID)
		r := schemas.Relation{From: successor.ID, To: old.ID, Type: schemas.Supersedes, CreatedAt: at}
		r.ID = edgeOf(r).id()
		h.store.Relations = append(h.store.Relations, r)
	}
}

// reopen makes a superseded value active again if it was asserted after its
// successor last was. settle then closes the successor.
func (h *history) reopen(m *schemas.Memory) {
	successor := h.byID[m.Temporal.SupersededBy]
	if m.Status != schemas.StatusSuperseded || successor == nil || identity.Slot(m) == "" || m.Metadata.Verdicts.Status != "" ||
		identity.Slot(m) != identity.Slot(successor) || assertedAt(m).Compare(assertedAt(successor)) <= 0 {
		return
	}
	if current := h.heir(m); current.Active() && (!precedenceOf(current).yieldsTo(m) || sameValue(m, current)) {
		return // The attribute would have two values.
	}
	h.changed(m)
	h.store.Relations = slices.DeleteFunc(h.store.Relations, func(r schemas.Relation) bool {
		return r.Type == schemas.Supersedes && r.From == successor.ID && r.To == m.ID
	})
	h.replacers[m.ID] = slices.DeleteFunc(h.replacers[m.ID], func(id string) bool { return id == successor.ID })
	m.Status = schemas.StatusActive
	m.Temporal.SupersededBy, m.Temporal.ValidUntil = "", ""
}

// Settle lets the newer values of each attribute supersede the older, and returns how many it closed.
func Settle(store *schemas.Store, now time.Time) (closed int) {
	newHistory(store, func(*schemas.Memory) { closed++ }).settle(now, func(string) bool { return true })
	return closed
}

// settle is [Settle] for the slots that pick selects.
func (h *history) settle(now time.Time, pick func(slot string) bool) {
	slots := map[string][]*schemas.Memory{}
	for i := range h.store.Memories {
		m := &h.store.Memories[i]
		// A value that the person has withdrawn was perhaps never true, so it ends no other.
		if m.Status == schemas.StatusRetracted || Live(m) && h.namedAsReplaced(m) {
			continue
		}
		if slot := identity.Slot(m); slot != "" && pick(slot) {
			slots[slot] = append(slots[slot], m)
		}
	}
	for _, slot := range slices.Sorted(maps.Keys(slots)) {
		h.settleValues(slots[slot], schemas.NewTimestamp(now))
	}
}

func (h *history) settleValues(values []*schemas.Memory, now schemas.Timestamp) {
	slices.SortFunc(values, func(a, b *schemas.Memory) int {
		return cmp.Or(assertedAt(a).Compare(assertedAt(b)), cmp.Compare(a.ID, b.ID))
	})
	lines := map[precedence]successors{}
	for _, old := range values[:len(values)-1] {
		if !old.Active() {
			continue
		}
		p := precedenceOf(old)
		if _, made := lines[p]; !made {
			lines[p] = successorsFor(p, values, now)
		}
		if successor := h.firstToReplace(old, lines[p]); successor != nil {
			// A value that has come back took over when it came back, not when it first held.
			at := latest(successor.Temporal.CreatedAt, successor.Temporal.ValidFrom)
			if at.Compare(assertedAt(old)) <= 0 {
				at = assertedAt(successor)
			}
			h.supersede(old, successor, at)
		}
	}
}

// A precedence is all that decides, beside date and value, what may replace a memory.
type precedence struct {
	standing             standing
	snapshot, remembered bool
}

func precedenceOf(m *schemas.Memory) precedence {
	return precedence{standingOf(m), isSnapshot(m), isRemembered(m)}
}

// yieldsTo reports whether a value that is newer is also dated and trusted enough to take over.
func (p precedence) yieldsTo(newer *schemas.Memory) bool {
	if rankOf(newer) == requested { // It was guessed from a sentence, so it changes no status.
		return false
	}
	return (!newer.Metadata.DateUnknown || p.snapshot && isSnapshot(newer)) && standingOf(newer) >= p.standing
}

// successors are the values that a precedence yields to, oldest first.
type successors struct {
	values []*schemas.Memory
	// nextOther is where the run of equal values ends that each is part of.
	nextOther []int
}

func successorsFor(p precedence, values []*schemas.Memory, now schemas.Timestamp) (s successors) {
	for _, m := range values {
		switch {
		case m.Temporal.ValidFrom.Compare(now) > 0: // The old value holds until then.
		case p.remembered && !m.Active(): // Whatever its date, it was closed when the person spoke.
		case p.yieldsTo(m):
			s.values = append(s.values, m)
		}
	}
	s.nextOther = make([]int, len(s.values))
	for i := range slices.Backward(s.values) {
		s.nextOther[i] = i + 1
		if i+1 < len(s.values) && valueKey(s.values[i]) == valueKey(s.values[i+1]) {
			s.nextOther[i] = s.nextOther[i+1]
		}
	}
	return s
}

func (h *history) firstToReplace(old *schemas.Memory, s successors) *schemas.Memory {
	said, key := vouchedAt(old), valueKey(old)
	i := sort.Search(len(s.values), func(i int) bool { return assertedAt(s.values[i]).Compare(said) > 0 })
	for i < len(s.values) {
		switch newer := s.values[i]; {
		case valueKey(newer) == key:
			i = s.nextOther[i]
		case sameValue(newer, old) || h.leadsTo(newer, old):
			i++
		default:
			return newer
		}
	}
	return nil
}

// Fold takes groups of a store's memories that say the same. In each, one stays as the current
// memory, with the earliest date and all origins. It supersedes the others, which Fold counts.
func Fold(store *schemas.Store, groups [][]*schemas.Memory) (folded int) {
	h := newHistory(store, nil)
	for _, group := range groups {
		if len(group) < 2 {
			continue
		}
		group = slices.SortedFunc(slices.Values(group), compareKeepers)
		keeper, t := group[0], trailOf(group[0])
		t.origins = append(t.origins, ownOrigin(keeper))
		for _, twin := range group[1:] {
			t.origins = slices.Concat(t.origins, Origins(twin), []Origin{ownOrigin(twin)})
			at := latest(twin.Temporal.CreatedAt, keeper.Temporal.CreatedAt)
			takeOver(keeper, twin)
			h.link(twin, keeper, at)
			folded++
		}
		slices.SortStableFunc(t.origins, func(a, b Origin) int { return cmp.Compare(a.ID, b.ID) })
		t.origins = slices.CompactFunc(t.origins, func(a, b Origin) bool { return a.ID == b.ID })
		t.writeTo(keeper)
	}
	return folded
}

// compareKeepers puts first the duplicate that holds longest and is trusted most.
func compareKeepers(a, b *schemas.Memory) int {
	return cmp.Or(
		falseFirst(!a.Active(), !b.Active()),
		statusAspect.compare(b, a),
		falseFirst(a.Temporal.ValidUntil != "", b.Temporal.ValidUntil != ""),
		b.Temporal.ValidUntil.Compare(a.Temporal.ValidUntil),
		cmp.Compare(standingOf(b), standingOf(a)),
		falseFirst(a.Metadata.DateUnknown, b.Metadata.DateUnknown),
		a.Temporal.CreatedAt.Compare(b.Temporal.CreatedAt),
		cmp.Compare(a.ID, b.ID),
	)
}

// takeOver gives a memory what is known only of its duplicate.
func takeOver(keeper, twin *schemas.Memory) {
	reinforce(keeper, twin)
	follow(keeper, twin, typeAspect, tagsAspect, keepAspect)
	if tagsAspect.decidedAt(keeper) == "" {
		addTags(keeper, twin.Tags)
	}
	if keeper.Metadata.Attribute == "" {
		keeper.Metadata.Attribute, keeper.Metadata.Value = twin.Metadata.Attribute, cmp.Or(twin.Metadata.Value, keeper.Metadata.Value)
	}
	if !twin.Exportable() && accessAspect.compare(twin, keeper) >= 0 {
		withhold(keeper)
		keeper.Metadata.Verdicts.Access = twin.Metadata.Verdicts.Access
	}
}

// addTags reports whether any of the tags was new to a memory.
func addTags(m *schemas.Memory, tags []string) bool {
	had := len(m.Tags)
	for _, tag := range tags {
		if !slices.Contains(m.Tags, tag) {
			m.Tags = append(slices.Clip(m.Tags), tag)
		}
	}
	return len(m.Tags) > had
}

// withhold marks a memory as not exportable.
func withhold(m *schemas.Memory) {
	access := *cmp.Or(m.Access, &schemas.Access{Visibility: "private"})
	access.Exportable = false
	m.Access = &access
}
