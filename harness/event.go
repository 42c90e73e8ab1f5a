package harness

import "time"

// An EventType says what an [Event] reports. Later releases add types.
type EventType string

// The types that a harness emits. Each names the fields that it sets.
const (
	EventSession    EventType = "session"     // Model; Text is the vendor's session ID
	EventMessage    EventType = "message"     // Text
	EventReasoning  EventType = "reasoning"   // Text
	EventToolCall   EventType = "tool_call"   // Tool, CallID; Text is the input
	EventCommand    EventType = "command"     // CallID; Text is the command line
	EventFileChange EventType = "file_change" // CallID, Paths
	EventToolResult EventType = "tool_result" // CallID of one of the three above, Failed, ExitCode; Text is the output
	EventUsage      EventType = "usage"       // Model, and the Usage since the previous such event
	EventError      EventType = "error"       // Text; the turn may yet recover
	EventNotice     EventType = "notice"      // Text
	EventUnknown    EventType = "unknown"     // Text is a line that the adapter does not understand
)

// The types that Reins itself adds to a run.
const (
	EventPrompt EventType = "prompt" // Text is what the user typed in an imported session
	EventPhase  EventType = "phase"  // Text is the phase that begins
	EventMemory EventType = "memory" // Text is the pack that the agent was given
	EventCheck  EventType = "check"  // Failed; Text is the host's verdict
	EventDenied EventType = "denied" // Text is what the sandbox refused, and the setting that would allow it
	EventEnd    EventType = "end"    // Failed; Text is the final status

	EventDelegate EventType = "delegate" // Delegate, Failed; Text says that it began, or how it ended
)

// An Event is one normalized step of a run. Reins sets Seq and Time.
type Event struct {
	Seq  int64     `json:"seq"`
	Time time.Time `json:"time"`
	Type EventType `json:"type"`
	Text string    `json:"text,omitempty"`

	Tool     string   `json:"tool,omitempty"`
	CallID   string   `json:"call_id,omitempty"`
	ParentID string   `json:"parent_id,omitempty"`       // the call that started the subagent this came from
	Delegate string   `json:"delegate_run_id,omitempty"` // the run of the delegate that this came from
	Paths    []string `json:"paths,omitempty"`
	ExitCode *int     `json:"exit_code,omitempty"`
	Failed   bool     `json:"failed,omitempty"`
	Model    string   `json:"model,omitempty"`
	Usage    *Usage   `json:"usage,omitempty"`
	Clipped  bool     `json:"clipped,omitempty"` // Text was longer than what is kept
	Cached   bool     `json:"cached,omitempty"`  // a tool's result came from the cache
}

// Usage counts tokens in the same way for every vendor: InputTokens is all
// input, and the two cache figures are parts of it.
type Usage struct {
	InputTokens      int64 `json:"input_tokens"`
	CacheReadTokens  int64 `json:"cache_read_tokens"`
	CacheWriteTokens int64 `json:"cache_write_tokens"`
	OutputTokens     int64 `json:"output_tokens"`
}

// Add returns the sum of u and v.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		InputTokens:      u.InputTokens + v.InputTokens,
		CacheReadTokens:  u.CacheReadTokens + v.CacheReadTokens,
		CacheWriteTokens: u.CacheWriteTokens + v.CacheWriteTokens,
		OutputTokens:     u.OutputTokens + v.OutputTokens,
	}
}

// Beyond returns what u counts that v does not. No figure is negative.
func (u Usage) Beyond(v Usage) Usage {
	return Usage{
		InputTokens:      max(u.InputTokens-v.InputTokens, 0),
		CacheReadTokens:  max(u.CacheReadTokens-v.CacheReadTokens, 0),
		CacheWriteTokens: max(u.CacheWriteTokens-v.CacheWriteTokens, 0),
		OutputTokens:     max(u.OutputTokens-v.OutputTokens, 0),
	}
}
