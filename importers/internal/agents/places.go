package agents

import (
	"path"
	"slices"
	"strings"

	"github.com/pam/pam/importers/internal/source"
	"github.com/pam/pam/internal/text/lazy"
)

// These are the platforms. Stored ids are made of them.
const (
	anyAgent   = "agents"
	claudeCode = "claude-code"
	codex      = "codex"
	cursor     = "cursor"
	geminiCLI  = "gemini-cli"
	hermes     = "hermes"
	openClaw   = "openclaw"
)

// A form is the way in which a file is read.
type form int

const (
	unread       form = iota
	instructions      // rules that a person wrote
	notes             // Markdown that an agent wrote
	looseNotes        // notes whose name alone does not say whose they are
	topic             // a file that is one memory
	paragraphs        // entries between lines of §
	codexGroups       // Codex's task groups
)

type kind struct {
	platform string
	form     form
}

func ending(pattern string) *lazy.Regexp {
	return lazy.Compile(`(?i)(?:^|/)(?:` + pattern + `)$`)
}

const tools = `(?:claude|codex|cursor|gemini|hermes|openclaw)`

// kinds tells a file by its place. The first match counts.
var kinds = []struct {
	place *lazy.Regexp
	kind
}{
	{ending(`memory/(?:imports|dreaming)/.*|memory/dreams\.md`), kind{}},
	{ending(`claude(?:\.local)?\.md|\.?claude/rules/.+\.md`), kind{claudeCode, instructions}},
	{ending(`agents(?:\.override)?\.md`), kind{anyAgent, instructions}},
	{ending(`gemini\.md`), kind{geminiCLI, instructions}},
	{ending(`\.cursorrules|[^/]+\.mdc|\.cursor/rules/.+\.md`), kind{cursor, instructions}},
	{ending(`projects/[^/]+/memory/memory\.md`), kind{claudeCode, notes}},
	{ending(`projects/[^/]+/memory/.+\.md`), kind{claudeCode, topic}},
	{ending(`\.?gemini[^/]*/tmp/[^/]+/memory/[^/]+\.md`), kind{geminiCLI, notes}},
	{ending(`memory_summary\.md|memories/extensions/ad_hoc/notes/[^/]+\.md`), kind{codex, notes}},
	{ending(`\.hermes/(?:.+/)?memories/memory\.md|memories/user\.md`), kind{hermes, paragraphs}},
	{ending(`memories/memory\.md`), kind{codex, codexGroups}},
	{ending(`\.openclaw/.*/(?:user|memory)\.md|memory/\d{4}-\d\d-\d\d[^/]*\.md`), kind{openClaw, notes}},
	{ending(`(?:user|memory)\.md`), kind{openClaw, looseNotes}},
}

var (
	toolFolder = lazy.Compile(`(?i)(?:^|/)\.` + tools + `/`)
	// foreign matches the folders of other people's code, of copies, and of transcripts.
	foreign = lazy.Compile(`(?i)(?:^|/)(?:node_modules|vendor|\.?venv|site-packages|rollout_summaries)/|` +
		`(?:^|/)\.` + tools + `/(?:.*/)?(?:plugins|skills|worktrees|sessions|cache|file-history|hermes-agent|\.tmp)/|` +
		`(?:^|/)\.(?:cursor|gemini|openclaw)/extensions/|(?:^|/)plugins/(?:cache|marketplaces)/`)
	memoryFolder = ending(`memory/[^/]+\.md`)
)

// kindByName opens nothing.
func kindByName(file *source.File) kind {
	if !file.Named && foreign.MatchString(file.Within) {
		return kind{}
	}
	for _, k := range kinds {
		if k.place.MatchString(file.Place()) {
			return k.kind
		}
	}
	return kind{}
}

// mayBeTopic reports whether a file lies in a memory folder that was copied or moved from its place.
func mayBeTopic(file *source.File) bool {
	return memoryFolder.MatchString(file.Place()) && !foreign.MatchString(file.Within)
}

func kindOf(file *source.File) kind {
	known := kindByName(file)
	switch {
	case known.form == looseNotes && taskGroup.MatchString(file.Head()):
		return kind{codex, codexGroups}
	case known.form != unread:
		return known
	case !file.Named && !mayBeTopic(file):
		return kind{}
	case cursorKey.MatchString(file.Head()):
		return kind{cursor, instructions}
	case memoryKey.MatchString(file.Head()) && !mem0Key.MatchString(file.Head()):
		return kind{claudeCode, topic}
	case !file.Named && strings.EqualFold(path.Dir(file.Within), "memory"): // The person gave that very folder.
		return kind{anyAgent, looseNotes}
	}
	return kind{platform: anyAgent}
}

// exportName matches the main files of other sources' exports, among which a CLAUDE.md is only an attachment.
var exportName = ending(`(?:conversations|my ?activity|prod-grok|copilot-|chat-|memory_buffer|memory_entries|meggy|bobo)[^/]*` +
	`\.(?:json|html|csv|sql|zip)|meggy[^/]*\.(?:md|txt)|takeout/.*`)

// shunned returns the files that nobody may open. A tool's folder holds credentials and transcripts, and a repository
// holds anything, so of those only the agents' own files are read. Names alone decide.
func shunned(files []*source.File, wanted string) func(*source.File) bool {
	shallowest := func(is func(*source.File) bool) int {
		depth := 1 << 30
		for _, file := range files {
			if is(file) {
				depth = min(depth, strings.Count(file.Within, "/"))
			}
		}
		return depth
	}
	ours := shallowest(func(file *source.File) bool {
		form := kindByName(file).form
		return form != unread && form != looseNotes || toolFolder.MatchString(file.Within) || toolFile.MatchString(file.Within)
	})
	theirs := shallowest(func(file *source.File) bool {
		return exportName.MatchString(file.Within) && !toolFolder.MatchString(file.Within)
	})
	all := wanted == anyAgent || wanted == "" && ours < theirs
	return func(file *source.File) bool {
		isOurs := file.Named || kindByName(file).form != unread || mayBeTopic(file)
		inTranscripts := transcript.MatchString(file.Place())
		return !isOurs && (all || inTranscripts || toolFolder.MatchString(file.Within) || toolFile.MatchString(file.Within))
	}
}

var (
	transcript = ending(`\.` + tools + `/(?:projects|sessions|agents|tmp|credentials)/.*`)
	// toolFile matches what only a tool's own folder holds, whatever a copy of that is called.
	toolFile = ending(`\.credentials\.json|oauth_creds\.json|openclaw\.json|soul\.md|projects/(?:\w-)?-[^/]+/.*|` +
		`sessions/\d{4}/.*\.jsonl|memories/(?:memory|memory_summary|user)\.md`)
	// besideOwnRules matches what lies beside the person's own instructions, and seldom beside a repository's.
	besideOwnRules = ending(`auth\.json|history\.jsonl|user\.md|memory/\d{4}-\d\d-\d\d[^/]*\.md`)
	toolName       = ending(`\.?` + tools + `(?:[-_ ](?:code|cli|home|backup|config))?|\.openclaw/[^/]+`)
	projectSlug    = lazy.Compile(`(?i)(?:^|/)(?:projects|tmp)/([^/]+)/memory/`)
	// homeFolder matches the start of a path, or of Claude Code's slug of one, that holds the person's account name.
	homeFolder = lazy.Compile(`(?i)^(?:/mnt/\w|\w:)?/(?:(?:home|users)/[^/]+|root\b)|^~|` +
		`^(?:-mnt-\w|\w-)?-(?:(?:home|users)-[^-]+|root\b)`)
	codeFolders = lazy.Compile(`(?i)^(?:-+(?:code|src|dev|git|github|repos|projects|work|workspace|documents|desktop)\b)*-+(.)`)
)

// A scope says where a file's rules hold.
type scope struct {
	project string
	// folder is the part of the repository that a nested file is for.
	folder string
	// personal marks the person's own instructions for all projects.
	personal bool
}

// folders is what the names of the files tell of the folders that they are in.
type folders struct{ ofTools, withRules map[string]bool }

func survey(in *source.Input) folders {
	f := folders{map[string]bool{}, map[string]bool{}}
	for _, file := range slices.Concat(in.All, in.Shunned) {
		place := file.Place()
		if at := toolFile.FindStringIndex(place); at != nil {
			f.ofTools[place[:at[0]]] = true
		} else if at := besideOwnRules.FindStringIndex(place); at != nil && file.Repository(place[:at[0]]) == "" {
			f.ofTools[place[:at[0]]] = true
		}
		if owner, tool := ownerOf(place); !file.Named && kindByName(file).form == instructions && (tool == "" || tool == cursor) {
			f.withRules[owner] = true
		}
	}
	return f
}

var rulesFolder = lazy.Compile(`(?i)^(.*)/\.(` + tools + `)/(?:rules/.+|[^/]+)$`)

// ownerOf returns the folder that a file of instructions is for, and the tool whose hidden folder it lies in.
func ownerOf(place string) (owner, tool string) {
	if parts := rulesFolder.FindStringSubmatch(place); parts != nil {
		return parts[1], strings.ToLower(parts[2])
	}
	return path.Dir(place), ""
}

func (f folders) scopeOf(file *source.File, k kind) scope {
	place := file.Place()
	if k.form != instructions {
		if slug := projectSlug.FindStringSubmatch(place); slug != nil && (k.platform == claudeCode || k.platform == geminiCLI) {
			return scope{project: codeFolders.ReplaceAllString(homeFolder.ReplaceAllString(slug[1], ""), "$1")}
		}
		return scope{}
	}
	owner, tool := ownerOf(place)
	root := file.Repository(owner)
	if f.ofTools[path.Dir(place)] || root == "" && toolName.MatchString(strings.TrimSuffix(owner, "/rules")) {
		return scope{personal: true}
	}
	if root == "" {
		// Without a repository to go by, the outermost folder with rules stands for it.
		for dir := owner; dir != path.Dir(dir); dir = path.Dir(dir) {
			if f.withRules[dir] || dir == owner && tool == cursor {
				root = dir
			}
		}
	}
	if root == "" {
		return scope{personal: tool != ""}
	}
	s := scope{folder: strings.TrimPrefix(owner+"/", root+"/")}
	if file.NamesProject(root) {
		s.project = path.Base(root)
	} else {
		s.personal = tool != "" && tool != cursor
	}
	return s
}
