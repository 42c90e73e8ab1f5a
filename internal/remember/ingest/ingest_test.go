package ingest

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

type storeFunc func([]memory.Message) error

func (f storeFunc) AddMessages(_ context.Context, _ scope.Scope, batch []memory.Message) (int, error) {
	return len(batch), f(batch)
}

func ingester(store storeFunc) Ingester {
	return Ingester{Store: store, Redact: strings.NewReplacer("hunter2", "[redacted]").Replace}
}

func write(tb testing.TB, name, content string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

func read(tb testing.TB, name, content string) (messages []memory.Message, report Report) {
	tb.Helper()
	report, err := ingester(func(batch []memory.Message) error {
		messages = append(messages, batch...)
		return nil
	}).Paths(tb.Context(), write(tb, name, content))
	if err != nil {
		tb.Fatal(err)
	}
	return messages, report
}

const (
	ask    = `{"role":"user","content":"Which port?"}`
	answer = `{"role":"assistant","content":"8080"}`
)

func gzipped(tb testing.TB, content string) string {
	tb.Helper()
	var b strings.Builder
	w := gzip.NewWriter(&b)
	if _, err := w.Write([]byte(content)); errors.Join(err, w.Close()) != nil {
		tb.Fatal("cannot compress")
	}
	return b.String()
}

func TestBadGzipIsReported(t *testing.T) {
	whole := gzipped(t, ask+"\n"+answer+"\n")
	for _, bad := range []struct{ name, content, says string }{
		{"a.jsonl.gz", ask, "not gzipped"}, {"a.jsonl", whole, "gunzip"}, {"a.jsonl.gz", whole[:5], "cut short"},
		{"a.jsonl.gz", whole[:len(whole)-12], "cut short"}, {"a.json.gz", gzipped(t, "["+ask+"]")[:30], "cut short"},
	} {
		if _, report := read(t, bad.name, bad.content); report.Rejected != 1 || !strings.Contains(report.Err().Error(), bad.says) {
			t.Errorf("%q gives %+v", bad, report)
		}
	}
}

func TestLayoutsReadAlike(t *testing.T) {
	want, _ := read(t, "a.jsonl", ask+"\n"+answer+"\n")
	if len(want) != 2 || want[1].Text != "8080" || want[1].Position != 1 || want[0].Session != want[1].Session {
		t.Fatalf("got %+v", want)
	}
	for name, content := range map[string]string{
		"windows.JSONL":   "\uFEFF" + ask + "\r\n\r\n" + answer,
		"zipped.jsonl.GZ": gzipped(t, ask+"\n"+answer),
		"zipped.json.gz":  gzipped(t, "["+ask+","+answer+"]"),
		"lines.json":      ask + "\n" + answer,
		"array.json":      "[" + ask + "," + answer + "]",
		"pretty.jsonl":    "[\n " + ask + ",\n " + answer + "\n]\n",
		"object.json":     "{\n\"model\": \"m\",\n\"messages\": [" + ask + ",\n" + answer + "]}",
		"compact.json":    `{"messages":[` + ask + "," + answer + "]}",
		"jq.txt":          "{\n \"role\": \"user\",\n \"content\": \"Which port?\"\n}\n" + answer,
		"case.jsonl":      `{"Role":"User","Content":"Which port?","id":null}` + "\n" + `{"role":"assistant","content":8080}`,
	} {
		got, report := read(t, name, content)
		if report.Rejected > 0 || !slices.Equal(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, report.Problems)
		}
	}
}

func TestOpenAIContent(t *testing.T) {
	got, report := read(t, "chat.json", `{"messages": [
		{"role": "user", "content": [{"type": "text", "text": "See"}, {"type": "image_url", "image_url": {"url": "data:x"}}, {"type": "text", "text": "this"}]},
		{"role": "assistant", "content": null, "tool_calls": [{"type": "function", "function": {"name": "ls", "arguments": "{\"dir\":\"src\"}"}}]},
		{"role": "tool", "content": {"password": "hunter2"}},
		{"role": "assistant", "content": ""},
		{"role": "user", "content": null},
		{"type": "function_call", "name": "pwd", "arguments": "{}"},
		{"type": "function_call_output", "output": "/src"}
	], "session_id": "after", "created": 1700000000}`)
	var texts []string
	for _, m := range got {
		texts = append(texts, m.Role+": "+m.Text)
		if m.Session != "after" || m.Time.Unix() != 1700000000 {
			t.Errorf("%+v lacks the fields of its conversation", m)
		}
	}
	want := []string{"user: See\nthis", `assistant: ls({"dir":"src"})`, `tool: {"password": "[redacted]"}`, "assistant: pwd({})", "tool: /src"}
	if !slices.Equal(texts, want) || report.Rejected > 0 {
		t.Errorf("got %q, %v", texts, report.Problems)
	}
}

func TestEachLineOfConversationsIsItsOwn(t *testing.T) {
	got, _ := read(t, "tuning.jsonl", `{"messages":[`+ask+","+answer+"]}\n"+`{"messages":[`+ask+`,{"role":"assistant","content":"443"}]}`)
	if len(got) != 4 || got[1].Session == got[2].Session || got[2].Position != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestMendingOrAppendingMovesNothing(t *testing.T) {
	before, report := read(t, "a.jsonl", ask+"\n{\"role\": oops\n[1]\n"+answer)
	if len(report.Problems) != 2 || report.Problems[0].Line != 2 || report.Problems[1].Line != 3 || report.Err() == nil {
		t.Fatalf("problems: %v", report.Problems)
	}
	after, _ := read(t, "b.jsonl", strings.Join([]string{ask, ask, ask, answer, ask}, "\n"))
	if len(before) != 2 || before[0] != after[0] || before[1] != after[3] {
		t.Errorf("before %+v\nafter %+v", before, after)
	}
}

func TestProblemsNameTheirLine(t *testing.T) {
	for name, c := range map[string]struct {
		content        string
		line, messages int
	}{
		"element.json": {"[\n" + ask + ",\n{\n\"text\": 1},\n" + answer + "]", 3, 2},
		"syntax.json":  {"{\"messages\": [\n" + ask + ",\n{\n\"role\": ,\n}]}", 4, 1},
		"cut.json":     {"[\n" + ask + ",\n", 3, 1},
		"date.jsonl":   {ask + "\n" + `{"role":"user","content":"x","timestamp":"01/02/2024"}`, 2, 1},
		"long.jsonl":   {`{"content":"` + strings.Repeat("x", maxEntry) + "\"}\n" + ask, 1, 1},
	} {
		got, report := read(t, name, c.content)
		if len(got) != c.messages || len(report.Problems) != 1 || report.Problems[0].Line != c.line {
			t.Errorf("%s: %d messages, problems %v", name, len(got), report.Problems)
		}
	}
}

func TestBatchesAreBoundedAndAFailureStops(t *testing.T) {
	path := write(t, "big.jsonl", strings.Repeat(ask+"\n", 3*batchMessages))
	full := errors.New("disk full")
	var sizes []int
	_, err := ingester(func(batch []memory.Message) error {
		sizes = append(sizes, len(batch))
		return full
	}).Paths(t.Context(), path)
	if !errors.Is(err, full) || !slices.Equal(sizes, []int{batchMessages}) {
		t.Errorf("batches %v, error %v", sizes, err)
	}
}

func TestParseTime(t *testing.T) {
	want := time.Date(2025, 8, 21, 13, 56, 0, 0, time.UTC)
	for _, s := range []string{
		"2025-08-21T13:56:00Z", "2025-08-21t15:56:00.000+0200", "2025-08-21 13:56", "2025/8/21 13:56:00 UTC",
		"2025-08-21 08:56:00-05", "Thu, 21 Aug 2025 13:56:00 GMT", "1:56 pm on 21 August, 2025", "August 21st, 2025 at 1:56 PM",
		"8/21/2025 1:56:00 PM", "21.08.2025 13:56", "2025-08-21 13:56:00 +0000 UTC", "Thu Aug 21 13:56:00 2025",
		fmt.Sprint(want.Unix()), fmt.Sprint(want.UnixMilli()), fmt.Sprint(want.UnixNano()),
	} {
		if got, err := parseTime(s); err != nil || !got.Equal(want) {
			t.Errorf("%q: %v, %v", s, got, err)
		}
	}
	for _, s := range []string{"soon", "01/02/2024", "2025-13-40", "NaN", "2025-08-21 13:56 XYZ"} {
		if got, err := parseTime(s); err == nil {
			t.Errorf("%q was read as %v", s, got)
		}
	}
}

func FuzzTranscript(f *testing.F) {
	for _, seed := range []string{ask + "\n" + answer, "[" + ask + ",", `{"messages":[[],{"role":1}]}`, "{\n\"messages\":3}", "\xff\xfe{\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		transcript := newTranscript()
		for e := range split(strings.NewReader(content), "f.json") {
			messages, _ := transcript.read(e)
			for _, m := range messages {
				if m.Session == "" || m.Role == "" || m.Text == "" {
					t.Errorf("incomplete message %+v", m)
				}
			}
			if e.line < 1 || e.line > strings.Count(content, "\n")+1 {
				t.Errorf("line %d is not in the file", e.line)
			}
		}
	})
}

// A batch counts its text alone, so it must hold nothing else of a line.
func TestABatchDoesNotKeepItsLines(t *testing.T) {
	const lines = 32
	line := `{"role":"user","session_id":"s","content":[{"type":"text","text":"Look"},{"type":"image","data":"` + strings.Repeat("A", 1<<20) + "\"}]}\n"
	path := write(t, "images.jsonl", strings.Repeat(line, lines))
	var held runtime.MemStats
	_, err := ingester(func(batch []memory.Message) error {
		runtime.GC()
		runtime.ReadMemStats(&held)
		runtime.KeepAlive(batch)
		return nil
	}).Paths(t.Context(), path)
	if err != nil || held.HeapAlloc == 0 || held.HeapAlloc > lines<<20/2 {
		t.Errorf("%d MiB were held; %v", held.HeapAlloc>>20, err)
	}
}
