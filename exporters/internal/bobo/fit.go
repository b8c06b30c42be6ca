package bobo

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/pam/pam/internal/platform/bobo"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/wording/secrets"
	"github.com/pam/pam/schemas"
)

// nearest lists, best first, what to write where a value is not allowed. It
// joins the deployed vocabulary and the documented one.
var nearest = map[string][]string{
	"manual":         {"user_confirmed"},
	"suggested":      {"user_confirmed", "manual"},
	"user_confirmed": {"suggested", "manual"},
	"agent_tool":     {"inferred"},
	"past":           {"earlier", "historical"},
	"earlier":        {"past"},
	"long_ago":       {"historical"},
	"historical":     {"long_ago", "past"},
}

// fallbacks serve where nothing is near. Other columns become NULL.
var fallbacks = map[string]string{
	"category": "personal_context", "source_type": "extracted", "time_period": "current", "memory_type": "fact",
}

// blanks are what Bobo's later columns hold by default: leaving those out loses nothing.
var blanks = map[string]string{"is_active": "true", "importance": "0.5", "access_count": "0", "memory_type": "fact", "tags": "[]"}

// fit makes a row one that its table takes, and counts what that changed.
func (p *plan) fit(name string, row *bobo.Row) {
	t := p.tables[name]
	if name == entries && row.Deleted() {
		p.fitDeletion(t, row)
	}
	for _, member := range slices.Clone(row.Object) {
		key, c := member.Name, t[member.Name]
		switch {
		case holdsSecret(name, *row, key):
			p.changed("%s left out, as it seems to hold a password, key or card number", plain.Quote(key))
			row.Delete(key)
			continue
		case c == nil && p.keepsUnknown(name, key):
		case c == nil:
			if row.Has(key) && row.Text(key) != blanks[key] {
				p.changed("%s left out, as %s has no such column", plain.Quote(key), name)
			}
			row.Delete(key)
			continue
		case c.generated:
			row.Delete(key)
			continue
		case row.Has(key):
			p.fitValue(c, row, key)
		}
		if c != nil && c.notNull && !row.Has(key) {
			p.changed("%s left to its default, as it may not be NULL", plain.Quote(key))
			row.Delete(key)
		}
		if bytes.Contains(row.Get(key), []byte(`\u0000`)) {
			p.fitNUL(row, key)
		}
	}
}

// holdsSecret looks at the free text that was saved beside a memory, which the
// selection of memories does not see.
func holdsSecret(name string, row bobo.Row, key string) bool {
	known := map[string][]string{entries: deployedColumns, profiles: profileColumns, projects: projectColumns}[name]
	unseen := key == "deleted_reason" || key == "subcategory" || key == "tags" || !slices.Contains(known, key)
	return unseen && row.Has(key) && secrets.In(key+": "+row.Text(key))
}

// keepsUnknown reports whether a column that Bobo is not known to have goes
// into a file all the same: the database that reads it may have drifted too.
func (p *plan) keepsUnknown(name, key string) bool {
	return !p.live && key != "" && !strings.ContainsRune(key, 0) && (name != entries || !slices.Contains(deployedColumns, key))
}

// fitDeletion retires a row by its scores where there is no soft deletion.
// Confidence goes too, since Bobo computes the relevance anew from it.
func (p *plan) fitDeletion(t table, row *bobo.Row) {
	if t["is_active"] == nil && t["deleted_at"] == nil {
		row.SetFloat("relevance_score", 0)
		row.SetFloat("confidence", 0)
		row.Delete("is_active", "deleted_at", "deleted_reason")
		p.changed("retired with a relevance and confidence of 0, as %s cannot mark a row as deleted", entries)
	}
}

// passesForCurrent returns why an entry would be in use although its memory is not, or "".
func (t table) passesForCurrent(m *schemas.Memory, retirement string, now time.Time) string {
	if from, err := m.Temporal.ValidFrom.Time(); err == nil && from.After(now) {
		return "not valid yet"
	}
	marked := isDeleted(m) && (t["is_active"] != nil || t["deleted_at"] != nil)
	if (!m.Active() || retirement != "") && !marked && t["relevance_score"] == nil {
		return "left out, as " + entries + " has no column that could mark it as " + cmp.Or(retirement, string(m.Status))
	}
	return ""
}

func (p *plan) fitValue(c *column, row *bobo.Row, key string) {
	if len(c.allowed) > 0 && !slices.Contains(c.allowed, row.Text(key)) {
		was := row.Text(key)
		choices := slices.Concat(nearest[was], []string{fallbacks[key]})
		if c.required {
			choices = append(choices, c.allowed[0])
		}
		now := "NULL"
		if i := slices.IndexFunc(choices, func(choice string) bool { return slices.Contains(c.allowed, choice) }); i >= 0 {
			now = plain.Quote(choices[i])
			row.SetText(key, choices[i])
		} else {
			row.SetNull(key)
		}
		p.changed("%s %s written as %s", plain.Line(key), plain.Quote(was), now)
	}
	if c.low != nil || c.high != nil {
		p.fitRange(c, row, key)
	}
	if c.kind != "" && !strings.HasSuffix(c.kind, "uuid") {
		return
	}
	switch key {
	case "source_chat_ids", "source_project_ids":
		if list := row.List(key); slices.ContainsFunc(list, notUUID) {
			row.SetList(key, slices.DeleteFunc(list, notUUID))
			p.changed("%s cleared of what is no UUID", key)
		}
	case "thread_id":
		if notUUID(row.Text(key)) {
			row.SetNull(key)
			p.changed("%s cleared of what is no UUID", key)
		}
	}
}

func (p *plan) fitRange(c *column, row *bobo.Row, key string) {
	switch value, isNumber := row.Float(key); {
	case isNumber && c.low != nil && value < *c.low:
		row.SetFloat(key, *c.low)
		p.changed("%s raised to %v, the least allowed", plain.Line(key), *c.low)
	case isNumber && c.high != nil && value > *c.high:
		row.SetFloat(key, *c.high)
		p.changed("%s lowered to %v, the most allowed", plain.Line(key), *c.high)
	}
}

func notUUID(text string) bool {
	return uuid.Validate(text) != nil || strings.HasPrefix(strings.ToLower(text), "urn:")
}

func (p *plan) fitNUL(row *bobo.Row, key string) {
	clean := func(text string) string { return strings.ReplaceAll(text, "\x00", "\ufffd") }
	text, list := row.Text(key), row.List(key)
	switch {
	case strings.ContainsRune(text, 0):
		row.SetText(key, clean(text))
	case row.Get(key)[0] == '[' && strings.ContainsRune(strings.Join(list, ""), 0):
		for i := range list {
			list[i] = clean(list[i])
		}
		row.SetList(key, list)
	default:
		return
	}
	p.changed("NUL in %s written as U+FFFD, as Postgres cannot store it", plain.Quote(key))
}

// changed counts one more row to which the same thing was done.
func (p *plan) changed(format string, args ...any) { p.changes[fmt.Sprintf(format, args...)]++ }
