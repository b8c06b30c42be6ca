package recall

import (
	"slices"
	"testing"

	"github.com/pam/pam/internal/query/index"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

func TestTheOrderOfPassages(t *testing.T) {
	titled := bt.Conversation("titled", "user: Which grout should I choose?")
	titled.Title = "Bathroom renovation"
	spring, autumn := bt.Conversation("spring", "user: I baked rye."), bt.Conversation("autumn", "user: I baked spelt.")
	spring.Temporal.CreatedAt, autumn.Temporal.CreatedAt = "2023-04-02T10:00:00Z", "2023-10-05T10:00:00Z"
	w := bt.Contents{Conversations: []*schemas.Conversation{
		bt.Conversation("pet", "assistant: What is your tortoise called?", "user: Gustav.", "assistant: Fine.", "user: Bye."),
		bt.Conversation("aside", "user: The valve leaks."),
		bt.Conversation("boiler", "user: The valve leaks.", "assistant: Hm.", "user: Well.", "assistant: Drain the boiler."),
		bt.Conversation("withheld", "user: A tortoise, a tortoise!"),
		bt.Conversation("zh", "user: 家里养了一只猫"), bt.Conversation("ja", "user: 毎朝コーヒーを飲む"),
		bt.Conversation("th", "user: ฉันกลัวงูมาก"), bt.Conversation("ko", "user: 저는 고양이를 키워요"),
		bt.Conversation("fr", "user: Le café de Besançon"), bt.Conversation("empty"),
		titled, spring, autumn,
	}}.Open(t)
	store, err := w.Store()
	bt.Must(t, err)
	x := new(index.Index)
	defer x.Close()
	bt.Must(t, x.Follow(t.Context(), w.Bundle, store, index.Options{}))

	for question, want := range map[string][]string{
		"What are tortoises like?":               {"pet-0", "pet-1", "pet-2"},
		`tortoise" NOT terms:* NEAR(^x, -y) AND`: {"pet-0", "pet-1", "pet-2"},
		"Does the valve of the boiler leak?":     {"boiler-0", "aside-0", "boiler-1"},
		"renovating the bathroom":                {"titled-0"},
		"What did I bake in April 2023?":         {"spring-0", "autumn-0"},
		"What did I bake on 1 October 2023?":     {"autumn-0", "spring-0"},
		"我的猫叫什么？":                                {"zh-0"},
		"コーヒーは好き？":                               {"ja-0"},
		"งู":                                     {"th-0"},
		"고양이는":                                   {"ko-0"},
		"besancon":                               {"fr-0"},
		"What is it?":                            nil,
	} {
		matches, err := rankPassages(t.Context(), x, store, question, func(id string) bool { return id != "withheld" }, 3)
		bt.Must(t, err)
		var got []string
		for _, m := range matches {
			got = append(got, m.MessageID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q finds %q, want %q", question, got, want)
		}
	}
}
