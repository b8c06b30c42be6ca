package vault

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/canon"
	"github.com/pam/pam/internal/disk/limits"
	"github.com/pam/pam/internal/memo"
	"github.com/pam/pam/internal/release"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/internal/text/textenc"
	"github.com/pam/pam/sign"
	"github.com/pam/pam/validate"
)

// An InvalidError says that a bundle is not valid, or would not be after a change.
type InvalidError struct {
	Path string
	// Findings are the validator's errors. There is at least one.
	Findings []validate.Finding
	// Result is whether they were found in what the change would have written.
	Result bool
}

func (e *InvalidError) Error() string {
	state := "is invalid"
	if e.Result {
		state = "would be invalid"
	}
	first := e.Findings[0]
	return fmt.Sprintf("%s %s, so nothing was written: %s, such as in %s: %s",
		e.Path, state, plain.Count(len(e.Findings), "error"), strings.TrimSpace(first.File+" "+first.Pointer), first.Message)
}

// check returns an [*InvalidError] for the errors that count in the named files of a bundle, or in all of them.
func check(ctx context.Context, b *bundle.Bundle, counts func(validate.Finding) bool, files ...string) error {
	options := validate.Options{Files: files, Ignore: []string{"signature-valid", "exportable"}} // These only warn.
	if len(files) > 0 {
		options.Ignore = append(options.Ignore, "storage-ref") // It would open every conversation.
	}
	report, err := validate.Bundle(ctx, b, options)
	if err != nil {
		return err
	}
	faults := slices.DeleteFunc(report.Findings, func(f validate.Finding) bool { return f.Severity != validate.Error || !counts(f) })
	if len(faults) > 0 {
		return &InvalidError{Path: b.Path(""), Findings: faults}
	}
	return nil
}

func anyFault(validate.Finding) bool { return true }

// checkStore refuses a store that a change must not build upon. A fresh checksum would hide that the old one was wrong.
func checkStore(ctx context.Context, b *bundle.Bundle) error {
	name, err := b.StoreName()
	if err != nil {
		return err
	}
	return check(ctx, b, blocksAChange, name)
}

// blocksAChange is false of faults in what is only advice (sections 12.1 and 14.1
// of the specification), and in a signature, which any change drops.
func blocksAChange(f validate.Finding) bool {
	isAdvice := f.Check == "xref" && strings.Contains(f.Pointer, "/derived_memories/") ||
		f.Check == "xref-embedding" && strings.HasSuffix(f.Pointer, "/embedding_ref")
	return !isAdvice && !strings.HasPrefix(f.Pointer+"/", "/signature/")
}

// A storeState is what can be told of a store without decoding its memories.
type storeState struct {
	name, version string
	schemaVersion string
	// signed is whether there is a signature or a manifest.
	signed bool
}

type storeHead struct {
	SchemaVersion string    `json:"schema_version"`
	Signature     *struct{} `json:"signature"`
}

var (
	// storeHeads are kept by the store's version.
	storeHeads memo.Table[string, storeHead]
	// validStores has the stores that an update has staged and found free of errors. A version is a hash of every byte.
	validStores memo.Table[storeState, bool]
)

// scanStore lets scan read the store, which is not held whole: a decoded one may already fill the memory.
func scanStore(b *bundle.Bundle, scan func(io.Reader) error) error {
	name, err := b.StoreName()
	if err != nil {
		return err
	}
	file, err := b.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if sized, ok := file.(interface{ Size() int64 }); ok {
		err = limits.Document.Check(sized.Size())
	}
	if err == nil {
		err = scan(limits.Document.Reader(file))
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", b.Path(name), err)
	}
	return nil
}

// readVersion gives that of readState, without parsing the store.
func readVersion(b *bundle.Bundle) (version string, err error) {
	err = scanStore(b, func(text io.Reader) (err error) {
		version, err = canon.DigestFrom(text)
		return err
	})
	return version, err
}

func readHead(b *bundle.Bundle) (head storeHead, err error) {
	err = scanStore(b, func(text io.Reader) error {
		err := json.UnmarshalRead(textenc.NewReader(text), &head)
		_, misfit := errors.AsType[*json.SemanticError](err)
		_, broken := errors.AsType[*jsontext.SyntacticError](err)
		if misfit || broken || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil // The validator says what is wrong with it.
		}
		return err
	})
	return head, err
}

func readState(b *bundle.Bundle) (storeState, error) { return readStateWith(b, readHead) }

func readStateWith(b *bundle.Bundle, readHead func(*bundle.Bundle) (storeHead, error)) (storeState, error) {
	name, err := b.StoreName()
	if err != nil {
		return storeState{}, err
	}
	version, err := readVersion(b)
	if err != nil {
		return storeState{}, err
	}
	head, known := storeHeads.Get(version)
	if !known {
		if head, err = readHead(b); err != nil {
			return storeState{}, err
		}
		storeHeads.Put(version, head)
	}
	signed := head.Signature != nil || hasManifest(b)
	return storeState{name: name, version: version, schemaVersion: head.SchemaVersion, signed: signed}, nil
}

// checkVersion refuses a bundle that a change could damage without knowing: one of
// another major version, or one that uses what a later minor version has added.
func (s storeState) checkVersion(ctx context.Context, b *bundle.Bundle) error {
	if err := release.CheckMajor(b.Path(s.name), s.schemaVersion); err != nil {
		return err
	}
	if !release.LaterMinor(s.schemaVersion) {
		return nil
	}
	report, err := validate.Bundle(ctx, b, validate.Options{Ignore: []string{"signature-valid"}})
	if err != nil {
		return err
	}
	for _, f := range report.Findings {
		if strings.HasSuffix(f.Message, release.AddedLater) {
			return fmt.Errorf("%s has something new in schema_version %s at %s, and %w",
				f.File, plain.Quote(s.schemaVersion), plain.Quote(f.Pointer), bundle.ErrVersion)
		}
	}
	return nil
}

// hasManifest is false beside a lone store of an unusual name, where the manifest is another store's.
func hasManifest(b *bundle.Bundle) bool {
	return (!b.Lone() || filepath.Base(b.Path("")) == bundle.StoreFile) && b.Has(bundle.ManifestFile)
}

// signatureWarnings is nil for a bundle that is unsigned or verifies. A bad
// signature stops nothing, since the person may have edited their own bundle.
func (s storeState) signatureWarnings(ctx context.Context, b *bundle.Bundle) []string {
	if !s.signed {
		return nil
	}
	verdict, err := sign.Verify(ctx, b, sign.Policy{})
	switch {
	case err != nil:
		return []string{fmt.Sprintf("%s: the bundle's signature could not be checked: %v", b.Path(""), err)}
	case !verdict.Valid:
		return []string{fmt.Sprintf("%s: the bundle's signature fails: %s", b.Path(""), plain.Shorten(verdict.Problems[0], 200))}
	}
	return nil
}
