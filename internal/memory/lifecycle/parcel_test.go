package lifecycle

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/pam/pam/schemas"
)

func TestAParcelGivesBackWhatArrived(t *testing.T) {
	arrive := func(id string, change func(*arrival)) *arrival {
		a := &arrival{hashes: []string{"hash of " + id}, madeAt: "2025-01-02T00:00:00Z"}
		a.ID, a.Content, a.ContentHash, a.Type = id, "Owns "+id, "hash of "+id, schemas.TypeFact
		a.Tags, a.Provenance.Platform, a.Temporal.CreatedAt = []string{"boats"}, "claude", "2025-01-01T00:00:00Z"
		change(a)
		return a
	}
	extra := map[string]json.RawMessage{"claude": []byte(`{"n":1}`), "other": []byte(`2`)}
	for name, c := range map[string]struct {
		change func(*arrival)
		packed bool
	}{
		"another type and date": {func(a *arrival) { a.Type, a.Temporal.CreatedAt, a.madeAt = schemas.TypeGoal, "2024-05-06", "" }, true},
		"fields of its own":     {func(a *arrival) { a.Metadata.Extra = extra }, true},
		"other tags":            {func(a *arrival) { a.Tags = []string{"cars"} }, false},
		"a project":             {func(a *arrival) { a.Metadata.Project = "Sloop" }, false},
		"a row":                 {func(a *arrival) { a.Exact = true }, false},
		"a second hash":         {func(a *arrival) { a.hashes = append(a.hashes, "unredacted") }, false},
		"a message":             {func(a *arrival) { a.messages = map[string]bool{"m": true} }, false},
	} {
		var b Batch
		b.pack(arrive("a", func(*arrival) {}))
		p, next := b.pack(arrive("b", c.change)), b.pack(arrive("c", c.change))
		if got := p.view(); p.packed != c.packed || !reflect.DeepEqual(got, arrive("b", c.change)) {
			t.Errorf("%s: packed is %t, and it gives %+v", name, p.packed, got)
		}
		p.open().Summary = "changed"
		if p.view().Summary != "changed" || !reflect.DeepEqual(next.view(), arrive("c", c.change)) {
			t.Errorf("%s: a change was lost, or reached the next parcel", name)
		}
	}
}
