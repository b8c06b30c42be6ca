package thread_test

import (
	"testing"

	"github.com/pam/pam/internal/conversation/thread"
	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/schemas"
)

func newerImporter(c *schemas.Conversation) { c.ImportMetadata.ImporterVersion = "chatgpt/1.10" }

func otherIDs(c *schemas.Conversation) {
	for i := range c.Messages {
		c.Messages[i].ID += "x"
		c.Messages[i].ParentID += "x"
	}
	c.Messages = thread.Repair(c.Messages)
}

func TestMessagesKeepTheirIDsWhenANewerImporterGivesOthers(t *testing.T) {
	for name, c := range map[string]struct{ misread, byHand []edit }{
		"read alike":       {},
		"a wrong time":     {misread: []edit{func(c *schemas.Conversation) { c.Messages[1].CreatedAt = "2025-03-01T08:00:00Z" }}},
		"a labelled text":  {misread: []edit{says(2, "Prompted Stoneware")}},
		"an edited prompt": {byHand: []edit{says(0, "Ida fires pots")}},
	} {
		t.Run(name, func(t *testing.T) {
			old := func() *schemas.Conversation {
				stored := kilnChat(c.misread...)
				thread.Seal(stored)
				for _, change := range c.byHand {
					change(stored)
				}
				return stored
			}
			stored, want := old(), kilnChat(c.byHand...)
			outcome := thread.Update(stored, kilnChat(newerImporter, otherIDs, thread.Seal), &thread.Origin{})
			bt.Equal(t, outcome.Mended, true)
			bt.Equal(t, outcome.Aliases, map[string]string{"c-0x": "c-0", "c-1x": "c-1", "c-2x": "c-2", "c-3x": "c-3"})
			bt.Equal(t, stored.Messages, want.Messages)

			again := thread.Update(stored, kilnChat(newerImporter, otherIDs, thread.Seal), &thread.Origin{})
			bt.Equal(t, again.Changed, false)
			thread.Join(stored, old())
			bt.Equal(t, stored.Messages, want.Messages)
		})
	}
}

func TestGivingMessagesTheirStoredIDsIsNoHandEdit(t *testing.T) {
	underOtherIDs := func() *schemas.Conversation {
		c := kilnChat(thread.Seal)
		thread.Update(c, kilnChat(newerImporter, otherIDs, thread.Seal), &thread.Origin{})
		thread.Amend(c, func() bool {
			otherIDs(c)
			return true
		})
		return c
	}
	stored := underOtherIDs()
	thread.Join(stored, underOtherIDs())
	bt.Equal(t, stored.Messages, kilnChat().Messages)
	bt.Equal(t, thread.Notice(stored, schemas.IndexEntry{}, editedAt), nil)
}

func TestANewerImporterDoesNotBringBackADeletedMessageUnderAnotherID(t *testing.T) {
	stored := kilnChat(thread.Seal, without(3))
	outcome := thread.Update(stored, kilnChat(newerImporter, otherIDs, thread.Seal), &thread.Origin{})
	bt.Equal(t, outcome.Spared, 1)
	bt.Equal(t, editable(stored), editable(kilnChat(without(3))))
}

func TestATitleCutFromAMisreadPromptIsMended(t *testing.T) {
	stored := kilnChat(says(0, "Prompted Ida fires pots in Riga"), titled("Prompted Ida fires…"), thread.Seal)
	thread.Update(stored, kilnChat(newerImporter, thread.Seal), &thread.Origin{})
	bt.Equal(t, editable(stored), editable(kilnChat()))
}
