package embed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"time"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/edit/extract"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/platform/model"
	"github.com/pam/pam/internal/query/index"
	"github.com/pam/pam/schemas"
)

const (
	// A request has at most batchTexts, which is the least that a common server takes, and about batchBytes.
	batchTexts = 32
	batchBytes = 24_000
	// longestMemory is how many bytes of a memory are sent. A model that takes fewer gets fewer, down to shortestCut.
	longestMemory = 6000
	shortestCut   = 64
	// patience is how many texts in a row a server may refuse before it has taken any.
	patience = 3
)

// ErrDimensions is for vectors that cannot be of the model that made those in the bundle.
var ErrDimensions = errors.New("the server's vectors differ in length from the others of that model")

// A Result says what a run has saved.
type Result struct {
	Memories int `json:"memories"`
	Passages int `json:"passages"`
	// Shortened counts the texts of which the model took only the start.
	Shortened int `json:"shortened"`
	// Refused counts the texts for which the server would make no vector, and Refusal is the last one's cause.
	Refused int   `json:"refused"`
	Refusal error `json:"-"`

	SignatureDropped bool `json:"signature_dropped"`
}

// An answer is what came of one batch.
type answer struct {
	vectors   map[string][]float64
	shortened int
	refusals  []error
	// err ends the run.
	err error
}

// A run is the state of one goroutine, which alone touches the bundle. Others only ask the model.
type run struct {
	*Job
	Result
	unsaved  map[string][]float64
	finished int
	// proven is whether the server has made a vector with this model.
	proven bool
}

// Run sends what was planned, and saves as it goes. Whatever stops it, the
// vectors that have arrived are saved, and the result counts them.
func (j *Job) Run(ctx context.Context, progress extract.Progress) (Result, error) {
	r := &run{Job: j, unsaved: map[string][]float64{}, proven: j.dimensions > 0}
	answers, underWay, total := make(chan answer), 0, len(j.queue)
	var due <-chan time.Time
	var rest time.Duration
	var stopped, saveErr error
	for {
		progress(int64(r.finished), int64(total))
		// After a failure nothing more is sent, but what is under way is paid for and so is waited for.
		for cmp.Or(stopped, saveErr, ctx.Err()) == nil && underWay < r.width() {
			texts := r.next()
			if len(texts) == 0 {
				break
			}
			underWay++
			go func(proven bool) { answers <- j.ask(ctx, texts, proven) }(r.proven)
		}
		if underWay == 0 {
			break
		}
		select {
		case a := <-answers:
			underWay--
			stopped = cmp.Or(stopped, r.take(a))
			if due == nil && saveErr == nil {
				due = time.After(rest)
			}
		case <-due:
			began := time.Now()
			saveErr = r.save(context.WithoutCancel(ctx))
			due, rest = nil, 10*time.Since(began) // A large bundle is saved less often.
		}
	}
	if saveErr == nil {
		saveErr = r.save(context.WithoutCancel(ctx))
	}
	if len(r.queue) > 0 {
		stopped = cmp.Or(stopped, ctx.Err())
	}
	return r.Result, cmp.Or(saveErr, stopped)
}

// width lets the first request go alone, so that a wrong address or key gets only that one.
func (r *run) width() int {
	if r.finished == 0 {
		return 1
	}
	return max(r.options.Parallel, 1)
}

// next takes a batch from the queue, without the texts that have been withheld since the plan.
func (r *run) next() (texts []string) {
	for size := 0; len(r.queue) > 0 && len(texts) < batchTexts && size < batchBytes; r.queue = r.queue[1:] {
		if text := r.queue[0]; r.uses[text] != nil {
			texts = append(texts, text)
			size += len(text)
		}
	}
	return texts
}

// ask gets the vectors of a batch. One text can spoil a request, so a batch
// that is refused is halved, and a text that is too long on its own is cut.
func (j *Job) ask(ctx context.Context, texts []string, proven bool) answer {
	a := answer{vectors: map[string][]float64{}}
	for waiting := [][]string{texts}; len(waiting) > 0 && a.err == nil; {
		batch := waiting[0]
		waiting = waiting[1:]
		made, err := j.options.Client.Embed(ctx, batch)
		for size := len(batch[0]) * 2 / 3; len(batch) == 1 && errors.Is(err, model.ErrTooLong) && size >= shortestCut; size = size * 2 / 3 {
			made, err = j.options.Client.Embed(ctx, []string{start(batch[0], size)})
			a.shortened += len(made)
		}
		for i, vector := range made {
			a.vectors[batch[i]] = vector
		}
		switch {
		case !errors.Is(err, model.ErrTooLong) && !errors.Is(err, model.ErrDeclined) && !errors.Is(err, model.ErrRejected):
			a.err = err
		case len(batch) > 1:
			waiting = append([][]string{batch[:len(batch)/2], batch[len(batch)/2:]}, waiting...)
		case !proven && len(a.vectors) == 0 && len(a.refusals)+1 >= patience:
			a.err = err
		default:
			a.refusals = append(a.refusals, err)
		}
	}
	return a
}

// take keeps an answer, and returns an error if it is no use going on.
func (r *run) take(a answer) error {
	r.finished += len(a.vectors) + len(a.refusals)
	for _, vector := range a.vectors {
		r.dimensions = cmp.Or(r.dimensions, len(vector))
		if len(vector) != r.dimensions {
			return fmt.Errorf("%w: %d against %d", ErrDimensions, len(vector), r.dimensions)
		}
	}
	maps.Copy(r.unsaved, a.vectors)
	r.proven = r.proven || len(a.vectors) > 0
	r.Shortened += a.shortened
	r.Refused += len(a.refusals)
	if len(a.refusals) > 0 {
		r.Refusal = a.refusals[len(a.refusals)-1]
	}
	return a.err
}

// save reads the bundle again, since the person may have withheld something meanwhile, and keeps what is still wanted.
func (r *run) save(ctx context.Context) error {
	if len(r.unsaved) == 0 {
		return nil
	}
	defer clear(r.unsaved)
	if err := r.recheckAndSavePassages(ctx); err != nil {
		return err
	}
	made := map[*schemas.Memory][]float64{}
	for text, vector := range r.unsaved {
		for _, m := range cmp.Or(r.uses[text], new(use)).memories {
			made[m] = vector
		}
	}
	if len(made) == 0 {
		return nil
	}
	count := 0
	dropped, err := r.options.Bundle.Save(ctx, func(w *bundle.Writer) (err error) {
		count, err = r.stage(w, made)
		return err
	})
	if err == nil {
		r.Memories += count
		r.SignatureDropped = r.SignatureDropped || dropped
	}
	return err
}

// recheckAndSavePassages first brings r.uses up to date with what may be sent, for the memories too.
func (r *run) recheckAndSavePassages(ctx context.Context) error {
	reading, err := r.options.Bundle.Read()
	if err != nil {
		return err
	}
	defer reading.Close()
	b := reading.Bundle()
	store, err := b.Store()
	if err != nil {
		return err
	}
	if permissionsOf(store) != r.permissions {
		now, err := r.look(ctx, b, func(int64, int64) {})
		if err != nil {
			return err
		}
		r.uses, r.permissions = now.uses, now.permissions // The queue stays: the person agreed to nothing more.
	}
	made, count := map[index.Digest][]float64{}, 0
	for text, vector := range r.unsaved {
		for _, digest := range cmp.Or(r.uses[text], new(use)).passages {
			made[digest] = vector
			count++
		}
	}
	if count == 0 {
		return nil
	}
	if err := index.PutVectors(ctx, b, store, r.model, made); err != nil {
		return err
	}
	r.Passages += count
	return nil
}

// stage writes the vectors of the memories that still have the text that was sent, and counts them.
func (j *Job) stage(w *bundle.Writer, made map[*schemas.Memory][]float64) (int, error) {
	store, err := w.Store()
	if err != nil {
		return 0, err
	}
	byID, fresh := lifecycle.ByID(store.Memories), map[string]schemas.Embedding{}
	for sent, vector := range made {
		if m := byID[sent.ID]; m != nil && m.Content == sent.Content {
			fresh[m.ID] = schemas.Embedding{
				ID: identity.TextEmbedding(m.ID, schemas.ContentHash(m.Content)), MemoryID: m.ID, Model: j.model,
				Dimensions: schemas.Integer(len(vector)), CreatedAt: schemas.NewTimestamp(w.Now()), Vector: rounded(vector),
			}
		}
	}
	if len(fresh) == 0 {
		return 0, nil
	}
	err = w.StreamEmbeddings(store.SchemaVersion, func(add func(schemas.Embedding) error) error {
		err := w.EachEmbedding(func(old schemas.Embedding) error {
			if _, replaced := fresh[old.MemoryID]; replaced && (j.options.Replace || j.mayOverwrite(old)) {
				return nil
			}
			delete(fresh, old.MemoryID) // Another model's may have arrived since the plan.
			return add(old)
		})
		for i := 0; err == nil && i < len(store.Memories); i++ {
			if e, found := fresh[store.Memories[i].ID]; found {
				store.Memories[i].EmbeddingRef = e.ID
				err = add(e)
			}
		}
		return err
	})
	if err == nil {
		_, err = w.WriteStore(store)
	}
	return len(fresh), err
}

// rounded drops the digits that a model's 32 bits do not have, which halves the file.
func rounded(vector []float64) []float64 {
	short := make([]float64, len(vector))
	for i, x := range vector {
		short[i], _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 8, 64), 64) // It has just been written as a number.
	}
	return short
}
