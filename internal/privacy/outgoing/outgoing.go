// Package outgoing is the rule of what may leave a bundle. Package selection
// does the reading, and applies the rule for every export.
package outgoing

import (
	"slices"
	"strings"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/memo"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/privacy/hiddencopy"
	"github.com/pam/pam/internal/wording/secrets"
	"github.com/pam/pam/schemas"
)

// Confidential reports whether a memory that stays behind for this reason may not even be quoted in a report.
func Confidential(reason string) bool {
	return slices.Contains(privateReasons, reason) || reason == secrets.HeldBack
}

// Barred returns why each of some memories must never leave, or "". It also holds
// back a private memory's twin, which would tell the same.
func Barred(memories []*schemas.Memory) func(*schemas.Memory) string {
	var closed Private
	for _, m := range memories {
		if !m.Exportable() {
			closed.Add(m)
		}
	}
	return func(m *schemas.Memory) string {
		switch twin := closed.twinReason(m); {
		case !m.Exportable():
			return private
		case twin != "":
			return twin
		case holdsSecret(m):
			return secrets.HeldBack
		case m.CustomType == lifecycle.ForgetRequestType:
			return "only a request to forget"
		case lifecycle.IsRename(m):
			return "only a record of a project's new name"
		}
		return ""
	}
}

// Every selection asks these of every memory.
var hasSecret, hasNumber = memo.OfText(secrets.In), memo.OfText(secrets.HasNumber)

// holdsSecret looks at every field that a target may word.
func holdsSecret(m *schemas.Memory) bool {
	about := m.Metadata
	texts := append([]string{m.Content, m.Summary, m.CustomType, about.Subject, about.Project, about.Domain, about.Attribute}, m.Tags...)
	return slices.ContainsFunc(texts, hasSecret) || about.Value != "" && hasSecret(about.Attribute+": "+about.Value)
}

// Repeated is the reason that [Repeats] gives.
const Repeated = "said by another memory too"

// Repeats returns why each of some memories need not leave, or "". Of those with the same text it keeps
// the first, which the caller makes the most trusted. A project need not repeat what holds everywhere.
func Repeats(memories []*schemas.Memory) func(*schemas.Memory) string {
	type statement struct{ project, subject, text string }
	said, repeats := make(map[statement]bool, len(memories)), map[*schemas.Memory]string{}
	inProjects := map[*schemas.Memory]statement{}
	for _, m := range memories {
		s := statement{m.Metadata.Project, m.Metadata.Subject, identity.TextKey(m.Content)}
		if said[s] {
			repeats[m] = Repeated
		} else if s.project != "" {
			inProjects[m] = s
		}
		said[s] = true
	}
	for m, s := range inProjects {
		if said[statement{"", s.subject, s.text}] {
			repeats[m] = Repeated
		}
	}
	return func(m *schemas.Memory) string { return repeats[m] }
}

// SecretCopies finds the secrets in a conversation's memory-tool calls and
// injected context. No memory has their values, so the store cannot name them.
func SecretCopies(c *schemas.Conversation) *hiddencopy.Set {
	found := &hiddencopy.Set{}
	search := func(_, text string) string {
		for _, passage := range secretPassages(text) {
			found.Add(&schemas.Memory{Content: passage})
		}
		return text
	}
	search("", c.SystemInstruction)
	for i := range c.Messages {
		m := &c.Messages[i]
		if m.Role == schemas.RoleSystem {
			search("", m.Text())
			jsonedit.MapStrings(m.RawMetadata, search)
		}
		for _, call := range m.ToolCalls {
			if name := strings.ToLower(call.Name); name == "bio" || strings.Contains(name, "memor") {
				jsonedit.MapStrings(call.Input, search)
				search("", call.Output)
			}
		}
	}
	return found
}

// secretPassages returns the lines that hold a secret, or the whole text if one runs over several.
func secretPassages(text string) (passages []string) {
	if !secrets.In(text) {
		return nil
	}
	for line := range strings.Lines(text) {
		if secrets.In(line) {
			passages = append(passages, line)
		}
	}
	if len(passages) == 0 || strings.Contains(text, "-----BEGIN ") {
		return []string{text}
	}
	return passages
}
