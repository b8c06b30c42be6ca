package identity

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/pam/pam/internal/canon"
	"github.com/pam/pam/internal/memo"
)

// A Salt makes the hashes of one tombstone unlike those of any other, so that no table
// can be made for all. The empty one is that of release 0.1.0, and changes nothing.
type Salt string

// For returns the salt of a twin that a merge purges. It is not random, so that merging gives one result.
func (s Salt) For(id string) Salt { return Salt(shortHash(string(s) + "\x00" + id)) }

// Hash salts a hash.
func (s Salt) Hash(hash string) string {
	if s == "" {
		return hash
	}
	return strings.TrimPrefix(digest(string(s), hash), "sha256:")
}

// Seal returns a key as a tombstone stores it: its sketch, and then its hash.
func (s Salt) Seal(key string) string {
	if s == "" {
		return key
	}
	return fmt.Sprintf("salted:%04x%s", s.Sketcher().Sketch(sumOf(key)), s.Hash(key))
}

// A Sketcher salts a sum with one multiplication. A search must try every salt, and could not afford SHA-256 for each.
type Sketcher uint64

// Sketcher returns the salt's own.
func (s Salt) Sketcher() Sketcher {
	if s == "" {
		return 1
	}
	sum := sha256.Sum256([]byte(s))
	return Sketcher(binary.BigEndian.Uint64(sum[:]) | 1)
}

// Sketch returns 16 bits of a salted sum.
func (s Sketcher) Sketch(sum uint64) uint16 { return uint16(sum * uint64(s) >> 48) }

func sumOf(key string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(key)) // A hash takes whatever it is given.
	return hash.Sum64()
}

// A KeySet finds what was filed under a key, whether or not that was sealed. Its zero value is empty.
type KeySet[T any] struct {
	// plain does not hold the keys themselves, which for a whole store would take more room than all else in it.
	plain  map[memo.Fingerprint][]T
	sealed []sealedKey[T]
}

type sealedKey[T any] struct {
	sketcher Sketcher
	sketch   uint16
	salt     Salt
	hash     string
	value    T
}

// Add files a value under a key that the salt has sealed.
func (k *KeySet[T]) Add(salt Salt, key string, value T) {
	if salt == "" {
		if k.plain == nil {
			k.plain = map[memo.Fingerprint][]T{}
		}
		place := memo.FingerprintOf([]byte(key))
		k.plain[place] = append(k.plain[place], value)
		return
	}
	key = strings.TrimPrefix(key, "salted:")
	digits, hash := key[:min(4, len(key))], key[min(4, len(key)):]
	if sketch, err := strconv.ParseUint(digits, 16, 16); err == nil {
		k.sealed = append(k.sealed, sealedKey[T]{salt.Sketcher(), uint16(sketch), salt, hash, value})
	}
}

// Empty reports whether nothing was filed.
func (k *KeySet[T]) Empty() bool { return len(k.plain)+len(k.sealed) == 0 }

// Has reports whether anything is filed under a key.
func (k *KeySet[T]) Has(key string) bool { return k.Find(key) != nil }

// Find returns what is filed under a key.
func (k *KeySet[T]) Find(key string) []T {
	found, sum := k.plain[memo.FingerprintOf([]byte(key))], sumOf(key)
	for i := range k.sealed {
		if s := &k.sealed[i]; s.sketcher.Sketch(sum) == s.sketch && s.salt.Hash(key) == s.hash {
			found = append(found[:len(found):len(found)], s.value)
		}
	}
	return found
}

// FieldKey stands for an attribute's value in any case and spacing, whomever it is about.
func FieldKey(attribute, value string) string {
	return Attribute(attribute) + "\x00" + strings.TrimSuffix(strings.ReplaceAll(canon.Normalize(value), " ", ""), ".")
}

// setAside matches a name with the endings that merges have given it. The last group of a UUID looks like one of those.
var setAside = regexp.MustCompile(`(?s)^([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|.*?)(?:-[0-9a-f]{12})*$`)

// DocumentName is equal for a file and the versions of it that merges have set aside. For a file that pam named, it is the asset's id.
func DocumentName(ref string) string {
	return setAside.FindStringSubmatch(strings.TrimSuffix(path.Base(ref), path.Ext(ref)))[1]
}

// DocumentKey is equal for files that differ only in their line ends and empty lines.
func DocumentKey(file io.Reader) (string, error) {
	hash, buffer := sha256.New(), make([]byte, 32<<10)
	inBreak := true
	for {
		n, err := file.Read(buffer)
		kept := buffer[:0]
		for _, b := range buffer[:n] {
			isBreak := b == '\r' || b == '\n'
			if !isBreak {
				kept = append(kept, b)
			} else if !inBreak {
				kept = append(kept, '\n')
			}
			inBreak = isBreak
		}
		hash.Write(kept)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", err
		}
	}
	if !inBreak {
		hash.Write([]byte{'\n'})
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), nil
}
