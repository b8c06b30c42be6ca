package benchmark

import (
	"archive/zip"
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	bt "github.com/pam/pam/internal/testkit/bundletest"
)

// A generator streams its data: a child process starts with its parent's peak memory on record.
type generator struct {
	*bufio.Writer
	random *rand.Rand
}

func generate(b *testing.B, path string, write func(generator)) {
	file, err := os.Create(path)
	bt.Must(b, err)
	g := generator{bufio.NewWriterSize(file, 1<<20), rand.New(rand.NewPCG(9, 9))}
	write(g)
	bt.Must(b, g.Flush())
	bt.Must(b, file.Close())
}

// printf leaves its error to Flush.
func (g generator) printf(format string, args ...any) { _, _ = fmt.Fprintf(g, format, args...) }

var words = strings.Fields(`the ferry leaves at dawn and we should carry spare chain oil for a long wet crossing
	über smörgås 港 船 🚲 **tide** table compiler branch orchard ladder kettle answer with of to in`)

// prose writes text that needs no more escaping in JSON.
func (g generator) prose(bytes int) {
	for written := 0; written < bytes; {
		word, gap := words[g.random.IntN(len(words))], " "
		if g.random.IntN(60) == 0 {
			gap = `.\n\n`
		}
		_, _ = g.WriteString(word)
		_, _ = g.WriteString(gap)
		written += len(word) + len(gap)
	}
}

// A chats is the shape of a ChatGPT export. Every twentieth conversation leaves a memory.
type chats struct {
	conversations, messages, answerBytes int
	// images are attached to each conversation's first message.
	images, imageBytes int
	// project, if set, is the id of one that has every conversation.
	project string
}

func (c chats) writeJSON(g generator) {
	g.printf("[")
	for n := range c.conversations {
		start := 1_690_000_000 + n*1000
		g.printf(`%s{"id":"chat-%d","title":"Crossing %[2]d","create_time":%d,"current_node":"m%[2]d-%[4]d",`,
			","[:min(n, 1)], n, start, c.messages-1)
		if c.project != "" {
			g.printf(`"gizmo_id":%q,"gizmo_type":"snorlax",`, c.project)
		}
		g.printf(`"mapping":{`)
		for i := range c.messages {
			c.writeNode(g, n, i, start+i)
		}
		g.printf("}}")
	}
	g.printf("]")
}

func (c chats) writeNode(g generator, n, i, at int) {
	parent, role, recipient, kind := "null", []string{"user", "assistant"}[i%2], "all", "text"
	if i > 0 {
		parent = fmt.Sprintf(`"m%d-%d"`, n, i-1)
	} else if c.images > 0 {
		kind = "multimodal_text"
	}
	g.printf(`%s"m%d-%d":{"id":"m%[2]d-%[3]d","parent":%s,"message":{"id":"m%[2]d-%[3]d","content":{"content_type":%[5]q,"parts":[`,
		","[:min(i, 1)], n, i, parent, kind)
	for image := 0; i == 0 && image < c.images; image++ {
		g.printf(`{"content_type":"image_asset_pointer","asset_pointer":"file-service://file-n%di%d"},`, n, image)
	}
	switch g.printf(`"`); {
	case i == 1 && n%20 == 0:
		recipient = "bio"
		g.printf("User owns boat number %d.", n)
	case i == 2 && n%20 == 0:
		role = "tool"
		g.printf("Model set context updated.")
	case role == "user":
		g.prose(150)
	default:
		g.prose(c.answerBytes)
	}
	g.printf(`"]},"author":{"role":%q},"recipient":%q,"create_time":%d.25,"status":"finished_successfully",`+
		`"metadata":{"model_slug":"gpt-5","request_id":"%x"}}}`,
		role, recipient, at, g.random.Uint64())
}

func (c chats) writeZip(b *testing.B, g generator) {
	archive := zip.NewWriter(g)
	member, err := archive.Create("conversations.json")
	bt.Must(b, err)
	inner := generator{bufio.NewWriterSize(member, 1<<20), g.random}
	c.writeJSON(inner)
	bt.Must(b, inner.Flush())
	noise := rand.NewChaCha8([32]byte{})
	for i := range c.conversations * c.images {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: fmt.Sprintf("file-n%di%d-photo.png", i/c.images, i%c.images)})
		bt.Must(b, err)
		_, err = io.CopyN(member, io.MultiReader(strings.NewReader("\x89PNG\r\n\x1a\n"), noise), int64(c.imageBytes))
		bt.Must(b, err)
	}
	bt.Must(b, archive.Close())
}

// writeList writes a pasted list of memories.
func writeList(g generator, memories int) {
	for n := range memories {
		g.printf("[2025-%02d-%02d] - Keeps", 1+n%12, 1+n%28)
		for range 8 {
			g.printf(" %s%d", words[g.random.IntN(10)], g.random.IntN(2000))
		}
		g.printf(".\n")
	}
}
