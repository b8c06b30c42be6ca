// Package html writes the offline viewer: one file with the page of package viewer,
// and the bundle as blocks of JSON that the page parses only when it needs them.
package html

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/exporters/internal/target"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/disk/spool"
	passages "github.com/pam/pam/internal/query/index"
	"github.com/pam/pam/internal/query/inspect"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/query/viewer"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

// Target is the exporter for the viewer.
var Target = &target.Target{
	Name:         "html",
	Summary:      "one page to read and search it all in a browser, offline",
	Next:         "open the file in a browser",
	KeepsRecords: true,
	ForPerson:    true,
	Write:        func(ctx context.Context, job *target.Job) error { return write(ctx, job, maxPageBytes) },
}

// maxPageBytes is well under the 512 MB at which Chromium's strings end, and opens in seconds.
const maxPageBytes = 250_000_000

// An index is what the page needs at once. A conversation's position in it is the number of its block.
type index struct {
	Overview      viewer.Overview  `json:"overview"`
	Memories      []viewer.Memory  `json:"memories"`
	Conversations []viewer.Listing `json:"conversations"`
}

func write(ctx context.Context, job *target.Job, maxBytes int) (err error) {
	blocks := &blocks{room: maxBytes}
	defer func() { err = errors.Join(err, blocks.spool.Close()) }()
	pictures := &pictures{from: job.Bundle, to: blocks, numbers: map[string]int{"": 0}}
	pasted := pastedTexts(job)
	var listings []viewer.Listing
	for dialogue, err := range selection.MapConversations(ctx, job.Selection, viewer.NewDialogue) {
		if err != nil {
			return err
		}
		if err := dialogue.ShowFiles(pictures.ref, pasted); err != nil {
			return err
		}
		if err := add(blocks, "conversation", len(listings), dialogue); err != nil {
			return err
		}
		listings = append(listings, dialogue.Listing)
	}
	if err := add(blocks, "index", 0, newIndex(job, listings)); err != nil {
		return err
	}
	job.NoteCount(pictures.tooLarge, "image", "gave only the name of %s too large for the page")

	page := viewer.NewPage(viewer.File)
	parts := slices.Concat([]io.Reader{strings.NewReader(page.Head)}, blocks.parts, []io.Reader{strings.NewReader(page.Tail)})
	_, err = io.Copy(job.Out, io.MultiReader(parts...))
	return err
}

// pastedTexts returns a reader of attached texts, which leaves out what the export withholds from messages.
func pastedTexts(job *target.Job) func(schemas.Attachment) string {
	withheld, barred := job.Withheld(), map[string]bool{}
	for _, omitted := range job.Omitted {
		for _, ref := range catalog.MemoryAssets(omitted.Memory) {
			barred[ref] = true
		}
	}
	return func(file schemas.Attachment) string {
		if barred[file.Ref] {
			return ""
		}
		return withheld.ScrubText(passages.FileText(job.Bundle, file.Ref))
	}
}

// newIndex counts and refers to nothing that the page does not hold.
func newIndex(job *target.Job, listings []viewer.Listing) index {
	view := job.View()
	held := inspect.Part{Memories: map[string]bool{}, Conversations: map[string]bool{}}
	projects := map[string]bool{}
	for _, listing := range listings {
		held.Conversations[listing.ID] = true
		if listing.Project != "" {
			projects[listing.Project] = true
		}
	}
	memories := viewer.NewMemories(view, job.Memories, job.Relations())
	for i, m := range memories {
		held.Memories[m.ID] = true
		if !held.Conversations[m.Source.Conversation] {
			memories[i].Source = viewer.Place{}
		}
	}
	overview := viewer.NewOverview(view, held)
	overview.LeftOut = view.Overview().Memories - overview.Memories
	overview.Projects = slices.Sorted(maps.Keys(projects))
	if path := job.Bundle.Path(""); path != "" && path != "-" {
		overview.Bundle = plain.ShellWord(path)
	}
	return index{overview, memories, listings}
}

// blocks holds the page's data back until it is known to fit.
type blocks struct {
	spool      spool.Spool
	parts      []io.Reader
	size, room int
}

// escapeScriptEnds escapes all that can end a script element or hide its end.
func escapeScriptEnds(text []byte) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("</"), []byte(`<\/`)), []byte("<!"), []byte(`<\u0021`))
}

// add stores a value as the element with the id KIND-NUMBER.
func add[T any](b *blocks, kind string, number int, value T) error {
	data, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	var block bytes.Buffer
	fmt.Fprintf(&block, "<script type=\"application/json\" id=\"%s-%d\">%s</script>\n", kind, number, escapeScriptEnds(data))
	b.size += block.Len()
	if b.size > b.room {
		return fmt.Errorf("the page would pass %d MB, which is %w", b.room/1_000_000, target.ErrTooLarge)
	}
	part, err := b.spool.Add(&block)
	b.parts = append(b.parts, part)
	return err
}
