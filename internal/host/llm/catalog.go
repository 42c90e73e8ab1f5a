package llm

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/httpcall"
	"github.com/reins/reins/internal/host/text"
)

// A Catalog is a service's own list of its models.
type Catalog struct {
	Endpoint // less a model
	// Prefix is what a harness needs before a name to choose this service.
	Prefix string
}

// Models lists those that can hold a conversation, newest first.
func (c Catalog) Models(ctx context.Context) ([]string, error) {
	address := strings.TrimRight(c.BaseURL, "/") + "/models"
	if c.API == Messages {
		address += "?limit=1000" // the most; the others do not page
	}
	client := httpcall.Client{Header: c.header(c.API), Timeout: 15 * time.Second, Limit: 16 << 20}
	reply, err := client.Call(ctx, http.MethodGet, address, nil)
	data := gjson.GetBytes(reply.Body, "data")
	switch status := httpcall.Refused(err); { // its body may repeat the key
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return nil, fault.New(harness.AuthRequired, "the list of models was refused (HTTP %d)", status).Fix("Check the key, from %s.", c.Billing.Source)
	case status != 0:
		err = errors.New(http.StatusText(status))
	case err == nil && !data.Exists():
		err = errors.New("the answer is no list")
	}
	if err != nil {
		return nil, fault.New(harness.ProviderFailed, "the models could not be listed: %w", err).Fix("Check the network and the base URL. Some servers keep no list.")
	}
	models := data.Array()
	slices.SortStableFunc(models, func(a, b gjson.Result) int { return cmp.Compare(b.Get("created").Int(), a.Get("created").Int()) })
	var names []string
	for _, model := range models {
		if id := strings.TrimPrefix(model.Get("id").Str, "models/"); converses(id) {
			names = append(names, c.Prefix+id)
		}
	}
	return names, nil
}

// converses goes by a model's name, since most lists say no more.
func converses(id string) bool {
	const others = " audio dall embed embedding image imagen moderation realtime rerank sora transcribe tts veo whisper "
	words := strings.FieldsFunc(strings.ToLower(id), func(r rune) bool { return strings.ContainsRune("-/:_", r) })
	return id != "" && !slices.ContainsFunc(words, func(word string) bool { return text.Among(others, word) })
}
