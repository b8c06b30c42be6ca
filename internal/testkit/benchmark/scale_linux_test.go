package benchmark

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/chattest"
	"github.com/pam/pam/internal/testkit/mcptest"
)

// commands name the files of a [workplace]. ID stands for a memory's id, CHAT for a conversation's, and URL for a stand-in model's.
var commands = [][2]string{
	{"import", "import input -o out"},
	{"reimport", "import input -o copy"},
	{"validate", "validate original"},
	{"fix", "fix copy"},
	{"sign", "sign copy --key key.pem"},
	{"verify", "verify signed"},
	{"hash", "hash checksum original"},
	{"inspect", "inspect original"},
	{"transcript", "inspect original CHAT"},
	{"search", "search ferry original"},
	{"recall", "recall ferry copy"}, // It builds the index.
	{"review", "review original"},
	{"accept", "review copy --accept"},
	{"compare", "compare original list"},
	{"merge", "merge original signed -o out"},
	{"diff", "diff original signed -o out"},
	{"remember", "remember Swims. copy"},
	{"edit", "edit ID copy --text Sails."},
	{"forget", "forget ID copy --purge"},
	{"consolidate", "consolidate copy"},
	{"extract", "extract copy --endpoint URL --model none --dry-run"},
	{"embed", "embed copy --endpoint URL --model none --dry-run"},
	{"server", "mcp copy"},
	{"chatgpt", "export chatgpt original --all"},
	{"claude", "export claude original"},
	{"gemini", "export gemini original"},
	{"copilot", "export copilot original"},
	{"grok", "export grok original"},
	{"prompt", "export prompt original"},
	{"agents", "export agents original"},
	{"mcp", "export mcp original"},
	{"mem0", "export mem0 original"},
	{"project", "export project grouped --project " + project + " -o out"},
	{"csv", "export csv original"},
	{"bobo", "export bobo original"},
	{"meggy", "export meggy original"},
	{"astra", "export astra original"},
	{"openwebui", "export openwebui original"},
	{"markdown", "export markdown original -o out"},
	{"html", "export html original"},
	{"pam", "export pam original --conversations -o out"},
	{"share", "export pam original --conversations --strip-ids -o out"},
}

const project = "g-p-boats"

// A shape is an input at some scale: a ChatGPT export or, if it has memories, a pasted list.
type shape struct {
	chats
	memories int
}

var shapes = []struct {
	name string
	at   func(scale int) shape
}{
	{"conversations", func(scale int) shape {
		return shape{chats: chats{conversations: 400 * scale, messages: 40, answerBytes: 1800}}
	}},
	{"chain", func(scale int) shape {
		return shape{chats: chats{conversations: 1, messages: 20_000 * scale, answerBytes: 150}}
	}},
	{"message", func(scale int) shape {
		return shape{chats: chats{conversations: 1, messages: 4, answerBytes: 5_000_000 * scale}}
	}},
	{"memories", func(scale int) shape { return shape{memories: 10_000 * scale} }},
}

// BenchmarkTenfold gives each command's cost on a large input, and its CPU time as a multiple of that on a tenth of the input.
// For a store of memories, it also gives the peak memory as a multiple of the size of the stores that the command reads.
// Run it with -benchtime 1x. A pattern such as 'Tenfold/memories/^(edit|review)$' picks cells, and only what those need is prepared.
func BenchmarkTenfold(b *testing.B) {
	pam, model := build(b), chattest.Start(b, chattest.Model).URL
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			small := &workplace{pam: pam, model: model, dir: b.TempDir(), shape: s.at(1)}
			large := &workplace{pam: pam, model: model, dir: b.TempDir(), shape: s.at(10)}
			for _, command := range commands {
				b.Run(command[0], func(b *testing.B) {
					for b.Loop() {
						base, cost := small.meanCPU(b, command[1]), large.run(b, command[1])
						cost.report(b)
						b.ReportMetric(float64(cost.cpu)/float64(base), "times")
						if large.shape.memories > 0 {
							b.ReportMetric(cost.peakMB/large.storesMB(b, command[1]), "stores")
						}
					}
				})
			}
		})
	}
}

// A workplace is a folder with an input, and with what has been made of it so far.
type workplace struct {
	pam        program
	model, dir string
	shape      shape
}

func (w *workplace) path(names ...string) string {
	return filepath.Join(w.dir, filepath.Join(names...))
}

// provide makes the files of these names that are not there yet. It passes over any other word.
func (w *workplace) provide(b *testing.B, names ...string) {
	for _, name := range names {
		if _, err := os.Stat(w.path(name)); err == nil {
			continue
		}
		switch name {
		case "input":
			generate(b, w.path(name), w.shape.write)
		case "list": // It has the first hundredth of the memories.
			generate(b, w.path(name), func(g generator) { writeList(g, max(w.shape.memories/100, 100)) })
		case "key.pem":
			w.pam.run(b, w.dir, "keygen -o key.pem")
		case "original":
			w.provide(b, "input")
			w.pam.run(b, w.dir, "import input -o original")
		case "copy":
			w.copyOriginal(b, name)
		case "signed":
			w.copyOriginal(b, name)
			w.provide(b, "key.pem")
			w.pam.run(b, w.dir, "remember Rows. signed")
			w.pam.run(b, w.dir, "sign signed --key key.pem")
		case "grouped":
			w.importAsProject(b)
		}
	}
}

func (s shape) write(g generator) {
	if s.memories > 0 {
		writeList(g, s.memories)
	} else {
		s.writeJSON(g)
	}
}

func (w *workplace) copyOriginal(b *testing.B, name string) {
	w.provide(b, "original")
	bt.Must(b, os.CopyFS(w.path(name), os.DirFS(w.path("original"))))
}

func (w *workplace) importAsProject(b *testing.B) {
	grouped, line := w.shape, "import grouped-input -o grouped"
	if grouped.memories > 0 {
		line += " --project " + project
	} else {
		grouped.project = project
	}
	generate(b, w.path("grouped-input"), grouped.write)
	w.pam.run(b, w.dir, line)
}

// run gives a command a fresh copy and no output.
func (w *workplace) run(b *testing.B, line string) cost {
	bt.Must(b, errors.Join(os.RemoveAll(w.path("out")), os.RemoveAll(w.path("copy"))))
	words := strings.Fields(line)
	w.provide(b, append(words, "original")...)
	memory, chat := w.firstIDs(b)
	line = strings.NewReplacer("ID", memory, "CHAT", chat, "URL", w.model).Replace(line)
	switch words[0] {
	case "mcp":
		return w.serve(b, line)
	case "compare": // Most memories are not in the list.
		return w.pam.runExpecting(b, w.dir, line, 1)
	}
	return w.pam.run(b, w.dir, line)
}

// meanCPU repeats a short run, since those vary most.
func (w *workplace) meanCPU(b *testing.B, line string) time.Duration {
	var total, runs time.Duration
	for ; runs < 3 && total < time.Second; runs++ {
		total += w.run(b, line).cpu
	}
	return total / runs
}

// serve has an assistant recall, remember and recall again.
func (w *workplace) serve(b *testing.B, line string) cost {
	start, server := time.Now(), w.pam.command(w.dir, line)
	client := mcptest.Start(b, "benchmark", server)
	client.Answer("recall", mcptest.Args{"query": "ferry"})
	client.Answer("remember", mcptest.Args{"text": "Swims to the ferry."})
	client.Answer("recall", mcptest.Args{"query": "ferry"})
	client.Close()
	return costOf(server.ProcessState, start)
}

var firstMemory = regexp.MustCompile(`"memories": \[\s*\{\s*"id": "([^"]+)"`)

// firstIDs gives the memory's twice where there is no conversation.
func (w *workplace) firstIDs(b *testing.B) (memory, chat string) {
	store, err := os.Open(w.path("original", "memory-store.json"))
	bt.Must(b, err)
	head, err := io.ReadAll(io.LimitReader(store, 4096))
	bt.Must(b, errors.Join(err, store.Close()))
	memory = string(firstMemory.FindSubmatch(head)[1])
	if files, _ := os.ReadDir(w.path("original", "conversations")); len(files) > 0 {
		return memory, strings.TrimSuffix(files[0].Name(), ".json")
	}
	return memory, memory
}

// storesMB counts both stores for a command that is given two.
func (w *workplace) storesMB(b *testing.B, line string) float64 {
	info, err := os.Stat(w.path("original", "memory-store.json"))
	bt.Must(b, err)
	size := float64(info.Size()) / 1e6
	if words := strings.Fields(line); slices.Contains(words, "original") && slices.Contains(words, "signed") {
		return 2 * size
	}
	return size
}
