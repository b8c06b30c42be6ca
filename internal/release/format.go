package release

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pam/pam/internal/text/plain"
)

// This release knows version 1.0 of the format. Section 22.3 of the specification says what the others may change.
var formatVersion = regexp.MustCompile(`^([0-9]+)(?:\.([0-9]+))?`)

// OtherMajor reports whether a schema_version is one in which any field may have another meaning.
func OtherMajor(schemaVersion string) bool {
	parts := formatVersion.FindStringSubmatch(schemaVersion)
	return parts != nil && strings.TrimLeft(parts[1], "0") != "1"
}

// ErrVersion ends the refusal to write a document of a version that this release does not know.
var ErrVersion = errors.New("this release of pam writes only what version 1.0 of the format defines")

// CheckMajor refuses to write the document at a path if it is of another major version.
func CheckMajor(path, schemaVersion string) error {
	if OtherMajor(schemaVersion) {
		return fmt.Errorf("%s has schema_version %s, and %w", path, plain.Quote(schemaVersion), ErrVersion)
	}
	return nil
}

// LaterMinor reports whether a schema_version is one that may add optional fields and values to ours.
func LaterMinor(schemaVersion string) bool {
	parts := formatVersion.FindStringSubmatch(schemaVersion)
	return parts != nil && !OtherMajor(schemaVersion) && strings.TrimLeft(parts[2], "0") != ""
}

// AddedLater ends the finding about a key or value that a later minor version may have added.
const AddedLater = " in version 1.0; the document's later version may have added it"
