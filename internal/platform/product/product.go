// Package product spells the names of platforms as their makers do, for sentences and pages.
package product

import (
	"maps"
	"unicode"
	"unicode/utf8"
)

// labels has the platforms and sources that are not spelled with just a capital.
var labels = map[string]string{
	"agents":      "Coding agents",
	"chatgpt":     "ChatGPT",
	"claude-code": "Claude Code",
	"deepseek":    "DeepSeek",
	"gemini-cli":  "Gemini CLI",
	"le-chat":     "Le Chat",
	"mcp":         "MCP",
	"openclaw":    "OpenClaw",
	"text":        "text",
}

// Label returns a platform's name as people know it.
func Label(platform string) string {
	if label, ok := labels[platform]; ok || platform == "" {
		return label
	}
	first, size := utf8.DecodeRuneInString(platform)
	return string(unicode.ToUpper(first)) + platform[size:]
}

// Irregular returns the labels that are more than a platform with a capital, by platform.
func Irregular() map[string]string { return maps.Clone(labels) }
