//go:build unix

package adapter_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
)

var record = flag.Bool("record", false, "record testdata again from the real CLIs")

// story is the turn in testdata: every common kind of event, in three model calls.
func story(r *rig) []step {
	return []step{{Think: "a thought", Say: "a plan", Shell: "echo out; exit 3"}, writeFile(r.Dir, "sub", "new.txt"), {Say: "the answer"}}
}

func (r *rig) checkStory(reply harness.Reply) {
	r.t.Helper()
	var got []string
	for _, e := range r.events {
		if e.Type == harness.EventUsage || e.Type == harness.EventSession {
			continue
		}
		line := string(e.Type) + " " + e.Text + strings.Join(e.Paths, ",")
		if e.Type == harness.EventToolResult {
			line = fmt.Sprint("tool_result failed=", e.Failed)
			if e.ExitCode != nil {
				line += fmt.Sprint(" ", *e.ExitCode, " ", strings.Contains(e.Text, "out"))
			}
		}
		got = append(got, line)
	}
	want := []string{
		"reasoning a thought", "message a plan", "command echo out; exit 3", "tool_result failed=true 3 true",
		"file_change sub/new.txt", "tool_result failed=false", "message the answer",
	}
	r.check(slices.Equal(got, want), "events = %q", got)
	r.check(reply.Answer == "the answer" && reply.Session != "" && r.of(harness.EventSession)[0].Text == reply.Session, "reply = %+v", reply)
	r.check(r.usage() == r.usageOf(3), "usage = %+v", r.usage())
	r.check(!slices.ContainsFunc(r.of(harness.EventUsage), func(e harness.Event) bool { return e.Model != r.vendor.model }), "usage names the wrong model")
}

func TestEventsOfARealTurn(t *testing.T) {
	eachVendor(t, func(t *testing.T, v vendor) {
		r := shellRig(t, v)
		r.model.Add(story(r)...)
		r.Write, r.Model = true, v.model
		var output strings.Builder
		launch := r.Launch
		r.Launch = func(ctx context.Context, cmd harness.Command) (int, error) {
			cmd.Stdout = io.MultiWriter(cmd.Stdout, &output)
			return launch(ctx, cmd)
		}
		r.checkStory(r.run())
		if *record {
			must(t, os.WriteFile(v.recording(), []byte(scrub(output.String(), r.root)), 0o644))
		}
	})
}

// scrub takes this machine's paths out of a recording.
func scrub(output, root string) string {
	output = strings.ReplaceAll(output, root, "/ROOT")
	return regexp.MustCompile(`"/tmp/[^"]*"|"/run/[^"]*"`).ReplaceAllString(output, `"/ROOT/temp"`)
}

func (v vendor) recording() string { return filepath.Join("testdata", v.cli+".jsonl") }

// replayRig plays output in the place of a process.
func replayRig(t testing.TB, v vendor, output string) *rig {
	r := scriptRig(t, v, "")
	r.Model = v.model
	r.play(strings.ReplaceAll(output, "/ROOT", r.root))
	return r
}

func (r *rig) play(output string) {
	r.Launch = func(_ context.Context, cmd harness.Command) (int, error) {
		_, err := io.WriteString(cmd.Stdout, output)
		return 0, err
	}
}

func (v vendor) recorded(t testing.TB) string {
	data, err := os.ReadFile(v.recording())
	must(t, err)
	return string(data)
}

func TestEventsOfARecordedTurn(t *testing.T) {
	eachVendor(t, func(t *testing.T, v vendor) {
		r := replayRig(t, v, v.recorded(t))
		r.checkStory(r.run())
	})
}

// message and ending are the least lines that a stand-in for a CLI can print.
func (v vendor) message(text string) string {
	if v.cli == "codex" {
		return `{"type":"item.completed","item":{"id":"1","type":"agent_message","text":"` + text + `"}}`
	}
	return `{"type":"assistant","message":{"content":[{"type":"text","text":"` + text + `"}]}}`
}

func (v vendor) ending() string {
	if v.cli == "codex" {
		return `{"type":"turn.completed","usage":{"input_tokens":100,"cached_input_tokens":40,"output_tokens":10}}`
	}
	return `{"type":"result","subtype":"success","usage":{"input_tokens":100,"cache_read_input_tokens":40,"output_tokens":10}}`
}

func (v vendor) failure(message string) string {
	if v.cli == "codex" {
		return `{"type":"turn.failed","error":{"message":"` + message + `"}}`
	}
	return `{"type":"result","subtype":"success","is_error":true,"result":"` + message + `"}`
}

func echo(lines ...string) string { return "cat <<'END'\n" + strings.Join(lines, "\n") + "\nEND\n" }

func TestHowATurnEnds(t *testing.T) {
	eachVendor(t, func(t *testing.T, v vendor) {
		for name, c := range map[string]struct {
			then string
			code fault.Code
			says string
		}{
			"well":                {echo(v.ending()), "", ""},
			"no last line feed":   {"printf '%s' '" + v.ending() + "'", "", ""},
			"lingering":           {echo(v.ending()) + "sleep 600 & sleep 600", "", ""},
			"error flag, exit 0":  {echo(v.failure("it broke")), harness.Crashed, "it broke"},
			"plan limit":          {echo(v.failure("You have hit your session limit")), harness.RateLimited, "session limit"},
			"rate limit":          {echo(v.failure("Rate limit reached")), harness.RateLimited, "Rate limit"},
			"bad login":           {echo(v.failure("Invalid API key")), harness.AuthRequired, "Invalid API key"},
			"exit 3 after ending": {echo(v.ending()) + "exit 3", harness.Crashed, "status 3"},
			"crash":               {"echo boom >&2; exit 1", harness.Crashed, "boom"},
			"no ending":           {"", harness.Incomplete, "9.8.7"},
		} {
			t.Run(name, func(t *testing.T) {
				r := scriptRig(t, v, `[ "$1" != --version ] || exec echo "cli 9.8.7"`+"\n"+echo(v.message("so far"))+c.then)
				reply, err := r.try()
				r.check(reply.Answer == "so far", "answer = %q", reply.Answer)
				if c.code == "" {
					r.check(err == nil && r.usage() == v.usageOf(1), "error = %v, usage = %+v", err, r.usage())
					return
				}
				wantCode(t, err, c.code)
				r.check(err != nil && strings.Contains(err.Error(), c.says), "error = %v", err)
			})
		}
	})
}

func TestStandInGetsThePromptOnStdinAndNeedsNoKey(t *testing.T) {
	eachVendor(t, func(t *testing.T, v vendor) {
		r := scriptRig(t, v, "cat\n"+echo(v.ending()))
		delete(r.env, v.keyVariable)
		r.Prompt = v.message("echoed") + "\n"
		r.check(r.run().Answer == "echoed", "the prompt did not arrive")
	})
}

func TestUnknownLinesAreKeptRaw(t *testing.T) {
	eachVendor(t, func(t *testing.T, v vendor) {
		lines := []string{`{"type":"novel","x":1}`, "plain text", `{"type":"result"`, `[1]`, `{"type":"item.completed","item":{"type":"novel"}}`}
		r := replayRig(t, v, strings.Join(lines, "\r\n\n")+"\n"+v.ending())
		r.run()
		r.check(slices.EqualFunc(r.of(harness.EventUnknown), lines, func(e harness.Event, line string) bool { return e.Text == line }), "wrong unknown events")
	})
}

func TestHugeLineIsClippedAndTheRestSurvives(t *testing.T) {
	eachVendor(t, func(t *testing.T, v vendor) {
		before, after, _ := strings.Cut(v.message("|"), "|")
		r := scriptRig(t, v, "printf '%s' '"+before+"'; head -c 100000000 /dev/zero | tr '\\0' x\n"+echo(after, v.message("later"), v.ending()))
		reply := r.run()
		messages := r.of(harness.EventMessage)
		r.check(len(messages) == 2 && messages[0].Clipped && len(messages[0].Text) < 1<<20 && !messages[1].Clipped, "wrong messages")
		r.check(reply.Answer == "later" && r.usage() == v.usageOf(1), "answer = %.20q, usage = %+v", reply.Answer, r.usage())
	})
}

func TestClaudeUsageIsExactWhenAModelHasTwoNames(t *testing.T) {
	block := `{"type":"assistant","message":{"id":"1","model":"m","content":[],"usage":{"input_tokens":100,"output_tokens":1}}}` + "\n"
	r := replayRig(t, claudeCLI, block+block+
		`{"type":"result","modelUsage":{"us.vendor.m-v1[1m]":{"inputTokens":100,"outputTokens":10,"cacheCreationInputTokens":5}}}`)
	r.run()
	r.check(r.usage() == harness.Usage{InputTokens: 105, CacheWriteTokens: 5, OutputTokens: 10}, "usage = %+v", r.usage())
}

// Whatever a CLI prints, a turn ends in success or in a known code, and no count is negative.
func FuzzOutput(f *testing.F) {
	var rigs []*rig
	for _, v := range []vendor{codexCLI, claudeCLI} {
		rigs = append(rigs, replayRig(f, v, ""))
		for line := range strings.Lines(v.recorded(f)) {
			f.Add(line + v.ending())
		}
		f.Add(strings.ReplaceAll(v.ending(), ":1", ":-1"))
	}
	f.Fuzz(func(t *testing.T, output string) {
		for _, r := range rigs {
			r.t = t
			r.play(output)
			if _, err := r.try(); fault.Is(err, fault.Internal) {
				t.Errorf("error = %v", err)
			}
			for _, e := range r.of(harness.EventUsage) {
				r.check(min(e.Usage.InputTokens, e.Usage.OutputTokens, e.Usage.CacheReadTokens, e.Usage.CacheWriteTokens) >= 0, "usage = %+v", e.Usage)
			}
		}
	})
}
