package trace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/httpcall"
)

// ExportFailed is the code of a trace that the collector did not take.
const ExportFailed fault.Code = "trace_export_failed"

const batchSpans = 512

// An Exporter is set up by the standard OTEL_ variables.
type Exporter struct {
	Getenv  func(string) string
	Version string
}

// setting prefers the variable for traces to the one for every signal.
func (x Exporter) setting(name string) string {
	return cmp.Or(x.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), x.Getenv("OTEL_EXPORTER_OTLP_"+name))
}

// Enabled reports whether runs are to be sent as they end.
func (x Exporter) Enabled() bool {
	exporters := cmp.Or(strings.ToLower(x.Getenv("OTEL_TRACES_EXPORTER")), "otlp")
	return x.setting("ENDPOINT") != "" && strings.Contains(exporters, "otlp") && !strings.EqualFold(x.Getenv("OTEL_SDK_DISABLED"), "true")
}

// Content reports whether the user has opted in to [Builder.Content].
func (x Exporter) Content() bool {
	mode := strings.ToLower(x.Getenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"))
	return mode == "true" || mode == "span_only" || mode == "span_and_event"
}

// pairs reads a list such as "a=1,b=x%20y".
func pairs(list string) map[string]string {
	all := map[string]string{}
	for entry := range strings.SplitSeq(list, ",") {
		key, encoded, found := strings.Cut(entry, "=")
		if value, err := url.PathUnescape(strings.TrimSpace(encoded)); found && err == nil {
			all[strings.TrimSpace(key)] = value
		}
	}
	return all
}

// Request puts spans under this service's resource.
func (x Exporter) Request(spans []Span) Request {
	described := pairs(x.Getenv("OTEL_RESOURCE_ATTRIBUTES"))
	described["service.name"] = cmp.Or(x.Getenv("OTEL_SERVICE_NAME"), described["service.name"], "reins")
	var service resource
	for _, key := range slices.Sorted(maps.Keys(described)) {
		service.Attributes = append(service.Attributes, attribute{key, value{String: new(described[key])}})
	}
	return Request{[]resourceSpans{{service, []scopeSpans{{library{"reins", x.Version}, spans}}}}}
}

// Send posts spans to the collector, within one timeout for them all.
func (x Exporter) Send(ctx context.Context, spans []Span) error {
	const remedy = "Set OTEL_EXPORTER_OTLP_ENDPOINT to a collector's OTLP/HTTP address, such as http://localhost:4318; `reins trace ID --send` tries again."
	protocol := cmp.Or(x.setting("PROTOCOL"), "http/protobuf")
	switch {
	case x.setting("ENDPOINT") == "":
		return fault.New(ExportFailed, "no collector is set").Fix(remedy)
	case protocol != "http/protobuf" && protocol != "http/json":
		return fault.New(fault.Unsupported, "traces cannot be sent by %q", protocol).Fix("Set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL to http/protobuf or http/json.")
	}
	millis, _ := strconv.Atoi(x.setting("TIMEOUT")) // the standard has a bad value ignored
	ctx, cancel := context.WithTimeout(ctx, time.Duration(cmp.Or(max(millis, 0), 10_000))*time.Millisecond)
	defer cancel()
	for batch := range slices.Chunk(spans, batchSpans) {
		if err := x.post(ctx, x.Request(batch), protocol == "http/json"); err != nil {
			return fault.New(ExportFailed, "the trace was not exported: %w", err).Fix(remedy)
		}
	}
	return nil
}

func (x Exporter) post(ctx context.Context, r Request, asJSON bool) error {
	client := httpcall.Client{Header: http.Header{}, Limit: 64 << 10, Retry: httpcall.Passing()} // the statuses that OTLP names
	for name, value := range pairs(x.setting("HEADERS")) {
		client.Header.Set(name, value)
	}
	var body any = r
	if client.Header.Del("Content-Type"); !asJSON {
		body = []byte(r.wire())
		client.Header.Set("Content-Type", "application/x-protobuf")
	}
	endpoint := cmp.Or(x.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), strings.TrimRight(x.setting("ENDPOINT"), "/")+"/v1/traces")
	reply, err := client.Call(ctx, http.MethodPost, endpoint, body)
	if status := httpcall.Refused(err); status != 0 { // whose body may be binary, or repeat a header
		return fmt.Errorf("the collector answered %d %s", status, http.StatusText(status))
	} else if reply.Status == 0 { // otherwise the status stands, whatever became of the body
		return err
	}
	if n := rejected(reply.Body, asJSON); n > 0 {
		return fmt.Errorf("the collector rejected %d of its spans", n)
	}
	return nil
}
