package stream

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
)

// State is what a [Decoder] has learned of a turn so far.
type State struct {
	harness.Reply
	Version string // of the CLI, if it said

	// Ended is true while the last word of the CLI is a final event.
	Ended bool
	// Failure is the error that the CLI reported. Set before Ended, it means
	// that waiting is pointless, and the turn is cut short.
	Failure *Failure

	emit    func(harness.Event)
	dirs    []string // the spellings of the workspace
	clipped bool     // the current line was shortened
}

// A Failure is an error in the CLI's own words.
type Failure struct {
	Code    fault.Code
	Message string
}

// Emit records an event.
func (s *State) Emit(e harness.Event) {
	e.Clipped = e.Clipped || s.clipped && e.Text != ""
	s.emit(e)
}

// Spend records tokens, unless there are none.
func (s *State) Spend(model, parent string, u harness.Usage) {
	if u != (harness.Usage{}) {
		s.emit(harness.Event{Type: harness.EventUsage, Model: model, ParentID: parent, Usage: &u})
	}
}

// Tokens reads a count, held to a range in which no sum can overflow or shrink.
func Tokens(count gjson.Result) int64 { return min(max(count.Int(), 0), 1<<40) }

// Relative spells a path from the workspace, if it lies within.
func (s *State) Relative(path string) string {
	for _, dir := range s.dirs {
		if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
			return filepath.ToSlash(rel)
		}
	}
	return filepath.ToSlash(filepath.Clean(path))
}

// Classify finds the code of an error from its HTTP status, or from its text
// when the status is zero.
func Classify(status int, message string) *Failure {
	lower := strings.ToLower(message)
	says := func(phrases ...string) bool {
		for _, phrase := range phrases {
			if status == 0 && strings.Contains(lower, phrase) {
				return true
			}
		}
		return false
	}
	code := harness.Crashed
	switch {
	case status == 401, status == 403, says("401 unauthorized", "403 forbidden", "error: 401", "status 401", "authentication_",
		"invalid api key", "invalid x-api-key", "incorrect api key", "invalid_api_key", "not logged in", "/login",
		"log in again", "sign in again", "token has expired", "refresh token", "failed to authenticate"):
		code = harness.AuthRequired
	case status == 429, status == 529, says("too many requests", "error: 429", "status 429", "status: 429",
		"rate limit", "rate_limit", "usage limit", "hit your limit", "session limit", "weekly limit", "overloaded", "at capacity"):
		code = harness.RateLimited
	case status != 0, says("api error", "api_error", "unexpected status", "last status", "invalid_request_error", "high demand",
		"stream disconnected", "error sending request", "connection failed", "connection error", "cannot reach the model", "quota", "credit balance"):
		code = harness.ProviderFailed
	}
	return &Failure{Code: code, Message: message}
}

// Relayed classifies an error that an agent passes on from its model's library,
// which usually begins with the HTTP status.
func Relayed(message string) *Failure {
	status := 0
	if m := statusPattern().FindStringSubmatch(message); m != nil {
		status, _ = strconv.Atoi(m[1]) // three digits
	}
	return Classify(status, message)
}

var statusPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|\b(?:http|status|code|error)\W{1,3})([45]\d\d)\b`)
})
