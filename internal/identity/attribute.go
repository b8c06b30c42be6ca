package identity

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"

	"github.com/pam/pam/schemas"
)

// The attributes that more than one platform has a place for.
const (
	PreferredName = "preferred_name"
	Timezone      = "timezone"
	BirthDate     = "birth_date"
	BirthTime     = "birth_time"
	BirthPlace    = "birth_place"
	Occupation    = "occupation"
)

var (
	synonyms = map[string]string{
		"name": PreferredName, "time_zone": Timezone, "tz": Timezone,
		"birthday": BirthDate, "birthdate": BirthDate, "date_of_birth": BirthDate, "dob": BirthDate,
		"time_of_birth": BirthTime, "birthplace": BirthPlace, "place_of_birth": BirthPlace,
		"role": Occupation, "job": Occupation, "job_title": Occupation, "profession": Occupation,
	}
	american  = strings.NewReplacer("favourite", "favorite", "colour", "color")
	camelHump = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
)

func labelWords(key string) []string {
	if strings.ContainsFunc(key, unicode.IsUpper) { // A purge asks this of every name in a conversation's JSON.
		key = camelHump.ReplaceAllString(key, "$1 $2")
	}
	return strings.FieldsFunc(strings.ToLower(key), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark, unicode.So) && r != '+'
	})
}

// Attribute returns the attribute that a key stands for: "Time zone" and
// "timeZone" are both "timezone".
func Attribute(key string) string {
	name := american.Replace(strings.Join(labelWords(key), "_"))
	return cmp.Or(synonyms[name], name, key)
}

// Label spells a key for people, with neither punctuation nor line breaks.
func Label(key string) string {
	if key == PreferredName {
		return "Name"
	}
	label := []rune(cmp.Or(strings.Join(labelWords(key), " "), "other"))
	label[0] = unicode.ToUpper(label[0])
	return string(label)
}

// Value returns the value of a memory's attribute, if it has both. Where the
// person has edited the text, the text counts and not metadata.value.
func Value(m *schemas.Memory) (string, bool) {
	if m.Metadata.Attribute == "" || m.Metadata.Value == "" {
		return "", false
	}
	if FormerHashes(m) == nil {
		return m.Metadata.Value, true
	}
	_, value, found := strings.Cut(Statement(m), ": ")
	return value, found && value != ""
}

// SetSubject makes a memory one about somebody else. The text says so too,
// since other tools do not know metadata.subject.
func SetSubject(m *schemas.Memory, subject string) {
	m.Metadata.Subject, m.Content = subject, about(subject)+m.Content
}

// Statement returns a memory's text without what SetSubject put before it.
func Statement(m *schemas.Memory) string {
	return strings.TrimPrefix(m.Content, about(m.Metadata.Subject))
}

func about(subject string) string { return "About " + subject + ": " }
