package viewer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/pam/pam/internal/conversation/transcript"
)

// renderer is the only source of markup in the page's data. It parses no HTML,
// which so comes out as text.
var renderer = goldmark.New(
	goldmark.WithParser(transcript.NewParser(parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...))),
	goldmark.WithParserOptions(dialect...),
	goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
		extension.Strikethrough, extension.Linkify),
	goldmark.WithRendererOptions(html.WithHardWraps()),
)

// maxRenderedBytes is where a message is left as text, of which the page shows a part at a time.
const maxRenderedBytes = 500_000

// render returns Markdown as HTML, or "" for what is better shown as it is.
func render(markdown string) string {
	if len(markdown) > maxRenderedBytes || transcript.Tangled(markdown) || strings.ContainsFunc(markdown, isStandIn) {
		return ""
	}
	source := []byte(mask(markdown))
	document := renderer.Parser().Parse(text.NewReader(source))
	disarm(document, source)
	var out strings.Builder
	if renderer.Renderer().Render(&out, source, document) != nil {
		return ""
	}
	return unmask(out.String())
}

var harmless = regexp.MustCompile(`(?i)^(?:https?://|mailto:)`)

// disarm turns images into links, and links that leave the web into text.
func disarm(parent ast.Node, source []byte) {
	var next ast.Node
	for child := parent.FirstChild(); child != nil; child = next {
		next = child.NextSibling() // The child may be replaced.
		disarm(child, source)
		switch node := child.(type) {
		case *ast.AutoLink:
			if node.AutoLinkType == ast.AutoLinkURL && !harmless.Match(node.URL(source)) {
				parent.ReplaceChild(parent, node, literal(node.Label(source)))
			}
		case *ast.Link:
			relink(node, node.Destination)
		case *ast.Image:
			parent.InsertBefore(parent, node, literal([]byte("Image: ")))
			relink(node, node.Destination)
		case *ast.Heading:
			node.Level = min(node.Level+2, 6) // The page has the first two levels.
		}
	}
}

// relink replaces a node by a link with its text, or by its text and address.
func relink(node ast.Node, address []byte) {
	const maxShown = 200
	var replacement ast.Node = ast.NewDocument() // A document renders as its children alone.
	if harmless.Match(address) {
		link := ast.NewLink()
		link.Destination = address
		replacement = link
		if !node.HasChildren() {
			node.AppendChild(node, literal(address))
		}
	} else if len(address) > 0 && len(address) <= maxShown {
		node.AppendChild(node, literal(slices.Concat([]byte(" ("), util.UnescapePunctuations(address), []byte(")"))))
	}
	for node.HasChildren() {
		replacement.AppendChild(replacement, node.FirstChild())
	}
	node.Parent().ReplaceChild(node.Parent(), node, replacement)
}

func literal(text []byte) ast.Node {
	node := ast.NewString(text)
	node.SetRaw(true) // Escaped for HTML, but not read for Markdown's escapes.
	return node
}
