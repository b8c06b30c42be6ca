// Package lazy compiles a regular expression when it is first used. The packages that read
// wording have hundreds, and compiling them all would double the time that pam takes to start.
package lazy

import (
	"regexp"
	"sync"
	"testing"
)

// A Regexp has those methods of [regexp.Regexp] that we use.
type Regexp struct{ compiled func() *regexp.Regexp }

// Compile is [regexp.MustCompile], put off.
func Compile(expression string) *Regexp { return Build(func() string { return expression }) }

// Build also puts off writing the expression. A test compiles it at once, so that no faulty one goes unnoticed.
func Build(expression func() string) *Regexp {
	r := &Regexp{sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression()) })}
	if testing.Testing() {
		r.compiled()
	}
	return r
}

// FindAllString is [regexp.Regexp.FindAllString].
func (r *Regexp) FindAllString(text string, n int) []string {
	return r.compiled().FindAllString(text, n)
}

// FindAllStringIndex is [regexp.Regexp.FindAllStringIndex].
func (r *Regexp) FindAllStringIndex(text string, n int) [][]int {
	return r.compiled().FindAllStringIndex(text, n)
}

// FindAllStringSubmatchIndex is [regexp.Regexp.FindAllStringSubmatchIndex].
func (r *Regexp) FindAllStringSubmatchIndex(text string, n int) [][]int {
	return r.compiled().FindAllStringSubmatchIndex(text, n)
}

// FindString is [regexp.Regexp.FindString].
func (r *Regexp) FindString(text string) string {
	return r.compiled().FindString(text)
}

// FindStringIndex is [regexp.Regexp.FindStringIndex].
func (r *Regexp) FindStringIndex(text string) []int {
	return r.compiled().FindStringIndex(text)
}

// FindStringSubmatch is [regexp.Regexp.FindStringSubmatch].
func (r *Regexp) FindStringSubmatch(text string) []string {
	return r.compiled().FindStringSubmatch(text)
}

// FindStringSubmatchIndex is [regexp.Regexp.FindStringSubmatchIndex].
func (r *Regexp) FindStringSubmatchIndex(text string) []int {
	return r.compiled().FindStringSubmatchIndex(text)
}

// Match is [regexp.Regexp.Match].
func (r *Regexp) Match(text []byte) bool {
	return r.compiled().Match(text)
}

// MatchString is [regexp.Regexp.MatchString].
func (r *Regexp) MatchString(text string) bool {
	return r.compiled().MatchString(text)
}

// ReplaceAllString is [regexp.Regexp.ReplaceAllString].
func (r *Regexp) ReplaceAllString(text, template string) string {
	return r.compiled().ReplaceAllString(text, template)
}

// ReplaceAllStringFunc is [regexp.Regexp.ReplaceAllStringFunc].
func (r *Regexp) ReplaceAllStringFunc(text string, replace func(string) string) string {
	return r.compiled().ReplaceAllStringFunc(text, replace)
}

// Split is [regexp.Regexp.Split].
func (r *Regexp) Split(text string, n int) []string {
	return r.compiled().Split(text, n)
}
