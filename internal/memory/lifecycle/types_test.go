package lifecycle

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/pam/pam/schemas"
)

func TestImportingAgainMendsOnlyAGuessedType(t *testing.T) {
	const text, fact, goal, liking = "Mag keinen Fenchel.", schemas.TypeFact, schemas.TypeGoal, schemas.TypePreference
	memory := func(kind schemas.MemoryType, record string) schemas.Memory {
		m := schemas.Memory{ID: "m", Type: kind, Content: text, ContentHash: schemas.ContentHash(text), Status: schemas.StatusActive}
		m.Temporal.CreatedAt = "2025-01-01T00:00:00Z"
		m.Provenance = schemas.Provenance{Platform: "claude", Extractor: "pam/0.1.0"}
		if record != "" {
			m.Metadata.Extra = map[string]json.RawMessage{"claude": json.RawMessage(record)}
		}
		return m
	}
	const history = `{"heading":"Brief history"}`
	const stored = "{\n  \"heading\": \"Brief history\"\n}" // A store's file is indented, and an arrival is not.
	decided := memory(fact, "")
	decided.Metadata.Verdicts.Type = "2025-02-01T00:00:00Z"
	for name, c := range map[string]struct {
		stored, arriving schemas.Memory
		want             schemas.MemoryType
	}{
		"an old guess":                {memory(fact, ""), memory(liking, ""), liking},
		"an old guess, now given":     {memory(fact, ""), memory(goal, ""), goal},
		"given by a heading":          {memory(fact, stored), memory(liking, ""), fact},
		"an old guess with a record":  {memory(fact, stored), memory(liking, history), liking},
		"a verdict":                   {decided, memory(liking, ""), fact},
		"changed by hand":             {memory(goal, ""), memory(liking, ""), goal},
		"changed to the guess of now": {memory(liking, stored), memory(fact, history), liking},
	} {
		store := &schemas.Store{Memories: []schemas.Memory{c.stored}}
		var batch Batch
		batch.Add(Sighting{Memory: c.arriving})
		batch.Absorb(store, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
		if len(store.Memories) != 1 || store.Memories[0].Type != c.want {
			t.Errorf("%s: got %+v, want one %s", name, store.Memories, c.want)
		}
	}
}
