package validate

import (
	"bytes"
	"context"
	"strconv"
	"strings"
	"sync"
	"unique"

	"github.com/pam/pam/internal/memo"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/validate/internal/jsontree"
)

// A store is what the checks need to know of a memory store.
type store struct {
	root        jsontree.Value
	incremental bool
	hasMemories bool // The memories are an array, so references to them can be judged.

	memories  []memory
	relations []relation
	index     []indexEntry

	memoryByID, entryByID map[string]int

	texts    [][]byte // of the memories
	checksum func() (string, error)
}

type memory struct{ id, successor, conversation, embedding string }

type relation struct{ id, from, to string }

type indexEntry struct {
	id, platform, title, created, updated string
	messages                              count
	tags, derived                         []string
	file                                  *fileRef
}

func (e examination) examineStore(ctx context.Context) {
	root := e.parsed.Root
	s := &store{
		root:        root,
		incremental: root.Get("export_type").Text() == string(schemas.ExportIncremental),
		hasMemories: root.Get(memoriesKey).Kind() == jsontree.Array,
		texts:       e.parsed.Records[memoriesKey],
	}
	s.memories = e.examineMemories(ctx)
	s.relations = records(ctx, e, relationsKey, func(v jsontree.Value) relation {
		return relation{id: v.Get("id").Text(), from: v.Get("from").Text(), to: v.Get("to").Text()}
	})
	s.index = records(ctx, e, indexKey, indexEntryOf)
	if ctx.Err() != nil {
		return
	}
	s.memoryByID = firstByID(s.memories, func(m memory) string { return m.id })
	s.entryByID = firstByID(s.index, func(entry indexEntry) string { return entry.id })
	s.checksum = sync.OnceValues(func() (string, error) { return checksumOf(s.sortedTexts()) })
	e.doc.store = s
	apply(e.run, e.doc, s, func(c *check) func(reporter, *store) { return c.store })
}

// A memoryCase is all that the findings on one memory depend on, under the built-in schemas.
type memoryCase struct {
	text memo.Fingerprint
	// rules stands for the store's version and the checks that look at a memory.
	rules unique.Handle[string]
}

// faultless has the memories on which there was no finding, so that a changed store costs little more than its changes.
var faultless = memo.Table[memoryCase, places]{Roomy: true}

// places say where a memory's text has the letters of each of its facts. They take a third of the room of the facts themselves.
type places [4]struct{ start, end uint32 }

// placesIn fails for a fact that the text spells with escapes.
func (m memory) placesIn(text []byte) (p places, ok bool) {
	for i, fact := range [...]string{m.id, m.successor, m.conversation, m.embedding} {
		start := bytes.Index(text, []byte(fact))
		if start < 0 {
			return p, false
		}
		p[i].start, p[i].end = uint32(start), uint32(start+len(fact))
	}
	return p, true
}

func (p places) factsIn(text []byte) memory {
	fact := func(i int) string { return string(text[p[i].start:p[i].end]) }
	return memory{fact(0), fact(1), fact(2), fact(3)}
}

func (e examination) memoryRules() unique.Handle[string] {
	var rules []string
	for _, c := range e.checks {
		if c.part != nil || c.memory != nil {
			rules = append(rules, c.name)
		}
	}
	return unique.Make(strings.Join(rules, " ") + "\x00" + e.doc.version)
}

func (e examination) examineMemories(ctx context.Context) []memory {
	texts, schema := e.parsed.Records[memoriesKey], e.schemas[storeKind].builtIn.Items(memoriesKey)
	examine := func(parser *jsontree.RecordParser, i int) memory {
		m := parser.Parse(e.parsed, memoriesKey, i)
		e.checkPart(m, schema, true)
		apply(e.run, e.doc, m, func(c *check) func(reporter, jsontree.Value) { return c.memory })
		return memory{
			id:           m.Get("id").Text(),
			successor:    m.Get("temporal").Get("superseded_by").Text(),
			conversation: m.Get("provenance").Get("conversation_ref").Text(),
			embedding:    m.Get("embedding_ref").Text(),
		}
	}
	if e.options.SchemaDir != "" || !memo.Held() {
		return eachRecord(ctx, len(texts), examine)
	}
	rules := e.memoryRules()
	return eachRecord(ctx, len(texts), func(parser *jsontree.RecordParser, i int) memory {
		key := memoryCase{memo.FingerprintOf(texts[i]), rules}
		if known, ok := faultless.Get(key); ok {
			return known.factsIn(texts[i])
		}
		findingsBefore := e.findingCount.Load()
		facts := examine(parser, i)
		// A finding may be another goroutine's. This memory is then merely checked again the next time.
		if found, ok := facts.placesIn(texts[i]); ok && e.findingCount.Load() == findingsBefore {
			faultless.Put(key, found)
		}
		return facts
	})
}

func indexEntryOf(v jsontree.Value) indexEntry {
	temporal, storage := v.Get("temporal"), v.Get("storage")
	entry := indexEntry{
		id:       v.Get("id").Text(),
		platform: v.Get("platform").Text(),
		title:    v.Get("title").Text(),
		created:  temporal.Get("created_at").Text(),
		updated:  temporal.Get("updated_at").Text(),
		messages: countOf(v.Get("message_count")),
		tags:     v.Get("tags").Texts(),
		derived:  v.Get("derived_memories").Texts(),
		file:     fileRefOf(storage),
	}
	if format := storage.Get("format").Text(); entry.file != nil {
		entry.file.toConversation = format == "" || format == "json"
	}
	return entry
}

func checkStoreIDs(r reporter, s *store) {
	checkUnique(r, memoriesKey, "id", s.memories, func(m memory) string { return m.id })
	checkUnique(r, relationsKey, "id", s.relations, func(link relation) string { return link.id })
	checkUnique(r, indexKey, "id", s.index, func(entry indexEntry) string { return entry.id })
}

func (s *store) hasMemory(id string) bool {
	_, found := s.memoryByID[id]
	return found
}

// dangling reports a reference to something that is not there. An incremental
// export may mean something in its base.
func (s *store) dangling(r reporter, path jsontree.Path, subject, id, noun string) {
	if s.incremental {
		r.warning(path, "%s is %s, but no %s here has that id; it may be in the base export", subject, quote(id), noun)
	} else {
		r.error(path, "%s is %s, but no %s has that id", subject, quote(id), noun)
	}
}

func checkReferences(r reporter, s *store) {
	unknown := func(id string) bool { return id != "" && s.hasMemories && !s.hasMemory(id) }
	for i, link := range s.relations {
		if unknown(link.from) {
			s.dangling(r, at(relationsKey, i, "from"), "from", link.from, "memory")
		}
		if unknown(link.to) {
			s.dangling(r, at(relationsKey, i, "to"), "to", link.to, "memory")
		} else if link.to != "" && link.to == link.from {
			r.warning(at(relationsKey, i, "to"), "from and to are both %s, but a relation should join two memories", quote(link.to))
		}
	}

	type origin struct{ conversation, memory string }
	listed := map[origin]bool{}
	for i, entry := range s.index {
		for j, id := range entry.derived {
			listed[origin{entry.id, id}] = true
			if unknown(id) {
				position := strconv.Itoa(j)
				s.dangling(r, at(indexKey, i, "derived_memories", position), "derived_memories["+position+"]", id, "memory")
			}
		}
	}
	for i, m := range s.memories {
		if unknown(m.successor) {
			s.dangling(r, at(memoriesKey, i, "temporal", "superseded_by"), "superseded_by", m.successor, "memory")
		}
		if m.conversation == "" || len(s.index) == 0 {
			continue
		}
		if entry, found := s.entryByID[m.conversation]; !found {
			s.dangling(r, at(memoriesKey, i, "provenance", "conversation_ref"), "conversation_ref", m.conversation, "index entry")
		} else if m.id != "" && !listed[origin{m.conversation, m.id}] {
			r.warning(at(indexKey, entry, "derived_memories"),
				"derived_memories lacks %s, whose conversation_ref names this conversation", quote(m.id))
		}
	}
}

func checkSuccession(r reporter, s *store) {
	for first, length := range cycles(len(s.memories), func(i int) (int, bool) {
		next, found := s.memoryByID[s.memories[i].successor]
		return next, found
	}) {
		r.error(at(memoriesKey, first, "temporal", "superseded_by"),
			"superseded_by leads back to %s after %s, so no version of the memory is current",
			quote(s.memories[first].id), plain.Count(length, "step"))
	}
}

func checkIndexTimes(r reporter, s *store) {
	for i, entry := range s.index {
		if precedes(entry.updated, entry.created) {
			r.error(at(indexKey, i, "temporal", "updated_at"), "updated_at is %s, which is before created_at, %s",
				quote(entry.updated), quote(entry.created))
		}
	}
}

func checkIndexPlatforms(r reporter, s *store) {
	for i, entry := range s.index {
		checkPlatform(r, entry.platform, func() jsontree.Path { return at(indexKey, i, "platform") })
	}
}

func checkIncremental(r reporter, s *store) {
	for _, key := range []string{"base_export_id", "since"} {
		if s.incremental && s.root.Get(key).Text() == "" {
			r.warning(jsontree.Path{"export_type"}, `export_type is "incremental", so %s should be set, but it is not`, key)
		}
	}
}
