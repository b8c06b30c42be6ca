package deepseek

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/importers/internal/rawjson"
	"github.com/pam/pam/importers/internal/source"
	"github.com/pam/pam/internal/canon"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/jsonstream"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/times"
)

// These are the export's own shapes. Each Rest gathers the keys that have no field, which go to raw_metadata.

type conversation struct {
	ID      source.WireID `json:"id"`
	Title   string        `json:"title"`
	Created times.Loose   `json:"inserted_at"`
	Updated times.Loose   `json:"updated_at"`
	// Mapping is decoded node by node, so that a bad one costs only itself.
	Mapping jsontext.Value `json:"mapping"`
	Rest    jsontext.Value `json:",embed"`
}

type node struct {
	Parent   source.WireID   `json:"parent"`
	Children []source.WireID `json:"children"`
	Message  *message        `json:"message"`

	id   source.WireID
	lost bool
}

type message struct {
	Model     string           `json:"model"`
	Time      times.Loose      `json:"inserted_at"`
	Files     []upload         `json:"files"`
	Fragments []jsontext.Value `json:"fragments"`
	Rest      jsontext.Value   `json:",embed"`
}

func convert(data []byte, file *source.File, out source.Sink) (*source.Conversation, error) {
	var wire conversation
	if err := jsonstream.Decode(data, &wire); err != nil {
		return nil, err
	}
	members, err := jsonedit.Parse(wire.Mapping)
	isEmpty := wire.ID != "" && (string(wire.Mapping) == "null" || wire.Mapping == nil && wire.Rest == nil)
	if !jsonedit.IsObject(wire.Mapping) && !isEmpty {
		return nil, errors.New(`it has no "mapping" of messages`)
	}
	if err != nil && !isEmpty {
		return nil, err
	}
	c := &source.Conversation{
		ID: string(wire.ID), Title: wire.Title, Created: wire.Created.Time, Updated: wire.Updated.Time,
		Raw: rawjson.With(rawjson.With(wire.Rest, "inserted_at", wire.Created.Unread), "updated_at", wire.Updated.Unread),
	}
	nodes := make([]node, len(members))
	for i, member := range members {
		n := &nodes[i]
		if err := jsonstream.Decode(member.Value, n); err != nil {
			what := fmt.Sprintf("message %s of %s", plain.Quote(member.Name), plain.Quote(cmp.Or(c.Title, c.ID)))
			out.Lose(file.Path, 0, source.NotImported(what, err))
			jsonstream.DecodeOptional(member.Value, n)
			n.lost = true
		}
		n.id = source.WireID(member.Name)
	}
	// Nodes are numbered as they were written, which is the order of an edit and its original.
	slices.SortStableFunc(nodes, func(a, b node) int { return cmp.Or(cmp.Compare(len(a.id), len(b.id)), cmp.Compare(a.id, b.id)) })
	addNodes(c, nodes, out)
	if c.ID == "" {
		c.ID, c.InventedIDs = inventID(c), true
	}
	return c, nil
}

func addNodes(c *source.Conversation, nodes []node, out source.Sink) {
	listedBy := map[source.WireID]source.WireID{}
	// The person speaks after a root or an answer.
	personIsNext := map[source.WireID]bool{"": true}
	for _, n := range nodes {
		for _, child := range n.Children {
			listedBy[child] = n.id
		}
		personIsNext[n.id] = n.Message == nil && !n.lost
	}
	for _, n := range nodes {
		parent := cmp.Or(n.Parent, listedBy[n.id])
		var messages []source.Message
		if n.Message != nil && !n.lost {
			t := readTurn(n.Message, personIsNext[parent], out)
			messages = t.messages()
			personIsNext[n.id] = t.answers
			c.Model = cmp.Or(n.Message.Model, c.Model)
			if len(messages) == 0 {
				out.Skip(1, "message", "empty")
			}
		}
		if len(messages) == 0 {
			messages = []source.Message{{Placeholder: true}}
		}
		// The last one takes the node's id, by which its children find it.
		for i, m := range messages {
			m.ID, m.Parent = string(n.id), string(parent)
			switch {
			case i == len(messages)-1:
			case m.Thought:
				m.ID += ":thought"
			default:
				m.ID += ":request"
			}
			c.Messages = append(c.Messages, m)
			parent = source.WireID(m.ID)
		}
	}
}

// inventID identifies a conversation that has no id by how it began.
func inventID(c *source.Conversation) string {
	start := []string{c.Created.UTC().String()}
	if i := slices.IndexFunc(c.Messages, func(m source.Message) bool { return !m.Placeholder }); i >= 0 {
		start = append(start, c.Messages[i].Time.UTC().String(), c.Messages[i].Text())
	}
	return canon.Digest([]byte(strings.Join(start, "\n")))
}
