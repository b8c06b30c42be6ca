// Package profile reads "Key: value" facts: their type, and the value in what a person or a source says.
package profile

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/internal/identity"
	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/schemas"
)

// TypeOf returns the type of the memories that are values of an attribute.
func TypeOf(attribute string) schemas.MemoryType {
	switch attribute {
	case identity.PreferredName, identity.BirthDate, identity.BirthTime, identity.BirthPlace, identity.Occupation,
		"employer", "location", "city", "country", "language":
		return schemas.TypeIdentity
	}
	return wording.Classify(identity.Label(attribute))
}

var keyAndValue = lazy.Compile(`(?is)^(?:(?:my|their|(?:the )?user['’]s) )?(.+?)(?::| is| are)\s+(.+)$`)

// Said reads what a person gives for a key: a bare value, which gains a label,
// or a statement such as "My time zone is UTC", which stays as it is.
func Said(key, text string) (content, value string) {
	if found := keyAndValue.FindStringSubmatch(text); found != nil && identity.Attribute(found[1]) == identity.Attribute(key) {
		return text, strings.TrimSuffix(found[2], ".")
	}
	label := identity.Label(key)
	const abbreviated = 3 // A key as short as "tz" or "dob" makes a poor label, so its attribute's name is used.
	if len(label) <= abbreviated {
		label = identity.Label(identity.Attribute(key))
	}
	return label + ": " + text, text
}

// Text returns a JSON value as a fact's value: a string without its quotes,
// nothing for null, and anything else as compact JSON.
func Text(value []byte) string {
	switch jsontext.Value(value).Kind() {
	case 0, 'n':
		return ""
	case '"':
		text, _ := jsontext.AppendUnquote(nil, bytes.TrimSpace(value)) // Half an emoji becomes U+FFFD.
		return string(text)
	}
	compact := jsontext.Value(bytes.Clone(value))
	_ = compact.Compact() // What cannot be compacted stays as it is.
	return string(compact)
}
