package lifecycle_test

import (
	"encoding/json"
	"testing"

	"github.com/pam/pam/internal/memory/lifecycle"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

func extra(key, value string) func(*schemas.Memory) {
	return func(m *schemas.Memory) { m.Metadata.Extra = map[string]json.RawMessage{key: []byte(value)} }
}

func TestFoldKeepsAnotherToolsOrigins(t *testing.T) {
	for _, foreign := range []string{`"web"`, `["web"]`, `[{"url":"https://example.com"}]`} {
		store := storeOf(bt.Memory("a", "Rows.", extra("origins", foreign)), bt.Memory("b", "Rows."))
		keeper := &store.Memories[0]
		lifecycle.Fold(store, [][]*schemas.Memory{{keeper, &store.Memories[1]}})
		bt.Equal(t, string(keeper.Metadata.Extra["original_origins"]), foreign)
		bt.Equal(t, len(lifecycle.Origins(keeper)), 2)
	}
}

func TestEraseKeepsOnlyAliasesThatAreIDs(t *testing.T) {
	const id = `"3f2a9c10-5b1e-5c7a-9d40-1c2b3a4d5e6f"`
	m := bt.Memory("a", "Writes under a pen name.", extra("aliases", `["Ida Quill",`+id+`]`))
	lifecycle.Erase(&m, nil, "2025-04-01T00:00:00Z")
	bt.Equal(t, string(m.Metadata.Extra["aliases"]), "["+id+"]")
}
