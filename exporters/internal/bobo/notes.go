package bobo

import (
	"slices"
	"strings"

	"github.com/pam/pam/internal/platform/bobo"
	"github.com/pam/pam/internal/text/plain"
)

// noteHowBoboBehaves tells the person what Bobo will do with this export that they may not expect.
func (p *plan) noteHowBoboBehaves() {
	p.noteEntries()
	var shared int
	for _, r := range p.records[projects] {
		if r.row.Text("custom_instructions") != "" || r.row.Text("description") != "" {
			shared++
		}
	}
	p.job.NoteCount(shared, "project", "%s: a project's instructions, or else its description, reach every Bobo chat, "+
		"also in other projects (the first 600 characters)")
	p.job.NoteCount(p.privateInBobo, "memory", "%s from Bobo marked as not exportable: Bobo keeps its own copy and goes on using it, "+
		"until the memory is forgotten or purged and exported again")

	if !p.live && p.job.Form != "sql" {
		p.job.NoteCount(len(p.purged)+len(p.private)+len(p.retired), "memory",
			"%s retired, purged or not exportable: JSON rows cannot take out what is in Bobo already, "+
				"but a script or a database export does")
		return
	}
	p.job.NoteCount(len(p.private), "memory",
		"%s marked as not exportable: if an earlier export put one into Bobo, this one deletes it there")
}

func (p *plan) noteEntries() {
	type group struct{ user, category string }
	var renewed, doomed, deleted, unsearchable int
	var crowded []string
	sizes := map[group]int{}
	for r := range p.each(entries) {
		if relevance, known := r.row.Float("relevance_score"); known && relevance < bobo.PromptFloor {
			continue
		}
		g := group{r.row.Text("user_id"), r.row.Text("category")}
		sizes[g]++
		if sizes[g] > bobo.PromptRows && !slices.Contains(crowded, g.category) {
			crowded = append(crowded, g.category)
		}
		switch {
		case r.row.Deleted():
			deleted++
			continue
		case r.renewed:
			renewed++
		case r.memories[0].Active() && r.row.Doomed(p.job.Now):
			doomed++
		}
		if p.tables[entries]["embedding"] != nil && !r.row.Has("embedding") {
			unsearchable++
		}
	}
	if len(crowded) > 0 {
		slices.Sort(crowded)
		p.job.Note("only five rows of a category reach Bobo's prompt, and there are more in %s", plain.Line(strings.Join(crowded, ", ")))
	}
	p.job.NoteCount(renewed, "row", "%s: last_mentioned is the day of the export, as Bobo's weekly job deletes what is long unmentioned")
	p.job.NoteCount(doomed, "row", "%s from Bobo, unchanged, and so long unmentioned that two runs of its weekly job will delete them")
	p.job.NoteCount(deleted, "row", "%s deleted in Bobo, unchanged, and still able to reach its prompt, which ignores is_active")
	p.job.NoteCount(unsearchable, "row", "%s without an embedding: a backfill (POST /api/memory/backfill) makes them searchable in Bobo")
}
