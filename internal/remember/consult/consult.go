// Package consult asks a model about memory. Nothing that it answers is stored
// or trusted as it stands: it may thin out a pack, or write text for a person.
package consult

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/text"
)

// BadAnswer is the code of a model's answer that is not what was asked for.
const BadAnswer fault.Code = "extraction_unusable"

// Role opens every request, which tells a run that carries one from a user's.
const Role = "You keep the long-term memory of a software project. "

// A Model answers a prompt with JSON that fits a schema.
type Model func(ctx context.Context, instructions, prompt string, schema json.RawMessage) (string, error)

// A Question wants a JSON object with one field.
type Question struct {
	Instructions string
	Field        string
	Schema       string // of the field's value
}

// Ask puts a question about some material, and returns the value of its field.
func Ask[T any](ctx context.Context, m Model, q Question, material string) (value T, err error) {
	schema := `{"type":"object","additionalProperties":false,"required":["` + q.Field + `"],"properties":{"` + q.Field + `":` + q.Schema + `}}`
	answer, err := m(ctx, Role+q.Instructions, material, json.RawMessage(schema))
	if err != nil {
		return value, err
	}
	var reply map[string]json.RawMessage
	var found *T
	_, object, _ := strings.Cut(answer, "{") // a harness may put words or a fence around it
	if json.NewDecoder(strings.NewReader("{"+object)).Decode(&reply) != nil || json.Unmarshal(reply[q.Field], &found) != nil || found == nil {
		return value, fault.New(BadAnswer, "the model did not answer with its %q: %q", q.Field, text.Line(answer, 80)).
			Fix("Set learn.model to a more capable model, or unset it.")
	}
	return *found, nil
}

// line is one line of material. As JSON, no text can pass for another line.
func line(fields map[string]any) string {
	data, _ := json.Marshal(fields) // strings and numbers always encode
	return string(data) + "\n"
}
