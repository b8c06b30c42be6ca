// Package identity holds every recipe whose result is stored: ids, keys,
// attribute names, the places where a note is split, and the hashes of a purge.
//
// Stored bundles depend on these values. Importing again finds its earlier work
// by them, and purged text is kept out by them. No recipe may change: add a new
// one beside it, and go on recognising the results of the old.
package identity

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/pam/pam/internal/canon"
	"github.com/pam/pam/internal/memo"
	"github.com/pam/pam/schemas"
)

var namespace = uuid.MustParse("6f1c9a52-0d3e-4b7a-9c44-5a8e21b7d0f3")

func derive(parts ...string) string {
	return uuid.NewSHA1(namespace, []byte(strings.Join(parts, "\x00"))).String()
}

// Owner identifies the person who holds an account.
func Owner(platform, account string) string { return derive("owner", platform, account) }

// Conversation identifies a conversation by the platform's id for it.
func Conversation(platform, sourceID string) string {
	return derive("conversation", platform, sourceID)
}

// Message identifies a message. Platforms reuse message ids across
// conversations, so it takes our id of the conversation too.
func Message(conversation, sourceID string) string { return derive("message", conversation, sourceID) }

// Memory identifies a memory by the platform's id for it.
func Memory(platform, sourceID string) string { return derive("memory", platform, sourceID) }

// MemoryByContent identifies a memory for which the platform has no id.
func MemoryByContent(platform, scope, contentHash string) string {
	return derive("memory-content", platform, scope, contentHash)
}

// Remembered identifies what the person has entered themselves. Turn counts the times that the same text was entered before.
func Remembered(m *schemas.Memory, turn int) string {
	return MemoryByContent(m.Provenance.Platform, fmt.Sprintf("%s\x00%s\x00%d", Scope(m), m.Metadata.Attribute, turn), m.ContentHash)
}

// Relation identifies an edge between two memories.
func Relation(from, kind, to string) string { return derive("relation", from, kind, to) }

// Asset identifies an attached file by the platform's id for it.
func Asset(platform, sourceID string) string { return derive("asset", platform, sourceID) }

// Embedding identifies the vector of a memory, by our id of the memory.
func Embedding(memory string) string { return derive("embedding", memory) }

// TextEmbeddingPrefix begins each id that [TextEmbedding] gives.
const TextEmbeddingPrefix = "of-text-"

// TextEmbedding identifies the vector of one text of a memory. The format has no other place to record that text.
func TextEmbedding(memory, contentHash string) string {
	return TextEmbeddingPrefix + derive("text-embedding", memory, contentHash)
}

// TextKey is equal for wordings that differ only in case, spacing, a final full
// stop or a leading "The user". Assistants vary these when they repeat a memory.
func TextKey(text string) string { return keptTextKey(text) }

var keptTextKey = memo.OfText(textKey)

func textKey(text string) string {
	key := strings.ReplaceAll(canon.Normalize(text), "’", "'")
	for _, subject := range []string{"the user's ", "user's ", "the user ", "user "} {
		if rest, ok := strings.CutPrefix(key, subject); ok {
			key = rest
			break
		}
	}
	return strings.TrimSuffix(key, ".")
}

// Scope is equal for memories about the same subject in the same project.
func Scope(m *schemas.Memory) string { return m.Metadata.Project + "\x00" + m.Metadata.Subject }

// Slot is equal for memories that are values of the same attribute in the same
// scope, and empty for a memory that has no attribute.
func Slot(m *schemas.Memory) string {
	if m.Metadata.Attribute == "" {
		return ""
	}
	return Scope(m) + "\x00" + m.Metadata.Attribute
}

// WordingKey is a hash of a memory's scope and the [TextKey] of its text.
func WordingKey(m *schemas.Memory) string { return digest(Scope(m), TextKey(m.Content)) }

// HashKey is a hash of a memory's scope and a content hash that it has or had.
func HashKey(m *schemas.Memory, contentHash string) string { return digest(Scope(m), contentHash) }

// ValueKey is a hash of a memory's slot and its [Value], if it has both.
func ValueKey(m *schemas.Memory) (string, bool) {
	value, ok := Value(m)
	if !ok {
		return "", false
	}
	return digest(Slot(m), canon.Normalize(value)), true
}

// MessageKey stands for a message without giving away its ids.
func MessageKey(conversation, message string) string {
	return strings.TrimPrefix(digest(conversation, message), "sha256:")[:16]
}

func digest(first, second string) string {
	var room [256]byte
	return canon.Digest(append(append(append(room[:0], first...), 0), second...))
}

// LedgerKey stands for a model's reading of a whole message.
func LedgerKey(model, conversation, message, text string) string {
	return shortHash(fmt.Sprintf("%q %q %q %s", model, conversation, message, text))
}

// LedgerPieceKey stands for the reading of one piece of a long message.
func LedgerPieceKey(ledgerKey string, piece int) string {
	return shortHash(ledgerKey + strconv.Itoa(piece))
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}
