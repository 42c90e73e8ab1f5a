package install

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/reins/reins/internal/host/disk"
)

// A codexConfig is the MCP server in Codex's config.toml and, in the user's own
// file, the trust without which Codex skips a hook and says nothing.
type codexConfig struct {
	program    string
	args       []string
	hooks      hookSet
	hooksFiles []string // each spelling of the path of hooks.json
}

// passedVariables are those that Reins needs, and Codex withholds unless asked.
func passedVariables() []string {
	return []string{
		"REINS_HOME", "REINS_NAMESPACE", "REINS_OWNER", "REINS_BACKGROUND",
		"REINS_DATABASE_URL", "REINS_DATABASE_KEY", "REINS_MEMORY_URL", "XDG_DATA_HOME",
	}
}

// hookSpellings lists the paths by which Codex may know the file of hooks: it
// follows links to its folder only when CODEX_HOME names that.
func (t Target) hookSpellings() []string {
	return slices.Compact([]string{t.hooksFile(), filepath.Join(disk.Resolve(t.folder()), "hooks.json")})
}

func (c codexConfig) put(text []byte, m *memo) ([]byte, error) {
	settings, err := decodeTOML(text)
	if err != nil {
		return nil, err
	}
	key := []string{"mcp_servers", serverName}
	present := lookup(settings, key...)
	current := lookup(present, "command") == c.program && bytes.Equal(encode(lookup(present, "args"), "", ""), encode(c.args, "", ""))
	if m.Theirs = present != nil && (m.Theirs || !m.known && !current); !m.Theirs && !current {
		text = setTable(text, key, setting("command", c.program), setting("args", c.args), setting("env_vars", passedVariables()),
			setting("default_tools_approval_mode", "approve"), setting("tool_timeout_sec", 1800))
	}
	installed, err := c.handlers(c.hooks.put, m)
	if err != nil {
		return nil, err
	}
	for _, h := range installed {
		for _, file := range c.hooksFiles {
			if key := h.trustKey(file); h.ours && lookup(lookup(settings, key...), "trusted_hash") != h.digest() {
				text = setTable(text, key, setting("trusted_hash", h.digest()))
			}
		}
	}
	if _, err := decodeTOML(text); err != nil {
		return nil, fmt.Errorf("mcp_servers or hooks is an inline table, which cannot be added to (%w)", err)
	}
	m.Wrote = c.hooks.command
	return text, nil
}

func (c codexConfig) take(text []byte, m *memo) ([]byte, error) {
	settings, err := decodeTOML(text)
	if err != nil || text == nil {
		return nil, err
	}
	original := text
	if server := lookup(settings, "mcp_servers", serverName); server != nil && !m.known {
		args, _ := lookup(server, "args").([]any)
		m.Theirs = !slices.Contains(args, "mcp")
	}
	if !m.Theirs {
		text = dropTable(text, "mcp_servers", serverName)
	}
	if text, err = c.distrust(text, settings, m); err != nil {
		return nil, err
	}
	switch {
	case len(text) > 0 || len(original) == 0:
		return text, nil
	case m.Blank != nil:
		return []byte(*m.Blank), nil
	}
	return nil, nil
}

// distrust removes the trust in our hooks. The user's later hooks move up when
// ours go, so their trust moves with them.
func (c codexConfig) distrust(text []byte, settings object, m *memo) ([]byte, error) {
	before, err := c.handlers(func(text []byte, _ *memo) ([]byte, error) { return text, nil }, m)
	if err != nil {
		return text, nil // the file of hooks reports this for itself
	}
	after, err := c.handlers(c.hooks.take, m)
	if err != nil {
		return nil, err
	}
	// By digest too, for the hooks that the user has removed by hand.
	written := c.hooks
	if m.Wrote != "" {
		written.command = m.Wrote
	}
	fresh, _ := written.put(nil, new(memo))
	d, _ := parseJSON(fresh, false, m)
	trusted, _ := lookup(settings, "hooks", "state").(object)
	for _, file := range c.hooksFiles {
		for _, h := range written.handlers(d, m) {
			for key, state := range trusted {
				if strings.HasPrefix(key, file+":") && lookup(state, "trusted_hash") == h.digest() {
					text = dropTable(text, "hooks", "state", key)
				}
			}
		}
		staying := after
		for _, h := range before {
			if h.ours {
				text = dropTable(text, h.trustKey(file)...)
				continue
			}
			text = bytes.Replace(text, encode(h.trustKey(file)[2], "", ""), encode(staying[0].trustKey(file)[2], "", ""), 1)
			staying = staying[1:]
		}
	}
	_, err = decodeTOML(text)
	return text, err
}

// handlers lists the hooks as they will stand after a change to their file.
func (c codexConfig) handlers(change func([]byte, *memo) ([]byte, error), m *memo) ([]handler, error) {
	if len(c.hooksFiles) == 0 {
		return nil, nil
	}
	text, _ := os.ReadFile(c.hooksFiles[0]) // its own placement reports a failure
	text, err := change(bytes.TrimPrefix(text, []byte(bom)), &memo{Wrote: m.Wrote})
	if err != nil {
		return nil, err
	}
	d, err := parseJSON(text, false, m)
	if err != nil {
		return nil, err
	}
	return c.hooks.handlers(d, m), nil
}

func (h handler) label() string {
	return strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(h.event, "_$0"))
}

func (h handler) trustKey(file string) []string {
	return []string{"hooks", "state", fmt.Sprintf("%s:%s:%d:%d", file, h.label(), h.group, h.index)}
}

// digest is the hash by which Codex knows a hook. A test holds it to the real CLI.
func (h handler) digest() string {
	command := object{"async": false, "timeout": 600}
	_ = json.Unmarshal(hujson.Value{Value: h.value.Value}.Pack(), &command) // it was parsed as an object
	identity := object{"event_name": h.label(), "hooks": []object{command}}
	if matcher := stringOf(member(h.in, "matcher")); matcher != "" {
		identity["matcher"] = matcher
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(encode(identity, "", "")))
}
