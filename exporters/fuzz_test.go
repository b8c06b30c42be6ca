package exporters_test

import (
	"strings"
	"testing"

	"github.com/pam/pam/exporters"
)

func FuzzExistingAgentsFile(f *testing.F) {
	fuzzExisting(f, "agents", "\ufeff# Build\r\nRun make.", "Before.\n<!-- pam:begin -->\n- Keeps bees.\n<!-- pam:end -->\nAfter.\n")
}

func FuzzExistingGraph(f *testing.F) {
	fuzzExisting(f, "mcp", `{"type":"entity","name":"Ida_Berg","entityType":"person","observations":["Sails"]}`+"\n"+
		`{"type":"relation","from":"Ida_Berg","to":"default_user","relationType":"knows"}`)
}

// fuzzExisting holds a target that edits a file to one rule: it refuses the file, or a second run changes nothing.
func fuzzExisting(f *testing.F, target string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, existing string) {
		var first strings.Builder
		options := exporters.Options{Out: &first, Existing: []byte(existing), Now: spring}
		if _, err := exporters.Export(t.Context(), beekeeper.Open(t).Bundle, target, options); err != nil {
			return
		}
		if second, _ := export(t, beekeeper, target, exporters.Options{Existing: []byte(first.String())}); second != first.String() {
			t.Errorf("the first run gave %q, and the second %q", &first, second)
		}
	})
}
