package bobo

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/platform/bobo"
	"github.com/pam/pam/internal/privacy/outgoing"
	"github.com/pam/pam/internal/wording/secrets"
	"github.com/pam/pam/schemas"
)

//go:embed recipes.sql
var recipes string

// withdrawn are the memories that must leave the database if they are there. The filters of an export spare none of them.
// The expired ones leave only the columns of profiles and projects, and become entries.
type withdrawn struct{ purged, private, retired, expired []*schemas.Memory }

// A withdrawal is a statement that takes memories out of a table. None inserts a row or holds a memory's text.
type withdrawal struct{ table, statement string }

// withdraw settles what is withdrawn, and keeps it from being inserted. Only Bobo's own retired entries still travel.
func (p *plan) withdraw() {
	private := map[*schemas.Memory]bool{}
	for _, o := range p.job.Omitted {
		private[o.Memory] = outgoing.Confidential(o.Reason) && o.Reason != secrets.HeldBack // A guess removes nothing.
	}
	p.retirement = bobo.Retirement(p.job.Store)
	for i := range p.job.Store.Memories {
		switch m := &p.job.Store.Memories[i]; {
		case lifecycle.IsRecord(m):
		case lifecycle.Purged(m):
			p.purged = append(p.purged, m)
		case private[m] && !fromBobo(m):
			p.private = append(p.private, m)
		case p.retirement(m) != "" && !bobo.RetiredInBobo(m):
			p.retired = append(p.retired, m)
		case private[m] && p.retirement(m) == "":
			p.privateInBobo++
		case m.Active() && bobo.Expired(m, p.job.Now):
			p.expired = append(p.expired, m)
		}
	}
	p.job.Drop(func(m *schemas.Memory) string {
		switch {
		case lifecycle.Purged(m):
			return "purged"
		case bobo.Saved(m).IsEntry():
			return ""
		case bobo.Saved(m).Has("file"):
			return "only the name of a file that Bobo had"
		}
		return p.retirement(m)
	})
}

func fromBobo(m *schemas.Memory) bool { return m.Provenance.Platform == bobo.Platform }

// withdrawals returns the statements that go before all others, so that what is in use can take the places that they free.
func (p *plan) withdrawals() []withdrawal {
	list := slices.Concat(p.purges(), p.retirements())
	var ids []string
	for _, m := range slices.Concat(p.purged, p.private) {
		ids = append(ids, p.entryIDs(m)...)
	}
	if len(ids) > 0 {
		list = append(list, withdrawal{entries, "DELETE FROM " + entries + " WHERE " + among("id", ids)})
	}
	for _, m := range slices.Concat(p.private, p.retired, p.expired) {
		if name, column, content := p.textColumn(m); column != "" && !p.fills(name, column, m, content) {
			condition := digestIn(column, content, bobo.AsSent(m).Content) + " AND " + p.placeOf(name, m)
			list = append(list, p.emptying(name, column, condition))
			for _, r := range p.records[name] {
				r.freed = r.freed || slices.ContainsFunc(r.texts, func(t text) bool {
					return t.column == column && t.memory.Metadata.Project == m.Metadata.Project
				})
			}
		}
	}
	return list
}

// earlyEdits go even before the withdrawals. Those may move a row's updated_at by a trigger, after which an edit would seem outdated.
func (p *plan) earlyEdits(withdrawals []withdrawal) (statements []string) {
	for _, name := range []string{projects, profiles} {
		if slices.ContainsFunc(withdrawals, func(w withdrawal) bool { return w.table == name }) {
			for _, r := range p.records[name] {
				statements = append(statements, p.tables[name].textUpdates(r)...)
			}
		}
	}
	return statements
}

// entryIDs returns the ids under which an export may have written a memory as an entry.
func (p *plan) entryIDs(m *schemas.Memory) []string {
	seed, owners := m.ID, p.owners(m)
	var ids []string
	if saved := bobo.Saved(m); saved.IsEntry() {
		seed = cmp.Or(saved.Text("id"), m.ID)
		if p.chosenUser == "" || p.chosenUser == saved.Text("user_id") || notUUID(saved.Text("user_id")) {
			ids = append(ids, strings.ToLower(seed))
		}
	}
	for _, user := range owners {
		ids = append(ids, bobo.RowID(entries, user, seed))
	}
	return slices.DeleteFunc(ids, notUUID)
}

// owners returns the users to whom an export may have given a memory. The default one changes as a bundle grows.
func (p *plan) owners(m *schemas.Memory) []string {
	if p.chosenUser != "" {
		return []string{p.chosenUser}
	}
	return slices.Compact(slices.Sorted(slices.Values(append([]string{p.savedOwner(m), p.defaultUser, appUser}, p.present...))))
}

// retirements take entries out of the prompt, which looks only at relevance. The weekly job then deletes them.
func (p *plan) retirements() (list []withdrawal) {
	if len(p.retired) == 0 {
		return nil
	}
	t, inUse := p.tables[entries], p.entriesInUse()
	for _, m := range p.retired {
		ids := p.entryIDs(m)
		if m.Status != schemas.StatusRetracted { // A duplicate that was folded may share its row with the one that stayed.
			ids = slices.DeleteFunc(ids, func(id string) bool { return inUse[id] })
		}
		if len(ids) == 0 {
			continue
		}
		row := bobo.Entry(m, p.job.Now)
		row.SetFloat("relevance_score", 0)
		keys, pending := []string{"relevance_score"}, "false"
		if t["relevance_score"] != nil {
			pending = "relevance_score IS DISTINCT FROM 0"
		}
		switch confidence := t["confidence"]; {
		case row.Deleted() && (t["is_active"] != nil || t["deleted_at"] != nil):
			row.SetText("deleted_reason", string(m.Status))
			keys = append(keys, "is_active", "deleted_at", "deleted_reason")
			pending += " OR " + t.undeleted()
		case row.Deleted() && confidence != nil && (confidence.low == nil || *confidence.low <= 0):
			row.SetFloat("confidence", 0)
			keys = append(keys, "confidence")
		}
		for _, statement := range t.assign(row, among("id", ids)+" AND ("+pending+")", keys...) {
			list = append(list, withdrawal{entries, statement})
		}
	}
	return list
}

func (p *plan) entriesInUse() map[string]bool {
	ids := map[string]bool{}
	for r := range p.each(entries) {
		if p.retirement(r.memories[0]) == "" {
			ids[strings.ToLower(r.row.Text("id"))] = true
		}
	}
	return ids
}

// purges find the rows of purged memories: by the memory's id, which was made of the row's, or else by the key of its text.
func (p *plan) purges() []withdrawal {
	var ids []string
	var own, instructions []*schemas.Memory
	for _, m := range p.purged {
		if fromBobo(m) {
			ids = append(ids, m.ID)
			own = append(own, m)
		}
		if m.Type == schemas.TypeInstruction {
			instructions = append(instructions, m)
		}
	}
	if len(own)+len(instructions) == 0 {
		return nil
	}
	made := func(source string) string { return among("pg_temp.pam_memory_id("+source+")", ids) }
	mine := "true"
	if p.chosenUser != "" {
		mine = "user_id = " + quote(p.chosenUser)
	}
	list := []withdrawal{{statement: strings.TrimSpace(recipes)}}
	if len(own) > 0 {
		var kept []string
		for r := range p.each(entries) {
			kept = append(kept, r.row.Text("id"))
		}
		byText := keyIn("''", "content", own)
		list = append(list, withdrawal{entries, fmt.Sprintf("DELETE FROM %s WHERE %s AND NOT %s AND (%s OR %s)",
			entries, mine, among("id::text", kept), made("id::text"), byText)})
		if p.tables[projects] != nil && p.tables[entries]["source_project_ids"] != nil {
			list = append(list, withdrawal{projects, fmt.Sprintf("DELETE FROM %s e WHERE %s AND NOT %s AND EXISTS "+
				"(SELECT FROM projects p WHERE strpos(e.source_project_ids::text, p.id::text) > 0 AND %s)",
				entries, mine, among("id::text", kept), keyIn("p.name", "e.content", own))})
		}
	}
	empty := func(name, column, byID, byText string) {
		if p.tables[name][column] != nil {
			condition := fmt.Sprintf("%s AND (%s OR %s AND NOT %s)", mine, byID, byText, digestIn(column, p.textsIn(name, column)...))
			list = append(list, p.emptying(name, column, condition))
		}
	}
	for _, column := range bobo.ProfileColumns {
		if len(own) > 0 {
			empty(profiles, column, made("'profile/' || id || '/"+column+"'"), keyIn("''", column, own))
		}
	}
	empty(projects, "description", made("'projects/' || id || '/description'"), keyIn("name", "name || ': ' || description", own))
	empty(projects, "custom_instructions", made("'projects/' || id || '/custom_instructions'"),
		keyIn("name", "custom_instructions", instructions))
	return list
}

// keyIn is the condition that a text in a project is that of a purged memory. Both are SQL expressions.
func keyIn(project, content string, purged []*schemas.Memory) string {
	var unsalted, salted []string
	for _, m := range purged {
		joined, _ := identity.TombstoneOf(m)
		for _, tombstone := range joined.All() {
			if tombstone.Salt == "" {
				unsalted = append(unsalted, tombstone.Keys...)
				continue
			}
			for _, key := range tombstone.Keys {
				hash := key[max(len(key)-2*sha256.Size, 0):] // A sealed key ends in its hash.
				salted = append(salted, "("+quote(string(tombstone.Salt))+", "+quote(hash)+")")
			}
		}
	}
	key := "pg_temp.pam_text_key(" + project + ", " + content + ")"
	if len(salted) == 0 {
		return digestIn(key, unsalted...)
	}
	// OFFSET keeps the planner from working the key out again for each salt.
	return fmt.Sprintf("(%s OR EXISTS (SELECT FROM (SELECT %s OFFSET 0) own (key), (VALUES %s) purged (salt, hash) WHERE purged.hash = "+
		"encode(sha256(convert_to(purged.salt, 'UTF8') || decode('00', 'hex') || convert_to(own.key, 'UTF8')), 'hex')))",
		digestIn(key, unsalted...), key, strings.Join(salted, ", "))
}

// digestIn is the condition that an expression is one of some texts, which it does not spell out.
func digestIn(expression string, texts ...string) string {
	digests := make([]string, len(texts))
	for i, text := range texts {
		digests[i] = fmt.Sprintf("%x", sha256.Sum256([]byte("pam "+text)))
	}
	return among("encode(sha256(convert_to('pam ' || "+expression+", 'UTF8')), 'hex')", digests)
}

func among(expression string, values []string) string {
	if len(values) == 0 {
		return "false"
	}
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = quote(value)
	}
	return "(" + expression + " IN (" + strings.Join(quoted, ", ") + "))"
}

func (p *plan) emptying(name, column, condition string) withdrawal {
	blank := "NULL"
	if p.tables[name][column].notNull {
		blank = "''"
	}
	return withdrawal{name, fmt.Sprintf("UPDATE %s SET %s = %s WHERE %[2]s <> '' AND %[4]s", name, column, blank, condition)}
}

// placeOf is the condition that finds the profile or the project of a memory, without naming the project.
func (p *plan) placeOf(name string, m *schemas.Memory) string {
	owned := among("user_id", p.owners(m))
	if name == profiles {
		return owned
	}
	id := p.projectID(p.savedOwner(m), m.Metadata.Project)
	return owned + " AND (" + digestIn("name", m.Metadata.Project) + " OR id = " + quote(id) + ")"
}

// fills reports whether a memory in use has the same text in the same place as a withdrawn one.
func (p *plan) fills(name, column string, m *schemas.Memory, content string) bool {
	return slices.ContainsFunc(p.records[name], func(r *record) bool {
		return slices.ContainsFunc(r.texts, func(t text) bool {
			return t.column == column && t.text == content && t.memory.Metadata.Project == m.Metadata.Project
		})
	})
}

// textsIn returns the texts that the export puts in a column.
func (p *plan) textsIn(name, column string) (texts []string) {
	for _, r := range p.records[name] {
		if r.row.Has(column) {
			texts = append(texts, r.row.Text(column))
		}
	}
	return texts
}
