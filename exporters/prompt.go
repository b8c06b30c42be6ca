package exporters

import (
	"context"
	"html"
	"slices"

	"github.com/pam/pam/exporters/internal/target"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/schemas"
)

var prompt = &target.Target{
	Name:    "prompt",
	Summary: "a system prompt for any model",
	Next:    "add the text to your model's system prompt",
	Options: []target.Option{target.OptionLimit, target.OptionOtherProjects},
	Write:   writePrompt,
}

const promptRules = "\n<memory_rules>\n" + wording.PromptRules + "\n</memory_rules>\n"

func block(rank int, tag, attributes, preamble string) group {
	return group{rank, "\n<" + tag + attributes + ">\n" + preamble + "\n", "</" + tag + ">\n"}
}

// A promptPart is a share of the prompt that has a budget of its own.
type promptPart struct {
	section
	tokens int
}

var (
	learned = block(2, "learned_memories", "", wording.LearnedNote)

	profilePart     = promptPart{section{group: block(0, "user_facts", "", wording.UserFactsNote)}, profileTokens}
	workPart        = promptPart{section{learned, 0, "Work:\n"}, workTokens}
	personalPart    = promptPart{section{learned, 1, "Personal:\n"}, personalTokens}
	topOfMindPart   = promptPart{section{learned, 2, "Top of mind:\n"}, topOfMindTokens}
	historyPart     = promptPart{section{learned, 3, "Background:\n"}, historyTokens}
	instructionPart = promptPart{section{learned, 4, "Preferences:\n"}, instructionTokens}
	projectPart     = promptPart{tokens: projectTokens}
	projectNotePart = promptPart{section{learned, 5, ""}, projectTokens}
	inspirationPart = promptPart{section{group: block(3, "other_projects", "", wording.InspirationNote)}, inspirationTokens}
)

func partOf(job *target.Job, m *schemas.Memory) promptPart {
	switch project := m.Metadata.Project; {
	case project != "" && job.OtherProjects && !job.Filter.InProject(project):
		return inspirationPart
	case project != "" && lifecycle.OnAssistantsWord(m):
		return projectNotePart
	case project != "":
		return projectPart
	case m.Metadata.Authoritative:
		return profilePart
	case isQuestion(m):
		return topOfMindPart
	}
	switch m.Type {
	case schemas.TypeContext, schemas.TypeProject, schemas.TypeEnvironment:
		return workPart
	case schemas.TypeGoal:
		return topOfMindPart
	case schemas.TypeSkill, schemas.TypeCustom:
		return historyPart
	case schemas.TypeInstruction, schemas.TypePreference:
		return instructionPart
	}
	return personalPart
}

func promptSection(job *target.Job, m *schemas.Memory) section {
	part, name := partOf(job, m), html.EscapeString(plain.OneLine(m.Metadata.Project))
	switch part {
	case projectPart:
		part.group = block(1, "project_facts", ` name="`+name+`"`, wording.ProjectFactsNote)
	case projectNotePart:
		part.heading = "In the project " + name + ":\n"
	case inspirationPart:
		part.heading = "From the project " + name + ":\n"
	}
	return part.section
}

func writePrompt(_ context.Context, job *target.Job) error {
	where := job.Next
	l := layout{
		foot:    promptRules,
		section: func(m *schemas.Memory) section { return promptSection(job, m) },
		line: func(m *schemas.Memory, statement string) string {
			return bullet(m, wording.OutsideCode(statement, plain.WithoutTags))
		},
		size: plain.TokenShare,
	}
	p, limit := l.newPage(noLimit), "its section's tokens"
	budgets, total := map[promptPart]*int{}, 0
	for _, m := range job.Memories {
		if part := partOf(job, m); budgets[part] == nil {
			budgets[part] = new(part.tokens * plain.PerToken)
			total += part.tokens
		}
	}
	if job.Limit > 0 {
		p, limit = l.newPage(min(job.Limit, noLimit/plain.PerToken)*plain.PerToken), plain.Count(job.Limit, "token")
		for part, budget := range budgets {
			*budget = p.room * part.tokens / total
		}
	}
	rest := job.Memories
	if job.Limit > 0 {
		// The person's own instructions may take any section's room.
		isOwn := func(m *schemas.Memory) bool {
			return m.Metadata.Authoritative && isInstruction(m) && partOf(job, m) != inspirationPart
		}
		unplaced := p.fill(slices.DeleteFunc(slices.Clone(rest), func(m *schemas.Memory) bool { return !isOwn(m) }))
		rest = slices.Concat(unplaced, slices.DeleteFunc(slices.Clone(rest), isOwn))
	}
	p.budget = func(m *schemas.Memory) *int { return budgets[partOf(job, m)] }
	p.keepsWhole = job.Limit > 0
	rest = p.fill(rest)
	if job.Limit > 0 {
		p.budget, p.keepsWhole = nil, false
		rest = p.fill(rest) // What one section leaves unused goes to the others.
	} else if len(rest)+len(p.remainders()) > 0 {
		job.Next += "\n--limit 2000 makes room for more, in a prompt of up to 2,000 tokens"
	}
	if len(p.entries) > 0 {
		text := p.String()
		tokens := (plain.TokenShare(text) + plain.PerToken - 1) / plain.PerToken
		job.Parts = []Part{{Text: text, Where: where, Size: tokens, Limit: job.Limit, Unit: "token"}}
	}
	return p.write(job, rest, job.Limit, limit)
}
