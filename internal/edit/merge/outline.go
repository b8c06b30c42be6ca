package merge

import (
	"maps"
	"slices"

	"github.com/pam/pam/internal/conversation/outline"
	"github.com/pam/pam/internal/cores"
	"github.com/pam/pam/internal/memo"
)

// A skimmed is all that a merge needs to know of a conversation's file that it does not change.
type skimmed struct {
	*outline.Outline
	// content is the same for files that have the same bytes.
	content memo.Fingerprint
}

// knownOutlines spares skimming a file again that another part has too.
var knownOutlines memo.Table[memo.Fingerprint, *outline.Outline]

// readOutlines returns those of the part's conversations by id. One that
// is absent or cannot be read has none, and joining it reports any error.
func (p *part) readOutlines() map[string]*skimmed {
	ids := slices.Collect(maps.Keys(p.entries))
	read := cores.Map(ids, func(id string) *skimmed {
		text, err := p.ReadFile(p.entries[id].File())
		if err != nil {
			return nil
		}
		content := memo.FingerprintOf(text)
		if o := knownOutlines.Do(content, func() *outline.Outline { return outline.Skim(text) }); o != nil {
			return &skimmed{o, content}
		}
		return nil
	})
	byID := make(map[string]*skimmed, len(ids))
	for i, id := range ids {
		byID[id] = read[i]
	}
	return byID
}
