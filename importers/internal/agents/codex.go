package agents

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/pam/pam/importers/internal/source"
	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/internal/times"
)

var (
	taskGroup = lazy.Compile(`(?im)^#* *Task Group\b`)
	// codexIndex matches the headings of the parts that only point at other parts.
	codexIndex  = lazy.Compile(`(?i)^(?:what.s in memory|keywords|rollout_summary_files)$`)
	groupFields = lazy.Compile(`^(?:scope|applies_to):`)
	groupFolder = lazy.Compile("(?m)^applies_to:.*?cwd=`?((?:[/~]|\\w:)[^;,`\n]*)")
	updatedAt   = lazy.Compile(`updated_at=([\dT:.+Z-]+)`)
	references  = lazy.Compile(`(?im)(?: *\[(?:Task \d[^\]]*|ad-hoc note)\],?)+(\.?)$`)
)

// fromCodex gives each entry the project and the date of its task group, and leaves out the bookkeeping.
func fromCodex(entries []entry, out source.Sink) (kept []entry) {
	projects, dates := map[int]string{}, map[int]time.Time{}
	for _, e := range entries {
		if folder := groupFolder.FindStringSubmatch(e.text); folder != nil {
			below := homeFolder.ReplaceAllString(strings.ReplaceAll(strings.TrimSpace(folder[1]), `\`, "/"), "")
			projects[e.chapter] = strings.Trim(path.Base(below), "./")
		}
		if stamp := updatedAt.FindStringSubmatch(e.text); stamp != nil && times.Parse(stamp[1]).After(dates[e.chapter]) {
			dates[e.chapter] = times.Parse(stamp[1])
		}
	}
	for _, e := range entries {
		isVersion := e.text == "v1" && len(e.headings) == 0
		if isVersion || e.whole || groupFields.MatchString(e.text) || slices.ContainsFunc(e.headings, codexIndex.MatchString) {
			out.Skip(1, "entry", "part of an index")
			continue
		}
		e.text = references.ReplaceAllString(e.text, "$1")
		e.project, e.observed = projects[e.chapter], dates[e.chapter]
		e.headings = slices.DeleteFunc(slices.Clone(e.headings), taskGroup.MatchString)
		kept = append(kept, e)
	}
	return kept
}

// withoutRepeats leaves a preference that Codex has in both of its files to the summary, where it holds for all projects.
func withoutRepeats(entries []entry, out source.Sink) []entry {
	summary := map[string]bool{}
	for _, e := range entries {
		if e.platform == codex && e.form == notes {
			summary[e.text] = true
		}
	}
	all := len(entries)
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.form == codexGroups && summary[e.text] })
	out.Skip(all-len(entries), "entry", "also in Codex's summary")
	return entries
}
