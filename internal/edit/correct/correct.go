// Package correct carries out the person's verdicts on memories and on the names of projects.
package correct

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/cores"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/memory/stale"
	"github.com/pam/pam/internal/wording/secrets"
	"github.com/pam/pam/schemas"
)

// A Result is what a correction did.
type Result struct {
	// Memories are those that were named, as they are now, and then the others that changed with them.
	Memories []Corrected `json:"memories"`
	// Project is set where a project was named.
	Project *Renamed `json:"project,omitzero"`
	// Redacted is whether a password, key or card number in the new text was replaced by "[removed]".
	Redacted bool `json:"redacted"`
	// Reworded are the memories that are not private, and seem to say in other words what was made private.
	Reworded []Corrected `json:"reworded,omitzero"`
}

// A Corrected is one memory of a [Result].
type Corrected struct {
	ID      string         `json:"id"`
	Content string         `json:"content"`
	Status  schemas.Status `json:"status"`
	Private bool           `json:"private"`
	// Changed is false if the memory was as the person wants it already.
	Changed bool `json:"changed"`
	// Named is false for a twin of a named memory, and for one that was replaced.
	Named bool `json:"named"`
	// ReplacedBy is the id of its successor, and RestoredFrom that of the retracted memory that it says again.
	ReplacedBy   string `json:"replaced_by,omitzero"`
	RestoredFrom string `json:"restored_from,omitzero"`
}

// Changed reports whether the bundle differs at all.
func (r *Result) Changed() bool {
	renamed := r.Project != nil && r.Project.From != r.Project.To
	return renamed || slices.ContainsFunc(r.Memories, func(m Corrected) bool { return m.Changed })
}

// Apply corrects the memories whose ids begin with the names. Where the correction has only a project, one name may instead
// be that of a project, which is renamed. Apply changes the store in place unless it fails, and stages the conversations.
func Apply(ctx context.Context, w *bundle.Writer, store *schemas.Store, names []string, c Correction) (*Result, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	if len(names) == 1 && c.onlyNamesAProject() {
		switch project, err := findProject(ctx, w, store, names[0]); {
		case err != nil:
			return nil, err
		case project != nil:
			renamed, err := project.rename(w, store, c.Project)
			return &Result{Project: renamed}, err
		}
	}
	draft, before := *store, cores.Map(lifecycle.Pointers(store.Memories), standingOf)
	if c.Restore || len(c.Replaces) > 0 { // Any other correction is refused before it has changed anything.
		draft.Memories, draft.Relations = slices.Clone(store.Memories), slices.Clone(store.Relations)
	}
	c.Project = lifecycle.ProjectNamesIn(store).Present(c.Project)
	e := &edit{Correction: c, store: &draft, now: w.Now(), restoredFrom: map[string]string{}}
	named, err := e.run(names)
	if err != nil {
		return nil, err
	}
	result := e.result(before, named)
	*store = draft
	return result, nil
}

// An edit is one correction at work on a draft of a store. Its memories share slices and maps with the original, and only replace them.
type edit struct {
	Correction
	store        *schemas.Store
	now          time.Time
	redacted     bool
	restoredFrom map[string]string
}

func (e *edit) run(ids []string) (named []*schemas.Memory, err error) {
	if named, err = find(e.store, ids); err != nil {
		return nil, err
	}
	switch {
	case e.Text != "" && len(named) > 1:
		return nil, fmt.Errorf("a new text is for one memory, and %d are named", len(named))
	case len(e.Replaces) > 0 && len(named) > 1:
		return nil, fmt.Errorf("only one memory can replace others, and %d are named", len(named))
	}
	if e.Restore {
		if named, err = e.restore(named); err != nil {
			return nil, err
		}
	}
	replaced, err := find(e.store, e.Replaces)
	if err != nil {
		return nil, err
	}
	for _, m := range slices.Concat(named, replaced) {
		if err := CheckEditable(m); err != nil {
			return nil, err
		}
	}
	twinsOf := lifecycle.Twins(e.store)
	if err := e.setStatus(named, replaced, twinsOf); err != nil {
		return nil, err
	}
	for _, m := range named {
		for _, twin := range twinsOf(m) {
			e.change(twin, e.setAccess)
		}
	}
	for _, m := range named {
		e.change(m, e.setFields)
		if e.Type != "" {
			lifecycle.AffirmType(m, e.now)
		}
		if e.Keep {
			lifecycle.Keep(m, e.now)
		}
	}
	lifecycle.SpreadEdits(e.store)
	return named, nil
}

// find returns the memories with these ids, or starts of ids, each once.
func find(store *schemas.Store, ids []string) (found []*schemas.Memory, err error) {
	for _, id := range ids {
		m, err := lifecycle.FindByPrefix(store, id)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(found, m) {
			found = append(found, m)
		}
	}
	return found, nil
}

// ErrRetracted is returned for a memory that must be restored before it can be edited.
var ErrRetracted = errors.New("is retracted, and stays as it is")

// CheckEditable returns why a memory cannot be edited, or nil.
func CheckEditable(m *schemas.Memory) error {
	switch {
	case lifecycle.Purged(m):
		return fmt.Errorf("the memory %s was purged, so there is no text to edit or restore", m.ID)
	case lifecycle.IsRecord(m):
		return fmt.Errorf("%s is only the record of a request to forget or of a project's new name", m.ID)
	case m.Status == schemas.StatusRetracted:
		return fmt.Errorf("the memory %s %w", m.ID, ErrRetracted)
	}
	return nil
}

// restore returns the memories that now stand for the named ones.
func (e *edit) restore(named []*schemas.Memory) ([]*schemas.Memory, error) {
	var ids []string
	var retracted []schemas.Memory
	judge, twinsOf := lifecycle.NewJudge(e.store, e.now), lifecycle.Twins(e.store)
	for _, m := range named {
		switch err := CheckEditable(m); {
		case errors.Is(err, ErrRetracted):
			retracted = append(retracted, *m)
			continue
		case err != nil:
			return nil, err
		case !judge.InUse(m) || m.Status == schemas.StatusDeprecated:
			judge.Reopen(m)
			// Otherwise the next review would retire it again, and a twin's verdict would reach those that arrive.
			lifecycle.Keep(m, e.now)
			for _, twin := range twinsOf(m) {
				if twin.Status == schemas.StatusArchived && twin.Metadata.Verdicts.Status != "" {
					judge.Reopen(twin)
				}
			}
		}
		ids = append(ids, m.ID)
	}
	for _, old := range retracted {
		m := lifecycle.Restore(e.store, old, e.now).Memory
		e.restoredFrom[m.ID] = cmp.Or(e.restoredFrom[m.ID], old.ID)
		ids = append(ids, m.ID)
	}
	return find(e.store, ids)
}

// setStatus retires twins too, since each would still tell what is no longer true.
func (e *edit) setStatus(named, replaced []*schemas.Memory, twinsOf func(*schemas.Memory) []*schemas.Memory) error {
	judge := lifecycle.NewJudge(e.store, e.now)
	for _, old := range replaced {
		successor := named[0]
		if err := judge.CanReplace(old, successor); err != nil {
			return err
		}
		twins := twinsOf(old)
		if slices.Contains(twins, successor) {
			if judge.InUse(old) {
				judge.Fold(old, successor)
			}
			continue
		}
		if old.Temporal.SupersededBy != successor.ID {
			judge.Replace(old, successor)
		}
		for _, twin := range twins {
			if judge.InUse(twin) {
				judge.Replace(twin, successor)
			}
		}
	}
	if !e.Outdated {
		return nil
	}
	for _, m := range named {
		for _, same := range append(twinsOf(m), m) {
			if judge.InUse(same) {
				judge.Archive(same)
			}
		}
	}
	return nil
}

// change records as verdicts whatever set alters.
func (e *edit) change(m *schemas.Memory, set func(*schemas.Memory)) {
	old := *m
	set(m)
	if !lifecycle.Same(&old, m) {
		lifecycle.RecordEdit(&old, m, e.now)
	}
}

func (e *edit) setAccess(m *schemas.Memory) {
	released := e.Exportable && !m.Exportable()
	if !e.Private && !e.Public && !released {
		return
	}
	access := *cmp.Or(m.Access, &schemas.Access{})
	access.Visibility, access.Exportable = "private", !e.Private
	if e.Public {
		access.Visibility = "public"
	}
	m.Access = &access
}

func (e *edit) setFields(m *schemas.Memory) {
	e.setAccess(m)
	if e.Text != "" {
		said := schemas.Memory{Content: strings.TrimSpace(e.Text)}
		e.redacted = secrets.RedactMemory(&said) != nil
		m.Content = said.Content
	}
	if e.Type != "" {
		m.Type, m.CustomType = e.Type, ""
	}
	if e.Project != "" || e.NoProject {
		m.Metadata.Project = e.Project
	}
	m.Tags = slices.DeleteFunc(slices.Clone(m.Tags), func(tag string) bool { return slices.Contains(e.Untag, tag) })
	for _, tag := range e.Tag {
		if !slices.Contains(m.Tags, tag) {
			m.Tags = append(m.Tags, tag)
		}
	}
}

// A standing tells whether a memory has been corrected, since that always leaves a verdict or a new status.
type standing struct {
	status   schemas.Status
	verdicts *schemas.Verdicts // It is nil if there are none.
}

func standingOf(m *schemas.Memory) standing {
	if reflect.ValueOf(&m.Metadata.Verdicts).Elem().IsZero() {
		return standing{status: m.Status}
	}
	return standing{m.Status, new(m.Metadata.Verdicts)}
}

func (e *edit) result(before []standing, named []*schemas.Memory) *Result {
	result := &Result{Redacted: e.redacted}
	var others []Corrected
	changed := map[*schemas.Memory]bool{}
	for i := range e.store.Memories {
		m := &e.store.Memories[i]
		if i < len(before) && reflect.DeepEqual(before[i], standingOf(m)) {
			continue
		}
		changed[m] = true
		if !slices.Contains(named, m) {
			others = append(others, e.describe(m, true, false))
		}
	}
	for _, m := range named {
		result.Memories = append(result.Memories, e.describe(m, changed[m], true))
	}
	result.Memories = append(result.Memories, others...)
	if e.Private {
		result.Reworded = e.rewordings(named)
	}
	return result
}

// rewordings are only named, since that they say the same is a guess.
func (e *edit) rewordings(private []*schemas.Memory) (found []Corrected) {
	rewords := stale.Rewordings(stale.Find(e.store, e.now), private)
	for i := range e.store.Memories {
		if m := &e.store.Memories[i]; rewords(m) && m.Exportable() {
			found = append(found, e.describe(m, false, false))
		}
	}
	return found
}

func (e *edit) describe(m *schemas.Memory, changed, named bool) Corrected {
	return Corrected{
		ID: m.ID, Content: m.Content, Status: cmp.Or(m.Status, schemas.StatusActive), Private: !m.Exportable(),
		Changed: changed, Named: named, ReplacedBy: m.Temporal.SupersededBy, RestoredFrom: e.restoredFrom[m.ID],
	}
}
