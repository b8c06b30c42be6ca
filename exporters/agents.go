package exporters

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"

	"github.com/pam/pam/exporters/internal/target"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/internal/privacy/outgoing"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/schemas"
)

var agents = &target.Target{
	Name:    "agents",
	Summary: "a marked block in AGENTS.md, CLAUDE.md, a Cursor rule or OpenClaw's USER.md",
	Next: "with -o ~/.claude/CLAUDE.md or -o ~/.codex/AGENTS.md, a later run replaces the block\n" +
		"keep personal facts out of files that you commit",
	Options: []target.Option{target.OptionLimit, target.OptionForm},
	Forms:   []string{"block", cursorForm, openClawForm},
	Edits:   true,
	Write:   writeAgents,
}

const cursorForm, openClawForm = "cursor", "openclaw"

// Stored files are found again by these marks, so they must not change.
const (
	blockBegin = "<!-- pam:begin -->"
	blockEnd   = "<!-- pam:end -->"
)

var (
	blockMark    = regexp.MustCompile(`(?m)^\x{feff}?[ \t]*(<!-- pam:(?:begin|end) -->)[ \t]*\r?$`)
	checksumLine = regexp.MustCompile(`<!-- pam:sum [0-9a-f]{8} -->`)
	// include matches an @ that would pull a file in. One within an e-mail address does not.
	include       = regexp.MustCompile(`(^|[^\pL\pN\\@])\\*@+|\\+@+`)
	escapeInclude = strings.NewReplacer(`\`, `\\`, "@", `\@`)
)

func inert(text string) string {
	return wording.OutsideCode(text, func(prose string) string {
		return include.ReplaceAllStringFunc(plain.WithoutTags(prose), escapeInclude.Replace)
	})
}

var agentsLayout = layout{
	head: blockBegin + "\n## About the user\n\nWritten by `pam export agents`, which replaces this block.\n",
	foot: checksum("") + "\n" + blockEnd + "\n",
	section: func(m *schemas.Memory) section {
		project := projectGroup(m, "\n### Only for the project ", "\n")
		project.open = inert(project.open)
		return topicSection(m, "###", project)
	},
	line: func(m *schemas.Memory, statement string) string { return inert(bullet(m, statement)) },
	size: func(text string) int { return len(text) },
}

func writeAgents(_ context.Context, job *target.Job) error {
	newPage := blockPage
	if job.Form == openClawForm {
		newPage = openClawPage
	}
	p, limit, err := newPage(job)
	if err != nil {
		return err
	}
	p.account(job, p.fill(job.Memories), limit)
	block := p.String()
	block = checksumLine.ReplaceAllString(block, checksum(block))
	file, err := replaceBlock(job.Existing, block)
	if err != nil {
		return err
	}
	if err := checkBlock(job, block); err != nil {
		return err
	}
	if job.Form == cursorForm {
		file = cursorRule(job, file)
	} else if len(file) > codexLimit {
		job.Note("the file has %s, and Codex reads only the first %s", plain.Count(len(file), "byte"), plain.Number(codexLimit))
	}
	_, err = job.Out.Write(file)
	return err
}

// blockPage returns the page for a block that has a limit of its own, and that limit in words.
func blockPage(job *target.Job) (*page, string, error) {
	limit := cmp.Or(job.Limit, agentsLimit)
	p := agentsLayout.newPage(limit)
	return p, plain.Count(limit, "byte"), p.checkRoom(limit)
}

// openClawPage is blockPage for USER.md, whose limit holds for the whole file.
func openClawPage(job *target.Job) (*page, string, error) {
	job.Next = "with -o ~/.openclaw/workspace/USER.md, the block fits beside what the file holds, and a later run replaces it"
	limit := cmp.Or(job.Limit, openClawLimit)
	if limit > openClawLimit {
		job.Warn("OpenClaw reads only the first %s of USER.md", plain.Count(openClawLimit, "character"))
	}
	rest, err := replaceBlock(job.Existing, "")
	if err != nil {
		return nil, "", err
	}
	l, newline := agentsLayout, newlineOf(job.Existing)
	l.size = func(text string) int { return characters(strings.ReplaceAll(text, "\n", newline)) }
	taken := characters(string(rest)) - len(newline) // The block's last line break is counted with the block.
	p := l.newPage(limit - taken)
	if p.room < 0 && taken > 0 {
		return nil, "", fmt.Errorf("the output file is left alone, since its own text takes %s of %s and leaves no room; shorten it",
			plain.Number(taken), plain.Count(limit, "character"))
	}
	return p, plain.Count(limit, "character"), p.checkRoom(limit)
}

const cursorFrontMatter = "---\ndescription: About the user\nglobs:\nalwaysApply: true\n---\n\n"

var alwaysApplies = regexp.MustCompile(`(?m)^alwaysApply:[ \t]*true\b`)

// cursorRule gives a file the front matter by which Cursor always loads it, unless it has some already.
func cursorRule(job *target.Job, file []byte) []byte {
	job.Next = "with -o .cursor/rules/about-me.mdc, a later run replaces the block\n" +
		"rules get committed with their project, so add this one to .gitignore"
	text := bytes.TrimPrefix(file, []byte("\ufeff"))
	if !bytes.HasPrefix(text, []byte("---")) {
		return slices.Concat([]byte(strings.ReplaceAll(cursorFrontMatter, "\n", newlineOf(file))), text)
	}
	if front, _, _ := bytes.Cut(text, []byte("\n---")); !alwaysApplies.Match(front) {
		job.Note(`the rule's front matter is kept, and without "alwaysApply: true" Cursor does not load it in every chat`)
	}
	return file
}

func newlineOf(file []byte) string {
	if bytes.Contains(file, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// replaceBlock leaves every byte outside the marks as it is.
func replaceBlock(file []byte, block string) ([]byte, error) {
	newline := newlineOf(file)
	block = strings.ReplaceAll(strings.TrimSuffix(block, "\n"), "\n", newline)
	marks := blockMark.FindAllSubmatchIndex(file, -1)
	mark := func(i int) string { return string(file[marks[i][2]:marks[i][3]]) }
	switch {
	case bytes.ContainsRune(file, 0):
		return nil, errors.New("the output file is not UTF-8 text, and is left alone")
	case len(marks) == 2 && mark(0) == blockBegin && mark(1) == blockEnd:
		return slices.Concat(file[:marks[0][2]], []byte(block), file[marks[1][3]:]), nil
	case len(marks) > 0:
		return nil, errors.New("the output file must have one " + blockBegin + " and then one " + blockEnd +
			", or neither; mend it by hand")
	case bytes.Contains(file, []byte(blockBegin+"\r#")):
		return nil, errors.New("the output file is left alone, since its lines end in a bare carriage return; save it with LF or CRLF")
	case len(file) > 0 && !bytes.HasSuffix(file, []byte("\n")):
		block = newline + newline + block
	case len(file) > 0:
		block = newline + block
	}
	return slices.Concat(file, []byte(block+newline)), nil
}

// checksum is the line by which a block is known to be as we wrote it. White space does not count, since editors change it.
func checksum(block string) string {
	return fmt.Sprintf("<!-- pam:sum %08x -->", crc32.ChecksumIEEE([]byte(plain.Collapse(checksumLine.ReplaceAllString(block, "")))))
}

// checkBlock refuses to replace a block with lines that someone else wrote. Where the
// checksum fails or, as in earlier releases, is absent, those are the lines that no memory explains.
func checkBlock(job *target.Job, fresh string) error {
	marks := blockMark.FindAllSubmatchIndex(job.Existing, -1)
	if len(marks) != 2 {
		return nil
	}
	old := string(job.Existing[marks[0][2]:marks[1][3]])
	sum := checksumLine.FindString(old)
	if sum == checksum(old) {
		return nil
	}
	isOurs := ownLines(job.Store, fresh)
	first := bytes.Count(job.Existing[:marks[0][2]], []byte("\n")) + 1
	var foreign []string
	for i, line := range strings.Split(checksumLine.ReplaceAllString(old, ""), "\n") {
		line = strings.TrimSpace(line)
		if !isOurs(line) {
			foreign = append(foreign, fmt.Sprintf("line %d, %s", first+i, plain.Quote(plain.Shorten(line, 60))))
		}
	}
	if len(foreign) > 0 {
		return fmt.Errorf("the output file is left alone, since its block has %s that someone added or changed (%s); "+
			"move what you want to keep below %s, and delete the rest",
			plain.Count(len(foreign), "line"), plain.Shorten(strings.Join(foreign, "; "), 400), blockEnd)
	}
	if sum != "" {
		job.Note("lines were removed or moved within the block, which is now written afresh; to leave a memory out, make it private")
	}
	return nil
}

// ownLines returns a test of whether an export of a store may have written a line, at any time.
func ownLines(store *schemas.Store, fresh string) func(line string) bool {
	unescape := strings.NewReplacer(`\`, "", "&lt;", "<")
	key := func(line string) string {
		line, _ = wording.CutDateNote(strings.TrimSuffix(plain.Collapse(line), wording.PastNote))
		return unescape.Replace(strings.TrimPrefix(line, "- "))
	}
	known, replaced := map[string]bool{"": true}, map[string]bool{}
	add := func(text string) {
		known[key(text)] = true // Earlier releases put every memory on one line.
		for line := range strings.Lines(text) {
			known[key(line)] = true
		}
	}
	add(fresh)
	for i := range store.Memories {
		m := &store.Memories[i]
		add(wording.Labelled(m, m.Content))
		add(wording.Labelled(m, m.Summary))
		if outgoing.HasNumber(m) {
			add(wording.Labelled(m, cmp.Or(outgoing.WithoutNumbers(m), m).Content))
		}
		replaced[m.Metadata.ImportedHash] = m.Metadata.ImportedHash != m.ContentHash
	}
	erased := lifecycle.ErasedIn(store)
	return func(line string) bool {
		_, text := wording.CutLabels(key(line))
		hash := schemas.ContentHash(text)
		return known[key(line)] || wording.OwnHeading.MatchString(line) || replaced[hash] ||
			erased.HasMemory(&schemas.Memory{Content: text, ContentHash: hash})
	}
}
