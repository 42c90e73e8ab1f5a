package install

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// An openClawConfig gives the plugin OpenClaw's memory slot, and lets it load
// and read conversations.
type openClawConfig struct{}

// A jsonSetting is a value under a key of the object at a path.
type jsonSetting struct {
	in    []string
	key   string
	value any
}

func (s jsonSetting) name() string { return strings.Join(s.in, ".") + "." + s.key }

func (s jsonSetting) heldBy(v *hujson.Value) bool {
	return v != nil && (stringOf(v) == s.value || s.value == true && v.Value.Kind() == 't')
}

func (openClawConfig) settings() []jsonSetting {
	return []jsonSetting{
		{[]string{"plugins", "slots"}, "memory", serverName},
		{[]string{"plugins", "entries", serverName}, "enabled", true},
		{[]string{"plugins", "entries", serverName, "hooks"}, "allowConversationAccess", true},
	}
}

func namesReins(v *hujson.Value) bool { return stringOf(v) == serverName }

func (c openClawConfig) put(text []byte, m *memo) ([]byte, error) {
	d, err := parseJSON(maskJSON5(text), true, m)
	if err != nil {
		return nil, err
	}
	if on := d.find("plugins", "enabled"); on != nil && on.Value.Kind() == 'f' || slices.ContainsFunc(elements(d.find("plugins", "deny")), namesReins) {
		return nil, errors.New("its plugins.enabled or plugins.deny keeps Reins from loading")
	}
	for _, s := range c.settings() {
		switch got := member(d.find(s.in...), s.key); {
		case got == nil:
			delete(m.Was, s.name())
			err = errors.Join(err, d.add(s.in, s.key, s.value))
		case !s.heldBy(got):
			m.noteWas(s.name(), hujson.Value{Value: got.Value}.String())
			got.Value = hujson.Literal(encode(s.value, "", ""))
		}
	}
	// With no such list, or an empty one, every plugin is allowed.
	if allowed := elements(d.find("plugins", "allow")); len(allowed) > 0 && !slices.ContainsFunc(allowed, namesReins) {
		err = errors.Join(err, d.add([]string{"plugins", "allow"}, "", serverName))
	}
	return unmaskJSON5(d.bytes()), err
}

func (c openClawConfig) take(text []byte, m *memo) ([]byte, error) {
	d, err := parseJSON(maskJSON5(text), true, m)
	if err != nil {
		return nil, err
	}
	// Emptying the list would allow every plugin.
	if allow := d.find("plugins", "allow"); len(elements(allow)) > 1 {
		if i := slices.IndexFunc(elements(allow), namesReins); i >= 0 {
			removeAt(allow, i)
		}
	}
	for _, s := range slices.Backward(c.settings()) {
		in := d.find(s.in...)
		if !s.heldBy(member(in, s.key)) {
			continue
		}
		if was, err := hujson.Parse([]byte(m.Was[s.name()])); err == nil {
			member(in, s.key).Value = was.Value
			continue
		}
		removeAt(in, indexOf(in, s.key))
		d.prune(s.in...)
	}
	return unmaskJSON5(d.bytes()), nil
}

// maskJSON5 turns each token that only JSON5 has, such as a bare key, into a
// string: its text, a NUL, and its spelling in hex. [stringOf] reads up to the NUL.
func maskJSON5(text []byte) []byte {
	if len(text) == 0 {
		return text // an empty file is not a missing one
	}
	tokens := regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\pL\w$.+-]+`)
	return tokens.ReplaceAllFunc(text, func(token []byte) []byte {
		if token[0] == '/' || json.Valid(token) {
			return token
		}
		return encode(strings.Trim(string(token), `'"`)+"\x00"+hex.EncodeToString(token), "", "")
	})
}

func unmaskJSON5(text []byte) []byte {
	tokens := regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"`)
	masked := regexp.MustCompile(`^".*\\u0000((?:[0-9a-f]{2})+)"$`)
	if len(text) == 0 {
		return text
	}
	return tokens.ReplaceAllFunc(text, func(token []byte) []byte {
		if found := masked.FindSubmatch(token); found != nil {
			token, _ = hex.DecodeString(string(found[1])) // the pattern admits only hex
		}
		return token
	})
}
