package secrets

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/pam/pam/internal/text/lazy"
)

// secret returns the secret that begins at a place, or an empty span.
func (p place) secret() span {
	if p.kind == "seed" {
		return p.wordList(12)
	}
	value, quoted := quotation(p.rest)
	if !quoted {
		value = span{0, len(firstWord(p.rest))}
		if strings.HasPrefix(p.rest, "(") || startsEastAsian(p.rest) {
			return span{}
		}
		if end := strings.IndexByte(p.rest[:value.end], '&'); end > 0 && strings.Contains(p.rest[end:value.end], "=") {
			value.end = end // The next parameter of a URL follows.
		}
	}
	word, after := p.rest[value.start:value.end], strings.TrimLeft(p.rest[value.end:], " ")
	if phrase := p.passphrase(); !quoted && phrase.end > 0 {
		return phrase
	}
	if p.kind == "code" && p.direct() && keyed.MatchString(word) {
		return value
	}
	if len(word) < 3 || !p.accepts(word, after, quoted) || refersToSecret.MatchString(word) || technical.MatchString(word) {
		return span{}
	}
	return value
}

func (p place) accepts(word, after string, quoted bool) bool {
	digits := countDigits(word) == len(word)
	switch {
	case digits && listed("unit", firstWord(after)):
		return false
	case listed("kept", firstWord(after)):
		return false
	case p.kind == "token":
		// A key or token may be anything, so only a long and random value counts.
		isID := uuid.Validate(word) == nil || strings.EqualFold(p.name, "key") && commitHash.MatchString(word)
		return p.linked && len(word) >= 20 && random(word) && !isID
	case p.kind == "code":
		return p.direct() && digits && len(word) <= 10
	case p.kind == "pin":
		return digits && p.isPIN(word, after)
	case !p.direct():
		return len(p.between) <= 3 && len(word) >= 8 && ornate(word)
	case digits:
		return len(word) >= 6 || len(word) >= 4 && p.linked && p.kind != "key"
	case quoted && p.describesOwn():
		words := strings.Fields(word)
		isProse := len(words) > 1 && listed("remark", words[0]) && anyListed("grammar", words)
		return !isRemark(word) && !isProse && (p.linked && p.kind != "key" || !strings.Contains(word, " "))
	case p.kind == "key":
		hasBody := slices.ContainsFunc(strings.FieldsFunc(word, unicode.IsPunct), func(s string) bool { return len(s) >= 6 && mixed(s) })
		return hasBody || ornate(word) || len(word) >= 16 && random(word)
	}
	// In "the password prompt is Windows11 style" the label is not the subject, and the word not the end.
	aboutOther := !p.describesOwn() && !endsClause(after) && !ornate(word) && !startsEastAsian(p.name)
	return madeUp(word) && (p.linked || len(word) >= 6) && !aboutOther || p.isPlainPassword(word, after)
}

// describesOwn reports whether the words since the label only say what the secret is for.
func (p place) describesOwn() bool {
	return len(p.between) == 0 || listed("for", p.between[0]) || listed("owner", p.between[0]) || strings.HasPrefix(p.between[0], "(")
}

// isPlainPassword tells "my password is swordfish" from "a password is useful". The word must end its clause.
func (p place) isPlainPassword(word, after string) bool {
	if !p.linked || !p.describesOwn() || !endsClause(after) || isRemark(word) || strings.EqualFold(p.name, "passwords") {
		return false
	}
	if strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune("-_!", r) }) {
		return false
	}
	first, _ := utf8.DecodeRuneInString(word)
	owner := lastWords(p.before, 3)
	switch {
	case p.assigned:
		return true
	case p.link == "to":
		return anyListed("change", lastWords(p.before, 4))
	}
	return unicode.IsUpper(first) || len(owner) == 0 && p.link == "is" || startsEastAsian(p.name) || anyListed("owner", owner)
}

func endsClause(after string) bool {
	r, _ := utf8.DecodeRuneInString(after)
	return after == "" || strings.ContainsRune(".,;)\"\r\n。，", r) || listed("and", firstWord(after))
}

// isRemark reports whether a word describes a secret instead of being one.
func isRemark(word string) bool {
	word = strings.TrimRight(word, "!")
	inflected := word == strings.ToLower(word) || strings.Contains(word, "-") || strings.HasSuffix(word, "ed")
	return listed("remark", word) || listed("grammar", word) ||
		inflected && endsInListed("ending", word) && !strings.ContainsAny(word, " 0123456789")
}

// isPIN tells a PIN from a chip's pin and from an Indian postal code, which has six digits.
func (p place) isPIN(digits, after string) bool {
	near := slices.Concat(lastWords(p.before, 6), p.between, lastWords(after[:min(len(after), 24)], 3))
	locks := anyListed("lock", near)
	switch {
	case len(digits) < 4 || len(digits) > 8 || !p.direct() || anyListed("postal", near) && !locks:
		return false
	case len(digits) == 6 && digits[0] != '0' && !locks:
		return p.linked && p.text != "pin code" && p.text != "pincode"
	}
	return p.linked || locks || p.name != "pin" && p.name != "Pin"
}

// passphrase returns a few English nouns in a row, as in "my password is maple drum violet anchor".
func (p place) passphrase() span {
	if !p.linked || p.link == "to" || p.text != "password" && p.kind != "passphrase" {
		return span{}
	}
	list := p.wordList(4)
	words := strings.Fields(p.rest[list.start:list.end])
	if len(words) == 0 || !p.assigned && p.link != "is" || !endsClause(p.rest[list.end:]) {
		return span{}
	}
	if strings.Contains(p.rest[:list.end], ",") || endsInListed("ending", words[0]) || anyListed("remark", words[1:]) {
		return span{}
	}
	// A passphrase is expected to have several words. After "password" they must look even less like prose.
	if p.kind == "password" && (!anyListed("owner", lastWords(p.before, 3)) || slices.ContainsFunc(words[1:], isRemark)) {
		return span{}
	}
	return list
}

var listedWord = lazy.Compile(`^(?:,? +|,|\n)?(?:\d{1,2}[.)] ?)?([a-z]{3,10})\b`)

// wordList returns a run of at least so many words that has no grammar, as a recovery phrase has none.
func (p place) wordList(least int) span {
	start := len(p.rest) - len(strings.TrimLeft(p.rest, `"'“«「`))
	end, count := start, 0
	for ; count < 24; count++ {
		match := listedWord.FindStringSubmatch(p.rest[end:])
		if match == nil || listed("grammar", match[1]) {
			break
		}
		end += len(match[0])
	}
	if count < least || !p.direct() {
		return span{}
	}
	return span{start, end}
}

var quotationMarks = map[rune]string{'"': `"`, '\'': "'", '“': "”", '‘': "’", '„': "“”", '«': "»", '「': "」", '『': "』"}

// quotation returns what stands in the quotation marks that begin a text, if any do.
func quotation(text string) (span, bool) {
	const longest = 200
	mark, size := utf8.DecodeRuneInString(text)
	length := strings.IndexAny(text[size:], quotationMarks[mark]+"\n")
	if quotationMarks[mark] == "" || length < 0 || length > longest || text[size+length] == '\n' {
		return span{}, false
	}
	inside := text[size : size+length]
	start := size + length - len(strings.TrimLeft(inside, " "))
	return span{start, start + len(strings.TrimSpace(inside))}, true
}

var (
	// refersToSecret matches what stands in for a secret: a variable, a call, a path, an address, a mask or our own mark.
	refersToSecret = lazy.Compile(`^(?:[\[<{]|\$[{(]|\$[A-Za-z_]+$|%\w+%?$|[*•xX.…]+$|[A-Z][A-Z0-9]*(?:_[A-Z][A-Z0-9]*)+$|` +
		`[a-z_][A-Za-z_.]*[(\[]|[A-Za-z_]+(?:\.[A-Za-z_][A-Za-z0-9_]*){2,}$|\w+://|` +
		`(?:~|\.\.?)?/[a-z.]+/|[\w.+-]+@[\w-]+\.[a-z.]+$|(?i:your)[-_ ])`)
	// technical matches the names, versions, dates and measures that mix letters and digits without being made up.
	technical = lazy.Compile(`(?i)^(?:(?:sha|md|aes|rsa|ed|x|hs|rs|es|base|utf|oauth|wpa|tls|pbkdf|argon|fido|pkcs|iso|rfc|nist|` +
		`ipv|chacha|secp)[-#]?\d+(?:id|i|d|url|k1|r1)?(?:-\w+)*|` +
		`(?:1password|keepass(?:xc|2)?|bitwarden|lastpass|dashlane|[2m]fa)(?:-\pL+)?|` +
		`v?\d+(?:[./-]\d+)+|\d+\+?(?:-\pL+)+|\d+(?:st|nd|rd|th|bit|chars?))$`)
	// keyed matches a code with a keypad's other keys, or the three turns of a dial.
	keyed      = lazy.Compile(`^(?:[#*]\d{3,10}[#*]?|\d{3,10}[#*]|\d\d?-\d\d?-\d\d?)$`)
	commitHash = lazy.Compile(`^[0-9a-f]{40}$`)
)

func mixed(word string) bool {
	return strings.ContainsFunc(word, isDigit) && strings.ContainsFunc(word, unicode.IsLetter)
}

// madeUp reports whether a word is in no dictionary.
func madeUp(word string) bool {
	symbols := strings.ContainsAny(strings.TrimRight(word, "!"), "!@#$%^&*+") && strings.ContainsFunc(word, unicode.IsLetter)
	return len(word) >= 4 && (mixed(word) || symbols) || len(word) >= 8 && random(word)
}

// ornate reports whether a word has all that a rule for passwords asks for.
func ornate(word string) bool { return mixed(word) && strings.ContainsAny(word, "!@#$%^&*") }

// random reports whether a word often changes between digits, small letters and capitals, as no name does.
func random(word string) bool {
	changes, last := 0, rune(0)
	for _, r := range word {
		if isDigit(r) && unicode.IsLetter(last) || unicode.IsLetter(r) && isDigit(last) || unicode.IsUpper(r) && unicode.IsLower(last) {
			changes++
		}
		last = r
	}
	return changes >= 4 && changes*6 >= len(word) && !strings.Contains(word, " ")
}
