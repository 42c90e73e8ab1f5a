// Package fault defines the one error type of Reins: a stable code for
// programs, a cause for people, and the step that fixes it.
//
// Every surface reports a failure as these three fields, so the command line,
// the SDK and MCP say the same thing.
package fault

import (
	"context"
	"errors"
	"fmt"
	"syscall"
)

// A Code names a kind of failure. Codes are stable, and later releases add more.
type Code string

// Codes that any operation can return. The codes of a run are in package
// harness; see docs/errors.md.
const (
	Usage       Code = "invalid_usage"     // the call itself is wrong: a flag, an argument, a field
	Invalid     Code = "invalid_input"     // a file or a setting cannot be read as it stands
	NotFound    Code = "not_found"         // nothing has that ID or name
	Ambiguous   Code = "ambiguous_id"      // an abbreviated ID fits more than one thing
	Conflict    Code = "conflict"          // the thing is not in a state that allows this
	TooLarge    Code = "limit_exceeded"    // the input is past a stated limit
	Unsupported Code = "unsupported"       // this platform or store cannot do it
	Unavailable Code = "store_unavailable" // the store is locked, damaged or unwritable
	Canceled    Code = "canceled"          // the caller gave up
	Internal    Code = "internal_error"    // anything that has no better code
)

// An Error is a failure with its remedy.
type Error struct {
	Code    Code   `json:"error_code"`
	Message string `json:"error"`
	Remedy  string `json:"remediation"`

	cause error
}

// New returns an Error whose message is formatted as by [fmt.Errorf], so %w
// keeps a cause.
func New(code Code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: err}
}

// Fix sets the remedy, a sentence that says what to do, and returns e.
func (e *Error) Fix(format string, args ...any) *Error {
	e.Remedy = fmt.Sprintf(format, args...)
	return e
}

// Error returns the message, without the remedy.
func (e *Error) Error() string { return e.Message }

// Unwrap returns the cause, for [errors.Is] and [errors.As].
func (e *Error) Unwrap() error { return e.cause }

// From describes any error as an Error with all three fields set. The message
// is the whole of err, so context added by wrapping is kept. From(nil) is nil.
func From(err error) *Error {
	if err == nil {
		return nil
	}
	out := &Error{Code: Internal, Message: err.Error(), cause: err}
	if inner, ok := errors.AsType[*Error](err); ok {
		out.Code, out.Remedy = inner.Code, inner.Remedy
	} else if errors.Is(err, context.Canceled) {
		out.Code, out.Remedy = Canceled, "Repeat the command to start again."
	} else if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		out.Code, out.Remedy = Unavailable, "Free some space on that disk, and repeat the command."
	} else if errors.Is(err, syscall.EROFS) {
		out.Code, out.Remedy = Unavailable, "Make that folder writable, or set REINS_HOME to one that is."
	}
	if out.Remedy == "" {
		out.Remedy = "Fix the cause named in the error and try again; `reins doctor` checks the set-up."
	}
	return out
}

// Is reports whether err is an Error with the given code, or wraps one.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}
