package run

import (
	"encoding/json"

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
	return ""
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
