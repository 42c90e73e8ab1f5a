package codex

import (
	"cmp"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/setup"
	"github.com/reins/reins/internal/adapter/stream"
)

// sessions follows the files in which Codex logs each thread. They hold what
// its output lacks: the model, each call's tokens, the steps of subagents, and
// the calls that the sandbox refused.
type sessions struct {
	dir     string
	model   string
	offsets map[string]int64 // where each file of an earlier turn ended
	threads map[string]*thread
	buf     []byte
	metered bool // the files have reported usage
}

func openSessions(home, model string) *sessions {
	ss := &sessions{
		dir: filepath.Join(home, "sessions"), model: model,
		offsets: map[string]int64{}, threads: map[string]*thread{}, buf: make([]byte, 64<<10),
	}
	for _, name := range ss.list() {
		if info, err := os.Stat(filepath.Join(ss.dir, name)); err == nil {
			ss.offsets[name] = info.Size()
		}
	}
	return ss
}

func (ss *sessions) list() []string {
	names, _ := fs.Glob(os.DirFS(ss.dir), "*/*/*/*.jsonl") // fails only on a bad pattern
	return names
}

// scan looks for new files, and reads them all.
func (ss *sessions) scan(s *stream.State) {
	if s.Session == "" {
		return // nothing yet tells the agent's file from a subagent's
	}
	for _, name := range ss.list() {
		if ss.threads[name] != nil {
			continue
		}
		file, _, err := setup.OpenLeft(filepath.Join(ss.dir, name))
		if err != nil {
			continue
		}
		if _, err := file.Seek(ss.offsets[name], io.SeekStart); err != nil {
			file.Close()
			continue
		}
		t := newThread(file, s.Session)
		t.lines.Each = func(line []byte, _ bool) {
			if json.Valid(line) {
				ss.record(s, t, gjson.ParseBytes(line))
			}
		}
		ss.threads[name] = t
	}
	ss.read()
}

// read takes in what has been added to the open files.
func (ss *sessions) read() {
	for _, t := range ss.threads {
		for {
			n, _ := t.file.Read(ss.buf) // after an error, settle falls back on the turn's total
			if n == 0 {
				break
			}
			_, _ = t.lines.Write(ss.buf[:n])
		}
	}
}

func (ss *sessions) close() {
	for _, t := range ss.threads {
		t.file.Close()
	}
}

// settle uses the total of a final event only if the files gave nothing, since
// it omits subagents and includes the earlier turns of a resumed session.
func (ss *sessions) settle(s *stream.State, total gjson.Result) {
	if ss.scan(s); !ss.metered {
		s.Spend(ss.model, "", readUsage(total))
	}
}

func readUsage(u gjson.Result) harness.Usage {
	return harness.Usage{
		InputTokens:      stream.Tokens(u.Get("input_tokens")),
		CacheReadTokens:  stream.Tokens(u.Get("cached_input_tokens")),
		CacheWriteTokens: stream.Tokens(u.Get("cache_write_input_tokens")),
		OutputTokens:     stream.Tokens(u.Get("output_tokens")),
	}
}

func (ss *sessions) record(s *stream.State, t *thread, line gjson.Result) {
	if ordinal := line.Get("ordinal"); ordinal.Exists() && ordinal.Int() < t.inherited {
		return
	}
	payload := line.Get("payload")
	switch line.Get("type").Str {
	case "session_meta":
		s.Version = payload.Get("cli_version").Str
		t.inherited = payload.Get("subagent_history_start_ordinal").Int()
	case "turn_context":
		if t.parent == "" {
			ss.model = cmp.Or(payload.Get("model").Str, ss.model)
		}
	case "token_usage_record":
		ss.metered = true
		s.Spend(cmp.Or(payload.Get("model").Str, ss.model), t.parent, readUsage(payload.Get("usage")))
	case "event_msg":
		if payload.Get("type").Str == "item_completed" {
			t.item(s, payload.Get("item"))
		}
	case "response_item":
		t.exchange(s, payload)
	}
}
