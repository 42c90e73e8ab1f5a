package console

import (
	"fmt"
	"html"
	"html/template"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/anchor"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/internal/surface/console/markup"
	"github.com/reins/reins/internal/surface/plot"
)

// functions are those that templates may call.
func functions() template.FuncMap {
	return template.FuncMap{
		"static": staticAddress, "segment": url.PathEscape, "list": func(all ...any) []any { return all }, "join": strings.Join,
		"prose": markup.Prose, "inline": markup.Inline, "code": markup.Code, "editable": editable, "output": output,
		"line": text.Line, "words": words, "short": short, "plural": plural, "count": count, "money": money, "percent": plot.Percent, "share": share,
		"ago": ago, "lasted": lasted, "span": span, "ms": func(n int64) string { return span(time.Duration(n) * time.Millisecond) },
		"state": stateOf, "tone": tone, "headline": record.Headline, "cited": anchor.Span, "types": record.Types,
	}
}

// words spells an identifier such as failed_attempt for reading.
func words(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") }

// short abbreviates an ID or a digest.
func short(id string) string { return id[:min(len(id), 12)] }

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return count(int64(n)) + " " + noun + "s"
}

func count(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// money takes dollars, or a pointer to them that is nil for an unknown price.
func money(usd any) string {
	amount, known := usd.(float64)
	if p, ok := usd.(*float64); ok && p != nil {
		amount, known = *p, true
	}
	if !known {
		return "no price"
	}
	return text.Dollars(amount)
}

// share is a part as a percentage of a whole. Both are counts, or both amounts.
func share(part, whole any) float64 {
	value := func(n any) float64 {
		if count, ok := n.(int64); ok {
			return float64(count)
		}
		amount, _ := n.(float64)
		return amount
	}
	return min(100*value(part)/max(value(whole), 1e-9), 100)
}

func ago(t time.Time) string {
	past, format := time.Since(t), "%d %s ago"
	if past < 0 {
		past, format = -past, "in %d %s"
	}
	switch {
	case past < time.Minute && time.Until(t) > time.Second:
		return "in a moment"
	case past < time.Minute:
		return "just now"
	case past < time.Hour:
		return fmt.Sprintf(format, past/time.Minute, "min")
	case past < 48*time.Hour:
		return fmt.Sprintf(format, past/time.Hour, "h")
	case past < 14*24*time.Hour:
		return fmt.Sprintf(format, past/(24*time.Hour), "days")
	}
	return t.Local().Format("2 Jan 2006")
}

// elapsed is how long something took or, if it has not ended, has taken.
func elapsed(from, to time.Time) time.Duration {
	switch {
	case from.IsZero():
		return 0
	case to.IsZero():
		return time.Since(from)
	}
	return to.Sub(from)
}

func lasted(from, to time.Time) string {
	if from.IsZero() {
		return ""
	}
	return span(elapsed(from, to))
}

func span(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
}

// stateOf names where a run or a workflow stands. Success with no proof must
// not look like success with it.
func stateOf(status harness.Status, verified bool) string {
	switch {
	case verified:
		return "verified"
	case status == harness.Succeeded:
		return "unchecked"
	case status == harness.PendingApproval:
		return "to approve"
	}
	return string(status)
}

// tone gives the colour of any state's name.
func tone(state any) string {
	switch fmt.Sprint(state) {
	case "verified", "passed", "current", "ready", "completed", "used", "confirmed":
		return "good"
	case "failed", "timed_out", "denied", "rejected", "fails_on_base":
		return "bad"
	case "to approve", "pending", "stale", "flaky", "interrupted", "review_pending", "risk", "warning", "failed_attempt":
		return "wait"
	case "running", "queued", "open", "ready_for_pr":
		return "busy"
	}
	return "plain"
}

// output drops the colours from what a command printed.
func output(printed string) string {
	return strings.Trim(text.Uncoloured(printed), "\r\n")
}

// editable escapes the content of a text area so that it is saved as it was:
// direction marks, which render would replace, become character references.
func editable(s string) template.HTML {
	var b strings.Builder
	b.WriteByte('\n') // a browser drops the first
	for _, c := range html.EscapeString(s) {
		if unicode.Is(unicode.Bidi_Control, c) {
			fmt.Fprintf(&b, "&#%d;", c)
		} else {
			b.WriteRune(c)
		}
	}
	return template.HTML(b.String())
}
