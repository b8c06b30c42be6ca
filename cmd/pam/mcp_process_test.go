package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/google/go-cmp/cmp"

	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/mcptest"
	"github.com/pam/pam/internal/testkit/prose"
	"github.com/pam/pam/internal/testkit/testenv"
	"github.com/pam/pam/schemas"
)

func startMCP(t *testing.T, client string, args ...string) *mcptest.Client {
	t.Helper()
	return mcptest.Start(t, client, exec.Command("pam", append([]string{"mcp"}, args...)...))
}

// outputOf runs a program that must succeed.
func outputOf(t *testing.T, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.Command(program, args...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", program, args, err, stdout, &stderr)
	}
	return string(stdout)
}

// storedByContent reads the memories of a folder bundle, which must be valid and hold no text twice.
func storedByContent(t *testing.T, path string) map[string]schemas.Memory {
	t.Helper()
	outputOf(t, "pam", "validate", path)
	data, err := os.ReadFile(filepath.Join(path, "memory-store.json"))
	bt.Must(t, err)
	var store struct{ Memories []schemas.Memory }
	bt.Must(t, json.Unmarshal(data, &store))
	stored := map[string]schemas.Memory{}
	for _, m := range store.Memories {
		if _, ok := stored[m.Content]; ok {
			t.Errorf("%q is stored twice", m.Content)
		}
		stored[m.Content] = m
	}
	return stored
}

func wantInReply(t *testing.T, reply, want string) {
	t.Helper()
	if !strings.Contains(reply, want) {
		t.Errorf("%q is not in the reply:\n%s", want, reply)
	}
}

func TestMCPWithThePythonSDK(t *testing.T) {
	python := testenv.Python(t)
	turns := make([]string, 40)
	for day := range turns {
		turns[day] = fmt.Sprintf("%s: Day %d. %s", []string{"user", "assistant"}[day%2], day, strings.Repeat("We sail on. ", 40))
	}
	// In the SDK's modes, legacy is the handshake, auto asks server/discover first, and a revision is spoken without a greeting.
	for mode, revision := range map[string]string{"legacy": "2025-11-25", "auto": "2026-07-28", "2026-07-28": "2026-07-28"} {
		if mode != "auto" && !testenv.Exhaustive() {
			continue
		}
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			path := bt.Contents{
				Memories: []schemas.Memory{
					bt.Memory("home", "Lives in Bergen"),
					bt.Memory("canoe", "Owns a red canoe"),
					bt.Memory("locker", "Has locker 4711", bt.Private),
				},
				Conversations: []*schemas.Conversation{bt.Conversation("voyage", turns...)},
			}.Write(t)
			spoken := strings.TrimSpace(outputOf(t, python, filepath.Join("testdata", "mcp", "client.py"), mode, path))
			if spoken != revision {
				t.Errorf("the revision was %s, want %s", spoken, revision)
			}

			got := map[string]string{}
			for content, m := range storedByContent(t, path) {
				got[content] = fmt.Sprint(m.Provenance.Platform, " ", m.Status)
			}
			want := map[string]string{
				"Lives in Bergen":             "chatgpt superseded",
				"Owns a red canoe":            "chatgpt retracted",
				"Has locker 4711":             "chatgpt active",
				"Plays the cello in Tromsø 🎻": "python-peer active",
				"Lives in Porto":              "python-peer active",
				"Editor: Helix":               "python-peer superseded",
				"Editor: Kakoune":             "python-peer active",
				"Deploys on Tuesdays":         "python-peer active",
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// distinctFact gives each number words of its own, so that no fact passes for a repeat of another.
func distinctFact(n int) string {
	return fmt.Sprintf("Keeps %s beside %s", prose.Word(1000+2*n), prose.Word(1001+2*n))
}

func TestMCPFourServersLoseNoWrite(t *testing.T) {
	t.Parallel()
	const servers = 4
	each := testenv.Rounds(200)
	path := filepath.Join(testenv.TempDir(t), "missing")
	var writers sync.WaitGroup
	for s := range servers {
		c := startMCP(t, fmt.Sprint("client-", s), path)
		writers.Go(func() {
			for i := range each {
				fact := mcptest.Args{"text": distinctFact(s*each + i)}
				reply, err := c.Call("remember", fact)
				// The lock has no queue, so on a busy machine a server may give up waiting. Its client then does as it is told.
				for tries := 1; tries < 10 && reply.IsError && strings.Contains(reply.Text, "Make the same call again"); tries++ {
					reply, err = c.Call("remember", fact)
				}
				if err != nil || reply.IsError {
					t.Errorf("write %d of server %d: %+v, %v", i, s, reply, err)
					return
				}
			}
		})
	}
	writers.Wait()

	stored := storedByContent(t, path)
	if len(stored) != servers*each {
		t.Fatalf("%d memories are stored, want %d", len(stored), servers*each)
	}
	for n := range servers * each {
		if m := stored[distinctFact(n)]; m.Status != schemas.StatusActive || m.Provenance.Platform != fmt.Sprint("client-", n/each) {
			t.Fatalf("%q is stored as %+v", distinctFact(n), m)
		}
	}
}

func TestMCPSeesOthersWritesAtItsNextCall(t *testing.T) {
	t.Parallel()
	shortID := regexp.MustCompile(`\b[0-9a-f]{8}\b`)
	for _, name := range []string{"folder", "archive.zip"} {
		path := filepath.Join(testenv.TempDir(t), name)
		one, two := startMCP(t, "one", path), startMCP(t, "two", path)
		check := func(fact string, want bool) {
			t.Helper()
			for _, c := range []*mcptest.Client{one, two} {
				for tool, args := range map[string]mcptest.Args{"get_profile": {}, "recall": {"query": "kayak"}} {
					reply := c.Answer(tool, args)
					if strings.Contains(reply, fact) != want {
						t.Fatalf("%s: want the presence of %q to be %v in:\n%s", name, fact, want, reply)
					}
				}
			}
		}
		check("yellow kayak", false)
		one.Answer("remember", mcptest.Args{"text": "Owns a yellow kayak"})
		check("yellow kayak", true)
		two.Answer("remember", mcptest.Args{"text": "Takes the kayak out on Sundays"})
		check("Sundays", true)

		id := shortID.FindString(outputOf(t, "pam", "remember", "Stores the kayak in a barn", path))
		check("barn", true)
		outputOf(t, "pam", "forget", id, path, "--purge")
		check("barn", false)
		one.Answer("remember", mcptest.Args{"text": "Wants a lighter kayak paddle"})
		check("barn", false)
		check("Sundays", true)
		one.Close()
		two.Close()
		outputOf(t, "pam", "validate", path)
	}
}

func TestMCPKillLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	path := filepath.Join(testenv.TempDir(t), "bundle")
	survivor := startMCP(t, "survivor", path)
	var acknowledged []string
	next := 0
	rounds := max(testenv.Rounds(10), 2)
	for round := range rounds {
		c := startMCP(t, "victim", path)
		for first := true; ; first = false {
			next++
			began := time.Now()
			reply, err := c.Call("remember", mcptest.Args{"text": distinctFact(next)})
			if !first && errors.Is(err, mcptest.ErrEnded) {
				break
			}
			if err != nil || reply.IsError {
				t.Fatalf("round %d: %+v, %v", round, reply, err)
			}
			acknowledged = append(acknowledged, distinctFact(next))
			if first {
				// Each round strikes later in the following writes. The first strikes straight after the acknowledgement.
				time.AfterFunc(time.Since(began)*time.Duration(round)/time.Duration(rounds), func() { _ = c.Process.Kill() })
			}
		}
		last := acknowledged[len(acknowledged)-1]
		wantInReply(t, survivor.Answer("recall", mcptest.Args{"query": last}), last)
	}
	survivor.Answer("remember", mcptest.Args{"text": "Outlived the others"})
	survivor.Close()

	stored := storedByContent(t, path)
	for _, fact := range acknowledged {
		if stored[fact].Status != schemas.StatusActive {
			t.Errorf("%q was acknowledged and is lost", fact)
		}
	}
}

// The client fails at any line of stdout that is not the answer to its request.
func TestMCPLivesThroughBadCallsAndPrintsOnlyProtocol(t *testing.T) {
	t.Parallel()
	path := filepath.Join(testenv.TempDir(t), "bundle")
	c := startMCP(t, "clumsy", path)
	for _, args := range []mcptest.Args{
		nil, {"text": " \n"}, {"text": 7}, {"text": []string{"Rows"}}, {"content": "Rows"},
		{"text": strings.Repeat("Rows far. ", 100_000)}, {"text": "Rows", "replaces": "no-such-id"},
	} {
		if reply := c.Refusal("remember", args); reply == "" || len(reply) >= 8000 {
			t.Errorf("the refusal of %.40v has %d bytes", args, len(reply))
		}
	}
	c.Refusal("recall", mcptest.Args{})
	c.Refusal("forget", mcptest.Args{"id": "no-such-id"})
	c.Answer("remember", mcptest.Args{"text": "Likes \"quotes\",\nnew lines and \u2028 separators"})
	wantInReply(t, c.Answer("recall", mcptest.Args{"query": "quotes"}), "separators")
	c.Close()
	if stored := storedByContent(t, path); len(stored) != 1 {
		t.Errorf("want one memory, got %v", stored)
	}
}

func TestMCPServesAnEncryptedBundle(t *testing.T) {
	t.Parallel()
	dir := testenv.TempDir(t)
	path, key := filepath.Join(dir, "bundle.age"), filepath.Join(dir, "key.txt")
	identity, err := age.GenerateX25519Identity()
	bt.Must(t, err)
	bt.Must(t, os.WriteFile(key, []byte(identity.String()), 0o600))
	outputOf(t, "pam", "remember", "Grows quinces", path, "--recipient", identity.Recipient().String())

	one, two := startMCP(t, "one", path, "--identity", key), startMCP(t, "two", path, "--identity", key)
	wantInReply(t, two.Answer("recall", mcptest.Args{"query": "quinces"}), "Grows quinces")
	one.Answer("remember", mcptest.Args{"text": "Makes jelly from quinces"})
	wantInReply(t, two.Answer("recall", mcptest.Args{"query": "quinces"}), "Makes jelly")
	one.Close()
	two.Close()

	outputOf(t, "pam", "validate", path, "--identity", key)
	data, err := os.ReadFile(path)
	bt.Must(t, err)
	if !strings.HasPrefix(string(data), "age-encryption.org/") {
		t.Error("the bundle is no longer encrypted")
	}
}

func TestMCPSaysOnceThatTheSignatureIsGone(t *testing.T) {
	t.Parallel()
	path := bt.Contents{Memories: []schemas.Memory{bt.Memory("canoe", "Owns a red canoe")}}.Write(t)
	key := filepath.Join(testenv.TempDir(t), "key.pem")
	outputOf(t, "pam", "keygen", "-o", key)
	outputOf(t, "pam", "sign", path, "--key", key)

	c := startMCP(t, "client", path)
	c.Answer("recall", mcptest.Args{"query": "canoe"})
	c.Refusal("forget", mcptest.Args{"id": "no-such-id"})
	outputOf(t, "pam", "verify", path, "--require-manifest")
	wantInReply(t, c.Answer("remember", mcptest.Args{"text": "Grows quinces"}), "signature")
	if reply := c.Answer("remember", mcptest.Args{"text": "Plays the cello"}); strings.Contains(reply, "signature") {
		t.Errorf("the second write speaks of the signature too: %s", reply)
	}
	outputOf(t, "pam", "sign", path, "--key", key)
	wantInReply(t, c.Answer("forget", mcptest.Args{"id": "canoe"}), "signature")
	c.Close()
	outputOf(t, "pam", "validate", path)
}

func TestMCPOutlivesADamagedBundle(t *testing.T) {
	t.Parallel()
	path := bt.Contents{Memories: []schemas.Memory{bt.Memory("canoe", "Owns a red canoe")}}.Write(t)
	store := filepath.Join(path, "memory-store.json")
	whole, err := os.ReadFile(store)
	bt.Must(t, err)
	early := startMCP(t, "early", path)
	early.Answer("get_profile", mcptest.Args{})

	damaged := whole[:len(whole)/2]
	bt.Must(t, os.WriteFile(store, damaged, 0o600))
	clients := []*mcptest.Client{early, startMCP(t, "late", path)}
	for _, c := range clients {
		for tool, args := range map[string]mcptest.Args{
			"get_profile": {}, "recall": {"query": "canoe"}, "remember": {"text": "Grows quinces"}, "forget": {"id": "canoe"},
		} {
			wantInReply(t, c.Refusal(tool, args), "pam validate")
		}
	}
	if now, err := os.ReadFile(store); err != nil || string(now) != string(damaged) {
		t.Fatalf("the damaged store was changed: %v", err)
	}

	bt.Must(t, os.WriteFile(store, whole, 0o600))
	for n, c := range clients {
		wantInReply(t, c.Answer("recall", mcptest.Args{"query": "canoe"}), "red canoe")
		c.Answer("remember", mcptest.Args{"text": distinctFact(n)})
		c.Close()
	}
}
