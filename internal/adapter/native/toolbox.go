package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/llm"
)

// maxResult is the most bytes of one result that the model gets.
const maxResult = 30_000

// A kind says what a tool's subject is: the part of its input that lists, rules
// and events are about.
type kind int

const (
	opaque  kind = iota // it has none
	reads               // a path
	writes              // a path
	runs                // a line of shell
	fetches             // a URL
)

// A tool is something that the model can call. An error of its act is for the
// model to read, unless it is a [halt].
type tool struct {
	llm.Tool
	kind     kind
	subject  string   // the field that holds it
	required []string // fields that must be text
	lacks    string   // what the run would need in order to have this tool
	server   string   // of a remote tool
	readOnly bool     // of a remote tool: a call changes nothing
	act      func(ctx context.Context, b *toolbox, in gjson.Result) (string, error)
}

// A halt is a failure of the host, which no other call of the model could mend.
type halt struct{ error }

// An exitStatus is the error of a command that ran.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// A toolbox holds the tools of one turn.
type toolbox struct {
	harness.Turn
	lists lists
	tools []tool
	cache Cache // may be nil
	room  int   // bytes for the result under way
}

func newToolbox(turn harness.Turn, l lists, all []tool) *toolbox {
	return &toolbox{Turn: turn, lists: l, tools: slices.DeleteFunc(all, func(t tool) bool { return t.lacks != "" || !l.offers(t.Name) })}
}

func (b *toolbox) offer() (offered []llm.Tool) {
	for _, t := range b.tools {
		offered = append(offered, t.Tool)
	}
	return offered
}

// call runs a call of the model, and records it. The result has at most about room bytes.
func (b *toolbox) call(ctx context.Context, call llm.Call, room int) (llm.Result, error) {
	b.room = min(room, maxResult)
	t, in, err := b.find(call)
	subject := in.Get(t.subject).Str
	event := harness.Event{Type: harness.EventToolCall, CallID: call.ID, Tool: call.Tool, Text: call.Input}
	switch t.kind {
	case runs:
		event = harness.Event{Type: harness.EventCommand, CallID: call.ID, Text: subject}
	case writes:
		event = harness.Event{Type: harness.EventFileChange, CallID: call.ID, Paths: []string{b.relative(subject)}}
	}
	if b.Emit(event); ctx.Err() != nil { // that step was one too many
		return llm.Result{}, ctx.Err()
	}

	var output, advice string
	var cached bool
	if err == nil {
		advice, err = b.permit(ctx, t, subject)
	}
	if err == nil {
		output, cached, err = b.use(ctx, t, in)
	}
	if h, halted := errors.AsType[halt](err); halted || ctx.Err() != nil {
		return llm.Result{}, cmp.Or(ctx.Err(), h.error)
	}
	event = harness.Event{Type: harness.EventToolResult, CallID: call.ID, Failed: err != nil, Cached: cached}
	if status, exited := errors.AsType[exitStatus](err); t.kind == runs && (exited || err == nil) {
		event.ExitCode = new(int(status))
	}
	if output = strings.TrimRight(output, "\n"); err != nil {
		output = strings.TrimLeft(output+"\n"+err.Error(), "\n")
	}
	event.Text = clip(strings.ToValidUTF8(output, "\uFFFD"), b.room+b.room/8)
	b.Emit(event)
	result := llm.Result{CallID: call.ID, Text: cmp.Or(event.Text, "(no output)"), Failed: event.Failed}
	if advice != "" {
		result.Text += "\n\n" + advice
	}
	return result, nil
}

// find returns the tool and input of a call, or says what is wrong with it.
func (b *toolbox) find(call llm.Call) (tool, gjson.Result, error) {
	in := gjson.Parse(call.Input)
	i := slices.IndexFunc(b.tools, func(t tool) bool { return t.Name == call.Tool })
	if i < 0 {
		return tool{}, in, fmt.Errorf("this run has no tool %q", call.Tool)
	}
	if !gjson.Valid(call.Input) || !in.IsObject() {
		return tool{}, in, errors.New("the input is not a whole JSON object; if it was cut off, send less at a time")
	}
	for _, field := range b.tools[i].required {
		if in.Get(field).Type != gjson.String {
			return tool{}, in, fmt.Errorf("%s needs the text field %q", call.Tool, field)
		}
	}
	return b.tools[i], in, nil
}

// permit puts a call to the run's lists, then to the project's rules.
func (b *toolbox) permit(ctx context.Context, t tool, subject string) (advice string, err error) {
	use := harness.ToolUse{Tool: t.Name}
	switch t.kind {
	case runs:
		use.Command = subject
	case reads:
		use.Reads, subject = []string{b.absolute(subject)}, b.relative(subject)
	case writes:
		use.Writes, subject = []string{b.absolute(subject)}, b.relative(subject)
	}
	if err := b.lists.check(t, subject, b.Dir); err != nil {
		return "", err
	}
	return b.Gate.Permit(ctx, use)
}

// absolute is the one spelling of a path that is both checked and used.
func (b *toolbox) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(b.Dir, path)
}

// relative spells a path from the workspace, if it lies within.
func (b *toolbox) relative(path string) string {
	path, _ = within(b.Dir, b.absolute(path))
	return path
}

// within spells an absolute path from a folder, or leaves it as it is if it lies outside.
func within(folder, path string) (spelt string, inside bool) {
	for _, dir := range []string{folder, disk.Resolve(folder)} {
		if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
			return rel, true
		}
	}
	return path, false
}
