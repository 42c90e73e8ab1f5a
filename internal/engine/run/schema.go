package run

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/llm"
	"github.com/reins/reins/internal/host/text"
)

// schemaFlaw says why a request's output schema is no JSON object, or returns "".
func schemaFlaw(source json.RawMessage) string {
	var value any
	if len(source) == 0 {
		return ""
	}
	if err := json.Unmarshal(source, &value); err != nil {
		return "the output schema is not JSON: " + err.Error()
	}
	if _, isObject := value.(map[string]any); !isObject {
		return "the output schema is not a JSON object"
	}
	if name, found := unknownType(value); found {
		return fmt.Sprintf("the output schema names the type %.40q, which no answer can have; the types are: %s", name, jsonTypes)
	}
	return ""
}

const jsonTypes = "object array string number integer boolean null"

// unknownType finds a misspelt type in a schema, or in those of its members.
func unknownType(value any) (name string, found bool) {
	schema, _ := value.(map[string]any)
	if name, ok := schema["type"].(string); ok && !slices.Contains(strings.Fields(jsonTypes), name) {
		return name, true
	}
	properties, _ := schema["properties"].(map[string]any)
	for _, member := range append(slices.Collect(maps.Values(properties)), schema["items"]) {
		if member == nil {
			continue
		}
		if name, found := unknownType(member); found {
			return name, true
		}
	}
	return "", false
}

// fit holds an answer to the run's schema, which a model's service may have
// ignored, and returns the JSON without a code fence. Under a schema that the
// validator cannot follow, any JSON will do.
func (x *execution) fit(answer string) (string, error) {
	if len(x.turn.OutputSchema) == 0 {
		return answer, nil
	}
	schema, err := llm.ParseSchema(x.turn.OutputSchema)
	if err != nil {
		schema, _ = llm.ParseSchema(json.RawMessage("{}")) // which any JSON fits
	}
	bare, err := schema.Check(answer)
	if err != nil {
		return answer, fault.New(harness.Crashed, "the answer does not fit the output schema: %s", text.Line(x.rec.hide.String(err.Error()), 600)).
			Fix("Simplify the schema, or choose a model that supports structured output.")
	}
	return bare, nil
}
