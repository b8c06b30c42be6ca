package product

import "testing"

func TestLabel(t *testing.T) {
	for platform, want := range map[string]string{
		"le-chat": "Le Chat", "deepseek": "DeepSeek", "claude-code": "Claude Code", "mem0": "Mem0", "éclair": "Éclair", "": "",
		"text": "text",
	} {
		if got := Label(platform); got != want {
			t.Errorf("%q is shown as %q, want %q", platform, got, want)
		}
	}
}
