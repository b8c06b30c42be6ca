package validate

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/pam/pam/bundle"
	"github.com/pam/pam/internal/canon"
	"github.com/pam/pam/internal/signature"
	"github.com/pam/pam/internal/text/plain"
	"github.com/pam/pam/validate/internal/jsontree"
)

func checkIntegrity(r reporter, s *store) {
	if !s.hasMemories {
		return
	}
	integrity := s.root.Get("integrity")
	if total := integrity.Get("total_memories"); countOf(total).contradicts(len(s.memories)) {
		r.error(total.Path(), "total_memories is %s, but the store holds %s",
			plain.Shorten(string(total.Raw()), 40), plain.Count(len(s.memories), "memory"))
	}
	stated := integrity.Get("checksum")
	if stated.Kind() != jsontree.String {
		return
	}
	if actual, err := s.checksum(); err != nil {
		r.error(stated.Path(), "the checksum cannot be verified: %v", err)
	} else if actual != stated.Text() {
		r.wrongHash(stated, "the memories hash", actual, explainChecksum(s, stated.Text()))
	}
}

// wrongHash reports a stated hash, and notes whether the fault lies with another program.
func (r reporter) wrongHash(stated jsontree.Value, what, actual, explained string) {
	r.error(stated.Path(), "%s is %s, but %s to %s%s", stated.Name(), quote(stated.Text()), what, quote(actual), explained)
	if explained != "" || r.doc.exportedBy != "" && !strings.HasPrefix(r.doc.exportedBy, "pam/") {
		r.doc.miswritten.Store(true)
	}
}

// sortedTexts returns the memories' JSON in the order of their ids' code points.
func (s *store) sortedTexts() [][]byte {
	order := make([]int, len(s.memories))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(strings.Compare(s.memories[a].id, s.memories[b].id), a-b)
	})
	sorted := make([][]byte, len(order))
	for i, position := range order {
		sorted[i] = s.texts[position]
	}
	return sorted
}

func checksumOf(texts [][]byte) (string, error) {
	return canon.Checksum(len(texts), func(i int) []byte { return texts[i] })
}

// signatureBlock returns the block, and whether the store is signed.
func (s *store) signatureBlock() (jsontree.Value, bool) {
	block := s.root.Get("signature")
	return block, block.Kind() == jsontree.Object
}

func (s *store) payload() signature.Payload {
	return signature.Payload{
		Checksum:   s.root.Get("integrity").Get("checksum").Text(),
		ExportID:   s.root.Get("export_id").Text(),
		ExportDate: s.root.Get("export_date").Text(),
		OwnerID:    s.root.Get("owner").Get("id").Text(),
	}
}

func checkSignatureNeeds(r reporter, s *store) {
	block, signed := s.signatureBlock()
	for _, key := range []string{"export_id", "export_date"} {
		if signed && !s.root.Get(key).IsSet() {
			r.error(block.Path(), "the store is signed, so %s must be set, but it is not", key)
		}
	}
}

func checkSignatureForm(r reporter, s *store) {
	block, signed := s.signatureBlock()
	if !signed {
		return
	}
	payload := s.payload()
	for _, field := range []struct{ name, value string }{
		{"integrity.checksum", payload.Checksum}, {"export_id", payload.ExportID},
		{"export_date", payload.ExportDate}, {"owner.id", payload.OwnerID},
	} {
		if field.value == "" {
			r.error(block.Path(), "the signature must cover %s, but the store has none", field.name)
		}
	}
	checkOrder(r, Error, s.root.Get("export_date"), block.Get("signed_at"))

	switch value := block.Get("value"); {
	case value.Text() == "":
	case !signature.InAlphabet(value.Text()):
		r.error(value.Path(), `value is %s, but must be base64url: letters, digits, "-" and "_"`, quote(value.Text()))
	case strings.HasSuffix(value.Text(), "="):
		r.warning(value.Path(), `value ends in "=" padding, which the reference validator refuses; it should have none`)
	}
}

// checkSignature only warns, as section 21.4 of the specification asks.
func checkSignature(r reporter, s *store) {
	block, signed := s.signatureBlock()
	if !signed {
		return
	}
	algorithm, key, payload := block.Get("algorithm").Text(), block.Get("public_key").Text(), s.payload()
	if err := signature.Verify(algorithm, key, block.Get("value").Text(), payload); err != nil {
		r.warning(block.Path(), "the signature does not verify: %s", plain.Line(err.Error()))
		return
	}
	if actual, err := s.checksum(); err != nil || actual != payload.Checksum {
		r.warning(block.Path(), "the signature does not vouch for these memories: the checksum that it covers is not theirs")
		return
	}
	signer, _ := signature.ParsePublicKey(key) // Verify has read it.
	for _, doubt := range signature.Doubts(signer, s.root.Get("owner").Get("did").Text(), block.Get("key_id").Text()) {
		r.warning(block.Get("public_key").Path(), "the signature verifies, but %s", plain.Line(doubt))
	}
}

// checkManifests compares each store's files with the manifest beside it. It is
// no hook, since it reads the files that are not JSON too.
func (r *run) checkManifests(ctx context.Context) error {
	if r.bundle.Lone() || slices.Contains(r.options.Ignore, signatureCheck) {
		return nil
	}
	for _, doc := range r.documents {
		dir, _ := path.Split(doc.name)
		if doc.store == nil || !r.bundle.Has(dir+bundle.ManifestFile) {
			continue
		}
		block, _ := doc.store.signatureBlock()
		key, err := signature.ParsePublicKey(block.Get("public_key").Text())
		if err != nil {
			r.reporter(signatureCheck, doc).warning(nil,
				"%s cannot be checked: the store has no signature with a readable key", bundle.ManifestFile)
			continue
		}
		comparison, err := signature.CompareManifest(ctx, r.bundle, dir, doc.store.payload().ExportID, key)
		if err != nil {
			return err
		}
		for _, problem := range comparison.Problems() {
			r.reporter(signatureCheck, doc).warning(block.Path(), "the bundle does not match its manifest: %s", plain.Line(problem))
		}
	}
	return nil
}
