package exporters

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/exporters/internal/target"
	"github.com/pam/pam/internal/platform/mem0"
	"github.com/pam/pam/internal/platform/roundtrip"
)

var mem0List = &target.Target{
	Name:    mem0.Platform,
	Summary: `the JSON list that "mem0 import" takes`,
	Next:    "load it with: mem0 import FILE --user-id NAME\nMem0's model then rewords each memory, and may drop some",
	Options: []target.Option{target.OptionUser},
	Write:   writeMem0,
}

type mem0Record struct {
	Memory   string        `json:"memory"`
	User     string        `json:"user_id,omitzero"`
	Metadata mem0.Metadata `json:"metadata"`
}

func writeMem0(_ context.Context, job *target.Job) error {
	out := jsontext.NewEncoder(asciiWriter{job}, jsontext.WithIndent("  "))
	if err := out.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	for _, m := range job.Memories {
		record := mem0Record{Memory: statement(m, m.Content), User: job.User, Metadata: mem0.Metadata{
			Mark: roundtrip.Mark(m), Type: m.Type, Project: m.Metadata.Project, Subject: m.Metadata.Subject, Learned: learnedOn(m),
		}}
		if err := json.MarshalEncode(out, &record); err != nil {
			return err
		}
		if m.Metadata.Project != "" {
			job.Note("Mem0 has no projects: their names are only in the metadata, so a search finds their memories everywhere")
		}
	}
	if job.User != "" {
		job.Next = strings.Replace(job.Next, " --user-id NAME", "", 1)
	}
	return out.WriteToken(jsontext.EndArray)
}

// An asciiWriter prints JSON through [asciiJSON]. An encoder writes whole tokens, so no character is cut in two.
type asciiWriter struct{ job *target.Job }

func (w asciiWriter) Write(data []byte) (int, error) {
	w.job.Print(asciiJSON(data))
	return len(data), nil
}

// asciiJSON escapes all other characters, because "mem0 import" reads its file in the system's encoding.
func asciiJSON(data []byte) string {
	var text strings.Builder
	for _, r := range string(data) {
		if r < utf8.RuneSelf {
			text.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&text, `\u%04x`, unit)
		}
	}
	return text.String()
}
