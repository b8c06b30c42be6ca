package agents

import (
	"cmp"
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pam/pam/internal/text/lazy"
)

type frontMatter struct {
	Name, Description, Type, Modified string
	// Claude Code documents these two at the top, and writes them here.
	Metadata     struct{ Type, Modified string }
	Globs, Paths patterns
	AlwaysApply  bool `yaml:"alwaysApply"`
}

// patterns are a list of files, or one text with commas.
type patterns string

func (p *patterns) UnmarshalYAML(node *yaml.Node) error {
	var list []string
	for _, item := range node.Content {
		list = append(list, item.Value)
	}
	*p = patterns(cmp.Or(node.Value, strings.Join(list, ", ")))
	return nil
}

// files returns the files that the rules are limited to, if any.
func (f frontMatter) files() string {
	files := string(cmp.Or(f.Globs, f.Paths))
	if f.AlwaysApply || strings.Trim(files, "*/") == "" {
		return ""
	}
	return files
}

var (
	frontBlock = lazy.Compile(`\A\s*---[ \t]*\n((?:(?:#.*)?\n)*[\w-]+:(?s:.*?)\n)??(?:---|\.\.\.)[ \t]*(?:\n|\z)`)
	// openFront matches front matter that has no end, for as long as its keys are those of the tools.
	openFront = lazy.Compile(`\A\s*---[ \t]*\n((?:(?:(?:name|description|type|modified|metadata|globs|paths|alwaysApply):|` +
		`[ \t]+\S).*(?:\n|\z))+)`)
	keyStart  = lazy.Compile(`\A[\w-]*\s*\z`)
	frontLine = lazy.Compile(`(?m)^([ \t]*(?:[\w-]+:|-)[ \t]+)(\S.*?)[ \t]*$`)
)

// cutFrontMatter leaves blank lines in its place, so that the others keep their numbers.
func (r *reader) cutFrontMatter(text string) (front frontMatter, body string) {
	block := frontBlock.FindStringSubmatch(text)
	if block == nil {
		block = openFront.FindStringSubmatch(text)
		if block == nil {
			return front, text
		}
		if keyStart.MatchString(text[len(block[0]):]) {
			r.out.Lose(r.file.Path, 0, errors.New("the file is cut off in its front matter"))
			return front, ""
		}
		r.out.Note("the front matter of " + r.file.Path + " has no closing line, so its end was guessed")
	}
	if yaml.Unmarshal([]byte(block[1]), &front) != nil {
		if yaml.Unmarshal([]byte(frontLine.ReplaceAllStringFunc(block[1], quoteValue)), &front) != nil {
			r.out.Note("the front matter of " + r.file.Path + " could not be read in full; the text below it was")
		}
	}
	front.Type, front.Modified = cmp.Or(front.Type, front.Metadata.Type), cmp.Or(front.Modified, front.Metadata.Modified)
	return front, strings.Repeat("\n", strings.Count(block[0], "\n")) + text[len(block[0]):]
}

// quoteValue makes YAML of a line such as Cursor's "globs: *.ts", or of a description with a colon in it.
func quoteValue(line string) string {
	if yaml.Unmarshal([]byte(strings.TrimSpace(line)), new(yaml.Node)) == nil {
		return line
	}
	parts := frontLine.FindStringSubmatch(line)
	return parts[1] + "'" + strings.ReplaceAll(parts[2], "'", "''") + "'"
}
