// Package vectors says which of a bundle's embeddings may be compared.
package vectors

import (
	"math"
	"strings"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/platform/bobo"
	"github.com/pam/pam/internal/wording/similar"
	"github.com/pam/pam/schemas"
)

// A Vector is the meaning of a memory's present text. Only those of one Model and one length may be compared.
type Vector struct {
	// Model is as [ModelName] gives it.
	Model  string
	Values []float64
}

// Usable returns the usable vectors of these memories, by memory id, each with its model. Review, compare,
// consolidate and recall all read embeddings through it. It leaves out a vector whose text has been edited
// since, by pam or by hand, and one that is kept elsewhere, is all zeros or is not of its stated length.
func Usable(memories []*schemas.Memory, embeddings []schemas.Embedding) map[string]Vector {
	if len(embeddings) == 0 {
		return nil
	}
	byID := make(map[string]*schemas.Memory, len(memories))
	for _, m := range memories {
		byID[m.ID] = m
	}
	usable := make(map[string]Vector, min(len(memories), len(embeddings)))
	for _, e := range embeddings {
		m := byID[e.MemoryID]
		if m == nil || len(e.Vector) != int(e.Dimensions) || !HasDirection(e.Vector) || !Fits(m, e) {
			continue
		}
		// The format allows one for each memory. Where there are more, the memory's own choice holds.
		if _, taken := usable[m.ID]; !taken || e.ID == m.EmbeddingRef {
			usable[m.ID] = Vector{ModelName(e.Model), e.Vector}
		}
	}
	return usable
}

// Fits reports whether an embedding was made from a memory's present text. The id of one that pam
// made proves it. Any other is trusted until there is a sign that the text has changed.
func Fits(m *schemas.Memory, e schemas.Embedding) bool {
	hash, edited := schemas.ContentHash(m.Content), m.Metadata.Verdicts.Text
	switch {
	case strings.HasPrefix(e.ID, identity.TextEmbeddingPrefix):
		return e.ID == identity.TextEmbedding(m.ID, hash)
	case m.ContentHash != "" && m.ContentHash != hash:
		return false
	case bobo.Saved(m).Get("embedding") != nil: // The row has lost its vector, so this one is an older version's.
		return false
	case m.Metadata.ImportedHash == hash, m.Metadata.ImportedHash == "" && edited == "":
		return true
	}
	return edited != "" && e.CreatedAt.Compare(edited) > 0
}

// Outdated returns the ids of the embeddings that do not fit their memory's present text.
func Outdated(store *schemas.Store, embeddings []schemas.Embedding) map[string]bool {
	byID := lifecycle.ByID(store.Memories)
	outdated := map[string]bool{}
	for _, e := range embeddings {
		if m := byID[e.MemoryID]; m != nil && !Fits(m, e) {
			outdated[e.ID] = true
		}
	}
	return outdated
}

// ModelName gives one name to the spellings of a model. Gateways put "openai/" before OpenAI's names,
// and Ollama adds ":latest". Other prefixes stay, since two makers may give their models the same name.
func ModelName(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	return strings.TrimSuffix(strings.TrimPrefix(name, "openai/"), ":latest")
}

// HasDirection reports whether a vector has a length that is above zero and finite.
func HasDirection(v []float64) bool {
	squares := similar.Dot(v, v)
	return squares > 0 && !math.IsInf(squares, 0)
}

// Cosine is 1 for vectors of one direction, and 0 for those that are unrelated or cannot be compared.
func Cosine(a, b []float64) float64 {
	if len(a) != len(b) {
		return 0
	}
	lengths := math.Sqrt(similar.Dot(a, a)) * math.Sqrt(similar.Dot(b, b))
	if lengths == 0 {
		return 0
	}
	return similar.Dot(a, b) / lengths
}
