package sqlstore

import (
	"strings"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/scope"
)

// A condition is a WHERE clause with its parameters.
type condition struct {
	text string
	args []any
}

func inNamespace(sc scope.Scope) condition {
	return condition{`namespace = ?`, []any{sc.Namespace}}
}

func ofUser(sc scope.Scope) condition { return inNamespace(sc).and(true, `owner = ?`, sc.Owner) }

func (c condition) and(applies bool, text string, args ...any) condition {
	if !applies {
		return c
	}
	return condition{c.text + ` AND ` + text, append(c.args, args...)}
}

// withStatus spells the list out, so that the planner sees how few statuses it has.
// An empty list selects all.
func (c condition) withStatus(statuses []harness.Status) condition {
	args := make([]any, len(statuses))
	for i, status := range statuses {
		args[i] = string(status)
	}
	return c.and(len(args) > 0, `status IN (`+strings.TrimPrefix(strings.Repeat(`, ?`, len(args)), `, `)+`)`, args...)
}

// sorted ends the clause. A limit of zero is left out, since one would sway the planner.
func (c condition) sorted(by string, limit int) condition {
	if c.text += ` ORDER BY ` + by; limit > 0 {
		c.text, c.args = c.text+` LIMIT ?`, append(c.args, limit)
	}
	return c
}
