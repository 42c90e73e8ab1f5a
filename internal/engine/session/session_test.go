package session_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/claude"
	"github.com/reins/reins/internal/adapter/codex"
	"github.com/reins/reins/internal/adapter/stream"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/session"
	"github.com/reins/reins/internal/engine/spend"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store/sqlite"
	"github.com/reins/reins/internal/store/sqlstore"
	"github.com/reins/reins/memory"
)

// The logs in testdata are those of the real CLIs on a scripted model, less their
// system prompts. Each CLI made 11 calls of 10 output tokens, over a session with
// a subagent, two resumes and a compaction, and a fork of it.

type rig struct {
	*testing.T
	session.Importer
	ledger *sqlstore.Ledger
	memory *sqlstore.Memory
	logs   string
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newRig(t *testing.T) *rig {
	dir := t.TempDir()
	r := &rig{T: t, ledger: must(sqlite.OpenLedger(t.Context(), dir)), memory: must(sqlite.OpenMemory(t.Context(), dir)), logs: t.TempDir()}
	t.Cleanup(func() { r.ledger.Close(); r.memory.Close() })
	user := scope.Scope{Namespace: "n", Owner: "o", Project: "p"}
	r.Importer = session.Importer{
		Store: r.ledger, Memory: r.memory, User: user, Formats: []stream.LogFormat{claude.Logs(), codex.Logs()},
		Lock: filepath.Join(dir, "lock"), Own: dir, Redact: redact.String, Now: time.Now,
		Price: func(_ string, u harness.Usage, _ time.Time) (float64, bool) { return float64(u.OutputTokens), true },
		Locate: func(_ context.Context, dir string) (*session.Place, error) {
			return &session.Place{Scope: user, Root: dir, Dir: dir}, nil
		},
	}
	return r
}

func (r *rig) write(name, content string) {
	path := filepath.Join(r.logs, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) read() session.Report { return must(r.Import(r.Context(), r.logs)) }

func (r *rig) spent() harness.Usage {
	return spend.Divide(must(r.ledger.Spending(r.Context(), r.User, time.Time{})), nil, time.UTC, r.Price).Total.Usage
}

func (r *rig) said() (lines []string) {
	err := r.memory.EachMessage(r.Context(), r.User, "", func(m memory.Message) error {
		lines = append(lines, m.Role+": "+m.Text)
		return nil
	})
	return must(lines, err)
}

func (r *rig) sessions() (lines []string) {
	for _, s := range must(r.ledger.Runs(r.Context(), r.User, run.Filter{Sessions: true})) {
		lines = append(lines, fmt.Sprint(s.Harness, " ", s.Task, " / ", s.Answer, " ", s.ChangedFiles, " ", *s.CostUSD))
	}
	slices.Sort(lines)
	return lines
}

func realLogs() (names, contents []string) {
	_ = fs.WalkDir(os.DirFS("testdata"), ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			names, contents = append(names, name), append(contents, string(must(os.ReadFile("testdata/"+name))))
		}
		return nil
	})
	return names, contents
}

func (r *rig) requireRealTotals() {
	r.Helper()
	want := []string{
		"claude-code Set the tax rate / After compaction. [tax.txt] 100",
		"claude-code Try another way / Forked answer. [] 10",
		"codex Set the tax rate / After compaction. [vat.txt] 100",
		"codex Try another way / Forked answer. [] 10",
	}
	if got := r.sessions(); !slices.Equal(got, want) {
		r.Errorf("sessions:\n%s", strings.Join(got, "\n"))
	}
	if got, want := r.spent(), (harness.Usage{InputTokens: 2640, CacheReadTokens: 880, OutputTokens: 220}); got != want {
		r.Errorf("spent %+v, want %+v", got, want)
	}
	if said := r.said(); len(said) != 28 {
		r.Errorf("%d messages:\n%s", len(said), strings.Join(said, "\n"))
	}
}

func TestRealLogsCountOnceHoweverOftenAndWhereverTheyAreRead(t *testing.T) {
	r := newRig(t)
	names, contents := realLogs()
	for _, folder := range []string{"", "", "copy"} {
		for i, name := range names {
			if folder != "" {
				contents[i] = "\uFEFF" + strings.ReplaceAll(contents[i], "\n", "\r\n")
			}
			r.write(filepath.Join(folder, name), contents[i])
		}
		if report := r.read(); report.Damaged != 0 {
			t.Errorf("%d lines are damaged", report.Damaged)
		}
		r.requireRealTotals()
	}
}

func TestLogsThatGrowByAnyNumberOfBytes(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(1, 2))
	names, contents := realLogs()
	for i, name := range names { // a subagent's file comes before its session's, which counts it
		for n := 0; n < len(contents[i]); {
			n = min(n+random.IntN(3000), len(contents[i]))
			r.write(name, contents[i][:n])
			if report := r.read(); report.Damaged != 0 {
				t.Fatalf("a half-written line of %s counts as damaged", name)
			}
		}
	}
	r.requireRealTotals()
}

type dying struct{ session.Store }

func (dying) SaveSessions(context.Context, scope.Scope, session.Batch) error { return os.ErrClosed }

func TestDeathBetweenTheTwoStores(t *testing.T) {
	r := newRig(t)
	r.logs, r.Store = "testdata", dying{r.ledger}
	if _, err := r.Import(t.Context(), r.logs); !errors.Is(err, os.ErrClosed) {
		t.Fatal(err)
	}
	r.Store = r.ledger
	r.read()
	r.requireRealTotals()
}

func TestLaunchedRunsAreLeftAlone(t *testing.T) {
	r := newRig(t)
	r.logs, r.Own = "testdata", must(filepath.EvalSymlinks(must(filepath.Abs("testdata"))))
	if report := r.read(); report.Sessions != 0 || report.Logs() != 6 {
		t.Errorf("%d sessions from %d logs", report.Sessions, report.Logs())
	}
}

func TestOlderClaudeLogs(t *testing.T) {
	lines := func(session string) string {
		return strings.ReplaceAll(`{"type":"user",@,"uuid":"1","message":{"content":"<reins>a note</reins>\n<recalled-memory>\n- old\n</recalled-memory>\nUse ghp_0123456789abcdefghijABCDEFGHIJ012345"}}
{"type":"assistant",@,"uuid":"2","message":{"id":"m","model":"x","content":[{"type":"text","text":"Yes."}],"usage":{"input_tokens":7,"output_tokens":1}}}
{"type":"assis
{"type":"assistant",@,"uuid":"3","message":{"id":"m","model":"x","content":[{"type":"tool_use","id":"t","name":"Edit","input":{"file_path":"/shop/a"}}],"usage":{"input_tokens":7,"output_tokens":30}}}
{"type":"user",@,"uuid":"4","message":{"content":[{"type":"tool_result","tool_use_id":"t","is_error":true,"content":"refused"}]}}`,
			"@", `"cwd":"/shop","sessionId":"`+session+`"`)
	}
	r := newRig(t)
	r.write("a.jsonl", lines("first"))
	r.write("b.jsonl", lines("fork"))
	if report := r.read(); report.Damaged != 2 {
		t.Errorf("%d lines are damaged", report.Damaged)
	}
	if got := r.sessions(); !slices.Equal(got, []string{"claude-code Use [REDACTED] / Yes. [] 30"}) || r.spent().InputTokens != 7 {
		t.Errorf("%q spent %+v", got, r.spent())
	}
}

func TestOlderCodexLogs(t *testing.T) {
	meta := func(fields string) string {
		return `{"type":"session_meta","payload":{"cwd":"/shop",` + fields + "}}\n"
	}
	count := func(total, last int) string {
		return fmt.Sprintf(`{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"output_tokens":%d},"last_token_usage":{"output_tokens":%d}}}}`+"\n", total, last)
	}
	history := meta(`"id":"a"`) + `{"type":"response_item","payload":{"type":"message","role":"user","content":[{"text":"<environment_context>x</environment_context>"}]}}
{"type":"response_item","payload":{"type":"message","role":"user","content":[{"text":"Build"}]}}
{"type":"event_msg","payload":{"type":"user_message","message":"Build"}}
{"type":"response_item","payload":{"type":"function_call","name":"shell","call_id":"1","arguments":"{\"command\":[\"bash\",\"-lc\",\"make\"]}"}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"1","output":"{\"output\":\"no rule\",\"metadata\":{\"exit_code\":2}}"}}
{"type":"response_item","payload":{"type":"custom_tool_call","name":"apply_patch","call_id":"2","input":"*** Begin Patch\n*** Add File: Makefile\n+all:\n*** End Patch"}}
{"type":"response_item","payload":{"type":"custom_tool_call_output","call_id":"2","output":"Success."}}
` + count(10, 10) + count(10, 10) + count(25, 15)
	r := newRig(t)
	r.write("a.jsonl", history)
	r.write("b.jsonl", meta(`"id":"b","forked_from_id":"a"`)+history+count(29, 4))
	r.read()
	if got := r.sessions(); !slices.Equal(got, []string{"codex Build /  [Makefile] 25", "codex Build /  [] 4"}) {
		t.Errorf("sessions: %q", got)
	}
	if got := r.said(); !slices.Equal(got, []string{"user: Build", "assistant: $ make", "tool: Exit code 2\nno rule", "assistant: Edit Makefile"}) {
		t.Errorf("messages: %q", got)
	}

	// An original that comes second has no prompt left, and still has its task.
	r = newRig(t)
	r.write("b.jsonl", meta(`"id":"b","forked_from_id":"a"`)+history)
	r.read()
	r.write("a.jsonl", history+count(29, 4))
	r.read()
	if got := r.sessions(); !slices.Equal(got, []string{"codex Build /  [Makefile] 25", "codex Build /  [] 4"}) {
		t.Errorf("sessions: %q", got)
	}
}
