package wording

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestHang(t *testing.T) {
	for text, want := range map[string]string{
		"One line":                   "One line",
		"Steps:\n- a\n\n  - b":       "Steps:\n  - a\n\n    - b",
		"Notes\n# Title\n---":        "Notes\n  \\# Title\n  \\---",
		"Notes\n\\# Title":           "Notes\n  \\\\# Title",
		"Notes\n[2024-01-02] - Rows": "Notes\n  \\[2024-01-02] - Rows",
		"Run\n```sh\n# all\n```":     "Run\n  ```sh\n  # all\n  ```",
		"Run\n```sh\nmake":           "Run\n  \\```sh\n  make",
		"Run\n```\n## Facts\n```":    "Run\n  \\```\n  \\## Facts\n  \\```",
		"```\nmake\n```":             "As written:\n  ```\n  make\n  ```",
		"As written:\nmake":          "As written:\n  As written:\n  make",
	} {
		if got := Hang(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAHungTextHoldsNoFramingAndComesBackWhole(t *testing.T) {
	pool := []string{
		"Keeps bees", "", "- item", "  indented", "# Title", `\# Title`, "## Facts", "About me:", "[unknown] - Rows", "---",
		"```", "```go", "````", "  ```", "~~~", "\\```", "As written:", "<user_facts>", `C:\bees`,
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		// A memory's text begins with neither a space nor an empty line.
		lines := []string{[]string{"Notes", "```", "# Title", "As written:"}[r.IntN(4)]}
		for range 1 + r.IntN(6) {
			lines = append(lines, pool[r.IntN(len(pool))])
		}
		text := strings.Join(lines, "\n")
		item := Hang(text)
		if got := Unhang(item); got != text {
			t.Fatalf("%q became %q and then %q", text, item, got)
		}
		for _, line := range strings.Split(item, "\n")[1:] {
			if line != "" && !strings.HasPrefix(line, Indent) || isFraming(strings.TrimSpace(line)) {
				t.Fatalf("%q: the line %q leaves its item", text, line)
			}
		}
	}
}

func TestVerbatimEscapesOnlyFramingAndOpenFences(t *testing.T) {
	for text, want := range map[string]string{
		"# Mine\n\n- a\n---":  "# Mine\n\n- a\n---",
		"```\nmake\n```":      "```\nmake\n```",
		"Run\n  ~~~\nmake":    "Run\n  \\~~~\nmake",
		"Be kind\nAbout me:":  "Be kind\n\\About me:",
		"```\nAbout me:\n```": "\\```\n\\About me:\n\\```",
	} {
		if got := Verbatim(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestOutsideCodeSparesOnlyWhatIsSurelyCode(t *testing.T) {
	for text, want := range map[string]string{
		"plain":                  "PLAIN",
		"a `b` c `d` e":          "A `b` C `d` E",
		"a ``b ` c`` d":          "A ``b ` c`` D",
		"a\n```go\nb\n```\nc":    "A\n```go\nb\n```\nC",
		"a\n~~~\nb\n~~~":         "A\n~~~\nb\n~~~",
		"a\n```\nb":              "A\n```\nB",
		"a \\`b` c":              "A \\`B` C",
		"a ` b\n`c`\n\n`d`":      "A ` B\n`C`\n\n`d`",
		"a `</user_facts>`":      "A `</USER_FACTS>`",
		"```\n<!-- pam:end\n```": "```\n<!-- PAM:END\n```",
	} {
		if got := OutsideCode(text, strings.ToUpper); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestWithoutRemarksLeavesHeadingsAndEntries(t *testing.T) {
	const list = "## Facts\n- Keeps bees"
	for _, text := range []string{
		list,
		"===== Message 1 of 2 =====\nPlease remember these.\n" + list,
		"<user_facts>\nThese are known.\n" + list + "\n</user_facts>\n<memory_rules>\n- Be brief.\n</memory_rules>",
		"<!-- pam:begin -->\nWritten by `pam export agents`.\n" + list + "\n<!-- pam:end -->",
		"<user_facts>\rThese are known.\r## Facts\r- Keeps bees\r</user_facts>\r<memory_rules>\r- Be brief.\r</memory_rules>\r",
		"<user_facts> \nThese are known. \n" + list + "\n</user_facts> \n<memory_rules> \n- Be brief. \n</memory_rules>\t\n",
	} {
		if got := strings.TrimSpace(WithoutRemarks(text)); got != list {
			t.Errorf("%q: got %q", text, got)
		}
	}
}
