package gemini

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pam/pam/schemas"
)

// A rendering is an answer as a message needs it.
type rendering struct {
	markdown string
	// fingerprint depends on the words and files, not on how they are converted.
	fingerprint string
	links       []schemas.Citation
	files       []string
}

// render keeps HTML that cannot be converted as it is.
func (a answer) render() rendering {
	verbatim := func(text string) rendering { return rendering{markdown: text, fingerprint: fingerprint(text, "")} }
	if a.HTML == "" {
		return verbatim(a.Text)
	}
	page, err := html.Parse(strings.NewReader(a.HTML))
	if err != nil {
		return verbatim(a.HTML)
	}
	var r rendering
	words := textOf(page)
	r.prepare(page, false)
	r.fingerprint = fingerprint(words, strings.Join(r.files, "/"))

	// A converter locks itself at every node, so goroutines do not share one.
	c := converters.Get().(*converter.Converter)
	defer converters.Put(c)
	markdown, err := c.ConvertNode(page)
	if err != nil {
		return verbatim(a.HTML)
	}
	r.markdown = string(markdown)
	return r
}

// prepare gathers links and files, and replaces the images that Markdown could not show.
func (r *rendering) prepare(node *html.Node, inTable bool) {
	switch href, src := attribute(node.Attr, "href"), attribute(node.Attr, "src"); {
	case node.Type == html.TextNode && inTable:
		node.Data = strings.ReplaceAll(node.Data, "|", `\|`)
	case node.DataAtom == atom.A && strings.HasPrefix(href, "http"):
		r.links = append(r.links, schemas.Citation{Title: strings.TrimSpace(textOf(node)), URL: href})
	case node.DataAtom == atom.A && isLocal(href) && storedName.MatchString(href):
		r.files = append(r.files, unescapeName(href))
	case node.DataAtom == atom.Img && isLocal(src):
		if !strings.HasPrefix(src, "image_agent_tag_") {
			r.files = append(r.files, unescapeName(src))
		}
		node.Type, node.DataAtom, node.Data = html.TextNode, 0, attribute(node.Attr, "alt")
	case node.DataAtom == atom.Td, node.DataAtom == atom.Th:
		node.Attr = slices.DeleteFunc(node.Attr, isHugeSpan)
	// The converter would drop these with their text.
	case slices.Contains([]atom.Atom{atom.Textarea, atom.Noscript, atom.Iframe}, node.DataAtom):
		node.DataAtom, node.Data = atom.Span, "span"
	}
	for child := range node.ChildNodes() {
		r.prepare(child, inTable || node.DataAtom == atom.Table)
	}
}

// isHugeSpan finds what would have the converter fill memory with empty cells.
func isHugeSpan(a html.Attribute) bool {
	const maxSpan = 64
	span, _ := strconv.Atoi(a.Val) // What is no number spans one cell.
	return span > maxSpan && (a.Key == "colspan" || a.Key == "rowspan")
}

func textOf(node *html.Node) string {
	var text strings.Builder
	for within := range node.Descendants() {
		if within.Type == html.TextNode {
			text.WriteString(within.Data)
		}
	}
	return text.String()
}

// converters give back the Markdown that Gemini wrote: formulas and names such
// as snake_case get no backslashes, and "<" gets one only where it would open a tag.
var converters = sync.Pool{New: func() any {
	c := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithHorizontalRule("---"), commonmark.WithListEndComment(false)),
		strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal)),
	))
	// The converter sorts its renderers anew at every node, so one serves all six headings.
	c.Register.Renderer(renderHeading, converter.PriorityEarly)
	// Between these two, the base plugin writes angle brackets as entities.
	c.Register.TextTransformer(func(_ converter.Context, text string) string {
		return strings.ReplaceAll(text, "&", "&amp;")
	}, converter.PriorityEarly)
	c.Register.TextTransformer(func(_ converter.Context, text string) string {
		if !strings.Contains(text, "&") {
			return text
		}
		return tagOpening.ReplaceAllString(entities.Replace(text), `\$0`)
	}, converter.PriorityLate)
	return c
}}

// renderHeading replaces the library's, which without its escaping overwrites
// the letter before a final "#", as in "C#", and panics if there is none.
func renderHeading(ctx converter.Context, w converter.Writer, node *html.Node) converter.RenderStatus {
	if node.Type != html.ElementNode || !slices.Contains(headings, node.Data) {
		return converter.RenderTryNext
	}
	var content strings.Builder
	ctx.RenderChildNodes(ctx, &content, node)
	words := strings.FieldsFunc(strings.TrimSpace(content.String()), func(r rune) bool { return r == ' ' || r == '\n' || r == '\r' })
	if len(words) == 0 {
		return converter.RenderSuccess
	}
	// A last word that is all "#" would only close the heading.
	if last := &words[len(words)-1]; strings.Trim(*last, "#") == "" {
		*last = `\` + *last
	}
	level := int(node.Data[1] - '0')
	_, _ = w.WriteString("\n\n" + strings.Repeat("#", level) + " " + strings.Join(words, " ") + "\n\n") // It writes to memory.
	return converter.RenderSuccess
}

var (
	headings   = []string{"h1", "h2", "h3", "h4", "h5", "h6"}
	entities   = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
	tagOpening = regexp.MustCompile(`<[A-Za-z/!?]`)
)
