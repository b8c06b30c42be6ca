package extract

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/pam/pam/internal/canon"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/privacy/hiddencopy"
	"github.com/pam/pam/internal/release"
	"github.com/pam/pam/internal/wording"
	"github.com/pam/pam/internal/wording/secrets"
	"github.com/pam/pam/internal/wording/terms"
	"github.com/pam/pam/schemas"
)

const longestFact = 1000

// Dropped counts the facts that a model gave and the bundle did not take.
type Dropped struct {
	Unquoted  int `json:"unquoted"`
	SmallTalk int `json:"small_talk"`
	Unsure    int `json:"unsure"`
	Secret    int `json:"secret"`
	Malformed int `json:"malformed"`
	Retracted int `json:"retracted"`
}

func (d *Dropped) add(more Dropped) {
	d.Unquoted += more.Unquoted
	d.SmallTalk += more.SmallTalk
	d.Unsure += more.Unsure
	d.Secret += more.Secret
	d.Malformed += more.Malformed
}

// check keeps the claims that the chunk bears out.
func (j *Job) check(c chunk, claims []claim, a *answer) {
	for _, claim := range claims {
		claim.Content = strings.Join(strings.Fields(strings.ToValidUTF8(claim.Content, "\ufffd")), " ")
		claim.Content = secrets.Redact(claim.Content, j.reader.apiKey)
		source, quoted := c.sourceOf(claim)
		switch score, sure := claim.score(); {
		case !isStatement(claim.Content):
			a.dropped.Malformed++
		case !quoted || c.borrowed(claim.Content, source):
			a.dropped.Unquoted++
		case claim.smallTalk(source):
			a.dropped.SmallTalk++
		case strings.Contains(claim.Content, hiddencopy.Mark):
			a.dropped.Secret++
		case !sure:
			a.dropped.Unsure++
		default:
			a.facts = append(a.facts, j.memory(c, source, claim, score))
		}
	}
}

// isStatement reports whether a text could be a fact: it has words, is short, and asks nothing.
func isStatement(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return strings.ContainsFunc(text, unicode.IsLetter) && len(text) <= longestFact && !strings.ContainsRune("?？؟", last)
}

// borrowed reports whether a fact is made of what the assistant said elsewhere, and only pinned to the source.
// A small model does that with the answer to a question that it quotes. That a fact has no word of its quote
// proves nothing, since it may be implied, be in another language, or agree with what was said just before.
func (c chunk) borrowed(content string, source passage) bool {
	const fewest = 3
	var own, others []string
	for _, p := range c.passages {
		own = append(own, terms.Of(p.text)...)
		others = append(others, terms.Of(p.before)...)
	}
	own = append(own, terms.Of(source.before)...)
	all, taken := terms.Of(content), 0
	for _, term := range all {
		if slices.Contains(others, term) && !slices.Contains(own, term) {
			taken++
		}
	}
	return taken >= fewest && 3*taken > 2*len(all)
}

// smallTalk reports whether a claim is about the conversation and not the person. A small model writes
// one for nearly every message, such as "Agrees with the speaker" for "Me too!".
func (c claim) smallTalk(source passage) bool {
	if wording.Narrates(c.Content) {
		// "Asks for metric units" is a fact if they said so.
		return !isStatement(c.Quote) || !shareTerm(c.Content, c.Quote)
	}
	// A word or two imply nothing that they do not say.
	const fewest = 2
	said := source.text + "\n" + source.before
	return len(terms.Of(said)) < fewest && !shareTerm(c.Content, said)
}

func shareTerm(a, b string) bool {
	others := terms.Of(b)
	return slices.ContainsFunc(terms.Of(a), func(term string) bool { return slices.Contains(others, term) })
}

func (j *Job) memory(c chunk, source passage, claim claim, score float64) schemas.Memory {
	now := schemas.NewTimestamp(time.Now().Truncate(time.Second))
	return schemas.Memory{
		Type: claim.kind(), Status: schemas.StatusActive,
		Content: claim.Content, ContentHash: schemas.ContentHash(claim.Content),
		Confidence: schemas.Confidence{Initial: &score, Current: &score, DecayModel: "time_exponential"},
		Temporal:   schemas.Temporal{CreatedAt: cmp.Or(source.at, now)},
		Provenance: schemas.Provenance{
			Platform: c.entry.Platform, PlatformUserID: c.account, ConversationRef: c.entry.ID, MessageRef: source.message,
			ExtractionMethod: schemas.MethodInference, ExtractedAt: now, Extractor: release.Agent,
		},
		Metadata: schemas.Metadata{
			Project: c.project, DateUnknown: source.at == "",
			Extra: map[string]json.RawMessage{"extracted_by": jsonedit.String(j.client.Model)},
		},
	}
}

var types = []schemas.MemoryType{
	schemas.TypeFact, schemas.TypePreference, schemas.TypeSkill, schemas.TypeContext, schemas.TypeRelationship,
	schemas.TypeGoal, schemas.TypeInstruction, schemas.TypeIdentity, schemas.TypeEnvironment, schemas.TypeProject,
}

func (c claim) kind() schemas.MemoryType {
	label := canon.Normalize(cmp.Or(c.Type, c.Category))
	if slices.Contains(types, schemas.MemoryType(label)) {
		return schemas.MemoryType(label)
	}
	if kind, ok := wording.TypeOfHeading(strings.ReplaceAll(label, "_", " ")); ok {
		return kind
	}
	return wording.Classify(c.Content)
}

// A band is the range of confidence that Bobo gives to facts of one basis.
type band struct {
	basis     string
	low, high float64
}

var bands = []band{{"stated", 0.9, 1}, {"implied", 0.7, 0.8}, {"inferred", 0.5, 0.6}}

// score puts the model's confidence within the band of its basis or, without
// one, within the highest band that it reaches. Sure is false below all bands.
func (c claim) score() (score float64, sure bool) {
	lowest := bands[len(bands)-1].low
	if c.Confidence.given && !(c.Confidence.value >= lowest) {
		return 0, false
	}
	score = c.Confidence.value
	if !c.Confidence.given || score > 1 {
		score = lowest
	}
	i := slices.IndexFunc(bands, func(b band) bool { return b.basis == canon.Normalize(c.Basis) })
	if i < 0 {
		i = slices.IndexFunc(bands, func(b band) bool { return score >= b.low })
	}
	return min(max(score, bands[i].low), bands[i].high), true
}

// sourceOf returns the passage in which the person wrote a claim's quote.
// Models miscount, so the message's number only settles a tie.
func (c chunk) sourceOf(claim claim) (source passage, found bool) {
	words := messageNumber.ReplaceAllString(claim.Quote, "")
	if len(wording.Words(withoutMarks.Replace(words))) == 0 {
		return source, false // Every message has an "I" or a "the".
	}
	quote := normalWords(words)
	for i, p := range c.passages {
		if (!found || claim.Message.value == float64(i+1)) && strings.Contains(normalWords(p.text), quote) {
			source, found = p, true
		}
	}
	return source, found
}

var (
	withoutMarks = strings.NewReplacer(secrets.Mark, " ", hiddencopy.Mark, " ")
	// A model may copy a message's number from the input along with its words.
	messageNumber = regexp.MustCompile(`^[\s"{]*\d+"?:[\s"]+`)
)

// normalWords is a text's words with a space on each side, so that a quote matches
// whole words, whatever their case and punctuation.
func normalWords(text string) string {
	var spaced strings.Builder
	for _, r := range canon.Normalize(text) {
		switch {
		case wording.Unspaced(r):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.In(r, unicode.L, unicode.N, unicode.M):
			spaced.WriteRune(r)
		case r != '\'' && r != '’': // "I can" is no quote of "I can't".
			spaced.WriteByte(' ')
		}
	}
	return " " + strings.Join(strings.Fields(spaced.String()), " ") + " "
}

const (
	knownPerChunk = 10
	longestKnown  = 200
	// A word that more memories than this have does not tell them apart.
	commonWord = 500
)

// knownFacts finds the memories that a text may repeat, so that the model can reuse their wording.
type knownFacts struct {
	memories []*schemas.Memory
	words    []int // how many each has
	byWord   map[string][]int
}

// indexKnown takes memories that may leave the bundle, the most trusted first.
func indexKnown(memories []*schemas.Memory) knownFacts {
	k := knownFacts{memories, make([]int, len(memories)), map[string][]int{}}
	for i, m := range memories {
		if len(m.Content) > longestKnown || m.Metadata.Subject != "" {
			continue
		}
		for _, word := range wording.Words(m.Content) {
			k.byWord[word] = append(k.byWord[word], i)
			k.words[i]++
		}
	}
	return k
}

// near returns the texts of the memories that have at least half of their words in the passages.
func (k knownFacts) near(passages []passage, project string) (texts []string) {
	var all strings.Builder
	for _, p := range passages {
		all.WriteString(p.text + "\n")
	}
	shared := map[int]int{}
	for _, word := range wording.Words(all.String()) {
		if holders := k.byWord[word]; len(holders) <= commonWord {
			for _, i := range holders {
				shared[i]++
			}
		}
	}
	maps.DeleteFunc(shared, func(i, words int) bool {
		scope := k.memories[i].Metadata.Project
		return 2*words < k.words[i] || scope != "" && scope != project
	})
	ranked := slices.SortedFunc(maps.Keys(shared), func(a, b int) int { return cmp.Or(shared[b]-shared[a], a-b) })
	for _, i := range ranked[:min(len(ranked), knownPerChunk)] {
		texts = append(texts, k.memories[i].Content)
	}
	return texts
}
