package merge

import (
	"bytes"
	"cmp"
	"path"
	"reflect"
	"slices"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/schemas"
)

// joinEmbeddings gives each memory one embedding that was made of its present text.
func (o *output) joinEmbeddings(store *schemas.Store, parts []*part, gone *purged) error {
	best, held, err := bestEmbeddings(store, parts, gone)
	if err != nil {
		return err
	}
	var all []schemas.Embedding
	taken := map[string]bool{}
	for _, ofUpdate := range []bool{true, false} { // An update's ids hold, since its memories name them.
		for i := range store.Memories {
			m := &store.Memories[i]
			embedding, found := best[m.ID]
			if embedding.ofUpdate != ofUpdate {
				continue
			}
			if found {
				if taken[embedding.ID] { // Other tools number theirs from 1 in every bundle.
					embedding.ID = identity.Embedding(m.ID)
				}
				taken[embedding.ID], all = true, append(all, embedding.Embedding)
			}
			if m.EmbeddingRef != "" {
				m.EmbeddingRef = embedding.ID
			}
		}
	}
	slices.SortFunc(all, byMemory)
	slices.SortFunc(held[o.own], byMemory)
	if slices.EqualFunc(all, held[o.own], sameEmbedding) {
		return nil
	}
	o.changed.Store(true)
	if len(all) == 0 {
		return o.Remove(bundle.EmbeddingsFile)
	}
	return o.WriteEmbeddings(embeddingsFile(store, all))
}

func embeddingsFile(store *schemas.Store, all []schemas.Embedding) *schemas.Embeddings {
	return &schemas.Embeddings{Schema: schemas.EmbeddingsSchema, SchemaVersion: store.SchemaVersion, Embeddings: all}
}

func byMemory(a, b schemas.Embedding) int { return cmp.Compare(a.MemoryID, b.MemoryID) }

func sameEmbedding(a, b schemas.Embedding) bool { return reflect.DeepEqual(a, b) }

// A candidate is an embedding that fits its memory's text.
type candidate struct {
	schemas.Embedding
	ofUpdate bool
}

func (c candidate) beats(rival candidate) bool {
	if c.ofUpdate != rival.ofUpdate {
		return c.ofUpdate
	}
	return compareEmbeddings(c.Embedding, rival.Embedding) > 0
}

func bestEmbeddings(store *schemas.Store, parts []*part, gone *purged) (
	best map[string]candidate, held map[*part][]schemas.Embedding, err error,
) {
	best, held = map[string]candidate{}, map[*part][]schemas.Embedding{}
	merged := lifecycle.ByID(store.Memories)
	// Of updates that know nothing of each other, none has the last word.
	rivals := slices.ContainsFunc(parts, func(p *part) bool { return p.late })
	for _, p := range parts {
		file, err := p.Embeddings()
		if err != nil {
			return nil, nil, err
		}
		held[p] = file.Embeddings
		embedded := lifecycle.ByID(p.store.Memories)
		for _, e := range file.Embeddings {
			now, then := merged[e.MemoryID], embedded[e.MemoryID]
			inFile := e.Storage != nil && e.Storage.Type == "file"
			if inFile {
				e.Storage = &schemas.Storage{Type: "file", Ref: p.moved(e.Storage.Ref)}
			}
			if now != nil && lifecycle.Purged(now) && inFile {
				gone.files[path.Clean(e.Storage.Ref)] = true
			}
			if now == nil || lifecycle.Purged(now) || then != nil && then.ContentHash != now.ContentHash {
				continue
			}
			offered := candidate{e, p.isDelta() && !rivals}
			if rival, found := best[e.MemoryID]; !found || offered.beats(rival) {
				best[e.MemoryID] = offered
			}
		}
	}
	for _, e := range best {
		if e.Storage != nil {
			gone.spare([]string{e.Storage.Ref})
		}
	}
	return best, held, nil
}

// compareEmbeddings is a total order that puts last the newer, and one that a merge has renamed.
func compareEmbeddings(a, b schemas.Embedding) int {
	switch order, derived := a.CreatedAt.Compare(b.CreatedAt), identity.Embedding(a.MemoryID); {
	case order != 0 || sameEmbedding(a, b):
		return order
	case a.ID == derived && b.ID != derived:
		return 1
	case b.ID == derived && a.ID != derived:
		return -1
	}
	return bytes.Compare(encoded(a), encoded(b))
}
