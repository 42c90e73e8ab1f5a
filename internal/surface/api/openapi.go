package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/surface/guard"
)

const schemaPrefix = "#/components/schemas/"

// The library makes its errors through a variable, which is set once for the process.
var adaptLibrary sync.Once

func configure() huma.Config {
	adaptLibrary.Do(func() { huma.NewError = refusal })
	return huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0",
			Info:    &huma.Info{Title: "Reins", Version: app.Version()},
			Components: &huma.Components{
				Schemas:         huma.NewMapRegistry(schemaPrefix, schemaName),
				SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
			},
			Security: []map[string][]string{{"token": {}}},
		},
		Formats: map[string]huma.Format{"application/json": {
			Marshal:   huma.DefaultJSONFormat.Marshal,
			Unmarshal: func(body []byte, v any) error { return json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), v) },
		}},
		DefaultFormat: "application/json",
	}
}

// schemaName puts a type's package before its name, since many have a Result.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	pkg := path.Base(t.PkgPath())
	if t.PkgPath() == "" || pkg == "api" || pkg == "guard" || strings.EqualFold(name, pkg) {
		return name
	}
	return strings.ToUpper(pkg[:1]) + pkg[1:] + name
}

// refusal gives what the library refuses the shape of every other error.
func refusal(status int, message string, causes ...error) huma.StatusError {
	var details []string
	for _, cause := range causes {
		if _, ok := errors.AsType[*http.MaxBytesError](cause); ok {
			status = http.StatusRequestEntityTooLarge
		}
		if d, ok := cause.(*huma.ErrorDetail); ok { //nolint:errorlint // the library passes them bare
			details = append(details, d.Location+": "+d.Message) // its Value may be the whole body
		} else if cause != nil {
			details = append(details, cause.Error())
		}
	}
	if len(details) > 0 {
		message = strings.Join(details[:min(len(details), 5)], "; ")
	}
	switch {
	case status == http.StatusRequestEntityTooLarge:
		return guard.Describe(guard.TooLarge())
	case status >= http.StatusInternalServerError:
		return guard.Describe(fault.New(fault.Internal, "%s", message))
	}
	return guard.Describe(fault.New(fault.Usage, "%s", message).Fix("Send what /api/openapi.json describes for this route."))
}

// document is called once every route has been added.
func (s *server) document() http.Handler {
	admitAbsence(s.api.OpenAPI().Components.Schemas)
	describeRequests(s.api.OpenAPI().Components.Schemas)
	encode := sync.OnceValues(s.api.OpenAPI().MarshalJSON)
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		doc, err := encode()
		if err != nil {
			guard.Refuse(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(doc) // the caller may have gone
	})
}

// admitAbsence adds what the library leaves out of a schema: a nil pointer or map
// is null, and an embedded nil pointer has no fields.
func admitAbsence(schemas huma.Registry) {
	for name, schema := range schemas.Map() {
		t := schemas.TypeFromRef(schemaPrefix + name)
		for _, field := range reflect.VisibleFields(t) {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			i := slices.Index(schema.Required, key)
			switch kind := field.Type.Kind(); {
			case i < 0:
			case len(field.Index) > 1 && t.Field(field.Index[0]).Type.Kind() == reflect.Pointer:
				schema.Required = slices.Delete(schema.Required, i, i+1)
			case kind == reflect.Map || kind == reflect.Pointer && schema.Properties[key].Ref != "":
				schema.Properties[key] = &huma.Schema{AnyOf: []*huma.Schema{schema.Properties[key], {Type: "null"}}}
			}
		}
	}
}

// describeRefusal adds to a start's responses that of work which was refused.
func describeRefusal(responses map[string]*huma.Response) {
	const media = "application/json"
	either := []*huma.Schema{responses["201"].Content[media].Schema, responses["default"].Content[media].Schema}
	responses["409"] = &huma.Response{
		Description: "Nothing began. Work that was refused is kept as failed, and comes whole, with the fields of an error.",
		Content:     map[string]*huma.MediaType{media: {Schema: &huma.Schema{AnyOf: either}}},
	}
}

// describeRequests explains the fields of a request wherever one is embedded. The
// library cannot read their Go comments.
func describeRequests(schemas huma.Registry) {
	meanings := map[string]string{
		"task":        "What the agent should do.",
		"workspace":   "A folder on the server. The default is the one that it was started in.",
		"harness":     "One that /api/harnesses lists. The default is auto.",
		"fallback":    "The harnesses that take over when one is rate-limited or down, each NAME or NAME:MODEL.",
		"agent":       "A saved agent, whose file fills in what is left open.",
		"write":       "Edit in place, behind a snapshot. It needs approval.",
		"isolate":     "Edit a separate worktree, to apply or discard later. It implies write.",
		"allow_dirty": "Let an edit start from uncommitted work.",
		"scratch":     "Work in a new empty folder.",
		"network":     "none (the default), restricted or full. Any but none needs approval.",
		"memory":      "all (the default), repo for the team's records alone, or off.",
		"mcp_access":  "none, read_only or governed_write, which needs approval.",
		"secrets":     "Names of the server's environment variables. They need approval.",
		"roots":       "More folders, with the access that the workspace has.",
		"setup":       "A shell command that prepares an isolated worktree.",
		"verify":      "A shell command that the host runs after the agent stops.",
		"repair":      "How many times a failed check is handed back to the agent.",
		"worker":      "The label or name of a worker to run on, or any. With auto it goes only if one is there.",
		"continue":    "The ID of a run whose conversation this one carries on.",
	}
	for _, schema := range schemas.Map() {
		if schema.Properties["task"] == nil || schema.Properties["allow_dirty"] == nil {
			continue
		}
		for name, meaning := range meanings {
			if field := schema.Properties[name]; field != nil {
				field.Description = meaning
			}
		}
	}
}
