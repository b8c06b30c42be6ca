package bundle

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"filippo.io/age"
	"filippo.io/age/armor"

	"github.com/pam/pam/internal/disk/archive"
	"github.com/pam/pam/internal/disk/spool"
)

var (
	// ErrNoIdentity is returned for an encrypted bundle that the given keys do not open.
	ErrNoIdentity = errors.New("it is encrypted, and no identity or passphrase that opens it was given")
	// ErrNoRecipient is returned when it is not clear whom to encrypt a bundle to.
	ErrNoRecipient = errors.New("no recipient or passphrase to encrypt it to was given")
)

// Keys open and write bundles that are zips encrypted with age. Neither puts
// plaintext on disk. The zero value has no key, and serves for plain bundles.
type Keys struct {
	Identities []age.Identity
	// Recipients are who can read what is written. Without any, a new bundle takes
	// a passphrase, and one that only its opener could read stays so.
	Recipients []age.Recipient
	// Passphrase is called, if set, when one is needed. Fresh is whether it is
	// being chosen rather than recalled.
	Passphrase func(fresh bool) (string, error)
}

// Open is the package's [Open], with keys.
func (k Keys) Open(path string) (*Bundle, error) {
	kind, err := kindOf(path)
	if kind == loneFile && errors.Is(err, fs.ErrNotExist) { // It may be committed, and not yet in place.
		if err = finishInterrupted(kind.folder(path)); err == nil {
			kind, err = kindOf(path)
		}
	}
	if err != nil {
		return nil, err
	}
	if kind == folder || kind == loneFile {
		return k.openSteady(path, kind)
	}
	return k.open(path, kind, false)
}

// decrypt returns the plaintext of an age file, and the recipient that has just
// opened it, if it is the only one.
func (k Keys) decrypt(file *io.SectionReader, scratch *spool.Spool) (*io.SectionReader, age.Recipient, error) {
	head := make([]byte, 64)
	if n, _ := file.ReadAt(head, 0); archive.IsArmored(head[:n]) {
		var err error
		if file, err = scratch.Add(armor.NewReader(file)); err != nil {
			return nil, nil, err
		}
	}
	opener := &opener{keys: k}
	plain, size, err := age.DecryptReaderAt(file, file.Size(), opener)
	if _, refused := errors.AsType[*age.NoIdentityMatchError](err); refused {
		return nil, nil, ErrNoIdentity
	} else if err != nil {
		return nil, nil, err
	}
	return io.NewSectionReader(plain, 0, size), opener.sole, nil
}

// An opener tries the keys on a file's header, and asks for a passphrase only
// if the file has one.
type opener struct {
	keys Keys
	sole age.Recipient
}

func (o *opener) Unwrap(stanzas []*age.Stanza) ([]byte, error) {
	if len(stanzas) == 1 && stanzas[0].Type == "scrypt" && o.keys.Passphrase != nil {
		passphrase, err := o.keys.Passphrase(false)
		if err != nil {
			return nil, err
		}
		identity, err := age.NewScryptIdentity(passphrase)
		if err != nil {
			return nil, err
		}
		if o.sole, err = age.NewScryptRecipient(passphrase); err != nil {
			return nil, err
		}
		return identity.Unwrap(stanzas)
	}
	for _, identity := range o.keys.Identities {
		key, err := identity.Unwrap(stanzas)
		if errors.Is(err, age.ErrIncorrectIdentity) {
			continue
		}
		if len(stanzas) == 1 {
			switch identity := identity.(type) {
			case *age.X25519Identity:
				o.sole = identity.Recipient()
			case *age.HybridIdentity:
				o.sole = identity.Recipient()
			}
		}
		return key, err
	}
	return nil, age.ErrIncorrectIdentity
}

// recipientsFor decides whom to encrypt to. An age file does not name its
// recipients, so writing one with several anew would lock the others out.
func (k Keys) recipientsFor(base *Bundle) ([]age.Recipient, error) {
	old, exists := base.files.(*zipFiles)
	switch {
	case len(k.Recipients) > 0:
		return k.Recipients, nil
	case exists && old.sole != nil:
		return []age.Recipient{old.sole}, nil
	case exists || k.Passphrase == nil:
		return nil, fmt.Errorf("%s: %w", base.path, ErrNoRecipient)
	}
	passphrase, err := k.Passphrase(true)
	if err != nil {
		return nil, err
	}
	recipient, err := age.NewScryptRecipient(passphrase)
	return []age.Recipient{recipient}, err
}
