package viewer

import (
	"html"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// Markdown takes signs out of what it was never meant to read: formulas, Windows paths, a[i](x).
// Before parsing, each such sign is masked by a stand-in that means nothing to the parser, and the HTML gets it back.
// The stand-ins are Unicode's noncharacters, which are set aside for such use.
const (
	maskedSigns  = "\\*_~|[]()<>&$#!:@.-+=\n"
	firstStandIn = '\ufdd0'
	lastStandIn  = '\ufdef'
	// A formula starts with a sign because the parser calls its extensions only there.
	formulaStart = "$\ufdee"
	formulaEnd   = "\ufdef"
)

var masker, unmasker = func() (*strings.Replacer, *strings.Replacer) {
	var there []string
	back := []string{formulaStart, "", formulaEnd, ""}
	for i, sign := range maskedSigns {
		standIn := string(firstStandIn + rune(i))
		there = append(there, string(sign), standIn)
		back = append(back, standIn, html.EscapeString(string(sign)))
	}
	return strings.NewReplacer(there...), strings.NewReplacer(back...)
}()

// unmask spares most texts the replacer, which is slow.
func unmask(text string) string {
	const standInsBegin = "\xef\xb7" // These are the first bytes of each.
	if !strings.Contains(text, standInsBegin) {
		return text
	}
	return unmasker.Replace(text)
}

func isStandIn(r rune) bool { return r >= firstStandIn && r <= lastStandIn }

// mask returns Markdown in which the signs that are no markup are masked. Blocks of code need no such help.
func mask(markdown string) string {
	if !strings.ContainsAny(markdown, `\$|[`) {
		return markdown
	}
	var out strings.Builder
	done := 0
	for _, code := range codeBlocks(markdown) {
		maskProse(&out, markdown[done:code.Start])
		out.WriteString(markdown[code.Start:code.Stop])
		done = code.Stop
	}
	maskProse(&out, markdown[done:])
	return out.String()
}

// codeBlocks returns where the fenced code is, in order.
func codeBlocks(markdown string) (blocks []text.Segment) {
	if !strings.Contains(markdown, "```") && !strings.Contains(markdown, "~~~") {
		return nil
	}
	document := renderer.Parser().Parse(text.NewReader([]byte(markdown)))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // This function gives no error.
		if entering && node.Kind() == ast.KindFencedCodeBlock && node.Lines().Len() > 0 {
			lines := node.Lines()
			blocks = append(blocks, text.NewSegment(lines.At(0).Start, lines.At(lines.Len()-1).Stop))
		}
		return ast.WalkContinue, nil
	})
	return blocks
}

// maskProse goes from one place that may need masking to the next.
func maskProse(out *strings.Builder, prose string) {
	for at := 0; at < len(prose); {
		masked, length := maskAt(prose, at)
		out.WriteString(masked)
		at += length
	}
}

var (
	codeSpan   = regexp.MustCompile("^(?:`[^`\n]+`|``[^`\n](?:`?[^`\n])*``|`+)")
	webAddress = regexp.MustCompile(`^https?://[^\s|<>()\[\]]*`)
	// A backslash before a letter or a digit, or after a drive, escapes nothing. It shows that its word is a path, a pattern or TeX.
	literalBackslash = regexp.MustCompile(`(?:^|[^\\])(?:\\\\)*\\[\pL\d]|\b[A-Z]:\\(?:[^\\]|$)`)
)

// maskAt returns what to write for the text that starts at a place, and how many bytes that covers.
func maskAt(prose string, at int) (masked string, length int) {
	before, rest := prose[:at], prose[at:]
	switch rest[0] {
	case '`':
		// In a table a bar would end the cell, even within code.
		span := codeSpan.FindString(rest)
		pieces := strings.Split(span, `\|`)
		for i, piece := range pieces {
			pieces[i] = strings.ReplaceAll(piece, "|", masker.Replace("|"))
		}
		return strings.Join(pieces, `\|`), len(span)
	case 'h':
		if strings.HasPrefix(rest, "http") && webAddress.MatchString(rest) {
			address := webAddress.FindString(rest)
			return address, len(address)
		}
	case '$', '\\':
		if formula := formulaAt(before, rest); formula != "" {
			return formulaStart + masker.Replace(withoutMargin(formula, lastLine(before))) + formulaEnd, len(formula)
		}
		if rest[0] == '$' {
			dollars := len(rest) - len(strings.TrimLeft(rest, "$"))
			return rest[:dollars], dollars
		}
		if literalBackslash.MatchString(wordAround(before, rest)) {
			return masker.Replace(`\`), 1
		}
		escape := rest[:min(2, len(rest))]
		return escape, len(escape)
	case ']':
		if isNoLink(lastLine(before), rest) {
			return "]" + masker.Replace(rest[1:2]), 2
		}
	}
	return rest[:1], 1
}

// reach bounds how far a rule looks around a sign, so that masking takes linear time.
const reach = 200

func lastLine(before string) string {
	before = before[max(0, len(before)-reach):]
	return before[strings.LastIndexByte(before, '\n')+1:]
}

func wordAround(before, rest string) string {
	before, rest = lastLine(before), rest[:min(len(rest), reach)]
	if end := strings.IndexAny(rest, " \t\r\n"); end >= 0 {
		rest = rest[:end]
	}
	return before[strings.LastIndexAny(before, " \t")+1:] + rest
}

var (
	subscript   = regexp.MustCompile(`[A-Za-z0-9\])]\[[^\[\]]*$`)
	hasAddress  = regexp.MustCompile(`(?i)^\][(:] *<?(?:[a-z]+://|mailto:)`)
	lineMargins = regexp.MustCompile(`^[ \t>]*`)
)

// isNoLink tells whether a closing bracket only looks like that of a link, as in "handlers[i](event)" or "[Verse]: softly".
func isNoLink(line, rest string) bool {
	if hasAddress.MatchString(rest) {
		return false
	}
	return strings.HasPrefix(rest, "]:") || strings.HasPrefix(rest, "](") && subscript.MatchString(line)
}

// withoutMargin takes from a formula's later lines the indent and the quotation marks of the line on which it starts.
func withoutMargin(formula, line string) string {
	return strings.ReplaceAll(formula, "\n"+lineMargins.FindString(line), "\n")
}
