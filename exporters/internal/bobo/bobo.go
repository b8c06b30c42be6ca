// Package bobo writes memories as the rows of Bobo's tables: as JSON, as a SQL
// script, or into a database.
package bobo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/pam/pam/exporters/internal/target"
	"github.com/pam/pam/internal/platform/bobo"
	"github.com/pam/pam/internal/text/plain"
)

// Target is "pam export bobo".
var Target = &target.Target{
	Name:         "bobo",
	Summary:      "Bobo's tables, as JSON rows or a SQL script, or straight into its database",
	Next:         "Bobo has no import button: to load these rows, export with --as sql or with -o postgres://…",
	Options:      []target.Option{target.OptionForm, target.OptionSchema, target.OptionUser, target.OptionDatabase},
	Forms:        []string{"json", "sql"},
	KeepsRecords: true,
	Unguessed:    bobo.GoesBackAsItCame,
	Write:        write,
}

func write(ctx context.Context, job *target.Job) error {
	p := &plan{job: job, live: job.Database != "", changes: map[string]int{}}
	switch {
	case job.Schema != "" && job.Schema != "deployed" && job.Schema != "documented":
		return fmt.Errorf("the schema is deployed or documented, not %s", plain.Quote(job.Schema))
	case job.Schema != "" && p.live:
		return errors.New("a schema can be chosen only for a file: a database's own is read from it")
	case job.User != "":
		id, err := uuid.Parse(job.User)
		if err != nil {
			return fmt.Errorf("the user %s is no UUID: give an id from Bobo's users table", plain.Quote(job.User))
		}
		p.chosenUser = id.String()
	}
	var err error
	if p.live {
		err = p.writeDatabase(ctx)
	} else {
		err = p.writeFile()
	}
	for _, change := range slices.Sorted(maps.Keys(p.changes)) {
		job.Note("%s: %s", plain.Count(p.changes[change], "row"), change)
	}
	if err == nil {
		p.noteHowBoboBehaves()
	}
	return err
}

func (p *plan) writeFile() error {
	p.tables = assumedTables(p.job.Schema == "documented")
	if err := p.build(nil); err != nil {
		return err
	}
	if p.job.Form != "sql" {
		p.writeJSON()
		return nil
	}
	if p.job.Schema == "documented" {
		p.omitDuplicates()
	}
	p.job.Next = "run it with: psql -v ON_ERROR_STOP=1 -f FILE DATABASE_URL"
	p.writeScript()
	return nil
}

// writeJSON writes an object of table name to rows, a row to a line.
func (p *plan) writeJSON() {
	opening := "{\n"
	for _, name := range []string{entries, profiles, projects} {
		p.job.Print(opening + `  "` + name + `": [`)
		separator := "\n    "
		for _, r := range p.records[name] {
			text := r.packed
			if text == nil {
				text = r.row.JSON()
			}
			p.job.Print(separator + string(text))
			separator = ",\n    "
		}
		opening = "\n  ],\n"
	}
	p.job.Print("\n  ]\n}\n")
}

// writeScript writes one transaction, with no psql commands, so that any client runs it.
func (p *plan) writeScript() {
	write := func(statement string) { p.job.Print(statement + ";\n") }
	write("-- Memories for Bobo, written by pam. Running this again adds nothing.\nSET client_encoding = 'UTF8'")
	write("BEGIN")

	withdrawals := p.withdrawals()
	for _, edit := range p.earlyEdits(withdrawals) {
		write(attempt(edit, "undefined_table", "NULL"))
	}
	for _, w := range withdrawals {
		if w.table == profiles || w.table == projects {
			w.statement = attempt(w.statement, "undefined_table", "NULL")
		}
		write(w.statement)
	}
	var assumed table
	for _, id := range p.referenced("user_id") {
		var bare bobo.Row
		bare.SetText("id", id)
		named := bobo.Row{Object: slices.Clone(bare.Object)}
		named.SetText("email", placeholder("email", id))
		write(attempt(assumed.insert(users, named), "undefined_table THEN NULL; WHEN undefined_column", assumed.insert(users, bare)))
	}
	seen := map[string]bool{}
	for r := range p.each(entries) {
		if id := r.row.Text("thread_id"); id != "" && !seen[id] {
			seen[id] = true
			var thread bobo.Row
			thread.SetText("id", id)
			thread.SetText("user_id", p.ownerOf(r))
			thread.SetText("title", placeholder("title", id))
			write(attempt(assumed.insert(threads, thread), "undefined_table", "NULL"))
		}
	}
	for _, name := range writingOrder {
		for r := range p.each(name) {
			for _, statement := range p.statements(r) {
				write(statement)
			}
		}
	}
	write("COMMIT")
}

// statements returns a record's part of a script, which has to cope with what
// it cannot know of the database.
func (p *plan) statements(r *record) []string {
	t := p.tables[r.table]
	if !r.row.Has("thread_id") { // No migration of Bobo's adds this column.
		r.row.Delete("thread_id")
	}
	sure := bobo.Row{Object: slices.Clone(r.row.Object)}
	var doubtful []string
	for _, member := range r.row.Object {
		if t[member.Name] == nil || member.Name == "thread_id" || member.Name == "embedding" && r.oddVector {
			sure.Delete(member.Name)
			doubtful = append(doubtful, member.Name)
		}
	}
	insert := t.insert(r.table, r.row)
	if len(doubtful) > 0 {
		// One column that is refused must not cost the others.
		const refused = "undefined_column OR generated_always OR data_exception OR foreign_key_violation"
		var oneByOne strings.Builder
		for _, key := range doubtful {
			set := fmt.Sprintf("UPDATE %s SET %s = %s WHERE id = %s",
				r.table, identifier(key), t.constant(r.row, key), t.constant(r.row, "id"))
			oneByOne.WriteString(block(set, refused, warning(r, "written without "+key)) + "; ")
		}
		insert = attempt(insert, refused, t.insert(r.table, sure)+"; IF FOUND THEN "+oneByOne.String()+"END IF")
	}
	statements := append([]string{insert}, t.updates(r)...)
	for i, statement := range statements {
		switch {
		case r.table != entries:
			statements[i] = attempt(statement, "undefined_table", warning(r, "left out"))
		case i > 0 && t["is_active"] == nil: // The documented table is unique in its texts.
			statements[i] = attempt(statement, "unique_violation", warning(r, "not updated"))
		}
	}
	return statements
}

func warning(r *record, what string) string {
	return "RAISE WARNING '%: %', " + quote(r.table+" "+r.row.Text("id")+" "+what) + ", SQLERRM"
}
