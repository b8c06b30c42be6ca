package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/conversation/outline"
	"github.com/pam/pam/internal/cores"
	"github.com/pam/pam/internal/edit/ledger"
	"github.com/pam/pam/internal/memo"
	"github.com/pam/pam/internal/memory/lifecycle"
	"github.com/pam/pam/schemas"
)

// A part is one of the bundles that are merged.
type part struct {
	*bundle.Bundle
	// store is as it was read, though in any part but the output its projects may have their new names.
	// current has the part's updates, and its assets' new names.
	store, current *schemas.Store
	// entries is the index by id, with the files that it does not point at.
	entries map[string]schemas.IndexEntry
	// assets maps each other file to its name in the result.
	assets map[string]string
	// moves has the present names of its projects.
	moves lifecycle.Moves
	// renames is whether any file or project has another name in the result.
	renames bool
	// outlines has those of the conversations, by id. It reads every one.
	outlines func() map[string]*outline.File
	// collected has the outlines of the files that have been read, by the validator too.
	collected *outline.Collection
	// referred has the files that the part refers to, by [firstName].
	referred func() map[string][]string
	// strangers are the files that are none of the above.
	strangers []string
	// increments is its record of the updates that it has taken in.
	increments *ledger.Increments
	// late is whether it is an update of a base that has changed since.
	late bool
}

func (p *part) isDelta() bool { return p.store.ExportType == schemas.ExportIncremental }

// readParts also returns the part that is the output itself, if that exists.
func readParts(ctx context.Context, w *bundle.Writer, bundles []*bundle.Bundle, result *Result) (parts []*part, own *part, err error) {
	if _, err := w.StoreName(); !errors.Is(err, bundle.ErrNoStore) && !slices.Contains(bundles, w.Bundle) {
		bundles = append(slices.Clip(bundles), w.Bundle)
		result.note("%s already held a bundle, which was merged too", w.Path(""))
	}
	for _, b := range bundles {
		if slices.ContainsFunc(parts, func(p *part) bool { return p.Bundle == b }) {
			continue
		}
		p, err := readPart(ctx, b)
		if err != nil {
			return nil, nil, err
		}
		parts = append(parts, p)
		if b == w.Bundle {
			own = p
			own.current.Memories = slices.Clone(own.store.Memories) // The result is compared with the store as it was read.
		}
	}
	if len(parts) == 0 {
		return nil, nil, errors.New("there is no bundle to merge")
	}
	result.Notes = append(result.Notes, leaveStrays(parts, own)...)
	return parts, own, nil
}

func readPart(ctx context.Context, b *bundle.Bundle) (*part, error) {
	store, err := b.Store()
	if err != nil {
		return nil, err
	}
	current := *store
	p := &part{Bundle: b, store: store, current: &current, entries: map[string]schemas.IndexEntry{}, assets: map[string]string{}}
	p.collected = outline.CollectionIn(outline.Collect(ctx))
	p.outlines = sync.OnceValue(p.readOutlines)
	p.referred = sync.OnceValue(p.readReferences)
	if p.increments, err = ledger.ReadIncrements(b); err != nil {
		return nil, err
	}
	storeName, err := b.StoreName()
	known := map[string]bool{
		storeName: true, bundle.EmbeddingsFile: true, bundle.ManifestFile: true, ledger.Name(b): true, ledger.IncrementsName(b): true,
	}
	for _, entry := range store.Conversations {
		p.entries[entry.ID], known[path.Clean(entry.File())] = entry, true
	}
	for _, name := range p.files() {
		switch {
		case known[name] || !b.Has(name):
		case strings.HasSuffix(name, ".json"):
			p.adopt(name)
		default:
			p.assets[name] = name
		}
	}
	return p, err
}

// readOutlines returns those of the part's conversations by id. One that
// is absent or cannot be read has none, and joining it reports any error.
func (p *part) readOutlines() map[string]*outline.File {
	ids := slices.Collect(maps.Keys(p.entries))
	read := cores.Map(ids, func(id string) *outline.File {
		place := outline.Place{Bundle: p.Path(""), Name: p.entries[id].File()}
		if file := p.collected.Get(place); file != nil {
			return file
		}
		text, err := p.ReadFile(place.Name)
		if err != nil {
			return nil
		}
		return p.collected.Add(place, text, memo.FingerprintOf(text))
	})
	byID := make(map[string]*outline.File, len(ids))
	for i, id := range ids {
		byID[id] = read[i]
	}
	return byID
}

// files lists a part's own. Around a lone store, those are only what it refers to.
func (p *part) files() []string {
	if p.Lone() {
		return slices.Concat(slices.Collect(maps.Values(p.referred()))...)
	}
	return p.Names()
}

func (p *part) readReferences() map[string][]string {
	var names []string
	for i := range p.store.Memories {
		names = append(names, catalog.MemoryAssets(&p.store.Memories[i])...)
	}
	for id, entry := range p.entries {
		if conversation := p.outlines()[id]; conversation != nil {
			names = append(names, conversation.Assets...)
		} else if entry.Storage != nil {
			names = append(names, entry.Storage.Ref)
		}
	}
	if file, err := p.Embeddings(); err == nil {
		for _, e := range file.Embeddings {
			if e.Storage != nil {
				names = append(names, e.Storage.Ref)
			}
		}
	}
	byFirstName := map[string][]string{}
	for _, name := range names {
		name = cleanName(name)
		byFirstName[firstName(name)] = append(byFirstName[firstName(name)], name)
	}
	return byFirstName
}

func cleanName(ref string) string { return path.Clean(strings.ReplaceAll(ref, `\`, "/")) }

var setAsideMark = regexp.MustCompile(`(?:-[0-9a-f]{12})+(\.[^./]*)?$`)

// firstName is the same for the versions of a file that merges have kept apart. They belong to whatever refers to one of them.
func firstName(name string) string { return setAsideMark.ReplaceAllString(name, "$1") }

// leaveStrays keeps a file that nothing refers to, such as a signing key, from
// being copied, and returns a note for each. The output's own files stay where they are.
func leaveStrays(parts []*part, own *part) (notes []string) {
	for _, p := range parts {
		if p == own {
			continue
		}
		referrers := []*part{p}
		if p.isDelta() {
			referrers = parts // An update may replace a file of its base.
		}
		for name := range p.assets {
			if !slices.ContainsFunc(referrers, func(r *part) bool { return r.referred()[firstName(name)] != nil }) {
				delete(p.assets, name)
				p.strangers = append(p.strangers, name)
			}
		}
		for _, name := range slices.Sorted(slices.Values(p.strangers)) {
			notes = append(notes, p.Path(name)+" was not copied, since nothing in the bundle refers to it")
		}
	}
	return notes
}

// adopt takes in a conversation that no entry points at.
func (p *part) adopt(name string) {
	storage := &schemas.Storage{Type: "file", Ref: name, Format: "json"}
	conversation, err := p.Conversation(schemas.IndexEntry{Storage: storage})
	if err != nil || conversation.Schema != schemas.ConversationSchema || p.holds(conversation.ID) {
		p.strangers = append(p.strangers, name)
		return
	}
	entry := p.entries[conversation.ID]
	entry.ID, entry.Storage = conversation.ID, storage
	catalog.Describe(&entry, conversation)
	p.entries[entry.ID] = entry
	p.outlines = sync.OnceValue(p.readOutlines) // Any that were read lack this one.
}

// holds reports whether the part has a conversation's file.
func (p *part) holds(id string) bool {
	file := p.entries[id].File()
	return file != "" && p.Has(file)
}

// hasSameFile reports whether another part keeps a conversation in the very same bytes.
func (p *part) hasSameFile(id string, other *part) bool {
	return p == other || sameFile(p.Bundle, p.entries[id].File(), other.Bundle, other.entries[id].File())
}

// conversation reads one, with its assets under their new names.
func (p *part) conversation(id string) (*schemas.Conversation, error) {
	conversation, err := p.Conversation(p.entries[id])
	if err == nil {
		catalog.MoveConversationAssets(conversation, p.moved)
	}
	return conversation, err
}

func (p *part) moved(ref string) string {
	if name := p.assets[path.Clean(ref)]; name != "" && name != path.Clean(ref) {
		return name
	}
	return ref
}

func conversationIDs(parts []*part) []string {
	ids := map[string]bool{}
	for _, p := range parts {
		for id := range p.entries {
			ids[id] = true
		}
	}
	return slices.Sorted(maps.Keys(ids))
}

// ErrTwoPeople is returned for bundles that plainly have different owners.
var ErrTwoPeople = errors.New("they seem to belong to two people")

// ownerOf gives the output's own owner, or else the one that sorts first.
// Different ids prove nothing, since each is derived from one platform's account.
func ownerOf(full []*part, own *part, given string) (owner schemas.Owner, err error) {
	var all []schemas.Owner
	dids := map[string]bool{}
	for i, p := range full {
		for _, other := range full[:i] {
			if given == "" {
				if err := checkOnePerson(other, p); err != nil {
					return owner, fmt.Errorf("%s and %s: %w: %w", other.Path(""), p.Path(""), ErrTwoPeople, err)
				}
			}
		}
		all, dids[p.store.Owner.DID] = append(all, p.store.Owner), true
	}
	slices.SortFunc(all, func(a, b schemas.Owner) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(b.DID, a.DID), cmp.Compare(b.CreatedAt, a.CreatedAt))
	})
	owner = all[0]
	if own != nil {
		owner = own.store.Owner
	}
	if given != "" && given != owner.ID {
		owner = schemas.Owner{ID: given}
		if i := slices.IndexFunc(all, func(o schemas.Owner) bool { return o.ID == given }); i >= 0 {
			owner = all[i]
		}
	}
	delete(dids, "")
	if owner.DID == "" && len(dids) == 1 {
		owner.DID = slices.Collect(maps.Keys(dids))[0]
	}
	return owner, nil
}

func checkOnePerson(a, b *part) error {
	if x, y := a.store.Owner.DID, b.store.Owner.DID; x != "" && y != "" && x != y {
		return fmt.Errorf("one is owned by %s and the other by %s", x, y)
	}
	if platform := clash(a.accounts(), b.accounts()); platform != "" {
		return fmt.Errorf("they hold different accounts on %s", platform)
	}
	return nil
}

// accounts are account ids by platform.
type accounts map[string][]string

func (a accounts) add(platform, id string) {
	if id != "" && !slices.Contains(a[platform], id) {
		a[platform] = append(a[platform], id)
	}
}

func (p *part) accounts() accounts {
	found := accounts{}
	for _, m := range p.store.Memories {
		found.add(m.Provenance.Platform, m.Provenance.PlatformUserID)
	}
	for id, entry := range p.entries {
		if conversation := p.outlines()[id]; conversation != nil {
			found.add(entry.Platform, conversation.Account)
		}
	}
	return found
}

// clash returns a platform on which both have accounts, but none in common.
func clash(a, b accounts) string {
	for _, platform := range slices.Sorted(maps.Keys(a)) {
		if b[platform] != nil && !slices.ContainsFunc(a[platform], func(id string) bool { return slices.Contains(b[platform], id) }) {
			return platform
		}
	}
	return ""
}
