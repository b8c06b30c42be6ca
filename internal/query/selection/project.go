package selection

import (
	"maps"
	"slices"
	"strings"

	"github.com/pam/pam/internal/conversation/thread"
	"github.com/pam/pam/internal/text/plain"
)

// outsideTheProject is the reason for leaving a memory out of an export of one project alone.
const outsideTheProject = "not of this project"

// A NoProjectError says that an export of one project was asked for, and none was named.
type NoProjectError struct {
	// Names are the projects that may be exported.
	Names []string
}

func (e *NoProjectError) Error() string {
	if len(e.Names) == 0 {
		return "there is no project that may be exported"
	}
	quoted := make([]string, len(e.Names))
	for i, name := range e.Names {
		quoted[i] = plain.Quote(name)
	}
	return "name one of the projects " + strings.Join(quoted, ", ")
}

// chooseProject gives the filter the project's own spelling, since two projects may differ only in letter case.
func (s *Selection) chooseProject() error {
	found := map[string]bool{}
	for _, m := range s.Memories {
		found[m.Metadata.Project] = true
	}
	if s.Filter.Project != "" && found[s.Filter.Project] {
		return nil
	}
	for _, entry := range s.Store.Conversations {
		if conversation, err := s.Bundle.Conversation(entry); err == nil { // Conversations reports the error.
			found[thread.Project(conversation)] = true
		}
		if s.Filter.Project != "" && found[s.Filter.Project] {
			return nil
		}
	}
	delete(found, "")
	names := slices.Sorted(maps.Keys(found))
	if s.Filter.Project == "" {
		return &NoProjectError{names}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.EqualFold(name, s.Filter.Project) })
	if len(names) != 1 {
		return s.Filter.NoSuchProject(found, "any other that may be exported")
	}
	s.Filter.Project = names[0]
	return nil
}
