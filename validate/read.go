package validate

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/validate/internal/jsontree"
)

// readBundle examines the bundle's JSON files, then any others that they refer to.
func (r *run) readBundle(ctx context.Context) error {
	byName := map[string]*document{}
	add := func(name string, expected kind) *document {
		doc := &document{name: name, path: r.bundle.Path(name), expected: expected}
		r.documents = append(r.documents, doc)
		byName[name] = doc
		return doc
	}
	for _, name := range r.firstFiles() {
		add(name, kindByName(name))
	}
	if err := r.readAll(ctx, r.documents); err != nil {
		return err
	}

	var more []*document
	follow := len(r.options.Files) == 0
	if follow && r.bundle.Lone() && r.documents[0].store != nil && byName[bundle.EmbeddingsFile] == nil &&
		!errors.Is(r.probe(bundle.EmbeddingsFile), fs.ErrNotExist) {
		more = append(more, add(bundle.EmbeddingsFile, embeddingsKind))
	}
	for _, doc := range r.documents {
		for _, ref := range doc.fileRefs() {
			name, inside := ref.resolve(doc)
			if !ref.toConversation || !inside {
				continue
			}
			switch target := byName[name]; {
			case target == nil && follow && r.probe(name) == nil:
				more = append(more, add(name, conversationKind))
			case target != nil && target.kind == foreign && target.expected == foreign && !target.unreadable:
				target.expected = conversationKind
				more = append(more, target)
			}
			ref.target = byName[name]
		}
	}
	return r.readAll(ctx, more)
}

// firstFiles lists the files to read before any reference is followed.
func (r *run) firstFiles() []string {
	if len(r.options.Files) > 0 {
		return r.options.Files
	}
	return slices.DeleteFunc(r.bundle.Names(), func(name string) bool {
		// A lone store that is being written also lists the files staged beside it.
		if r.bundle.Lone() {
			return r.bundle.Path(name) != r.bundle.Path("")
		}
		return !strings.EqualFold(path.Ext(name), ".json")
	})
}

func (r *run) readAll(ctx context.Context, docs []*document) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, doc := range docs {
		group.Go(func() error { return r.read(ctx, doc) })
	}
	return group.Wait()
}

func (r *run) read(ctx context.Context, doc *document) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	doc.data, err = r.bundle.ReadFile(doc.name)
	if errors.Is(err, bundle.ErrOutside) {
		doc.kind, doc.unreadable = doc.expected, true
		r.reporter(jsonCheck, doc).fatal(nil, 0, "the file is a link that leads outside the bundle, and was not read")
		return nil
	}
	if err != nil {
		return err
	}
	err = r.examineOnce(ctx, doc)
	mayBePipe := r.bundle.Lone() && doc == r.documents[0]
	if doc.kind != storeKind && !mayBePipe {
		doc.data = nil
	}
	return err
}

// probe returns the error that opening the named file would give.
func (r *run) probe(name string) error {
	file, err := r.bundle.Open(name)
	if err != nil {
		return err
	}
	return file.Close()
}

// A fileRef is a storage block of type file.
type fileRef struct {
	path           jsontree.Path
	ref            string
	toConversation bool      // The file should be a PAM conversation.
	target         *document // that file, once read
}

// fileRefOf returns nil for storage of any other type.
func fileRefOf(storage jsontree.Value) *fileRef {
	ref := storage.Get("ref")
	if storage.Get("type").Text() != "file" || ref.Text() == "" {
		return nil
	}
	return &fileRef{path: ref.Path(), ref: ref.Text()}
}

// resolve returns the file's name in the bundle, and whether that lies within
// the folder of the document that refers to it.
func (f *fileRef) resolve(from *document) (name string, inside bool) {
	clean := path.Clean(strings.ReplaceAll(f.ref, `\`, "/"))
	return path.Join(path.Dir(from.name), clean), fs.ValidPath(clean)
}

func (d *document) fileRefs() (refs []*fileRef) {
	if d.store != nil {
		for _, entry := range d.store.index {
			if entry.file != nil {
				refs = append(refs, entry.file)
			}
		}
	}
	if d.embeddings != nil {
		for _, vector := range d.embeddings.all {
			if vector.file != nil {
				refs = append(refs, vector.file)
			}
		}
	}
	return refs
}
