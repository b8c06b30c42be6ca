package graph

import (
	"strings"

	"github.com/pam/pam/internal/text/lazy"
	"github.com/pam/pam/schemas"
)

const roles = `(?:best |close |older |younger |ex |step|grand)?(?:sister|brother|sibling|mother|father|parent|son|daughter|child|wife|` +
	`husband|spouse|partner|girlfriend|boyfriend|aunt|uncle|cousin|niece|nephew|friend|neighbou?r|colleague|coworker|manager|boss|` +
	`mentor|teacher|student|doctor|client|pet|dog|cat)`

// phrasings make an English sentence of a relation's words. The first that matches counts. Words
// that match none are taken for a verb, as the server asks, and so are those of other languages.
var phrasings = []struct {
	words *lazy.Regexp
	// sentence has {from} and {to} for the ends, and {1} for the group of words.
	sentence string
	isRole   bool
}{
	{lazy.Compile(`^(?:is )?(?:an? |the )?(` + roles + `) (?:of|to)$`), "{from} is {to}'s {1}", true},
	{lazy.Compile(`^has (?:an? )?(` + roles + `)$`), "{to} is {from}'s {1}", true},
	// A bare noun does not say which of the two has the role.
	{lazy.Compile(`^(` + roles + `)$`), "{from} is connected to {to} ({1})", true},
	{lazy.Compile(`^(?:is )?(` + roles + `s? with|(?:married|engaged) to)$`), "{from} is {1} {to}", true},
	{lazy.Compile(`^(?:is )?((?:member|employee|user|fan|customer) of)$`), "{from} is {a} {1} {to}", false},
	{lazy.Compile(`^((?:is|are|was|were|has|had|can|will|\S*[^s ]s)(?: .*)?)$`), "{from} {1} {to}", false},
	{lazy.Compile(`^(born .*)$`), "{from} was {1} {to}", false},
	{lazy.Compile(`^(.* (?:of|by)|\S+ing(?: .*)?|(?:located|based|interested|related|connected|employed|involved|skilled|enrolled|` +
		`assigned|associated|affiliated|written|built|hosted|deployed|used|allergic|responsible|similar|familiar|fluent|` +
		`proficient|expert|compatible|dependent) .*)$`), "{from} is {1} {to}", false},
	{lazy.Compile(`^(.*)$`), "{from} {1} {to}", false},
}

var camelHump = lazy.Compile(`(\p{Ll})(\p{Lu})`)

// statement words a relation. One that touches the person is about them, and any other is about where it starts.
func (g *Graph) statement(line *Line) (m schemas.Memory) {
	words := strings.NewReplacer("_", " ", "-", " ").Replace(camelHump.ReplaceAllString(line.RelationType, "$1 $2"))
	words = strings.ToLower(strings.Join(strings.Fields(words), " "))
	for _, p := range phrasings {
		match := p.words.FindStringSubmatch(words)
		if match == nil {
			continue
		}
		article := "a"
		if strings.HasPrefix(match[1], "e") {
			article = "an"
		}
		fill := strings.NewReplacer("{from}", g.call(line.From), "{to}", g.call(line.To), "{1}", match[1], "{a}", article)
		m.Content = fill.Replace(p.sentence) + "."
		if p.isRole {
			m.Type = schemas.TypeRelationship
		}
		break
	}
	if rest, found := strings.CutPrefix(m.Content, "the user"); found {
		m.Content = "The user" + rest
	}
	switch {
	case g.owners[line.From], g.owners[line.To]:
	case g.isProject(line.From):
		m.Metadata.Project = Spoken(line.From)
	default:
		m.Metadata.Subject = Spoken(line.From)
	}
	return m
}

func (g *Graph) call(name string) string {
	if g.owners[name] {
		return "the user"
	}
	return Spoken(name)
}
