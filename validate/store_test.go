package validate

import "testing"

func TestFactsAreKeptAsPlacesOnlyIfTheTextHasTheirLetters(t *testing.T) {
	text := []byte(`{"id":"é-1","temporal":{"superseded_by":"\u0078yz"},"provenance":{"conversation_ref":"chat"},"embedding_ref":"v7"}`)
	facts := memory{id: "é-1", conversation: "chat", embedding: "v7"}
	if found, ok := facts.placesIn(text); !ok || found.factsIn(text) != facts {
		t.Errorf("got %+v, %t; want %+v", found.factsIn(text), ok, facts)
	}
	facts.successor = "xyz"
	if found, ok := facts.placesIn(text); ok {
		t.Errorf("a fact that is spelt with an escape was found at %v", found)
	}
}
