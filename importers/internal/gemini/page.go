package gemini

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pam/pam/importers/internal/source"
	"github.com/pam/pam/internal/jsonstream"
)

// htmlEntries yields Gemini's entries. An error is an ambiguous date.
func (e *export) htmlEntries(file *source.File) iter.Seq2[*entry, error] {
	return func(yield func(*entry, error) bool) {
		page, err := file.OpenText()
		if err != nil {
			e.out.Lose(file.Path, 0, err)
			return
		}
		defer page.Close()
		clock := &clock{export: e, offsets: map[string]time.Duration{}}
		number := 0
		for card, err := range cards(page) {
			number++
			switch {
			case err != nil:
				e.out.Lose(file.Path, 0, fmt.Errorf("from record %d on: %w", number, err))
			case card.product() == another:
				e.out.Skip(1, "activity record", otherProduct)
			default:
				entry, date := card.entry()
				var open *source.AmbiguityError
				if date == nil {
					e.out.Note(undated + " An export as JSON has times that can be read in every language.")
				} else {
					entry.Time, open = clock.instant(date)
				}
				if open != nil {
					open.Cause = fmt.Sprintf("%s, record %d: %s", file.Path, number, open.Cause)
					yield(nil, open)
					return
				}
				if !yield(entry, nil) {
					return
				}
			}
		}
	}
}

func (c *card) product() product {
	// The labels are translated, but the products come first.
	var products []string
	for i, l := range c.caption.lines {
		text := strings.TrimSpace(string(l.text))
		if i > 0 && l.bold || len(l.links) > 0 {
			break
		} else if i > 0 && text != "" {
			products = append(products, text)
		}
	}
	header := c.header.text()
	// Without a header, a caption in another layout may be all that names Gemini.
	if header == "" && len(products) == 0 && productName.MatchString(c.caption.text()) {
		return geminiApps
	}
	return productOf(header, products, len(c.chats()) > 0)
}

// title returns the body's first line.
func (c *card) title() string {
	if len(c.body.lines) == 0 {
		return ""
	}
	return unindent(string(c.body.lines[0].text))
}

// unindent takes from a line the white space that only lays out the page.
func unindent(line string) string {
	text := strings.TrimLeft(line, layoutSpace)
	margin := line[:len(line)-len(text)]
	if at := strings.LastIndexByte(margin, '\n'); at >= 0 {
		return strings.TrimRight(strings.ReplaceAll(text, margin[at:], "\n"), layoutSpace)
	}
	return text
}

const layoutSpace = " \t\r\n"

// chats reads only the caption: a prompt or an answer may link to any chat.
func (c *card) chats() []string {
	var e entry
	for _, l := range c.caption.lines {
		for _, link := range l.links {
			e.addChat(link)
		}
	}
	return e.Chats
}

// entry reads a body of title, subtitles, date and answers. The entry has no time yet.
func (c *card) entry() (*entry, *wallTime) {
	result := &entry{Chats: c.chats()}
	for _, l := range c.preview.lines {
		for _, link := range slices.Concat(l.media, l.links) {
			if isLocal(link) {
				result.Files = append(result.Files, unescapeName(link))
			}
		}
	}
	if len(c.body.lines) == 0 {
		return result, nil
	}
	result.Title = c.title()
	if marked := markedVerb.FindStringSubmatch(result.Title); marked != nil {
		result.MarkedVerb = marked[1]
	}

	var date *wallTime
	rest, isIndented := c.body.lines[1:], result.Title != string(c.body.lines[0].text)
	for ; len(rest) > 0 && date == nil && !rest[0].block; rest = rest[1:] {
		s := rest[0].subtitle()
		if isIndented {
			s.Name = unindent(s.Name)
		}
		date = parseWallTime(s.Name)
		if date == nil && s != (subtitle{}) {
			result.Subtitles = append(result.Subtitles, s)
		}
	}
	result.undated = c.linesBeforeAnswer()

	// Takeout's break between two answers has a block right after it. One that
	// Gemini wrote is followed by a newline.
	var answers [][]byte
	for i, l := range rest {
		switch {
		case len(bytes.TrimSpace(l.text)) == 0 && len(l.media) == 0:
		case len(answers) == 0 || l.block && rest[i-1].block && l.markup[0] == '<':
			answers = append(answers, l.markup)
		default:
			answers[len(answers)-1] = append(append(answers[len(answers)-1], "<br>"...), l.markup...)
		}
	}
	for _, markup := range answers {
		result.Answers = append(result.Answers, answer{HTML: string(markup)})
	}
	return result, date
}

// linesBeforeAnswer returns what the subtitles' text would be if the date could not be read.
func (c *card) linesBeforeAnswer() string {
	var e entry
	for _, l := range c.body.lines[1:] {
		if l.block {
			break
		}
		e.Subtitles = append(e.Subtitles, l.subtitle())
	}
	return e.subtitleText()
}

func (l *line) subtitle() subtitle {
	s := subtitle{Name: string(l.text)}
	if len(l.links) > 0 {
		s.URL = l.links[0]
	}
	if s.isUpload() {
		s.URL = unescapeName(s.URL)
	}
	return s
}

// A card is a record of My Activity's HTML, in its four cells.
type card struct {
	header, body, preview, caption cell
}

// A cell is a run of HTML, split at each <br> that is in no paragraph, list or table.
type cell struct {
	lines []*line
	depth int
}

type line struct {
	markup, text []byte
	links        []string
	media        []string
	// bold marks a label, and block an answer.
	bold, block bool
}

var errCutOff = errors.New("the page is cut off, as after an unfinished download")

// cards streams a page. An error comes last, with no card.
func cards(page io.Reader) iter.Seq2[*card, error] {
	return func(yield func(*card, error) bool) {
		tokens := html.NewTokenizer(page)
		tokens.SetMaxBuf(jsonstream.MaxRecord)
		var current *card
		var into *cell
		openDivs := 0 // within the card
		inBody := false
		var markup []byte
		for tokens.Next() != html.ErrorToken {
			if len(tokens.Raw()) >= jsonstream.MaxRecord {
				continue // It is not worth copying, since the error comes next.
			}
			markup = append(markup[:0], tokens.Raw()...) // Token overwrites it.
			token := tokens.Token()
			// A stray <textarea> in one answer must not swallow the cards after it.
			tokens.NextIsNotRawText()
			if token.DataAtom == atom.Body {
				inBody = token.Type == html.StartTagToken
			}
			if token.DataAtom == atom.Div && token.Type == html.EndTagToken {
				openDivs--
			} else if token.DataAtom == atom.Div {
				openDivs++
				classes := strings.Fields(attribute(token.Attr, "class"))
				if slices.Contains(classes, "outer-cell") {
					if current != nil && !yield(current, nil) {
						return
					}
					current, into, openDivs = &card{}, nil, 1
				} else if next := current.cellFor(classes); next != nil {
					into = next
					continue
				}
			}
			if into != nil && openDivs > 0 {
				into.add(token, markup)
			}
		}
		whole := current != nil && (openDivs <= 0 || !inBody && len(current.caption.lines) > 0)
		switch err := tokens.Err(); {
		case whole && !yield(current, nil):
		case errors.Is(err, html.ErrBufferExceeded):
			yield(nil, jsonstream.ErrTooLarge)
		case !errors.Is(err, io.EOF):
			yield(nil, err)
		case inBody || current != nil && !whole:
			yield(nil, errCutOff)
		}
	}
}

func (c *card) cellFor(classes []string) *cell {
	switch {
	case c == nil:
		return nil
	case slices.Contains(classes, "header-cell"):
		return &c.header
	case !slices.Contains(classes, "content-cell"):
		return nil
	case slices.Contains(classes, "mdl-typography--caption"):
		return &c.caption
	case slices.Contains(classes, "mdl-typography--text-right"):
		return &c.preview
	}
	return &c.body
}

func (c *cell) add(token html.Token, markup []byte) {
	if len(c.lines) == 0 {
		c.lines = append(c.lines, &line{})
	}
	l := c.lines[len(c.lines)-1]
	opens := token.Type != html.EndTagToken
	switch token.DataAtom {
	case atom.Br:
		if c.depth == 0 {
			c.lines = append(c.lines, &line{})
			return
		}
	case atom.P, atom.Ul, atom.Ol, atom.Table, atom.Pre, atom.Blockquote, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		l.block = true
		if opens {
			c.depth++
		} else {
			c.depth = max(c.depth-1, 0)
		}
	case atom.B:
		l.bold = true
	case atom.A:
		if href := attribute(token.Attr, "href"); href != "" {
			l.links = append(l.links, href)
		}
	case atom.Img, atom.Audio, atom.Video, atom.Source:
		if src := attribute(token.Attr, "src"); src != "" {
			l.media = append(l.media, src)
		}
	}
	l.markup = append(l.markup, markup...)
	if token.Type == html.TextToken {
		l.text = append(l.text, token.Data...)
	}
}

func (c *cell) text() string {
	var text strings.Builder
	for _, l := range c.lines {
		text.Write(l.text)
	}
	return strings.TrimSpace(text.String())
}

func attribute(attributes []html.Attribute, name string) string {
	for _, a := range attributes {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}
