package bundle

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/pam/pam/internal/cores"
	"github.com/pam/pam/internal/disk/limits"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/release"
	"github.com/pam/pam/internal/text/textenc"
	"github.com/pam/pam/schemas"
)

// StoreName returns the name of the bundle's memory store: memory-store.json,
// or else the one top-level file that says it is a store.
func (b *Bundle) StoreName() (string, error) {
	names := b.files.names()
	if _, found := slices.BinarySearch(names, StoreFile); found {
		return StoreFile, nil
	}
	var stores []string
	for _, name := range names {
		if name == b.lone || !strings.Contains(name, "/") && path.Ext(name) == ".json" {
			kind, err := b.rootText(name, "schema")
			if err != nil && b.Lone() {
				return "", fmt.Errorf("%s: %w: %w", b.path, ErrMalformed, err)
			}
			if kind == schemas.StoreSchema {
				stores = append(stores, name)
			}
		}
	}
	switch len(stores) {
	case 0:
		return "", fmt.Errorf("%s: %w", b.path, ErrNoStore)
	case 1:
		return stores[0], nil
	}
	return "", fmt.Errorf("%s holds several memory stores, so name one: %s", b.path, strings.Join(stores, ", "))
}

// rootText reads a file as far as one field of its root.
func (b *Bundle) rootText(name, field string) (string, error) {
	file, err := b.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if sized, ok := file.(sizedFile); ok {
		if err := limits.Document.Check(sized.size); err != nil {
			return "", err
		}
	}
	decoder := jsontext.NewDecoder(textenc.NewReader(limits.Document.Reader(file)))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return "", err
	}
	for decoder.PeekKind() != '}' {
		key, err := decoder.ReadToken()
		if err != nil {
			return "", err
		}
		if key.String() == field {
			value, err := decoder.ReadToken()
			return value.String(), err
		}
		if err := decoder.SkipValue(); err != nil {
			return "", err
		}
	}
	return "", nil
}

// Store reads the memory store. Of a later minor version, it leaves out the new fields
// that are outside the memories, except in a [Writer] from [Edit], where they are an error.
func (b *Bundle) Store() (*schemas.Store, error) {
	name, err := b.StoreName()
	if err != nil {
		return nil, err
	}
	store, err := decode[schemas.Store](b, name)
	if err == nil && store.Schema != schemas.StoreSchema {
		return nil, fmt.Errorf("%s: %w: its schema is %q", b.Path(name), ErrMalformed, store.Schema)
	}
	return store, err
}

// Conversation reads the conversation that an index entry points at. The error
// is [fs.ErrNotExist] if the bundle does not hold it.
func (b *Bundle) Conversation(entry schemas.IndexEntry) (*schemas.Conversation, error) {
	if entry.File() == "" {
		return nil, fmt.Errorf("conversation %q is not kept as a file: %w", entry.ID, fs.ErrNotExist)
	}
	return decode[schemas.Conversation](b, entry.File())
}

// largeStore is the size in bytes beyond which memories share the store's text. Those of a
// smaller store each have a copy, and so can be kept for its next reading.
const largeStore = 24 << 20

// decode refuses unknown keys, which writing the document back would lose, but see mayDropUnknown.
func decode[T any](b *Bundle, name string) (*T, error) {
	data, err := b.sharedContent(name)
	if err != nil {
		return nil, err
	}
	data = textenc.Unmarked(data)
	document, options := new(T), json.DefaultOptionsV2()
	if store, ok := any(document).(*schemas.Store); ok {
		store.Memories = roomFor[schemas.Memory](data, "content_hash")
		store.Conversations = roomFor[schemas.IndexEntry](data, "message_count")
		if len(data) > largeStore {
			options = jsonedit.InPlace(data, (*schemas.Memory).UnmarshalShared)
		}
	}
	err = json.Unmarshal(data, document, options, json.RejectUnknownMembers(true))
	if errors.Is(err, json.ErrUnknownName) && b.mayDropUnknown(name) {
		document = new(T)
		err = json.Unmarshal(data, document, options)
	}
	if err != nil {
		return nil, malformed(b.Path(name), err)
	}
	return document, nil
}

// sharedContent is ReadFile for a caller that changes nothing, and so needs no copy of a kept store.
func (b *Bundle) sharedContent(name string) ([]byte, error) {
	if kept := b.kept.Load(); kept != nil && kept.name == name {
		return kept.content, nil
	}
	return b.ReadFile(name)
}

// roomFor guesses from a key that each has how many of something a store's text holds. Growing the slice would cost more.
func roomFor[T any](text []byte, key string) []T {
	const leastSize, spare = 128, 16
	count := min(bytes.Count(text, []byte(key)), len(text)/leastSize)
	if count < spare {
		return nil
	}
	// Adding to a full slice would hold it twice for a moment.
	return make([]T, 0, count+spare+count/32)
}

// malformed says why the document at path could not be decoded.
func malformed(path string, cause error) error {
	if misfit, ok := errors.AsType[*json.SemanticError](cause); ok {
		return fmt.Errorf("%s: %w: unexpected value at %q", path, ErrMalformed, misfit.JSONPointer)
	}
	return fmt.Errorf("%s: %w: %s", path, ErrMalformed, strings.TrimPrefix(cause.Error(), "jsontext: "))
}

// WriteStore stages the store as a new export: it renews the export id and
// date, and recomputes the content hashes, the seals and the integrity block. A signature or
// manifest would be stale, so it drops them, and reports whether there was one.
//
// It does not validate the store. An update in package vault does.
func (w *Writer) WriteStore(store *schemas.Store) (wasSigned bool, err error) {
	name, err := w.StoreName()
	if errors.Is(err, ErrNoStore) {
		name = cmp.Or(w.lone, StoreFile)
		if old, isZip := w.changes.base.(*zipFiles); isZip && len(old.list) > 0 {
			return false, fmt.Errorf("%s is a zip of something else, and is left alone", w.path)
		}
		if w.Has(name) {
			return false, fmt.Errorf("%s is not a memory store, and would be overwritten", w.Path(name))
		}
	} else if err != nil {
		return false, err
	}
	if err := w.checkVersion(name, store.SchemaVersion); err != nil {
		return false, err
	}

	seal(store.Memories)
	checksum, err := identity.Checksum(store.Memories)
	if err != nil {
		return false, err
	}
	total := schemas.Integer(len(store.Memories))
	store.Integrity = &schemas.Integrity{Canonicalization: "RFC8785", Checksum: checksum, TotalMemories: total}
	store.ExportID = uuid.NewString()
	store.ExportedBy = release.Agent
	store.ExportDate = schemas.NewTimestamp(w.Now().Truncate(time.Second))
	wasSigned = store.Signature != nil
	store.Signature = nil

	// A manifest beside a lone store of another name belongs to another store.
	if (!w.Lone() || name == StoreFile) && w.Has(ManifestFile) {
		wasSigned = true
		if err := w.Remove(ManifestFile); err != nil {
			return false, err
		}
	}
	return wasSigned, w.stream(name, func(to io.Writer) error { return encode(to, store) })
}

// seal renews each memory's hash and seal. It uses all cores.
func seal(memories []schemas.Memory) {
	cores.Split(len(memories), func(start, end int) {
		for i := start; i < end; i++ {
			memory := &memories[i]
			memory.ContentHash = schemas.ContentHash(memory.Content)
			if memory.Metadata.Seal != "" {
				memory.Metadata.Seal = identity.MemorySeal(memory)
			}
		}
	})
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// WriteConversation stages a conversation under the given name.
func (w *Writer) WriteConversation(name string, conversation *schemas.Conversation) error {
	if err := w.checkVersion(name, conversation.SchemaVersion); err != nil {
		return err
	}
	// Most are small, and cheapest to write in one piece.
	buffer := buffers.Get().(*bytes.Buffer)
	defer func() {
		buffer.Reset()
		if buffer.Cap() <= 4<<20 {
			buffers.Put(buffer)
		}
	}()
	if err := encode(buffer, conversation); err != nil {
		return fmt.Errorf("encoding %s: %w", w.Path(name), err)
	}
	return w.Write(name, buffer)
}

// stream stages what write produces, without holding it.
func (w *Writer) stream(name string, write func(io.Writer) error) error {
	text, sink := io.Pipe()
	var encoder sync.WaitGroup
	encoder.Go(func() {
		buffered := bufio.NewWriterSize(sink, 32<<10)
		sink.CloseWithError(cmp.Or(write(buffered), buffered.Flush()))
	})
	defer encoder.Wait()
	defer text.CloseWithError(io.ErrClosedPipe)
	return w.Write(name, text)
}

func encode(to io.Writer, document any) error {
	if err := json.MarshalWrite(to, document, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	_, err := io.WriteString(to, "\n")
	return err
}
