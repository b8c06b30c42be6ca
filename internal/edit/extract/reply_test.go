package extract

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestClaimsIn(t *testing.T) {
	const fact = `{"content":"Rows","quote":"a </think> and \"facts\": [","confidence":"0.9","message":null}`
	const plainFact = `{"content":"Rows"}`
	for _, c := range []struct {
		reply  string
		claims int
		whole  bool
	}{
		{`{"facts":[` + fact + `]}`, 1, true},
		{"Here you are:\n```json\n{\"Facts\": [" + plainFact + "]}\n```\nAnything else?", 1, true},
		{`<think>{"facts":[]}</think>{"facts":[` + fact + `]}`, 1, true},
		{`perhaps {"facts":[]}</think>[` + plainFact + `]`, 1, true},
		{`{"facts":null}`, 0, true},
		{`{"facts":[{"content":5},` + plainFact + `]}`, 2, true},
		{`<think>{"facts":[` + plainFact + `]}`, 0, false},
		{`{"facts":[` + plainFact + `,{"content":"Sw`, 1, false},
		{`{"facts":["Rows"]}`, 0, false},
		{`{"answer":42}`, 0, false},
		{``, 0, false},
	} {
		if claims, whole := claimsIn(c.reply); len(claims) != c.claims || whole != c.whole {
			t.Errorf("%s gives %+v, %v", c.reply, claims, whole)
		}
	}
}

func TestScore(t *testing.T) {
	for _, c := range []struct {
		basis       string
		given, want float64
	}{
		{"stated", 0.95, 0.95}, {"Stated", 0.7, 0.9}, {"implied", 1, 0.8}, {"inferred", 0.9, 0.6},
		{"", 0.85, 0.8}, {"", 0.65, 0.6}, {"stated", 95, 0.9}, {"stated", 0.3, 0}, {"", -1, 0},
	} {
		if got, sure := (claim{Basis: c.basis, Confidence: number{c.given, true}}).score(); got != c.want || sure != (c.want > 0) {
			t.Errorf("%+v gives %v", c, got)
		}
	}
}

func TestQuotes(t *testing.T) {
	c := chunk{passages: []passage{
		{text: "I can’t  swim,\nthe PIN is [removed]", before: "You live in Oslo"}, {text: "我住在台北"}, {text: "Lunch is at 13:00"},
	}}
	for quote, want := range map[string]bool{
		"i can't swim.": true, "1: I can't swim": true, `"2":"我住在台北"`: true, "1: I": false,
		"Встаю в 7:00": false, "7:00": false, "13:00": true,
		"住在台北": true, "I can": false, "wim": false, "live in Oslo": false,
		"": false, "I": false, "the": false, "[removed]": false, "I swim": false,
	} {
		if _, found := c.sourceOf(claim{Quote: quote}); found != want {
			t.Errorf("%q: found is %v", quote, found)
		}
	}
}

func TestAQuestionIsNoFact(t *testing.T) {
	for text, want := range map[string]bool{
		"Rows boats": true, `Likes the song "Why?"`: true, "Do you row?": false, "你划船吗？": false, "هل تجدف؟": false, "42": false, "": false,
	} {
		if got := isStatement(text); got != want {
			t.Errorf("%q gives %v", text, got)
		}
	}
}

func TestBorrowedFacts(t *testing.T) {
	c := chunk{passages: []passage{
		{text: "My wife asks what your hobbies are"},
		{before: "I restore antique brass barometers. Are you married?", text: "Same hobby here!"},
		{before: "我喜欢修理古董钟表", text: "Ich züchte Bienen"},
	}}
	for _, test := range []struct {
		content string
		source  int
		want    bool
	}{
		{"Restores antique barometers", 0, true}, {"喜欢修理钟表", 0, true},
		{"Restores antique barometers", 1, false}, {"Is married", 0, false}, {"Keeps honey bees", 2, false},
	} {
		if got := c.borrowed(test.content, c.passages[test.source]); got != test.want {
			t.Errorf("%+v gives %v", test, got)
		}
	}
}

func TestThePersonsWordsStandApart(t *testing.T) {
	for want, passages := range map[string][]passage{
		`{"user":{"1":"Hi \"}}�"}}`:                                     {{text: "Hi \"}}\xff"}},
		`{"assistant":{"2":"Do you row?"},"user":{"1":"Hi","2":"Yes"}}`: {{text: "Hi"}, {before: "Do you row?", text: "Yes"}},
	} {
		if got, _, _ := strings.Cut(chunk{passages: passages}.input(), "\n"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTheSchemaHasEveryTypeAndBasis(t *testing.T) {
	var names []string
	for _, kind := range types {
		names = append(names, string(kind))
	}
	for _, b := range bands {
		names = append(names, b.basis)
	}
	for _, name := range names {
		if !strings.Contains(string(replySchema), `"`+name+`"`) || !strings.Contains(instructions, name) {
			t.Errorf("the model is not offered %q", name)
		}
	}
}

func TestPiecesLoseNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []string{"語", "😀", "é", "a", " ", "。", "\n"}
	for range 50 {
		var text strings.Builder
		letters := alphabet[:1+random.IntN(len(alphabet))]
		for range random.IntN(20000) {
			text.WriteString(letters[random.IntN(len(letters))])
		}
		all := pieces(text.String())
		for _, piece := range all {
			if len(piece) > passageSize || !utf8.ValidString(piece) {
				t.Fatalf("a bad piece of %d bytes", len(piece))
			}
		}
		if strings.Join(all, "") != text.String() {
			t.Fatal("text was lost")
		}
	}
}

func TestOnlyTheAssistantsLastQuestionIsSent(t *testing.T) {
	for text, want := range map[string]string{
		"I have a parrot. Do you row?": "Do you row?", "Why? Do you use Node.js?\nTell me more.": "Do you use Node.js?",
		"很好。你划船吗？": "你划船吗？", "I have a parrot.": "", "": "",
	} {
		if got := lastQuestion(text); got != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestSmallTalkIsNoFact(t *testing.T) {
	for _, test := range []struct {
		passage
		content string
		want    bool
	}{
		{passage{text: "Me too!"}, "Agrees with the speaker", true},
		{passage{text: "Bye."}, "Is polite", true},
		{passage{text: "What is your sister like?"}, "Asks about the sister", true},
		{passage{text: "That must have been hard"}, "Expresses sympathy", true},
		{passage{text: "Always give metric units"}, "Asks for metric units", false},
		{passage{text: "Which brakes fit my tandem?"}, "Owns a tandem", false},
		{passage{text: "I'm vegan"}, "Is vegan", false},
		{passage{text: "Yes", before: "Do you row?"}, "Rows", false},
		{passage{text: "Ich züchte Bienen"}, "Keeps honey bees", false},
	} {
		if got := (claim{Content: test.content, Quote: test.text}).smallTalk(test.passage); got != test.want {
			t.Errorf("%+v gives %v", test, got)
		}
	}
}

func TestAReplyThatGoesOnAfterARepeatIsNoLoop(t *testing.T) {
	c := chunk{passages: []passage{{text: "I keep ants"}, {text: "I keep bees"}}}
	ants, bees := claim{Quote: "keep ants", Content: "Keeps ants"}, claim{Quote: "keep bees", Content: "Keeps bees"}
	for _, claims := range [][]claim{{bees, bees, ants}, {bees, {}, {}}} {
		if _, reached := c.withoutLoop(claims); reached != 0 {
			t.Errorf("%v counts as a loop", claims)
		}
	}
}
