package mcp

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/pam/pam/exporters"
	"github.com/pam/pam/internal/edit/assistant"
	"github.com/pam/pam/internal/query/recall"
	"github.com/pam/pam/internal/query/selection"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/vault"
)

const (
	// tokens is the budget that fills a reply with ordinary text.
	tokens = 1600
	// longestQuery is in bytes, and bounds the work of one search.
	longestQuery = 4000
	// While a reply is too long, its items are cut to firstCut and then to half as much each time, but never to shortestCut.
	firstCut, shortestCut = room - 1500, 750
)

// snapshot returns the bundle as it is now, and begins it if there is none.
func (s *server) snapshot(ctx context.Context) (_ *vault.Snapshot, err error) {
	defer func() { s.found.Store(err == nil) }()
	v, err := s.vault()
	if err != nil {
		return nil, err
	}
	snapshot, err := v.Snapshot()
	if s.ReadOnly || !isMissing(err) {
		return snapshot, err
	}
	if _, err := v.Update(context.WithoutCancel(ctx), func(tx *vault.Tx) error { return tx.Stage(assistant.Begin) }); err != nil {
		return nil, err
	}
	return v.Snapshot()
}

func (s *server) profile(ctx context.Context, _ call) (string, error) {
	snapshot, err := s.snapshot(ctx)
	if err != nil {
		return "", err
	}
	defer snapshot.Close()
	options := exporters.Options{Audience: s.Filter.Audience, Without: s.Filter.Without, Project: s.Filter.Project, Limit: tokens}
	for {
		var prompt strings.Builder
		options.Out = &prompt
		report, err := snapshot.Export(ctx, "prompt", options)
		if errors.Is(err, selection.ErrNoProject) && options.Project != "" {
			options.Project = "" // It has no memory yet.
			continue
		} else if err != nil {
			return "", err
		}
		text := strings.TrimLeft(prompt.String()+profileNote(report), "\n")
		if size(text) <= room {
			return cmp.Or(text, "Nothing is known about the user yet.\n"), nil
		}
		options.Limit = options.Limit * room / size(text) * 9 / 10
	}
}

// profileNote counts only what the client may see and there was no room for.
func profileNote(report *exporters.Report) string {
	over := 0
	for _, omitted := range report.Omitted {
		if strings.HasPrefix(omitted.Reason, string(selection.OverLimit)) {
			over++
		}
	}
	switch {
	case over > 0:
		return "\nThis is incomplete: " + plain.Count(over, "memory") + " did not fit. Call recall to search them all, and for ids.\n"
	case report.Memories > 0:
		return "\nA long memory may be shortened here. Call recall for a memory's text, date and id.\n"
	}
	return ""
}

func (s *server) recall(ctx context.Context, c call) (string, error) {
	query, project := c.arguments["query"], cmp.Or(c.arguments["project"], s.Filter.Project)
	if len(query) > longestQuery {
		return "", advise("The query is too long. Ask one question, or give a few keywords.")
	} else if s.Filter.Project != "" && !strings.EqualFold(project, s.Filter.Project) {
		return "", s.otherProject()
	}
	snapshot, err := s.snapshot(ctx)
	if err != nil {
		return "", err
	}
	defer snapshot.Close()
	answer, err := s.find(ctx, snapshot, query, project)
	if err != nil {
		return "", err
	}
	items := slices.Concat(answer.Memories, answer.Documents, answer.Messages)
	note := ""
	inProject := func(item vault.Recalled) bool { return item.Project != "" }
	if project != "" && s.Filter.Project == "" && !answer.PartOfProject && !slices.ContainsFunc(items, inProject) {
		// A project of which all is withheld must look like one that does not exist.
		note = "Nothing was found in the project " + plain.Quote(project) + ". If you expected something, check its name with the user.\n"
	}
	return fit(answer, note), nil
}

func (s *server) otherProject() error {
	return advise("This server works only in the project %s. Call again without project.", plain.Quote(s.Filter.Project))
}

// find gives all of a project if that is small, and otherwise the best matches however long they are.
func (s *server) find(ctx context.Context, snapshot *vault.Snapshot, query, project string) (*vault.Recollection, error) {
	options := vault.RecallOptions{Filter: s.Filter, MemoriesOnly: !s.Conversations, Budget: tokens, NewProject: true}
	options.Project = project
	partial := false
	if project != "" {
		answer, err := snapshot.Recall(ctx, query, options)
		if err != nil || answer.OverBudget == 0 && !answer.PartOfProject {
			return answer, err
		}
		partial = answer.PartOfProject
	}
	options.Budget = math.MaxInt32
	if partial {
		options.Limit = recall.DefaultLimit
	}
	answer, err := snapshot.Recall(ctx, query, options)
	if err == nil {
		answer.PartOfProject = partial
	}
	return answer, err
}

// fit words an answer within a reply. It first cuts the long items, and then drops the worst of the largest list.
func fit(answer *vault.Recollection, note string) string {
	lists := []*[]vault.Recalled{&answer.Messages, &answer.Documents, &answer.Memories}
	word := func() string {
		text := recall.TextWithIDs(answer) + note
		if answer.OverBudget > 0 || answer.PartOfProject || len(answer.Memories) == recall.DefaultLimit {
			text += "There may be more. Call recall with a narrower query to get it.\n"
		}
		return text
	}
	cutTo := func(limit int) {
		for _, list := range lists {
			for i := range *list {
				(*list)[i].Text = clip((*list)[i].Text, limit)
			}
		}
	}
	for limit := firstCut; size(word()) > room && limit > shortestCut; limit /= 2 {
		cutTo(limit)
	}
	text := word()
	for size(text) > room {
		largest := slices.MaxFunc(lists, func(a, b *[]vault.Recalled) int { return len(*a) - len(*b) })
		if len(*largest) == 0 {
			break
		}
		*largest = (*largest)[:len(*largest)-1]
		answer.OverBudget++
		text = word()
	}
	return text
}
