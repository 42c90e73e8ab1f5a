package sandbox

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/harness"
)

// maxMetered is the longest reply, or event of a stream, that is read for its usage.
const maxMetered = 8 << 20

// Meter has the box's relays report the failure or the tokens of each call, before
// the agent hears of them. Nil stops that.
func (b *Box) Meter(observe func(harness.ModelCall)) {
	if observe == nil {
		b.observe.Store(nil)
	} else {
		b.observe.Store(&observe)
	}
}

func (b *Box) report(call harness.ModelCall) {
	if observe := b.observe.Load(); observe != nil {
		(*observe)(call)
	}
}

func (b *Box) meter(response *http.Response) error {
	switch {
	case b.observe.Load() == nil || response.Request.Method != http.MethodPost:
	case response.StatusCode == http.StatusOK:
		streamed := strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
		response.Body = &meteredBody{ReadCloser: response.Body, box: b, streamed: streamed}
	default:
		b.report(harness.ModelCall{Status: response.StatusCode})
	}
	return nil
}

// A meteredBody reads a model's reply on its way through.
type meteredBody struct {
	io.ReadCloser
	box      *Box
	streamed bool

	unread []byte
	model  string
	spent  harness.Usage
}

func (m *meteredBody) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	if m.unread = append(m.unread, p[:n]...); m.streamed && bytes.IndexByte(p[:n], '\n') >= 0 {
		whole := bytes.LastIndexByte(m.unread, '\n') + 1
		for line := range bytes.Lines(m.unread[:whole]) {
			m.count(line)
		}
		m.unread = m.unread[whole:]
	}
	if err != nil || len(m.unread) > maxMetered {
		m.count(m.unread)
		m.unread = nil
	}
	return n, err
}

// count knows Messages, Responses, Chat Completions and Gemini. In all four, the
// figures in a stream are running totals.
func (m *meteredBody) count(data []byte) {
	if !bytes.Contains(data, []byte(`"usage`)) {
		return
	}
	reply := gjson.ParseBytes(bytes.TrimPrefix(data, []byte("data:")))
	if inner := reply.Get("[message,response].0"); inner.IsObject() {
		reply = inner
	}
	counts := reply.Get("[usage,usageMetadata].0")
	sum := func(paths ...string) (n int64) {
		for _, path := range paths {
			n += min(max(counts.Get(path).Int(), 0), 1<<40)
		}
		return n
	}
	more := harness.Usage{
		InputTokens: sum("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
		CacheReadTokens: cmp.Or(sum("cache_read_input_tokens"),
			sum("input_tokens_details.cached_tokens", "prompt_tokens_details.cached_tokens", "cachedContentTokenCount")),
		CacheWriteTokens: sum("cache_creation_input_tokens"),
		OutputTokens:     cmp.Or(sum("completion_tokens"), sum("output_tokens", "candidatesTokenCount", "thoughtsTokenCount")),
	}
	more.InputTokens = cmp.Or(sum("prompt_tokens", "promptTokenCount"), more.InputTokens) // a gateway may give both
	more = more.Beyond(m.spent)
	m.model, m.spent = cmp.Or(m.model, strings.Clone(reply.Get("[model,modelVersion].0").Str)), m.spent.Add(more)
	if more != (harness.Usage{}) {
		m.box.report(harness.ModelCall{Status: http.StatusOK, Model: m.model, Usage: more})
	}
}
