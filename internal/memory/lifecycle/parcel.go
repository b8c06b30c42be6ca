package lifecycle

import (
	"encoding/json"
	"reflect"

	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/schemas"
)

// A parcel holds an arrival until the store takes it. An import can bring as many memories as the store has,
// and most differ from the one before in only a few fields. A packed parcel has those, and shares all the others.
type parcel struct {
	// rest is the whole arrival, unless the parcel is packed. Then it lacks the fields below, and must not be changed.
	rest   *arrival
	packed bool

	id, content, contentHash string
	kind                     schemas.MemoryType
	createdAt, madeAt        schemas.Timestamp
	extra                    jsonedit.Object
}

// pack returns the parcel for a new arrival.
func (b *Batch) pack(a *arrival) *parcel {
	rest := &b.scratch
	*rest = *a
	rest.ID, rest.Content, rest.ContentHash, rest.Type = "", "", "", ""
	rest.Temporal.CreatedAt, rest.madeAt, rest.Metadata.Extra, rest.hashes = "", "", nil, nil
	if len(a.hashes) > 1 || a.messages != nil || !reflect.DeepEqual(rest, b.usual) {
		b.usual = new(*rest)
		return &parcel{rest: a, id: a.ID}
	}
	p := &parcel{
		rest: b.usual, packed: true,
		id: a.ID, content: a.Content, contentHash: a.ContentHash, kind: a.Type, createdAt: a.Temporal.CreatedAt, madeAt: a.madeAt,
	}
	for name, value := range a.Metadata.Extra {
		p.extra = append(p.extra, jsonedit.Member{Name: name, Value: value})
	}
	return p
}

// view returns the arrival for reading. A packed parcel stays so, and gives a copy.
func (p *parcel) view() *arrival {
	if !p.packed {
		return p.rest
	}
	a := *p.rest
	a.ID, a.Content, a.ContentHash, a.Type = p.id, p.content, p.contentHash, p.kind
	a.Temporal.CreatedAt, a.madeAt, a.hashes = p.createdAt, p.madeAt, []string{p.contentHash}
	if p.extra != nil {
		a.Metadata.Extra = make(map[string]json.RawMessage, len(p.extra))
	}
	for _, member := range p.extra {
		a.Metadata.Extra[member.Name] = member.Value
	}
	return &a
}

// open returns the arrival for changing.
func (p *parcel) open() *arrival {
	p.hold(p.view())
	return p.rest
}

// hold replaces what the parcel has.
func (p *parcel) hold(a *arrival) { *p = parcel{rest: a, id: a.ID} }

// created is the arrival's created_at.
func (p *parcel) created() schemas.Timestamp {
	if p.packed {
		return p.createdAt
	}
	return p.rest.Temporal.CreatedAt
}
