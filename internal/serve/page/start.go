package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pam/pam/importers"
	"github.com/pam/pam/internal/disk/limits"
	"github.com/pam/pam/internal/disk/spool"
	"github.com/pam/pam/internal/platform/product"
	"github.com/pam/pam/internal/serve/moving"
	"github.com/pam/pam/internal/times"
	"github.com/pam/pam/vault"
)

var (
	errImporting = refusal(http.StatusLocked, errors.New("another import is under way; wait for it, or cancel it"))
	errNoBatch   = refusal(http.StatusGone, errors.New("those files are no longer held; choose them again"))
)

// An importer runs one import at a time, apart from any request, so that a reload of the page does not end it.
type importer struct {
	mu sync.Mutex
	// lifetime is the server's.
	lifetime context.Context
	// held waits to be imported, or for an answer. A running import owns its batch, so this is nil meanwhile.
	held *batch
	// begun has the id of every batch so far.
	begun  []string
	status importStatus
	cancel context.CancelFunc
	ended  chan struct{}
}

// A batch is the files of one import. Uploads lie in a spool, and so never on the disk as plaintext.
type batch struct {
	// id is the page's name for it, which keeps the files of two tabs apart.
	id      string
	paths   []string
	options importers.Options
	spool   spool.Spool
}

func (b *batch) close() {
	if b != nil {
		_ = b.spool.Close() // It holds only copies.
	}
}

func (b *batch) names() []string {
	names := slices.Clone(b.paths)
	for _, file := range b.options.Files {
		names = append(names, file.Name)
	}
	return names
}

type importStatus struct {
	Running bool     `json:"running"`
	Batch   string   `json:"batch"`
	Files   []string `json:"files"`
	// Done and Total count bytes. While files are being received, only the page knows the total.
	Done      int64 `json:"done"`
	Total     int64 `json:"total"`
	Cancelled bool  `json:"cancelled"`
	// An import that has ended by itself has one of these.
	Summary *importSummary `json:"summary,omitempty"`
	Refusal *importRefusal `json:"refusal,omitempty"`
}

type importSummary struct {
	Heading string       `json:"heading"`
	SavedIn string       `json:"savedIn"`
	Rows    []moving.Row `json:"rows"`
	Notes   []string     `json:"notes"`
	// Problems are what was lost, and what the person must know of the bundle.
	Problems []string `json:"problems"`
}

// An importRefusal says why nothing was imported.
type importRefusal struct {
	Error string   `json:"error"`
	Notes []string `json:"notes"`
	// Asks names the field of an importRequest that would let the import go on, and Choices its values if they are few.
	Asks     string       `json:"asks"`
	Question string       `json:"question"`
	Choices  []namedValue `json:"choices"`
}

type namedValue struct {
	Value string `json:"value"`
	Label string `json:"label"`
}

// An importRequest begins the import of a batch. What it leaves empty stays as it was answered before.
type importRequest struct {
	Batch string `json:"batch"`
	// ListFrom says that the files are a list of memories, and names their assistant or otherAssistant.
	ListFrom  string `json:"listFrom"`
	User      string `json:"user"`
	Timezone  string `json:"timezone"`
	DateOrder string `json:"dateOrder"`
}

const otherAssistant = "other"

type guide struct {
	Assistants []moving.Assistant `json:"assistants"`
	Origins    []moving.Assistant `json:"origins"`
	ListFrom   []namedValue       `json:"listFrom"`
	Prompt     string             `json:"prompt"`
	Bundle     string             `json:"bundle"`
}

func (s *Server) guide(context.Context, none) (guide, error) {
	return guide{moving.Assistants, moving.Origins(), listOrigins(), moving.ListingPrompt, s.fullPath()}, nil
}

func listOrigins() (origins []namedValue) {
	for _, a := range moving.Origins() {
		origins = append(origins, namedValue{a.Name, a.Label})
	}
	return append(origins, namedValue{otherAssistant, "Another assistant"})
}

// fullPath is that of the bundle, since a browser does not show the folder in which the command was typed.
func (s *Server) fullPath() string {
	full, _ := filepath.Abs(s.options.Path) // It is empty after an error.
	return cmp.Or(full, s.options.Path)
}

// beginImports imports the export of the options, if there is one. It returns the function that ends all importing.
func (s *Server) beginImports(ctx context.Context) (end func()) {
	s.importer.mu.Lock()
	defer s.importer.mu.Unlock()
	s.importer.lifetime = ctx
	if s.options.Export != "" {
		s.launch(&batch{id: "named", paths: []string{s.options.Export}, options: s.options.Import})
	}
	return s.importer.drop
}

// upload adds the request's body to a batch, as one file.
func (s *Server) upload(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	file := importers.File{Name: cmp.Or(query.Get("name"), "upload")}
	if milliseconds, err := strconv.ParseInt(query.Get("modified"), 10, 64); err == nil {
		file.Modified = time.UnixMilli(milliseconds)
	}
	b, err := s.importer.hold(query.Get("batch"), s.options.Import)
	if err == nil {
		file.Data, err = b.spool.Add(limits.Stream.Reader(receiver{r.Body, &s.importer, b}))
		err = s.importer.add(b, file, err)
	}
	s.reply(w, none{}, err)
}

// A receiver counts the bytes of an upload, and ends it once its batch has been dropped.
type receiver struct {
	body     io.Reader
	importer *importer
	batch    *batch
}

func (r receiver) Read(buffer []byte) (int, error) {
	n, err := r.body.Read(buffer)
	r.importer.mu.Lock()
	defer r.importer.mu.Unlock()
	if r.importer.held != r.batch {
		return 0, errNoBatch
	}
	r.importer.status.Done += int64(n)
	return n, err
}

// hold returns the batch of an id. A new one takes the place of the last.
func (im *importer) hold(id string, options importers.Options) (*batch, error) {
	im.mu.Lock()
	defer im.mu.Unlock()
	if im.status.Running {
		return nil, errImporting
	}
	if im.held != nil && im.held.id == id {
		return im.held, nil
	}
	// A browser sends a request again when its connection is cut, which must not revive a batch that was dropped.
	if slices.Contains(im.begun, id) {
		return nil, errNoBatch
	}
	go im.held.close() // It waits for an upload that is under way.
	im.begun = append(im.begun, id)
	im.held = &batch{id: id, options: options}
	im.status = importStatus{}
	return im.held, nil
}

// add completes an upload. One that failed takes its batch with it, so that no part of an export passes for the whole.
func (im *importer) add(b *batch, file importers.File, failure error) error {
	im.mu.Lock()
	defer im.mu.Unlock()
	switch {
	case im.held != b:
		return errNoBatch
	case failure != nil:
		im.held = nil
		go b.close()
		failure = fmt.Errorf("receiving %s: %w", file.Name, failure)
		// A browser that is still sending does not read the reply.
		im.status = importStatus{Batch: b.id, Refusal: &importRefusal{Error: failure.Error()}}
		return failure
	}
	b.options.Files = append(b.options.Files, file)
	return nil
}

func (s *Server) startImport(_ context.Context, request importRequest) (importStatus, error) {
	im := &s.importer
	im.mu.Lock()
	defer im.mu.Unlock()
	switch {
	case im.status.Running:
		return importStatus{}, errImporting
	case im.held == nil || im.held.id != request.Batch:
		return importStatus{}, errNoBatch
	}
	if err := request.answer(&im.held.options); err != nil {
		return importStatus{}, err
	}
	s.launch(im.held)
	return im.status, nil
}

func (r importRequest) answer(options *importers.Options) error {
	if r.Timezone != "" {
		zone, err := times.Zone(r.Timezone)
		if err != nil {
			return fmt.Errorf("give a zone such as Europe/Oslo or +05:30; %w", err)
		}
		options.Zone = zone
	}
	if r.ListFrom != "" {
		options.Source = "text"
	}
	if r.ListFrom != "" && r.ListFrom != otherAssistant {
		options.Platform = r.ListFrom
	}
	if r.User != "" {
		options.Users = append(slices.Clone(options.Users), r.User)
	}
	options.DateOrder = cmp.Or(r.DateOrder, options.DateOrder)
	return nil
}

// launch begins to import a batch. The caller holds the importer's lock.
func (s *Server) launch(b *batch) {
	im := &s.importer
	ctx, cancel := context.WithCancel(im.lifetime)
	ended := make(chan struct{})
	im.held, im.cancel, im.ended = nil, cancel, ended
	im.status = importStatus{Running: true, Batch: b.id, Files: b.names()}
	go func() {
		defer close(ended)
		defer cancel()
		summary, err := s.runImport(ctx, b)
		im.mu.Lock()
		defer im.mu.Unlock()
		im.status.Running = false
		im.status.Summary = summary
		im.status.Cancelled = err != nil && ctx.Err() != nil
		if err != nil && !im.status.Cancelled {
			im.status.Refusal = explainImport(err, b)
			im.held = b
		} else {
			go b.close()
		}
	}()
}

func (s *Server) runImport(ctx context.Context, b *batch) (*importSummary, error) {
	options := b.options
	options.Progress = func(done, total int64) {
		s.importer.mu.Lock()
		defer s.importer.mu.Unlock()
		s.importer.status.Done, s.importer.status.Total = done, total
	}
	var report *importers.Report
	s.views.drop()
	// An import only adds, so it need not rest on the state that the page saw.
	outcome, err := s.vault.Update(ctx, func(tx *vault.Tx) (err error) {
		report, err = tx.Import(b.paths, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	report.Changed = outcome.Changed
	for i, source := range report.Sources {
		report.Sources[i] = product.Label(source)
	}
	summary := &importSummary{
		Heading: moving.Heading(report, filepath.Base(s.fullPath()), false), SavedIn: s.fullPath(),
		Rows: moving.Summary(report, moving.Hints{}), Notes: forThePage(report.Notes), Problems: warningsOf(outcome),
	}
	for _, problem := range report.Problems {
		summary.Problems = append(summary.Problems, pageWords.Replace(problem.String()))
	}
	return summary, nil
}

// listCommand matches the end of a note that sends the person to the command line with a list.
var listCommand = regexp.MustCompile(`,? (?:into|save the answer in) a file, and run "pam import text[^"]*"`)

// pageWords replace what only the command line can do.
var pageWords = strings.NewReplacer(
	`"pam import text --prompt"`, `"A pasted list"`,
	` ("pam import text" also takes one without dates)`, "",
	"import the folder that holds all the zips", "give all the zips at once",
)

// forThePage has an importer's notes point to the page's own fields.
func forThePage(notes []string) (worded []string) {
	for _, note := range notes {
		note = listCommand.ReplaceAllString(note, `, and paste the list under "A pasted list"`)
		worded = append(worded, pageWords.Replace(note))
	}
	return worded
}

// explainImport turns an import's error into a question, where an answer would help.
func explainImport(err error, b *batch) *importRefusal {
	r := &importRefusal{Error: err.Error()}
	if nothing, ok := errors.AsType[*importers.NothingFoundError](err); ok {
		r.Notes = forThePage(nothing.Notes)
		switch {
		case nothing.Resembles != "":
			r.Notes = append(r.Notes, "It looks like an export of "+nothing.Resembles+". Import it as a file, and not as a list.")
		case len(nothing.LookedFor) == 1:
			r.Notes = append(r.Notes, "Looked for "+pageWords.Replace(nothing.LookedFor[0]))
		case len(nothing.LookedFor) > 1:
			r.Notes = append(r.Notes, "pam knows no such export. Give the download as it came, without changing it.")
			if len(b.names()) == 1 {
				r.Asks, r.Question, r.Choices = "listFrom", "If it is a list of memories, which assistant is it from?", listOrigins()
			}
		}
	}
	if people, ok := errors.AsType[*importers.AccountError](err); ok {
		r.Asks, r.Question = "user", "Which account is yours?"
		if people.Held != "" {
			r.Question = "Is this account yours too? If not, it belongs in a bundle of its own."
		}
		for _, account := range people.Accounts {
			r.Choices = append(r.Choices, namedValue{account.ID, account.ID + ": " + moving.AccountContents(account)})
		}
	}
	if unclear, ok := errors.AsType[*importers.AmbiguityError](err); ok && unclear.Setting == "timezone" {
		r.Asks, r.Question = "timezone", "Which time zone are its times in? Give a name such as Asia/Kolkata, or an offset such as +05:30."
	} else if ok {
		r.Asks, r.Question = "dateOrder", "Which comes first in its dates?"
		r.Choices = []namedValue{{"dmy", "The day: 03/04 is 3 April"}, {"mdy", "The month: 03/04 is March 4"}}
	}
	return r
}

func (s *Server) importStatus(context.Context, none) (importStatus, error) {
	s.importer.mu.Lock()
	defer s.importer.mu.Unlock()
	return s.importer.status, nil
}

// cancelImport answers once the import has ended. One that was already being saved ends with its summary.
func (s *Server) cancelImport(ctx context.Context, _ none) (importStatus, error) {
	s.importer.drop()
	return s.importStatus(ctx, none{})
}

// drop ends the import that is running, and lets go of the files that are held.
func (im *importer) drop() {
	im.mu.Lock()
	cancel, ended := im.cancel, im.ended
	im.mu.Unlock()
	if cancel != nil {
		cancel()
		<-ended
	}
	im.mu.Lock()
	defer im.mu.Unlock()
	if im.held != nil {
		go im.held.close()
		im.held = nil
		im.status = importStatus{Cancelled: true}
	}
}
