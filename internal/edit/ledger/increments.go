package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/text/textenc"
	"github.com/pam/pam/schemas"
)

// IncrementsFile is the name of [Increments] in a bundle. It is JSON, but validators take each .json file for a PAM document.
const IncrementsFile = "increments.ledger"

// Increments is what merging needs to know of incremental exports, and a store has no field for.
type Increments struct {
	// Bases are the export ids, other than its present one, that an update of the bundle may name.
	Bases []string `json:"bases,omitempty"`
	// Memories and Files have, by id and by name, the date of the update whose version the bundle holds.
	Memories Dates `json:"memories,omitempty"`
	Files    Dates `json:"files,omitempty"`
	// Unchanged are the files that an incremental export holds only because it refers to them.
	Unchanged []string `json:"unchanged,omitempty"`
}

// Dates are export dates.
type Dates map[string]schemas.Timestamp

// IncrementsName is like [Name].
func IncrementsName(b *bundle.Bundle) string { return nameIn(b, IncrementsFile) }

// ReadIncrements returns an empty record for a bundle that has none.
func ReadIncrements(b *bundle.Bundle) (*Increments, error) {
	all := &Increments{Memories: Dates{}, Files: Dates{}}
	data, err := b.ReadFile(IncrementsName(b))
	if errors.Is(err, fs.ErrNotExist) {
		return all, nil
	} else if err != nil {
		return nil, err
	}
	var read Increments
	if err := json.Unmarshal(textenc.Bytes(data), &read); err != nil {
		return nil, fmt.Errorf("%s is damaged, and can be deleted without loss to any memory: %w", b.Path(IncrementsName(b)), err)
	}
	all.Add(&read)
	all.Unchanged = read.Unchanged
	return all, nil
}

// Add includes what another full bundle has recorded.
func (r *Increments) Add(other *Increments) {
	r.Bases = append(r.Bases, other.Bases...)
	r.Memories.add(other.Memories)
	r.Files.add(other.Files)
}

func (d Dates) add(other Dates) {
	for key, date := range other {
		if had, found := d[key]; !found || date.Compare(had) > 0 {
			d[key] = date
		}
	}
}

// Stage writes the record, unless it is empty.
func (r *Increments) Stage(w *bundle.Writer) error {
	if len(r.Bases)+len(r.Unchanged) == 0 {
		return nil
	}
	slices.Sort(r.Bases)
	r.Bases = slices.Compact(r.Bases)
	data, err := json.Marshal(r, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return w.Write(IncrementsName(w.Bundle), bytes.NewReader(append(data, '\n')))
}
