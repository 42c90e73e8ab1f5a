//go:build unix

package console_test

import (
	"net/http"
	"os"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/testenv/modeltest"
	"github.com/reins/reins/memory"
)

func TestLaunchApproveWatchApply(t *testing.T) {
	t.Parallel()
	s := newSite(t, false)
	b := s.signedIn()
	b.fill("#task", "Fix the discount, slowly")
	b.choose("[name=harness]", "codex")
	b.choose("[name=files]", "Edit a copy")
	b.fill("[name=verify]", "sh test.sh")
	b.click("summary", "More options")
	b.fill("[name='budget.timeout_ns']", "7")
	b.click("button", "Start run")

	b.see(".terms", "edits an isolated copy of the last commit")
	b.see(".terms", "7m ")
	b.click("button", "Approve and start")

	b.click(".steps summary", "Read total.sh")
	b.see(".head", "running")
	b.scan("a live run")
	b.page.MustEval("() => window.stayed = true")
	if err := os.WriteFile(s.gate, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	b.see(".head", "verified")
	b.see(".steps", "exit 1")
	if !b.shows(".steps pre", "local price") || !b.page.MustEval("() => window.stayed && document.activeElement.matches('summary')").Bool() {
		t.Error("the update cost the reader their place")
	}

	b.click(".tabs a", "Diff")
	b.see(".add .comment", "Multiply first")
	if s.read("total.sh") != buggyTotal {
		t.Error("the checkout changed before Apply")
	}
	b.click("button", "Apply")
	b.see("#notice", "Applied")
	if s.read("total.sh") != fixedTotal {
		t.Error("Apply changed nothing")
	}
	b.click("button", "Undo")
	b.see("#notice", "Undone")
	if s.read("total.sh") != buggyTotal {
		t.Error("Undo changed nothing")
	}

	b.click("a", "Continue")
	b.see("h1", "Chat with codex")
	b.fill("#message", "Where was the mistake?")
	b.click("button", "Send")
	b.see(".turn", "It divides before it multiplies")
}

func TestDecisionsAndRefusals(t *testing.T) {
	t.Parallel()
	s := newSite(t, false)
	b := s.signedIn()

	asked := must(s.app.Submit(t.Context(), fix("Asked from a terminal", "codex")))
	b.click("#needs a", "Asked from a terminal")
	b.see("h1", "Allow this run?")
	s.write("total.sh", buggyTotal+"\n")
	b.click("button", "Approve and start")
	b.see("#notice", "void")
	b.refused(http.StatusConflict)
	s.write("total.sh", buggyTotal)

	b.open("/runs/" + asked.RunID)
	b.click("button", "Retry")
	b.click("button", "Reject")
	b.see(".head", "rejected")

	s.finish(fix("Fix the flaky test", "codex"))
	b.open("/")
	b.click("#needs a", "Fix the flaky test")
	b.click("main button", "Accept")
	b.see("dialog", "in your name")
	b.scan("a question")
	b.click("dialog button", "Accept")
	b.see(".head", "verified")

	b.open("/")
	b.fill("#task", "Look around, slowly")
	b.page.KeyActions().Press(input.ControlLeft).Type(input.Enter).MustDo()
	b.click("main button", "Cancel run")
	b.click("dialog button", "Cancel run")
	b.see(".head", "canceled")
}

func TestLaunchOffersWhatTheHarnessCanDo(t *testing.T) {
	t.Parallel()
	s := newSite(t, false)
	b := s.signedIn()
	b.choose("[name=harness]", "codex")
	b.choose("[name=network]", "Full")
	if !b.page.MustElement("[value=restricted]").MustProperty("disabled").Bool() {
		t.Error("a network mode is offered that the harness lacks")
	}
	b.choose("[name=harness]", "native")
	if b.shows("label", "Network") {
		t.Error("the network is offered to a harness that has none")
	}
	b.see("select", "pi (not set up)")
	b.click("summary", "More options")
	b.click("button", "Fetch models")
	b.until("the service's model", `() => document.querySelector("[name=model]").list.innerHTML.includes("brand-new-model")`)
	b.click("#notice button", "")

	b.click(".switch label", "Race")
	b.fill("#task", "Fix the discount")
	b.click(".tick", "codex")
	b.click(".tick", "native")
	b.fill("[name=verify]", "sh test.sh")
	b.scan("the form of a race")
	b.click("button", "Start")
	b.click("button", "Approve and start")
	b.see(".winner", "codex")
	b.see(".head", "verified")

	b.open("/")
	b.click(".switch label", "Plan")
	b.fill("#task", "Fix the discount")
	b.fill("[name=verify]", "sh test.sh")
	b.scan("the form of a plan")
	b.picture("plan-form")
	b.click("button", "Start")
	b.see("h1", "Allow this workflow?")
	b.picture("plan-approval")
	b.click("button", "Approve and start")
	b.see(".graph", "review")
	b.see("button", "Run again")
	b.picture("plan")
	if s.read("total.sh") != fixedTotal {
		t.Error("the stage that edits did not")
	}
}

func TestMemoryReview(t *testing.T) {
	t.Parallel()
	s := newSite(t, false)
	s.propose("Coupons are applied before the percentage discount.")
	s.propose("The staging database is reset every Monday.")
	s.remember(memory.Record{Text: "The total is in cents.", Anchors: []memory.Anchor{{Path: "total.sh", From: 4, To: 4}}})
	s.write("total.sh", fixedTotal)
	b := s.signedIn()

	b.click("#needs a", "2 proposals")
	b.click("article button", "Accept")
	b.see("#notice", "Accepted")
	b.click("article button", "Reject")
	b.see("main", "Nothing to review")
	if rejected := must(s.app.Proposals(t.Context(), admit.Rejected)); len(rejected) != 1 || rejected[0].Text != "The staging database is reset every Monday." {
		t.Errorf("rejected %+v", rejected)
	}

	b.click(".tabs a", "Stale")
	b.see(".cited", "Multiply first")
	b.click("button", "Still true")
	b.see("main", "No record is stale")

	b.page.Keyboard.MustType(input.Slash)
	b.until("the search field in focus", "() => document.activeElement.id === 'search'")
	b.click("summary", "Remember something")
	b.fill("[name=text]", "Refunds keep the coupon.")
	b.click("button", "Remember")
	b.see(".list", "Refunds keep the coupon.")
	b.fill("#search", "when do coupons apply")
	b.page.Keyboard.MustType(input.Enter)
	b.see(".why", "words")

	b.click(".item", "Coupons are applied")
	b.click("summary", "Edit")
	b.fill("[name=text]", "Coupons are applied last.")
	b.click("button", "Save")
	b.see(".prose", "Coupons are applied last.")
	b.see("#revisions", "before the percentage")
	b.click("main button", "Forget")
	b.click("dialog button", "Forget")
	b.see("#notice", "Forgotten")
	if found := must(s.app.Recall(t.Context(), memory.Query{Text: "applied last"})); len(found.Results) > 0 {
		t.Errorf("recall still finds %+v", found.Results)
	}
}

func TestSaveAnAgentAndJudgeItsAnswer(t *testing.T) {
	t.Parallel()
	judge := modeltest.Start(t,
		modeltest.Turn{Say: `{"rationale": "It names the file.", "issues": ["no line number"], "score": 92}`},
		modeltest.Turn{Say: `{"rationale": "It is vague.", "issues": [], "score": 40}`},
	)
	s := newSite(t, false, "REINS_JUDGE_BASE_URL="+judge.URL)
	s.finish(harness.Request{Task: "Where is the discount?", Harness: "native"})
	b := s.signedIn()
	b.open("/agents")
	b.click("summary", "Save an agent")
	b.fill("[name=name]", "guide")
	b.click("button", "Save")
	b.click(".item", "guide")
	b.see("h1", "guide")
	b.fill("[name=task]", "Where is the discount?")
	b.click("button", "Start a chat")
	b.see(".turn", "unchecked")
	b.see("h1", "Chat with guide")

	b.open("/runs")
	b.click("li:first-child [name=run]", "")
	b.click("li:last-child [name=run]", "")
	b.click("button", "Compare")
	b.click("summary", "judge")
	b.click("button", "Judge")
	b.see(".columns", "Judged 92 of 100")
	b.see("table", "most accurate")
	b.scan("judgments")
}

func TestKeyboardAndReadOnly(t *testing.T) {
	t.Parallel()
	s := newSite(t, true)
	s.finish(fix("The older run", "codex"))
	s.finish(harness.Request{Task: "The newer run", Harness: "codex"})
	b := s.browse()
	b.open("/runs")
	b.refused(http.StatusUnauthorized)
	b.fill("[name=token]", token)
	b.page.Keyboard.MustType(input.Enter)
	b.see("h1", "Runs")

	keys := b.page.Keyboard
	keys.MustType('j', 'j', 'j', 'k', 'j', input.Enter)
	b.see("h1", "The older run")
	keys.MustType('2')
	b.see(".code", "Multiply first")
	if b.shows("button", "Apply") || !b.shows("main", "read-only") {
		t.Error("a read-only server offers a change")
	}
	keys.MustType('t', 'g', 'm')
	b.see("html[data-theme=dark] h1", "Memory")
	keys.MustType('?')
	b.see("dialog", "Keyboard")
	b.scan("the shortcuts")
	keys.MustType(input.Escape)
	b.click("button", "Sign out")
	b.see("h1", "Sign in")
}
