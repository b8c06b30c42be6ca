package merge

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/conversation/catalog"
	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/memory/lifecycle"
)

// separateAssets renames different files that have one name, so that both
// survive. Which keeps the name goes by content, not by the order of the parts.
func separateAssets(ctx context.Context, parts []*part) error {
	holders := map[string][]*part{}
	for _, p := range parts {
		for name := range p.assets {
			if !p.isDelta() { // An update's file replaces that of its base.
				holders[name] = append(holders[name], p)
			}
		}
	}
	for name, held := range holders {
		if len(held) < 2 {
			continue
		}
		digests := make([]string, len(held))
		for i, p := range held {
			var err error
			if digests[i], err = digest(p.Bundle, name); err != nil || ctx.Err() != nil {
				return errors.Join(err, ctx.Err())
			}
		}
		for i, p := range held {
			if extension := path.Ext(name); digests[i] != slices.Min(digests) {
				p.assets[name] = strings.TrimSuffix(name, extension) + "-" + digests[i][:12] + extension
				p.renames = true
			}
		}
	}
	for _, p := range parts {
		if !p.renames {
			continue
		}
		p.current.Memories = slices.Clone(p.current.Memories)
		for i := range p.current.Memories {
			catalog.MoveMemoryAssets(&p.current.Memories[i], p.moved)
		}
	}
	return nil
}

func digest(b *bundle.Bundle, name string) (string, error) {
	file, err := b.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// sameFile is false where either cannot be read. Copying it then says why.
func sameFile(a *bundle.Bundle, nameInA string, b *bundle.Bundle, nameInB string) bool {
	inB, err := digest(b, nameInB)
	if err != nil {
		return false
	}
	inA, err := digest(a, nameInA)
	return err == nil && inA == inB
}

// copyFile stages a file unless the output has it already.
func (o *output) copyFile(from *bundle.Bundle, name, as string) error {
	if from == o.Bundle && name == as || sameFile(from, name, o.Bundle, as) {
		return nil
	}
	file, err := from.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	o.changed.Store(true)
	return o.Write(as, file)
}

// copyAssets leaves out the erased ones.
func (o *output) copyAssets(ctx context.Context, parts []*part, erased map[string]bool) error {
	type file struct {
		from *part
		name string
	}
	sources := map[string]file{}
	for _, p := range parts {
		for name, as := range p.assets {
			if sources[as].from == nil || p.isDelta() {
				sources[as] = file{p, name}
			}
		}
	}
	// The output's own files move aside before others take their names.
	order := slices.Sorted(maps.Keys(sources))
	for _, own := range []bool{true, false} {
		for _, as := range order {
			var err error
			switch source := sources[as]; {
			case own != (source.from == o.own):
			case !erased[as]:
				err = o.copyFile(source.from.Bundle, source.name, as)
			case o.Has(as):
				o.changed.Store(true)
				err = o.Remove(as)
			}
			if err = errors.Join(err, ctx.Err()); err != nil {
				return err
			}
		}
	}
	return nil
}

// addVersions adds the files that are a purged document under another name, which this merge or an earlier one gave them.
func (p *purged) addVersions(erased *lifecycle.Erased, parts []*part) {
	names := map[string]bool{}
	for file := range p.files {
		names[identity.DocumentName(file)] = true
	}
	for _, from := range parts {
		for _, file := range from.assets {
			if name := identity.DocumentName(file); strings.HasPrefix(file, "assets/") && (names[name] || erased.HasDocument(name)) {
				p.files[file] = true
			}
		}
	}
}
