package selection

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/wording/topic"
	"github.com/pam/pam/schemas"
)

// Reasons for which a filter leaves a memory out. onTopic is followed by the topics.
const (
	onTopic    = "on the topic of "
	NotForWork = "not clearly about work or style alone"
	named      = "named to stay behind, or with the text of one that is"
)

// ForItsTopic reports whether a memory that stays behind for this reason does so because of what it is about.
func ForItsTopic(reason string) bool {
	return reason == NotForWork || strings.HasPrefix(reason, onTopic)
}

// A Filter is what the person asked for. Each list is met by any of its
// entries, in any letter case. The zero value asks for everything.
type Filter struct {
	// Types are memory types or custom types.
	Types, Tags, Platforms []string
	// Project admits that project's memories beside those of no project.
	Project string
	// AllProjects admits those of every project.
	AllProjects bool
	// NewProject accepts a Project that has nothing yet.
	NewProject bool
	// OneProject admits nothing but Project.
	OneProject bool
	// Unguessed, if set, picks the memories that count as kept, so that no guess holds them back.
	Unguessed func(*schemas.Memory) bool
	// Since keeps what was said or changed at or after it.
	Since time.Time
	// MinConfidence does not apply to memories that have no score.
	MinConfidence float64
	// Audience is empty, or "work" for only what is work or style and nothing else.
	Audience string
	// Without names topics to leave out, and Not memories, by the starts of their ids.
	Without, Not []string
	// Visibility has private, shared or public. A memory that names none is private.
	Visibility []string

	// twins has, by text, the reason for which the person wants it left out under any id.
	twins map[string]string
}

// Choices are the parts of a [Filter] that the person sets. They have the fields of vault.Filter, so that each converts to the other.
type Choices struct {
	Types, Tags, Platforms []string
	Project                string
	Since                  time.Time
	MinConfidence          float64
	Audience               string
	Without, Not           []string
	Visibility             []string
}

// Filter returns the filter that applies the choices.
func (c Choices) Filter() Filter {
	return Filter{
		Types: c.Types, Tags: c.Tags, Platforms: c.Platforms, Project: c.Project, Since: c.Since, MinConfidence: c.MinConfidence,
		Audience: c.Audience, Without: c.Without, Not: c.Not, Visibility: c.Visibility,
	}
}

// Check refuses a misspelt audience, topic or visibility, which would let through what was meant to stay.
func (f Filter) Check() error {
	if f.Audience != "" && !strings.EqualFold(f.Audience, "work") {
		return fmt.Errorf("there is no audience %s, only work", plain.Quote(f.Audience))
	}
	for _, visibility := range f.Visibility {
		if !meets([]string{"private", "shared", "public"}, visibility) {
			return fmt.Errorf("there is no visibility %s, only private, shared and public", plain.Quote(visibility))
		}
	}
	_, err := topic.Parse(f.Without...)
	return err
}

// CheckProjects refuses ways of asking for projects that do not go together. With others, the rest are wanted as inspiration.
func (f Filter) CheckProjects(others bool) error {
	switch {
	case f.Project != "" && f.AllProjects:
		return errors.New("ask for one project or for all, not both")
	case others && f.Project == "":
		return errors.New("other projects can only be set apart from a project that is named")
	}
	return nil
}

// Resolve checks a filter, and returns it ready for a store. Each of Not must name one memory.
// A project may be given by a name that the person has since changed.
func (f Filter) Resolve(store *schemas.Store) (Filter, error) {
	if err := f.Check(); err != nil {
		return f, err
	}
	f.Project = lifecycle.ProjectNamesIn(store).Present(f.Project)
	f.twins = map[string]string{}
	for i := range store.Memories {
		if m := &store.Memories[i]; m.Metadata.Verdicts.Tags != "" && m.Active() && f.offTopic(m) != "" {
			f.twins[identity.TextKey(m.Content)] = f.offTopic(m)
		}
	}
	for _, prefix := range f.Not {
		m, err := lifecycle.FindByPrefix(store, prefix)
		if err != nil {
			return f, err
		}
		f.twins[identity.TextKey(m.Content)] = named
	}
	return f, nil
}

// Withholds reports whether the filter is meant to keep something from a reader, which it cannot do in visible messages.
func (f Filter) Withholds() bool {
	return f.Audience != "" || len(f.Without)+len(f.Not)+len(f.Visibility) > 0
}

// Rejects returns why the filter leaves a memory out, or "". Projects are not looked at, and Not only after [Filter.Resolve].
func (f Filter) Rejects(m *schemas.Memory) (reason string) {
	switch score := cmp.Or(m.Confidence.Current, m.Confidence.Initial); {
	case !meets(f.Types, string(m.Type), m.CustomType):
		return "of another type"
	case !meets(f.Tags, m.Tags...):
		return "without the tag"
	case !meets(f.Platforms, m.Provenance.Platform):
		return "from another platform"
	case f.TooOld(lifecycle.TouchedAt(m)):
		return "older than asked for"
	case score != nil && *score < f.MinConfidence:
		return "of lower confidence"
	}
	return f.keepsFromReader(m)
}

// keepsFromReader is the part of Rejects for which [Filter.Withholds] holds.
func (f Filter) keepsFromReader(m *schemas.Memory) (reason string) {
	switch {
	case !meets(f.Visibility, visibilityOf(m)):
		return "of another visibility"
	case len(f.twins) > 0 && f.twins[identity.TextKey(m.Content)] != "":
		return f.twins[identity.TextKey(m.Content)]
	}
	return f.offTopic(m)
}

func visibilityOf(m *schemas.Memory) string {
	if m.Access == nil {
		return "private"
	}
	return cmp.Or(m.Access.Visibility, "private")
}

func (f Filter) offTopic(m *schemas.Memory) (reason string) {
	if f.Audience == "" && len(f.Without) == 0 {
		return ""
	}
	return f.rejectsTopics(topic.Of(m))
}

// rejectsTopics names only the first topic that is unwanted, so that a report has few groups.
func (f Filter) rejectsTopics(topics topic.Set) (reason string) {
	unwanted, _ := topic.Parse(f.Without...) // Check has accepted them.
	if f.Audience != "" {
		unwanted |= topics.Sensitive()
	}
	if found := topics & unwanted; found != 0 {
		return onTopic + cmp.Or(found.Sensitive(), found).Names()[0]
	}
	if f.Audience != "" && !topics.FitForWork() {
		return NotForWork
	}
	return ""
}

// AdmitsEntry reports whether a conversation's platform and dates pass the filter.
// None is known to be fit for an audience.
func (f Filter) AdmitsEntry(entry schemas.IndexEntry) bool {
	return f.Audience == "" && meets(f.Platforms, entry.Platform) &&
		(!f.TooOld(entry.Temporal.CreatedAt) || !f.TooOld(entry.Temporal.UpdatedAt))
}

// AdmitsTags reports whether a thing with these tags passes the filter's.
func (f Filter) AdmitsTags(tags []string) bool { return meets(f.Tags, tags...) }

// InProject reports whether project is the one that the filter names.
func (f Filter) InProject(project string) bool {
	return project != "" && (project == f.Project || !f.OneProject && strings.EqualFold(project, f.Project))
}

// TooOld reports whether a time lies before Since.
func (f Filter) TooOld(at schemas.Timestamp) bool {
	return !f.Since.IsZero() && at.Compare(schemas.NewTimestamp(f.Since)) < 0
}

func meets(wanted []string, values ...string) bool {
	return len(wanted) == 0 || slices.ContainsFunc(values, func(value string) bool {
		return value != "" && slices.ContainsFunc(wanted, func(want string) bool { return strings.EqualFold(want, value) })
	})
}
