// Package importtest runs imports for the tests of the importers, and checks
// on every one what must hold for all: the bundle is valid, and importing the
// same files again changes no byte.
package importtest

import (
	"archive/zip"
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/importers"
	"github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/schemas"
	"github.com/pam/pam/validate"
)

// Files is an export: content by slash path.
type Files map[string]string

// Write puts the files in a new folder, and returns it.
func (f Files) Write(t testing.TB) string {
	t.Helper()
	dir := testenv.TempDir(t)
	for name, content := range f {
		path := filepath.Join(dir, filepath.FromSlash(name))
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return dir
}

// Zip returns the files as the content of a zip.
func (f Files) Zip(t testing.TB) string {
	t.Helper()
	return f.zip(t, zip.Deflate)
}

func (f Files) zip(t testing.TB, method uint16) string {
	t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		member, err := archive.CreateHeader(&zip.FileHeader{
			Name: name, Method: method, Modified: time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC),
		})
		must(t, err)
		_, err = member.Write([]byte(f[name]))
		must(t, err)
	}
	must(t, archive.Close())
	return data.String()
}

// File writes a single file, and returns its path.
func File(t testing.TB, name, content string) string {
	t.Helper()
	return filepath.Join(Files{name: content}.Write(t), name)
}

// A Bundle is a bundle on disk, as the last import left it.
type Bundle struct {
	t             testing.TB
	Path          string
	Report        *importers.Report
	Store         *schemas.Store
	Conversations []*schemas.Conversation
	Files         Files
}

// New returns a bundle that does not exist yet.
func New(t testing.TB) *Bundle {
	return &Bundle{t: t, Path: filepath.Join(testenv.TempDir(t), "bundle")}
}

// Import imports paths into a new bundle, with the default options.
func Import(t testing.TB, paths ...string) *Bundle {
	t.Helper()
	return New(t).Import(importers.Options{}, paths...)
}

// Import adds paths to the bundle, and fails the test if that is refused.
func (b *Bundle) Import(options importers.Options, paths ...string) *Bundle {
	b.t.Helper()
	must(b.t, b.Try(options, paths...))
	return b
}

// Try is Import for input that may be refused.
func (b *Bundle) Try(options importers.Options, paths ...string) error {
	b.t.Helper()
	report, err := b.run(options, paths)
	if err != nil {
		return err
	}
	b.Report = report
	b.Load()
	first := b.Files
	_, err = b.run(options, paths)
	must(b.t, err)
	b.Load()
	if !maps.Equal(first, b.Files) {
		b.t.Fatalf("importing again changed the bundle:\n%s", cmp.Diff(first, b.Files))
	}
	return nil
}

func (b *Bundle) run(options importers.Options, paths []string) (*importers.Report, error) {
	w, err := bundle.Edit(b.Path)
	must(b.t, err)
	defer w.Close()
	report, err := importers.Import(b.t.Context(), w, paths, options)
	if err != nil {
		return nil, err
	}
	return report, w.Commit(b.t.Context())
}

// Load reads the bundle from disk, and fails the test if it is not valid.
func (b *Bundle) Load() {
	b.t.Helper()
	opened, err := bundle.Open(b.Path)
	must(b.t, err)
	defer opened.Close()
	wantValid(b.t, opened)
	b.Store, err = opened.Store()
	must(b.t, err)
	b.Conversations, b.Files = nil, Files{}
	for _, entry := range b.Store.Conversations {
		conversation, err := opened.Conversation(entry)
		must(b.t, err)
		b.Conversations = append(b.Conversations, conversation)
	}
	for _, name := range opened.Names() {
		content, err := opened.ReadFile(name)
		must(b.t, err)
		b.Files[name] = string(content)
	}
}

func wantValid(t testing.TB, opened *bundle.Bundle) {
	t.Helper()
	// Platforms do date answers before their questions, and the times are kept.
	verdict, err := validate.Bundle(t.Context(), opened, validate.Options{
		Strict: true, Ignore: []string{"conv-temporal-order", "exportable"},
	})
	must(t, err)
	if !verdict.Valid() {
		t.Fatalf("the bundle is not valid: %+v", verdict.Findings)
	}
}

// Edit changes the memory that holds text, as the person might.
func (b *Bundle) Edit(text string, change func(*schemas.Memory)) {
	b.t.Helper()
	memory := b.Memory(text)
	change(memory)
	memory.ContentHash = schemas.ContentHash(memory.Content)
	w, err := bundle.Edit(b.Path)
	must(b.t, err)
	defer w.Close()
	_, err = w.WriteStore(b.Store)
	must(b.t, err)
	must(b.t, w.Commit(b.t.Context()))
	b.Load()
}

// Memory returns the first memory that holds text.
func (b *Bundle) Memory(text string) *schemas.Memory {
	b.t.Helper()
	i := slices.IndexFunc(b.Store.Memories, func(m schemas.Memory) bool { return strings.Contains(m.Content, text) })
	if i < 0 {
		b.t.Fatalf("no memory holds %q", text)
	}
	return &b.Store.Memories[i]
}

// Message returns the first message whose text holds text.
func (b *Bundle) Message(text string) *schemas.Message {
	b.t.Helper()
	for _, conversation := range b.Conversations {
		for i := range conversation.Messages {
			if strings.Contains(conversation.Messages[i].Text(), text) {
				return &conversation.Messages[i]
			}
		}
	}
	b.t.Fatalf("no message holds %q", text)
	return nil
}

// Holds reports whether any file of the bundle holds text.
func (b *Bundle) Holds(text string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(b.Files)), func(content string) bool { return strings.Contains(content, text) })
}

// WantMemories compares all memories, in any order, with lines of "status type: content".
func (b *Bundle) WantMemories(want ...string) {
	b.t.Helper()
	var got []string
	for _, m := range b.Store.Memories {
		got = append(got, string(m.Status)+" "+string(m.Type)+": "+m.Content)
	}
	slices.Sort(got)
	Equal(b.t, got, slices.Sorted(slices.Values(want)))
}

// WantThread compares the n-th oldest conversation with lines of "role: text",
// where a thought's role is "thought" and a tool call's text is "-> name".
func (b *Bundle) WantThread(n int, want ...string) {
	b.t.Helper()
	if n >= len(b.Conversations) {
		b.t.Fatalf("the bundle has only %d conversations", len(b.Conversations))
	}
	var got []string
	for _, m := range b.Conversations[n].Messages {
		role, text := string(m.Role), m.Text()
		if m.IsThought {
			role = "thought"
		}
		for _, call := range m.ToolCalls {
			text = strings.TrimSpace(text + " -> " + call.Name)
		}
		got = append(got, role+": "+text)
	}
	Equal(b.t, got, want)
}

// Equal is [bundletest.Equal]. A package that imports no export uses that one, and so need not link every importer.
func Equal[T any](t testing.TB, got, want T) {
	t.Helper()
	bundletest.Equal(t, got, want)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
