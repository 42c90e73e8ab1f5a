package codex

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"io"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/setup"
	"github.com/reins/reins/internal/adapter/stream"
)

// Logs describes Codex's rollouts: a file for each thread. A subagent's begins
// with a copy of its parent's lines, and so did a fork's in earlier versions.
func Logs() stream.LogFormat {
	return stream.LogFormat{
		Harness: "codex",
		Folders: func(getenv func(string) string) []string {
			home := setup.CodexHome(getenv)
			return []string{filepath.Join(home, "sessions"), filepath.Join(home, "archived_sessions")}
		},
		Claims: func(line gjson.Result) bool {
			return line.Get("type").Str == "session_meta" && line.Get("payload.id").Exists()
		},
		Open: func(l *stream.Log) func(gjson.Result) stream.Entry {
			return (&logReader{Log: l, thread: thread{whole: true}}).read
		},
	}
}

type logReader struct {
	*stream.Log
	thread thread
}

func (l *logReader) read(line gjson.Result) (e stream.Entry) {
	if l.Inherited > 0 && line.Get("ordinal").Int() < l.Inherited {
		return e
	}
	s, payload := e.State(), line.Get("payload")
	switch line.Get("type").Str {
	case "session_meta":
		l.meta(payload)
	case "turn_context":
		l.Model, l.Turn = cmp.Or(payload.Get("model").Str, l.Model), payload.Get("turn_id").Str
		l.Dir = cmp.Or(l.Dir, payload.Get("cwd").Str)
	case "token_usage_record":
		l.Metered = true
		e.Call = &stream.Call{
			Key:   cmp.Or(payload.Get("response_id").Str, line.Raw),
			Model: cmp.Or(payload.Get("model").Str, l.Model), Usage: readUsage(payload.Get("usage")),
		}
	case "compacted":
		s.Emit(harness.Event{Type: harness.EventNotice, Text: "the conversation was compacted"})
	case "event_msg":
		e.Call = l.event(s, payload)
	case "response_item":
		l.response(s, payload)
	}
	if len(e.Events) > 0 {
		l.Entries++
		e.Key = fmt.Sprint(l.Lineage, l.Entries, payload.Raw) // a copy has another time
	}
	e.Time = stream.Stamp(line.Get("timestamp"))
	return e
}

func (l *logReader) meta(payload gjson.Result) {
	id := payload.Get("id").Str
	l.Lineage = cmp.Or(payload.Get("forked_from_id").Str, id)
	if l.Session != "" {
		return // a copy of an ancestor's
	}
	l.Session = cmp.Or(payload.Get("session_id").Str, payload.Get("source.subagent.thread_spawn.parent_thread_id").Str, id)
	if l.Session != id || payload.Get("source.subagent").Exists() {
		l.Parent = id
	}
	l.Dir, l.Itemized = payload.Get("cwd").Str, payload.Get("history_mode").Str == "paginated"
	l.Inherited = payload.Get("subagent_history_start_ordinal").Int()
}

func (l *logReader) event(s *stream.State, payload gjson.Result) *stream.Call {
	switch payload.Get("type").Str {
	case "token_count":
		return l.counted(payload.Get("info"))
	case "user_message":
		l.say(s, "user", payload.Get("message").Str)
	case "agent_message":
		l.say(s, "assistant", payload.Get("message").Str)
	case "error":
		s.Emit(harness.Event{Type: harness.EventError, Text: payload.Get("message").Str})
	case "item_completed":
		switch item := payload.Get("item"); {
		case item.Get("type").Str == "UserMessage":
			l.say(s, "user", plain(item.Get("content")))
		case item.Get("type").Str == "AgentMessage":
			l.say(s, "assistant", plain(item.Get("content")))
		case l.Itemized:
			l.thread.item(s, item)
		}
	}
	return nil
}

// counted finds a call in the running total, which is all that older logs have,
// and which they repeat.
func (l *logReader) counted(info gjson.Result) *stream.Call {
	total, before := readUsage(info.Get("total_token_usage")), l.Total
	if l.Metered || total == before || total == (harness.Usage{}) {
		return nil
	}
	l.Total = total
	call := &stream.Call{Key: fmt.Sprint(cmp.Or(l.Turn, l.Lineage), total), Model: l.Model, Usage: total.Beyond(before)}
	// A total may carry on from a parent's, or start again after a resume.
	if last := info.Get("last_token_usage"); last.IsObject() && (before == harness.Usage{} || total.InputTokens < before.InputTokens) {
		call.Usage = readUsage(last)
	}
	return call
}

// say reports a message once, though up to three lines in a row hold it.
func (l *logReader) say(s *stream.State, role, text string) {
	kind := harness.EventMessage
	if role == "user" && l.Parent == "" && !strings.HasPrefix(text, "# AGENTS.md instructions") {
		kind, text = harness.EventPrompt, stream.Typed(text)
	} else if role != "assistant" {
		return
	}
	sum := fnv.New64a()
	_, _ = io.WriteString(sum, role+text) // a hash never fails
	if text != "" && sum.Sum64() != l.LastSaid {
		l.LastSaid = sum.Sum64()
		s.Emit(harness.Event{Type: kind, Text: text})
	}
}

func (l *logReader) response(s *stream.State, payload gjson.Result) {
	switch kind, id := payload.Get("type").Str, payload.Get("call_id").Str; {
	case kind == "message":
		l.say(s, payload.Get("role").Str, plain(payload.Get("content")))
	case l.Itemized:
		l.thread.exchange(s, payload)
	case kind == "reasoning":
		s.Emit(harness.Event{Type: harness.EventReasoning, Text: plain(payload.Get("summary"))})
	case kind == "function_call" || kind == "custom_tool_call":
		call := readCall(payload)
		if call.Type == harness.EventCommand && len(l.Commands) < 1000 {
			l.Commands[strings.Clone(id)] = true
		}
		s.Emit(call)
	case kind == "function_call_output" || kind == "custom_tool_call_output":
		result := readResult(plain(payload.Get("output")), l.Commands[id])
		result.CallID = id
		delete(l.Commands, id)
		s.Emit(result)
	}
}

// rawCall reads a tool call as the model made it.
func rawCall(payload gjson.Result) harness.Event {
	input := cmp.Or(payload.Get("input").Str, payload.Get("arguments").Str)
	return harness.Event{Type: harness.EventToolCall, CallID: payload.Get("call_id").Str, Tool: payload.Get("name").Str, Text: input}
}

// readCall reads a tool call as the command or the edit that it is, if it is one.
func readCall(payload gjson.Result) harness.Event {
	call := rawCall(payload)
	input := call.Text
	if call.Tool == "apply_patch" {
		for line := range strings.Lines(cmp.Or(payload.Get("input").Str, gjson.Get(input, "input").Str)) {
			if verb, path, _ := strings.Cut(line, ": "); strings.HasPrefix(verb, "*** ") && path != "" {
				call.Paths = append(call.Paths, strings.TrimSpace(path))
			}
		}
		call.Type, call.Tool, call.Text = harness.EventFileChange, "", ""
		return call
	}
	var words []string
	for _, word := range gjson.Get(input, "command").Array() {
		words = append(words, word.Str)
	}
	if len(words) == 3 && (words[1] == "-lc" || words[1] == "-c") {
		words = words[2:]
	}
	if command := cmp.Or(embedded(input).Get("cmd").Str, strings.Join(words, " ")); command != "" {
		call.Type, call.Tool, call.Text = harness.EventCommand, "", command
	}
	return call
}

func readResult(output string, ofCommand bool) harness.Event {
	result := readOutput(output)
	code, known := 0, strings.Contains(output, "\nProcess exited with code 0")
	if status := gjson.Get(output, "metadata.exit_code"); status.Exists() {
		code, known, result.Text = int(status.Int()), true, gjson.Get(output, "output").Str
	} else if _, err := fmt.Sscanf(output, "Exit code: %d", &code); err == nil {
		known = true
	}
	if _, printed, ok := strings.Cut(result.Text, "\nOutput:\n"); ok {
		result.Text = printed
	}
	if known && ofCommand {
		result.ExitCode = &code
	}
	result.Failed = result.Failed || code != 0 || strings.HasPrefix(output, "apply_patch verification failed")
	return result
}
