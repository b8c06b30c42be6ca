package restate

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// TestPairs holds the figures in docs/reference/comparing.md.
func TestPairs(t *testing.T) {
	for file, wantFound := range map[string]int{"pairs.txt": 39, "later.txt": 17} {
		data, err := os.ReadFile("testdata/" + file)
		if err != nil {
			t.Fatal(err)
		}
		found := 0
		for row := range strings.Lines(string(data)) {
			fields := strings.Split(strings.TrimSpace(row), " | ")
			if strings.HasPrefix(row, "#") {
				continue
			}
			matches, _ := Find(strings.Split(fields[1], " + "), strings.Split(fields[2], " + "))
			isFound := func(m Match) bool { return m.Verdict == Found }
			switch {
			case fields[0] == "changed" && slices.ContainsFunc(matches, isFound):
				t.Errorf("passed as found: %s", row)
			case fields[0] == "changed":
			case len(slices.DeleteFunc(slices.Clone(matches), isFound)) == 0:
				found++
			default:
				t.Logf("not found, %v: %s", matches, row)
			}
		}
		if found < wantFound {
			t.Errorf("%s: found %d rewordings, want %d", file, found, wantFound)
		}
	}
}

func TestFindTellsAlteredFromMissingAndExtra(t *testing.T) {
	matches, extra := Find(
		[]string{"User likes green tea.", "User likes green curry.", "User keeps two beehives.", "User likes jazz.", "", "🎻"},
		[]string{"Likes sailing", "Keeps three beehives", "You like green tea", "🎻"})
	want := []Match{{Found, []int{2}, ""}, {}, {Altered, []int{1}, otherNumber}, {}, {}, {Found, []int{3}, ""}}
	if !reflect.DeepEqual(matches, want) || !slices.Equal(extra, []int{0}) {
		t.Errorf("got %v and the extra lines %v, want %v and [0]", matches, extra, want)
	}
}

func BenchmarkFind(b *testing.B) {
	var statements, lines []string
	for i := range 10_000 {
		statements = append(statements, fmt.Sprintf("User keeps %d beehives in the garden.", i))
		lines = append(lines, fmt.Sprintf("You keep %d beehives in your garden", i))
	}
	for b.Loop() {
		Find(statements, lines)
	}
}
