package importers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/importers/internal/source"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

// A run is one call of Import.
type run struct {
	remarks
	ctx     context.Context
	options Options
	writer  *bundle.Writer
	store   *schemas.Store
	isNew   bool
	started time.Time

	accounts      *accounts
	erased        *lifecycle.Erased
	projects      lifecycle.ProjectNames
	conversations *conversationWriter
	assets        *assets
	vectors       vectors
	watch         *watch
	types         sync.Map // content hash to the type that the wording shows
	secretless    sync.Map // the texts of the memories that hold no secret

	mu       sync.Mutex
	memories lifecycle.Batch
	listing  listing
	pieced   piecedList
	misread  map[string]bool // by id
	sources  []string
	removals map[string]string // wording key to where a secret was removed
}

func newRun(ctx context.Context, w *bundle.Writer, options Options) (*run, error) {
	r := &run{ctx: ctx, options: options, writer: w, started: w.Now(), misread: map[string]bool{}}
	var err error
	if r.store, err = w.Store(); errors.Is(err, bundle.ErrNoStore) {
		r.store, r.isNew = schemas.NewStore(options.OwnerID), true
	} else if err != nil {
		return nil, err
	}
	if options.OwnerID != "" && options.OwnerID != r.store.Owner.ID {
		return nil, fmt.Errorf("%s belongs to the owner %q, not to %q", w.Path(""), r.store.Owner.ID, options.OwnerID)
	}
	r.accounts = &accounts{bundle: w.Bundle, store: r.store}
	for _, user := range options.Users {
		r.accounts.wanted = append(r.accounts.wanted, user, source.AccountID(user))
	}
	r.erased = lifecycle.ErasedIn(r.store)
	r.projects = lifecycle.ProjectNamesIn(r.store)
	r.conversations = newConversationWriter(w, r.store)
	r.assets = newAssets(w, &r.remarks, options.NoAssets)
	return r, nil
}

// read lets each source read its files.
func (r *run) read(d *discovery) error {
	if err := r.checkFinds(d); err != nil {
		return err
	}
	all := slices.Concat(d.byPath...)
	for _, file := range all {
		file.Note = r.Note
	}
	r.watch = watchFiles(r.ctx, all, d.finds, r.options.Progress)
	for _, s := range sources {
		in := &source.Input{Context: r.ctx, All: all, Shunned: d.shunned, Users: r.options.Users, Settings: r.options.settings()}
		for _, found := range d.finds {
			if found.source == s {
				in.Files = append(in.Files, found.file)
			}
		}
		if len(in.Files) == 0 {
			continue
		}
		r.sources = append(r.sources, s.Name)
		if err := s.Read(in, &sink{r, s}); err != nil {
			return err
		}
	}

	for i, files := range d.byPath {
		switch {
		case slices.ContainsFunc(files, r.watch.wasOpened):
		case len(files) == 1 && files[0].Named:
			r.Lose(d.paths[i], 0, cmp.Or(files[0].WrongFormat(), errors.New("not recognised as part of an export")))
		default:
			r.Note("nothing in " + d.paths[i] + " was recognised or needed")
		}
	}
	return r.ctx.Err()
}

// finish joins the memories to the store and stages it, if anything changed.
func (r *run) finish(d *discovery) (*Report, error) {
	if err := r.accounts.refusal(); err != nil {
		return nil, err
	}
	r.types.Clear()
	r.secretless.Clear()
	list, obstacle := r.wholeList(d)
	if r.options.Complete && obstacle != "" && len(r.sources) > 0 {
		return nil, fmt.Errorf("%w: %s", ErrNotComplete, obstacle)
	}
	renamed, err := r.followRenames()
	if err != nil {
		return nil, err
	}
	conversations, messages := r.conversations.updateIndex()
	// To an existing bundle, an export whose every record is skipped is only no news.
	if conversations == (Tally{}) && r.memories.Empty() && (r.isNew || len(r.report().Skipped) == 0) {
		return nil, r.nothingFound(d)
	}
	held := len(r.store.Memories)
	r.vectors.noteVersions(r.store)
	outcome := r.memories.Absorb(r.store, r.started)
	r.Skip(outcome.Refused, "memory", "retracted in this bundle")
	if outcome.Scrubbed > 0 {
		r.Note("took a purged text out of " + plain.Count(outcome.Scrubbed, "memory") + " that repeated it among other words")
	}
	r.dropDeadReferences(r.store.Memories[held:])
	r.reportRemovals()
	mended, spared := r.conversations.mendings()
	if spared > 0 {
		r.Note("left " + plain.Count(spared, "message") + " unmended, since the bundle may have been edited there; " +
			"an import into a new bundle shows what the export has")
	}

	embeddings, err := r.vectors.stage(r.ctx, r.writer, r.store)
	if err != nil {
		return nil, err
	}

	report := r.report()
	report.Sources, report.Mended = r.sources, mended
	report.Pieced, report.PiecedCount = r.pieced.first, r.pieced.count
	report.Conversations, report.MessagesAdded = conversations, messages
	report.Memories, report.MemoriesRetired = Tally{outcome.Added, outcome.Updated, outcome.Unchanged}, outcome.Retired
	report.Retracted, report.Doubtful = reportMatches(r.memories.Forgotten(r.store)), reportMatches(lifecycle.Doubts(r.store))
	report.Assets, report.Embeddings = r.assets.tally, embeddings
	report.Misread = mentions(r.memories.RetireMisread(r.store, r.misread, r.started))
	if obstacle == "" && r.isHeldAgainstStore(r.sources[0]) {
		r.holdAgainst(list, report)
	}
	report.Changed = r.isNew || renamed || conversations.Added+conversations.Updated+outcome.Added+outcome.Updated+report.Assets.Added+
		embeddings.Added+embeddings.Updated+len(report.Unlisted)+len(report.Relisted)+len(report.Misread) > 0
	if !report.Changed {
		return report, nil
	}
	if r.store.Owner.ID == "" {
		r.store.Owner.ID = r.ownerID()
	}
	r.memories = lifecycle.Batch{} // Writing needs the room.
	catalog.ListOrphans(r.store)
	catalog.Link(r.store)
	report.SignatureDropped, err = r.writer.WriteStore(r.store)
	return report, err
}

// dropDeadReferences unlinks new memories from conversations that the export lacks.
func (r *run) dropDeadReferences(memories []schemas.Memory) {
	for i := range memories {
		if from := &memories[i].Provenance; !r.conversations.holds(from.ConversationRef) {
			from.ConversationRef, from.MessageRef = "", ""
		}
	}
}

// ownerID comes from the account. Where the export names none, it comes from
// the oldest thing in it, which no other person has.
func (r *run) ownerID() string {
	for _, platform := range r.sources {
		if account := r.accounts.imported(platform); account != "" {
			return identity.Owner(platform, account)
		}
	}
	oldest := ""
	if len(r.store.Conversations) > 0 {
		oldest = r.store.Conversations[0].ID
	} else if len(r.store.Memories) > 0 {
		oldest = r.store.Memories[0].ID
	}
	return identity.Owner(r.sources[0], oldest)
}

// A watch sees the sources read. It notes which files they open, reports their
// progress through the recognised ones, and stops them when the import is cancelled.
type watch struct {
	ctx      context.Context
	progress func(done, total int64)
	sums     map[*source.File]func() string

	mu          sync.Mutex
	furthest    map[*source.File]int64 // A file may be read twice.
	done, total int64
}

func watchFiles(ctx context.Context, all []*source.File, finds []find, progress func(done, total int64)) *watch {
	w := &watch{ctx: ctx, progress: progress, furthest: map[*source.File]int64{}, sums: map[*source.File]func() string{}}
	counted := map[*source.File]bool{}
	for _, found := range finds {
		counted[found.file], w.furthest[found.file] = true, 0
		w.total += found.file.Size
	}
	for _, file := range all {
		open := file.Open
		w.sums[file] = sync.OnceValue(func() string { return w.sum(file, open) })
		file.Open = func() (io.ReadCloser, error) {
			w.reach(file, 0)
			opened, err := open()
			if err != nil {
				return nil, err
			}
			return &watchedFile{ReadCloser: opened, watch: w, file: file, counted: counted[file]}, nil
		}
	}
	return w
}

// largestSummed bounds the files that get a checksum. Conversations are written
// while their file is still being read, so its sum takes a pass of its own.
const largestSummed = 256 << 20

// checksum returns the SHA-256 of a file, or "" if it is too large or cannot be read.
func (w *watch) checksum(file *source.File) string {
	if w.sums[file] == nil || file.Database != "" || file.Size > largestSummed {
		return ""
	}
	return w.sums[file]()
}

func (w *watch) sum(file *source.File, open func() (io.ReadCloser, error)) string {
	opened, err := open()
	if err != nil {
		return ""
	}
	defer opened.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, &watchedFile{ReadCloser: opened, watch: w, file: file}); err != nil {
		return "" // The source meets the same damage, and reports it.
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

func (w *watch) reach(file *source.File, offset int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	gain := max(offset-w.furthest[file], 0)
	w.furthest[file] += gain
	w.done += gain
	if gain > 0 && w.progress != nil {
		w.progress(w.done, w.total)
	}
}

func (w *watch) wasOpened(file *source.File) bool {
	_, opened := w.furthest[file]
	return opened
}

type watchedFile struct {
	io.ReadCloser
	watch   *watch
	file    *source.File
	counted bool
	offset  int64
}

func (f *watchedFile) Read(buffer []byte) (int, error) {
	if err := f.watch.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := f.ReadCloser.Read(buffer)
	f.offset += int64(n)
	if f.counted {
		f.watch.reach(f.file, f.offset)
	}
	return n, err
}
