// Package signature is the cryptography of PAM signatures: the signed payload,
// public keys in their several spellings, and the whole-bundle manifest.
package signature

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	_ "crypto/sha256" // For crypto.Hash.New.
	_ "crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4"
	"github.com/gowebpki/jcs"
)

// errMismatch means that the key did not sign the payload.
var errMismatch = errors.New("it was not made with this public_key over this checksum, export_id, export_date and owner id")

// A Payload is what gets signed, each field spelled as in the store.
type Payload struct {
	Checksum   string `json:"checksum"`
	ExportID   string `json:"export_id"`
	ExportDate string `json:"export_date"`
	OwnerID    string `json:"owner_id"`
}

// Canonical returns the payload's RFC 8785 form.
func (p Payload) Canonical() ([]byte, error) {
	text, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	return jcs.Transform(text)
}

// message returns what the algorithm signs: the canonical payload, or its digest.
func (p Payload) message(algorithm Algorithm) ([]byte, error) {
	text, err := p.Canonical()
	if err != nil || algorithm.hash == 0 {
		return text, err
	}
	digest := algorithm.hash.New()
	digest.Write(text)
	return digest.Sum(nil), nil
}

// InAlphabet reports whether value is base64url characters and optional padding.
func InAlphabet(value string) bool {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	digits := strings.TrimSuffix(strings.TrimSuffix(value, "="), "=")
	return digits != "" && strings.Trim(digits, alphabet) == ""
}

// decodeValue reads base64url, padded or not.
func decodeValue(value string) ([]byte, error) {
	encoding := base64.RawURLEncoding
	if strings.HasSuffix(value, "=") {
		encoding = base64.URLEncoding
	}
	decoded, err := encoding.Strict().DecodeString(value)
	// The decoder alone would pass over line breaks.
	if err != nil || !InAlphabet(value) {
		return nil, errors.New("its value cannot be decoded as base64url")
	}
	return decoded, nil
}

// Sign returns the value of a signature block, as unpadded base64url.
func Sign(algorithm Algorithm, key crypto.Signer, payload Payload) (string, error) {
	message, err := payload.message(algorithm)
	if err != nil {
		return "", err
	}
	var signature []byte
	if private, ok := key.(*ecdsa.PrivateKey); ok {
		// The ES algorithms come from JWS, which joins r and s rather than use ASN.1.
		r, s, err := ecdsa.Sign(rand.Reader, private, message)
		if err != nil {
			return "", err
		}
		size := algorithm.hash.Size()
		signature = append(r.FillBytes(make([]byte, size)), s.FillBytes(make([]byte, size))...)
	} else if signature, err = key.Sign(rand.Reader, message, algorithm.hash); err != nil {
		return "", err
	}
	return base64.RawURLEncoding.EncodeToString(signature), nil
}

// Verify returns nil if value is publicKey's signature of the payload. The
// first three arguments are the fields of a store's signature block.
func Verify(algorithmName, publicKey, value string, payload Payload) error {
	algorithm, err := AlgorithmNamed(algorithmName)
	if err != nil {
		return err
	}
	key, err := ParsePublicKey(publicKey)
	if err != nil {
		return fmt.Errorf("its public_key is %w", err)
	}
	if err := algorithm.Accepts(key); err != nil {
		return err
	}
	signature, err := decodeValue(value)
	if err != nil {
		return err
	}
	message, err := payload.message(algorithm)
	if err != nil {
		return err
	}

	var good bool
	switch key := key.(type) {
	case ed25519.PublicKey:
		if len(signature) != ed25519.SignatureSize {
			return fmt.Errorf("its value has %d bytes, but an Ed25519 signature has %d", len(signature), ed25519.SignatureSize)
		}
		good = ed25519.Verify(key, message, signature)
	case *ecdsa.PublicKey:
		if size := algorithm.hash.Size(); len(signature) == 2*size {
			good = ecdsa.Verify(key, message, new(big.Int).SetBytes(signature[:size]), new(big.Int).SetBytes(signature[size:]))
		} else { // The specification does not rule out ASN.1, which OpenSSL writes.
			good = ecdsa.VerifyASN1(key, message, signature)
		}
	case *rsa.PublicKey:
		good = rsa.VerifyPKCS1v15(key, algorithm.hash, message, signature) == nil
	}
	if !good {
		return errMismatch
	}
	return nil
}

// An Algorithm is one of the six in section 18.2 of the specification.
type Algorithm struct {
	Name string
	jws  jose.SignatureAlgorithm
	hash crypto.Hash
	// curve is set for ECDSA, and rsaBits is the least size for RSA.
	curve   elliptic.Curve
	rsaBits int
}

// maxRSABits bounds the work that a stranger's key can cause.
const maxRSABits = 16384

var algorithms = []Algorithm{
	{Name: "Ed25519", jws: jose.EdDSA},
	{Name: "ES256", jws: jose.ES256, hash: crypto.SHA256, curve: elliptic.P256()},
	{Name: "ES384", jws: jose.ES384, hash: crypto.SHA384, curve: elliptic.P384()},
	{Name: "RS256", jws: jose.RS256, hash: crypto.SHA256, rsaBits: 2048},
	{Name: "RS384", jws: jose.RS384, hash: crypto.SHA384, rsaBits: 3072},
	{Name: "RS512", jws: jose.RS512, hash: crypto.SHA512, rsaBits: 4096},
}

// AlgorithmNames lists the algorithms, the recommended one first.
func AlgorithmNames() (names []string) {
	for _, algorithm := range algorithms {
		names = append(names, algorithm.Name)
	}
	return names
}

// AlgorithmNamed finds an algorithm by its exact name.
func AlgorithmNamed(name string) (Algorithm, error) {
	if i := slices.Index(AlgorithmNames(), name); i >= 0 {
		return algorithms[i], nil
	}
	return Algorithm{}, fmt.Errorf("the algorithm %.40q is none of %s", name, strings.Join(AlgorithmNames(), ", "))
}

// AlgorithmFor returns the strongest algorithm that accepts the key.
func AlgorithmFor(key crypto.PublicKey) (Algorithm, error) {
	for _, algorithm := range slices.Backward(algorithms) {
		if algorithm.Accepts(key) == nil {
			return algorithm, nil
		}
	}
	return Algorithm{}, fmt.Errorf("PAM signatures cannot use %s; they take Ed25519, P-256, P-384, or RSA of 2048 bits or more",
		describe(key))
}

// Accepts returns an error unless the key's type and size fit the algorithm.
func (a Algorithm) Accepts(key crypto.PublicKey) error {
	var fits bool
	switch key := key.(type) {
	case ed25519.PublicKey:
		fits = a.jws == jose.EdDSA
	case *ecdsa.PublicKey:
		fits = key.Curve == a.curve
	case *rsa.PublicKey:
		fits = a.rsaBits > 0 && key.N.BitLen() >= a.rsaBits && key.N.BitLen() <= maxRSABits
	}
	switch {
	case fits:
		return nil
	case a.curve != nil:
		return fmt.Errorf("%s needs a %s key, not %s", a.Name, a.curve.Params().Name, describe(key))
	case a.rsaBits > 0:
		return fmt.Errorf("%s needs an RSA key of %d to %d bits, not %s", a.Name, a.rsaBits, maxRSABits, describe(key))
	}
	return fmt.Errorf("%s needs an Ed25519 key, not %s", a.Name, describe(key))
}

// Generate makes a new private key.
func (a Algorithm) Generate() (crypto.Signer, error) {
	switch {
	case a.curve != nil:
		return ecdsa.GenerateKey(a.curve, rand.Reader)
	case a.rsaBits > 0:
		return rsa.GenerateKey(rand.Reader, a.rsaBits)
	}
	_, key, err := ed25519.GenerateKey(rand.Reader)
	return key, err
}

func describe(key crypto.PublicKey) string {
	switch key := key.(type) {
	case ed25519.PublicKey:
		return "an Ed25519 key"
	case *ecdsa.PublicKey:
		return "a " + key.Params().Name + " key"
	case *rsa.PublicKey:
		return fmt.Sprintf("an RSA key of %d bits", key.N.BitLen())
	}
	return "a key of this type"
}
