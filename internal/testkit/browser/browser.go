// Package browser drives a real Chromium for tests.
package browser

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	bt "github.com/pam/pam/internal/testkit/bundletest"
	"github.com/pam/pam/internal/testkit/testenv"
)

// The tests share one browser, since starting it takes longer than most of them.
var (
	browser     context.Context
	stopBrowser = func() {}
)

// Main runs a package's tests, and then stops the browser.
func Main(m *testing.M) {
	defer func() { stopBrowser() }()
	m.Run()
}

// unusedFeatures begin with those that chromedp switches off. The others each start a renderer that no test looks at.
const unusedFeatures = "Translate,BlinkGenPropertyTrees," +
	"WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI,SpareRendererForSitePerProcess"

func sharedBrowser(t testing.TB) context.Context {
	t.Helper()
	program := testenv.Program(t, "chromium", "chromium-browser", "google-chrome", "chrome")
	if browser != nil {
		return browser
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.WindowSize(1280, 900),
		chromedp.WSURLReadTimeout(2*time.Minute),
		// Without this, a machine that has no graphics card emulates one, which costs more than the tests do.
		chromedp.Flag("disable-gpu", true),
		chromedp.Flag("disable-features", unusedFeatures),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeFirstTab := chromedp.NewContext(ctx)
	stopBrowser = func() {
		closeFirstTab()
		stop()
	}
	bt.Must(t, chromedp.Do(ctx))
	browser = ctx
	return browser
}

// A Tab of a real browser has the page open.
type Tab struct {
	t   testing.TB
	ctx context.Context

	mu   sync.Mutex
	page *url.URL
	// faults are requests, exceptions and what the browser has logged, which includes breaches of the policy.
	faults []string
}

// OpenFile is [Open] for a page that it first writes to disk.
func OpenFile(t testing.TB, page string) *Tab {
	t.Helper()
	path := filepath.Join(t.TempDir(), "page.html")
	bt.Must(t, os.WriteFile(path, []byte(page), 0o600))
	return Open(t, (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String())
}

// staysHome reports whether a request is for the page itself, for what it holds, or to its own server.
func staysHome(page *url.URL, request string) bool {
	if strings.HasPrefix(request, "data:") || strings.HasPrefix(request, "blob:") {
		return true
	}
	to, err := url.Parse(request)
	return err == nil && to.Scheme == page.Scheme && to.Host == page.Host && (to.Scheme != "file" || to.Path == page.Path)
}

// Open loads an address in a new tab, which hides the others. The test fails if the tab has faults at its end.
func Open(t testing.TB, address string) *Tab {
	t.Helper()
	ctx, expire := context.WithTimeout(sharedBrowser(t), 5*time.Minute)
	ctx, closeTab := chromedp.NewContext(ctx, chromedp.WithNewWindow(false))
	b := &Tab{t: t, ctx: ctx, page: &url.URL{}}
	t.Cleanup(func() {
		closeTab()
		expire()
		if faults := b.TakeFaults(); len(faults) > 0 {
			t.Errorf("the page did this: %q", faults)
		}
	})
	bt.Must(t, chromedp.Listen(ctx, func(event any) {
		b.mu.Lock()
		defer b.mu.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			if to := event.Request.URL; !staysHome(b.page, to) {
				b.faults = append(b.faults, "request for "+to)
			}
		case *runtime.EventExceptionThrown:
			b.faults = append(b.faults, event.ExceptionDetails.Exception.Description)
		case *cdplog.EventEntryAdded:
			b.faults = append(b.faults, event.Entry.Text)
		}
	}))
	b.Visit(address)
	return b
}

// Visit loads an address, which is from then on the only one that the tab may ask.
func (b *Tab) Visit(address string) {
	b.t.Helper()
	page, err := url.Parse(address)
	bt.Must(b.t, err)
	b.mu.Lock()
	b.page = page
	b.mu.Unlock()
	b.Do(chromedp.Navigate(address))
}

// TakeFaults returns the faults so far, which then no longer fail the test.
func (b *Tab) TakeFaults() (faults []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	faults, b.faults = b.faults, nil
	return faults
}

// Do runs actions, and fails the test if one fails.
func (b *Tab) Do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	bt.Must(b.t, chromedp.Do(ctx, actions...))
}

// Click waits for an element, and clicks it.
func (b *Tab) Click(selector string) {
	b.t.Helper()
	b.Do(chromedp.Click(chromedp.CSS(selector)))
}

// TypeInto focuses an element, and presses keys.
func (b *Tab) TypeInto(selector, keys string) {
	b.t.Helper()
	b.Do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys))
}

// Run evaluates a script once, for its effect.
func (b *Tab) Run(script string) {
	b.t.Helper()
	b.Await("("+script+", true)", "true")
}

// Expect waits until the elements that are on show have these texts.
func (b *Tab) Expect(selector string, texts ...string) {
	b.t.Helper()
	b.Await(fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.textContent.trim())`, selector),
		texts...)
}

// Await waits until a script gives these values.
func (b *Tab) Await(script string, want ...string) {
	b.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		got, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string]("["+script+"].flat().map(String)"))
		bt.Must(b.t, err)
		if diff := cmp.Diff(append([]string{}, want...), got); diff == "" {
			return
		} else if time.Now().After(deadline) {
			b.t.Fatalf("%s:\n%s", script, diff)
		}
	}
}

// Context is the tab's, for what chromedp can do besides.
func (b *Tab) Context() context.Context { return b.ctx }
