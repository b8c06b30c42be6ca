package bobo

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/pam/pam/exporters/internal/target"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/platform/bobo"
	"github.com/pam/pam/internal/query/vectors"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/schemas"
)

// appUser is the one user that Bobo's app signs in as.
const appUser = "f47ac10b-58cc-4372-a567-0e02b2c3d479"

const duplicate = "left out, as the table takes each text only once"

// writingOrder puts rows before those that may refer to them.
var writingOrder = []string{projects, profiles, entries}

// A plan is the rows of one export, fitted to the target's tables.
type plan struct {
	job    *target.Job
	live   bool
	tables map[string]table
	// chosenUser gets every row; defaultUser only those that name no user.
	chosenUser, defaultUser string
	// present are the users that the target is known to have.
	present []string
	// projectIDs finds a project by its user and name.
	projectIDs map[projectKey]string

	// retirement returns why a memory is no longer in use, or "".
	retirement func(*schemas.Memory) string
	withdrawn
	// privateInBobo counts Bobo's own rows whose memories are marked as not exportable.
	privateInBobo int

	records map[string][]*record
	shared  map[string]*record
	changes map[string]int
}

type projectKey struct{ user, name string }

// A record is a row with the memories that it holds.
type record struct {
	table    string
	row      bobo.Row
	memories []*schemas.Memory
	// packed is the JSON of a finished entry for a file. It takes the place of the row, which needs twice the room.
	packed []byte
	// texts are the columns of a profile or a project that memories fill.
	texts []text
	// oddVector marks an embedding of a size that the target may not take.
	oddVector bool
	// renewed marks an entry whose last_mentioned is the day of the export.
	renewed bool
	// expired marks an entry that is history now, though the database may have it as current.
	expired bool
	// undated marks a project from elsewhere, whose dates say nothing about the database's row of the same name.
	undated bool
	// freed marks a profile or a project from which a text is withdrawn first, so that a blank in it may be our own doing.
	freed bool
}

// build makes the rows. Present are the users that the target is known to have.
func (p *plan) build(present []string) error {
	embeddings, err := p.job.Embeddings()
	if err != nil {
		return err
	}
	embedded := map[string]*schemas.Embedding{}
	for i, e := range embeddings {
		if embedded[e.MemoryID] == nil || vectors.ModelName(e.Model) == bobo.EmbeddingModel {
			embedded[e.MemoryID] = &embeddings[i]
		}
	}
	if err := p.settleUser(present); err != nil {
		return err
	}
	p.present = present
	p.records, p.shared = map[string][]*record{}, map[string]*record{}
	p.learnProjects()
	p.withdraw()

	// Where rows compete for a unique key or a column, the active one wins.
	for _, active := range []bool{true, false} {
		for _, m := range p.job.Memories {
			if (m.Active() && p.retirement(m) == "") == active && !p.addText(m) {
				p.addEntry(m, embedded[m.ID])
			}
		}
	}
	for _, name := range []string{projects, profiles} {
		for _, r := range p.records[name] {
			p.fit(name, &r.row)
		}
	}
	return nil
}

// unpacked returns the record with its row. That is a copy if it was packed.
func (r *record) unpacked() *record {
	if r.packed == nil {
		return r
	}
	whole := *r
	whole.row.Object, _ = jsonedit.Parse(r.packed) // It was an object a moment ago.
	return &whole
}

// each yields the records of a table, with their rows.
func (p *plan) each(name string) iter.Seq[*record] {
	return func(yield func(*record) bool) {
		for _, r := range p.records[name] {
			if !yield(r.unpacked()) {
				return
			}
		}
	}
}

// settleUser finds a user for the rows that name none.
func (p *plan) settleUser(present []string) error {
	var saved []string
	needed := false
	for _, m := range p.job.Memories {
		if id := savedUser(m); notUUID(id) {
			needed = true
		} else if !slices.Contains(saved, id) {
			saved = append(saved, id)
		}
	}
	switch {
	case p.chosenUser != "":
		p.defaultUser = p.chosenUser
	case len(saved) == 1:
		p.defaultUser = saved[0]
	case len(present) == 1:
		p.defaultUser = present[0]
	case len(present) > 1 && needed:
		return fmt.Errorf("there are several users (%s): %w", plain.Shorten(strings.Join(present, ", "), 400), target.ErrNoUser)
	default:
		p.defaultUser = appUser
	}
	return nil
}

// identify gives a row its user and its id. A row that changes hands gets a
// new id, so that it cannot be taken for its first owner's.
func (p *plan) identify(name string, row *bobo.Row, seed string) {
	was := row.Text("user_id")
	user := cmp.Or(p.chosenUser, was)
	column := p.tables[name]["user_id"]
	ownerless := user == "" && name != projects && row.Get("user_id") != nil && (column == nil || !column.notNull)
	if !ownerless {
		if notUUID(user) {
			user = p.defaultUser
		}
		row.SetText("user_id", user)
	}
	if id := row.Text("id"); notUUID(id) || !notUUID(was) && user != was {
		row.SetText("id", bobo.RowID(name, user, cmp.Or(id, seed)))
	}
}

func (p *plan) ownerOf(r *record) string { return cmp.Or(r.row.Text("user_id"), p.defaultUser) }

func (p *plan) addEntry(m *schemas.Memory, vector *schemas.Embedding) {
	if reason := p.tables[entries].passesForCurrent(m, p.retirement(m), p.job.Now); reason != "" {
		p.job.Omit(m, reason)
		return
	}
	r := &record{table: entries, row: bobo.Entry(m, p.job.Now), memories: []*schemas.Memory{m}}
	p.identify(entries, &r.row, m.ID)
	r.expired = bobo.Expired(m, p.job.Now) && p.retirement(m) == ""
	switch retired := p.retirement(m) != ""; {
	case retired && !bobo.RetiredInBobo(m):
		r.row.SetFloat("relevance_score", 0)
	case m.Active() && !retired && !bobo.Untouched(m):
		r.renewed = bobo.Renew(&r.row, p.job.Now)
	}
	if m.Metadata.Project != "" {
		id := p.projectID(p.ownerOf(r), m.Metadata.Project)
		if saved := r.row.List("source_project_ids"); !slices.Contains(saved, id) && !slices.Contains(saved, m.Metadata.Project) {
			r.row.SetList("source_project_ids", []string{id})
			p.changed("tied to a project by source_project_ids, though Bobo may recall it in other projects too")
		}
		if notUUID(m.Metadata.Project) { // A mere id is of a project that the bundle never held.
			p.project(p.ownerOf(r), m)
		}
	}
	p.embed(r, vector)
	p.fit(entries, &r.row)
	if p.live {
		r.row.Object = slices.Clone(r.row.Object) // Growing has left it with twice the room that it needs.
	} else {
		r.packed, r.row = r.row.JSON(), bobo.Row{}
	}
	p.records[entries] = append(p.records[entries], r)
}

// embed adds a vector only if Bobo's search can compare it with its own.
func (p *plan) embed(r *record, e *schemas.Embedding) {
	m, column := r.memories[0], p.tables[entries]["embedding"]
	if bobo.Edited(m) {
		r.row.SetNull("embedding")
	}
	// A saved NULL means that the vector is left over from an older version of the row.
	if e == nil || bobo.Saved(m).Get("embedding") != nil {
		return
	}
	size := bobo.EmbeddingSize
	if column != nil && column.dimensions > 0 {
		size = column.dimensions
	} else if bobo.Saved(m).IsEntry() {
		size = len(e.Vector)
	}
	switch {
	case !vectors.Fits(m, *e):
		p.changed("embedding left out, as the text has been edited since")
	case vectors.ModelName(e.Model) != bobo.EmbeddingModel:
		p.changed("embedding left out, as it is by %s and Bobo's are by %s", plain.Quote(e.Model), bobo.EmbeddingModel)
	case len(e.Vector) == 0:
		p.changed("embedding left out, as the bundle does not hold its vector")
	case len(e.Vector) != size:
		p.changed("embedding left out, as it has %d dimensions and not %d", len(e.Vector), size)
	default:
		r.row.SetVector("embedding", e.Vector)
		r.oddVector = size != bobo.EmbeddingSize
	}
}

// omitDuplicates reports ahead what the documented table would drop in silence.
func (p *plan) omitDuplicates() {
	seen := map[[3]string]bool{}
	p.records[entries] = slices.DeleteFunc(p.records[entries], func(r *record) bool {
		row := r.unpacked().row
		key := [3]string{row.Text("user_id"), row.Text("category"), strings.ToLower(strings.Trim(row.Text("content"), " "))}
		repeated := seen[key]
		seen[key] = true
		if repeated {
			p.job.Omit(r.memories[0], duplicate)
		}
		return repeated
	})
}

// referenced returns the values of a column in all the rows, each once.
func (p *plan) referenced(key string) []string {
	var values []string
	for _, name := range writingOrder {
		for r := range p.each(name) {
			if r.row.Has(key) {
				values = append(values, r.row.Text(key))
			}
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func isDeleted(m *schemas.Memory) bool {
	return m.Status == schemas.StatusRetracted || m.Status == schemas.StatusSuperseded
}
