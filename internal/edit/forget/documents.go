package forget

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/conversation/outline"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/schemas"
)

// removeDocuments removes the assets that only the memories refer to, and every copy of
// them that nothing refers to. It returns, by memory, the keys that recognise them.
func (p *purger) removeDocuments(ctx context.Context, memories []*schemas.Memory) (map[string][]string, error) {
	if !slices.ContainsFunc(memories, func(m *schemas.Memory) bool { return len(catalog.MemoryAssets(m)) > 0 }) {
		return nil, nil
	}
	needed, err := p.neededAssets(ctx)
	if err != nil {
		return nil, err
	}
	contents, err := p.assetKeys(ctx)
	if err != nil {
		return nil, err
	}
	keys, copies := map[string][]string{}, map[string]bool{}
	for _, m := range memories {
		for _, ref := range catalog.MemoryAssets(m) {
			own := path.Clean(ref)
			if needed[own] || !strings.HasPrefix(own, "assets/") {
				p.Left.Documents = append(p.Left.Documents, ref)
				continue
			}
			found, name := []string{identity.DocumentName(own)}, identity.DocumentName(own)
			for other, key := range contents {
				if key == contents[own] || identity.DocumentName(other) == name && path.Dir(other) == path.Dir(own) {
					copies[other] = true
					found = append(found, key)
				}
			}
			keys[m.ID] = append(keys[m.ID], slices.Compact(slices.Sorted(slices.Values(found)))...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(copies)) {
		if needed[name] {
			p.Left.Documents = append(p.Left.Documents, name)
			continue
		}
		p.Erased.Documents++
		if err := p.Remove(name); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// assetKeys returns the [identity.DocumentKey] of each file under assets/.
func (p *purger) assetKeys(ctx context.Context) (map[string]string, error) {
	keys := map[string]string{}
	for _, name := range p.Names() {
		if !strings.HasPrefix(name, "assets/") {
			continue
		}
		file, err := p.Open(name)
		if err != nil {
			return nil, err
		}
		keys[name], err = identity.DocumentKey(file)
		if err = errors.Join(err, file.Close(), ctx.Err()); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// neededAssets returns the files that conversations and the remaining memories refer to.
func (p *purger) neededAssets(ctx context.Context) (map[string]bool, error) {
	needed := map[string]bool{}
	need := func(refs []string) {
		for _, ref := range refs {
			needed[path.Clean(ref)] = true
		}
	}
	for i := range p.store.Memories {
		if m := &p.store.Memories[i]; !p.purged[m.ID] {
			need(catalog.MemoryAssets(m))
		}
	}
	return needed, p.eachOutline(ctx, func(_ string, c *outline.Outline) { need(c.Assets) }, func(string) {})
}
