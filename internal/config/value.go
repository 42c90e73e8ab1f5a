package config

import (
	"fmt"
	"math"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/host/text"
)

// assign stores a value from the file, a variable or a default in v. If the
// value does not fit, it returns a description of what would.
func assign(v reflect.Value, tag reflect.StructTag, value any) (want string) {
	if v.Kind() == reflect.Slice {
		if _, isTable := value.(table); isTable {
			return `a list, such as ["a", "b"]`
		}
		v.Set(reflect.ValueOf(list(value)))
		return ""
	}
	if kind := reflect.TypeOf(value).Kind(); kind == reflect.Slice || kind == reflect.Map {
		return "a single value"
	}
	s := strings.TrimSpace(fmt.Sprint(value))
	switch v.Interface().(type) {
	case time.Duration:
		d, err := text.Duration(s)
		if err != nil || d < 0 || d == 0 && tag.Get("default") != "" { // zero is off, where that is the default
			return `a duration, such as "90s", "15m" or a number of seconds`
		}
		v.SetInt(int64(d))
	case int:
		n, err := strconv.Atoi(s)
		if err != nil || n < 0 {
			return "a whole number, 0 or more"
		}
		v.SetInt(int64(n))
	case float64:
		f, err := strconv.ParseFloat(s, 64)
		if err != nil || f < 0 || math.IsNaN(f) || math.IsInf(f, 0) {
			return "a number, 0 or more"
		}
		v.SetFloat(f)
	case bool:
		b, err := strconv.ParseBool(s)
		if err != nil {
			return "true or false"
		}
		v.SetBool(b)
	default:
		return assignText(v, tag, s)
	}
	return ""
}

func assignText(v reflect.Value, tag reflect.StructTag, s string) (want string) {
	if choices := strings.Fields(tag.Get("oneof")); len(choices) > 0 {
		if s = strings.ToLower(s); !slices.Contains(choices, s) {
			return "one of: " + strings.Join(choices, ", ")
		}
	}
	if strings.HasSuffix(tag.Get("toml"), "url") && s != "" {
		// A database may be at a socket, which an option names.
		if u, err := url.Parse(firstHost(s)); err != nil || u.Scheme == "" || u.Host == "" && !u.Query().Has("host") {
			return "a whole URL, such as http://127.0.0.1:8080 or postgres://HOST/DATABASE, with any password percent-encoded"
		}
	}
	v.SetString(s)
	return ""
}

// firstHost cuts a database's URL that lists several hosts down to the first.
func firstHost(s string) string {
	before, after, found := strings.Cut(s, ",")
	if !found || strings.Count(before, "/") != 2 || strings.Contains(after, "@") {
		return s
	}
	if end := strings.IndexAny(after, "/?"); end >= 0 {
		return before + after[end:]
	}
	return before
}

// list reads a TOML array, or items separated by commas.
func list(value any) []string {
	var items []string
	if array, ok := value.([]any); ok {
		for _, item := range array {
			items = append(items, fmt.Sprint(item))
		}
		return items
	}
	for item := range strings.SplitSeq(fmt.Sprint(value), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// display spells a value for people, without the credentials that it may hold.
func display(key string, value any) string {
	items, isList := value.([]string)
	switch {
	case isList && len(items) == 0:
		return ""
	case strings.Contains(key+".", ".env."), redact.Contains(strings.Join(items, " ")):
		return "[hidden]"
	case isList:
		return strings.Join(items, ",")
	}
	s := fmt.Sprint(value)
	u, err := url.Parse(firstHost(s))
	whole := err == nil && u.Host != "" && !strings.Contains(u.Path+u.RawQuery+u.Fragment, "@")
	// In a URL that is not whole, there is no telling where a password ends.
	if slices.Contains([]string{"database.key", "sync.token", "archive.secret_key", "archive.session_token"}, key) && s != "" || strings.HasSuffix(key, "url") && !whole && strings.ContainsAny(s, "@=") {
		return "[hidden]"
	}
	if err == nil && u.Host != "" && (u.User != nil || u.RawQuery != "") {
		return u.Scheme + "://" + u.Host + u.Path + " [credentials hidden]"
	}
	return s
}
