package importers

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pam/pam/importers/internal/source"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/platform/bobo"
	"github.com/pam/pam/internal/privacy/outgoing"
	"github.com/pam/pam/internal/wording/secrets"
	"github.com/pam/pam/schemas"
)

// ErrNotComplete is returned where [Options.Complete] is set and the input cannot be a platform's whole list.
var ErrNotComplete = errors.New("the input cannot be taken as a complete list")

// A Mention names a memory in a report. Content is empty if the memory is private.
type Mention struct {
	ID      string `json:"id"`
	Content string `json:"content"`
}

func mentions(memories []*schemas.Memory) (named []Mention) {
	for _, m := range memories {
		mention := Mention{ID: m.ID}
		if m.Exportable() && !secrets.In(m.Content) {
			mention.Content = outgoing.Quotable(m)
		}
		named = append(named, mention)
	}
	return named
}

// A listing gathers what the sources that have a list have read.
type listing struct {
	entries []lifecycle.Sighting
	// doubt is a source's reason to think that there is more.
	doubt string
}

// isListed picks what a platform's list is made of. Of Bobo's tables, that is only the entries.
func isListed(sourceName string, m *schemas.Memory) bool {
	return sourceName != bobo.Platform || bobo.Saved(m).IsEntry()
}

// isHeldAgainstStore reports whether the import looks for what a source's list lacks.
func (r *run) isHeldAgainstStore(sourceName string) bool {
	return r.options.Complete || sourceName == bobo.Platform
}

// wholeList returns the input as a list, or the reason why it cannot be a whole one.
func (r *run) wholeList(d *discovery) (list lifecycle.List, obstacle string) {
	for _, s := range sources {
		if slices.Contains(r.sources, s.Name) && !s.Lists {
			return list, "an export of " + s.Label + " does not list all that it remembers now"
		}
	}
	switch {
	case len(r.sources) > 1:
		return list, "it is from more than one source"
	case !r.options.Since.IsZero() || !r.options.Until.IsZero():
		return list, "only some dates are read"
	case len(r.problems) > 0:
		return list, "a part of it is damaged (" + r.report().Problems[0].String() + ")"
	case r.listing.doubt != "":
		return list, r.listing.doubt
	case len(r.listing.entries) == 0:
		return list, "it lists no memories"
	}
	list = lifecycle.List{Platform: r.listing.entries[0].Provenance.Platform, Entries: r.listing.entries, AsOf: r.listedAt(d)}
	accounts, projects := map[string]bool{}, map[string]bool{}
	for _, entry := range list.Entries {
		if entry.Provenance.Platform != list.Platform {
			return list, "it is from more than one platform"
		}
		projects[entry.Metadata.Project] = true
		if account := entry.Provenance.PlatformUserID; account != "" {
			accounts[account] = true
		}
	}
	for _, account := range r.options.Users {
		accounts[account] = true
	}
	if held := r.accountsHeld(list.Platform); len(accounts) == 0 && len(held) > 1 {
		return list, fmt.Sprintf("it does not say which of the bundle's %s accounts it is of, such as %s", list.Platform, held[0])
	}
	list.Covers = func(m *schemas.Memory) bool {
		switch from := m.Provenance; {
		case len(accounts) > 0 && from.PlatformUserID != "" && !accounts[from.PlatformUserID]:
			return false
		case r.sources[0] == bobo.Platform:
			return isListed(bobo.Platform, m)
		default:
			// An assistant lists what it has saved, and not the person's own words or documents.
			return from.ExtractionMethod == schemas.MethodInference && projects[m.Metadata.Project]
		}
	}
	return list, ""
}

func (r *run) accountsHeld(platform string) (accounts []string) {
	for _, m := range r.store.Memories {
		if from := m.Provenance; from.Platform == platform && from.PlatformUserID != "" && !slices.Contains(accounts, from.PlatformUserID) {
			accounts = append(accounts, from.PlatformUserID)
		}
	}
	return accounts
}

// listedAt is when the list's oldest file was saved. Copying a file renews that time, so a list
// in which a row is older than the bundle's version of it counts from its newest entry instead.
func (r *run) listedAt(d *discovery) schemas.Timestamp {
	saved := r.started
	for _, found := range d.finds {
		if at := found.file.Modified; at.Unix() > 0 && at.Before(saved) {
			saved = at
		}
	}
	stored := make(map[string]schemas.Timestamp, len(r.store.Memories))
	for i := range r.store.Memories {
		m := &r.store.Memories[i]
		stored[m.ID] = schemas.NewTimestamp(bobo.NewestTime(bobo.Saved(m)))
	}
	var newest schemas.Timestamp
	old := false
	for _, entry := range r.listing.entries {
		if at := lifecycle.TouchedAt(&entry.Memory); !entry.Metadata.DateUnknown && (newest == "" || at.Compare(newest) > 0) {
			newest = at
		}
		at := schemas.NewTimestamp(bobo.NewestTime(bobo.Saved(&entry.Memory)))
		old = old || at != "" && stored[entry.ID] != "" && stored[entry.ID].Compare(at) > 0
	}
	if newest != "" && (old || newest.Compare(schemas.NewTimestamp(saved)) > 0) {
		return newest
	}
	return schemas.NewTimestamp(saved)
}

// holdAgainst reports what a list lacks and, if the person calls it complete, retires that.
func (r *run) holdAgainst(list lifecycle.List, report *Report) {
	shortfall := list.Against(r.store)
	if !r.options.Complete {
		report.Gone = mentions(shortfall.Gone)
		return
	}
	shortfall.Apply(r.started)
	report.Unlisted, report.Relisted, report.Newer = mentions(shortfall.Gone), mentions(shortfall.Back), mentions(shortfall.Newer)
}

// noteListed keeps a record's part of the list. The caller holds s.mu.
func (s *sink) noteListed(sightings []*lifecycle.Sighting) {
	if !s.source.Lists || !s.isHeldAgainstStore(s.source.Name) {
		return // The entries would take as much room as the store.
	}
	for _, sighting := range sightings {
		if isListed(s.source.Name, &sighting.Memory) {
			s.listing.entries = append(s.listing.entries, *sighting)
		}
	}
}

func (s *sink) noteDoubt(record source.Record) {
	if record.Incomplete != "" {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.listing.doubt = record.Incomplete
	}
}
