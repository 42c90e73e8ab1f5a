package connect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/scope"
)

const (
	maxArguments = 64 << 10
	maxResult    = 64 << 10
)

// A Request is a call that an agent wants made.
type Request struct {
	RunID, Agent     string // who asks, if a run does
	Connection, Tool string
	Arguments        json.RawMessage
	// MayChange lets a tool that changes data be put to a person, and not refused.
	MayChange bool
}

// A Call is the record of a request.
type Call struct {
	ID         string         `json:"call_id"` // also that of its approval
	RunID      string         `json:"run_id,omitempty"`
	Agent      string         `json:"agent,omitempty"`
	Connection string         `json:"connection"`
	Tool       string         `json:"tool"`
	Arguments  string         `json:"arguments"` // redacted
	ReadOnly   bool           `json:"read_only"`
	Status     harness.Status `json:"status"`
	Cached     bool           `json:"cached,omitempty"`
	// Result is stored only for a call that waited, whose agent has yet to read it.
	Result    string             `json:"result,omitempty"`
	Approval  *approval.Approval `json:"approval,omitempty"`
	CreatedAt time.Time          `json:"created_at"`
	*fault.Error

	// Sealed is the exact arguments of a call that waits.
	Sealed []byte `json:"-"`
}

// A Store keeps calls. A call is seen by its owner in any project.
type Store interface {
	AddToolCall(ctx context.Context, sc scope.Scope, c Call) error
	// MoveToolCall stores c if the stored call has the status from, and otherwise
	// fails with fault.Conflict.
	MoveToolCall(ctx context.Context, sc scope.Scope, c Call, from harness.Status) error
	// ToolCall returns the call that an ID, or the start of one, names.
	ToolCall(ctx context.Context, sc scope.Scope, id string) (Call, error)
	// ToolCalls lists those with a status, or all, newest first. A limit of 0 is none.
	ToolCalls(ctx context.Context, sc scope.Scope, status harness.Status, limit int) ([]Call, error)
}

// Call makes a call that only reads, and puts any other to a person. A tool that
// fails is not an error: the call says how.
func (b *Broker) Call(ctx context.Context, req Request) (c Call, err error) {
	if len(req.Arguments) > maxArguments {
		return c, fault.New(fault.TooLarge, "the arguments of a call hold at most 64 KiB").Fix("Send less in one call.")
	}
	if len(req.Arguments) == 0 || string(req.Arguments) == "null" {
		req.Arguments = json.RawMessage("{}")
	}
	err = b.visit(ctx, req.Connection, func(ctx context.Context, s *session) error {
		tools, err := s.tools(ctx)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == req.Tool })
		if i < 0 {
			return fault.New(fault.NotFound, "%s has no tool %.80q", req.Connection, req.Tool).Fix("List its tools first.")
		}
		c = Call{
			ID: scope.NewID(), RunID: req.RunID, Agent: req.Agent, Connection: req.Connection, Tool: req.Tool,
			Arguments: s.hide.String(string(req.Arguments)), ReadOnly: tools[i].ReadOnly, Status: harness.Running, CreatedAt: b.Now(),
		}
		switch {
		case !c.ReadOnly && req.MayChange:
			return b.hold(ctx, &c, req.Arguments)
		case !c.ReadOnly:
			c.end(harness.Failed, fault.New(CodeChanges, "%s of %s may change data", c.Tool, c.Connection).
				Fix("Use call_connected_tool, which asks a person."))
			return b.Store.AddToolCall(ctx, b.User, c)
		}
		if err := b.Store.AddToolCall(ctx, b.User, c); err != nil {
			return err
		}
		result, err := b.send(ctx, s, &c, req.Arguments)
		err = b.finish(ctx, &c, err)
		c.Result = result
		return err
	})
	return c, err
}

// hold seals a call, and records it as waiting for a person.
func (b *Broker) hold(ctx context.Context, c *Call, arguments []byte) error {
	v, err := openVault(b.Dir)
	if err != nil {
		return err
	}
	c.Sealed = v.Seal(c.ID, arguments)
	terms := []approval.Term{{Name: "connection", Value: c.Connection}, {Name: "tool", Value: c.Tool}, {Name: "arguments", Value: c.Arguments}}
	if c.Agent != "" {
		terms = append(terms, approval.Term{Name: "saved agent", Value: c.Agent})
	}
	a := approval.New(c.RunID, b.digest(*c), terms, b.Now(), b.TTL)
	a.ID, c.Approval, c.Status = c.ID, &a, harness.PendingApproval
	return b.Store.AddToolCall(ctx, b.User, *c)
}

func (b *Broker) digest(c Call) string {
	return approval.Digest(c.Sealed, b.Servers[c.Connection].URL+"\n"+c.Tool)
}

func (c *Call) end(status harness.Status, err error) {
	c.Status, c.Error, c.Sealed = status, fault.From(err), nil
}

// finish records the end of a call that was sent.
func (b *Broker) finish(ctx context.Context, c *Call, failure error) error {
	if c.end(harness.Succeeded, failure); failure != nil {
		c.Status = harness.Failed
	}
	return b.Store.MoveToolCall(context.WithoutCancel(ctx), b.User, *c, harness.Running)
}

// send makes a call, unless the cache has its result.
func (b *Broker) send(ctx context.Context, s *session, c *Call, arguments json.RawMessage) (result string, err error) {
	do := func() (string, error) { return s.call(ctx, c.Tool, arguments) }
	if b.Cache == nil {
		return do()
	}
	result, c.Cached, err = b.Cache(ctx, *c, string(arguments), do)
	return result, err
}

// call returns what a tool answered, as text.
func (s *session) call(ctx context.Context, tool string, arguments json.RawMessage) (string, error) {
	result, err := s.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if refused, ok := errors.AsType[*fault.Error](err); ok { // for want of a login
		return "", refused
	} else if err != nil {
		return "", fault.New(CodeFailed, "the call of %s failed: %s", tool, text.Line(s.hide.String(err.Error()), 500)).
			Fix("Check its arguments. If it changes data, look at the server before you ask again.")
	}
	var parts []string
	for _, content := range result.Content {
		part := "(content that is not text was left out)"
		switch content := content.(type) {
		case *mcp.TextContent:
			part = content.Text
		case *mcp.ResourceLink:
			part = content.URI
		case *mcp.EmbeddedResource:
			if content.Resource != nil {
				part = cmp.Or(content.Resource.Text, part)
			}
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 && result.StructuredContent != nil {
		structured, _ := json.Marshal(result.StructuredContent) // it was decoded from JSON
		parts = append(parts, string(structured))
	}
	answer := s.hide.String(text.Head(strings.Join(parts, "\n"), 2*maxResult))
	if len(answer) > maxResult {
		answer = text.Head(answer, maxResult) + "\n[cut short]"
	}
	if result.IsError {
		return "", fault.New(CodeTool, "%s answered: %s", tool, text.Head(answer, 2000)).Fix("Correct the call as the server says.")
	}
	return answer, nil
}
