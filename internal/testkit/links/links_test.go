// Package links checks that the manual's links lead somewhere.
package links

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// A page is what a Markdown file links to, and the anchors of its headings.
type page struct{ links, anchors []string }

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

// anchorOf follows GitHub, which numbers a heading that comes again.
func anchorOf(heading string, taken []string) string {
	base := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := base
	for n := 1; slices.Contains(taken, anchor); n++ {
		anchor = fmt.Sprintf("%s-%d", base, n)
	}
	return anchor
}

func parse(source []byte) (page, error) {
	var p page
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	err := ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			p.anchors = append(p.anchors, anchorOf(string(node.Lines().Value(source)), p.anchors))
		}
		return ast.WalkContinue, nil
	})
	return p, err
}

// readManual returns README.md and the pages under docs, by path.
func readManual(t *testing.T, root fs.FS) map[string]page {
	pages := map[string]page{}
	for _, top := range []string{"README.md", "docs"} {
		err := fs.WalkDir(root, top, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || path.Ext(name) != ".md" {
				return err
			}
			source, err := fs.ReadFile(root, name)
			if err != nil {
				return err
			}
			pages[name], err = parse(source)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return pages
}

// brokenLinks lists each relative link that leads to no file or to no heading, as "PAGE: LINK".
func brokenLinks(t *testing.T, root fs.FS) []string {
	pages := readManual(t, root)
	var broken []string
	for name, p := range pages {
		for _, link := range p.links {
			address, err := url.Parse(link)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if address.IsAbs() {
				continue
			}
			target := name
			if address.Path != "" {
				target = path.Join(path.Dir(name), address.Path)
			}
			_, err = fs.Stat(root, target)
			if err != nil || address.Fragment != "" && !slices.Contains(pages[target].anchors, address.Fragment) {
				broken = append(broken, name+": "+link)
			}
		}
	}
	slices.Sort(broken)
	return broken
}

func TestEveryLinkResolves(t *testing.T) {
	for _, link := range brokenLinks(t, os.DirFS("../../..")) {
		t.Errorf("%s leads nowhere", link)
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	const index = "docs/README.md"
	pages := readManual(t, os.DirFS("../../.."))
	for name := range pages {
		link, inDocs := strings.CutPrefix(name, "docs/")
		if inDocs && name != index && !slices.Contains(pages[index].links, link) {
			t.Errorf("%s does not link to %s", index, link)
		}
	}
}

func TestAMissingFileOrHeadingIsFound(t *testing.T) {
	got := brokenLinks(t, fstest.MapFS{
		"README.md": {Data: []byte("[a](docs/a.md#1-pam-fix) [b](docs/a.md#1-pam-fix-1) [c](docs/a.md#code) ![d](d.png) `[e](e.md)`")},
		"docs/a.md": {Data: []byte("# 1. `pam fix`\n# 1. `pam fix`\n```\n# code\n```\n[f](#gone) [g](../README.md) [h](https://h.test)")},
	})
	want := []string{"README.md: d.png", "README.md: docs/a.md#code", "docs/a.md: #gone"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
